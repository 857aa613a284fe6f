//! The semantics suite. Each graph file is a test: it runs in every tier under the checking allocator, and through
//! saves, reloads, a pack and a cache, and what it says must match the snapshot beside it. `docs/testing.md` tells how to add one.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use support::tiers::{FAST, NATIVE, PLAIN, Tier, WARMING};
use support::{ROOT, Transcript, bpvm, with_cache};
use walkdir::WalkDir;

/// Each folder of tests, and the folder from which their names start.
const FOLDERS: [(&str, &str); 2] = [("tests/graphs", "tests/graphs"), ("graphs/demos", "graphs")];

/// Folders of this name hold files that tests import.
const IMPORTS: &str = "lib";

const REFUSED: i32 = 2;

/// A tier, and more flags.
type Way = (Tier, &'static str);

const REFERENCE: Way = (PLAIN.unthreaded(), "--allocator checking");
const WAYS: [Way; 7] = [
    (FAST, "--allocator binned"),
    (FAST, "--allocator checking --round-trip"),
    (FAST.unthreaded(), "--allocator checking"),
    (PLAIN, "--allocator binned --reload-each-frame --observe"),
    (NATIVE, "--allocator checking"),
    (NATIVE, "--allocator binned --round-trip"),
    (WARMING, "--allocator checking --reload-each-frame"),
];

fn main() -> ExitCode {
    let tests = FOLDERS.into_iter().flat_map(|(folder, base)| tests_in(folder, base)).collect();
    libtest_mimic::run(&Arguments::from_args(), tests).exit_code()
}

fn tests_in(folder: &str, base: &str) -> impl Iterator<Item = Trial> {
    let base = Path::new(ROOT).join(base);
    WalkDir::new(Path::new(ROOT).join(folder))
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name() != IMPORTS)
        .map(|entry| entry.expect("the tests can be listed").into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "ron"))
        .map(move |path| {
            let name = path.strip_prefix(&base).expect("the walk stays in its folder").with_extension("");
            let name = name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "::");
            Trial::test(name, move || Case::read(&path)?.test())
        })
}

struct Case {
    folder: PathBuf,
    name: String,
    text: String,
}

impl Case {
    fn read(path: &Path) -> Result<Self, Failed> {
        Ok(Self {
            folder: path.parent().ok_or("a test is in a folder")?.to_owned(),
            name: path.file_stem().ok_or("a test has a name")?.to_string_lossy().into_owned(),
            text: String::from_utf8_lossy(&fs::read(path)?).into_owned(),
        })
    }

    fn test(&self) -> Result<(), Failed> {
        let transcript = match self.header("command").next() {
            Some(subcommand) => Transcript::of(&mut self.command(subcommand, &self.file(), &[])?),
            None => self.run_in_every_way()?,
        };
        insta::with_settings!(
            { snapshot_path => &self.folder, prepend_module_to_snapshot => false, omit_expression => true },
            { insta::assert_snapshot!(self.name.as_str(), transcript) }
        );
        Ok(())
    }

    fn run_in_every_way(&self) -> Result<Transcript, Failed> {
        let (expected, expected_save) = self.run(REFERENCE)?;
        for way in WAYS.into_iter().filter(|(tier, _)| cfg!(feature = "jit") || !tier.is_native()) {
            let (found, save) = self.run(way)?;
            let [reference, way] = [REFERENCE, way].map(|way| self.flags(way).join(" "));
            if found != expected {
                return Err(format!("the runs differ\n=== {reference}\n{expected}\n=== {way}\n{found}").into());
            }
            if save != expected_save {
                return Err(format!("the saves differ between `{reference}` and `{way}`").into());
            }
        }
        if expected.status != REFUSED {
            self.run_without_compiling(&(expected.to_string(), expected_save))?;
        }
        Ok(expected)
    }

    /// From a warm cache, and from a pack. Flags that name things in the program make a pack's sources be compiled.
    fn run_without_compiling(&self, expected: &(String, Option<Vec<u8>>)) -> Result<(), Failed> {
        let folder = tempfile::tempdir()?;
        let [cache, pack, save] = ["cache", "case.bpk", "final.save"].map(|name| folder.path().join(name));
        let arguments = self.arguments()?;
        let externs = arguments.windows(2).filter(|pair| pair[0] == "--externs").flatten();
        let packed = Transcript::of(
            bpvm().current_dir(&self.folder).args(["pack", &self.file(), "-o"]).arg(&pack).args(externs),
        );
        if packed.status != 0 {
            return Err(format!("it cannot be packed\n{packed}").into());
        }
        let recompiling =
            ["--class", "--level", "--set", "--call", "--show", "--externs", "--tier", "--trace", "--profile"];
        let is_ready = !arguments.iter().any(|argument| recompiling.iter().any(|flag| argument.starts_with(flag)));
        let flags = ["--stats", "--save", &save.to_string_lossy()].map(String::from);
        for (way, file, must_be_ready) in [
            ("a cold cache", self.file(), false),
            ("a warm cache", self.file(), true),
            ("a pack", pack.to_string_lossy().into_owned(), is_ready),
        ] {
            let mut command = self.command("run", &file, &flags)?;
            let mut found =
                Transcript::of(if way == "a pack" { &mut command } else { with_cache(&mut command, &cache) });
            if !found.take_was_ready() && must_be_ready {
                return Err(format!("it was compiled, with {way}").into());
            } else if (found.to_string(), Some(fs::read(&save)?)) != *expected {
                return Err(
                    format!("the run or its save differs with {way}\n{}\n=== {way}\n{found}", expected.0).into()
                );
            }
        }
        Ok(())
    }

    fn flags(&self, (tier, more): Way) -> Vec<String> {
        let is_wanted = |flag: &&str| self.header("without").all(|line| line.split(' ').next() != Some(flag));
        format!("{tier} {more}").split(' ').filter(is_wanted).map(String::from).collect()
    }

    /// Also gives the final save, unless the file was refused.
    fn run(&self, way: Way) -> Result<(Transcript, Option<Vec<u8>>), Failed> {
        let folder = tempfile::tempdir()?;
        let (path, mut flags) = (folder.path().join("final.save"), self.flags(way));
        flags.extend(["--check-leaks", "--save", &path.to_string_lossy()].map(String::from));
        let must_compile = way.0 == NATIVE && self.header("args").all(|line| !line.contains("--tier"));
        flags.extend(must_compile.then(|| "--stats".to_owned()));
        let mut transcript = Transcript::of(&mut self.command("run", &self.file(), &flags)?);
        if transcript.stderr.contains("error: the world leaked") {
            return Err(format!("`{}` leaks\n{transcript}", flags.join(" ")).into());
        }
        if transcript.status == REFUSED {
            return Ok((transcript, None));
        }
        if must_compile && transcript.take_native_count() == 0 {
            return Err(format!("`{}` made no native code", flags.join(" ")).into());
        }
        Ok((transcript, Some(fs::read(path)?)))
    }

    /// Runs in the file's own folder, so that messages hold the same short path on every machine.
    fn command(&self, subcommand: &str, file: &str, flags: &[String]) -> Result<Command, Failed> {
        let mut command = bpvm();
        command.current_dir(&self.folder).args([subcommand, file]).args(flags).args(self.arguments()?);
        Ok(command)
    }

    fn file(&self) -> String {
        format!("{}.ron", self.name)
    }

    fn arguments(&self) -> Result<Vec<String>, Failed> {
        let lines = self.header("args").map(shlex::split).collect::<Option<Vec<_>>>();
        Ok(lines.ok_or("`// args:` has an unclosed quote")?.concat())
    }

    /// The values of the lines `// key: value`.
    fn header(&self, key: &str) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(move |line| line.strip_prefix("// ")?.strip_prefix(key)?.strip_prefix(": "))
    }
}

//! The semantics suite. Each graph file is a test: it runs in every tier under the checking allocator, and through
//! saves and reloads, and what it says must match the snapshot beside it. `docs/testing.md` tells how to add one.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use support::tiers::{FAST, NATIVE, PLAIN, TIERS, Tier, WARMING};
use support::{ROOT, Transcript, bpvm};
use walkdir::WalkDir;

/// Each folder of tests, and the folder from which their names start.
const FOLDERS: [(&str, &str); 2] = [("tests/graphs", "tests/graphs"), ("graphs/demos", "graphs")];

/// Folders of this name hold files that tests import.
const IMPORTS: &str = "lib";

const REFUSED: i32 = 2;

/// A tier, and more flags.
type Way = (Tier, &'static str);

const REFERENCE: Way = (PLAIN, "--allocator checking");
const WAYS: [Way; 6] = [
    (FAST, "--allocator binned"),
    (FAST, "--allocator checking --round-trip"),
    (PLAIN, "--allocator binned --reload-each-frame --observe"),
    (NATIVE, "--allocator checking"),
    (NATIVE, "--allocator binned --round-trip"),
    (WARMING, "--allocator checking --reload-each-frame"),
];

fn main() -> ExitCode {
    let trials = FOLDERS.into_iter().flat_map(|(folder, base)| trials(folder, base)).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trials(folder: &str, base: &str) -> impl Iterator<Item = Trial> {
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
            Some(subcommand) => self.execute(subcommand, &[])?,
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
        for way in WAYS.into_iter().filter(|(tier, _)| TIERS.contains(tier)) {
            let (found, save) = self.run(way)?;
            let [reference, way] = [REFERENCE, way].map(|way| self.flags(way).join(" "));
            if found != expected {
                return Err(format!("the runs differ\n=== {reference}\n{expected}\n=== {way}\n{found}").into());
            }
            if save != expected_save {
                return Err(format!("the saves differ between `{reference}` and `{way}`").into());
            }
        }
        Ok(expected)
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
        let mut transcript = self.execute("run", &flags)?;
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
    fn execute(&self, subcommand: &str, flags: &[String]) -> Result<Transcript, Failed> {
        let mut command = bpvm();
        command.current_dir(&self.folder).arg(subcommand).arg(format!("{}.ron", self.name)).args(flags);
        for line in self.header("args") {
            command.args(shlex::split(line).ok_or("`// args:` has an unclosed quote")?);
        }
        Ok(Transcript::of(&mut command))
    }

    /// The values of the lines `// key: value`.
    fn header(&self, key: &str) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(move |line| line.strip_prefix("// ")?.strip_prefix(key)?.strip_prefix(": "))
    }
}

//! Tests of the `bpvm` command itself. What graphs mean is for the suite in `tests/graphs`.

mod cache;
#[cfg(unix)]
mod confining;
#[cfg(target_os = "linux")]
mod endless;
mod escapes;
mod externs;
mod files;
mod flags;
mod formatting;
mod help;
mod inspect;
mod lints;
mod live;
mod manual;
#[cfg(unix)]
mod merging;
mod native;
mod observing;
#[cfg(unix)]
mod outputs;
mod packs;
mod pictures;
mod projects;
mod promises;
mod quoting;
mod recording;
mod renaming;
mod saves;
mod saves_as_text;
mod streams;
mod tables;
mod test_command;
mod translating;
mod watching;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

use crate::support::{ROOT, Transcript};

/// The command with these arguments, split as a shell would.
fn command(line: &str) -> Command {
    let mut command = crate::support::bpvm();
    command.args(shlex::split(line).expect("the quotes are closed"));
    command
}

#[track_caller]
fn bpvm(line: &str) -> Transcript {
    Transcript::of(&mut command(line))
}

/// A new folder to run the command in, with a copy of `sampler.ron`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("sampler.ron", include_str!("sampler.ron"));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Copies one of the repository's folders to the same path in this one, and lists the copied files.
    fn copy_in(&self, top: &str) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let entries = WalkDir::new(Path::new(ROOT).join(top)).into_iter();
        for entry in entries.filter_entry(|entry| entry.file_name() != "target").map(Result::unwrap) {
            let copy = self.0.path().join(entry.path().strip_prefix(ROOT).unwrap());
            if entry.file_type().is_dir() {
                fs::create_dir_all(copy).unwrap();
            } else {
                fs::copy(entry.path(), &copy).unwrap();
                files.push(copy);
            }
        }
        files
    }

    /// Replaces text, which must be there, in a file.
    #[track_caller]
    fn edit(&self, name: &str, old: &str, new: &str) {
        let text = String::from_utf8(self.read(name)).unwrap();
        assert!(text.contains(old), "{name} lacks {old:?}");
        self.write(name, text.replace(old, new));
    }

    fn command(&self, line: &str) -> Command {
        let mut command = command(line);
        command.current_dir(&self.0);
        command
    }

    #[track_caller]
    fn bpvm(&self, line: &str) -> Transcript {
        Transcript::of(&mut self.command(line))
    }

    /// Runs lines that must all succeed, with the command on the `PATH` and a cache in this folder. Gives both streams as one.
    #[cfg(unix)]
    #[track_caller]
    fn shell(&self, script: &str) -> String {
        let built = PathBuf::from(env!("CARGO_BIN_EXE_bpvm")).with_file_name("");
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("exec 2>&1\n{script}")]).current_dir(&self.0).env_remove("CLICOLOR_FORCE");
        shell.env("PATH", format!("{}:{}", built.display(), std::env::var("PATH").unwrap()));
        let said = Transcript::of(crate::support::with_cache(&mut shell, &self.path("cache")));
        assert_eq!(said.status, 0, "{script}\n{said}");
        said.stdout
    }
}

impl Transcript {
    /// Checks for success with nothing on standard error, and gives standard output.
    #[track_caller]
    fn output(self) -> String {
        assert_eq!((self.status, self.stderr.as_str()), (0, ""), "{self}");
        self.stdout
    }

    /// Checks that nothing ran, and that the error holds all of `words`.
    #[track_caller]
    fn assert_refused(&self, words: &[&str]) {
        assert_eq!((self.status, self.stdout.as_str()), (2, ""), "{self}");
        assert!(self.stderr.starts_with("error"), "{self}");
        for word in words {
            assert!(self.stderr.contains(word), "the error lacks {word:?}:\n{self}");
        }
    }
}

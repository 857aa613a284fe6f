//! Tests of the `bpvm` command itself. What graphs mean is for the suite in `tests/graphs`.

mod externs;
mod files;
mod flags;
mod inspect;
mod manual;
mod streams;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use support::Transcript;

/// The command with these arguments, split as a shell would.
fn command(line: &str) -> Command {
    let mut command = support::bpvm();
    command.args(shlex::split(line).expect("the quotes are closed"));
    command
}

#[track_caller]
fn bpvm(line: &str) -> Transcript {
    Transcript::of(&mut command(line))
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

//! Runs the built `bpvm` command and collects what it said.

use std::fmt;
use std::process::Command;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub const TIERS: [&str; 2] = ["plain", "fast"];

/// The command, in the repository's root, with no setting of the caller's that forces colour.
pub fn bpvm() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bpvm"));
    command.current_dir(ROOT).env_remove("CLICOLOR_FORCE");
    command
}

#[derive(Debug, PartialEq, Eq)]
pub struct Transcript {
    pub stdout: String,
    pub stderr: String,
    pub status: i32,
}

impl Transcript {
    /// Fails the test if the command crashes, so that no snapshot can ever record a crash as right.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the command starts");
        let text = |bytes| String::from_utf8(bytes).expect("the command writes UTF-8");
        let (stdout, stderr) = (text(output.stdout), text(output.stderr));
        match output.status.code() {
            Some(status @ 0..=2) => Self { stdout, stderr, status },
            _ => panic!("{command:?} crashed with {}:\n{stdout}{stderr}", output.status),
        }
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.stdout)?;
        if !self.stderr.is_empty() {
            write!(f, "--- stderr\n{}", self.stderr)?;
        }
        write!(f, "--- exit {}", self.status)
    }
}

//! Runs the built `bpvm` command and collects what it said.

pub mod tiers;

use std::fmt;
use std::process::Command;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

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

    /// Takes what `--stats` wrote off standard error, and gives how many functions and loops it says have native code.
    #[allow(dead_code, reason = "each test binary uses a part")]
    pub fn take_native_count(&mut self) -> usize {
        let heading = self.stderr.rfind("\nkind ").map_or(0, |end| end + 1);
        let stats = self.stderr.split_off(heading);
        assert!(stats.starts_with("kind "), "there are no statistics in:\n{stats}");
        let count = stats.lines().find_map(|line| line.strip_prefix("native code")?.split_whitespace().next());
        count.map_or(0, |count| count.parse().expect("it is a number"))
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

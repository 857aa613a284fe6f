//! Runs the built `bpvm` command and collects what it said.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod tiers;

use std::fmt;
use std::path::Path;
use std::process::Command;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The command, in the repository's root, with no cache, and no setting of the caller's that forces colour.
pub fn bpvm() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bpvm"));
    command.current_dir(ROOT).env_remove("CLICOLOR_FORCE").env("BPVM_NO_CACHE", "1");
    command
}

/// An example of the workspace. It is built with this test's own profile and features, so that nothing is built twice.
pub fn example(name: &str) -> Command {
    let folder = Path::new(env!("CARGO_BIN_EXE_bpvm")).parent().expect("the command is in its profile's folder");
    let profile = folder.file_name().filter(|&name| name != "debug").unwrap_or("dev".as_ref());
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--quiet", "--examples", "--profile"]).arg(profile).current_dir(ROOT);
    for (feature, is_on) in [("jit", cfg!(feature = "jit")), ("glam", cfg!(feature = "glam"))] {
        if is_on {
            build.args(["--features", feature]);
        }
    }
    assert!(build.status().expect("cargo starts").success(), "the examples do not build");
    let mut example = Command::new(folder.join("examples").join(name));
    example.current_dir(ROOT);
    example
}

/// Turns the cache on, in this folder and nowhere else.
pub fn with_cache<'c>(command: &'c mut Command, folder: &Path) -> &'c mut Command {
    for variable in ["BPVM_NO_CACHE", "BPVM_CACHE_CONFIG", "BPVM_SHARED_CACHE_DIR"] {
        command.env_remove(variable);
    }
    command.env("BPVM_CACHE_DIR", folder)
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
    pub fn take_native_count(&mut self) -> usize {
        let stats = self.take_stats();
        let count = stats.lines().find_map(|line| line.strip_prefix("native code")?.split_whitespace().next());
        count.map_or(0, |count| count.parse().expect("it is a number"))
    }

    /// Likewise, and gives whether it says that nothing had to be compiled.
    pub fn take_was_ready(&mut self) -> bool {
        self.take_stats().contains("from a pack or the cache")
    }

    fn take_stats(&mut self) -> String {
        let heading = self.stderr.rfind("\nkind ").map_or(0, |end| end + 1);
        let stats = self.stderr.split_off(heading);
        assert!(stats.starts_with("kind "), "there are no statistics in:\n{stats}");
        stats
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

//! The other languages that bpvm is timed against, and how each runs its twin of a workload.

use std::process::Command;

use crate::Result;
use crate::workloads::Workload;

#[derive(Clone, Copy)]
pub enum Peer {
    /// A command and its flags, to which the twin's file is added.
    Lua(&'static str),
    /// This program, running a function of [`twins`](crate::twins).
    Rust,
}

impl Peer {
    pub const LUA: Self = Self::Lua("lua5.4");
    pub const LUAJIT_INTERPRETER: Self = Self::Lua("luajit -joff");
    pub const LUAJIT: Self = Self::Lua("luajit");
    pub const LUAU_INTERPRETER: Self = Self::Lua("luau");
    pub const LUAU_NATIVE: Self = Self::Lua("luau --native");

    pub fn name(self) -> &'static str {
        match self {
            Self::Lua(line) => line,
            Self::Rust => "Rust",
        }
    }

    pub fn is_installed(self) -> bool {
        match self {
            Self::Lua(line) => lua(line).arg("-v").output().is_ok(),
            Self::Rust => true,
        }
    }

    pub fn command(self, workload: &Workload) -> Result<Command> {
        let mut command;
        match self {
            Self::Lua(line) => {
                command = lua(line);
                command.arg(workload.graph.with_extension("lua"));
            }
            Self::Rust => {
                command = Command::new(std::env::current_exe()?);
                command.args(["--twin", &workload.name]);
            }
        }
        Ok(command)
    }
}

fn lua(line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap_or(line));
    command.args(words);
    command
}

//! Finds the workloads: graph files whose first lines say how to run them, and what they must print.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::peers::Peer;

/// A folder of workloads, which make one table.
pub struct Suite {
    pub name: &'static str,
    folder: &'static str,
    /// The languages in which each workload has a twin.
    pub peers: &'static [Peer],
}

/// Small games, written as designers write them.
pub const GAMEPLAY: Suite = Suite {
    name: "gameplay",
    folder: "graphs/bench/gameplay",
    peers: &[Peer::LUA, Peer::LUAJIT_INTERPRETER, Peer::LUAJIT, Peer::LUAU_INTERPRETER, Peer::LUAU_NATIVE],
};

/// Programs that each measure one thing.
pub const KERNELS: Suite = Suite {
    name: "kernels",
    folder: "graphs/bench",
    peers: &[Peer::LUA, Peer::LUAJIT_INTERPRETER, Peer::LUAJIT, Peer::Rust],
};

impl Suite {
    /// Reads the workloads, in the order of their names.
    pub fn workloads(&self) -> Result<Vec<Workload>> {
        let mut workloads = Vec::new();
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(self.folder))? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "ron") {
                workloads.push(Workload::read(path)?);
            }
        }
        workloads.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(workloads)
    }
}

pub struct Workload {
    pub name: String,
    pub graph: PathBuf,
    /// Flags for `bpvm run`.
    pub flags: Vec<String>,
    checksum: String,
}

impl Workload {
    fn read(graph: PathBuf) -> Result<Self> {
        let text = fs::read_to_string(&graph)?;
        let header = |prefix| text.lines().find_map(|line| line.strip_prefix(prefix));
        let lacks = |what| format!("{} has no {what}", graph.display());
        Ok(Self {
            name: graph.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            flags: shlex::split(header("// args: ").unwrap_or_default()).ok_or_else(|| lacks("closing quote"))?,
            checksum: header("// checksum: ").ok_or_else(|| lacks("`// checksum:` line"))?.to_owned(),
            graph,
        })
    }

    pub fn command(&self, tier: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bpvm"));
        command.arg("run").arg(&self.graph).args(&self.flags).args(["--no-cache", "--tier", tier]);
        command
    }

    /// Fails unless `runner` printed the checksum and nothing else.
    pub fn check(&self, runner: &str, printed: &str) -> Result<()> {
        let printed = printed.trim();
        if printed != self.checksum {
            return Err(format!("{runner} printed {printed:?}, not the checksum {}", self.checksum).into());
        }
        Ok(())
    }
}

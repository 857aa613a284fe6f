//! Runs the benchmark of calls between a host and its graphs. It is a package of its own, so that only it builds Lua.

use std::process::Command;

use crate::Result;

pub fn measure() -> Result<()> {
    println!();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--release", "--manifest-path", "benches/calls/Cargo.toml"]);
    let status = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).status()?;
    status.success().then_some(()).ok_or_else(|| "the benchmark `calls` failed".into())
}

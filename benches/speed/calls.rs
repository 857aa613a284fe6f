//! Runs the benchmarks of calls and copies between a host and its graphs. They are a package of their own, so that only it builds Lua.

use std::process::Command;

use crate::Result;

pub fn measure() -> Result<()> {
    ["calls", "bulk"].into_iter().try_for_each(run)
}

fn run(binary: &str) -> Result<()> {
    println!();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--release", "--manifest-path", "benches/calls/Cargo.toml", "--bin", binary]);
    let status = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).status()?;
    status.success().then_some(()).ok_or_else(|| format!("the benchmark `{binary}` failed").into())
}

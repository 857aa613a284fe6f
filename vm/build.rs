//! Chooses the interpreter's dispatch, and names this build for packs and caches.

use std::{env, io};

fn main() -> io::Result<()> {
    bpvm_source_hash::export("BPVM_VM_BUILD", &["src"])?;

    // Threaded handlers pay off only where the compiler turns their last call into a jump.
    let is = |name: &str, values: &[&str]| env::var(name).is_ok_and(|value| values.contains(&value.as_str()));
    println!("cargo::rustc-check-cfg=cfg(threaded)");
    if is("OPT_LEVEL", &["2", "3", "s", "z"]) && is("CARGO_CFG_TARGET_ARCH", &["x86_64", "aarch64"]) {
        println!("cargo::rustc-cfg=threaded");
    }
    Ok(())
}

//! Chooses the interpreter's dispatch, and names this build for packs and caches.

use std::path::Path;
use std::{env, fs, io};

use xxhash_rust::xxh3::xxh3_64_with_seed;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=BPVM_VM_BUILD={:016x}", hash(Path::new("src"), 0)?);

    // Threaded handlers pay off only where the compiler turns their last call into a jump.
    let is = |name: &str, values: &[&str]| env::var(name).is_ok_and(|value| values.contains(&value.as_str()));
    println!("cargo::rustc-check-cfg=cfg(threaded)");
    if is("OPT_LEVEL", &["2", "3", "s", "z"]) && is("CARGO_CFG_TARGET_ARCH", &["x86_64", "aarch64"]) {
        println!("cargo::rustc-cfg=threaded");
    }
    Ok(())
}

/// The same in every checkout of the same source, on any system.
fn hash(path: &Path, seed: u64) -> io::Result<u64> {
    if path.is_dir() {
        let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        paths.iter().try_fold(seed, |seed, path| hash(path, seed))
    } else if path.is_file() && path.extension().is_some_and(|extension| extension == "rs") {
        Ok(xxh3_64_with_seed(fs::read_to_string(path)?.replace('\r', "").as_bytes(), seed))
    } else {
        Ok(seed)
    }
}

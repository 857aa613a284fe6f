//! For build scripts: hashes a crate's source, so that packs and caches can tell one build of it from another.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

use std::path::Path;
use std::{fs, io};

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The kinds of file that are compiled or embedded.
const EXTENSIONS: [&str; 3] = ["rs", "ron", "txt"];

/// Sets the environment `variable` of the crate that is being built to a hash of the source in `folders`. The hash is the same
/// in every checkout of the same source, on any system.
pub fn export(variable: &str, folders: &[&str]) -> io::Result<()> {
    let mut digest = 0;
    for folder in folders {
        println!("cargo::rerun-if-changed={folder}");
        digest = hash(Path::new(folder), digest)?;
    }
    println!("cargo::rustc-env={variable}={digest:016x}");
    Ok(())
}

fn hash(path: &Path, seed: u64) -> io::Result<u64> {
    if path.is_dir() {
        let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        paths.iter().try_fold(seed, |seed, path| hash(path, seed))
    } else if path.is_file() && path.extension().is_some_and(|own| EXTENSIONS.iter().any(|each| own == *each)) {
        Ok(xxh3_64_with_seed(fs::read_to_string(path)?.replace('\r', "").as_bytes(), seed))
    } else {
        Ok(seed)
    }
}

//! Names this build of the compiler for caches: the same in every checkout of the same source, on any system.

use std::{fs, io};

use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

fn main() -> io::Result<()> {
    let mut hasher = Xxh3::new();
    for folder in ["src", "std"] {
        println!("cargo::rerun-if-changed={folder}");
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let path = entry?.into_path();
            if path.is_file() && path.extension().is_some_and(|own| own == "rs" || own == "ron" || own == "txt") {
                hasher.update(fs::read_to_string(path)?.replace('\r', "").as_bytes());
            }
        }
    }
    println!("cargo::rustc-env=BPVM_COMPILER_BUILD={:016x}", hasher.digest());
    Ok(())
}

//! Names this build of the parser, for the keys of caches.

fn main() -> std::io::Result<()> {
    bpvm_source_hash::export("BPVM_SOURCE_HASH", &["src"])
}

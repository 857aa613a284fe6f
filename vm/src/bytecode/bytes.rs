//! Code as bytes, for packs and caches. They mean something only to the [build](Code::BUILD) that wrote them.

use super::code::Code;

impl Code {
    /// A hash of this crate's source, so that nobody has to remember to count changes to the bytecode.
    pub const BUILD: &str = env!("BPVM_VM_BUILD");

    /// Serialises everything but the names of its files.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a vector takes any bytes")
    }

    /// Reads bytes that need not be trusted. The table of types is sound afterwards, and the rest is for the verifier.
    pub fn from_bytes(bytes: &[u8], files: Vec<String>) -> Option<Self> {
        let (code, rest) = postcard::take_from_bytes(bytes).ok()?;
        if !rest.is_empty() {
            return None;
        }
        Some(Self { files: files.into(), ..code })
    }
}

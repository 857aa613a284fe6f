//! Turns the bytes of a file into text, and limits how many there may be.

/// The limit on the total size of a program's files, in bytes.
pub const MAX_TEXT: usize = 64 << 20;

/// The reason to give for refusing a file that is over a limit of `bytes`.
pub fn larger_than(bytes: usize) -> String {
    format!("it is larger than {} MiB", bytes >> 20)
}

/// Decodes a file, and turns every kind of line end into `\n`. The error is the reason to give for refusing it.
pub fn text(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() > MAX_TEXT {
        return Err(larger_than(MAX_TEXT));
    }
    bpvm_syntax::Source::decode(bytes).map(bpvm_syntax::Source::into_text)
}

//! The folder of a program's translations, and the names of languages. `run` and `translate` share these.

use std::path::{Path, PathBuf};

use bpvm_gettext::PoError;
use bpvm_vm::internal::text::is_language_tag;

use crate::refusal::Refusal;

/// The folder that is used unless a flag names another: `game.translations`, beside `game.ron` or `game.bpk`.
pub fn default_folder(file: &str) -> PathBuf {
    Path::new(file).with_extension("translations")
}

/// Parses the value of a flag.
pub fn language_tag(text: &str) -> Result<String, &'static str> {
    if text.is_empty() || !is_language_tag(text) {
        return Err("it is not the name of a language, such as `fr` or `pt-BR`");
    }
    Ok(text.to_owned())
}

pub fn unreadable(error: PoError) -> Refusal {
    Refusal::Message(format!("cannot read translations: {error}"))
}

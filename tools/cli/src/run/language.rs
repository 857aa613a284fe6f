//! The flags that choose a run's language, and the translations that they name.

use std::path::PathBuf;

use bpvm_vm::Translations;

use crate::console::Console;
use crate::languages::{default_folder, language_tag, unreadable};
use crate::refusal::Refusal;

#[derive(clap::Args)]
#[command(next_help_heading = "Text")]
pub struct LanguageFlags {
    /// Show texts in this language, such as fr or pt-BR, in place of their sources or a save's language
    #[arg(long, value_name = "LANGUAGE", value_parser = language_tag)]
    pub language: Option<String>,
    /// The folder of PO files [default: NAME.translations beside the file, if it is there]
    #[arg(long, value_name = "DIR")]
    translations: Option<PathBuf>,
    /// What [`LanguageFlags::read`] found.
    #[arg(skip)]
    pub found: Translations,
}

impl LanguageFlags {
    /// Reads the translations of the program in `file`. A confined run reads none that were not asked for.
    pub fn read(&mut self, file: &str, is_confined: bool, console: &Console) -> Result<(), Refusal> {
        let folder = self.translations.clone().unwrap_or_else(|| default_folder(file));
        if self.translations.is_some() || !is_confined && folder.is_dir() {
            self.found = bpvm_gettext::read_translations(&folder).map_err(unreadable)?;
        }
        if let Some(tag) = self.language.as_ref().filter(|tag| !self.found.serves(tag)) {
            console
                .note(format_args!("no `{tag}.po` was read from `{}`, so texts show their sources", folder.display()));
        }
        Ok(())
    }
}

//! `bpvm translate`: writes a program's texts into its translators' files, and lists what is left to translate.

use std::fs;
use std::path::{Path, PathBuf};

use bpvm_gettext::{Gap, SourceText, Updated};

use crate::compile::{Externs, Tier};
use crate::console::Console;
use crate::languages::{default_folder, language_tag, unreadable};
use crate::output::{OutputFile, OutputKind};
use crate::refusal::Refusal;

const TEMPLATE: &str = "texts.pot";

#[derive(clap::Args)]
pub struct Translate {
    /// A graph file
    file: String,
    /// Start a file for this language, such as fr or pt-BR; may repeat
    #[arg(long, value_name = "LANGUAGE", value_parser = language_tag)]
    add: Vec<String>,
    /// The folder of PO files [default: NAME.translations, beside the file]
    #[arg(long, value_name = "DIR")]
    translations: Option<PathBuf>,
    /// Write nothing, and fail if anything is left to translate
    #[arg(long, conflicts_with = "add")]
    check: bool,
    #[command(flatten)]
    externs: Externs,
}

/// The file of one language.
struct LanguageFile {
    tag: String,
    path: PathBuf,
    updated: Updated,
}

impl Translate {
    pub fn execute(mut self, console: &Console) -> Result<(), Refusal> {
        self.externs = self.externs.for_file(&self.file)?;
        let compiled = self.externs.inspect(&self.file, Tier::Plain)?;
        console.import_notes(&compiled.import_notes);
        let texts = bpvm_gettext::extract(compiled.program.code());
        let folder = self.translations.clone().unwrap_or_else(|| default_folder(&self.file));
        // Every file is read before any is written, so a mistake in one changes none.
        let languages = self.languages(&folder, &texts)?;
        if !self.check {
            fs::create_dir_all(&folder)
                .map_err(|error| Refusal::Message(format!("cannot make `{}`: {error}", folder.display())))?;
            write(&folder.join(TEMPLATE), &bpvm_gettext::template(&texts), console)?;
            for language in &languages {
                write(&language.path, &language.updated.po, console)?;
            }
        }
        if languages.is_empty() {
            console.note(format_args!("`{}` has no language yet; `--add fr` starts one", folder.display()));
        }
        let unfinished: usize = languages.iter().map(|language| language.report(&texts, console)).sum();
        if self.check && unfinished > 0 {
            console.fault(format_args!("left to translate: {unfinished}"));
        }
        Ok(())
    }

    /// The files that the folder has and those that are to be added, each as it should be.
    fn languages(&self, folder: &Path, texts: &[SourceText]) -> Result<Vec<LanguageFile>, Refusal> {
        let mut files = if folder.exists() || self.check {
            bpvm_gettext::po_files(folder).map_err(unreadable)?
        } else {
            Vec::new()
        };
        let fold = |tag: &str| tag.to_ascii_lowercase().replace('_', "-");
        for tag in &self.add {
            if files.iter().all(|(other, _)| fold(other) != fold(tag)) {
                files.push((tag.clone(), folder.join(format!("{tag}.po"))));
            }
        }
        let update = |(tag, path): (String, PathBuf)| {
            let old = if path.exists() { bpvm_gettext::read_file(&path)? } else { Vec::new() };
            let updated = bpvm_gettext::update(&tag, &old, texts).map_err(|error| error.in_file(&path))?;
            Ok(LanguageFile { tag, path, updated })
        };
        files.into_iter().map(update).collect::<Result<_, _>>().map_err(unreadable)
    }
}

impl LanguageFile {
    /// Prints what is left to translate, and returns how many texts that is.
    fn report(&self, texts: &[SourceText], console: &Console) -> usize {
        let unfinished = self.updated.gaps.iter().flatten().count();
        console.print(format_args!("{}: {} of {} translated", self.tag, texts.len() - unfinished, texts.len()));
        for (text, gap) in texts.iter().zip(&self.updated.gaps) {
            let what = match gap {
                None => continue,
                Some(Gap::Missing) => "missing".to_owned(),
                Some(Gap::NeedsReview) => "to review".to_owned(),
                Some(Gap::UnknownArgument(name)) => format!("has no argument {name:?}"),
                Some(Gap::NoPluralRule) => "needs the header Plural-Forms".to_owned(),
            };
            let context = if text.context.is_empty() { String::new() } else { format!(" as {:?}", text.context) };
            let place = text.places.first().map(|(file, line)| format!(" ({file}:{line})")).unwrap_or_default();
            console.print(format_args!("  {what}: {:?}{context}{place}", text.source));
        }
        unfinished
    }
}

/// Leaves a file alone if it would not change, so that a tool which has it open sees no edit.
fn write(path: &Path, contents: &str, console: &Console) -> Result<(), Refusal> {
    if path.is_file() && bpvm_gettext::read_file(path).is_ok_and(|old| old == contents.as_bytes()) {
        return Ok(());
    }
    OutputFile::check(path, OutputKind::Translation)?.write(contents.as_bytes(), console).map_err(Refusal::Message)
}

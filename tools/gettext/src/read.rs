//! Reads PO files as the translations of a world.

use std::fs::{self, File as DiskFile};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bpvm_vm::internal::text::is_language_tag;
use bpvm_vm::{Language, Translations};

use crate::error::PoError;
use crate::file::{File, has_translation, is_fuzzy, key};

/// The most bytes of one file.
const MAX_FILE: u64 = 64 << 20;

/// Reads the bytes of a PO file as the language `tag`. Entries that are marked `fuzzy` are left out.
pub fn read_po(tag: &str, po: &[u8]) -> Result<Language, PoError> {
    let File { po, rule } = File::parse(po)?;
    let mut language = match rule {
        Some(rule) => Language::new(tag, move |count| rule.form(count)),
        None => Language::new(tag, |count| usize::from(count != 1)),
    };
    // An older save may hold a text that the program no longer has, so obsolete entries count, but less than the others.
    let (obsolete, current): (Vec<_>, Vec<_>) = po.items.iter().partition(|item| item.obsolete);
    for item in obsolete.into_iter().chain(current).filter(|item| has_translation(item) && !is_fuzzy(item)) {
        let (context, source) = key(item);
        language.add(context, source, item.msgstr.iter().map(str::to_owned).collect());
    }
    Ok(language)
}

/// Reads each file `TAG.po` of a folder, such as `fr.po` or `pt-BR.po`, in the order of their names.
pub fn read_translations(folder: impl AsRef<Path>) -> Result<Translations, PoError> {
    let mut translations = Translations::default();
    for (tag, path) in po_files(folder.as_ref())? {
        translations.add(read_po(&tag, &read_file(&path)?).map_err(|error| error.in_file(&path))?);
    }
    Ok(translations)
}

/// The tag and the path of each PO file in a folder, sorted. Files whose names are no tags, such as backups, are skipped.
pub fn po_files(folder: &Path) -> Result<Vec<(String, PathBuf)>, PoError> {
    let unreadable = |error| PoError::new(None, error).in_file(folder);
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let path = entry.map_err(unreadable)?.path();
        let tag = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".po"));
        if let Some(tag) = tag.filter(|tag| !tag.is_empty() && is_language_tag(tag) && path.is_file()) {
            files.push((tag.to_owned(), path));
        }
    }
    files.sort();
    Ok(files)
}

/// Reads a file, unless it is too large.
pub fn read_file(path: &Path) -> Result<Vec<u8>, PoError> {
    let read = || {
        let mut bytes = Vec::new();
        if DiskFile::open(path)?.take(MAX_FILE + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE {
            return Err(io::Error::other(format!("it is larger than {} MiB", MAX_FILE >> 20)));
        }
        Ok(bytes)
    };
    read().map_err(|error| PoError::new(None, error).in_file(path))
}

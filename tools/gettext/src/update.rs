//! Brings a PO file into step with a program's texts, and finds what is left to translate. It drops nothing that a
//! translator wrote: the entry of a text that is gone becomes obsolete, and comes back if the text does.

use std::collections::{HashMap, HashSet};

use bpvm_vm::internal::text::placeholders;
use ferrocat_po::{Header, MsgStr, PoFile, PoItem, SerializeOptions};

use crate::error::PoError;
use crate::extract::SourceText;
use crate::file::{FUZZY, File, PLURAL_FORMS, has_translation, is_fuzzy, key};
use crate::plural::{PluralRule, header_for};

/// How many forms a file has if it has no rule.
const DEFAULT_FORMS: usize = 2;

/// A PO file that is in step with the program.
pub struct Updated {
    /// The whole file.
    pub po: String,
    /// For each text, in order, what it lacks, if anything.
    pub gaps: Vec<Option<Gap>>,
}

/// Why a text's translation is not finished.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    /// It is empty, or one of its forms is.
    Missing,
    /// It is marked `fuzzy`, so it is not shown.
    NeedsReview,
    /// It has a placeholder that its source does not have.
    UnknownArgument(String),
    /// It has a plural, but its file has no `Plural-Forms`.
    NoPluralRule,
}

/// The POT file from which a translator's tool starts a new language.
pub fn template(texts: &[SourceText]) -> String {
    merge(File { po: PoFile { headers: headers(None), ..PoFile::default() }, rule: None }, texts).po
}

/// Updates the file of a language, or starts one if `old` is empty.
pub fn update(tag: &str, old: &[u8], texts: &[SourceText]) -> Result<Updated, PoError> {
    let mut file = File::parse(old)?;
    if file.po.headers.is_empty() {
        file.po.headers = headers(Some(tag));
        file.rule = header_for(tag).and_then(PluralRule::parse);
    }
    Ok(merge(file, texts))
}

fn headers(tag: Option<&str>) -> Vec<Header> {
    let headers = [
        ("Language", tag),
        ("MIME-Version", Some("1.0")),
        ("Content-Type", Some("text/plain; charset=UTF-8")),
        ("Content-Transfer-Encoding", Some("8bit")),
        (PLURAL_FORMS, tag.and_then(header_for)),
    ];
    headers
        .into_iter()
        .filter_map(|(key, value)| Some(Header { key: key.to_owned(), value: value?.to_owned() }))
        .collect()
}

fn merge(File { mut po, rule }: File, texts: &[SourceText]) -> Updated {
    let old = std::mem::take(&mut po.items);
    // Of entries with one key, a translated one wins, and then one that is not obsolete.
    let mut by_rank: Vec<usize> = (0..old.len()).collect();
    by_rank.sort_by_key(|&index| (has_translation(&old[index]), !old[index].obsolete));
    let positions: HashMap<_, _> = by_rank.into_iter().map(|index| (key(&old[index]), index)).collect();

    let forms = rule.as_ref().map_or(DEFAULT_FORMS, |rule| rule.forms);
    let mut is_used = vec![false; old.len()];
    let mut gaps = Vec::new();
    for text in texts {
        let mut item = PoItem::new(forms);
        if let Some(&index) = positions.get(&(&*text.context, &*text.source)) {
            is_used[index] = true;
            item.clone_from(&old[index]);
        }
        refresh(&mut item, text, forms);
        gaps.push(gap(&item, text, rule.is_some()));
        po.items.push(item);
    }
    let unused = old.into_iter().zip(is_used).filter_map(|(item, is_used)| (!is_used).then_some(item));
    for mut item in unused.filter(|item| has_translation(item) || !item.comments.is_empty()) {
        item.obsolete = true;
        item.references.clear();
        po.items.push(item);
    }
    Updated { po: ferrocat_po::stringify_po(&po, &SerializeOptions::default()), gaps }
}

/// Gives an entry what the program says of its text, and keeps the translator's part.
fn refresh(item: &mut PoItem, text: &SourceText, forms: usize) {
    let plural = (!text.plural.is_empty()).then(|| text.plural.clone());
    if item.msgid_plural != plural && has_translation(item) && !is_fuzzy(item) {
        item.flags.push(FUZZY.to_owned());
    }
    let mut translations = std::mem::take(&mut item.msgstr).into_vec();
    let wanted = if plural.is_some() { forms } else { 1 };
    for spare in translations.iter().skip(wanted).filter(|form| !form.is_empty()) {
        item.comments.push(format!("Former plural form: {}", ferrocat_po::escape_string(spare)));
    }
    translations.resize(wanted, String::new());
    item.msgstr =
        if plural.is_some() { MsgStr::Plural(translations) } else { MsgStr::Singular(translations.remove(0)) };
    item.msgctxt = (!text.context.is_empty()).then(|| text.context.clone());
    item.msgid.clone_from(&text.source);
    item.msgid_plural = plural;
    item.references = text.places.iter().map(|(file, line)| format!("{file}:{line}")).collect();
    item.obsolete = false;
}

fn gap(item: &PoItem, text: &SourceText, has_rule: bool) -> Option<Gap> {
    let has_plural = !text.plural.is_empty();
    if item.msgstr.iter().any(str::is_empty) {
        return Some(Gap::Missing);
    } else if is_fuzzy(item) {
        return Some(Gap::NeedsReview);
    } else if has_plural && !has_rule {
        return Some(Gap::NoPluralRule);
    }
    let sources = placeholders(&text.source).chain(placeholders(&text.plural));
    let known: HashSet<&str> = sources.chain(has_plural.then_some("Count")).collect();
    let unknown = item.msgstr.iter().flat_map(placeholders).find(|name| !known.contains(name))?;
    Some(Gap::UnknownArgument(unknown.to_owned()))
}

//! Finds a program's texts. Each is a constant of its bytecode, whether a pin, a default or a table gave it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bpvm_vm::bytecode::{Code, Operand, Part, SiteId, Table, TextId};
use bpvm_vm::internal::text::{Decoded, decode};

/// A text to translate.
#[derive(Clone, Debug, Default)]
pub struct SourceText {
    /// It may be empty.
    pub context: String,
    /// The source, for a count of 1 if it has a plural.
    pub source: String,
    /// It is empty if the text has no plural.
    pub plural: String,
    /// The file name and line of each node or declaration that has it.
    pub places: BTreeSet<(String, u32)>,
}

/// The texts, in the order of their first places. The code should not be optimised, or it may lack some of those.
pub fn extract(code: &Code) -> Vec<SourceText> {
    let mut sites: Table<TextId, Vec<SiteId>> = code.texts.ids().map(|_| Vec::new()).collect();
    for function in code.functions.items() {
        for (op, &site) in function.ops.items().iter().zip(function.sites.items()) {
            op.parts(&mut |part| {
                if let Part::In(&Operand::Text(text)) = part {
                    sites[text].push(site);
                }
            });
        }
    }
    // A PO file has one entry for a context and a source, so a text with a plural shares it with one that has none.
    let mut found: BTreeMap<(&str, &str), SourceText> = BTreeMap::new();
    for (id, stored) in code.texts.iter() {
        let Decoded::Message(message, _) = decode(stored) else { continue };
        let text = found.entry((message.context, message.source)).or_insert_with(|| SourceText {
            context: message.context.to_owned(),
            source: message.source.to_owned(),
            ..SourceText::default()
        });
        if text.plural.is_empty() {
            message.plural.clone_into(&mut text.plural);
        }
        text.places.extend(sites[id].iter().filter_map(|&site| place(code, site)));
    }
    let mut texts: Vec<SourceText> = found.into_values().collect();
    texts.sort_by(|a, b| a.places.first().cmp(&b.places.first()));
    texts
}

/// The innermost place that is not in a standard macro. It has no folder, so it is the same wherever the command runs.
fn place(code: &Code, site: SiteId) -> Option<(String, u32)> {
    let site = code.placings(site).into_iter().rfind(|site| !site.is_standard)?;
    let file = Path::new(code.files.get(site.file)?).file_name()?;
    Some((file.to_string_lossy().replace(char::is_whitespace, "_"), site.line))
}

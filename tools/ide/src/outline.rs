//! Lists what a file declares, from its syntax alone.

use std::ops::Range;

use bpvm_compiler::model::keyword::{Keyword, keyword};
use bpvm_compiler::model::syntax::Text;
use bpvm_compiler::query::ItemKind;
use bpvm_syntax::{Entry, Str, Tree};

use crate::expression::declared_name;
use crate::schema::Role;
use crate::site::Site;

/// A declaration.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// It is not empty.
    pub name: String,
    /// What it is.
    pub kind: ItemKind,
    /// Its type, or the title of a node. It may be empty.
    pub detail: String,
    /// The whole declaration.
    pub range: Range<usize>,
    /// Its name.
    pub name_range: Range<usize>,
    /// What is declared inside it.
    pub children: Vec<Symbol>,
}

pub fn outline(tree: &Tree<'_>) -> Vec<Symbol> {
    Site::root(tree).map(symbols_in).unwrap_or_default()
}

fn symbols_in(site: Site<'_>) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for entry in site.entries() {
        let [key, value] = site.parts_of(entry);
        let children = value.map(symbols_in).unwrap_or_default();
        match key.or(value).and_then(Site::text) {
            Some((Role::Declares(ItemKind::Node), id)) => symbols.extend(node(entry, id, value, children)),
            Some((Role::Declares(kind) | Role::Declaration(kind), string)) => {
                let text = string.value();
                let name = declared_name(&text);
                let detail = text[name.end..].trim_start_matches([':', '=', ' ']).to_owned();
                symbols.extend(symbol(entry, kind, string, name).map(|own| Symbol { detail, children, ..own }));
            }
            _ => symbols.extend(children),
        }
    }
    symbols
}

/// A node, inside the event that it declares if it is a `CustomEvent`.
fn node(entry: Entry<'_>, id: Str<'_>, value: Option<Site<'_>>, children: Vec<Symbol>) -> Option<Symbol> {
    let mut node = Symbol { children, ..symbol(entry, ItemKind::Node, id, 0..id.value().len())? };
    let Some((_, title)) = value.and_then(|value| value.field("node")?.text()) else { return Some(node) };
    node.detail = title.value().into_owned();
    let Some(name) = declared_event(&node.detail) else { return Some(node) };
    let mut event = symbol(entry, ItemKind::Event, title, name)?;
    event.children = std::mem::take(&mut node.children);
    event.children.insert(0, node);
    Some(event)
}

fn symbol(entry: Entry<'_>, kind: ItemKind, string: Str<'_>, name: Range<usize>) -> Option<Symbol> {
    let text = string.value()[name.clone()].trim().to_owned();
    let (range, name_range) = (entry.node().range(), string.locate(name));
    (!text.is_empty()).then(|| Symbol {
        name: text,
        kind,
        detail: String::new(),
        range,
        name_range,
        children: Vec::new(),
    })
}

/// Where the name is in the title of a `CustomEvent`.
pub fn declared_event(title: &str) -> Option<Range<usize>> {
    let text = Text::supplied(title);
    let (_, name) = keyword(&text).filter(|&(keyword, _)| keyword == Keyword::CustomEvent)?;
    let end = title.trim_end().len();
    Some(end - name.text.len()..end)
}

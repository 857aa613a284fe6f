//! Tells a graph file with mistakes from a file that is no graph, whose contents no message may quote.
//!
//! It looks only at the names of the outermost fields, and needs no valid syntax.

use bpvm_syntax::{Kind, Node, Tree};

use super::decode::{Record, unescaped};
use super::syntax::File;

/// Whether `text` was meant as a graph file.
///
/// Many formats have a `version`, so that is not enough: it needs another field of a graph file, perhaps misspelled. If it
/// has a field that no graph file has, it needs both `version: 1` and a section of declarations, since `imports` is a
/// common name too.
pub fn is_meant_as_graph(text: &str) -> bool {
    let tree = Tree::parse(text);
    let fields = outer_fields(&tree);
    let has_section = fields.iter().any(|field| field.meant().is_some_and(|meant| meant != VERSION));
    let has_version = fields.iter().any(|field| field.meant() == Some(VERSION) && field.value == "1");
    let has_foreign_field = fields.iter().any(|field| field.meant().is_none());
    let declares = fields.iter().any(|field| field.meant().is_some_and(|meant| ![VERSION, "imports"].contains(&meant)));
    let is_graph = if has_foreign_field { has_version && declares } else { has_section };
    is_graph || is_empty_graph(text)
}

/// Whether it is `(version: 2)` or the like, with nothing else that could be quoted.
fn is_empty_graph(text: &str) -> bool {
    let letters: String = text.split_whitespace().flat_map(str::chars).take(20).collect();
    let number = letters.strip_prefix("(version:").and_then(|rest| rest.strip_suffix(')'));
    number.is_some_and(|number| number.len() <= 3 && number.trim_end_matches(',').parse::<u8>().is_ok())
}

const VERSION: &str = "version";

/// How many fields are looked at.
const MAX_FIELDS: usize = 100;

struct Field<'a> {
    name: &'a str,
    /// The text of its value.
    value: &'a str,
}

impl Field<'_> {
    /// The field of a graph file whose name is at most one edit away from this one's.
    fn meant(&self) -> Option<&'static str> {
        let is_near = |known: &&str| {
            known.len().abs_diff(self.name.len()) <= 1 && strsim::osa_distance(known, &self.name.to_lowercase()) <= 1
        };
        File::FIELDS.iter().copied().find(is_near)
    }
}

/// The fields of the struct that the text starts with. There are none if it starts with anything else.
fn outer_fields<'t>(tree: &'t Tree) -> Vec<Field<'t>> {
    let first = tree.root().children().find(|child| !child.kind().is_trivia());
    let record = first.filter(|first| first.kind() == Kind::Record).and_then(Node::group);
    let fields = record.into_iter().flat_map(|record| record.entries()).filter_map(|entry| {
        let name = entry.key().or(entry.value()).filter(|name| name.kind() == Kind::Name)?.text();
        let has_colon = entry.node().children().any(|child| child.kind() == Kind::Colon);
        // The missing colon may be the mistake.
        (has_colon || File::FIELDS.contains(&name))
            .then(|| Field { name: unescaped(name), value: entry.value().map_or("", Node::text) })
    });
    fields.take(MAX_FIELDS).collect()
}

#[cfg(test)]
mod tests {
    use super::is_meant_as_graph;

    #[test]
    fn an_unknown_field_is_forgiven_only_beside_a_version_and_declarations() {
        assert!(is_meant_as_graph(r#"(version: 1, blueprints: {}, author: "me")"#));
        assert!(is_meant_as_graph(r#"(version: 1, imports: ["a.ron"])"#));
        assert!(!is_meant_as_graph(r#"(version: 1, imports: ["a"], token: "secret")"#));
        assert!(!is_meant_as_graph(r#"(blueprints: {}, token: "secret")"#));
    }
}

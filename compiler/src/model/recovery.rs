//! Works out how far each mistake in a file's syntax reaches.
//!
//! Some lose nothing, such as a missing comma. Any other damages the innermost record around it, but not the records inside that.
//! So a half-typed node spoils only itself, and a half-typed variable spoils none of its blueprint's nodes.

use std::ops::Range;

use bpvm_syntax::{Entry, Kind, Mistake, MistakeKind, Node, Tree};
use foldhash::HashSet;

use crate::diagnostics::{Damage, FileId, Span};

/// What the mistakes of `tree` have made unreliable. If it is only a part of a file, `holder` is that part's [`owner`].
pub fn damage(file: FileId, tree: &Tree, holder: Option<&str>) -> Damage {
    let mut damage = Damage::default();
    let mut seen = HashSet::default();
    for mistake in tree.mistakes().iter().filter(|mistake| !is_harmless(tree, mistake)) {
        let token = token_of(tree, mistake);
        let innermost = token.ancestors().find(|&node| has_fields(node));
        let unclosed = token.ancestors().filter(|&node| has_fields(node) && is_unclosed(node));
        let is_outside = innermost.is_none() || mistake.kind == MistakeKind::UnclosedComment;
        for record in innermost.into_iter().chain(unclosed).chain(is_outside.then(|| tree.root())) {
            if seen.insert((record.kind(), record.range().start)) {
                for range in own_text(record) {
                    damage.lose_words(&tree.text()[range.clone()]);
                    damage.add_span(Span::new(file, range));
                }
                // A custom event is named in its `node`.
                let kind = record
                    .group()
                    .filter(|_| record.text().contains("params"))
                    .and_then(|node| node.get("node")?.value()?.word());
                kind.iter().filter_map(|kind| kind.split(' ').next_back()).for_each(|name| damage.add_incomplete(name));
            }
        }
        if let Some(owner) = owner(token).as_deref().or(holder) {
            damage.add_incomplete(owner);
        }
        if is_in_imports(token) {
            damage.lose_any_name();
        }
    }
    damage
}

/// The name of the innermost thing that holds the node.
pub fn owner(node: Node) -> Option<String> {
    let mut declarations = node.ancestors().filter_map(Node::entry).filter(|&entry| !is_keyed_by_pin(entry));
    declarations.find_map(|entry| entry.key()?.string()).map(|key| key.value().into())
}

/// Notes that the reader has had to leave out this key or value, and so the rest of its entry.
pub fn lose(node: Node, damage: &mut Damage) {
    damage.lose_words(node.parent().unwrap_or(node).text());
    if is_in_imports(node) {
        damage.lose_any_name();
    }
}

/// Whether the tree is just what it would be without the mistake.
fn is_harmless(tree: &Tree, mistake: &Mistake) -> bool {
    let token = token_of(tree, mistake);
    let entry = || token.ancestors().find_map(Node::entry);
    let is_whole =
        |entry: Entry| entry.group().node().kind() == Kind::List || matches!(entry.parts(), (Some(_), Some(_)));
    match mistake.kind {
        MistakeKind::OddSpace | MistakeKind::HashComment => true,
        MistakeKind::Unexpected => {
            token.kind() == Kind::Comma && token.parent().is_some_and(|parent| parent.kind().is_group())
        }
        MistakeKind::MissingColon => entry().is_some_and(is_whole),
        MistakeKind::MissingComma => entry()
            .is_some_and(|last| is_whole(last) && last.node().following().find_map(Node::entry).is_some_and(is_whole)),
        _ => false,
    }
}

/// The token that a mistake is at, or else the one after which something is missing or swallowed.
fn token_of<'t>(tree: &'t Tree, Mistake { kind, range }: &Mistake) -> Node<'t> {
    let mut token = tree.token_at(range.start - usize::from(range.is_empty() && range.start > 0));
    while *kind == MistakeKind::UnclosedComment && token.kind().is_trivia() && token.range().start > 0 {
        token = tree.token_at(token.range().start - 1);
    }
    token
}

/// Whether it is a record of the graph model, and not a tuple or a `Some(..)`.
fn has_fields(node: Node) -> bool {
    let first = || node.children().find_map(Node::entry);
    node.kind() == Kind::Record
        && first().is_some_and(|first| {
            first.key().is_some()
                || first.node().following().filter_map(Node::entry).take(1).any(|second| second.key().is_some())
        })
}

/// Whether the entry's key only refers to a pin or a variable, and declares nothing.
fn is_keyed_by_pin(entry: Entry) -> bool {
    let field = entry.group().node().parent().and_then(|parent| parent.entry()?.name());
    field.is_some_and(|field| matches!(&*field, "values" | "wires" | "exec" | "reroutes" | "defaults"))
}

fn is_unclosed(node: Node) -> bool {
    node.group().is_some_and(|group| group.close().is_none())
}

fn is_in_imports(node: Node) -> bool {
    let is_imports = |key: Node| {
        key.kind() == Kind::Name
            && strsim::osa_distance(&key.text()[..key.text().floor_char_boundary(9)], "imports") <= 1
    };
    node.ancestors().filter_map(|node| node.entry()?.key()).any(is_imports)
}

/// The text of a record, with its key, but without the records inside it and their keys.
pub fn own_text(record: Node) -> Vec<Range<usize>> {
    let with_key =
        |record: Node| record.parent().and_then(Node::entry).map_or(record.range(), |entry| entry.node().range());
    let Range { mut start, end } = with_key(record);
    let mut ranges = Vec::new();
    let mut pending: Vec<_> = vec![record.children()];
    while let Some(children) = pending.last_mut() {
        match children.next() {
            Some(inner) if has_fields(inner) => {
                let inner = with_key(inner);
                ranges.push(start..inner.start.max(start));
                start = inner.end;
            }
            Some(child) if !child.kind().is_token() => pending.push(child.children()),
            Some(_) => {}
            None => _ = pending.pop(),
        }
    }
    ranges.push(start..end);
    ranges
}

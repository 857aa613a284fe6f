//! Follows renames into the wires and links that the compiler could not check, as on a host's node whose externs are missing.
//! With no types to go by, it takes a name to mean the renamed thing only if it is spelled exactly and is in its scope.

use std::ops::Range;

use bpvm_syntax::{Kind, Node};
use foldhash::HashMap;

use crate::lineage::{Definition, Rename};
use crate::outline::Item;
use crate::shape::{Content, Part};
use crate::splice::Edit;

/// The edits of the names for which `is_resolved` gives `false`.
pub fn renaming(file: &Item<'_>, renames: &[&Rename], is_resolved: impl Fn(usize) -> bool) -> Vec<Edit> {
    let mut by_name = HashMap::<&str, Vec<_>>::default();
    for &rename in renames {
        by_name.entry(&rename.0.name).or_default().push(rename);
    }
    let mut edits = Vec::new();
    let mut graph = 0..0;
    file.walk(&mut |item| {
        if item.is(Part::Node) {
            graph = item.node.parent().map_or(0..0, Node::range);
        }
        let is_code = item.shape.content == Content::Expression && (item.is(Part::Pin) || item.is(Part::Link));
        let Some(code) = item.value.filter(|_| is_code).and_then(Node::string).map(|string| string.expression()) else {
            return true;
        };
        for token in code.tree().root().tokens().filter(|token| token.kind() == Kind::Name) {
            let range = code.locate(token.range());
            let is_meant = |(old, _): &&&Rename| {
                (old.part == Part::Node || !item.is(Part::Link)) && may_mean(token, range.start, &graph, old)
            };
            if let Some((_, name)) = by_name.get(token.text()).and_then(|renames| renames.iter().find(is_meant))
                && !is_resolved(range.start)
            {
                edits.push((range, name.clone()));
            }
        }
        false
    });
    edits
}

/// Whether a name, which is written at `offset` in `graph`, can refer to a definition.
fn may_mean(name: Node<'_>, offset: usize, graph: &Range<usize>, definition: &Definition) -> bool {
    let is_member = name.preceding().any(|before| before.kind() == Kind::Dot);
    let is_called = name.following().any(|after| after.kind() == Kind::Arguments);
    match definition.part {
        Part::Node => !is_member && !is_called && graph.contains(&definition.range.start),
        Part::Local | Part::Input => !is_member && !is_called && definition.scope.contains(&offset),
        Part::Field | Part::Variant | Part::State | Part::Parameter | Part::Output => is_member && !is_called,
        Part::Function | Part::Macro | Part::Struct => is_called,
        _ => !is_called,
    }
}

//! Quick fixes: edits that put one diagnostic right.

use std::ops::Range;

use bpvm_syntax::{Edits, Group, Kind, Mistake, MistakeKind, Tree, quoted};

use crate::diagnostics::Diagnostic;
use crate::document::{Document, Edit};
use crate::schema::{Role, Shape};
use crate::site::Site;

/// A change to the file that has the diagnostic.
#[derive(Clone, Debug)]
pub struct Fix {
    /// What it does, as an order.
    pub title: String,
    /// Whether it is surely what the author wants.
    pub is_preferred: bool,
    /// The edits.
    pub edits: Vec<Edit>,
}

impl Diagnostic {
    /// Its fixes, given the text of its file.
    pub fn fixes(&self, document: &Document) -> Vec<Fix> {
        let tree = document.tree();
        let replace = |new: &String| {
            let fix = fix(&format!("Change to `{new}`"), self.range.clone(), new);
            Fix { is_preferred: self.replacements.len() == 1, ..fix }
        };
        let mut fixes: Vec<_> = self.replacements.iter().map(replace).collect();
        let is_here =
            |mistake: &&Mistake| mistake.range.start <= self.range.end && self.range.start <= mistake.range.end;
        fixes.extend(tree.mistakes().iter().filter(is_here).filter_map(|mistake| repair(tree, mistake)));
        fixes.extend(self.lint.and_then(|lint| allow(tree, lint, self.range.start)));
        if self.is_error && self.range == (0..0) {
            fixes.extend(add_version(tree));
        }
        fixes
    }
}

fn fix(title: &str, range: Range<usize>, text: &str) -> Fix {
    Fix { title: title.to_owned(), is_preferred: true, edits: vec![Edit { range, text: text.to_owned() }] }
}

fn repair(tree: &Tree<'_>, Mistake { kind, range }: &Mistake) -> Option<Fix> {
    let text = tree.text();
    match kind {
        MistakeKind::MissingComma => Some(fix("Add the missing comma", range.clone(), ",")),
        MistakeKind::MissingColon => {
            let after_equals = text[range.end..].trim_start_matches(' ').strip_prefix('=');
            Some(fix(
                "Add the missing colon",
                range.start..after_equals.map_or(range.end, |rest| text.len() - rest.len()),
                ":",
            ))
        }
        MistakeKind::Unexpected if &text[range.clone()] == "," => {
            Some(fix("Remove the extra comma", range.clone(), ""))
        }
        _ => None,
    }
}

fn add_version(tree: &Tree<'_>) -> Option<Fix> {
    let file =
        tree.value()?.group().filter(|file| file.node().kind() == Kind::Record && file.get("version").is_none())?;
    let mut edits = Edits::default();
    edits.insert_first(file, "version: 1");
    Some(Fix { title: "Add `version: 1`".to_owned(), is_preferred: true, edits: Edit::all(&edits) })
}

/// Adds a lint to the `allow` of the node that it is about. For a declaration, any node of the graph beside it will do.
fn allow(tree: &Tree<'_>, lint: &str, offset: usize) -> Option<Fix> {
    if !bpvm_compiler::lint_names().any(|name| name == lint) {
        return None;
    }
    let site = Site::at(tree, offset)?;
    let is_id = matches!(site.shape, Shape::Text(Role::Declares(bpvm_compiler::query::ItemKind::Node)));
    let node = match site.id {
        _ if is_id => site.entry?.value()?.group()?,
        Some(id) => id.node().parent()?.entry()?.value()?.group()?,
        None => first_node(site.record?)?,
    };
    let mut edits = Edits::default();
    match node.get("allow").and_then(|allow| allow.value()?.group()) {
        Some(list) => edits.push_entry(list, &quoted(lint)),
        None => edits.set(node, "allow", &format!("[{}]", quoted(lint))),
    }
    Some(Fix { title: format!("Allow `{lint}` here"), is_preferred: false, edits: Edit::all(&edits) })
}

fn first_node(owner: Group<'_>) -> Option<Group<'_>> {
    owner.get("graph")?.value()?.group()?.entries().next()?.value()?.group()
}

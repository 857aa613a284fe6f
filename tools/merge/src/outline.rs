//! A file as nested lists of named parts. It is a view of the syntax tree, and each list is read only when it is asked for.

use std::borrow::Cow;
use std::ops::Range;

use bpvm_compiler::names::{folded, loosely_equal};
use bpvm_syntax::{Entry, Kind, Node, Tree};
use foldhash::HashMap;

use crate::path::{Path, Step};
use crate::shape::{Content, Part, Shape};
use crate::words;

/// For each kind of node that has just one exec output, its name. `then` is short for that.
pub type SoleExits = HashMap<String, String>;

/// A part, a section or a comment, where it is written.
#[derive(Clone)]
pub struct Item<'t> {
    pub node: Node<'t>,
    pub shape: Shape,
    pub name: Cow<'t, str>,
    /// What all the spellings of its name have in common.
    pub key: Cow<'t, str>,
    /// There is none if what is written means the same as leaving it out.
    pub value: Option<Node<'t>>,
    exits: &'t SoleExits,
}

/// The entries and comments between two brackets, or in a whole text.
pub struct List<'t> {
    pub node: Node<'t>,
    pub inside: Range<usize>,
    pub items: Vec<Item<'t>>,
}

impl<'t> Item<'t> {
    pub fn file(tree: &'t Tree<'t>, exits: &'t SoleExits) -> Self {
        let node = tree.root();
        Self { node, shape: Shape::FILE, name: "".into(), key: "".into(), value: Some(node), exits }
    }

    pub fn text(&self) -> &'t str {
        self.node.text()
    }

    pub fn is(&self, part: Part) -> bool {
        self.shape.part == Some(part)
    }

    /// Its step in a path, unless it is a section.
    pub fn step(&self) -> Option<Step> {
        Some(Step { part: self.shape.part?, name: self.name.to_string() })
    }

    /// Its value, if that is a string or a bare name.
    pub fn word(&self) -> Option<Cow<'t, str>> {
        self.value?.word()
    }

    /// The value of one of its fields.
    pub fn field(&self, name: &str) -> Option<Node<'t>> {
        self.value?.group()?.get(name)?.value()
    }

    /// The `was` of a node or a state.
    pub fn former_ids(&self) -> Vec<String> {
        strings(self.field("was"))
    }

    /// What is written inside it, unless it is a leaf, which is compared as a whole.
    pub fn list(&self) -> Option<List<'t>> {
        let node = self.value?;
        let fits = match (self.shape.content, node.kind()) {
            (Content::File, _) | (Content::Items(_), Kind::Map | Kind::List) => true,
            (Content::Fields, Kind::Record | Kind::Map) => node.group()?.entries().all(|entry| entry.key().is_some()),
            _ => false,
        };
        if !fits {
            return None;
        }
        let inside = match node.group() {
            Some(group) => group.open().range().end..group.close()?.range().start,
            None => node.range(),
        };
        Some(List { node, inside, items: node.children().filter_map(|child| self.child(child)).collect() })
    }

    /// Its parts and comments, whichever section each is in.
    pub fn parts(&self) -> Option<Vec<Self>> {
        let mut parts = Vec::new();
        for item in self.list()?.items.into_iter().filter(|item| item.value.is_some()) {
            match item.shape.part {
                Some(_) => parts.push(item),
                None => match item.parts() {
                    Some(inner) => parts.extend(inner),
                    None => parts.push(Self { shape: Shape { part: Some(Part::Setting), ..item.shape }, ..item }),
                },
            }
        }
        Some(parts)
    }

    /// Calls `visit` for each part inside it, at any depth, and looks into those for which that gives `true`.
    pub fn walk(&self, visit: &mut impl FnMut(&Self) -> bool) {
        for part in self.parts().unwrap_or_default() {
            if visit(&part) {
                part.walk(visit);
            }
        }
    }

    /// The parts of a file that hold the byte at `offset`, outermost first.
    pub fn around(&self, offset: usize) -> Vec<Self> {
        let mut nodes: Vec<_> = self.node.tree().token_at(offset).ancestors().collect();
        let mut found = vec![self.clone()];
        while let (Some(node), Some(outer)) = (nodes.pop(), found.last()) {
            let is_leaf = !matches!(outer.shape.content, Content::File | Content::Fields | Content::Items(_));
            if node.parent() == outer.value && !is_leaf {
                found.extend(outer.child(node));
            }
        }
        found.retain(|item| item.shape.part.is_some());
        found
    }

    pub fn path_at(&self, offset: usize) -> Path {
        Path(self.around(offset).iter().filter_map(Self::step).collect())
    }

    /// A text that is the same for all the ways to write its value. The names that `is_masked` accepts all look alike.
    pub fn meaning(&self, is_masked: &dyn Fn(&str) -> bool) -> String {
        let mut meaning = String::new();
        let mut add = |tag: char, text: &str| meaning.extend([tag].into_iter().chain(text.chars()).chain(['\0']));
        let is_code = matches!(self.shape.content, Content::Expression | Content::Declaration);
        for token in self.value.into_iter().flat_map(Node::tokens) {
            match (token.kind(), token.word()) {
                (Kind::Comma, _) => {}
                (kind, _) if kind.is_trivia() => {}
                (Kind::Number, _) => add('n', &self.number(token)),
                (Kind::Name, _) if matches!(token.text(), "true" | "false") && !is_code => add('b', token.text()),
                (_, Some(code)) if is_code => {
                    for (text, is_name) in words::tokens(&code) {
                        add('t', if is_name && is_masked(text) { "" } else { text });
                    }
                }
                (_, Some(word)) if is_masked(&word) => add('t', ""),
                (_, Some(word)) => add('s', &word),
                (_, None) => add('p', token.text()),
            }
        }
        meaning
    }

    /// Whether the values of two leaves mean the same.
    pub fn means_same(&self, other: &Item<'_>) -> bool {
        let text = |item: &Item<'_>| item.meaning(&|_| false);
        self.shape.content == other.shape.content && text(self) == text(other)
    }

    /// On a pin, `1` and `1.0` have different types. Anywhere else they are the same.
    fn number(&self, token: Node<'_>) -> String {
        match token.number() {
            Some(number) if self.is(Part::Pin) || self.is(Part::Cell) => format!("{number:?}"),
            Some(number) => number.to_f64().to_string(),
            None => token.text().to_owned(),
        }
    }

    fn child(&self, node: Node<'t>) -> Option<Self> {
        let plain = |shape, name: &'t str| {
            Some(Self { node, shape, name: name.into(), key: name.into(), value: Some(node), exits: self.exits })
        };
        match (node.entry(), self.shape.content) {
            (Some(entry), _) => Some(self.entry(entry)),
            _ if node.kind().is_comment() || node.kind() == Kind::Attribute => {
                plain(Shape::COMMENT, node.text().trim_end())
            }
            (None, Content::File) if node.is_value() => plain(Shape::TOP, ""),
            _ => None,
        }
    }

    fn entry(&self, entry: Entry<'t>) -> Self {
        let written = entry.key().map(|key| key.word().unwrap_or(key.text().into()));
        let (shape, is_field) = match self.shape.content {
            Content::Items(shape) => (*shape, false),
            _ => (self.shape.field(written.as_deref().unwrap_or_default()), true),
        };
        let value = match shape {
            Shape { part: Some(Part::Cell), .. } => entry.value().or(entry.written_value()),
            Shape { content: Content::Flag, .. } => entry.value().filter(|value| value.text() != "false"),
            _ => entry.value(),
        };
        let mut item = Self { node: entry.node(), shape, name: "".into(), key: "".into(), value, exits: self.exits };
        item.name = match written {
            Some(_) if is_field && item.is(Part::Link) => "Then".into(),
            Some(name) => name,
            None => item.name_in_list(),
        };
        item.key = match shape.part {
            Some(Part::Link | Part::Reroute) if !is_field => self.exit_key(&item.name).into(),
            Some(Part::Link) => "then".into(),
            Some(Part::Pin | Part::Default) => folded(&item.name).into(),
            _ => item.name.clone(),
        };
        item
    }

    fn name_in_list(&self) -> Cow<'t, str> {
        match (self.word(), self.shape.content) {
            (Some(Cow::Borrowed(text)), Content::Declaration) => words::declared_name(text).into(),
            (Some(text), Content::Declaration) => words::declared_name(&text).to_owned().into(),
            (Some(word), _) => word,
            _ if self.is(Part::Transition) => self.describe(&["to", "on", "after", "when"]).into(),
            _ if self.is(Part::Key) => self.describe(&["time"]).into(),
            _ => self.text().into(),
        }
    }

    /// Some of its fields in words, such as `to Idle after 2`.
    pub fn describe(&self, fields: &[&str]) -> String {
        let described = fields.iter().filter_map(|name| {
            let value = self.field(name)?;
            Some(format!("{name} {}", value.word().unwrap_or_else(|| self.number(value).into())))
        });
        described.collect::<Vec<_>>().join(" ")
    }

    /// The key of an exec output that is named in this section of a node. The cases of a `Switch` are matched exactly.
    fn exit_key(&self, name: &str) -> String {
        let kind = self.node.entry().and_then(|section| section.group().get("node")?.value()?.word());
        let kind = kind.as_deref().unwrap_or_default().trim();
        match self.exits.get(kind) {
            _ if loosely_equal(kind, "Switch") => format!("={name}"),
            Some(sole) if loosely_equal(sole, name) => "then".to_owned(),
            _ => folded(name),
        }
    }
}

impl<'t> List<'t> {
    /// The white space, and any comma, before an item. The index after the last gives that before the closing bracket.
    pub fn gap(&self, index: usize) -> Range<usize> {
        let start = index.checked_sub(1).map_or(self.inside.start, |before| self.items[before].node.range().end);
        start..self.items.get(index).map_or(self.inside.end, |item| item.node.range().start)
    }

    pub fn gap_text(&self, index: usize) -> &'t str {
        &self.node.tree().text()[self.gap(index)]
    }

    /// Whether an item is the first thing on its line.
    pub fn starts_line(&self, index: usize) -> bool {
        self.gap(index).start == 0 || self.gap_text(index).contains('\n')
    }

    /// For each comment, the entry that it is about: the one whose line it ends, or else the next, with no blank line between.
    pub fn owners(&self) -> Vec<Option<usize>> {
        let is_comment = |index: usize| self.items[index].is(Part::Comment);
        let mut owners = vec![None; self.items.len()];
        for index in (0..self.items.len().saturating_sub(1)).rev().filter(|&index| is_comment(index)) {
            if self.gap_text(index + 1).matches('\n').count() < 2 {
                owners[index] = if is_comment(index + 1) { owners[index + 1] } else { Some(index + 1) };
            }
        }
        for index in (1..self.items.len()).filter(|&index| is_comment(index) && !self.starts_line(index)) {
            if index + 1 == self.items.len() || self.starts_line(index + 1) {
                owners[index] = if is_comment(index - 1) { owners[index - 1] } else { Some(index - 1) };
            }
        }
        owners
    }
}

/// One string, or a list of them.
pub fn strings(value: Option<Node<'_>>) -> Vec<String> {
    let listed = value.and_then(Node::group).into_iter().flat_map(|list| list.entries().filter_map(Entry::value));
    listed.chain(value).filter_map(|value| Some(value.word()?.into_owned())).collect()
}

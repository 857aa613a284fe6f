//! Rewrites a list so that it holds given items, of its own and from another version. It changes only the gaps that it must.

use std::ops::Range;

use bpvm_syntax::{Kind, Node, Tree};

use crate::order::steady;
use crate::outline::List;
use crate::shape::Part;

const INDENT: &str = "    ";

/// New text for some bytes. The edits of one text never overlap.
pub type Edit = (Range<usize>, String);

/// An item of some version's list, with the edits to make inside it.
pub struct Piece<'l, 't> {
    pub list: &'l List<'t>,
    pub index: usize,
    pub edits: Vec<Edit>,
}

/// A range of `text`, with edits that all lie in it.
pub fn apply<'e>(text: &str, range: Range<usize>, edits: impl IntoIterator<Item = &'e Edit>) -> String {
    let mut edits: Vec<_> = edits.into_iter().collect();
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut edited = String::new();
    let mut done = range.start;
    for (range, new) in edits {
        edited.extend([&text[done..range.start], new]);
        done = range.end;
    }
    edited + &text[done..range.end]
}

/// The text of `from`, or a part of it, with its later lines indented for another place. Strings stay as they are.
pub fn reindent(text: String, from: Node<'_>, indentation: impl FnOnce() -> String) -> String {
    if !text.contains('\n') {
        return text;
    }
    let old = format!("\n{}", from.indentation());
    let new = format!("\n{}", indentation());
    let tree = Tree::parse(text);
    let moved = |token: Node<'_>| match token.text().rfind('\n').filter(|_| token.kind() == Kind::Space) {
        Some(last) => token.text()[..last].to_owned() + &token.text()[last..].replacen(&old, &new, 1),
        None => token.text().to_owned(),
    };
    tree.root().tokens().map(moved).collect()
}

/// The edits that make `host` hold just these pieces, in this order.
pub fn splice(host: &List<'_>, pieces: Vec<Piece<'_, '_>>) -> Vec<Edit> {
    let own: Vec<_> = pieces.iter().filter(|piece| piece.list.node == host.node).map(|piece| piece.index).collect();
    let mut stays = steady(&own).into_iter();
    let last_entry = pieces.iter().rposition(|piece| piece.node().entry().is_some());
    let mut splicer = Splicer::new(host, pieces.first().map(|piece| piece.list));
    let mut previous_key: Option<&str> = None;
    for (position, piece) in pieces.into_iter().enumerate() {
        let has_comma = piece.node().entry().is_some() && (Some(position) != last_entry || splicer.has_last_comma);
        let node = piece.node();
        if piece.list.node == host.node && stays.next() == Some(true) {
            splicer.reach(piece.index);
            splicer.edits.extend(piece.edits);
        } else {
            splicer.insert(&piece, previous_key);
        }
        previous_key = Some(&piece.list.items[piece.index].key);
        splicer.previous = Some((node.kind(), has_comma));
    }
    splicer.reach(host.items.len());
    splicer.edits
}

impl<'t> Piece<'_, 't> {
    fn node(&self) -> Node<'t> {
        self.list.items[self.index].node
    }
}

struct Splicer<'l, 't> {
    host: &'l List<'t>,
    /// The list whose layout is followed: the host, unless that is empty.
    model: &'l List<'t>,
    has_last_comma: bool,
    /// The first of the host's items that has been neither kept nor passed over.
    next: usize,
    /// What is to be inserted before the next item that is kept.
    pending: String,
    /// The kind of the last piece, and whether a comma must follow it.
    previous: Option<(Kind, bool)>,
    edits: Vec<Edit>,
}

impl<'l, 't> Splicer<'l, 't> {
    fn new(host: &'l List<'t>, other: Option<&'l List<'t>>) -> Self {
        let model = other.filter(|_| host.items.is_empty()).unwrap_or(host);
        let last = model.items.iter().rev().find_map(|item| item.node.entry());
        let has_last_comma = last.map_or(model.starts_line(0), |last| last.comma().is_some());
        Self { host, model, has_last_comma, next: 0, pending: String::new(), previous: None, edits: Vec::new() }
    }

    fn insert(&mut self, piece: &Piece<'_, '_>, previous_key: Option<&str>) {
        let node = piece.node();
        let own_gap = piece.list.gap_text(piece.index);
        let is_comment = node.entry().is_none();
        // A comment at the end of a line must not seem to be about another entry.
        let before = piece.index.checked_sub(1).map(|before| &*piece.list.items[before].key);
        let is_orphan = node.kind() == Kind::LineComment && before.is_some() && before != previous_key;
        let has_own_line =
            if is_comment { is_orphan || piece.list.starts_line(piece.index) } else { self.model.starts_line(0) };
        let space = match self.previous {
            None if self.host.node.kind() == Kind::File => String::new(),
            Some(_) if has_own_line && own_gap.matches('\n').count() > 1 => format!("\n{}", self.new_line()),
            _ if has_own_line => self.new_line(),
            None if !is_comment => String::new(),
            _ => " ".to_owned(),
        };
        let separator = self.separator(space);
        let text = apply(node.tree().text(), node.range(), &piece.edits);
        let indentation = || match separator.rsplit_once('\n') {
            Some((_, indentation)) => indentation.to_owned(),
            None => self.host.node.indentation().to_owned(),
        };
        let text = reindent(text, node, indentation);
        self.pending.extend([separator, text]);
    }

    /// Passes over the host's items up to this one, or up to its closing bracket, and writes what is pending in their place.
    fn reach(&mut self, index: usize) {
        let range = self.host.gap(self.next).start..self.host.gap(index).end;
        let needs_comma = self.previous.is_some_and(|(_, has_comma)| has_comma);
        let is_untouched = index == self.next && self.pending.is_empty();
        if !is_untouched || self.host.gap_text(index).contains(',') != needs_comma {
            let space = if index == self.host.items.len() { self.space_at_end() } else { self.space_before(index) };
            let text = std::mem::take(&mut self.pending) + &self.separator(space);
            self.edits.push((range, text));
        }
        self.next = index + 1;
    }

    /// An item takes over the line, or the paragraph, that a removed one before it had started.
    fn space_before(&self, index: usize) -> String {
        let first = if self.pending.is_empty() { self.next } else { index };
        let gaps = (first..=index).map(|index| self.host.gap_text(index));
        let widest = gaps.max_by_key(|gap| gap.matches('\n').count()).unwrap_or_default();
        let space = if self.previous.is_none() { self.host.gap_text(0) } else { widest }.replace(',', "");
        match self.previous {
            Some(_) if index == 0 && self.host.node.kind() == Kind::File => self.new_line(),
            Some(_) if space.is_empty() && index == 0 => " ".to_owned(),
            _ => space,
        }
    }

    fn space_at_end(&self) -> String {
        let space = self.model.gap_text(self.model.items.len()).replace(',', "");
        match self.previous {
            None => String::new(),
            Some(_) if self.host.items.is_empty() && space.contains('\n') => {
                format!("\n{}", self.host.node.indentation())
            }
            Some(_) => space,
        }
    }

    /// The comma that the last piece needs, and then `space`, unless a line comment would swallow what follows that.
    fn separator(&self, space: String) -> String {
        match self.previous {
            Some((_, true)) => format!(",{space}"),
            Some((Kind::LineComment, _)) if !space.contains('\n') => self.new_line(),
            _ => space,
        }
    }

    /// A line end, with the indentation of the host's items.
    fn new_line(&self) -> String {
        if self.host.node.kind() == Kind::File {
            return "\n".to_owned();
        }
        let is_first_on_line =
            |&index: &usize| !self.host.items[index].is(Part::Comment) && self.host.starts_line(index);
        match (0..self.host.items.len()).find(is_first_on_line) {
            Some(index) => format!("\n{}", self.host.items[index].node.indentation()),
            None => format!("\n{}{INDENT}", self.host.node.indentation()),
        }
    }
}

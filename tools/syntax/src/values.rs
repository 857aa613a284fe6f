//! Typed views of a file's nodes: groups and their entries.

use std::borrow::Cow;
use std::ops::Range;

use crate::kind::Kind;
use crate::tree::Node;

/// A record, a list or a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group<'t>(Node<'t>);

/// A field of a record, an item of a list or tuple, or a key of a map with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'t>(Node<'t>);

impl<'t> Node<'t> {
    /// Itself as a group, if it is one.
    #[inline]
    pub fn group(self) -> Option<Group<'t>> {
        self.kind().is_group().then_some(Group(self))
    }

    /// Itself as an entry, if it is one.
    #[inline]
    pub fn entry(self) -> Option<Entry<'t>> {
        (self.kind() == Kind::Entry).then_some(Entry(self))
    }

    /// The value inside any `Some(..)` around it, or nothing if that is `None`.
    #[inline]
    pub fn present(mut self) -> Option<Self> {
        while let Some(group) = self.group().filter(|group| group.name().is_some_and(|name| name.text() == "Some")) {
            let mut entries = group.entries();
            match (entries.next(), entries.next()) {
                (Some(only), None) if only.key().is_none() => self = only.written_value()?,
                _ => break,
            }
        }
        (self.kind() != Kind::Name || self.text() != "None").then_some(self)
    }

    /// The value of a string, or the text of a name without any `r#`.
    #[inline]
    pub fn word(self) -> Option<Cow<'t, str>> {
        match self.kind() {
            Kind::Name => Some(self.text().strip_prefix("r#").unwrap_or(self.text()).into()),
            _ => self.string().map(|string| string.value()),
        }
    }

    /// The white space at the start of the line on which it starts.
    pub fn indentation(self) -> &'t str {
        let before = &self.tree().text()[..self.range().start];
        let line = &before[before.rfind('\n').map_or(0, |end| end + 1)..];
        &line[..line.len() - line.trim_start().len()]
    }

    pub(crate) fn has_line_end(self) -> bool {
        self.kind() == Kind::Space && self.text().contains('\n')
    }
}

impl<'t> Group<'t> {
    /// Its node, whose kind says which brackets it has.
    pub fn node(self) -> Node<'t> {
        self.0
    }

    /// The name before a record's bracket.
    #[inline]
    pub fn name(self) -> Option<Node<'t>> {
        self.0.children().next().filter(|first| first.kind() == Kind::Name)
    }

    /// Its opening bracket.
    pub fn open(self) -> Node<'t> {
        self.0.children().find(|child| child.kind() == Kind::Open).expect("a group starts at a bracket")
    }

    /// Its closing bracket, unless that is missing.
    pub fn close(self) -> Option<Node<'t>> {
        self.0.tokens().next_back().filter(|last| last.kind() == Kind::Close && last.parent() == Some(self.0))
    }

    /// Its entries, in order.
    #[inline]
    pub fn entries(self) -> impl Iterator<Item = Entry<'t>> + Clone + use<'t> {
        self.0.children().filter_map(Node::entry)
    }

    /// The first entry with this key. It takes linear time.
    pub fn get(self, key: &str) -> Option<Entry<'t>> {
        self.entries().find(|entry| entry.name().is_some_and(|name| name == key))
    }
}

impl<'t> Entry<'t> {
    /// Its node, which ends before its comma.
    pub fn node(self) -> Node<'t> {
        self.0
    }

    /// The group that it is in.
    pub fn group(self) -> Group<'t> {
        Group(self.0.parent().expect("an entry is in a group"))
    }

    /// What comes before its colon. Every entry of a map has that, even if the rest is still to be typed.
    #[inline]
    pub fn key(self) -> Option<Node<'t>> {
        self.parts().0
    }

    /// Its [key](Entry::key) and its [written value](Entry::written_value).
    #[inline]
    pub fn parts(self) -> (Option<Node<'t>>, Option<Node<'t>>) {
        let mut children = self.0.children();
        let first = children.next().filter(|first| first.is_value());
        let mut has_key = false;
        for child in children {
            if child.is_value() {
                return (first, Some(child));
            }
            has_key = true;
        }
        if has_key || self.group().0.kind() == Kind::Map { (first, None) } else { (None, first) }
    }

    /// Its key as a [word](Node::word).
    #[inline]
    pub fn name(self) -> Option<Cow<'t, str>> {
        self.key()?.word()
    }

    /// Its value, without any `Some(..)` around it. There is none if it is missing or `None`.
    #[inline]
    pub fn value(self) -> Option<Node<'t>> {
        self.written_value()?.present()
    }

    /// Its value as it is written, unless that is missing.
    #[inline]
    pub fn written_value(self) -> Option<Node<'t>> {
        self.parts().1
    }

    /// The comma after it.
    pub fn comma(self) -> Option<Node<'t>> {
        self.0.following().find(|next| !next.kind().is_trivia()).filter(|next| next.kind() == Kind::Comma)
    }

    /// Whether nothing but comments comes before it on its line.
    pub fn starts_line(self) -> bool {
        self.0.preceding().take_while(|earlier| earlier.kind().is_trivia()).any(Node::has_line_end)
    }

    /// The comments that belong to it from before, in order: those on its own line, and on the lines just above with no blank one between.
    pub fn comments_before(self) -> Vec<Node<'t>> {
        let mut comments = Vec::new();
        // A comment is known to be this entry's only once it is seen to start its line, or to be on the entry's.
        let mut settled = 0;
        let mut is_own_line = true;
        for earlier in self.0.preceding().take_while(|earlier| earlier.kind().is_trivia()) {
            if earlier.kind().is_comment() {
                comments.push(earlier);
            }
            is_own_line &= !earlier.has_line_end();
            if is_own_line || earlier.has_line_end() {
                settled = comments.len();
            }
            if earlier.kind() == Kind::Space && earlier.text().matches('\n').nth(1).is_some() {
                break;
            }
        }
        comments.truncate(settled);
        comments.reverse();
        comments
    }

    /// The comments that belong to it from after: those before its comma, and those that end its line.
    pub fn comments_after(self) -> Vec<Node<'t>> {
        let comma = self.comma();
        let mut comments: Vec<_> =
            self.0.following().take_while(|&next| comma.is_some_and(|comma| comma != next)).collect();
        let mut later = comma.unwrap_or(self.0).following().peekable();
        let rest_of_line: Vec<_> =
            std::iter::from_fn(|| later.next_if(|next| next.kind().is_trivia() && !next.has_line_end())).collect();
        if later.peek().is_none_or(|next| next.kind() != Kind::Entry) {
            comments.extend(rest_of_line);
        }
        comments.retain(|node| node.kind().is_comment());
        comments
    }

    /// Its bytes, with its comma and its comments.
    pub fn extent(self) -> Range<usize> {
        let first = self.comments_before().first().copied().unwrap_or(self.0);
        let last = self.comments_after().into_iter().chain(self.comma()).map(|node| node.range().end).max();
        first.range().start..last.unwrap_or(self.0.range().end)
    }
}

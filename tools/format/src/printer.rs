//! Writes the tokens of a tree with new white space between them.

use bpvm_syntax::{Entry, Group, Kind, Node, Tree};

use crate::layout::Layout;

const INDENT: &str = "    ";

/// The tree must have no mistakes. Gives nothing for a text longer than `limit`.
pub fn print(tree: &Tree<'_>, limit: usize) -> Option<String> {
    // A file that is a map or a list holds the rows of a table.
    let is_record = tree.value().is_some_and(|value| value.kind() == Kind::Record);
    let mut printer = Printer { text: String::new(), depth: 0, limit };
    printer.lines(tree.root().children(), if is_record { Layout::Fields } else { Layout::Lines(&Layout::Inline) });
    (printer.text.len() <= limit).then(|| printer.text.trim_start().to_owned() + "\n")
}

struct Printer {
    text: String,
    depth: usize,
    limit: usize,
}

impl Printer {
    fn value(&mut self, value: Node<'_>, layout: Layout) {
        let Some(group) = value.group() else { return self.text += value.text() };
        let has_comment = value.children().any(|child| child.kind().is_comment());
        if let Some(inner) = inside_some(group).filter(|_| !has_comment) {
            self.text += "Some(";
            self.value(inner, layout);
            self.text += ")";
        } else if (layout != Layout::Inline && group.entries().next().is_some()) || value.tokens().any(needs_line_end) {
            self.expanded(group, layout);
        } else {
            self.inline(group, layout);
        }
    }

    fn inline(&mut self, group: Group<'_>, layout: Layout) {
        let last_comma = group.entries().last().and_then(Entry::comma);
        let mut is_first = true;
        for child in group.node().children().filter(|&child| child.kind() != Kind::Space && Some(child) != last_comma) {
            if !is_first && !matches!(child.kind(), Kind::Open | Kind::Close | Kind::Comma) {
                self.text.push(' ');
            }
            self.part(child, layout);
            is_first = child.kind() == Kind::Open;
        }
    }

    fn expanded(&mut self, group: Group<'_>, layout: Layout) {
        let open = group.open();
        self.run(group.node().children().take_while(|&child| child != open), layout);
        self.text += open.text();
        self.depth += 1;
        self.lines(open.following().filter(|child| child.kind() != Kind::Close), layout);
        self.depth -= 1;
        self.new_line();
        self.text += group.close().map_or("", Node::text);
    }

    /// Puts each entry on a line of its own. A comment stays on the line of what it was beside, and blank lines become one.
    fn lines<'t>(&mut self, children: impl Iterator<Item = Node<'t>>, layout: Layout) {
        // The line ends since the last entry or comment.
        let mut line_ends = 0;
        let mut is_first = true;
        // Whether the line so far has only comments, so that what follows them in the file may stay beside them.
        let mut is_line_open = false;
        let mut has_line_comment = false;
        for child in children {
            if self.text.len() > self.limit {
                return;
            }
            match child.kind() {
                Kind::Space => line_ends = line_ends.max(child.text().matches('\n').count()),
                Kind::Comma => {}
                kind => {
                    let is_beside_last = line_ends == 0 && !has_line_comment && !self.text.is_empty();
                    let is_trailing = kind.is_comment() && is_beside_last && !leads_entry(child);
                    if is_trailing || (is_line_open && line_ends == 0) {
                        self.text.push(' ');
                    } else {
                        if line_ends > 1 && !is_first {
                            self.text.push('\n');
                        }
                        self.new_line();
                        is_first = false;
                        is_line_open = true;
                    }
                    self.part(child, layout);
                    if kind == Kind::Entry {
                        self.text.push(',');
                    }
                    is_line_open &= kind == Kind::BlockComment;
                    has_line_comment = kind == Kind::LineComment;
                    line_ends = 0;
                }
            }
        }
    }

    /// Writes the parts of an entry, or those before a bracket, with a space after a colon and around a comment.
    fn run<'t>(&mut self, parts: impl Iterator<Item = Node<'t>>, layout: Layout) {
        let mut wants_space = false;
        for part in parts.filter(|part| part.kind() != Kind::Space) {
            if (wants_space && part.kind() != Kind::Colon) || part.kind().is_comment() {
                self.space();
            }
            self.part(part, layout);
            if part.kind() == Kind::LineComment {
                self.new_line();
            }
            wants_space = matches!(part.kind(), Kind::Colon | Kind::BlockComment);
        }
    }

    /// `layout` is that of the group or entry which holds the part, or of the file's value.
    fn part(&mut self, part: Node<'_>, layout: Layout) {
        match part.entry() {
            Some(entry) => self.run(part.children(), layout.of_entry(&entry.name().unwrap_or_default())),
            None if part.kind() == Kind::LineComment => self.text += part.text().trim_end(),
            None => self.value(part, layout),
        }
    }

    fn space(&mut self) {
        if !self.text.ends_with([' ', '\n']) {
            self.text.push(' ');
        }
    }

    fn new_line(&mut self) {
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n(INDENT, self.depth));
    }
}

/// The one value of a `Some(..)`, which is laid out as if that were not there.
fn inside_some(group: Group<'_>) -> Option<Node<'_>> {
    let mut entries = group.entries();
    let only = entries.next().filter(|only| only.key().is_none() && entries.next().is_none())?;
    only.written_value().filter(|_| group.name().is_some_and(|name| name.text() == "Some"))
}

fn needs_line_end(token: Node<'_>) -> bool {
    token.kind() == Kind::LineComment || (token.kind() == Kind::BlockComment && token.text().contains('\n'))
}

/// Whether an entry or a value follows the comment on its line.
fn leads_entry(comment: Node<'_>) -> bool {
    let is_between = |next: &Node<'_>| match next.kind() {
        Kind::Space => !next.text().contains('\n'),
        kind => kind == Kind::BlockComment,
    };
    // A long run of comments is not searched to its end for each of them.
    let next = comment.following().take(16).find(|next| !is_between(next));
    next.is_some_and(|next| next.kind() == Kind::Entry || next.is_value())
}

//! Parses only the edited parts of a file again, and gives just what a parse of the whole would have there.
//!
//! A *section* is a map that is the value of a certain field, such as each `graph`. It is parsed with the groups around it still
//! open. If its brackets do not balance, the whole file would be parsed by its indentation. So that result is given only if the rest
//! of the file is regularly indented, and trusting the brackets is sure to do no better.

use std::ops::Range;

use super::{Line, OpenGroup, Parsed, Parser, drop_echoes_of_quotes};
use crate::kind::Kind;
use crate::lexer::{Token, Tokens};
use crate::tree::{Node, Tree};

/// The sections of one file, which follow its edits.
pub struct Sections {
    list: Vec<Section>,
    /// Whether the text outside them is known to have no mistakes when it is parsed by its indentation.
    is_regular: bool,
}

/// A section that has been edited.
pub struct Reparsed<'t> {
    /// Its position among the sections.
    pub index: usize,
    /// Where it starts in the new text.
    pub start: usize,
    /// How long it was in the old text.
    pub old_len: usize,
    /// The tree of its text alone.
    pub tree: Tree<'t>,
}

struct Section {
    range: Range<usize>,
    /// The groups that are open where it starts. Its own first line has the number 0.
    around: Vec<OpenGroup>,
    indentation: usize,
    /// The indentation of its last line, if it has several.
    last_indentation: Option<usize>,
    /// Whether a group of several lines ends earlier on its first line. Recognising that end takes a look into the section.
    follows_closer: bool,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// It has no mistakes, whether or not its indentation is trusted.
    Clean,
    Balanced,
    Unbalanced,
}

impl Sections {
    /// Finds the values of each `field`, and shows each to `visit` along with the key of the record that holds it.
    ///
    /// Gives `None` if the file's brackets fail to balance anywhere but within one of them.
    pub fn new(text: &str, field: &str, visit: impl FnMut(Node, Node)) -> Option<Self> {
        let mut parsed = Parser::run(text, true);
        let mut is_regular = true;
        if parsed.badness(text) > 0 {
            let by_brackets = Parser::run(text, false);
            if !by_brackets.is_unbalanced {
                parsed = by_brackets;
                is_regular = false;
            } else if parsed.badness(text) > by_brackets.badness(text)
                || parsed.misplaced_keys > 0
                || !text.contains('\n')
            {
                return None;
            }
        }
        let faults = std::mem::take(&mut parsed.faults);
        let mut list = find(&into_tree(parsed, text), field, visit);
        if let Some(first) = faults.first().filter(|_| is_regular) {
            let broken = list.iter_mut().find(|section| section.range.contains(first))?;
            if !faults.iter().all(|&fault| broken.range.start < fault && fault < broken.range.end) {
                return None;
            }
            broken.shape = Shape::Unbalanced;
        }
        Some(Self { list, is_regular })
    }

    /// Where a section is in the latest text.
    pub fn range(&self, index: usize) -> Range<usize> {
        self.list[index].range.clone()
    }

    /// The tree of one section of the latest text, unless only a parse of the whole can tell.
    pub fn tree<'t>(&self, index: usize, text: &'t str) -> Option<Tree<'t>> {
        let range = self.range(index);
        let (resumed, _) = self.list[index].parse(&text[range.start..], Some(range.len()))?;
        (resumed.len == range.len()).then(|| into_tree(resumed.parsed, &text[range]))
    }

    /// Follows the file from its `old` text to the `new`, and gives the sections that differ, in order.
    ///
    /// Gives `None` if anything else differs, or if only a parse of the whole can tell. These sections are then of no more use.
    pub fn update<'t>(&mut self, old: &str, new: &'t str) -> Option<Vec<Reparsed<'t>>> {
        let suffix = common_suffix(old.as_bytes(), new.as_bytes());
        let mut edited = Vec::new();
        let (mut old_at, mut new_at) = (0, 0);
        while old.len() - old_at != new.len() - new_at || old.len() - old_at > suffix {
            let difference = old_at + common_prefix(&old.as_bytes()[old_at..], &new.as_bytes()[new_at..]);
            let index = self.list.partition_point(|section| section.range.end <= difference);
            let section = self.list.get_mut(index).filter(|section| section.range.start < difference)?;
            let start = section.range.start - old_at + new_at;
            let tail = old.len() - section.range.end;
            let expected_len = if tail <= suffix { Some((new.len() - tail).checked_sub(start)?) } else { None };
            let (resumed, shape) = section.parse(&new[start..], expected_len)?;
            self.is_regular &= !section.follows_closer && resumed.last_indentation == section.last_indentation;
            section.last_indentation = resumed.last_indentation;
            section.shape = shape;
            old_at = section.range.end;
            new_at = start + resumed.len;
            let tree = into_tree(resumed.parsed, &new[start..new_at]);
            edited.push(Reparsed { index, start, old_len: section.range.len(), tree });
        }
        self.shift(&edited);
        let count = |shape| self.list.iter().filter(|section| section.shape == shape).count();
        let is_certain = match count(Shape::Unbalanced) {
            0 => true,
            1 => self.is_regular && count(Shape::Balanced) == 0 && new.contains('\n'),
            _ => false,
        };
        is_certain.then_some(edited)
    }

    fn shift(&mut self, edited: &[Reparsed]) {
        let mut edited = edited.iter().peekable();
        let (mut old_end, mut new_end) = (0, 0);
        for (index, section) in self.list.iter_mut().enumerate() {
            let start = section.range.start - old_end + new_end;
            let len =
                edited.next_if(|edit| edit.index == index).map_or(section.range.len(), |edit| edit.tree.text.len());
            (old_end, new_end) = (section.range.end, start + len);
            section.range = start..new_end;
        }
    }
}

/// A section as one kind of parse sees it.
struct Resumed {
    parsed: Parsed,
    len: usize,
    is_closed: bool,
    last_indentation: Option<usize>,
}

impl Section {
    /// Parses the section that `text` starts with. Its length can be expected if nothing after it has been edited.
    fn parse(&self, text: &str, expected_len: Option<usize>) -> Option<(Resumed, Shape)> {
        // A colon there would make a key of the opening bracket.
        if tokens(text).filter_map(|token| token.kind).filter(|kind| !kind.is_trivia()).nth(1)? == Kind::Colon {
            return None;
        }
        let by_indentation = self.resume(text, true);
        if by_indentation.is_closed && by_indentation.parsed.badness(text) == 0 {
            return Some((by_indentation, Shape::Clean));
        }
        // With a bracket missing, this parse would otherwise run on to the end of the file.
        let limited = &text[..expected_len.unwrap_or(text.len())];
        if limited.is_empty() {
            return None;
        }
        let mut by_brackets = self.resume(limited, false);
        if by_indentation.is_closed
            && Some(by_indentation.len) == expected_len
            && (by_brackets.parsed.is_unbalanced || !has_as_many_closers(&limited[by_brackets.len..]))
        {
            // Past the limit, other groups may turn out to be the unclosed ones. But something is at fault.
            by_brackets.parsed.faults.retain(|&fault| !limited[fault..].starts_with(['(', '[', '{']));
            let least = by_brackets.parsed.badness(limited).max(1);
            let is_chosen = by_indentation.parsed.badness(text) <= least;
            return is_chosen.then_some((by_indentation, Shape::Unbalanced));
        }
        // The limit may have cut a string short.
        let is_whole = tokens(text).find(|token| token.end >= by_brackets.len)?.end == by_brackets.len;
        (is_whole && by_brackets.is_closed && !by_brackets.parsed.is_unbalanced)
            .then_some((by_brackets, Shape::Balanced))
    }

    fn resume(&self, text: &str, trusts_indentation: bool) -> Resumed {
        /// The index of the section's own node, which follows the root.
        const SECTION: u32 = 1;

        let mut parser = Parser::new(text, trusts_indentation);
        parser.groups.clone_from(&self.around);
        parser.line = Line { number: 0, indentation: self.indentation };
        parser.parsed.builder.start(Kind::File, 0);
        parser.advance();
        parser.group(Kind::Map, b'}');
        parser.parsed.builder.finish();
        let last = parser.parsed.builder.elements.last();
        Resumed {
            is_closed: last.is_some_and(|last| last.kind == Kind::Close && last.parent == SECTION),
            len: parser.last_end,
            last_indentation: (parser.last_line.number != 0).then_some(parser.last_line.indentation),
            parsed: parser.parsed,
        }
    }
}

fn into_tree(Parsed { builder, mut mistakes, .. }: Parsed, text: &str) -> Tree<'_> {
    mistakes.sort_by_key(|mistake| mistake.range.start);
    drop_echoes_of_quotes(text, &mut mistakes);
    Tree { text: text.into(), elements: builder.elements, mistakes }
}

/// The sections that are closed, and in no other.
fn find(tree: &Tree, field: &str, mut visit: impl FnMut(Node, Node)) -> Vec<Section> {
    let mut list = Vec::new();
    let mut line = Line::default();
    let mut groups: Vec<(Node, OpenGroup)> = Vec::new();
    let mut line_of_closer = None;
    let mut open: Option<(Node, Node, Section)> = None;
    for token in tree.root().tokens() {
        let range = token.range();
        if token.kind().is_trivia() {
            if let Some(line_end) = token.text().rfind('\n') {
                line = Line { number: range.start, indentation: range.len() - line_end - 1 };
            }
            continue;
        }
        let is_bracket = matches!(token.kind(), Kind::Open | Kind::Close);
        let Some(group) = token.parent().filter(|parent| is_bracket && parent.kind().is_group()) else { continue };
        groups.truncate(groups.iter().rposition(|(open, _)| open.range().end > range.start).map_or(0, |at| at + 1));
        if token.kind() == Kind::Open {
            if let Some(owner) = open.is_none().then(|| owner(group, field)).flatten() {
                let relative = |&(_, group): &(Node, OpenGroup)| {
                    let number = if group.line.number == line.number { 0 } else { usize::MAX };
                    OpenGroup { line: Line { number, ..group.line }, ..group }
                };
                let section = Section {
                    range: group.range(),
                    around: groups.iter().map(relative).collect(),
                    indentation: line.indentation,
                    last_indentation: None,
                    follows_closer: line_of_closer == Some(line.number),
                    shape: Shape::Clean,
                };
                open = Some((group, owner, section));
            }
            let close = match group.kind() {
                Kind::Map => b'}',
                Kind::List => b']',
                _ => b')',
            };
            groups.push((group, OpenGroup { close, line }));
        } else if let Some((_, closed)) = groups.pop() {
            let has_several_lines = closed.line.number != line.number;
            if has_several_lines {
                line_of_closer = Some(line.number);
            }
            if let Some((_, owner, section)) = open.take_if(|(node, ..)| *node == group) {
                visit(group, owner);
                list.push(Section { last_indentation: has_several_lines.then_some(line.indentation), ..section });
            }
        }
    }
    list
}

/// If `group` is a map in the `field` of a record, the key of that record.
fn owner<'t>(group: Node<'t>, field: &str) -> Option<Node<'t>> {
    let key = |value: Node<'t>| {
        let entry = value.parent().filter(|parent| parent.kind() == Kind::Entry)?;
        entry.children().next().filter(|&key| key != value)
    };
    key(group).filter(|key| group.kind() == Kind::Map && key.text() == field)?;
    key(group.parent()?.parent().filter(|holder| holder.kind() == Kind::Record)?)
}

fn tokens(text: &str) -> impl Iterator<Item = Token> {
    let mut tokens = Tokens::new(text);
    std::iter::repeat_with(move || tokens.next()).take_while(|token| token.kind.is_some())
}

/// Whether the text has as many closing brackets as opening ones.
fn has_as_many_closers(text: &str) -> bool {
    let count = |kind| tokens(text).filter(|token| token.kind == Some(kind)).count();
    count(Kind::Open) == count(Kind::Close)
}

/// Texts are compared this many bytes at a time, which is many times quicker than one by one.
const CHUNK: usize = 1024;

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let whole = CHUNK * a.chunks_exact(CHUNK).zip(b.chunks_exact(CHUNK)).take_while(|(a, b)| a == b).count();
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}

fn common_suffix(a: &[u8], b: &[u8]) -> usize {
    let whole = CHUNK * a.rchunks_exact(CHUNK).zip(b.rchunks_exact(CHUNK)).take_while(|(a, b)| a == b).count();
    whole + a.iter().rev().skip(whole).zip(b.iter().rev().skip(whole)).take_while(|(a, b)| a == b).count()
}

//! Builds the tree of a file, and recovers from its mistakes.
//!
//! A missing comma, colon or value is plain to see. A missing or extra bracket is not, since the brackets after it still pair up. So
//! a file in which they do not balance is parsed again with its indentation as the guide, and the tree with fewer faulty lines is kept.

mod sections;

use std::borrow::Cow;
use std::ops::Range;

pub use self::sections::{Reparsed, Sections};
use crate::kind::Kind;
use crate::lexer::{Token, Tokens};
use crate::mistake::{Mistake, MistakeKind};
use crate::string::first_bad_escape;
use crate::tree::{Builder, Tree};

/// How deep groups may nest. This bounds each recursion over a tree.
const MAX_DEPTH: usize = 128;

/// How many mistakes end the parsing. It is more than are listed, so that two readings of a file can still be compared.
const MAX_MISTAKE_COUNT: usize = 10 * Tree::MAX_MISTAKES;

/// How many tokens that fit nowhere end the parsing.
const MAX_SKIPPED: usize = 100_000;

impl<'a> Tree<'a> {
    /// Parses a file, or any one value of RON.
    pub fn parse(text: impl Into<Cow<'a, str>>) -> Self {
        let text = text.into();
        let mut parsed = Parser::run(&text, false);
        if parsed.is_unbalanced && text.contains('\n') {
            // A tree can take 24 times the memory of its text, so there is only one at a time.
            let by_brackets = std::mem::take(&mut parsed).badness(&text);
            parsed = Parser::run(&text, true);
            if parsed.badness(&text) > by_brackets {
                drop(parsed);
                parsed = Parser::run(&text, false);
            }
        }
        let Parsed { builder, mut mistakes, .. } = parsed;
        mistakes.sort_by_key(|mistake| mistake.range.start);
        drop_echoes_of_quotes(&text, &mut mistakes);
        Tree { text, elements: builder.elements, mistakes }
    }
}

/// A lost quote turns text into tokens, so the other mistakes near it on its line are likely to be its doing.
fn drop_echoes_of_quotes(text: &str, mistakes: &mut Vec<Mistake>) {
    const NEAR: usize = 200;
    let is_quote = |mistake: &Mistake| mistake.kind == MistakeKind::UnclosedString;
    let quotes: Vec<usize> = mistakes.iter().filter(|each| is_quote(each)).map(|each| each.range.start).collect();
    let are_near = |a: usize, b: usize| a.abs_diff(b) <= NEAR && !text[a.min(b)..a.max(b)].contains('\n');
    mistakes.retain(|mistake| {
        let start = mistake.range.start;
        !quotes.iter().any(|&quote| are_near(quote, start) && (quote < start || !is_quote(mistake)))
    });
}

#[derive(Default)]
struct Parsed {
    builder: Builder,
    mistakes: Vec<Mistake>,
    /// Where each mistake is, also those that are not listed.
    faults: Vec<usize>,
    misplaced_keys: usize,
    is_unbalanced: bool,
}

impl Parsed {
    fn add_fault(&mut self, offset: usize) {
        if self.faults.len() < MAX_MISTAKE_COUNT {
            self.faults.push(offset);
        }
    }

    /// How many lines have a mistake, and how many keys are in no map.
    fn badness(&self, text: &str) -> usize {
        let mut faults = self.faults.clone();
        faults.sort_unstable();
        faults.chunk_by(|&a, &b| !text[a..b].contains('\n')).count() + self.misplaced_keys
    }
}

/// Where a token is among the lines.
#[derive(Clone, Copy, Default)]
struct Line {
    /// It differs from one line to the next.
    number: usize,
    indentation: usize,
}

/// A group that is being parsed.
#[derive(Clone, Copy)]
struct OpenGroup {
    close: u8,
    line: Line,
}

struct Parser<'a> {
    text: &'a str,
    tokens: Tokens<'a>,
    /// The next token that is not trivia, and the trivia before it, which go into whichever node is open when that is taken.
    next: Token,
    trivia: Vec<Token>,
    /// The lines of the next token and of the last.
    line: Line,
    last_line: Line,
    last_end: usize,
    /// Whether what seems to be missing here is explained by the last mistake, such as a string with no end.
    is_after_cut: bool,
    skipped: usize,
    groups: Vec<OpenGroup>,
    trusts_indentation: bool,
    parsed: Parsed,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, trusts_indentation: bool) -> Self {
        Self {
            text,
            tokens: Tokens::new(text),
            next: Token { kind: None, start: 0, end: 0, flaw: None },
            trivia: Vec::new(),
            line: Line::default(),
            last_line: Line::default(),
            last_end: 0,
            is_after_cut: false,
            skipped: 0,
            groups: Vec::new(),
            trusts_indentation,
            parsed: Parsed::default(),
        }
    }

    fn run(text: &'a str, trusts_indentation: bool) -> Parsed {
        let mut parser = Self::new(text, trusts_indentation);
        parser.parsed.builder.start(Kind::File, 0);
        parser.advance();
        parser.file();
        parser.flush_trivia();
        parser.parsed.builder.finish();
        parser.parsed
    }

    fn file(&mut self) {
        if self.next.kind.is_some() && !self.starts_value() {
            self.skip(MistakeKind::Unexpected, |parser| parser.starts_value());
        }
        if !self.starts_value() {
            return self.missing(MistakeKind::MissingValue);
        }
        self.value();
        if self.next.kind.is_some() {
            self.parsed.is_unbalanced = true;
            self.skip(MistakeKind::Trailing, |_| false);
        }
    }

    fn value(&mut self) {
        let is_named = self.next.kind == Some(Kind::Name) && self.second().is_some_and(|byte| byte == b'(');
        match self.next_byte() {
            _ if is_named => self.group(Kind::Record, b')'),
            b'(' => self.group(Kind::Record, b')'),
            b'[' => self.group(Kind::List, b']'),
            b'{' => self.group(Kind::Map, b'}'),
            _ => self.take(),
        }
    }

    fn group(&mut self, kind: Kind, close: u8) {
        if self.groups.len() == MAX_DEPTH {
            self.report(MistakeKind::TooDeep, self.next.start..self.next.end);
            return self.give_up();
        }
        self.start(kind);
        if self.next.kind == Some(Kind::Name) {
            self.take();
        }
        let bracket = self.next.start..self.next.end;
        self.groups.push(OpenGroup { close, line: self.line });
        self.take();
        if !self.entries(kind) {
            self.parsed.is_unbalanced = true;
            // Text that breaks off is one mistake, however many groups are open.
            if std::mem::replace(&mut self.is_after_cut, true) {
                self.parsed.add_fault(bracket.start);
            } else {
                self.report(MistakeKind::UnclosedBracket, bracket);
            }
        }
        self.groups.pop();
        self.parsed.builder.finish();
    }

    /// Parses up to the end of the innermost group. Returns whether that has its closing bracket.
    fn entries(&mut self, group: Kind) -> bool {
        let mut needs_comma = false;
        loop {
            match self.next.kind {
                None => return false,
                _ if self.parsed.faults.len() >= MAX_MISTAKE_COUNT => self.give_up(),
                Some(Kind::Close) => match self.group_closed_by_next() {
                    Some(depth) if depth + 1 == self.groups.len() => {
                        self.take();
                        return true;
                    }
                    Some(_) => return false,
                    None => {
                        self.parsed.is_unbalanced = true;
                        self.skip(MistakeKind::Unexpected, |_| true);
                    }
                },
                Some(Kind::Comma) => {
                    if !std::mem::take(&mut needs_comma) {
                        self.report(MistakeKind::Unexpected, self.next.start..self.next.end);
                    }
                    self.take();
                }
                _ if self.is_outdented() => return false,
                _ if self.starts_value() => {
                    if needs_comma {
                        self.missing(MistakeKind::MissingComma);
                    }
                    self.entry(group);
                    needs_comma = true;
                }
                _ => {
                    self.skip_junk();
                    needs_comma = self.next.kind == Some(Kind::Comma);
                }
            }
        }
    }

    fn entry(&mut self, group: Kind) {
        self.start(Kind::Entry);
        // In a record, a name is most likely a field. In a map it may also be a variant with values.
        let is_name = self.next.kind == Some(Kind::Name);
        let is_string = self.next.kind == Some(Kind::String);
        let start = self.parsed.builder.elements.len();
        self.value();
        let is_atom = self.parsed.builder.elements.len() == start + 1;
        let expects_colon =
            group == Kind::Map || (group == Kind::Record && is_name && is_atom && self.may_follow_key());
        if self.next.kind == Some(Kind::Colon) && group != Kind::List {
            // This may be a map's next entry, after a lost bracket that an extra one makes up for.
            if is_string && group == Kind::Record {
                self.parsed.is_unbalanced = true;
                self.parsed.misplaced_keys += 1;
            }
            self.take();
            self.value_of_key();
        } else if expects_colon {
            self.missing(MistakeKind::MissingColon);
            if self.next_byte() == b'=' {
                self.take();
            }
            if self.may_follow_key() {
                self.value_of_key();
            }
        }
        self.parsed.builder.finish();
    }

    fn value_of_key(&mut self) {
        // What a colon follows on a later line is the next entry's key.
        let is_next_key = |parser: &Self| parser.is_on_new_line() && parser.second() == Some(b':');
        if self.starts_value() && !self.is_outdented() && !is_next_key(self) {
            self.value();
        } else if self.next.kind == Some(Kind::Unknown) && !self.is_on_new_line() {
            self.skip_junk();
        } else {
            self.missing(MistakeKind::MissingValue);
        }
    }

    fn may_follow_key(&self) -> bool {
        !self.is_on_new_line() && (self.starts_value() || self.next_byte() == b'=')
    }

    /// The depth of the group that the next token, a closing bracket, ends. There is none if it is one too many.
    fn group_closed_by_next(&self) -> Option<usize> {
        let mut fitting = self.groups.iter().enumerate().rev().filter(|(_, group)| group.close == self.next_byte());
        if !self.trusts_indentation {
            return fitting.next().map(|(depth, _)| depth);
        }
        let is_first = self.is_on_new_line();
        let next_line = self.next_line();
        let fits = |group: &OpenGroup| match next_line {
            _ if group.line.number == self.line.number => true,
            _ if is_first => group.line.indentation <= self.line.indentation,
            // A group goes on for as long as the lines are indented, and up to a bracket under its start.
            Some((indentation, closers)) if indentation == group.line.indentation => {
                !closers.as_bytes().contains(&group.close)
            }
            after => after.is_none_or(|(indentation, _)| indentation < group.line.indentation),
        };
        let found = fitting.find(|(_, group)| fits(group));
        found.filter(|(_, group)| !is_first || group.line.indentation == self.line.indentation).map(|(depth, _)| depth)
    }

    /// Whether the next token starts a line that is indented no more than the one on which the innermost group began.
    fn is_outdented(&self) -> bool {
        let is_outside = |group: &OpenGroup| self.line.indentation <= group.line.indentation;
        self.trusts_indentation
            && self.is_on_new_line()
            && self.groups.len() > 1
            && self.groups.last().is_some_and(is_outside)
    }

    /// The indentation of the next line that is not blank, and the closing brackets that it starts with. A long line is not searched
    /// to its end, so that parsing stays linear.
    fn next_line(&self) -> Option<(usize, &str)> {
        const MAX_SEARCH: usize = 400;
        let rest = &self.text[self.next.end..];
        let (_, later) = rest[..rest.floor_char_boundary(MAX_SEARCH)].split_once('\n')?;
        let line = later.lines().find(|line| !line.trim().is_empty())?;
        let closers = line.trim_start().split(|each| !matches!(each, ')' | ']' | '}')).next()?;
        Some((line.len() - line.trim_start().len(), closers))
    }

    fn is_on_new_line(&self) -> bool {
        self.line.number != self.last_line.number
    }

    fn starts_value(&self) -> bool {
        self.next.kind.is_some_and(|kind| kind.is_atom() || kind == Kind::Open)
    }

    fn next_byte(&self) -> u8 {
        self.text.as_bytes().get(self.next.start).copied().unwrap_or(0)
    }

    /// The first byte of the token after the next, not counting trivia.
    fn second(&self) -> Option<u8> {
        let first = *self.text.as_bytes().get(self.next.end)?;
        if first.is_ascii_graphic() && !matches!(first, b'/' | b'#') {
            return Some(first);
        }
        let mut tokens = self.tokens.clone();
        let token = std::iter::repeat_with(|| tokens.next()).find(|token| !token.kind.is_some_and(Kind::is_trivia))?;
        self.text.as_bytes().get(token.start).copied()
    }

    /// Skips up to the next comma, bracket or line.
    fn skip_junk(&mut self) {
        let is_past = |parser: &Self| {
            matches!(parser.next.kind, Some(Kind::Comma | Kind::Open | Kind::Close)) || parser.is_on_new_line()
        };
        self.skip(MistakeKind::Unexpected, is_past);
    }

    /// Reports the next token, and puts it and those after it into a `Skipped` node until `is_past`.
    fn skip(&mut self, mistake: MistakeKind, is_past: impl Fn(&Self) -> bool) {
        self.report(mistake, self.next.start..self.next.end);
        self.start(Kind::Skipped);
        loop {
            self.next.flaw = None;
            self.skipped += 1;
            if self.skipped > MAX_SKIPPED {
                self.give_up()
            } else {
                self.take()
            }
            if self.next.kind.is_none() || is_past(self) {
                break;
            }
        }
        self.parsed.builder.finish();
    }

    /// Makes the rest of the text one token.
    fn give_up(&mut self) {
        self.start(Kind::Skipped);
        self.next = Token { kind: Some(Kind::Unknown), end: self.text.len(), flaw: None, ..self.next };
        self.tokens.skip_rest();
        self.take();
        self.is_after_cut = true;
        self.parsed.builder.finish();
    }

    fn start(&mut self, kind: Kind) {
        self.flush_trivia();
        self.parsed.builder.start(kind, self.next.start);
    }

    /// Adds the next token to the tree.
    fn take(&mut self) {
        self.flush_trivia();
        let Token { kind, start, end, flaw } = self.next;
        let Some(kind) = kind else { return };
        self.parsed.builder.token(kind, start);
        if let Some(flaw) = flaw {
            self.report(flaw, start..end);
        } else if kind == Kind::String
            && let Some(escape) = first_bad_escape(&self.text[start..end])
        {
            self.report(MistakeKind::BadEscape, start + escape.start..start + escape.end);
        }
        self.is_after_cut = matches!(flaw, Some(MistakeKind::UnclosedString));
        self.last_line = self.line;
        self.last_end = end;
        self.advance();
    }

    fn advance(&mut self) {
        self.next = self.tokens.next();
        while self.next.kind.is_some_and(Kind::is_trivia) {
            let Token { start, end, flaw, .. } = self.next;
            if let Some(line_end) = self.text.as_bytes()[start..end].iter().rposition(|&byte| byte == b'\n') {
                self.line = Line { number: start, indentation: end - start - line_end - 1 };
            }
            let is_misplaced = self.next.kind == Some(Kind::Attribute) && self.last_end > 0;
            if let Some(flaw) = flaw.or(is_misplaced.then_some(MistakeKind::BadAttribute)) {
                let is_unclosed = flaw == MistakeKind::UnclosedComment;
                self.report(flaw, start..if is_unclosed { start + 2 } else { end });
                self.is_after_cut |= is_unclosed;
            }
            self.trivia.push(self.next);
            self.next = self.tokens.next();
        }
    }

    fn flush_trivia(&mut self) {
        if self.trivia.is_empty() {
            return;
        }
        for token in self.trivia.drain(..) {
            self.parsed.builder.token(token.kind.unwrap_or(Kind::Space), token.start);
        }
    }

    /// Reports that something is missing after the last token, unless that is a string which may have swallowed it.
    fn missing(&mut self, kind: MistakeKind) {
        let is_echo = self.parsed.mistakes.last().is_some_and(|last| last.range.start >= self.last_end);
        if !self.is_after_cut && !is_echo {
            self.report(kind, self.last_end..self.last_end);
        }
    }

    fn report(&mut self, kind: MistakeKind, range: Range<usize>) {
        self.parsed.add_fault(range.start);
        if self.parsed.mistakes.len() < Tree::MAX_MISTAKES {
            self.parsed.mistakes.push(Mistake { kind, range });
        }
    }
}

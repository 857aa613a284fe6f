//! Reads the tokens around a place in a wire expression or a declaration, which may be half typed.

use std::ops::Range;

use bpvm_syntax::{Kind, Node, Tree};

/// An expression's tokens.
pub struct Lexed<'a> {
    text: &'a str,
    pub words: Vec<Word<'a>>,
}

pub struct Word<'a> {
    pub class: Class,
    pub text: &'a str,
    pub range: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Name,
    Number,
    /// In quotes, of which the last may be missing.
    Text,
    Symbol,
}

/// What decides the type that an operand should have.
pub enum Demand<'a> {
    /// It is the whole expression, or an arm of a choice that is.
    Whole,
    /// It is compared or combined with this expression.
    Like(&'a str),
    Bool,
    Argument {
        target: Option<&'a str>,
        name: &'a str,
        position: usize,
    },
    Nothing,
}

impl<'a> Lexed<'a> {
    pub fn new(text: &'a str) -> Self {
        let tree = Tree::expression(text);
        let word = |token: Node<'_>| {
            let class = match token.kind() {
                Kind::Name => Class::Name,
                Kind::Number => Class::Number,
                _ if token.text().starts_with('\'') => Class::Text,
                _ => Class::Symbol,
            };
            Word { class, text: &text[token.range()], range: token.range() }
        };
        let words = tree.root().tokens().filter(|token| !token.kind().is_trivia()).map(word).collect();
        Self { text, words }
    }

    /// The text of the word at `index`, or nothing if there is none.
    pub fn text_at(&self, index: usize) -> &'a str {
        self.words.get(index).map_or("", |word| word.text)
    }

    /// The text of the word before that at `index`.
    pub fn before(&self, index: usize) -> &'a str {
        self.text_at(index.wrapping_sub(1))
    }

    /// If a dot comes before the word at `index`, the operand before that dot.
    pub fn whole_before(&self, index: usize) -> Option<&'a str> {
        (self.before(index) == ".").then(|| self.operand_before(index - 1))
    }

    /// What is asked of the operand whose last word is, or will be, at `index`.
    pub fn demand(&self, index: usize) -> Demand<'a> {
        let start = if self.before(index) == "." { self.start_of_operand(index - 1) } else { index };
        match self.before(start) {
            "" | "?" | ":" if self.opening(start).is_none() => Demand::Whole,
            "!" | "&&" | "||" => Demand::Bool,
            "==" | "!=" | "<" | "<=" | ">" | ">=" | "+" | "-" | "*" | "/" | "%" => {
                Demand::Like(self.operand_before(start - 1))
            }
            "(" | "," => match self.opening(start) {
                Some((open, position)) if self.text_at(open) == "(" && self.is_name(open.wrapping_sub(1)) => {
                    Demand::Argument { target: self.whole_before(open - 1), name: self.before(open), position }
                }
                _ => Demand::Nothing,
            },
            _ => Demand::Nothing,
        }
    }

    fn is_name(&self, index: usize) -> bool {
        self.words.get(index).is_some_and(|word| word.class == Class::Name)
    }

    /// The operand that ends just before the word at `end`, with all its members, calls and indices.
    fn operand_before(&self, end: usize) -> &'a str {
        let words = &self.words[self.start_of_operand(end)..end];
        words.first().zip(words.last()).map_or("", |(first, last)| &self.text[first.range.start..last.range.end])
    }

    fn start_of_operand(&self, end: usize) -> usize {
        let mut start = end;
        while let Some(last) = start.checked_sub(1) {
            match (self.words[last].class, self.words[last].text) {
                (Class::Symbol, ")" | "]") => start = self.opening(last).map_or(0, |(open, _)| open),
                (Class::Symbol, _) => break,
                _ if self.before(last) == "." => start = last - 1,
                _ => return last,
            }
        }
        start
    }

    /// The innermost bracket that is open at the word `index`, and how many commas it has before that.
    fn opening(&self, index: usize) -> Option<(usize, usize)> {
        let (mut depth, mut commas) = (0, 0);
        for (at, word) in self.words[..index].iter().enumerate().rev() {
            match word.text {
                "(" | "[" if depth == 0 => return Some((at, commas)),
                "(" | "[" => depth -= 1,
                ")" | "]" => depth += 1,
                "," if depth == 0 => commas += 1,
                _ => {}
            }
        }
        None
    }
}

/// Where the name is in `ref Name: Type`, or in a variant with a label.
pub fn declared_name(text: &str) -> Range<usize> {
    let head = text[..text.find([':', '=']).unwrap_or(text.len())].trim_end();
    let name = head.trim_start();
    head.len() - name.strip_prefix("ref ").map_or(name, str::trim_start).len()..head.len()
}

/// Where the type is in a declaration, and where its default starts if it has one.
pub fn declared_type(text: &str) -> Option<(Range<usize>, Option<usize>)> {
    let start = text.find(':')? + 1;
    let equals = text[start..].find('=').map(|at| start + at);
    Some((start..equals.unwrap_or(text.len()), equals.map(|at| at + 1)))
}

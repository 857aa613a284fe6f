//! The grammar of expressions, declarations and types. What is missing is left out of the tree, and parsing goes on.

use std::borrow::Cow;
use std::ops::Range;

use logos::{Lexer, Logos};

use super::postorder::Postorder;
use super::token::{Token, binary_operator, unquoted};
use crate::kind::Kind;
use crate::mistake::{Mistake, MistakeKind};
use crate::tree::Tree;

/// How deep brackets, calls, members and types may nest. This bounds every pass that recurses over them.
pub const MAX_NESTING: usize = 100;

impl<'a> Tree<'a> {
    /// Parses a wire expression.
    pub fn expression(text: impl Into<Cow<'a, str>>) -> Self {
        parse(text.into(), |parser| parser.whole_expression())
    }

    /// Parses `[ref] Name: Type [= default]`.
    pub fn declaration(text: impl Into<Cow<'a, str>>) -> Self {
        parse(text.into(), |parser| parser.declaration())
    }

    /// Parses a type that stands alone.
    pub fn type_name(text: impl Into<Cow<'a, str>>) -> Self {
        parse(text.into(), |parser| {
            parser.type_name();
            parser.skip_until(Token::End, "the end");
        })
    }
}

fn parse(text: Cow<'_, str>, rule: fn(&mut Parser)) -> Tree<'_> {
    let mut parser = Parser {
        text: &text,
        lexer: Token::lexer(&text),
        next: Token::End,
        range: 0..0,
        space: None,
        depth: 0,
        has_given_up: false,
        built: Postorder::for_text(text.len()),
        mistakes: Vec::new(),
    };
    parser.advance();
    rule(&mut parser);
    parser.flush_space();
    let Parser { built, mistakes, .. } = parser;
    Tree { text, elements: built.finish(), mistakes }
}

struct Parser<'a> {
    text: &'a str,
    lexer: Lexer<'a, Token>,
    /// The next token that is not white space, its bytes, and the start of any white space before it.
    next: Token,
    range: Range<usize>,
    space: Option<usize>,
    depth: usize,
    has_given_up: bool,
    built: Postorder,
    mistakes: Vec<Mistake>,
}

impl Parser<'_> {
    fn declaration(&mut self) {
        let first = self.mark();
        let is_before_name =
            |lexer: &Lexer<Token>| lexer.clone().find(|next| *next != Ok(Token::Space)) == Some(Ok(Token::Name));
        if &self.text[self.range.clone()] == "ref" && is_before_name(&self.lexer) {
            self.take_as(Kind::Ref);
        }
        let has_name = self.expect(Token::Name, "a name");
        if self.expect(Token::Colon, "`:` and a type") || (has_name && self.next == Token::Name) {
            self.type_name();
        }
        self.skip_until(Token::Equals, "`=` or the end");
        if self.eat(Token::Equals) {
            self.whole_expression();
        }
        self.built.wrap(first, Kind::Declaration);
    }

    fn type_name(&mut self) {
        self.descend();
        let first = self.mark();
        if self.expect(Token::Name, "a type") && self.eat(Token::Less) {
            self.type_name();
            while self.eat(Token::Comma) {
                self.type_name();
            }
            // As in `Items: Array<Int>=[1]`.
            if self.next == Token::GreaterEqual {
                self.flush_space();
                self.built.token(Kind::Operator, self.range.start);
                self.next = Token::Equals;
                self.range.start += 1;
            } else {
                self.expect(Token::Greater, "`,` or `>`");
            }
        }
        self.built.wrap(first, Kind::Type);
        self.depth -= 1;
    }

    /// Parses up to the end. What follows a whole expression is skipped, but the expressions in it still get their nodes.
    fn whole_expression(&mut self) {
        self.expression();
        if self.next == Token::End {
            return;
        }
        self.unexpected("an operator or the end");
        let first = self.mark();
        while self.next != Token::End {
            if self.next.starts_value() { self.expression() } else { self.take() }
        }
        self.built.wrap(first, Kind::Skipped);
    }

    fn expression(&mut self) {
        self.descend();
        let first = self.mark();
        self.chain(0);
        if self.eat(Token::Question) {
            self.expression();
            if self.expect(Token::Colon, "`:` and a second choice") {
                self.expression();
            }
            self.built.wrap(first, Kind::Select);
        }
        self.depth -= 1;
    }

    /// Precedence climbing over the operators that bind at least as tightly as `loosest`.
    fn chain(&mut self, loosest: u8) {
        let first = self.mark();
        self.unary();
        let mut has_operator = false;
        while self.next.kind() == Kind::Operator
            && let Some((_, precedence)) = binary_operator(&self.text[self.range.clone()])
            && precedence >= loosest
        {
            has_operator = true;
            self.take();
            self.descend();
            self.chain(precedence + 1);
            self.depth -= 1;
        }
        if has_operator {
            self.built.wrap(first, Kind::Chain);
        }
    }

    fn unary(&mut self) {
        if !matches!(self.next, Token::Minus | Token::Bang) {
            return self.postfix();
        }
        // A minus sign that touches an integer is part of it, or the most negative `Int64` could not be written.
        if self.next == Token::Minus && self.lexer.clone().next() == Some(Ok(Token::Integer)) {
            self.lexer.next();
            return self.take_as(Kind::Number);
        }
        let first = self.mark();
        self.take();
        self.descend();
        self.unary();
        self.depth -= 1;
        self.built.wrap(first, Kind::Unary);
    }

    fn postfix(&mut self) {
        let first = self.mark();
        let depth = self.depth;
        self.primary();
        loop {
            let kind = if self.eat(Token::Dot) {
                self.expect(Token::Name, "the name of a pin, field or variable");
                if self.arguments() { Kind::Call } else { Kind::Member }
            } else if self.eat(Token::OpenSquare) {
                self.expression();
                self.expect(Token::CloseSquare, "`]`");
                Kind::Index
            } else {
                break;
            };
            self.built.wrap(first, kind);
            self.descend();
        }
        self.depth = depth;
    }

    fn primary(&mut self) {
        let first = self.mark();
        match self.next {
            Token::Name => {
                let is_constant =
                    matches!(self.text[self.range.clone()].as_bytes(), b"true" | b"false" | b"None" | b"Self");
                self.take();
                if !is_constant && self.arguments() {
                    self.built.wrap(first, Kind::Call);
                }
            }
            Token::Integer | Token::Float => self.take(),
            Token::Quoted => {
                let Range { start, end } = self.range;
                let token = &self.text[start..end];
                if token.contains('\\')
                    && let Err(escape) = unquoted(token)
                {
                    self.report(MistakeKind::BadEscape, start + escape.start..start + escape.end);
                }
                self.take();
            }
            Token::OpenSquare => {
                self.list(Token::CloseSquare, "`,` or `]`");
                self.built.wrap(first, Kind::Array);
            }
            Token::Open => {
                self.take();
                self.expression();
                self.expect(Token::Close, "`)`");
                self.built.wrap(first, Kind::Parenthesised);
            }
            _ => {
                self.unexpected("a value");
                if matches!(self.next, Token::UnclosedQuoted | Token::Unknown) {
                    self.take();
                }
            }
        }
    }

    /// Parses the arguments of a call, if they come next.
    fn arguments(&mut self) -> bool {
        let is_call = self.next == Token::Open;
        if is_call {
            let first = self.mark();
            self.list(Token::Close, "`,` or `)`");
            self.built.wrap(first, Kind::Arguments);
        }
        is_call
    }

    fn list(&mut self, close: Token, wanted: &'static str) {
        self.take();
        while !self.eat(close) {
            self.expression();
            if self.next == close || self.expect(Token::Comma, wanted) || self.next.starts_value() {
                continue;
            }
            if matches!(self.next, Token::End | Token::Close | Token::CloseSquare) {
                return;
            }
            self.take();
        }
    }

    /// Skips up to `token` or the end, and reports the first thing that it skips.
    fn skip_until(&mut self, token: Token, wanted: &'static str) {
        let first = self.mark();
        if self.next != token && self.next != Token::End {
            self.unexpected(wanted);
        }
        while self.next != token && self.next != Token::End {
            self.take();
        }
        self.built.wrap(first, Kind::Skipped);
    }

    /// Goes one level deeper. Past the limit, the rest of the text becomes one token.
    fn descend(&mut self) {
        self.depth += 1;
        if self.depth <= MAX_NESTING {
            return;
        }
        self.report(MistakeKind::TooDeep, self.range.clone());
        self.has_given_up = true;
        if self.next != Token::End {
            self.lexer.bump(self.lexer.remainder().len());
            self.take_as(Kind::Unknown);
        }
    }

    /// The index that the next token will have, for a node that starts with it.
    fn mark(&self) -> usize {
        self.built.count() + self.space.is_some() as usize
    }

    fn expect(&mut self, token: Token, wanted: &'static str) -> bool {
        let is_next = self.eat(token);
        if !is_next {
            self.unexpected(wanted);
        }
        is_next
    }

    fn eat(&mut self, token: Token) -> bool {
        let is_next = self.next == token;
        if is_next {
            self.take();
        }
        is_next
    }

    fn take(&mut self) {
        self.take_as(self.next.kind());
    }

    fn take_as(&mut self, kind: Kind) {
        self.flush_space();
        self.built.token(kind, self.range.start);
        self.advance();
    }

    fn advance(&mut self) {
        self.next = match self.lexer.next() {
            Some(Ok(token)) => token,
            Some(Err(())) => Token::Unknown,
            None => Token::End,
        };
        self.range = self.lexer.span();
        if self.next == Token::Space {
            self.space = Some(self.range.start);
            self.advance();
        }
    }

    fn flush_space(&mut self) {
        if let Some(start) = self.space {
            self.space = None;
            self.built.token(Kind::Space, start);
        }
    }

    fn unexpected(&mut self, wanted: &'static str) {
        if self.next == Token::UnclosedQuoted {
            self.report(MistakeKind::UnclosedString, self.range.start..self.range.start + 1);
            // It has swallowed whatever else would seem to be missing.
            self.has_given_up = true;
        }
        self.report(MistakeKind::Expected(wanted), self.range.clone());
    }

    /// Several rules may stumble on one token, and only the first says so.
    fn report(&mut self, kind: MistakeKind, range: Range<usize>) {
        let is_echo = self.has_given_up || self.mistakes.last().is_some_and(|last| last.range.start == range.start);
        if !is_echo && self.mistakes.len() < Tree::MAX_MISTAKES {
            self.mistakes.push(Mistake { kind, range });
        }
    }
}

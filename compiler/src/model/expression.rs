//! Parses wire expressions and declarations. Knows no names and no types: it only finds their shape.

use std::ops::Range;

use super::explain::foreign_syntax_help;
use super::syntax::{Text, Word};
use super::token::{Token, Tokens};
use crate::diagnostics::{Problem, Span};

/// How deep brackets, calls, members and types may nest. This bounds every pass that recurses over them.
pub const MAX_NESTING: usize = 100;

/// The reserved words of expressions.
pub const CONSTANTS: [&str; 4] = ["true", "false", "None", "Self"];

/// A wire expression, borrowing its names from the text.
#[derive(Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind<'a> {
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    None,
    This,
    Name(&'a str),
    Member(Box<Expr<'a>>, Word<'a>),
    Index(Box<Expr<'a>>, Box<Expr<'a>>),
    Array(Vec<Expr<'a>>),
    Call {
        target: Option<Box<Expr<'a>>>,
        name: Word<'a>,
        arguments: Vec<Expr<'a>>,
    },
    /// A prefix operator, by the name of its node.
    Unary(Word<'a>, Box<Expr<'a>>),
    /// Operators to apply from left to right, by the names of their nodes. A list, so that a long sum is not deep.
    Chain(Box<Expr<'a>>, Vec<(Word<'a>, Expr<'a>)>),
    Select(Box<[Expr<'a>; 3]>),
}

/// `[ref] Name: Type [= default]`.
#[derive(Debug)]
pub struct Declaration<'a> {
    pub by_ref: bool,
    pub name: Word<'a>,
    pub ty: TypeName<'a>,
    /// An expression, not yet parsed.
    pub default: Option<Text>,
}

/// `Name` or `Name<Argument, ...>`.
#[derive(Debug)]
pub struct TypeName<'a> {
    pub name: Word<'a>,
    pub arguments: Vec<TypeName<'a>>,
}

/// Parses the whole of `text` as an expression.
pub fn expression(text: &Text) -> Result<Expr<'_>, Problem> {
    let mut parser = Parser::new(text);
    let expr = parser.expression()?;
    parser.expect(Token::End, "an operator or the end")?;
    Ok(expr)
}

/// Parses the whole of `text` as a declaration.
pub fn declaration(text: &Text) -> Result<Declaration<'_>, Problem> {
    Parser::new(text).declaration()
}

/// Parses a type that stands alone.
pub fn type_name(text: &Text) -> Result<TypeName<'_>, Problem> {
    let mut parser = Parser::new(text);
    let ty = parser.type_name()?;
    parser.expect(Token::End, "the end")?;
    Ok(ty)
}

struct Parser<'a> {
    text: &'a Text,
    tokens: Tokens<'a>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a Text) -> Self {
        Parser { text, tokens: Tokens::new(text), depth: 0 }
    }

    fn declaration(&mut self) -> Result<Declaration<'a>, Problem> {
        let mut name = self.word("a name")?;
        let by_ref = name.text == "ref" && self.tokens.peek() == Token::Name;
        if by_ref {
            name = self.word("a name")?;
        }
        self.expect(Token::Colon, "`:` and a type")?;
        let ty = self.type_name()?;
        let mut default = None;
        if self.tokens.peek() != Token::End {
            let rest = self.expect(Token::Assign, "`=` or the end")?.end..self.text.len();
            default = Some(Text { text: self.text[rest.clone()].into(), span: self.text.part(rest) });
        }
        Ok(Declaration { by_ref, name, ty, default })
    }

    fn type_name(&mut self) -> Result<TypeName<'a>, Problem> {
        self.descend()?;
        let name = self.word("a type")?;
        let mut arguments = Vec::new();
        if self.tokens.eat(Token::Less) {
            arguments.push(self.type_name()?);
            while self.tokens.eat(Token::Comma) {
                arguments.push(self.type_name()?);
            }
            self.tokens.split_greater_equal();
            self.expect(Token::Greater, "`,` or `>`")?;
        }
        self.depth -= 1;
        Ok(TypeName { name, arguments })
    }

    fn expression(&mut self) -> Result<Expr<'a>, Problem> {
        self.descend()?;
        let start = self.tokens.range().start;
        let mut expr = self.chain(0)?;
        if self.tokens.eat(Token::Question) {
            let if_true = self.expression()?;
            self.expect(Token::Colon, "`:` and a second choice")?;
            let if_false = self.expression()?;
            expr = self.finish(start, ExprKind::Select(Box::new([expr, if_true, if_false])));
        }
        self.depth -= 1;
        Ok(expr)
    }

    /// Precedence climbing over the operators that bind at least as tightly as `loosest`.
    fn chain(&mut self, loosest: u8) -> Result<Expr<'a>, Problem> {
        let start = self.tokens.range().start;
        let first = self.unary()?;
        let mut rest = Vec::new();
        while let Some((node, binding)) = self.tokens.peek().binary().filter(|&(_, binding)| binding >= loosest) {
            let operator = self.operator(node);
            self.descend()?;
            rest.push((operator, self.chain(binding + 1)?));
            self.depth -= 1;
        }
        Ok(if rest.is_empty() { first } else { self.finish(start, ExprKind::Chain(Box::new(first), rest)) })
    }

    fn unary(&mut self) -> Result<Expr<'a>, Problem> {
        let sign = self.tokens.range();
        let operator = match self.tokens.peek() {
            Token::Minus => self.operator("Negate"),
            Token::Bang => self.operator("Not"),
            _ => return self.postfix(),
        };
        // A minus sign that touches an integer is part of it, or the most negative `Int64` could not be written.
        if operator.text == "Negate" && self.tokens.peek() == Token::Integer && self.tokens.range().start == sign.end {
            let end = self.tokens.advance().end;
            return Ok(self.finish(sign.start, self.integer(sign.start..end)?));
        }
        self.descend()?;
        let operand = self.unary()?;
        self.depth -= 1;
        Ok(self.finish(sign.start, ExprKind::Unary(operator, Box::new(operand))))
    }

    fn postfix(&mut self) -> Result<Expr<'a>, Problem> {
        let start = self.tokens.range().start;
        let depth = self.depth;
        let mut expr = self.primary()?;
        loop {
            let kind = if self.tokens.eat(Token::Dot) {
                let name = self.word("the name of a pin, field or variable")?;
                if self.tokens.eat(Token::Open) {
                    ExprKind::Call { target: Some(Box::new(expr)), name, arguments: self.list(Token::Close)? }
                } else {
                    ExprKind::Member(Box::new(expr), name)
                }
            } else if self.tokens.eat(Token::OpenSquare) {
                let index = self.expression()?;
                self.expect(Token::CloseSquare, "`]`")?;
                ExprKind::Index(Box::new(expr), Box::new(index))
            } else {
                self.depth = depth;
                return Ok(expr);
            };
            self.descend()?;
            expr = self.finish(start, kind);
        }
    }

    fn primary(&mut self) -> Result<Expr<'a>, Problem> {
        let token = self.tokens.peek();
        let range = self.tokens.range();
        if !matches!(token, Token::Name | Token::Integer | Token::Float | Token::Text | Token::Open | Token::OpenSquare)
        {
            return Err(self.unexpected("a value"));
        }
        self.tokens.advance();
        let text = &self.text[range.clone()];
        let kind = match (token, text) {
            (Token::Integer, _) => self.integer(range.clone())?,
            (Token::Float, _) => ExprKind::Float(text.parse().expect("the lexer matched a float")),
            (Token::Text, _) => ExprKind::Text(self.unescape(range.clone())?),
            (Token::OpenSquare, _) => ExprKind::Array(self.list(Token::CloseSquare)?),
            (Token::Open, _) => {
                let inner = self.expression()?;
                self.expect(Token::Close, "`)`")?;
                inner.kind
            }
            (_, "true" | "false") => ExprKind::Bool(text == "true"),
            (_, "None") => ExprKind::None,
            (_, "Self") => ExprKind::This,
            _ if self.tokens.eat(Token::Open) => {
                let name = Word { text, span: self.text.part(range.clone()) };
                ExprKind::Call { target: None, name, arguments: self.list(Token::Close)? }
            }
            _ => ExprKind::Name(text),
        };
        Ok(self.finish(range.start, kind))
    }

    fn list(&mut self, close: Token) -> Result<Vec<Expr<'a>>, Problem> {
        let mut items = Vec::new();
        while !self.tokens.eat(close) {
            items.push(self.expression()?);
            if self.tokens.peek() != close {
                self.expect(Token::Comma, if close == Token::Close { "`,` or `)`" } else { "`,` or `]`" })?;
            }
        }
        Ok(items)
    }

    fn integer(&self, range: Range<usize>) -> Result<ExprKind<'a>, Problem> {
        let parsed = self.text[range.clone()].parse().map(ExprKind::Integer);
        parsed.map_err(|_| Problem::too_large_for_int64(self.text.part(range)))
    }

    fn unescape(&self, quoted: Range<usize>) -> Result<String, Problem> {
        let start = quoted.start + 1;
        let mut characters = self.text[start..quoted.end - 1].char_indices();
        let mut text = String::new();
        while let Some((at, character)) = characters.next() {
            let escaped = if character == '\\' { characters.next().map(|(_, escaped)| escaped) } else { None };
            text.push(match escaped {
                None => character,
                Some('n') => '\n',
                Some('t') => '\t',
                Some(plain @ ('\\' | '\'')) => plain,
                Some(other) => {
                    let span = self.text.part(start + at..start + at + 1 + other.len_utf8());
                    let problem = Problem::new(span, format!("unknown escape `\\{other}`"));
                    return Err(problem.help(r"text takes `\'`, `\\`, `\n` and `\t`"));
                }
            });
        }
        Ok(text)
    }

    fn operator(&mut self, node: &'static str) -> Word<'a> {
        Word { text: node, span: self.text.part(self.tokens.advance()) }
    }

    fn word(&mut self, wanted: &str) -> Result<Word<'a>, Problem> {
        let range = self.expect(Token::Name, wanted)?;
        Ok(Word { text: &self.text[range.clone()], span: self.text.part(range) })
    }

    fn expect(&mut self, token: Token, wanted: &str) -> Result<Range<usize>, Problem> {
        if self.tokens.peek() == token { Ok(self.tokens.advance()) } else { Err(self.unexpected(wanted)) }
    }

    fn unexpected(&self, wanted: &str) -> Problem {
        let span = self.text.part(self.tokens.range());
        let found = &self.text[self.tokens.range()];
        let problem = match self.tokens.peek() {
            Token::End => return Problem::new(span, format!("expected {wanted}, but the text ends")),
            Token::Stray if found.starts_with('\'') => return Problem::new(span, "this text has no closing `'`"),
            _ => Problem::new(span, format!("expected {wanted}, found `{found}`")),
        };
        let before = self.text[..self.tokens.consumed()].split(|each: char| each.is_whitespace()).next_back();
        match foreign_syntax_help(before.unwrap_or_default(), found) {
            Some(help) => problem.help(help),
            None => problem,
        }
    }

    fn descend(&mut self) -> Result<(), Problem> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let span = self.text.part(self.tokens.range());
            return Err(Problem::new(span, format!("this nests more than {MAX_NESTING} levels deep")));
        }
        Ok(())
    }

    fn finish(&self, start: usize, kind: ExprKind<'a>) -> Expr<'a> {
        Expr { kind, span: self.text.part(start..self.tokens.consumed()) }
    }
}

/// Visits each bare name in an expression, along with the name after its dot.
pub fn mentions(expr: &Expr, member: Option<&str>, visit: &mut impl FnMut(&str, Option<&str>)) {
    let inner: Vec<&Expr> = match &expr.kind {
        ExprKind::Name(name) => return visit(name, member),
        ExprKind::Member(whole, name) => return mentions(whole, Some(name.text), visit),
        ExprKind::Index(container, index) => vec![container, index],
        ExprKind::Array(items) => items.iter().collect(),
        ExprKind::Call { target: None, name: Word { text: "Class", .. }, arguments }
            if matches!(arguments[..], [Expr { kind: ExprKind::Name(_), .. }]) =>
        {
            return;
        }
        ExprKind::Call { target, arguments, .. } => target.as_deref().into_iter().chain(arguments).collect(),
        ExprKind::Unary(_, operand) => vec![operand],
        ExprKind::Chain(first, rest) => std::iter::once(&**first).chain(rest.iter().map(|(_, right)| right)).collect(),
        ExprKind::Select(operands) => operands.iter().collect(),
        _ => return,
    };
    for expr in inner {
        mentions(expr, None, visit);
    }
}

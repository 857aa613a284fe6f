//! The tokens of expressions and declarations. Every byte is in one.

use std::ops::Range;

use logos::{Lexer, Logos};

use crate::kind::Kind;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    #[regex(r"[ \t\r\n]+")]
    Space,
    // Matching Unicode's identifier classes here would make the lexer huge, so `is_name` has the last word.
    #[regex(r"[A-Za-z_\u{80}-\u{10FFFF}][A-Za-z0-9_\u{80}-\u{10FFFF}]*", name)]
    Name,
    #[regex("[0-9]+")]
    Integer,
    #[regex(r"[0-9]+(\.[0-9]+([eE][+-]?[0-9]+)?|[eE][+-]?[0-9]+)")]
    Float,
    #[token("'", quoted)]
    Quoted,
    /// From a quote that has no partner to the end.
    UnclosedQuoted,
    /// A binary operator that has no other use.
    #[regex(r"[+*/%]|<=|==|!=|&&|\|\|")]
    Operator,
    #[token("-")]
    Minus,
    #[token("!")]
    Bang,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[token(">=")]
    GreaterEqual,
    #[token("?")]
    Question,
    #[token(":")]
    Colon,
    #[token("=")]
    Equals,
    #[token(".")]
    Dot,
    #[token(",")]
    Comma,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("[")]
    OpenSquare,
    #[token("]")]
    CloseSquare,
    Unknown,
    End,
}

impl Token {
    pub fn kind(self) -> Kind {
        match self {
            Self::Space => Kind::Space,
            Self::Name => Kind::Name,
            Self::Integer | Self::Float => Kind::Number,
            Self::Quoted | Self::UnclosedQuoted => Kind::Quoted,
            Self::Operator | Self::Minus | Self::Bang | Self::Less | Self::Greater | Self::GreaterEqual => {
                Kind::Operator
            }
            Self::Question => Kind::Question,
            Self::Colon => Kind::Colon,
            Self::Equals => Kind::Equals,
            Self::Dot => Kind::Dot,
            Self::Comma => Kind::Comma,
            Self::Open | Self::OpenSquare => Kind::Open,
            Self::Close | Self::CloseSquare => Kind::Close,
            Self::Unknown | Self::End => Kind::Unknown,
        }
    }

    pub fn starts_value(self) -> bool {
        matches!(self, Self::Minus | Self::Bang)
            || matches!(self.kind(), Kind::Name | Kind::Number | Kind::Quoted | Kind::Open)
    }
}

/// The node that a binary operator stands for, and its precedence. A higher one binds more tightly.
pub fn binary_operator(symbol: &str) -> Option<(&'static str, u8)> {
    Some(match symbol.as_bytes() {
        b"||" => ("Or", 0),
        b"&&" => ("And", 1),
        b"==" => ("Equal", 2),
        b"!=" => ("NotEqual", 2),
        b"<" => ("Less", 3),
        b"<=" => ("LessEqual", 3),
        b">" => ("Greater", 3),
        b">=" => ("GreaterEqual", 3),
        b"+" => ("Add", 4),
        b"-" => ("Subtract", 4),
        b"*" => ("Multiply", 5),
        b"/" => ("Divide", 5),
        b"%" => ("Modulo", 5),
        _ => return None,
    })
}

/// Whether `text` is a Unicode identifier.
pub fn is_name(text: &str) -> bool {
    let mut characters = text.chars();
    characters.next().is_some_and(|first| first == '_' || unicode_ident::is_xid_start(first))
        && characters.all(unicode_ident::is_xid_continue)
}

/// The text that a [`Kind::Quoted`] token stands for. The error is the range of its first unknown escape.
pub fn unquoted(token: &str) -> Result<String, Range<usize>> {
    let mut characters = token.char_indices().skip(1);
    let mut text = String::new();
    while let Some((at, character)) = characters.next().filter(|&(_, character)| character != '\'') {
        let escaped = if character == '\\' { characters.next().map(|(_, escaped)| escaped) } else { None };
        text.push(match escaped {
            None => character,
            Some('n') => '\n',
            Some('t') => '\t',
            Some(plain @ ('\\' | '\'')) => plain,
            Some(other) => return Err(at..at + 1 + other.len_utf8()),
        });
    }
    Ok(text)
}

fn name(lexer: &mut Lexer<Token>) -> Token {
    if lexer.slice().is_ascii() || is_name(lexer.slice()) { Token::Name } else { Token::Unknown }
}

fn quoted(lexer: &mut Lexer<Token>) -> Token {
    let mut is_escaped = false;
    let length = lexer.remainder().bytes().position(|byte| {
        let closes = byte == b'\'' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    });
    lexer.bump(length.map_or(lexer.remainder().len(), |length| length + 1));
    if length.is_some() { Token::Quoted } else { Token::UnclosedQuoted }
}

//! Splits a file into tokens. Every byte is in one.

use logos::{Lexer, Logos};

use crate::kind::Kind;
use crate::mistake::MistakeKind;

/// A token's kind and start, and what is wrong with it. It ends where the next one starts.
#[derive(Clone, Copy)]
pub struct Token {
    /// `None` at the end of the text.
    pub kind: Option<Kind>,
    pub start: usize,
    pub end: usize,
    pub flaw: Option<MistakeKind>,
}

#[derive(Clone)]
pub struct Tokens<'a>(Lexer<'a, Pattern>);

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(Pattern::lexer(text))
    }

    #[inline]
    pub fn next(&mut self) -> Token {
        let kind = self.0.next().map(|pattern| pattern.map_or(Kind::Unknown, Pattern::kind));
        let span = self.0.span();
        Token { kind, start: span.start, end: span.end, flaw: self.0.extras.take() }
    }
}

#[derive(Logos, Clone, Copy)]
#[logos(extras = Option<MistakeKind>)]
enum Pattern {
    #[regex(r"[ \t\n\r\x0B\x0C\u{85}\u{200E}\u{200F}\u{2028}\u{2029}]+")]
    Space,
    #[regex(r"//[^\n\r]*", allow_greedy = true)]
    LineComment,
    #[token("/*", block_comment)]
    BlockComment,
    #[regex(r"#[ \t]*![ \t]*\[[^\]]*\]")]
    Attribute,
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*", rest_of_name)]
    #[regex(r"r#[A-Za-z0-9_.+-]+", rest_of_name)]
    Name,
    // Matching Unicode's identifier classes here would make the lexer huge.
    #[regex(r"[\u{80}-\u{10FFFF}]", other_name, priority = 0)]
    OtherName,
    #[regex(r"[+-]?\.?[0-9]([0-9A-Za-z_.]|[eE][+-])*")]
    #[regex(r"[+-](inf|NaN)(f32|f64)?")]
    Number,
    #[token("\"", string)]
    #[regex("r#*\"", raw_string)]
    String,
    #[token("b\"", string)]
    #[regex("br#*\"", raw_string)]
    #[regex(r"b?'([^'\\\n]|\\[^\n])*'")]
    OtherLiteral,
    #[regex(r"[(\[{]")]
    Open,
    #[regex(r"[)\]}]")]
    Close,
    #[token(":")]
    Colon,
    #[token(",")]
    Comma,
}

impl Pattern {
    fn kind(self) -> Kind {
        match self {
            Self::Space => Kind::Space,
            Self::LineComment => Kind::LineComment,
            Self::BlockComment => Kind::BlockComment,
            Self::Attribute => Kind::Attribute,
            Self::Name | Self::OtherName => Kind::Name,
            Self::Number => Kind::Number,
            Self::String => Kind::String,
            Self::OtherLiteral => Kind::OtherLiteral,
            Self::Open => Kind::Open,
            Self::Close => Kind::Close,
            Self::Colon => Kind::Colon,
            Self::Comma => Kind::Comma,
        }
    }
}

fn rest_of_name(lexer: &mut Lexer<Pattern>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find(|each| !unicode_ident::is_xid_continue(each)).unwrap_or(rest.len()));
}

fn other_name(lexer: &mut Lexer<Pattern>) -> Result<(), ()> {
    if !lexer.slice().starts_with(unicode_ident::is_xid_start) {
        return Err(());
    }
    rest_of_name(lexer);
    Ok(())
}

fn block_comment(lexer: &mut Lexer<Pattern>) {
    let mut rest = lexer.remainder().as_bytes();
    let mut depth = 1;
    while depth > 0 {
        rest = match rest {
            [b'/', b'*', rest @ ..] => {
                depth += 1;
                rest
            }
            [b'*', b'/', rest @ ..] => {
                depth -= 1;
                rest
            }
            [_, rest @ ..] => rest,
            [] => {
                lexer.extras = Some(MistakeKind::UnclosedComment);
                break;
            }
        };
    }
    lexer.bump(lexer.remainder().len() - rest.len());
}

/// A string may span lines. But one that does, and is followed by what can follow no value, has more likely lost its closing quote.
/// It is then cut off at its line's end, so that the lines after it keep their meaning.
fn string(lexer: &mut Lexer<Pattern>) {
    let rest = lexer.remainder();
    let mut line_end = None;
    let mut is_escaped = false;
    let close = rest.bytes().enumerate().find(|&(at, byte)| {
        if byte == b'\n' || byte == b'\r' {
            line_end.get_or_insert(at);
        }
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    });
    let can_end = |end: usize| {
        let after = rest[end..]
            .trim_start_matches(|each: char| each.is_whitespace() || matches!(each, '\u{200E}' | '\u{200F}'));
        after.is_empty() || after.starts_with([',', ':', ')', ']', '}', '/'])
    };
    match close {
        Some((at, _)) if line_end.is_none() || can_end(at + 1) => lexer.bump(at + 1),
        _ => {
            lexer.extras = Some(MistakeKind::UnclosedString);
            lexer.bump(line_end.unwrap_or(rest.len()));
        }
    }
}

fn raw_string(lexer: &mut Lexer<Pattern>) {
    let close = format!("\"{}", lexer.slice().trim_matches(['b', 'r', '"']));
    let rest = lexer.remainder();
    let end = rest.find(&close).map(|at| at + close.len());
    lexer.extras = end.is_none().then_some(MistakeKind::UnclosedString);
    lexer.bump(end.unwrap_or(rest.len()));
}

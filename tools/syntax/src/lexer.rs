//! Splits a file into tokens. Every byte is in one.

use logos::{Lexer, Logos};

use crate::closing::StringEnds;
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
        let kind = match self.0.next() {
            Some(Ok(pattern)) => Some(pattern.kind()),
            Some(Err(())) => Some(Kind::Unknown),
            None => None,
        };
        let span = self.0.span();
        Token { kind, start: span.start, end: span.end, flaw: self.0.extras.flaw.take() }
    }

    /// Leaves no more tokens.
    pub fn skip_rest(&mut self) {
        self.0.bump(self.0.remainder().len());
    }
}

#[derive(Clone, Default)]
struct State {
    /// What is wrong with the latest token.
    flaw: Option<MistakeKind>,
    string_ends: StringEnds,
    is_in_attribute: bool,
    hash_comments: usize,
}

#[derive(Logos, Clone, Copy)]
#[logos(extras = State)]
enum Pattern {
    #[regex(r"[ \t\n\r\x0B\x0C\u{85}\u{200E}\u{200F}\u{2028}\u{2029}]+")]
    #[regex(r"[\u{A0}\u{2000}-\u{200B}\u{202F}\u{3000}\u{FEFF}]+", |lexer| lexer.extras.flaw = Some(MistakeKind::OddSpace))]
    Space,
    #[regex(r"//[^\n\r]*", allow_greedy = true)]
    LineComment,
    #[token("/*", block_comment)]
    BlockComment,
    #[token("#", attribute)]
    Attribute,
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*", rest_of_name)]
    #[regex(r"r#[A-Za-z0-9_.+-]+", rest_of_name)]
    Name,
    // Matching Unicode's identifier classes here would make the lexer huge.
    #[regex(r"[\u{80}-\u{10FFFF}]", other_name, priority = 0)]
    OtherName,
    #[regex(r"[+-]?\.?[0-9]([0-9A-Za-z_.]|[eE]_*[+-])*")]
    #[regex(r"[+-](inf|NaN)(f32|f64)?")]
    Number,
    #[token("\"", string)]
    #[regex("r#*\"", raw_string)]
    String,
    #[token("b\"", string)]
    #[regex("br#*\"", raw_string)]
    #[regex(r"b?'([^'\\\n]|\\[^\n])*'")]
    #[regex("b?'['\n]'", priority = 10)]
    #[regex("[“„][^“„”\"\n]*[“”\"]", |lexer| lexer.extras.flaw = Some(MistakeKind::CurlyQuotes))]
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
                lexer.extras.flaw = Some(MistakeKind::UnclosedComment);
                break;
            }
        };
    }
    lexer.bump(lexer.remainder().len() - rest.len());
}

/// After `#` comes the rest of an attribute, or else a comment of another language.
fn attribute(lexer: &mut Lexer<Pattern>) -> Pattern {
    if lexer.extras.is_in_attribute {
        return Pattern::Attribute;
    }
    let rest = lexer.remainder();
    // Each search that fails may have read many lines.
    const MAX_FAILURES: usize = 100;
    if lexer.extras.hash_comments < MAX_FAILURES
        && let Some((length, is_valid)) = rest_of_attribute(rest)
    {
        lexer.extras.flaw = (!is_valid).then_some(MistakeKind::BadAttribute);
        lexer.bump(length);
        return Pattern::Attribute;
    }
    lexer.extras.hash_comments += 1;
    lexer.extras.flaw = Some(MistakeKind::HashComment);
    lexer.bump(rest.find(['\n', '\r']).unwrap_or(rest.len()));
    Pattern::LineComment
}

/// Its length, and whether it is one that RON has.
fn rest_of_attribute(rest: &str) -> Option<(usize, bool)> {
    // A comment may come between any two of its tokens, but is not searched for its end for ever.
    const MAX_LENGTH: usize = 4_000;
    let near = &rest[..rest.floor_char_boundary(MAX_LENGTH)];
    let lexer = Pattern::lexer_with_extras(near, State { is_in_attribute: true, ..State::default() });
    let is_gap = |pattern| matches!(pattern, Ok(Pattern::Space | Pattern::LineComment | Pattern::BlockComment));
    let mut spans = lexer.spanned().filter(|&(pattern, _)| !is_gap(pattern)).map(|(_, span)| span);
    let is_opened = ["!", "["].iter().all(|&wanted| spans.next().is_some_and(|span| near[span] == *wanted));
    let mut inside = Vec::new();
    let close = is_opened
        .then(|| spans.inspect(|span| inside.push(&near[span.clone()])).find(|span| &near[span.clone()] == "]"))??;
    let is_valid = match inside[..] {
        ["enable", "(", ref names @ .., ")", "]"] => {
            names.iter().all(|&name| name == "," || name.chars().all(unicode_ident::is_xid_continue))
        }
        ["type" | "schema", "=", string, "]"] => string.contains('"'),
        _ => false,
    };
    Some((close.end, is_valid))
}

fn string(lexer: &mut Lexer<Pattern>) {
    let rest = lexer.remainder();
    let (Ok(length) | Err(length)) =
        lexer.extras.string_ends.length(rest).inspect_err(|_| lexer.extras.flaw = Some(MistakeKind::UnclosedString));
    lexer.bump(length);
}

fn raw_string(lexer: &mut Lexer<Pattern>) {
    let close = format!("\"{}", lexer.slice().trim_matches(['b', 'r', '"']));
    let rest = lexer.remainder();
    let end = rest.find(&close).map(|at| at + close.len());
    lexer.extras.flaw = end.is_none().then_some(MistakeKind::UnclosedString);
    lexer.bump(end.unwrap_or(rest.len()));
}

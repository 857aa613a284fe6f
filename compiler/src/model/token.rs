//! Splits an expression or a declaration into tokens.

use std::ops::Range;

use logos::{Lexer, Logos};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n]+")]
pub enum Token {
    // Matching Unicode's identifier classes here would make the lexer huge, so `is_name` has the last word.
    #[regex(r"[A-Za-z_\u{80}-\u{10FFFF}][A-Za-z0-9_\u{80}-\u{10FFFF}]*", valid_name)]
    Name,
    #[regex("[0-9]+")]
    Integer,
    #[regex(r"[0-9]+(\.[0-9]+([eE][+-]?[0-9]+)?|[eE][+-]?[0-9]+)")]
    Float,
    #[token("'", closing_quote)]
    Text,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("!")]
    Bang,
    #[token("<")]
    Less,
    #[token("<=")]
    LessEqual,
    #[token(">")]
    Greater,
    #[token(">=")]
    GreaterEqual,
    #[token("==")]
    Equal,
    #[token("!=")]
    NotEqual,
    #[token("&&")]
    And,
    #[token("||")]
    Or,
    #[token("?")]
    Question,
    #[token(":")]
    Colon,
    #[token("=")]
    Assign,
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
    /// Text that is no token.
    Stray,
    End,
}

impl Token {
    /// The node that a binary operator stands for, and how tightly it binds.
    pub fn binary(self) -> Option<(&'static str, u8)> {
        Some(match self {
            Token::Or => ("Or", 0),
            Token::And => ("And", 1),
            Token::Equal => ("Equal", 2),
            Token::NotEqual => ("NotEqual", 2),
            Token::Less => ("Less", 3),
            Token::LessEqual => ("LessEqual", 3),
            Token::Greater => ("Greater", 3),
            Token::GreaterEqual => ("GreaterEqual", 3),
            Token::Plus => ("Add", 4),
            Token::Minus => ("Subtract", 4),
            Token::Star => ("Multiply", 5),
            Token::Slash => ("Divide", 5),
            Token::Percent => ("Modulo", 5),
            _ => return None,
        })
    }
}

/// How tightly the binary operator with this symbol binds.
pub fn precedence(symbol: &str) -> Option<u8> {
    Token::lexer(symbol).next()?.ok()?.binary().map(|(_, precedence)| precedence)
}

/// Whether `text` is a Unicode identifier.
pub fn is_name(text: &str) -> bool {
    let mut characters = text.chars();
    characters.next().is_some_and(|first| first == '_' || unicode_ident::is_xid_start(first))
        && characters.all(unicode_ident::is_xid_continue)
}

fn valid_name(lexer: &mut Lexer<Token>) -> Result<(), ()> {
    if is_name(lexer.slice()) { Ok(()) } else { Err(()) }
}

fn closing_quote(lexer: &mut Lexer<Token>) -> Result<(), ()> {
    let mut escaped = false;
    let length = lexer.remainder().bytes().position(|byte| {
        let closes = byte == b'\'' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    lexer.bump(length.ok_or(())? + 1);
    Ok(())
}

/// A stream of tokens, with one token of lookahead.
pub struct Tokens<'a> {
    lexer: Lexer<'a, Token>,
    next: Token,
    range: Range<usize>,
    consumed: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Tokens { lexer: Token::lexer(text), next: Token::End, range: 0..0, consumed: 0 };
        tokens.advance();
        tokens
    }

    pub fn peek(&self) -> Token {
        self.next
    }

    /// Where the next token is.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// Where the last token ended.
    pub fn consumed(&self) -> usize {
        self.consumed
    }

    /// Takes the next token, and says where it was.
    pub fn advance(&mut self) -> Range<usize> {
        let taken = self.range();
        self.consumed = taken.end;
        if taken.end < self.lexer.span().end {
            // This is the second half of a `>=` that was split.
            self.next = Token::Assign;
            self.range = taken.end..self.lexer.span().end;
        } else {
            self.next = self.lexer.next().map_or(Token::End, |token| token.unwrap_or(Token::Stray));
            self.range = self.lexer.span();
        }
        taken
    }

    pub fn eat(&mut self, token: Token) -> bool {
        let found = self.next == token;
        if found {
            self.advance();
        }
        found
    }

    /// Makes a `>=` that comes next into `>` and `=`, as in `Items: Array<Int>=[1]`.
    pub fn split_greater_equal(&mut self) {
        if self.next == Token::GreaterEqual {
            self.next = Token::Greater;
            self.range.end -= 1;
        }
    }
}

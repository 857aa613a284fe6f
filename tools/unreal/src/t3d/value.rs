//! Parses what one line of T3D holds: the `Key=Value` of a property, or the fields after `Begin Object`.

use std::ops::Range;

use logos::{Lexer, Logos};

/// How deep the brackets of a value may nest.
const MAX_NESTING: usize = 64;

/// How many entries the brackets of one value may hold together. Each takes two bytes of text, and a hundred of memory.
const MAX_ENTRIES: usize = 100_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A quoted string without its escapes, or bare text as it stands.
    Text(String),
    /// `(A=1,B=2)`, or `(1,2)`, whose keys are empty.
    List(Vec<(String, Value)>),
    /// `NSLOCTEXT("Space", "Key", "Text")` and the like.
    Call(String, Vec<(String, Value)>),
}

/// The value of a property that is missing from the text.
pub static ABSENT: Value = Value::Text(String::new());

impl Value {
    /// The whole of `text` as one value.
    pub fn parse(text: &str) -> Option<Value> {
        let mut parser = Parser::new(text);
        let value = parser.value(0)?;
        if parser.next.is_none() { Some(value) } else { None }
    }

    /// The value as text. For localised text, that is the source string.
    pub fn text(&self) -> &str {
        let argument = match self {
            Value::Text(text) => return text,
            Value::List(_) => None,
            Value::Call(name, arguments) if name.starts_with("LOCGEN") => arguments.first(),
            Value::Call(_, arguments) => arguments.last(),
        };
        argument.map_or("", |(_, value)| value.text())
    }

    /// The namespace of localised text, without the id in brackets that the editor adds for a package.
    pub fn namespace(&self) -> &str {
        match (self, self.entries()) {
            (Value::Call(name, _), [(_, first), ..]) if name == "NSLOCTEXT" => {
                first.text().split('[').next().unwrap_or_default().trim()
            }
            _ => "",
        }
    }

    pub fn is_true(&self) -> bool {
        self.text().eq_ignore_ascii_case("true") || self.text() == "1"
    }

    /// The value as a number within the range of Unreal's 32-bit floats, so that arithmetic on it cannot overflow.
    pub fn number(&self) -> Option<f64> {
        self.text().parse().ok().filter(|number: &f64| (*number as f32).is_finite())
    }

    /// Text that [parses](Self::parse) to this value.
    pub fn written(&self) -> String {
        let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let entry = |(key, value): &(String, Value)| match key.as_str() {
            "" => value.written(),
            _ => format!("{}={}", quoted(key), value.written()),
        };
        let list = self.entries().iter().map(entry).collect::<Vec<_>>().join(",");
        match self {
            Value::Text(text) => quoted(text),
            Value::List(_) => format!("({list})"),
            Value::Call(name, _) => format!("{name}({list})"),
        }
    }

    pub fn entries(&self) -> &[(String, Value)] {
        match self {
            Value::Text(_) => &[],
            Value::List(entries) | Value::Call(_, entries) => entries,
        }
    }

    /// Visits each entry at any depth.
    pub fn walk<'v>(&'v self, visit: &mut impl FnMut(&'v str, &'v Value)) {
        for (key, value) in self.entries() {
            visit(key, value);
            value.walk(visit);
        }
    }

    pub fn get(&self, key: &str) -> &Value {
        self.entries().iter().find(|(entry_key, _)| entry_key == key).map_or(&ABSENT, |(_, value)| value)
    }
}

/// Parses a `Key=Value` line, dropping any array index from the key. `None` if the line is not a property.
pub fn property(line: &str) -> Option<(String, Value)> {
    Parser::new(line).entry(0).filter(|(key, _)| !key.is_empty())
}

/// Fields that white space separates, as in `Class=K2Node_Knot Name="K2Node_Knot_0"`.
pub fn fields(line: &str) -> Value {
    let mut parser = Parser::new(line);
    let mut fields = Vec::new();
    while parser.next.is_some() && fields.len() < MAX_ENTRIES {
        let key = parser.advance();
        if parser.eat(Token::Equals) {
            let start = parser.end;
            while parser.next.is_some() && parser.lexer.span().start == parser.end {
                parser.advance();
            }
            fields.push((line[key].to_owned(), Value::Text(unquote(&line[start..parser.end]))));
        }
    }
    Value::List(fields)
}

/// The lexer's `extras` flag is set once the rest of the line is known to close no quoted path. That keeps lexing
/// linear.
#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(extras = bool)]
#[logos(skip r"[ \t]+")]
enum Token {
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token(",")]
    Comma,
    #[token("=")]
    Equals,
    #[regex(r#"[^ \t(),="']+"#)]
    #[token("\"", string)]
    #[token("'", path)]
    Text,
}

/// A string that is not closed runs to the end of the line.
fn string(lexer: &mut Lexer<Token>) {
    let mut escaped = false;
    let end = lexer.remainder().bytes().position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 1));
}

fn path(lexer: &mut Lexer<Token>) {
    // Between inner quotes, a name may hold an apostrophe.
    let close = if lexer.remainder().starts_with('"') { "\"'" } else { "'" };
    let is_quoted = close.len() > 1;
    let end = if is_quoted && lexer.extras { None } else { lexer.remainder().find(close) };
    lexer.extras |= is_quoted && end.is_none();
    lexer.bump(end.map_or(0, |end| end + close.len()));
}

struct Parser<'a> {
    lexer: Lexer<'a, Token>,
    next: Option<Token>,
    /// Where the last token ended.
    end: usize,
    entries: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        let mut parser = Parser { lexer: Token::lexer(text), next: None, end: 0, entries: 0 };
        parser.advance();
        parser
    }

    fn entry(&mut self, depth: usize) -> Option<(String, Value)> {
        let first = self.value(depth)?;
        if !self.eat(Token::Equals) {
            return Some((String::new(), first));
        }
        let mut index = first.entries().first().map_or("0", |(_, index)| index.text()).to_owned();
        let (Value::Text(mut key) | Value::Call(mut key, _)) = first else { return None };
        if key.ends_with(']')
            && let Some(bracket) = key.rfind('[')
        {
            index = key.split_off(bracket).replace(['[', ']'], "");
        }
        // Unreal leaves out a curve's empty channels, so only the index tells which one this is.
        if key == "FloatCurves" {
            key += &index;
        }
        Some((key, self.value(depth)?))
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        let start = self.end;
        while self.eat(Token::Text) {}
        let text = unquote(self.lexer.source()[start..self.end].trim());
        if !self.eat(Token::Open) {
            return Some(Value::Text(text));
        }
        let mut entries = Vec::new();
        while !self.eat(Token::Close) {
            self.entries += 1;
            if depth == MAX_NESTING
                || self.entries > MAX_ENTRIES
                || self.next.is_none()
                || self.next == Some(Token::Equals)
            {
                return None;
            }
            entries.push(self.entry(depth + 1)?);
            self.eat(Token::Comma);
        }
        Some(if text.is_empty() { Value::List(entries) } else { Value::Call(text, entries) })
    }

    fn eat(&mut self, token: Token) -> bool {
        let is_next = self.next == Some(token);
        if is_next {
            self.advance();
        }
        is_next
    }

    fn advance(&mut self) -> Range<usize> {
        let taken = self.lexer.span();
        self.end = taken.end;
        self.next = self.lexer.next().map(|token| token.unwrap_or(Token::Text));
        taken
    }
}

fn unquote(text: &str) -> String {
    let Some(inside) = text.strip_prefix('"') else { return text.to_owned() };
    let mut characters = inside.chars();
    let mut plain = String::with_capacity(inside.len());
    while let Some(character) = characters.next() {
        match character {
            '"' if characters.as_str().is_empty() => {}
            '\\' => match characters.next() {
                Some('n') => plain.push('\n'),
                Some('t') => plain.push('\t'),
                Some('r') if characters.as_str().starts_with("\\n") => {}
                Some('r') => plain.push('\n'),
                Some(itself @ ('\\' | '"' | '\'')) => plain.push(itself),
                Some(other) => plain.extend(['\\', other]),
                None => plain.push('\\'),
            },
            _ => plain.push(character),
        }
    }
    plain
}

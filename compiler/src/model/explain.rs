//! Explains text that does not parse, in the words of a graph's author, and guesses what was meant.

use bpvm_syntax::{Kind, MAX_NESTING, Mistake, MistakeKind, Node, Tree};

use super::primitives::Text;
use crate::diagnostics::{FileId, Problem, Span};

/// What a message says was expected, where a string belongs.
pub const STRING: &str = "a string in double quotes";
pub const MAP: &str = "a map";
pub const POINT: &str = "two numbers, written `(x, y)`";

/// The error for a mistake in the tree of a file.
pub fn syntax_error(file: FileId, tree: &Tree, Mistake { kind, range }: &Mistake) -> Problem {
    let span = Span::new(file, range.clone());
    let token = tree.token_at(range.start);
    let problem = Problem::new(span, kind.to_string());
    match kind {
        MistakeKind::MissingComma => problem.label("add `,` here"),
        MistakeKind::MissingColon if tree.text()[range.end..].trim_start().starts_with('=') => {
            problem.help("write `:` in place of `=`")
        }
        MistakeKind::MissingColon => problem.label("add `:` here"),
        MistakeKind::MissingValue if tree.value().is_none() => {
            problem.help("a graph file needs at least `(version: 1)`")
        }
        MistakeKind::UnclosedBracket => unclosed(span, token),
        MistakeKind::Unexpected => match token.kind() {
            Kind::Close => Problem::new(span, format!("this `{}` closes nothing", token.text()))
                .help("remove it, or add the opening bracket that it belongs to"),
            Kind::Comma => Problem::new(span, "this comma follows no value"),
            Kind::Colon => problem.help("only a field in `(...)` or a key in `{...}` has a colon after it"),
            _ if token.text().starts_with(['“', '”', '„']) => problem.help("a string has straight quotes: `\"`"),
            _ if let Some(control) = token.text().chars().next().filter(|first| first.is_control()) => {
                let problem = Problem::new(span, format!("unexpected char {control:?}"));
                if control == '\0' { problem.help("a file in UTF-16 needs a byte order mark") } else { problem }
            }
            _ if token.text() == ";" => problem.help("entries have commas between them"),
            _ => problem,
        },
        MistakeKind::Trailing => problem.help("there may be a closing bracket too many before this"),
        MistakeKind::BadEscape => problem.help("inside double quotes, a backslash is written twice"),
        MistakeKind::CurlyQuotes => problem.help("write `\"` at both ends"),
        MistakeKind::OddSpace => problem.help("type a plain one"),
        MistakeKind::TooDeep => Problem::new(span, format!("this is not a valid graph file: {kind}")),
        _ => problem,
    }
}

fn unclosed(span: Span, bracket: Node) -> Problem {
    let close = match bracket.text() {
        "(" => ')',
        "[" => ']',
        _ => '}',
    };
    let group = bracket.parent().unwrap_or(bracket);
    let end = group.range().end;
    let is_last = group.ancestors().all(|node| node.following().all(|later| later.kind().is_trivia()));
    let message = format!("this `{}` is never closed", bracket.text());
    let problem = Problem::new(span, if is_last { format!("the file ends too soon: {message}") } else { message });
    problem.also(Span::new(span.file, end..end), format!("`{close}` may belong here"))
}

/// The error for a value of the wrong kind.
pub fn wrong_kind(span: Span, found: Node, wanted: &str) -> Problem {
    let problem = Problem::new(span, format!("expected {wanted}"));
    match found.kind() {
        Kind::Name | Kind::Number if wanted == STRING => problem.help(format!("write `\"{}\"`", found.text())),
        Kind::OtherLiteral if wanted != MAP && found.text().starts_with('\'') => {
            problem.help("single quotes are for text inside an expression")
        }
        _ if wanted == MAP => problem.help(r#"this field holds a map: `{"Name": ...}`"#),
        Kind::Map if wanted.contains("`(field") => problem.help(
            r#"fields go in round brackets, as in `(node: "Delay")`; only a map has braces, and its keys have quotes"#,
        ),
        _ => problem,
    }
}

/// The error for a mistake in the expression or declaration that `text` holds.
pub fn expression_error(text: &Text, Mistake { kind, range }: &Mistake) -> Problem {
    let span = text.part(range.clone());
    let found = &text[range.clone()];
    match kind {
        MistakeKind::TooDeep => Problem::new(span, format!("this nests more than {MAX_NESTING} levels deep")),
        MistakeKind::UnclosedString => Problem::new(span, "this text has no closing `'`"),
        MistakeKind::BadEscape => {
            Problem::new(span, format!("unknown escape `{found}`")).help(r"text takes `\'`, `\\`, `\n` and `\t`")
        }
        _ if found.is_empty() => Problem::new(span, format!("{kind}, but the text ends")),
        _ => {
            let problem = Problem::new(span, format!("{kind}, found `{found}`"));
            let before = text[..range.start].split_whitespace().next_back();
            match foreign_syntax_help(before.unwrap_or_default(), found) {
                Some(help) => problem.help(help),
                None => problem,
            }
        }
    }
}

/// Help for syntax that comes from another language, where an expression has `found` after `before`.
fn foreign_syntax_help(before: &str, found: &str) -> Option<&'static str> {
    Some(match found {
        _ if found.starts_with(['"', '‘', '“']) => "text in an expression has single quotes: `'like this'`",
        _ if before == "not" => "write `!` in place of `not`",
        "=" => "`==` compares; to change a variable, use a `Set` or `Assign` node",
        "and" | "&" => "write `&&`, or for bits `BitAnd(a, b)`",
        "or" | "|" => "write `||`, or for bits `BitOr(a, b)`",
        "^" => "use `Power(a, b)`, `Xor(a, b)` or `BitXor(a, b)`",
        "*" if before.ends_with('*') => "use `Power(a, b)`",
        "{" => "a map is written `MakeMap(key, value, key, value)`, and a set `MakeSet(a, b)`",
        "." => "a number starts with a digit, as in `0.5`",
        "f" if before.ends_with(|last: char| last.is_ascii_digit()) => "a `Float` has no suffix",
        _ => return None,
    })
}

//! Reads expressions and declarations as tokens, for what needs no more than that.

use bpvm_syntax::{Kind, Tree};

/// The tokens of an expression or a declaration, each with whether it is a name.
pub fn tokens(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let tree = Tree::expression(text);
    let tokens = tree.root().tokens().filter(|token| !token.kind().is_trivia());
    tokens.map(|token| (&text[token.range()], token.kind() == Kind::Name)).collect::<Vec<_>>().into_iter()
}

/// The names in an expression. None is from inside quotes.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).filter_map(|(token, is_name)| is_name.then_some(token))
}

/// Whether two expressions differ only in white space.
pub fn same_tokens(first: &str, second: &str) -> bool {
    tokens(first).eq(tokens(second))
}

/// Splits a declaration into its name and type, and its default with the ` = `.
pub fn split_default(declaration: &str) -> (&str, &str) {
    declaration.split_at(declaration.find('=').map_or(declaration.len(), |at| declaration[..at].trim_end().len()))
}

/// The name that a declaration or a variant declares, as a slice of it.
pub fn declared_name(declaration: &str) -> &str {
    let head = declaration.split([':', '=']).next().unwrap_or_default().trim();
    head.strip_prefix("ref ").map_or(head, str::trim_start)
}

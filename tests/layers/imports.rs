//! Finds the paths by which a source file reaches the rest of its crate.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A module or item, as the names that lead to it from the crate's root.
pub type Path = Vec<String>;

/// Every path in the source of `module` that starts with `crate` or `super`: in a `use`, in code or in a macro.
pub fn imports(source: &str, module: &[String]) -> Vec<Path> {
    let mut found = Vec::new();
    scan(source.parse().expect("the file is Rust"), module, &mut found);
    found
}

fn scan(stream: TokenStream, module: &[String], found: &mut Vec<Path>) {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let mut next = 0;
    while next < tokens.len() {
        next += match &tokens[next..] {
            [TokenTree::Ident(word), TokenTree::Ident(name), TokenTree::Group(body), ..] if word == "mod" => {
                scan(body.stream(), &[module, &[name.to_string()]].concat(), found);
                3
            }
            // The body of an exported macro is expanded in another crate, which reaches everything through the root.
            [TokenTree::Group(attribute), rest @ ..] if attribute.to_string().contains("macro_export") => {
                let is_body = |token: &TokenTree| is_group(token, Delimiter::Brace);
                2 + rest.iter().position(is_body).expect("a macro has a body")
            }
            [TokenTree::Ident(word), rest @ ..] if (word == "crate" || word == "super") && is_separator(rest) => {
                follow(&tokens[next..], module.to_vec(), found)
            }
            [TokenTree::Group(group), ..] => {
                scan(group.stream(), module, found);
                1
            }
            _ => 1,
        };
    }
}

/// Adds the path, or each branch of the `use` tree, that `tokens` start with. Gives how many tokens that took.
fn follow(tokens: &[TokenTree], mut path: Path, found: &mut Vec<Path>) -> usize {
    match tokens {
        [TokenTree::Ident(name), rest @ ..] => {
            match name.to_string().as_str() {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                name => path.push(name.to_owned()),
            }
            if is_separator(rest) {
                return 3 + follow(&rest[2..], path, found);
            }
            found.push(path);
            1
        }
        [TokenTree::Group(tree), ..] if tree.delimiter() == Delimiter::Brace => {
            let tokens: Vec<TokenTree> = tree.stream().into_iter().collect();
            for branch in tokens.split(|token| is_punctuation(token, ',')).filter(|branch| !branch.is_empty()) {
                follow(branch, path.clone(), found);
            }
            1
        }
        _ => {
            found.push(path);
            0
        }
    }
}

/// Whether the tokens start with `::`.
fn is_separator(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [first, second, ..] if is_punctuation(first, ':') && is_punctuation(second, ':'))
}

fn is_punctuation(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(mark) if mark.as_char() == wanted)
}

fn is_group(token: &TokenTree, delimiter: Delimiter) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == delimiter)
}

#[test]
fn it_finds_paths_in_trees_code_and_macros_but_not_in_comments() {
    let source = "
        use crate::{heap::{self, View}, world::*};
        use super::super::link::Program;
        /// See [`crate::api`].
        pub(crate) fn run() { log!(crate::save::capture::<u8>(), \"crate::api\"); }
        mod tests { use super::run; }
    ";
    let found: Vec<String> =
        imports(source, &["engine".into(), "step".into()]).iter().map(|path| path.join("::")).collect();
    assert_eq!(found, ["heap", "heap::View", "world", "link::Program", "save::capture", "engine::step::run"]);
}

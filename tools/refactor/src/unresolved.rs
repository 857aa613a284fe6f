//! Refuses a rename that may miss a use, because a mistake has kept the compiler from looking that up.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Range;

use bpvm_compiler::index::Place;
use bpvm_compiler::names::loosely_equal;
use bpvm_syntax::{Kind, Node, Tree};
use unicode_ident::is_xid_continue;

use crate::plan::NewNames;
use crate::refusal::{Refusal, locate};
use crate::workspace::{Position, Program};

/// The fields whose text is only for people to read.
const PROSE: [&str; 3] = ["category", "comment", "help"];

/// Fails if a program with mistakes has a word that looks like a name which changes, and that stands for nothing.
pub fn require_none(programs: &[Program], plan: &[NewNames]) -> Result<(), Refusal> {
    let planned = || programs.iter().zip(plan);
    let is_reached = |&(program, names): &(&Program, &NewNames)| !names.is_empty() || !program.is_read();
    let mut broken = planned().filter(is_reached).filter(|(program, _)| program.index.mistakes.is_some()).peekable();
    if broken.peek().is_none() {
        return Ok(());
    }
    let old: HashSet<&str> =
        planned().flat_map(|(program, names)| names.keys().map(|&id| &*program.index.symbols[id].name)).collect();
    let resolved: HashSet<Position> = programs
        .iter()
        .flat_map(|program| program.index.uses.iter().map(|each| program.position(each.place)))
        .collect();
    for (program, _) in broken {
        let index = &program.index;
        for (file, read) in index.files.iter().enumerate() {
            let tree = Tree::parse(&*read.text);
            let alike = tree.root().tokens().flat_map(|token| words_like(token, &old));
            let mut places = alike.map(|Range { start, end }| Place { file, start, end });
            if let Some(place) = places.find(|&place| !resolved.contains(&program.position(place))) {
                let (name, place) = (index.text(place), locate(index, place));
                let message = format!("correct the mistakes first, since they may hide what `{name}` means ({place})");
                return Err(Refusal::with_mistakes(message, index));
            }
        }
    }
    Ok(())
}

/// Where a string or a bare value has one of these names, however loosely, in a part that may use a name.
fn words_like(token: Node, names: &HashSet<&str>) -> Vec<Range<usize>> {
    let field = token.parent().and_then(Node::entry).and_then(|entry| entry.key()).filter(|key| key.string().is_none());
    let is_no_use = field.is_some_and(|field| field == token || PROSE.contains(&field.text()));
    let Some(text) = token.word().filter(|_| !is_no_use) else { return Vec::new() };
    let texts = LazyCell::new(|| quoted_texts(&text));
    let is_quoted = |word: &Range<usize>| texts.iter().any(|text| text.contains(&word.start));
    let within = |word: &str| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    };
    let words = text.split(|each| !is_xid_continue(each)).filter(|word| !word.is_empty());
    let alike = words.filter(|word| names.iter().any(|name| loosely_equal(name, word))).map(within);
    let place = |word| token.string().map_or(token.range(), |string| string.locate(word));
    alike.filter(|word| !is_quoted(word)).map(place).collect()
}

/// The texts in single quotes of an expression or a declaration. If it has a mistake, a quote may be missing, so none is certain.
fn quoted_texts(expression: &str) -> Vec<Range<usize>> {
    let trees = [Tree::expression(expression), Tree::declaration(expression)];
    let sound = trees.iter().find(|tree| tree.mistakes().is_empty());
    let tokens = sound.into_iter().flat_map(|tree| tree.root().tokens());
    tokens.filter(|token| token.kind() == Kind::Quoted).map(Node::range).collect()
}

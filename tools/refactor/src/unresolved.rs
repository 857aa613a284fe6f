//! Refuses a rename that may miss a use, because a mistake has kept the compiler from looking that up.

use std::collections::HashSet;
use std::ops::Range;

use bpvm_compiler::index::Place;
use bpvm_compiler::names::loosely_equal;
use bpvm_syntax::{Node, Tree};
use unicode_ident::is_xid_continue;

use crate::plan::NewNames;
use crate::refusal::{Refusal, locate};
use crate::workspace::{Position, Program};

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

/// Where a string or a bare value has one of these names, however loosely.
fn words_like(token: Node, names: &HashSet<&str>) -> Vec<Range<usize>> {
    let is_field =
        token.string().is_none() && token.parent().and_then(Node::entry).and_then(|entry| entry.key()) == Some(token);
    let Some(text) = token.word().filter(|_| !is_field) else { return Vec::new() };
    let words = text.split(|each| !is_xid_continue(each)).filter(|word| !word.is_empty());
    let place = |word: &str| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        token.string().map_or(token.range(), |string| string.locate(start..start + word.len()))
    };
    words.filter(|word| names.iter().any(|name| loosely_equal(name, word))).map(place).collect()
}

//! Tests of comparing and merging. Most make two designers' edits in one of the files here.

mod clean;
mod conflicts;
mod diffs;
mod imports;
mod random;

use bpvm_compiler::{Loader, Options};
use bpvm_merge::{Merged, Program, Three};
use bpvm_syntax::Tree;
use bpvm_vm::catalog::Catalog;

const CHEST: &str = include_str!("chest.ron");
const GUARD: &str = include_str!("guard.ron");

/// Texts, each with what replaces it everywhere.
type Edits<'e> = &'e [(&'e str, &'e str)];

#[track_caller]
fn edited(text: &str, edits: Edits<'_>) -> String {
    let mut text = text.to_owned();
    for (old, new) in edits {
        assert!(text.contains(old), "there is no {old:?} in\n{text}");
        text = text.replace(old, new);
    }
    text
}

fn formatted(text: &str) -> String {
    bpvm_format::format(&Tree::parse(text)).unwrap_or_else(|| panic!("the syntax is broken in\n{text}"))
}

fn with_program<T>(mut others: &[(&str, &str)], work: impl FnOnce(&mut Program<'_>) -> T) -> T {
    let loader: &mut dyn Loader = &mut others;
    work(&mut Program { path: "a.ron", main: None, externs: &[], catalog: &Catalog::standard(), loader })
}

fn merge_bytes(base: &[u8], ours: &[u8], theirs: &[u8]) -> Merged {
    with_program(&[], |program| bpvm_merge::merge(Three { base, ours, theirs }, program, 7))
}

fn merge(base: &str, ours: &str, theirs: &str) -> (String, Merged) {
    let merged = merge_bytes(base.as_bytes(), ours.as_bytes(), theirs.as_bytes());
    (String::from_utf8(merged.bytes.clone()).unwrap(), merged)
}

#[track_caller]
fn assert_compiles(text: &str) {
    let files = [("a.ron", text)];
    let compiled =
        bpvm_compiler::compile::<()>("a.ron", &mut files.as_slice(), &Catalog::standard(), &Options::default());
    if let Err(mistakes) = compiled {
        panic!("{mistakes}\n{text}");
    }
}

/// The chest with a line added to its graph, after the node with this id.
fn with_node(text: &str, after: &str, node: &str) -> String {
    let start = text.find(&format!("\"{after}\": ")).expect("it has that node");
    let end = start + text[start..].find('\n').unwrap();
    format!("{}\n                {node},{}", &text[..end], &text[end..])
}

/// The text without the line that has this in it.
fn without_line(text: &str, part: &str) -> String {
    assert!(text.contains(part), "there is no {part:?}");
    text.split_inclusive('\n').filter(|line| !line.contains(part)).collect()
}

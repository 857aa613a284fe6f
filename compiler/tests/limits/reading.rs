//! How much is read: sizes, imports and brackets.

use std::io::{self, Read};

use bpvm_compiler::{Loader, Options, compile, read_bounded};
use bpvm_vm::catalog::Catalog;

use crate::{each, mistakes};

const MIB: usize = 1 << 20;

/// Files that are named by numbers, and made when they are asked for.
struct Numbered<F>(F);

impl<F: Fn(usize) -> String> Loader for Numbered<F> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        Ok(self.0(path.parse().unwrap_or(usize::MAX)).into_bytes())
    }
}

fn mistakes_in(file: impl Fn(usize) -> String) -> Vec<String> {
    let compiled = compile::<()>("0", &mut Numbered(file), &Catalog::standard(), &Options::default());
    compiled.err().map_or(Vec::new(), |mistakes| mistakes.iter().map(|mistake| mistake.message.clone()).collect())
}

/// `file` is given the size of the program, and the number of one of its files.
#[track_caller]
fn assert_limit(limit: usize, file: impl Fn(usize, usize) -> String, message: &str) {
    assert_eq!(mistakes_in(|number| file(limit, number)), [""; 0]);
    assert_eq!(mistakes_in(|number| file(limit + 1, number)), [message]);
}

fn importing(paths: impl IntoIterator<Item = impl ToString>) -> String {
    format!("(version: 1, imports: {:?})", Vec::from_iter(paths.into_iter().map(|path| path.to_string())))
}

/// A file of this size, most of which is one comment on a node.
fn padded(size: usize, imports: &str, name: usize) -> String {
    let text = format!(
        r#"(version: 1, imports: [{imports}], blueprints: {{"B{name}": (graph: {{"c": (node: "Comment", comment: "@")}})}})"#
    );
    text.replace('@', &"x".repeat(size + 1 - text.len()))
}

#[test]
fn a_file_has_at_most_64_mib() {
    assert_limit(64 * MIB, |size, _| padded(size, "", 0), "cannot read `0`: it is larger than 64 MiB");
}

#[test]
fn so_have_all_the_files_together() {
    let file = |size, number| if number == 0 { padded(MIB, r#""1""#, 0) } else { padded(size - MIB, "", 1) };
    assert_limit(64 * MIB, file, "cannot read `1`: with it, the program's files are larger than 64 MiB");
}

#[test]
fn an_endless_source_is_read_only_up_to_the_limit_of_its_kind() {
    for (start, limit) in [("(", 64), ("BPVMPACK", 128)] {
        let source = || start.as_bytes().chain(io::repeat(0));
        assert_eq!(read_bounded(source().take((limit * MIB) as u64)).unwrap().len(), limit * MIB);
        assert_eq!(read_bounded(source()).unwrap_err().to_string(), format!("it is larger than {limit} MiB"));
    }
}

#[test]
fn a_program_has_at_most_10000_files() {
    let file = |count, number| importing(if number == 0 { 1..count } else { 0..0 });
    assert_limit(10_000, file, "with this import, the program has more than 10000 files");
}

#[test]
fn a_program_has_at_most_100000_imports() {
    assert_limit(100_000, |count, _| importing(vec![0; count]), "the program has more than 100000 imports");
}

#[test]
fn imports_nest_256_deep() {
    assert_limit(
        256,
        |depth, number| importing((number < depth).then_some(number + 1)),
        "imports nest more than 256 deep",
    );
}

#[test]
fn a_path_has_at_most_4096_bytes() {
    let file = |length, number| importing((number == 0).then(|| "p".repeat(length)));
    assert_limit(4096, file, "the path of this import is longer than 4096 bytes");
}

#[test]
fn a_program_has_at_most_a_million_records() {
    // Each file is a record, as is its blueprint. The last has a mistake, so that none of them need be checked.
    let file = |count: usize, number| match number {
        0 | 1 => {
            let nodes = each(if number == 0 { 1000 } else { count - 1005 }, |index| format!(r#""{index:x}":()"#));
            format!(r#"(version: 1, imports: ["1", "2"], blueprints: {{"B": (graph: {{{nodes}}})}})"#)
        }
        _ => "(version: 2)".to_owned(),
    };
    assert_eq!(
        mistakes_in(|number| file(1_000_000, number)),
        ["this file is of format version 2, but this bpvm reads version 1"]
    );
    let refusal = "the program has more than 1000000 nodes, functions and other records";
    assert_eq!(mistakes_in(|number| file(1_000_001, number)), [refusal]);
}

#[test]
fn brackets_that_nest_endlessly_need_no_stack() {
    for open in ["[", "(", "{", "Some(", "(a: ", "{1: "] {
        let said = mistakes(&format!("imports: [{}", open.repeat(100_000)));
        assert!(said.len() == 1 && said[0].starts_with("this is not a valid graph file"), "{open}: {said:?}");
    }
    let said = mistakes(&format!("imports: {}{}", "[".repeat(1000), "]".repeat(1000)));
    assert_eq!(said, ["this is not a valid graph file: its brackets nest far deeper than those of any graph"]);
}

//! The compiler's index of definitions and uses.

use std::fmt::Write;

use bpvm_compiler::driver::Job;
use bpvm_compiler::index::{Index, Origin, Role};
use bpvm_vm::catalog::Catalog;

use crate::SAMPLER;

fn index(mut files: &[(&str, &str)]) -> Index {
    Job { path: files[0].0, catalog: &Catalog::standard(), options: &Default::default() }.index(&mut files)
}

#[test]
fn each_symbol_has_its_uses() {
    let index = index(&SAMPLER);
    assert!(index.mistakes.is_none(), "{}", index.mistakes.unwrap());
    let mut listing = String::new();
    for (id, symbol) in index.symbols.iter().filter(|(_, symbol)| symbol.origin == Origin::Program) {
        write!(listing, "{} {} <-", symbol.kind.word(), symbol.path).unwrap();
        for each in index.uses.iter().filter(|each| each.symbol == id && each.role != Role::Definition) {
            let file = &index.files[each.place.file];
            let line = file.text[..each.place.start].matches('\n').count() + 1;
            write!(listing, " {}{line}:{}", if each.place.file == 0 { "" } else { "csv" }, index.text(each.place))
                .unwrap();
        }
        listing.push('\n');
    }
    insta::assert_snapshot!(listing);
}

#[test]
fn symbols_have_signatures_and_help() {
    let index = index(&SAMPLER);
    let at = |text: &str| &index.symbols[index.symbol_at(0, SAMPLER[0].1.find(text).unwrap()).unwrap()];
    assert_eq!([&at("Health - hurt").detail, &at("Health - hurt").help], ["Float = 10", "What is left."]);
    assert_eq!([&at("Twice(Bag").detail, &at("Twice(Bag").help], ["pure (N: Int) -> (Result: Int)", "Doubles."]);
    let delay = at("Delay\", wires");
    assert!(
        delay.place.is_none() && delay.detail.contains("Duration: Float = 0.2") && delay.help.starts_with("Goes on")
    );
    assert_eq!(at("Duration").path, "Delay.Duration");
}

#[test]
fn a_program_with_mistakes_is_indexed_as_far_as_it_resolves() {
    let text = r#"(version: 1, blueprints: {"A": (variables: ["N: Int", "M: Nothing"], graph: {
        "bad": (node: "Nonsense"), "say": (node: "PrintString", wires: {"InString": "missing + bad + N + M"}, then: "bad"),
    })})"#;
    let index = index(&[("a.ron", text)]);
    assert_eq!(index.mistakes.as_ref().unwrap().len(), 3);
    let at = |part: &str| index.symbol_at(0, text.rfind(part).unwrap()).map(|id| &*index.symbols[id].path);
    assert_eq!(
        ["missing", "bad +", "N +", "M\"", "bad"].map(at),
        [None, Some("A.bad"), Some("A.N"), Some("A.M"), Some("A.bad")]
    );
}

#[test]
fn a_reading_that_is_given_up_leaves_no_use() {
    let text = r#"(version: 1, enums: {"Mood": ["Calm"]}, functions: {"ConstructA": (graph: {"in": (node: "Entry")})},
        blueprints: {"A": (variables: ["Mood: Mood"], graph: {
            "make": (node: "Construct A"), "set": (node: "Set Mood", wires: {"Value": "Mood.Calm"}),
        })})"#;
    let index = index(&[("a.ron", text)]);
    let paths = |offset| Vec::from_iter(index.uses_at(0, offset).iter().map(|each| &*index.symbols[each.symbol].path));
    assert_eq!(paths(text.rfind("A\"").unwrap()), ["ConstructA"]);
    assert_eq!(paths(text.find("Mood.Calm").unwrap()), ["Mood"]);
}

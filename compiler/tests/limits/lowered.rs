//! The limits that a host can lower.

use bpvm_compiler::Options;

use crate::{each, mistakes_with, printing, pure_macros};

#[track_caller]
fn assert_lowered(small: &str, large: &str, message: &str) {
    let mut options = Options::default();
    assert_eq!(mistakes_with(large, &options), [""; 0]);
    options.max_size = 5000;
    assert_eq!(mistakes_with(small, &options), [""; 0]);
    let mistakes = mistakes_with(large, &options);
    assert!(matches!(&mistakes[..], [mistake] if mistake.ends_with(message)), "{mistakes:?}");
}

#[test]
fn pins() {
    let file = |nodes| printing("1", &each(nodes, |index| format!(r#""n{index}": (node: "PrintString")"#)));
    assert_lowered(&file(100), &file(2000), "more than 5000 pins and other parts");
}

#[test]
fn nodes_that_macros_expand_to() {
    let file = |levels| pure_macros(levels, |inner| format!("{inner}({inner}(X))"));
    assert_lowered(&file(5), &file(12), "expands to more than 5000 nodes");
}

#[test]
fn instructions() {
    let file = |readers| {
        let sum = format!(r#""sum": (node: "Add", wires: {{"A": "{}", "B": "1"}}),"#, ["Count"; 150].join(" * "));
        let set =
            |index| format!(r#""n{index}": (node: "Set Count", wires: {{"Value": "sum"}}, then: "n{}")"#, index + 1);
        let ends = format!(r#""tick": (node: "Event Tick", then: "n0"), "n{readers}": (node: "PrintString")"#);
        printing("1", &(sum + &each(readers, set) + &ends))
    };
    assert_lowered(&file(5), &file(150), "needs more than 10000 instructions");
}

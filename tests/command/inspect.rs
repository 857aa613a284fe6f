//! The subcommands that run nothing: `check`, `disasm` and `nodes`.

use std::fs;

use crate::command::bpvm;
use crate::support::ROOT;
use crate::support::tiers::{FAST, PLAIN};

#[test]
fn check_finds_nothing_to_say_of_the_demos_and_workloads() {
    for folder in ["graphs/demos", "graphs/bench", "graphs/bench/gameplay"] {
        let names = fs::read_dir(format!("{ROOT}/{folder}")).unwrap().map(|entry| entry.unwrap().file_name());
        let names = names.map(|name| name.into_string().unwrap()).filter(|name| name.ends_with(".ron"));
        let paths: Vec<String> = names.map(|name| format!("{folder}/{name}")).collect();
        assert_eq!(bpvm(&format!("check {}", paths.join(" "))).output(), "");
    }
}

#[test]
fn check_goes_on_after_a_refused_file() {
    bpvm("check nowhere.ron graphs/demos/door.ron tests/graphs/refused/misspelled_node.ron")
        .assert_refused(&["nowhere.ron", "PrintStrng"]);
}

#[test]
fn only_check_gives_advice() {
    let checked = bpvm("check tests/command/advised.ron");
    assert_eq!((checked.status, checked.stdout.as_str()), (0, ""));
    assert!(checked.stderr.contains("advised.ron:") && checked.stderr.contains("ref"), "{checked}");
    assert_eq!(bpvm("run tests/command/advised.ron").output(), "");
}

#[test]
fn disasm_shows_the_functions_whose_names_match() {
    let all = bpvm("disasm tests/command/sampler.ron").output();
    let some = bpvm("disasm tests/command/sampler.ron descend").output();
    assert!(some.contains("Descend(") && some.contains("deeper") && all.contains(&some), "{some}");
    assert!(all.contains("Share(") && !some.contains("Share("));
    bpvm("disasm tests/command/sampler.ron ascend").assert_refused(&["`ascend`", "Descend"]);
}

#[test]
fn disasm_shows_either_tier() {
    let [plain, fast] = [PLAIN, FAST].map(|tier| bpvm(&format!("disasm graphs/bench/loop.ron {tier}")).output());
    assert_ne!(plain, fast);
    assert_eq!(bpvm("disasm graphs/bench/loop.ron").output(), fast);
}

#[test]
fn nodes_shows_pins_defaults_and_help() {
    insta::assert_snapshot!(bpvm("nodes delay").output());
}

#[test]
fn nodes_ignores_case_spaces_and_underscores() {
    let exact = bpvm("nodes ForEachLoop").output();
    assert!(exact.starts_with("ForEachLoop"), "{exact}");
    assert_eq!(bpvm("nodes for_each loop").output(), exact);
}

#[test]
fn nodes_searches_help_and_categories_and_lists_all_without_a_word() {
    assert!(bpvm("nodes geometry").output().contains("FindLookAtRotation"));
    assert!(bpvm("nodes square root").output().contains("Sqrt"));
    let all = bpvm("nodes").output();
    assert!(["Branch", "Timeline", "PrintString", "MapFind"].iter().all(|name| all.contains(name)));
}

#[test]
fn nodes_knows_the_keywords() {
    assert!(bpvm("nodes spawn").output().starts_with("Spawn C"));
}

#[test]
fn nodes_suggests_when_nothing_matches() {
    bpvm("nodes PrintStrng").assert_refused(&["PrintStrng", "PrintString"]);
    bpvm("nodes qqqq").assert_refused(&["qqqq", "bpvm nodes"]);
}

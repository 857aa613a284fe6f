//! `--externs` and `--stub`: graphs without their host.

use crate::command::bpvm;

const GRAPH: &str = "tests/command/hosted.ron";
const EXTERNS: &str = "--externs tests/graphs/externs/lib/game.ron";

#[test]
fn check_and_disasm_need_only_the_declarations() {
    bpvm(&format!("check {GRAPH}")).assert_refused(&["`Pawn`"]);
    assert_eq!(bpvm(&format!("check {GRAPH} {EXTERNS} {EXTERNS}")).output(), "");
    assert!(bpvm(&format!("disasm {GRAPH} {EXTERNS}")).output().contains("Pawn.Jump"));
}

#[test]
fn run_needs_stand_ins() {
    bpvm(&format!("run {GRAPH} {EXTERNS}")).assert_refused(&["Pawn.Jump(Height: Float)", "`jump`", "--stub"]);
    let run = bpvm(&format!("run {GRAPH} {EXTERNS} --stub --call Landed(3)"));
    assert_eq!((run.status, run.stdout.as_str()), (0, "3\n"));
    assert_eq!(run.stderr, "stub: Pawn.Jump(Target = Hero_0, Height = 1.5)\n");
}

#[test]
fn call_refuses_a_method_of_the_host() {
    bpvm(&format!("run {GRAPH} {EXTERNS} --stub --call Jump")).assert_refused(&["`Jump` is a method of the host"]);
}

#[test]
fn a_missing_or_wrong_file_is_refused() {
    bpvm(&format!("check {GRAPH} {EXTERNS} --externs nowhere.ron")).assert_refused(&["nowhere.ron"]);
    bpvm("nodes --externs nowhere.ron").assert_refused(&["nowhere.ron"]);
    bpvm("nodes --externs tests/graphs/externs/conflicts.ron").assert_refused(&["two different ways"]);
}

#[test]
fn nodes_lists_what_the_host_offers() {
    insta::assert_snapshot!(bpvm(&format!("nodes host {EXTERNS}")).output());
}

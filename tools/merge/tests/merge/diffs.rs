//! What `diff` reports and draws.

use bpvm_merge::{Diff, diff};

use crate::*;

fn report(old: &str, new: &str) -> String {
    with_program(&[], |program| diff(old.as_bytes(), new.as_bytes(), program).to_string())
}

#[test]
fn another_spelling_is_no_change() {
    let spellings: Edits = &[
        (r#"then: "pay""#, r#"exec: {"Completed": "pay"}"#),
        ("1.0", "1.00"),
        ("(0, 0)", "(0.0, 0.0), disabled: false, values: {}"),
        ("' + bonus", "'+bonus"),
        (r#""Creak""#, r#"r"Creak""#),
        (r#"values: {"B": 2}, wires: {"A": "Gold"}"#, r#"wires: {"A": "Gold"}, values: {"b": 2}"#),
    ];
    assert_eq!(report(CHEST, &formatted(&edited(CHEST, spellings))), "");
}

#[test]
fn changes_are_listed_by_owner_with_moves_apart() {
    let edits: Edits = &[
        ("bonus", "reward"),
        ("Gold: Int = 10", "Gold: Int = 20"),
        (r#"values: {"Duration": 1.0}"#, r#"wires: {"Duration": "Gold"}"#),
        ("then: \"shine\"", "then: \"done\""),
        ("(0, 0)", "(0, 8)"),
        ("(1200, 0)", "(1000, 0)"),
    ];
    let expected = r#"blueprint Chest
  renamed node bonus to reward
  removed node shine: (node: "PrintString", values: {"InString": "Shine"}, then: "done", at: (1000, 0))
  changed variable Gold: Int = 10 -> Int = 20
  changed node wait, pin Duration: 1.0 -> wire Gold
  changed node pay, link Then: shine -> done
moved in blueprint Chest: begin, done
"#;
    assert_eq!(report(CHEST, &without_line(&edited(CHEST, edits), "\"shine\": ")), expected);
}

#[test]
fn order_is_a_change_only_where_it_has_meaning() {
    let swap = |text: &str, first: &str, second: &str| edited(text, &[(first, "\0"), (second, first), ("\0", second)]);
    assert_eq!(report(GUARD, &swap(GUARD, "Health: Float = 10", "Temper: Mood")), "");
    assert_eq!(
        report(GUARD, &swap(GUARD, "Damage: Float = 1", "Push: Float")),
        "struct Hit\n  reordered field Push: now first\n"
    );
}

#[test]
fn the_picture_marks_cards_and_wires() {
    let new = edited(
        &without_line(CHEST, "\"shine\": "),
        &[("then: \"shine\"", "then: \"done\""), ("= 10", "= 1 < 2 ? 3 : 4")],
    );
    let svg = with_program(&[], |program| match diff(CHEST.as_bytes(), new.as_bytes(), program) {
        Diff::Parts(comparison) => comparison.svg(program),
        Diff::Lines { reason, .. } => panic!("{reason}"),
    });
    let count = |class: &str| svg.matches(&format!("class=\"{class}\"")).count();
    assert_eq!(
        ["ring removed", "ring changed", "ring added", "wire exec removed", "wire exec added"].map(count),
        [1, 2, 0, 2, 1]
    );
    assert!(svg.contains("1 &lt; 2"));
}

#[test]
fn what_is_no_graph_is_compared_by_lines() {
    assert_eq!(report("(a: 1)\n", "(a: 2)\n"), "@@ -1 +1 @@\n-(a: 1)\n+(a: 2)\n");
}

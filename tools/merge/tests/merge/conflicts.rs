//! Pairs of edits that must stop a merge.

use crate::*;

/// The text with one side of each conflict.
fn chosen(text: &str, is_ours: bool) -> String {
    let mut is_shown = true;
    let is_kept = |line: &&str| {
        match line.trim_end() {
            "<<<<<<< ours" => is_shown = is_ours,
            "=======" => is_shown = !is_ours,
            ">>>>>>> theirs" => is_shown = true,
            _ => return is_shown,
        }
        false
    };
    text.split_inclusive('\n').filter(is_kept).collect()
}

/// Checks, whichever side is ours, that a message has these words, that no more than `lines` lines are marked on a side, and that
/// either choice compiles.
#[track_caller]
fn assert_conflict(base: &str, first: &str, second: &str, words: &str, lines: usize) {
    assert_compiles(first);
    assert_compiles(second);
    for (ours, theirs) in [(first, second), (second, first)] {
        let (text, merged) = merge(base, ours, theirs);
        let said: String =
            merged.conflicts.iter().map(|conflict| format!("{}: {}\n", conflict.path, conflict.message)).collect();
        assert!(said.contains(words), "{said}{text}");
        assert!(merged.marked > 0 && merged.marked == text.matches("<<<<<<<").count(), "{text}");
        let marked =
            text.split("<<<<<<< ours\n").skip(1).map(|rest| rest.split("=======").next().unwrap().lines().count());
        assert!(marked.sum::<usize>() <= lines, "{text}");
        assert_compiles(&chosen(&text, true));
        assert_compiles(&chosen(&text, false));
    }
}

#[track_caller]
fn assert_edits_conflict(base: &str, first: Edits<'_>, second: Edits<'_>, words: &str, lines: usize) {
    assert_conflict(base, &edited(base, first), &edited(base, second), words, lines);
}

/// The chest with a node that prints, put into the link from `after` to `before`.
fn inserted(id: &str, after: &str, before: &str) -> String {
    let linked = edited(CHEST, &[(&format!("then: \"{before}\""), &format!("then: \"{id}\""))]);
    with_node(
        &linked,
        after,
        &format!(r#""{id}": (node: "PrintString", values: {{"InString": "After {after}"}}, then: "{before}")"#),
    )
}

fn without_shine() -> String {
    edited(&without_line(CHEST, "\"shine\": "), &[("then: \"shine\"", "then: \"done\"")])
}

#[test]
fn only_the_pin_differs_between_the_choices() {
    let ours = edited(CHEST, &[("1.0", "0.5"), ("(600, 0)", "(7, 7)")]);
    let (text, _) = merge(CHEST, &ours, &edited(CHEST, &[("1.0", "3.0"), ("Shine", "Glow")]));
    assert_eq!(chosen(&text, true), edited(&ours, &[("Shine", "Glow")]));
    assert_eq!(chosen(&text, false), edited(&ours, &[("Shine", "Glow"), ("0.5", "3.0")]));
    assert_eq!(text.lines().count(), CHEST.lines().count() + 4);
}

#[test]
fn a_file_on_one_line_is_broken_around_the_node() {
    let base = without_line(CHEST, "//").replace('\n', "");
    let (text, _) = merge(&base, &edited(&base, &[("1.0", "0.5")]), &edited(&base, &[("1.0", "3.0")]));
    assert_eq!(
        (text.matches("Delay").count(), text.matches("Multiply").count(), text.matches("Creak").count()),
        (2, 1, 1)
    );
    assert_compiles(&chosen(&text, false));
}

#[test]
fn two_edits_of_one_thing() {
    let wired = (r#"values: {"Duration": 1.0}"#, r#"wires: {"Duration": "Gold"}"#);
    assert_edits_conflict(CHEST, &[("1.0", "0.5")], &[wired], "node wait, pin Duration: both sides changed", 1);
    assert_edits_conflict(CHEST, &[("= 10", "= 1")], &[("= 10", "= 2")], "variable Gold: both sides changed", 1);
    let exec = (r#"then: "pay""#, r#"exec: {"Completed": "done"}"#);
    assert_edits_conflict(CHEST, &[exec], &[(r#"then: "pay""#, r#"then: "shine""#)], "node wait, link", 1);
    assert_conflict(CHEST, &without_shine(), &edited(CHEST, &[("\"Shine\"", "\"Glow\"")]), "node shine", 1);
}

#[test]
fn two_new_nodes() {
    assert_conflict(
        CHEST,
        &inserted("a", "creak", "wait"),
        &inserted("b", "creak", "wait"),
        "node creak, link Then",
        1,
    );
    assert_conflict(
        CHEST,
        &inserted("a", "creak", "wait"),
        &inserted("a", "shine", "done"),
        "node a: both sides added",
        1,
    );
    let [first, second] =
        ["one", "two"].map(|id| with_node(CHEST, "done", &format!(r#""{id}": (node: "Event Tick")"#)));
    assert_conflict(CHEST, &first, &second, "Tick", 1);
}

#[test]
fn a_use_of_what_the_other_side_removed() {
    let linked = edited(CHEST, &[(", at: (400, -150)", ", then: \"shine\", at: (400, -150)")]);
    assert_conflict(CHEST, &without_shine(), &linked, "uses the node `shine`", 2);
    let removed = edited(&without_line(CHEST, "Gold: Int"), &[(r#""A": "Gold""#, r#""A": "5""#)]);
    let used = edited(
        &inserted("tip", "creak", "wait"),
        &[(r#"values: {"InString": "After creak"}"#, r#"wires: {"InString": "Gold"}"#)],
    );
    assert_conflict(CHEST, &removed, &used, "`Gold`", 3);
}

#[test]
fn a_use_that_no_longer_fits_a_type_is_marked_alone() {
    let retyped = edited(
        CHEST,
        &[("Locked: Bool = false", "Locked: Int"), (r#""Condition": "Locked""#, r#""Condition": "Locked > 0""#)],
    );
    let (text, merged) = merge(CHEST, &retyped, &edited(CHEST, &[("+ bonus", "+ (Locked ? 0 : bonus)")]));
    assert_eq!((merged.marked, merged.conflicts[0].path.node()), (1, Some("pay")));
    assert_eq!(chosen(&text, true), retyped);
}

#[test]
fn a_name_that_would_mean_something_else() {
    let base = CHEST.replace("bonus", "gold");
    let removed = edited(&without_line(&base, "Multiply"), &[("+ gold", "+ 1")]);
    assert_conflict(&base, &removed, &edited(&base, &[("+ GetGameTime()", "+ gold")]), "uses the node `gold`", 2);
    let local = (r#"["Result: Float"],"#, r#"["Result: Float"], locals: ["Temper: Mood"],"#);
    assert_edits_conflict(
        GUARD,
        &[local],
        &[("By + Health", "By + ToInt(Temper)")],
        "`Temper` would mean something else",
        2,
    );
    let swapped = (r#""Damage: Float = 1", "Push: Float""#, r#""Push: Float", "Damage: Float = 1""#);
    assert_edits_conflict(GUARD, &[swapped], &[("' + Health", "' + Hit(5).Damage")], "the arguments of `Hit`", 2);
}

#[test]
fn a_new_node_that_is_cut_off() {
    let bypassed = edited(CHEST, &[(r#""False": "creak""#, r#""False": "wait""#)]);
    assert_conflict(
        CHEST,
        &bypassed,
        &inserted("tip", "creak", "wait"),
        "node tip: with both sides' changes, no chain reaches it",
        3,
    );
}

#[test]
fn an_output_that_is_no_longer_set() {
    let base = edited(CHEST, &[(r#""PrintString", values: {"InString": "Creak"}"#, r#""Spawn Actor""#)]);
    assert_edits_conflict(
        &base,
        &[(r#""False": "creak""#, r#""False": "wait""#)],
        &[("+ GetGameTime()", "+ creak")],
        "`creak",
        2,
    );
}

#[test]
fn orders_that_cannot_both_hold() {
    let base = edited(GUARD, &[(r#""Angry"]"#, r#""Angry", "Sad"]"#)]);
    let [first, second] = [(r#""Calm", "Angry""#, r#""Angry", "Calm""#), (r#""Angry", "Sad""#, r#""Sad", "Angry""#)];
    assert_edits_conflict(&base, &[first], &[second], "different orders", 1);
}

#[test]
fn two_transitions_for_one_event() {
    let [first, second] = ["Idle", "Fight"].map(|to| format!(r#""Sleep": (transitions: [(to: "{to}", on: "Hurt")])"#));
    assert_edits_conflict(GUARD, &[(r#""Sleep": ()"#, &first)], &[(r#""Sleep": ()"#, &second)], "both sides added", 1);
}

#[test]
fn renames_that_cannot_be_followed() {
    assert_edits_conflict(CHEST, &[("bonus", "prize")], &[("bonus", "reward")], "ours renamed it to", 2);
    assert_conflict(CHEST, &CHEST.replace("shine", "glow"), &without_shine(), "the other removed it", 2);
    assert_conflict(
        CHEST,
        &CHEST.replace("shine", "glow"),
        &inserted("glow", "creak", "wait"),
        "gave that name to something else",
        4,
    );
}

#[test]
fn an_unrelated_variable_is_not_taken_for_a_rename() {
    let replaced: Edits = &[("Locked: Bool", "Lit: Bool"), (r#""Condition": "Locked""#, r#""Condition": "false""#)];
    assert_edits_conflict(CHEST, replaced, &[("+ GetGameTime()", "+ Locked")], "`Locked`", 2);
}

#[test]
fn links_that_form_a_loop_only_together() {
    let to_deny = [(", at: (1200, 0)", r#", then: "deny", at: (1200, 0)"#)];
    let to_shine = [(", at: (400, -150)", r#", then: "shine", at: (400, -150)"#)];
    assert_edits_conflict(CHEST, &to_deny, &to_shine, "in a loop that neither side has", 2);

    let looping = edited(CHEST, &[(", at: (1200, 0)", r#", then: "check", at: (1200, 0)"#)]);
    let (text, merged) = merge(CHEST, &looping, &inserted("sound", "wait", "pay"));
    assert_eq!(merged.marked, 0, "{text}");
}

//! Pairs of edits that merge.

use bpvm_merge::Three;

use crate::*;

/// Checks that the merge gives exactly `expected`, whichever side is ours.
#[track_caller]
fn assert_gives(base: &str, first: &str, second: &str, expected: &str) {
    for (ours, theirs) in [(first, second), (second, first)] {
        let (text, merged) = merge(base, ours, theirs);
        assert!(
            merged.marked == 0 && merged.by_lines.is_none(),
            "{:?} {:?}\n{text}",
            merged.conflicts,
            merged.by_lines
        );
        assert!(text == expected, "got\n{text}\nexpected\n{expected}");
    }
    assert_compiles(expected);
}

/// Checks that the merge is what making the first edits in the result of the second gives.
#[track_caller]
fn assert_both(base: &str, first: Edits<'_>, second: Edits<'_>) {
    let theirs = edited(base, second);
    assert_gives(base, &edited(base, first), &theirs, &edited(&theirs, first));
}

#[test]
fn edits_on_one_line_merge() {
    assert_both(CHEST, &[("1.0}", "2.5}")], &[("at: (600, 0)", "at: (640, 16)")]);
    assert_both(CHEST, &[(r#"{"B": 2}"#, r#"{"B": 3}"#)], &[(r#""A": "Gold""#, r#""A": "Gold + 1""#)]);
    assert_both(
        CHEST,
        &[(r#"values: {"Duration": 1.0}"#, r#"wires: {"Duration": "Gold"}"#)],
        &[("(600, 0)", "(1, 1), comment: \"Hm\"")],
    );
    assert_both(CHEST, &[("Gold: Int", "Gold: Float")], &[("= 10", "= 25")]);
}

#[test]
fn lines_of_one_default_merge() {
    assert_both(GUARD, &[("  1,\n", "  7,\n")], &[("  3\n", "  3, 4\n")]);
}

#[test]
fn then_and_exec_are_one_link() {
    let respelled = edited(CHEST, &[(r#"then: "pay""#, r#"exec: {"Completed": "pay"}"#)]);
    let relinked = edited(CHEST, &[(r#"then: "pay""#, r#"then: "shine""#)]);
    assert_gives(CHEST, &respelled, &relinked, &relinked);
}

#[test]
fn a_section_that_one_side_drops_keeps_what_the_other_adds() {
    let base = r#"(version: 1, blueprints: {"A": (variables: ["X: Int"], help: "a")})"#;
    let dropped = edited(base, &[(r#"variables: ["X: Int"], "#, "")]);
    let extended = edited(base, &[(r#""X: Int""#, r#""X: Int", "Y: Bool""#)]);
    assert_gives(base, &dropped, &extended, &edited(base, &[("X: Int", "Y: Bool")]));
}

#[test]
fn additions_at_one_place_come_in_turn() {
    let add = |text: &str, name: &str| {
        edited(text, &[("false\",\n", &format!("false\",\n                \"{name}: Int\", // {name}.\n"))])
    };
    assert_eq!(merge(CHEST, &add(CHEST, "A"), &add(CHEST, "B")).0, add(&add(CHEST, "B"), "A"));
    assert_both(
        GUARD,
        &[("(time: 0, value: 0)", "(time: 0, value: 0), (time: 1, value: 5)")],
        &[("(time: 4,", "(time: 2, value: 7), (time: 4,")],
    );
}

#[test]
fn a_transition_is_followed_through_its_edits() {
    assert_both(GUARD, &[("after: 9.0", "after: 4.0")], &[(r#"to: "Sleep""#, r#"to: "Fight""#)]);
}

#[test]
fn an_order_merges_with_an_edit() {
    assert_both(GUARD, &[(r#"["Calm", "Angry""#, r#"["Angry", "Calm""#)], &[(r#""Angry"]"#, r#""Angry", "Sad"]"#)]);
    let line = CHEST.lines().find(|line| line.contains("\"deny\": ")).unwrap().trim().trim_end_matches(',');
    let moved = with_node(&without_line(CHEST, line), "done", line);
    let edit: Edits = &[("\"Locked\"}, at: (400, -150)),", "\"Shut\"}, at: (400, -150)), // Why?")];
    assert_gives(CHEST, &moved, &edited(CHEST, edit), &edited(&moved, edit));
}

#[test]
fn moves_never_stop_a_merge() {
    let [ours, theirs] = ["(1, 1)", "(2, 2)"].map(|at| edited(CHEST, &[("(600, 0)", at)]));
    assert_eq!(merge(CHEST, &ours, &theirs).0, ours);
    let removed = edited(&without_line(CHEST, "\"deny\": "), &[(r#""True": "deny", "#, "")]);
    assert_gives(CHEST, &removed, &edited(CHEST, &[("(400, -150)", "(0, 9)")]), &removed);
    let cut = edited(CHEST, &[(r#", then: "done""#, "")]);
    assert_gives(CHEST, &cut, &edited(CHEST, &[("(1000, 0)", r#"(1000, 0), reroutes: {"Then": [(1, 2)]}"#)]), &cut);
}

#[test]
fn both_sides_comments_stay() {
    assert_both(
        CHEST,
        &[("level design", "audio"), ("(0, 0)),", "(0, 0)), // Starts.")],
        &[("// Paying out.", "// Paying.\n                // In gold.")],
    );
    assert_both(CHEST, &[("1.0}", "2.0}")], &[("(600, 0)),", "(600, 0)), // Too long?")]);
    let (text, _) =
        merge(CHEST, &edited(CHEST, &[("(0, 0)", "(0, /* up */ 0)")]), &edited(CHEST, &[("(0, 0)", "(5, 5)")]));
    assert!(text.contains("/* up */") && text.contains("(5, 5)"), "{text}");
}

#[test]
fn new_uses_follow_a_rename_and_text_does_not() {
    let uses =
        edited(CHEST, &[(r#"values: {"InString": "Creak"}"#, r#"wires: {"InString": "'bonus Gold' + bonus * Gold"}"#)]);
    for was in ["", r#"was: "bonus", "#] {
        let rename: Edits = &[(r#""bonus": ("#, &format!(r#""reward": ({was}"#)), ("+ bonus", "+ reward")];
        assert_gives(CHEST, &edited(CHEST, rename), &uses, &edited(&uses, rename));
    }
    for was in ["", r#" was: {"Coins": "Gold"},"#] {
        let rename: Edits =
            &[("Gold: ", "Coins: "), ("Gold\"}", "Coins\"}"), ("\"Chest\": (", &format!("\"Chest\": ({was}"))];
        let expected = formatted(&edited(&uses, rename));
        let [base, first, second] = [CHEST, &edited(CHEST, rename), &uses].map(formatted);
        assert_gives(&base, &first, &second, &expected);
    }
}

#[test]
fn every_kind_of_name_is_followed() {
    let more = r#""rage": (node: "Set Temper", values: {"Value": "Angry"}, then: "again"),
                "again": (node: "Hurt", wires: {"Damage": "Scale(hurt.Damage) + Hit(1, 2).Push"}, then: "go"),
                "go": (node: "GoToBrainState", wires: {"State": "Temper == Mood.Angry ? GuardBrain.Fight : GuardBrain.Idle"})"#;
    let uses: Edits =
        &[(r#""rage": (node: "Set Temper", values: {"Value": "Angry"})"#, more), ("Amount * By", "Amount * By * By")];
    for rename in [
        ("Scale", "Grow"),
        ("Hurt", "Harm"),
        ("Angry", "Cross"),
        ("Mood", "Feeling"),
        ("Fight", "Duel"),
        ("Brain", "Mind"),
        ("Guard", "Watch"),
        ("By", "Times"),
        ("hurt", "ouch"),
    ] {
        assert_both(GUARD, &[rename], uses);
    }
    assert_both(
        GUARD,
        &[("Push", "Shove"), ("    version: 1,\n", "    version: 1,\n    was: {\"Hit.Shove\": \"Push\"},\n")],
        uses,
    );
}

#[test]
fn each_side_may_rename() {
    assert_both(GUARD, &[("Scale", "Grow")], &[("Amount", "Size"), ("hurt", "ouch")]);
}

#[test]
fn a_rename_in_an_import_is_followed() {
    let import = r#"(version: 1, blueprints: {"Foe": (variables: ["Power: Int"], was: {"Power": "Strength"})})"#;
    let base =
        r#"(version: 1, imports: ["foe.ron"], blueprints: {"Rat": (parent: "Foe", defaults: {"Strength": "1"})})"#;
    let theirs = edited(base, &[(r#""1"})"#, r#""2"}), "Bat": (parent: "Foe", defaults: {"Strength": "3"})"#)]);
    let files = Three { base, ours: &base.replace("Strength", "Power"), theirs: &theirs }
        .map(str::as_bytes)
        .map(<[u8]>::to_vec);
    let merged = with_program(&[("foe.ron", import)], |program| {
        bpvm_merge::merge(files.as_ref().map(Vec::as_slice), program, 7)
    });
    assert_eq!(String::from_utf8(merged.bytes).unwrap(), theirs.replace("Strength", "Power"));
}

#[test]
fn mistakes_that_a_side_has_do_not_stop_a_merge() {
    let base =
        edited(CHEST, &[("version: 1,", r#"version: 1, imports: ["missing.ron"],"#), ("GetGameTime", "Unknown")]);
    let (text, merged) = merge(&base, &edited(&base, &[("1.0", "2.0")]), &edited(&base, &[("Multiply", "Nothing")]));
    assert_eq!((merged.marked, text), (0, edited(&base, &[("1.0", "2.0"), ("Multiply", "Nothing")])));
}

#[test]
fn a_rename_is_followed_into_a_node_that_the_compiler_does_not_know() {
    let rename = |text: &str| edited(text, &[("shine", "glow"), ("Gold: ", "Coins: "), ("Gold\"}", "Coins\"}")]);
    let hosted = (
        r#""PrintString", values: {"InString": "Locked"}"#,
        r#""Announce", then: "shine", wires: {"Text": "'Gold' + Gold"}"#,
    );
    let ours = edited(CHEST, &[hosted]);
    assert_eq!(merge(CHEST, &ours, &rename(CHEST)).0, rename(&ours));
}

#[test]
fn our_encoding_and_line_ends_stay() {
    let windows = |text: &str| {
        format!("\u{FEFF}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    let add = |text: &str| with_node(text, "done", r#""größe": (node: "Event Tick")"#);
    let ours = edited(CHEST, &[("1.0", "2.0")]);
    assert_eq!(merge_bytes(CHEST.as_bytes(), &windows(&ours), add(CHEST).as_bytes()).bytes, windows(&add(&ours)));
}

#[test]
fn a_file_that_both_sides_add_merges() {
    let file = |blueprints: &str| format!("(version: 1, blueprints: {{{blueprints}}})");
    assert_eq!(merge("", &file(r#""A": ()"#), &file(r#""B": ()"#)).0, file(r#""A": (), "B": ()"#));
}

#[test]
fn what_is_no_graph_merges_by_lines() {
    for base in
        ["(\n    width: 1,\n    title: \"\",\n    height: 2,\n)\n", "(\n    version: 1\n    imports: [],\n    x: 2,\n"]
    {
        let (text, merged) = merge(base, &base.replace('1', "3"), &base.replace('2', "4"));
        assert_eq!((text, merged.marked), (base.replace('1', "3").replace('2', "4"), 0));
        assert!(merged.by_lines.is_some());
        assert_eq!(merge(base, &base.replace('2', "5"), &base.replace('2', "4")).1.marked, 1);
    }
}

#[test]
fn a_new_comment_on_a_deleted_node_does_not_join_another_s_line() {
    let deleted = edited(&without_line(CHEST, "\"done\":"), &[(r#"then: "done", "#, "")]);
    let noted = edited(CHEST, &[("(1200, 0)),", "(1200, 0)), // The end.")]);
    for (ours, theirs) in [(&deleted, &noted), (&noted, &deleted)] {
        let (text, _) = merge(CHEST, ours, theirs);
        assert!(text.lines().any(|line| line.trim() == "// The end."), "{text}");
    }
}

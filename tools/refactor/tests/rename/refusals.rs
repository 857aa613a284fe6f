//! The renames that are refused, and why.

use crate::{SAMPLER, rename, rename_in};

const TRAPS: &str = r#"(version: 1,
    externs: (events: {"Hit": ["Force: Float"]}, classes: {"Pawn": (variables: ["Speed: Float"])}),
    constants: ["Limit: Int = 1"],
    structs: {"S": ["F: Int"], "T": ["F: Int"]},
    macros: {"Peek": (inputs: ["Of: Wildcard"], outputs: ["It: Int"], graph: {
        "in": (node: "Inputs"), "out": (node: "Outputs", wires: {"It": "Of.F"}),
    })},
    blueprints: {
        "A": (variables: ["N: Int", "B: Int"], functions: {
            "Sum": (pure: true, inputs: ["Step: Int"], outputs: ["R: Int"], graph: {
                "in": (node: "Entry", then: "out"),
                "out": (node: "Return", wires: {"R": "Max(N + Step + Limit, Peek(S()) + Peek(T()))"}),
            }),
            "Both": (pure: true, inputs: ["X: Int", "Y: Int"], outputs: ["R: Int"], graph: {"in": (node: "Entry")}),
            "Rest": (graph: {"in": (node: "Entry")}),
        }, graph: {"hit": (node: "Event Hit")}),
        "B": (parent: "A", functions: {"Nap": (graph: {"in": (node: "Entry")})}),
    },
)"#;

#[test]
fn each_refusal_names_its_cause() {
    let traps = [
        ("A.N", "Step"),
        ("A.N", "Limit"),
        ("Limit", "N"),
        ("A.Both", "Max"),
        ("B.Nap", "Rest"),
        ("A.N", "B"),
        ("A.N", "hit"),
        ("A.B", "A"),
        ("S.F", "G"),
        ("A.Hit", "Struck"),
        ("A.Hit.Force", "Power"),
        ("Pawn.Speed", "Pace"),
        ("Max", "Most"),
        ("A.N", "2nd"),
        ("A.N", "A.M"),
        ("A.hit", "Self"),
        ("A.N", "N"),
        ("A.Summ", "X"),
        ("Step", "X"),
        ("", "X"),
    ];
    let of_sampler = [("Guard.BeginPlay", "Start"), ("GuardBrain", "X"), ("Yard.Boss", "X"), ("Mood.Angry", "Default")];
    let refusals = traps.map(|(old, new)| (old, new, rename(TRAPS, old, new).unwrap_err())).into_iter();
    let refusals = refusals.chain(of_sampler.map(|(old, new)| (old, new, rename_in(&SAMPLER, old, new).unwrap_err())));
    let spelled = refusals.map(|(old, new, refusal)| {
        let mistakes = refusal.mistakes.iter().flat_map(|all| all.iter()).map(|each| format!("\n    {}", each.message));
        format!("{old} -> {new}: {}{}", refusal.message, String::from_iter(mistakes))
    });
    insta::assert_snapshot!(Vec::from_iter(spelled).join("\n"));
}

#[test]
fn a_mistake_stops_only_a_rename_whose_name_it_may_hide() {
    let text = r#"(version: 1, blueprints: {"A": (variables: ["Seen: Int", "Other: Int"], graph: {
        "bad": (node: "Nonsense", wires: {"Pin": "Seen + 1"}),
    })})"#;
    assert!(rename(text, "A.Other", "Another").unwrap().contains(r#""Another: Int""#));
    let refusal = rename(text, "A.Seen", "Saw").unwrap_err();
    assert_eq!(refusal.message, "correct the mistakes first, since they may hide what `Seen` means (a.ron:2:51)");
}

#[test]
fn a_mistake_makes_no_use_of_text_or_a_note() {
    let program = |wire: &str| {
        format!(
            r#"(version: 1, blueprints: {{"A": (help: "Seen", variables: ["Seen: Int", "S: String = 'Seen'"], graph: {{
                "bad": (node: "Nonsense", wires: {{"Pin": "{wire}"}}, comment: "Seen"),
            }})}})"#
        )
    };
    assert!(rename(&program("'Seen ' + S"), "A.Seen", "Saw").unwrap().contains("'Seen ' + S"));
    for wire in ["'Seen ' + Seen", "'a + Seen + 'b'"] {
        assert!(rename(&program(wire), "A.Seen", "Saw").unwrap_err().message.starts_with("correct the mistakes"));
    }
}

#[test]
fn the_rows_of_a_table_keep_their_names() {
    let text =
        r#"(version: 1, structs: {"S": ["Price: Int", "Name: String"]}, tables: {"T": (row: "S", file: "t.csv")})"#;
    let sheet = ("t.csv", "Price,Name\n1,Sword\n");
    let refusal = rename_in(&[("a.ron", text), sheet], "S.Name", "Title").unwrap_err();
    assert!(refusal.message.contains("another column would name the rows of the table `T`"), "{refusal}");
    let keyed = text.replace("file:", "key: \"Name\", file:");
    assert!(rename_in(&[("a.ron", &keyed), sheet], "S.Name", "Title").unwrap()[0].contains("key: \"Title\""));
}

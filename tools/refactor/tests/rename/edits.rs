//! What a rename changes, and what it leaves.

use bpvm_refactor::Workspace;
use bpvm_vm::catalog::Catalog;

use crate::{SAMPLER, rename, rename_in};

#[test]
fn text_that_only_looks_alike_is_left() {
    let program = |name: &str, loose: &str, was: &str| {
        format!(
            r#"(version: 1, structs: {{"S": ["Health: Int"]}}, blueprints: {{ // Health
            "B": (variables: ["Health: Int"]),
            "A": (variables: ["{name}: Int", "s: S", "b: B"], graph: {{
                "say": (node: "PrintString", wires: {{"InString": "'Health\\n' + {loose} + s.Health + b.Health + Self.{name}"}}),
                "raw": (node: r"Set {name}", wires: {{"Value": r"{name} + {name}"}}),
                "word": (node: "PrintString", values: {{"InString": "Health"}}, comment: "Health"),
            }}{was}),
        }})"#
        )
    };
    let renamed = rename(&program("Health", "health", ""), "A.Health", "Größe").unwrap();
    assert_eq!(renamed, program("Größe", "Größe", r#", was: {"Größe": "Health"}"#));
}

#[test]
fn was_grows_and_forgets_a_name_that_comes_back() {
    let variable = |name: &str, was: &str| {
        format!(r#"(version: 1, blueprints: {{"A": (variables: ["{name}: Int"], was: {{"{name}": {was}}})}})"#)
    };
    let node = |name: &str, was: &str| {
        format!(r#"(version: 1, blueprints: {{"A": (graph: {{"{name}": (node: "Delay", was: {was})}})}})"#)
    };
    for (before, new, after) in [
        (r#""X""#, "Z", r#"["Y", "X"]"#),
        (r#"["X", "W"]"#, "Z", r#"["Y", "X", "W"]"#),
        (r#""X""#, "X", r#""Y""#),
        (r#"["X", "W"]"#, "X", r#"["Y", "W"]"#),
        (r#"["X", "W"]"#, "W", r#"["Y", "X"]"#),
    ] {
        assert_eq!(rename(&variable("Y", before), "A.Y", new).unwrap(), variable(new, after));
        assert_eq!(rename(&node("Y", before), "A.graph.Y", new).unwrap(), node(new, after));
    }
}

#[test]
fn the_keys_of_its_parts_follow_an_owner() {
    let before = r#"(version: 1, structs: {"S": ["F: Int"]}, was: {"S.F": "E"}, details: {"S.F": (min: 0)})"#;
    let after = r#"(version: 1, structs: {"T": ["F: Int"]}, was: {"T.F": "E", "T": "S"}, details: {"T.F": (min: 0)})"#;
    assert_eq!(rename(before, "S", "T").unwrap(), after);
}

#[test]
fn an_entry_for_two_members_is_split() {
    let program = |name: &str, entries: &str| {
        let function = r#"functions: {"Open": (graph: {"in": (node: "Entry")})}"#;
        format!(r#"(version: 1, blueprints: {{"A": (variables: ["{name}: Bool"], {function}, {entries})}})"#)
    };
    let before = program("Open", r#"was: {"Open": "Ajar"}, details: {"Open": (help: "?")}"#);
    let after =
        r#"was: {"Open": "Ajar", "IsOpen": ["Open", "Ajar"]}, details: {"Open": (help: "?"), "IsOpen": (help: "?")}"#;
    assert_eq!(rename(&before, "A.variable:Open", "IsOpen").unwrap(), program("IsOpen", after));
    let refusal = rename(&before, "A.Open", "IsOpen").unwrap_err();
    assert_eq!(refusal.message, "`A.Open` names several things; write `A.variable:Open` or `A.function:Open`");
}

#[test]
fn a_family_is_renamed_from_any_member_and_in_every_program() {
    let files = |name: &str, [of_base, of_interface]: [&str; 2]| {
        let body = format!(r#"functions: {{"{name}": (graph: {{"in": (node: "Entry")}})}}"#);
        [
            format!(r#"(version: 1, blueprints: {{"Base": ({body}{of_base}), "Child": (parent: "Base", {body})}})"#),
            format!(r#"(version: 1, interfaces: {{"I": {{"{name}": ()}}}}{of_interface})"#),
            r#"(version: 1, imports: ["a.ron", "b.ron"], blueprints: {"Both": (parent: "Base", implements: ["I"])})"#
                .to_owned(),
            format!(r#"(version: 1, imports: ["b.ron"], blueprints: {{"Other": (implements: ["I"], {body})}})"#),
        ]
    };
    let before = files("Use", ["", ""]);
    let named: Vec<_> =
        ["a.ron", "b.ron", "c.ron", "d.ron"].into_iter().zip(before.iter().map(String::as_str)).collect();
    let after = files("Work", [r#", was: {"Work": "Use"}"#, r#", was: {"I.Work": "Use"}"#]);
    assert_eq!(rename_in(&named, "Child.Use", "Work").unwrap(), after);
}

#[test]
fn names_that_are_made_from_a_machines_follow_it() {
    let renamed = rename_in(&SAMPLER, "Guard.Brain", "Mind").unwrap().remove(0);
    let kept = renamed.replace(r#"was: {"Mind": "Brain", "GoToMindState": "GoToBrainState"},"#, "");
    assert!(!kept.contains("Brain") && kept.contains("IsInMindState(GuardMind.Aim)"), "{renamed}");
}

#[test]
fn a_spreadsheet_is_edited_in_its_headings_and_cells() {
    let sheet = |old, new| rename_in(&SAMPLER, old, new).unwrap().remove(1);
    assert_eq!(sheet("Item.MaxStack", "Most"), SAMPLER[1].1.replace("Max Stack", "Most"));
    assert_eq!(sheet("Mood.Angry", "Mad"), SAMPLER[1].1.replace("Angry", "Mad").replace("\nMad", "\nAngry"));
    assert_eq!(sheet("Mood", "Spirit"), SAMPLER[1].1.replace("Mood::", "Spirit::"));
}

#[test]
fn a_file_keeps_its_encoding_and_line_ends() {
    let text = |name: &str, was: &str| format!("(\n\tversion: 1, // Ä\n\tenums: {{\"{name}\": [\"A\"]}},{was}\n)");
    let forms: [fn(String) -> Vec<u8>; 3] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for saved in forms {
        let files = [("a.ron", saved(text("Tür", "")))];
        let (catalog, mut loader) = (Catalog::standard(), files.as_slice());
        let mut workspace = Workspace::load(&["a.ron".to_owned()], &[], &catalog, &mut loader).unwrap();
        let target = workspace.at("a.ron", text("Tür", "").find("Tür").unwrap()).unwrap();
        let rename = workspace.rename(target, "Tor").unwrap();
        assert_eq!(rename.files[0].bytes(), saved(text("Tor", "\n\twas: {\"Tor\": \"Tür\"},")));
    }
}

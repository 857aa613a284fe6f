//! Edits of variables and of their types, under a waiting `Delay`.

use crate::saving::edit::assert_edit;

/// A `Main` that sets each variable, given as a declaration and a value, then waits, and then prints `shown`.
fn holding(variables: &[(&str, &str)], shown: &str) -> String {
    let declared: Vec<_> = variables.iter().map(|(declaration, _)| format!(r#""{declaration}""#)).collect();
    let set = |(index, (declaration, value)): (usize, &(&str, &str))| {
        let name = declaration.split(':').next().unwrap();
        format!(r#""n{index}": (node: "Set {name}", wires: {{"Value": "{value}"}}, then: "n{}"),"#, index + 1)
    };
    format!(
        r#"(version: 1,
        enums: {{"Mood": ["Calm", "Angry", "Asleep"]}},
        structs: {{"Hit": ["Damage: Int", "Kind: String"]}},
        blueprints: {{"Base": (), "Main": (parent: "Base", variables: [{}], was: {{}}, graph: {{
            "begin": (node: "Event BeginPlay", then: "n0"), {}
            "n{}": (node: "Delay", values: {{"Duration": 1}}, then: "say"),
            "say": (node: "PrintString", wires: {{"InString": "{shown}"}}),
        }})}})"#,
        declared.join(", "),
        variables.iter().enumerate().map(set).collect::<String>(),
        variables.len(),
    )
}

fn purse() -> String {
    holding(&[("Gold: Int", "5"), ("Keys: Int", "2")], "[Gold, Keys]")
}

/// The variable `It` changes its type. What was assigned to it need not fit the new one.
#[track_caller]
fn assert_retyped(old: &str, value: &str, new: &str, changes: &[&str], shown: &str) {
    let (old, new) = (format!("It: {old}"), format!("It: {new}"));
    assert_edit(
        &holding(&[(&old, value)], "It"),
        &[(&old, &new), (&format!(r#""{value}""#), r#""It""#)],
        changes,
        &[shown],
    );
}

#[test]
fn a_new_variable_starts_at_its_default() {
    let edits = [(r#"["Gold"#, r#"["Luck: Int = 7", "Gold"#), ("Keys]", "Keys, Luck]")];
    assert_edit(&purse(), &edits, &["kept: `Main.Luck`: it is new, and starts at its default"], &["[5, 2, 7]"]);
}

#[test]
fn a_new_default_changes_no_variable_that_a_graph_writes() {
    assert_edit(&holding(&[("Gold: Int", "0")], "Gold"), &[("Gold: Int", "Gold: Int = 9")], &[], &["0"]);
}

#[test]
fn a_removed_variable_is_lost() {
    let edits = [(r#""Gold: Int", "#, ""), ("Set Gold", "Set Keys"), ("[Gold, ", "[")];
    assert_edit(&purse(), &edits, &["lost: `Main.Gold`: its value is dropped, because the variable is gone"], &["[2]"]);
}

#[test]
fn variables_may_be_reordered() {
    assert_edit(&purse(), &[(r#""Gold: Int", "Keys: Int""#, r#""Keys: Int", "Gold: Int""#)], &[], &["[5, 2]"]);
}

#[test]
fn a_variable_may_move_to_the_parent() {
    let edits = [(r#""Gold: Int", "#, ""), (r#""Base": ()"#, r#""Base": (variables: ["Gold: Int"])"#)];
    assert_edit(&purse(), &edits, &[], &["[5, 2]"]);
}

#[test]
fn a_renamed_variable_is_followed_only_with_was() {
    assert_edit(
        &purse(),
        &[("Gold", "Coins")],
        &[
            "kept: `Main.Coins`: it is new, and starts at its default",
            "lost: `Main.Gold`: its value is dropped, because the variable is gone",
        ],
        &["[0, 2]"],
    );
    assert_edit(&purse(), &[("Gold", "Coins"), ("was: {}", r#"was: {"Coins": "Gold"}"#)], &[], &["[5, 2]"]);
}

#[test]
fn variables_may_swap_names() {
    assert_edit(&purse(), &[("was: {}", r#"was: {"Gold": "Keys", "Keys": "Gold"}"#)], &[], &["[2, 5]"]);
}

#[test]
fn a_former_name_may_be_used_for_a_new_variable() {
    let edits = [
        (r#""Gold: Int""#, r#""Gold: Int = 1", "Coins: Int""#),
        ("was: {}", r#"was: {"Coins": "Gold"}"#),
        ("Keys]", "Coins]"),
    ];
    assert_edit(&purse(), &edits, &["kept: `Main.Gold`: it is new, and starts at its default"], &["[1, 5]"]);
}

#[test]
fn a_renamed_variable_takes_its_name_from_the_one_that_had_it() {
    let edits = [(r#""Gold: Int", "#, ""), ("Gold", "Keys"), ("was: {}", r#"was: {"Keys": "Gold"}"#)];
    assert_edit(
        &purse(),
        &edits,
        &["lost: `Main.Keys`: its value is dropped, because the variable is gone"],
        &["[5, 5]"],
    );
}

#[test]
fn a_was_that_the_save_never_needed_changes_nothing() {
    assert_edit(&purse(), &[("was: {}", r#"was: {"Gold": "Coins", "Main": "Start"}"#)], &[], &["[5, 2]"]);
}

#[test]
fn numbers_widen() {
    assert_retyped("Int", "-3", "Int64", &[], "-3");
    assert_retyped("Int", "-3", "Float", &[], "-3.0");
    assert_retyped("Int64", "5000000000", "Float", &[], "5000000000.0");
    assert_retyped("Map<Int, Array<Int>>", "MakeMap(1, [2])", "Map<Float, Array<Float>>", &[], "{1.0: [2.0]}");
}

#[test]
fn a_byte_widens_and_an_int_becomes_the_nearest_byte() {
    assert_retyped("Array<Byte>", "[200]", "Array<Int>", &[], "[200]");
    assert_retyped("Byte", "200", "Float", &[], "200.0");
    assert_retyped("Array<Int>", "[0, 255]", "Array<Byte>", &[], "[0, 255]");
    let rounded = ["lost: `Main.It`: a value is rounded, because no integer of its new type equals it"];
    assert_retyped("Int", "256", "Byte", &rounded, "255");
}

#[test]
fn a_number_that_is_rounded_is_a_loss() {
    let rounded = ["lost: `Main.It`: a value is rounded, because no `Float` equals it"];
    assert_retyped("Int64", "9007199254740992", "Float", &[], "9007199254740992.0");
    assert_retyped("Int64", "9007199254740993", "Float", &rounded, "9007199254740992.0");
    assert_retyped("Array<Int64>", "[-9007199254740993]", "Array<Float>", &rounded, "[-9007199254740992.0]");
    assert_retyped("Int64", "9223372036854775807", "Float", &rounded, "9223372036854775808.0");
}

#[test]
fn a_text_that_reads_otherwise_as_a_name_is_a_loss() {
    let changed = ["lost: `Main.It`: a text is changed, because as a `Name` it reads `None`"];
    assert_retyped("String", "'None'", "Name", &[], "None");
    assert_retyped("String", "'none'", "Name", &changed, "None");
    assert_retyped("String", "''", "Name", &changed, "None");
    assert_retyped("Array<String>", "['a', 'NONE']", "Array<Name>", &changed, "[a, None]");
    assert_retyped("Name", "'none'", "String", &[], "None");
}

#[test]
fn any_other_change_of_type_resets_a_variable_to_its_default() {
    assert_retyped(
        "Float",
        "2.5",
        "Int = 4",
        &["lost: `Main.It`: a value is reset, because `Float` does not fit `Int`"],
        "4",
    );
    assert_retyped(
        "Int64",
        "3",
        "Int",
        &["lost: `Main.It`: a value is reset, because `Int64` does not fit `Int`"],
        "0",
    );
    assert_retyped(
        "Int",
        "3",
        "String = 'none'",
        &["lost: `Main.It`: a value is reset, because `Int` does not fit `String`"],
        "none",
    );
    assert_retyped(
        "Array<Int>",
        "[3]",
        "Set<Int>",
        &["lost: `Main.It`: a value is reset, because `Array<Int>` does not fit `Set<Int>`"],
        "[]",
    );
    assert_retyped(
        "Array<Float>",
        "[2.5]",
        "Array<Int> = [1, 2]",
        &["lost: `Main.It`: a value is reset, because `Array<Float>` does not fit `Array<Int>`"],
        "[1, 2]",
    );
}

#[test]
fn strings_and_names_convert_and_keys_that_become_one_are_lost() {
    assert_retyped("String", "'Axe'", "Name", &[], "Axe");
    assert_retyped("Name", "'Axe'", "String", &[], "Axe");
    assert_retyped(
        "Set<String>",
        "MakeSet('a', 'A', 'b')",
        "Set<Name>",
        &["lost: `Main.It`: an entry is dropped, because its key is now equal to another"],
        "[a, b]",
    );
}

#[test]
fn of_keys_that_become_one_the_last_value_stays() {
    let changes = ["lost: `Main.It`: an entry is dropped, because its key is now equal to another"];
    assert_retyped("Map<String, Int>", "MakeMap('a', 1, 'b', 2, 'A', 3)", "Map<Name, Int>", &changes, "{a: 3, b: 2}");
}

#[test]
fn objects_and_classes_are_kept_if_they_still_fit() {
    assert_retyped("Actor", "Self", "Base", &[], "Main_0");
    assert_retyped(
        "Array<Class<Actor>>",
        "[Class(Actor), Class(Main)]",
        "Array<Class<Base>>",
        &["lost: `Main.It`: a value is reset, because `Actor` is no `Base`"],
        "[None, Main]",
    );
}

#[test]
fn the_members_of_a_struct_match_by_name() {
    let graph = holding(&[("Blows: Array<Hit>", "[Hit(3, 'cut')]")], "Blows");
    let edit = |members| [(r#""Damage: Int", "Kind: String""#, members), ("[Hit(3, 'cut')]", "[]")];
    assert_edit(&graph, &edit(r#""Kind: Name", "Damage: Float""#), &[], &["[(Kind=cut, Damage=3.0)]"]);
    let added = edit(r#""Damage: Int", "Kind: String", "By: String = 'fate'""#);
    assert_edit(&graph, &added, &[], &["[(Damage=3, Kind=cut, By=fate)]"]);
    assert_edit(
        &graph,
        &edit(r#""Kind: String""#),
        &["lost: `Main.Blows`: a value is dropped, because `Hit.Damage` is gone"],
        &["[(Kind=cut)]"],
    );
    assert_edit(
        &graph,
        &edit(r#""Damage: Bool = true", "Kind: String""#),
        &["lost: `Main.Blows`: a value is reset, because `Int` does not fit `Bool`"],
        &["[(Damage=true, Kind=cut)]"],
    );
}

#[test]
fn a_renamed_struct_is_followed_if_it_has_all_the_old_members() {
    let graph = holding(&[("It: Hit", "Hit(3, 'cut')")], "It");
    assert_edit(&graph, &[("Hit", "Blow")], &[], &["(Damage=3, Kind=cut)"]);
    assert_edit(
        &graph,
        &[("Hit", "Blow"), ("Kind", "Sort")],
        &["lost: `Main.It`: a value is reset, because `Hit` does not fit `Blow`"],
        &["(Damage=0, Sort=)"],
    );
}

#[test]
fn the_variants_of_an_enum_match_by_name() {
    let graph = holding(&[("Moods: Array<Mood>", "[Mood.Angry, Mood.Calm]")], "Moods");
    let edit = |variants| [(r#""Calm", "Angry", "Asleep""#, variants), ("[Mood.Angry, Mood.Calm]", "[]")];
    assert_edit(&graph, &edit(r#""Glad", "Asleep", "Calm", "Angry""#), &[], &["[Angry, Calm]"]);
    assert_edit(&graph, &edit(r#""Angry", "Calm""#), &[], &["[Angry, Calm]"]);
    assert_edit(
        &graph,
        &edit(r#""Asleep", "Calm""#),
        &["lost: `Main.Moods`: a value is reset, because `Mood.Angry` is gone"],
        &["[Asleep, Calm]"],
    );
    assert_edit(
        &graph,
        &[(r#""Mood""#, r#""Temper""#), ("<Mood", "<Temper"), ("Mood.", "Temper.")],
        &[],
        &["[Angry, Calm]"],
    );
}

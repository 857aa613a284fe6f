//! What one file's declarations may hide in another, and what a rename may leave behind.

use bpvm::{Diagnostics, Library, Options, Output, Program, World};

use crate::api::assert_says;

/// Has the node `AddGold`, and the class `Pawn` with the method `Jump` and the property `Speed`.
const HOST: &str = r#"(version: 1, externs: (
    structs: {"Loot": ["Gold: Int"]},
    nodes: {"AddGold": (inputs: ["Sum: Int"])},
    classes: {"Pawn": (methods: {"Jump": ()}, properties: {"Speed": (type: "Float")})},
))"#;

const EMPTY: &str = r#"(graph: {"entry": (node: "Entry")})"#;

/// A pure function of two numbers that gives -1.
const MINUS_ONE: &str = r#"(pure: true, inputs: ["A: Int", "B: Int"], outputs: ["Result: Int"], graph: {
    "entry": (node: "Entry", then: "done"), "done": (node: "Return", values: {"Result": -1})})"#;

/// Each file is a path and its fields besides the version. The first is the main one.
fn compile(files: &[(&str, &str)]) -> Result<Program, Diagnostics> {
    let expand = |fields: &str| fields.replace("EMPTY", EMPTY).replace("MINUS_ONE", MINUS_ONE);
    let mut texts: Vec<_> =
        files.iter().map(|&(path, fields)| (path, format!("(version: 1, {})", expand(fields)))).collect();
    texts.push(("host.ron", HOST.to_owned()));
    let mut options = Options::default();
    options.externs.push("host.ron".to_owned());
    let mut catalog = bpvm_vm::catalog::Catalog::standard();
    catalog.host.stand_ins = true;
    bpvm_pipeline::compile(files[0].0, &mut texts.as_slice(), &catalog, &options).map(|compiled| compiled.program)
}

/// What an actor of the class `Main` prints as it begins.
fn printed(program: &Program) -> Vec<String> {
    let mut world = World::new(program);
    world.spawn(&mut (), "Main").unwrap();
    let line = |output| if let Output::Line { text, .. } = output { Some(text) } else { None };
    world.take_output().into_iter().filter_map(line).collect()
}

/// The fields of a blueprint `Main` that enters this node as it begins.
fn running(members: &str, node: &str) -> String {
    format!(r#""Main": ({members} graph: {{"begin": (node: "Event BeginPlay", then: "it"), "it": ({node})}})"#)
}

fn printing(members: &str, wire: &str) -> String {
    running(members, &format!(r#"node: "PrintString", wires: {{"InString": "{wire}"}}"#))
}

fn with_mod(base: &str, the_mod: &str) -> Result<Program, Diagnostics> {
    let all = r#"imports: ["game/base.ron", "mods/mod.ron"]"#;
    compile(&[("all.ron", all), ("game/base.ron", base), ("mods/mod.ron", the_mod)])
}

#[test]
fn a_file_hides_nothing_in_one_that_does_not_import_it() {
    let max = || printing("", "Max(3, 7)");
    let place = |node: &str| running(r#"parent: "Pawn","#, &format!(r#"node: "{node}""#));
    let declare = |variable: &str| format!(r#""Main": (variables: ["{variable}"])"#);
    let a_macro =
        r#"macros: {"ForLoop": (inputs: ["In: Exec"], graph: {"in": (node: "Inputs"), "out": (node: "Outputs")})}"#;
    let cases = [
        (max(), r#"functions: {"Max": MINUS_ONE}"#, "the standard node `Max` or the function `Max` of `mods/mod.ron`"),
        (max(), r#"functions: {"m_a_x": MINUS_ONE}"#, "the standard node `Max` or the function `m_a_x`"),
        (max(), r#"structs: {"Max": ["A: Int", "B: Int"]}"#, "the standard node `Max` or the struct `Max`"),
        (max(), r#"externs: (nodes: {"Max": (pure: true)})"#, "the standard node `Max` or the node `Max`"),
        (max(), r#"externs: (events: {"Max": []})"#, "the standard node `Max` or the event `Actor.Max`"),
        (place("ForLoop"), a_macro, "the standard node `ForLoop` or the macro `ForLoop`"),
        (place("Add Gold"), r#"functions: {"Add_Gold": EMPTY}"#, "the node `AddGold` of `host.ron` or the function"),
        (place("Jump"), r#"functions: {"Jump": EMPTY}"#, "the node `Pawn.Jump` of `host.ron` or the function `Jump`"),
        (place("Delay"), r#"externs: (classes: {"Pawn": (methods: {"Delay": ()})})"#, "or the node `Pawn.Delay`"),
        (
            place("Make Rotator").replace(r#", then: "it""#, ""),
            r#"structs: {"Rotator": []}"#,
            "the standard struct `Rotator` or the struct",
        ),
        (place("Cast Pawn"), r#"blueprints: {"Pawn": ()}"#, "the class `Pawn` of `host.ron` or the class `Pawn`"),
        (printing("", "Vector(1, 2)"), r#"functions: {"Vector": MINUS_ONE}"#, "the standard struct `Vector` or"),
        (printing("", "Vector(1, 2)"), r#"blueprints: {"Vector": ()}"#, "the standard struct `Vector` or the class"),
        (printing("", "Easing.EaseIn"), r#"enums: {"Easing": ["EaseIn"]}"#, "the standard enum `Easing` or the enum"),
        (declare("A: Int = Max(3, 7)"), r#"structs: {"Max": ["A: Int", "B: Int"]}"#, "the standard node `Max` or"),
        (declare("A: Array<Float>"), r#"enums: {"float": ["Up"]}"#, "the standard type `Float` or the enum `float`"),
        (declare("A: Loot"), r#"structs: {"Loot": []}"#, "the struct `Loot` of `host.ron` or the struct `Loot`"),
        (declare("A: Delegate"), r#"structs: {"Delegate": []}"#, "the standard type `Delegate` or the struct"),
    ];
    for (blueprint, the_mod, meanings) in cases {
        let base = format!("blueprints: {{{blueprint}}}");
        with_mod(&base, "").unwrap();
        let refusal = with_mod(&base, the_mod).expect_err(the_mod);
        assert_says(&refusal, meanings);
        assert_says(&refusal, r#"add "../mods/mod.ron" to `imports`"#);
    }
}

#[test]
fn an_exact_spelling_does_not_take_over_a_loose_match_of_another_file() {
    let base = format!(r#"functions: {{"BestOf": MINUS_ONE}}, blueprints: {{{}}}"#, printing("", "best_of(1, 2)"));
    let refusal = with_mod(&base, r#"functions: {"best_of": MINUS_ONE}"#).unwrap_err();
    assert_says(refusal, "the function `BestOf` of `game/base.ron` or the function `best_of` of `mods/mod.ron`");
}

#[test]
fn a_file_hides_where_it_is_imported_at_any_remove_and_the_main_file_everywhere() {
    let (function, user) =
        (r#"functions: {"Max": MINUS_ONE}"#, format!("blueprints: {{{}}}", printing("", "Max(3, 7)")));
    let through_a_cycle = compile(&[
        ("all.ron", r#"imports: ["base.ron"]"#),
        ("base.ron", &format!(r#"imports: ["kit.ron"], {user}"#)),
        ("kit.ron", r#"imports: ["base.ron", "mod.ron"]"#),
        ("mod.ron", function),
    ]);
    assert_eq!(printed(&through_a_cycle.unwrap()), ["-1"]);
    let from_main = compile(&[("main.ron", &format!(r#"imports: ["base.ron"], {function}"#)), ("base.ron", &user)]);
    assert_eq!(printed(&from_main.unwrap()), ["-1"]);
}

#[test]
fn a_name_that_hides_nothing_needs_no_import_and_the_standard_macros_keep_their_nodes() {
    let base = format!("blueprints: {{{}}}", printing("", "Worst(3, 7)"));
    assert_eq!(printed(&with_mod(&base, r#"functions: {"Worst": MINUS_ONE}"#).unwrap()), ["-1"]);
    let base = r#"blueprints: {"Main": (graph: {
        "begin": (node: "Event BeginPlay", then: "loop"),
        "loop":  (node: "ForLoop", values: {"LastIndex": 1}, exec: {"LoopBody": "say"}),
        "say":   (node: "PrintString", wires: {"InString": "loop.Index"}),
    })}"#;
    assert_eq!(printed(&with_mod(base, r#"functions: {"Branch": EMPTY, "Sequence": EMPTY}"#).unwrap()), ["0", "1"]);
}

#[test]
fn a_mod_may_repeat_an_extern_of_the_host_that_hides_a_standard_node() {
    let base = format!("(version: 1, blueprints: {{{}}})", printing("", "Abs(3)"));
    let the_mod =
        r#"(version: 1, externs: (nodes: {"Abs": (pure: true, inputs: ["A: Int"], outputs: ["ReturnValue: Int"])}))"#;
    let files = [("all.ron", r#"(version: 1, imports: ["a.ron", "b.ron"])"#), ("a.ron", &base), ("b.ron", the_mod)];
    let mut library = Library::<()>::new();
    library.pure("Abs", ["A"], |a: i32| a + 100);
    let compiled = bpvm::compile("all.ron", &mut files.as_slice(), &library, &Options::default());
    assert_eq!(printed(&compiled.unwrap().program), ["103"]);
}

#[test]
fn a_former_name_does_not_fall_to_the_host_unless_was_says_that_it_is_used_again() {
    let cases = [
        (r#"variables: ["Pace: Float"], was: {"Pace": "Speed", KEEP},"#, r#"node: "Get Speed""#, "Speed"),
        (r#"functions: {"Leap": EMPTY}, was: {"Leap": "Jump", KEEP},"#, r#"node: "Jump""#, "Jump"),
        (r#"functions: {"Earn": EMPTY}, was: {"Earn": "AddGold", KEEP},"#, r#"node: "AddGold""#, "AddGold"),
        (r#"was: {"Main": "Pawn", KEEP},"#, r#"node: "Jump""#, "Pawn"),
    ];
    for (members, node, old) in cases {
        let main = running(&format!(r#"parent: "Pawn", {members}"#), node).replace(r#", then: "it""#, "");
        let with = |entry: &str| compile(&[("a.ron", &format!("blueprints: {{{}}}", main.replace("KEEP", entry)))]);
        let entry = format!(r#""{old}": "{old}""#);
        let refusal = with("").expect_err(members);
        assert_says(&refusal, &format!("`{old}` has been renamed to"));
        assert_says(&refusal, &format!("add `{entry}` to `was`"));
        with(&entry).unwrap();
    }
}

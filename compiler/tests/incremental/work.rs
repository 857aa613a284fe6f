//! What each kind of edit redoes. Every result is also compared with that from scratch.

use bpvm_compiler::incremental::Work;

use crate::{Session, Texts};

const MAIN: &str = r#"(
    version: 1,
    imports: ["library.ron"],
    blueprints: {
        "Door": (
            variables: ["Count: Int"],
            graph: {
                "begin": (node: "Event BeginPlay", then: "greet"),
                "greet": (node: "PrintString", values: {"InString": "hello"}, then: "twice"),
                "twice": (node: "Announce"),
                "open": (node: "CustomEvent Open", params: ["ref By: Int"], then: "first"),
                "number": (node: "Number"),
                "first": (node: "Set Count", wires: {"Value": "number"}, then: "second"),
                "second": (node: "Set Count", wires: {"Value": "Count + number"}),
            },
        ),
        "Guard": (
            graph: {
                "begin": (node: "Event BeginPlay", then: "wait"),
                "wait": (node: "Delay", values: {"Duration": 1.0}, then: "say"),
                "say": (node: "PrintString", values: {"InString": "halt"}),
                "idle": (node: "PrintString"),
            },
            machines: {
                "Brain": (
                    states: {
                        "Asleep": (
                            graph: {
                                "enter": (node: "Event Enter", then: "snore"),
                                "snore": (node: "PrintString", values: {"InString": "zzz"}),
                            },
                            transitions: [(to: "Awake", after: 2.0)],
                        ),
                        "Awake": (),
                    },
                ),
            },
        ),
    },
)
"#;

const LIBRARY: &str = r#"(
    version: 1,
    constants: ["Limit: Int = 3"],
    functions: {
        "Number": (
            pure: true,
            outputs: ["Result: Int"],
            graph: {
                "in": (node: "Entry", then: "out"),
                "out": (node: "Return", wires: {"Result": "4 + 1"}),
            },
        ),
    },
    macros: {
        "Announce": (
            inputs: ["In: Exec"],
            graph: {
                "in": (node: "Inputs", then: "tell"),
                "tell": (node: "PrintString", values: {"InString": "news"}),
                "out": (node: "Outputs"),
            },
        ),
    },
)
"#;

fn start_with(main: &str) -> Session {
    let texts = [("main.ron", main), ("library.ron", LIBRARY)].map(|(path, text)| (path.to_owned(), text.to_owned()));
    let mut session = Session::new("main.ron", Texts(texts.into()));
    assert!(session.check().unwrap().1.is_from_scratch);
    session.compile().unwrap();
    session
}

impl Session {
    /// Replaces the one place that has `old`. Returns the diagnostics, and what finding them took.
    fn edit(&mut self, old: &str, new: &str) -> (String, Work) {
        let text = self.texts.0.values_mut().find(|text| text.contains(old)).unwrap();
        *text = text.replacen(old, new, 1);
        let (diagnostics, work) = self.check().unwrap();
        (diagnostics.to_string(), work)
    }

    /// How many graphs a reload checks, and how many functions it optimises. It always checks `Door`, which is the first to need a type.
    fn reload(&mut self) -> (usize, usize) {
        let (is_program, work) = self.compile().unwrap();
        assert!(is_program);
        (work.graphs_checked, work.functions_optimised)
    }
}

/// The work for one edited graph.
fn one(graphs_expanded: usize, graphs_linted: usize, graphs_lowered: usize) -> Work {
    Work { graphs_parsed: 1, graphs_checked: 1, graphs_expanded, graphs_linted, graphs_lowered, ..Work::default() }
}

#[test]
fn no_edit_is_no_work() {
    let mut session = start_with(MAIN);
    assert_eq!(session.check().unwrap().1, Work::default());
    assert_eq!(session.reload(), (1, 0));
}

#[test]
fn an_edit_of_an_event_graph_redoes_that_alone_however_the_file_is_saved() {
    for main in [MAIN.to_owned(), MAIN.replace('\n', "\r\n"), format!("\u{FEFF}{}", MAIN.replace("    ", "\t"))] {
        let mut session = start_with(&main);
        // This renumbers every later text and site, and moves every later warning.
        let added =
            "then: \"more\"),\n\n \"more\": (node: \"PrintString\", values: {\"InString\": \"ü\"}, then: \"twice\"";
        let (diagnostics, work) = session.edit("then: \"twice\"", added);
        assert!(diagnostics.contains("event-ref") && diagnostics.contains("unreachable-node"), "{diagnostics}");
        assert_eq!(work, one(1, 1, 1));
        assert_eq!(session.reload(), (1, 1));
    }
}

#[test]
fn an_edit_of_a_state_redoes_that_alone() {
    let mut session = start_with(MAIN);
    assert_eq!(session.edit("zzz", "zzzz").1, one(1, 1, 1));
    assert_eq!(session.reload().0, 1);
}

#[test]
fn an_edit_of_a_macro_redoes_its_users() {
    let mut session = start_with(MAIN);
    assert_eq!(session.edit("news", "old news").1, one(1, 1, 1));
    assert_eq!(session.reload(), (1, 1));
    assert!(
        session
            .edit(r#"(node: "PrintString", values: {"InString": "old news"})"#, r#"(node: "Announce")"#)
            .0
            .contains("contains itself")
    );
}

#[test]
fn a_caller_is_optimised_again_if_it_inlines_and_linted_again_if_effects_change() {
    let mut session = start_with(MAIN);
    assert_eq!(session.edit("4 + 1", "4 + 2").1, one(1, 1, 1));
    assert_eq!(session.reload(), (2, 2));
    let (diagnostics, work) = session.edit("4 + 2", "RandomInteger(4)");
    assert!(diagnostics.contains("repeated-pure"), "{diagnostics}");
    assert_eq!(work, one(1, 2, 1));
}

#[test]
fn a_mistake_that_only_lowering_finds_comes_and_goes() {
    let mut session = start_with(MAIN);
    let (diagnostics, work) =
        session.edit(r#""Set Count", wires: {"Value": "Count"#, r#""Set Limit", wires: {"Value": "Count"#);
    assert!(diagnostics.contains("changes the constant"), "{diagnostics}");
    assert_eq!(work, one(1, 0, 1));
    assert_eq!(session.edit("Set Limit", "Set Count").1, one(1, 1, 1));
}

#[test]
fn no_keystroke_of_a_new_node_starts_from_scratch() {
    let typed = r#""more": (node: "Set Count", wires: {"Value": "Count + 1"}, at: (1, 2)),"#;
    let mut session = start_with(MAIN);
    for end in 1..=typed.len() {
        let line = format!("{}\n                \"number\":", &typed[..end]);
        session.texts.0.insert("main.ron".to_owned(), MAIN.replace("\"number\":", &line));
        let (_, work) = session.check().unwrap();
        assert_eq!((work.is_from_scratch, work.graphs_checked), (false, 1), "after {}", &typed[..end]);
    }
}

#[test]
fn a_program_that_starts_with_a_syntax_error_is_followed_too() {
    let mut session = start_with(&MAIN.replace(r#""halt"}),"#, r#""halt"},"#));
    assert_eq!(session.edit("hello", "goodbye").1, one(1, 0, 0));
    assert!(!session.edit(r#""halt"},"#, r#""halt"}),"#).1.is_from_scratch);
}

#[test]
fn an_edit_of_a_declaration_starts_again_but_keeps_optimised_functions() {
    let mut session = start_with(MAIN);
    for (old, new) in [("ref By: Int", "By: Int"), ("CustomEvent Open", "CustomEvent Shut"), ("Int = 3", "Int = 4")] {
        assert!(session.edit(old, new).1.is_from_scratch);
        assert!(session.reload().1 <= 1, "after {new}");
    }
}

#[test]
fn what_edits_leave_behind_is_bounded() {
    // Each check of this graph makes a body for its macro, and takes a good part of what may pile up.
    let long = format!(r#""twice": (node: "ForLoop", wires: {{"LastIndex": "{}0"}})"#, " ".repeat(40_000));
    let mut session = start_with(&MAIN.replace(r#""twice": (node: "Announce")"#, &long));
    let graphs = |session: &Session| session.checker.look(|view| view.checked.graphs.len()).unwrap();
    let first = graphs(&session);
    for _ in 0..60 {
        session.edit("hello", "hello!");
        assert!(graphs(&session) < first + 25);
    }
}

//! Cost grows with the job: each change to a large value takes a few steps, and never a copy of the value.

use bpvm::{Event, Library, Options, Program, Value};

use crate::runaway::{call, programs, start};

const ROUNDS: i32 = 20_000;

const GRAPH: &str = r#"(version: 1,
    structs: {
        "Bag": ["Count: Int", "Items: Array<Int>", "Text: String = 'A '", "Seen: Set<Int>", "Named: Map<Int, Int>"],
        "Tree": ["Items: Array<Int>", "Children: Array<Tree>"],
    },
    blueprints: {"Main": (
        variables: [
            "Rows: Array<Array<Int>> = [[0], [0]]", "Cube: Array<Array<Array<Int>>> = [[[0]]]", "Items: Array<Int>",
            "Lists: Map<String, Array<Int>> = MakeMap('a', [0])", "Bags: Array<Bag> = [Bag()]", "Bag: Bag", "Text: String",
            "Texts: Array<String> = ['']", "Notes: Map<Int, String> = MakeMap(1, '')", "Other: Main", "Total: Int",
            "Forest: Array<Tree> = [Tree([0], [Tree([0], [Tree([0], [])])])]",
        ],
        functions: {
            "Put": (inputs: ["List: Array<Int>"], graph: {
                "entry": (node: "Entry", then: "add"), "add": (node: "ArrayAdd", wires: {"Array": "List", "Item": "1"}),
            }),
            "PutBoth": (inputs: ["A: Array<Int>", "B: Array<Int>"], graph: {
                "entry": (node: "Entry", then: "a"),
                "a": (node: "Put", wires: {"List": "A"}, then: "b"), "b": (node: "Put", wires: {"List": "B"}),
            }),
            "PutFirst": (inputs: ["Lists: Array<Array<Int>>"], graph: {
                "entry": (node: "Entry", then: "put"), "put": (node: "Put", wires: {"List": "Lists[0]"}),
            }),
            "PutAndLook": (inputs: ["List: Array<Int>"], graph: {
                "entry": (node: "Entry", then: "put"), "put": (node: "Put", wires: {"List": "List"}, then: "look"),
                "look": (node: "Set Total", wires: {"Value": "Length(Rows) + Rows[1][0]"}),
            }),
            "Fill": (inputs: ["ref Bag: Bag", "Key: Int"], graph: {
                "entry": (node: "Entry", then: "see"),
                "see":   (node: "SetAdd", wires: {"Set": "Bag.Seen", "Item": "Key"}, then: "name"),
                "name":  (node: "MapAdd", wires: {"Map": "Bag.Named", "Key": "Key", "Value": "1"}, then: "set"),
                "set":   (node: "Increment", wires: {"Value": "Bag.Named[Key / 2]"}),
            }),
            "Plant": (inputs: ["ref Tree: Tree"], graph: {
                "entry": (node: "Entry", then: "leaf"),
                "leaf":  (node: "Branch", wires: {"Condition": "IsEmpty(Tree.Children)"}, exec: {"True": "put", "False": "down"}),
                "put":   (node: "Put", wires: {"List": "Tree.Items"}),
                "down":  (node: "Plant", wires: {"Tree": "Tree.Children[0]"}),
            }),
            "Log": (inputs: ["ref Line: String"], graph: {
                "entry": (node: "Entry", then: "add"), "add": (node: "Set Line", wires: {"Value": "Line + 'a line' + '; '"}),
            }),
            "Word": (pure: true, outputs: ["Word: String"], graph: {
                "entry": (node: "Entry", then: "which"),
                "which": (node: "Branch", wires: {"Condition": "Total > 0"}, exec: {"True": "yes", "False": "no"}),
                "yes": (node: "Return", values: {"Word": "something"}), "no": (node: "Return", values: {"Word": "nothing"}),
            }),
            "Run": (inputs: ["Rounds: Int"], locals: ["Local: String", "LocalRows: Array<Array<Int>> = [[0]]"], graph: {
                "entry": (node: "Entry", then: "other"),
                "other": (node: "Set Other", wires: {"Value": "Self"}, then: "loop"),
                "loop":  (node: "ForLoop", wires: {"LastIndex": "Rounds - 1"}, exec: {"LoopBody": "body", "Completed": "done"}),
                "join":  (node: "Append", wires: {"A": "Text", "B": "'some words'"}),
                "body":  (BODY),
                "done":  (node: "Set Total", wires: {"Value": "SIZE"}),
            }),
        },
    )},
)"#;

/// In each tier, and with probes.
fn all_programs(text: &str) -> impl Iterator<Item = Program> {
    let mut options = Options::default();
    options.observable = true;
    let observed = bpvm::compile("test.ron", &mut [("test.ron", text)].as_slice(), &Library::new(), &options);
    programs(text).into_iter().chain([observed.unwrap_or_else(|error| panic!("{error}")).program])
}

/// That each round of the body takes at most so many steps, and that the size comes to this in the end.
#[track_caller]
fn assert_linear(body: &str, steps: u64, size: &str, expected: i32) {
    for program in all_programs(&GRAPH.replace("BODY", body).replace("SIZE", size)) {
        let (mut world, main) = start(&program, |settings| settings.max_steps = steps * ROUNDS as u64);
        world.observe(|_| ());
        assert_eq!(call(&mut world, main, "Run", &[ROUNDS.into()]), Ok(()), "{body}");
        assert_eq!(world.get(main, "Total"), Ok(Value::Int(expected)), "{body}");
        assert_eq!(world.drop_and_count_leaked_bytes(), 0, "{body}");
    }
}

#[test]
fn an_element_is_passed_by_reference() {
    for place in ["Rows[0]", "Cube[0][0]", "Lists['a']", "Other.Rows[1]", "LocalRows[0]", "Forest[0].Children[0].Items"]
    {
        let body = format!(r#"node: "Put", wires: {{"List": "{place}"}}"#);
        assert_linear(&body, 4, &format!("Length({place})"), ROUNDS + 1);
    }
}

#[test]
fn an_element_holds_a_string_a_set_or_a_map() {
    assert_linear(r#"node: "Log", wires: {"Line": "Texts[0]"}"#, 4, "Len(Texts[0])", ROUNDS * 8);
    assert_linear(r#"node: "Fill", wires: {"Bag": "Bags[0]", "Key": "loop.Index"}"#, 6, "Length(Bags[0].Seen)", ROUNDS);
}

#[test]
fn elements_are_passed_together_or_passed_on() {
    assert_linear(r#"node: "PutBoth", wires: {"A": "Rows[0]", "B": "Rows[1]"}"#, 8, "Length(Rows[1])", ROUNDS + 1);
    assert_linear(r#"node: "PutFirst", wires: {"Lists": "Cube[0]"}"#, 8, "Length(Cube[0][0])", ROUNDS + 1);
    let leaf = "Length(Forest[0].Children[0].Children[0].Items)";
    assert_linear(r#"node: "Plant", wires: {"Tree": "Forest[0]"}"#, 14, leaf, ROUNDS + 1);
}

#[test]
fn the_callee_looks_at_other_elements() {
    assert_linear(r#"node: "PutAndLook", wires: {"List": "Rows[0]"}"#, 6, "Length(Rows[0])", ROUNDS + 1);
}

#[test]
fn a_string_is_appended_to() {
    for place in ["Text", "Local", "Bag.Text", "Texts[0]", "Notes[1]", "Bags[0].Text", "Other.Text"] {
        let start = if place.starts_with("Bag") { 2 } else { 0 };
        let body = format!(r#"node: "Assign", wires: {{"Target": "{place}", "Value": "{place} + 'a' + Word() + 10"}}"#);
        assert_linear(&body, 4, &format!("Len({place})"), start + ROUNDS * 10);
    }
    assert_linear(r#"node: "Set Text", wires: {"Value": "join"}"#, 2, "Len(Text)", ROUNDS * 10);
    assert_linear(r#"node: "Log", wires: {"Line": "Text"}"#, 3, "Len(Text)", ROUNDS * 8);
}

#[test]
fn a_string_is_appended_to_in_one_arm_of_a_choice() {
    for place in ["Text", "Local", "Texts[0]", "Other.Text"] {
        for (value, len) in [
            ("loop.Index % 4 == 0 ? @ + 'some words' : @", ROUNDS / 4 * 10),
            ("loop.Index % 4 == 0 ? @ : @ + 'some' + ' words'", ROUNDS / 4 * 30),
            ("(loop.Index % 4 == 0 ? @ + 'some' : loop.Index % 4 == 1 ? @ + 'words' : @) + '..'", ROUNDS / 4 * 17),
            ("loop.Index == 9 ? 'anew' : @ + 'some words'", 4 + (ROUNDS - 10) * 10),
        ] {
            let value = value.replace('@', place);
            let body = format!(r#"node: "Assign", wires: {{"Target": "{place}", "Value": "{value}"}}"#);
            assert_linear(&body, 3, &format!("Len({place})"), len);
        }
    }
}

#[test]
fn a_container_is_changed_with_what_was_read_from_it() {
    for (place, start) in [("Items", 0), ("Bag.Items", 0), ("Rows[0]", 1), ("Other.Items", 0), ("Lists['a']", 1)] {
        let item = format!("Length({place}) + ArrayCapacity({place})");
        let body = format!(r#"node: "ArrayAdd", wires: {{"Array": "{place}", "Item": "{item}"}}"#);
        assert_linear(&body, 2, &format!("Length({place})"), start + ROUNDS);
    }
    let value = "ToInt(Contains(Bag.Named, 0)) + Length(Bag.Named)";
    let body = format!(r#"node: "MapAdd", wires: {{"Map": "Bag.Named", "Key": "loop.Index", "Value": "{value}"}}"#);
    assert_linear(&body, 2, "Length(Bag.Named)", ROUNDS);
}

#[test]
fn an_observer_sees_the_whole_of_a_string_that_grows_in_place() {
    let text = GRAPH.replace("BODY", r#"node: "Set Text", wires: {"Value": "join"}"#).replace("SIZE", "0");
    let (mut world, main) = start(&all_programs(&text).last().unwrap(), |_| ());
    let (sender, shown) = std::sync::mpsc::channel();
    world.observe(move |seen| {
        if let Event::Input { pin: "Value", value } = seen.event()
            && seen.node().is_some_and(|node| node.id() == "body")
        {
            sender.send(value.text(25)).unwrap();
        }
    });
    call(&mut world, main, "Run", &[3.into()]).unwrap();
    let expected = ["some words", "some wordssome words", "some wordssome wordssome …"];
    assert_eq!(shown.try_iter().collect::<Vec<_>>(), expected);
}

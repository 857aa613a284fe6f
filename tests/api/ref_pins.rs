//! Host nodes that change the places on their `ref` pins.

use bpvm::{Cx, Exit, Host, Library, Object, Program, Ticket, Value, Vector, World};

use super::{Game, Outcome, assert_says, compile, in_each_tier, library};
use crate::support::tiers::FAST;

fn changing() -> Library<Game> {
    let mut library = library();
    library.action("Bump", ["N", "By = 1"], |_: &Game, n: &mut i32, by: i32| *n += by);
    library.pure("Next", ["N"], |_: &Game, n: &mut i32| std::mem::replace(n, *n + 1));
    library.action("Shout", ["Text"], |_: &Game, text: &mut String| text.push('!'));
    library.action("Lift", ["By", "At"], |by: f64, at: &mut Vector| at.z += by);
    library.action("Pop", ["Items", "Count"], |_: &Game, items: &mut Vec<String>, count: &mut i32| {
        *count += 1;
        Exit(!items.is_empty(), items.pop().unwrap_or_default())
    });
    library.action("Fail", ["N"], |_: &Game, n: &mut i32| {
        *n = 99;
        Err::<(), _>("no")
    });
    library.action("Empty", ["N"], |cx: &mut Cx<Game>, n: &mut i32| {
        *n = 99;
        cx.set(cx.this().unwrap(), "List", Vec::<i32>::new())
    });
    library.class("Pawn", "Actor");
    library.action("Pawn.Count", ["N"], |_: Object, n: &mut i32| *n += 1);
    library.property("Pawn.Score", |game: &Game, _: Object| game.score);
    library.setter("Pawn.Score", |game: &mut Game, _: Object, score: i32| game.score = score);
    library
}

/// A blueprint whose function `Run` runs these nodes in turn.
fn running(nodes: &[&str]) -> String {
    let link = |index: usize| if index < nodes.len() { format!(r#", then: "n{index}""#) } else { String::new() };
    let nodes: String =
        (0..).zip(nodes).map(|(index, node)| format!(r#""n{index}": ({node}{}),"#, link(index + 1))).collect();
    format!(
        r#"structs: {{"Item": ["Name: String", "Count: Int"]}},
        blueprints: {{"Main": (
            parent: "Pawn",
            variables: ["N: Int = 5", "Text: String = 'hi'", "At: Vector", "List: Array<Int> = [1, 2]", "Counts: Map<String, Int>",
                "Items: Array<Item> = [Item('axe', 1)]", "Names: Array<String> = ['a', 'b']", "Other: Main", "All: Array<Main>"],
            functions: {{
                "Run": (locals: ["Local: Int = 7"], graph: {{"entry": (node: "Entry", then: "n0"), {nodes} }}),
                "Through": (inputs: ["ref Place: Int"], graph: {{
                    "entry": (node: "Entry", then: "bump"),
                    "bump":  (node: "Bump", wires: {{"N": "Place"}}),
                }}),
            }},
        )}}"#
    )
}

/// Runs the nodes, and then checks the text of an expression, and the first words of each warning.
fn assert_runs(nodes: &[&str], shown: &str, wanted: &str, warnings: &[&str]) -> Outcome {
    let log = format!(r#"node: "Log", wires: {{"Text": "{shown}"}}"#);
    in_each_tier(&changing(), &running(&[nodes, &[&log]].concat()), |stage| {
        let main = stage.spawn("Main");
        stage.call(main, "Run", &[])?;
        assert_eq!(stage.log(), [wanted]);
        let output = stage.output();
        assert_eq!(output.len(), warnings.len(), "{output:?}");
        output.iter().zip(warnings).for_each(|(line, part)| assert_says(line, part));
        Ok(())
    })
}

fn bump(place: &str) -> String {
    format!(r#"node: "Bump", wires: {{"N": "{place}"}}"#)
}

#[test]
fn every_kind_of_place_is_changed() -> Outcome {
    let own = r#"node: "Set Other", wires: {"Value": "Self"}"#;
    let places = [("N", 7), ("Local", 9), ("List[1]", 4), ("Items[0].Count", 3), ("Counts['new']", 2), ("Other.N", 7)];
    for (place, wanted) in places.into_iter().chain([("Other.List[0]", 3), ("Score", 2)]) {
        assert_runs(&[own, &bump(place), &bump(place)], place, &wanted.to_string(), &[])?;
    }
    assert_runs(&[r#"node: "Through", wires: {"Place": "List[0]"}"#], "List[0]", "2", &[])?;
    assert_runs(&[r#"node: "Lift", wires: {"At": "At", "By": "2.5"}"#], "At.Z", "2.5", &[])
}

#[test]
fn a_copy_of_a_string_is_not_changed_with_it() -> Outcome {
    let copy = r#"node: "Assign", wires: {"Target": "Items[0].Name", "Value": "Text"}"#;
    let shout = r#"node: "Shout", wires: {"Text": "Items[0].Name"}"#;
    assert_runs(&[copy, shout, shout], "Text + ' ' + Items[0].Name", "hi hi!!", &[])
}

#[test]
fn the_optimiser_neither_reuses_nor_hoists_what_is_changed() -> Outcome {
    let graph = r#"blueprints: {"Main": (variables: ["N: Int", "Sum: Int"], graph: {
        "begin": (node: "Event BeginPlay", then: "loop"),
        "loop":  (node: "ForLoop", values: {"FirstIndex": 1, "LastIndex": 1000}, exec: {"LoopBody": "take", "Completed": "log"}),
        "take":  (node: "Increment", wires: {"Value": "Sum", "Amount": "Next(N)"}, then: "add"),
        "add":   (node: "Increment", wires: {"Value": "Sum", "Amount": "N"}),
        "log":   (node: "Log", wires: {"Text": "N + ' ' + Sum"}),
        "tick":  (node: "Event Tick", then: "bump"),
        "bump":  (node: "Bump", wires: {"N": "N"}),
    })}"#;
    in_each_tier(&changing(), graph, |stage| {
        let all: Vec<Object> = (0..40).map(|_| stage.spawn("Main")).collect();
        assert_eq!(stage.log(), ["1000 1000000"; 40]);
        stage.tick();
        stage.tick();
        assert!(all.iter().all(|&main| stage.world.get::<i32>(main, "N") == Ok(1002)));
        Ok(())
    })
}

#[test]
fn exits_and_outputs_come_with_the_changes() -> Outcome {
    let graph = r#"blueprints: {"Main": (variables: ["Names: Array<String> = ['a', 'b']", "Tries: Int"], graph: {
        "begin": (node: "Event BeginPlay", then: "pop"),
        "pop":   (node: "Pop", wires: {"Items": "Names", "Count": "Tries"}, exec: {"True": "log", "False": "end"}),
        "log":   (node: "Log", wires: {"Text": "pop + Length(Names)"}, then: "pop"),
        "end":   (node: "Log", wires: {"Text": "Tries"}),
    })}"#;
    in_each_tier(&changing(), graph, |stage| {
        stage.spawn("Main");
        assert_eq!(stage.log(), ["b1", "a0", "3"]);
        Ok(())
    })
}

#[test]
fn a_missing_place_warns_once_and_is_not_written() -> Outcome {
    assert_runs(&[&bump("List[2]")], "Length(List)", "2", &["index 2"])?;
    assert_runs(&[&bump("Other.N")], "N", "5", &["None"])?;
    assert_runs(&[r#"node: "Empty", wires: {"N": "List[0]"}"#], "Length(List)", "0", &[])?;
    assert_runs(&[&bump("N + 1")], "N", "5", &[])
}

#[test]
fn a_method_changes_its_pin_once_for_each_live_target() -> Outcome {
    assert_runs(&[r#"node: "Pawn.Count", wires: {"N": "N", "Target": "Other"}"#], "N", "5", &["of None"])?;
    let all = r#"node: "Set All", wires: {"Value": "[Self, Other, Self]"}"#;
    assert_runs(&[all, r#"node: "Pawn.Count", wires: {"N": "N", "Target": "All"}"#], "N", "7", &["of None"])
}

#[test]
fn a_node_that_fails_changes_nothing() -> Outcome {
    in_each_tier(&changing(), &running(&[r#"node: "Fail", wires: {"N": "N"}"#]), |stage| {
        let main = stage.spawn("Main");
        assert!(stage.call(main, "Run", &[]).is_err());
        assert_eq!((stage.output().len(), stage.world.get::<i32>(main, "N")?), (1, 5));
        Ok(())
    })
}

#[test]
fn a_pack_links_only_to_a_node_with_the_same_ref_pins() -> Outcome {
    let graph = r#"(version: 1, blueprints: {"Main": (variables: ["N: Int"], graph: {
        "begin": (node: "Event BeginPlay", then: "bump"),
        "bump":  (node: "Bump", wires: {"N": "N"}),
    })})"#;
    let (mut by_ref, mut by_value) = (Library::<()>::new(), Library::<()>::new());
    by_ref.action("Bump", ["N"], |n: &mut i32| *n += 1);
    by_value.action("Bump", ["N"], |_: i32| ());
    assert_says(by_ref.externs(), r#""Bump": (inputs: ["ref N: Int"])"#);

    let pack = bpvm::pack("main.ron", &mut [("main.ron", graph)].as_slice(), &by_ref, &Default::default())?;
    let mut world = World::new(&Program::from_pack(&pack, &by_ref)?);
    let main = world.spawn(&mut (), "Main")?;
    assert_eq!(world.get::<Value>(main, "N")?, Value::Int(1));
    let refusal = Program::from_pack(&pack, &by_value).unwrap_err();
    assert_says(refusal, "the host has `Bump(N: Int)`; the graph needs `Bump(ref N: Int)`");
    Ok(())
}

#[test]
fn what_cannot_be_changed_is_refused() {
    let constant = r#"constants: ["Most: Int = 3"], blueprints: {"Main": (graph: {
        "begin": (node: "Event BeginPlay", then: "bump"),
        "bump":  (node: "Bump", wires: {"N": "Most"}),
    })}"#;
    assert_says(compile(&changing(), constant, FAST).unwrap_err(), "`bump` changes the constant `Most`");
    assert_says(compile(&changing(), &running(&[&bump("At.X")]), FAST).unwrap_err(), "Float");

    let mut wrong = Library::<()>::new();
    wrong.latent("Wait", ["N"], |_: Ticket, _: &mut i32| ());
    wrong.action("Copy", ["ref N"], |_: i32| ());
    let mistakes = compile(&wrong, "", FAST).unwrap_err();
    assert_says(&mistakes, "only a pure node or an action can have a `ref` pin");
    assert_says(&mistakes, "a `ref` pin is a parameter of type `&mut T`");
}

#[test]
fn a_leading_mut_is_the_state_even_if_graphs_could_hold_it() {
    struct Lines;
    impl Host for Lines {
        type State<'a> = Vec<String>;
    }
    let mut library = Library::<Lines>::new();
    library.action("Take", ["Into"], |lines: &mut Vec<String>, into: &mut Vec<String>| into.append(lines));
    assert_says(library.externs(), r#"inputs: ["ref Into: Array<String>"]"#);
}

#[test]
fn a_function_with_the_attribute_may_start_with_a_ref_pin() -> Outcome {
    #[bpvm::node]
    fn double(value: &mut i32) {
        *value *= 2;
    }
    #[bpvm::node(host = Game)]
    fn clear(value: &mut String) {
        value.clear();
    }
    let mut library = changing();
    library.register::<double>().register::<clear>();
    let nodes = [r#"node: "Double", wires: {"Value": "N"}"#, r#"node: "Clear", wires: {"Value": "Text"}"#];
    in_each_tier(&library, &running(&nodes), |stage| {
        let main = stage.spawn("Main");
        stage.call(main, "Run", &[])?;
        assert_eq!((stage.world.get::<i32>(main, "N")?, stage.world.get::<String>(main, "Text")?), (10, String::new()));
        Ok(())
    })
}

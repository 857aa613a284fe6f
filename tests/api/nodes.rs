//! Host nodes that do their work at once.

use bpvm::{Error, Exit, Host, Library, World};

use crate::api::{Game, Outcome, compile, in_each_tier, library, main_with};
use crate::support::tiers::FAST;

#[test]
fn a_node_is_a_function_or_a_closure_that_may_borrow_the_state() -> Outcome {
    let mut library = library();
    library.pure("Hypot", ["A", "B = 4"], f64::hypot);
    library.pure("Score", [], |game: &Game| game.score);
    library.action("AddScore", ["Points"], |game: &mut Game, points: i32| game.score += points);
    let graph = r#"
        "begin":  (node: "Event BeginPlay", then: "before"),
        "before": (node: "Log", wires: {"Text": "Hypot(3) + ' ' + Score()"}, then: "add"),
        "add":    (node: "AddScore", values: {"Points": -7}, then: "after"),
        "after":  (node: "Log", wires: {"Text": "Hypot(5, 12) + ' ' + Score()"}),"#;
    in_each_tier(&library, &main_with(graph), |stage| {
        stage.spawn("Main");
        assert_eq!(stage.log(), ["5.0 0", "13.0 -7"]);
        Ok(())
    })
}

#[test]
fn a_pure_node_runs_once_for_each_impure_node_that_needs_it() -> Outcome {
    let mut library = library();
    library.pure("Next", [], |game: &mut Game| {
        game.score += 1;
        game.score
    });
    let graph = r#"
        "begin": (node: "Event BeginPlay", then: "loop"),
        "next":  (node: "Next"),
        "loop":  (node: "ForLoop", values: {"LastIndex": 2}, exec: {"LoopBody": "log"}),
        "log":   (node: "Log", wires: {"Text": "next + next"}),"#;
    in_each_tier(&library, &main_with(graph), |stage| {
        stage.spawn("Main");
        assert_eq!(stage.log(), ["2", "4", "6"]);
        Ok(())
    })
}

#[test]
fn a_tuple_is_several_outputs_and_an_exit_picks_an_exec_output() -> Outcome {
    bpvm::data! { enum Parsed { Number, Other } }
    let mut library = library();
    library
        .pure("Halves", ["Text"], |text: &str| (text[..1].to_owned(), text[1..].to_owned()))
        .outputs(["Head", "Tail"]);
    library.action("Parse", ["Text"], |text: &str| {
        text.parse().map_or(Exit(Parsed::Other, -1), |n| Exit(Parsed::Number, n))
    });
    library.action("IsEven", ["N"], |n: i32| Exit(n % 2 == 0, ()));
    let graph = r#"
        "try":    (node: "CustomEvent Try", params: ["Text: String"], then: "parse"),
        "parse":  (node: "Parse", wires: {"Text": "try.Text"}, exec: {"Number": "parity", "Other": "other"}),
        "parity": (node: "IsEven", wires: {"N": "parse"}, exec: {"True": "even"}),
        "even":   (node: "Log", wires: {"Text": "'even ' + parse"}),
        "halves": (node: "Halves", wires: {"Text": "try.Text"}),
        "other":  (node: "Log", wires: {"Text": "halves.Tail + halves.Head + parse"}),"#;
    in_each_tier(&library, &main_with(graph), |stage| {
        let main = stage.spawn("Main");
        for text in ["12", "13", "abc"] {
            stage.call(main, "Try", &[text.into()])?;
        }
        assert_eq!(stage.log(), ["even 12", "bca-1"]);
        Ok(())
    })
}

#[test]
fn an_err_is_a_fault_that_the_host_gets_back() -> Outcome {
    let mut library = library();
    library.pure("ParseInt", ["Text"], |text: &str| text.parse::<i32>());
    let graph = r#"
        "try":   (node: "CustomEvent Try", params: ["Text: String"], then: "log"),
        "parse": (node: "ParseInt", wires: {"Text": "try.Text + '0'"}),
        "log":   (node: "Log", wires: {"Text": "parse"}),"#;
    in_each_tier(&library, &main_with(graph), |stage| {
        let main = stage.spawn("Main");
        let Err(Error::Fault(report)) = stage.call(main, "Try", &["x".into()]) else { panic!("no fault") };
        assert_eq!(report.host_error().unwrap().downcast_ref(), "x".parse::<i32>().err().as_ref());
        assert_eq!((&*report.stack[0].node, report.stack[0].line), ("parse", 3));
        assert_eq!(stage.output(), ["error: invalid digit found in string"]);
        stage.call(main, "Try", &["4".into()])?;
        assert_eq!(stage.log(), ["40"]);
        Ok(())
    })
}

#[test]
fn a_node_may_have_twelve_pins_and_hide_a_standard_node() -> Outcome {
    let mut library = library();
    let names = ["A", "B", "C", "D", "E", "F", "G", "H", "I", "J", "K", "L"];
    library.pure(
        "Max",
        names,
        |a: i32, b: i64, c: f32, d: f64, e: bool, f: &str, g: String, h: i32, i: i32, j: i32, k: i32, l: i32| {
            format!("{a} {b} {c} {d} {e} {f} {g} {h} {i} {j} {k} {l}")
        },
    );
    let graph = r#"
        "begin": (node: "Event BeginPlay", then: "log"),
        "log":   (node: "Log", wires: {"Text": "Max(-1, -5000000000, 0.5, 4, true, 'f', 'g', 8, 9, 10, 11, 12)"}),"#;
    in_each_tier(&library, &main_with(graph), |stage| {
        stage.spawn("Main");
        assert_eq!(stage.log(), ["-1 -5000000000 0.5 4 true f g 8 9 10 11 12"]);
        Ok(())
    })
}

#[test]
fn the_state_may_borrow_something_else_for_each_call() -> Outcome {
    struct Frame<'a> {
        input: &'a str,
        drawn: &'a mut Vec<String>,
    }
    impl Host for Frame<'static> {
        type State<'a> = Frame<'a>;
    }
    let mut library = Library::<Frame>::new();
    library.pure("Input", [], |frame: &Frame| frame.input.to_owned());
    library.action("Draw", ["Text"], |frame: &mut Frame, text: String| frame.drawn.push(text));
    let graph =
        r#""tick": (node: "Event Tick", then: "draw"), "draw": (node: "Draw", wires: {"Text": "Input() + '!'"})"#;
    let mut world = World::new(&compile(&library, &main_with(graph), FAST)?);
    world.spawn(&mut Frame { input: "", drawn: &mut Vec::new() }, "Main")?;
    for number in 1..3 {
        let (input, mut drawn) = (number.to_string(), Vec::new());
        world.tick(&mut Frame { input: &input, drawn: &mut drawn }, 0.1)?;
        assert_eq!(drawn, [input + "!"]);
    }
    Ok(())
}

//! All that takes time counts as steps, wherever a graph hides it.

use bpvm::{Output, World};

use crate::{call, programs, runaway, settings, start};

/// `Main` with an event `Run` that goes through these nodes, so many times over in a row, and then once more for each round.
fn chain(declarations: &str, variables: &str, nodes: &[&str], times: usize) -> String {
    let nodes = nodes.iter().cycle().take(nodes.len() * times).enumerate();
    let nodes: Vec<String> =
        nodes.map(|(index, node)| format!(r#""n{index}": ({node}, then: "n{}")"#, index + 1)).collect();
    format!(
        r#"(version: 1, {declarations} blueprints: {{"Main": (variables: [{variables}, "Done: Int"], graph: {{
            "run":  (node: "CustomEvent Run", params: ["Rounds: Int"], then: "loop"),
            "loop": (node: "ForLoop", wires: {{"FirstIndex": "1", "LastIndex": "run.Rounds"}}, exec: {{"LoopBody": "n0"}}),
            {}, "n{}": (node: "Increment", wires: {{"Value": "Done"}}),
        }})}})"#,
        nodes.join(",\n"),
        nodes.len()
    )
}

/// That so many rounds fit in 1,000 steps, and that so many more do not.
#[track_caller]
fn assert_counts(text: &str, fit: i32, too_many: i32) {
    for program in programs(text) {
        let (mut world, main) = start(&program, |settings| settings.max_steps = 1000);
        assert_eq!(call(&mut world, main, "Run", &[fit.into()]), Ok(()));
        assert_eq!(call(&mut world, main, "Run", &[too_many.into()]), runaway(1000));
    }
}

#[test]
fn a_chain_with_no_loop_stops_at_the_node_that_passes_the_limit() {
    let grow = r#"node: "ArrayResize", wires: {"Array": "Items", "Size": "400000"}"#;
    let nodes =
        [grow, r#"node: "Increment", wires: {"Value": "Done"}"#, r#"node: "Clear", wires: {"Target": "Items"}"#];
    for program in programs(&chain("", r#""Items: Array<Int>""#, &nodes, 20)) {
        let (mut world, main) = start(&program, |settings| settings.max_steps = 1000);
        assert_eq!(call(&mut world, main, "Run", &[1.into()]), runaway(1000));
        assert_eq!(world.get::<i32>(main, "Done"), Ok(2));
    }
}

#[test]
fn wide_elements_count_for_their_width() {
    let fields = |ty: &str| (0..32).map(|index| format!(r#""F{index}: {ty}""#)).collect::<Vec<_>>().join(", ");
    let structs = format!(r#"structs: {{"Row": [{}], "Grid": [{}]}},"#, fields("Float"), fields("Row"));
    let grow = r#"node: "ArrayResize", wires: {"Array": "Grids", "Size": "100"}"#;
    let turn = r#"node: "ArrayReverse", wires: {"Array": "Grids"}"#;
    assert_counts(&chain(&structs, r#""Grids: Array<Grid>""#, &[grow, turn], 1), 10, 200);
}

#[test]
fn warnings_count() {
    let divide = r#"node: "Set Sum", wires: {"Value": "Sum / Zero"}"#;
    assert_counts(&chain("", r#""Sum: Int", "Zero: Int""#, &[divide], 50), 10, 300);
}

#[test]
fn a_long_chain_counts_for_its_length() {
    let draw = r#"node: "Set Sum", wires: {"Value": "Sum + RandomFloat()"}"#;
    assert_counts(&chain("", r#""Sum: Float""#, &[draw], 11_000), 10, 100);
}

#[test]
fn all_the_defaults_of_a_program_share_one_limit() {
    let faults = |classes: usize| {
        let class = |index| format!(r#""C{index}": (variables: ["N: Int = Len(PadLeft('', 100000000))"])"#);
        let classes: Vec<String> = (0..classes).map(class).collect();
        let [program, ..] = programs(&format!("(version: 1, blueprints: {{{}}})", classes.join(", ")));
        let mut world = World::with_settings(&program, settings(|settings| settings.max_steps = 10));
        let message = |output| if let Output::Fault(report) = output { report.message } else { panic!("{output}") };
        world.take_output().into_iter().map(message).collect::<Vec<_>>()
    };
    assert!(faults(2).is_empty());
    assert_eq!(faults(1000), ["runaway defaults: more than 1000000 steps in all; the rest are left empty"]);
}

#[test]
fn a_fault_is_no_larger_than_the_budget_however_deep_its_stack() {
    let id = "n".repeat(200);
    let text = format!(
        r#"(version: 1, blueprints: {{"Main": (functions: {{"Dive": (graph: {{
            "entry": (node: "Entry", then: "{id}"), "{id}": (node: "Dive", then: "say"), "say": (node: "PrintString"),
        }})}})}})"#
    );
    for program in programs(&text) {
        let (mut world, main) =
            start(&program, |settings| (settings.max_depth, settings.max_memory) = (50_000, 1 << 20));
        assert!(call(&mut world, main, "Dive", &[]).is_err());
        let Output::Fault(report) = &world.take_output()[0] else { panic!("it is a fault") };
        assert!((1000..5000).contains(&report.stack.len()), "{}", report.stack.len());
    }
}

//! All that takes time counts as steps, wherever a graph hides it.

use std::sync::Arc;

use bpvm::{Output, Value, World};

use crate::runaway::{call, programs, runaway, settings, start, tick};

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
    let variables = r#""Grids: Array<Grid>", "Named: Map<Int, Grid>""#;
    let grow = r#"node: "ArrayResize", wires: {"Array": "Grids", "Size": "100"}"#;
    let turn = r#"node: "ArrayReverse", wires: {"Array": "Grids"}"#;
    assert_counts(&chain(&structs, variables, &[grow, turn], 1), 10, 200);

    let swap = r#"node: "ArraySwap", wires: {"Array": "Grids", "SecondIndex": "1"}"#;
    let pick = r#""pick": (node: "ArrayRandom", wires: {"Array": "Grids"}), "run": "#;
    let draw = r#"node: "Set Done", wires: {"Value": "pick.Index"}"#;
    let create = r#"node: "Assign", wires: {"Target": "Named[0].F0.F0", "Value": "1"}"#;
    let clear = r#"node: "Clear", wires: {"Target": "Named"}"#;
    for nodes in [&[grow, swap][..], &[grow, draw], &[create, clear]] {
        assert_counts(&chain(&structs, variables, nodes, 50).replace(r#""run": "#, pick), 10, 300);
    }
}

#[test]
fn moving_more_than_the_caches_hold_counts_for_more() {
    let insert = r#"node: "ArrayInsert", wires: {"Array": "Items", "Index": "0", "Item": "1"}"#;
    let remove = r#"node: "ArrayRemoveIndex", wires: {"Array": "Items", "Index": "0"}"#;
    let grow = r#""grow": (node: "CustomEvent Grow", then: "size"),
        "size": (node: "ArrayResize", wires: {"Array": "Items", "Size": "2000000"}), "run": "#;
    for program in programs(&chain("", r#""Items: Array<Int64>""#, &[insert, remove], 1).replace(r#""run": "#, grow)) {
        let (mut world, main) = start(&program, |settings| settings.max_steps = 10_000);
        assert_eq!(call(&mut world, main, "Grow", &[]), Ok(()));
        assert_eq!(call(&mut world, main, "Run", &[5.into()]), Ok(()));
        assert_eq!(call(&mut world, main, "Run", &[12.into()]), runaway(10_000));
    }
}

#[test]
fn room_that_is_only_reserved_counts() {
    let reserve = r#"node: "ArrayReserve", wires: {"Array": "Items", "Size": "10000000"}"#;
    let clear = r#"node: "Clear", wires: {"Target": "Items"}"#;
    assert_counts(&chain("", r#""Items: Array<Int>""#, &[reserve, clear], 1), 10, 300);
}

#[test]
fn text_counts_even_if_it_has_nowhere_to_go() {
    let variables = r#""Nobody: Main", "Text: String = PadLeft('', 100000)""#;
    let add = r#"node: "Set Main.Text", wires: {"Target": "Nobody", "Value": "Nobody.Text + Text"}"#;
    assert_counts(&chain("", variables, &[add], 1), 2, 50);
}

#[test]
fn text_counts_even_if_it_is_refused() {
    for value in ["Text + Text", "ToUpper(Text)", "Copy + Text"] {
        let text = format!(
            r#"(version: 1, blueprints: {{"Main": (variables: ["Text: String = PadLeft('', 600000)", "Copy: String = 'x'"], graph: {{
                "tick": (node: "Event Tick", then: "copy"), "copy": (node: "Set Copy", wires: {{"Value": "{value}"}}),
            }})}})"#
        );
        for program in programs(&text) {
            let (mut world, _) =
                start(&program, |settings| (settings.max_memory, settings.max_frame_steps) = (1 << 20, 1000));
            (0..20).for_each(|_| _ = world.spawn(&mut (), "Main").unwrap());
            let faults = tick(&mut world);
            assert!(faults.len() <= 3 && faults[faults.len() - 1].starts_with("runaway frame"), "{value}: {faults:?}");
        }
    }
}

#[test]
fn a_long_name_is_not_read_to_its_end_to_be_told_from_a_short_one() {
    let variables = r#""Long: Name = ToName(PadLeft('', 50000000))", "Names: Array<Name>""#;
    let grow = r#"node: "ArrayResize", wires: {"Array": "Names", "Size": "30000"}"#;
    let find = r#"node: "ArrayRemoveItem", wires: {"Array": "Names", "Item": "Long"}"#;
    assert_counts(&chain("", variables, &[grow, find], 1), 1, 20);
}

#[test]
fn actors_that_have_just_died_count_in_a_search() {
    let destroy = r#"node: "DestroyActor", wires: {"Target": "n0"}"#;
    let search = r#"node: "GetAllActorsOfClass", values: {"ActorClass": "Actor"}"#;
    let keep = r#"node: "Set Done", wires: {"Value": "Len(n2.OutActors)"}"#;
    for program in programs(&chain("", r#""Unused: Int""#, &[r#"node: "Spawn Actor""#, destroy, search, keep], 1)) {
        let (mut world, main) = start(&program, |settings| settings.max_steps = 20_000);
        assert_eq!(call(&mut world, main, "Run", &[1000.into()]), Ok(()));
        assert_eq!(call(&mut world, main, "Run", &[6000.into()]), runaway(20_000));
    }
}

#[test]
fn many_timers_of_one_object_count_for_their_number() {
    let each = |node: &dyn Fn(usize) -> String| (0..1000).map(node).collect::<Vec<_>>();
    let set = |n, time| format!(r#"node: "SetTimerByEvent", wires: {{"Event": "e{n}.Delegate", "Time": "{time}"}}"#);
    let nodes = [each(&|n| set(n, 1)), each(&|n| set(n, 0))].concat();
    let events = each(&|n| format!(r#""e{n}": (node: "CustomEvent E{n}"), "#)).concat();
    let text = chain("", r#""Unused: Int""#, &nodes.iter().map(String::as_str).collect::<Vec<_>>(), 1);
    assert_counts(&text.replace(r#""run": "#, &format!(r#"{events} "run": "#)), 2, 30);
}

#[test]
fn an_array_of_empty_structs_is_not_gone_through_unpaid() {
    let text = r#"(version: 1, structs: {"Nothing": []}, blueprints: {"Main": (variables: ["A: Array<Nothing>", "B: Array<Nothing>"], graph: {
        "grow": (node: "CustomEvent Grow", then: "size"), "size":   (node: "ArrayResize", wires: {"Array": "A", "Size": "2000000000"}),
        "join": (node: "CustomEvent Join", then: "append"), "append": (node: "ArrayAppend", wires: {"Array": "B", "Source": "A"}),
        "sort": (node: "CustomEvent Sort", then: "sorted"), "sorted": (node: "ArraySort", wires: {"Array": "A"}),
    })})"#;
    for program in programs(text) {
        let (mut world, main) = start(&program, |settings| settings.max_steps = 1000);
        assert_eq!(call(&mut world, main, "Grow", &[]), runaway(1000));
        assert_eq!(call(&mut world, main, "Join", &[]), runaway(1000));
        assert_eq!(world.get(main, "B"), Ok(Value::Array(Vec::new())));
        assert!(call(&mut world, main, "Sort", &[]).unwrap_err().starts_with("out of memory"));
    }
}

#[test]
fn the_hosts_bindings_outlast_an_entry_that_runs_out_of_steps() {
    let text = chain("", r#""Unused: Int""#, &[r#"node: "Increment", wires: {"Value": "Unused"}"#], 1);
    for program in programs(&text.replace("variables:", r#"dispatchers: {"OnRing": []}, variables:"#)) {
        let (mut world, main) = start(&program, |settings| settings.max_steps = 1000);
        let bind = |world: &mut World| {
            let held = Arc::new(());
            let witness = Arc::downgrade(&held);
            (world.bind(main, "OnRing", move |_, ()| _ = Arc::clone(&held)).unwrap(), witness)
        };
        let bound: Vec<_> = (0..40).map(|_| bind(&mut world)).collect();
        assert_eq!(call(&mut world, main, "Run", &[5000.into()]), runaway(1000));
        bind(&mut world);
        world.unbind(bound[0].0).unwrap();
        assert_eq!(bound.iter().filter(|(_, witness)| witness.strong_count() > 0).count(), 39);
    }
}

#[test]
fn warnings_count() {
    let divide = r#"node: "Set Sum", wires: {"Value": "Sum / Zero"}"#;
    assert_counts(&chain("", r#""Sum: Int", "Zero: Int""#, &[divide], 50), 4, 10);
}

#[test]
fn a_long_chain_counts_for_its_length() {
    let draw = r#"node: "Set Sum", wires: {"Value": "Sum + RandomFloat()"}"#;
    assert_counts(&chain("", r#""Sum: Float""#, &[draw], 11_000), 2, 5);
}

/// Each takes far longer than its few ops and the length of its result suggest.
#[test]
fn slow_nodes_count_for_their_time() {
    let variables = r#""X: Float = 0.5", "Text: String", "Plain: Array<Float> = [X200]", "Vast: Array<Float> = [V200]",
        "Greek: String = Replace(PadLeft('', 2000), ' ', 'Σ')", "Names: Array<Name> = [N200]""#;
    let variables = variables.replace("X200", &["123.456"; 200].join(", "));
    let variables = variables.replace("V200", &["1e300"; 200].join(", "));
    let variables = variables.replace("N200", &["'ÄÖÜ'"; 200].join(", "));
    for (node, times, fit, too_many) in [
        (r#"node: "Set X", wires: {"Value": "Sin(X)"}"#, 200, 25, 50),
        (r#"node: "Set Text", wires: {"Value": "'' + Done + Plain"}"#, 1, 50, 100),
        (r#"node: "Set Text", wires: {"Value": "FormatNumber(X + Len(Text))"}"#, 20, 60, 200),
        (r#"node: "Set X", wires: {"Value": "FindSubstring(Greek, '' + X)"}"#, 1, 10, 20),
        (r#"node: "ArraySort", wires: {"Array": "Names"}"#, 1, 3, 10),
    ] {
        assert_counts(&chain("", &variables, &[node], times), fit, too_many);
    }
    assert_counts(&chain("", &variables, &[r#"node: "Set Text", wires: {"Value": "Vast"}"#], 1), 0, 1);
}

#[test]
fn a_short_loop_takes_one_step_for_each_round_whatever_comes_before_it() {
    let before: String = (0..200)
        .map(|index| format!(r#""p{index}": (node: "Set X", wires: {{"Value": "Sin(X)"}}, then: "p{}"), "#, index + 1))
        .collect();
    for skipped in 0..12 {
        let text = chain("", r#""X: Float""#, &[r#"node: "Set X", wires: {"Value": "Sin(X)"}"#], 4)
            .replace(r#"then: "loop"),"#, &format!(r#"then: "p{skipped}"), {}"#, before.replace("p200", "loop")));
        assert_counts(&text, 950, 1000);
    }
}

#[test]
fn all_the_defaults_of_a_program_share_one_limit() {
    let faults = |classes: usize| {
        let class = |index| format!(r#""C{index}": (variables: ["N: Int = Len(PadLeft('', 10000000))"])"#);
        let classes: Vec<String> = (0..classes).map(class).collect();
        let [program, ..] = programs(&format!("(version: 1, blueprints: {{{}}})", classes.join(", ")));
        let mut world = World::with_settings(&program, settings(|settings| settings.max_steps = 10));
        let message = |output| if let Output::Fault(report) = output { report.message } else { panic!("{output}") };
        world.take_output().into_iter().map(message).collect::<Vec<_>>()
    };
    assert!(faults(2).is_empty());
    let [fault] = &faults(100)[..] else { panic!("there is one fault") };
    let steps = fault
        .strip_prefix("runaway defaults: more than ")
        .and_then(|rest| rest.strip_suffix(" steps in all; the rest are left empty"));
    assert!(steps.is_some_and(|steps| (100_000..102_000).contains(&steps.parse().unwrap())), "{fault}");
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

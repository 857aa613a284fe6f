//! Host nodes that call back into graphs.

use bpvm::{Cx, Error, Library, Object, Settings};

use crate::api::{Game, Outcome, assert_says, in_each_tier, library, main_with, with_settings};

/// Has `Send(Event, N)`, which calls an event of Self and passes any error on, and `TrySend`, which says if it worked.
fn sending() -> Library<Game> {
    fn send(cx: &mut Cx<Game>, event: &str, n: i32) -> Result<(), Error> {
        cx.call_by_name(cx.this().ok_or(Error::Gone)?, event, &[n.into()]).map(drop)
    }
    let mut library = library();
    library.action("Send", ["Event", "N"], send);
    library.action("TrySend", ["Event", "N"], |cx: &mut Cx<Game>, event: &str, n: i32| send(cx, event, n).is_ok());
    library
}

#[test]
fn an_event_that_is_entered_again_shares_its_frame_and_a_function_does_not() -> Outcome {
    let file = r#"blueprints: {"Main": (
        functions: {"Fresh": (inputs: ["N: Int"], graph: {
            "entry": (node: "Entry", then: "more"),
            "more":  (node: "Branch", wires: {"Condition": "N > 0"}, exec: {"True": "send"}),
            "send":  (node: "Send", wires: {"Event": "'Fresh'", "N": "N - 1"}, then: "log"),
            "log":   (node: "Log", wires: {"Text": "N"}),
        })},
        graph: {
            "shared": (node: "CustomEvent Shared", params: ["N: Int"], then: "more"),
            "more":   (node: "Branch", wires: {"Condition": "shared.N > 0"}, exec: {"True": "send"}),
            "send":   (node: "Send", wires: {"Event": "'Shared'", "N": "shared.N - 1"}, then: "log"),
            "log":    (node: "Log", wires: {"Text": "shared.N"}),
        },
    )}"#;
    in_each_tier(&sending(), file, |stage| {
        let main = stage.spawn("Main");
        stage.call(main, "Fresh", &[3.into()])?;
        stage.call(main, "Shared", &[3.into()])?;
        assert_eq!(stage.log(), ["1", "2", "3", "0", "0", "0"]);
        Ok(())
    })
}

#[test]
fn a_graph_sees_what_the_host_wrote_and_the_hosts_arguments_outlast_it() -> Outcome {
    let mut library = library();
    library.pure("Overwrite", ["Old"], |cx: &mut Cx<Game>, old: &str| {
        let this = cx.this().ok_or(Error::Gone)?;
        cx.set(this, "Text", "-".repeat(old.len()))?;
        cx.set(this, "Count", cx.get::<i32>(this, "Count")? * 10).map(|()| old.to_owned())
    });
    let file = r#"blueprints: {"Main": (variables: ["Text: String", "Count: Int"], graph: {
        "begin": (node: "Event BeginPlay", then: "loop"),
        "loop":  (node: "ForLoop", values: {"LastIndex": 1}, exec: {"LoopBody": "count"}),
        "count": (node: "Increment", wires: {"Value": "Count"}, then: "text"),
        "text":  (node: "Set Text", wires: {"Value": "'n' + Count"}, then: "log"),
        "old":   (node: "Overwrite", wires: {"Old": "Text"}),
        "log":   (node: "Log", wires: {"Text": "old + Text + Count"}),
    })}"#;
    in_each_tier(&library, file, |stage| {
        stage.spawn("Main");
        assert_eq!(stage.log(), ["n1--10", "n11---110"]);
        Ok(())
    })
}

#[test]
fn a_fault_in_a_call_back_abandons_only_that_call() -> Outcome {
    let graph = r#"
        "begin": (node: "Event BeginPlay", then: "try"),
        "try":   (node: "TrySend", values: {"Event": "Fail"}, then: "log"),
        "log":   (node: "Log", wires: {"Text": "try"}),
        "fail":  (node: "CustomEvent Fail", params: ["N: Int"], then: "stop"),
        "stop":  (node: "Assert", values: {"Condition": false, "Message": "inner"}),"#;
    in_each_tier(&sending(), &main_with(graph), |stage| {
        stage.spawn("Main");
        assert_eq!(stage.log(), ["false"]);
        assert_says(stage.output().concat(), "inner");
        Ok(())
    })
}

#[test]
fn runaway_recursion_through_the_host_is_a_fault() -> Outcome {
    let graph = r#"
        "ping": (node: "CustomEvent Ping", params: ["N: Int"], then: "more"),
        "more": (node: "Branch", wires: {"Condition": "ping.N > 1"}, exec: {"True": "send"}),
        "send": (node: "Send", wires: {"Event": "'Ping'", "N": "ping.N - 1"}),"#;
    in_each_tier(&sending(), &main_with(graph), |stage| {
        let main = stage.spawn("Main");
        assert_says(stage.call(main, "Ping", &[51.into()]).unwrap_err(), "more than 50 deep");
        assert_eq!(stage.output().len(), 50);
        stage.call(main, "Ping", &[50.into()])?;
        Ok(())
    })
}

#[test]
fn calls_back_share_the_steps_and_depth_of_their_entry() -> Outcome {
    let graph = r#"
        "spin":  (node: "CustomEvent Spin", params: ["N: Int"], then: "again"),
        "again": (node: "TrySend", values: {"Event": "Rest"}, then: "again"),
        "rest":  (node: "CustomEvent Rest", params: ["N: Int"]),
        "fork":  (node: "CustomEvent Fork", params: ["N: Int"], then: "left"),
        "left":  (node: "TrySend", values: {"Event": "Fork"}, then: "right"),
        "right": (node: "TrySend", values: {"Event": "Fork"}),
        "dive":  (node: "CustomEvent Dive", params: ["N: Int"], then: "down"),
        "down":  (node: "Send", values: {"Event": "Dive"}),"#;
    let mut settings = Settings::default();
    (settings.max_steps, settings.max_depth) = (1000, 40);
    with_settings(settings, &sending(), &main_with(graph), |stage| {
        let main = stage.spawn("Main");
        assert_says(stage.call(main, "Spin", &[0.into()]).unwrap_err(), "1000 steps");
        assert_says(stage.call(main, "Dive", &[0.into()]).unwrap_err(), "40 nested calls");
        stage.output();
        stage.call(main, "Fork", &[0.into()])?;
        assert_says(stage.output().last().unwrap(), "1000 steps");
        Ok(())
    })
}

#[test]
fn a_node_may_spawn_and_may_destroy_its_caller() -> Outcome {
    let mut library = library();
    library.action("Moult", [], |cx: &mut Cx<Game>| {
        cx.destroy(cx.this().ok_or(Error::Gone)?)?;
        assert_eq!(cx.this(), None);
        cx.spawn_with("Main", &[("Label", "new".into())])
    });
    let file = r#"blueprints: {"Main": (variables: ["Label: String = 'old'"], graph: {
        "change": (node: "CustomEvent Change", then: "moult"),
        "moult":  (node: "Moult", then: "log"),
        "begin":  (node: "Event BeginPlay", then: "log"),
        "end":    (node: "Event EndPlay", then: "log"),
        "log":    (node: "Log", wires: {"Text": "Label + ' ' + Self + ' ' + moult"}),
    })}"#;
    in_each_tier(&library, file, |stage| {
        let main = stage.spawn("Main");
        stage.call(main, "Change", &[])?;
        assert_eq!(stage.log(), ["old Main_0 None", "old Main_0 None", "new Main_1 None", "old None Main_1"]);
        Ok(())
    })
}

/// So many alike actors tick in lanes, side by side, and a few of them leave those to call the host.
#[test]
fn from_a_tick_the_host_sees_earlier_actors_ticked_and_later_ones_not() -> Outcome {
    let mut library = library();
    library.action("Meddle", [], |cx: &mut Cx<Game>| {
        let crowd = cx.actors("Main")?;
        let counts = crowd.iter().map(|&actor| cx.get(actor, "Count")).collect::<Result<Vec<i32>, _>>()?;
        cx.host.log.push(counts.iter().sum::<i32>().to_string());
        let next: Object = crowd[crowd.iter().position(|&actor| Some(actor) == cx.this()).unwrap() + 1];
        cx.call_by_name(next, "Boost", &[])?;
        cx.destroy(crowd[crowd.len() - 1])
    });
    let file = r#"blueprints: {"Main": (variables: ["Id: Int", "Count: Int"], graph: {
        "tick":   (node: "Event Tick", then: "count"),
        "count":  (node: "Set Count", wires: {"Value": "Count * 2 + 1"}, then: "chosen"),
        "chosen": (node: "Branch", wires: {"Condition": "Id % 100 == 10"}, exec: {"True": "meddle"}),
        "meddle": (node: "Meddle"),
        "boost":  (node: "CustomEvent Boost", then: "add"),
        "add":    (node: "Increment", wires: {"Value": "Count", "Amount": "1000"}),
    })}"#;
    in_each_tier(&library, file, |stage| {
        let (mut counts, mut sums) = (vec![0; 300], Vec::new());
        for id in 0..300 {
            stage.world.spawn_with(&mut stage.game, "Main", &[("Id", id.into())])?;
        }
        for _ in 0..3 {
            stage.tick();
            for id in 0..300 {
                let Some(count) = counts.get_mut(id) else { break };
                *count = *count * 2 + 1;
                if id % 100 == 10 {
                    sums.push(counts.iter().sum::<i32>().to_string());
                    counts[id + 1] += 1000;
                    counts.pop();
                }
            }
        }
        assert_eq!(stage.log(), sums);
        let crowd = stage.world.actors("Main")?;
        assert_eq!(crowd.iter().map(|&actor| stage.world.get(actor, "Count")).collect::<Result<_, _>>(), Ok(counts));
        Ok(())
    })
}

#[test]
fn the_host_sees_the_old_value_of_an_element_that_is_passed_by_reference() -> Outcome {
    let mut library = library();
    library.pure("RowLength", [], |cx: &mut Cx<Game>| {
        let rows: Vec<Vec<i32>> = cx.get(cx.this().ok_or(Error::Gone)?, "Rows")?;
        Ok::<_, Error>(rows[0].len() as i32)
    });
    let file = r#"blueprints: {"Main": (variables: ["Rows: Array<Array<Int>> = [[0]]"],
        functions: {"Pop": (inputs: ["Row: Array<Int>"], graph: {
            "entry": (node: "Entry", then: "pop"),
            "pop":   (node: "ArrayResize", wires: {"Array": "Row", "Size": "999"}, then: "log"),
            "log":   (node: "Log", wires: {"Text": "RowLength()"}),
        })},
        graph: {
            "begin": (node: "Event BeginPlay", then: "grow"),
            "grow":  (node: "ArrayResize", wires: {"Array": "Rows[0]", "Size": "1000"}, then: "pop"),
            "pop":   (node: "Pop", wires: {"Row": "Rows[0]"}, then: "log"),
            "log":   (node: "Log", wires: {"Text": "RowLength()"}),
        },
    )}"#;
    in_each_tier(&library, file, |stage| {
        stage.spawn("Main");
        assert_eq!(stage.log(), ["1000", "999"]);
        Ok(())
    })
}

#[test]
fn a_wide_function_is_entered_again_from_a_host_node() -> Outcome {
    let file = format!(
        r#"blueprints: {{"Main": (functions: {{"Wide": (inputs: ["N: Int"], graph: {{
            "entry": (node: "Entry", then: "more"),
            "more":  (node: "Branch", wires: {{"Condition": "N > 0"}}, exec: {{"True": "send"}}),
            "send":  (node: "Send", wires: {{"Event": "'Wide'", "N": "N - 1"}}, then: "log"),
            "log":   (node: "Log", wires: {{"Text": "ArrayMax([{}])"}}),
        }})}})}}"#,
        ["N"; 2000].join(", ")
    );
    in_each_tier(&sending(), &file, |stage| {
        let main = stage.spawn("Main");
        stage.call(main, "Wide", &[40.into()])?;
        assert_eq!(stage.log(), (1..=40).map(|n| n.to_string()).collect::<Vec<_>>());
        Ok(())
    })
}

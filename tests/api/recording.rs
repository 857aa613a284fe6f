//! The recorder. What its page does is for the tests in `tools/debugger/page/test`.

use bpvm::{Library, Options, Recorder, World};
use serde_json::{Value, json};

const GRAPH: &str = r#"(version: 1, blueprints: {
    "Main": (variables: ["Ticks: Int", "Text: String", "Pet: Sleeper"], graph: {
        "tick":  (node: "Event Tick", then: "count"),
        "count": (node: "Increment", wires: {"Value": "Ticks"}, then: "say"),
        "say":   (node: "PrintString", wires: {"InString": "Text + Ticks"}),
        "adopt": (node: "CustomEvent Adopt", then: "make"),
        "make":  (node: "Spawn Sleeper", then: "keep"),
        "keep":  (node: "Set Pet", wires: {"Value": "make"}),
        "drop":  (node: "CustomEvent Drop", then: "end"),
        "end":   (node: "DestroyActor", wires: {"Target": "Pet"}),
    }),
    "Sleeper": (variables: ["Dream: String"], graph: {
        "begin": (node: "Event BeginPlay", then: "dream"),
        "dream": (node: "Set Dream", values: {"Value": "sheep"}, then: "sleep"),
        "sleep": (node: "Delay", values: {"Duration": 100000.0}),
    }),
})"#;

const LIMIT: usize = Recorder::LEAST_LIMIT;

fn recorded() -> (World, Recorder) {
    recorded_graph(GRAPH, Recorder::new(LIMIT))
}

fn recorded_graph(graph: &str, recorder: Recorder) -> (World, Recorder) {
    let mut options = Options::default();
    options.observable = true;
    let compiled = bpvm::compile("test.ron", &mut [("test.ron", graph)].as_slice(), &Library::new(), &options);
    let mut world = World::new(&compiled.unwrap().program);
    world.on_output(drop);
    recorder.attach(&mut world);
    (world, recorder)
}

fn tick(world: &mut World, frames: u32) {
    (0..frames).for_each(|_| world.tick(&mut (), 1.0).unwrap());
}

fn page(recorder: &Recorder) -> String {
    recorder.page(&bpvm::draw("test.ron", &mut [("test.ron", GRAPH)].as_slice(), &Library::<()>::new()).unwrap())
}

/// As a browser finds it in the page.
fn recording(recorder: &Recorder) -> Value {
    let page = page(recorder);
    let (_, rest) = page.split_once(r#"<script id="recording" type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script").unwrap().0).unwrap()
}

fn size(recording: &Value) -> usize {
    ["log", "actors"].map(|part| recording[part].to_string().len() - 1).iter().sum()
}

fn find<'a>(list: &'a Value, key: &str, wanted: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|each| each[key] == wanted).unwrap_or(&Value::Null)
}

fn lines(recording: &Value) -> Vec<&str> {
    let records = recording["log"].as_array().unwrap();
    records.iter().filter(|record| record[1] == "line").map(|record| record[2].as_str().unwrap()).collect()
}

#[test]
fn a_recorder_that_has_seen_nothing_gives_only_the_pictures() {
    assert_eq!(recording(&Recorder::default()), Value::Null);
    assert!(page(&Recorder::default()).contains("Sleeper.graph"));
}

#[test]
fn nothing_is_cut_until_the_limit_and_it_is_never_passed() {
    let (mut world, recorder) = recorded();
    world.spawn(&mut (), "Main").unwrap();
    let mut whole = 0;
    while recorder.what_was_cut().is_none() {
        whole = size(&recording(&recorder));
        tick(&mut world, 10);
    }
    assert!((LIMIT * 9 / 10..=LIMIT).contains(&whole), "{whole}");
    for _ in 0..20 {
        tick(&mut world, 37);
        let size = size(&recording(&recorder));
        assert!((LIMIT * 9 / 10..=LIMIT).contains(&size), "{size}");
    }
}

#[test]
fn a_cut_keeps_the_latest_steps_all_counts_and_the_state_of_idle_actors() {
    let (mut world, recorder) = recorded();
    for class in ["Sleeper", "Main"] {
        world.spawn(&mut (), class).unwrap();
    }
    tick(&mut world, 3000);
    let recording = recording(&recorder);
    let (lines, cut) = (lines(&recording), recorder.what_was_cut().unwrap());
    assert_eq!(lines, (3001 - lines.len()..=3000).map(|tick| tick.to_string()).collect::<Vec<_>>());
    assert!(cut.ends_with(&format!("with {} of the output's lines", 3000 - lines.len())), "{cut}");
    assert_eq!(recording["cut"], cut);
    assert_eq!(find(&recording["names"]["nodes"], "id", "count")["runs"], 3000);
    let sleeper = find(&recording["actors"], "name", "Sleeper_0");
    assert_eq!((&sleeper["variables"], &sleeper["waits"][0][1]), (&json!([["Dream", "sheep"]]), &json!(100000.0)));
}

#[test]
fn a_crowd_stays_within_the_limit() {
    let (mut world, recorder) = recorded();
    for _ in 0..5000 {
        world.spawn(&mut (), "Sleeper").unwrap();
    }
    let recording = recording(&recorder);
    assert!(size(&recording) <= LIMIT);
    assert_eq!(find(&recording["actors"], "name", "Sleeper_4999")["life"], "alive");
    assert_eq!(find(&recording["actors"], "name", "Sleeper_0"), &Value::Null);
    assert!(recorder.what_was_cut().unwrap().contains("some actors"));
}

#[test]
fn an_actor_that_another_destroys_stops_waiting() {
    let (mut world, recorder) = recorded();
    let main = world.spawn(&mut (), "Main").unwrap();
    for event in ["Adopt", "Drop"] {
        world.call_by_name(&mut (), main, event, &[]).unwrap();
    }
    let recording = recording(&recorder);
    let sleeper = find(&recording["actors"], "name", "Sleeper_0");
    assert_eq!((&sleeper["life"], &sleeper["waits"]), (&json!("destroyed"), &json!([])));
}

#[test]
fn markup_stays_text_and_a_long_line_is_cut() {
    const MARKUP: &str = "</script><b><!--<script>\0\u{2028}\"\\";
    let (mut world, recorder) = recorded();
    let main = world.spawn(&mut (), "Main").unwrap();
    for text in [MARKUP.to_owned(), "語".repeat(100_000)] {
        world.set(main, "Text", text).unwrap();
        tick(&mut world, 1);
    }
    assert_eq!(lines(&recording(&recorder)), [format!("{MARKUP}1"), "語".repeat(1333) + "…"]);
    assert!(!["<b>", "<!--", "\0"].iter().any(|markup| page(&recorder).contains(markup)));
}

/// Each change of a variable in the log, as `node: variable`. The node is that of the innermost step under way.
fn changes(recording: &Value) -> Vec<String> {
    let mut steps: Vec<&Value> = Vec::new();
    let mut changes = Vec::new();
    let index = |value: &Value| value.as_u64().unwrap() as usize;
    for record in recording["log"].as_array().unwrap() {
        match index(&record[0]) {
            1 => {
                steps.retain(|step| index(&step[3]) < index(&record[3]));
                steps.push(record);
            }
            3 => steps.retain(|step| index(&step[3]) <= index(&record[1])),
            11 => {
                let node = steps.last().map(|step| &recording["names"]["nodes"][index(&step[1])]["id"]);
                let variable = &recording["actors"][index(&record[1])]["variables"][index(&record[3])][0];
                changes.push(format!(
                    "{}: {}",
                    node.and_then(Value::as_str).unwrap_or("-"),
                    variable.as_str().unwrap()
                ));
            }
            _ => {}
        }
    }
    changes
}

#[test]
fn each_change_is_logged_at_the_step_that_makes_it() {
    let (mut world, recorder) =
        recorded_graph(include_str!("../../tools/debugger/page/test/writes.ron"), Recorder::default());
    world.spawn(&mut (), "Main").unwrap();
    let expected = [
        "count: Calls",
        "after_call: Total",
        "make: Total",
        "through_ref: Total",
        "other: Total",
        "through_ref: Total",
        "grow: Long",
        "far: Long",
        "huge: Huge",
        "huge_too: Spare",
        "append: Huge",
        "rows: Rows",
        "lend_row: Rows",
        "join: Text",
        "count: Calls",
    ];
    assert_eq!(changes(&recording(&recorder)), expected);
}

#[test]
fn what_the_host_a_death_or_a_rollback_changes_is_logged_outside_any_step() {
    let (mut world, recorder) = recorded();
    let main = world.spawn(&mut (), "Main").unwrap();
    let start = world.snapshot();
    world.call_by_name(&mut (), main, "Adopt", &[]).unwrap();
    world.set(main, "Text", "set".to_owned()).unwrap();
    world.destroy(&mut (), world.actors("Sleeper").unwrap()[0]).unwrap();
    tick(&mut world, 1);
    world.rollback(&start).unwrap();
    tick(&mut world, 1);
    let expected =
        ["dream: Dream", "keep: Pet", "-: Text", "-: Pet", "count: Ticks", "-: Ticks", "-: Text", "count: Ticks"];
    assert_eq!(changes(&recording(&recorder)), expected);
}

#[test]
fn a_resumed_wait_is_not_another_run() {
    let (mut world, recorder) = recorded();
    world.spawn(&mut (), "Sleeper").unwrap();
    world.tick(&mut (), 100_000.0).unwrap();
    assert!(world.is_idle());
    assert_eq!(find(&recording(&recorder)["names"]["nodes"], "id", "sleep")["runs"], 1);
}

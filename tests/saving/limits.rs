//! A world can be saved and restored, reloaded and rolled back under the limits that it was made with.

use bpvm::{Error, Output, Settings, World};

use crate::saving::{Game, Outcome, Stage, checked, compile, edited, options};
use crate::support::tiers::{FAST, TIERS};

fn budget(max_memory: usize) -> Settings {
    let mut settings = checked();
    settings.max_memory = max_memory;
    settings
}

/// Runs `BeginPlay` and so many frames, and then carries the world over in each way. Says whether it had met a fault.
#[track_caller]
fn carry_over(graph: &str, settings: &Settings, frames: usize) -> bool {
    let programs = TIERS.map(|tier| compile(graph, tier));
    let mut has_faulted = true;
    for (program, other) in programs.iter().zip(programs.iter().rev()) {
        let mut stage = Stage { world: World::with_settings(program, settings.clone()), game: Game::default() };
        stage.spawn("Main");
        (0..frames).for_each(|_| stage.world.tick(&mut stage.game, 0.25).unwrap());
        has_faulted &= stage.world.take_output().iter().any(|output| matches!(output, Output::Fault(_)));
        let save = stage.world.save();
        let used = stage.world.memory_used();
        let mut options = options(false);
        options.settings = settings.clone();
        let (copy, changes) = Stage::open(program, &save, options.clone()).unwrap();
        assert!(changes.is_empty() && copy.world.save() == save);
        assert!(copy.world.memory_used() <= used, "{} bytes became {}", used, copy.world.memory_used());
        Stage::open(other, &save, options).unwrap();
        stage.world.rollback(&stage.world.snapshot()).unwrap();
        assert!(stage.world.memory_used() <= used, "{} bytes became {}", used, stage.world.memory_used());
        assert_eq!(stage.world.reload(other), Ok(Vec::new()));
        assert!(stage.world.save() == save);
    }
    has_faulted
}

#[test]
fn what_a_world_shares_with_its_constants_is_not_copied() {
    let graph = r#"(version: 1, structs: {"Box": ["Items: Array<Array<Int>> = [[TABLE, 1]]"]}, blueprints: {"Main": (
        variables: ["Fixed: Array<Int> = [TABLE]", "Written: Map<Int, Array<Int>> = MakeMap(1, [TABLE, 2])",
                    "Held: Array<Array<Int>>", "Text: String", "Label: Name"],
        graph: {
            "begin": (node: "Event BeginPlay", then: "hold"),
            "hold":  (node: "Set Held", wires: {"Value": "[Fixed, Written[1]]"}, then: "text"),
            "text":  (node: "Set Text", values: {"Value": "TABLE"}, then: "label"),
            "label": (node: "Set Label", values: {"Value": "TABLE"}, then: "grow"),
            "grow":  (node: "MapAdd", wires: {"Map": "Written", "Key": "2", "Value": "Fixed"}),
        },
    )})"#;
    assert!(!carry_over(&edited(graph, &[("TABLE", &["7"; 2000].join(", "))]), &budget(36_000), 1));
}

/// Each frame spawns as many `Part`s as it can, each of which runs `work`.
const CROWD: &str = r#"(version: 1, blueprints: {
    "Main": (dispatchers: {"OnPing": []}, graph: {
        "tick":  (node: "Event Tick", then: "loop"),
        "loop":  (node: "ForLoop", values: {"LastIndex": 999}, exec: {"LoopBody": "spawn"}),
        "spawn": (node: "Spawn Part", wires: {"Owner": "Self"}),
    }),
    "Part": (variables: ["Stock: Map<Int, Int> = MakeMap(1, 2)", "Owner: Main"], graph: {
        "begin": (node: "Event BeginPlay", then: "work"),
        "work":  (node: "CollectGarbage"),
        "ping":  (node: "CustomEvent Ping"),
    }),
})"#;

fn crowd(work: &str) -> String {
    edited(CROWD, &[(r#""CollectGarbage""#, work)])
}

const WAITS: &str = r#""Delay", values: {"Duration": 9}"#;
const SETS_TIMER: &str = r#""SetTimerByEvent", wires: {"Event": "ping.Delegate", "Time": "9"}"#;

#[test]
fn a_world_that_has_spent_its_memory_is_carried_over() {
    let adds = r#""MapAdd", wires: {"Map": "Stock", "Key": "RandomInteger(1000)", "Value": "0"}"#;
    for work in [r#""CollectGarbage""#, WAITS, SETS_TIMER, adds] {
        assert!(carry_over(&crowd(work), &budget(20_000), 2), "{work}");
    }
}

#[test]
fn so_is_one_that_had_no_room_to_index_its_bindings() {
    let graph = crowd(r#""Bind Main.OnPing", wires: {"Event": "ping.Delegate", "Target": "Owner"}"#);
    for max_memory in [5_000, 8_000, 12_000, 20_000] {
        assert!(carry_over(&graph, &budget(max_memory), 2));
    }
}

#[test]
fn a_world_at_its_other_limits_is_carried_over() {
    let mut settings = checked();
    settings.max_objects = 30;
    settings.max_waits = 20;
    assert!(carry_over(&crowd(WAITS), &settings, 12));
    assert!(carry_over(&crowd(SETS_TIMER), &settings, 12));
}

#[test]
fn a_world_whose_own_defaults_did_not_fit_is_carried_over() {
    let table = ["7"; 2000].join(", ");
    let graph = format!(r#"(version: 1, blueprints: {{"Main": (variables: ["Table: Array<Int> = [{table}]"])}})"#);
    assert!(carry_over(&graph, &budget(1000), 1));
}

#[test]
fn one_array_that_is_held_as_several_types_is_restored_once() {
    let graph = r#"(version: 1, blueprints: {"Main": (
        variables: ["Own: Array<Main>", "Actors: Array<Actor>", "Objects: Array<Object>"],
        graph: {
            "begin":   (node: "Event BeginPlay", then: "size"),
            "size":    (node: "ArrayResize", wires: {"Array": "Own", "Size": "1000"}, then: "actors"),
            "actors":  (node: "Set Actors", wires: {"Value": "Own"}, then: "objects"),
            "objects": (node: "Set Objects", wires: {"Value": "Own"}),
        },
    )})"#;
    assert!(!carry_over(graph, &budget(10_000), 1));
}

#[test]
fn keys_that_share_large_parts_are_hashed_in_few_steps() {
    let graph = r#"(version: 1, structs: {"Key": ["Number: Int", "Text: String", "Label: Name", "Items: Array<Int>"]},
    blueprints: {"Main": (variables: ["Keys: Set<Key>", "Model: Key = Key(0, 'LONG', 'LONG')"], graph: {
        "begin": (node: "Event BeginPlay", then: "size"),
        "size":  (node: "ArrayResize", wires: {"Array": "Model.Items", "Size": "2000"}),
        "tick":  (node: "Event Tick", then: "count"),
        "count": (node: "Increment", wires: {"Value": "Model.Number"}, then: "add"),
        "add":   (node: "SetAdd", wires: {"Set": "Keys", "Item": "Model"}),
    })})"#;
    let mut settings = checked();
    settings.max_steps = 200;
    assert!(!carry_over(&edited(graph, &[("LONG", &"x".repeat(5000))]), &settings, 1000));
}

#[test]
fn a_save_passes_a_smaller_budget_by_at_most_an_eighth() -> Outcome {
    let (mut stage, _) = Stage::with_main(&crowd(WAITS), FAST);
    stage.run(1);
    let save = stage.world.save();
    let used = stage.world.memory_used();
    let mut options = options(false);
    options.settings.max_memory = used * 8 / 9 - 100;
    assert_eq!(Stage::open(stage.world.program(), &save, options.clone()).err(), Some(Error::OutOfMemory));
    options.settings.max_memory = used * 8 / 9 + 100;
    let (mut tight, _) = Stage::open(stage.world.program(), &save, options)?;
    assert_eq!(tight.world.spawn(&mut tight.game, "Part"), Err(Error::OutOfMemory));
    Ok(())
}

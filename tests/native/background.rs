//! A host's program is compiled on another thread, while its worlds run on.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use bpvm::{Files, Library, Program, Settings, World};

use super::threads::play;
use crate::support::tiers::{FAST, assert_native};

const WAVES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/graphs/demos/waves.ron");

const BUSY: &str = r#"(version: 1, blueprints: {"Main": (variables: ["Sum: Int"], graph: {
    "begin": (node: "Event BeginPlay", then: "loop"),
    "loop":  (node: "ForLoop", wires: {"FirstIndex": "Start(0)", "LastIndex": "99999"}, exec: {"LoopBody": "add"}),
    "add":   (node: "Increment", wires: {"Value": "Sum", "Amount": "loop.Index % 3"}),
})})"#;

#[test]
fn a_world_runs_the_same_whenever_its_code_arrives() {
    let compile = || FAST.compile(WAVES, &mut Files, &Library::new()).unwrap();
    let expected = play(&compile(), "Siege");
    let program = compile();
    program.enable_native().unwrap();
    for _ in 0..20 {
        assert_eq!(play(&program, "Siege"), expected);
    }
    assert_native(&program);
    assert_eq!(play(&program, "Siege"), expected);
}

#[test]
fn a_program_that_is_dropped_while_it_compiles_is_freed() {
    let (sender, receiver) = channel::<()>();
    for _ in 0..20 {
        let sender = sender.clone();
        let mut library = Library::<()>::new();
        library.pure("Start", ["N"], move |n: i32| sender.send(()).map_or(0, |()| n));
        let program = FAST.compile_str(BUSY, &library).unwrap();
        program.enable_native().unwrap();
        let mut world = World::new(&program);
        let main = world.spawn(&mut (), "Main").unwrap();
        assert_eq!(world.get(main, "Sum"), Ok(99999));
    }
    drop(sender);
    // Each program has a sender, so the channel closes when the last is freed.
    let end = std::iter::repeat_with(|| receiver.recv_timeout(Duration::from_secs(600))).find(Result::is_err);
    assert_eq!(end, Some(Err(RecvTimeoutError::Disconnected)));
}

/// The interpreter charges steps for comparing these structs, and native code does not.
const CROWD: &str = r#"(version: 1, structs: {"Row": ["A: String", "B: Int"]}, blueprints: {
    "Unit": (variables: ["Word: String = 'abc'", "IsSame: Bool", "Ticks: Int"], graph: {
        "tick":  (node: "Event Tick", then: "loop"),
        "loop":  (node: "ForLoop", values: {"LastIndex": 99}, exec: {"LoopBody": "test", "Completed": "count"}),
        "test":  (node: "Set IsSame", wires: {"Value": "Row(Word, loop.Index) == Row('abc', 1)"}),
        "count": (node: "Increment", wires: {"Value": "Ticks"}),
    }),
})"#;

#[test]
fn a_budget_ticks_the_same_actors_whenever_code_arrives() {
    let ticks = |program: &Program, max_frame_steps| {
        let mut settings = Settings::default();
        settings.max_frame_steps = max_frame_steps;
        let mut world = World::with_settings(program, settings);
        let units: Vec<_> = (0..50).map(|_| world.spawn(&mut (), "Unit").unwrap()).collect();
        (0..100).for_each(|_| _ = world.tick(&mut (), 0.1));
        units.iter().map(|&unit| world.get::<i32>(unit, "Ticks").unwrap()).sum::<i32>()
    };
    let program = FAST.compile_str(CROWD, &Library::new()).unwrap();
    let expected = ticks(&program, 4000);
    assert!(expected < 5000);
    program.enable_native().unwrap();
    assert_eq!(ticks(&program, 0), 5000);
    assert_native(&program);
    assert_eq!(ticks(&program, 4000), expected);
}

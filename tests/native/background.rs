//! A host's program is compiled on another thread, while its worlds run on.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use bpvm::{Files, Library, World};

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

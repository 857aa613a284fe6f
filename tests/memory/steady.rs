//! Once a world has warmed up, waits, timers, dispatch, ticks and collections ask no allocator for anything.

use bpvm::Allocator;

use crate::counting::requests;
use crate::tiers::{FAST, PLAIN};
use crate::{FRAME, program, programs, world_with};

/// Spawns actors, each of which must go on adding to its `Count`, and counts the requests after a time to warm up.
#[track_caller]
fn assert_steady(class: &str, actors: i32, frames: usize) {
    for program in programs("steady") {
        // Bins would hide the heap's own requests.
        let mut world = world_with(&program, |settings| settings.allocator = Allocator::System);
        let spawn = |id: i32| world.spawn_with(&mut (), class, &[("Id", id.into())]).unwrap();
        let last = (0..actors).map(spawn).last().unwrap();
        let [warming, warm] = [(); 2].map(|()| {
            let before = requests();
            (0..frames).for_each(|_| world.tick(&mut (), FRAME).unwrap());
            (requests() - before, world.get::<i32>(last, "Count").unwrap())
        });
        assert_eq!(world.take_output(), []);
        assert!(warming.0 > 0 && warm.1 > warming.1, "nothing was measured: {warming:?}, then {warm:?}");
        assert_eq!(warm.0, 0, "requests in {frames} frames");
    }
}

#[test]
fn looping_delays() {
    assert_steady("Sleeper", 200, 600);
}

#[test]
fn a_great_many_delays_that_end_together() {
    assert_steady("Napper", 70_000, 3);
}

#[test]
fn retriggered_delays() {
    assert_steady("Restless", 100, 300);
}

#[test]
fn looping_timers() {
    assert_steady("Metronome", 200, 600);
}

#[test]
fn timers_that_are_set_again_and_again() {
    assert_steady("Watchdog", 100, 300);
}

#[test]
fn dispatchers() {
    assert_steady("Crier", 20, 20);
}

#[test]
fn ticks_with_and_without_lanes() {
    let [plain, fast] = [PLAIN, FAST].map(|tier| program("steady", tier)).map(|program| {
        let name = |class| program.code().classes[class].name.as_str();
        program.explain_lanes().any(|(class, verdict)| name(class) == "Walker" && verdict.is_ok())
    });
    assert_eq!((plain, fast), (false, true));
    assert_steady("Walker", 1000, 100);
}

#[test]
fn collections_that_find_no_garbage() {
    assert_steady("Keeper", 20, 20);
}

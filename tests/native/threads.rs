//! Worlds on several threads share one program while any of them compiles it.

use std::sync::Barrier;
use std::thread;

use bpvm::{Files, Library, Output, Program, World};

use crate::support::tiers::{FAST, assert_native};

const THREADS: usize = 6;

pub fn play(program: &Program, class: &str) -> (Vec<Output>, u64) {
    let mut world = World::new(program);
    world.spawn(&mut (), class).unwrap();
    (0..300).for_each(|_| world.tick(&mut (), 1.0 / 30.0).unwrap());
    (world.take_output(), world.state_hash())
}

#[test]
fn each_world_runs_as_it_does_alone() {
    for (demo, class) in [("pathfinding", "Scout"), ("waves", "Siege")] {
        let path = format!("{}/graphs/demos/{demo}.ron", env!("CARGO_MANIFEST_DIR"));
        let compile = || FAST.compile(&path, &mut Files, &Library::new()).unwrap();
        let expected = play(&compile(), class);
        assert!(!expected.0.is_empty());
        for hotness_threshold in (0..12).map(|round| round % 4) {
            let (program, start) = (compile(), Barrier::new(THREADS));
            thread::scope(|scope| {
                for index in 0..THREADS {
                    let (program, start, expected) = (&program, &start, &expected);
                    scope.spawn(move || {
                        start.wait();
                        // Half of them race to turn the tier on, under the worlds of the others.
                        (index % 2 == 0).then(|| program.enable_native_after(Some(hotness_threshold)).unwrap());
                        (0..3).for_each(|_| assert_eq!(&play(program, class), expected));
                    });
                }
            });
            assert_native(&program);
        }
    }
}

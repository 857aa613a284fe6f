//! Memory runs out at each allocation in turn. Each time there is a fault, nothing leaks, and the world can still be used.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bpvm::{Allocator, Error, Files, Library, Output, Program, Restore, Settings, World};

use crate::tiers::TIERS;

/// Each with the class that starts it.
const CASES: [(&str, &str); 5] = [
    ("graphs/demos/dialogue.ron", "Ferryman"),
    ("graphs/demos/inventory.ron", "Adventurer"),
    ("graphs/demos/pathfinding.ron", "Scout"),
    ("graphs/demos/waves.ron", "Siege"),
    ("tests/memory/soak.ron", "Hive"),
];

/// Refuses one request.
struct Stingy {
    refused: usize,
    requests: AtomicUsize,
    lent: AtomicUsize,
}

// SAFETY: a request is refused, or goes to `System` unchanged.
unsafe impl GlobalAlloc for Stingy {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if self.requests.fetch_add(1, Relaxed) == self.refused {
            return std::ptr::null_mut();
        }
        self.lent.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller makes the promises that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.lent.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the block came from `alloc`, and so from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

fn refusing(refused: usize) -> Arc<Stingy> {
    Arc::new(Stingy { refused, requests: 0.into(), lent: 0.into() })
}

fn each_case(test: impl Fn(&Program, &str)) {
    for ((path, class), tier) in CASES.into_iter().flat_map(|case| TIERS.map(|tier| (case, tier))) {
        let path = format!("{}/{path}", env!("CARGO_MANIFEST_DIR"));
        test(&tier.compile(&path, &mut Files, &Library::new()).unwrap_or_else(|error| panic!("{error}")), class);
    }
}

/// A graph whose defaults could not be made may loop for ever.
fn world_with(program: &Program, change: impl FnOnce(&mut Settings)) -> World {
    crate::world_with(program, |settings| {
        settings.max_steps = 20_000;
        change(settings);
    })
}

/// Gives the output, or `None` if the world said that it was out of memory.
fn play(world: &mut World, class: &str) -> Option<Vec<Output>> {
    let spawned = world.spawn(&mut (), class);
    assert!(matches!(spawned, Ok(_) | Err(Error::OutOfMemory)), "{spawned:?}");
    (0..30).for_each(|_| world.tick(&mut (), 0.25).unwrap());
    let output = world.take_output();
    let lacks = |output: &Output| matches!(output, Output::Fault(fault) if fault.message.starts_with("out of memory"));
    (spawned.is_ok() && !output.iter().any(lacks)).then_some(output)
}

/// That all that it holds is well-formed, and that it gives all of it back.
fn assert_sound(program: &Program, world: World) {
    let restored = World::restore(program, &world.save()).unwrap();
    assert_eq!((restored.frame(), world.drop_and_count_leaked_bytes()), (30, 0));
}

#[test]
fn the_allocator_refuses_each_request_in_turn() {
    each_case(|program, class| {
        let play = |allocator: &Arc<Stingy>| {
            let mut world = world_with(program, |settings| settings.allocator = Allocator::Host(allocator.clone()));
            (play(&mut world, class), world)
        };
        let willing = refusing(usize::MAX);
        let (expected, requests) = (play(&willing).0.unwrap(), willing.requests.load(Relaxed));
        // An unoptimised build takes too long for all of the longer cases.
        let step = if crate::IS_OPTIMISED { 1 } else { requests.div_ceil(100) };
        let mut faults = 0;
        for allocator in (0..requests).step_by(step).map(refusing) {
            let (output, mut world) = play(&allocator);
            match output {
                // A string that cannot have room to grow asks for less, and native code has the interpreter ask again.
                Some(output) => {
                    assert_eq!(output, expected);
                    assert!(allocator.requests.load(Relaxed) > requests, "a refusal went unnoticed");
                }
                None => faults += 1,
            }
            assert!(world.spawn(&mut (), class).is_ok() || allocator.requests.load(Relaxed) == allocator.refused + 1);
            assert_sound(program, world);
            assert_eq!(allocator.lent.load(Relaxed), 0);
        }
        println!("{class}: {faults} faults in {requests} requests");
        let least = if program.compiled_natively().is_some() { 0 } else { requests / 2 };
        assert!(faults * step > least);
    });
}

#[test]
fn the_budget_ends_at_each_size_in_turn() {
    each_case(|program, class| {
        let mut roomy = World::new(program);
        let (expected, peak) = (play(&mut roomy, class).unwrap(), roomy.stats().total.peak);
        let mut faults = 0;
        // Nothing takes fewer bytes than this.
        for budget in (0..peak).step_by(24) {
            let mut world = world_with(program, |settings| settings.max_memory = budget);
            match play(&mut world, class) {
                Some(output) => assert_eq!(output, expected),
                None => faults += 1,
            }
            assert!(world.stats().total.peak <= budget);
            assert_sound(program, world);
        }
        assert!(faults * 24 > peak * 9 / 10, "{class}: {faults} faults below {peak} bytes");
    });
}

#[test]
fn the_allocator_refuses_each_request_of_a_restore_in_turn() {
    each_case(|program, class| {
        let mut world = World::new(program);
        play(&mut world, class).unwrap();
        let save = world.save();
        let restore = |allocator: &Arc<Stingy>| {
            let mut options = Restore::default();
            options.settings.allocator = Allocator::Host(allocator.clone());
            World::restore_with(program, &save, options).map(|(mut world, _)| (world.take_output(), world.save()))
        };
        let willing = refusing(usize::MAX);
        assert_eq!(restore(&willing), Ok((Vec::new(), save.clone())));
        for allocator in (0..willing.requests.load(Relaxed)).map(refusing) {
            match restore(&allocator) {
                Ok((output, again)) => assert!(matches!(output[..], [Output::Fault(_), ..]) || again == save),
                Err(error) => assert_eq!(error, Error::OutOfMemory),
            }
            assert_eq!(allocator.lent.load(Relaxed), 0);
        }
    });
}

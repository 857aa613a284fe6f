//! A host's allocator is asked for the world's storage, gets all of it back, and may refuse.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bpvm::{Allocator, Error, Program, World};

use crate::tiers::{FAST, PLAIN};
use crate::{FRAME, call, program, programs, world_with};

/// Refuses to lend more than its limit.
struct Ration {
    lent: AtomicUsize,
    limit: AtomicUsize,
}

// SAFETY: a request is refused, or goes to `System` unchanged.
unsafe impl GlobalAlloc for Ration {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if self.lent.load(Relaxed) + layout.size() > self.limit.load(Relaxed) {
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

fn rationed(program: &Program, limit: usize) -> (World, Arc<Ration>) {
    let ration = Arc::new(Ration { lent: 0.into(), limit: limit.into() });
    (world_with(program, |settings| settings.allocator = Allocator::Host(ration.clone())), ration)
}

#[test]
fn a_hosts_allocator_holds_the_heap_and_gets_it_back() {
    for program in programs("hoard") {
        let (mut world, ration) = rationed(&program, usize::MAX);
        let actor = world.spawn(&mut (), "Hoarder").unwrap();
        let before = (ration.lent.load(Relaxed), world.memory_used());
        ["Write", "List", "Index"].into_iter().for_each(|event| call(&mut world, actor, event));
        assert_eq!(ration.lent.load(Relaxed) - before.0, world.memory_used() - before.1);
        drop(world);
        assert_eq!(ration.lent.load(Relaxed), 0);
    }
}

#[test]
fn a_refusal_is_a_fault_and_the_world_goes_on() {
    for program in programs("hoard") {
        let (mut world, ration) = rationed(&program, 2000);
        let actor = world.spawn(&mut (), "Hoarder").unwrap();
        let error = world.call_by_name(&mut (), actor, "List", &[]).unwrap_err();
        assert!(matches!(error, Error::Fault(_)) && error.to_string().contains("the allocator has no more"), "{error}");
        ration.limit.store(usize::MAX, Relaxed);
        call(&mut world, actor, "List");
        assert_eq!(world.drop_and_count_leaked_bytes(), 0);
        assert_eq!(ration.lent.load(Relaxed), 0);
    }
}

#[test]
fn rows_and_columns_come_from_the_allocator_and_are_charged_alike() {
    let [rows, columns] = [PLAIN, FAST].map(|tier| program("steady", tier)).map(|program| {
        let (mut world, ration) = rationed(&program, usize::MAX);
        let before = (ration.lent.load(Relaxed), world.stats());
        ration.limit.store(before.0, Relaxed);
        assert!(matches!(world.spawn(&mut (), "Walker"), Err(Error::OutOfMemory)));
        assert_eq!(world.stats(), before.1);

        ration.limit.store(usize::MAX, Relaxed);
        world.spawn(&mut (), "Walker").unwrap();
        world.tick(&mut (), FRAME).unwrap();
        let (lent, charged) = (ration.lent.load(Relaxed) - before.0, world.stats().objects);
        drop(world);
        assert_eq!(ration.lent.load(Relaxed), 0);
        (lent, charged)
    });
    assert!(columns.0 > 100 * rows.0, "a block has room for many");
    assert_eq!(rows.1, columns.1);
}

#[test]
fn the_budget_trips_at_the_same_point_under_every_allocator() {
    let program = program("hoard", FAST);
    let allocators = [Allocator::System, Allocator::Binned, Allocator::Checking, Allocator::Host(Arc::new(System))];
    let stats = allocators.map(|allocator| {
        let mut world = world_with(&program, |settings| (settings.allocator, settings.max_memory) = (allocator, 5000));
        let actor = world.spawn(&mut (), "Hoarder").unwrap();
        let error = world.call_by_name(&mut (), actor, "Mint", &[]).unwrap_err();
        assert!(error.to_string().contains("the budget is 5000 bytes"), "{error}");
        world.stats()
    });
    assert!(stats.iter().all(|other| *other == stats[0] && other.total.peak <= 5000), "{stats:?}");
}

//! A container that nothing can read again is freed at once, and no sooner.

use bpvm::{Allocator, Error, Object, World};

use crate::{FRAME, call, programs, world_with};

/// The elements of each array that the graph makes, and its bytes.
const SIZE: i32 = 250_000;
const BYTES: usize = SIZE as usize * 4;

fn in_each_tier(test: impl Fn(&mut World, Object)) {
    for program in programs("release") {
        let mut world = world_with(&program, |settings| settings.allocator = Allocator::Checking);
        let actor = world.spawn_with(&mut (), "Porter", &[("Size", SIZE.into())]).unwrap();
        test(&mut world, actor);
    }
}

/// The event passes an array on, so that it is seen `sightings` times, and then makes another.
#[track_caller]
fn assert_holds_nothing_after(event: &str, sightings: i32) {
    in_each_tier(|world, actor| {
        let before = world.memory_used();
        call(world, actor, event);
        assert_eq!(world.take_output(), []);
        assert_eq!(world.get::<i32>(actor, "Seen").unwrap(), sightings * SIZE);
        assert_eq!(world.memory_used(), before);
        assert_eq!(world.stats().arrays.peak / BYTES, 1, "the first array was still held when the second was made");
    });
}

#[test]
fn through_two_functions() {
    assert_holds_nothing_after("ThroughFunctions", 2);
}

#[test]
fn through_two_events_of_the_same_actor() {
    assert_holds_nothing_after("ThroughEvents", 4);
}

#[test]
fn through_a_dispatcher_that_could_enter_the_event_again() {
    assert_holds_nothing_after("ThroughDispatcher", 2);
}

#[test]
fn through_an_event_that_does_enter_itself_again() {
    assert_holds_nothing_after("ThroughRecursion", 4);
}

#[test]
fn on_the_branch_that_does_not_read_it() {
    assert_holds_nothing_after("PastABranch", 0);
}

#[test]
fn inside_a_struct() {
    assert_holds_nothing_after("InAStruct", 1);
}

#[test]
fn what_another_event_can_read_is_kept() {
    in_each_tier(|world, actor| {
        call(world, actor, "Leave");
        call(world, actor, "Fetch");
        assert_eq!(world.get::<i32>(actor, "Seen").unwrap(), SIZE);
    });
}

#[test]
fn a_fault_does_not_stop_later_calls_from_letting_go() {
    in_each_tier(|world, actor| {
        let before = world.memory_used();
        world.set(actor, "Fails", true).unwrap();
        assert!(matches!(world.call_by_name(&mut (), actor, "ThroughRecursion", &[]), Err(Error::Fault(_))));
        world.set(actor, "Fails", false).unwrap();
        world.tick(&mut (), FRAME).unwrap();
        call(world, actor, "ThroughRecursion");
        assert_eq!(world.memory_used(), before);
    });
}

//! Graphs that try to stall or exhaust their host, and the limits that stop them. Each limit is tried from both sides.

mod deep;
mod frames;
mod growth;
mod holding;
mod keys;
mod loans;
mod wide;
mod work;

use crate::support::tiers::TIERS;
use bpvm::{Error, Library, Object, Output, Program, Settings, Value, World};

const FRAME: f64 = 1.0 / 60.0;

/// In each tier.
#[track_caller]
fn programs(text: &str) -> [Program; TIERS.len()] {
    TIERS.map(|tier| tier.compile_str(text, &Library::new()).unwrap_or_else(|error| panic!("{error}")))
}

fn settings(change: impl FnOnce(&mut Settings)) -> Settings {
    let mut settings = Settings::default();
    change(&mut settings);
    settings
}

/// With an actor of the class `Main`.
fn start(program: &Program, change: impl FnOnce(&mut Settings)) -> (World, Object) {
    let mut world = World::with_settings(program, settings(change));
    let main = world.spawn(&mut (), "Main").unwrap();
    (world, main)
}

/// Gives the message of its fault.
#[track_caller]
fn call(world: &mut World, object: Object, name: &str, args: &[Value]) -> Result<(), String> {
    match world.call_by_name(&mut (), object, name, args) {
        Ok(_) => Ok(()),
        Err(Error::Fault(report)) => Err(report.message),
        Err(error) => panic!("{error}"),
    }
}

/// Runs a frame, and gives the messages of its faults.
fn tick(world: &mut World) -> Vec<String> {
    world.take_output();
    world.tick(&mut (), FRAME).unwrap();
    let fault = |output| if let Output::Fault(report) = output { Some(report.message) } else { None };
    world.take_output().into_iter().filter_map(fault).collect()
}

fn runaway(steps: u64) -> Result<(), String> {
    Err(format!("runaway loop: more than {steps} steps in one call from outside"))
}

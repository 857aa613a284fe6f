//! Tests of what a world allocates, counts and lets go of.

mod allocators;
mod counting;
mod exhaustion;
mod footprint;
mod overhead;
mod pacing;
mod recording;
mod release;
mod soak;
mod stats;
mod steady;
#[path = "../support/tiers.rs"]
mod tiers;

use bpvm::{Files, Library, Object, Program, Settings, World};
use tiers::{TIERS, Tier};

/// Whether the VM is quick enough for the longest runs. Only an optimised build of it has threaded handlers.
const IS_OPTIMISED: bool = bpvm_vm::internal::HAS_THREADED_HANDLERS;

const FRAME: f64 = 1.0 / 60.0;

/// A graph of this folder.
fn program(name: &str, tier: Tier) -> Program {
    let path = format!("{}/tests/memory/{name}.ron", env!("CARGO_MANIFEST_DIR"));
    tier.compile(&path, &mut Files, &Library::new()).unwrap_or_else(|error| panic!("{error}"))
}

/// Likewise, in each tier.
fn programs(name: &str) -> [Program; TIERS.len()] {
    TIERS.map(|tier| program(name, tier))
}

fn world_with(program: &Program, change: impl FnOnce(&mut Settings)) -> World {
    let mut settings = Settings::default();
    change(&mut settings);
    World::with_settings(program, settings)
}

#[track_caller]
fn call(world: &mut World, object: Object, name: &str) {
    world.call_by_name(&mut (), object, name, &[]).unwrap();
}

//! Tests of what a world allocates, counts and lets go of.

mod allocators;
mod release;
mod stats;
mod steady;

use bpvm::{Files, Library, Object, Options, Program, Settings, World};

const FRAME: f64 = 1.0 / 60.0;

/// A graph of this folder, in each tier.
fn programs(name: &str) -> [Program; 2] {
    [false, true].map(|optimise| {
        let mut options = Options::default();
        options.optimise = optimise;
        let path = format!("{}/tests/memory/{name}.ron", env!("CARGO_MANIFEST_DIR"));
        bpvm::compile(&path, &mut Files, &Library::new(), &options).unwrap_or_else(|error| panic!("{error}")).program
    })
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

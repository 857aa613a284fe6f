//! Measures what it costs to save, restore, snapshot and roll back the crowd of the workload `tick`. No file is written.

use std::hint::black_box;
use std::time::Instant;

use bpvm::{Files, Library, Options, Program, Settings, World};

use crate::Result;
use crate::crowds::{FRAME, GRAPH, populate};

/// How often each step is timed in one run.
const ROUNDS: u32 = 10;

pub fn measure(runs: u32) -> Result<()> {
    let (fast, plain) = (compile(true)?, compile(false)?);
    let tries = runs.saturating_mul(ROUNDS);
    println!("saving: milliseconds, best of {tries}");
    let headings = ["actors", "save", "restore", "snapshot", "rollback", "plain frame", "bytes/actor"];
    println!("{}  snapshot/frame", headings.map(|heading| format!("{heading:>13}")).concat());
    for actors in [10_000, 100_000] {
        let mut world = populate(&fast, actors, Settings::default())?;
        let mut reference = populate(&plain, actors, Settings::default())?;
        let (bytes, kept) = (world.save(), world.snapshot());
        world.tick(&mut (), FRAME)?;

        let save = best(tries, || Ok(world.save()))?;
        let restore = best(tries, || Ok(World::restore(&fast, &bytes)?))?;
        let snapshot = best(tries, || Ok(world.snapshot()))?;
        let rollback = best(tries, || Ok(world.rollback(&kept)?))?;
        let frame = best(tries, || Ok(reference.tick(&mut (), FRAME)?))?;
        if world.save() != bytes || World::restore(&fast, &bytes)?.save() != bytes {
            return Err("the world did not come back as it was".into());
        }

        let times = [save, restore, snapshot, rollback, frame].map(|time| format!("{time:>13.3}")).concat();
        let size = bytes.len() as f64 / f64::from(actors);
        println!("{actors:>13}{times}{size:>13.1}{:>15.2}x", snapshot / frame);
    }
    println!();
    Ok(())
}

fn compile(optimise: bool) -> Result<Program> {
    let mut options = Options::default();
    options.optimise = optimise;
    Ok(bpvm::compile(GRAPH, &mut Files, &Library::new(), &options)?.program)
}

/// The least milliseconds that `step` takes, with dropping what it gives.
fn best<T>(tries: u32, mut step: impl FnMut() -> Result<T>) -> Result<f64> {
    (0..tries).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        drop(black_box(step()?));
        Ok(best.min(start.elapsed().as_secs_f64() * 1e3))
    })
}

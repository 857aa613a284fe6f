//! Measures how the workload `tick` scales with its number of actors and of threads. Only the frames are timed.

use std::time::Instant;

use bpvm::{Library, Program, Settings, World};

use crate::Result;

pub const GRAPH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/graphs/bench/tick.ron");
pub const FRAME: f64 = 1.0 / 64.0;
/// Each measurement runs about this many ticks.
const TICKS: i32 = 20_000_000;

pub fn measure(runs: u32) -> Result<()> {
    let program = bpvm::compile_file(GRAPH, &Library::new())?;
    println!("scaling: nanoseconds for one actor's Tick, best of {runs}");
    println!("{:>10}{:>12}{:>12}{:>8}", "actors", "1 thread", "2 threads", "ratio");
    for actors in [1_000, 10_000, 100_000, 1_000_000] {
        let mut best = [f64::INFINITY; 2];
        for _ in 0..runs {
            for (threads, best) in (1..).zip(&mut best) {
                *best = best.min(nanoseconds_for_a_tick(&program, actors, threads)?);
            }
        }
        println!("{actors:>10}{:>12.2}{:>12.2}{:>7.2}x", best[0], best[1], best[0] / best[1]);
    }
    println!();
    Ok(())
}

/// A crowd that ticks for as long as it is asked to, after its first frame.
pub fn populate(program: &Program, actors: i32, settings: Settings) -> Result<World> {
    let mut world = World::with_settings(program, settings);
    world.spawn_with(&mut (), "Main", &[("Size", actors.into()), ("Frames", i32::MAX.into())])?;
    world.tick(&mut (), FRAME)?;
    Ok(world)
}

fn nanoseconds_for_a_tick(program: &Program, actors: i32, threads: usize) -> Result<f64> {
    let mut settings = Settings::default();
    settings.threads = threads;
    let mut world = populate(program, actors, settings)?;
    let start = Instant::now();
    (0..TICKS / actors).try_for_each(|_| world.tick(&mut (), FRAME))?;
    let seconds = start.elapsed().as_secs_f64();
    match world.take_output().first() {
        None => Ok(seconds * 1e9 / f64::from(TICKS)),
        Some(output) => Err(format!("the actors did not tick quietly: {output}").into()),
    }
}

//! Measures what an actor costs while it waits on a long `Delay`: its memory, and the time that it adds to a frame.

use std::time::Instant;

use bpvm::{Library, Program, World};

use crate::{Result, counting};

const GRAPH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/waiting.ron");
const ACTORS: usize = 1_000_000;
const FRAMES: u32 = 20_000;
const ROUNDS: u32 = 5;

pub fn measure() -> Result<()> {
    let program = bpvm::compile_file(GRAPH, &Library::new())?;
    let mut lone = populate(&program, 1)?;
    let before = counting::live_bytes();
    let mut crowd = populate(&program, ACTORS)?;
    let bytes = (counting::live_bytes() - before) as f64 / ACTORS as f64;

    let (mut lone_frame, mut crowd_frame) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..ROUNDS {
        lone_frame = lone_frame.min(nanoseconds_for_a_frame(&mut lone)?);
        crowd_frame = crowd_frame.min(nanoseconds_for_a_frame(&mut crowd)?);
    }
    if crowd.is_idle() || !crowd.take_output().is_empty() {
        return Err("the actors did not wait quietly to the end".into());
    }
    println!("waiting: {ACTORS} actors on a long Delay");
    println!("  {bytes:.1} bytes for each actor");
    println!("  {crowd_frame:.1} ns for each frame, {:+.1} ns against one such actor", crowd_frame - lone_frame);
    Ok(())
}

fn populate(program: &Program, actors: usize) -> Result<World> {
    let mut world = World::new(program);
    for _ in 0..actors {
        world.spawn(&mut (), "Sleeper")?;
    }
    // Whatever a world puts off until its first frame counts as well.
    world.tick(&mut (), 1.0 / 60.0)?;
    Ok(world)
}

fn nanoseconds_for_a_frame(world: &mut World) -> Result<f64> {
    let start = Instant::now();
    for _ in 0..FRAMES {
        world.tick(&mut (), 1.0 / 60.0)?;
    }
    Ok(start.elapsed().as_secs_f64() * 1e9 / f64::from(FRAMES))
}

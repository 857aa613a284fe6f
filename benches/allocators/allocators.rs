//! `cargo bench --bench allocators`: times each allocator on the workloads that allocate most. `--features mimalloc` adds
//! mimalloc, as a host's allocator.

use std::error::Error;
use std::fs;

use bpvm::{Allocator, Library, Program, Settings, World};
use cpu_time::ThreadTime;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../graphs/bench");
const WORKLOADS: [&str; 3] = ["churn", "strings", "maps"];
const ROUNDS: usize = 15;

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo passes `--bench` to benchmark, and leaves it out when it only tests every target.
    let (flags, filters): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument.starts_with('-'));
    let is_wanted = filters.is_empty() || filters.iter().any(|filter| "allocators".contains(filter));
    if is_wanted && flags.iter().any(|flag| flag == "--bench") { compare() } else { Ok(()) }
}

fn compare() -> Result<(), Box<dyn Error>> {
    let allocators = [
        ("binned", Allocator::Binned),
        ("system", Allocator::System),
        #[cfg(feature = "mimalloc")]
        ("mimalloc", Allocator::Host(std::sync::Arc::new(mimalloc::MiMalloc))),
        ("checking", Allocator::Checking),
    ];
    println!("Milliseconds of CPU time, best of {ROUNDS}.\n");
    println!("{:10}{}", "workload", allocators.each_ref().map(|(name, _)| format!("{name:>10}")).concat());
    for name in WORKLOADS {
        let path = format!("{FOLDER}/{name}.ron");
        let text = fs::read_to_string(&path)?;
        let checksum = text.lines().find_map(|line| line.strip_prefix("// checksum: ")).ok_or("no checksum")?;
        let program = bpvm::compile_file(&path, &Library::new())?;
        let mut best = allocators.each_ref().map(|_| f64::INFINITY);
        // They take turns, so that a busy spell slows all of them alike.
        for _ in 0..ROUNDS {
            for ((_, allocator), best) in allocators.iter().zip(&mut best) {
                *best = best.min(milliseconds(&program, allocator, checksum)?);
            }
        }
        println!("{name:10}{}", best.map(|time| format!("{time:10.1}")).concat());
    }
    println!();
    Ok(())
}

/// For the whole life of a world.
fn milliseconds(program: &Program, allocator: &Allocator, checksum: &str) -> Result<f64, Box<dyn Error>> {
    let mut settings = Settings::default();
    settings.allocator = allocator.clone();
    settings.max_steps = 0;
    let start = ThreadTime::now();
    let mut world = World::with_settings(program, settings);
    world.spawn(&mut (), "Main")?;
    let mut output = world.take_output();
    while output.is_empty() && !world.is_idle() {
        world.tick(&mut (), 1.0 / 64.0)?;
        output = world.take_output();
    }
    drop(world);
    let time = start.elapsed();
    match &output[..] {
        [line] if line.to_string() == checksum => Ok(time.as_secs_f64() * 1e3),
        _ => Err(format!("{allocator:?} gave {output:?}, not the checksum {checksum}").into()),
    }
}

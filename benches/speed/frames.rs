//! Times each frame of a workload as a host sees it. The worst frame shows stalls from compiling or collecting, which
//! the time of a whole process hides.

use std::time::Instant;

use bpvm::{Files, Library, Options, Output, Program, Settings, World};
use clap::Parser;

use crate::Result;
use crate::workloads::Workload;

/// The flags of `bpvm run` that a gameplay workload may use.
#[derive(Parser)]
#[command(no_binary_name = true)]
struct Flags {
    #[arg(long, default_value_t = 60.0)]
    fps: f64,
    /// With none, the workload does all its work in `BeginPlay`.
    #[arg(long, default_value_t = 0)]
    frames: u32,
    #[arg(long, default_value_t = Settings::default().max_steps)]
    max_steps: u64,
}

/// The times of one run, in milliseconds.
struct Run {
    /// Making the world and spawning `Main`.
    start: f64,
    frames: Vec<f64>,
}

impl Run {
    fn mean(&self) -> f64 {
        self.frames.iter().sum::<f64>() / self.frames.len() as f64
    }

    fn worst(&self) -> f64 {
        self.frames.iter().copied().fold(0.0, f64::max)
    }

    /// Frames count from 1.
    fn worst_frame(&self) -> usize {
        let worst = self.worst();
        1 + self.frames.iter().take_while(|&&time| time < worst).count()
    }
}

pub fn measure(workloads: &[Workload], tiers: &[String], runs: u32) -> Result<()> {
    println!("frames: milliseconds in this process, each the best of {runs}");
    let labels: String = tiers.iter().map(|tier| format!("{:>42}", format!("bpvm {tier}"))).collect();
    println!("{:<15}{labels}", "");
    println!(
        "{:<15}{}",
        "workload",
        cells(["start", "mean", "worst", "in frame"].map(String::from)).repeat(tiers.len())
    );
    for workload in workloads {
        let mut results: Vec<Vec<Run>> = tiers.iter().map(|_| Vec::new()).collect();
        for _ in 0..runs {
            for (tier, results) in tiers.iter().zip(&mut results) {
                results.push(run(workload, tier)?);
            }
        }
        let summaries: String = results.iter().map(|runs| cells(summarise(runs))).collect();
        println!("{:<15}{summaries}", workload.name);
    }
    println!();
    Ok(())
}

fn cells([start, mean, worst, frame]: [String; 4]) -> String {
    format!("{start:>14}{mean:>9}{worst:>9}{frame:>10}")
}

/// A stall of the VM's own comes in every run, so the least of the worst frames keeps it, and drops the machine's noise.
fn summarise(runs: &[Run]) -> [String; 4] {
    let least = |figure: fn(&Run) -> f64| format!("{:.3}", runs.iter().map(figure).fold(f64::INFINITY, f64::min));
    let start = least(|run| run.start);
    match runs.iter().min_by(|a, b| a.worst().total_cmp(&b.worst())) {
        Some(smoothest) if !smoothest.frames.is_empty() => {
            [start, least(Run::mean), least(Run::worst), smoothest.worst_frame().to_string()]
        }
        _ => [start, "-".into(), "-".into(), "-".into()],
    }
}

fn run(workload: &Workload, tier: &str) -> Result<Run> {
    let flags = Flags::try_parse_from(&workload.flags)?;
    // A program keeps its machine code, so each run needs a new one to pay for compiling that.
    let program = compile(workload, tier)?;
    let mut settings = Settings::default();
    settings.max_steps = flags.max_steps;

    let clock = Instant::now();
    let mut world = World::with_settings(&program, settings);
    world.spawn(&mut (), "Main")?;
    let start = milliseconds_since(clock);

    let mut frames = Vec::new();
    for _ in 0..flags.frames {
        let clock = Instant::now();
        world.tick(&mut (), 1.0 / flags.fps)?;
        frames.push(milliseconds_since(clock));
        if world.quit_requested() {
            break;
        }
    }
    let printed: Vec<_> = world.take_output().iter().map(Output::to_string).collect();
    workload.check(&format!("{} in the tier {tier}", workload.name), &printed.join("\n"))?;
    Ok(Run { start, frames })
}

fn compile(workload: &Workload, tier: &str) -> Result<Program> {
    let mut options = Options::default();
    options.optimise = tier != "plain";
    let program = bpvm::compile(&workload.graph.to_string_lossy(), &mut Files, &Library::new(), &options)?.program;
    if tier == "native" {
        program.enable_native()?;
    }
    Ok(program)
}

fn milliseconds_since(clock: Instant) -> f64 {
    clock.elapsed().as_secs_f64() * 1e3
}

//! `cargo bench`: times the workloads of `graphs/bench` beside Lua, and measures what a waiting actor costs.

mod counting;
mod waiting;
mod workloads;

use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
#[command(bin_name = "cargo bench --bench speed --")]
struct Arguments {
    /// Run only the benchmarks whose names hold one of these words
    filters: Vec<String>,
    /// How often to run each workload; the best time counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// The tier in which the workloads run
    #[arg(long, default_value = "fast")]
    tier: String,
    /// Cargo passes this to benchmark, and leaves it out when it only tests every target.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Arguments {
    fn wants(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter))
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    if arguments.bench
        && let Err(error) = measure(&arguments)
    {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn measure(arguments: &Arguments) -> Result<()> {
    let mut workloads = workloads::find()?;
    workloads.retain(|workload| arguments.wants(&workload.name));
    if !workloads.is_empty() {
        workloads::compare(&workloads, &arguments.tier, arguments.runs)?;
    }
    if arguments.wants("waiting") {
        waiting::measure()?;
    } else if workloads.is_empty() {
        return Err("no benchmark matches; they are `waiting` and the files in graphs/bench".into());
    }
    Ok(())
}

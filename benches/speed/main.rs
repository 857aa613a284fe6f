//! `cargo bench`: times the workloads of `graphs/bench` beside Lua, and measures what a waiting actor costs.

mod calls;
mod chart;
mod compiling;
mod counting;
mod crowds;
mod saving;
mod twins;
mod waiting;
mod workloads;

use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Takes how many runs to make.
type Benchmark = fn(u32) -> Result<()>;

const TIERS: &[&str] = if cfg!(feature = "jit") { &["fast", "native"] } else { &["fast"] };

/// The benchmarks that are not workloads.
const OTHERS: &[(&str, Benchmark)] = &[
    ("scaling", crowds::measure),
    ("compiling", compiling::measure),
    ("starting", compiling::measure_start),
    ("loading", compiling::measure_loading),
    ("saving", saving::measure),
    ("waiting", |_| waiting::measure()),
    ("calls", |_| calls::measure()),
];

#[derive(Parser)]
#[command(bin_name = "cargo bench --bench speed --")]
struct Arguments {
    /// Run only the benchmarks whose names hold one of these words
    filters: Vec<String>,
    /// How often to run each workload; the best time counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// A tier in which the workloads run; may repeat
    #[arg(long = "tier", value_name = "TIER", default_values = TIERS)]
    tiers: Vec<String>,
    /// Also draw the workloads' speeds in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<std::path::PathBuf>,
    /// Only run this workload's twin in Rust, as the process that is timed.
    #[arg(long, hide = true)]
    twin: Option<String>,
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
    if let Some(checksum) = arguments.twin.as_deref().and_then(twins::run) {
        println!("{checksum}");
    } else if arguments.bench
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
        workloads::compare(&workloads, &arguments.tiers, arguments.runs, arguments.chart.as_deref())?;
    }
    let others: Vec<_> = OTHERS.iter().filter(|(name, _)| arguments.wants(name)).collect();
    if workloads.is_empty() && others.is_empty() {
        let names = OTHERS.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        return Err(format!("no benchmark matches; they are {names} and the files in graphs/bench").into());
    }
    others.iter().try_for_each(|(_, measure)| measure(arguments.runs))
}

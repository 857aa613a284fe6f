//! `cargo bench`: times the workloads of `graphs/bench` beside Lua and Luau, and then runs the other benchmarks.

mod calls;
mod chart;
mod comparison;
mod compiling;
mod counting;
mod crowds;
mod frames;
mod peers;
mod profiling;
mod saving;
mod twins;
mod waiting;
mod workloads;

use std::process::ExitCode;

use clap::Parser;

use crate::comparison::Comparison;
use crate::workloads::{GAMEPLAY, KERNELS, Suite, Workload};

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
    ("profiling", profiling::measure),
    ("waiting", |_| waiting::measure()),
    ("calls", |_| calls::measure()),
];

#[derive(Parser)]
#[command(bin_name = "cargo bench --bench speed --")]
struct Arguments {
    /// Run only the benchmarks whose names hold one of these words; `gameplay` and `kernels` each name a whole table
    filters: Vec<String>,
    /// How often to run each workload; the best time counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// A tier in which the workloads run; may repeat
    #[arg(long = "tier", value_name = "TIER", default_values = TIERS)]
    tiers: Vec<String>,
    /// Also draw the gameplay workloads' speeds in this SVG file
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

    fn select(&self, suite: &Suite) -> Result<Vec<Workload>> {
        let mut workloads = suite.workloads()?;
        workloads.retain(|workload| self.wants(suite.name) || self.wants(&workload.name));
        Ok(workloads)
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
    let gameplay = arguments.select(&GAMEPLAY)?;
    let kernels = arguments.select(&KERNELS)?;
    let others: Vec<_> = OTHERS.iter().filter(|(name, _)| arguments.wants(name)).collect();
    if gameplay.is_empty() && kernels.is_empty() && others.is_empty() {
        let names: Vec<_> =
            [GAMEPLAY.name, KERNELS.name].into_iter().chain(OTHERS.iter().map(|(name, _)| *name)).collect();
        return Err(
            format!("no benchmark matches; they are {} and the files under graphs/bench", names.join(", ")).into()
        );
    }
    if gameplay.is_empty() && arguments.chart.is_some() {
        return Err("the chart shows the gameplay workloads, and none of them matches".into());
    }

    if !gameplay.is_empty() {
        let comparison = Comparison::measure(&GAMEPLAY, &gameplay, &arguments.tiers, arguments.runs)?;
        if let Some(path) = &arguments.chart {
            std::fs::write(path, comparison.chart()?)?;
        }
        frames::measure(&gameplay, &arguments.tiers, arguments.runs)?;
    }
    if !kernels.is_empty() {
        Comparison::measure(&KERNELS, &kernels, &arguments.tiers, arguments.runs)?;
    }
    others.iter().try_for_each(|(_, measure)| measure(arguments.runs))
}

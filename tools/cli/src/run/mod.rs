//! `bpvm run`: spawns one actor in a new world, or loads a saved one, and ticks.

mod graphs;
mod guard;
mod interrupt;
mod observing;
mod pace;
mod printer;
mod profile;
mod record;
mod saving;
mod session;
mod stats;
mod trace;

use bpvm_compiler::Launch;
use bpvm_vm::Settings;

use self::observing::Observing;
use self::pace::Pace;
pub use self::record::RecordLimit;
use self::saving::Saving;
use self::session::Session;
pub use self::trace::Trace;
use super::limits::Faults;
use super::numbers::whole_number;
use super::{Console, Externs, Refusal, Tier, stopping};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Run {
    /// A graph file
    file: String,
    /// Put `[frame] ` before each printed line
    #[arg(long)]
    stamp: bool,
    /// The seed of the world's random numbers
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    #[arg(value_parser = whole_number(0..=u64::MAX))]
    seed: u64,
    /// How to execute the graphs; all tiers give the same results [default: native if it is available, else fast]
    #[arg(long, value_enum)]
    tier: Option<Tier>,
    /// In the native tier, the jumps and calls to interpret for each op of a function before compiling it
    #[arg(long, value_name = "N", hide = true)]
    hotness_threshold: Option<u32>,
    #[command(flatten)]
    externs: Externs,
    /// Stand in for the host: log each call of an extern to standard error, and give defaults
    #[arg(long)]
    stub: bool,
    /// Run the ticks of large crowds on up to this many threads; the results are the same
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: u16,
    /// Where the world keeps its objects, strings and containers
    #[arg(long, value_enum, default_value_t = Allocator::Binned)]
    allocator: Allocator,
    /// On stopping, write memory use and times to standard error
    #[arg(long)]
    stats: bool,
    /// Fail unless dropping the world frees every byte that it counted
    #[arg(long, hide = true)]
    check_leaks: bool,
    #[command(flatten)]
    actor: Actor,
    #[command(flatten)]
    pace: Pace,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    observing: Observing,
    #[command(flatten)]
    faults: Faults,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Allocator {
    /// Every block from the system
    System,
    /// Small blocks from pages of the world's own, by size class
    Binned,
    /// Slow; guards blocks and poisons freed ones, to find bugs in the VM
    Checking,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "The actor")]
struct Actor {
    /// The blueprint to spawn [default: the file's first]
    #[arg(long, value_name = "NAME")]
    class: Option<String>,
    /// Set a variable before BeginPlay; may repeat
    #[arg(long = "set", value_name = "VAR=EXPR")]
    sets: Vec<String>,
    /// Call an event or function after BeginPlay and print its outputs; may repeat
    #[arg(long = "call", value_name = "NAME(ARGS)")]
    calls: Vec<String>,
    /// Print a variable on stopping; may repeat
    #[arg(long = "show", value_name = "VAR")]
    shows: Vec<String>,
}

impl Run {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        console.end_with_the_reader();
        for path in [&self.saving.save, &self.observing.record.path].into_iter().flatten() {
            stopping::owe(path);
        }
        if self.pace.is_real_time() || stopping::owes_files() {
            interrupt::catch()?;
        }
        let mut session = Session::open(&self, console)?;
        interrupt::defer();
        if let Err(error) = session.begin().and_then(|()| self.pace.play(&mut session, console)) {
            session.printer.failure(&error);
        }
        session.end();
        Ok(())
    }

    fn launch(&self) -> Launch {
        let Actor { class, sets, calls, shows } = self.actor.clone();
        Launch { class, sets, calls, shows }
    }

    fn settings(&self) -> Settings {
        let mut settings = self.faults.settings();
        settings.seed = self.seed;
        settings.threads = self.threads.into();
        settings.allocator = match self.allocator {
            Allocator::System => bpvm_vm::Allocator::System,
            Allocator::Binned => bpvm_vm::Allocator::Binned,
            Allocator::Checking => bpvm_vm::Allocator::Checking,
        };
        settings
    }
}

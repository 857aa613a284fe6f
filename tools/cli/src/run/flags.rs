//! The flags of `bpvm run`.

use bpvm_compiler::Launch;
use bpvm_vm::Settings;

use super::language::LanguageFlags;
use super::observing::RunDebugFlags;
use super::pace::Pace;
use super::profile::ProfileFlags;
use super::saving::Saving;
use crate::compile::{Externs, Tier};
use crate::limits::LimitFlags;
use crate::numbers::whole_number;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Run {
    /// A graph file
    pub file: String,
    /// Put `[frame] ` before each printed line
    #[arg(long)]
    pub stamp: bool,
    /// The seed of the world's random numbers
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    #[arg(value_parser = whole_number(0..=u64::MAX))]
    pub seed: u64,
    /// How to execute the graphs; all tiers give the same results [default: native if it is available, else fast]
    #[arg(long, value_enum)]
    pub tier: Option<Tier>,
    /// In the native tier, the jumps and calls to interpret for each op of a function before compiling it
    #[arg(long, value_name = "N", hide = true)]
    pub hotness_threshold: Option<u32>,
    /// Run every op by the reference interpreter, for tests that compare the threaded handlers with it
    #[arg(long, hide = true)]
    pub no_threaded_handlers: bool,
    #[command(flatten)]
    pub externs: Externs,
    /// Stand in for the host: log each call of an extern to standard error, and give defaults
    #[arg(long)]
    pub stub: bool,
    /// Load this mod, with all the nodes that it needs granted; may repeat
    #[arg(long = "mod", value_name = "FILE")]
    pub mods: Vec<String>,
    /// Run the ticks of large crowds on up to this many threads; the results are the same
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: u16,
    /// Where the world keeps its objects, strings and containers
    #[arg(long, value_enum, default_value_t = Allocator::Binned)]
    pub allocator: Allocator,
    /// On stopping, write memory use and times to standard error
    #[arg(long)]
    pub stats: bool,
    /// Fail unless dropping the world frees every byte that it counted
    #[arg(long, hide = true)]
    pub check_leaks: bool,
    #[command(flatten)]
    pub actor: Actor,
    #[command(flatten)]
    pub pace: Pace,
    #[command(flatten)]
    pub saving: Saving,
    #[command(flatten)]
    pub text: LanguageFlags,
    #[command(flatten)]
    pub observing: RunDebugFlags,
    #[command(flatten)]
    pub profiling: ProfileFlags,
    #[command(flatten)]
    pub faults: LimitFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Allocator {
    /// Every block from the system
    System,
    /// Small blocks from pages of the world's own, by size class
    Binned,
    /// Slow; guards blocks and poisons freed ones, to find bugs in the VM
    Checking,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "The actor")]
pub struct Actor {
    /// The blueprint to spawn [default: the file's first]
    #[arg(long, value_name = "NAME")]
    pub class: Option<String>,
    /// The level to open instead; the other flags here act on the level itself
    #[arg(long, value_name = "NAME", conflicts_with = "class")]
    pub level: Option<String>,
    /// Set a variable before BeginPlay; may repeat
    #[arg(long = "set", value_name = "VAR=EXPR")]
    pub sets: Vec<String>,
    /// Call an event or function after BeginPlay and print its outputs; may repeat
    #[arg(long = "call", value_name = "NAME(ARGS)")]
    pub calls: Vec<String>,
    /// Print a variable on stopping; may repeat
    #[arg(long = "show", value_name = "VAR")]
    pub shows: Vec<String>,
}

impl Run {
    pub fn launch(&self) -> Launch {
        let Actor { class, level, sets, calls, shows } = self.actor.clone();
        Launch { class: class.or(level), sets, calls, shows }
    }

    pub fn settings(&self) -> Settings {
        let mut settings = self.faults.settings();
        settings.seed = self.seed;
        settings.translations = self.text.found.clone();
        settings.threads = self.threads.into();
        settings.allocator = match self.allocator {
            Allocator::System => bpvm_vm::Allocator::System,
            Allocator::Binned => bpvm_vm::Allocator::Binned,
            Allocator::Checking => bpvm_vm::Allocator::Checking,
        };
        settings
    }
}

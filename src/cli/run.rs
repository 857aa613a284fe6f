//! `bpvm run`: spawns one actor in a new world, and ticks.

use std::time::Instant;

use bpvm::{Error, Object, Output, Settings, Value, World};
use bpvm_compiler::{Launch, Launched};

use super::numbers::whole_number;
use super::pace::Pace;
use super::stats::Summary;
use super::{Console, Externs, Refusal, Tier};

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
    /// How to execute the graphs; all tiers give the same results
    #[arg(long, value_enum, default_value_t = Tier::Fast)]
    tier: Tier,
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

#[derive(clap::Args)]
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

#[derive(clap::Args)]
#[command(next_help_heading = "Faults")]
struct Faults {
    /// Calls and rounds of loops in one entry; 0 is no limit
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_steps)]
    #[arg(value_parser = whole_number(0..=u64::MAX))]
    max_steps: u64,
    /// Nested calls in one entry
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_depth)]
    #[arg(value_parser = whole_number(1..=u32::MAX))]
    max_depth: u32,
    /// The world's memory budget
    #[arg(long, value_name = "BYTES", default_value_t = Settings::default().max_memory)]
    #[arg(value_parser = whole_number(1..=usize::MAX))]
    max_memory: usize,
    /// Treat run-time warnings as faults
    #[arg(long)]
    strict: bool,
}

impl Run {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        let start = Instant::now();
        let settings = self.settings();
        let Actor { class, sets, calls, shows } = self.actor;
        let compiled =
            self.externs.compile(&self.file, self.tier, Some(Launch { class, sets, calls, shows }), self.stub)?;
        let launched = compiled.launched.expect("a launch was asked for");

        let compiling = start.elapsed();
        let printer = Printer { console: console.clone(), stamp: self.stamp };
        let mut world = World::with_settings(&compiled.program, settings);
        world.on_output(printer.clone().into_sink());
        if let Err(error) = play(&mut world, &launched, &self.pace, &printer) {
            printer.failure(&error);
        }

        if self.stats {
            let running = start.elapsed() - compiling;
            console.aside(Summary { stats: world.stats(), frames: world.frame(), compiling, running });
        }

        // The checking allocator makes its last checks as the world is dropped.
        if !self.check_leaks && self.allocator != Allocator::Checking {
            // The process is about to end, which frees a large world far sooner than dropping it would.
            std::mem::forget(world);
        } else if let leaked @ 1.. = world.drop_and_count_leaked_bytes() {
            console.fault(format_args!("the world leaked {leaked} bytes"));
        }
        Ok(())
    }

    fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.seed = self.seed;
        settings.threads = self.threads.into();
        settings.max_steps = self.faults.max_steps;
        settings.max_depth = self.faults.max_depth;
        settings.max_memory = self.faults.max_memory;
        settings.strict = self.faults.strict;
        settings.allocator = match self.allocator {
            Allocator::System => bpvm::Allocator::System,
            Allocator::Binned => bpvm::Allocator::Binned,
            Allocator::Checking => bpvm::Allocator::Checking,
        };
        settings
    }
}

fn play(world: &mut World, launched: &Launched, pace: &Pace, printer: &Printer) -> Result<(), Error> {
    // `--call` and `--show` must work even if the actor has destroyed itself by then.
    let actor = world.create_pinned(&launched.class)?;
    printer.call(world, actor, &launched.set);
    printer.call(world, actor, "BeginPlay");
    for method in &launched.calls {
        printer.call(world, actor, method);
    }
    pace.play(world, &printer.console)?;
    printer.call(world, actor, &launched.show);
    Ok(())
}

/// Shows what a world has to say.
#[derive(Clone)]
struct Printer {
    console: Console,
    stamp: bool,
}

impl Printer {
    fn into_sink(self) -> impl FnMut(Output) + Send + 'static {
        move |output| match output {
            Output::Line { frame, text } => self.line(frame, &text),
            Output::Warning(report) => self.console.warning(report),
            Output::Fault(report) => self.console.fault(report),
            Output::StandIn { frame, call } if self.stamp => self.console.stub(format_args!("[{frame}] {call}")),
            Output::StandIn { call, .. } => self.console.stub(call),
            other => self.console.note(other),
        }
    }

    /// Calls a method that takes nothing and gives nothing, or an array of lines to print.
    fn call(&self, world: &mut World, actor: Object, method: &str) {
        match world.call_by_name(&mut (), actor, method, &[]).as_deref() {
            Ok([Value::Array(lines)]) => {
                for line in lines {
                    if let Value::String(text) = line {
                        self.line(world.frame(), text);
                    }
                }
            }
            Ok(_) => {}
            Err(error) => self.failure(error),
        }
    }

    fn line(&self, frame: u64, text: &str) {
        if self.stamp {
            self.console.print(format_args!("[{frame}] {text}"));
        } else {
            self.console.print(text);
        }
    }

    fn failure(&self, error: &Error) {
        // The world has already sent its faults to the sink.
        if !matches!(error, Error::Fault(_)) {
            self.console.fault(error);
        }
    }
}

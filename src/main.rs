//! The `bpvm` command: reads the command line and hands over to one subcommand.

mod cli;

use std::process::ExitCode;

use bpvm_vm::internal::is_unprintable;
use clap::{CommandFactory, Parser};

use self::cli::examples;

/// Runs and inspects Blueprint-style node graphs.
#[derive(Parser)]
#[command(name = "bpvm", version, args_override_self = true, after_help = examples::BPVM)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    caching: cli::Caching,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Spawn a file's first blueprint and tick until nothing is left to happen
    #[command(after_help = examples::RUN)]
    Run(Box<cli::Run>),
    /// Report mistakes and lints without running anything
    #[command(after_help = examples::CHECK)]
    Check(cli::Check),
    /// Run each event or function whose name starts with Test, in a fresh world
    #[command(after_help = examples::TEST)]
    Test(cli::Test),
    /// Draw the graphs of a file
    #[command(after_help = examples::VIEW)]
    View(cli::View),
    /// Turn Blueprint text from Unreal into a graph file
    #[command(after_help = examples::IMPORT)]
    Import(cli::Import),
    /// Compile a file and its imports into one file to ship
    #[command(after_help = examples::PACK)]
    Pack(cli::Pack),
    /// Show, clean or verify the cache of compiled graphs
    #[command(subcommand, after_help = examples::CACHE)]
    Cache(cli::Upkeep),
    /// Show the bytecode, with each instruction's node beside it
    #[command(after_help = examples::DISASM)]
    Disasm(cli::Disasm),
    /// Print a save as readable RON
    #[command(after_help = examples::INSPECT)]
    Inspect(cli::Inspect),
    /// List or search the standard nodes
    #[command(after_help = examples::NODES)]
    Nodes(cli::Nodes),
    /// Print the script that lets a shell complete bpvm's commands and flags
    #[command(after_help = examples::COMPLETIONS)]
    Completions(cli::Completions),
}

fn main() -> ExitCode {
    let console = cli::Console::new();
    let Arguments { command, caching } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return refuse_arguments(&error, console),
    };
    caching.choose();
    let outcome = match command {
        Command::Run(run) => run.execute(&console),
        Command::Check(check) => check.execute(&console),
        Command::Test(test) => test.execute(&console),
        Command::View(view) => view.execute(&console),
        Command::Import(import) => import.execute(&console),
        Command::Pack(pack) => pack.execute(&console),
        Command::Cache(upkeep) => upkeep.execute(&console),
        Command::Disasm(disasm) => disasm.execute(&console),
        Command::Inspect(inspect) => inspect.execute(&console),
        Command::Nodes(nodes) => nodes.execute(&console),
        Command::Completions(completions) => completions.execute(&Arguments::command(), &console),
    };
    console.finish(outcome)
}

/// Also shows the help or the version, which `clap` gives as errors.
fn refuse_arguments(error: &clap::Error, console: cli::Console) -> ExitCode {
    if !error.use_stderr() {
        error.exit();
    }
    let arguments: Vec<_> = std::env::args_os().collect();
    cli::void_report(&arguments, &console);
    // `clap` quotes an argument as it is, and a shell's `*` may have put a stranger's file name there.
    if !arguments.iter().any(|argument| argument.to_string_lossy().contains(is_unprintable)) {
        error.exit();
    }
    let text = error.render().to_string();
    console.finish(Err(cli::Refusal::Message(text.trim_start_matches("error: ").to_owned())))
}

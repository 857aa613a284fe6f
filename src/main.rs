//! The `bpvm` command: reads the command line and hands over to one subcommand.

mod cli;

use std::process::ExitCode;

use clap::Parser;

/// Runs and inspects Blueprint-style node graphs.
#[derive(Parser)]
#[command(name = "bpvm", version, args_override_self = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    caching: cli::Caching,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Spawn a file's first blueprint and tick until nothing is left to happen
    Run(Box<cli::Run>),
    /// Report mistakes and lints without running anything
    Check(cli::Check),
    /// Run each event or function whose name starts with Test, in a fresh world
    Test(cli::Test),
    /// Draw the graphs of a file
    View(cli::View),
    /// Turn Blueprint text from Unreal into a graph file
    Import(cli::Import),
    /// Compile a file and its imports into one file to ship
    Pack(cli::Pack),
    /// Show, clean or verify the cache of compiled graphs
    #[command(subcommand)]
    Cache(cli::Upkeep),
    /// Show the bytecode, with each instruction's node beside it
    Disasm(cli::Disasm),
    /// Print a save as readable RON
    Inspect(cli::Inspect),
    /// List or search the standard nodes
    Nodes(cli::Nodes),
}

fn main() -> ExitCode {
    let console = cli::Console::new();
    let Arguments { command, caching } = Arguments::parse();
    caching.choose();
    let outcome = match command {
        Command::Run(run) => run.execute(&console),
        Command::Check(check) => check.execute(&console),
        Command::Test(test) => test.execute(&console),
        Command::View(view) => view.execute(&console),
        Command::Import(import) => import.execute(&console),
        Command::Pack(pack) => pack.execute(),
        Command::Cache(upkeep) => upkeep.execute(&console),
        Command::Disasm(disasm) => disasm.execute(&console),
        Command::Inspect(inspect) => inspect.execute(&console),
        Command::Nodes(nodes) => nodes.execute(&console),
    };
    console.finish(outcome)
}

//! Reads the command line and hands over to one subcommand.

use std::process::ExitCode;

use bpvm_vm::internal::is_unprintable;
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::caching::Caching;
use crate::check::Check;
use crate::completions::Completions;
use crate::console::Console;
use crate::diff::Diff;
use crate::disasm::Disasm;
use crate::exports::Exports;
use crate::fmt::Fmt;
use crate::import::Import;
use crate::inspect::Inspect;
use crate::lsp::Lsp;
use crate::maintenance::Maintenance;
use crate::merge::{self, Merge};
use crate::nodes::Nodes;
use crate::pack::Pack;
use crate::refusal::Refusal;
use crate::rename::Rename;
use crate::run::Run;
use crate::test::{Test, invalidate_report};
use crate::translate::Translate;
use crate::view::View;
use crate::{examples, project};

/// Runs and inspects Blueprint-style node graphs.
#[derive(Parser)]
#[command(name = "bpvm", version, args_override_self = true, after_help = examples::BPVM)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    caching: Caching,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Spawn a file's first level or blueprint, and tick until nothing is left to happen
    #[command(after_help = examples::RUN)]
    Run(Box<Run>),
    /// Report mistakes and lints without running anything
    #[command(after_help = examples::CHECK)]
    Check(Check),
    /// Run each event or function whose name starts with Test, in a fresh world
    #[command(after_help = examples::TEST)]
    Test(Test),
    /// Lay out graph files in the one style
    #[command(after_help = examples::FMT)]
    Fmt(Fmt),
    /// Rename a blueprint, member, pin, type or node wherever it is used
    #[command(after_help = examples::RENAME)]
    Rename(Rename),
    /// List what differs between two versions of a file, as nodes, pins, wires and members
    #[command(after_help = examples::DIFF)]
    Diff(Diff),
    /// Merge two versions of a file by node, pin and member; or set git up to do so
    #[command(after_help = examples::MERGE)]
    Merge(Merge),
    /// Draw the graphs of a file
    #[command(after_help = examples::VIEW)]
    View(View),
    /// Turn Blueprint text from Unreal into a graph file
    #[command(after_help = examples::IMPORT)]
    Import(Import),
    /// Write a program's texts into its translators' files, and list what is left to translate
    #[command(after_help = examples::TRANSLATE)]
    Translate(Translate),
    /// Compile a file and its imports into one file to ship
    #[command(after_help = examples::PACK)]
    Pack(Pack),
    /// Print what a game offers to mods, as the file that they import
    #[command(after_help = examples::EXPORTS)]
    Exports(Exports),
    /// Show, clean or verify the cache of compiled graphs
    #[command(subcommand, after_help = examples::CACHE)]
    Cache(Maintenance),
    /// Show the bytecode, with each instruction's node beside it
    #[command(after_help = examples::DISASM)]
    Disasm(Disasm),
    /// Print a save as readable RON
    #[command(after_help = examples::INSPECT)]
    Inspect(Inspect),
    /// List or search the standard nodes
    #[command(after_help = examples::NODES)]
    Nodes(Nodes),
    /// Serve an editor over standard input and output, by the Language Server Protocol
    #[command(after_help = examples::LSP)]
    Lsp(Lsp),
    /// Print the script that lets a shell complete bpvm's commands and flags
    #[command(after_help = examples::COMPLETIONS)]
    Completions(Completions),
}

/// Runs the command with the arguments of this process.
pub fn main() -> ExitCode {
    let console = Console::new();
    let matches = project::with_defaults(Arguments::command()).try_get_matches();
    let Arguments { command, caching } = match matches.and_then(|matches| Arguments::from_arg_matches(&matches)) {
        Ok(arguments) => arguments,
        Err(error) => return refuse_arguments(&error, console),
    };
    caching.install();
    let outcome = match command {
        Command::Run(run) => run.execute(&console),
        Command::Check(check) => check.execute(&console),
        Command::Test(test) => test.execute(&console),
        Command::Fmt(fmt) => fmt.execute(&console),
        Command::Rename(rename) => rename.execute(&console),
        Command::Diff(diff) => diff.execute(&console),
        Command::Merge(merge) => merge.execute(&console),
        Command::View(view) => view.execute(&console),
        Command::Import(import) => import.execute(&console),
        Command::Translate(translate) => translate.execute(&console),
        Command::Pack(pack) => pack.execute(&console),
        Command::Exports(exports) => exports.execute(&console),
        Command::Cache(maintenance) => maintenance.execute(&console),
        Command::Disasm(disasm) => disasm.execute(&console),
        Command::Inspect(inspect) => inspect.execute(&console),
        Command::Nodes(nodes) => nodes.execute(&console),
        Command::Lsp(lsp) => lsp.execute(&console),
        Command::Completions(completions) => completions.execute(&Arguments::command(), &console),
    };
    console.finish(outcome)
}

/// Reports a command line that `clap` refused. `--help` and `--version` end here too, since `clap` returns them as
/// errors.
fn refuse_arguments(error: &clap::Error, console: Console) -> ExitCode {
    if !error.use_stderr() {
        error.exit();
    }
    if error.kind() == clap::error::ErrorKind::MissingRequiredArgument
        && let Some(mistake) = project::mistake()
    {
        console.refusal(&Refusal::Message(mistake));
    }
    let arguments: Vec<_> = std::env::args_os().collect();
    invalidate_report(&arguments, &console);
    // `clap` quotes an argument as it is, and a shell's `*` may have put a stranger's file name there.
    let status = if arguments.iter().any(|argument| argument.to_string_lossy().contains(is_unprintable)) {
        let text = error.render().to_string();
        console.finish(Err(Refusal::Message(text.trim_start_matches("error: ").to_owned())))
    } else {
        // There is nowhere left to report a failure to print.
        _ = error.print();
        ExitCode::from(error.exit_code() as u8)
    };
    let lenient = Arguments::command().ignore_errors(true).try_get_matches();
    let is_merge = lenient.is_ok_and(|matches| matches.subcommand_name() == Some("merge"));
    if is_merge { merge::MISUSED.into() } else { status }
}

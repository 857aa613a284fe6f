//! The `bpvm` command: its subcommands, and what they share: compiling a file for a tier, and refusing to go on.
#![forbid(unsafe_code)]

mod arguments;
mod caching;
mod check;
mod completions;
mod console;
mod disasm;
mod disk;
mod examples;
mod explain;
mod find;
mod import;
mod inspect;
mod limits;
mod nodes;
mod numbers;
mod output;
mod pack;
mod run;
mod search;
mod stopping;
mod test;
mod upkeep;
mod view;

use bpvm_compiler::Launch;
use bpvm_compiler::{Compiled, Confined, Diagnostics, Loader};
use bpvm_picture::Pictures;
use bpvm_pipeline::Options;
use bpvm_vm::catalog::Catalog;

pub use arguments::main;
use caching::Caching;
use check::Check;
use completions::Completions;
use console::Console;
use disasm::Disasm;
use disk::{Disk, read_save};
use import::Import;
use inspect::Inspect;
use nodes::Nodes;
use pack::Pack;
use run::Run;
use test::{Test, void_report};
use upkeep::Upkeep;
use view::View;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Tier {
    /// Unoptimised bytecode: the reference
    Plain,
    /// Optimised bytecode, with simple ticks run for many actors at once
    Fast,
    /// Like fast, and what runs often becomes machine code; needs the cargo feature `jit`
    Native,
}

/// How to compile.
#[derive(Default)]
struct Build {
    /// Else the fastest that there is.
    tier: Option<Tier>,
    hotness_threshold: Option<u32>,
    launch: Option<Launch>,
    stub: bool,
    observable: bool,
    audited: bool,
    lints: bool,
}

/// What the command knows of a host.
#[derive(clap::Args)]
struct Externs {
    /// Read a host's declarations from this file, as if it were imported; may repeat
    #[arg(long = "externs", value_name = "FILE")]
    paths: Vec<String>,
    /// Read no graph file outside this folder, but for those of --externs
    #[arg(long, value_name = "DIR", value_parser = |folder: &str| Confined::to(folder))]
    confine: Option<Confined>,
}

impl Externs {
    /// For the program whose main file is `file`.
    fn loader(&self, file: &str) -> Disk {
        Disk::new(Some(file), &self.paths, self.confine.clone())
    }

    /// For a program that is only looked at, and so needs no host.
    fn inspect(&self, file: &str, tier: Tier) -> Result<Compiled, Diagnostics> {
        self.translate(file, &mut self.loader(file), &Build { tier: Some(tier), stub: true, ..Build::default() })
    }

    /// For a program that is to run.
    fn compile(&self, file: &str, loader: &mut dyn Loader, build: Build) -> Result<Compiled, Refusal> {
        let compiled = self.translate(file, loader, &build)?;
        // Unless the native tier was asked for by name, a run that cannot have it is only slower.
        if build.tier.map_or(!build.observable, |tier| tier == Tier::Native)
            && let Err(error) = compiled.program.enable_native_after(build.hotness_threshold)
            && build.tier.is_some()
        {
            return Err(Refusal::Message(format!("{error}; `--tier fast` needs no machine code")));
        }
        Ok(compiled)
    }

    fn draw(&self, file: &str) -> Result<Pictures, Diagnostics> {
        let (catalog, options) = self.settings(&Build { stub: true, ..Build::default() });
        bpvm_pipeline::draw::<()>(file, &mut self.loader(file), &catalog, &options)
    }

    fn translate(&self, file: &str, loader: &mut dyn Loader, build: &Build) -> Result<Compiled, Diagnostics> {
        let (catalog, mut options) = self.settings(build);
        options.cache = (!build.lints).then(caching::cache).flatten();
        bpvm_pipeline::compile(file, loader, &catalog, &options)
    }

    fn settings(&self, build: &Build) -> (Catalog, Options) {
        let (mut options, mut catalog) = (Options::default(), Catalog::standard());
        options.optimise = build.tier != Some(Tier::Plain);
        options.observable = build.observable;
        options.audited = build.audited;
        options.lints = build.lints;
        options.launch.clone_from(&build.launch);
        options.externs.clone_from(&self.paths);
        catalog.host.stand_ins = build.stub;
        (catalog, options)
    }
}

/// Why a subcommand did not do its job.
pub(crate) enum Refusal {
    Mistakes(Vec<Diagnostics>),
    Message(String),
}

impl From<Diagnostics> for Refusal {
    fn from(diagnostics: Diagnostics) -> Self {
        Self::Mistakes(vec![diagnostics])
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Message(message) => write!(f, "error: {message}"),
            Self::Mistakes(files) => files.iter().try_for_each(|diagnostics| writeln!(f, "{diagnostics}")),
        }
    }
}

//! Compiles or draws a file as the flags ask. The subcommands share this.

use std::path::Path;

use bpvm_compiler::{Compiled, Confined, Diagnostics, Launch, Loader};
use bpvm_picture::Pictures;
use bpvm_pipeline::Options;
use bpvm_project::Project;
use bpvm_vm::catalog::Catalog;

use crate::caching;
use crate::disk::Disk;
use crate::refusal::Refusal;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Tier {
    /// Unoptimised bytecode: the reference
    Plain,
    /// Optimised bytecode, with simple ticks run for many actors at once
    Fast,
    /// Like fast, and what runs often becomes machine code; needs the cargo feature `jit`
    Native,
}

/// How to compile.
#[derive(Default)]
pub struct Build {
    /// `None` means the fastest tier that is available.
    pub tier: Option<Tier>,
    pub hotness_threshold: Option<u32>,
    pub no_threaded_handlers: bool,
    pub launch: Option<Launch>,
    pub stub: bool,
    pub observable: bool,
    pub audited: bool,
    pub lints: bool,
}

/// What the command knows of a host.
#[derive(Clone, clap::Args)]
pub struct Externs {
    /// Read a host's declarations from this file, as if it were imported; may repeat [default: the project's]
    #[arg(long = "externs", value_name = "FILE")]
    pub paths: Vec<String>,
    /// Read no graph file outside this folder, but for those of --externs
    #[arg(long, value_name = "DIR", value_parser = |folder: &str| Confined::to(folder))]
    pub confine: Option<Confined>,
}

impl Externs {
    /// The same, with the externs of the project that `file` is in, unless the flags name any. A pack has its own, and a confined
    /// stranger's folder may not choose files.
    pub fn for_file(&self, file: &str) -> Result<Self, Refusal> {
        let file = Path::new(file);
        let is_pack = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bpk"));
        if !self.paths.is_empty() || self.confine.is_some() || is_pack {
            return Ok(self.clone());
        }
        let externs = Project::around(file).map_err(Refusal::Message)?.unwrap_or_default().externs;
        Ok(Self { paths: externs.iter().map(|path| path.to_string_lossy().into_owned()).collect(), confine: None })
    }

    /// Returns the loader for the program whose main file is `file`.
    pub fn loader(&self, file: &str) -> Disk {
        Disk::new(Some(file), &self.paths, self.confine.clone())
    }

    /// Compiles a program that will not run, and so needs no host.
    pub fn inspect(&self, file: &str, tier: Tier) -> Result<Compiled, Diagnostics> {
        self.compile_bytecode(file, &mut self.loader(file), &Build { tier: Some(tier), stub: true, ..Build::default() })
    }

    /// Compiles a program to run, and turns on the native tier if that is wanted.
    pub fn compile(&self, file: &str, loader: &mut dyn Loader, build: Build) -> Result<Compiled, Refusal> {
        let mut compiled = self.compile_bytecode(file, loader, &build)?;
        if build.no_threaded_handlers {
            compiled.program.disable_threaded_handlers();
        }
        // Unless the native tier was asked for by name, a run that cannot have it is only slower.
        if build.tier.map_or(!build.observable, |tier| tier == Tier::Native)
            && let Err(error) = compiled.program.enable_native_after(build.hotness_threshold)
            && build.tier.is_some()
        {
            return Err(Refusal::Message(format!("{error}; `--tier fast` needs no machine code")));
        }
        Ok(compiled)
    }

    pub fn draw(&self, file: &str) -> Result<Pictures, Diagnostics> {
        let (catalog, options) = self.settings(&Build { stub: true, ..Build::default() });
        bpvm_pipeline::draw::<()>(file, &mut self.loader(file), &catalog, &options)
    }

    /// Compiles to bytecode, through the cache unless lints are wanted.
    pub fn compile_bytecode(
        &self,
        file: &str,
        loader: &mut dyn Loader,
        build: &Build,
    ) -> Result<Compiled, Diagnostics> {
        let (catalog, mut options) = self.settings(build);
        if !build.lints {
            options.cache = caching::cache();
        }
        bpvm_pipeline::compile(file, loader, &catalog, &options)
    }

    pub fn settings(&self, build: &Build) -> (Catalog, Options) {
        let mut options = Options::default();
        let mut catalog = Catalog::standard();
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

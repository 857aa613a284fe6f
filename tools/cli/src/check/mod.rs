//! `bpvm check`: compiles files and shows what the compiler has to say. Never runs a graph.

mod explain;
mod json;
mod project;

use std::collections::HashSet;

use self::json::JsonDiagnostic;
use self::project::{Checked, TrackingLoader};
use crate::compile::{Build, Externs, Tier};
use crate::console::Console;
use crate::find::Input;
use crate::refusal::Refusal;

#[derive(clap::Args)]
pub struct Check {
    /// Graph files, and folders to search for them; each file is checked as a program of its own, with its imports
    #[arg(required = true, value_name = "PATH")]
    files: Vec<String>,
    /// Fail if there is any warning
    #[arg(long)]
    deny: bool,
    /// How to write mistakes and warnings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Say of each Tick whether it runs in lanes, and which nodes prevent that
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    externs: Externs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// For people, on standard error
    Text,
    /// For editors: one array, on standard output
    Json,
}

impl Check {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        let is_json = self.format == Format::Json;
        if is_json && self.explain {
            return Err(Refusal::Message("`--explain` writes text, so it cannot go with `--format json`".to_owned()));
        }
        let files = crate::find::graph_files(&self.files)?;
        let mut programs = files.into_iter().map(|file| self.check(file, console)).collect::<Result<Vec<_>, _>>()?;
        project::reconcile(&mut programs);
        let mut mistakes = Vec::new();
        let mut entries = Vec::new();
        for Checked { input, diagnostics, has_mistakes, .. } in &programs {
            entries.extend(diagnostics.iter().map(|each| JsonDiagnostic::new(&input.path, each)));
            if *has_mistakes {
                mistakes.push(diagnostics.clone());
            } else if !is_json {
                console.diagnostics(diagnostics);
            }
        }
        let fails = !mistakes.is_empty() || self.deny && !entries.is_empty();
        if is_json {
            console.print_json(&serde_json::to_string_pretty(&entries).expect("strings and numbers can be written"));
            console.flush();
        }
        match entries.len() {
            _ if !fails => Ok(()),
            _ if is_json => Err(Refusal::Mistakes(Vec::new())),
            _ if !mistakes.is_empty() => Err(Refusal::Mistakes(mistakes)),
            1 => Err(Refusal::Message("`--deny` refuses 1 warning".to_owned())),
            count => Err(Refusal::Message(format!("`--deny` refuses {count} warnings"))),
        }
    }

    fn check(&self, input: Input, console: &Console) -> Result<Checked, Refusal> {
        let externs = self.externs.for_file(&input.path)?;
        let build = Build { tier: Some(Tier::Fast), stub: true, lints: true, ..Build::default() };
        let mut loader = TrackingLoader { loader: externs.loader(&input.path), files: HashSet::new() };
        let compiled = externs.compile_bytecode(&input.path, &mut loader, &build);
        let has_mistakes = compiled.is_err();
        let (diagnostics, used_variables) = match compiled {
            Ok(compiled) => {
                if self.explain {
                    console.print(explain::lanes(&compiled.program));
                }
                (compiled.advice, compiled.used_variables)
            }
            Err(mistakes) => (mistakes, Vec::new()),
        };
        Ok(Checked { input, diagnostics, has_mistakes, files: loader.files, used_variables })
    }
}

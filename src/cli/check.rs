//! `bpvm check`: compiles files and shows what the compiler has to say. Never runs a graph.

use bpvm::{Diagnostic, DiagnosticLocation, Severity};
use serde::Serialize;

use super::{Build, Console, Externs, Refusal, Tier};

#[derive(clap::Args)]
pub struct Check {
    /// Graph files; each is checked as a program of its own, with its imports
    #[arg(required = true, value_name = "FILE")]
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
        let build = Build { tier: Some(Tier::Fast), stub: true, lints: true, ..Build::default() };
        let (mut mistakes, mut all) = (Vec::new(), Vec::new());
        for file in &self.files {
            match self.externs.translate(file, &mut self.externs.loader(file), &build) {
                Ok(compiled) => {
                    if !is_json {
                        console.diagnostics(&compiled.advice);
                    }
                    if self.explain {
                        console.print(super::explain::lanes(&compiled.program));
                    }
                    all.push((file, compiled.advice));
                }
                Err(diagnostics) => {
                    mistakes.push(diagnostics.clone());
                    all.push((file, diagnostics));
                }
            }
        }
        let entries: Vec<_> =
            all.iter().flat_map(|(file, list)| list.iter().map(|each| Entry::new(file, each))).collect();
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
}

/// A diagnostic in JSON. Editors rely on this shape, so fields may only be added.
#[derive(Serialize)]
struct Entry<'d> {
    severity: &'static str,
    name: Option<&'static str>,
    message: &'d str,
    #[serde(flatten)]
    place: Place<'d>,
    related: Vec<Place<'d>>,
    notes: &'d [String],
    help: Option<&'d str>,
}

#[derive(Default, Serialize)]
struct Place<'d> {
    file: &'d str,
    line: Option<u32>,
    column: Option<u32>,
    end_line: Option<u32>,
    end_column: Option<u32>,
    label: Option<&'d str>,
}

impl<'d> Entry<'d> {
    /// One with no place of its own is about the whole of `file`.
    fn new(file: &'d str, diagnostic: &'d Diagnostic) -> Self {
        let mut places = diagnostic.locations.iter().map(Place::new);
        Entry {
            severity: if diagnostic.severity == Severity::Error { "error" } else { "warning" },
            name: diagnostic.lint,
            message: &diagnostic.message,
            place: places.next().unwrap_or(Place { file, ..Place::default() }),
            related: places.collect(),
            notes: &diagnostic.notes,
            help: diagnostic.help.as_deref(),
        }
    }
}

impl<'d> Place<'d> {
    fn new(location: &'d DiagnosticLocation) -> Self {
        Place {
            file: &location.file,
            line: Some(location.line),
            column: Some(location.column),
            end_line: Some(location.end.0),
            end_column: Some(location.end.1),
            label: Some(&*location.label).filter(|label| !label.is_empty()),
        }
    }
}

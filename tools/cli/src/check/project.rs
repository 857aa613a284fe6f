//! Reconciles the diagnostics of files that were checked separately, since one may import another.

use std::collections::HashSet;
use std::io;

use bpvm_compiler::{Diagnostic, Diagnostics, Files, Loader, Location as DiagnosticLocation};

use crate::find::Input;

/// One file, checked as a program of its own.
pub struct Checked {
    pub input: Input,
    pub diagnostics: Diagnostics,
    pub has_mistakes: bool,
    /// The identities of the program's files.
    pub files: HashSet<String>,
    /// Where the variables of imported files that it uses are declared.
    pub used_variables: Vec<DiagnosticLocation>,
}

/// A loader that records which files a program reads, even if it turns out to have mistakes.
pub struct TrackingLoader<L> {
    pub loader: L,
    pub files: HashSet<String>,
}

impl<L: Loader> Loader for TrackingLoader<L> {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        self.files.insert(Files.identify(path));
        self.loader.read(path)
    }

    fn resolve(&mut self, from: &str, import: &str) -> String {
        self.loader.resolve(from, import)
    }

    fn identify(&mut self, path: &str) -> String {
        self.loader.identify(path)
    }
}

/// Removes duplicate diagnostics, and those that another of the programs shows to be wrong.
pub fn reconcile(programs: &mut Vec<Checked>) {
    let is_part: Vec<bool> = programs.iter().map(|program| is_only_a_part(program, programs)).collect();
    let mut is_part = is_part.into_iter();
    programs.retain(|_| is_part.next() == Some(false));
    drop_advice_on_used_variables(programs);
    let mut seen = HashSet::new();
    for program in programs {
        program.diagnostics.retain(|each| seen.insert((each.locations.first().map(position), each.message.clone())));
    }
}

/// Whether this file is only a part of a larger program: a folder search found it, it does not compile alone, and
/// another program imports it. Files share one namespace, so it may rely on that program's names. Any real mistake in
/// it is reported for that program.
fn is_only_a_part(program: &Checked, all: &[Checked]) -> bool {
    let holds_it = |other: &Checked| {
        other.files.is_superset(&program.files) && (other.files.len() > program.files.len() || !other.has_mistakes)
    };
    program.has_mistakes && !program.input.is_named && all.iter().any(holds_it)
}

fn drop_advice_on_used_variables(programs: &mut [Checked]) {
    let used: HashSet<_> = programs.iter().flat_map(|program| &program.used_variables).map(position).collect();
    // Nothing is known of what a program with mistakes uses.
    let broken = programs.iter().filter(|program| program.has_mistakes);
    let uncertain: HashSet<String> = broken.flat_map(|program| program.files.clone()).collect();
    let may_be_used = |advice: &Diagnostic| {
        let declared = advice.locations.first().filter(|_| advice.lint == Some("unused-variable")).map(position);
        declared.is_some_and(|declared| used.contains(&declared) || uncertain.contains(&declared.0))
    };
    for program in programs {
        program.diagnostics.retain(|each| !may_be_used(each));
    }
}

/// Returns the file, line and column, in a form that does not depend on how the path is spelled.
fn position(location: &DiagnosticLocation) -> (String, u32, u32) {
    let path = bpvm_unreal::source_path(&location.file);
    (Files.identify(path), location.line, location.column)
}

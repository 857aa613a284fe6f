//! The shape of `check --format json`.

use bpvm_compiler::{Diagnostic, Location as DiagnosticLocation, Severity};
use serde::Serialize;

/// A diagnostic in JSON. Editors rely on this shape, so fields may only be added.
#[derive(Serialize)]
pub struct Entry<'d> {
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
    pub fn new(file: &'d str, diagnostic: &'d Diagnostic) -> Self {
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

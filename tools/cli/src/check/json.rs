//! The shape of `check --format json`.

use bpvm_compiler::{Diagnostic, Location as DiagnosticLocation, Severity};
use serde::Serialize;

/// A diagnostic in JSON. Editors rely on this shape, so fields may only be added.
#[derive(Serialize)]
pub struct JsonDiagnostic<'d> {
    severity: &'static str,
    name: Option<&'static str>,
    message: &'d str,
    #[serde(flatten)]
    place: JsonLocation<'d>,
    related: Vec<JsonLocation<'d>>,
    notes: &'d [String],
    help: Option<&'d str>,
}

#[derive(Default, Serialize)]
struct JsonLocation<'d> {
    file: &'d str,
    line: Option<u32>,
    column: Option<u32>,
    end_line: Option<u32>,
    end_column: Option<u32>,
    label: Option<&'d str>,
}

impl<'d> JsonDiagnostic<'d> {
    /// A diagnostic that has no location is reported against the whole of `file`.
    pub fn new(file: &'d str, diagnostic: &'d Diagnostic) -> Self {
        let mut places = diagnostic.locations.iter().map(JsonLocation::new);
        JsonDiagnostic {
            severity: if diagnostic.severity == Severity::Error { "error" } else { "warning" },
            name: diagnostic.lint,
            message: &diagnostic.message,
            place: places.next().unwrap_or(JsonLocation { file, ..JsonLocation::default() }),
            related: places.collect(),
            notes: &diagnostic.notes,
            help: diagnostic.help.as_deref(),
        }
    }
}

impl<'d> JsonLocation<'d> {
    fn new(location: &'d DiagnosticLocation) -> Self {
        JsonLocation {
            file: &location.file,
            line: Some(location.line),
            column: Some(location.column),
            end_line: Some(location.end.0),
            end_column: Some(location.end.1),
            label: Some(&*location.label).filter(|label| !label.is_empty()),
        }
    }
}

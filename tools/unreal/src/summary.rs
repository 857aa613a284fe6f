//! The report of an import as data. `Display` renders it for people.

use std::fmt::{self, Display};

use bpvm_compiler::Diagnostics;
use bpvm_vm::internal::OneLine;

/// What an import did, and where the result falls short of the original.
#[derive(Clone, Debug)]
pub struct Summary {
    /// How many of Unreal's nodes were translated.
    pub node_count: usize,
    /// One line for each extern that a host must supply.
    pub externs: Vec<String>,
    /// Links to nodes that were not copied.
    pub dangling_links: Vec<Remark>,
    /// Where the result behaves differently from Unreal.
    pub approximations: Vec<Remark>,
    /// What the compiler finds wrong with the result.
    pub mistakes: Diagnostics,
}

/// Something to say about one of Unreal's objects.
#[derive(Clone, Debug)]
pub struct Remark {
    /// The file that holds the object.
    pub file: String,
    /// The line on which the object begins.
    pub line: usize,
    /// Unreal's name for the object. It may be empty.
    pub object: String,
    /// The graph and id of the node that the object has become, if any.
    pub place: Option<String>,
    /// What there is to say.
    pub text: String,
}

impl Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "Nodes translated: {}", self.node_count)?;
        section(formatter, "Externs, which a host must supply", &self.externs)?;
        section(formatter, "Links to nodes that were not copied", &self.dangling_links)?;
        section(formatter, "Approximations", &self.approximations)?;
        if !self.mistakes.is_empty() {
            write!(formatter, "The result has mistakes, which must be mended by hand:\n{}", self.mistakes)?;
        }
        Ok(())
    }
}

fn section(formatter: &mut fmt::Formatter<'_>, title: &str, lines: &[impl Display]) -> fmt::Result {
    if lines.is_empty() {
        return writeln!(formatter, "{title}: none");
    }
    writeln!(formatter, "{title}: {}", lines.len())?;
    for line in lines {
        writeln!(formatter, "  {line}")?;
    }
    Ok(())
}

impl Display for Remark {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Remark { file, line, object, place, text } = self;
        let place = place.as_ref().map(|place| format!(" (now {place})")).unwrap_or_default();
        let object = if object.is_empty() { String::new() } else { format!(" {object}{place}:") };
        write!(formatter, "{}", OneLine(&format!("{file}:{line}:{object} {text}")))
    }
}

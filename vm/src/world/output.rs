//! The lines, warnings and faults that a world gives its host.

use std::fmt;

use crate::fault::{Location, Report};
use crate::printable::Printable;

/// Something that a world has to say.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// # let mut world = bpvm_vm::World::new(&program);
/// world.on_output(|output| match output {
///     bpvm_vm::Output::Line { text, .. } => println!("{text}"),
///     trouble => eprintln!("{trouble}"),
/// });
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// From `PrintString`.
    Line {
        /// The frame in which it was printed.
        frame: u64,
        /// With no line break added.
        text: String,
    },
    /// Something went wrong, and the chain went on.
    Warning(Report),
    /// Something went wrong, and the entry from outside was abandoned.
    Fault(Report),
    #[doc(hidden)]
    StandIn { frame: u64, call: String },
}

impl Output {
    /// About how many bytes it takes.
    pub(super) fn size(&self) -> usize {
        let contents = match self {
            Self::Line { text, .. } | Self::StandIn { call: text, .. } => text.len(),
            Self::Warning(report) | Self::Fault(report) => {
                report.message.len() + report.stack.iter().chain(&report.loops).map(Location::size).sum::<usize>()
            }
        };
        size_of::<Self>() + contents
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line { text, .. } => f.write_str(text),
            Self::Warning(report) => write!(f, "warning: {report}"),
            Self::Fault(report) => write!(f, "error: {report}"),
            Self::StandIn { call, .. } => write!(f, "stub: {}", Printable(call)),
        }
    }
}

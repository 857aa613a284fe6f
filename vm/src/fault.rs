//! Why a call from the host into graphs is abandoned, and how warnings and faults are reported to the host.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use crate::bytecode::{Code, SiteId};
use crate::printable::{OneLine, Printable};

/// A fault that is unwinding the running graphs. It is boxed so that a `Result` of it fits a register.
#[derive(Debug)]
pub struct Stop(pub(crate) Box<Cause>);

#[derive(Debug)]
pub(crate) enum Cause {
    Steps,
    Depth,
    Memory(OutOfMemory),
    KeyDepth(u32),
    /// A fault with a message of its own, such as a failed `Assert`.
    Message(String),
    /// A warning in a strict world, and the node to blame if that is not the op's.
    Warning(String, Option<SiteId>),
    Host(HostError),
    /// A fault behind a gate, which has been reported there.
    Reported(Box<Report>),
}

/// Which limit a world has reached.
#[derive(Clone, Copy, Debug)]
pub enum OutOfMemory {
    Budget,
    Allocator,
    Objects,
    Waits,
    Timers,
    Text,
}

/// The most of an `Assert`'s message that its fault holds, since a fault is copied several times.
const MESSAGE_BYTES: usize = 64 << 10;

/// How the fault of an `Assert` starts, given its `Message`.
pub(crate) fn assertion_failed(message: &str) -> String {
    let message = &message[..message.floor_char_boundary(MESSAGE_BYTES)];
    if message.is_empty() { "assertion failed".to_owned() } else { format!("assertion failed: {message}") }
}

/// What a host node failed with.
#[derive(Clone, Debug)]
pub struct HostError(pub(crate) Arc<dyn Error + Send + Sync>);

impl HostError {
    #[cold]
    pub(crate) fn new(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self(error.into().into())
    }
}

impl PartialEq for HostError {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_string() == other.0.to_string()
    }
}

impl Eq for HostError {}

impl From<Cause> for Stop {
    #[cold]
    fn from(cause: Cause) -> Self {
        Self(Box::new(cause))
    }
}

impl From<OutOfMemory> for Stop {
    #[cold]
    fn from(lack: OutOfMemory) -> Self {
        Cause::Memory(lack).into()
    }
}

/// A warning or a fault: what went wrong, and at which node.
///
/// ```
/// fn log(report: &bpvm_vm::Report) {
///     eprintln!("frame {}: {}", report.frame, report.message);
///     report.stack.iter().for_each(|location| eprintln!("  {location}"));
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// What went wrong.
    pub message: String,
    /// The frame in which it happened.
    pub frame: u64,
    /// The node where it happened, and for a fault each call that led there, innermost first.
    pub stack: Vec<Location>,
    /// If the fault is for too many steps, the loops that were running, innermost first.
    pub loops: Vec<Location>,
    /// The mod that is to blame: its own graph was running, or one of the game's that it had called.
    pub mod_name: Option<String>,
    pub(crate) host_error: Option<HostError>,
    pub(crate) is_out_of_memory: bool,
}

impl Report {
    pub(crate) fn new(message: String, frame: u64) -> Self {
        Self {
            message,
            frame,
            stack: Vec::new(),
            loops: Vec::new(),
            mod_name: None,
            host_error: None,
            is_out_of_memory: false,
        }
    }

    /// The error that a host node returned, if that is the fault. It can be downcast to its own type.
    pub fn host_error(&self) -> Option<&(dyn Error + Send + Sync + 'static)> {
        self.host_error.as_ref().map(|error| &*error.0)
    }
}

/// A node in a graph file.
///
/// ```
/// fn editor_argument(location: &bpvm_vm::Location) -> String {
///     format!("{}:{}:{}", location.file, location.line, location.column)
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file's name, as it was given to the compiler.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    /// Such as `Door.graph` or `Door.Open`.
    pub graph: String,
    /// The node's id. Inside a macro it is a path from the node that placed it, such as `loop/test`.
    pub node: String,
}

impl Location {
    /// About how many bytes it takes.
    pub(crate) fn size(&self) -> usize {
        size_of::<Self>() + self.file.len() + self.graph.len() + self.node.len()
    }

    pub(crate) fn of(code: &Code, site: SiteId) -> Self {
        let placed = code.placings(site)[0];
        Self {
            file: code.files[placed.file].clone(),
            line: placed.line,
            column: placed.column,
            graph: placed.graph.to_string(),
            node: code.path(site),
        }
    }
}

impl Code {
    /// The location of a site's node, as a report gives it.
    pub fn locate(&self, site: SiteId) -> Location {
        Location::of(self, site)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, column, graph, node } = self;
        OneLine(format_args!("node `{node}` of {graph} ({file}:{line}:{column})")).fmt(f)
    }
}

/// How many lines of a long stack are shown at each end.
const STACK_ENDS: usize = 10;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printable(&self.message).fmt(f)?;
        let runs: Vec<&[Location]> = self.stack.chunk_by(|a, b| a == b).collect();
        let hidden = STACK_ENDS..runs.len().saturating_sub(STACK_ENDS);
        for (index, run) in runs.iter().enumerate() {
            if !hidden.contains(&index) {
                write!(f, "\n  {} {}", if index == 0 { "at" } else { "called from" }, run[0])?;
                if run.len() > 1 {
                    write!(f, ", {} times", run.len())?;
                }
            } else if index == hidden.start {
                write!(f, "\n  ... {} more calls", runs[hidden.clone()].iter().map(|run| run.len()).sum::<usize>())?;
            }
        }
        if let Some(name) = &self.mod_name {
            write!(f, "\n  in the mod `{}`", Printable(name))?;
        }
        for location in &self.loops {
            write!(f, "\n  in the loop at {location}")?;
        }
        Ok(())
    }
}

impl Error for Report {}

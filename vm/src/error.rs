//! Why a world refused a host's request, or could not finish it.

use std::fmt;

use crate::fault::Report;

/// What a host's call can fail with.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// A name is not in the program.
    Unknown(String),
    /// A value or class is not of the type that was needed.
    Mismatch(String),
    /// The object has been destroyed or collected.
    Gone,
    /// A frame's length is negative, infinite or not a number.
    FrameLength(f64),
    /// The memory budget is spent.
    OutOfMemory,
    /// The graph faulted. The same report has gone to the world's output.
    Fault(Box<Report>),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown(message) | Self::Mismatch(message) => f.write_str(message),
            Self::Gone => f.write_str("the object has been destroyed or collected"),
            Self::FrameLength(seconds) => write!(f, "a frame cannot last {seconds} seconds"),
            Self::OutOfMemory => f.write_str("out of memory: the world's budget is spent"),
            Self::Fault(report) => report.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

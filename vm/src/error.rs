//! Why a world refused a host's request, or could not finish it.
#![forbid(unsafe_code)]

use std::fmt;

use crate::fault::Report;
use crate::heap::OutOfMemory;
use crate::printable::{OneLine, Printable};

/// What a host's call can fail with.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// # let mut world = bpvm_vm::World::new(&program);
/// let error = world.spawn(&mut (), "Dragon").unwrap_err();
/// assert_eq!(error, bpvm_vm::Error::Unknown("there is no class `Dragon`".to_owned()));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// A name is not in the program.
    Unknown(String),
    /// A value or class is not of the type that was needed, or a library lacks a node as a pack needs it.
    Mismatch(String),
    /// The object has been destroyed or collected.
    Gone,
    /// The handle or ticket is of another world.
    Foreign,
    /// The ticket has been completed already, or its wait has [ended in another way](crate::Stale).
    StaleTicket,
    /// A frame's length is negative, infinite or not a number.
    FrameLength(f64),
    /// The memory budget is spent, another limit on what a world holds is reached, or the allocator has no more to give.
    OutOfMemory,
    /// The bytes are no save, or one that is cut short, damaged or of a later format.
    BadSave(String),
    /// The bytes are no pack, or one that is cut short, damaged, of a later format, or whose bytecode is not sound.
    BadPack(String),
    /// Another release made the pack, so its bytecode must be compiled anew from the sources in it.
    OutdatedPack,
    /// A mod does not fit the game: it uses what is not exported or granted, or what has changed since it was compiled.
    BadMod(String),
    /// The graphs have changed so that restoring would lose this data.
    WouldLose(Vec<Change>),
    /// Why graphs cannot be compiled to machine code here.
    NoNativeTier(String),
    /// The graph faulted. The same report has gone to the world's output.
    Fault(Box<Report>),
}

impl Error {
    /// Prefixes the message with the name of the variable or parameter that a bad value was for.
    pub(crate) fn about(self, name: &str) -> Self {
        match self {
            Self::Mismatch(message) => Self::Mismatch(format!("`{name}`: {message}")),
            Self::Unknown(message) => Self::Unknown(format!("`{name}`: {message}")),
            other => other,
        }
    }
}

#[doc(hidden)]
impl From<OutOfMemory> for Error {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown(message)
            | Self::Mismatch(message)
            | Self::BadSave(message)
            | Self::BadPack(message)
            | Self::BadMod(message) => Printable(message).fmt(f),
            Self::OutdatedPack => f.write_str(
                "another release of bpvm made this pack, and this program has no compiler; \
                 `bpvm pack OLD.bpk -o NEW.bpk`, with the same release as this program's, rebuilds it",
            ),
            Self::Gone => f.write_str("the object has been destroyed or collected"),
            Self::Foreign => f.write_str("the handle belongs to another world or program"),
            Self::StaleTicket => f.write_str("the ticket has been completed already, or its wait has been dropped"),
            Self::FrameLength(seconds) => write!(f, "a frame cannot last {seconds} seconds"),
            Self::OutOfMemory => {
                f.write_str("out of memory: the world is at one of its limits, or its allocator has no more to give")
            }
            Self::WouldLose(losses) => {
                f.write_str("the graphs have changed, and data would be lost")?;
                losses.iter().try_for_each(|loss| write!(f, "\n  {loss}"))
            }
            Self::NoNativeTier(reason) => write!(f, "the native tier is not available: {reason}"),
            Self::Fault(report) => report.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

/// Something that a reload, or a restore into changed graphs, did not carry over as it was.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// # let mut world = bpvm_vm::World::new(&program);
/// for change in world.reload(&program)? {
///     eprintln!("{}: {change}", if change.is_loss { "warning" } else { "note" });
/// }
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Change {
    /// What it happened to, such as `Door`, `Door.Knocks` or `Door.graph/wait`.
    pub place: String,
    /// What became of it, and why.
    pub message: String,
    /// Whether data was dropped or reset. If not, something new starts at its default, or nothing reads what was left out.
    pub is_loss: bool,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        OneLine(format_args!("`{}`: {}", self.place, self.message)).fmt(f)
    }
}

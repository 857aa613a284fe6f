//! The virtual machine of bpvm, which runs compiled graphs for a host. It does no I/O and reads no clock.
//!
//! Most hosts depend on the crate `bpvm`, which has the compiler too and exports all of this. A [`Library`] holds the host's
//! nodes, a [`Program`] is graphs linked to one, and a [`World`] runs a program.
#![deny(missing_docs)]

#[doc(hidden)]
pub mod bytecode;
#[doc(hidden)]
pub mod catalog;
#[doc(hidden)]
pub mod doctest;
mod envelope;
mod error;
mod exec;
mod fault;
mod heap;
mod host;
mod lanes;
mod layout;
#[doc(hidden)]
pub mod pack;
mod printable;
mod program;
mod save;
mod stats;
mod stdlib;
mod verify;
mod world;

pub use error::Error;
pub use fault::{Location, Report};
#[cfg(feature = "glam")]
pub use glam;
pub use heap::Allocator;
pub use host::{
    Added, Binding, Cx, Data, Event, Exit, Host, Library, LinearColor, Method, Node, NodeFn, Object, Observation, Pins,
    Quat, Reply, Restore, Rotator, Shown, Snapshot, Ticket, Transform, Value, Variable, VariableName, Vector, Vector2D,
    World,
};
pub use program::Program;
pub use save::Change;
pub use stats::{ClassStats, Stats, Usage};
pub use world::{Output, Settings};

/// For the compiler, the command and [`data!`]. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::envelope::Envelope;
    pub use crate::heap::fold_case;
    pub use crate::host::{
        Description, Flat, Packer, Sink, Source, Unlinked, Unpacker, capitalised, folded, loosely, loosely_equal,
    };
    pub use crate::lanes::Obstacle;
    pub use crate::printable::{OneLine, Printable, is_unprintable};
    pub use crate::program::LinkError;
    pub use crate::save::{LeftOut, inspect};
    pub use crate::verify::VerifyError;
}

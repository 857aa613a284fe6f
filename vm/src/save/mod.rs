//! Turns a world into an [`Image`] that names everything, and an image into a world, perhaps of other graphs. Saves,
//! snapshots and reloads all go this one way, and none changes the world that it starts from.
//!
//! ```text
//! State -> Image -> bytes -> Image -> State
//!    capture    seal     open    restore
//! ```

mod capture;
mod check;
mod decode;
mod encode;
pub mod file;
mod image;
mod inspect;
mod migration;
mod name_tables;
mod resolve;
mod restore;
mod stream;
mod v1;

pub use capture::capture;
pub use image::Image;
pub use inspect::inspect;
pub use restore::restore;

use crate::error::{Change, Error};
use crate::world::Listeners;

/// What a snapshot or a reload keeps besides the image, and a save does not.
#[derive(Clone, Default)]
pub struct SnapshotExtras {
    /// Of each block that is an array, or else 0.
    capacities: Vec<u32>,
    /// The host's closures. The image has their tags among the bindings.
    listeners: Listeners,
}

/// How to restore an image.
#[derive(Clone, Copy, Default)]
pub struct RestoreOptions<'a> {
    pub map_handle: Option<MapHandle<'a>>,
    /// Whether a fault left some of the new world's constants empty. Then no variable takes its default.
    pub lacks_constants: bool,
    /// Whether a number may become one of a narrower type, which is a loss only if that changes it.
    pub narrows: bool,
    /// Earlier images of the same world, oldest first. An output or local that is newly read takes its value from the latest
    /// that has one.
    pub earlier: &'a [Image<'static>],
}

/// The images of a world from before each reload that left out a stored value, oldest first.
#[derive(Default)]
pub struct ReloadHistory(pub(crate) Vec<Image<'static>>);

/// What restoring an image has done.
#[derive(Default)]
pub struct Restored {
    pub changes: Vec<Change>,
    /// Whether a stored value was left out because nothing reads it.
    pub has_left_out: bool,
}

/// Changes one of the host's opaque handles, given the name of its type.
pub type MapHandle<'a> = &'a dyn Fn(&str, u64) -> u64;

#[cold]
fn damaged(what: &str) -> Error {
    Error::BadSave(file::ENVELOPE.damaged(what))
}

#[inline]
fn ensure(holds: bool, otherwise: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(damaged(otherwise)) }
}

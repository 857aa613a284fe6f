//! Turns a world into an [`Image`], which refers to everything by name, and an image back into a world, perhaps one with
//! edited graphs. Saves, snapshots and reloads all take this path, and none changes the world that it starts from.
//!
//! ```text
//! State -> Image -> bytes -> Image -> State
//!    capture    seal     open    restore
//! ```
//!
//! Only [`slots`] has unsafe code.

mod capture;
mod check;
mod damage;
mod decode;
mod encode;
pub mod file;
mod image;
mod inspect;
mod migration;
mod name_tables;
mod options;
mod renames;
mod resolve;
mod restore;
mod slots;
mod stream;
mod v1;

pub use capture::capture;
pub use image::Image;
pub use inspect::inspect;
pub use options::{MapHandle, ReloadHistory, RestoreOptions, SnapshotExtras};
pub use restore::{Restored, restore};

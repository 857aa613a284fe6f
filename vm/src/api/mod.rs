//! The host's view: its library of nodes, its programs, and typed ways into a world.
//!
//! The machine knows no host type. A [`World<H>`](crate::World) lends it a pointer to the state for one call, and only
//! closures that were registered for the same `H` ever read that pointer.

mod access;
mod cx;
mod host;
mod library;
mod members;
#[cfg(feature = "testing")]
mod missed_asserts;
mod node;
mod program;
mod saving;
#[cfg(feature = "testing")]
mod testing;
mod world;

pub use cx::Cx;
pub use host::Host;
pub use library::{Added, Library};
pub use members::{Binding, Method, Variable, VariableName};
pub use node::{NodeFn, Reply};
pub use program::Program;
pub use saving::{Restore, Snapshot};
pub use world::World;

//! The host's view: its nodes and types, and typed ways into a world.
//!
//! The machine knows no host type. A [`World<H>`](crate::World) lends it a pointer to the state for one call, and only
//! closures that were registered for the same `H` ever read that pointer.

mod cx;
mod data;
mod declare;
mod describe;
mod externs;
mod fingerprint;
mod flat;
mod geometry;
#[cfg(feature = "glam")]
mod glam;
mod library;
mod link;
mod members;
mod names;
mod node;
mod observe;
mod pins;
mod reach;
mod render;
mod saving;
mod scene;
mod testing;
mod transfer;
mod value;
mod world;

pub use cx::Cx;
pub use data::{Data, Object};
pub use describe::{Description, capitalised, folded, loosely, loosely_equal};
pub(crate) use externs::Declarations;
pub use flat::{Flat, Packer, Unpacker};
pub use geometry::{LinearColor, Quat, Rotator, Transform, Vector, Vector2D};
pub use library::{Added, Library};
pub use link::Unlinked;
pub(crate) use link::{LinkedExtern, link};
pub(crate) use members::check;
pub use members::{Binding, Method, Variable, VariableName};
pub(crate) use names::Names;
pub(crate) use node::{ErasedFlat, HostCall, failed};
pub use node::{NodeFn, Reply};
pub(crate) use observe::{Borrow, Observer, Observing};
pub use observe::{Event, Node, Observation, Shown};
pub(crate) use pins::{Described, Reader, Writer};
pub use pins::{Exit, Pins, Ticket};
pub use saving::{Restore, Snapshot};
pub use transfer::{Sink, Source};
pub use value::Value;
pub use world::World;

/// Names the state that a host lends to its nodes, for one call at a time. `()` is a host with none.
///
/// The state may borrow, so a system of an ECS can lend its queries:
///
/// ```
/// use bpvm_vm::{Host, Library};
///
/// struct Game<'a> { log: &'a mut Vec<String> }
///
/// impl Host for Game<'static> {
///     type State<'a> = Game<'a>;
/// }
///
/// Library::<Game>::new().action("Log", ["Text"], |game: &mut Game, text: String| game.log.push(text));
/// ```
pub trait Host: 'static {
    /// Usually the type itself.
    type State<'a>;
}

impl Host for () {
    type State<'a> = ();
}

/// Makes a handle plain data whatever its type parameters are, which `derive` would not.
macro_rules! plain_handle {
    ($name:ident<$($param:ident),*>: $($field:ident),*) => {
        impl<$($param),*> Clone for $name<$($param),*> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($param),*> Copy for $name<$($param),*> {}

        impl<$($param),*> PartialEq for $name<$($param),*> {
            fn eq(&self, other: &Self) -> bool {
                ($(self.$field),*) == ($(other.$field),*)
            }
        }

        impl<$($param),*> Eq for $name<$($param),*> {}

        impl<$($param),*> std::hash::Hash for $name<$($param),*> {
            fn hash<S: std::hash::Hasher>(&self, state: &mut S) {
                ($(self.$field),*).hash(state);
            }
        }

        impl<$($param),*> std::fmt::Debug for $name<$($param),*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name))$(.field(stringify!($field), &self.$field))*.finish()
            }
        }
    };
}
use plain_handle;

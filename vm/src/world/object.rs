//! A host's handle to an object.

use serde::{Deserialize, Serialize};

use super::identity::WorldId;
use super::instances::Handle;

/// Implements `Copy`, `Eq`, `Hash` and `Debug` for a handle by the listed fields. `derive` would demand those traits of
/// its type parameters too.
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
pub(crate) use plain_handle;

/// A weak handle to an actor or other object of one world. It keeps nothing alive, and never comes to mean another
/// object, unless the world is [rolled back](crate::World::rollback) to before it was made.
///
/// It stays good in a world that is restored from that one, and `serde` stores it as a `u64`. So handles compare
/// without regard to their worlds.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// let mut world = bpvm_vm::World::new(&program);
/// let actor = world.spawn(&mut (), "Actor")?;
/// world.destroy(&mut (), actor)?;
/// assert!(!world.is_alive(actor));
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct Object {
    #[serde(skip, default = "WorldId::unknown")]
    pub(crate) world: WorldId,
    pub(crate) handle: Handle,
}

plain_handle!(Object<>: handle);

impl Ord for Object {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.handle.cmp(&other.handle)
    }
}

impl PartialOrd for Object {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

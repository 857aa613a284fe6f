//! A host's handle to a class.
#![forbid(unsafe_code)]

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::symbol::Symbol;

/// A class or interface, from [`Program::class`](crate::Program::class) or from a pin of type `Class`.
///
/// It stands for a name, so it is good in every program that has the class, such as that of a reload. `serde` stores it as
/// that name.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// let class = program.class("Guard")?;
/// let mut world = bpvm_vm::World::new(&program);
/// let guard = world.spawn(&mut (), class)?;
/// assert_eq!((world.class(guard)?, class.name()), (class, "Guard"));
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class(pub(super) Symbol);

impl Class {
    pub(crate) fn named(name: &str) -> Self {
        Self(Symbol::intern(name, "", 0))
    }

    /// Its name, as it was declared.
    pub fn name(self) -> &'static str {
        &self.0.name().class
    }
}

impl Ord for Class {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.name().cmp(other.name())
    }
}

impl PartialOrd for Class {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl AsRef<str> for Class {
    fn as_ref(&self) -> &str {
        self.name()
    }
}

impl std::fmt::Display for Class {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Class {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Class {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|name| Self::named(&name))
    }
}

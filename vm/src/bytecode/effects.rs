//! The vocabulary in which each entry of `ops!` declares its effects. The top of `op.rs` shows how it is used.

use super::{Callee, ExternId, NativeId, Place, Receiver, TypeId};

/// Where control goes after an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ControlFlow {
    /// On to the next op.
    Next,
    /// To one of the op's labels, or out of the function. The op ends a basic block.
    Exit,
}

/// Whether an op does anything but write the cells that it names. The optimiser removes a pure op whose result is
/// unused. It may still read the world: only the ops that value numbering and hoisting name are merged or moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purity {
    /// It never warns, faults only at a limit, and changes nothing else.
    Pure,
    /// It is pure if its place cannot be missing.
    PureIfPresent,
    /// It is pure if the catalog says that this library node is.
    PureIfNodeIs(NativeId),
    /// It may warn, fault, jump or change something else. This is always a safe answer.
    Impure,
}

impl Purity {
    pub(super) fn unless(may_warn: bool) -> Self {
        if may_warn { Self::Impure } else { Self::Pure }
    }
}

/// The code that an op may run before it finishes. That code may change any variable of any object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallEffect {
    Nothing,
    /// A function or method of the program.
    Graph(Callee),
    /// Any method that a delegate of this type can name.
    Delegate(TypeId),
    /// A node of the host, which may run any method if it [calls back](super::Extern::calls_back).
    Host(ExternId),
    /// Any function, in an entry of its own.
    Anything,
}

/// What an op does to an object, other than through its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectEffect {
    /// It changes no object, except for a wait of Self. It may read what no kernel writes, such as an object's class or
    /// whether it is alive.
    Untouched,
    /// It creates an object or finishes doing so, and changes no other.
    Creates,
    /// It runs a graph with this object as Self.
    Enters(Receiver),
    /// It starts to destroy this actor.
    BeginsDestroy(Receiver),
    /// It ends the life of the actor whose destruction began last.
    FinishesDestroy,
    /// It changes whether this actor ticks.
    SetsTick(Receiver),
}

impl ObjectEffect {
    /// Whether a handle that was alive before the op may be dead after it, not counting what the op calls.
    #[inline]
    pub fn may_destroy(self) -> bool {
        match self {
            Self::BeginsDestroy(_) | Self::FinishesDestroy => true,
            Self::Untouched | Self::Creates | Self::Enters(_) | Self::SetsTick(_) => false,
        }
    }
}

/// What an op does to the value at the root of its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Replaces it, unless the root is missing.
    Write,
    /// Reads it and changes it.
    Update,
    /// Nothing yet; whoever uses the alias may do anything.
    Alias,
}

impl Access {
    /// The access to the root of `place`, given this access to the value at its end. Writing an element updates its
    /// container.
    pub(super) fn at_root_of(self, place: &Place) -> Self {
        if self == Self::Write && !place.steps.is_empty() { Self::Update } else { self }
    }
}

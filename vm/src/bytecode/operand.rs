//! What ops read and write: slots, variables, constants and places.

use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::arithmetic::Bits;
use super::ids::{FieldId, FunctionId, MethodId, Slot, TextId, TypeId};

/// One slot of a field of an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Var {
    pub field: FieldId,
    /// Slots from the start of the field.
    pub offset: u32,
}

/// One slot that an op reads. A string or container is only borrowed: an op that keeps it takes a reference of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operand {
    Slot(Slot),
    /// A variable of Self.
    Var(Var),
    /// Plain bits. Zero also serves as the empty string or container.
    Constant(u64),
    /// A constant string, which serves as a `String` or a `Name`. A `Name` that is `None` must be [`Operand::ZERO`] instead.
    Text(TextId),
}

impl Operand {
    pub const ZERO: Self = Self::Constant(0);

    pub fn constant(value: impl Bits) -> Self {
        Self::Constant(value.to_slot())
    }
}

impl From<Slot> for Operand {
    #[inline]
    fn from(slot: Slot) -> Self {
        Self::Slot(slot)
    }
}

/// One slot that an op writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Cell {
    Slot(Slot),
    /// A variable of Self.
    Var(Var),
}

impl From<Slot> for Cell {
    #[inline]
    fn from(slot: Slot) -> Self {
        Self::Slot(slot)
    }
}

impl From<Cell> for Operand {
    #[inline]
    fn from(cell: Cell) -> Self {
        match cell {
            Cell::Slot(slot) => Self::Slot(slot),
            Cell::Var(var) => Self::Var(var),
        }
    }
}

/// The way to a value: a root, then steps into containers. One op follows all of it at once, so no pointer into a
/// container outlives an op, and a nested element changes in place.
///
/// A place is *missing* if its object is `None`, or an index or key is not there. That is one warning.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub root: Root,
    pub steps: ThinVec<Step>,
    /// The type of the value at the end.
    pub ty: TypeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Root {
    /// Exactly this slot; only under [`Op::Borrow`](super::Op::Borrow) may the value go on into the slots after it.
    /// A local struct is otherwise reached with moves.
    Slot(Slot),
    /// A variable of Self, whether or not Self is alive.
    Var(Var),
    /// An offset, in slots, into the place that a `ref` aliases.
    Ref(Slot, u32),
    /// A variable of the object whose handle is the operand.
    Object(Operand, Var),
}

/// From a container to `offset` slots into one of its elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Step {
    Index { index: Operand, offset: u32 },
    Key { key: ThinVec<Operand>, offset: u32 },
}

/// What a store does when its place is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum IfMissing {
    /// Adds a missing map key, and warns of anything else.
    Warn,
    /// Does nothing, as when a `ref` to an element is copied back.
    Skip,
}

/// A value with its type, for the ops that serve every type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Typed {
    pub ty: TypeId,
    pub slots: ThinVec<Operand>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Callee {
    Function(FunctionId),
    /// A virtual call, of the function that the receiver's class has for the method. With none, the call does nothing and gives defaults.
    Method(MethodId),
}

/// The Self of a call. A call that is skipped gives the defaults of its callee's output types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Receiver {
    /// The caller's own Self, alive or not. A function of no class takes this too, and ignores it.
    This,
    /// An object. `None` warns and skips the call.
    Object(Operand),
    /// An object. `None` skips the call in silence, as for an interface.
    Quiet(Operand),
}

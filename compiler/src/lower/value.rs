//! Describes a value that a wire leads to but that has not been read yet. Nothing here emits an op.
//!
//! The language reads a place only when the node that takes it runs. So a wire is lowered to a [`LazyValue`], which the
//! node later reads, writes or passes by reference.

use std::rc::Rc;

use bpvm_vm::bytecode::{FieldId, MethodId, Operand, Probe, SiteId, Slot, TypeId, Typed};

use crate::expand::At;

#[derive(Clone)]
pub struct LazyValue {
    pub ty: TypeId,
    pub kind: Rc<ValueKind>,
    /// How many others are nested in it, at most.
    pub depth: u32,
    pub pending: Option<Rc<PendingProbe>>,
    /// For the handle, index or key of a place, the node that is to blame if it leads nowhere.
    pub wired_at: Option<SiteId>,
    /// Which of the emitter's captures gets the value when it is read.
    pub capture: Option<usize>,
}

pub enum ValueKind {
    Constant(Operand),
    /// The type's default.
    Default,
    /// Nothing, on an optional pin.
    Absent,
    This,
    /// A delegate to a method of Self.
    Delegate(MethodId),
    Registers(Slot),
    /// Whatever a `ref` parameter aliases.
    Alias(Slot),
    Variable(FieldId),
    Member(LazyValue, FieldId),
    /// So many slots into a struct.
    Field(LazyValue, u32),
    Element(LazyValue, LazyValue),
    Converted(LazyValue),
}

impl LazyValue {
    /// This handle, index or key, as a part of a place that the node at `site` spells.
    pub fn wired_at(self, site: SiteId) -> Self {
        LazyValue { wired_at: Some(site), ..self }
    }

    pub fn new(ty: TypeId, kind: ValueKind) -> Self {
        let depth = match &kind {
            ValueKind::Member(inner, _) | ValueKind::Field(inner, _) | ValueKind::Converted(inner) => inner.depth + 1,
            ValueKind::Element(container, key) => container.depth.max(key.depth) + 1,
            _ => 0,
        };
        LazyValue { ty, kind: Rc::new(kind), depth, pending: None, wired_at: None, capture: None }
    }

    /// A variable of this object.
    pub fn member(&self, field: FieldId, ty: TypeId) -> Self {
        LazyValue::new(
            ty,
            if self.is_this() { ValueKind::Variable(field) } else { ValueKind::Member(self.clone(), field) },
        )
    }

    /// Whether it is Self, whose variables and functions can be reached even after it has been destroyed.
    pub fn is_this(&self) -> bool {
        match &*self.kind {
            ValueKind::Converted(inner) => self.ty != TypeId::STRING && inner.is_this(),
            kind => matches!(kind, ValueKind::This),
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(*self.kind, ValueKind::Absent)
    }

    /// Whether it is in a place that was converted on the way here, so that a write could not reach it.
    pub fn is_converted_place(&self) -> bool {
        match &*self.kind {
            ValueKind::Converted(inner) => !matches!(
                *inner.kind,
                ValueKind::Constant(_) | ValueKind::Default | ValueKind::This | ValueKind::Delegate(_)
            ),
            ValueKind::Field(whole, _) | ValueKind::Element(whole, _) => whole.is_converted_place(),
            _ => false,
        }
    }
}

impl From<RegisterRange> for LazyValue {
    fn from(registers: RegisterRange) -> Self {
        LazyValue::new(registers.ty, ValueKind::Registers(registers.first))
    }
}

/// Consecutive registers that hold one value.
#[derive(Clone, Copy, Debug)]
pub struct RegisterRange {
    pub first: Slot,
    pub ty: TypeId,
}

/// A pin that is to be shown when its value is read. A macro's pins hand a value on, so there may be more behind it.
pub struct PendingProbe {
    pub site: SiteId,
    pub probe: Probe,
    pub earlier: Option<Rc<PendingProbe>>,
}

/// An input of one of a condition's nodes, whose value a failure shows.
pub struct Capture {
    pub at: At,
    pub pin: usize,
    pub name: String,
    /// Nothing unless the node has read it. `Length`, for one, does not read its container.
    pub value: Option<Typed>,
}

//! Describes a value that a wire leads to but that has not been read yet. Nothing here emits an op.
//!
//! The language reads a place only when the node that takes it runs. So a wire is lowered to a [`LazyValue`], which the
//! node later reads, writes or passes by reference.

use std::rc::Rc;

use bpvm_vm::bytecode::{ClassId, FieldId, MethodId, Operand, Probe, SiteId, Slot, TypeId, Typed};

use crate::declare::constants::ConstantId;
use crate::expand::At;

/// A value or place that has not been read yet.
#[derive(Clone)]
pub struct LazyValue {
    pub ty: TypeId,
    pub kind: Rc<ValueKind>,
    /// How deeply other values are nested in it.
    pub depth: u32,
    /// The probes to emit when it is read.
    pub pending: Option<Rc<PendingProbe>>,
    /// If it is the handle, index or key of a place: the node that a warning names if the place is missing.
    pub wired_at: Option<SiteId>,
    /// The index of the [`Capture`] that gets the value when it is read.
    pub capture: Option<usize>,
}

/// Where a [`LazyValue`] comes from.
pub enum ValueKind {
    Constant(Operand),
    /// A class, whose value a mod does not know until it is linked.
    Class(ClassId),
    /// A constant or table that the program declares.
    Named(ConstantId),
    /// A struct or container that is made of these when it is read.
    Composite(Vec<LazyValue>),
    /// The type's default.
    Default,
    /// An optional pin that is not wired.
    Absent,
    This,
    /// A delegate to a method of Self.
    Delegate(MethodId),
    Registers(Slot),
    /// Whatever a `ref` parameter aliases.
    Alias(Slot),
    /// A variable of Self.
    Variable(FieldId),
    /// A variable of another object.
    Member(LazyValue, FieldId),
    /// A field of a struct, at this offset in slots.
    Field(LazyValue, u32),
    /// An element of a container, at an index or key.
    Element(LazyValue, LazyValue),
    /// A value that is converted to this one's type when it is read.
    Converted(LazyValue),
}

impl LazyValue {
    /// Records that this handle, index or key was wired at the node `site`.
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

    /// The variable that it is, or is a part of.
    pub fn variable(&self) -> Option<FieldId> {
        match &*self.kind {
            &ValueKind::Variable(field) | &ValueKind::Member(_, field) => Some(field),
            ValueKind::Field(whole, _) | ValueKind::Element(whole, _) | ValueKind::Converted(whole) => whole.variable(),
            _ => None,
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
                ValueKind::Constant(_)
                    | ValueKind::Class(_)
                    | ValueKind::Default
                    | ValueKind::This
                    | ValueKind::Delegate(_)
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

/// The registers from `first` on, which only the ops of the current node name.
pub struct Temporaries {
    pub first: Slot,
}

/// A probe of a pin, to be emitted when the pin's value is read. A value can pass through the pins of several macros,
/// so these form a list.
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
    /// `None` until the node reads the input. Some never do: `Length` does not read its container.
    pub value: Option<Typed>,
}

//! What the handlers of [`places`](super::places) and [`keys`](super::keys) need to know of an op, worked out at link time. It does not
//! fit in an instruction, whose `y` points at it.
#![forbid(unsafe_code)]

use crate::bytecode::{ClassId, Slot, TypeId};
use crate::engine::executable::ResolvedOperand;
use crate::heap::{EntryLayout, KeyForm, Packing};

/// A place with more steps than this is left to the interpreter.
pub const MAX_STEPS: usize = 3;

/// An op that reaches a place, and then moves a value to or from it, or to or from one of its elements.
pub struct Plan {
    pub root: RootPlan,
    pub value: ValuePlan,
    /// The slot that takes a length or an index, or says whether the place or key was found.
    pub outcome: Option<Slot>,
    /// For an intrinsic, the container at the place, with the key to look up in it.
    pub container: StepPlan,
    pub step_count: usize,
    pub steps: [StepPlan; MAX_STEPS],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RootForm {
    /// A slot, or a variable of Self.
    Direct,
    Ref,
    Object,
}

#[derive(Clone, Copy)]
pub struct RootPlan {
    pub form: RootForm,
    /// The root itself, the `Ref` slot, or the object's handle.
    pub operand: ResolvedOperand,
    /// The class that an object must have.
    pub class: ClassId,
    /// The slots from the start of a `ref`'s place, or an object's [offset](crate::layout::Layout::offset).
    pub offset: u32,
    /// The distance between the slots of a variable.
    pub stride: u32,
}

/// One step into a container.
#[derive(Clone, Copy)]
pub struct StepPlan {
    /// The form of the key, or `None` for an index.
    pub key: Option<KeyForm>,
    /// See [`EntryLayout::is_plain_pair`].
    pub is_plain_pair: bool,
    pub packing: Packing,
    /// The size of an array's elements, in bytes.
    pub size: u32,
    /// The number of slots in an element, or in a map's value.
    pub value_width: u32,
    /// The slots to skip in the element or value.
    pub offset: u32,
    pub entry: *const EntryLayout,
    /// The index, or the key's first slot, among the op's inputs.
    pub inputs: *const ResolvedOperand,
}

impl StepPlan {
    pub const UNUSED: Self = Self {
        key: None,
        is_plain_pair: false,
        packing: Packing::Slots,
        size: 0,
        value_width: 0,
        offset: 0,
        entry: std::ptr::null(),
        inputs: std::ptr::null(),
    };
}

/// The value that is loaded or stored.
#[derive(Clone, Copy)]
pub struct ValuePlan {
    /// Its type, if that has a default which is not all zeros.
    pub default: Option<TypeId>,
    pub width: u32,
    /// One bit for each slot that is owned.
    pub owned: u64,
    /// For a store, its first slot among the op's inputs.
    pub inputs: *const ResolvedOperand,
    /// For a load, the slots that take it.
    pub results: *const Slot,
}

impl ValuePlan {
    /// A wider value is left to the interpreter.
    pub const MAX_WIDTH: usize = u64::BITS as usize;

    /// No value at all.
    pub const EMPTY: Self =
        Self { default: None, width: 0, owned: 0, inputs: std::ptr::null(), results: std::ptr::null() };
}

/// The handlers' variants for a [`ValuePlan`].
#[derive(Clone, Copy)]
pub enum ValueForm {
    OnePlain,
    OneOwned,
    TwoPlain,
    ThreePlain,
    /// Any other number of plain slots.
    Plain,
    /// Several slots, of which some are owned.
    Mixed,
}

/// The handlers' variants for the steps of a [`Plan`].
#[derive(Clone, Copy)]
pub enum PathForm {
    Root,
    Index,
    IndexIndex,
    Bits,
    BitsIndex,
    Name,
    Any,
}

impl Plan {
    pub fn value_form(&self) -> ValueForm {
        match (self.value.width, self.value.owned) {
            (1, 0) => ValueForm::OnePlain,
            (1, _) => ValueForm::OneOwned,
            (2, 0) => ValueForm::TwoPlain,
            (3, 0) => ValueForm::ThreePlain,
            (_, 0) => ValueForm::Plain,
            _ => ValueForm::Mixed,
        }
    }

    pub fn path_form(&self) -> PathForm {
        match (self.step_count, self.steps[0].key, self.steps[1].key) {
            (0, ..) => PathForm::Root,
            (1, None, _) => PathForm::Index,
            (2, None, None) => PathForm::IndexIndex,
            (1, Some(KeyForm::Bits), _) => PathForm::Bits,
            (2, Some(KeyForm::Bits), None) => PathForm::BitsIndex,
            (1, Some(KeyForm::Name), _) => PathForm::Name,
            _ => PathForm::Any,
        }
    }
}

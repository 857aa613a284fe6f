//! Decides which slots live in registers, where each is live, and in which class of register.
//!
//! A promoted slot is stored to the frame only for the interpreter: at a side exit, or as an input of the slow path. Slots
//! have no types, so a value's uses decide its class. A use that only copies it takes the class that it was computed in.
#![forbid(unsafe_code)]

use super::control_flow::{converge, successors};
use crate::bytecode::{Cell, Function, Id, Kind, Label, Op, Operand, Part, Root, Slot, Table, TypeId, UnaryOp};
use crate::engine::linked::Linked;

/// One bit for each of a frame's first slots, which the compiler allocates first. Later slots stay in the frame.
pub type SlotSet = u128;

pub struct Registers {
    /// The slots that live in registers: the plain ones that no place or `ref` can reach. All others are always in the frame,
    /// and only there.
    pub promoted: SlotSet,
    pub live_before: Table<Label, Liveness>,
}

/// The promoted slots that later ops need, at one point of a function. It is indexed by [`RegClass`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Liveness([SlotSet; 2]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RegClass {
    Int,
    Float,
}

impl Registers {
    /// `None` if the analysis does not [converge].
    pub fn of(program: &Linked, function: &Function) -> Option<Self> {
        let floats = floats_before(program, function)?;
        let live_before = vec![Liveness::default(); function.ops.len()].into();
        let mut this = Self { promoted: promoted_slots(program, function), live_before };
        converge(|changed| {
            for (label, op) in function.ops.iter().rev() {
                let before = this.live_before[label].union(this.transfer(label, op, floats[label]));
                *changed |= before != this.live_before[label];
                this.live_before[label] = before;
            }
        })?;
        Some(this)
    }

    /// The union of what the op's successors need.
    pub fn live_after(&self, label: Label, op: &Op) -> Liveness {
        let mut after = Liveness::default();
        successors(label, op, |next| after = after.union(self.live_before[next]));
        after
    }

    pub fn is_promoted(&self, slot: Slot) -> bool {
        self.promoted & bit(slot) != 0
    }

    /// What is live before an op, given what is live after it.
    fn transfer(&self, label: Label, op: &Op, floats: SlotSet) -> Liveness {
        let after = self.live_after(label, op);
        let read = inputs(op) & self.promoted;
        let (as_int, as_float) = match (op, RegClass::of_inputs(op, after)) {
            (&Op::Select { condition, a, b, .. }, Some(RegClass::Float)) => {
                (operand_bit(condition), operand_bit(a) | operand_bit(b))
            }
            (_, Some(RegClass::Int)) => (read, 0),
            (_, Some(RegClass::Float)) => (0, read),
            (_, None) => (!floats, floats),
        };
        after.without(outputs(op)).union(Liveness([as_int & read, as_float & read]))
    }
}

impl Liveness {
    fn union(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }

    pub fn without(self, slots: SlotSet) -> Self {
        Self(self.0.map(|live| live & !slots))
    }

    pub fn in_class(self, class: RegClass) -> SlotSet {
        self.0[class as usize]
    }

    pub fn in_any_register(self) -> SlotSet {
        self.0[0] | self.0[1]
    }

    pub fn is_in_register(self, slot: Slot, class: RegClass) -> bool {
        self.in_class(class) & bit(slot) != 0
    }

    /// The register class in which to compute a cell's value: `Float` only if nothing needs it as an integer.
    pub fn class_for(self, cell: Cell) -> RegClass {
        let [int, float] = self.0;
        match cell {
            Cell::Slot(slot) if float & !int & bit(slot) != 0 => RegClass::Float,
            _ => RegClass::Int,
        }
    }
}

impl RegClass {
    pub const ALL: [Self; 2] = [Self::Int, Self::Float];

    /// The class in which an op reads its operands, or `None` if either will do. A copy from slot to slot reads in the class
    /// that its destination needs.
    pub fn of_inputs(op: &Op, after: Liveness) -> Option<Self> {
        let is_float = match *op {
            Op::Move { dst: dst @ Cell::Slot(_), .. } | Op::Select { dst, .. } => return Some(after.class_for(dst)),
            Op::Unary { op, .. } => op.takes_floats(),
            Op::Binary { op, .. } | Op::Branch { test: op, .. } => op.takes_floats(),
            _ => return None,
        };
        Some(if is_float { Self::Float } else { Self::Int })
    }
}

/// The slots that an op reads.
pub fn inputs(op: &Op) -> SlotSet {
    let mut read = 0;
    op.parts(&mut |part| {
        if let Part::In(&operand) = part {
            read |= operand_bit(operand);
        }
    });
    read
}

/// The slots that an op writes.
pub fn outputs(op: &Op) -> SlotSet {
    let mut written = 0;
    op.parts(&mut |part| {
        if let Part::Out(&slot) | Part::Cell(&Cell::Slot(slot)) = part {
            written |= bit(slot);
        }
    });
    written
}

/// The slots of a set, lowest first.
pub fn slots_in(set: SlotSet) -> impl Iterator<Item = Slot> {
    (0..SlotSet::BITS - set.leading_zeros()).map(Slot).filter(move |&slot| set & bit(slot) != 0)
}

/// The set of one slot. It is empty for a slot that has no bit.
#[inline]
pub fn bit(slot: Slot) -> SlotSet {
    SlotSet::checked_shl(1, slot.0).unwrap_or(0)
}

fn operand_bit(operand: Operand) -> SlotSet {
    if let Operand::Slot(slot) = operand { bit(slot) } else { 0 }
}

/// For each op, the slots that are known to hold a `Float` on some path to it.
fn floats_before(program: &Linked, function: &Function) -> Option<Table<Label, SlotSet>> {
    let mut before: Table<Label, SlotSet> = vec![0; function.ops.len()].into();
    converge(|changed| {
        for (label, op) in function.ops.iter() {
            let after = (before[label] & !outputs(op)) | float_outputs(program, op, before[label]);
            successors(label, op, |next| {
                *changed |= next <= label && after & !before[next] != 0;
                before[next] |= after;
            });
        }
    })?;
    Some(before)
}

fn float_outputs(program: &Linked, op: &Op, floats: SlotSet) -> SlotSet {
    let is_float = match *op {
        Op::Unary { op: UnaryOp::FloatToInt | UnaryOp::FloatToInt64, .. } => false,
        Op::Unary { op, .. } => op.takes_floats() || op == UnaryOp::ToFloat,
        Op::Binary { op, .. } => op.takes_floats() && !op.is_test(),
        Op::Move { .. } | Op::Select { .. } => inputs(op) & floats != 0,
        Op::Load { ref dst, ref place, .. } => {
            let leaves = dst.iter().zip(&program.shapes[place.ty].leaves);
            return leaves.filter(|&(_, &leaf)| leaf == TypeId::FLOAT).fold(0, |set, (&slot, _)| set | bit(slot));
        }
        _ => false,
    };
    if is_float { outputs(op) } else { 0 }
}

fn promoted_slots(program: &Linked, function: &Function) -> SlotSet {
    let mut promoted = 0;
    for (slot, &kind) in function.slots.iter() {
        if kind == Kind::Plain {
            promoted |= bit(slot);
        }
    }
    for (place, _) in function.ops.items().iter().filter_map(Op::place) {
        if let Root::Slot(first) = place.root
            && place.steps.is_empty()
        {
            let width = program.shapes[place.ty].width().min(SlotSet::BITS as usize);
            for offset in 0..width {
                promoted &= !bit(Slot::at(first.index() + offset));
            }
        }
    }
    promoted
}

//! Backward dataflow analysis that finds where each plain slot is live: in a register, in the frame, or both.
//!
//! A value is stored to the frame where it is defined, and only if it is needed there later: after a call, or by the
//! interpreter at an op that does not have it in a register. Slots have no types, so a value's uses decide whether it
//! belongs in an integer or a floating-point register.
#![forbid(unsafe_code)]

use super::invariant_arrays::{InvariantLoop, invariant_loops};
use super::strategy::Strategy;
use crate::bytecode::{Cell, Function, Id, Kind, Label, Op, Operand, Part, Root, Slot, Table};
use crate::engine::linked::Linked;

/// One bit for each of a frame's first slots, which the compiler allocates first. Later slots stay in the frame.
pub type SlotSet = u128;

/// Code from our compiler converges in one pass more than its loops are deep. Code that needs more is interpreted.
const MAX_PASSES: usize = 64;

/// All that the translator needs to know about a function.
pub struct Analysis {
    /// The slots that may live in registers: the plain ones that no place or `ref` can reach. All others are always in
    /// the frame, and only there.
    pub promoted: SlotSet,
    pub strategies: Table<Label, Strategy>,
    pub live_before: Table<Label, Liveness>,
    /// In the order of their ops.
    pub invariant_loops: Vec<InvariantLoop>,
}

/// The promoted slots that later ops need, at one point of a function.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Liveness {
    /// Those that are read later, from anywhere.
    live: SlotSet,
    pub in_frame: SlotSet,
    /// Indexed by [`RegClass`].
    pub in_register: [SlotSet; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RegClass {
    Int,
    Float,
}

impl Analysis {
    /// `None` if the analysis does not converge within [`MAX_PASSES`].
    pub fn of(program: &Linked, function: &Function) -> Option<Self> {
        let strategies = function.ops.items().iter().map(|op| Strategy::of(program, op)).collect();
        let mut analysis = Self {
            promoted: promoted_slots(program, function),
            invariant_loops: invariant_loops(program, function, &strategies),
            strategies,
            live_before: vec![Liveness::default(); function.ops.len()].into(),
        };
        // What the frame must hold depends on what the registers lack, so the registers are solved first.
        let converged =
            analysis.solve(function, Self::registers_before) && analysis.solve(function, Self::frame_before);
        converged.then_some(analysis)
    }

    /// Iterates a transfer function to its fixed point, and says whether it got there in time.
    fn solve(&mut self, function: &Function, transfer: fn(&Self, Label, &Op) -> Liveness) -> bool {
        for _ in 0..MAX_PASSES {
            let mut changed = false;
            for (label, op) in function.ops.iter().rev() {
                let before = self.live_before[label].union(transfer(self, label, op));
                changed |= before != self.live_before[label];
                self.live_before[label] = before;
            }
            if !changed {
                return true;
            }
        }
        false
    }

    /// The union of what the op's successors need.
    pub fn live_after(&self, label: Label, op: &Op) -> Liveness {
        let mut after = if op.is_exit() { Liveness::default() } else { self.live_before[Label(label.0 + 1)] };
        op.parts(&mut |part| {
            if let Part::Label(&target) = part {
                after = after.union(self.live_before[target]);
            }
        });
        after
    }

    pub fn is_promoted(&self, slot: Slot) -> bool {
        self.promoted & bit(slot) != 0
    }

    /// The promoted slots that an op reads, and those that it writes.
    fn uses_and_defs(&self, op: &Op) -> (SlotSet, SlotSet) {
        let mut read = 0;
        let mut written = 0;
        op.parts(&mut |part| match part {
            Part::In(&Operand::Slot(slot)) => read |= bit(slot),
            Part::Out(&slot) | Part::Cell(&Cell::Slot(slot)) => written |= bit(slot),
            _ => {}
        });
        (read & self.promoted, written & self.promoted)
    }

    fn frame_before(&self, label: Label, op: &Op) -> Liveness {
        let before = self.live_before[label];
        let after = self.live_after(label, op);
        let (_, written) = self.uses_and_defs(op);
        let in_frame = match self.strategies[label] {
            Strategy::Inline => after.in_frame & !written,
            // A failed guard spills the registers, so the other live slots must be in the frame already.
            Strategy::Guarded => (after.in_frame & !written) | (before.live & !before.in_any_register()),
            Strategy::Call => after.live & !written,
            Strategy::SlowPath => before.live,
        };
        Liveness { in_frame, ..before }
    }

    fn registers_before(&self, label: Label, op: &Op) -> Liveness {
        let strategy = self.strategies[label];
        let after = self.live_after(label, op);
        let (read, written) = self.uses_and_defs(op);
        let mut in_register =
            if strategy.keeps_registers() { after.in_register.map(|slots| slots & !written) } else { [0; 2] };
        match *op {
            // The interpreter reads its operands from the frame.
            _ if strategy == Strategy::SlowPath => {}
            Op::Select { condition, a, b, .. } => {
                let bit = |operand| if let Operand::Slot(slot) = operand { bit(slot) & self.promoted } else { 0 };
                in_register[RegClass::Int as usize] |= bit(condition);
                in_register[RegClass::of_inputs(op, after) as usize] |= bit(a) | bit(b);
            }
            _ => in_register[RegClass::of_inputs(op, after) as usize] |= read,
        }
        Liveness { live: (after.live & !written) | read, in_frame: 0, in_register }
    }
}

impl Liveness {
    fn union(self, other: Self) -> Self {
        let in_register = [0, 1].map(|class| self.in_register[class] | other.in_register[class]);
        Self { live: self.live | other.live, in_frame: self.in_frame | other.in_frame, in_register }
    }

    pub fn in_any_register(self) -> SlotSet {
        self.in_register[0] | self.in_register[1]
    }

    pub fn is_in_register(self, slot: Slot, class: RegClass) -> bool {
        self.in_register[class as usize] & bit(slot) != 0
    }

    /// The register class in which to compute a cell's value: `Float` only if nothing needs it as an integer.
    pub fn class_for(self, cell: Cell) -> RegClass {
        let [int, float] = self.in_register;
        match cell {
            Cell::Slot(slot) if float & !int & bit(slot) != 0 => RegClass::Float,
            _ => RegClass::Int,
        }
    }
}

impl RegClass {
    pub const ALL: [Self; 2] = [Self::Int, Self::Float];

    /// The class in which an op reads its operands. A copy reads in the class that its destination needs.
    pub fn of_inputs(op: &Op, after: Liveness) -> Self {
        let is_float = match *op {
            Op::Move { dst, .. } | Op::Select { dst, .. } => return after.class_for(dst),
            Op::Unary { op, .. } => op.takes_floats(),
            Op::Binary { op, .. } | Op::Branch { test: op, .. } => op.takes_floats(),
            _ => false,
        };
        if is_float { Self::Float } else { Self::Int }
    }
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

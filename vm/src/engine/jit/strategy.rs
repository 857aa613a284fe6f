//! Decides how native code runs each op: inline, inline behind guards, as a call, or on the slow path.
#![forbid(unsafe_code)]

use crate::bytecode::{BinaryOp, CallEffect, Op, Operand, Place, Root, Step};
use crate::engine::intrinsic::Intrinsic;
use crate::engine::linked::Linked;
use crate::heap::{Form, Shape};

/// An op on more slots or steps than this takes the slow path, so that the code for one op stays short.
const MAX_INLINE_WIDTH: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// Inline code handles every case.
    Inline,
    /// Inline code handles the common case, and guards hand the others to the interpreter.
    Guarded,
    /// A call of a graph's function. The registers are reloaded after it.
    Call,
    /// The interpreter runs the op. The registers are reloaded after it.
    SlowPath,
}

impl Strategy {
    pub fn of(program: &Linked, op: &Op) -> Self {
        // The slow path resumes at the next op of the same frame, so it cannot run an op that jumps or enters a graph.
        // The translator must have code for every such op, and fails on one that it does not know.
        if op.is_exit() {
            return Self::Inline;
        }
        match op.calls() {
            CallEffect::Graph(_) | CallEffect::Delegate(_) => Self::Call,
            CallEffect::Nothing | CallEffect::Host(_) => Self::fast_path(program, op).unwrap_or(Self::SlowPath),
        }
    }

    /// `None` if the translator has no inline code for the op. That is correct for any op, only slower.
    fn fast_path(program: &Linked, op: &Op) -> Option<Self> {
        match *op {
            Op::Unary { op, .. } if op.may_warn() => Some(Self::Guarded),
            Op::Binary { op, b, .. } if op.may_warn() && !is_harmless_divisor(op, b) => Some(Self::Guarded),
            Op::Move { .. }
            | Op::Take { .. }
            | Op::Select { .. }
            | Op::Unary { .. }
            | Op::Binary { .. }
            | Op::This { .. }
            | Op::Cast { .. } => Some(Self::Inline),
            Op::Load { ref place, .. } | Op::Store { ref place, .. } | Op::Length { ref place, .. } => {
                Self::for_place(program, place)
            }
            // Taking an address copies nothing, so the width of the value does not matter.
            Op::Borrow { ref place, .. } => match Self::for_place(program, place) {
                None if place.steps.is_empty() => Some(Self::Guarded),
                strategy => strategy,
            },
            Op::Build { ty, ref items, .. } if is_short_array(&program.shapes[ty], items) => Some(Self::Guarded),
            Op::Create { class: Operand::Constant(class), base, .. } if program.creatable(class, base).is_ok() => {
                Some(Self::Guarded)
            }
            _ => {
                let intrinsic = Intrinsic::of(&program.code, &program.shapes, &program.executable.natives, op)?;
                Self::for_place(program, &intrinsic.container)?;
                intrinsic.is_scalar(&program.shapes).then_some(Self::Guarded)
            }
        }
    }

    /// How inline code reaches a place, if it can.
    fn for_place(program: &Linked, place: &Place) -> Option<Self> {
        let is_too_big = program.shapes[place.ty].width() > MAX_INLINE_WIDTH || place.steps.len() > MAX_INLINE_WIDTH;
        if is_too_big || place.steps.iter().any(|step| matches!(step, Step::Key { .. })) {
            return None;
        }
        let cannot_be_missing = matches!(place.root, Root::Slot(_) | Root::Var(_)) && place.steps.is_empty();
        Some(if cannot_be_missing { Self::Inline } else { Self::Guarded })
    }

    /// Whether values stay in registers across the op's common case.
    pub fn keeps_registers(self) -> bool {
        matches!(self, Self::Inline | Self::Guarded)
    }
}

fn is_short_array(shape: &Shape, items: &[Operand]) -> bool {
    shape.form == Form::Array && shape.entry.item_width > 0 && (1..=MAX_INLINE_WIDTH).contains(&items.len())
}

/// Whether the divisor is a constant for which the division neither warns nor traps. It can trap for -1, by overflow.
pub fn is_harmless_divisor(op: BinaryOp, divisor: Operand) -> bool {
    matches!(divisor, Operand::Constant(bits) if op.apply(0, bits).is_some() && bits as i32 != -1)
}

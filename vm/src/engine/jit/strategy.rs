//! Decides how native code runs each op: by code of its own, as a call, or on the slow path.
#![forbid(unsafe_code)]

use super::route::Route;
use crate::bytecode::{BinaryOp, CallEffect, Op, Operand, Part, TypeId};
use crate::engine::linked::Linked;
use crate::heap::{Form, Shape};

/// An op that names more slots than this takes the slow path, so that the code for one op stays short.
const MAX_INLINE_WIDTH: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// Inline code, or a routine that it calls, handles the common case. Guards hand any other to the interpreter.
    Inline,
    /// A call of a graph's function.
    Call,
    /// The interpreter runs the op.
    SlowPath,
}

impl Strategy {
    /// `route` is the op's own.
    pub fn of(program: &Linked, op: &Op, route: Option<&Route>) -> Self {
        // The slow path resumes at the next op of the same frame, so it cannot run an op that jumps or enters a graph.
        // The translator must have code for every such op, and fails on one that it does not know.
        if op.is_exit() {
            return Self::Inline;
        }
        if let CallEffect::Graph(_) | CallEffect::Delegate(_) = op.calls() {
            return Self::Call;
        }
        let is_reachable = route.is_none_or(|route| route.has_flat_keys(program));
        if is_reachable && is_short(op) && has_inline_code(program, op) { Self::Inline } else { Self::SlowPath }
    }
}

/// To say no is correct for any op, only slower.
fn has_inline_code(program: &Linked, op: &Op) -> bool {
    match *op {
        Op::Move { .. } | Op::Take { .. } | Op::Select { .. } | Op::Unary { .. } | Op::Binary { .. } => true,
        Op::Load { .. } | Op::Store { .. } | Op::Length { .. } | Op::Borrow { .. } | Op::Native { .. } => true,
        Op::This { .. } | Op::Cast { .. } | Op::Create { .. } => true,
        Op::Build { ty, ref items, .. } => is_array_of_slots(&program.shapes[ty]) && !items.is_empty(),
        Op::Equal { ref a, .. } => program.shapes[a.ty].leaves.iter().all(|&leaf| is_scalar_or_text(program, leaf)),
        _ => false,
    }
}

fn is_short(op: &Op) -> bool {
    let mut slots = 0;
    op.parts(&mut |part| slots += usize::from(matches!(part, Part::In(_) | Part::Out(_))));
    slots <= MAX_INLINE_WIDTH
}

fn is_array_of_slots(shape: &Shape) -> bool {
    shape.form == Form::Array && shape.entry.item_width > 0
}

fn is_scalar_or_text(program: &Linked, ty: TypeId) -> bool {
    matches!(program.shapes[ty].form, Form::Integer | Form::Float | Form::String | Form::Name)
}

/// Whether the divisor is a constant for which the division neither warns nor traps. It can trap for -1, by overflow.
pub fn is_harmless_divisor(op: BinaryOp, divisor: Operand) -> bool {
    matches!(divisor, Operand::Constant(bits) if op.apply(0, bits).is_some() && bits as i32 != -1)
}

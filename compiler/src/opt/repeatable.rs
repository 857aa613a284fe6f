//! Decides whether a function is *repeatable*: it only computes its results, so a second call with the same arguments in
//! the same state is not needed.

use bpvm_vm::bytecode::{Cell, Kind, Op, Operand, Part, Receiver};

use super::effects::{Change, Effects};
use super::regions::Regions;
use super::values::{Verdict, Verdicts};
use crate::ir::body::Body;

/// The regions that the function reads, if it is repeatable.
pub fn reads(body: &Body, effects: &Effects, verdicts: &Verdicts) -> Option<Regions> {
    if body.params.iter().any(|&param| matches!(body.registers.kinds[param], Kind::Ref(_))) {
        return None;
    }
    // Whether the receiver is alive matters to any call, and so do the lives of objects that are compared or printed.
    let mut reads = Regions::LIVES;
    for op in body.ops() {
        let mut is_harmless = match *op {
            Op::Call { callee, receiver: Receiver::This | Receiver::Quiet(_), .. } => {
                reads |= effects.repeatable_callee(callee)?;
                true
            }
            Op::Call { .. } => false,
            // Such a node may update a container, if that is a local one and so cannot be missing.
            Op::Native { native, ref subject, .. } => {
                effects.is_repeatable(native) && subject.as_ref().is_none_or(|place| place.steps.is_empty())
            }
            _ => op.is_exit() || effects.is_pure(op) || verdicts.of(op) == Verdict::Silent,
        };
        effects.changes(op, &body.registers, |change| is_harmless &= matches!(change, Change::Cell(Cell::Slot(_))));
        if !is_harmless {
            return None;
        }
        op.parts(&mut |part| {
            if let Part::In(Operand::Var(var)) | Part::Var(var) = part {
                reads |= Regions::of(var.field);
            }
        });
    }
    Some(reads)
}

//! Handlers for `Equal`. The destination is `x[0]`, and `y` points at the op's inputs.

use super::dispatch::handler;
use super::instr::{Handler, Instr};
use super::operands::{InFrame, Write};
use crate::bytecode::Bits;
use crate::engine::executable::ResolvedOperand;
use crate::heap::{KeyForm, Shape, same_name, same_text};

handler! {
    /// Compares two names, or else two strings.
    fn texts[const ARE_NAMES: bool](at, run) {
        // SAFETY: by the encoding, the two inputs have that type, `x[0]` is a plain slot, and the op falls through.
        unsafe {
            let inputs = run.machine.bases.at(at);
            let a = inputs.read(at.inputs());
            let b = inputs.read(at.inputs().add(1));
            let Some(is_same) = (if ARE_NAMES { same_name(a, b) } else { same_text(a, b) }) else {
                return run.slow_path(at);
            };
            *InFrame::cell(at, at.x()[0]) = is_same.into();
            run.release_and_next(at, 0)
        }
    }
}

handler! {
    /// Compares two structs of `x[1]` numbers. Each bit of `z` says whether that slot is a `Float`.
    fn numbers(at, run) {
        let ([dst, width], _, floats) = at.operands();
        let inputs = run.machine.bases.at(at);
        let mut is_same = true;
        // SAFETY: by the encoding, the inputs are two values of that width, `x[0]` is a plain slot, and the op falls through.
        unsafe {
            for slot in 0..width as usize {
                let a = inputs.read(at.inputs().add(slot));
                let b = inputs.read(at.inputs().add(slot + width as usize));
                is_same &= if floats >> slot & 1 == 0 { a == b } else { f64::from_slot(a) == f64::from_slot(b) };
            }
            *InFrame::cell(at, dst) = is_same.into();
            run.release_and_next(at, 0)
        }
    }
}

impl Instr {
    /// The inputs must outlive the instruction.
    pub(super) fn equal(dst: u32, shape: &Shape, inputs: &[ResolvedOperand]) -> Option<Self> {
        let (handler, floats): (Handler, u8) = match shape.key {
            KeyForm::Name => (texts::<true>, 0),
            KeyForm::Text => (texts::<false>, 0),
            // A dead handle equals `None`.
            _ if !shape.strong.is_empty() => return None,
            KeyForm::Bits => (numbers, 0),
            KeyForm::Plain { floats } => (numbers, floats),
            KeyForm::Other => return None,
        };
        Some(Self { handler, x: [dst, shape.width() as u32], y: Self::word_of(inputs), z: floats.into() })
    }
}

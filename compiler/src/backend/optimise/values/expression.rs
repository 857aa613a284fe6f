//! Says which ops are sure to give the same results.

use bpvm_vm::code::{BinaryOp, Cell, NativeId, Op, Operand, Part, Place, Root, Step, TypeId, UnaryOp, Var};

use super::facts::{Facts, Value};
use crate::backend::optimise::cells::{direct, root_cell};
use crate::backend::optimise::effects::Effects;

/// A computation whose results depend on what is named here alone. It may still warn each time.
#[derive(PartialEq, Eq, Hash)]
pub enum Expression {
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    Length(Value),
    Native(NativeId, Vec<Value>),
    Load {
        /// For a variable of another object, which one and the [epoch](Facts::epoch).
        foreign: Option<(Var, usize)>,
        /// The handle, indices and keys; then what is at the root, or would be if the object were Self.
        values: Vec<Value>,
        offsets: Vec<u32>,
        ty: TypeId,
    },
}

impl Expression {
    /// What the op computes, and the cells that it writes.
    pub fn of(op: &Op, facts: &mut Facts, effects: &Effects) -> Option<(Self, Vec<Cell>)> {
        let mut value = |operand| facts.value(operand);
        Some(match *op {
            Op::Unary { op, dst, a } => (Self::Unary(op, value(a)), vec![dst]),
            Op::Binary { op, dst, a, b } => (Self::Binary(op, value(a), value(b)), vec![dst]),
            Op::Length { dst, ref place } => (Self::Length(value(direct(place)?.into())), vec![dst.into()]),
            Op::Native { ref results, native, subject: None, ref args } if effects.is_repeatable(native) => {
                let args = args.iter().copied().map(value).collect();
                (Self::Native(native, args), results.iter().map(|&result| result.into()).collect())
            }
            Op::Load { ref dst, ref place, found: None } if direct(place).is_none() => {
                (Self::load(op, place, facts, effects)?, dst.iter().map(|&slot| slot.into()).collect())
            }
            _ => return None,
        })
    }

    fn load(op: &Op, place: &Place, facts: &mut Facts, effects: &Effects) -> Option<Self> {
        let mut operands: Vec<Operand> = Vec::new();
        op.parts(&mut |part| operands.extend(if let Part::In(&operand) = part { Some(operand) } else { None }));
        let foreign = if let Root::Object(_, var) = place.root {
            operands.extend(effects.reached(place, var).map(Operand::from));
            Some((var, facts.epoch()))
        } else {
            operands.push(root_cell(place.root)?.into());
            None
        };
        let values = operands.into_iter().map(|operand| facts.value(operand)).collect();
        let offsets = place.steps.iter().map(|(Step::Index { offset, .. } | Step::Key { offset, .. })| *offset);
        Some(Self::Load { foreign, values, offsets: offsets.collect(), ty: place.ty })
    }
}

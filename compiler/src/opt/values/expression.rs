//! The key under which value numbering looks up an op: two ops with equal keys give the same results.

use bpvm_vm::bytecode::{BinaryOp, NativeId, Op, Operand, Part, Place, Root, Step, TypeId, UnaryOp, Var};

use super::facts::{Facts, Value};
use crate::opt::cells::{direct, root_cell};
use crate::opt::effects::Effects;

/// A computation whose results depend on what is named here alone. It may still warn each time.
#[derive(PartialEq, Eq, Hash)]
pub enum Expression {
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    Length(Value),
    Native(NativeId, Vec<Value>),
    Load(Box<Load>),
}

#[derive(PartialEq, Eq, Hash)]
pub struct Load {
    /// If the root is a variable of another object: that variable, and the [epoch](Facts::epoch) of the load.
    other_object: Option<(Var, usize)>,
    /// The values of the handle, indices and keys, and then of the root. For another object's variable, the root's
    /// values are those of the same variable of Self, since the object may be Self.
    values: Vec<Value>,
    offsets: Vec<u32>,
    ty: TypeId,
}

impl Expression {
    pub fn of(op: &Op, facts: &mut Facts, effects: &Effects) -> Option<Self> {
        let mut value = |operand| facts.value(operand);
        Some(match *op {
            Op::Unary { op, a, .. } => Self::Unary(op, value(a)),
            Op::Binary { op, a, b, .. } => Self::Binary(op, value(a), value(b)),
            Op::Length { ref place, .. } => Self::Length(value(direct(place)?.into())),
            Op::Native { native, subject: None, ref args, .. } if effects.is_repeatable(native) => {
                Self::Native(native, args.iter().copied().map(value).collect())
            }
            Op::Load { ref place, found: None, .. } if direct(place).is_none() => {
                Self::Load(Box::new(Load::of(op, place, facts, effects)?))
            }
            _ => return None,
        })
    }
}

impl Load {
    fn of(op: &Op, place: &Place, facts: &mut Facts, effects: &Effects) -> Option<Self> {
        let mut operands: Vec<Operand> = Vec::new();
        op.parts(&mut |part| {
            if let Part::In(&operand) = part {
                operands.push(operand);
            }
        });
        let other_object = if let Root::Object(_, var) = place.root {
            operands.extend(effects.reached(place, var).map(Operand::from));
            Some((var, facts.epoch()))
        } else {
            operands.push(root_cell(place.root)?.into());
            None
        };
        let values = operands.into_iter().map(|operand| facts.value(operand)).collect();
        let offsets = place.steps.iter().map(|(Step::Index { offset, .. } | Step::Key { offset, .. })| *offset);
        Some(Self { other_object, values, offsets: offsets.collect(), ty: place.ty })
    }
}

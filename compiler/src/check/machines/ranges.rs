//! Generates the tests of which state a machine is in. States are numbered so that each test is of one range of numbers.

use std::ops::RangeInclusive;

use bpvm_vm::bytecode::TypeId;

use crate::check::generate::Generator;
use crate::check::graph::{Input, Operand, Source};
use crate::declare::machines::Machine;

/// The variable that holds the machine's innermost active state.
pub fn current(machine: &Machine) -> Operand {
    Operand::new(machine.chart.ty, Source::Variable(machine.variable))
}

/// A state as a variant of the machine's enum.
pub fn variant(machine: &Machine, state: usize) -> Operand {
    Operand::bits(machine.chart.ty, state as u64)
}

pub fn int(value: usize) -> Operand {
    Operand::bits(TypeId::INT, value as i32)
}

/// An `Int`, or the number of a variant.
pub fn number(code: &mut Generator, value: &Operand) -> Input {
    if value.ty == TypeId::INT { value.clone().into() } else { code.compute("ToInt", [value.clone().into()]) }
}

/// Whether an `Int`, or the number of a variant, lies in a range.
pub fn is_within(code: &mut Generator, value: &Operand, range: &RangeInclusive<usize>) -> Input {
    let mut compare = |comparison, bound: usize| {
        let number = number(code, value);
        code.compute(comparison, [number, int(bound).into()])
    };
    if range.start() == range.end() {
        return compare("Equal", *range.start());
    }
    let both = [compare("GreaterEqual", *range.start()), compare("LessEqual", *range.end())];
    code.compute("And", both)
}

//! Generates the body of a curve's function: a binary search of branches, with a polynomial in each leaf.
//!
//! A curve is code and not data, so it is inlined, folded and run in lanes like any function, and no world holds any of it.

use bpvm_vm::bytecode::TypeId;

use super::generate::{Generator, Next, float};
use super::graph::{Graph, Input, LocalId, Operand, Source};
use super::synthetic::SyntheticFunction;
use crate::declare::curves::{Curve, Interpolation, Key};
use crate::declare::signature::Pin;
use crate::declare::symbols::{RoutineId, Symbols};
use crate::diagnostics::Problems;

/// The function's only input.
const TIME: Operand = Operand { ty: TypeId::FLOAT, source: Source::Local(LocalId(0)) };

pub fn function(symbols: &mut Symbols, problems: &mut Problems, id: RoutineId, curve: &Curve) -> Graph {
    let routine = symbols.routines[id].clone();
    let function = routine.function.expect("a curve has a function");
    SyntheticFunction::new(symbols, problems, function, routine.span).generate(|code| {
        code.stand_for(&routine.name, routine.span);
        let value = code.local(&Pin::new("Value", routine.outputs[0].ty));
        let mut next = code.give(vec![value.clone().into()]);
        for (field, keys) in curve.channels.iter().enumerate().filter(|(_, keys)| !keys.is_empty()) {
            let place = match value.ty {
                TypeId::FLOAT => value.clone(),
                _ => Operand::new(TypeId::FLOAT, Source::Field(value.clone().into(), field)),
            };
            next = Channel { keys, place, next }.search(code, 0, keys.len());
        }
        next
    })
}

/// The keys of one number. Piece `n` of a channel lies between its keys `n - 1` and `n`, so the outer two pieces have no end.
struct Channel<'c> {
    keys: &'c [Key],
    /// Where the number goes.
    place: Operand,
    next: Next,
}

impl Channel<'_> {
    /// Evaluates the channel at a time that lies in one of the pieces from `first` to `last`.
    fn search(&self, code: &mut Generator, first: usize, last: usize) -> Next {
        if code.builder.problems.is_full() {
            return None;
        }
        if first == last {
            let value = self.piece(code, first);
            return code.assign(&self.place, value, self.next);
        }
        let middle = first.midpoint(last);
        let earlier = self.search(code, first, middle);
        let later = self.search(code, middle + 1, last);
        let is_earlier = code.compute("Less", [TIME.into(), float(self.keys[middle].time)]);
        code.branch(is_earlier, earlier, later)
    }

    fn piece(&self, code: &mut Generator, piece: usize) -> Input {
        let from = self.keys[piece.saturating_sub(1)];
        let Some(to) = self.keys.get(piece).filter(|to| to.time > from.time) else { return float(from.value) };
        let seconds = to.time - from.time;
        let rise = to.value - from.value;
        let leave = from.leave * seconds;
        let arrive = to.arrive * seconds;
        // The coefficients, highest power first, of the share of the way from one key to the other.
        let coefficients: &[f64] = match from.interpolation {
            Interpolation::Constant => &[from.value],
            Interpolation::Linear => &[rise, from.value],
            Interpolation::Cubic => {
                &[leave + arrive - 2.0 * rise, 3.0 * rise - 2.0 * leave - arrive, leave, from.value]
            }
        };
        let mut sum = float(coefficients[0]);
        for &coefficient in &coefficients[1..] {
            let elapsed = code.compute("Subtract", [TIME.into(), float(from.time)]);
            let share = code.compute("Divide", [elapsed, float(seconds)]);
            let product = code.compute("Multiply", [sum, share]);
            sum = code.compute("Add", [product, float(coefficient)]);
        }
        sum
    }
}

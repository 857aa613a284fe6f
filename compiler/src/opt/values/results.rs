//! Finds the values of an op's results, and whether it does anything but give them.

use bpvm_vm::bytecode::{BinaryOp, Callee, ClassId, NativeId, Op, Operand, Place, Receiver, Slot, Table, TypeId};

use super::MAX_WIDTH;
use super::expression::{Expression, Values};
use super::facts::Value;
use super::places::Location;
use super::verdicts::Verdict;
use crate::opt::effects::{Effects, Lookup};

pub struct Evaluator<'a> {
    pub values: &'a mut Values,
    pub effects: &'a Effects<'a>,
    pub naturals: &'a Table<Slot, bool>,
    /// Receives the value of each result, in order.
    pub results: &'a mut Vec<Value>,
}

impl Evaluator<'_> {
    /// Returns `None` if the op's results are unknown, or if it changes anything else.
    pub fn evaluate(mut self, op: &Op) -> Option<Verdict> {
        let mut is_silent = self.effects.is_pure(op);
        let expression = match *op {
            Op::Unary { op, a, .. } => Expression::Unary(op, self.values.facts.value(a)),
            Op::Binary { op, a, b, .. } => {
                let a = self.values.facts.value(a);
                let b = self.values.facts.value(b);
                is_silent = is_silent || self.is_safe_divisor(op, b);
                Expression::Binary(op, a, b)
            }
            Op::This { .. } => {
                let this = self.values.of(Expression::This);
                self.values.facts.learn(this, true);
                Expression::This
            }
            Op::Cast { object, class, .. } => return Some(self.cast(object, class)),
            Op::Length { ref place, .. } => return Some(self.length(place)),
            Op::Load { ref dst, ref place, found } if dst.len() <= MAX_WIDTH => {
                return Some(self.load(place, found.is_some()));
            }
            Op::Native { ref results, native, subject: None, ref args }
                if self.effects.is_repeatable(native) && results.len() <= MAX_WIDTH =>
            {
                return Some(self.native(native, args, results.len()));
            }
            Op::Call { ref results, callee, receiver, ref args } => {
                return self.call(callee, receiver, args, results.len());
            }
            _ => return None,
        };
        self.results.push(self.values.of(expression));
        Some(if is_silent { Verdict::Silent } else { Verdict::Needed })
    }

    /// Whether the branches on the way here have shown that a divisor is not zero.
    fn is_safe_divisor(&mut self, op: BinaryOp, divisor: Value) -> bool {
        if op.takes_floats() {
            [BinaryOp::GreaterFloat, BinaryOp::NotEqualFloat]
                .iter()
                .any(|&test| self.values.holds(test, divisor, Value::ZERO))
        } else {
            self.values.facts.is_true(divisor)
        }
    }

    fn cast(&mut self, object: Operand, class: ClassId) -> Verdict {
        let handle = self.values.facts.value(object);
        let cast = self.values.cast(handle, class);
        self.results.push(if self.values.facts.is_true(cast) { handle } else { cast });
        Verdict::Silent
    }

    fn length(&mut self, place: &Place) -> Verdict {
        let location = Location::of(place, self.values, self.naturals);
        let container = location.slot(0, self.values);
        self.results.push(self.values.of(Expression::Length(container)));
        self.verdict_of_reading(location)
    }

    fn load(&mut self, place: &Place, gives_found: bool) -> Verdict {
        let location = Location::of(place, self.values, self.naturals);
        self.read(location, place.ty);
        if gives_found {
            self.results.push(location.found(self.values));
        }
        self.verdict_of_reading(location)
    }

    /// Gives the slots of the value at a location, which are those of its type's default if it is missing.
    fn read(&mut self, location: Location, ty: TypeId) {
        let types = self.effects.types;
        let has_default = types.default_function(ty).is_some() && !location.is_present(self.values);
        for index in 0..types.width(ty) as u32 {
            let value = location.slot(index, self.values);
            self.results.push(if has_default {
                self.values.of(Expression::OrDefault(value, ty, index))
            } else {
                value
            });
        }
    }

    fn verdict_of_reading(&mut self, location: Location) -> Verdict {
        let found = location.found(self.values);
        let is_repeat = self.mark_as_run(found);
        match self.values.facts.truth(found) {
            Some(true) => Verdict::Silent,
            Some(false) => Verdict::Needed,
            None if let Some(found) = self.values.facts.operand(found) => Verdict::SilentIf(found),
            None if is_repeat => Verdict::Repeats,
            None => Verdict::Needed,
        }
    }

    fn native(&mut self, native: NativeId, args: &[Operand], results: usize) -> Verdict {
        match self.effects.lookup(native) {
            Some(lookup) => {
                let map = self.values.facts.value(args[0]);
                let location = Location::entry(map, &args[1..], 0, self.values);
                if let Lookup::Find(ty) = lookup {
                    self.read(location, ty);
                }
                self.results.push(location.found(self.values));
            }
            None => {
                let node = self.values.of(Expression::Native(native));
                let call = self.values.join(node, args);
                self.give_results(call, results);
            }
        }
        Verdict::Silent
    }

    /// The first call of a repeatable function must stay, since it may never return.
    fn call(&mut self, callee: Callee, receiver: Receiver, args: &[Operand], results: usize) -> Option<Verdict> {
        let Callee::Function(function) = callee else { return None };
        let epoch = self.values.facts.epoch(self.effects.repeatable_callee(callee)?);
        let mut call = self.values.of(Expression::Function(function, epoch));
        if let Receiver::Object(object) | Receiver::Quiet(object) = receiver {
            call = self.values.join(call, &[object]);
        }
        call = self.values.join(call, args);
        self.give_results(call, results);
        if !self.mark_as_run(call) {
            return Some(Verdict::Needed);
        }
        let Receiver::Object(object) = receiver else { return Some(Verdict::Silent) };
        let handle = self.values.facts.value(object);
        let alive = self.values.alive(handle);
        Some(match self.values.facts.truth(alive) {
            Some(true) => Verdict::Silent,
            Some(false) => Verdict::Needed,
            None => Verdict::SilentIfAlive(object),
        })
    }

    fn give_results(&mut self, call: Value, count: usize) {
        self.results.extend((0..count as u32).map(|index| self.values.of(Expression::Result(call, index))));
    }

    /// Records that the op which `name` stands for has run on this path. Returns whether it had already.
    fn mark_as_run(&mut self, name: Value) -> bool {
        let mark = self.values.of(Expression::HasRun(name));
        let had_run = self.values.facts.is_true(mark);
        self.values.facts.learn(mark, true);
        had_run
    }
}

//! Lowers the pure nodes that are built in, and the nodes of the catalog.

use bpvm_vm::bytecode::{
    BinaryOp, Cell, Native, Op, Operand, PartMut, Slot, ThinVec, Type, TypeId, Typed, UnaryOp, thin_vec,
};
use bpvm_vm::catalog::{Body, Recipe};

use super::emit::Emitter;
use super::value::{LazyValue, ValueKind};
use crate::check::graph::Node;
use crate::declare::builtin::{Arithmetic, Comparison, Computation};
use crate::declare::types::parts;
use crate::names::Name;

/// Arithmetic on bytes is that on `Int`s, followed by an `And` with this.
pub const BYTE_MASK: Operand = Operand::Constant(0xFF);

impl Emitter<'_, '_, '_> {
    /// Lowers a built-in pure node whose result has type `ty`. Returns the slots of the result.
    pub fn compute(&mut self, computation: Computation, inputs: &[LazyValue], ty: TypeId) -> ThinVec<Operand> {
        let result = match computation {
            Computation::Concat => self.concat(inputs),
            Computation::Format => unreachable!("checking makes it an `Action::Format`"),
            Computation::Text(_) => unreachable!("checking makes it an `Action::Text`"),
            Computation::Arithmetic(_) if ty == TypeId::STRING => self.concat(inputs),
            Computation::Arithmetic(operator)
                if ty == TypeId::TIMESPAN && inputs.iter().any(|each| each.ty == TypeId::FLOAT) =>
            {
                self.scale_timespan(operator, inputs)
            }
            Computation::Arithmetic(operator) => {
                let op = arithmetic(operator, self.tables.types().leaves(ty)[0]);
                let a = self.read(&inputs[0]);
                let b = self.read(&inputs[1]);
                // When one operand is a number and the other a vector, the number applies to each component.
                let components = a.iter().cycle().zip(b.iter().cycle()).take(a.len().max(b.len()));
                let results: ThinVec<_> = components.map(|(&a, &b)| self.binary(op, a, b)).collect();
                if ty != TypeId::BYTE {
                    return results;
                }
                self.binary(BinaryOp::And, results[0], BYTE_MASK)
            }
            Computation::Enum(operation) => return self.on_enum(operation, inputs, ty),
            Computation::Negate => {
                let number = self.tables.types().leaves(ty)[0];
                let op = by_number(number, UnaryOp::NegateInt, UnaryOp::NegateInt64, UnaryOp::NegateFloat);
                return self.read(&inputs[0]).into_iter().map(|a| self.unary(op, a)).collect();
            }
            Computation::Compare(comparison) => self.compare(comparison, inputs),
            Computation::Equal { negated } => {
                let a = self.read(&inputs[0]);
                let b = self.read(&inputs[1]);
                self.equal(inputs[0].ty, a, b, negated)
            }
            Computation::And => self.combine(BinaryOp::And, inputs),
            Computation::Or => self.combine(BinaryOp::Or, inputs),
            Computation::Xor => self.combine(BinaryOp::Xor, inputs),
            Computation::Not => {
                let a = self.read_one(&inputs[0]);
                self.unary(UnaryOp::Not, a)
            }
            Computation::Select => {
                let condition = self.read_one(&inputs[0]);
                let a = self.read(&inputs[1]);
                let b = self.read(&inputs[2]);
                return self.select(condition, &a, &b, ty);
            }
            Computation::Build(_) => {
                let mut items = self.read_all(inputs);
                if items.is_empty() {
                    items = thin_vec![Operand::ZERO; inputs.len() / parts(&self.tables.types()[ty]).len()];
                }
                if inputs.is_empty() { Operand::ZERO } else { self.produce(ty, |dst| Op::Build { dst, ty, items }) }
            }
            Computation::ArrayGet => {
                return self.read(&LazyValue::new(ty, ValueKind::Element(inputs[0].clone(), inputs[1].clone())));
            }
            Computation::Length => self.length(&inputs[0]),
            Computation::IsEmpty => {
                let length = self.length(&inputs[0]);
                self.binary(BinaryOp::Equal, length, Operand::ZERO)
            }
            Computation::LastIndex => {
                let length = self.length(&inputs[0]);
                self.binary(BinaryOp::SubInt, length, Operand::constant(1))
            }
            Computation::IsValidIndex => {
                let length = self.length(&inputs[0]);
                let index = self.read_one(&inputs[1]);
                self.is_below(index, length)
            }
            Computation::IsValid => {
                let object = self.read_one(&inputs[0]);
                let alive = self.alive(object);
                self.binary(BinaryOp::NotEqual, alive, Operand::ZERO)
            }
        };
        thin_vec![result]
    }

    /// Multiplies or divides a `Timespan` and a `Float`, and drops any fraction of a tick.
    fn scale_timespan(&mut self, operator: Arithmetic, inputs: &[LazyValue]) -> Operand {
        let [a, b] = [&inputs[0], &inputs[1]].map(|input| {
            let number = self.read_one(input);
            if input.ty == TypeId::FLOAT { number } else { self.unary(UnaryOp::ToFloat, number) }
        });
        let ticks = self.binary(arithmetic(operator, TypeId::FLOAT), a, b);
        self.unary(UnaryOp::FloatToInt64, ticks)
    }

    /// Emits the test `0 <= index && index < limit`.
    pub fn is_below(&mut self, index: Operand, limit: Operand) -> Operand {
        let above = self.binary(BinaryOp::GreaterEqual, index, Operand::ZERO);
        let below = self.binary(BinaryOp::Less, index, limit);
        self.binary(BinaryOp::And, above, below)
    }

    fn combine(&mut self, op: BinaryOp, inputs: &[LazyValue]) -> Operand {
        let a = self.read_one(&inputs[0]);
        let b = self.read_one(&inputs[1]);
        self.binary(op, a, b)
    }

    pub fn concat(&mut self, inputs: &[LazyValue]) -> Operand {
        let parts = inputs.iter().map(|input| self.read_typed(input)).collect();
        self.produce(TypeId::STRING, |dst| Op::Concat { dst, parts })
    }

    pub fn format(&mut self, pieces: &[(Name, Option<usize>)], inputs: &[LazyValue]) -> Operand {
        // An input is read once, however often the text names it.
        let values: Vec<Typed> = inputs.iter().map(|input| self.read_typed(input)).collect();
        let mut parts = ThinVec::new();
        for (text, input) in pieces {
            self.tables.work += input.map_or(0, |input| values[input].slots.len() / 2);
            if self.tables.is_too_large() {
                break;
            }
            if !text.is_empty() {
                parts.push(Typed { ty: TypeId::STRING, slots: thin_vec![self.tables.text(text)] });
            }
            if let Some(input) = *input {
                parts.push(values[input].clone());
            }
        }
        self.produce(TypeId::STRING, |dst| Op::Concat { dst, parts })
    }

    fn compare(&mut self, comparison: Comparison, inputs: &[LazyValue]) -> Operand {
        let (whole, float) = match comparison {
            Comparison::Less => (BinaryOp::Less, BinaryOp::LessFloat),
            Comparison::LessEqual => (BinaryOp::LessEqual, BinaryOp::LessEqualFloat),
            Comparison::Greater => (BinaryOp::Greater, BinaryOp::GreaterFloat),
            Comparison::GreaterEqual => (BinaryOp::GreaterEqual, BinaryOp::GreaterEqualFloat),
        };
        if inputs[0].ty != TypeId::STRING {
            return self.combine(if inputs[0].ty == TypeId::FLOAT { float } else { whole }, inputs);
        }
        let a = self.read_one(&inputs[0]);
        let b = self.read_one(&inputs[1]);
        let order = self.produce(TypeId::INT, |dst| Op::Compare { dst, a, b });
        self.binary(whole, order, Operand::ZERO)
    }

    /// The value of `handle` to compare with `other`. A dead handle equals `None`, but two different dead handles are
    /// not equal. So it becomes zero only if `other` is zero.
    fn handle_beside(&mut self, handle: Operand, other: Operand) -> Operand {
        if handle == Operand::ZERO {
            return handle;
        }
        let alive = self.alive(handle);
        if other == Operand::ZERO { alive } else { self.select(other, &[handle], &[alive], TypeId::OBJECT)[0] }
    }

    /// `a == b`, or `a != b`. Values that are all numbers compare slot by slot, which the optimiser can see through.
    pub fn equal(&mut self, ty: TypeId, a: ThinVec<Operand>, b: ThinVec<Operand>, negated: bool) -> Operand {
        if let Type::Object(_) = self.tables.types()[ty] {
            let left = self.handle_beside(a[0], b[0]);
            let right = self.handle_beside(b[0], a[0]);
            return self.binary(if negated { BinaryOp::NotEqual } else { BinaryOp::Equal }, left, right);
        }
        let test = |&leaf: &TypeId| match self.tables.types()[leaf] {
            Type::Float => Some(if negated { BinaryOp::NotEqualFloat } else { BinaryOp::EqualFloat }),
            Type::Bool
            | Type::Byte
            | Type::Int
            | Type::Int64
            | Type::Enum { .. }
            | Type::Handle { .. }
            | Type::Class(_) => Some(if negated { BinaryOp::NotEqual } else { BinaryOp::Equal }),
            _ => None,
        };
        let Some(tests) = self.tables.types().leaves(ty).iter().map(test).collect::<Option<Vec<_>>>() else {
            let equal = self.produce(TypeId::BOOL, |dst| Op::Equal { dst, a: Typed { ty, slots: a }, b });
            return if negated { self.unary(UnaryOp::Not, equal) } else { equal };
        };
        let results: Vec<_> =
            tests.into_iter().zip(a.into_iter().zip(b)).map(|(test, (a, b))| self.binary(test, a, b)).collect();
        let join = if negated { BinaryOp::Or } else { BinaryOp::And };
        results.into_iter().reduce(|all, next| self.binary(join, all, next)).unwrap_or(Operand::constant(!negated))
    }

    /// Builds a struct from its fields. A field that is not wired comes from the struct's default.
    pub fn make(&mut self, inputs: &[LazyValue], ty: TypeId) -> ThinVec<Operand> {
        let default = if inputs.iter().any(LazyValue::is_absent) { self.default(ty) } else { ThinVec::new() };
        let mut slots = ThinVec::new();
        for input in inputs {
            let width = self.tables.types().width(input.ty);
            slots.extend(if input.is_absent() { default[slots.len()..][..width].into() } else { self.read(input) });
        }
        slots
    }

    /// Runs the catalog's node at `index`, and gives the slots of all its outputs.
    pub fn catalog(&mut self, index: usize, node: &Node, inputs: &[LazyValue]) -> ThinVec<Operand> {
        let entry = &self.tables.symbols.library.catalog.nodes()[index];
        // An `ArraySet` that cannot grow the array is a plain store, which the optimiser understands.
        if let ("ArraySet", [array, index, item, grow]) = (&*entry.name, inputs)
            && matches!(*grow.kind, ValueKind::Default | ValueKind::Constant(Operand::ZERO))
        {
            let value = self.read(item);
            self.write(&LazyValue::new(item.ty, ValueKind::Element(array.clone(), index.clone())), value);
            return ThinVec::new();
        }
        if let Body::Inline(recipe) = &entry.forms[node.form].body {
            let args = self.read_all(inputs);
            return self.splice(recipe(), args);
        }
        let arity = node.signature.forms[node.form].arity(&self.tables.symbols.types);
        let native = self.tables.native(Native {
            node: entry.name.to_string(),
            form: node.form as u32,
            params: node.params.into_iter().take(arity).collect(),
            inputs: inputs.iter().map(|input| input.ty).collect(),
            outputs: node.outputs.to_vec(),
        });
        let mut subject = None;
        let mut args = ThinVec::new();
        for (pin, input) in node.pins().iter().zip(inputs) {
            if pin.by_ref() { subject = Some(self.address(input).place()) } else { args.extend(self.read(input)) }
        }
        let results = self.results(&node.outputs);
        self.op(Op::Native { results: results.clone(), native, subject, args });
        results.into_iter().map(Operand::Slot).collect()
    }

    /// New registers for values of these types.
    pub fn results(&mut self, types: &[TypeId]) -> ThinVec<Slot> {
        let registers: Vec<_> = types.iter().map(|&ty| self.allocate(ty)).collect();
        registers.into_iter().flat_map(|registers| self.slots(registers)).collect()
    }

    /// Emits the ops of an inline node. `slots` are its inputs, and its temporaries get new registers.
    fn splice(&mut self, recipe: Recipe, mut slots: ThinVec<Operand>) -> ThinVec<Operand> {
        slots.extend((slots.len()..recipe.slots as usize).map(|_| Operand::from(self.plain())));
        let rename =
            |operand: Operand| if let Operand::Slot(slot) = operand { slots[slot.0 as usize] } else { operand };
        for mut op in recipe.ops {
            op.parts_mut(&mut |part| match part {
                PartMut::In(operand) => *operand = rename(*operand),
                PartMut::Out(slot) | PartMut::Cell(Cell::Slot(slot)) => {
                    let Operand::Slot(renamed) = rename((*slot).into()) else {
                        unreachable!("a recipe never writes an input")
                    };
                    *slot = renamed;
                }
                _ => {}
            });
            self.op(op);
        }
        recipe.outputs.into_iter().map(rename).collect()
    }
}

pub fn arithmetic(operator: Arithmetic, ty: TypeId) -> BinaryOp {
    use BinaryOp::*;
    let [int, int64, float] = match operator {
        Arithmetic::Add => [AddInt, AddInt64, AddFloat],
        Arithmetic::Subtract => [SubInt, SubInt64, SubFloat],
        Arithmetic::Multiply => [MulInt, MulInt64, MulFloat],
        Arithmetic::Divide => [DivInt, DivInt64, DivFloat],
        Arithmetic::Modulo => [RemInt, RemInt64, RemFloat],
    };
    by_number(ty, int, int64, float)
}

/// Chooses by the type of a number.
fn by_number<T>(ty: TypeId, int: T, int64: T, float: T) -> T {
    match ty {
        TypeId::BYTE | TypeId::INT => int,
        TypeId::INT64 => int64,
        _ => float,
    }
}

//! Gives each computation a value, so that two which must give the same result get the same one.

use bpvm_vm::bytecode::{BinaryOp, ClassId, FunctionId, NativeId, Operand, TypeId, UnaryOp, Var};
use foldhash::HashMap;

use super::facts::{Facts, Time, Value};
use crate::opt::regions::Regions;

/// A computation of one slot, which depends on what is named here alone. It may still warn each time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Expression {
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    This,
    Cast(Value, ClassId, Time),
    Length(Value),
    /// A slot of another object's variable, or zero if the object is `None`.
    Field(Value, Var, Time),
    /// The slot at an offset into what a `ref` aliases.
    Aliased(Value, u32, Time),
    /// Whether a container has an index or key.
    Has(Value, Value),
    /// The slot at an offset into an element, or zero if there is none. The value is the element's [`Expression::Has`].
    Element(Value, u32),
    /// A slot that is read as part of a struct of this type. If its place is missing, it is that part of the default.
    OrDefault(Value, TypeId, u32),
    Native(NativeId),
    Function(FunctionId, Time),
    /// Two values as one. Arguments and the slots of a key are joined one by one.
    Pair(Value, Value),
    /// One of the results of a callee that has been paired with all of its arguments.
    Result(Value, u32),
    /// A mark, which is learnt to be true once the call or the search of a place that this value names has run.
    HasRun(Value),
}

/// A test, as a value that is zero or not.
#[derive(Clone, Copy)]
pub struct Condition {
    pub value: Value,
    /// Whether the test holds when the value is other than zero.
    pub is_positive: bool,
}

/// The facts at the current point of the walk, and the values of all expressions so far, on any path.
pub struct Values {
    pub facts: Facts,
    computed: HashMap<Expression, Value>,
}

impl Values {
    pub fn new(registers: usize, ops: usize) -> Self {
        Self { facts: Facts::new(registers, ops), computed: HashMap::with_capacity_and_hasher(ops, Default::default()) }
    }

    pub fn of(&mut self, expression: Expression) -> Value {
        let implies = match expression {
            // The empty container serves every type, so numbering its elements would mix kinds of slot.
            Expression::Length(Value::ZERO) | Expression::Has(Value::ZERO, _) | Expression::Element(Value::ZERO, _) => {
                return Value::ZERO;
            }
            Expression::Cast(handle, ClassId::OBJECT, _) => Some(handle),
            Expression::Cast(handle, ..) | Expression::Field(handle, ..) => Some(self.alive(handle)),
            Expression::Length(source) | Expression::Has(source, _) | Expression::Element(source, _) => Some(source),
            Expression::Binary(BinaryOp::NotEqual, value, Value::ZERO) => Some(value),
            Expression::Binary(BinaryOp::Less, low, value) if is_natural_constant(low) => Some(value),
            _ => None,
        };
        *self.computed.entry(expression).or_insert_with(|| self.facts.new_value(implies))
    }

    /// Makes an expression equal a value. It must name a value or a time that no other path has seen.
    pub fn equate(&mut self, expression: Expression, value: Value) {
        self.computed.entry(expression).or_insert(value);
    }

    /// The handle if its object is alive now, and else zero.
    pub fn alive(&mut self, handle: Value) -> Value {
        self.cast(handle, ClassId::OBJECT)
    }

    pub fn cast(&mut self, handle: Value, class: ClassId) -> Value {
        self.of(Expression::Cast(handle, class, self.facts.epoch(Regions::LIVES)))
    }

    /// Joins `first` with the values of the operands.
    pub fn join(&mut self, first: Value, operands: &[Operand]) -> Value {
        operands.iter().fold(first, |joined, &operand| {
            let value = self.facts.value(operand);
            self.of(Expression::Pair(joined, value))
        })
    }

    /// Every way to write one comparison of whole numbers gives the same value.
    pub fn condition(&mut self, test: BinaryOp, a: Value, b: Value) -> Condition {
        use BinaryOp::*;
        let (expression, is_positive) = match test {
            Equal | NotEqual if b == Value::ZERO => return Condition { value: a, is_positive: test == NotEqual },
            NotEqual => (Expression::Binary(Equal, a, b), false),
            Greater => (Expression::Binary(Less, b, a), true),
            GreaterEqual => (Expression::Binary(Less, a, b), false),
            LessEqual => (Expression::Binary(Less, b, a), false),
            _ => (Expression::Binary(test, a, b), true),
        };
        Condition { value: self.of(expression), is_positive }
    }

    /// Whether the condition holds here, if that is known.
    pub fn outcome(&self, condition: Condition) -> Option<bool> {
        Some(self.facts.truth(condition.value)? == condition.is_positive)
    }

    /// Whether the comparison is known to hold here.
    pub fn holds(&mut self, test: BinaryOp, a: Value, b: Value) -> bool {
        let condition = self.condition(test, a, b);
        self.outcome(condition) == Some(true)
    }
}

pub fn is_natural_constant(value: Value) -> bool {
    matches!(value, Value::Constant(Operand::Constant(bits)) if bits as i64 >= 0)
}

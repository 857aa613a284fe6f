//! Makes recipes out of ordinary Rust functions. Arithmetic on a [`Wire`] computes nothing: it writes an op down.
//!
//! A function runs when the compiler asks for its recipe, so nodes that no graph places cost nothing. It cannot branch
//! on a wire; it works out both sides and [selects](Wire::select) one, which is also what lanes need.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Sub};
use std::sync::Arc;

use super::signature::{Implementation, NodeSignature};
use crate::bytecode::{BinaryOp, Bits, Op, Operand, Slot, TypeId, UnaryOp};
use crate::native::NativeFn;
use crate::node_table::{Body, Bound, NodeForm, PinType, Recipe};

/// One slot, which holds a `T` when the recipe runs.
#[derive(Clone, Copy)]
pub(super) struct Wire<T>(Operand, PhantomData<T>);

pub(super) type Bool = Wire<bool>;
pub(super) type Byte = Wire<u8>;
pub(super) type Int = Wire<i32>;
pub(super) type Int64 = Wire<i64>;
pub(super) type Float = Wire<f64>;

/// What a pin of a recipe carries: a wire, or a struct of them.
pub(super) trait PinValue: Copy {
    const TYPE: PinType;

    /// Builds the value from its slots, in order.
    fn assemble(next: &mut impl FnMut() -> Operand) -> Self;
    fn slots(self) -> Vec<Operand>;
}

thread_local! {
    /// The recipe being written. If it were passed around instead, wires would need a lifetime, and a constant could not
    /// become a wire by `From`.
    static RECIPE: RefCell<Recipe> = RefCell::default();
}

fn new_slot() -> Slot {
    RECIPE.with_borrow_mut(|recipe| {
        recipe.slots += 1;
        Slot(recipe.slots - 1)
    })
}

fn record(op: impl FnOnce(Slot) -> Op) -> Operand {
    let dst = new_slot();
    RECIPE.with_borrow_mut(|recipe| recipe.ops.push(op(dst)));
    dst.into()
}

macro_rules! functions {
    ($(($($input:ident),*))*) => {$(
        impl<F, $($input: PinValue,)* Output: PinValue> Implementation<fn($($input),*) -> Output> for F
        where
            F: Fn($($input),*) -> Output + Send + Sync + 'static,
        {
            fn form(self, signature: &NodeSignature, _: &mut Vec<NativeFn>) -> NodeForm {
                let recipe = move || {
                    let outputs = self($($input::assemble(&mut || new_slot().into())),*).slots();
                    Recipe { outputs, ..RECIPE.take() }
                };
                signature.typed([$($input::TYPE),*], Output::TYPE, Body::Inline(Arc::new(recipe)))
            }
        }
    )*};
}

functions! { () (A) (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) (A, B, C, D, E, G) }

/// What a single slot may hold.
pub(super) trait Scalar: Copy {
    const TYPE: PinType;
}

/// A variant of any enum.
#[derive(Clone, Copy)]
pub(super) struct Variant;

impl Scalar for Variant {
    const TYPE: PinType = PinType::Param(0, Bound::Enum);
}

impl Scalar for bool {
    const TYPE: PinType = PinType::Exactly(TypeId::BOOL);
}

impl Scalar for u8 {
    const TYPE: PinType = PinType::Exactly(TypeId::BYTE);
}

/// A kind of number, with its operators.
pub(super) trait Number: Scalar + Bits + From<i8> {
    const ADD: BinaryOp;
    const SUB: BinaryOp;
    const MUL: BinaryOp;
    const MIN: BinaryOp;
    const MAX: BinaryOp;
    const LESS: BinaryOp;
    const LESS_EQUAL: BinaryOp;
    const NEGATE: UnaryOp;
    const ABS: UnaryOp;
}

macro_rules! numbers {
    ($($ty:ty: $id:ident, $add:ident $sub:ident $mul:ident $min:ident $max:ident $less:ident $less_equal:ident
        $negate:ident $abs:ident;)*) => {$(
        impl Scalar for $ty {
            const TYPE: PinType = PinType::Exactly(TypeId::$id);
        }

        impl Number for $ty {
            const ADD: BinaryOp = BinaryOp::$add;
            const SUB: BinaryOp = BinaryOp::$sub;
            const MUL: BinaryOp = BinaryOp::$mul;
            const MIN: BinaryOp = BinaryOp::$min;
            const MAX: BinaryOp = BinaryOp::$max;
            const LESS: BinaryOp = BinaryOp::$less;
            const LESS_EQUAL: BinaryOp = BinaryOp::$less_equal;
            const NEGATE: UnaryOp = UnaryOp::$negate;
            const ABS: UnaryOp = UnaryOp::$abs;
        }
    )*};
}

numbers! {
    i32: INT, AddInt SubInt MulInt Min Max Less LessEqual NegateInt AbsInt;
    i64: INT64, AddInt64 SubInt64 MulInt64 Min Max Less LessEqual NegateInt64 AbsInt64;
    f64: FLOAT, AddFloat SubFloat MulFloat MinFloat MaxFloat LessFloat LessEqualFloat NegateFloat AbsFloat;
}

impl<T: Scalar> PinValue for Wire<T> {
    const TYPE: PinType = T::TYPE;

    fn assemble(next: &mut impl FnMut() -> Operand) -> Self {
        Self(next(), PhantomData)
    }

    fn slots(self) -> Vec<Operand> {
        vec![self.0]
    }
}

impl<T: Bits> From<T> for Wire<T> {
    fn from(value: T) -> Self {
        Self(Operand::constant(value), PhantomData)
    }
}

impl<T> Wire<T> {
    pub fn unary<U>(self, op: UnaryOp) -> Wire<U> {
        Wire(record(|dst| Op::Unary { op, dst: dst.into(), a: self.0 }), PhantomData)
    }

    pub fn binary<U>(self, op: BinaryOp, other: impl Into<Self>) -> Wire<U> {
        Wire(record(|dst| Op::Binary { op, dst: dst.into(), a: self.0, b: other.into().0 }), PhantomData)
    }

    /// The same bits, as another type.
    pub fn cast<U>(self) -> Wire<U> {
        Wire(self.0, PhantomData)
    }
}

impl Bool {
    pub fn select<V: PinValue>(self, if_true: V, if_false: V) -> V {
        let mut pairs = if_true.slots().into_iter().zip(if_false.slots());
        V::assemble(&mut || {
            let (a, b) = pairs.next().expect("a value is assembled from as many slots as it has");
            record(|dst| Op::Select { dst: dst.into(), condition: self.0, a, b })
        })
    }
}

impl<T: Number> Wire<T> {
    pub fn abs(self) -> Self {
        self.unary(T::ABS)
    }

    pub fn min(self, other: impl Into<Self>) -> Self {
        self.binary(T::MIN, other)
    }

    pub fn max(self, other: impl Into<Self>) -> Self {
        self.binary(T::MAX, other)
    }

    pub fn clamp(self, min: impl Into<Self>, max: impl Into<Self>) -> Self {
        self.min(max).max(min)
    }

    pub fn below(self, other: impl Into<Self>) -> Bool {
        self.binary(T::LESS, other)
    }

    pub fn above(self, other: impl Into<Self>) -> Bool {
        other.into().below(self)
    }

    pub fn at_most(self, other: impl Into<Self>) -> Bool {
        self.binary(T::LESS_EQUAL, other)
    }
}

macro_rules! operators {
    ($([$($generics:tt)*] $ty:ty: $trait:ident $method:ident => $op:expr;)*) => {$(
        impl<Other: Into<Self>, $($generics)*> $trait<Other> for Wire<$ty> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.binary($op, other)
            }
        }
    )*};
}

operators! {
    [T: Number] T: Add add => T::ADD;
    [T: Number] T: Sub sub => T::SUB;
    [T: Number] T: Mul mul => T::MUL;
    // It never warns, so a recipe may divide by zero on the side that it does not select.
    [] f64: Div div => BinaryOp::Quotient;
    [T] T: BitAnd bitand => BinaryOp::And;
    [T] T: BitOr bitor => BinaryOp::Or;
    [T] T: BitXor bitxor => BinaryOp::Xor;
}

/// The divisor is a constant, so that the op never warns.
impl Div<i64> for Int64 {
    type Output = Self;

    fn div(self, divisor: i64) -> Self {
        self.binary(BinaryOp::DivInt64, divisor)
    }
}

impl Rem<i64> for Int64 {
    type Output = Self;

    fn rem(self, divisor: i64) -> Self {
        self.binary(BinaryOp::RemInt64, divisor)
    }
}

impl<T: Number> Neg for Wire<T> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(T::NEGATE)
    }
}

impl<T: Number + Ord> Not for Wire<T> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ T::from(-1)
    }
}

//! The operators on plain slots. Each is defined once, here, for the interpreter, the lanes and constant folding.

use serde::{Deserialize, Serialize};

/// How a Rust value sits in a slot.
pub trait Bits: Copy {
    const IS_FLOAT: bool;

    fn from_slot(slot: u64) -> Self;
    fn to_slot(self) -> u64;
}

macro_rules! bits {
    ($($ty:ty: $slot:ident => $from:expr, $value:ident => $to:expr;)*) => {$(
        impl Bits for $ty {
            const IS_FLOAT: bool = matches!(stringify!($ty).as_bytes(), b"f64");

            #[inline(always)]
            fn from_slot($slot: u64) -> Self {
                $from
            }

            #[inline(always)]
            fn to_slot(self) -> u64 {
                let $value = self;
                $to
            }
        }
    )*};
}

bits! {
    bool: slot => slot != 0, value => u64::from(value);
    u8: slot => slot as u8, value => u64::from(value);
    i32: slot => slot as i32, value => i64::from(value) as u64;
    i64: slot => slot as i64, value => value as u64;
    u64: slot => slot, value => value;
    f64: slot => f64::from_bits(slot), value => value.to_bits();
}

/// Code that is compiled once for each operator.
pub trait Specialise {
    type Output;

    fn with<const OP: usize>(self) -> Self::Output;
}

/// Declares an enum of operators. An entry is `Name(operand type) => result`, with `unless` and a condition before the arrow
/// if some operands make it warn and give 0.
macro_rules! operators {
    (
        $(#[$doc:meta])* $operators:ident $params:tt {
            $($(#[$each:meta])* $name:ident($ty:ty) $(unless $trouble:expr)? => $result:expr;)*
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[repr(u8)]
        pub enum $operators {
            $($(#[$each])* $name,)*
        }

        impl $operators {
            /// Every operator, indexed by its discriminant.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Gives the operator to generic code, as its index in `ALL`.
            pub fn specialise<S: Specialise>(self, generic: S) -> S::Output {
                match self {
                    $(Self::$name => generic.with::<{ Self::$name as usize }>(),)*
                }
            }

            /// Whether some operands make it warn.
            pub const fn may_warn(self) -> bool {
                match self {
                    $(Self::$name => !concat!($(stringify!($trouble))?).is_empty(),)*
                }
            }

            /// Whether its operands are `Float`s.
            pub const fn takes_floats(self) -> bool {
                match self {
                    $(Self::$name => <$ty as Bits>::IS_FLOAT,)*
                }
            }

            operators!(@apply $params $($name($ty) $(unless $trouble)? => $result;)*);
        }
    };
    (@apply $params:tt $($name:ident($ty:ty) $(unless $trouble:expr)? => $result:expr;)*) => {
        operators!(@function $params, operator, match operator {
            $(Self::$name => {
                operators!(@decode $ty, $params);
                $(if $trouble {
                    return None;
                })?
                Some(Bits::to_slot($result))
            })*
        });
    };
    (@function ($($param:ident),*), $operator:ident, $body:expr) => {
        /// The result, or `None` where a graph gets 0 and a warning.
        #[inline(always)]
        pub fn apply(self, $($param: u64),*) -> Option<u64> {
            let $operator = self;
            $body
        }
    };
    (@decode $ty:ty, ($($param:ident),*)) => {
        $(let $param = <$ty as Bits>::from_slot($param);)*
    };
}

operators! {
    /// An operator with two operands. Those that name no type serve every whole number, `Bool`, enum and class.
    BinaryOp(a, b) {
        AddInt(i32) => a.wrapping_add(b);
        SubInt(i32) => a.wrapping_sub(b);
        MulInt(i32) => a.wrapping_mul(b);
        // The optimiser relies on no `unless` reading `a`.
        DivInt(i32) unless b == 0 => a.wrapping_div(b);
        RemInt(i32) unless b == 0 => a.wrapping_rem(b);
        ShiftLeftInt(i32) => a.wrapping_shl(b as u32);
        ShiftRightInt(i32) => a.wrapping_shr(b as u32);
        AddInt64(i64) => a.wrapping_add(b);
        SubInt64(i64) => a.wrapping_sub(b);
        MulInt64(i64) => a.wrapping_mul(b);
        DivInt64(i64) unless b == 0 => a.wrapping_div(b);
        RemInt64(i64) unless b == 0 => a.wrapping_rem(b);
        ShiftLeftInt64(i64) => a.wrapping_shl(b as u32);
        ShiftRightInt64(i64) => a.wrapping_shr(b as u32);
        And(u64) => a & b;
        Or(u64) => a | b;
        Xor(u64) => a ^ b;
        Min(i64) => a.min(b);
        Max(i64) => a.max(b);
        AddFloat(f64) => a + b;
        SubFloat(f64) => a - b;
        MulFloat(f64) => a * b;
        DivFloat(f64) unless b == 0.0 => a / b;
        RemFloat(f64) unless b == 0.0 => libm::fmod(a, b);
        /// IEEE division, for library nodes that deal with a zero divisor themselves.
        Quotient(f64) => a / b;
        MinFloat(f64) => if a <= b { a } else { b };
        MaxFloat(f64) => if a >= b { a } else { b };
        Power(f64) => libm::pow(a, b);
        Atan2(f64) => libm::atan2(a, b);
        Equal(i64) => a == b;
        NotEqual(i64) => a != b;
        Less(i64) => a < b;
        LessEqual(i64) => a <= b;
        Greater(i64) => a > b;
        GreaterEqual(i64) => a >= b;
        EqualFloat(f64) => a == b;
        NotEqualFloat(f64) => a != b;
        LessFloat(f64) => a < b;
        LessEqualFloat(f64) => a <= b;
        GreaterFloat(f64) => a > b;
        GreaterEqualFloat(f64) => a >= b;
    }
}

operators! {
    /// An operator with one operand.
    UnaryOp(a) {
        Not(bool) => !a;
        NegateInt(i32) => a.wrapping_neg();
        NegateInt64(i64) => a.wrapping_neg();
        NegateFloat(f64) => -a;
        AbsInt(i32) => a.wrapping_abs();
        AbsInt64(i64) => a.wrapping_abs();
        AbsFloat(f64) => a.abs();
        /// Keeps the low 32 bits of an `Int64`.
        WrapToInt(i32) => a;
        /// Converts any whole number.
        ToFloat(i64) => a as f64;
        /// Toward zero, saturating, with 0 for not-a-number.
        FloatToInt(f64) => a as i32;
        /// Toward zero, saturating, with 0 for not-a-number.
        FloatToInt64(f64) => a as i64;
        /// Rounds to the nearest 32-bit float.
        RoundToSingle(f64) => f64::from(a as f32);
        Trunc(f64) => a.trunc();
        Floor(f64) => a.floor();
        Ceil(f64) => a.ceil();
        Sqrt(f64) unless a < 0.0 => a.sqrt();
        /// IEEE square root, for library nodes whose operand cannot be negative.
        Root(f64) => a.sqrt();
        Exp(f64) => libm::exp(a);
        Log(f64) => libm::log(a);
        Sin(f64) => libm::sin(a);
        Cos(f64) => libm::cos(a);
        Tan(f64) => libm::tan(a);
        Asin(f64) => libm::asin(a);
        Acos(f64) => libm::acos(a);
        Atan(f64) => libm::atan(a);
    }
}

impl UnaryOp {
    /// Whether it takes far longer than an addition, and no vector instruction does it.
    pub const fn is_slow(self) -> bool {
        use UnaryOp::*;
        matches!(self, Exp | Log | Sin | Cos | Tan | Asin | Acos | Atan)
    }
}

impl BinaryOp {
    /// Whether it takes far longer than an addition, and no vector instruction does it.
    pub const fn is_slow(self) -> bool {
        use BinaryOp::*;
        matches!(self, DivInt | RemInt | DivInt64 | RemInt64 | RemFloat | Power | Atan2)
    }

    /// Whether it gives a `Bool`, and so may be the test of a branch.
    pub const fn is_test(self) -> bool {
        self as u8 >= Self::Equal as u8
    }

    /// The operator that gives the same result with the operands exchanged.
    pub const fn swapped(self) -> Option<Self> {
        use BinaryOp::*;
        Some(match self {
            AddInt | MulInt | AddInt64 | MulInt64 | And | Or | Xor | Min | Max | AddFloat | MulFloat => self,
            Equal | NotEqual | EqualFloat | NotEqualFloat => self,
            Less => Greater,
            LessEqual => GreaterEqual,
            Greater => Less,
            GreaterEqual => LessEqual,
            LessFloat => GreaterFloat,
            LessEqualFloat => GreaterEqualFloat,
            GreaterFloat => LessFloat,
            GreaterEqualFloat => LessEqualFloat,
            _ => return None,
        })
    }
}

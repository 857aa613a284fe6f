//! Nodes for bit flags: an `Int` in which each variant of an enum has the bit of its position. `MakeBitmask` takes any
//! number of pins, and so is built into the compiler.

use super::recipe::{Bool, Int, Scalar, Wire};
use crate::bytecode::BinaryOp::{Equal, NotEqual, ShiftLeftInt};
use crate::node_table::{Bound, PinType};

nodes! { "Enums and flags":
    /// Whether the variant's bit is set.
    "HasFlag(Bitmask, Flag)" => |bitmask: Int, flag: Wire<Flag>| has_any(bitmask, bit(flag));
    /// The bitmask with the variant's bit set, or cleared if `Value` is false.
    "WithFlag(Bitmask, Flag, Value = true)" =>
        |bitmask: Int, flag: Wire<Flag>, value: Bool| value.select(bitmask | bit(flag), bitmask & !bit(flag));
    /// Whether any bit of `Flags` is set in the bitmask.
    "HasAnyFlags(Bitmask, Flags)" => has_any;
    /// Whether every bit of `Flags` is set in the bitmask.
    "HasAllFlags(Bitmask, Flags)" => |bitmask: Int, flags: Int| (bitmask & flags).binary::<bool>(Equal, flags);
}

/// A variant of an enum that has a bit for each.
#[derive(Clone, Copy)]
struct Flag;

impl Scalar for Flag {
    const TYPE: PinType = PinType::Param(0, Bound::Flags);
}

fn bit(flag: Wire<Flag>) -> Int {
    Int::from(1).binary(ShiftLeftInt, flag.cast::<i32>())
}

fn has_any(bitmask: Int, flags: Int) -> Bool {
    (bitmask & flags).binary(NotEqual, 0)
}

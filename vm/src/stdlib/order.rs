//! The order of the values that sort: numbers, enums, strings, names and structs of them, field by field.

use std::cmp::Ordering;

use crate::bytecode::TypeId;
use crate::heap::{FOLDING_WORK, Shape, View, fold_case};

const SIGN: u64 = 1 << 63;

/// Compares two values. Every field of a type that sorts takes one slot.
#[inline]
pub(super) fn compare(a: View<'_>, b: View<'_>, descending: bool) -> Ordering {
    for (offset, ((&leaf, &x), &y)) in a.shape().leaves.iter().zip(a.slots()).zip(b.slots()).enumerate() {
        let order = match leaf {
            _ if x == y => continue,
            TypeId::STRING | TypeId::NAME => {
                let order = compare_text(leaf, a.text_at(offset), b.text_at(offset));
                if descending { order.reverse() } else { order }
            }
            _ => rank(leaf, x, descending).cmp(&rank(leaf, y, descending)),
        };
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

fn compare_text(ty: TypeId, a: &str, b: &str) -> Ordering {
    if ty == TypeId::NAME { fold_case(a).cmp(fold_case(b)) } else { a.cmp(b) }
}

/// The most work that comparing a value can take.
#[inline]
pub(super) fn weight(value: View<'_>) -> usize {
    let shape = value.shape();
    let text_work = |offset: usize| match shape.leaves[offset] {
        TypeId::NAME => 24 + value.text_at(offset).len() * FOLDING_WORK,
        _ => 32 + value.text_at(offset).len() / 8,
    };
    weight_without_text(shape) + shape.owned.iter().map(|&offset| text_work(offset as usize)).sum::<usize>()
}

#[inline]
pub(super) fn weight_without_text(shape: &Shape) -> usize {
    4 + 2 * shape.width()
}

/// Whether a field that sorts is a number, and so has a [`rank`].
#[inline]
pub(super) fn is_number(leaf: TypeId) -> bool {
    !matches!(leaf, TypeId::STRING | TypeId::NAME)
}

/// A number's place in the order. -0 ties with 0, and not-a-number is last in both directions.
#[inline(always)]
pub(super) fn rank(ty: TypeId, slot: u64, descending: bool) -> u64 {
    let ascending = match (ty, f64::from_bits(slot)) {
        (TypeId::FLOAT, number) if number.is_nan() => return u64::MAX,
        (TypeId::FLOAT, number) if number < 0.0 => !slot,
        (TypeId::FLOAT, _) => slot | SIGN,
        _ => slot ^ SIGN,
    };
    if descending { !ascending } else { ascending }
}

/// A sort key of one word. Where the prefixes of two values differ, [`compare`] puts the values in the same order.
#[inline]
pub(super) fn prefix(value: View<'_>, descending: bool) -> u64 {
    let ascending = match value.shape().leaves.first() {
        None => 0,
        Some(&TypeId::STRING) => first_word(value.text_at(0).bytes()),
        // All characters from 255 up are written as 255, so the prefix ends with the first of them.
        Some(&TypeId::NAME) => {
            let bytes = fold_case(value.text_at(0)).map(|letter| u8::try_from(letter).unwrap_or(u8::MAX));
            let mut is_cut = false;
            first_word(bytes.take_while(|&byte| !std::mem::replace(&mut is_cut, byte == u8::MAX)))
        }
        Some(&leaf) => return rank(leaf, value.get(), descending),
    };
    if descending { !ascending } else { ascending }
}

/// The first eight bytes as a big-endian number, filled up with zeros.
#[inline]
fn first_word(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.zip((0..8).rev()).fold(0, |word, (byte, place)| word | u64::from(byte) << (8 * place))
}

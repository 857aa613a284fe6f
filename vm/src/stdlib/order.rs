//! The order of the values that sort: numbers, strings, names and structs of them, field by field.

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
                let order = compare_text(a.part(offset, leaf), b.part(offset, leaf));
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

fn compare_text(a: View<'_>, b: View<'_>) -> Ordering {
    if a.ty() == TypeId::NAME { fold_case(a.text()).cmp(fold_case(b.text())) } else { a.text().cmp(b.text()) }
}

/// The most work that comparing a value can take.
#[inline]
pub(super) fn weight(value: View<'_>) -> usize {
    let texts = value.shape().owned.iter().map(|&slot| value.part(slot as usize, value.shape().leaves[slot as usize]));
    let text_work = |text: View<'_>| match text.ty() {
        TypeId::NAME => 24 + text.text().len() * FOLDING_WORK,
        _ => 32 + text.text().len() / 8,
    };
    weight_without_text(value.shape()) + texts.map(text_work).sum::<usize>()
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
        Some(&TypeId::STRING) => first_word(value.part(0, TypeId::STRING).text().bytes()),
        // All characters from 255 up are written as 255, so the prefix ends with the first of them.
        Some(&TypeId::NAME) => {
            let bytes =
                fold_case(value.part(0, TypeId::NAME).text()).map(|letter| u8::try_from(letter).unwrap_or(u8::MAX));
            let mut is_cut = false;
            first_word(bytes.take_while(|&byte| !std::mem::replace(&mut is_cut, byte == u8::MAX)))
        }
        Some(&leaf) => return rank(leaf, value.get(), descending),
    };
    if descending { !ascending } else { ascending }
}

/// The first eight bytes as a big-endian number, filled up with zeros.
fn first_word(bytes: impl Iterator<Item = u8>) -> u64 {
    let mut word = [0; 8];
    for (to, byte) in word.iter_mut().zip(bytes) {
        *to = byte;
    }
    u64::from_be_bytes(word)
}

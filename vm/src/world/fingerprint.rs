//! Hashes a value for an observer that wants to know whether a write changed it. The work for one value is bounded.

use std::hash::{BuildHasher, Hasher};

use foldhash::quality::FixedState;

use crate::heap::{Form, View};

/// How many numbers, handles and other plain parts are looked at.
const MAX_PARTS: usize = 1024;

/// How many bytes of text count as one part.
const BYTES_IN_A_PART: usize = 64;

/// Returns `None` for a value with too many parts.
pub fn fingerprint(value: View<'_>) -> Option<u64> {
    let mut hasher = FixedState::default().build_hasher();
    let mut parts_left = MAX_PARTS;
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        for leaf in value.leaves() {
            match leaf.shape().form {
                Form::String | Form::Name => {
                    parts_left = parts_left.checked_sub(leaf.text().len() / BYTES_IN_A_PART)?;
                    hasher.write_usize(leaf.text().len());
                    hasher.write(leaf.text().as_bytes());
                }
                Form::Array | Form::Sparse => {
                    let entry = &leaf.shape().entry;
                    let width = entry.size.div_ceil(size_of::<u64>()).max(1);
                    parts_left = parts_left.checked_sub(leaf.span().saturating_mul(width))?;
                    hasher.write_usize(leaf.len());
                    if leaf.shape().form == Form::Array {
                        pending.extend(leaf.array().iter());
                    } else {
                        for (key, value) in leaf.sparse().iter() {
                            pending.push(key);
                            pending.extend(value);
                        }
                    }
                }
                _ => {
                    for &slot in leaf.slots() {
                        hasher.write_u64(slot);
                    }
                }
            }
        }
    }
    Some(hasher.finish())
}

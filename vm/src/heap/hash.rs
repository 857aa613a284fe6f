//! Hashes keys by their content. Every part of a key counts, at any depth, along with the way that leads to it: so a graph,
//! which cannot learn the world's seed, cannot choose keys that collide.

use std::hash::{BuildHasher, Hasher};

use super::{Form, Heap, View, fold_case};
use crate::fault::Stop;

/// A container inside a key, the hash of the way to it, and the position of its next element.
struct Open<'v>(View<'v>, u64, usize);

impl Heap {
    #[inline(always)]
    pub(super) fn hash(&self, key: View<'_>) -> Result<u32, Stop> {
        match *key.slots() {
            [bits] if key.shape().bitwise => Ok(self.hash_bits(bits)),
            _ => self.hash_content(key).map(shortened),
        }
    }

    #[inline(always)]
    pub(super) fn hash_bits(&self, bits: u64) -> u32 {
        shortened(self.hasher.hash_one(bits))
    }

    /// A sum over all its parts, because the order of a set or map does not count.
    fn hash_content(&self, key: View<'_>) -> Result<u64, Stop> {
        let mut open = Vec::new();
        let mut sum = self.hash_surface(key, 0, &mut open);
        while let Some(Open(container, way, next)) = open.last_mut() {
            let (container, way, position) = (*container, *way, std::mem::replace(next, *next + 1));
            if position + 1 == container.span() {
                open.pop();
            }
            let (step, part) = if container.shape().form == Form::Array {
                (position as u32, container.array().get(position))
            } else {
                let Some((_, value)) = container.sparse().at(position) else { continue };
                (container.sparse().hash_at(position), value)
            };
            let way = self.hasher.hash_one((way, step));
            sum = sum.wrapping_add(part.map_or(way, |part| self.hash_surface(part, way, &mut open)));
            self.meter.check()?;
        }
        self.meter.check().map(|()| sum)
    }

    /// Hashes all but the elements of containers, which it leaves open.
    #[inline]
    fn hash_surface<'v>(&self, value: View<'v>, way: u64, open: &mut Vec<Open<'v>>) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write_u64(way);
        for (place, leaf) in value.leaves().enumerate() {
            let mut work = 1;
            match leaf.shape().form {
                Form::Float if leaf.get::<f64>().is_nan() => hasher.write_u64(u64::MAX),
                // Adding zero turns -0 into 0.
                Form::Float => hasher.write_u64((leaf.get::<f64>() + 0.0).to_bits()),
                Form::String => {
                    hasher.write_usize(leaf.text().len());
                    hasher.write(leaf.text().as_bytes());
                    work += leaf.text().len();
                }
                Form::Name => {
                    fold_case(leaf.text()).for_each(|letter| hasher.write_u32(letter.into()));
                    // No character is this, so it marks the end.
                    hasher.write_u32(u32::MAX);
                    work += leaf.text().len();
                }
                Form::Array | Form::Sparse => {
                    hasher.write_usize(leaf.len());
                    if leaf.len() > 0 {
                        open.push(Open(leaf, self.hasher.hash_one((way, place)), 0));
                        work += leaf.span();
                    }
                }
                _ => leaf.slots().iter().for_each(|&slot| hasher.write_u64(slot)),
            }
            self.meter.charge(work);
            if self.meter.left() < 0 {
                break;
            }
        }
        hasher.finish()
    }
}

/// Never zero, which marks a hole.
#[inline(always)]
fn shortened(hash: u64) -> u32 {
    (hash >> 32) as u32 ^ hash as u32 | 1 << 31
}

//! Hashes keys by their content. Every part of a key counts, at any depth, along with the path that leads to it: so a graph,
//! which cannot learn the world's seed, cannot choose keys that collide.

use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;

use super::keys::{canonical_float, shortened};
use super::shape::{Form, KeyForm};
use super::store::{Heap, KnownHashes};
use super::view::View;
use crate::fault::Stop;

/// The work of hashing one entry of a container.
const ENTRY_WORK: usize = 24;
/// The work of hashing one number or string, besides its bytes.
const LEAF_WORK: usize = 32;
/// The scratch bytes for remembering the hash of one shared block, with room for the table to grow.
const SHARED_BYTES: usize = 32;

/// The hash of a text of up to this many bytes is never remembered.
const SHORT_TEXT: usize = 256;

/// A container inside a key, whose entries are being hashed.
struct OpenContainer<'v> {
    container: View<'v>,
    /// The hash of its place in the key, or in the container that holds it.
    path_hash: u64,
    /// Where that container is among the open ones.
    holder: Option<usize>,
    /// The position of the next entry to hash.
    next: usize,
    /// The sum of the hashes of the entries so far.
    sum: u64,
}

impl Heap {
    /// Starts or stops remembering the hashes of the parts of keys. A restore hashes every key at once, and many may share
    /// one large part. Meanwhile no part of a key may be changed or freed.
    pub fn remember_hashes(&mut self, remember: bool) {
        self.known_hashes = remember.then(KnownHashes::default);
    }

    #[inline]
    fn known_hash(&self, slot: u64, ignores_case: bool) -> Option<u64> {
        self.known_hashes.as_ref()?.borrow().get(&(slot, ignores_case)).copied()
    }

    #[inline]
    fn remember_hash(&self, slot: u64, ignores_case: bool, hash: u64) {
        if let Some(known) = &self.known_hashes {
            known.borrow_mut().insert((slot, ignores_case), hash);
        }
    }

    #[inline(always)]
    pub(super) fn hash(&self, key: View<'_>) -> Result<u32, Stop> {
        match self.hash_flat(key) {
            Some(hash) if key.shape().key == KeyForm::Bits => Ok(hash),
            Some(hash) => self.meter.spend(LEAF_WORK).map(|()| hash),
            None => self.hash_content::<false>(key).map(shortened),
        }
    }

    /// The hash of a key with the case of its strings folded. The key must not be one that is compared bit by bit.
    pub(super) fn hash_ignoring_case(&self, key: View<'_>) -> Result<u32, Stop> {
        self.hash_content::<true>(key).map(shortened)
    }

    #[inline]
    fn hash_content<const IGNORE_CASE: bool>(&self, key: View<'_>) -> Result<u64, Stop> {
        let mut open = Vec::new();
        let surface = self.hash_surface::<IGNORE_CASE>(key, 0, None, &mut open);
        if open.is_empty() {
            self.meter.check().map(|()| surface)
        } else {
            self.hash_containers::<IGNORE_CASE>(surface, open)
        }
    }

    /// The hash of a container is a sum over its entries, because the order of a set or map does not count.
    fn hash_containers<const IGNORE_CASE: bool>(
        &self,
        mut total: u64,
        mut open: Vec<OpenContainer<'_>>,
    ) -> Result<u64, Stop> {
        // A value can double in size with each level that shares a block, so each is hashed once.
        let mut shared: HashMap<u64, u64> = HashMap::default();
        let mut lease = self.memory.lease();
        while let Some(&OpenContainer { container, path_hash, holder, next, sum }) = open.last() {
            self.meter.check()?;
            lease.cover(open.capacity() * size_of::<OpenContainer<'_>>() + shared.capacity() * SHARED_BYTES)?;
            let top = open.len() - 1;
            let slot = container.get::<u64>();
            let known = match next {
                0 => shared.get(&slot).copied().or_else(|| self.known_hash(slot, IGNORE_CASE)),
                _ => None,
            };
            if known.is_none() && next < container.span() {
                let entry = self.hash_entry::<IGNORE_CASE>(container, next, top, &mut open);
                open[top].next = next + 1;
                open[top].sum = sum.wrapping_add(entry);
                continue;
            }
            let hash = known.unwrap_or(sum);
            self.remember_hash(slot, IGNORE_CASE, hash);
            if holder.is_some() && container.is_shared() {
                shared.insert(slot, hash);
            }
            open.pop();
            let outer = holder.map_or(&mut total, |holder| &mut open[holder].sum);
            *outer = outer.wrapping_add(self.hasher.hash_one((path_hash, hash)));
        }
        Ok(total)
    }

    /// The hash of one entry of a container, or 0 for a hole.
    fn hash_entry<'v, const IGNORE_CASE: bool>(
        &self,
        container: View<'v>,
        position: usize,
        holder: usize,
        open: &mut Vec<OpenContainer<'v>>,
    ) -> u64 {
        self.meter.charge(ENTRY_WORK);
        let (step, part) = if container.shape().form == Form::Array {
            (position as u32, container.array().get(position))
        } else {
            let Some((_, value)) = container.sparse().at(position) else { return 0 };
            (container.sparse().hash_at(position), value)
        };
        let path_hash = self.hasher.hash_one(step);
        part.map_or(path_hash, |part| self.hash_surface::<IGNORE_CASE>(part, path_hash, Some(holder), open))
    }

    /// Hashes all but the elements of containers, which it leaves open.
    #[inline]
    fn hash_surface<'v, const IGNORE_CASE: bool>(
        &self,
        value: View<'v>,
        path_hash: u64,
        holder: Option<usize>,
        open: &mut Vec<OpenContainer<'v>>,
    ) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write_u64(path_hash);
        for (place, leaf) in value.leaves().enumerate() {
            let mut work = LEAF_WORK;
            match leaf.shape().form {
                Form::Float => hasher.write_u64(canonical_float(leaf.get())),
                Form::String if !IGNORE_CASE && leaf.text().len() <= SHORT_TEXT => {
                    hasher.write_usize(leaf.text().len());
                    hasher.write(leaf.text().as_bytes());
                    work += leaf.text().len();
                }
                Form::String => hasher.write_u64(self.hash_text(leaf, IGNORE_CASE)),
                Form::Name => hasher.write_u32(self.hash_flat(leaf).expect("a name has a flat hash")),
                Form::Array | Form::Sparse => {
                    hasher.write_usize(leaf.len());
                    if leaf.len() > 0 {
                        let path_hash = self.hasher.hash_one((path_hash, place));
                        open.push(OpenContainer { container: leaf, path_hash, holder, next: 0, sum: 0 });
                    }
                }
                _ => {
                    for &slot in leaf.slots() {
                        hasher.write_u64(slot);
                    }
                }
            }
            self.meter.charge(work);
            if self.meter.left() < 0 {
                break;
            }
        }
        hasher.finish()
    }

    /// The hash of a string. It charges the meter for the bytes that it reads.
    #[inline]
    fn hash_text(&self, leaf: View<'_>, ignores_case: bool) -> u64 {
        let text = leaf.text();
        let is_long = text.len() > SHORT_TEXT;
        if is_long && let Some(hash) = self.known_hash(leaf.get(), ignores_case) {
            return hash;
        }
        let hash = if ignores_case {
            self.hash_folded(text, leaf.len())
        } else {
            self.meter.charge(text.len());
            self.hasher.hash_one(text)
        };
        if is_long {
            self.remember_hash(leaf.get(), ignores_case, hash);
        }
        hash
    }
}

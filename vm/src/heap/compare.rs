//! Equality of values by content. Arrays and map values may nest to any depth without using the host's stack.

use super::keys::{FOLDING_WORK, fold_case};
use super::shape::Form;
use super::store::Heap;
use super::view::{SparseView, View};
use crate::fault::{Cause, Stop};

/// Comparing keys that hold sets or maps recurses, so their nesting has a limit.
const MAX_KEY_DEPTH: u32 = 64;

/// The work of comparing one element of a container.
const ELEMENT_WORK: usize = 14;
/// The work of comparing one field of a struct.
const FIELD_WORK: usize = 32;
/// The work of starting on two containers, or of looking a key up.
const CONTAINER_WORK: usize = 48;

/// Which kind of equality.
#[derive(Clone, Copy)]
pub enum Sameness<'a> {
    /// That of `==`: a dead handle equals `None`, and not-a-number equals nothing. The function says which handles are alive.
    Equal(&'a dyn Fn(u64) -> bool),
    /// That of a search for the second value. It is like `Equal`, but a search for a dead handle does not find `None`.
    Search(&'a dyn Fn(u64) -> bool),
    /// That of keys: a dead handle is not `None`, and all not-a-numbers are equal.
    Key,
}

/// Whether strings that differ only in case differ. Names never do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Respected,
    Ignored,
}

impl Sameness<'_> {
    /// Two different objects never match, whether they are alive or dead.
    fn handles_match(self, a: u64, b: u64) -> bool {
        match (self, a, b) {
            _ if a == b => true,
            (Self::Equal(is_alive) | Self::Search(is_alive), handle, 0) | (Self::Equal(is_alive), 0, handle) => {
                !is_alive(handle)
            }
            _ => false,
        }
    }
}

/// Compares values by one kind of equality, and charges the heap's meter for it.
pub struct Comparer<'a> {
    heap: &'a Heap,
    sameness: Sameness<'a>,
    case: Case,
    depth: u32,
}

/// Two containers of one length, and how far they have been compared.
struct Pending<'v> {
    a: View<'v>,
    b: View<'v>,
    next: usize,
}

impl<'a> Comparer<'a> {
    pub fn new(heap: &'a Heap, sameness: Sameness<'a>) -> Self {
        Self { heap, sameness, case: Case::Respected, depth: 0 }
    }

    pub fn with_case(self, case: Case) -> Self {
        Self { case, ..self }
    }

    pub fn same<'v>(&self, a: View<'v>, b: View<'v>) -> Result<bool, Stop> {
        let mut pending = Vec::new();
        if !self.same_surface(a, b, &mut pending) {
            return self.heap.meter.check().map(|()| false);
        }
        let mut lease = self.heap.memory.lease();
        loop {
            lease.cover(pending.capacity() * size_of::<Pending<'_>>())?;
            let Some(top) = pending.last_mut() else { break };
            self.heap.meter.spend(ELEMENT_WORK)?;
            let Pending { a, b, next: index } = *top;
            top.next += 1;
            let pair = if a.shape().form == Form::Array {
                if index + 1 == a.len() {
                    pending.pop();
                }
                a.array().get(index).zip(b.array().get(index))
            } else {
                if index + 1 == a.sparse().span() {
                    pending.pop();
                }
                let Some((key, value)) = a.sparse().at(index) else { continue };
                let position = match (self.case, self.sameness) {
                    // Inside a key, a set or map is hashed by the exact hashes of its own keys, so those keep their case.
                    (Case::Respected, _) | (_, Sameness::Key) => {
                        self.find(b.sparse(), key, a.sparse().hash_at(index))?
                    }
                    (Case::Ignored, _) => self.heap.find_ignoring_case(b.sparse(), key)?,
                };
                let Some(position) = position else { return Ok(false) };
                value.zip(b.sparse().at(position).and_then(|(_, value)| value))
            };
            if pair.is_some_and(|(a, b)| !self.same_surface(a, b, &mut pending)) {
                return self.heap.meter.check().map(|()| false);
            }
        }
        self.heap.meter.check().map(|()| true)
    }

    /// Compares all but the elements of containers, which it leaves pending.
    fn same_surface<'v>(&self, a: View<'v>, b: View<'v>, pending: &mut Vec<Pending<'v>>) -> bool {
        match a.shape().form {
            Form::Integer => a.get::<u64>() == b.get::<u64>(),
            Form::Float => {
                let a = a.get::<f64>();
                let b = b.get::<f64>();
                a == b || (matches!(self.sameness, Sameness::Key) && a.is_nan() && b.is_nan())
            }
            Form::String if self.case == Case::Respected => {
                self.heap.meter.charge(a.text().len().min(b.text().len()) / 16);
                a.text() == b.text()
            }
            Form::Name if let Some(is_same) = a.is_same_name(b) => is_same,
            Form::String | Form::Name => {
                // The cached lengths show whether both are ASCII, without reading the longer one to its end.
                let are_ascii = a.len() == a.text().len() && b.len() == b.text().len();
                let a = a.text();
                let b = b.text();
                self.heap.meter.charge(a.len().min(b.len()));
                let folded = || fold_case(a).inspect(|_| self.heap.meter.charge(2 * FOLDING_WORK));
                a.eq_ignore_ascii_case(b) || (!are_ascii && folded().eq(fold_case(b)))
            }
            Form::Object => self.sameness.handles_match(a.get(), b.get()),
            Form::Delegate if a.get::<u64>() == 0 || b.get::<u64>() == 0 => {
                self.sameness.handles_match(a.get(), b.get())
            }
            Form::Delegate => a.slots() == b.slots(),
            Form::Struct => {
                // The caller faults if the meter has run out, so then any answer will do.
                a.leaves()
                    .zip(b.leaves())
                    .all(|(a, b)| self.heap.meter.spend(FIELD_WORK).is_err() || self.same_surface(a, b, pending))
            }
            Form::Array | Form::Sparse if matches!(self.sameness, Sameness::Key) && a.slots() == b.slots() => true,
            Form::Array | Form::Sparse => {
                if a.len() == b.len() && a.len() > 0 {
                    self.heap.meter.charge(CONTAINER_WORK);
                    pending.push(Pending { a, b, next: 0 });
                }
                a.len() == b.len()
            }
        }
    }

    /// The position of a key whose exact hash is known.
    #[inline(never)]
    fn find(&self, sparse: SparseView<'_>, key: View<'_>, hash: u32) -> Result<Option<usize>, Stop> {
        if self.depth == MAX_KEY_DEPTH {
            return Err(Cause::KeyDepth(MAX_KEY_DEPTH).into());
        }
        self.heap.meter.charge(CONTAINER_WORK);
        let keys = Comparer { depth: self.depth + 1, ..Comparer::new(self.heap, Sameness::Key) };
        if sparse.is_folded() {
            return self.heap.find_in_folded(sparse, key, &keys);
        }
        sparse.search(hash, |other| keys.same(key, other))
    }
}

impl Heap {
    /// The position of a key in a set or map.
    #[inline(always)]
    pub fn find(&self, sparse: SparseView<'_>, key: View<'_>) -> Result<Option<usize>, Stop> {
        self.find_hashed(sparse, key, self.hash(key)?)
    }

    #[inline(always)]
    pub(super) fn find_hashed(&self, sparse: SparseView<'_>, key: View<'_>, hash: u32) -> Result<Option<usize>, Stop> {
        match sparse.search_flat(key, hash) {
            Some(position) => Ok(position),
            None => Comparer::new(self, Sameness::Key).find(sparse, key, hash),
        }
    }
}

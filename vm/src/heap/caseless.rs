//! Finds the keys of a set or map without regard to the case of their strings, in constant time.
//!
//! A block has one index. Usually it is built on each key's exact hash, but a search that ignores case first *folds* it:
//! rebuilds it on hashes that ignore case too. That serves exact searches as well, until one finds too many spellings of its
//! key and unfolds it again. Positions stay as they are, so no graph can tell, and a shared block may be folded in place.
//!
//! That is sound because a [`Heap`] is not `Sync`, and because no search of a table is ever under way when another starts:
//! a search only compares keys, and no key holds its own set or map.
#![allow(unsafe_code)]

use super::compare::{Case, Comparer, Sameness};
use super::store::Heap;
use super::table::{REINDEX_WORK, RawTable};
use super::view::{SparseView, View};
use crate::fault::Stop;

/// The most keys of a folded index that may have one hash. Spellings of one word do, and would make it slow to build.
const MAX_SPELLINGS: usize = 8;
/// The work, for each key, of sorting the hashes to count spellings.
const COUNTING_WORK: usize = 64;

impl Heap {
    /// The position of `key` as it is spelled, or else of the first key that differs only in case.
    pub fn find_ignoring_case(&self, sparse: SparseView<'_>, key: View<'_>) -> Result<Option<usize>, Stop> {
        if key.shape().bitwise || !key.shape().key.has_case() {
            return self.find(sparse, key);
        }
        let exactly = Comparer::new(self, Sameness::Key);
        let loosely = Comparer::new(self, Sameness::Key).with_case(Case::Ignored);
        if !self.fold_index(sparse)? {
            return match self.find(sparse, key)? {
                Some(position) => Ok(Some(position)),
                None => scan(sparse, key, &loosely),
            };
        }
        let hash = self.hash_ignoring_case(key)?;
        let mut first: Option<*const u64> = None;
        let exact = sparse.search(hash, |other| {
            if !loosely.same(key, other)? {
                return Ok(false);
            }
            // The index yields keys in an order that depends on its history. Their addresses are in the order of the entries.
            let address = other.slots().as_ptr();
            first = Some(first.map_or(address, |first| first.min(address)));
            exactly.same(key, other)
        })?;
        match (exact, first) {
            (None, Some(first)) => sparse.search(hash, |other| Ok(other.slots().as_ptr() == first)),
            _ => Ok(exact),
        }
    }

    /// The position of `key` as it is spelled, in a folded index.
    #[cold]
    pub(super) fn find_in_folded(
        &self,
        sparse: SparseView<'_>,
        key: View<'_>,
        exactly: &Comparer<'_>,
    ) -> Result<Option<usize>, Stop> {
        let mut spellings = 0;
        let position = sparse.search(self.hash_ignoring_case(key)?, |other| {
            spellings += 1;
            exactly.same(key, other)
        })?;
        // The caller may go on to add one more spelling.
        if position.is_none()
            && spellings >= MAX_SPELLINGS
            && let Some(table) = sparse.table()
        {
            // SAFETY: the search above has ended, and no other is under way, as the module's header says.
            unsafe { self.unfold_index(table) };
        }
        Ok(position)
    }

    /// Builds the index on the exact hashes again, if it is folded.
    ///
    /// # Safety
    /// No search of the table may be under way.
    #[cold]
    pub(super) unsafe fn unfold_index(&self, table: RawTable<'_>) {
        if table.is_folded() {
            self.meter.charge(table.capacity() * REINDEX_WORK);
            // SAFETY: each live entry of a folded table has both hashes, and the caller rules out searches.
            unsafe { table.switch_index() };
        }
    }

    /// Readies the index for a search that ignores case, and says whether that could be done.
    fn fold_index(&self, sparse: SparseView<'_>) -> Result<bool, Stop> {
        let Some(table) = sparse.table() else { return Ok(false) };
        if table.is_folded() {
            return Ok(true);
        }
        self.meter.spend(table.capacity() * 2 * REINDEX_WORK + sparse.len() * COUNTING_WORK)?;
        self.memory.afford_scratch(sparse.len() * size_of::<u32>())?;
        let mut hashes = Vec::with_capacity(sparse.len());
        for position in 0..sparse.span() {
            let Some((key, _)) = sparse.at(position) else { continue };
            let hash = self.hash_ignoring_case(key)?;
            // SAFETY: the entry is live, and the index is not folded yet.
            unsafe { table.set_folded_hash(position, hash) };
            hashes.push(hash);
        }
        hashes.sort_unstable();
        if hashes.chunk_by(u32::eq).any(|spellings| spellings.len() > MAX_SPELLINGS) {
            return Ok(false);
        }
        // SAFETY: each live entry now has both hashes, and no search is under way, as the module's header says.
        unsafe { table.switch_index() };
        Ok(true)
    }
}

/// The position of the first key that matches, found without the index.
fn scan(sparse: SparseView<'_>, key: View<'_>, comparer: &Comparer<'_>) -> Result<Option<usize>, Stop> {
    for position in 0..sparse.span() {
        if let Some((other, _)) = sparse.at(position)
            && comparer.same(key, other)?
        {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

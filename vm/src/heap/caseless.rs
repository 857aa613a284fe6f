//! Finds the keys of a set or map without regard to the case of their strings, in constant time.
//!
//! A block has one index. Usually it is built on each key's exact hash, but a search that ignores case first *folds* it:
//! rebuilds it on hashes that ignore case too. That serves exact searches as well, until one finds too many spellings of its
//! key and unfolds it again. Positions stay as they are, so no graph can tell, and a shared block may be folded in place.

use super::sparse::{self, link, occupy, reindex};
use super::{Block, Case, Comparer, Heap, Sameness, SparseMut, SparseView, View};
use crate::fault::Stop;

/// The most keys of a folded index that may have one hash. Spellings of one word do, and would make it slow to build.
const MAX_SPELLINGS: usize = 8;
/// The elements of work, for each key, in sorting the hashes to count spellings.
const COUNTING_WORK: usize = 64;

impl SparseView<'_> {
    #[inline(always)]
    pub(super) fn is_folded(self) -> bool {
        // SAFETY: the block is a set or map.
        Block::of(self.slot).is_some_and(|block| unsafe { block.is_folded() })
    }
}

impl Block {
    /// Of a set or map. In a folded one, each live entry keeps its exact hash in `Link::next`.
    #[inline(always)]
    pub(super) unsafe fn is_folded(self) -> bool {
        self.header().characters != 0
    }

    /// Like [`occupy`], whether or not the index is folded.
    #[inline(always)]
    pub(super) unsafe fn occupy_with_hashes(self, size: usize, exact_hash: u32, folded_hash: u32) -> *mut u64 {
        let slots = occupy(self, size, if self.is_folded() { folded_hash } else { exact_hash });
        (*slots.cast::<sparse::Link>().sub(1)).next = exact_hash;
        slots
    }

    /// Makes a copy of one of its entries what it would be if the index were not folded.
    pub(super) unsafe fn unfold_entry(self, entry: *mut sparse::Link) {
        let link = &mut *entry;
        if self.is_folded() && link.hash != sparse::HOLE {
            link.hash = link.next;
        }
    }

    /// Swaps the two hashes of each live entry, and builds the index on the other.
    unsafe fn switch_index(self, sparse: SparseView<'_>) {
        let size = sparse.shape.entry.size;
        for position in live_positions(sparse) {
            let link = &mut *link(self, size, position);
            std::mem::swap(&mut link.hash, &mut link.next);
        }
        self.header().characters = u32::from(!self.is_folded());
        reindex(self, size);
    }
}

impl Heap {
    /// The position of `key` as it is spelled, or else of the first key that differs only in case.
    pub fn find_ignoring_case(&self, sparse: SparseView<'_>, key: View<'_>) -> Result<Option<usize>, Stop> {
        if key.shape().bitwise {
            return self.find(sparse, key);
        }
        let exactly = Comparer::new(self, Sameness::Key);
        let loosely = Comparer::new(self, Sameness::Key).with_case(Case::Ignored);
        if !self.fold_index(sparse)? {
            return self.find(sparse, key)?.map_or_else(|| self.scan(sparse, key, &loosely), |found| Ok(Some(found)));
        }
        let hash = self.hash_ignoring_case(key)?;
        let mut first: Option<*const u64> = None;
        let exact = sparse::probe(sparse, hash, |slots| {
            // SAFETY: `probe` shows only keys, which last as long as their set or map.
            let other = unsafe { View::new(key.shapes, sparse.shape.entry.item, slots) };
            if !loosely.same(key, other)? {
                return Ok(false);
            }
            // The index offers them in an order that depends on its history. Their addresses are in the order of the entries.
            first = Some(first.map_or(slots, |first| first.min(slots)));
            exactly.same(key, other)
        })?;
        match (exact, first) {
            (None, Some(first)) => sparse::probe(sparse, hash, |slots| Ok(slots == first)),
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
        let position = sparse::probe(sparse, self.hash_ignoring_case(key)?, |slots| {
            spellings += 1;
            // SAFETY: `probe` shows only keys, which last as long as their set or map.
            exactly.same(key, unsafe { View::new(key.shapes, sparse.shape.entry.item, slots) })
        })?;
        // The caller may go on to add one more.
        if position.is_none() && spellings >= MAX_SPELLINGS {
            self.unfold_index(sparse);
        }
        Ok(position)
    }

    /// Builds the index on the exact hashes again.
    #[inline(always)]
    pub(super) fn unfold_index(&self, sparse: SparseView<'_>) {
        #[cold]
        unsafe fn unfold(heap: &Heap, block: Block, sparse: SparseView<'_>) {
            heap.meter.charge(block.header().capacity as usize * sparse::REINDEX_WORK);
            block.switch_index(sparse);
        }

        // SAFETY: the block is a set or map of this shape. No search of it is under way, since no key holds its own set.
        unsafe {
            if let Some(block) = Block::of(sparse.slot).filter(|block| block.is_folded()) {
                unfold(self, block, sparse);
            }
        }
    }

    /// Readies the index for a search that ignores case, and says whether that could be done.
    fn fold_index(&self, sparse: SparseView<'_>) -> Result<bool, Stop> {
        let Some(block) = Block::of(sparse.slot) else { return Ok(false) };
        // SAFETY: the block is a set or map.
        let (is_folded, capacity) = unsafe { (block.is_folded(), block.header().capacity) };
        if is_folded {
            return Ok(true);
        }
        self.meter.spend(capacity as usize * 2 * sparse::REINDEX_WORK + sparse.len() * COUNTING_WORK)?;
        self.memory.afford_scratch(sparse.len() * size_of::<u32>())?;
        let mut hashes = Vec::with_capacity(sparse.len());
        for (position, (key, _)) in live_positions(sparse).zip(sparse.iter()) {
            let hash = self.hash_ignoring_case(key)?;
            // SAFETY: the entry is live, so nothing reads its `next` until the index is folded.
            unsafe { (*link(block, sparse.shape.entry.size, position)).next = hash };
            hashes.push(hash);
        }
        hashes.sort_unstable();
        if hashes.chunk_by(u32::eq).any(|spellings| spellings.len() > MAX_SPELLINGS) {
            return Ok(false);
        }
        // SAFETY: as in `unfold_index`, and each live entry now has both of its hashes.
        unsafe { block.switch_index(sparse) };
        Ok(true)
    }

    fn scan(&self, sparse: SparseView<'_>, key: View<'_>, comparer: &Comparer<'_>) -> Result<Option<usize>, Stop> {
        for (position, (other, _)) in live_positions(sparse).zip(sparse.iter()) {
            if comparer.same(key, other)? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }
}

impl SparseMut<'_> {
    /// Adds an entry. It takes the place of one whose key differs only in case, so the key has the latest spelling.
    pub fn add_ignoring_case(&mut self, key: View<'_>, value: Option<View<'_>>) -> Result<(), Stop> {
        if key.shape().bitwise {
            return self.add(key, value);
        }
        let entry = &self.shape.entry;
        assert!(key.shape().erased == self.shapes[entry.item].erased);
        assert!(value.map(|value| value.shape().erased) == entry.value.map(|ty| self.shapes[ty].erased));
        let exact_hash = self.heap.hash(key)?;
        let folded_hash = self.heap.hash_ignoring_case(key)?;
        // That leaves the hole which is filled next, so nothing below can fail after it.
        self.remove_ignoring_case(key)?;
        let block = self.make_room(None)?;
        // SAFETY: there is a hole or an unused entry, which becomes a live one of the types just checked.
        unsafe {
            let slots = block.occupy_with_hashes(entry.size, exact_hash, folded_hash);
            sparse::copy(slots, key);
            if let Some(value) = value {
                sparse::copy(slots.add(entry.item_width), value);
            }
        }
        Ok(())
    }

    /// Says whether there was such a key.
    pub fn remove_ignoring_case(&mut self, key: View<'_>) -> Result<bool, Stop> {
        let position = self.heap.find_ignoring_case(self.view(), key)?;
        self.remove_found(position)
    }
}

fn live_positions(sparse: SparseView<'_>) -> impl Iterator<Item = usize> {
    (0..sparse.span()).filter(move |&position| sparse.at(position).is_some())
}

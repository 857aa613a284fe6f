//! Small blocks, cut from pages by size class. Taking or returning one touches only its class's list: which pages are
//! empty is worked out when they are trimmed.

#![allow(unsafe_code)]

use std::alloc::Layout;
use std::ptr::NonNull;

use super::backend::Backend;

/// The step from one size class to the next.
const GRAIN: usize = 16;
const CLASSES: usize = 16;
pub const LARGEST: usize = GRAIN * CLASSES;

const PAGE: Layout = Layout::new::<[u128; (8 << 10) / size_of::<u128>()]>();
/// Fewer free bytes than this are kept, so that a world that makes garbage steadily reuses its pages.
const RESERVE: usize = 1 << 20;

/// Invariant: each block in a list is unused, lies in a page of that list's class, and starts with the link to the next.
pub struct Bins {
    /// For each class, its free blocks.
    lists: [List; CLASSES],
    /// [`LARGEST`], or 0 under an allocator that has no bins. The lists then stay empty, so it needs no test of its own.
    largest: usize,
    /// The bytes in the lists.
    spare: usize,
    /// The value of `spare` above which a trim is worth its cost.
    tolerated: usize,
    pages: Vec<Page>,
}

// SAFETY: the pointers lead only to pages that this value owns.
unsafe impl Send for Bins {}

/// Free blocks, linked through their first words.
#[derive(Clone, Copy)]
struct List(Option<NonNull<List>>);

struct Page {
    start: NonNull<u8>,
    /// The size of each of its blocks.
    size: u32,
    /// How many of them were in use at the latest trim.
    in_use: u32,
}

impl Bins {
    pub fn new(enabled: bool) -> Self {
        let largest = if enabled { LARGEST } else { 0 };
        Self { lists: [List(None); CLASSES], largest, spare: 0, tolerated: RESERVE, pages: Vec::new() }
    }

    /// Whether blocks of this size belong here.
    #[inline]
    pub fn serve(&self, bytes: usize) -> bool {
        bytes <= self.largest
    }

    /// The bytes that the pages would take if there were `more_pages` more.
    #[inline]
    pub fn bytes(&self, more_pages: usize) -> usize {
        (self.pages.len() + more_pages) * (PAGE.size() + 2 * size_of::<Page>())
    }

    #[inline]
    pub fn pop(&mut self, bytes: usize) -> Option<NonNull<u8>> {
        let list = self.lists.get_mut(class(bytes))?;
        let block = list.0?;
        // SAFETY: `push` wrote the link, and nothing has touched the block since.
        *list = unsafe { block.read() };
        self.spare -= size(bytes);
        Some(block.cast())
    }

    /// # Safety
    /// The block must lie in one of these pages, of this size's class, and must be neither in use nor in a list.
    #[inline]
    pub unsafe fn push(&mut self, block: NonNull<u8>, bytes: usize) {
        debug_assert!(self.serve(bytes));
        let list = &mut self.lists[class(bytes) % CLASSES];
        let rest = List(list.0.replace(block.cast()));
        // SAFETY: the block is unused, and every class has room and alignment for a link.
        unsafe { block.cast().write(rest) };
        self.spare += size(bytes);
    }

    /// Takes a block from a new page.
    ///
    /// # Safety
    /// The bins must [serve](Bins::serve) this size, and all their pages must have come from this backend.
    #[cold]
    pub unsafe fn refill(&mut self, backend: &mut Backend, bytes: usize) -> Option<NonNull<u8>> {
        debug_assert!(self.serve(bytes));
        // Without a trim, a graph could fill its budget once for each class between two collections, and keep every page.
        // SAFETY: the caller vouches for the backend.
        unsafe { self.trim(backend) };
        let start = backend.allocate(PAGE)?;
        let size = size(bytes);
        self.pages.push(Page { start, size: size as u32, in_use: 0 });
        for index in (1..PAGE.size() / size).rev() {
            // SAFETY: the block is inside the new page.
            unsafe { self.push(start.add(index * size), size) };
        }
        Some(start)
    }

    /// Gives back every empty page, if enough has been freed since the last time to pay for a walk of the lists.
    ///
    /// # Safety
    /// All the pages must have come from this backend.
    pub unsafe fn trim(&mut self, backend: &mut Backend) {
        if self.spare <= self.tolerated {
            return;
        }
        self.pages.sort_unstable_by_key(|page| page.start);
        for page in &mut self.pages {
            page.in_use = PAGE.size() as u32 / page.size;
        }
        self.retain_free_blocks(|page| {
            page.in_use -= 1;
            true
        });
        self.retain_free_blocks(|page| page.in_use > 0);
        for page in self.pages.extract_if(.., |page| page.in_use == 0) {
            // SAFETY: the page came from this backend, and none of its blocks is in use or in a list.
            unsafe { backend.free(page.start, PAGE) };
        }
        let in_use: usize = self.pages.iter().map(|page| (page.in_use * page.size) as usize).sum();
        // The next trim waits until the free bytes have grown by half, or those in use have halved.
        self.tolerated = RESERVE.max(self.spare + self.spare.min(in_use) / 2);
    }

    /// Gives back every page.
    ///
    /// # Safety
    /// All the pages must have come from this backend. Neither the bins nor any of their blocks may be used again.
    pub unsafe fn clear(&mut self, backend: &mut Backend) {
        for page in self.pages.drain(..) {
            // SAFETY: the page came from this backend, and the caller is done with its blocks.
            unsafe { backend.free(page.start, PAGE) };
        }
    }

    /// Shows `keep` the page of each free block, and unlinks those that it refuses. The pages must be sorted.
    fn retain_free_blocks(&mut self, mut keep: impl FnMut(&mut Page) -> bool) {
        let mut index = 0;
        for mut link in &mut self.lists {
            while let Some(mut block) = link.0 {
                // Neighbours in a list are mostly neighbours in a page.
                if block.addr().get().wrapping_sub(self.pages[index].start.addr().get()) >= PAGE.size() {
                    index = self.pages.partition_point(|page| page.start <= block.cast()) - 1;
                }
                // SAFETY: a free block holds a link, and only the one before it leads to it.
                let next = unsafe { block.as_mut() };
                if keep(&mut self.pages[index]) {
                    link = next;
                } else {
                    *link = *next;
                    self.spare -= self.pages[index].size as usize;
                }
            }
        }
    }
}

#[inline]
fn class(bytes: usize) -> usize {
    (bytes - 1) / GRAIN
}

/// The size of the blocks of the class that holds this many bytes.
#[inline]
fn size(bytes: usize) -> usize {
    (class(bytes) + 1) * GRAIN
}

#[cfg(test)]
mod tests {
    use super::*;

    const BYTES: usize = 40;
    const IN_A_PAGE: usize = PAGE.size() / 48;
    const PAGES: usize = 4 * RESERVE / PAGE.size();

    /// Fills many pages with numbered blocks, frees those that `survives` refuses, and gives the pages left after `then`.
    fn pages_left(survives: impl Fn(usize) -> bool, then: impl Fn(&mut Bins, &mut Backend)) -> usize {
        let mut bins = Bins::new(true);
        let backend = &mut Backend::Checking(Box::default());
        let take = |bins: &mut Bins, backend: &mut Backend, number: usize| {
            // SAFETY: the size is small, and there is only one backend.
            let block = bins.pop(BYTES).or_else(|| unsafe { bins.refill(backend, BYTES) }).unwrap().cast::<usize>();
            // SAFETY: the block is this test's.
            unsafe { block.write(number) };
            (number, block)
        };
        let mut blocks: Vec<_> = (0..PAGES * IN_A_PAGE).map(|number| take(&mut bins, backend, number)).collect();
        // SAFETY: each block is freed once, and read only while it is not.
        unsafe {
            for (_, block) in blocks.extract_if(.., |(number, _)| !survives(*number)) {
                bins.push(block.cast(), BYTES);
            }
            then(&mut bins, backend);
            let left = bins.pages.len();
            blocks.extend((0..PAGES * IN_A_PAGE).map(|number| take(&mut bins, backend, !number)));
            assert!(blocks.iter().all(|(number, block)| block.read() == *number));
            bins.clear(backend);
            left
        }
    }

    fn trim(bins: &mut Bins, backend: &mut Backend) {
        // SAFETY: `pages_left` has only one backend.
        unsafe { bins.trim(backend) };
    }

    #[test]
    fn trimming_gives_back_exactly_the_empty_pages() {
        assert_eq!(pages_left(|_| false, trim), 0);
        assert_eq!(pages_left(|number| number % (4 * IN_A_PAGE) == 7, trim), PAGES / 4);
        assert_eq!(pages_left(|number| number % IN_A_PAGE == 0, trim), PAGES);
    }

    #[test]
    fn a_few_empty_pages_are_kept() {
        assert_eq!(pages_left(|number| number >= 10 * IN_A_PAGE, trim), PAGES);
    }

    #[test]
    fn empty_pages_go_before_another_class_grows() {
        // SAFETY: the bins serve this size, and `pages_left` has only one backend.
        let grow = |bins: &mut Bins, backend: &mut Backend| _ = unsafe { bins.refill(backend, LARGEST) };
        assert_eq!(pages_left(|_| false, grow), 1);
    }
}

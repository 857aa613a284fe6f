//! A calendar queue of deadlines, for waits and timers. Entries are grouped into buckets by time, and cost nothing
//! until their bucket is due. A queue in a steady state allocates nothing. Never reads a clock.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use foldhash::HashMap;

/// A bucket spans `2^13` microseconds: about half a frame.
const BUCKET_BITS: u32 = 13;
/// How many entries a chunk holds.
const CHUNK_LEN: usize = 16;
/// Each bucket takes a chunk, however few its entries are, so their number is limited. This many span about a minute.
/// An entry that would need another goes to the overflow heap.
const MAX_BUCKETS: usize = 8192;

/// An entry of the queue.
#[derive(Clone, Copy)]
pub struct Due<T> {
    pub deadline: f64,
    /// Breaks ties, so that the order never depends on how the queue is stored.
    pub order: u64,
    pub payload: T,
}

impl<T> Due<T> {
    /// The key that due entries are sorted by: the deadline in microseconds, and then the order.
    #[inline]
    pub fn rank(&self) -> (u64, u64) {
        (microseconds(self.deadline), self.order)
    }
}

/// An entry that has no bucket. The earliest compares as the greatest, so that a max-heap gives it first.
struct Overflow<T>(Due<T>);

impl<T> Ord for Overflow<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.deadline.total_cmp(&self.0.deadline)
    }
}

impl<T> PartialOrd for Overflow<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Overflow<T> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<T> Eq for Overflow<T> {}

#[inline]
fn microseconds(seconds: f64) -> u64 {
    (seconds * 1e6 + 0.5) as u64
}

/// A deadline is due this many seconds early, which absorbs the rounding in a sum of frame lengths.
pub const GRACE: f64 = 1e-6;

#[inline]
pub fn is_due(deadline: f64, time: f64) -> bool {
    time >= deadline - GRACE
}

/// Keeps a map's capacity at twice its `peak` length. Such a map always clears its tombstones by rehashing in place. A
/// fuller one would allocate at some later moment that depends on its random seed.
#[inline]
pub fn keep_slack<V>(map: &mut HashMap<u64, V>, peak: &mut usize) {
    if map.len() > *peak {
        *peak = map.len();
        map.reserve(*peak + 2);
    }
}

/// Entries are never removed before they are due. Their owner ignores stale ones, and has them [swept](Queue::sweep).
pub struct Queue<T> {
    /// The buckets, by number: a deadline's microseconds shifted right by [`BUCKET_BITS`].
    buckets: HashMap<u64, Bucket>,
    peak_buckets: usize,
    /// The numbers of all buckets, earliest first.
    earliest: BinaryHeap<Reverse<u64>>,
    /// The buckets that `take_due` must put back among `earliest`; kept for its capacity.
    unfinished: Vec<Reverse<u64>>,
    chunks: ChunkPool<T>,
    overflow: BinaryHeap<Overflow<T>>,
    len: usize,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        let chunks = ChunkPool { all: Vec::new(), free: None };
        Self {
            buckets: HashMap::default(),
            peak_buckets: 0,
            earliest: BinaryHeap::new(),
            unfinished: Vec::new(),
            chunks,
            overflow: BinaryHeap::new(),
            len: 0,
        }
    }
}

impl<T: Copy> Queue<T> {
    #[inline]
    pub fn push(&mut self, entry: Due<T>) {
        let number = microseconds(entry.deadline) >> BUCKET_BITS;
        self.len += 1;
        if let Some(bucket) = self.buckets.get_mut(&number) {
            return self.chunks.append(bucket, entry);
        }
        if self.buckets.len() >= MAX_BUCKETS {
            return self.overflow.push(Overflow(entry));
        }
        self.buckets.insert(number, self.chunks.new_bucket(entry));
        self.earliest.push(Reverse(number));
        keep_slack(&mut self.buckets, &mut self.peak_buckets);
    }

    /// Moves what is due into `due`, in order of rank.
    pub fn take_due(&mut self, time: f64, due: &mut Vec<Due<T>>) {
        let first = due.len();
        let last_due = microseconds(time).saturating_add(2) >> BUCKET_BITS;
        while let Some(&Reverse(number)) = self.earliest.peek()
            && number <= last_due
        {
            self.earliest.pop();
            let Some(bucket) = self.buckets.remove(&number) else { continue };
            let start = due.len();
            let rest = self.chunks.retain(bucket, |entry| {
                let stays = !is_due(entry.deadline, time);
                if !stays {
                    due.push(*entry);
                }
                stays
            });
            self.len -= due.len() - start;
            let taken = &mut due[start..];
            if !taken.is_sorted_by_key(Due::rank) {
                taken.sort_unstable_by_key(Due::rank);
            }
            if let Some(rest) = rest {
                self.buckets.insert(number, rest);
                self.unfinished.push(Reverse(number));
            }
        }
        self.earliest.extend(self.unfinished.drain(..));
        let from_buckets = due.len();
        while let Some(&Overflow(entry)) = self.overflow.peek()
            && is_due(entry.deadline, time)
        {
            self.overflow.pop();
            due.push(entry);
            self.len -= 1;
        }
        if due.len() > from_buckets {
            due[first..].sort_unstable_by_key(Due::rank);
        }
    }

    /// All entries in no order, stale ones included.
    pub fn iter(&self) -> impl Iterator<Item = &Due<T>> {
        let chain = |bucket: &Bucket| std::iter::successors(Some(bucket.first), |&chunk| self.chunks.all[chunk].next);
        let chunks = self.buckets.values().flat_map(chain).map(|chunk| &self.chunks.all[chunk]);
        chunks.flat_map(|chunk| &chunk.entries[..chunk.len]).chain(self.overflow.iter().map(|entry| &entry.0))
    }

    /// Drops stale entries once they outnumber the `live` ones, which keeps the amortised cost of each constant.
    #[inline]
    pub fn sweep(&mut self, live: usize, is_live: impl Fn(&Due<T>) -> bool) {
        if self.len > 2 * live + 1024 {
            self.retain(is_live);
        }
    }

    #[cold]
    fn retain(&mut self, keep: impl Fn(&Due<T>) -> bool) {
        self.len -= self.overflow.len();
        self.overflow.retain(|entry| keep(&entry.0));
        self.len += self.overflow.len();
        self.earliest.retain(|&Reverse(number)| {
            let Some(bucket) = self.buckets.remove(&number) else { return false };
            let rest = self.chunks.retain(bucket, |entry| {
                let stays = keep(entry);
                self.len -= usize::from(!stays);
                stays
            });
            let Some(rest) = rest else { return false };
            self.buckets.insert(number, rest);
            true
        });
    }
}

/// The entries of one bucket, in the order that they came: a linked list of chunks, none of them empty.
#[derive(Clone, Copy)]
struct Bucket {
    first: usize,
    last: usize,
}

struct Chunk<T> {
    entries: [Due<T>; CHUNK_LEN],
    len: usize,
    next: Option<usize>,
}

/// All buckets draw on one pool, so it grows only with the whole queue, however the busy buckets move about.
struct ChunkPool<T> {
    all: Vec<Chunk<T>>,
    /// The head of the list of free chunks.
    free: Option<usize>,
}

impl<T: Copy> ChunkPool<T> {
    /// A bucket with one entry.
    fn new_bucket(&mut self, entry: Due<T>) -> Bucket {
        let index = self.free.unwrap_or_else(|| {
            self.all.push(Chunk { entries: [entry; CHUNK_LEN], len: 0, next: None });
            self.all.len() - 1
        });
        let chunk = &mut self.all[index];
        self.free = chunk.next.take();
        chunk.entries[0] = entry;
        chunk.len = 1;
        Bucket { first: index, last: index }
    }

    #[inline]
    fn append(&mut self, bucket: &mut Bucket, entry: Due<T>) {
        let chunk = &mut self.all[bucket.last];
        if let Some(vacant) = chunk.entries.get_mut(chunk.len) {
            *vacant = entry;
            chunk.len += 1;
        } else {
            let added = self.new_bucket(entry).first;
            self.all[bucket.last].next = Some(added);
            bucket.last = added;
        }
    }

    /// What is left of a bucket, if anything, without the entries that `keep` refuses.
    #[inline]
    fn retain(&mut self, bucket: Bucket, mut keep: impl FnMut(&Due<T>) -> bool) -> Option<Bucket> {
        let mut next = Some(bucket.first);
        let mut rest = None;
        while let Some(index) = next {
            for position in 0..self.all[index].len {
                let entry = self.all[index].entries[position];
                if !keep(&entry) {
                    continue;
                }
                match &mut rest {
                    Some(rest) => self.append(rest, entry),
                    None => rest = Some(self.new_bucket(entry)),
                }
            }
            // Moves the chunk to the free list.
            let chunk = &mut self.all[index];
            next = chunk.next;
            chunk.next = self.free;
            self.free = Some(index);
        }
        rest
    }
}

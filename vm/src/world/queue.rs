//! A calendar queue of deadlines, for waits and timers. Entries are grouped into buckets by time, and cost nothing
//! until their bucket is due. A queue in a steady state allocates nothing. Never reads a clock.

use std::cmp::{Ordering, Reverse};
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;

use super::ring_map::RingMap;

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

/// The key that due entries are sorted by: the deadline in microseconds, and then the order.
type Rank = (u64, u64);

impl<T> Due<T> {
    #[inline]
    pub fn rank(&self) -> Rank {
        (microseconds(self.deadline), self.order)
    }

    /// Whether its rank is the lower. Neighbours often have the very same deadline, which then needs no converting.
    #[inline]
    pub fn precedes(&self, other: &Self) -> bool {
        if self.deadline == other.deadline { self.order < other.order } else { self.rank() < other.rank() }
    }
}

/// An entry of a heap. The earliest compares as the greatest, so that a max-heap gives it first.
struct Earliest<T>(Due<T>);

impl<T> Ord for Earliest<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.deadline.total_cmp(&self.0.deadline)
    }
}

impl<T> PartialOrd for Earliest<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Earliest<T> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<T> Eq for Earliest<T> {}

#[inline]
fn microseconds(seconds: f64) -> u64 {
    let microseconds = seconds * 1e6 + 0.5;
    // Converting to a signed integer is one instruction, and to an unsigned one is several.
    if (0.0..1e18).contains(&microseconds) {
        return microseconds as i64 as u64;
    }
    std::hint::cold_path();
    microseconds as u64
}

/// A deadline is due this many seconds early, which absorbs the rounding in a sum of frame lengths.
pub const GRACE: f64 = 1e-6;

#[inline]
pub fn is_due(deadline: f64, time: f64) -> bool {
    time >= deadline - GRACE
}

/// Entries are never removed before they are due. Their owner ignores stale ones, and has them [swept](Queue::sweep).
pub struct Queue<T> {
    /// The buckets, by number: a deadline's microseconds shifted right by [`BUCKET_BITS`].
    buckets: RingMap<Bucket>,
    /// The numbers of all buckets, earliest first.
    earliest: BinaryHeap<Reverse<u64>>,
    /// The buckets that `take_due` must put back among `earliest`; kept for its capacity.
    unfinished: Vec<Reverse<u64>>,
    chunks: ChunkPool<T>,
    overflow: BinaryHeap<Earliest<T>>,
    len: usize,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        let chunks = ChunkPool { entries: Vec::new(), next: Vec::new(), free: None };
        Self {
            buckets: RingMap::default(),
            earliest: BinaryHeap::new(),
            unfinished: Vec::new(),
            chunks,
            overflow: BinaryHeap::new(),
            len: 0,
        }
    }
}

impl<T: Copy> Queue<T> {
    #[inline(always)]
    pub fn push(&mut self, entry: Due<T>) {
        let number = microseconds(entry.deadline) >> BUCKET_BITS;
        self.len += 1;
        if let Some(bucket) = self.buckets.get_mut(number) {
            return self.chunks.append(bucket, entry);
        }
        if self.buckets.len() >= MAX_BUCKETS {
            return self.overflow.push(Earliest(entry));
        }
        let bucket = self.chunks.new_bucket(entry);
        self.add_bucket(number, bucket);
    }

    #[inline(never)]
    fn add_bucket(&mut self, number: u64, bucket: Bucket) {
        self.buckets.insert(number, bucket);
        self.earliest.push(Reverse(number));
    }

    /// Moves what is due into `due`, in order of rank.
    pub fn take_due(&mut self, time: f64, due: &mut Vec<Due<T>>) {
        let first = due.len();
        let last_due = microseconds(time).saturating_add(2) >> BUCKET_BITS;
        while let Some(&Reverse(number)) = self.earliest.peek()
            && number <= last_due
        {
            self.earliest.pop();
            let Some(bucket) = self.buckets.remove(number) else { continue };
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
            if !taken.is_sorted_by(Due::precedes) {
                taken.sort_unstable_by_key(Due::rank);
            }
            if let Some(rest) = rest {
                self.buckets.insert(number, rest);
                self.unfinished.push(Reverse(number));
            }
        }
        self.earliest.extend(self.unfinished.drain(..));
        let from_buckets = due.len();
        while let Some(&Earliest(entry)) = self.overflow.peek()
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
        let in_buckets = self.buckets.values().flat_map(|&bucket| self.chunks.iter(bucket));
        in_buckets.chain(self.overflow.iter().map(|entry| &entry.0))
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
            let Some(bucket) = self.buckets.remove(number) else { return false };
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

/// The entries of one bucket, in the order that they came: a linked list of chunks, of which all but the last are full.
#[derive(Clone, Copy)]
struct Bucket {
    /// The position in the pool of its first entry.
    first: usize,
    /// The position of its last entry.
    last: usize,
}

impl Bucket {
    /// The positions of the entries in its first chunk.
    #[inline]
    fn first_chunk(self) -> Range<usize> {
        let is_only_chunk = self.first / CHUNK_LEN == self.last / CHUNK_LEN;
        self.first..if is_only_chunk { self.last + 1 } else { self.first + CHUNK_LEN }
    }
}

/// All buckets draw on one pool, so it grows only with the whole queue, however the busy buckets move about.
struct ChunkPool<T> {
    /// The chunks, end to end. A chunk is known by the position of its first entry.
    entries: Vec<Due<T>>,
    /// For each chunk, the next one in its list.
    next: Vec<Option<usize>>,
    /// The head of the list of free chunks.
    free: Option<usize>,
}

impl<T: Copy> ChunkPool<T> {
    /// A bucket with one entry.
    #[inline(always)]
    fn new_bucket(&mut self, entry: Due<T>) -> Bucket {
        let first = match self.free {
            Some(first) => first,
            None => self.add_chunk(entry.payload),
        };
        self.free = self.next[first / CHUNK_LEN].take();
        self.entries[first] = entry;
        Bucket { first, last: first }
    }

    /// Makes the pool one chunk longer. Its entries are filled with any payload, since `T` has no default.
    #[cold]
    fn add_chunk(&mut self, payload: T) -> usize {
        self.entries.extend([Due { deadline: 0.0, order: 0, payload }; CHUNK_LEN]);
        self.next.push(None);
        self.entries.len() - CHUNK_LEN
    }

    #[inline(always)]
    fn append(&mut self, bucket: &mut Bucket, entry: Due<T>) {
        if (bucket.last + 1).is_multiple_of(CHUNK_LEN) {
            let added = self.new_bucket(entry).first;
            self.next[bucket.last / CHUNK_LEN] = Some(added);
            bucket.last = added;
        } else {
            bucket.last += 1;
            self.entries[bucket.last] = entry;
        }
    }

    /// A bucket without its first chunk, unless that is its only one.
    #[inline]
    fn tail(&self, bucket: Bucket) -> Option<Bucket> {
        self.next[bucket.first / CHUNK_LEN].map(|first| Bucket { first, ..bucket })
    }

    fn iter(&self, bucket: Bucket) -> impl Iterator<Item = &Due<T>> {
        std::iter::successors(Some(bucket), |&rest| self.tail(rest)).flat_map(|rest| &self.entries[rest.first_chunk()])
    }

    /// What is left of a bucket, if anything, without the entries that `keep` refuses.
    #[inline]
    fn retain(&mut self, bucket: Bucket, mut keep: impl FnMut(&Due<T>) -> bool) -> Option<Bucket> {
        let mut unread = Some(bucket);
        let mut kept = None;
        while let Some(rest) = unread {
            for position in rest.first_chunk() {
                let entry = self.entries[position];
                if !keep(&entry) {
                    continue;
                }
                match &mut kept {
                    Some(kept) => self.append(kept, entry),
                    None => kept = Some(self.new_bucket(entry)),
                }
            }
            unread = self.tail(rest);
            self.next[rest.first / CHUNK_LEN] = self.free.replace(rest.first);
        }
        kept
    }
}

/// Entries that are due, to be taken in order of rank. Nearly all come in that order, and need no heap.
pub struct Ranking<T> {
    in_order: VecDeque<Due<T>>,
    /// The entries that came after one of a higher rank.
    late: BinaryHeap<Reverse<(Rank, Earliest<T>)>>,
}

impl<T> Default for Ranking<T> {
    fn default() -> Self {
        Self { in_order: VecDeque::new(), late: BinaryHeap::new() }
    }
}

impl<T> Ranking<T> {
    #[inline]
    pub fn extend(&mut self, entries: impl Iterator<Item = Due<T>>) {
        for entry in entries {
            if self.in_order.back().is_none_or(|last| last.precedes(&entry)) {
                self.in_order.push_back(entry);
            } else {
                self.late.push(Reverse((entry.rank(), Earliest(entry))));
            }
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Due<T>> {
        if let Some(Reverse((rank, _))) = self.late.peek()
            && self.in_order.front().is_none_or(|next| *rank < next.rank())
        {
            return self.late.pop().map(|Reverse((_, Earliest(entry)))| entry);
        }
        self.in_order.pop_front()
    }

    /// All entries, in no order.
    pub fn iter(&self) -> impl Iterator<Item = &Due<T>> {
        self.in_order.iter().chain(self.late.iter().map(|Reverse((_, Earliest(entry)))| entry))
    }
}

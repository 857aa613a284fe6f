//! A calendar of deadlines, for waits and timers. An entry costs nothing until its day comes, and a queue in a steady
//! state allocates nothing. Never reads a clock.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

/// A day of the calendar is `2^13` microseconds: about half a frame.
const DAY_BITS: u32 = 13;
/// Emptied days up to this capacity are kept for reuse.
const MAX_SPARE_CAPACITY: usize = 1 << 16;

#[derive(Clone, Copy)]
pub struct Due<T> {
    pub deadline: f64,
    /// Breaks ties, so that the order never depends on how the queue is stored.
    pub order: u64,
    pub what: T,
}

impl<T> Due<T> {
    /// Earlier ranks go first.
    #[inline]
    pub fn rank(&self) -> (u64, u64) {
        (microseconds(self.deadline), self.order)
    }
}

#[inline]
fn microseconds(seconds: f64) -> u64 {
    (seconds * 1e6 + 0.5) as u64
}

/// The microsecond of grace absorbs the rounding in a sum of frame lengths.
#[inline]
pub fn is_due(deadline: f64, time: f64) -> bool {
    time >= deadline - 1e-6
}

/// Entries are never taken out early. Their owner ignores stale ones, and has them [swept](Queue::sweep).
pub struct Queue<T> {
    days: HashMap<u64, Vec<Due<T>>>,
    earliest: BinaryHeap<Reverse<u64>>,
    spare: Vec<Vec<Due<T>>>,
    len: usize,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { days: HashMap::default(), earliest: BinaryHeap::new(), spare: Vec::new(), len: 0 }
    }
}

impl<T: Copy> Queue<T> {
    #[inline]
    pub fn push(&mut self, entry: Due<T>) {
        let day = microseconds(entry.deadline) >> DAY_BITS;
        let entries = self.days.entry(day).or_insert_with(|| {
            self.earliest.push(Reverse(day));
            self.spare.pop().unwrap_or_default()
        });
        entries.push(entry);
        self.len += 1;
    }

    /// Moves what is due into `due`, in order of rank.
    pub fn take_due(&mut self, time: f64, due: &mut Vec<Due<T>>) {
        let today = microseconds(time).saturating_add(2) >> DAY_BITS;
        let mut unfinished = Vec::new();
        while let Some(&Reverse(day)) = self.earliest.peek()
            && day <= today
        {
            self.earliest.pop();
            let Some(mut entries) = self.days.remove(&day) else { continue };
            let start = due.len();
            due.extend(entries.extract_if(.., |entry| is_due(entry.deadline, time)));
            self.len -= due.len() - start;
            let taken = &mut due[start..];
            if !taken.is_sorted_by_key(Due::rank) {
                taken.sort_unstable_by_key(Due::rank);
            }
            if !entries.is_empty() {
                self.days.insert(day, entries);
                if day == today {
                    self.earliest.push(Reverse(day));
                    break;
                }
                unfinished.push(Reverse(day));
            } else if entries.capacity() <= MAX_SPARE_CAPACITY {
                self.spare.push(entries);
            }
        }
        self.earliest.extend(unfinished);
    }

    /// Drops stale entries once they outnumber the `live` ones, which keeps the cost of each constant.
    #[inline]
    pub fn sweep(&mut self, live: usize, is_live: impl Fn(&Due<T>) -> bool) {
        if self.len > 2 * live + 1024 {
            self.days.retain(|_, entries| {
                entries.retain(&is_live);
                !entries.is_empty()
            });
            self.earliest = self.days.keys().copied().map(Reverse).collect();
            self.len = self.days.values().map(Vec::len).sum();
        }
    }
}

//! A calendar of deadlines, for waits and timers. An entry costs nothing until its day comes, and a queue in a steady
//! state allocates nothing. Never reads a clock.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use foldhash::HashMap;

/// A day of the calendar is `2^13` microseconds: about half a frame.
const DAY_BITS: u32 = 13;
/// The entries in a leaf.
const LEAF: usize = 16;
/// Each day takes a leaf, however few its entries are. So no more days are begun than this, which is about a minute.
const MOST_DAYS: usize = 8192;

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

/// An entry with no day. The earliest is the greatest.
struct Stray<T>(Due<T>);

impl<T> Ord for Stray<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.deadline.total_cmp(&self.0.deadline)
    }
}

impl<T> PartialOrd for Stray<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Stray<T> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<T> Eq for Stray<T> {}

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

/// Leaves a map twice the room of the `most` that it has held. It then always clears away the marks of removed keys in
/// place, where a fuller one would grow at some later moment that chance picks.
#[inline]
pub fn keep_slack<V>(map: &mut HashMap<u64, V>, most: &mut usize) {
    if map.len() > *most {
        *most = map.len();
        map.reserve(*most + 2);
    }
}

/// Entries are never taken out early. Their owner ignores stale ones, and has them [swept](Queue::sweep).
pub struct Queue<T> {
    days: HashMap<u64, Day>,
    most_days: usize,
    earliest: BinaryHeap<Reverse<u64>>,
    /// The days that `take_due` must put back among `earliest`; kept for its capacity.
    unfinished: Vec<Reverse<u64>>,
    leaves: Leaves<T>,
    strays: BinaryHeap<Stray<T>>,
    len: usize,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        let leaves = Leaves { all: Vec::new(), free: None };
        Self {
            days: HashMap::default(),
            most_days: 0,
            earliest: BinaryHeap::new(),
            unfinished: Vec::new(),
            leaves,
            strays: BinaryHeap::new(),
            len: 0,
        }
    }
}

impl<T: Copy> Queue<T> {
    #[inline]
    pub fn push(&mut self, entry: Due<T>) {
        let date = microseconds(entry.deadline) >> DAY_BITS;
        self.len += 1;
        if let Some(day) = self.days.get_mut(&date) {
            return self.leaves.append(day, entry);
        } else if self.days.len() >= MOST_DAYS {
            return self.strays.push(Stray(entry));
        }
        self.days.insert(date, self.leaves.begin(entry));
        self.earliest.push(Reverse(date));
        keep_slack(&mut self.days, &mut self.most_days);
    }

    /// Moves what is due into `due`, in order of rank.
    pub fn take_due(&mut self, time: f64, due: &mut Vec<Due<T>>) {
        let first = due.len();
        let today = microseconds(time).saturating_add(2) >> DAY_BITS;
        while let Some(&Reverse(date)) = self.earliest.peek()
            && date <= today
        {
            self.earliest.pop();
            let Some(day) = self.days.remove(&date) else { continue };
            let start = due.len();
            let rest = self.leaves.retain(day, |entry| {
                let waits = !is_due(entry.deadline, time);
                if !waits {
                    due.push(*entry);
                }
                waits
            });
            self.len -= due.len() - start;
            let taken = &mut due[start..];
            if !taken.is_sorted_by_key(Due::rank) {
                taken.sort_unstable_by_key(Due::rank);
            }
            if let Some(rest) = rest {
                self.days.insert(date, rest);
                self.unfinished.push(Reverse(date));
            }
        }
        self.earliest.extend(self.unfinished.drain(..));
        let dated = due.len();
        while self.strays.peek().is_some_and(|stray| is_due(stray.0.deadline, time)) {
            due.extend(self.strays.pop().map(|stray| stray.0));
            self.len -= 1;
        }
        if due.len() > dated {
            due[first..].sort_unstable_by_key(Due::rank);
        }
    }

    /// In no order, stale ones included.
    pub fn iter(&self) -> impl Iterator<Item = &Due<T>> {
        let chain = |day: &Day| std::iter::successors(Some(day.first), |&leaf| self.leaves.all[leaf].next);
        let leaves = self.days.values().flat_map(chain).map(|leaf| &self.leaves.all[leaf]);
        leaves.flat_map(|leaf| &leaf.entries[..leaf.len]).chain(self.strays.iter().map(|stray| &stray.0))
    }

    /// Drops stale entries once they outnumber the `live` ones, which keeps the cost of each constant.
    #[inline]
    pub fn sweep(&mut self, live: usize, is_live: impl Fn(&Due<T>) -> bool) {
        if self.len > 2 * live + 1024 {
            self.retain(is_live);
        }
    }

    #[cold]
    fn retain(&mut self, keep: impl Fn(&Due<T>) -> bool) {
        self.len -= self.strays.len();
        self.strays.retain(|stray| keep(&stray.0));
        self.len += self.strays.len();
        self.earliest.retain(|&Reverse(date)| {
            let rest = self.days.remove(&date).and_then(|day| {
                self.leaves.retain(day, |entry| {
                    let stays = keep(entry);
                    self.len -= usize::from(!stays);
                    stays
                })
            });
            rest.map(|rest| self.days.insert(date, rest)).is_some()
        });
    }
}

/// The entries of one day, in the order that they came: a chain of leaves, none of them empty.
#[derive(Clone, Copy)]
struct Day {
    first: usize,
    last: usize,
}

struct Leaf<T> {
    entries: [Due<T>; LEAF],
    len: usize,
    next: Option<usize>,
}

/// All days draw on one pool, so it grows only with the whole queue, however the busy days move about.
struct Leaves<T> {
    all: Vec<Leaf<T>>,
    /// The first of a chain.
    free: Option<usize>,
}

impl<T: Copy> Leaves<T> {
    /// A day with one entry.
    fn begin(&mut self, entry: Due<T>) -> Day {
        let index = self.free.unwrap_or_else(|| {
            self.all.push(Leaf { entries: [entry; LEAF], len: 0, next: None });
            self.all.len() - 1
        });
        let leaf = &mut self.all[index];
        (leaf.entries[0], leaf.len, self.free) = (entry, 1, leaf.next.take());
        Day { first: index, last: index }
    }

    #[inline]
    fn append(&mut self, day: &mut Day, entry: Due<T>) {
        let leaf = &mut self.all[day.last];
        if let Some(vacant) = leaf.entries.get_mut(leaf.len) {
            *vacant = entry;
            leaf.len += 1;
        } else {
            let added = self.begin(entry).first;
            self.all[day.last].next = Some(added);
            day.last = added;
        }
    }

    /// What is left of a day, if anything, without the entries that `keep` refuses.
    #[inline]
    fn retain(&mut self, day: Day, mut keep: impl FnMut(&Due<T>) -> bool) -> Option<Day> {
        let (mut next, mut rest) = (Some(day.first), None);
        while let Some(index) = next {
            for position in 0..self.all[index].len {
                let entry = self.all[index].entries[position];
                match (keep(&entry), &mut rest) {
                    (true, Some(rest)) => self.append(rest, entry),
                    (true, None) => rest = Some(self.begin(entry)),
                    (false, _) => {}
                }
            }
            next = std::mem::replace(&mut self.all[index].next, self.free.replace(index));
        }
        rest
    }
}

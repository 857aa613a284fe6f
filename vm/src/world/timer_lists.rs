//! Finds an object's timers by the index of its handle. Lists are reused, so a steady state allocates nothing.

use std::num::NonZeroU32;

use super::instances::{Handle, index};

/// For each object, a value for each of some methods.
pub struct TimerLists<V> {
    /// For each entry of the table of objects, the number of its list. They count from 1.
    numbers: Vec<Option<NonZeroU32>>,
    lists: Vec<List<V>>,
    /// The numbers of the lists that are empty, and so belong to no object.
    unused: Vec<NonZeroU32>,
    /// The bytes that changes have moved within lists, for the caller to take and charge as work.
    pub shifted: usize,
}

struct List<V> {
    object: Handle,
    /// Sorted by method.
    entries: Vec<(u64, V)>,
}

impl<V> Default for TimerLists<V> {
    fn default() -> Self {
        Self { numbers: Vec::new(), lists: Vec::new(), unused: Vec::new(), shifted: 0 }
    }
}

impl<V: Copy> TimerLists<V> {
    #[inline]
    pub fn get(&self, object: Handle, method: u64) -> Option<V> {
        let entries = &self.lists[self.list_of(object)?].entries;
        entries.binary_search_by_key(&method, |&(method, _)| method).ok().map(|position| entries[position].1)
    }

    /// The value that is quickest to remove.
    #[inline]
    pub fn last(&self, object: Handle) -> Option<V> {
        self.lists[self.list_of(object)?].entries.last().map(|&(_, value)| value)
    }

    /// Adds or replaces a value. The object must be alive, and those that are dead must have no values left.
    #[inline]
    pub fn insert(&mut self, object: Handle, method: u64, value: V) {
        let list = self.list_of(object).unwrap_or_else(|| self.add_list(object));
        let entries = &mut self.lists[list].entries;
        match entries.binary_search_by_key(&method, |&(method, _)| method) {
            Ok(position) => entries[position].1 = value,
            Err(position) => {
                self.shifted += size_of_val(&entries[position..]);
                entries.insert(position, (method, value));
            }
        }
    }

    #[inline]
    pub fn remove(&mut self, object: Handle, method: u64) {
        let Some(list) = self.list_of(object) else { return };
        let entries = &mut self.lists[list].entries;
        let Ok(position) = entries.binary_search_by_key(&method, |&(method, _)| method) else { return };
        entries.remove(position);
        self.shifted += size_of_val(&entries[position..]);
        // The budget no longer counts the timers that the list once held, so it must not keep their room.
        if entries.capacity() > 4 * entries.len() + 8 {
            entries.shrink_to(2 * entries.len());
        }
        if entries.is_empty() {
            self.unused.extend(self.numbers[index(object)].take());
        }
    }

    /// The position of an object's list among all of them.
    #[inline(always)]
    fn list_of(&self, object: Handle) -> Option<usize> {
        let list = (*self.numbers.get(index(object))?)?.get() as usize - 1;
        (self.lists[list].object == object).then_some(list)
    }

    fn add_list(&mut self, object: Handle) -> usize {
        let number = self.unused.pop().unwrap_or_else(|| {
            self.lists.push(List { object, entries: Vec::new() });
            self.unused.reserve(self.lists.len());
            NonZeroU32::new(self.lists.len() as u32).expect("there are no more lists than objects")
        });
        if self.numbers.len() <= index(object) {
            self.numbers.resize(index(object) + 1, None);
        }
        debug_assert!(self.numbers[index(object)].is_none());
        self.numbers[index(object)] = Some(number);
        let list = number.get() as usize - 1;
        self.lists[list].object = object;
        list
    }
}

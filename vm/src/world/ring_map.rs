//! A map for keys that mostly lie close together, such as recent ids or the buckets of the near future.
//!
//! A key's low bits are its place in a ring, so finding it takes no hashing and no probing. An entry that is still there when
//! the ring comes round again is moved to a hash map.

use foldhash::HashMap;

/// The ring has at least this many places for each entry.
const PLACES_PER_ENTRY: usize = 3;
const MIN_PLACES: usize = 16;

pub struct RingMap<V> {
    /// Its length is zero or a power of two.
    ring: Vec<Option<(u64, V)>>,
    displaced: HashMap<u64, V>,
    len: usize,
    /// The most entries that it has had. Only passing this allocates.
    peak: usize,
}

impl<V> Default for RingMap<V> {
    fn default() -> Self {
        Self { ring: Vec::new(), displaced: HashMap::default(), len: 0, peak: 0 }
    }
}

impl<V> RingMap<V> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn get(&self, key: u64) -> Option<&V> {
        match self.ring.get(self.place(key))? {
            Some((other, value)) if *other == key => Some(value),
            _ => self.displaced.get(&key),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, key: u64) -> Option<&mut V> {
        let place = self.place(key);
        match self.ring.get_mut(place)? {
            Some((other, value)) if *other == key => Some(value),
            _ => self.displaced.get_mut(&key),
        }
    }

    /// Adds a key that is not in the map.
    #[inline]
    pub fn insert(&mut self, key: u64, value: V) {
        debug_assert!(self.get(key).is_none());
        self.len += 1;
        if self.len > self.peak {
            self.grow();
        }
        let place = self.place(key);
        if let Some((key, value)) = self.ring[place].replace((key, value)) {
            self.displaced.insert(key, value);
        }
    }

    #[inline]
    pub fn remove(&mut self, key: u64) -> Option<V> {
        let place = self.place(key);
        let value = match self.ring.get_mut(place)?.take_if(|(other, _)| *other == key) {
            Some((_, value)) => value,
            None => self.displaced.remove(&key)?,
        };
        self.len -= 1;
        Some(value)
    }

    /// The values, in no order.
    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.ring.iter().flatten().map(|(_, value)| value).chain(self.displaced.values())
    }

    #[inline(always)]
    fn place(&self, key: u64) -> usize {
        key as usize & self.ring.len().wrapping_sub(1)
    }

    /// Makes room for a new peak.
    #[cold]
    fn grow(&mut self) {
        self.peak = self.len;
        // A hash map that is at most half full clears its tombstones by rehashing in place. A fuller one would allocate at
        // some later moment that depends on its random seed.
        self.displaced.reserve(2 * self.peak + 2 - self.displaced.len());
        let places = (self.peak * PLACES_PER_ENTRY).next_power_of_two().max(MIN_PLACES);
        if places > self.ring.len() {
            let old = std::mem::replace(&mut self.ring, std::iter::repeat_with(|| None).take(places).collect());
            // Keys that had different places still have.
            for (key, value) in old.into_iter().flatten() {
                let place = self.place(key);
                self.ring[place] = Some((key, value));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_agrees_with_a_plain_map_whether_keys_collide_or_not() {
        for spacing in [1, 7, 16, 1 << 40] {
            let mut map = RingMap::default();
            let mut model = BTreeMap::new();
            for step in 0..5000_u64 {
                let key = step * step % 211 * spacing;
                assert_eq!(map.get(key), model.get(&key));
                assert_eq!(map.get_mut(key), model.get_mut(&key));
                assert_eq!(map.remove(key), model.remove(&key));
                if step % 3 != 0 {
                    map.insert(key, step);
                    model.insert(key, step);
                }
                assert_eq!(map.len(), model.len());
            }
            assert_eq!(map.values().sum::<u64>(), model.values().sum());
        }
    }
}

//! The hash index of a set or map: from a hash to the positions of the entries that may have it. It never sees a key.
//!
//! A bucket holds six positions and a byte of each one's hash, which are all compared at once. So a search nearly always
//! reads one bucket and takes the branches that the processor expects. A full bucket passes entries on to the next, and
//! counts them, so that removing leaves no tombstones.

/// The positions in one bucket.
const WAYS: usize = 6;
/// The average number of entries for each bucket, when the set or map is full.
const LOAD: usize = 4;

#[repr(C)]
pub struct Bucket {
    /// In its low bytes, 0 or an entry's tag for each way. Above them, how many entries overflowed to the next bucket.
    control: u64,
    positions: [u32; WAYS],
}

const LOW_BITS: u64 = 0x0101_0101_0101;
const HIGH_BITS: u64 = LOW_BITS << 7;
const ONE_OVERFLOW: u64 = 1 << (8 * WAYS);
/// A count of overflows that reaches this stays there.
const SATURATED: u64 = u64::MAX / ONE_OVERFLOW * ONE_OVERFLOW;

/// How many buckets suit a capacity, which is a power of two and at least [`LOAD`].
#[inline(always)]
pub fn buckets(capacity: usize) -> usize {
    debug_assert!(capacity.is_multiple_of(LOAD));
    capacity / LOAD
}

/// The byte of a hash that a bucket keeps. Its high bit is always set, which tells it from an empty way.
#[inline(always)]
fn tag(hash: u32) -> u64 {
    u64::from(hash >> 24) | 0x80
}

/// Every bucket, from the one where a hash belongs.
#[inline(always)]
fn probe_sequence(index: &[Bucket], hash: u32) -> impl Iterator<Item = usize> + use<> {
    let len = index.len();
    (0..len).map(move |step| (home(len, hash) + step) & (len - 1))
}

/// The bucket where a hash belongs, in an index of `len` buckets.
#[inline(always)]
pub fn home(len: usize, hash: u32) -> usize {
    hash as usize & len.wrapping_sub(1)
}

/// What the bucket where a hash belongs says by itself.
pub enum Guess {
    /// The first position that has the hash's tag.
    At(usize),
    Absent,
    /// An entry with this hash may have overflowed to a later bucket.
    Unsure,
}

impl Bucket {
    /// The high bit of each way's byte is set if the way may have this hash's tag. A borrow may mark a way too many, though never
    /// an empty one, or the first.
    #[inline(always)]
    fn matching_ways(&self, hash: u32) -> u64 {
        let difference = self.control ^ (tag(hash) * LOW_BITS);
        difference.wrapping_sub(LOW_BITS) & !difference & HIGH_BITS
    }

    /// Settles most searches, with no loop.
    #[inline(always)]
    pub fn guess(&self, hash: u32) -> Guess {
        match self.positions.get(self.matching_ways(hash).trailing_zeros() as usize / 8) {
            Some(&position) => Guess::At(position as usize),
            None if self.control < ONE_OVERFLOW => Guess::Absent,
            None => Guess::Unsure,
        }
    }

    /// The first way with this hash's tag whose position passes the test.
    #[inline(always)]
    fn find<E>(&self, hash: u32, mut test: impl FnMut(usize) -> Result<bool, E>) -> Result<Option<usize>, E> {
        let mut ways = self.matching_ways(hash);
        while ways != 0 {
            let way = (ways.trailing_zeros() as usize / 8).min(WAYS - 1);
            if test(self.positions[way] as usize)? {
                return Ok(Some(way));
            }
            ways &= ways - 1;
        }
        Ok(None)
    }
}

/// The first position that has this hash's tag and passes the test.
#[inline(always)]
pub fn find<E>(
    index: &[Bucket],
    hash: u32,
    mut test: impl FnMut(usize) -> Result<bool, E>,
) -> Result<Option<usize>, E> {
    for bucket in probe_sequence(index, hash).map(|bucket| &index[bucket]) {
        if let Some(way) = bucket.find(hash, &mut test)? {
            return Ok(Some(bucket.positions[way] as usize));
        } else if bucket.control < ONE_OVERFLOW {
            break;
        }
    }
    Ok(None)
}

#[inline(always)]
pub fn insert(index: &mut [Bucket], hash: u32, position: usize) {
    for bucket in probe_sequence(index, hash) {
        let bucket = &mut index[bucket];
        let way = (!bucket.control & HIGH_BITS).trailing_zeros() as usize / 8;
        if let Some(free) = bucket.positions.get_mut(way) {
            *free = position as u32;
            bucket.control |= tag(hash) << (8 * way);
            return;
        } else if bucket.control < SATURATED {
            bucket.control += ONE_OVERFLOW;
        }
    }
}

/// Removes a position that was inserted with this hash.
#[inline(always)]
pub fn remove(index: &mut [Bucket], hash: u32, position: usize) {
    for bucket in probe_sequence(index, hash) {
        let bucket = &mut index[bucket];
        if let Ok::<_, ()>(Some(way)) = bucket.find(hash, |other| Ok(other == position)) {
            bucket.control &= !(0xFF << (8 * way));
            return;
        } else if bucket.control < SATURATED {
            bucket.control -= ONE_OVERFLOW;
        }
    }
}

//! Divides what lies outside a call's registers into a fixed number of *regions*, so that the set which an op may read or
//! write takes two words, however large the program is.

use std::ops::{BitOr, BitOrAssign};

use bpvm_vm::bytecode::FieldId;

const COUNT: usize = u128::BITS as usize;

/// A set of regions. One region holds a field of every object, and in a large program several fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Regions(u128);

impl Regions {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u128::MAX);
    /// Which objects are alive.
    pub const LIVES: Self = Self(1);
    /// Whatever a `ref` may point at.
    pub const ALIASED: Self = Self(2);

    /// Every variable.
    pub const FIELDS: Self = Self(!3);

    pub fn of(field: FieldId) -> Self {
        Self(4 << (field.0 as usize % (COUNT - 2)))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn indices(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let index = self.0.trailing_zeros() as usize;
            self.0 &= self.0.checked_sub(1)?;
            Some(index)
        })
    }
}

impl BitOr for Regions {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Regions {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// When each region was last changed. The last item is the time of the last change to all of them.
pub struct RegionTimes([u32; COUNT + 1]);

/// An item of [`RegionTimes`] as it was before a change.
pub struct EarlierTime {
    index: usize,
    time: u32,
}

impl RegionTimes {
    /// A change to more regions than this is recorded as a change to all.
    const MAX_RECORDED: u32 = 40;

    /// Everything was last changed at time zero.
    pub fn new() -> Self {
        Self([0; _])
    }

    /// Records a change, and gives `save` what is needed to undo it.
    pub fn note(&mut self, regions: Regions, time: u32, mut save: impl FnMut(EarlierTime)) {
        let mut set = |index: usize| save(EarlierTime { index, time: std::mem::replace(&mut self.0[index], time) });
        if regions.0.count_ones() > Self::MAX_RECORDED { set(COUNT) } else { regions.indices().for_each(set) }
    }

    pub fn restore(&mut self, earlier: EarlierTime) {
        self.0[earlier.index] = earlier.time;
    }

    /// The time of the last change to any of the regions.
    pub fn last(&self, regions: Regions) -> u32 {
        regions.indices().map(|index| self.0[index].max(self.0[COUNT])).max().unwrap_or(0)
    }
}

//! Sets of lanes.
#![forbid(unsafe_code)]

use crate::layout::LANES;

/// One bit for each lane of a block.
pub type Mask = u128;
const _: () = assert!(Mask::BITS as usize == LANES);

/// The lanes of a mask, lowest first. It works on one half at a time, since the processor has no 128-bit bit scan.
#[inline(always)]
pub fn lanes_in(mask: Mask) -> impl Iterator<Item = usize> {
    let mut half = mask as u64;
    let mut first_lane = 0;
    let mut next_half = (mask >> 64) as u64;
    std::iter::from_fn(move || {
        if half == 0 {
            half = std::mem::take(&mut next_half);
            first_lane = 64;
        }
        let lane = (half != 0).then(|| first_lane + half.trailing_zeros() as usize);
        half &= half.wrapping_sub(1);
        lane
    })
}

//! The loops over a block's lanes. They are written so that the compiler vectorises them, and built for each
//! instruction set.
#![allow(unsafe_code)]

use super::mask::{Mask, lanes_in};
use crate::bytecode::{BinaryOp, Bits, Specialise, UnaryOp};
use crate::layout::LANES;

pub const CHUNK_LANES: usize = 8;
/// A loop works on one half of a block at a time, so that its mask fits a register.
const HALF_LANES: usize = 64;
const CHUNKS_PER_HALF: usize = HALF_LANES / CHUNK_LANES;
/// A map with at most this many active lanes is quicker one lane at a time.
pub const MAX_SCALAR_LANES: u32 = 6;

/// As many lanes as the widest vector has.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Chunk(pub [u64; CHUNK_LANES]);

/// The memory of an operand. A *valid* stream is a whole column with a step of 1, or a constant's one chunk with a step
/// of 0.
#[derive(Clone, Copy)]
pub struct Stream {
    pub first: *mut Chunk,
    pub step: usize,
}

impl Stream {
    /// # Safety
    /// The stream must be valid, and `lane` less than [`LANES`].
    #[inline(always)]
    pub unsafe fn lane(self, lane: usize) -> *mut u64 {
        debug_assert!(lane < LANES && self.step <= 1);
        // SAFETY: a column has a word for each lane, and a constant's offset is 0.
        unsafe { self.first.cast::<u64>().add(lane * self.step) }
    }
}

/// A loop is a map or a test. A map writes the lanes of the mask to `dst`. A test returns the lanes of the mask that
/// pass.
///
/// # Safety
/// The streams must be valid. For a map, `dst` must be a whole column, which may also be an operand.
pub type LoopFn = unsafe fn(dst: *mut Chunk, operands: &[Stream; 3], mask: Mask) -> Mask;

/// What a loop does in one lane. It must be harmless on any bits, as lanes outside the mask hold anything.
trait LaneFn {
    /// Whether it costs so much that its loop should skip the lanes outside the mask.
    const IS_SLOW: bool = false;

    fn of(a: u64, b: u64, c: u64) -> u64;
}

trait LoopBody {
    /// # Safety
    /// As for a [`LoopFn`].
    unsafe fn run(dst: *mut Chunk, operands: &[Stream; 3], mask: Mask) -> Mask;
}

struct Map<L>(L);
struct Test<L>(L);

/// Computes one chunk of one half of the block. Returns the results, and each lane's bit in the mask of that half.
///
/// # Safety
/// The streams must be valid, and the chunk inside the block.
#[inline(always)]
unsafe fn compute_chunk<L: LaneFn>(
    operands: &[Stream; 3],
    half: usize,
    index: usize,
) -> ([u64; CHUNK_LANES], [u64; CHUNK_LANES]) {
    // SAFETY: a column has every chunk of the block, and a constant's offset is 0.
    let read = |stream: Stream| unsafe { stream.first.add((half * CHUNKS_PER_HALF + index) * stream.step).read().0 };
    let a = read(operands[0]);
    let b = read(operands[1]);
    let c = read(operands[2]);
    let mut results = [0; CHUNK_LANES];
    let mut bits = [0; CHUNK_LANES];
    for lane in 0..CHUNK_LANES {
        results[lane] = L::of(a[lane], b[lane], c[lane]);
        bits[lane] = 1 << (index * CHUNK_LANES + lane);
    }
    (results, bits)
}

/// # Safety
/// As for [`Stream::lane`], on each stream.
#[inline(always)]
unsafe fn compute_lane<L: LaneFn>([a, b, c]: &[Stream; 3], lane: usize) -> u64 {
    // SAFETY: the streams are valid, and so is the lane.
    unsafe { L::of(*a.lane(lane), *b.lane(lane), *c.lane(lane)) }
}

impl<L: LaneFn> LoopBody for Map<L> {
    #[inline(always)]
    unsafe fn run(dst: *mut Chunk, &operands: &[Stream; 3], mask: Mask) -> Mask {
        if L::IS_SLOW || mask.count_ones() <= MAX_SCALAR_LANES {
            for lane in lanes_in(mask) {
                // SAFETY: the streams are valid, `dst` is a whole column, and the lane comes from a mask.
                unsafe { *dst.cast::<u64>().add(lane) = compute_lane::<L>(&operands, lane) };
            }
            return 0;
        }
        for half in 0..LANES / HALF_LANES {
            // SAFETY: `dst` is a whole column, so it has both halves.
            let dst = unsafe { dst.add(half * CHUNKS_PER_HALF) };
            let mask = (mask >> (half * HALF_LANES)) as u64;
            if mask == u64::MAX {
                for index in 0..CHUNKS_PER_HALF {
                    // SAFETY: the streams are valid, and the chunk is inside this half.
                    unsafe { dst.add(index).write(Chunk(compute_chunk::<L>(&operands, half, index).0)) };
                }
            } else if mask != 0 {
                for index in 0..CHUNKS_PER_HALF {
                    // SAFETY: the streams are valid, and the chunk is inside this half.
                    unsafe {
                        let (results, bits) = compute_chunk::<L>(&operands, half, index);
                        let mut blend = dst.add(index).read().0;
                        for lane in 0..CHUNK_LANES {
                            blend[lane] = if mask & bits[lane] != 0 { results[lane] } else { blend[lane] };
                        }
                        dst.add(index).write(Chunk(blend));
                    }
                }
            }
        }
        0
    }
}

impl<L: LaneFn> LoopBody for Test<L> {
    #[inline(always)]
    unsafe fn run(_: *mut Chunk, &operands: &[Stream; 3], mask: Mask) -> Mask {
        // These bits are hidden from the optimiser, which would otherwise turn half of the loop into scalar shifts.
        let first_bits = *std::hint::black_box(&const { Chunk([1, 2, 4, 8, 16, 32, 64, 128]) });
        let mut passed = 0;
        for half in 0..LANES / HALF_LANES {
            let mut gathered = [0; CHUNK_LANES];
            for index in 0..CHUNKS_PER_HALF {
                // SAFETY: the streams are valid, and the chunk is inside this half.
                let (results, _) = unsafe { compute_chunk::<L>(&operands, half, index) };
                for lane in 0..CHUNK_LANES {
                    gathered[lane] |= if results[lane] != 0 { first_bits.0[lane] << (index * CHUNK_LANES) } else { 0 };
                }
            }
            let passed_in_half = std::hint::black_box(gathered).iter().fold(0, |all, bits| all | bits);
            passed |= Mask::from(passed_in_half) << (half * HALF_LANES);
        }
        passed & mask
    }
}

/// Picks the build of a loop for this processor: AVX-512, AVX2 or the baseline. All give the same bits, since none may
/// fuse or reorder float operations.
///
/// This runs once for each op, when a program is linked, and the kernel keeps the pointer. No crate does the same:
/// - `multiversion` keeps a pointer only for a function that is not generic. These would dispatch on every call.
/// - `pulp` dispatches on every call too, and would add about ten crates to every host's build.
/// - `fearless_simd` dispatches on every call too. Its AVX-512 level needs Ice Lake, where ours needs only Skylake-X.
fn for_this_cpu<B: LoopBody>() -> LoopFn {
    #[cfg(target_arch = "x86_64")]
    {
        /// # Safety
        /// As for a [`LoopFn`], on a processor with these features.
        #[target_feature(enable = "avx512f,avx512dq,avx512vl,popcnt")]
        unsafe fn avx512<B: LoopBody>(dst: *mut Chunk, operands: &[Stream; 3], mask: Mask) -> Mask {
            // SAFETY: the caller meets the conditions of a `LoopFn`.
            unsafe { B::run(dst, operands, mask) }
        }
        /// # Safety
        /// As for a [`LoopFn`], on a processor with these features.
        #[target_feature(enable = "avx2,popcnt")]
        unsafe fn avx2<B: LoopBody>(dst: *mut Chunk, operands: &[Stream; 3], mask: Mask) -> Mask {
            // SAFETY: the caller meets the conditions of a `LoopFn`.
            unsafe { B::run(dst, operands, mask) }
        }
        if is_x86_feature_detected!("avx512dq") && is_x86_feature_detected!("avx512vl") {
            return avx512::<B>;
        } else if is_x86_feature_detected!("avx2") {
            return avx2::<B>;
        }
    }
    B::run
}

/// Declares a [`LaneFn`] for each `Name(a, b, c) => result;`. One with `<OP>` is generic over an operator's index.
macro_rules! lane_fns {
    ($($(#[$doc:meta])* $name:ident $(<$op:ident>)? ($a:pat, $b:pat, $c:pat) $(slow if $slow:expr)? => $result:expr;)*) => {$(
        $(#[$doc])*
        struct $name $(<const $op: usize>)?;

        impl $(<const $op: usize>)? LaneFn for $name $(<$op>)? {
            $(const IS_SLOW: bool = $slow;)?

            #[inline(always)]
            fn of($a: u64, $b: u64, $c: u64) -> u64 {
                $result
            }
        }
    )*};
}

lane_fns! {
    Identity(a, _, _) => a;
    Select(condition, a, b) => if condition != 0 { a } else { b };
    Unary<OP>(a, _, _) slow if UnaryOp::ALL[OP].is_slow() => const { UnaryOp::ALL[OP] }.apply(a).unwrap_or(0);
    Binary<OP>(a, b, _) slow if BinaryOp::ALL[OP].is_slow() => const { BinaryOp::ALL[OP] }.apply(a, b).unwrap_or(0);
    UnaryWarns<OP>(a, _, _) => const { UnaryOp::ALL[OP] }.apply(a).is_none().to_slot();
    BinaryWarns<OP>(a, b, _) => const { BinaryOp::ALL[OP] }.apply(a, b).is_none().to_slot();
    /// It rounds twice, as the two ops that it replaces do.
    ProductFirst<OP>(a, b, c) => Binary::<OP>::of(product(a, b), c, 0);
    ProductSecond<OP>(a, b, c) => Binary::<OP>::of(c, product(a, b), 0);
    DivByPositive(a, b, _) => float_quotient(a, b).to_slot();
    RemByPositive(a, b, _) => (a as i32).wrapping_sub(float_quotient(a, b).wrapping_mul(b as i32)).to_slot();
}

#[inline(always)]
fn product(a: u64, b: u64) -> u64 {
    Binary::<{ BinaryOp::MulFloat as usize }>::of(a, b, 0)
}

/// Vectors cannot divide integers, but a float holds the quotient of two `Int`s closely enough to truncate it.
#[inline(always)]
fn float_quotient(a: u64, b: u64) -> i32 {
    // SAFETY: the divisor is at least 1, so the quotient is no farther from zero than the dividend.
    unsafe { (f64::from(a as i32) / f64::from((b as i32).max(1))).to_int_unchecked() }
}

/// Declares functions that return the loop for an operator. One that names a predicate returns `None` for the operators
/// that fail it, and no loop is built for those.
macro_rules! loop_selectors {
    ($($(#[$doc:meta])* $name:ident($ops:ty $(, $only:ident)?) => $body:ident<$lane:ident>;)*) => {$(
        $(#[$doc])*
        pub fn $name(op: $ops) -> Option<LoopFn> {
            struct Selector;
            impl Specialise for Selector {
                type Output = Option<LoopFn>;

                fn with<const OP: usize>(self) -> Option<LoopFn> {
                    if const { true $(&& <$ops>::ALL[OP].$only())? } { Some(for_this_cpu::<$body<$lane<OP>>>()) } else { None }
                }
            }
            op.specialise(Selector)
        }
    )*};
}

loop_selectors! {
    unary(UnaryOp) => Map<Unary>;
    binary(BinaryOp) => Map<Binary>;
    /// The test for a comparison.
    test(BinaryOp, is_test) => Test<Binary>;
    /// The test for the lanes in which a unary operator would warn, if it can.
    unary_warns(UnaryOp, may_warn) => Test<UnaryWarns>;
    /// The test for the lanes in which a binary operator would warn, if it can.
    binary_warns(BinaryOp, may_warn) => Test<BinaryWarns>;
}

pub fn copy() -> LoopFn {
    for_this_cpu::<Map<Identity>>()
}

pub fn select() -> LoopFn {
    for_this_cpu::<Map<Select>>()
}

/// The map that adds or subtracts `a * b` and `c`. `is_first` says whether the product is the left operand.
pub fn product_and(op: BinaryOp, is_first: bool) -> Option<LoopFn> {
    const ADD: usize = BinaryOp::AddFloat as usize;
    const SUB: usize = BinaryOp::SubFloat as usize;
    match (op, is_first) {
        (BinaryOp::AddFloat, _) => Some(for_this_cpu::<Map<ProductFirst<ADD>>>()),
        (BinaryOp::SubFloat, true) => Some(for_this_cpu::<Map<ProductFirst<SUB>>>()),
        (BinaryOp::SubFloat, false) => Some(for_this_cpu::<Map<ProductSecond<SUB>>>()),
        _ => None,
    }
}

/// A vectorised map for `DivInt` or `RemInt`, which is right only for a divisor of at least 1.
pub fn by_positive(op: BinaryOp) -> Option<LoopFn> {
    match op {
        BinaryOp::DivInt => Some(for_this_cpu::<Map<DivByPositive>>()),
        BinaryOp::RemInt => Some(for_this_cpu::<Map<RemByPositive>>()),
        _ => None,
    }
}

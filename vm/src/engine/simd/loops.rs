//! The loops over a block's lanes, written so that they vectorise, and built for each instruction set.

use super::{Mask, each};
use crate::bytecode::{BinaryOp, Bits, Specialise, UnaryOp};
use crate::layout::LANES;

const WIDTH: usize = 8;
/// So few lanes are quicker one by one.
pub const FEW: u32 = 6;

/// As many lanes as the widest vector has.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Chunk(pub [u64; WIDTH]);

/// A column's chunks. A constant has one, and a step of 0.
#[derive(Clone, Copy)]
pub struct Stream {
    pub first: *mut Chunk,
    pub step: usize,
}

impl Stream {
    #[inline(always)]
    pub unsafe fn lane(self, lane: usize) -> *mut u64 {
        self.first.cast::<u64>().add(lane * self.step)
    }
}

/// Takes a destination, three operands and a mask. A map writes the lanes of the mask, and a test gives those that pass.
pub type Loop = unsafe fn(*mut Chunk, &[Stream; 3], Mask) -> Mask;

/// What a loop does in one lane. It must be harmless on any bits, as lanes outside the mask hold anything.
trait Lane {
    /// Whether it is worth computing only for the lanes of the mask.
    const IS_SLOW: bool = false;

    fn of(a: u64, b: u64, c: u64) -> u64;
}

trait Body {
    unsafe fn run(dst: *mut Chunk, operands: &[Stream; 3], mask: Mask) -> Mask;
}

struct Map<L>(L);
struct Test<L>(L);

/// Computes a chunk of one half of the block, and gives each lane's bit in that half's mask too.
#[inline(always)]
unsafe fn chunk<L: Lane>(operands: &[Stream; 3], half: usize, index: usize) -> ([u64; WIDTH], [u64; WIDTH]) {
    let read = |stream: Stream| stream.first.add((half * 64 / WIDTH + index) * stream.step).read().0;
    let (a, b, c) = (read(operands[0]), read(operands[1]), read(operands[2]));
    let (mut results, mut bits) = ([0; WIDTH], [0; WIDTH]);
    for lane in 0..WIDTH {
        results[lane] = L::of(a[lane], b[lane], c[lane]);
        bits[lane] = 1 << (index * WIDTH + lane);
    }
    (results, bits)
}

#[inline(always)]
unsafe fn one<L: Lane>([a, b, c]: &[Stream; 3], lane: usize) -> u64 {
    L::of(*a.lane(lane), *b.lane(lane), *c.lane(lane))
}

impl<L: Lane> Body for Map<L> {
    #[inline(always)]
    unsafe fn run(dst: *mut Chunk, &operands: &[Stream; 3], mask: Mask) -> Mask {
        if L::IS_SLOW || mask.count_ones() <= FEW {
            each(mask).for_each(|lane| *dst.cast::<u64>().add(lane) = one::<L>(&operands, lane));
            return 0;
        }
        for half in 0..LANES / 64 {
            let (dst, mask) = (dst.add(half * 64 / WIDTH), (mask >> (half * 64)) as u64);
            if mask == u64::MAX {
                for index in 0..64 / WIDTH {
                    dst.add(index).write(Chunk(chunk::<L>(&operands, half, index).0));
                }
            } else if mask != 0 {
                for index in 0..64 / WIDTH {
                    let ((results, bits), mut blend) = (chunk::<L>(&operands, half, index), dst.add(index).read().0);
                    for lane in 0..WIDTH {
                        blend[lane] = if mask & bits[lane] != 0 { results[lane] } else { blend[lane] };
                    }
                    dst.add(index).write(Chunk(blend));
                }
            }
        }
        0
    }
}

impl<L: Lane> Body for Test<L> {
    #[inline(always)]
    unsafe fn run(_: *mut Chunk, &operands: &[Stream; 3], mask: Mask) -> Mask {
        // Hidden from the optimiser, which would otherwise turn half of this into scalar shifts.
        let first_bits = *std::hint::black_box(&const { Chunk([1, 2, 4, 8, 16, 32, 64, 128]) });
        let mut passed = 0;
        for half in 0..LANES / 64 {
            let mut gathered = [0; WIDTH];
            for index in 0..64 / WIDTH {
                let (results, _) = chunk::<L>(&operands, half, index);
                for lane in 0..WIDTH {
                    gathered[lane] |= if results[lane] != 0 { first_bits.0[lane] << (index * WIDTH) } else { 0 };
                }
            }
            passed |= Mask::from(std::hint::black_box(gathered).iter().fold(0, |all, bits| all | bits)) << (half * 64);
        }
        passed & mask
    }
}

/// The build of a loop that suits this processor. All give the same bits: none may fuse or reorder float operations.
fn best<B: Body>() -> Loop {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f,avx512dq,avx512vl,popcnt")]
        unsafe fn avx512<B: Body>(dst: *mut Chunk, operands: &[Stream; 3], mask: Mask) -> Mask {
            B::run(dst, operands, mask)
        }
        #[target_feature(enable = "avx2,popcnt")]
        unsafe fn avx2<B: Body>(dst: *mut Chunk, operands: &[Stream; 3], mask: Mask) -> Mask {
            B::run(dst, operands, mask)
        }
        if is_x86_feature_detected!("avx512dq") && is_x86_feature_detected!("avx512vl") {
            return avx512::<B>;
        } else if is_x86_feature_detected!("avx2") {
            return avx2::<B>;
        }
    }
    B::run
}

macro_rules! lanes {
    ($($(#[$doc:meta])* $name:ident $(<$op:ident>)? ($a:pat, $b:pat, $c:pat) $(slow if $slow:expr)? => $result:expr;)*) => {$(
        $(#[$doc])*
        struct $name $(<const $op: usize>)?;

        impl $(<const $op: usize>)? Lane for $name $(<$op>)? {
            $(const IS_SLOW: bool = $slow;)?

            #[inline(always)]
            fn of($a: u64, $b: u64, $c: u64) -> u64 {
                $result
            }
        }
    )*};
}

lanes! {
    Same(a, _, _) => a;
    Choice(condition, a, b) => if condition != 0 { a } else { b };
    Unary<OP>(a, _, _) slow if UnaryOp::ALL[OP].is_slow() => const { UnaryOp::ALL[OP] }.apply(a).unwrap_or(0);
    Binary<OP>(a, b, _) slow if BinaryOp::ALL[OP].is_slow() => const { BinaryOp::ALL[OP] }.apply(a, b).unwrap_or(0);
    UnaryWarns<OP>(a, _, _) => const { UnaryOp::ALL[OP] }.apply(a).is_none().to_slot();
    BinaryWarns<OP>(a, b, _) => const { BinaryOp::ALL[OP] }.apply(a, b).is_none().to_slot();
    /// Two roundings, as the ops that it stands for.
    ProductThen<OP>(a, b, c) => Binary::<OP>::of(product(a, b), c, 0);
    ThenProduct<OP>(a, b, c) => Binary::<OP>::of(c, product(a, b), 0);
    ByConstant(a, b, _) => float_quotient(a, b).to_slot();
    ModuloConstant(a, b, _) => (a as i32).wrapping_sub(float_quotient(a, b).wrapping_mul(b as i32)).to_slot();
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

macro_rules! pickers {
    ($($(#[$doc:meta])* $name:ident($ops:ty $(, $only:ident)?) => $body:ident<$lane:ident>;)*) => {$(
        $(#[$doc])*
        pub fn $name(op: $ops) -> Option<Loop> {
            struct Picker;
            impl Specialise for Picker {
                type Output = Option<Loop>;

                fn with<const OP: usize>(self) -> Option<Loop> {
                    if const { true $(&& <$ops>::ALL[OP].$only())? } { Some(best::<$body<$lane<OP>>>()) } else { None }
                }
            }
            op.specialise(Picker)
        }
    )*};
}

pickers! {
    unary(UnaryOp) => Map<Unary>;
    binary(BinaryOp) => Map<Binary>;
    /// Of a comparison.
    test(BinaryOp, is_test) => Test<Binary>;
    /// The lanes in which the operator would warn, if it can.
    unary_warns(UnaryOp, may_warn) => Test<UnaryWarns>;
    /// Likewise.
    binary_warns(BinaryOp, may_warn) => Test<BinaryWarns>;
}

pub fn copy() -> Loop {
    best::<Map<Same>>()
}

pub fn select() -> Loop {
    best::<Map<Choice>>()
}

/// Adds or subtracts `a * b` and `c`, with the product first or second.
pub fn product_and(op: BinaryOp, is_first: bool) -> Option<Loop> {
    const ADD: usize = BinaryOp::AddFloat as usize;
    const SUB: usize = BinaryOp::SubFloat as usize;
    match (op, is_first) {
        (BinaryOp::AddFloat, _) => Some(best::<Map<ProductThen<ADD>>>()),
        (BinaryOp::SubFloat, true) => Some(best::<Map<ProductThen<SUB>>>()),
        (BinaryOp::SubFloat, false) => Some(best::<Map<ThenProduct<SUB>>>()),
        _ => None,
    }
}

/// `DivInt` or `RemInt`, by a divisor of at least 1.
pub fn by_positive(op: BinaryOp) -> Option<Loop> {
    match op {
        BinaryOp::DivInt => Some(best::<Map<ByConstant>>()),
        BinaryOp::RemInt => Some(best::<Map<ModuloConstant>>()),
        _ => None,
    }
}

//! Moves the value of a [`Plan`](super::plan::Plan), with code that is specialised to its [`ValueForm`](super::plan::ValueForm).

use super::operands::{InFrame, Write};
use super::plan::ValuePlan;
use super::walk::Walker;
use crate::engine::interp::address::Address;
use crate::engine::registers::Registers;
use crate::heap::{self, Block, Heap};

/// A method that overwrites one owned slot returns what that held, for its caller to release last of all. Otherwise it returns 0.
///
/// # Safety
/// Each method requires that the cursor is valid, and that the plan is its op's and has this form. An address must be that of a live
/// value of the plan's type. `held` must come from [`Value::hold`], and be used once.
#[allow(clippy::missing_safety_doc)]
pub(super) trait Value {
    /// The inputs of a store, which own their references.
    type Held: Copy;

    /// Copies the value at an address to the op's results.
    unsafe fn load(at: Registers, heap: &mut Heap, plan: &ValuePlan, from: Address) -> u64;

    /// Reads the inputs. This comes before the place is followed, so that a container which is stored in itself is seen to be shared.
    unsafe fn hold(walker: Walker<'_>, plan: &ValuePlan) -> Self::Held;

    /// Undoes [`Value::hold`], before the slow path.
    #[inline(always)]
    unsafe fn let_go(_plan: &ValuePlan, _held: Self::Held) {}

    /// Writes the inputs to an address. If `IS_NEW`, that has never been written, and so holds nothing to release.
    unsafe fn store<const IS_NEW: bool>(heap: &mut Heap, plan: &ValuePlan, held: Self::Held, to: Address) -> u64;
}

pub(super) struct OnePlain;
pub(super) struct OneOwned;
/// `WIDTH` slots, or any number if that is 0. Some are owned if `OWNS` is set.
pub(super) struct Several<const WIDTH: usize, const OWNS: bool>;

impl<const WIDTH: usize, const OWNS: bool> Several<WIDTH, OWNS> {
    #[inline(always)]
    fn width(plan: &ValuePlan) -> usize {
        if WIDTH == 0 { plan.width as usize } else { WIDTH }
    }
}

impl Value for OnePlain {
    type Held = u64;

    #[inline(always)]
    unsafe fn load(at: Registers, _: &mut Heap, plan: &ValuePlan, from: Address) -> u64 {
        // SAFETY: the value and the result are one plain slot each.
        unsafe { *InFrame::cell(at, (*plan.results).0) = from.packing.read(from.at) };
        0
    }

    #[inline(always)]
    unsafe fn hold(walker: Walker<'_>, plan: &ValuePlan) -> u64 {
        // SAFETY: the value is one input.
        unsafe { walker.inputs.read(plan.inputs) }
    }

    #[inline(always)]
    unsafe fn store<const IS_NEW: bool>(_: &mut Heap, _: &ValuePlan, held: u64, to: Address) -> u64 {
        // SAFETY: the address is one plain slot, or a packed element.
        unsafe { to.packing.write(to.at, held) };
        0
    }
}

impl Value for OneOwned {
    type Held = u64;

    #[inline(always)]
    unsafe fn load(at: Registers, _: &mut Heap, plan: &ValuePlan, from: Address) -> u64 {
        // SAFETY: the value and the result are one owned slot each, of one type.
        unsafe { InFrame::cell(at, (*plan.results).0).replace(heap::retain(*from.slot(0))) }
    }

    #[inline(always)]
    unsafe fn hold(walker: Walker<'_>, plan: &ValuePlan) -> u64 {
        // SAFETY: the value is one owned input.
        unsafe { heap::retain(walker.inputs.read(plan.inputs)) }
    }

    #[inline(always)]
    unsafe fn let_go(_: &ValuePlan, held: u64) {
        // SAFETY: the input's own operand still has a reference.
        unsafe { release_shared(held) };
    }

    #[inline(always)]
    unsafe fn store<const IS_NEW: bool>(_: &mut Heap, _: &ValuePlan, held: u64, to: Address) -> u64 {
        // SAFETY: the address is one owned slot, which is read only if it has been written.
        unsafe {
            let old = if IS_NEW { 0 } else { *to.slot(0) };
            *to.slot(0) = held;
            old
        }
    }
}

impl<const WIDTH: usize, const OWNS: bool> Value for Several<WIDTH, OWNS> {
    type Held = *const u64;

    #[inline(always)]
    unsafe fn load(at: Registers, heap: &mut Heap, plan: &ValuePlan, from: Address) -> u64 {
        for slot in 0..Self::width(plan) {
            // SAFETY: the results have the kinds of the value's slots. The planner rules out that releasing one frees the value.
            unsafe {
                let result = InFrame::cell(at, (*plan.results.add(slot)).0);
                let value = from.slot(slot).read_volatile();
                if OWNS && is_owned(plan, slot) { heap.replace(result, heap::retain(value)) } else { *result = value }
            }
        }
        0
    }

    #[inline(always)]
    unsafe fn hold(walker: Walker<'_>, plan: &ValuePlan) -> *const u64 {
        // SAFETY: the walker's scratch slots are as many as the value's, and the plan says which of those are owned.
        unsafe {
            walker.inputs.gather(plan.inputs, Self::width(plan), walker.scratch);
            for slot in owned_slots::<OWNS>(plan) {
                heap::retain(*walker.scratch.add(slot));
            }
        }
        walker.scratch
    }

    #[inline(always)]
    unsafe fn let_go(plan: &ValuePlan, held: *const u64) {
        for slot in owned_slots::<OWNS>(plan) {
            // SAFETY: the input's own operand still has a reference.
            unsafe { release_shared(*held.add(slot)) };
        }
    }

    #[inline(always)]
    unsafe fn store<const IS_NEW: bool>(heap: &mut Heap, plan: &ValuePlan, held: *const u64, to: Address) -> u64 {
        // SAFETY: the address has the value's slots. What they held does not own the container that they are in.
        unsafe {
            if !IS_NEW {
                for slot in owned_slots::<OWNS>(plan) {
                    heap.release(*to.slot(slot));
                }
            }
            for slot in 0..Self::width(plan) {
                // Volatile, because a call to `memcpy` would take longer than these few writes.
                to.slot(slot).write_volatile(*held.add(slot));
            }
        }
        0
    }
}

#[inline(always)]
fn is_owned(plan: &ValuePlan, slot: usize) -> bool {
    plan.owned >> slot & 1 != 0
}

#[inline(always)]
fn owned_slots<const OWNS: bool>(plan: &ValuePlan) -> impl Iterator<Item = usize> + use<OWNS> {
    let mut left = if OWNS { plan.owned } else { 0 };
    std::iter::from_fn(move || {
        let slot = std::num::NonZero::new(left)?.trailing_zeros();
        left &= left - 1;
        Some(slot as usize)
    })
}

/// Gives up a reference that is not the last.
///
/// # Safety
/// `slot` must be owned, and its block must have another owner.
#[inline(always)]
unsafe fn release_shared(slot: u64) {
    if let Some(block) = Block::of(slot) {
        // SAFETY: the other owner keeps the block alive.
        unsafe { block.header().refcount -= 1 };
    }
}

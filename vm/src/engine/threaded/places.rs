//! Handlers for the ops that follow a place of any form, by its [`Plan`].

use std::ptr::with_exposed_provenance;

use super::dispatch::handler;
use super::instr::{Handler, Instr};
use super::operands::{InFrame, Write, specialise};
use super::plan::Plan;
use super::values::Value;
use super::walk::{AtRoot, Path, Start, Walker};
use crate::engine::interp::address::Address;
use crate::engine::registers::Registers;
use crate::heap::Block;

/// # Safety
/// The instruction must come from [`Instr::planned`].
#[inline(always)]
pub(super) unsafe fn plan<'p>(at: Registers) -> &'p Plan {
    // SAFETY: `y` is the address of a plan, which the executable owns.
    unsafe { &*with_exposed_provenance(at.y() as usize) }
}

/// Writes the slot that takes the op's [outcome](Plan::outcome).
///
/// # Safety
/// `at` must be valid, and the plan must be its op's, and have such a slot.
#[inline(always)]
pub(super) unsafe fn set_outcome(at: Registers, plan: &Plan, outcome: u64) {
    // SAFETY: the slot is the op's own, and owns nothing.
    unsafe { *InFrame::cell(at, plan.outcome.unwrap_unchecked().0) = outcome };
}

handler! {
    fn load[R: Start, P: Path, V: Value](at, run) {
        // SAFETY: by the encoding, the plan is the op's, with these forms, and the op falls through.
        unsafe {
            let plan = plan(at);
            let Some(from) = Walker::new(at, run.machine, plan).follow::<R, P, false>(run.machine, plan) else {
                return run.slow_path(at);
            };
            let old = V::load(at, &mut run.machine.state.heap, &plan.value, from);
            if plan.outcome.is_some() {
                set_outcome(at, plan, 1);
            }
            run.release_and_next(at, old)
        }
    }
}

handler! {
    fn store[R: Start, P: Path, V: Value](at, run) {
        // SAFETY: by the encoding, the plan is the op's, with these forms, and the op falls through. Letting go undoes the only
        // change before the slow path.
        unsafe {
            let plan = plan(at);
            let walker = Walker::new(at, run.machine, plan);
            let held = V::hold(walker, &plan.value);
            let Some(to) = walker.follow::<R, P, true>(run.machine, plan) else {
                V::let_go(&plan.value, held);
                return run.slow_path(at);
            };
            let old = V::store::<false>(&mut run.machine.state.heap, &plan.value, held, to);
            run.release_and_next(at, old)
        }
    }
}

handler! {
    /// Runs `Length`. `x[0]` says whether the place is a string or name.
    fn length[R: Start, P: Path](at, run) {
        // SAFETY: by the encoding, the plan is the op's, with these forms, its place is owned, and the op falls through.
        unsafe {
            let plan = plan(at);
            let Some(from) = Walker::new(at, run.machine, plan).follow::<R, P, false>(run.machine, plan) else {
                return run.slow_path(at);
            };
            let is_text = at.x()[0] != 0;
            let length = |block: Block| if is_text { block.header().characters } else { block.header().len };
            set_outcome(at, plan, Block::of(*from.slot(0)).map_or(0, length).into());
            run.release_and_next(at, 0)
        }
    }
}

handler! {
    fn borrow[R: Start](at, run) {
        // SAFETY: by the encoding, the plan is the op's, with this form and no steps, and the op falls through.
        unsafe {
            let plan = plan(at);
            let address = Walker::new(at, run.machine, plan).follow::<R, AtRoot, false>(run.machine, plan);
            set_outcome(at, plan, address.map_or(0, Address::to_alias));
            run.release_and_next(at, 0)
        }
    }
}

handler! {
    /// Runs `ArrayAdd`, on an array that is not shared and has room.
    fn push[R: Start, P: Path, V: Value](at, run) {
        // SAFETY: by the encoding, the plan is the op's, with these forms, its place is an array of its values, and the op falls
        // through. Letting go undoes the only change before the slow path.
        unsafe {
            let plan = plan(at);
            let walker = Walker::new(at, run.machine, plan);
            let held = V::hold(walker, &plan.value);
            let has_room = |block: &Block| block.header().refcount == 1 && block.header().len < block.header().capacity;
            let array = walker.follow::<R, P, true>(run.machine, plan).and_then(|array| Block::of(*array.slot(0)));
            let Some(block) = array.filter(has_room) else {
                V::let_go(&plan.value, held);
                return run.slow_path(at);
            };
            let index = block.header().len;
            block.header().len = index + 1;
            let end = block.data::<u8>().add(index as usize * plan.container.size as usize);
            V::store::<true>(&mut run.machine.state.heap, &plan.value, held, Address::packed(end, plan.container.packing));
            set_outcome(at, plan, index.into());
            run.release_and_next(at, 0)
        }
    }
}

/// A plan must outlive its instruction.
impl Instr {
    pub(super) fn planned(handler: Option<Handler>, plan: &Plan) -> Option<Self> {
        Some(Self { handler: handler?, x: [0; 2], y: std::ptr::from_ref(plan).expose_provenance() as u64, z: 0 })
    }

    pub(super) fn load(plan: &Plan) -> Option<Self> {
        Self::planned(specialise!(R P: place(plan) V: value(plan) => load::<R, P, V>), plan)
    }

    pub(super) fn store(plan: &Plan) -> Option<Self> {
        Self::planned(specialise!(R P: place(plan) V: value(plan) => store::<R, P, V>), plan)
    }

    pub(super) fn planned_length(plan: &Plan, is_text: bool) -> Option<Self> {
        let instr = Self::planned(specialise!(R P: place(plan) => length::<R, P>), plan)?;
        Some(Self { x: [is_text.into(), 0], ..instr })
    }

    pub(super) fn borrow(plan: &Plan) -> Option<Self> {
        Self::planned(specialise!(R: start(plan) => borrow::<R>), plan)
    }

    pub(super) fn planned_push(plan: &Plan) -> Option<Self> {
        Self::planned(specialise!(R P: container(plan) V: value(plan) => push::<R, P, V>), plan)
    }
}

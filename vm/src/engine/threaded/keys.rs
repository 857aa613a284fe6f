//! Handlers that find, add and remove the flat keys of sets and maps, by a [`Plan`].

use super::dispatch::handler;
use super::instr::Instr;
use super::operands::specialise;
use super::places::{plan, set_outcome};
use super::plan::{Plan, ValuePlan};
use super::values::Value;
use super::walk::{AtRoot, Direct, Path, Start, Walker};
use crate::bytecode::TypeId;
use crate::engine::interp::address::Address;
use crate::engine::machine::Machine;
use crate::heap::{Heap, Key, RawMap};

/// The set or map at the plan's place.
///
/// # Safety
/// As for [`Walker::follow`], and `K` must be for the key of the plan's container.
#[inline(always)]
unsafe fn container<'p, R: Start, P: Path, K: Key, const WRITES: bool>(
    walker: Walker<'_>,
    machine: &Machine<'_>,
    plan: &'p Plan,
) -> Option<RawMap<'p, K>> {
    // SAFETY: the place holds a live container with the plan's layout.
    unsafe { Some(RawMap::new(*walker.follow::<R, P, WRITES>(machine, plan)?.slot(0), &*plan.container.entry)) }
}

/// The slots of a value's [default](ValuePlan::default).
#[inline(always)]
fn default_of(heap: &Heap, ty: Option<TypeId>) -> *const u64 {
    static ZEROS: [u64; ValuePlan::MAX_WIDTH] = [0; _];

    #[inline(never)]
    fn declared(heap: &Heap, ty: TypeId) -> *const u64 {
        heap.default_of(ty).as_ptr()
    }

    ty.map_or(ZEROS.as_ptr(), |ty| declared(heap, ty))
}

handler! {
    /// Runs `MapFind`, or `Contains` if the value has no slots.
    fn find[K: Key, V: Value](at, run) {
        // SAFETY: by the encoding, the plan is the op's, with these forms, and the op falls through. A default is a value of its type.
        unsafe {
            let plan = plan(at);
            let walker = Walker::new(at, run.machine, plan);
            let heap = &run.machine.state.heap;
            let Some(value) = container::<Direct, AtRoot, K, false>(walker, run.machine, plan)
                .and_then(|map| walker.with_key::<K, _>(&plan.container, #[inline(always)] |key| map.find(heap, key)))
            else {
                return run.slow_path(at);
            };
            let from = value.map_or_else(|| default_of(heap, plan.value.default), |value| value.as_ptr());
            let old = V::load(at, &mut run.machine.state.heap, &plan.value, Address::of(from, 1));
            set_outcome(at, plan, value.is_some().into());
            run.release_and_next(at, old)
        }
    }
}

handler! {
    /// Runs `MapAdd` or `SetAdd`, or a store of a key's whole value.
    fn add[R: Start, P: Path, K: Key, V: Value](at, run) {
        // SAFETY: by the encoding, the plan is the op's, with these forms, and the op falls through. Letting go undoes the only
        // change before the slow path. A new entry's value is zeros, which are a value of any type.
        unsafe {
            let plan = plan(at);
            let walker = Walker::new(at, run.machine, plan);
            let heap = &run.machine.state.heap;
            let held = V::hold(walker, &plan.value);
            let Some(to) = container::<R, P, K, true>(walker, run.machine, plan)
                .and_then(|map| walker.with_key::<K, _>(&plan.container, #[inline(always)] |key| map.find_or_add(heap, key)))
            else {
                V::let_go(&plan.value, held);
                return run.slow_path(at);
            };
            let old = V::store::<false>(&mut run.machine.state.heap, &plan.value, held, Address::of(to.as_ptr(), 1));
            run.release_and_next(at, old)
        }
    }
}

handler! {
    /// Runs `MapRemove` or `SetRemove`.
    fn remove[R: Start, P: Path, K: Key](at, run) {
        // SAFETY: by the encoding, the plan is the op's, with these forms, and the op falls through. The entry was just found.
        unsafe {
            let plan = plan(at);
            let walker = Walker::new(at, run.machine, plan);
            let heap = &run.machine.state.heap;
            let Some(map) = container::<R, P, K, true>(walker, run.machine, plan) else { return run.slow_path(at) };
            let Some(position) = walker.with_key::<K, _>(&plan.container, #[inline(always)] |key| map.find_to_remove(heap, key)) else {
                return run.slow_path(at);
            };
            if let Some(position) = position {
                map.remove_at(&mut run.machine.state.heap, position);
            }
            set_outcome(at, plan, position.is_some().into());
            run.release_and_next(at, 0)
        }
    }
}

/// A plan must outlive its instruction.
impl Instr {
    /// The plan must start and end at a [direct](super::plan::RootForm::Direct) root.
    pub(super) fn find(plan: &Plan) -> Option<Self> {
        Self::planned(specialise!(K: key(plan) V: value(plan) => find::<K, V>), plan)
    }

    pub(super) fn add(plan: &Plan) -> Option<Self> {
        Self::planned(specialise!(R P: container(plan) K: key(plan) V: value(plan) => add::<R, P, K, V>), plan)
    }

    pub(super) fn remove(plan: &Plan) -> Option<Self> {
        Self::planned(specialise!(R P: container(plan) K: key(plan) => remove::<R, P, K>), plan)
    }
}

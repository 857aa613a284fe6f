//! Follows the place of a [`Plan`], with code that is specialised to the forms of its root and its steps.
//!
//! Each function gives `None`, having changed nothing, if the op needs the slow path: the place is missing, or it is to be written
//! and a container on the way is shared.

use std::ptr::NonNull;

use super::plan::{Plan, RootForm, RootPlan, StepPlan};
use crate::engine::inputs::Inputs;
use crate::engine::interp::address::Address;
use crate::engine::machine::Machine;
use crate::engine::registers::Registers;
use crate::heap::{BitsKey, Block, Heap, Key, KeyForm, NameKey, Packing, PlainKey, RawMap, TextKey};
use crate::world::LINK;

/// What it takes to follow a place.
#[derive(Clone, Copy)]
pub(super) struct Walker<'m> {
    pub inputs: Inputs<'m>,
    heap: &'m Heap,
    /// The part of the scratch area that is for the op's value. A key of several slots is gathered just below it.
    pub scratch: *mut u64,
}

impl<'m> Walker<'m> {
    #[inline(always)]
    pub fn new(at: Registers, machine: &'m Machine<'_>, plan: &Plan) -> Self {
        let scratch = at.frame.as_ptr().wrapping_sub(LINK + plan.value.width as usize);
        Self { inputs: machine.bases.at(at), heap: &machine.state.heap, scratch }
    }

    /// The address of the plan's place.
    ///
    /// # Safety
    /// The cursor must be valid, the plan must be its op's, and `R` and `P` must be for the plan's forms.
    #[inline(always)]
    pub unsafe fn follow<R: Start, P: Path, const WRITES: bool>(
        self,
        machine: &Machine<'_>,
        plan: &Plan,
    ) -> Option<Address> {
        // SAFETY: the caller's promise is the same.
        unsafe { P::follow::<WRITES>(self, R::find(self.inputs, machine, &plan.root)?, plan) }
    }

    /// Calls `then` with the slots of a step's key.
    ///
    /// # Safety
    /// The cursor must be valid, the step must be of its op's plan, and `K` must be for the step's key.
    #[inline(always)]
    pub unsafe fn with_key<K: Key, T>(self, step: &StepPlan, then: impl FnOnce(*const u64) -> T) -> T {
        // SAFETY: the step's inputs are a key of this width. Stack room covers all of an op's inputs and results.
        unsafe {
            if K::WIDTH == Some(1) {
                return then(&self.inputs.read(step.inputs));
            }
            let width = (*step.entry).item_width;
            let key = self.scratch.sub(width);
            self.inputs.gather(step.inputs, width, key);
            then(key)
        }
    }

    /// # Safety
    /// The cursor must be valid, and `array` must hold the array that this step of its op's plan indexes.
    #[inline(always)]
    unsafe fn element<const WRITES: bool>(self, array: Address, step: &StepPlan) -> Option<Address> {
        // SAFETY: the slot holds zero or a live array, whose elements have the step's size. The index is checked.
        unsafe {
            let block = Block::of(*array.slot(0))?;
            let index = self.inputs.read(step.inputs);
            if index >= block.header().len.into() || (WRITES && block.header().refcount != 1) {
                return None;
            }
            let element = block.data::<u8>().add(index as usize * step.size as usize);
            Some(Address::packed(element, step.packing).skip(step.offset as usize))
        }
    }

    /// # Safety
    /// The cursor must be valid, `map` must hold the map that this step of its op's plan looks into, and `K` must be for its key.
    #[inline(always)]
    unsafe fn value<K: Key, const WRITES: bool>(self, map: Address, step: &StepPlan) -> Option<Address> {
        // SAFETY: the slot holds a live map with the step's layout, and the verifier has matched the key to it.
        let value = unsafe {
            let map = RawMap::<K>::new(*map.slot(0), &*step.entry);
            self.with_key::<K, _>(
                step,
                #[inline(always)]
                |key| {
                    if WRITES { map.find_mut(self.heap, key) } else { map.find(self.heap, key)? }
                },
            )
        }?;
        Some(Address::of(value.as_ptr(), 1).skip(step.offset as usize))
    }

    /// Takes steps of any forms. It is out of line, so that it is compiled once, and its result fits in a register.
    ///
    /// # Safety
    /// As for [`Path::follow`].
    #[inline(never)]
    unsafe fn any_steps<const WRITES: bool>(
        inputs: Inputs<'_>,
        heap: &Heap,
        scratch: *mut u64,
        root: *mut u64,
        plan: &Plan,
    ) -> Option<NonNull<u8>> {
        let walker = Walker { inputs, heap, scratch };
        let mut address = Address::of(root, 1);
        for step in &plan.steps[..plan.step_count] {
            // SAFETY: each step starts where the one before it ended, and each arm is that of its form.
            address = unsafe {
                match step.key {
                    None => walker.element::<WRITES>(address, step),
                    Some(KeyForm::Bits) => walker.value::<BitsKey, WRITES>(address, step),
                    Some(KeyForm::Name) => walker.value::<NameKey, WRITES>(address, step),
                    Some(KeyForm::Text) => walker.value::<TextKey, WRITES>(address, step),
                    Some(KeyForm::Plain { .. }) => walker.value::<PlainKey, WRITES>(address, step),
                    Some(KeyForm::Other) => None,
                }
            }?;
        }
        NonNull::new(address.at)
    }
}

/// The code for one [`RootForm`].
pub(super) trait Start {
    /// # Safety
    /// The cursor must be valid, and `root` must be its op's, and of this form.
    unsafe fn find(inputs: Inputs<'_>, machine: &Machine<'_>, root: &RootPlan) -> Option<Address>;
}

pub(super) struct Direct;
pub(super) struct ThroughRef;
pub(super) struct ThroughHandle;
/// Any of the three, told apart at run time.
pub(super) struct AnyRoot;

impl Start for Direct {
    #[inline(always)]
    unsafe fn find(inputs: Inputs<'_>, _: &Machine<'_>, root: &RootPlan) -> Option<Address> {
        // SAFETY: the operand is the op's root.
        Some(Address::of(unsafe { inputs.address(root.operand) }, root.stride as usize))
    }
}

impl Start for ThroughRef {
    #[inline(always)]
    unsafe fn find(inputs: Inputs<'_>, _: &Machine<'_>, root: &RootPlan) -> Option<Address> {
        // SAFETY: the operand is the op's `Ref` slot.
        Some(Address::of_alias(unsafe { inputs.read(&root.operand) })?.skip(root.offset as usize))
    }
}

impl Start for ThroughHandle {
    #[inline(always)]
    unsafe fn find(inputs: Inputs<'_>, machine: &Machine<'_>, root: &RootPlan) -> Option<Address> {
        // SAFETY: the operand is one of the op's inputs.
        let vars = machine.vars_of(unsafe { inputs.read(&root.operand) }, root.class)?;
        Some(Address::of(vars.wrapping_add(root.offset as usize), root.stride as usize))
    }
}

impl Start for AnyRoot {
    #[inline(always)]
    unsafe fn find(inputs: Inputs<'_>, machine: &Machine<'_>, root: &RootPlan) -> Option<Address> {
        // SAFETY: each arm is that of the root's form.
        unsafe {
            match root.form {
                RootForm::Direct => Direct::find(inputs, machine, root),
                RootForm::Ref => ThroughRef::find(inputs, machine, root),
                RootForm::Object => ThroughHandle::find(inputs, machine, root),
            }
        }
    }
}

/// The code for one [`PathForm`](super::plan::PathForm).
pub(super) trait Path {
    /// # Safety
    /// The cursor must be valid, the plan must be its op's and have this form, and `root` must be the address of its root.
    unsafe fn follow<const WRITES: bool>(walker: Walker<'_>, root: Address, plan: &Plan) -> Option<Address>;
}

/// No steps.
pub(super) struct AtRoot;
/// The steps of `P`, which are `BEFORE` in number, and then an index.
pub(super) struct ThenIndex<P, const BEFORE: usize>(P);
/// One key.
pub(super) struct ByKey<K>(K);
pub(super) struct AnySteps;

impl Path for AtRoot {
    #[inline(always)]
    unsafe fn follow<const WRITES: bool>(_: Walker<'_>, root: Address, _: &Plan) -> Option<Address> {
        Some(root)
    }
}

impl<P: Path, const BEFORE: usize> Path for ThenIndex<P, BEFORE> {
    #[inline(always)]
    unsafe fn follow<const WRITES: bool>(walker: Walker<'_>, root: Address, plan: &Plan) -> Option<Address> {
        // SAFETY: the plan's first steps have the form of `P`, and lead to the array that the next one indexes.
        unsafe { walker.element::<WRITES>(P::follow::<WRITES>(walker, root, plan)?, &plan.steps[BEFORE]) }
    }
}

impl<K: Key> Path for ByKey<K> {
    #[inline(always)]
    unsafe fn follow<const WRITES: bool>(walker: Walker<'_>, root: Address, plan: &Plan) -> Option<Address> {
        // SAFETY: the plan's first step is a key of this form, into the map at the root.
        unsafe { walker.value::<K, WRITES>(root, &plan.steps[0]) }
    }
}

impl Path for AnySteps {
    #[inline(always)]
    unsafe fn follow<const WRITES: bool>(walker: Walker<'_>, root: Address, plan: &Plan) -> Option<Address> {
        let Walker { inputs, heap, scratch } = walker;
        // SAFETY: the caller's promise is the same.
        let end = unsafe { Walker::any_steps::<WRITES>(inputs, heap, scratch, root.slot(0), plan) }?;
        let packing = plan.steps.get(plan.step_count.wrapping_sub(1)).map_or(Packing::Slots, |last| last.packing);
        Some(Address::packed(end.as_ptr(), packing))
    }
}

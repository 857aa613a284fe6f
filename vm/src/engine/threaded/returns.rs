//! Handlers for returns. `z` points at the [`LinkedFunction`] that returns.

use std::ptr::with_exposed_provenance;

use super::dispatch::{HandlerRun, handler};
use super::instr::{Counters, Instr};
use super::operands::{Arg, InFrame, PackedSlots, Read, Write, specialise};
use crate::bytecode::Kind;
use crate::engine::executable::{LinkedFunction, ResolvedOperand};
use crate::engine::interp::stack::{Link, link_of};
use crate::engine::registers::Registers;
use crate::heap::Block;

/// The address of the caller's slot that takes an output.
///
/// # Safety
/// `link` must be that of a valid frame, whose function has more than `output` slots of outputs.
#[inline(always)]
unsafe fn result(run: &HandlerRun<'_, '_>, link: Link, output: usize) -> *mut u64 {
    // SAFETY: a valid frame's link holds its caller's cursor, and one result slot for each output.
    unsafe {
        InFrame::cell(Registers::new(link.caller, &run.machine.program.executable), (*link.results.add(output)).0)
    }
}

/// # Safety
/// The instruction must come from [`Instr::return_values`].
#[inline(always)]
unsafe fn function<'p>(at: Registers) -> &'p LinkedFunction {
    // SAFETY: `z` is the address of one of the executable's functions.
    unsafe { &*with_exposed_provenance(at.z() as usize) }
}

/// Pops the frame, once the outputs are written. `OWNS` is 1 if it may have slots to release.
///
/// # Safety
/// `at` must be valid and at a return, and `link` must be its frame's.
#[inline(always)]
unsafe fn leave<const OWNS: usize>(at: Registers, run: HandlerRun<'_, '_>, link: Link) -> Counters {
    // SAFETY: both handlers suit any return. A link holds a valid cursor, or one at the halt instruction.
    unsafe {
        if OWNS == 1 {
            return run.tail_call(release_shared_slots, at.cursor());
        }
        run.machine.depth_left += 1;
        run.goto(link.caller, Counters::DISPATCH)
    }
}

handler! {
    /// Releases the frame's slots and pops it. It calls nothing, and so saves no registers, unless a block must be freed.
    #[inline(never)]
    fn release_shared_slots(at, run) {
        // SAFETY: each owned slot holds zero or a reference, and is zeroed as it gives that up. A valid frame has a link.
        unsafe {
            for &slot in &function(at).owned {
                let slot = InFrame::cell(at, slot);
                let Some(block) = Block::of(*slot) else { continue };
                if block.header().refcount == 1 {
                    return run.tail_call(release_slots, at.cursor());
                }
                block.header().refcount -= 1;
                *slot = 0;
            }
            leave::<0>(at, run, link_of(at.frame.as_ptr()).read())
        }
    }
}

handler! {
    /// Releases the frame's slots and pops it.
    #[inline(never)]
    fn release_slots(at, run) {
        // SAFETY: each owned slot holds zero or a reference, and the frame is not used again. A valid frame has a link.
        unsafe {
            run.machine.state.heap.release_at(at.frame.as_ptr(), &function(at).owned);
            leave::<0>(at, run, link_of(at.frame.as_ptr()).read())
        }
    }
}

handler! {
    /// Returns the one plain value `y`.
    fn return_one[A: Read, const OWNS: usize](at, run) {
        // SAFETY: by the encoding, the op is a return of that value. A valid frame has a link.
        unsafe {
            let link = link_of(at.frame.as_ptr()).read();
            *result(&run, link, 0) = A::read(at, at.y());
            leave::<OWNS>(at, run, link)
        }
    }
}

handler! {
    /// Returns the plain [`PackedSlots`] in `y`.
    fn return_slots[const VALUES: usize, const OWNS: usize](at, run) {
        // SAFETY: by the encoding, the op is a return of those slots. A valid frame has a link.
        unsafe {
            let link = link_of(at.frame.as_ptr()).read();
            for output in 0..VALUES {
                *result(&run, link, output) = *PackedSlots(at.y()).cell(at, output);
            }
            leave::<OWNS>(at, run, link)
        }
    }
}

handler! {
    /// Returns values of any kind. `y` points at the op's inputs.
    fn return_any(at, run) {
        // SAFETY: by the encoding, the inputs are the function's outputs, to whose kinds the verifier has matched the caller's
        // slots. No input relies on a reference in one of those. A valid frame has a link.
        unsafe {
            let link = link_of(at.frame.as_ptr()).read();
            for (output, &kind) in function(at).output_kinds.iter().enumerate() {
                let value = run.machine.bases.at(at).read(at.inputs().add(output));
                let slot = result(&run, link, output);
                run.machine.assign(slot, kind, value);
            }
            leave::<1>(at, run, link)
        }
    }
}

impl Instr {
    /// `values` is `None` if one is a text. The function and the inputs must outlive the instruction.
    pub(super) fn return_values(
        function: &LinkedFunction,
        values: Option<&[Arg]>,
        inputs: &[ResolvedOperand],
    ) -> Option<Self> {
        let owns = !function.owned.is_empty();
        let plain_values = values.filter(|_| function.output_kinds.iter().all(|&kind| kind == Kind::Plain));
        let (handler, y) = match (plain_values, plain_values.and_then(PackedSlots::of)) {
            (Some(&[value]), _) => {
                (specialise!(A: read(value) OWNS: one_of(owns, [0 1]) => return_one::<A, OWNS>), value.word())
            }
            (Some(values), Some(slots)) => (
                specialise!(N: one_of(values.len(), [0 2 3 4]) OWNS: one_of(owns, [0 1]) => return_slots::<N, OWNS>),
                slots.0,
            ),
            _ => (specialise!(=> return_any), Self::word_of(inputs)),
        };
        Some(Self { handler: handler?, x: [0; 2], y, z: std::ptr::from_ref(function).expose_provenance() as u64 })
    }
}

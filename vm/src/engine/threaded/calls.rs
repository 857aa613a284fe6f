//! Handlers for calls and returns that need no slot counted or cleared. The arguments are the [`Slots`] in `y`.

use super::operands::{Arg, InFrame, Read, Slots, Write, specialise};
use super::{Cursor, Instr, Run, Tally, general, handler};
use crate::bytecode::{ExternId, FunctionId, MethodId, Slot};
use crate::engine::interp::stack::{Link, link_of};
use crate::world::LINK;

/// Goes to the first instruction of a callee, whose frame takes `size` slots with its link.
#[inline(always)]
unsafe fn enter<const ARGS: usize>(
    at: Cursor,
    run: Run<'_, '_>,
    (instr, this, size): (*const Instr, *mut u64, usize),
    results: *const Slot,
) -> Tally {
    let Some(depth_left) = run.machine.depth_left.checked_sub(1) else { return run.bail(at) };
    run.machine.depth_left = depth_left;
    let (frame, args) = (at.frame.sub(size), Slots((*at.instr).y));
    for index in 0..ARGS {
        *frame.add(index) = *args.cell(at, index);
    }
    link_of(frame).write(Link { caller: at.next(), results });
    run.goto(Cursor { instr, frame, this }, Tally::STEP)
}

/// Enters an object's function for a method, if that is simple and of the right shape.
#[inline(always)]
unsafe fn dispatch<const ARGS: usize>(
    at: Cursor,
    run: Run<'_, '_>,
    (object, method): (u64, u64),
    shape: Option<u32>,
    results: *const Slot,
) -> Tally {
    let executable = &run.machine.program.executable;
    let Some((function, this)) = run.machine.delegate(object, method) else { return run.bail(at) };
    match executable.functions.get(function) {
        Some(callee) if callee.is_simple && shape.is_none_or(|shape| shape == callee.shape) => {
            enter::<ARGS>(at, run, (executable.instrs.as_ptr().add(callee.entry), this, callee.slots + LINK), results)
        }
        _ => run.bail(at),
    }
}

handler! {
    /// Calls a function on Self. `x` is its entry and its frame's size, and `z` points at the slots of the results.
    fn call[const ARGS: usize](at, run) {
        let ([entry, size], _, results) = at.operands();
        let callee = (at.instr.byte_offset(entry as i32 as isize), at.this, size as usize);
        enter::<ARGS>(at, run, callee, std::ptr::with_exposed_provenance(results as usize))
    }
}

handler! {
    /// Calls the method `x[1]` of the object `x[0]`. `z` points at the slots of the results.
    fn call_method[const ARGS: usize, O: Write](at, run) {
        let ([object, method], _, results) = at.operands();
        let delegate = (*O::cell(at, object), MethodId(method).value());
        dispatch::<ARGS>(at, run, delegate, None, std::ptr::with_exposed_provenance(results as usize))
    }
}

handler! {
    /// Likewise, the function `x[1]`.
    fn call_function[const ARGS: usize, O: Write](at, run) {
        let (([object, function], _, results), program) = (at.operands(), run.machine.program);
        let Some(instance) = run.machine.state.objects.get(*O::cell(at, object)) else { return run.bail(at) };
        match program.executable.functions.get(FunctionId(function)) {
            Some(callee) if callee.is_simple && program.layout.descends(instance.class, callee.class) => {
                let callee = (program.executable.instrs.as_ptr().add(callee.entry), instance.vars.as_ptr(), callee.slots + LINK);
                enter::<ARGS>(at, run, callee, std::ptr::with_exposed_provenance(results as usize))
            }
            _ => run.bail(at),
        }
    }
}

handler! {
    /// Calls the delegate in the slots `x`, whose function must have the shape `z`.
    fn invoke[const ARGS: usize](at, run) {
        let ([object, method], _, shape) = at.operands();
        let delegate = (*InFrame::cell(at, object), *InFrame::cell(at, method));
        dispatch::<ARGS>(at, run, delegate, Some(shape as u32), std::ptr::null())
    }
}

handler! {
    /// Returns the plain [`Slots`] in `y`, from a frame that owns nothing.
    fn leave[const VALUES: usize](at, run) {
        let Link { caller, results } = link_of(at.frame).read();
        for index in 0..VALUES {
            *InFrame::cell(caller, (*results.add(index)).0) = *Slots((*at.instr).y).cell(at, index);
        }
        run.machine.depth_left += 1;
        run.goto(caller, Tally::BREATH)
    }
}

handler! {
    /// Likewise, the one value `y`.
    fn leave_with[A: Read](at, run) {
        let Link { caller, results } = link_of(at.frame).read();
        *InFrame::cell(caller, (*results).0) = A::read(at, (*at.instr).y);
        run.machine.depth_left += 1;
        run.goto(caller, Tally::BREATH)
    }
}

handler! {
    /// Calls the host's node `x[0]`, if that is flat, with any result in the slot `x[1]`. The rest is as for [`general`].
    fn host_node[const RESULTS: usize](at, run) {
        let (([node, result], decoded, _), program) = (at.operands(), run.machine.program);
        let Some(flat) = &program.externs[ExternId(node)].flat else { return run.with(general, at) };
        run.perform(at, #[inline(always)] |machine| {
            machine.flat_node(&*std::ptr::with_exposed_provenance(decoded as usize), flat, &[Slot(result)][..RESULTS])?;
            machine.at.instr = at.instr.add(1);
            Ok(())
        })
    }
}

/// The results of a call must outlive its instruction.
impl Instr {
    /// `entry` is in bytes from this instruction.
    pub(super) fn call(entry: i32, slots: usize, args: &[Arg], results: &[Slot]) -> Option<Self> {
        let handler = specialise!(ARGS: one_of(args.len(), [0 1 2 3 4]) => call::<ARGS>)?;
        Some(Self { handler, x: [entry as u32, (slots + LINK) as u32], y: Slots::of(args)?.0, z: address(results) })
    }

    pub(super) fn call_method(object: Arg, method: MethodId, args: &[Arg], results: &[Slot]) -> Option<Self> {
        let handler = specialise!(ARGS: one_of(args.len(), [0 1 2 3 4]) O: write(object) => call_method::<ARGS, O>)?;
        Some(Self { handler, x: [object.word() as u32, method.0], y: Slots::of(args)?.0, z: address(results) })
    }

    pub(super) fn call_function(object: Arg, function: FunctionId, args: &[Arg], results: &[Slot]) -> Option<Self> {
        let handler = specialise!(ARGS: one_of(args.len(), [0 1 2 3 4]) O: write(object) => call_function::<ARGS, O>)?;
        Some(Self { handler, x: [object.word() as u32, function.0], y: Slots::of(args)?.0, z: address(results) })
    }

    pub(super) fn invoke(object: Arg, method: Arg, shape: u32, args: &[Arg]) -> Option<Self> {
        let (Arg::Slot(object), Arg::Slot(method)) = (object, method) else { return None };
        let handler = specialise!(ARGS: one_of(args.len(), [0 1 2 3 4]) => invoke::<ARGS>)?;
        Some(Self { handler, x: [object, method], y: Slots::of(args)?.0, z: shape.into() })
    }

    /// Speeds up the general instruction of a host node.
    pub(super) fn host_node(self, node: ExternId, results: &[Slot]) -> Option<Self> {
        let handler = specialise!(RESULTS: one_of(results.len(), [0 1]) => host_node::<RESULTS>)?;
        Some(Self { handler, x: [node.0, results.first().map_or(0, |slot| slot.0)], ..self })
    }

    pub(super) fn leave(values: &[Arg]) -> Option<Self> {
        let (handler, y) = match *values {
            [value] => (specialise!(A: read(value) => leave_with::<A>), value.word()),
            _ => (specialise!(VALUES: one_of(values.len(), [0 2 3 4]) => leave::<VALUES>), Slots::of(values)?.0),
        };
        Some(Self { handler: handler?, x: [0; 2], y, z: 0 })
    }
}

fn address(results: &[Slot]) -> u64 {
    results.as_ptr().expose_provenance() as u64
}

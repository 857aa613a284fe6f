//! Handlers for calls and returns that have no slot to retain or clear. A call's arguments are the [`PackedSlots`] in `y`.

use std::ptr::with_exposed_provenance;

use super::dispatch::{HandlerRun, generic, handler};
use super::instr::{Counters, Instr};
use super::operands::{Arg, InFrame, PackedSlots, Read, Write, specialise};
use crate::bytecode::{ExternId, FunctionId, MethodId, Slot};
use crate::engine::interp::stack::{Link, link_of};
use crate::engine::machine::Cursor;
use crate::engine::registers::Registers;
use crate::world::LINK;

/// Pushes a frame, which takes `size` slots with its link, and goes to the callee's first instruction, `instr`.
///
/// # Safety
/// `at` must be valid, and at a call with `ARGS` arguments whose result slots are at `results`. The callee must be simple, and
/// must fit those arguments and results, and `this`.
#[inline(always)]
unsafe fn enter<const ARGS: usize>(
    at: Registers,
    run: HandlerRun<'_, '_>,
    instr: *const Instr,
    this: *mut u64,
    size: usize,
    results: *const Slot,
) -> Counters {
    let Some(depth_left) = run.machine.depth_left.checked_sub(1) else {
        // SAFETY: the cursor is valid, and nothing has changed.
        return unsafe { run.slow_path(at) };
    };
    run.machine.depth_left = depth_left;
    let args = PackedSlots(at.y());
    // SAFETY: a simple callee is not wide, so stack room covers its frame and link. It has no slot to retain or clear, so
    // with its arguments and link written, its cursor is valid.
    unsafe {
        let frame = at.frame.as_ptr().sub(size);
        for index in 0..ARGS {
            *frame.add(index) = *args.cell(at, index);
        }
        link_of(frame).write(Link { caller: at.next().cursor(), results });
        run.goto(Cursor { instr, frame, this }, Counters::STEP)
    }
}

/// Enters an object's function for a method, if that is simple and has `shape`. Anything else takes the slow path.
///
/// # Safety
/// `at` must be valid, and at a call with `ARGS` arguments whose result slots are at `results`. `shape` must be that of the
/// call, unless the call was verified against `method`.
#[inline(always)]
unsafe fn enter_method<const ARGS: usize>(
    at: Registers,
    run: HandlerRun<'_, '_>,
    object: u64,
    method: u64,
    shape: Option<u32>,
    results: *const Slot,
) -> Counters {
    let executable = &run.machine.program.executable;
    let Some((function, this)) = run.machine.delegate(object, method) else {
        // SAFETY: the cursor is valid, and nothing has changed.
        return unsafe { run.slow_path(at) };
    };
    match executable.functions.get(function) {
        // SAFETY: the callee is simple and the object's own. It fits the call by its shape, or by the verifier's rule that a
        // method's functions have the method's signature.
        Some(callee) if callee.is_simple && shape.is_none_or(|shape| shape == callee.shape) => unsafe {
            enter::<ARGS>(at, run, executable.instrs.as_ptr().add(callee.entry), this, callee.slots + LINK, results)
        },
        // SAFETY: the cursor is valid, and nothing has changed.
        _ => unsafe { run.slow_path(at) },
    }
}

handler! {
    /// Calls a function on Self. `x` is the distance to it and its frame's size, and `z` points at the result slots.
    fn call[const ARGS: usize](at, run) {
        let ([entry, size], _, results) = at.operands();
        let results = with_exposed_provenance(results as usize);
        // SAFETY: by the encoding, `x` describes a simple function, which the verifier has matched to this call and to Self.
        unsafe {
            let instr = at.ip.as_ptr().byte_offset(entry as i32 as isize);
            enter::<ARGS>(at, run, instr, at.this.as_ptr(), size as usize, results)
        }
    }
}

handler! {
    /// Calls the method `x[1]` of the object `x[0]`. `z` points at the result slots.
    fn call_method[const ARGS: usize, O: Write](at, run) {
        let ([object, method], _, results) = at.operands();
        let results = with_exposed_provenance(results as usize);
        // SAFETY: by the encoding, `x[0]` is the op's receiver, and the call was verified against the method `x[1]`.
        unsafe { enter_method::<ARGS>(at, run, *O::cell(at, object), MethodId(method).value(), None, results) }
    }
}

handler! {
    /// Calls the function `x[1]` on the object `x[0]`. `z` points at the result slots.
    fn call_function[const ARGS: usize, O: Write](at, run) {
        let ([object, function], _, results) = at.operands();
        let program = run.machine.program;
        // SAFETY: by the encoding, `x[0]` is the op's receiver.
        let object = unsafe { *O::cell(at, object) };
        let Some(instance) = run.machine.state.objects.get(object) else {
            // SAFETY: the cursor is valid, and nothing has changed.
            return unsafe { run.slow_path(at) };
        };
        match program.executable.functions.get(FunctionId(function)) {
            Some(callee) if callee.is_simple && program.layout.descends(instance.class, callee.class) => {
                let this = instance.vars.as_ptr();
                let results = with_exposed_provenance(results as usize);
                // SAFETY: the callee is simple, the object has its class, and the verifier has matched it to this call.
                unsafe {
                    let instr = program.executable.instrs.as_ptr().add(callee.entry);
                    enter::<ARGS>(at, run, instr, this, callee.slots + LINK, results)
                }
            }
            // SAFETY: the cursor is valid, and nothing has changed.
            _ => unsafe { run.slow_path(at) },
        }
    }
}

handler! {
    /// Calls the delegate in the slots `x`, whose function must have the shape `z`.
    fn invoke[const ARGS: usize](at, run) {
        let ([object, method], _, shape) = at.operands();
        // SAFETY: by the encoding, `x` is two of the op's slots, and `z` is its shape, which has no results.
        unsafe {
            let object = *InFrame::cell(at, object);
            let method = *InFrame::cell(at, method);
            enter_method::<ARGS>(at, run, object, method, Some(shape as u32), std::ptr::null())
        }
    }
}

handler! {
    /// Returns the plain [`PackedSlots`] in `y`, from a frame that owns nothing.
    fn return_slots[const VALUES: usize](at, run) {
        // SAFETY: a valid frame's link holds its caller's cursor and one result slot for each output. By the encoding, the
        // outputs are plain and the frame has nothing to release.
        unsafe {
            let Link { caller, results } = link_of(at.frame.as_ptr()).read();
            let to = Registers::new(caller, &run.machine.program.executable);
            for index in 0..VALUES {
                *InFrame::cell(to, (*results.add(index)).0) = *PackedSlots(at.y()).cell(at, index);
            }
            run.machine.depth_left += 1;
            run.goto(caller, Counters::DISPATCH)
        }
    }
}

handler! {
    /// Returns the one plain value `y`, from a frame that owns nothing.
    fn return_one[A: Read](at, run) {
        // SAFETY: a valid frame's link holds its caller's cursor and one result slot for each output. By the encoding, the
        // outputs are plain and the frame has nothing to release.
        unsafe {
            let Link { caller, results } = link_of(at.frame.as_ptr()).read();
            let to = Registers::new(caller, &run.machine.program.executable);
            *InFrame::cell(to, (*results).0) = A::read(at, at.y());
            run.machine.depth_left += 1;
            run.goto(caller, Counters::DISPATCH)
        }
    }
}

handler! {
    /// Calls the host's node `x[0]`, if that is flat, with any result in the slot `x[1]`. `y` and `z` are as for [`generic`].
    fn host_node[const RESULTS: usize](at, run) {
        let ([node, result], decoded, _) = at.operands();
        let program = run.machine.program;
        let Some(flat) = &program.externs[ExternId(node)].flat else {
            // SAFETY: `y` and `z` are those of the op's generic instruction.
            return unsafe { run.tail_call(generic, at.cursor()) };
        };
        // SAFETY: by the encoding, `y` is the current op, `x` is its node and result slot, and the op falls through.
        unsafe {
            run.interpret(at, #[inline(always)] |machine| {
                machine.call_flat_node(&*with_exposed_provenance(decoded as usize), flat, &[Slot(result)][..RESULTS])?;
                machine.at.instr = at.ip.next().as_ptr();
                Ok(())
            })
        }
    }
}

/// The results of a call must outlive its instruction.
impl Instr {
    /// `entry` is the distance in bytes to the callee's first instruction.
    pub(super) fn call(entry: i32, slots: usize, args: &[Arg], results: &[Slot]) -> Option<Self> {
        let handler = specialise!(ARGS: one_of(args.len(), [0 1 2 3 4]) => call::<ARGS>)?;
        Some(Self {
            handler,
            x: [entry as u32, (slots + LINK) as u32],
            y: PackedSlots::of(args)?.0,
            z: address(results),
        })
    }

    pub(super) fn call_method(object: Arg, method: MethodId, args: &[Arg], results: &[Slot]) -> Option<Self> {
        let handler = specialise!(ARGS: one_of(args.len(), [0 1 2 3 4]) O: write(object) => call_method::<ARGS, O>)?;
        Some(Self { handler, x: [object.word() as u32, method.0], y: PackedSlots::of(args)?.0, z: address(results) })
    }

    pub(super) fn call_function(object: Arg, function: FunctionId, args: &[Arg], results: &[Slot]) -> Option<Self> {
        let handler = specialise!(ARGS: one_of(args.len(), [0 1 2 3 4]) O: write(object) => call_function::<ARGS, O>)?;
        Some(Self { handler, x: [object.word() as u32, function.0], y: PackedSlots::of(args)?.0, z: address(results) })
    }

    pub(super) fn invoke(object: Arg, method: Arg, shape: u32, args: &[Arg]) -> Option<Self> {
        let (Arg::Slot(object), Arg::Slot(method)) = (object, method) else { return None };
        let handler = specialise!(ARGS: one_of(args.len(), [0 1 2 3 4]) => invoke::<ARGS>)?;
        Some(Self { handler, x: [object, method], y: PackedSlots::of(args)?.0, z: shape.into() })
    }

    /// Speeds up the generic instruction of a host node.
    pub(super) fn host_node(self, node: ExternId, results: &[Slot]) -> Option<Self> {
        let handler = specialise!(RESULTS: one_of(results.len(), [0 1]) => host_node::<RESULTS>)?;
        Some(Self { handler, x: [node.0, results.first().map_or(0, |slot| slot.0)], ..self })
    }

    pub(super) fn return_slots(values: &[Arg]) -> Option<Self> {
        let (handler, y) = match *values {
            [value] => (specialise!(A: read(value) => return_one::<A>), value.word()),
            _ => (
                specialise!(VALUES: one_of(values.len(), [0 2 3 4]) => return_slots::<VALUES>),
                PackedSlots::of(values)?.0,
            ),
        };
        Some(Self { handler: handler?, x: [0; 2], y, z: 0 })
    }
}

fn address(results: &[Slot]) -> u64 {
    results.as_ptr().expose_provenance() as u64
}

//! Handlers for calls. A call's arguments are in `y`, and `z` points at its result slots.

use std::ptr::with_exposed_provenance;

use super::dispatch::{HandlerRun, generic, handler};
use super::instr::{Counters, Handler, Instr};
use super::operands::{Arg, InFrame, PackedSlots, Write, specialise};
use crate::bytecode::{ExternId, FunctionId, MethodId, Slot};
use crate::engine::executable::{LinkedFunction, ResolvedOperand};
use crate::engine::interp::stack::{Link, link_of};
use crate::engine::machine::{Cursor, Machine};
use crate::engine::registers::Registers;
use crate::heap;
use crate::world::LINK;

/// Copies a call's arguments, borrowed.
trait Arguments {
    /// # Safety
    /// The encoding invariant must hold for `at` and this type. `frame` must have room for the `count` arguments.
    unsafe fn copy(at: Registers, machine: &Machine<'_>, count: usize, frame: *mut u64);
}

/// `y` is `COUNT` [`PackedSlots`].
struct Packed<const COUNT: usize>;
/// `y` points at `COUNT` inputs, or at any number if that is 0.
struct Gathered<const COUNT: usize>;

impl<const COUNT: usize> Arguments for Packed<COUNT> {
    #[inline(always)]
    unsafe fn copy(at: Registers, _: &Machine<'_>, _: usize, frame: *mut u64) {
        let args = PackedSlots(at.y());
        for index in 0..COUNT {
            // SAFETY: by the encoding, these are the op's slots, and the caller promises the room.
            unsafe { *frame.add(index) = *args.cell(at, index) };
        }
    }
}

impl<const COUNT: usize> Arguments for Gathered<COUNT> {
    #[inline(always)]
    unsafe fn copy(at: Registers, machine: &Machine<'_>, count: usize, frame: *mut u64) {
        // SAFETY: by the encoding, these are the op's inputs, and the caller promises the room.
        unsafe { machine.bases.at(at).gather(at.inputs(), if COUNT == 0 { count } else { COUNT }, frame) };
    }
}

/// Finds the function that a call enters, and its Self. The function fits the call's arguments and results.
trait Target {
    /// Returns `None` if the call needs the slow path.
    ///
    /// # Safety
    /// The encoding invariant must hold for `at` and this type.
    unsafe fn find<'w>(at: Registers, machine: &Machine<'w>) -> Option<(&'w LinkedFunction, *mut u64)>;

    #[inline(always)]
    fn results(at: Registers) -> *const Slot {
        with_exposed_provenance(at.z() as usize)
    }
}

/// The function `x[1]`, on Self.
struct OwnFunction;
/// The function `x[1]`, on the object `x[0]`.
struct Function<O>(O);
/// The method `x[1]` of the object `x[0]`.
struct Method<O>(O);
/// The delegate in the slots `x`. It has no results, so `z` holds the shape that its function must have.
struct Delegate;

impl Target for OwnFunction {
    #[inline(always)]
    unsafe fn find<'w>(at: Registers, machine: &Machine<'w>) -> Option<(&'w LinkedFunction, *mut u64)> {
        Some((machine.program.executable.functions.get(FunctionId(at.x()[1]))?, at.this.as_ptr()))
    }
}

impl<O: Write> Target for Function<O> {
    #[inline(always)]
    unsafe fn find<'w>(at: Registers, machine: &Machine<'w>) -> Option<(&'w LinkedFunction, *mut u64)> {
        let [object, function] = at.x();
        let callee = machine.program.executable.functions.get(FunctionId(function))?;
        // SAFETY: by the encoding, `x[0]` is the op's receiver.
        Some((callee, machine.vars_of(unsafe { *O::cell(at, object) }, callee.class)?))
    }
}

impl<O: Write> Target for Method<O> {
    #[inline(always)]
    unsafe fn find<'w>(at: Registers, machine: &Machine<'w>) -> Option<(&'w LinkedFunction, *mut u64)> {
        let [object, method] = at.x();
        // SAFETY: by the encoding, `x[0]` is the op's receiver.
        let (function, this) = machine.method_of(unsafe { *O::cell(at, object) }, MethodId(method))?;
        // The verifier gives each of a method's functions the method's signature.
        Some((machine.program.executable.functions.get(function)?, this))
    }
}

impl Target for Delegate {
    #[inline(always)]
    unsafe fn find<'w>(at: Registers, machine: &Machine<'w>) -> Option<(&'w LinkedFunction, *mut u64)> {
        let [object, method] = at.x();
        // SAFETY: by the encoding, `x` is two of the op's slots.
        let (function, this) = unsafe { machine.delegate(*InFrame::cell(at, object), *InFrame::cell(at, method)) }?;
        let callee = machine.program.executable.functions.get(function)?;
        (u64::from(callee.shape) == at.z()).then_some((callee, this))
    }

    #[inline(always)]
    fn results(_: Registers) -> *const Slot {
        std::ptr::null()
    }
}

/// Pushes a frame that takes `size` slots with its link, and has `args` arguments. Returns `None` if that would pass the limit on depth.
///
/// # Safety
/// `at` must be valid, and at a call that was built for `A`, whose result slots are at `results`. The callee must not be wide.
#[inline(always)]
unsafe fn push_frame<A: Arguments>(
    at: Registers,
    machine: &mut Machine<'_>,
    size: usize,
    args: usize,
    results: *const Slot,
) -> Option<*mut u64> {
    machine.depth_left = machine.depth_left.checked_sub(1)?;
    // SAFETY: stack room covers the frame and link of a callee that is not wide, and a call falls through.
    unsafe {
        let frame = at.frame.as_ptr().sub(size);
        A::copy(at, machine, args, frame);
        link_of(frame).write(Link { caller: at.next().cursor(), results });
        Some(frame)
    }
}

handler! {
    /// Calls a simple function on Self. `x` is the distance to it, in bytes, and its frame's size.
    fn call_simple[const ARGS: usize](at, run) {
        let [entry, size] = at.x();
        // SAFETY: by the encoding, `x` describes a function that the verifier has matched to this call and to Self. It has no slot to
        // retain or clear, so with its arguments and link written, its cursor is valid.
        unsafe {
            let Some(frame) = push_frame::<Packed<ARGS>>(at, run.machine, size as usize, ARGS, OwnFunction::results(at)) else {
                return run.slow_path(at);
            };
            let instr = at.ip.as_ptr().byte_offset(entry as i32 as isize);
            run.goto(Cursor { instr, frame, this: at.this.as_ptr() }, Counters::STEP)
        }
    }
}

handler! {
    fn call[T: Target, A: Arguments](at, run) {
        // SAFETY: by the encoding, the instruction was built for these types. The callee fits the call and its Self, and nothing
        // changes before the slow path. A simple callee has no slot to retain or clear.
        unsafe {
            let Some((callee, this)) = T::find(at, run.machine).filter(|(callee, _)| !callee.is_wide()) else {
                return run.slow_path(at);
            };
            let Some(frame) = push_frame::<A>(at, run.machine, callee.slots + LINK, callee.params, T::results(at)) else {
                return run.slow_path(at);
            };
            let instr = run.machine.program.executable.instrs.as_ptr().add(callee.entry);
            if callee.is_simple {
                run.goto(Cursor { instr, frame, this }, Counters::STEP)
            } else {
                enter_owning(instr, frame, this, run.counters, run.machine, callee)
            }
        }
    }
}

/// Retains the arguments of a frame that has just been pushed, clears its other owned slots, and runs its function.
///
/// # Safety
/// The cursor must be at the callee's first instruction, and valid but for that.
#[inline(never)]
unsafe fn enter_owning(
    instr: *const Instr,
    frame: *mut u64,
    this: *mut u64,
    counters: Counters,
    machine: &mut Machine<'_>,
    callee: &LinkedFunction,
) -> Counters {
    // SAFETY: the frame is the callee's, and starts with live arguments. After this, every slot holds a value of its kind.
    unsafe {
        heap::retain_at(frame, callee.owned.get_unchecked(..callee.owned_params));
        for &slot in &callee.cleared {
            frame.add(slot as usize).write_volatile(0);
        }
        HandlerRun { counters, machine }.goto(Cursor { instr, frame, this }, Counters::STEP)
    }
}

handler! {
    /// Calls the host's node `x[0]`, if that is flat, with any result in the slot `x[1]`. `y` and `z` are as for [`generic`].
    fn host_node[const RESULTS: usize](at, run) {
        let ([node, result], decoded, _) = at.operands();
        let program = run.machine.program;
        let Some(flat) = &program.externs[ExternId(node)].flat else {
            // SAFETY: both handlers read the same operands.
            return unsafe { run.tail_call(leaf_host_node::<RESULTS>, at.cursor()) };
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

handler! {
    /// Like [`host_node`], for a node that is not flat but is a leaf.
    #[inline(never)]
    fn leaf_host_node[const RESULTS: usize](at, run) {
        let ([node, result], decoded, _) = at.operands();
        if !run.machine.program.externs[ExternId(node)].is_leaf {
            // SAFETY: `y` and `z` are those of the op's generic instruction.
            return unsafe { run.tail_call(generic, at.cursor()) };
        }
        // SAFETY: by the encoding, `y` is the current op, `x` is its node and result slot, and the op falls through.
        unsafe {
            run.interpret(at, #[inline(always)] |machine| {
                let decoded = &*with_exposed_provenance(decoded as usize);
                machine.call_leaf_node(decoded, ExternId(node), &[Slot(result)][..RESULTS])?;
                machine.at.instr = at.ip.next().as_ptr();
                Ok(())
            })
        }
    }
}

/// The operands of a call. The slices must outlive its instruction.
#[derive(Clone, Copy)]
pub struct CallSpec<'a> {
    /// The arguments, if they are a few slots.
    pub packed: Option<PackedSlots>,
    pub args: &'a [ResolvedOperand],
    pub results: &'a [Slot],
}

impl CallSpec<'_> {
    fn handler<T: Target>(self) -> Option<Handler> {
        match (self.packed, self.args.len()) {
            (Some(_), count) => specialise!(N: one_of(count, [0 1 2 3 4]) => call::<T, Packed<N>>),
            (None, count @ 1..=6) => specialise!(N: one_of(count, [1 2 3 4 5 6]) => call::<T, Gathered<N>>),
            (None, _) => specialise!(=> call::<T, Gathered<0>>),
        }
    }

    fn instr(self, handler: Option<Handler>, x: [u32; 2]) -> Option<Instr> {
        let y = self.packed.map_or(Instr::word_of(self.args), |slots| slots.0);
        Some(Instr { handler: handler?, x, y, z: Instr::word_of(self.results) })
    }
}

impl Instr {
    /// `entry` is the distance in bytes to the callee's first instruction.
    pub(super) fn call_own(id: FunctionId, callee: &LinkedFunction, entry: i32, call: CallSpec<'_>) -> Option<Self> {
        if callee.is_simple && call.packed.is_some() {
            let handler = specialise!(ARGS: one_of(call.args.len(), [0 1 2 3 4]) => call_simple::<ARGS>);
            call.instr(handler, [entry as u32, (callee.slots + LINK) as u32])
        } else {
            call.instr(call.handler::<OwnFunction>(), [0, id.0])
        }
    }

    pub(super) fn call_function(object: Arg, function: FunctionId, call: CallSpec<'_>) -> Option<Self> {
        call.instr(
            specialise!(O: write(object) => try call.handler::<Function<O>>()),
            [object.word() as u32, function.0],
        )
    }

    pub(super) fn call_method(object: Arg, method: MethodId, call: CallSpec<'_>) -> Option<Self> {
        call.instr(specialise!(O: write(object) => try call.handler::<Method<O>>()), [object.word() as u32, method.0])
    }

    pub(super) fn invoke(object: Arg, method: Arg, shape: u32, call: CallSpec<'_>) -> Option<Self> {
        let (Arg::Slot(object), Arg::Slot(method)) = (object, method) else { return None };
        Some(Self { z: shape.into(), ..call.instr(call.handler::<Delegate>(), [object, method])? })
    }

    /// Speeds up the generic instruction of a host node.
    pub(super) fn host_node(self, node: ExternId, results: &[Slot]) -> Option<Self> {
        let handler = specialise!(RESULTS: one_of(results.len(), [0 1]) => host_node::<RESULTS>)?;
        Some(Self { handler, x: [node.0, results.first().map_or(0, |slot| slot.0)], ..self })
    }
}

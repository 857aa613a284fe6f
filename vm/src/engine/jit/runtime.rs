//! The calling convention of native code, and the Rust functions through which it reaches the interpreter. None of them
//! unwinds.
//!
//! # A lent context
//!
//! These functions need a *lent* context: the pointer that [`Context::lend`] returned for the native call that
//! is in progress. The machine's owner is suspended in that call, so the function has the only access to the machine.
#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::bytecode::Op;
use crate::engine::interp::stack::{Link, link_of};
use crate::engine::machine::{Cursor, Machine};
use crate::engine::threaded::Instr;
use crate::fault::{Cause, Stop};
use crate::world::Instance;

/// A compiled function. `this` is the slots of Self, and `depth_left` is how many more calls may nest. `fuel` is what
/// the [`Meter`](crate::heap::Meter) has left above the machine's reserve, or -1 if the meter is negative.
///
/// If the function returns, the result is the remaining fuel. Its outputs are then just below its frame's link, each
/// holding a reference, and its own slots are released.
///
/// Otherwise the result is [`SIDE_EXIT`]. The machine's cursor is then at the op to resume, and each frame that native
/// code made has been given its link.
pub type NativeCode =
    unsafe extern "C" fn(context: *mut Context, frame: *mut u64, this: *mut u64, fuel: i64, depth_left: u64) -> i64;

/// Returned in place of the fuel when the interpreter must take over.
pub const SIDE_EXIT: i64 = -2;

/// # Safety
/// `address` must come from [`Compiler::compile`](super::compiler::Compiler::compile).
#[inline(always)]
pub unsafe fn code_at(address: *mut u8) -> NativeCode {
    // SAFETY: the compiler gives every function this signature, in the platform's C convention.
    unsafe { std::mem::transmute::<*mut u8, NativeCode>(address) }
}

/// The bytes of the host's stack that native calls may take when the host calls a graph.
const OUTER_STACK: usize = 128 << 10;
/// The bytes that they may take for each call from a host node back into a graph.
const INNER_STACK: usize = 4 << 10;

/// The part of a world that native code reads directly.
#[repr(C)]
pub struct Context {
    machine: *mut Machine<'static>,
    /// Native code makes no call while the processor's stack pointer is below this.
    pub stack_limit: usize,
    pub texts: *const u64,
    /// The object table. It moves as it grows, so it is reloaded after anything that may create an object.
    pub instances: *const Instance,
    pub instance_count: usize,
    /// The time of this frame.
    pub time: f64,
    /// The second result of [`create`](super::routines::create).
    pub fuel: i64,
}

impl Context {
    #[inline(always)]
    pub fn new(machine: &Machine<'_>) -> Self {
        let stack_marker = 0_u8;
        let allowance = if machine.state.stack.entries > 1 { INNER_STACK } else { OUTER_STACK };
        let mut context = Self {
            machine: std::ptr::null_mut(),
            stack_limit: (&raw const stack_marker).addr().saturating_sub(allowance),
            texts: machine.state.texts.as_ptr(),
            instances: std::ptr::null(),
            instance_count: 0,
            time: machine.state.clock.time,
            fuel: 0,
        };
        context.reload_instances(machine);
        context
    }

    #[inline(always)]
    pub(super) fn reload_instances(&mut self, machine: &Machine<'_>) {
        let entries = machine.state.objects.instances.entries();
        self.instances = entries.as_ptr();
        self.instance_count = entries.len();
    }

    /// Returns what native code carries on with after an op: the fuel, or [`SIDE_EXIT`] after a fault.
    #[inline(always)]
    pub(super) fn resume(&mut self, machine: &mut Machine<'_>, outcome: Result<(), Stop>) -> i64 {
        self.reload_instances(machine);
        match outcome {
            Ok(()) => machine.fuel(),
            Err(stop) => {
                machine.stop = Some(stop);
                SIDE_EXIT
            }
        }
    }

    /// Lends the machine to native code, for one call.
    #[inline(always)]
    pub fn lend(&mut self, machine: &mut Machine<'_>) -> *mut Self {
        self.machine = std::ptr::from_mut(machine).cast();
        self
    }
}

impl Machine<'_> {
    /// The fuel, in the form that [`NativeCode`] takes. If the interpreter has used some of the reserve, that shrinks.
    #[inline(always)]
    pub(super) fn fuel(&mut self) -> i64 {
        let left = self.state.heap.meter.left();
        if left >= self.reserve {
            return left - self.reserve;
        }
        std::hint::cold_path();
        self.reserve = left.max(0);
        if left < 0 { -1 } else { 0 }
    }

    /// Sets the meter from the fuel that native code has left.
    #[inline(always)]
    pub(super) fn set_fuel(&mut self, fuel: i64) {
        self.state.heap.meter.set(fuel + self.reserve);
    }

    /// Turns a panic into a fault, and keeps it for the host. The host's own panics are caught nearer to it, so this is for a
    /// bug in a library node.
    #[inline(always)]
    pub(super) fn catching_panics(&mut self, run: impl FnOnce(&mut Self) -> Result<(), Stop>) -> Result<(), Stop> {
        catch_unwind(AssertUnwindSafe(|| run(self))).unwrap_or_else(|panic| {
            self.state.keep_panic(panic);
            Err(Cause::Message("a node panicked".to_owned()).into())
        })
    }
}

/// # Safety
/// `context` must be lent, and the references must not outlive the runtime function that asks for them.
#[inline(always)]
pub(super) unsafe fn borrow<'a>(context: *mut Context) -> (&'a mut Context, &'a mut Machine<'static>) {
    // SAFETY: a lent context and its machine are alive and distinct, and their owner is suspended in native code.
    unsafe { (&mut *context, &mut *(*context).machine) }
}

/// Declares functions that start by copying the state of native code into the machine, as the interpreter would have it
/// before the op at `instr`.
macro_rules! at_an_op {
    ($($(#[$doc:meta])* fn $name:ident($context:pat, $machine:ident) $body:block)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// `context` must be lent, and `instr` must be an op of the function whose frame and Self are given. If the
        /// interpreter is to run that op, the frame must hold its inputs.
        pub unsafe extern "C" fn $name(
            context: *mut Context,
            frame: *mut u64,
            this: *mut u64,
            fuel: i64,
            depth_left: u64,
            instr: *const Instr,
        ) -> i64 {
            // SAFETY: the context is lent.
            let ($context, $machine) = unsafe { borrow(context) };
            $machine.at = Cursor { instr, frame, this };
            $machine.depth_left = depth_left as u32;
            $machine.set_fuel(fuel);
            $body
        }
    )*};
}

at_an_op! {
    /// Interprets one op, which must neither jump nor push a frame. Returns the fuel, or [`SIDE_EXIT`] after a fault.
    fn slow_path(context, machine) {
        // SAFETY: the cursor is at an op of its frame's function, and that op's inputs are in the frame.
        let outcome = machine.catching_panics(|machine| unsafe { machine.step() });
        context.resume(machine, outcome)
    }

    /// Starts a side exit, at an op that has had no effect yet.
    fn side_exit(_, machine) {
        SIDE_EXIT
    }
}

/// Puts the cursor at an op whose routine has faulted. The meter stays as that routine left it.
///
/// # Safety
/// As for [`side_exit`].
pub unsafe extern "C" fn faulted(
    context: *mut Context,
    frame: *mut u64,
    this: *mut u64,
    _: i64,
    depth_left: u64,
    instr: *const Instr,
) -> i64 {
    // SAFETY: the caller's promise is the same.
    unsafe {
        let (_, machine) = borrow(context);
        let fuel = machine.state.heap.meter.left().saturating_sub(machine.reserve);
        side_exit(context, frame, this, fuel, depth_left, instr)
    }
}

/// Writes the link of a callee that has taken a side exit, so that the interpreter can return from it. A native call
/// that returns normally needs no link.
///
/// # Safety
/// `context` must be lent. `instr` must be the call, in the function whose frame and Self are given, and `callee` must
/// be the frame that the call made.
pub unsafe extern "C" fn link_frame(
    context: *mut Context,
    frame: *mut u64,
    this: *mut u64,
    instr: *const Instr,
    callee: *mut u64,
) -> i64 {
    // SAFETY: the context is lent, and `instr` is one of its program's instructions.
    let op = unsafe { &*borrow(context).1.decoded_at(instr).op };
    let results = match op {
        Op::Call { results, .. } => &**results,
        _ => &[],
    };
    // SAFETY: the verifier lets no function end with a call, and `CallTarget::frame_bytes` left room for the link.
    unsafe {
        let caller = Cursor { instr: instr.add(1), frame, this };
        link_of(callee).write(Link { caller, results: results.as_ptr() });
    }
    SIDE_EXIT
}

//! The state of a running call, and the loop that runs one entry.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};

use super::executable::DecodedOp;
use super::host_state::HostState;
use super::inputs::OperandBases;
use super::linked::Linked;
use super::registers::CurrentOp;
use super::threaded::{self, Instr};
use crate::bytecode::{FunctionId, Kind, Label};
use crate::fault::{Report, Stop};
use crate::spans::span;
use crate::world::{Position, StackTop, State};

/// A world, while it runs.
pub struct Machine<'w> {
    /// Invariant: `state` was made for this program, so neither field may be replaced.
    pub(super) program: &'w Linked,
    pub(super) state: &'w mut State,
    pub(super) host: HostState<'w>,
    /// Invariant: this is always at one of the program's instructions. Outside any call, that is the first, which halts.
    pub(super) at: Cursor,
    /// How many more calls may nest.
    pub(super) depth_left: u32,
    /// The fault that stopped the threaded handlers or native code, which cannot return it.
    pub(super) stop: Option<Stop>,
    pub(super) bases: OperandBases,
    /// The fuel that is kept from native code, so that it takes a side exit where a [burst](super::profiling) is due.
    #[cfg(feature = "jit")]
    pub(super) reserve: i64,
}

/// A machine that has no call in progress, so that an entry can start on it. The code of an op never has one.
///
/// Invariant: the cursor is outside any call. Only `unsafe` methods move it, and each entry puts it back.
#[repr(transparent)]
pub struct IdleMachine<'w>(Machine<'w>);

impl<'w> Deref for IdleMachine<'w> {
    type Target = Machine<'w>;

    #[inline(always)]
    fn deref(&self) -> &Machine<'w> {
        &self.0
    }
}

impl DerefMut for IdleMachine<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// The position of a call, as it is stored in the machine and in each frame's link. The interpreter reads through it with
/// [`Registers`](super::registers::Registers).
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Cursor {
    pub(super) instr: *const Instr,
    /// The first slot of the call's frame.
    pub(super) frame: *mut u64,
    /// The first slot of Self.
    pub(super) this: *mut u64,
}

/// How an entry ended. A fault has been sent to the world's output already.
pub type Outcome<T = ()> = Result<T, Box<Report>>;

impl<'w> Machine<'w> {
    /// # Panics
    /// If the world was not made for this program.
    #[inline]
    pub fn new(program: &'w Linked, state: &'w mut State, host: HostState<'w>) -> Self {
        state.objects.check_program(program);
        // SAFETY: that was just checked.
        unsafe { Self::new_unchecked(program, state, host) }
    }

    /// Like [`Machine::new`], for a host's calls, which can take only a few nanoseconds in all.
    ///
    /// # Safety
    /// The world must have been made for this program.
    #[inline]
    pub unsafe fn new_unchecked(program: &'w Linked, state: &'w mut State, host: HostState<'w>) -> Self {
        if cfg!(debug_assertions) {
            state.objects.check_program(program);
        }
        let StackTop { frame, depth_left } = state.stack.top;
        let at = Cursor { instr: program.executable.instrs.as_ptr(), frame, this: std::ptr::null_mut() };
        let bases = OperandBases::new(&state.texts, &program.executable.constants);
        Self {
            program,
            state,
            host,
            at,
            depth_left,
            stop: None,
            bases,
            #[cfg(feature = "jit")]
            reserve: 0,
        }
    }

    /// Proves that no call is in progress. For a new machine, the check is optimised away.
    ///
    /// # Panics
    /// If a call is in progress.
    #[inline(always)]
    pub fn as_idle(&mut self) -> &mut IdleMachine<'w> {
        assert!(self.is_outside(), "an entry cannot start in the middle of a call");
        // SAFETY: `IdleMachine` is a transparent wrapper, and its invariant was just checked.
        unsafe { &mut *std::ptr::from_mut(self).cast() }
    }

    /// Runs a function to its end, and lends its outputs to `take`.
    ///
    /// # Safety
    /// The cursor must be outside any call. `this` must be an instance of the function's class, if it has one. `args` must
    /// be values of its parameters.
    #[inline(always)]
    pub unsafe fn enter<T>(
        &mut self,
        function: FunctionId,
        this: *mut u64,
        args: &[u64],
        take: impl FnOnce(&State, &[u64]) -> T,
    ) -> Outcome<T> {
        debug_assert!(self.is_outside());
        let kinds = &self.program.executable.functions[function].output_kinds;
        // Volatile, because one wide read of pointers that were just stored one by one stalls the processor.
        // SAFETY: this reads a field of `self`.
        let outside = Cursor { frame: unsafe { (&raw const self.at.frame).read_volatile() }, ..self.at };
        // SAFETY: stack room covers an entry's outputs.
        let outputs = unsafe { self.reserve(kinds.len()) };
        // SAFETY: the caller vouches for `this` and `args`, and pushing the frame makes the cursor valid for `run`.
        let outcome = unsafe { self.call_as_entry(function, this, args, |machine| machine.run(function)) };
        // SAFETY: these are the slots that were reserved above, which the call no longer uses.
        let outputs = unsafe { std::slice::from_raw_parts(outputs, kinds.len()) };
        let outcome = outcome.map(|()| take(self.state, outputs));
        for (&output, &kind) in outputs.iter().zip(kinds) {
            if kind != Kind::Plain {
                // SAFETY: the slot is still zero, or holds the reference that `Return` stored there.
                unsafe { self.state.heap.release(output) };
            }
        }
        self.at = outside;
        outcome
    }

    /// Continues a call that the lanes began, from the op at `label`. `inspect` sees each op before it runs, until it
    /// returns false.
    ///
    /// # Safety
    /// The function must have no outputs, and `this` must be an instance of its class. `label` must be one of its ops.
    /// `slots` must be its whole frame, with zero in each slot that is not plain.
    pub unsafe fn resume(
        &mut self,
        function: FunctionId,
        label: Label,
        this: *mut u64,
        slots: &[u64],
        mut inspect: impl FnMut(CurrentOp<'_, 'w>) -> bool,
    ) -> Outcome {
        let outer = self.publish(|_| Position::in_entry(function));
        // SAFETY: the closure runs with a valid cursor at the function's first op, and `label` is inside that function. Each
        // step keeps the cursor valid until the call returns, and only the halt instruction has no op.
        let run = |machine: &mut Self| unsafe {
            machine.at.instr = machine.at.instr.add(label.0 as usize);
            while !machine.is_outside() && inspect(CurrentOp::new(machine)) {
                machine.marked(machine.at.instr, |machine| machine.step())?;
            }
            machine.run(function)
        };
        // SAFETY: the caller vouches for `this` and the slots, and zero is a value of every kind.
        let outcome = unsafe { self.call_as_entry(function, this, slots, run) };
        self.publish(|_| outer);
        outcome
    }

    /// Pushes a function's frame as the first of a new entry, and calls `run` with the cursor at its first op.
    ///
    /// # Safety
    /// `this` must suit the function, and `args` must be values of the first slots of its frame, parameters included. Slots
    /// for its outputs must have been [reserved](Machine::reserve).
    #[inline(always)]
    unsafe fn call_as_entry(
        &mut self,
        function: FunctionId,
        this: *mut u64,
        args: &[u64],
        run: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Outcome {
        let executable = &self.program.executable;
        let callee = &executable.functions[function];
        debug_assert!(args.len() <= callee.slots);
        // SAFETY: `frame_for` gives room for the callee's slots, the arguments among them. The call returns to the halt
        // instruction, with its outputs in the reserved slots, and `run` leaves the cursor at any op that faults.
        unsafe {
            self.as_entry(
                #[inline(always)]
                |machine| {
                    let frame = machine.frame_for(callee)?;
                    for (slot, &arg) in args.iter().enumerate() {
                        *frame.add(slot) = arg;
                    }
                    machine.push(callee, frame, this, executable.instrs.as_ptr(), executable.first_slots.as_ptr())?;
                    run(machine)
                },
            )
        }
    }

    /// Calls `run` with the bookkeeping of one entry around it, and unwinds the entry after a fault.
    ///
    /// # Safety
    /// `run` must leave the cursor outside any call. If it fails, it may leave the cursor valid instead.
    #[inline(always)]
    pub(super) unsafe fn as_entry(&mut self, run: impl FnOnce(&mut Self) -> Result<(), Stop>) -> Outcome {
        let in_transition = self.state.in_transition.len();
        self.state.begin_request();
        self.state.stack.entries += 1;
        // SAFETY: the caller promises the cursor that `unwind` needs.
        let outcome = run(self).map_err(|stop| unsafe { self.unwind(&stop) });
        // The verifier does not check that bytecode ends every loan that it begins.
        if self.state.heap.has_loans() {
            self.state.heap.cancel_loans(self.state.stack.entries);
        }
        if self.state.in_transition.len() > in_transition {
            self.finish_transitions(in_transition);
        }
        self.state.stack.entries -= 1;
        outcome
    }

    /// Runs until the entry's first call, which is of the function `entry`, returns.
    ///
    /// # Safety
    /// The cursor must be valid, or outside any call.
    #[inline(always)]
    pub(super) unsafe fn run(&mut self, entry: FunctionId) -> Result<(), Stop> {
        span!(DEBUG, "event", name = self.program.code.functions[entry].name);
        if self.state.publisher.is_some() {
            // SAFETY: the caller's promise is the same.
            return unsafe { self.run_profiled(entry) };
        }
        #[cfg(feature = "jit")]
        if let Some(jit) = self.jit() {
            // SAFETY: the caller vouches for the cursor, and this is the program's own native tier.
            return unsafe { self.run_with(jit) };
        }
        while !self.is_outside() {
            // SAFETY: the cursor is inside a call, so it is valid.
            unsafe { self.advance() }?;
        }
        Ok(())
    }

    /// Interprets one run of handlers, or else one op. Returns a lower bound on the jumps, calls and returns that it made.
    ///
    /// # Safety
    /// The cursor must be valid.
    #[inline(always)]
    pub(super) unsafe fn advance(&mut self) -> Result<u32, Stop> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.advance_at_most(u64::MAX) }
    }

    /// Like [`Machine::advance`], with no more than this many jumps, calls and returns, or else one.
    ///
    /// # Safety
    /// The cursor must be valid.
    #[inline(always)]
    pub(super) unsafe fn advance_at_most(&mut self, dispatches: u64) -> Result<u32, Stop> {
        // A run of handlers is charged only at its end. So the last of the fuel is spent one op at a time, and the fault is at
        // the very jump or call that passes the limit.
        if threaded::HAS_THREADED_HANDLERS && self.state.heap.meter.left() > threaded::MAX_FUEL_PER_RUN {
            // SAFETY: the caller promises a valid cursor.
            unsafe { self.run_handlers(dispatches) }
        } else {
            // SAFETY: the caller promises a valid cursor.
            unsafe { self.step() }.map(|()| 0)
        }
    }

    /// Whether the entry has no call in progress.
    #[inline(always)]
    pub(super) fn is_outside(&self) -> bool {
        self.at.instr == self.program.executable.instrs.as_ptr()
    }

    /// The op at the cursor.
    #[inline(always)]
    pub(super) fn decoded(&self) -> &'w DecodedOp {
        // SAFETY: a machine's cursor is always at one of its program's instructions.
        unsafe { self.decoded_at(self.at.instr) }
    }

    /// # Safety
    /// `instr` must be one of the program's instructions.
    #[inline(always)]
    pub(super) unsafe fn decoded_at(&self, instr: *const Instr) -> &'w DecodedOp {
        let executable = &self.program.executable;
        debug_assert!(executable.instrs.as_ptr_range().contains(&instr));
        // SAFETY: `instr` points into `instrs`, and `decoded` has one item for each of those.
        unsafe { executable.decoded.get_unchecked(instr.offset_from_unsigned(executable.instrs.as_ptr())) }
    }
}

//! The state of a running call, and the loop that runs one entry from outside.

use super::executable::DecodedOp;
use super::host_state::HostState;
use super::linked::Linked;
use super::threaded::{self, Instr};
use crate::bytecode::{FunctionId, Kind, Label, Op, Operand};
use crate::fault::{Report, Stop};
use crate::world::{StackTop, State};

/// A world, while it runs.
pub struct Machine<'w> {
    pub program: &'w Linked,
    pub state: &'w mut State,
    /// The state that the host has lent, or null.
    pub(super) host: HostState<'w>,
    pub(super) at: Cursor,
    /// How many more calls may nest.
    pub(super) depth_left: u32,
    /// Why the threaded handlers stopped, if it was a fault.
    pub(super) stop: Option<Stop>,
}

/// Where a call has got to.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Cursor {
    pub(super) instr: *const Instr,
    /// Its first slot.
    pub(super) frame: *mut u64,
    /// The slots of Self.
    pub(super) this: *mut u64,
}

/// How an entry from outside ended. A fault has been sent to the world's output already.
pub type Outcome<T = ()> = Result<T, Box<Report>>;

impl<'w> Machine<'w> {
    #[inline]
    pub fn new(program: &'w Linked, state: &'w mut State, host: HostState<'w>) -> Self {
        let StackTop { frame, depth_left } = state.stack.top;
        let at = Cursor { instr: program.executable.instrs.as_ptr(), frame, this: std::ptr::null_mut() };
        Self { program, state, host, at, depth_left, stop: None }
    }

    /// Runs a function to its end, and lends its outputs to `take`.
    ///
    /// # Safety
    /// `this` is an instance of the function's class, if it has one, and the arguments are its parameters' slots.
    #[inline]
    pub unsafe fn enter<T>(
        &mut self,
        function: FunctionId,
        this: *mut u64,
        args: &[u64],
        take: impl FnOnce(&State, &[u64]) -> T,
    ) -> Outcome<T> {
        let kinds = &self.program.executable.functions[function].output_kinds;
        let (outside, outputs) = (self.at, self.reserve(kinds.len()));
        let outcome = self.entry(function, this, args, |machine| machine.run());
        let outputs = std::slice::from_raw_parts(outputs, kinds.len());
        let outcome = outcome.map(|()| take(self.state, outputs));
        for (&output, _) in outputs.iter().zip(kinds).filter(|(_, kind)| **kind != Kind::Plain) {
            self.state.heap.release(output);
        }
        self.at = outside;
        outcome
    }

    /// Goes on with a call that the lanes began, from this op and with these plain slots. Until `watch` returns false, it
    /// is shown each op before that runs.
    ///
    /// # Safety
    /// As for [`Machine::enter`], of a function with no outputs. The slots are its whole frame, with zeros where not plain.
    pub unsafe fn resume(
        &mut self,
        function: FunctionId,
        label: Label,
        this: *mut u64,
        slots: &[u64],
        mut watch: impl FnMut(&Self, &Op) -> bool,
    ) -> Outcome {
        self.entry(function, this, slots, |machine| {
            machine.at.instr = machine.at.instr.add(label.0 as usize);
            while !machine.is_outside() && watch(machine, &*machine.decoded().op) {
                machine.step()?;
            }
            machine.run()
        })
    }

    #[inline(always)]
    unsafe fn entry(
        &mut self,
        function: FunctionId,
        this: *mut u64,
        args: &[u64],
        run: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Outcome {
        let executable = &self.program.executable;
        let routine = &executable.functions[function];
        self.as_entry(
            #[inline(always)]
            |machine| {
                let frame = machine.frame_for(routine)?;
                args.iter().enumerate().for_each(|(slot, &arg)| *frame.add(slot) = arg);
                machine.push(routine, frame, this, executable.instrs.as_ptr(), executable.first_slots.as_ptr())?;
                run(machine)
            },
        )
    }

    /// Does the work of one entry from outside, and abandons it after a fault.
    #[inline(always)]
    pub(super) unsafe fn as_entry(&mut self, run: impl FnOnce(&mut Self) -> Result<(), Stop>) -> Outcome {
        let in_transition = self.state.in_transition.len();
        self.state.begin_request();
        self.state.stack.entries += 1;
        let outcome = run(self).map_err(|stop| self.abandon(&stop));
        // Bytecode need not give back all that it lends.
        if self.state.heap.has_loans() {
            self.state.heap.cancel_loans(self.state.stack.entries);
        }
        if self.state.in_transition.len() > in_transition {
            self.finish_transitions(in_transition);
        }
        self.state.stack.entries -= 1;
        outcome
    }

    /// Runs until the entry's first call returns.
    #[inline(always)]
    pub(super) unsafe fn run(&mut self) -> Result<(), Stop> {
        #[cfg(feature = "jit")]
        if let Some(jit) = self.program.jit.get() {
            return self.run_with(jit);
        }
        while !self.is_outside() {
            self.advance()?;
        }
        Ok(())
    }

    /// Interprets for a short while, and says how many jumps, calls and returns that was at least.
    #[inline(always)]
    pub(super) unsafe fn advance(&mut self) -> Result<u32, Stop> {
        // The last few steps are taken one at a time, so that the limit trips at the jump or call that passes it.
        if threaded::HAS_THREADED_HANDLERS && self.state.heap.meter.left() > threaded::BURST {
            self.burst()
        } else {
            self.step().map(|()| 0)
        }
    }

    #[inline(always)]
    pub(super) fn is_outside(&self) -> bool {
        self.at.instr == self.program.executable.instrs.as_ptr()
    }

    /// The op at the cursor.
    #[inline(always)]
    pub(super) unsafe fn decoded(&self) -> &'w DecodedOp {
        self.decoded_at(self.at.instr)
    }

    #[inline(always)]
    pub(super) unsafe fn decoded_at(&self, instr: *const Instr) -> &'w DecodedOp {
        let executable = &self.program.executable;
        executable.decoded.get_unchecked(instr.offset_from_unsigned(executable.instrs.as_ptr()))
    }

    /// The value of an operand of the op at the cursor, borrowed.
    ///
    /// # Safety
    /// The operand is one of that op's.
    #[inline]
    pub unsafe fn read(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Slot(slot) => *self.at.frame.add(slot.0 as usize),
            Operand::Var(var) => *self.at.this.add(self.program.layout.offset(var)),
            Operand::Constant(bits) => bits,
            Operand::Text(text) => self.state.texts[text.0 as usize],
        }
    }
}

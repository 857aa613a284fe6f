//! A call that is known to fit its function, so that the scheduler can make it in safe code.
#![allow(unsafe_code)]

use super::machine::IdleMachine;
use crate::bytecode::{FunctionId, MethodId};
use crate::world::{Handle, State, Ticker};

/// An entry that is ready to run.
///
/// Invariant: `this` and `args` are what [`enter`](super::Machine::enter) requires for `function`. The machine stays borrowed, so nothing
/// can free the instance in the meantime.
pub struct PreparedCall<'a, 'w> {
    machine: &'a mut IdleMachine<'w>,
    function: FunctionId,
    this: *mut u64,
    args: &'a [u64],
}

impl<'a, 'w> PreparedCall<'a, 'w> {
    /// # Safety
    /// As for [`enter`](super::Machine::enter), for all of `'a`.
    #[inline(always)]
    pub(super) unsafe fn new(
        machine: &'a mut IdleMachine<'w>,
        function: FunctionId,
        this: *mut u64,
        args: &'a [u64],
    ) -> Self {
        Self { machine, function, this, args }
    }

    /// A call of a method, if the object is alive and has a body for it that takes exactly `args.len()` plain slots.
    #[inline(always)]
    pub fn of_method(
        machine: &'a mut IdleMachine<'w>,
        object: Handle,
        method: MethodId,
        args: &'a [u64],
    ) -> Option<Self> {
        let (function, this) = machine.delegate(object, method.value())?;
        if machine.program.executable.functions[function].plain_params != Some(args.len()) {
            return None;
        }
        // SAFETY: the function is the object's own, and any bits suit a plain parameter.
        Some(unsafe { Self::new(machine, function, this, args) })
    }

    /// Begins an actor's turn. Returns the call of its `Tick`, unless it is dead or its tick is disabled.
    #[inline(always)]
    pub fn of_turn(machine: &'a mut IdleMachine<'w>, ticker: Ticker, delta: &'a [u64; 1]) -> Option<Self> {
        let this = machine.state.begin_turn(ticker)?.as_ptr();
        // Safe code can make a ticker of any class, so this asks the instance.
        let class = machine.state.objects.get(ticker.handle)?.class;
        let function = machine.program.layout.classes[class].tick?;
        // SAFETY: the function is the actor's own, and the verifier gives `Tick` one plain parameter.
        Some(unsafe { Self::new(machine, function, this, delta) })
    }

    /// Runs the call, charges it to the budget, and lends its outputs to `take`. Returns `None` after a fault, or if the
    /// budget was spent already, in which case nothing runs.
    #[inline(always)]
    pub fn run<T>(self, take: impl FnOnce(&State, &[u64]) -> T) -> Option<T> {
        let Self { machine, function, this, args } = self;
        if machine.is_budget_spent() {
            return None;
        }
        // SAFETY: this is the type's invariant.
        let outcome = unsafe { machine.enter(function, this, args, take) };
        machine.pay_for_entry(function, outcome.is_err());
        outcome.ok()
    }
}

impl IdleMachine<'_> {
    /// Resumes the next of the listed waits. Returns false if there is none.
    #[inline(always)]
    pub fn resume_next_wait(&mut self) -> bool {
        let State { waits, objects, heap, .. } = &mut *self.state;
        let Some((entry, this)) = waits.finish_next(objects, heap.memory_mut()) else { return false };
        let outputs = self.state.take_resumption(entry.order);
        let args = outputs.as_ref().map_or(&[][..], |outputs| outputs.slots());
        let program = self.program;
        let resume = program.code.waits[entry.payload.wait()].resume;
        // SAFETY: the object has the wait's field, so it is of the class that the verifier requires of `resume`'s Self. That
        // function has parameters only if a host node started the wait, and then the ticket has queued them.
        unsafe { PreparedCall::new(self, resume, this, args) }.run(|_, _| ());
        if let Some(outputs) = outputs {
            self.state.release_outputs(program, outputs);
        }
        true
    }
}

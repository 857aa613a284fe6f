//! Calls from graphs to their host: its nodes, and its listeners on dispatchers.
#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::bytecode::{ExternId, Slot, Type, TypeId, WaitId, WaitRules};
use crate::engine::executable::DecodedOp;
use crate::engine::host_node::{ErasedFlat, HostCall, HostCallParts, failed};
use crate::engine::host_state::HostState;
use crate::engine::machine::Machine;
use crate::fault::{Cause, Stop};
use crate::spans::span;
use crate::world::{Handle, LentHost, Reader, StackTop, Stale, State, Waiter};

impl Machine<'_> {
    /// Runs [`Op::Host`](crate::bytecode::Op::Host), and moves on.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline(always)]
    pub(in crate::engine) unsafe fn call_host_node(
        &mut self,
        decoded: &DecodedOp,
        node: ExternId,
        wait: Option<WaitId>,
        results: &[Slot],
    ) -> Result<(), Stop> {
        // SAFETY: all of these are the current op's, and `Host` falls through.
        unsafe {
            let linked = &self.program.externs[node];
            match &linked.flat {
                Some(flat) => self.call_flat_node(decoded, flat, results)?,
                None if linked.is_leaf => self.call_leaf_node(decoded, node, results)?,
                None => self.retain_and_call_node(decoded, node, wait, results)?,
            }
            self.next_op();
        }
        Ok(())
    }

    /// Calls a node whose pins are all plain, with one row of slots for both its inputs and its outputs.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline(always)]
    pub(in crate::engine) unsafe fn call_flat_node(
        &mut self,
        decoded: &DecodedOp,
        node: &ErasedFlat,
        results: &[Slot],
    ) -> Result<(), Stop> {
        let program = self.program;
        let inputs = decoded.inputs.len();
        let width = inputs.max(results.len());
        // SAFETY: stack room covers the op's inputs and results. A flat node never calls back, so nothing else uses them.
        let slots = unsafe {
            self.zeroed_below(0, width - inputs);
            self.gather(decoded, 0, self.below(width));
            std::slice::from_raw_parts_mut(self.below(width), width)
        };
        self.in_host(|state, host| node(program, state, host, slots))?;
        for (&result, output) in results.iter().zip(slots) {
            // SAFETY: the results are the current op's, and those of a flat node are plain.
            unsafe { *self.plain_slot(result) = *output };
        }
        Ok(())
    }

    /// Calls a node that cannot reach the world, and so can borrow its inputs from the slots and variables that own them.
    ///
    /// # Safety
    /// The arguments must be of the current op, and the node must be a [leaf](crate::engine::host_node::LinkedExtern::is_leaf).
    #[inline(always)]
    pub(in crate::engine) unsafe fn call_leaf_node(
        &mut self,
        decoded: &DecodedOp,
        node: ExternId,
        results: &[Slot],
    ) -> Result<(), Stop> {
        let program = self.program;
        let linked = &program.externs[node];
        // SAFETY: `decoded` is the current op.
        let inputs = unsafe { self.inputs(decoded) };
        if linked.class.is_some_and(|class| self.cast(inputs[0], class) == 0) {
            // SAFETY: all of these are the current op's.
            return unsafe { self.retain_and_call_node(decoded, node, None, results) };
        }
        // SAFETY: stack room covers an op's inputs and results together.
        let outputs = unsafe { self.zeroed_below(inputs.len(), results.len()) };
        let outcome = self.in_host(|state, host| {
            let input_types = &*linked.input_types;
            let output_types = &*linked.output_types;
            let parts =
                HostCallParts { program, state, host, node, this: 0, input_types, inputs, output_types, outputs };
            // SAFETY: the op is verified against the node's types, and its outputs were zeroed. A leaf changes no slot or
            // variable, so those keep the inputs alive.
            (linked.run)(unsafe { HostCall::new(parts) })
        });
        // SAFETY: the node has left zero or an owned value of its kind in each output.
        unsafe { self.deliver(outputs, &linked.output_kinds, results, outcome) }
    }

    /// Calls a node with its inputs retained, since the host may overwrite the variables that own them.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline(never)]
    unsafe fn retain_and_call_node(
        &mut self,
        decoded: &DecodedOp,
        node: ExternId,
        wait: Option<WaitId>,
        results: &[Slot],
    ) -> Result<(), Stop> {
        // SAFETY: all of these are the current op's. Any call back into graphs starts below the inputs, so they survive it.
        unsafe {
            let inputs = self.inputs(decoded);
            self.with_retained_inputs(decoded, inputs, |machine| {
                machine.call_node(decoded, inputs, node, wait, results)
            })
        }
    }

    /// # Safety
    /// The arguments must be of the current op, and `inputs` must be retained and at the top of the scratch area.
    #[inline(always)]
    unsafe fn call_node(
        &mut self,
        decoded: &DecodedOp,
        mut inputs: &[u64],
        node: ExternId,
        wait: Option<WaitId>,
        results: &[Slot],
    ) -> Result<(), Stop> {
        let program = self.program;
        let declared = &program.code.externs[node];
        let linked = &program.externs[node];
        if declared.class.is_some_and(|class| self.cast(inputs[0], class) == 0) {
            if let Some(wait) = wait.filter(|_| declared.rules.target_lost.is_some()) {
                // SAFETY: the wait is the current op's.
                return unsafe { self.wait_without_target(wait, &declared.rules) };
            }
            self.warn(format!("cannot use `{}` of None", declared.name))?;
            // SAFETY: the results are verified against the node's outputs.
            unsafe { self.write_defaults(linked.output_types.iter().copied(), results) };
            return Ok(());
        }
        if declared.calls_back {
            self.state.heap.recall_from_instances()?;
        }
        if let Some(wait) = wait {
            // SAFETY: the wait is the current op's.
            let Some(waiter) = (unsafe { self.host_waiter(wait, &declared.rules) }) else { return Ok(()) };
            let first = self.below(inputs.len() + 1);
            let target = if declared.class.is_some() { inputs[0] } else { 0 };
            let ticket = self.state.open_ticket(waiter, target)?;
            if ticket == 0 {
                self.state.note_dead_waiter(program, waiter, target);
            }
            // SAFETY: stack room includes a slot for a ticket, which lies just before the inputs.
            unsafe {
                *first = ticket;
                inputs = std::slice::from_raw_parts(first, inputs.len() + 1);
            }
        }
        // SAFETY: stack room covers an op's ticket, inputs and results together.
        let outputs = unsafe { self.zeroed_below(inputs.len(), results.len()) };
        // SAFETY: `decoded` is the current op.
        let this = unsafe { self.this_or_none(decoded) };
        // Any entry that the node makes starts below its outputs.
        let top = StackTop { frame: outputs.as_mut_ptr(), depth_left: self.depth_left };
        let outer = std::mem::replace(&mut self.state.stack.top, top);
        let crossing = self.state.leave_mod(program);
        let mut outcome = self.in_host(|state, host| {
            let input_types = &*linked.input_types;
            let output_types = &*linked.output_types;
            let parts = HostCallParts { program, state, host, node, this, input_types, inputs, output_types, outputs };
            // SAFETY: the op is verified against the node's types. Its inputs are retained, and its outputs were zeroed.
            (linked.run)(unsafe { HostCall::new(parts) })
        });
        self.state.stack.top = outer;
        if let Some(crossing) = crossing {
            outcome = self.return_to_mod(crossing).and(outcome);
        }
        if let (Some(wait), Err(_)) = (wait, &outcome) {
            // SAFETY: the wait is the current op's.
            unsafe { self.cancel_wait(wait, Stale::Failed) };
        }
        // SAFETY: the node has left zero or an owned value of its kind in each output.
        unsafe { self.deliver(outputs, &linked.output_kinds, results, outcome) }
    }

    /// Self as a waiter at a host's node, unless it is waiting there already and the node does not restart. The host hears of
    /// all stale tickets first, so that it never stops the work of the new ticket for an old one.
    ///
    /// # Safety
    /// The wait must be the current op's.
    unsafe fn host_waiter(&mut self, wait: WaitId, rules: &WaitRules) -> Option<Waiter> {
        if rules.restarts {
            // SAFETY: the caller promises that the wait is the current op's.
            unsafe { self.cancel_wait(wait, Stale::Restarted) };
        }
        self.host.tell_of_stale(self.state);
        // SAFETY: likewise.
        unsafe { self.waiter(wait, false) }
    }

    /// Starts a wait that goes straight to its exit for a lost target. The host never gets its ticket.
    ///
    /// # Safety
    /// The wait must be the current op's.
    #[cold]
    unsafe fn wait_without_target(&mut self, wait: WaitId, rules: &WaitRules) -> Result<(), Stop> {
        // SAFETY: the caller promises that the wait is the current op's.
        if let Some(waiter) = unsafe { self.host_waiter(wait, rules) } {
            let ticket = self.state.open_ticket(waiter, 0)?;
            self.state.lose_target(self.program, ticket, self.state.clock.time);
        }
        Ok(())
    }

    /// Calls the host's closure that a delegate with this tag stands for.
    ///
    /// # Safety
    /// `args` must be live values of the parameters of the type `delegate`.
    #[inline(never)]
    pub(in crate::engine) unsafe fn call_listener(
        &mut self,
        object: Handle,
        tag: u64,
        delegate: TypeId,
        args: &[u64],
    ) -> Result<(), Stop> {
        let program = self.program;
        let Type::Delegate(params) = &program.code.types[delegate] else { return Ok(()) };
        let listener = self.state.listeners.get(object, tag).filter(|listener| listener.delegate == delegate);
        let Some(call) = listener.map(|listener| listener.call.clone()) else { return Ok(()) };
        // A panic is caught while the lock is held, so it poisons nothing.
        let Ok(mut call) = call.lock() else { return Ok(()) };
        self.in_host(|state, host| {
            // SAFETY: the caller promises that `args` are values of `params`.
            let mut args = unsafe { Reader::new(program, state, params, args) };
            call(host, &mut args).map_err(failed)
        })
    }

    /// Runs the host's code. A panic is kept for later, and meanwhile unwinds the graph's calls as a fault.
    #[inline(always)]
    pub(super) fn in_host(
        &mut self,
        run: impl FnOnce(&mut State, LentHost<'_>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if self.host.as_ptr().is_null() {
            return Err(fault("a constant cannot call the host"));
        }
        // SAFETY: this is the state that was lent to this world, and `run` gives it to one of the world's closures.
        let lend = |host: HostState<'_>| unsafe { LentHost::new(host.as_ptr()) };
        span!(TRACE, "host", node = self.host_node_name());
        let outcome = self.marked(
            self.at.instr,
            #[inline(always)]
            |machine| catch_unwind(AssertUnwindSafe(|| run(machine.state, lend(machine.host)))),
        );
        outcome.unwrap_or_else(|panic| {
            self.state.keep_panic(panic);
            Err(fault("the host panicked"))
        })
    }

    /// The host's node that the current op calls. There is none for a listener or a hook.
    #[cfg(feature = "tracing")]
    fn host_node_name(&self) -> Option<&str> {
        if self.is_outside() {
            return None;
        }
        let (code, decoded) = (&self.program.code, self.decoded());
        let op = &code.functions[decoded.function].ops[decoded.label];
        let crate::bytecode::Op::Host { node, .. } = *op else { return None };
        Some(&code.externs[node].name)
    }
}

#[cold]
fn fault(message: &str) -> Stop {
    Cause::Message(message.to_owned()).into()
}

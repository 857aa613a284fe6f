//! Calls that cross between graphs and their host, in either direction.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Machine;
use super::executable::Decoded;
use super::place::Address;
use super::stack::{Floor, MOST_ENTRIES};
use crate::code::{ExternId, FunctionId, Slot, Type, TypeId, WaitId};
use crate::error::Error;
use crate::fault::{Cause, Report, Stop};
use crate::host::{HostCall, Reader, Writer, failed};
use crate::world::{Handle, State};

impl Machine<'_> {
    /// Runs [`Op::Host`](crate::code::Op::Host).
    #[inline]
    pub(super) unsafe fn host_node(
        &mut self,
        decoded: &Decoded,
        inputs: &[u64],
        node: ExternId,
        wait: Option<WaitId>,
        results: &[Slot],
    ) -> Result<(), Stop> {
        let (program, wanted, linked) = (self.program, &self.program.code.externs[node], &self.program.externs[node]);
        if wanted.class.is_some_and(|class| self.cast(inputs[0], class) == 0) {
            self.warn(format!("cannot use `{}` of None", wanted.name))?;
            self.give_defaults(linked.output_types.iter().copied(), results);
            return Ok(());
        }
        let mut inputs = inputs;
        if let Some(wait) = wait {
            let Some(waiter) = self.waiter(wait, false) else { return Ok(()) };
            let first = self.below(inputs.len() + 1);
            *first = self.state.open_ticket(waiter)?;
            inputs = std::slice::from_raw_parts(first, inputs.len() + 1);
        }
        let outputs = self.zeroed_below(inputs.len(), results.len());
        let this = if program.code.functions[decoded.function].class.is_some() { self.this() } else { 0 };
        let floor = Floor { frame: outputs.as_mut_ptr(), depth_left: self.depth_left };
        let outer = std::mem::replace(&mut self.state.stack.floor, floor);
        let outcome = self.in_host(|state, host| {
            let (input_types, output_types) = (&*linked.input_types, &*linked.output_types);
            (linked.run)(HostCall { program, state, host, this, input_types, inputs, output_types, outputs })
        });
        self.state.stack.floor = outer;
        if let (Some(wait), Err(_)) = (wait, &outcome) {
            self.cancel_wait(wait);
        }
        self.deliver(outputs, &linked.output_kinds, results, outcome)
    }

    /// Calls the host's closure that a delegate with this tag stands for.
    #[inline(never)]
    pub(super) unsafe fn listener(
        &mut self,
        object: Handle,
        tag: u64,
        delegate: TypeId,
        args: &[u64],
    ) -> Result<(), Stop> {
        let program = self.program;
        let Some(mut listener) = self.state.listeners.remove(object, tag) else { return Ok(()) };
        let outcome = match &program.code.types[delegate] {
            Type::Delegate(params) if listener.delegate == delegate => self.in_host(|state, host| {
                (listener.call)(host, &mut Reader::new(program, state, params, args)).map_err(failed)
            }),
            _ => Ok(()),
        };
        self.state.listeners.add(object, listener);
        outcome
    }

    /// Runs the host's code. A panic is kept for later, and meanwhile unwinds the graph's calls as a fault.
    #[inline(always)]
    fn in_host(&mut self, run: impl FnOnce(&mut State, *mut ()) -> Result<(), Stop>) -> Result<(), Stop> {
        if self.host.is_null() {
            return Err(Cause::Message("a constant cannot call the host".to_owned()).into());
        }
        catch_unwind(AssertUnwindSafe(|| run(self.state, self.host))).unwrap_or_else(|panic| {
            self.state.panic.get_or_insert(panic);
            Err(Cause::Message("the host panicked".to_owned()).into())
        })
    }

    /// Each call back into graphs takes the host's own stack.
    #[inline]
    pub fn check_nesting(state: &State) -> Result<(), Error> {
        if state.stack.entries < MOST_ENTRIES {
            return Ok(());
        }
        let message = format!("runaway recursion: host nodes call back into graphs more than {MOST_ENTRIES} deep");
        Err(Error::Fault(Box::new(Report::new(message, state.clock.frame))))
    }

    /// Calls a function with the arguments that `write` gives, and lends its outputs to `read`.
    ///
    /// # Safety
    /// `this` is an instance of the function's class.
    #[inline]
    pub unsafe fn call_from_host<T>(
        mut self,
        function: FunctionId,
        this: *mut u64,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
        read: impl FnOnce(&mut Reader<'_, '_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        Self::check_nesting(self.state)?;
        let (program, routine) = (self.program, &self.program.executable.functions[function]);
        let values = self.reserve(routine.value_width);
        let slots = std::slice::from_raw_parts_mut(values, routine.value_width);
        let outcome =
            write(&mut Writer { program, state: self.state, types: &routine.param_types, slots }).and_then(|()| {
                let args = if routine.has_refs {
                    self.alias_args(function, values)
                } else {
                    std::slice::from_raw_parts(values, routine.value_width)
                };
                let take =
                    |state: &State, slots: &[u64]| read(&mut Reader::new(program, state, &routine.output_types, slots));
                self.enter(function, this, args, take).map_err(Error::Fault)?
            });
        self.state.heap.release_at(values, &routine.value_owned);
        outcome
    }

    /// The arguments for parameters whose values these are: an alias for each `ref`, and the others as they are.
    unsafe fn alias_args<'a>(&mut self, function: FunctionId, mut values: *const u64) -> &'a [u64] {
        let params = &self.program.code.functions[function].signature.params;
        let width = |ty| self.program.shapes[ty].width();
        let len = params.iter().map(|param| if param.by_ref { 1 } else { width(param.ty) }).sum();
        let args = self.reserve(len);
        let mut next = args;
        for param in params {
            let (alias, width) = ([Address::of(values, 1).to_alias()], self.program.shapes[param.ty].width());
            let slots = if param.by_ref { &alias } else { std::slice::from_raw_parts(values, width) };
            next.copy_from_nonoverlapping(slots.as_ptr(), slots.len());
            (next, values) = (next.add(slots.len()), values.add(width));
        }
        std::slice::from_raw_parts(args, len)
    }
}

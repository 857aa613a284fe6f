//! Calls that cross between graphs and their host, in either direction.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::place::Address;
use crate::bytecode::{ClassId, ExternId, FunctionId, MethodId, Slot, Type, TypeId, WaitId};
use crate::engine::executable::DecodedOp;
use crate::engine::host_node::{ErasedFlat, HostCall, failed};
use crate::engine::linked::Linked;
use crate::engine::machine::{Machine, Outcome};
use crate::error::Error;
use crate::fault::{Cause, Report, Stop};
use crate::world::{Handle, MOST_ENTRIES, Reader, StackTop, State, Writer};

/// All that is needed to enter a class's function whose parameters are plain.
#[derive(Clone, Copy)]
pub struct FlatCallee {
    pub class: ClassId,
    function: FunctionId,
    entry: u32,
    slots: u32,
    is_simple: bool,
}

impl FlatCallee {
    /// The class's body for a method, if it takes so many plain slots and gives so many slots.
    #[inline]
    pub fn find(program: &Linked, class: ClassId, method: MethodId, params: usize, outputs: usize) -> Option<Self> {
        let function = program.layout.classes[class].function(method)?;
        let routine = &program.executable.functions[function];
        let (entry, slots) = (routine.entry.try_into().ok()?, routine.slots.try_into().ok()?);
        let fits = routine.plain_params == Some(params) && routine.output_kinds.len() == outputs;
        (fits && !routine.is_wide()).then_some(Self { class, function, entry, slots, is_simple: routine.is_simple })
    }
}

impl Machine<'_> {
    /// Runs [`Op::Host`](crate::bytecode::Op::Host), and moves on.
    #[inline(always)]
    pub(in crate::engine) unsafe fn host_node(
        &mut self,
        decoded: &DecodedOp,
        node: ExternId,
        wait: Option<WaitId>,
        results: &[Slot],
    ) -> Result<(), Stop> {
        match &self.program.externs[node].flat {
            Some(flat) => self.flat_node(decoded, flat, results)?,
            None => self.holding_node(decoded, node, wait, results)?,
        }
        self.at.instr = self.at.instr.add(1);
        Ok(())
    }

    #[inline(always)]
    pub(in crate::engine) unsafe fn flat_node(
        &mut self,
        decoded: &DecodedOp,
        node: &ErasedFlat,
        results: &[Slot],
    ) -> Result<(), Stop> {
        let (program, inputs) = (self.program, decoded.inputs.len());
        let width = inputs.max(results.len());
        self.zeroed_below(0, width - inputs);
        self.gather(decoded, 0, self.below(width));
        let slots = std::slice::from_raw_parts_mut(self.below(width), width);
        self.in_host(|state, host| node(program, state, host, slots))?;
        results.iter().zip(slots).for_each(|(&result, output)| *self.slot(result) = *output);
        Ok(())
    }

    #[inline(never)]
    unsafe fn holding_node(
        &mut self,
        decoded: &DecodedOp,
        node: ExternId,
        wait: Option<WaitId>,
        results: &[Slot],
    ) -> Result<(), Stop> {
        let inputs = self.inputs(decoded);
        self.holding(decoded, inputs, |machine| machine.any_node(decoded, inputs, node, wait, results))
    }

    #[inline(always)]
    unsafe fn any_node(
        &mut self,
        decoded: &DecodedOp,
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
        if wanted.calls_back {
            self.state.heap.recall_from_instances()?;
        }
        let mut inputs = inputs;
        if let Some(wait) = wait {
            let Some(waiter) = self.waiter(wait, false) else { return Ok(()) };
            let first = self.below(inputs.len() + 1);
            let target = if wanted.class.is_some() { inputs[0] } else { 0 };
            *first = self.state.open_ticket(waiter, target)?;
            inputs = std::slice::from_raw_parts(first, inputs.len() + 1);
        }
        let outputs = self.zeroed_below(inputs.len(), results.len());
        let this = if program.code.functions[decoded.function].class.is_some() { self.this() } else { 0 };
        let top = StackTop { frame: outputs.as_mut_ptr(), depth_left: self.depth_left };
        let outer = std::mem::replace(&mut self.state.stack.top, top);
        let outcome = self.in_host(|state, host| {
            let (input_types, output_types) = (&*linked.input_types, &*linked.output_types);
            (linked.run)(HostCall { program, state, host, this, input_types, inputs, output_types, outputs })
        });
        self.state.stack.top = outer;
        if let (Some(wait), Err(_)) = (wait, &outcome) {
            self.cancel_wait(wait);
        }
        self.deliver(outputs, &linked.output_kinds, results, outcome)
    }

    /// Calls the host's closure that a delegate with this tag stands for.
    #[inline(never)]
    pub(in crate::engine) unsafe fn listener(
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
        self.in_host(|state, host| call(host, &mut Reader::new(program, state, params, args)).map_err(failed))
    }

    /// Runs the host's code. A panic is kept for later, and meanwhile unwinds the graph's calls as a fault.
    #[inline(always)]
    fn in_host(&mut self, run: impl FnOnce(&mut State, *mut ()) -> Result<(), Stop>) -> Result<(), Stop> {
        if self.host.as_ptr().is_null() {
            return Err(trouble("a constant cannot call the host"));
        }
        catch_unwind(AssertUnwindSafe(|| run(self.state, self.host.as_ptr()))).unwrap_or_else(|panic| {
            self.state.keep_panic(panic);
            Err(trouble("the host panicked"))
        })
    }

    /// Each call back into graphs takes the host's own stack.
    #[inline]
    pub fn check_nesting(state: &State) -> Result<(), Error> {
        if state.stack.can_nest() {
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

    /// Like [`Machine::call_from_host`], with the arguments written straight into the callee's frame.
    ///
    /// # Safety
    /// `this` is an instance of the callee's class, and the callee was found for these widths.
    #[inline(always)]
    pub unsafe fn call_flat<T>(
        mut self,
        callee: FlatCallee,
        this: *mut u64,
        params: usize,
        outputs: usize,
        write: impl FnOnce(&mut [u64]),
        read: impl FnOnce(&[u64]) -> T,
    ) -> Outcome<T> {
        let (executable, first_output) = (&self.program.executable, self.reserve(outputs));
        let frame = self.below(callee.slots as usize);
        frame.write_bytes(0, params);
        write(std::slice::from_raw_parts_mut(frame, params));
        if !callee.is_simple {
            executable.functions[callee.function].cleared.iter().for_each(|&slot| *frame.add(slot as usize) = 0);
        }
        self.as_entry(
            #[inline(always)]
            |machine| {
                machine.count_call()?;
                machine.open(
                    (callee.entry as usize, frame, this),
                    executable.instrs.as_ptr(),
                    executable.first_slots.as_ptr(),
                );
                machine.run()
            },
        )?;
        Ok(read(std::slice::from_raw_parts(first_output, outputs)))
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

#[cold]
fn trouble(message: &str) -> Stop {
    Cause::Message(message.to_owned()).into()
}

//! Calls from the host into graphs, with arguments and outputs that the host's code writes and reads.
#![allow(unsafe_code)]

use super::address::Address;
use crate::bytecode::{ClassId, FunctionId, MethodId};
use crate::engine::linked::Linked;
use crate::engine::machine::{Machine, Outcome};
use crate::error::Error;
use crate::fault::Report;
use crate::world::{MAX_ENTRIES, Reader, State, Writer};

/// What a host's typed handle to an event or function means in one program.
#[derive(Clone, Copy)]
pub struct ResolvedMethod {
    pub id: MethodId,
    /// The body in the class that the handle names, if its pins are flat. Calls on that class then skip the lookup.
    pub callee: Option<FlatCallee>,
}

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
    /// The class's function for a method, if it is not wide, takes `params` plain slots and returns `outputs` slots.
    #[inline(always)]
    pub fn find(program: &Linked, class: ClassId, method: MethodId, params: usize, outputs: usize) -> Option<Self> {
        let function = program.layout.classes[class].function(method)?;
        let linked = &program.executable.functions[function];
        let entry = linked.entry.try_into().ok()?;
        let slots = linked.slots.try_into().ok()?;
        let fits = linked.plain_params == Some(params) && linked.output_kinds.len() == outputs;
        (fits && !linked.is_wide()).then_some(Self { class, function, entry, slots, is_simple: linked.is_simple })
    }
}

impl Machine<'_> {
    /// Fails if host nodes have called back into graphs too deeply. Each such call takes the host's own stack.
    #[inline]
    pub fn check_nesting(state: &State) -> Result<(), Error> {
        if state.stack.can_nest() {
            return Ok(());
        }
        let message = format!("runaway recursion: host nodes call back into graphs more than {MAX_ENTRIES} deep");
        Err(Error::Fault(Box::new(Report::new(message, state.clock.frame))))
    }

    /// Calls a function with the arguments that `write` gives, and lends its outputs to `read`.
    ///
    /// The error is boxed so that the result fits a register. Passing a wide one up through each layer here would take longer
    /// than the call.
    ///
    /// # Safety
    /// `this` must be an instance of the function's class, if it has one.
    #[inline(always)]
    pub unsafe fn call_from_host(
        mut self,
        function: FunctionId,
        this: *mut u64,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
        read: impl FnOnce(&mut Reader<'_, '_>) -> Result<(), Error>,
    ) -> Result<(), Box<Error>> {
        Self::check_nesting(self.state)?;
        let program = self.program;
        let callee = &program.executable.functions[function];
        // SAFETY: a new machine is outside any call, and the widest signature counts these slots.
        let values = unsafe { self.reserve(callee.value_width) };
        // SAFETY: these are the zeroed slots that were just reserved.
        let slots = unsafe { std::slice::from_raw_parts_mut(values, callee.value_width) };
        // SAFETY: a machine's program is its world's, and the slots are zeros.
        let written = write(&mut unsafe { Writer::new(program, self.state, &callee.param_types, slots) });
        let outcome = written.map_err(Box::new).and_then(|()| {
            let args = if callee.has_refs {
                // SAFETY: `values` holds a value for each parameter, and outlives the call.
                unsafe { self.alias_args(function, values) }
            } else {
                // SAFETY: these are the reserved slots, which the writer no longer borrows.
                unsafe { std::slice::from_raw_parts(values, callee.value_width) }
            };
            let take = |state: &State, slots: &[u64]| {
                // SAFETY: `enter` passes the function's outputs.
                let mut outputs = unsafe { Reader::new(program, state, &callee.output_types, slots) };
                read(&mut outputs).map_err(Box::new)
            };
            // SAFETY: the caller vouches for `this`, and the writer checked each argument's type.
            unsafe { self.enter(function, this, args, take) }.map_err(Error::Fault)?
        });
        // SAFETY: each owned slot is still zero, or holds a reference of its own.
        unsafe { self.state.heap.release_at(values, &callee.value_owned) };
        outcome
    }

    /// Like [`Machine::call_from_host`], with the arguments written straight into the callee's frame.
    ///
    /// # Safety
    /// `this` must be an instance of the callee's class, and the callee must have been found in this program for these widths.
    /// The stack must have room for another entry.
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
        let executable = &self.program.executable;
        // SAFETY: a new machine is outside any call, and the widest signature counts the callee's outputs.
        let first_output = unsafe { self.reserve(outputs) };
        let frame = self.below(callee.slots as usize);
        // SAFETY: the callee is not wide, so stack room covers its frame, which starts with `params` plain slots.
        let args = unsafe {
            frame.write_bytes(0, params);
            std::slice::from_raw_parts_mut(frame, params)
        };
        write(args);
        if !callee.is_simple {
            for &slot in &executable.functions[callee.function].cleared {
                // SAFETY: the slot is in the callee's frame.
                unsafe { *frame.add(slot as usize) = 0 };
            }
        }
        // SAFETY: every slot of the frame now holds a value of its kind, and the caller vouches for `this`. The call returns
        // to the halt instruction, with its outputs in the reserved slots.
        unsafe {
            self.as_entry(
                #[inline(always)]
                |machine| {
                    machine.count_call()?;
                    let halt = executable.instrs.as_ptr();
                    machine.activate_frame(callee.entry as usize, frame, this, halt, executable.first_slots.as_ptr());
                    machine.run(callee.function)
                },
            )
        }?;
        // SAFETY: these are the slots that were reserved above.
        Ok(read(unsafe { std::slice::from_raw_parts(first_output, outputs) }))
    }

    /// Builds a function's arguments from their values: an alias for each `ref` parameter, and a copy of each other.
    ///
    /// # Safety
    /// The cursor must be outside any call, and `values` must hold a value for each parameter. The result lies on the stack,
    /// and must not be used after the entry.
    pub(super) unsafe fn alias_args<'a>(&mut self, function: FunctionId, mut values: *const u64) -> &'a [u64] {
        let program = self.program;
        let params = &program.code.functions[function].signature.params;
        let width_of = |ty| program.shapes[ty].width();
        let len = params.iter().map(|param| if param.by_ref { 1 } else { width_of(param.ty) }).sum();
        // SAFETY: the widest signature counts each parameter's value, and one more slot for each.
        let args = unsafe { self.reserve(len) };
        let mut next = args;
        for param in params {
            let alias = [Address::of(values, 1).to_alias()];
            let width = width_of(param.ty);
            // SAFETY: `values` is at this parameter's `width` slots, and `len` counted the slots that are copied to `next`.
            unsafe {
                let slots = if param.by_ref { &alias } else { std::slice::from_raw_parts(values, width) };
                next.copy_from_nonoverlapping(slots.as_ptr(), slots.len());
                next = next.add(slots.len());
                values = values.add(width);
            }
        }
        // SAFETY: these are the slots that were reserved above.
        unsafe { std::slice::from_raw_parts(args, len) }
    }
}

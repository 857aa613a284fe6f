//! Runs the ops that call: functions, methods, delegates and library nodes.
#![allow(unsafe_code)]

use super::place::Intent;
use crate::bytecode::{Callee, ClassId, FunctionId, Kind, MethodId, NativeId, Place, Receiver, Slot, TypeId};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::fault::Stop;
use crate::native::{Call, LinkedNative};
use crate::world::{Handle, Listeners};

impl Machine<'_> {
    /// Runs `Call`. If there is no object or no body, the results get their defaults and the cursor moves on.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline(always)]
    pub(in crate::engine) unsafe fn call(
        &mut self,
        decoded: &DecodedOp,
        callee: Callee,
        receiver: Receiver,
        results: &[Slot],
    ) -> Result<(), Stop> {
        let program = self.program;
        let objects = &self.state.objects;
        // A receiver other than Self is the op's first input, which is not an argument.
        let (instance, skip) = match (receiver, callee) {
            (Receiver::This, Callee::Function(function)) => {
                // SAFETY: the verifier allows this call only where Self has the function's class.
                return unsafe { self.start_call(decoded, 0, function, self.at.this, results) };
            }
            // SAFETY: the verifier allows a method on Self only in a function that has a class.
            (Receiver::This, Callee::Method(_)) => (objects.get_including_dead(unsafe { self.this() }), 0),
            // SAFETY: the receiver is an operand of the current op.
            (Receiver::Object(object) | Receiver::Quiet(object), _) => (objects.get(unsafe { self.read(object) }), 1),
        };
        let Some(instance) = instance else {
            // SAFETY: the callee and the results are the current op's.
            return unsafe { self.skip_call(callee, matches!(receiver, Receiver::Object(_)), results) };
        };
        let function = match callee {
            Callee::Method(method) => program.layout.classes[instance.class].function(method),
            Callee::Function(function) => {
                let class = program.executable.functions[function].class;
                program.layout.descends(instance.class, class).then_some(function)
            }
        };
        match function {
            // SAFETY: the instance has the function's class, and a method's functions all have its signature.
            Some(function) => unsafe { self.start_call(decoded, skip, function, instance.vars.as_ptr(), results) },
            // SAFETY: the callee and the results are the current op's.
            None => unsafe { self.skip_call(callee, false, results) },
        }
    }

    /// Runs `Invoke`, whose inputs are a delegate's object and method, and then the arguments.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline(always)]
    pub(in crate::engine) unsafe fn invoke(&mut self, decoded: &DecodedOp, signature: TypeId) -> Result<(), Stop> {
        // SAFETY: `decoded` is the current op, and the inputs are not used once a call starts.
        let inputs = unsafe { self.inputs(decoded) };
        match self.delegate(inputs[0], inputs[1]) {
            Some((function, this)) if self.program.executable.functions[function].shape == decoded.shape => {
                // SAFETY: the function is the object's own, and its shape shows that it fits the arguments.
                unsafe { self.start_call(decoded, 2, function, this, &[]) }
            }
            _ => {
                if inputs[1] > Listeners::FIRST_TAG {
                    // SAFETY: the arguments are verified against `signature`.
                    unsafe { self.call_listener(inputs[0], inputs[1], signature, &inputs[2..]) }?;
                }
                // SAFETY: `Invoke` falls through.
                unsafe { self.next_op() };
                Ok(())
            }
        }
    }

    /// The function and the Self that a delegate calls, unless it is dead or has no body.
    #[inline(always)]
    pub fn delegate(&self, object: u64, method: u64) -> Option<(FunctionId, *mut u64)> {
        let instance = self.state.objects.get(object)?;
        let function = self.program.layout.function_of_delegate(instance.class, MethodId::of_value(method)?)?;
        Some((function, instance.vars.as_ptr()))
    }

    /// An object's function for a method, and its slots, unless it is dead or has no such function.
    #[inline(always)]
    pub(in crate::engine) fn method_of(&self, object: Handle, method: MethodId) -> Option<(FunctionId, *mut u64)> {
        let instance = self.state.objects.get(object)?;
        let function = self.program.layout.classes.get(instance.class)?.function(method)?;
        Some((function, instance.vars.as_ptr()))
    }

    /// An object's slots, unless it is dead or does not descend from the class.
    #[inline(always)]
    pub(in crate::engine) fn vars_of(&self, object: Handle, class: ClassId) -> Option<*mut u64> {
        let instance = self.state.objects.get(object)?;
        self.program.layout.descends(instance.class, class).then_some(instance.vars.as_ptr())
    }

    /// Pushes a callee's frame. Its arguments are the op's inputs after the first `skip`.
    ///
    /// # Safety
    /// `decoded` and `results` must be of the current op. Those arguments, the results and `this` must fit the function.
    #[inline(always)]
    unsafe fn start_call(
        &mut self,
        decoded: &DecodedOp,
        skip: usize,
        function: FunctionId,
        this: *mut u64,
        results: &[Slot],
    ) -> Result<(), Stop> {
        let callee = &self.program.executable.functions[function];
        let frame = self.frame_for(callee)?;
        // SAFETY: the arguments are the first slots of the frame, which has room for them, and a call falls through.
        unsafe {
            self.gather(decoded, skip, frame);
            self.push(callee, frame, this, self.registers().ip.next().as_ptr(), results.as_ptr())
        }
    }

    /// Moves past a call that has no object or no body.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline(never)]
    unsafe fn skip_call(&mut self, callee: Callee, warn: bool, results: &[Slot]) -> Result<(), Stop> {
        let code = &self.program.code;
        let (name, signature) = match callee {
            Callee::Function(function) => (&code.functions[function].name, &code.functions[function].signature),
            Callee::Method(method) => (&code.methods[method].name, &code.methods[method].signature),
        };
        if warn {
            // The optimiser may have bound a method to its function, whose name starts with the class's.
            self.warn(format!("cannot call `{}` on None", name.rsplit('.').next().unwrap_or(name)))?;
        }
        // SAFETY: the results are verified against the callee's outputs, and a call falls through.
        unsafe {
            self.write_defaults(signature.outputs.iter().map(|output| output.ty), results);
            self.next_op();
        }
        Ok(())
    }

    /// Writes the default value of each type to the results.
    ///
    /// # Safety
    /// `results` must be of the current op, and must be the slots of values of these types.
    pub(in crate::engine) unsafe fn write_defaults(&mut self, types: impl Iterator<Item = TypeId>, results: &[Slot]) {
        let mut results = results.iter();
        for ty in types {
            for ((index, &kind), &slot) in self.program.code.types.kinds(ty).iter().enumerate().zip(&mut results) {
                // SAFETY: the slot and the default are the same part of a value of one type.
                unsafe { self.assign_slot(slot, kind, self.state.heap.default_of(ty)[index]) };
            }
        }
    }

    /// Runs `Native`, which calls a library node. `subject` is the place that is wired to its `ref` pin.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline(always)]
    pub(in crate::engine) unsafe fn call_native(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        native: NativeId,
        subject: Option<&Place>,
        results: &[Slot],
    ) -> Result<(), Stop> {
        let native = &self.program.executable.natives[native];
        let subject = match subject {
            None => std::ptr::null_mut(),
            // SAFETY: the place is the current op's.
            Some(place) => match unsafe { self.resolve_or_warn(decoded, inputs, place, Intent::Create) }? {
                Some(address) => address.slot(0),
                None => {
                    // SAFETY: the results are verified against the node's outputs.
                    unsafe { self.write_defaults(native.outputs.iter().map(|&(ty, _)| ty), results) };
                    return Ok(());
                }
            },
        };
        // SAFETY: stack room covers an op's inputs and results together.
        let outputs = unsafe { self.zeroed_below(inputs.len(), results.len()) };
        let args = &inputs[inputs.len() - native.width..];
        // SAFETY: the last inputs, the subject and the results are verified against the node's pins.
        let outcome = self.marked(
            self.at.instr,
            #[inline(always)]
            |machine| unsafe { machine.run_native(decoded, native, args, subject, outputs) },
        );
        // SAFETY: the node has left zero or an owned value of its kind in each output.
        unsafe { self.deliver(outputs, &native.result_kinds, results, outcome) }
    }

    /// Moves a node's outputs, and the references that they own, into the frame. After a fault it releases them instead.
    ///
    /// # Safety
    /// `results` must be slots of the running frame. They and `outputs` must have these kinds, and `outputs` must own their
    /// references.
    #[inline(always)]
    pub(in crate::engine) unsafe fn deliver(
        &mut self,
        outputs: &[u64],
        kinds: &[Kind],
        results: &[Slot],
        outcome: Result<(), Stop>,
    ) -> Result<(), Stop> {
        for ((&output, &kind), &slot) in outputs.iter().zip(kinds).zip(results) {
            match (kind, &outcome) {
                // SAFETY: the slot is in the frame, and is plain.
                (Kind::Plain, Ok(())) => unsafe { *self.slot(slot) = output },
                (Kind::Plain, Err(_)) => {}
                // SAFETY: the slot is in the frame and is owned, and it takes over the output's reference.
                (_, Ok(())) => unsafe { self.state.heap.replace(self.slot(slot), output) },
                // SAFETY: the output owns its reference, and is not used again.
                (_, Err(_)) => unsafe { self.state.heap.release(output) },
            }
        }
        outcome
    }

    /// Calls a library node that never warns, from outside any function.
    ///
    /// # Safety
    /// The node's pins must all be plain, and `args` and `results` must be as wide as they are. `subject` must be the slots of its
    /// `ref` pin, or null if it has none.
    pub unsafe fn plain_native(
        &mut self,
        native: NativeId,
        args: &[u64],
        subject: *mut u64,
        results: &mut [u64],
    ) -> Result<(), Stop> {
        // SAFETY: any bits suit a plain pin, and the caller vouches for the widths and the subject.
        unsafe { self.run_native(self.decoded(), &self.program.executable.natives[native], args, subject, results) }
    }

    /// # Safety
    /// `args` and `subject` must be values of the node's inputs, and `results` must be zeroed slots for its outputs.
    #[inline(always)]
    unsafe fn run_native(
        &mut self,
        decoded: &DecodedOp,
        native: &LinkedNative,
        args: &[u64],
        subject: *mut u64,
        results: &mut [u64],
    ) -> Result<(), Stop> {
        let op = (decoded.function, decoded.label);
        // SAFETY: the caller promises that the slots fit the node's pins.
        let mut call = unsafe { Call::new(self.program, self.state, op, native, args, subject, results) };
        (native.run)(&mut call)
    }
}

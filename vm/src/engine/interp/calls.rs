//! Runs the ops that call: functions, methods, delegates and library nodes.

use super::place::Intent;
use crate::bytecode::{Callee, FunctionId, Kind, MethodId, NativeId, Place, Receiver, Slot, TypeId};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::fault::Stop;
use crate::native::{Call, LinkedNative};
use crate::world::Listeners;

impl Machine<'_> {
    #[inline(always)]
    pub(in crate::engine) unsafe fn call(
        &mut self,
        decoded: &DecodedOp,
        callee: Callee,
        receiver: Receiver,
        results: &[Slot],
    ) -> Result<(), Stop> {
        let (program, objects) = (self.program, &self.state.objects);
        let (instance, skip) = match (receiver, callee) {
            (Receiver::This, Callee::Function(function)) => {
                return self.start(decoded, 0, function, self.at.this, results);
            }
            (Receiver::This, Callee::Method(_)) => (objects.get_including_dead(*self.at.this), 0),
            (Receiver::Object(object) | Receiver::Quiet(object), _) => (objects.get(self.read(object)), 1),
        };
        let Some(instance) = instance else {
            return self.skip_call(callee, matches!(receiver, Receiver::Object(_)), results);
        };
        let function = match callee {
            Callee::Method(method) => program.layout.classes[instance.class].function(method),
            Callee::Function(function) => program
                .layout
                .descends(instance.class, program.executable.functions[function].class)
                .then_some(function),
        };
        match function {
            Some(function) => self.start(decoded, skip, function, instance.vars.as_ptr(), results),
            None => self.skip_call(callee, false, results),
        }
    }

    #[inline(always)]
    pub(in crate::engine) unsafe fn invoke(&mut self, decoded: &DecodedOp, signature: TypeId) -> Result<(), Stop> {
        let inputs = self.inputs(decoded);
        match self.delegate(inputs[0], inputs[1]) {
            Some((function, this)) if self.program.executable.functions[function].shape == decoded.shape => {
                self.start(decoded, 2, function, this, &[])
            }
            _ => {
                if inputs[1] > Listeners::FIRST_TAG {
                    self.listener(inputs[0], inputs[1], signature, &inputs[2..])?;
                }
                self.at.instr = self.at.instr.add(1);
                Ok(())
            }
        }
    }

    /// The function and the Self that a delegate calls, unless it is dead or has no body.
    #[inline(always)]
    pub fn delegate(&self, object: u64, method: u64) -> Option<(FunctionId, *mut u64)> {
        let instance = self.state.objects.get(object)?;
        let function = self.program.layout.classes[instance.class].function(MethodId::of_value(method)?)?;
        Some((function, instance.vars.as_ptr()))
    }

    /// The arguments are the op's inputs, less the first few.
    #[inline(always)]
    unsafe fn start(
        &mut self,
        decoded: &DecodedOp,
        skip: usize,
        function: FunctionId,
        this: *mut u64,
        results: &[Slot],
    ) -> Result<(), Stop> {
        let callee = &self.program.executable.functions[function];
        let frame = self.frame_for(callee)?;
        self.gather(decoded, skip, frame);
        self.push(callee, frame, this, self.at.instr.add(1), results.as_ptr())
    }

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
        self.give_defaults(signature.outputs.iter().map(|output| output.ty), results);
        self.at.instr = self.at.instr.add(1);
        Ok(())
    }

    pub(in crate::engine) unsafe fn give_defaults(&mut self, types: impl Iterator<Item = TypeId>, results: &[Slot]) {
        let mut results = results.iter();
        for ty in types {
            for ((index, &kind), &slot) in self.program.code.types.kinds(ty).iter().enumerate().zip(&mut results) {
                self.assign(self.slot(slot), kind, self.state.heap.default_of(ty)[index]);
            }
        }
    }

    #[inline(always)]
    pub(in crate::engine) unsafe fn native(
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
            Some(place) => match self.reach(decoded, inputs, place, Intent::Change)? {
                Some(address) => address.slot(0),
                None => {
                    self.give_defaults(native.outputs.iter().map(|&(ty, _)| ty), results);
                    return Ok(());
                }
            },
        };
        let outputs = self.zeroed_below(inputs.len(), results.len());
        let outcome = self.run_native(decoded, native, &inputs[inputs.len() - native.width..], subject, outputs);
        self.deliver(outputs, &native.result_kinds, results, outcome)
    }

    /// Moves a node's outputs, with their counts, into the frame; or after a fault releases them.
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
                (Kind::Plain, Ok(())) => *self.slot(slot) = output,
                (Kind::Plain, Err(_)) => {}
                (_, Ok(())) => self.state.heap.replace(self.slot(slot), output),
                (_, Err(_)) => self.state.heap.release(output),
            }
        }
        outcome
    }

    /// Calls a library node that never warns, from outside any function.
    ///
    /// # Safety
    /// Its pins are all plain, these are as many slots as they take, and `subject` is its `ref` pin or else null.
    pub unsafe fn plain_native(
        &mut self,
        native: NativeId,
        args: &[u64],
        subject: *mut u64,
        results: &mut [u64],
    ) -> Result<(), Stop> {
        self.run_native(self.decoded(), &self.program.executable.natives[native], args, subject, results)
    }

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
        (native.run)(&mut Call::new(self.program, self.state, op, native, args, subject, results))
    }
}

//! Calls a dispatcher's bindings for the host.
#![allow(unsafe_code)]

use crate::bytecode::{FieldId, Kind, TypeId};
use crate::engine::machine::{IdleMachine, Outcome};
use crate::error::Error;
use crate::world::{Handle, Listeners, Writer};

impl IdleMachine<'_> {
    /// Calls each binding with the arguments that `write` gives. Each call is an entry of its own, so a fault in one does not
    /// stop the others. The first fault is returned.
    pub fn fire(
        &mut self,
        object: Handle,
        dispatcher: FieldId,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let program = self.program;
        let field = self.state.objects.field(program, object, dispatcher).ok_or(Error::Gone)?;
        let (delegate, params) = program.code.types.delegate_of(field.ty()).ok_or(Error::Gone)?;
        // A copy, as in a graph's `Call`: what is bound meanwhile waits for the next time.
        let bindings: Vec<[u64; 2]> =
            field.with_view(|field| field.part(0, field.shape().leaves[0]).array().slots().as_chunks().0.to_vec());
        let kinds = program.code.types.kinds_of_all(params);
        let (args, mut outcome) = Writer::fill_new(program, self.state, params, write);
        if outcome.is_ok() {
            for binding in bindings {
                // SAFETY: the writer has left values of the delegate's parameters, which hold their own references.
                let called = unsafe { self.call_binding(binding, delegate, &kinds, &args) };
                outcome = outcome.and(called.map_err(Error::Fault));
            }
        }
        for (&arg, &kind) in args.iter().zip(&kinds) {
            if kind != Kind::Plain {
                // SAFETY: the slot is zero or holds a reference of its own, and is not used again.
                unsafe { self.state.heap.release(arg) };
            }
        }
        outcome
    }

    /// # Safety
    /// `args` must be live values of the parameters of the type `delegate`, and `kinds` their kinds.
    unsafe fn call_binding(
        &mut self,
        [object, method]: [u64; 2],
        delegate: TypeId,
        kinds: &[Kind],
        args: &[u64],
    ) -> Outcome {
        let program = self.program;
        if method > Listeners::FIRST_TAG {
            self.state.begin_request();
            // SAFETY: the caller vouches for the arguments.
            let called = unsafe { self.call_listener(object, method, delegate, args) };
            return called.map_err(|stop| self.report_host_failure("a bound closure", stop));
        }
        let Some((function, this)) = self.delegate(object, method) else { return Ok(()) };
        let params = program.executable.functions[function].params;
        if program.code.functions[function].slots.items()[..params] != *kinds {
            return Ok(());
        }
        // SAFETY: the machine is idle, the function is the object's own, and its parameters have the arguments' kinds.
        unsafe { self.enter(function, this, args, |_, _| ()) }
    }
}

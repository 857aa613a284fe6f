//! Starts later calls, and runs them when their timers fire.
#![allow(unsafe_code)]

use crate::bytecode::{Bits, MethodId};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::{IdleMachine, Machine};
use crate::engine::prepared::PreparedCall;
use crate::fault::Stop;
use crate::world::{Arguments, Handle};

impl Machine<'_> {
    /// Runs `CallLater`, and returns the id of the new timer, or 0.
    ///
    /// # Safety
    /// The arguments must be those of the current op.
    #[cfg_attr(not(feature = "testing"), allow(unused_variables))]
    pub(super) unsafe fn call_later(
        &mut self,
        decoded: &DecodedOp,
        method: MethodId,
        inputs: &[u64],
        is_quiet: bool,
    ) -> Result<u64, Stop> {
        let program = self.program;
        let declared = &program.code.methods[method];
        let &[ref args @ .., object, seconds] = inputs else { return Ok(0) };
        if self.cast(object, declared.owner) == 0 {
            if !is_quiet {
                self.warn(format!("cannot call `{}` later on None", declared.name))?;
            }
            return Ok(0);
        }
        // SAFETY: the verifier matched the op's arguments to the types of the method's parameters.
        let arguments = unsafe { Arguments::copy(program, method, args) };
        let id = self.state.call_later(program, object, arguments, f64::from_slot(seconds))?;
        #[cfg(feature = "testing")]
        if let Some(audit) = &mut self.state.audit {
            let site = program.code.functions[decoded.function].sites[decoded.label];
            audit.call_later(&self.state.objects, site, (object, method), id);
        }
        Ok(id)
    }
}

impl IdleMachine<'_> {
    /// Runs the later call whose timer is firing, and returns whether its object has a body for it.
    #[inline(never)]
    pub fn run_later_call(&mut self, object: Handle, id: u64) -> bool {
        let Some(mut arguments) = self.state.take_arguments(object, id) else { return false };
        #[cfg(feature = "testing")]
        if let Some(audit) = &mut self.state.audit {
            audit.enter_later_call(id);
        }
        let body = self.method_of(object, arguments.method());
        if let Some((function, this)) = body {
            let outside = self.at;
            // SAFETY: the function is the object's own, and takes exactly its method's parameters. `arguments` holds a
            // value for each of those until after the call. The machine is outside any call, and its cursor is put back.
            unsafe {
                let args = self.alias_args(function, arguments.as_mut_ptr());
                PreparedCall::new(self, function, this, args).run(|_, _| ());
            }
            self.at = outside;
        }
        #[cfg(feature = "testing")]
        if let Some(audit) = &mut self.state.audit {
            audit.leave();
        }
        let program = self.program;
        self.state.release_arguments(program, arguments);
        body.is_some()
    }
}

//! Runs the ops behind `Assert`: the one that explains a failure, and the marks of a program that is being tested.

use crate::bytecode::{Mark, MethodId, TypeId, Typed};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::engine::ticks::Notified;
use crate::fault::{Cause, Stop, assertion_failed};
use crate::heap::View;
use crate::world::Handle;

/// The most bytes that are shown of one value.
const LONGEST_VALUE: usize = 200;

impl Machine<'_> {
    /// The inputs are the message, and then the slots of the values.
    #[cold]
    pub(in crate::engine) unsafe fn fail(
        &self,
        condition: &str,
        names: &[String],
        values: &[Typed],
        inputs: &[u64],
    ) -> Result<(), Stop> {
        let view = |ty, slots: &[u64]| View::new(&self.program.shapes, ty, slots.as_ptr());
        let mut shown = Vec::new();
        let mut slots = &inputs[1..];
        for (name, value) in names.iter().zip(values) {
            let text = self.state.preview(self.program, &[view(value.ty, slots)], LONGEST_VALUE);
            let quote = if matches!(value.ty, TypeId::STRING | TypeId::NAME) { "'" } else { "" };
            let equation = format!("{name} = {quote}{text}{quote}");
            if !shown.contains(&equation) {
                shown.push(equation);
            }
            slots = &slots[value.slots.len()..];
        }
        let message = view(TypeId::STRING, inputs).text();
        let separator = if message.is_empty() { ":" } else { ";" };
        let mut text = format!("{}{separator} `{condition}` is false", assertion_failed(message));
        if !shown.is_empty() {
            text += &format!(", with {}", shown.join(", "));
        }
        Err(Cause::Message(text).into())
    }

    pub(in crate::engine) unsafe fn audit(&mut self, decoded: &DecodedOp, mark: Mark, inputs: &[u64]) {
        let has_self = self.program.code.functions[decoded.function].class.is_some();
        let this = if has_self { self.this() } else { 0 };
        if let Some(audit) = &mut self.state.audit {
            audit.mark(&self.state.objects, mark, this, inputs);
        }
    }

    /// Like [`Machine::notify`], for a timer's event, which a test owns if it set the timer.
    #[inline]
    pub fn notify_of_timer(&mut self, object: Handle, method: MethodId) -> bool {
        if let Some(audit) = &mut self.state.audit {
            audit.enter_timer(object, method);
        }
        let has_run = self.notify(object, method, &[]) != Notified::Skipped;
        if let Some(audit) = &mut self.state.audit {
            audit.leave();
        }
        has_run
    }
}

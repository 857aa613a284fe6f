//! Runs the ops behind `Assert`: the one that explains a failure, and the marks of a program that is being tested.

use super::Machine;
use super::executable::Decoded;
use crate::bytecode::{Mark, MethodId, TypeId, Typed};
use crate::fault::{Cause, Stop, assertion_failed};
use crate::heap::View;
use crate::world::{Handle, Notified};

/// The most bytes that are shown of one value.
const LONGEST_VALUE: usize = 200;

impl Machine<'_> {
    /// The inputs are the message, and then the slots of the values.
    #[cold]
    pub(super) unsafe fn fail(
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

    pub(super) unsafe fn audit(&mut self, decoded: &Decoded, mark: Mark, inputs: &[u64]) {
        let has_self = self.program.code.functions[decoded.function].class.is_some();
        let this = if has_self { self.this() } else { 0 };
        if let Some(audit) = &mut self.state.audit {
            audit.mark(&self.state.objects, mark, this, inputs);
        }
    }

    /// Tells the audit, if there is one, that the running node has set a delegate's timer. The id is 0 if its object is dead.
    #[inline]
    pub(super) fn audit_timer(&mut self, (object, method): (Handle, u64), id: u64, is_looping: bool) {
        if self.state.audit.is_none() {
            return;
        }
        // SAFETY: only a running op sets a timer.
        let decoded = unsafe { self.decoded() };
        let site = self.program.code.functions[decoded.function].sites[decoded.label];
        if let (Some(audit), Some(method)) = (&mut self.state.audit, MethodId::of_value(method)) {
            audit.set_timer(&self.state.objects, site, (object, method), id, is_looping);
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

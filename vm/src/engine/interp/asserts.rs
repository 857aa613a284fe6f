//! Runs the ops behind `Assert`: the one that explains a failure, and the marks of a program that is being tested.

use crate::bytecode::{Mark, TypeId, Typed};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::fault::{Cause, Stop, assertion_failed};
use crate::heap::View;

/// The most bytes that are shown of one value.
const LONGEST_VALUE: usize = 200;

impl Machine<'_> {
    /// Runs `Fail`. The inputs are the message, and then the slots of the values.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[cold]
    pub(in crate::engine) unsafe fn fail(
        &self,
        condition: &str,
        names: &[String],
        values: &[Typed],
        inputs: &[u64],
    ) -> Result<(), Stop> {
        // SAFETY: each use below passes the inputs that are verified to have that type.
        let view = |ty, slots: &[u64]| unsafe { View::new(&self.program.shapes, ty, slots.as_ptr()) };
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

    /// Runs `Audit`, which records a mark if a test is being audited.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn audit(&mut self, decoded: &DecodedOp, mark: Mark, inputs: &[u64]) {
        // SAFETY: `decoded` is the current op.
        let this = unsafe { self.this_or_none(decoded) };
        if let Some(audit) = &mut self.state.audit {
            audit.mark(&self.state.objects, mark, this, inputs);
        }
    }
}

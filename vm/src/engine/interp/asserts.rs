//! Runs the ops behind `Assert`: the one that explains a failure, and the marks of a program that is being tested.
#![forbid(unsafe_code)]

use crate::bytecode::{Mark, TypeId};
use crate::engine::machine::Machine;
use crate::fault::{Cause, Stop, assertion_failed};
use crate::heap::View;
use crate::world::Handle;

/// The most bytes that are shown of one value.
const LONGEST_VALUE: usize = 200;

impl Machine<'_> {
    /// Runs `Fail`, which shows the named values that the condition was made of.
    #[cold]
    pub(in crate::engine) fn fail(
        &self,
        condition: &str,
        message: &str,
        names: &[String],
        values: &[View<'_>],
    ) -> Result<(), Stop> {
        let mut shown = Vec::new();
        for (name, &value) in names.iter().zip(values) {
            let text = self.state.preview(self.program, &[value], LONGEST_VALUE);
            let quote = if matches!(value.ty(), TypeId::STRING | TypeId::NAME) { "'" } else { "" };
            let equation = format!("{name} = {quote}{text}{quote}");
            if !shown.contains(&equation) {
                shown.push(equation);
            }
        }
        let separator = if message.is_empty() { ":" } else { ";" };
        let mut text = format!("{}{separator} `{condition}` is false", assertion_failed(message));
        if !shown.is_empty() {
            text += &format!(", with {}", shown.join(", "));
        }
        Err(Cause::Message(text).into())
    }

    /// Runs `Audit`, which records a mark if a test is being audited.
    #[cfg_attr(not(feature = "testing"), expect(unused_variables))]
    pub(in crate::engine) fn audit(&mut self, mark: Mark, this: Handle, inputs: &[u64]) {
        #[cfg(feature = "testing")]
        if let Some(audit) = &mut self.state.audit {
            audit.mark(&self.state.objects, mark, this, inputs);
        }
    }
}

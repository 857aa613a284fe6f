//! Keeps graphs from changing a constant, a table, a read-only variable, a listed component or a placed actor. Checking cannot
//! do that, since only an instance of a macro shows which place it writes.

use super::value::{LazyValue, ValueKind};
use super::wires::WireLowerer;
use crate::declare::signature::PinRole;
use crate::diagnostics::Problem;
use crate::expand::At;

impl WireLowerer<'_, '_, '_> {
    /// Reports the node at `at`, which writes `place`, if it may not.
    pub fn refuse_protected(&mut self, at: At, place: &LazyValue) {
        // The functions that the compiler writes set defaults, and carry out `--set`.
        let is_written = self.expansion.instances[at.instance].graph.is_written;
        let is_exempt = !is_written && matches!(*place.kind, ValueKind::Variable(_) | ValueKind::Member(..));
        let Some(protected) = self.protected(place).filter(|_| !is_exempt).or_else(|| self.managed(place)) else {
            return;
        };
        let node = self.expansion.node(at);
        let mut problem = Problem::new(node.span, format!("`{}` changes {protected}", node.id));
        if let Some(outermost) = self.expansion.outward(at).skip(1).last() {
            problem = problem.also(self.expansion.node(outermost).span, "placed here");
        }
        self.problems.report(problem.help("copy it into a variable, and change that"));
    }

    /// Gives a function a copy of each protected array, where it would get a reference. The copy shares the array's storage.
    pub fn copy_protected(&self, at: At, inputs: &mut [LazyValue]) {
        for (pin, input) in self.expansion.node(at).pins().iter().zip(inputs) {
            if pin.role == PinRole::Array && self.protected(input).is_some() {
                *input = LazyValue::new(input.ty, ValueKind::Converted(input.clone()));
            }
        }
    }

    /// Describes the place if only the compiler's own graphs may set it, and this is none of those.
    fn managed(&self, place: &LazyValue) -> Option<String> {
        let symbols = &*self.emitter.tables.symbols;
        let field =
            place.variable().filter(|field| symbols.managed.contains(field) && self.expansion.root().is_written)?;
        Some(match symbols.classes[symbols.types.code.fields[field].class].level.as_ref() {
            Some(level) if level.field == field => "which actors its level has placed".to_owned(),
            _ => format!("the listed component `{}`", symbols.fields[field].pin.name),
        })
    }

    /// If the place may not be written, describes what it is a part of.
    fn protected(&self, place: &LazyValue) -> Option<String> {
        let symbols = &self.emitter.tables.symbols;
        match &*place.kind {
            &(ValueKind::Variable(field) | ValueKind::Member(_, field)) => {
                let details = symbols.details(symbols.fields[field].pin.span).filter(|details| details.is_read_only)?;
                Some(format!("the read-only variable `{}`", details.name))
            }
            ValueKind::Field(whole, _) | ValueKind::Element(whole, _) => self.protected(whole),
            &ValueKind::Named(id) => Some(symbols.constants[id].describe()),
            _ => None,
        }
    }
}

//! `no-short-circuit`: a test that is meant to guard a read in the same expression, as in `IsValid(x) && x.Field`. It
//! cannot, since operators evaluate all their operands.

use std::hash::BuildHasher;

use bpvm_vm::bytecode::Id;
use bpvm_vm::catalog::NodeTag;
use foldhash::quality::FixedState;

use super::effects::Effects;
use super::report::Reporter;
use super::view::GraphView;
use crate::check::graph::{Action, Callee, Input, Operand, Source};
use crate::declare::builtin::Computation;
use crate::diagnostics::Problem;
use crate::expand::{At, UnitId};

/// How many of the tests in one condition are remembered.
const MAX_TESTS: usize = 16;

/// What must hold for a read to succeed. Each number is a value number: a hash of how the value is computed, so that two
/// spellings of one value are equal.
#[derive(Clone, Copy, PartialEq)]
enum Precondition {
    /// The object is not `None`.
    Object(u64),
    /// The container has the index or key.
    Element(u64, u64),
}

struct Guards<'p> {
    view: &'p GraphView<'p>,
    /// The value number of each unit.
    hashes: Vec<u64>,
    /// For each unit, the preconditions that its result tests.
    tests: Vec<Vec<Precondition>>,
}

pub fn no_short_circuit(view: &GraphView, _: &Effects, reporter: &mut Reporter) {
    let count = view.units.len();
    let mut guards = Guards { view, hashes: vec![0; count], tests: vec![Vec::new(); count] };
    for &unit in &view.units {
        guards.record(unit);
        let at = view.expansion.units[unit].at;
        let inputs = view.expansion.inputs(unit);
        let first_guards_rest = || guards.failed_guard(at, &inputs[0], &inputs[1..]);
        let either_guards_other = || first_guards_rest().or_else(|| guards.failed_guard(at, &inputs[1], &inputs[..1]));
        let (operator, found) = match view.node(at).action {
            Action::Compute(Computation::Select) => ("`?:`", first_guards_rest()),
            Action::Compute(Computation::And) => ("`&&`", either_guards_other()),
            Action::Compute(Computation::Or) => ("`||`", either_guards_other()),
            _ => continue,
        };
        let (what, help) = match found {
            Some(Precondition::Object(_)) => {
                ("an object even if it is `None`", "test first, with `IfValid` or a `Branch` of its own")
            }
            Some(Precondition::Element(..)) => {
                ("an element even if it is missing", "test first, with a `Branch` of its own")
            }
            None => continue,
        };
        let node = view.node(view.written(at));
        let problem = Problem::new(node.span, format!("`{}` reads {what}", node.id)).note(format!(
            "{operator} evaluates all of its operands, so the test does not prevent the read, which warns"
        ));
        reporter.at(view, &[at], problem.help(help));
    }
}

impl<'p> Guards<'p> {
    /// Records the unit's value number and what it tests. The units that it reads must have been recorded.
    fn record(&mut self, unit: UnitId) {
        let at = self.view.expansion.units[unit].at;
        let inputs = self.view.expansion.inputs(unit);
        let values: Vec<_> = inputs.iter().map(|input| self.hash(at, &input.operand)).collect();
        let inherited = || inputs.iter().flat_map(|input| self.tested(at, input)).copied().take(MAX_TESTS).collect();
        let is_none = |pin: usize| matches!(inputs[pin].operand.unconverted().source, Source::Default);
        let action = &self.view.node(at).action;
        self.tests[unit.index()] = match action {
            Action::Compute(Computation::IsValid) => vec![Precondition::Object(values[0])],
            Action::Compute(Computation::Equal { .. }) if is_none(0) || is_none(1) => {
                vec![Precondition::Object(values[usize::from(is_none(0))])]
            }
            Action::Compute(Computation::IsValidIndex) => vec![Precondition::Element(values[0], values[1])],
            _ if self.view.catalog_tag(at) == Some(NodeTag::Contains) => {
                vec![Precondition::Element(values[0], values[1])]
            }
            Action::Compute(Computation::And | Computation::Or | Computation::Not) => inherited(),
            Action::Macro { .. } | Action::Outputs => inherited(),
            _ => Vec::new(),
        };
        self.hashes[unit.index()] = match action {
            Action::Macro { .. } | Action::Outputs | Action::Copy => values[0],
            Action::GetMember(field) => mix(("member", values[0], field)),
            Action::Compute(Computation::ArrayGet) => mix(("element", values[0], values[1])),
            _ => mix((format!("{action:?}"), values)),
        };
    }

    /// The value number of an operand of the node `at`.
    fn hash(&self, at: At, operand: &Operand) -> u64 {
        match (self.view.expansion.producer(at.instance, operand), &operand.source) {
            (Some((unit, 0)), _) => self.hashes[unit.index()],
            (Some((unit, pin)), _) => mix((self.hashes[unit.index()], pin)),
            (_, Source::Converted(inner)) => self.hash(at, inner),
            (_, Source::Field(whole, index)) => mix(("field", self.hash(at, whole), index)),
            (_, Source::Member(object, field)) => mix(("member", self.hash(at, object), field)),
            (_, Source::Element(both)) => mix(("element", self.hash(at, &both[0]), self.hash(at, &both[1]))),
            (_, source @ (Source::Local(_) | Source::Output(..))) => mix((format!("{source:?}"), at.instance)),
            (_, source) => mix(format!("{source:?}")),
        }
    }

    /// The preconditions that an input of the node `at` tests.
    fn tested(&self, at: At, input: &Input) -> &[Precondition] {
        self.view.expansion.producer(at.instance, &input.operand).map_or(&[], |(unit, _)| &self.tests[unit.index()])
    }

    /// A precondition that `test` checks, and that evaluating `others` relies on.
    fn failed_guard(&self, at: At, test: &Input, others: &'p [Input]) -> Option<Precondition> {
        let tests = self.tested(at, test);
        if tests.is_empty() {
            return None;
        }
        let mut needs = Vec::new();
        let units = self.view.reads(at, others, |at, operand| match &operand.source {
            Source::Member(object, _) => needs.push(Precondition::Object(self.hash(at, object))),
            Source::Element(both) => {
                needs.push(Precondition::Element(self.hash(at, &both[0]), self.hash(at, &both[1])))
            }
            _ => {}
        })?;
        for at in units.into_iter().map(|unit| self.view.expansion.units[unit].at) {
            let node = self.view.node(at);
            let value = |pin: usize| self.hash(at, &node.inputs[pin].operand);
            match node.action {
                Action::Compute(Computation::ArrayGet) => needs.push(Precondition::Element(value(0), value(1))),
                // Calling an interface's function on `None` is allowed.
                Action::Call(Callee::Message(_)) => {}
                Action::GetMember(_) | Action::Call(_) | Action::Host { .. } => {
                    if let Some(target) = node.pins().iter().position(|pin| pin.is_target()) {
                        needs.push(Precondition::Object(value(target)));
                    }
                }
                _ => {}
            }
        }
        needs.into_iter().find(|need| tests.contains(need))
    }
}

fn mix(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

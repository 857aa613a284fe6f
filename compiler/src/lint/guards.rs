//! `no-short-circuit`: a test that is meant to guard a read in the same expression, and cannot.

use std::hash::BuildHasher;

use bpvm_vm::bytecode::Id;
use foldhash::quality::FixedState;

use super::Lint;
use super::effects::Effects;
use super::plan::Plan;
use super::report::Reporter;
use crate::check::graph::{Action, Callee, Input, Operand, Source};
use crate::declare::builtin::Computation;
use crate::diagnostics::Problem;
use crate::expand::{At, UnitId};

/// How many of the tests in one condition are remembered.
const MAX_TESTS: usize = 16;

/// What a read needs. Each number is the hash of a value's wiring, so that two spellings of it are equal.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Object(u64),
    /// A container, and an index or key.
    Element(u64, u64),
}

struct Guards<'p> {
    plan: &'p Plan<'p>,
    /// For each unit.
    hashes: Vec<u64>,
    /// For each unit, the needs that its result tells about.
    tests: Vec<Vec<Need>>,
}

pub fn unguarded(plan: &Plan, _: &Effects, reporter: &mut Reporter) {
    let count = plan.units.len();
    let mut guards = Guards { plan, hashes: vec![0; count], tests: vec![Vec::new(); count] };
    for &unit in &plan.units {
        guards.learn(unit);
        let (at, inputs) = (plan.expansion.units[unit].at, plan.expansion.inputs(unit));
        let (operator, found) = match plan.node(at).action {
            Action::Compute(Computation::Select) => ("`?:`", guards.defeated(at, &inputs[0], &inputs[1..])),
            Action::Compute(operator @ (Computation::And | Computation::Or)) => (
                if operator == Computation::And { "`&&`" } else { "`||`" },
                guards.defeated(at, &inputs[0], &inputs[1..]).or_else(|| guards.defeated(at, &inputs[1], &inputs[..1])),
            ),
            _ => continue,
        };
        let (what, help) = match found {
            Some(Need::Object(_)) => {
                ("an object even if it is `None`", "test first, with `IfValid` or a `Branch` of its own")
            }
            Some(Need::Element(..)) => ("an element even if it is missing", "test first, with a `Branch` of its own"),
            None => continue,
        };
        let node = plan.node(plan.written(at));
        let problem = Problem::new(node.span, format!("`{}` reads {what}", node.id)).note(format!(
            "{operator} evaluates all of its operands, so the test does not prevent the read, which warns"
        ));
        reporter.at(Lint::NoShortCircuit, plan, &[at], problem.help(help));
    }
}

impl<'p> Guards<'p> {
    fn learn(&mut self, unit: UnitId) {
        let (at, inputs) = (self.plan.expansion.units[unit].at, self.plan.expansion.inputs(unit));
        let values: Vec<_> = inputs.iter().map(|input| self.hash(at, &input.operand)).collect();
        let inherited = || inputs.iter().flat_map(|input| self.tested(at, input)).copied().take(MAX_TESTS).collect();
        let is_none = |pin: usize| matches!(inputs[pin].operand.unconverted().source, Source::Default);
        let action = &self.plan.node(at).action;
        self.tests[unit.index()] = match action {
            Action::Compute(Computation::IsValid) => vec![Need::Object(values[0])],
            Action::Compute(Computation::Equal { .. }) if is_none(0) || is_none(1) => {
                vec![Need::Object(values[usize::from(is_none(0))])]
            }
            Action::Compute(Computation::IsValidIndex) => vec![Need::Element(values[0], values[1])],
            _ if self.plan.catalog_name(at) == Some("Contains") => vec![Need::Element(values[0], values[1])],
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

    fn hash(&self, at: At, operand: &Operand) -> u64 {
        match (self.plan.expansion.producer(at.instance, operand), &operand.source) {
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

    fn tested(&self, at: At, input: &Input) -> &[Need] {
        self.plan.expansion.producer(at.instance, &input.operand).map_or(&[], |(unit, _)| &self.tests[unit.index()])
    }

    /// A need that `test` tells about, and that evaluating `others` has.
    fn defeated(&self, at: At, test: &Input, others: &'p [Input]) -> Option<Need> {
        let tests = Some(self.tested(at, test)).filter(|tests| !tests.is_empty())?;
        let mut needs = Vec::new();
        let units = self.plan.reads(at, others, |at, operand| match &operand.source {
            Source::Member(object, _) => needs.push(Need::Object(self.hash(at, object))),
            Source::Element(both) => needs.push(Need::Element(self.hash(at, &both[0]), self.hash(at, &both[1]))),
            _ => {}
        })?;
        for at in units.into_iter().map(|unit| self.plan.expansion.units[unit].at) {
            let node = self.plan.node(at);
            let value = |pin: usize| self.hash(at, &node.inputs[pin].operand);
            match node.action {
                Action::Compute(Computation::ArrayGet) => needs.push(Need::Element(value(0), value(1))),
                // An interface may be asked of `None`.
                Action::Call(Callee::Message(_)) => {}
                Action::GetMember(_) | Action::Call(_) | Action::Host { .. } => {
                    needs
                        .extend(node.pins().iter().position(|pin| pin.is_target()).map(|pin| Need::Object(value(pin))));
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

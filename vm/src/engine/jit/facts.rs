//! Finds the handle checks and lookups that an earlier op has made on every path, so that an op can reuse their results.
//!
//! This is the classic analysis of available expressions. An op *establishes* a [`Fact`] by passing its guards, and
//! [`clobbers`](super::clobbers) says which facts it may then make stale.
#![forbid(unsafe_code)]

use super::clobbers::Clobbers;
use super::control_flow::{converge, successors};
use super::liveness::SlotSet;
use super::route::{Hop, Route};
use super::strategy::Strategy;
use crate::bytecode::{Callee, ClassId, Function, Label, Op, Operand, Receiver, Root, Table};
use crate::engine::linked::Linked;

/// One bit for each tracked fact.
type FactSet = u64;

/// The most facts that are considered for tracking, which bounds the work for a long function.
const MAX_CANDIDATES: usize = 512;

#[derive(Clone, PartialEq, Eq)]
pub enum Fact {
    /// The handle is alive. Registers hold the address of its variables, and its class.
    Alive(Operand),
    /// The handle's class descends from this one.
    Descends(Operand, ClassId),
    /// A register holds the address of the element that these hops lead to. After a key, it holds whatever the
    /// [search](super::routines::find) returned.
    Element(Root, Vec<Hop>),
}

pub struct Facts {
    /// Those that more than one op needs.
    tracked: Vec<Fact>,
    available: Table<Label, FactSet>,
}

impl Facts {
    /// `None` if the analysis does not [converge].
    pub fn of(
        program: &Linked,
        function: &Function,
        first: Label,
        routes: &Table<Label, Option<Route>>,
        strategies: &Table<Label, Strategy>,
        promoted: SlotSet,
    ) -> Option<Self> {
        let checks_of = |(label, op)| match strategies[label] {
            Strategy::SlowPath => Vec::new(),
            Strategy::Inline | Strategy::Call => checks(program, op, routes[label].as_ref()),
        };
        let checked: Table<Label, Vec<Fact>> = function.ops.iter().map(checks_of).collect();
        let tracked = worth_tracking(function, &checked);
        let mut available: Table<Label, FactSet> = vec![FactSet::MAX; function.ops.len()].into();
        if tracked.is_empty() {
            return Some(Self { tracked, available });
        }

        let effect_of = |(label, op): (Label, &Op)| {
            let clobbers = Clobbers::of(program, function, op, routes[label].as_ref());
            Effect {
                checked: implied_by(program, &tracked, &checked[label]),
                stale: select(&tracked, |fact| clobbers.may_change(program, fact, promoted)),
                created: implied_by(program, &tracked, &creations(program, op)),
            }
        };
        let effects: Table<Label, Effect> = function.ops.iter().map(effect_of).collect();
        available[first] = 0;
        converge(|changed| {
            for (label, op) in function.ops.iter() {
                let Effect { checked, stale, created } = effects[label];
                let after = (available[label] | checked) & !stale | created;
                successors(label, op, |next| {
                    *changed |= next <= label && available[next] & !after != 0;
                    available[next] &= after;
                });
            }
        })?;
        Some(Self { tracked, available })
    }

    pub fn len(&self) -> usize {
        self.tracked.len()
    }

    /// The index of a fact, if it is tracked.
    pub fn index(&self, fact: &Fact) -> Option<usize> {
        self.tracked.iter().position(|other| other == fact)
    }

    /// The index of a fact, if it holds before the op.
    pub fn available(&self, label: Label, fact: &Fact) -> Option<usize> {
        self.index(fact).filter(|index| self.available[label] >> index & 1 != 0)
    }
}

/// What one op does to the facts, in this order.
#[derive(Clone, Copy)]
struct Effect {
    checked: FactSet,
    stale: FactSet,
    created: FactSet,
}

/// The fact about the element that a route's first `count` hops lead to, if it is one that can be tracked.
pub fn element_fact(program: &Linked, route: &Route, count: usize) -> Option<Fact> {
    let hops = &route.hops[..count];
    let (last, earlier) = hops.split_last()?;
    // An index is cheap, so it is worth a register only if it leads to another container. After a key it might never be
    // reached, since a search can end on the slow path.
    let holds_containers = !program.shapes[last.container].entry.owned.is_empty();
    let is_trackable = last.is_keyed() || (holds_containers && !earlier.iter().any(Hop::is_keyed));
    is_trackable.then(|| Fact::Element(route.root, hops.to_vec()))
}

/// What an op's guards establish.
fn checks(program: &Linked, op: &Op, route: Option<&Route>) -> Vec<Fact> {
    let mut facts = Vec::new();
    if let Op::Call { receiver: Receiver::Object(object), callee, .. } = *op {
        facts.push(Fact::Alive(object));
        if let Callee::Function(function) = callee {
            facts.push(Fact::Descends(object, program.executable.functions[function].class));
        }
    }
    if let Some(route) = route {
        if let Root::Object(object, var) = route.root {
            facts.push(Fact::Alive(object));
            facts.push(Fact::Descends(object, program.code.fields[var.field].class));
        }
        facts.extend((1..=route.hops.len()).filter_map(|count| element_fact(program, route, count)));
    }
    facts
}

/// What is known of the object that an op makes.
fn creations(program: &Linked, op: &Op) -> Vec<Fact> {
    let Op::Create { dst, class, base } = *op else { return Vec::new() };
    let constant = if let Operand::Constant(class) = class { program.code.class_of_value(class) } else { None };
    vec![Fact::Alive(dst.into()), Fact::Descends(dst.into(), constant.unwrap_or(base))]
}

/// The first facts that may be needed after they were established.
fn worth_tracking(function: &Function, checked: &Table<Label, Vec<Fact>>) -> Vec<Fact> {
    let mut seen: Vec<Fact> = Vec::new();
    let mut tracked = Vec::new();
    for (label, op) in function.ops.iter() {
        for fact in &checked[label] {
            let is_repeated = match *fact {
                // Another class of the same object may imply this one.
                Fact::Descends(object, _) => tracked.contains(&Fact::Alive(object)),
                _ => seen.contains(fact),
            };
            if is_repeated && tracked.len() < FactSet::BITS as usize && !tracked.contains(fact) {
                tracked.push(fact.clone());
            } else if !is_repeated && seen.len() < MAX_CANDIDATES {
                seen.push(fact.clone());
            }
        }
        if let Op::Create { dst, .. } = *op
            && seen.len() < MAX_CANDIDATES
        {
            seen.push(Fact::Alive(dst.into()));
        }
    }
    tracked
}

fn implied_by(program: &Linked, tracked: &[Fact], known: &[Fact]) -> FactSet {
    let implies = |known: &Fact, fact: &Fact| match (known, fact) {
        (&Fact::Descends(a, class), &Fact::Descends(b, base)) => a == b && program.layout.descends(class, base),
        _ => known == fact,
    };
    select(tracked, |fact| known.iter().any(|known| implies(known, fact)))
}

fn select(tracked: &[Fact], test: impl Fn(&Fact) -> bool) -> FactSet {
    tracked.iter().rev().fold(0, |set, fact| set << 1 | FactSet::from(test(fact)))
}

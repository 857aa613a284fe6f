//! What a node may do besides giving its outputs, also through the functions that it calls.

use bpvm_vm::bytecode::{FunctionId, Id, MethodId};
use bpvm_vm::catalog::{Body, Effect};
use foldhash::{HashMap, HashSet};

use super::plan::{Place, Plan};
use crate::check::graph::{Action, Callee, Dispatch, GraphKind, Source};
use crate::declare::builtin::Flow;
use crate::declare::symbols::{RoutineKind, Symbols};
use crate::expand::At;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Deed {
    /// Draws a random number, prints, makes an object, or sets a timer or a binding.
    Acts,
    /// May change any variable, or which objects are alive.
    Changes,
    /// Hands Self to something that may keep it.
    SharesSelf,
    /// Writes to the reference that is this input.
    Writes(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Doer {
    Function(FunctionId),
    /// Any of its bodies.
    Method(MethodId),
}

type Fact = (Doer, Deed);

pub struct Effects(HashSet<Fact>);

const GENERAL: [Deed; 3] = [Deed::Acts, Deed::Changes, Deed::SharesSelf];

impl Effects {
    pub fn new(symbols: &Symbols, plans: &[Plan]) -> Self {
        let (mut pending, mut implies) = (Vec::new(), HashMap::<Fact, Vec<Fact>>::default());
        // The events of a graph share its nodes, so each is taken to do anything.
        let events = symbols.routines.items().iter().filter(|routine| matches!(routine.kind, RoutineKind::Event));
        for function in events.filter_map(|event| event.function) {
            pending.extend([Deed::Acts, Deed::Changes].map(|deed| (Doer::Function(function), deed)));
        }
        for plan in plans {
            let mut note = |cause: Option<Fact>, fact| match cause {
                Some(cause) => implies.entry(cause).or_default().push(fact),
                None => pending.push(fact),
            };
            let mut nodes = plan.statements().chain(plan.pure_nodes());
            match plan.expansion.root().kind {
                GraphKind::Function(id) => {
                    nodes.for_each(|at| deeds(plan, at, &mut |cause, deed| note(cause, (Doer::Function(id), deed))));
                }
                GraphKind::Events(_) if nodes.any(|at| shares_self(plan, at)) => {
                    for node in plan.expansion.root().nodes.items() {
                        if let Action::Event(id) = node.action
                            && let Some(function) = symbols.routines[id].function
                        {
                            note(None, (Doer::Function(function), Deed::SharesSelf));
                        }
                    }
                }
                _ => {}
            }
        }
        let mut methods = HashMap::<Doer, Vec<MethodId>>::default();
        for &(method, function) in symbols.types.code.classes.items().iter().flat_map(|class| &class.methods) {
            methods.entry(Doer::Function(function)).or_default().push(method);
        }
        let mut known = HashSet::default();
        while let Some(fact) = pending.pop() {
            if known.insert(fact) {
                pending.extend(implies.get(&fact).into_iter().flatten());
                pending.extend(methods.get(&fact.0).into_iter().flatten().map(|&id| (Doer::Method(id), fact.1)));
            }
        }
        Effects(known)
    }

    /// Whether the node may do this, apart from writing to the places on its pins.
    pub fn does(&self, plan: &Plan, at: At, deed: Deed) -> bool {
        callee(plan, at).map_or_else(|| own_deed(plan, at) == Some(deed), |callee| self.0.contains(&(callee, deed)))
    }

    /// The places that the node may write to, each with its pin.
    pub fn written(&self, plan: &Plan, at: At) -> Vec<(usize, Place)> {
        let mut places = references(plan, at);
        places.retain(|&(pin, _)| callee(plan, at).is_none_or(|callee| self.0.contains(&(callee, Deed::Writes(pin)))));
        places
    }

    /// Whether running a pure node twice differs from running it once.
    pub fn is_restless(&self, plan: &Plan, at: At) -> bool {
        let is_kept = |&(_, place): &(usize, Place)| !matches!(place, Place::Result(_) | Place::Temporary);
        self.does(plan, at, Deed::Acts)
            || self.does(plan, at, Deed::Changes)
            || self.written(plan, at).iter().any(is_kept)
    }
}

/// Tells what a node makes its function do, each with the fact about a callee that this depends on.
fn deeds(plan: &Plan, at: At, tell: &mut impl FnMut(Option<Fact>, Deed)) {
    let callee = callee(plan, at);
    own_deed(plan, at).into_iter().for_each(|deed| tell(None, deed));
    if let Some(callee) = callee {
        GENERAL.into_iter().for_each(|deed| tell(Some((callee, deed)), deed));
    }
    if shares_self(plan, at) {
        tell(None, Deed::SharesSelf);
    }
    for (pin, place) in references(plan, at) {
        let cause = callee.map(|callee| (callee, Deed::Writes(pin)));
        match place {
            Place::Variable(_) => tell(cause, Deed::Changes),
            Place::Local(_, local) if plan.is_reference(place) => tell(cause, Deed::Writes(local.index())),
            _ => {}
        }
    }
}

fn callee(plan: &Plan, at: At) -> Option<Doer> {
    match plan.node(at).action {
        Action::Call(Callee::Function(function)) => Some(Doer::Function(function)),
        Action::Call(Callee::Method(method) | Callee::Message(method)) => Some(Doer::Method(method)),
        _ => None,
    }
}

fn own_deed(plan: &Plan, at: At) -> Option<Deed> {
    let node = plan.node(at);
    match node.action {
        Action::Catalog(_) if effect(plan, at) == Effect::ChangesWorld && plan.catalog_name(at) != Some("Assert") => {
            Some(Deed::Acts)
        }
        Action::Host { .. } if !node.is_pure() => Some(Deed::Changes),
        Action::Create { .. } | Action::Dispatcher(Dispatch::Call, _) | Action::Flow(Flow::DestroyActor) => {
            Some(Deed::Changes)
        }
        Action::Dispatcher(..) | Action::Flow(Flow::SetTickEnabled) => Some(Deed::Acts),
        _ => None,
    }
}

/// That of a node of the catalog; none for any other.
pub fn effect(plan: &Plan, at: At) -> Effect {
    let node = plan.node(at);
    let Action::Catalog(index) = node.action else { return Effect::None };
    match plan.symbols.library.catalog.nodes()[index].forms[node.form].body {
        Body::Native { effect, .. } => effect,
        Body::Inline(_) => Effect::None,
    }
}

fn shares_self(plan: &Plan, at: At) -> bool {
    let node = plan.node(at);
    let mut pins = node.inputs.iter().zip(node.pins());
    pins.any(|(input, pin)| !pin.is_target() && matches!(input.operand.unconverted().source, Source::This))
}

/// The places that a node takes as such, each with its pin.
fn references(plan: &Plan, at: At) -> Vec<(usize, Place)> {
    let node = plan.node(at);
    let place = |pin: usize| (pin, plan.place(at, &node.inputs[pin].operand));
    match node.action {
        Action::Set => vec![place(1)],
        Action::SetMember(field) => vec![(1, Place::Variable(field))],
        Action::Macro { .. } | Action::Call(Callee::Nothing) => Vec::new(),
        _ => (0..node.inputs.len()).filter(|&pin| node.pins()[pin].by_ref()).map(place).collect(),
    }
}

//! Side-effect analysis: what a node may do besides giving its outputs, directly or in the functions that it calls.

use bpvm_vm::bytecode::{FunctionId, Id, MethodId};
use bpvm_vm::catalog::{Body, Effect, NodeTag};
use foldhash::HashSet;

use super::view::{GraphView, Place};
use crate::check::graph::{Action, Callee, Dispatch, GraphKind, Source};
use crate::declare::builtin::Flow;
use crate::declare::symbols::{RoutineKind, Symbols};
use crate::expand::At;

/// One kind of side effect.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SideEffect {
    /// Draws a random number, prints, makes an object, or sets a timer or a binding.
    ChangesWorld,
    /// May change any variable, or which objects are alive.
    WritesVariables,
    /// Hands Self to something that may keep it.
    LeaksSelf,
    /// Writes to the by-reference input with this index.
    WritesInput(usize),
}

/// Something that can be called, and so can have side effects.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EffectSource {
    Function(FunctionId),
    /// A method has the effects of all the functions that implement it.
    Method(MethodId),
}

/// Says that a function or method may have a side effect.
type Fact = (EffectSource, SideEffect);

/// The side effects of every function and method in a program.
pub struct Effects(HashSet<Fact>);

/// What one expanded graph contributes to the fixed-point search that finds [`Effects`].
#[derive(Default)]
pub struct Rules {
    /// What holds, whatever its callees do.
    facts: Vec<Fact>,
    /// What follows from the effects of a callee.
    implications: Vec<(EffectSource, Implication)>,
    /// All that it calls, and so all whose effects its lints may ask about.
    callees: Vec<EffectSource>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Implication {
    /// This caller has the callee's effects, but for writes to inputs.
    Caller(EffectSource),
    /// If the callee writes to the input with this index, the fact holds.
    Argument(usize, Fact),
    /// The callee implements this method, which so has all its effects.
    Method(MethodId),
}

impl Implication {
    /// What follows from the callee having `effect`.
    fn given(self, effect: SideEffect) -> Option<Fact> {
        match (self, effect) {
            (Self::Argument(pin, fact), SideEffect::WritesInput(written)) if pin == written => Some(fact),
            (Self::Argument(..), _) | (Self::Caller(_), SideEffect::WritesInput(_)) => None,
            (Self::Caller(caller), _) => Some((caller, effect)),
            (Self::Method(method), _) => Some((EffectSource::Method(method), effect)),
        }
    }
}

impl Rules {
    pub fn of(view: &GraphView) -> Self {
        let mut rules = Self::default();
        rules.add_graph(view);
        rules.callees.extend(view.statements().chain(view.pure_nodes()).filter_map(|at| callee(view, at)));
        make_set(&mut rules.facts);
        make_set(&mut rules.implications);
        make_set(&mut rules.callees);
        rules
    }

    pub fn imply_the_same(&self, other: &Self) -> bool {
        self.facts == other.facts && self.implications == other.implications
    }

    pub fn calls_any(&self, callees: &HashSet<EffectSource>) -> bool {
        self.callees.iter().any(|callee| callees.contains(callee))
    }

    fn add_graph(&mut self, view: &GraphView) {
        let mut nodes = view.statements().chain(view.pure_nodes());
        match view.expansion.root().kind {
            GraphKind::Function(function) => {
                for at in nodes {
                    self.add_node(view, at, EffectSource::Function(function));
                }
            }
            GraphKind::Events(_) if nodes.any(|at| leaks_self(view, at)) => {
                for node in view.expansion.root().nodes.items() {
                    if let Action::Event(id) = node.action
                        && let Some(function) = view.symbols.routines[id].function
                    {
                        self.facts.push((EffectSource::Function(function), SideEffect::LeaksSelf));
                    }
                }
            }
            _ => {}
        }
    }

    /// Adds the effects that the node `at` gives to `function`, which holds it.
    fn add_node(&mut self, view: &GraphView, at: At, function: EffectSource) {
        if let Some(effect) = direct_effect(view, at) {
            self.facts.push((function, effect));
        }
        let callee = callee(view, at);
        if let Some(callee) = callee {
            self.implications.push((callee, Implication::Caller(function)));
        }
        if leaks_self(view, at) {
            self.facts.push((function, SideEffect::LeaksSelf));
        }
        for (pin, place) in references(view, at) {
            let effect = match place {
                Place::Variable(_) => SideEffect::WritesVariables,
                Place::Local(_, local) if view.is_reference(place) => SideEffect::WritesInput(local.index()),
                _ => continue,
            };
            match callee {
                Some(callee) => self.implications.push((callee, Implication::Argument(pin, (function, effect)))),
                None => self.facts.push((function, effect)),
            }
        }
    }
}

fn make_set<T: Ord>(items: &mut Vec<T>) {
    items.sort_unstable();
    items.dedup();
    items.shrink_to_fit();
}

impl Effects {
    /// Propagates facts from callees to callers, and from functions to the methods that they implement.
    pub fn new<'r>(symbols: &Symbols, graphs: impl Iterator<Item = &'r Rules>) -> Self {
        let mut pending = Vec::new();
        // The events of a graph share its nodes, so each is assumed to have every effect on the world.
        let events = symbols.routines.items().iter().filter(|routine| matches!(routine.kind, RoutineKind::Event));
        for function in events.filter_map(|event| event.function) {
            pending.push((EffectSource::Function(function), SideEffect::ChangesWorld));
            pending.push((EffectSource::Function(function), SideEffect::WritesVariables));
        }
        let methods = symbols.types.code.classes.items().iter().flat_map(|class| &class.methods);
        let mut implications: Vec<_> = methods
            .map(|&(method, function)| (EffectSource::Function(function), Implication::Method(method)))
            .collect();
        for rules in graphs {
            pending.extend(&rules.facts);
            implications.extend(&rules.implications);
        }
        implications.sort_unstable_by_key(|&(callee, _)| callee);
        let mut known = HashSet::default();
        while let Some(fact @ (source, effect)) = pending.pop() {
            if known.insert(fact) {
                let later = &implications[implications.partition_point(|&(callee, _)| callee < source)..];
                let own = later.iter().take_while(|&&(callee, _)| callee == source);
                pending.extend(own.filter_map(|(_, implication)| implication.given(effect)));
            }
        }
        Effects(known)
    }

    /// The functions and methods whose effects are not the same in both.
    pub fn differences(&self, other: &Self) -> HashSet<EffectSource> {
        self.0.symmetric_difference(&other.0).map(|&(source, _)| source).collect()
    }

    /// Whether the node may have this effect. Writes to the places on its pins do not count; see [`Self::written`].
    pub fn has(&self, view: &GraphView, at: At, effect: SideEffect) -> bool {
        match callee(view, at) {
            Some(callee) => self.0.contains(&(callee, effect)),
            None => direct_effect(view, at) == Some(effect),
        }
    }

    /// The places that the node may write to, each with its pin.
    pub fn written(&self, view: &GraphView, at: At) -> Vec<(usize, Place)> {
        let mut places = references(view, at);
        places.retain(|&(pin, _)| {
            callee(view, at).is_none_or(|callee| self.0.contains(&(callee, SideEffect::WritesInput(pin))))
        });
        places
    }

    /// Whether the node has any effect that outlasts it, so that running it twice differs from running it once.
    pub fn has_any(&self, view: &GraphView, at: At) -> bool {
        let is_kept = |&(_, place): &(usize, Place)| !matches!(place, Place::Result(_) | Place::Temporary);
        self.has(view, at, SideEffect::ChangesWorld)
            || self.has(view, at, SideEffect::WritesVariables)
            || self.written(view, at).iter().any(is_kept)
    }
}

fn callee(view: &GraphView, at: At) -> Option<EffectSource> {
    match view.node(at).action {
        Action::Call(Callee::Function(function)) => Some(EffectSource::Function(function)),
        Action::Call(Callee::Method(method) | Callee::Message(method)) => Some(EffectSource::Method(method)),
        _ => None,
    }
}

/// The effect of a node that is not a call.
fn direct_effect(view: &GraphView, at: At) -> Option<SideEffect> {
    let node = view.node(at);
    match node.action {
        Action::Catalog(_)
            if catalog_effect(view, at) == Effect::ChangesWorld && view.catalog_tag(at) != Some(NodeTag::Assert) =>
        {
            Some(SideEffect::ChangesWorld)
        }
        Action::Host { .. } if !node.is_pure() => Some(SideEffect::WritesVariables),
        Action::Create { .. }
        | Action::Dispatcher(Dispatch::Call, _)
        | Action::Flow(Flow::DestroyActor | Flow::Spawning(_)) => Some(SideEffect::WritesVariables),
        Action::Dispatcher(..) | Action::CallLater { .. } | Action::Flow(Flow::SetTickEnabled) => {
            Some(SideEffect::ChangesWorld)
        }
        _ => None,
    }
}

/// The effect that the catalog declares for the node, or `Effect::None` if it is not a catalog node.
pub fn catalog_effect(view: &GraphView, at: At) -> Effect {
    let node = view.node(at);
    let Action::Catalog(index) = node.action else { return Effect::None };
    match view.symbols.library.catalog.nodes()[index].forms[node.form].body {
        Body::Native { effect, .. } => effect,
        Body::Inline(_) => Effect::None,
    }
}

/// Whether the node takes Self as an argument other than its target.
fn leaks_self(view: &GraphView, at: At) -> bool {
    let node = view.node(at);
    let mut pins = node.inputs.iter().zip(node.pins());
    pins.any(|(input, pin)| !pin.is_target() && matches!(input.operand.unconverted().source, Source::This))
}

/// The places that a node takes by reference, each with its pin.
fn references(view: &GraphView, at: At) -> Vec<(usize, Place)> {
    let node = view.node(at);
    let place = |pin: usize| (pin, view.place(at, &node.inputs[pin].operand));
    match node.action {
        Action::Set => vec![place(1)],
        Action::SetMember(field) => vec![(1, Place::Variable(field))],
        Action::Macro { .. } | Action::Call(Callee::Nothing) => Vec::new(),
        _ => (0..node.inputs.len()).filter(|&pin| node.pins()[pin].by_ref()).map(place).collect(),
    }
}

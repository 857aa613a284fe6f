//! Side-effect analysis: what a node may do besides giving its outputs, directly or in the functions that it calls.

use bpvm_vm::bytecode::{FunctionId, Id, MethodId};
use bpvm_vm::catalog::{Body, Effect, NodeTag};
use foldhash::{HashMap, HashSet};

use super::view::{GraphView, Place};
use crate::check::graph::{Action, Callee, Dispatch, GraphKind, Source};
use crate::declare::builtin::Flow;
use crate::declare::symbols::{RoutineKind, Symbols};
use crate::expand::At;

/// One kind of side effect.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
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
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum EffectSource {
    Function(FunctionId),
    /// A method has the effects of all the functions that implement it.
    Method(MethodId),
}

/// Says that a function or method may have a side effect.
type Fact = (EffectSource, SideEffect);

/// The side effects of every function and method in a program.
pub struct Effects(HashSet<Fact>);

/// The effects that a caller inherits from its callee, whatever the arguments.
const INHERITED: [SideEffect; 3] = [SideEffect::ChangesWorld, SideEffect::WritesVariables, SideEffect::LeaksSelf];

/// The input of the fixed-point search that finds [`Effects`].
#[derive(Default)]
struct Constraints {
    /// The worklist: facts that hold, and have yet to be propagated.
    pending: Vec<Fact>,
    /// For a fact about a callee, the facts about its callers that follow from it.
    implies: HashMap<Fact, Vec<Fact>>,
}

impl Constraints {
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
                        self.pending.push((EffectSource::Function(function), SideEffect::LeaksSelf));
                    }
                }
            }
            _ => {}
        }
    }

    /// Adds the effects that the node `at` gives to `function`, which holds it.
    fn add_node(&mut self, view: &GraphView, at: At, function: EffectSource) {
        if let Some(effect) = direct_effect(view, at) {
            self.pending.push((function, effect));
        }
        let callee = callee(view, at);
        if let Some(callee) = callee {
            for effect in INHERITED {
                self.implies.entry((callee, effect)).or_default().push((function, effect));
            }
        }
        if leaks_self(view, at) {
            self.pending.push((function, SideEffect::LeaksSelf));
        }
        for (pin, place) in references(view, at) {
            let effect = match place {
                Place::Variable(_) => SideEffect::WritesVariables,
                Place::Local(_, local) if view.is_reference(place) => SideEffect::WritesInput(local.index()),
                _ => continue,
            };
            match callee {
                Some(callee) => {
                    self.implies.entry((callee, SideEffect::WritesInput(pin))).or_default().push((function, effect))
                }
                None => self.pending.push((function, effect)),
            }
        }
    }

    /// Propagates facts from callees to callers, and from functions to the methods that they implement.
    fn solve(mut self, symbols: &Symbols) -> HashSet<Fact> {
        let mut methods = HashMap::<EffectSource, Vec<MethodId>>::default();
        for &(method, function) in symbols.types.code.classes.items().iter().flat_map(|class| &class.methods) {
            methods.entry(EffectSource::Function(function)).or_default().push(method);
        }
        let mut known = HashSet::default();
        while let Some(fact @ (source, effect)) = self.pending.pop() {
            if known.insert(fact) {
                self.pending.extend(self.implies.get(&fact).into_iter().flatten());
                for &method in methods.get(&source).into_iter().flatten() {
                    self.pending.push((EffectSource::Method(method), effect));
                }
            }
        }
        known
    }
}

impl Effects {
    pub fn new(symbols: &Symbols, views: &[GraphView]) -> Self {
        let mut constraints = Constraints::default();
        // The events of a graph share its nodes, so each is assumed to have every effect on the world.
        let events = symbols.routines.items().iter().filter(|routine| matches!(routine.kind, RoutineKind::Event));
        for function in events.filter_map(|event| event.function) {
            constraints.pending.push((EffectSource::Function(function), SideEffect::ChangesWorld));
            constraints.pending.push((EffectSource::Function(function), SideEffect::WritesVariables));
        }
        for view in views {
            constraints.add_graph(view);
        }
        Effects(constraints.solve(symbols))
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

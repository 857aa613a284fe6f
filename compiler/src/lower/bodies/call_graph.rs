//! The whole program's call graph, which says where a call can lead: back to the event graph that made it, for one.

use std::rc::Rc;

use bpvm_vm::bytecode::{CallEffect, Callee, Code, ExternId, FunctionId, MethodId, Op, Type, TypeId};
use foldhash::{HashMap, HashSet};

use crate::ir::body::Body;
use crate::ir::budget::{Allowance, Budget};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum CallTarget {
    Function(FunctionId),
    /// Any class's function for it.
    Method(MethodId),
    /// Any method that a delegate of this type can name.
    Delegate(TypeId),
    /// Any method with no outputs, and parameters that erase as this one's do.
    SameSignature(MethodId),
    Host(ExternId),
    /// What a host's node can reach if it calls back.
    AnyMethod,
}

impl CallTarget {
    fn of(op: &Op) -> Option<Self> {
        match op.calls() {
            CallEffect::Nothing => None,
            CallEffect::Graph(Callee::Function(function)) => Some(Self::Function(function)),
            CallEffect::Graph(Callee::Method(method)) => Some(Self::Method(method)),
            CallEffect::Delegate(signature) => Some(Self::Delegate(signature)),
            CallEffect::Host(node) => Some(Self::Host(node)),
        }
    }
}

/// What leads directly to each target.
type CallerMap = HashMap<CallTarget, Vec<CallTarget>>;

pub struct CallGraph {
    graph: CallerMap,
    budget: Budget,
    /// Stands in for the callers of one event graph once the budget is spent.
    of_any_event: Rc<Callers>,
}

impl CallGraph {
    /// `events` are those among the `bodies` that share a frame.
    pub fn new<'a>(
        code: &Code,
        bodies: impl Iterator<Item = &'a Body>,
        events: impl Iterator<Item = &'a Body>,
    ) -> Self {
        let mut edges = delegate_edges(code);
        let calling_back = code.externs.iter().filter(|(_, node)| node.calls_back);
        edges.extend(calling_back.map(|(node, _)| (CallTarget::Host(node), CallTarget::AnyMethod)));
        edges.extend(code.methods.ids().map(|method| (CallTarget::AnyMethod, CallTarget::Method(method))));
        for body in bodies {
            edges.extend(
                body.ops().filter_map(CallTarget::of).map(|target| (CallTarget::Function(body.function), target)),
            );
        }
        let methods = code.classes.items().iter().flat_map(|class| &class.methods);
        edges.extend(methods.map(|&(method, function)| (CallTarget::Method(method), CallTarget::Function(function))));

        let (mut graph, budget) = (CallerMap::default(), Budget::for_size(edges.len()));
        edges.into_iter().for_each(|(from, to)| graph.entry(to).or_default().push(from));
        let of_any_event = Rc::new(Budget::unlimited(|allowance| Callers::find(&graph, events, allowance)));
        Self { graph, budget, of_any_event }
    }

    /// At least the callers of these entries of an event graph.
    pub fn callers<'a>(&mut self, entries: impl Iterator<Item = &'a Body>) -> Rc<Callers> {
        let found = self.budget.search(|allowance| Callers::find(&self.graph, entries, allowance));
        found.map_or_else(|| self.of_any_event.clone(), Rc::new)
    }

    /// The functions that these calls can lead to, other than through the host.
    pub fn reachable_from<'a>(&self, calls: impl Iterator<Item = &'a Op>) -> HashSet<FunctionId> {
        let mut callees = CallerMap::default();
        for (&callee, callers) in self.graph.iter().filter(|&(&callee, _)| callee != CallTarget::AnyMethod) {
            callers.iter().for_each(|&caller| callees.entry(caller).or_default().push(callee));
        }
        let mut work: Vec<CallTarget> = calls.filter_map(CallTarget::of).collect();
        let mut found = HashSet::default();
        while let Some(target) = work.pop() {
            work.extend(callees.remove(&target).into_iter().flatten());
            if let CallTarget::Function(function) = target {
                found.insert(function);
            }
        }
        found
    }
}

/// Everything that can lead to some functions, those included.
pub struct Callers(HashSet<CallTarget>);

impl Callers {
    pub fn include(&self, op: &Op) -> bool {
        CallTarget::of(op).is_some_and(|target| self.0.contains(&target))
    }

    fn find<'a>(graph: &CallerMap, bodies: impl Iterator<Item = &'a Body>, allowance: &mut Allowance) -> Option<Self> {
        let mut work: Vec<CallTarget> = bodies.map(|body| CallTarget::Function(body.function)).collect();
        let mut found: HashSet<CallTarget> = work.iter().copied().collect();
        while let Some(target) = work.pop() {
            for &caller in graph.get(&target).into_iter().flatten() {
                allowance.spend(1)?;
                work.extend(found.insert(caller).then_some(caller));
            }
        }
        Some(Self(found))
    }
}

fn delegate_edges(code: &Code) -> Vec<(CallTarget, CallTarget)> {
    let mut edges = Vec::new();
    let mut representatives: HashMap<Vec<TypeId>, MethodId> = HashMap::default();
    for (id, method) in code.methods.iter().filter(|(_, method)| method.signature.outputs.is_empty()) {
        let params = method.signature.params.iter().map(|param| code.types.erased(param.ty)).collect();
        edges.push((CallTarget::SameSignature(*representatives.entry(params).or_insert(id)), CallTarget::Method(id)));
    }
    for ty in code.types.ids() {
        if let Type::Delegate(params) = &code.types[ty] {
            let params: Vec<TypeId> = params.iter().map(|&param| code.types.erased(param)).collect();
            edges.extend(
                representatives
                    .get(&params)
                    .map(|&representative| (CallTarget::Delegate(ty), CallTarget::SameSignature(representative))),
            );
        }
    }
    edges
}

//! The whole program's call graph. It says where a call can lead, such as back into the event graph that made it.

use std::rc::Rc;

use bpvm_vm::bytecode::{CallEffect, Callee, Code, ExternId, FunctionId, MethodId, Op, Type, TypeId};
use foldhash::{HashMap, HashSet};

use crate::ir::body::Body;
use crate::ir::budget::{Allowance, Budget};

/// A node of the call graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum CallTarget {
    Function(FunctionId),
    /// The function that any class has for this method.
    Method(MethodId),
    /// Any method that a delegate of this type can name.
    Delegate(TypeId),
    /// Any method that has no outputs, and whose erased parameter types equal this method's.
    SameSignature(MethodId),
    Host(ExternId),
    /// What a host's node can reach if it calls back, and what code across a gate can reach.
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
            CallEffect::Anything => Some(Self::AnyMethod),
        }
    }
}

/// The direct callers of each target.
type CallerMap = HashMap<CallTarget, Vec<CallTarget>>;

pub struct CallGraph {
    graph: CallerMap,
    budget: Budget,
    /// The callers of any event graph: the safe answer for one graph, once the budget is spent.
    of_any_event: Rc<Callers>,
}

impl CallGraph {
    /// `events` are the bodies whose graphs have an event frame.
    pub fn new<'a>(
        code: &Code,
        bodies: impl Iterator<Item = &'a Body>,
        events: impl Iterator<Item = &'a Body>,
    ) -> Self {
        let mut edges = delegate_edges(code);
        edges.extend(gate_edges(code));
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

        let mut graph = CallerMap::default();
        let budget = Budget::for_size(edges.len());
        for (from, to) in edges {
            graph.entry(to).or_default().push(from);
        }
        let of_any_event = Rc::new(Budget::unlimited(|allowance| Callers::find(&graph, events, allowance)));
        Self { graph, budget, of_any_event }
    }

    /// Everything that can call these entries of an event graph. It may include more.
    pub fn callers<'a>(&mut self, entries: impl Iterator<Item = &'a Body>) -> Rc<Callers> {
        let found = self.budget.search(|allowance| Callers::find(&self.graph, entries, allowance));
        found.map_or_else(|| self.of_any_event.clone(), Rc::new)
    }

    /// The functions that these calls can lead to, other than through the host.
    pub fn reachable_from<'a>(&self, calls: impl Iterator<Item = &'a Op>) -> HashSet<FunctionId> {
        let mut callees = CallerMap::default();
        for (&callee, callers) in self.graph.iter().filter(|&(&callee, _)| callee != CallTarget::AnyMethod) {
            for &caller in callers {
                callees.entry(caller).or_default().push(callee);
            }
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

/// The targets from which a set of functions can be reached, including those functions.
pub struct Callers(HashSet<CallTarget>);

impl Callers {
    /// Whether the op calls one of these targets.
    pub fn include(&self, op: &Op) -> bool {
        CallTarget::of(op).is_some_and(|target| self.0.contains(&target))
    }

    fn find<'a>(graph: &CallerMap, bodies: impl Iterator<Item = &'a Body>, allowance: &mut Allowance) -> Option<Self> {
        let mut work: Vec<CallTarget> = bodies.map(|body| CallTarget::Function(body.function)).collect();
        let mut found: HashSet<CallTarget> = work.iter().copied().collect();
        while let Some(target) = work.pop() {
            for &caller in graph.get(&target).into_iter().flatten() {
                allowance.spend(1)?;
                if found.insert(caller) {
                    work.push(caller);
                }
            }
        }
        Some(Self(found))
    }
}

/// The edges that lead through code which the compiler has not seen: a mod's in a game, or the game's in a mod.
fn gate_edges(code: &Code) -> Vec<(CallTarget, CallTarget)> {
    if !code.modding.is_partial() {
        return Vec::new();
    }
    let methods = code.methods.ids().filter(|&id| code.is_open(Callee::Method(id))).map(CallTarget::Method);
    let functions = code.functions.ids().filter(|&id| code.is_open(Callee::Function(id))).map(CallTarget::Function);
    let delegates =
        code.types.ids().filter(|&ty| matches!(code.types[ty], Type::Delegate(_))).map(CallTarget::Delegate);
    let leaving = methods.chain(functions).chain(delegates).map(|target| (target, CallTarget::AnyMethod));
    let exported = code.modding.exports.iter().flat_map(|exports| &exports.functions);
    leaving.chain(exported.map(|&function| (CallTarget::AnyMethod, CallTarget::Function(function)))).collect()
}

/// The edges from each delegate type to the methods that it can name. They pass through one node for each signature, so
/// that their number stays linear.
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
            if let Some(&representative) = representatives.get(&params) {
                edges.push((CallTarget::Delegate(ty), CallTarget::SameSignature(representative)));
            }
        }
    }
    edges
}

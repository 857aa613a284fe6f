//! The whole program's call graph, condensed into groups of functions that can call one another.
//!
//! The entries of an event graph with a frame count as calling each other. So a call can come back to that graph exactly
//! if its target is in the caller's own group.

use bpvm_vm::code::{Callee, Code, FunctionId, MethodId, Op, Type, TypeId};
use foldhash::HashMap;
use petgraph::graphmap::DiGraphMap;

use super::frames::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Target {
    Function(FunctionId),
    /// Any class's function for it.
    Method(MethodId),
    /// Any method that a delegate of this type can name.
    Delegate(TypeId),
    /// Any method with no outputs, and parameters that erase as this one's do.
    Like(MethodId),
}

impl Target {
    fn of(op: &Op) -> Option<Self> {
        match op {
            Op::Call { callee: Callee::Function(function), .. } => Some(Self::Function(*function)),
            Op::Call { callee: Callee::Method(method), .. } => Some(Self::Method(*method)),
            Op::Invoke { signature, .. } => Some(Self::Delegate(*signature)),
            _ => None,
        }
    }
}

pub struct CallGraph {
    /// A group has a higher number than the others that it calls.
    groups: HashMap<Target, usize>,
}

impl CallGraph {
    pub fn new(code: &Code, units: &[Unit]) -> Self {
        let mut graph = DiGraphMap::<Target, (), foldhash::fast::RandomState>::default();
        for unit in units {
            let functions = || unit.bodies().map(|body| Target::Function(body.function));
            for (caller, body) in functions().zip(unit.bodies()) {
                graph.add_node(caller);
                graph.extend(body.ops().filter_map(Target::of).map(|target| (caller, target)));
            }
            if unit.has_frame() {
                graph.extend(functions().zip(functions().cycle().skip(1)));
            }
        }
        let bodies = code.classes.items().iter().flat_map(|class| &class.methods);
        graph.extend(bodies.map(|&(method, function)| (Target::Method(method), Target::Function(function))));
        graph.extend(delegate_edges(code));
        let groups = petgraph::algo::kosaraju_scc(&graph).into_iter().zip(0..);
        Self { groups: groups.flat_map(|(group, number)| group.into_iter().map(move |node| (node, number))).collect() }
    }

    /// Whether an op of `caller` can run `caller` again, or another entry of its event graph.
    pub fn may_come_back(&self, caller: FunctionId, op: &Op) -> bool {
        Target::of(op).is_some_and(|target| self.groups[&target] == self.groups[&Target::Function(caller)])
    }
}

fn delegate_edges(code: &Code) -> Vec<(Target, Target)> {
    let mut edges = Vec::new();
    let mut examples: HashMap<Vec<TypeId>, MethodId> = HashMap::default();
    for (id, method) in code.methods.iter().filter(|(_, method)| method.signature.outputs.is_empty()) {
        let params = method.signature.params.iter().map(|param| code.types.erased(param.ty)).collect();
        edges.push((Target::Like(*examples.entry(params).or_insert(id)), Target::Method(id)));
    }
    for ty in code.types.ids() {
        if let Type::Delegate(params) = &code.types[ty] {
            let params: Vec<TypeId> = params.iter().map(|&param| code.types.erased(param)).collect();
            edges.extend(examples.get(&params).map(|&example| (Target::Delegate(ty), Target::Like(example))));
        }
    }
    edges
}

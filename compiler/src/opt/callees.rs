//! What a call may do, for each function and each method of the program.

use bpvm_vm::bytecode::{CallEffect, Callee, Code, FunctionId, Id, Table};

use super::regions::Regions;
use crate::ir::body::Body;
use crate::ir::tables::{Lists, filled};

bpvm_vm::ids! {
    /// A node of the call graph. The functions come first, and then the methods.
    CalleeId;
}

pub struct Callees {
    /// The regions that each may write, itself or through its own calls.
    writes: Table<CalleeId, Regions>,
    /// For each function that only computes its results, the regions that it reads.
    repeatable: Table<FunctionId, Option<Regions>>,
}

impl Callees {
    /// Nothing is repeatable yet, and nothing is written but by code across a gate, which may write all.
    pub fn new(code: &Code) -> Self {
        let callees = code.functions.ids().map(Callee::Function).chain(code.methods.ids().map(Callee::Method));
        Self {
            writes: callees.map(|callee| if code.is_open(callee) { Regions::ALL } else { Regions::NONE }).collect(),
            repeatable: filled(code.functions.len(), None),
        }
    }

    pub fn add_writes(&mut self, function: FunctionId, regions: Regions) {
        let id = self.id(Callee::Function(function));
        self.writes[id] |= regions;
    }

    /// Adds each callee's writes to those of its callers. A set can grow only once for each region, so this is linear.
    pub fn spread_writes(&mut self, code: &Code, bodies: &[Body]) {
        let mut edges = Vec::new();
        for body in bodies {
            for op in body.ops() {
                if let CallEffect::Graph(callee) = op.calls() {
                    edges.push((self.id(callee), self.id(Callee::Function(body.function))));
                }
            }
        }
        for &(method, function) in code.classes.items().iter().flat_map(|class| &class.methods) {
            edges.push((self.id(Callee::Function(function)), self.id(Callee::Method(method))));
        }
        let callers = Lists::new(self.writes.len(), edges);
        let mut pending: Vec<CalleeId> = self.writes.ids().collect();
        while let Some(callee) = pending.pop() {
            for &caller in &callers[callee] {
                let writes = self.writes[caller] | self.writes[callee];
                if std::mem::replace(&mut self.writes[caller], writes) != writes {
                    pending.push(caller);
                }
            }
        }
    }

    pub fn writes(&self, callee: Callee) -> Regions {
        self.writes[self.id(callee)]
    }

    pub fn set_repeatable(&mut self, function: FunctionId, reads: Regions) {
        self.repeatable[function] = Some(reads);
    }

    pub fn repeatable(&self, callee: Callee) -> Option<Regions> {
        match callee {
            Callee::Function(function) => self.repeatable[function],
            Callee::Method(_) => None,
        }
    }

    fn id(&self, callee: Callee) -> CalleeId {
        CalleeId::at(match callee {
            Callee::Function(function) => function.index(),
            Callee::Method(method) => self.repeatable.len() + method.index(),
        })
    }
}

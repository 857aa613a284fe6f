//! A whole program between lowering and code generation.

use bpvm_vm::bytecode::{Code, FunctionId, MethodId};
use foldhash::HashSet;

use super::body::Body;

pub struct Functions {
    /// Complete, except that its functions have no slots or ops yet.
    pub code: Code,
    /// One for each function of the code, in no particular order.
    pub bodies: Vec<Body>,
}

impl Functions {
    /// The functions that are `Tick` events. Only these can run in lanes.
    pub fn ticks(&self) -> HashSet<FunctionId> {
        let methods = self.code.classes.items().iter().flat_map(|class| &class.methods);
        methods.filter(|(method, _)| *method == MethodId::TICK).map(|&(_, function)| function).collect()
    }
}

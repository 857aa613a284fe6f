//! Devirtualisation: turns a method call into a direct call, if every possible receiver has the same function for it.

use bpvm_vm::bytecode::{Callee, ClassId, Code, FunctionId, MethodId, Op, Operand, Receiver, Right};
use foldhash::{HashMap, HashSet};

use crate::ir::body::Body;
use crate::ir::ops::copy;

pub fn devirtualise(bodies: &mut [Body], code: &Code) {
    let hierarchy = Hierarchy::new(code);
    for body in bodies {
        let class = code.functions[body.function].class;
        for block in body.blocks.items_mut() {
            block.expand(|op| {
                let Op::Call { results, callee, receiver, .. } = op else { return None };
                let Callee::Method(method) = *callee else { return None };
                match hierarchy.resolve(method, *receiver, class) {
                    Resolution::Function(function) => *callee = Callee::Function(function),
                    Resolution::Nothing if can_be_skipped(method, *receiver, code) => {
                        return Some(results.iter().map(|&result| copy(result, Operand::ZERO)).collect());
                    }
                    Resolution::Nothing | Resolution::Unknown => {}
                }
                None
            });
        }
    }
}

/// Whether a call of a method that has no body can be removed: it must not warn, and its results must be all zeros.
fn can_be_skipped(method: MethodId, receiver: Receiver, code: &Code) -> bool {
    let outputs = &code.methods[method].signature.outputs;
    !matches!(receiver, Receiver::Object(_)) && outputs.iter().all(|pin| code.types.default_function(pin.ty).is_none())
}

/// The function that a method call reaches.
enum Resolution {
    Function(FunctionId),
    /// No possible receiver has a body for the method.
    Nothing,
    /// It depends on the receiver's class.
    Unknown,
}

struct Hierarchy<'a> {
    code: &'a Code,
    functions: HashMap<(ClassId, MethodId), FunctionId>,
    /// The classes that have a descendant with a function of its own for the method.
    overridden: HashSet<(ClassId, MethodId)>,
    /// The classes that may get a descendant from a mod.
    open: HashSet<ClassId>,
}

impl<'a> Hierarchy<'a> {
    fn new(code: &'a Code) -> Self {
        let mut functions = HashMap::default();
        let mut overridden = HashSet::default();
        let mut open = HashSet::default();
        for (id, class) in code.classes.iter() {
            for &(method, function) in &class.methods {
                functions.insert((id, method), function);
                for ancestor in code.ancestry(id).skip(1) {
                    // If this ancestor is marked already, so are all of its own.
                    if !overridden.insert((ancestor, method)) {
                        break;
                    }
                }
            }
        }
        // A mod may add a child to any class that the game exports whole.
        for exports in code.modding.exports.iter() {
            let bases = exports.classes.iter().filter(|&(_, &right)| right == Right::Full);
            open.extend(bases.flat_map(|(&class, _)| code.ancestry(class)));
        }
        Self { code, functions, overridden, open }
    }

    fn resolve(&self, method: MethodId, receiver: Receiver, own_class: Option<ClassId>) -> Resolution {
        let owner = self.code.methods[method].owner;
        let class = match (receiver, own_class) {
            (Receiver::This, Some(class)) => class,
            (Receiver::Object(_), _) if !self.code.classes[owner].is_interface => owner,
            _ => ClassId::OBJECT,
        };
        let is_unseen =
            self.code.is_open(Callee::Method(method)) && (self.open.contains(&class) || self.code.is_imported(method));
        if is_unseen || self.overridden.contains(&(class, method)) {
            return Resolution::Unknown;
        }
        let inherited = self.code.ancestry(class).find_map(|class| self.functions.get(&(class, method)));
        inherited.map_or(Resolution::Nothing, |&function| Resolution::Function(function))
    }
}

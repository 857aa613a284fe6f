//! An index of classes, methods, fields and free functions by name. A name matches exactly, or else as loosely as it does in a graph.

use foldhash::HashMap;

use crate::bytecode::{ClassId, Code, FieldId, FunctionId, MethodId, MethodKind};
use crate::spelling::folded;

/// The ids that share each [folded] name.
type Index<I> = HashMap<String, Vec<I>>;

pub struct Names {
    pub classes: Index<ClassId>,
    pub methods: Index<MethodId>,
    pub fields: Index<FieldId>,
    pub free_functions: Index<FunctionId>,
}

impl Names {
    pub fn of(code: &Code) -> Self {
        let declared = code.methods.iter().filter(|(_, method)| method.kind == MethodKind::Declared);
        let generated = code.methods.iter().filter(|(_, method)| method.kind != MethodKind::Declared);
        let free = code.functions.iter().filter(|(_, function)| function.is_free && function.class.is_none());
        Self {
            classes: index(code.classes.iter().map(|(id, class)| (id, &class.name))),
            // An adapter has the name of the method that it adapts, which must be found first.
            methods: index(declared.chain(generated).map(|(id, method)| (id, &method.name))),
            fields: index(code.fields.iter().map(|(id, field)| (id, &field.name))),
            free_functions: index(free.map(|(id, function)| (id, &function.name))),
        }
    }
}

fn index<'a, I>(items: impl Iterator<Item = (I, &'a String)>) -> Index<I> {
    let mut index = Index::<I>::default();
    for (id, name) in items {
        index.entry(folded(name)).or_default().push(id);
    }
    index
}

/// Finds the candidate that is spelled exactly as `name`, or else the first that matches it loosely. `name_if_eligible`
/// returns a candidate's name, or `None` to rule it out.
pub fn pick<'a, I: Copy>(
    index: &Index<I>,
    name: &str,
    name_if_eligible: impl Fn(I) -> Option<&'a String>,
) -> Option<I> {
    let mut first = None;
    for &id in index.get(&folded(name))? {
        let Some(own) = name_if_eligible(id) else { continue };
        if own == name {
            return Some(id);
        }
        first = first.or(Some(id));
    }
    first
}

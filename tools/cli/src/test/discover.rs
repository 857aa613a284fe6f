//! Finds the tests of a compiled program. Runs nothing.

use std::collections::BTreeMap;

use bpvm_vm::bytecode::{ClassId, Code, FunctionId, MethodKind};

use crate::find::TEST_PREFIX;

pub struct Found {
    /// Such as `Door.TestOpens`.
    pub name: String,
    /// With the method's own name, unless it is a function of no blueprint.
    pub class: Option<(ClassId, String)>,
    pub function: FunctionId,
}

/// Those that this file itself declares, by name. An imported file's run when that file is tested.
pub fn tests(code: &Code, file: &str) -> Vec<Found> {
    let of_classes = code.classes.iter().flat_map(|(id, class)| {
        let methods = class.methods.iter().map(|&(method, function)| (&code.methods[method], function));
        methods.filter(|(method, _)| method.kind == MethodKind::Declared && method.name.starts_with(TEST_PREFIX)).map(
            move |(method, function)| Found {
                name: format!("{}.{}", class.name, method.name),
                class: Some((id, method.name.clone())),
                function,
            },
        )
    });
    let is_test = |name: &str| name.starts_with(TEST_PREFIX) && !name.contains('.');
    let others = code.functions.iter().filter(|(_, function)| function.class.is_none() && is_test(&function.name));
    let others = others.map(|(function, declared)| Found { name: declared.name.clone(), class: None, function });
    let is_own = |found: &Found| {
        let first = code.functions[found.function].sites.items().first().copied();
        let outermost = std::iter::successors(first, |&site| code.sites[site].called_from).last();
        outermost.is_some_and(|site| code.locate(site).file == file)
    };
    let by_name: BTreeMap<_, _> =
        of_classes.chain(others).filter(is_own).map(|found| (found.name.clone(), found)).collect();
    by_name.into_values().collect()
}

//! Finds the tests of a compiled program. Runs nothing.

use std::collections::BTreeMap;

use bpvm_vm::bytecode::{ClassId, Code, FunctionId, MethodKind};

/// How the name of a test starts.
pub const TEST_PREFIX: &str = "Test";

pub struct TestFunction {
    /// Such as `Door.TestOpens`.
    pub name: String,
    /// The test's class and the name of its method. `None` for a function outside any blueprint.
    pub class: Option<(ClassId, String)>,
    pub function: FunctionId,
}

/// Returns the tests that `file` itself declares, sorted by name. The tests of an imported file run when that file is
/// tested.
pub fn tests(code: &Code, file: &str) -> Vec<TestFunction> {
    let mut tests = Vec::new();
    for (id, class) in code.classes.iter() {
        for &(method, function) in &class.methods {
            let method = &code.methods[method];
            if method.kind == MethodKind::Declared && method.name.starts_with(TEST_PREFIX) {
                let name = format!("{}.{}", class.name, method.name);
                tests.push(TestFunction { name, class: Some((id, method.name.clone())), function });
            }
        }
    }
    for (id, function) in code.functions.iter() {
        if function.class.is_none() && function.name.starts_with(TEST_PREFIX) && !function.name.contains('.') {
            tests.push(TestFunction { name: function.name.clone(), class: None, function: id });
        }
    }
    let is_own = |test: &TestFunction| {
        let first = code.functions[test.function].sites.items().first().copied();
        let outermost = std::iter::successors(first, |&site| code.sites[site].called_from).last();
        outermost.is_some_and(|site| code.locate(site).file == file)
    };
    let by_name: BTreeMap<_, _> = tests.into_iter().filter(is_own).map(|test| (test.name.clone(), test)).collect();
    by_name.into_values().collect()
}

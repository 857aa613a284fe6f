//! Typed handles to the functions that belong to no class.

use std::marker::PhantomData;

use super::host::Host;
use super::members::{check_signature, type_tag};
use super::program::Program;
use crate::bytecode::FunctionId;
use crate::error::Error;
use crate::marshal::Pins;
use crate::schema::{Name, Schema, Symbol};
use crate::world::plain_handle;

/// One of a file's `functions`, which takes `P` and gives `O`, from [`Program::free_function`]. It stays good across a reload,
/// as long as the program has a function of its name and types.
///
/// ```
/// # let graph = r#"(version: 1, functions: {"Twice": (inputs: ["A: Int"], outputs: ["B: Int"], graph: {
/// #     "entry": (node: "Entry", then: "done"), "done": (node: "Return", wires: {"B": "A * 2"})})})"#;
/// # let program = bpvm::compile_str("twice.ron", graph, &bpvm::Library::<()>::new()).unwrap();
/// let twice = program.free_function::<i32, i32>("Twice")?;
/// assert_eq!(bpvm_vm::World::new(&program).call_free(&mut (), twice, 21)?, 42);
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
pub struct FreeFunction<P = (), O = ()> {
    name: Symbol,
    pins: PhantomData<fn(P) -> O>,
}

plain_handle!(FreeFunction<P, O>: name);

impl<P: Pins, O: Pins> FreeFunction<P, O> {
    #[inline]
    pub(super) fn resolve(self, program: &Schema) -> Result<FunctionId, Error> {
        program.handles.function_ids.get_or_resolve(self.name, |name| Self::look_up(program, name)).copied()
    }

    fn look_up(program: &Schema, name: &Name) -> Result<FunctionId, Error> {
        let id = program.free_function_named(&name.member)?;
        check_signature::<P, O>(program, &name.member, &program.code.functions[id].signature).map(|()| id)
    }
}

impl<H: Host> Program<H> {
    /// Looks up a function that belongs to no class, and checks that it takes `P` and returns `O`.
    pub fn free_function<P: Pins, O: Pins>(&self, name: &str) -> Result<FreeFunction<P, O>, Error> {
        let program = &self.linked.schema;
        let declared = &program.code.functions[program.free_function_named(name)?];
        let name = Symbol::intern("", &declared.name, type_tag(FreeFunction::<P, O>::look_up));
        let function = FreeFunction { name, pins: PhantomData };
        function.resolve(program).map(|_| function)
    }
}

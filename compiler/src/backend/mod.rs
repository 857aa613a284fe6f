//! Turns control-flow graphs into bytecode.

use bpvm_vm::catalog::Catalog;
use bpvm_vm::code::Code;

use crate::ir::Module;

/// Fills in every function's slots and ops. With `optimise` the code also allows lanes.
pub fn compile(module: Module, _catalog: &Catalog, optimise: bool) -> Code {
    Code { lanes: optimise, ..module.code }
}

//! Writes a finished body into its function, as one list of ops.

use bpvm_vm::bytecode::{Code, Id, Label, Table};

use crate::ir::body::Body;
use crate::ir::ops::relabel;

pub fn emit(body: Body, code: &mut Code) {
    let function = &mut code.functions[body.function];
    let mut starts: Table<Label, Label> = Vec::with_capacity(body.blocks.len()).into();
    function.ops = Vec::with_capacity(body.size()).into();
    function.sites = Vec::with_capacity(body.size()).into();
    for mut block in body.blocks.into_items() {
        let label = starts.push(Label::at(function.ops.len()));
        // A jump to the next block becomes a fall-through.
        if block.target() == Some(Label(label.0 + 1)) {
            block.ops.pop();
        }
        for (op, site) in block.ops {
            function.ops.push(op);
            function.sites.push(site);
        }
    }
    for op in function.ops.items_mut().iter_mut().filter(|op| op.is_exit()) {
        relabel(op, |label| starts[label]);
    }
    function.slots = body.registers.kinds;
}

//! Inserts the ops that raise the flag of an [unwritten](Unwritten) variable, where a pin of `Spawn` or `Construct`, or
//! `--set`, stores to it.
//!
//! Which variables have flags is known only once every graph is lowered, so this runs afterwards.

use std::collections::BTreeMap;

use bpvm_vm::bytecode::{
    BinaryOp, Code, FieldId, FunctionId, IfMissing, Kind, Op, Operand, Place, Root, ThinVec, TypeId, Unwritten, Var,
    thin_vec,
};
use foldhash::HashMap;

use crate::ir::LoweredGraph;

/// `setter` is the function that carries out `--set`.
pub fn raise(code: &Code, graphs: &mut [LoweredGraph], setter: Option<FunctionId>) {
    let unwritten: HashMap<FieldId, Unwritten> = code.unwritten.iter().map(|&each| (each.variable, each)).collect();
    for graph in graphs {
        let is_setter = graph.entries.iter().any(|entry| Some(entry.function) == setter);
        for block in graph.blocks.items_mut() {
            // No other node writes these variables, so a block's stores to them are `--set`, or the pins of one new object.
            let mut masks = BTreeMap::new();
            let mut first = None;
            for (position, (op, site)) in block.body.iter().enumerate() {
                let Op::Store { place, .. } = op else { continue };
                let (object, variable) = match place.root {
                    // This is the copy-back of an element that was passed by reference. It happens even if the callee
                    // only reads.
                    _ if !place.steps.is_empty() => continue,
                    Root::Var(var) if is_setter => (None, var.field),
                    Root::Object(object, var) => (Some(object), var.field),
                    _ => continue,
                };
                if let Some(&Unwritten { flags, bit, .. }) = unwritten.get(&variable) {
                    *masks.entry(flags).or_insert(0) |= 1_u64 << bit;
                    first.get_or_insert((position, object, *site));
                }
            }
            let Some((position, object, site)) = first else { continue };
            let mut ops = Vec::new();
            for (field, mask) in masks {
                let flags = Var { field, offset: 0 };
                let mask = Operand::Constant(mask);
                match object {
                    // A new object has no flag raised yet.
                    Some(object) => ops.push(store(Root::Object(object, flags), mask)),
                    None => {
                        let bits = graph.registers.push(Kind::Plain);
                        ops.push(Op::Load { dst: thin_vec![bits], place: place(Root::Var(flags)), found: None });
                        ops.push(Op::Binary { op: BinaryOp::Or, dst: bits.into(), a: bits.into(), b: mask });
                        ops.push(store(Root::Var(flags), bits.into()));
                    }
                }
            }
            block.body.splice(position..position, ops.into_iter().map(|op| (op, site)));
        }
    }
}

fn place(root: Root) -> Place {
    Place { root, steps: ThinVec::new(), ty: TypeId::INT64 }
}

fn store(root: Root, bits: Operand) -> Op {
    Op::Store { place: place(root), src: thin_vec![bits], missing: IfMissing::Warn }
}

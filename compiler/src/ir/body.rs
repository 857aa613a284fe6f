//! One function as a control-flow graph of basic blocks: the form on which every pass works.

use bpvm_vm::bytecode::{FunctionId, Label, Op, Root, SiteId, Slot, Table, Types};

use super::ops::{as_copy, each_register, labels, relabel};
use super::registers::Registers;
use super::tables::Lists;

/// Where a body starts. No jump leads there.
pub const ENTRY: Label = Label(0);

/// Between passes every block is reachable, and the blocks are in the order that
/// [`order_blocks`](super::block_order::order_blocks) gives. So a jump to the same block or an earlier one is a loop's
/// back edge.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub function: FunctionId,
    pub params: Vec<Slot>,
    pub registers: Registers,
    pub blocks: Table<Label, BasicBlock>,
}

impl Body {
    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.blocks.items().iter().flat_map(|block| &block.ops).map(|(op, _)| op)
    }

    /// How many ops it has.
    pub fn size(&self) -> usize {
        self.blocks.items().iter().map(|block| block.ops.len()).sum()
    }

    /// The predecessors of each block, in block order. One that has two edges to the block is listed twice.
    pub fn predecessors(&self) -> Lists<Label, Label> {
        let mut edges = Vec::with_capacity(self.blocks.len() * 2);
        for (label, block) in self.blocks.iter() {
            block.successors(|successor| edges.push((successor, label)));
        }
        Lists::new(self.blocks.len(), edges)
    }

    /// Records which registers each [`Op::Borrow`] aliases. Call it after any change to the root of one.
    pub fn record_borrows(&mut self, types: &Types) {
        let borrows = self.ops().filter_map(|op| match op {
            Op::Borrow { dst, place } if let Root::Slot(first) = place.root => {
                Some((*dst, first.0..first.0 + types.width(place.ty) as u32))
            }
            _ => None,
        });
        self.registers.borrows = borrows.collect();
    }

    /// Renames every register, and removes the moves that this makes pointless.
    pub fn rename(&mut self, names: &Table<Slot, Slot>) {
        for param in &mut self.params {
            *param = names[*param];
        }
        for block in self.blocks.items_mut() {
            block.ops.retain_mut(|(op, _)| {
                each_register(op, |slot| *slot = names[*slot]);
                as_copy(op).is_none_or(|(dst, src)| dst != src)
            });
        }
    }
}

/// Straight-line ops, of which the last, and only the last, is an exit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BasicBlock {
    pub ops: Vec<(Op, SiteId)>,
}

impl BasicBlock {
    pub fn jump(target: Label, site: SiteId) -> Self {
        Self { ops: vec![(Op::Jump { target }, site)] }
    }

    #[inline]
    pub fn exit(&self) -> &Op {
        &self.ops[self.ops.len() - 1].0
    }

    #[inline]
    pub fn exit_mut(&mut self) -> &mut (Op, SiteId) {
        let last = self.ops.len() - 1;
        &mut self.ops[last]
    }

    pub fn exit_site(&self) -> SiteId {
        self.ops[self.ops.len() - 1].1
    }

    /// The block's successor, if it ends in a plain jump.
    #[inline]
    pub fn target(&self) -> Option<Label> {
        if let Op::Jump { target } = *self.exit() { Some(target) } else { None }
    }

    #[inline]
    pub fn successors(&self, visit: impl FnMut(Label)) {
        labels(self.exit(), visit);
    }

    /// Replaces each label of the exit with `new(label)`.
    #[inline]
    pub fn redirect(&mut self, new: impl FnMut(Label) -> Label) {
        relabel(&mut self.exit_mut().0, new);
    }

    /// Replaces each op for which `expand` returns a list with that list. The new ops take the old one's site.
    pub fn expand(&mut self, mut expand: impl FnMut(&mut Op) -> Option<Vec<Op>>) {
        // Most blocks keep their length, so the ops are rewritten in place until one needs more room, or less.
        for index in 0..self.ops.len() {
            let Some(mut ops) = expand(&mut self.ops[index].0) else { continue };
            if let [only] = &mut ops[..] {
                std::mem::swap(&mut self.ops[index].0, only);
                continue;
            }
            let site = self.ops[index].1;
            let mut expanded = Vec::with_capacity(self.ops.len() * 2);
            expanded.extend(ops.into_iter().map(|op| (op, site)));
            for (mut op, site) in self.ops.drain(index..).skip(1) {
                match expand(&mut op) {
                    Some(ops) => expanded.extend(ops.into_iter().map(|op| (op, site))),
                    None => expanded.push((op, site)),
                }
            }
            self.ops.reserve_exact(expanded.len());
            return self.ops.append(&mut expanded);
        }
    }

    /// Replaces the exit with `ops`, which must end in an exit.
    pub fn continue_with(&mut self, ops: impl IntoIterator<Item = (Op, SiteId)>) {
        self.ops.pop();
        self.ops.extend(ops);
    }
}

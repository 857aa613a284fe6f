//! A function of one entry whose sequences have not become jumps yet. `entries` makes these, and `sequences` takes them.

use bpvm_vm::bytecode::{FunctionId, Kind, Label, Op, SiteId, Slot, Table};

use crate::ir::{Exit, GraphBlock};

/// A function whose chains still end in [`Exit::EndChain`]. It starts at its first block.
pub struct UnresolvedBody {
    pub function: FunctionId,
    pub params: Vec<Slot>,
    pub registers: Table<Slot, Kind>,
    pub blocks: Table<Label, GraphBlock>,
    pub finish: Label,
    /// The graph's register that each register was copied from. Registers that were added later come after these, and
    /// have no item.
    pub origins: Table<Slot, Slot>,
}

pub fn jump(body: Vec<(Op, SiteId)>, target: Label, site: SiteId) -> GraphBlock {
    GraphBlock { body, exit: Exit::Op(Op::Jump { target }), site }
}

pub fn first_site(block: &GraphBlock) -> SiteId {
    block.body.first().map_or(block.site, |&(_, site)| site)
}

//! Simplifies the control-flow graph: removes unreachable and empty blocks, and merges straight lines of blocks.

use bpvm_vm::bytecode::{Label, Op, Table};

use super::block_order::order_blocks;
use super::body::{Body, ENTRY};
use super::tables::filled;

/// Also restores the order of blocks that [`Body`] promises, so a pass that changes jumps ends with this.
pub fn simplify_cfg(body: &mut Body) {
    order_blocks(body);
    if body.blocks.len() > 1 {
        let destinations = skip_empty_blocks(body);
        merge_blocks(body, &destinations);
        close_gaps(body);
    }
}

/// Removes the blocks that have no ops left. The others are still in order.
fn close_gaps(body: &mut Body) {
    if body.blocks.items().iter().all(|block| !block.ops.is_empty()) {
        return;
    }
    let mut blocks = std::mem::take(&mut body.blocks).into_items();
    let mut labels = Table::<Label, Label>::from(Vec::with_capacity(blocks.len()));
    let mut kept = 0;
    blocks.retain(|block| {
        labels.push(Label(kept));
        kept += u32::from(!block.ops.is_empty());
        !block.ops.is_empty()
    });
    for block in &mut blocks {
        block.redirect(|label| labels[label]);
    }
    body.blocks = blocks.into();
}

/// Redirects jumps past the blocks that only jump forward. Returns the new destination of a jump to each block.
///
/// A block that only jumps backward stays: its site names the loop, and the branches of the loop's body join there.
fn skip_empty_blocks(body: &mut Body) -> Table<Label, Label> {
    let mut destinations: Table<Label, Label> = body.blocks.ids().collect();
    for label in body.blocks.ids().rev() {
        let block = &mut body.blocks[label];
        if let Op::Branch { then, otherwise, .. } = *block.exit()
            && destinations[then] == destinations[otherwise]
        {
            block.exit_mut().0 = Op::Jump { target: then };
        }
        if let [(Op::Jump { target }, _)] = block.ops[..]
            && target > label
            && label != ENTRY
        {
            destinations[label] = destinations[target];
        }
    }
    for block in body.blocks.items_mut() {
        block.redirect(|label| destinations[label]);
    }
    destinations
}

/// Merges each block that has a single predecessor into it, if that ends in a plain jump.
fn merge_blocks(body: &mut Body, destinations: &Table<Label, Label>) {
    let kept = || destinations.ids().filter(|&label| destinations[label] == label);
    let mut arrivals = filled(body.blocks.len(), 0);
    arrivals[ENTRY] = 1;
    for skipped in destinations.ids().filter(|&label| destinations[label] != label) {
        body.blocks[skipped].ops.clear();
    }
    for label in kept() {
        body.blocks[label].successors(|successor| arrivals[successor] += 1);
    }
    for label in kept() {
        let capacity = body.blocks[label].ops.capacity();
        while !body.blocks[label].ops.is_empty()
            && let Some(next) = body.blocks[label].target().filter(|&next| next != label && arrivals[next] == 1)
        {
            let ops = std::mem::take(&mut body.blocks[next].ops);
            body.blocks[label].continue_with(ops);
        }
        // Growing doubles the room, and all the bodies of a program are in memory at once.
        if body.blocks[label].ops.capacity() > capacity {
            body.blocks[label].ops.shrink_to_fit();
        }
    }
}

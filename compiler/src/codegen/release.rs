//! Releases each string and container after its last use. A leftover reference would keep the refcount above one, so
//! the next write would copy the whole value. A move that is the last use becomes an [`Op::Take`] instead.

use bpvm_vm::bytecode::{Access, CallEffect, Cell, Kind, Label, Op, Operand, SiteId, Slot, Table, TypeId};
use foldhash::HashMap;

use crate::ir::body::{BasicBlock, Body, ENTRY};
use crate::ir::liveness::{LiveCursor, Liveness};
use crate::ir::ops::copy;
use crate::ir::registers::Registers;
use crate::ir::simplify_cfg::simplify_cfg;
use crate::ir::tables::Lists;

/// The registers that die on the way from one block to each successor, sorted by successor.
type Edges = Vec<(Label, Vec<Slot>)>;

pub fn release(body: &mut Body) {
    if !body.registers.kinds.ids().any(|slot| body.registers.is_owned(slot)) {
        return;
    }
    let worth_releasing = worth_releasing(body);
    let moves_owned = |op: &Op| matches!(*op, Op::Move { src: Operand::Slot(src), .. } if body.registers.is_owned(src));
    if worth_releasing.items().contains(&true) || body.ops().any(moves_owned) {
        insert_releases(body, worth_releasing);
    }
    simplify_cfg(body);
}

fn insert_releases(body: &mut Body, worth_releasing: Table<Slot, bool>) {
    let liveness = Liveness::of(body);
    let mut releaser = Releaser { worth_releasing, cursor: liveness.cursor(), registers: &body.registers };
    let predecessors = body.predecessors();
    let blocks = &mut body.blocks;
    let mut edges: Vec<Edges> = blocks.ids().map(|label| releaser.on_edges(label, blocks, &liveness)).collect();
    let mut arriving = take_common(&mut edges, &predecessors);
    arriving.extend(body.params.iter().map(|&param| (ENTRY, param)));
    let arriving = Lists::new(blocks.len(), arriving);
    for label in blocks.ids() {
        releaser.in_block(label, &mut blocks[label], &arriving[label]);
    }
    for (label, edges) in blocks.ids().zip(edges) {
        split_edges(blocks, label, edges);
    }
}

/// Marks the registers that are worth an op to release. A name is not, since it never changes. Nor is a string that the
/// function built itself: it can cost at most one copy, which is no more than building it did.
fn worth_releasing(body: &Body) -> Table<Slot, bool> {
    let kinds = &body.registers.kinds;
    let mut shared = body.registers.table(false);
    for &param in &body.params {
        shared[param] = true;
    }
    for op in body.ops() {
        let builds = matches!(
            op,
            Op::Concat { .. } | Op::Append { .. } | Op::Move { src: Operand::Text(_) | Operand::Constant(_), .. }
        );
        body.registers.changes(op, |slot| shared[slot] |= !builds);
    }
    let worth_releasing = kinds.iter().map(|(slot, &kind)| match kind {
        Kind::Owned(TypeId::STRING) => shared[slot],
        Kind::Owned(ty) => ty != TypeId::NAME,
        Kind::Plain | Kind::Ref(_) => false,
    });
    worth_releasing.collect()
}

struct Releaser<'a> {
    worth_releasing: Table<Slot, bool>,
    cursor: LiveCursor<'a>,
    registers: &'a Registers,
}

impl Releaser<'_> {
    /// The registers that are live at the end of a block, but dead at the start of some successor.
    fn on_edges(&mut self, label: Label, blocks: &Table<Label, BasicBlock>, liveness: &Liveness) -> Edges {
        let held: Vec<Slot> =
            liveness.live_out[label].iter().copied().filter(|&slot| self.worth_releasing[slot]).collect();
        let mut successors = Vec::new();
        if !held.is_empty() && blocks[label].target().is_none() {
            blocks[label].successors(|successor| successors.push(successor));
        }
        successors.sort_unstable();
        successors.dedup();
        successors.retain(|&successor| !matches!(blocks[successor].ops[0].0, Op::Return { .. }));
        let edges = successors.into_iter().filter_map(|successor| {
            self.cursor.go_to_start(successor);
            let dying: Vec<Slot> = held.iter().copied().filter(|&slot| !self.cursor.is_live(slot)).collect();
            (!dying.is_empty()).then_some((successor, dying))
        });
        edges.collect()
    }

    /// Inserts the releases of one block. `arriving` are registers that hold values at its start, which may be dead
    /// already.
    fn in_block(&mut self, label: Label, block: &mut BasicBlock, arriving: &[Slot]) {
        self.cursor.go_to_end(label);
        // True while the rest of the block returns before any refcount matters. A return releases everything anyway.
        let mut returning = matches!(block.exit(), Op::Return { .. });
        let mut reversed = Vec::with_capacity(block.ops.len());
        let mut dying = Vec::new();
        let first_site = block.ops[0].1;
        for (mut op, site) in std::mem::take(&mut block.ops).into_iter().rev() {
            self.registers.uses(&op, |slot, _| {
                if self.worth_releasing[slot] {
                    dying.push(slot);
                }
            });
            self.move_last_use(&mut op, &mut dying);
            self.drop_dead(&mut dying, site, returning, &mut reversed);
            returning &= !may_copy_or_grow(&op);
            self.cursor.step_back(&op, self.registers);
            reversed.push((op, site));
        }
        dying.extend(arriving);
        self.drop_dead(&mut dying, first_site, returning, &mut reversed);
        reversed.reverse();
        block.ops = reversed;
    }

    /// Turns a move from a dying register into a `Take`, and removes from `dying` what the op itself leaves empty.
    fn move_last_use(&self, op: &mut Op, dying: &mut Vec<Slot>) {
        match *op {
            Op::Move { dst, src: Operand::Slot(src) } if self.registers.is_owned(src) && !self.cursor.is_live(src) => {
                *op = Op::Take { dst, src };
                dying.retain(|&slot| slot != src);
            }
            Op::Move { dst: Cell::Slot(_), src: Operand::ZERO } => dying.clear(),
            _ => {}
        }
    }

    fn drop_dead(&self, slots: &mut Vec<Slot>, site: SiteId, returning: bool, ops: &mut Vec<(Op, SiteId)>) {
        if slots.is_empty() {
            return;
        }
        slots.retain(|&slot| !returning && self.worth_releasing[slot] && !self.cursor.is_live(slot));
        slots.sort_unstable();
        slots.dedup();
        ops.extend(drops(slots.drain(..), site));
    }
}

/// Whether a leftover reference could make the op copy a value, or exceed the memory budget.
fn may_copy_or_grow(op: &Op) -> bool {
    op.calls() != CallEffect::Nothing
        || matches!(op, Op::Build { .. } | Op::Native { .. })
        || matches!(op.place(), Some((_, Access::Update)))
}

/// Removes from `edges` the registers that die on every edge into a block, and returns them. That block releases them
/// itself, which saves splitting the edges.
fn take_common(edges: &mut [Edges], predecessors: &Lists<Label, Label>) -> Vec<(Label, Slot)> {
    let mut counts: HashMap<(Label, Slot), usize> = HashMap::default();
    for (target, dying) in edges.iter().flatten() {
        for &slot in dying.iter() {
            *counts.entry((*target, slot)).or_default() += 1;
        }
    }
    let mut common = Vec::new();
    for (target, dying) in edges.iter_mut().flatten() {
        let everywhere = dying.extract_if(.., |slot| counts[&(*target, *slot)] == predecessors[*target].len());
        common.extend(everywhere.map(|slot| (*target, slot)));
    }
    common
}

/// Inserts a block on each edge on which registers die, to release them.
fn split_edges(blocks: &mut Table<Label, BasicBlock>, from: Label, edges: Edges) {
    let site = blocks[from].exit_site();
    let mut edge_blocks: Vec<(Label, Label)> = Vec::new();
    for (target, dying) in edges.into_iter().filter(|(_, dying)| !dying.is_empty()) {
        let ops = drops(dying, site).chain([(Op::Jump { target }, site)]).collect();
        edge_blocks.push((target, blocks.push(BasicBlock { ops })));
    }
    blocks[from].redirect(|label| match edge_blocks.binary_search_by_key(&label, |&(target, _)| target) {
        Ok(index) => edge_blocks[index].1,
        Err(_) => label,
    });
}

fn drops(slots: impl IntoIterator<Item = Slot>, site: SiteId) -> impl Iterator<Item = (Op, SiteId)> {
    slots.into_iter().map(move |slot| (copy(slot, Operand::ZERO), site))
}

//! Releases each string and container after its last use, since a leftover count would make the next write to it copy
//! all of it. A move that is the last use hands the value over instead.

use bpvm_vm::bytecode::{Access, CallEffect, Cell, Kind, Label, Op, Operand, SiteId, Slot, Table, TypeId};
use foldhash::HashMap;

use super::body::{Block, Body, ENTRY, Registers, copy};
use super::lists::Lists;
use super::liveness::{Cursor, Liveness};
use super::tidy::tidy;

/// The registers that die on the way from one block to each successor, sorted by successor.
type Edges = Vec<(Label, Vec<Slot>)>;

pub fn release(body: &mut Body) {
    if !body.registers.kinds.ids().any(|slot| body.registers.is_owned(slot)) {
        return;
    }
    let liveness = Liveness::of(body);
    let mut releaser = Releaser { urgent: urgent(body), cursor: liveness.cursor(), registers: &body.registers };
    let predecessors = body.predecessors();
    let blocks = &mut body.blocks;
    let mut edges: Vec<Edges> = blocks.ids().map(|label| releaser.on_edges(label, blocks, &liveness)).collect();
    let mut arriving = take_common(&mut edges, &predecessors);
    arriving.extend(body.params.iter().map(|&param| (ENTRY, param)));
    let arriving = Lists::new(blocks.len(), arriving);
    for label in blocks.ids() {
        releaser.within(label, &mut blocks[label], &arriving[label]);
    }
    for (label, edges) in blocks.ids().zip(edges) {
        split_edges(blocks, label, edges);
    }
    tidy(body);
}

/// The registers that are worth an op to release. A name never changes. A string that the function built itself can
/// cost at most one copy, which is no more than building it did.
fn urgent(body: &Body) -> Table<Slot, bool> {
    let kinds = &body.registers.kinds;
    let mut shared = body.registers.table(false);
    body.params.iter().for_each(|&param| shared[param] = true);
    for op in body.ops() {
        let builds = matches!(
            op,
            Op::Concat { .. } | Op::Append { .. } | Op::Move { src: Operand::Text(_) | Operand::Constant(_), .. }
        );
        body.registers.changes(op, |slot| shared[slot] |= !builds);
    }
    let urgent = kinds.iter().map(|(slot, &kind)| match kind {
        Kind::Owned(TypeId::STRING) => shared[slot],
        Kind::Owned(ty) => ty != TypeId::NAME,
        Kind::Plain | Kind::Ref(_) => false,
    });
    urgent.collect()
}

struct Releaser<'a> {
    urgent: Table<Slot, bool>,
    cursor: Cursor<'a>,
    registers: &'a Registers,
}

impl Releaser<'_> {
    fn on_edges(&mut self, label: Label, blocks: &Table<Label, Block>, liveness: &Liveness) -> Edges {
        let held: Vec<Slot> = liveness.live_out[label].iter().copied().filter(|&slot| self.urgent[slot]).collect();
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

    /// `arriving` hold values as the block starts, which it may not need.
    fn within(&mut self, label: Label, block: &mut Block, arriving: &[Slot]) {
        self.cursor.go_to_end(label);
        // Whether the rest of the block returns, which releases everything, before a count could matter.
        let mut returning = matches!(block.exit(), Op::Return { .. });
        let mut reversed = Vec::with_capacity(block.ops.len());
        let mut dying = Vec::new();
        let first_site = block.ops[0].1;
        for (mut op, site) in std::mem::take(&mut block.ops).into_iter().rev() {
            self.registers.uses(&op, |slot, _| dying.push(slot));
            self.hand_over(&mut op, &mut dying);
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

    /// Takes from `dying` what the op can leave empty by itself.
    fn hand_over(&self, op: &mut Op, dying: &mut Vec<Slot>) {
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
        slots.retain(|&slot| !returning && self.urgent[slot] && !self.cursor.is_live(slot));
        slots.sort_unstable();
        slots.dedup();
        ops.extend(drops(slots.drain(..), site));
    }
}

fn may_copy_or_grow(op: &Op) -> bool {
    op.calls() != CallEffect::Nothing
        || matches!(op, Op::Build { .. } | Op::Native { .. })
        || matches!(op.place(), Some((_, Access::Update)))
}

/// Takes out the registers that die on every edge into a block, which can release them itself.
fn take_common(edges: &mut [Edges], predecessors: &Lists<Label, Label>) -> Vec<(Label, Slot)> {
    let mut counts: HashMap<(Label, Slot), usize> = HashMap::default();
    for (target, dying) in edges.iter().flatten() {
        dying.iter().for_each(|&slot| *counts.entry((*target, slot)).or_default() += 1);
    }
    let mut common = Vec::new();
    for (target, dying) in edges.iter_mut().flatten() {
        let everywhere = dying.extract_if(.., |slot| counts[&(*target, *slot)] == predecessors[*target].len());
        common.extend(everywhere.map(|slot| (*target, slot)));
    }
    common
}

fn split_edges(blocks: &mut Table<Label, Block>, from: Label, edges: Edges) {
    let site = blocks[from].exit_site();
    let detours = edges.into_iter().filter(|(_, dying)| !dying.is_empty()).map(|(target, dying)| {
        (target, blocks.push(Block { ops: drops(dying, site).chain([(Op::Jump { target }, site)]).collect() }))
    });
    let detours: Vec<(Label, Label)> = detours.collect();
    blocks[from]
        .redirect(|label| detours.binary_search_by_key(&label, |&(to, _)| to).map_or(label, |at| detours[at].1));
}

fn drops(slots: impl IntoIterator<Item = Slot>, site: SiteId) -> impl Iterator<Item = (Op, SiteId)> {
    slots.into_iter().map(move |slot| (copy(slot, Operand::ZERO), site))
}

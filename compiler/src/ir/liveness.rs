//! Finds where each register holds a value that may yet be read.
//!
//! Each register is traced backward from its reads to its writes, so the cost is the size of the answer. When a huge
//! function spends its [`Budget`], the long-lived registers that remain count as live everywhere.

use bpvm_vm::bytecode::{Label, Op, Slot, Table};

use super::body::Body;
use super::budget::{Allowance, Budget};
use super::registers::{Registers, Use};
use super::tables::{Lists, filled};

pub struct Liveness {
    /// The registers that are live at the start of each block, other than those in `everywhere`.
    pub live_in: Lists<Label, Slot>,
    /// The registers that are live at the end of each block, other than those in `everywhere`.
    pub live_out: Lists<Label, Slot>,
    /// The registers whose trace ran out of budget. They count as live at every point.
    pub everywhere: Table<Slot, bool>,
}

impl Liveness {
    pub fn of(body: &Body) -> Self {
        let (reads, writes) = first_uses(body);
        let mut tracer = Tracer::new(body);
        let mut budget = Budget::for_size(body.size());
        let mut everywhere = body.registers.table(false);
        for slot in everywhere.ids().filter(|&slot| !reads[slot].is_empty()) {
            let live_in_before = tracer.live_in.len();
            let live_out_before = tracer.live_out.len();
            if budget.search(|allowance| tracer.trace(slot, &reads[slot], &writes[slot], allowance)).is_none() {
                everywhere[slot] = true;
                tracer.live_in.truncate(live_in_before);
                tracer.live_out.truncate(live_out_before);
            }
        }
        let lists = |pairs| Lists::new(body.blocks.len(), pairs);
        Self { live_in: lists(tracer.live_in), live_out: lists(tracer.live_out), everywhere }
    }

    pub fn cursor(&self) -> LiveCursor<'_> {
        LiveCursor { liveness: self, live_at: filled(self.everywhere.len(), 0), visit: 0 }
    }
}

/// For each register, the blocks that read it before they write it, and those whose first op that names it writes it.
/// Most registers never leave their block, and have no reads of that sort, so their writes are left out.
fn first_uses(body: &Body) -> (Lists<Slot, Label>, Lists<Slot, Label>) {
    let mut reads = Vec::with_capacity(body.blocks.len() * 2);
    let mut writes: Vec<(Slot, Label)> = Vec::with_capacity(body.registers.len() * 2);
    // The last block that used each register, and the time of the write that was its first use there.
    let mut first_use = body.registers.table((None, 0));
    let mut time = 0_u32;
    for (label, block) in body.blocks.iter() {
        for (op, _) in &block.ops {
            time += 1;
            body.registers.uses(op, |slot, usage| {
                let (seen_in, written_at) = &mut first_use[slot];
                let is_first = seen_in.replace(label) != Some(label);
                if usage == Use::Write {
                    if is_first {
                        *written_at = time;
                        writes.push((slot, label));
                    }
                } else if is_first || *written_at == time {
                    // An op reads before it writes, whatever the order of its fields.
                    *written_at = 0;
                    reads.push((slot, label));
                }
            });
        }
    }
    let reads = Lists::new(body.registers.len(), reads);
    writes.retain(|&(slot, _)| !reads[slot].is_empty());
    (reads, Lists::new(body.registers.len(), writes))
}

/// Traces one register at a time backward through the blocks.
struct Tracer {
    predecessors: Lists<Label, Label>,
    /// What it costs later passes for a register to be live out of each block: one for each edge.
    costs: Table<Label, usize>,
    /// For each block, the last register whose trace must not go past its start: the block writes the register, or the
    /// trace has been there already.
    last_visitor: Table<Label, Option<Slot>>,
    /// The last register found live at the end of each block.
    last_live_out: Table<Label, Option<Slot>>,
    live_in: Vec<(Label, Slot)>,
    live_out: Vec<(Label, Slot)>,
}

impl Tracer {
    fn new(body: &Body) -> Self {
        let mut costs = filled(body.blocks.len(), 0);
        for (label, block) in body.blocks.iter() {
            block.successors(|_| costs[label] += 1);
        }
        let unmarked = filled(body.blocks.len(), None);
        let live_in = Vec::with_capacity(body.blocks.len() * 4);
        let live_out = Vec::with_capacity(body.blocks.len() * 4);
        Self {
            predecessors: body.predecessors(),
            costs,
            last_visitor: unmarked.clone(),
            last_live_out: unmarked,
            live_in,
            live_out,
        }
    }

    fn trace(&mut self, slot: Slot, reads: &[Label], writes: &[Label], allowance: &mut Allowance) -> Option<()> {
        for &label in reads.iter().chain(writes) {
            self.last_visitor[label] = Some(slot);
        }
        let mut next = self.live_in.len();
        self.live_in.extend(reads.iter().map(|&label| (label, slot)));
        while let Some(&(label, _)) = self.live_in.get(next) {
            for &from in &self.predecessors[label] {
                if self.last_live_out[from].replace(slot) != Some(slot) {
                    allowance.spend(self.costs[from])?;
                    self.live_out.push((from, slot));
                    if self.last_visitor[from].replace(slot) != Some(slot) {
                        self.live_in.push((from, slot));
                    }
                }
            }
            next += 1;
        }
        Some(())
    }
}

/// The registers that are live at one point, for walking a block from its end to its start.
pub struct LiveCursor<'a> {
    liveness: &'a Liveness,
    /// A register is live if its item equals `visit`. So incrementing `visit` clears the whole set.
    live_at: Table<Slot, u32>,
    visit: u32,
}

impl LiveCursor<'_> {
    pub fn go_to_end(&mut self, label: Label) {
        self.reset(&self.liveness.live_out[label]);
    }

    pub fn go_to_start(&mut self, label: Label) {
        self.reset(&self.liveness.live_in[label]);
    }

    fn reset(&mut self, live: &[Slot]) {
        self.visit += 1;
        for &slot in live {
            self.live_at[slot] = self.visit;
        }
    }

    #[inline]
    pub fn is_live(&self, slot: Slot) -> bool {
        self.live_at[slot] == self.visit || self.liveness.everywhere[slot]
    }

    /// Moves from after the op to before it.
    pub fn step_back(&mut self, op: &Op, registers: &Registers) {
        registers.uses(op, |slot, usage| {
            if usage == Use::Write {
                self.live_at[slot] = 0;
            }
        });
        registers.reads(op, |slot| self.live_at[slot] = self.visit);
    }
}

//! Makes an op write straight to where its result is then moved: `t = a + b; x = t` becomes `x = a + b; t = x`, and
//! the second move usually goes. `x` may be a variable if nothing in between could see that it changed early.

use bpvm_vm::code::{Cell, Op, Operand, Part, PartMut, SiteId, Slot, Table};
use foldhash::HashMap;

use super::cells::sources;
use super::counts::{Count, counts};
use super::effects::{Change, Effects};
use super::history::History;
use crate::backend::body::{Body, ENTRY, Registers, Use, as_copy, copy};

pub fn retarget(body: &mut Body, effects: &Effects) {
    receive_in_place(body);
    let counts = counts(body);
    let registers = &body.registers;
    let (read, changed) = (History::new(registers), History::new(registers));
    let mut pass = Retargeter { registers, effects, counts, read, changed, ops: Vec::new(), start: 1 };
    for block in body.blocks.items_mut() {
        pass.ops.reserve(block.ops.len());
        for (op, site) in std::mem::take(&mut block.ops) {
            if let Some(op) = pass.absorb(op) {
                pass.push(op, site);
            }
        }
        pass.start += pass.ops.len();
        block.ops = std::mem::take(&mut pass.ops);
    }
}

/// Does the same for the arguments, which the call writes.
fn receive_in_place(body: &mut Body) {
    let mut positions: HashMap<Slot, usize> = body.params.iter().copied().zip(0..).collect();
    // Registers that must stay side by side cannot also be where the arguments arrive.
    let mut taken = body.registers.adjoining();
    for (op, _) in &mut body.blocks[ENTRY].ops {
        if let Some((dst, param)) = as_copy(op).filter(|&(dst, param)| !taken[dst] && !taken[param])
            && !positions.contains_key(&dst)
            && let Some(position) = positions.remove(&param)
        {
            (body.params[position], *op) = (dst, copy(param, dst));
        }
        body.registers.uses(op, |slot, _| taken[slot] = true);
    }
}

struct Retargeter<'a> {
    registers: &'a Registers,
    effects: &'a Effects<'a>,
    counts: Table<Slot, Count>,
    read: History,
    changed: History,
    /// The block so far.
    ops: Vec<(Op, SiteId)>,
    /// The time of its first op.
    start: usize,
}

impl Retargeter<'_> {
    /// Returns what is left to do of the op.
    fn absorb(&mut self, op: Op) -> Option<Op> {
        let Op::Move { dst, src: Operand::Slot(temporary) } = op else { return Some(op) };
        let time = self.changed.last(temporary.into());
        let is_free = time >= self.start
            && self.counts[temporary].writes == 1
            && self.read.last(temporary.into()) < time
            && self.read.last(dst) <= time
            && self.changed.last(dst) < time;
        if !is_free || !redirect(&mut self.ops[time - self.start].0, temporary, dst) {
            return Some(op);
        }
        self.changed.note(Change::Cell(dst), time);
        (self.counts[temporary].reads > 1).then(|| copy(temporary, dst))
    }

    fn push(&mut self, op: Op, site: SiteId) {
        let time = self.start + self.ops.len();
        sources(&op, |cell| self.read.note(Change::Cell(cell), time));
        self.registers.uses(&op, |slot, usage| {
            if usage == Use::Update {
                self.read.note(Change::Cell(slot.into()), time);
            }
        });
        self.effects.changes(&op, self.registers, |change| self.changed.note(change, time));
        // After a fault a host can read every variable, and a place may lead to any slot of one.
        let mut sees_variables = !self.effects.is_silent(&op);
        op.parts(&mut |part| sees_variables |= matches!(part, Part::Var(_)));
        if sees_variables {
            self.read.note(Change::World, time);
        }
        self.ops.push((op, site));
    }
}

/// Makes the op write `to` in place of `from`, if it can.
fn redirect(op: &mut Op, from: Slot, to: Cell) -> bool {
    let mut done = false;
    op.parts_mut(&mut |part| match (part, to) {
        (PartMut::Cell(cell), _) if *cell == from.into() => (*cell, done) = (to, true),
        (PartMut::Out(slot), Cell::Slot(to)) if *slot == from => (*slot, done) = (to, true),
        _ => {}
    });
    done
}

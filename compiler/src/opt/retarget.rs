//! Makes an op write straight to where its result is then moved: `t = a + b; x = t` becomes `x = a + b; t = x`, and the
//! second move is then usually dead. `x` may be a variable if nothing in between could see that it changed early.

use bpvm_vm::bytecode::{Cell, Op, Operand, Part, PartMut, SiteId, Slot, Table};
use foldhash::HashMap;

use super::cells::sources;
use super::change_times::ChangeTimes;
use super::effects::{Change, Effects};
use super::regions::Regions;
use super::use_counts::{UseCount, counts};
use crate::ir::body::{Body, ENTRY};
use crate::ir::ops::{as_copy, copy};
use crate::ir::registers::{Registers, Use};

pub fn retarget(body: &mut Body, effects: &Effects) {
    receive_in_place(body);
    let counts = counts(body);
    let registers = &body.registers;
    let read = ChangeTimes::new(registers);
    let changed = ChangeTimes::new(registers);
    let mut pass = Retargeter { registers, effects, counts, read, changed, start: 1 };
    for block in body.blocks.items_mut() {
        let mut kept = 0;
        for index in 0..block.ops.len() {
            block.ops.swap(kept, index);
            let (earlier, rest) = block.ops.split_at_mut(kept);
            if !pass.absorb(&mut rest[0].0, earlier) {
                pass.note(&rest[0].0, pass.start + kept);
                kept += 1;
            }
        }
        block.ops.truncate(kept);
        pass.start += kept;
    }
}

/// Retargets parameters, which the call writes: one that is only moved to another register arrives there instead.
fn receive_in_place(body: &mut Body) {
    let mut positions: HashMap<Slot, usize> = body.params.iter().copied().zip(0..).collect();
    // Registers that must stay side by side cannot also be where the arguments arrive.
    let mut taken = body.registers.contiguous();
    for (op, _) in &mut body.blocks[ENTRY].ops {
        if let Some((dst, param)) = as_copy(op).filter(|&(dst, param)| !taken[dst] && !taken[param])
            && !positions.contains_key(&dst)
            && let Some(position) = positions.remove(&param)
        {
            body.params[position] = dst;
            *op = copy(param, dst);
        }
        body.registers.uses(op, |slot, _| taken[slot] = true);
    }
}

struct Retargeter<'a> {
    registers: &'a Registers,
    effects: &'a Effects<'a>,
    counts: Table<Slot, UseCount>,
    /// When each cell was last read. A read is recorded as a `Change`.
    read: ChangeTimes,
    changed: ChangeTimes,
    /// The time of the block's first op.
    start: usize,
}

impl Retargeter<'_> {
    /// If `op` moves the result of one of the block's `earlier` ops, retargets that op. Returns whether `op` can now be
    /// removed.
    fn absorb(&mut self, op: &mut Op, earlier: &mut [(Op, SiteId)]) -> bool {
        let Op::Move { dst, src: Operand::Slot(temporary) } = *op else { return false };
        let time = self.changed.last(temporary.into());
        let is_free = time >= self.start
            && self.counts[temporary].writes == 1
            && self.read.last(temporary.into()) < time
            && self.read.last(dst) <= time
            && self.changed.last(dst) < time;
        if !is_free || !redirect(&mut earlier[time - self.start].0, temporary, dst) {
            return false;
        }
        self.changed.note(Change::Cell(dst), time);
        *op = copy(temporary, dst);
        self.counts[temporary].reads == 1
    }

    fn note(&mut self, op: &Op, time: usize) {
        sources(op, |cell| self.read.note(Change::Cell(cell), time));
        self.registers.uses(op, |slot, usage| {
            if usage == Use::Update {
                self.read.note(Change::Cell(slot.into()), time);
            }
        });
        self.effects.changes(op, self.registers, |change| self.changed.note(change, time));
        // An impure op counts as reading every variable, since a host can do so after a fault. So does an op whose
        // place is in a variable or behind a `ref`, since a place may cover many slots.
        let mut sees_variables = !self.effects.is_pure(op);
        op.parts(&mut |part| sees_variables |= matches!(part, Part::Var(_) | Part::Ref(_)));
        if sees_variables {
            self.read.note(Change::Anywhere(Regions::ALL), time);
        }
    }
}

/// Makes the op write `to` in place of `from`, if it can.
fn redirect(op: &mut Op, from: Slot, to: Cell) -> bool {
    let mut done = false;
    op.parts_mut(&mut |part| match (part, to) {
        (PartMut::Cell(cell), _) if *cell == from.into() => {
            *cell = to;
            done = true;
        }
        (PartMut::Out(slot), Cell::Slot(to)) if *slot == from => {
            *slot = to;
            done = true;
        }
        _ => {}
    });
    done
}

//! One function while it is compiled, and what each op does to its registers.

use std::ops::Range;

use bpvm_vm::bytecode::{
    Access, Cell, FunctionId, Id, Kind, Label, Op, Operand, Part, PartMut, Root, SiteId, Slot, Table, Types,
};
use foldhash::HashMap;

use super::lists::Lists;

/// Where a body starts. No jump leads there.
pub const ENTRY: Label = Label(0);

/// Between passes every block is reachable, and they are in the order of [`arrange`](super::order::arrange): so a jump
/// to the same block or an earlier one closes a loop.
#[derive(Clone, Debug)]
pub struct Body {
    pub function: FunctionId,
    pub params: Vec<Slot>,
    pub registers: Registers,
    pub blocks: Table<Label, Block>,
}

impl Body {
    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.blocks.items().iter().flat_map(|block| &block.ops).map(|(op, _)| op)
    }

    /// How many ops it has.
    pub fn size(&self) -> usize {
        self.blocks.items().iter().map(|block| block.ops.len()).sum()
    }

    /// With one item for each edge, in the order of the blocks.
    pub fn predecessors(&self) -> Lists<Label, Label> {
        let mut edges = Vec::with_capacity(self.blocks.len() * 2);
        for (label, block) in self.blocks.iter() {
            block.successors(|successor| edges.push((successor, label)));
        }
        Lists::new(self.blocks.len(), edges)
    }

    /// Must follow any change to the root of an [`Op::Borrow`].
    pub fn note_loans(&mut self, types: &Types) {
        let loans = self.ops().filter_map(|op| match op {
            Op::Borrow { dst, place } if let Root::Slot(first) = place.root => {
                Some((*dst, first.0..first.0 + types.width(place.ty) as u32))
            }
            _ => None,
        });
        self.registers.loans = loans.collect();
    }

    /// Renames every register, and removes the moves that this makes pointless.
    pub fn rename(&mut self, names: &Table<Slot, Slot>) {
        self.params.iter_mut().for_each(|param| *param = names[*param]);
        for block in self.blocks.items_mut() {
            block.ops.retain_mut(|(op, _)| {
                each_register(op, |slot| *slot = names[*slot]);
                as_copy(op).is_none_or(|(dst, src)| dst != src)
            });
        }
    }
}

/// Straight-line ops, of which the last, and only the last, is an exit.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub ops: Vec<(Op, SiteId)>,
}

impl Block {
    pub fn jump(target: Label, site: SiteId) -> Self {
        Self { ops: vec![(Op::Jump { target }, site)] }
    }

    pub fn exit(&self) -> &Op {
        &self.ops[self.ops.len() - 1].0
    }

    pub fn exit_mut(&mut self) -> &mut (Op, SiteId) {
        let last = self.ops.len() - 1;
        &mut self.ops[last]
    }

    pub fn exit_site(&self) -> SiteId {
        self.ops[self.ops.len() - 1].1
    }

    /// Where it leads, if it ends in a plain jump.
    pub fn target(&self) -> Option<Label> {
        if let Op::Jump { target } = *self.exit() { Some(target) } else { None }
    }

    pub fn successors(&self, visit: impl FnMut(Label)) {
        labels(self.exit(), visit);
    }

    pub fn redirect(&mut self, new: impl FnMut(Label) -> Label) {
        relabel(&mut self.exit_mut().0, new);
    }

    /// Puts the ops that `expand` gives, if any, in place of each op. They take its site.
    pub fn expand(&mut self, mut expand: impl FnMut(&mut Op) -> Option<Vec<Op>>) {
        // Most blocks keep or shrink their length, so the ops are rewritten in place until one needs more room.
        let mut overflow: Vec<(Op, SiteId)> = Vec::new();
        self.ops.retain_mut(|(op, site)| {
            match expand(op) {
                None if overflow.is_empty() => return true,
                None => overflow.push((op.clone(), *site)),
                Some(mut ops) if ops.len() == 1 && overflow.is_empty() => {
                    std::mem::swap(op, &mut ops[0]);
                    return true;
                }
                Some(ops) => overflow.extend(ops.into_iter().map(|op| (op, *site))),
            }
            false
        });
        self.ops.append(&mut overflow);
    }

    /// Puts `ops`, which end in an exit, in place of the exit.
    pub fn continue_with(&mut self, ops: impl IntoIterator<Item = (Op, SiteId)>) {
        self.ops.pop();
        self.ops.extend(ops);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Registers {
    pub kinds: Table<Slot, Kind>,
    /// For a `Ref` register that aliases registers, which ones.
    loans: HashMap<Slot, Range<u32>>,
}

/// What an op does to a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    /// Reads it and changes it in place.
    Update,
}

impl Registers {
    pub fn new(kinds: Table<Slot, Kind>) -> Self {
        Self { kinds, loans: HashMap::default() }
    }

    pub fn len(&self) -> usize {
        self.kinds.len()
    }

    pub fn add(&mut self, kind: Kind) -> Slot {
        self.kinds.push(kind)
    }

    /// A new register of the same kind as `like`.
    pub fn add_like(&mut self, like: Slot) -> Slot {
        self.add(self.kinds[like])
    }

    pub fn is_owned(&self, slot: Slot) -> bool {
        matches!(self.kinds[slot], Kind::Owned(_))
    }

    /// A table with an item for each register.
    pub fn table<T: Clone>(&self, item: T) -> Table<Slot, T> {
        filled(self.len(), item)
    }

    /// Which registers are lent together with others, and so must stay side by side.
    pub fn adjoining(&self) -> Table<Slot, bool> {
        let mut adjoining = self.table(false);
        for loan in self.loans.values().filter(|loan| loan.len() > 1) {
            loan.clone().for_each(|slot| adjoining[Slot(slot)] = true);
        }
        adjoining
    }

    /// Visits each use of a register. A call updates those that it borrows. [`Op::Take`] counts as a move, since
    /// nothing reads its source again; likewise the stem of an [`Op::Extend`].
    pub fn uses(&self, op: &Op, mut visit: impl FnMut(Slot, Use)) {
        op.parts(&mut |part| match part {
            Part::In(&Operand::Slot(slot)) | Part::Ref(&slot) => visit(slot, Use::Read),
            Part::Out(&slot) if op.taken() == Some(slot) => visit(slot, Use::Read),
            Part::Out(&slot) | Part::Cell(&Cell::Slot(slot)) => visit(slot, Use::Write),
            Part::Root(&slot) => match op.place() {
                Some((_, Access::Write)) => visit(slot, Use::Write),
                Some((_, Access::Update)) => visit(slot, Use::Update),
                _ => visit(slot, Use::Read),
            },
            _ => {}
        });
        if let Op::Call { args, .. } = op {
            let loans = args.iter().filter_map(|arg| self.loans.get(&register(*arg)?));
            loans.flat_map(Range::clone).for_each(|slot| visit(Slot(slot), Use::Update));
        }
    }

    pub fn reads(&self, op: &Op, mut visit: impl FnMut(Slot)) {
        self.uses(op, |slot, usage| {
            if usage != Use::Write {
                visit(slot);
            }
        });
    }

    /// Visits the registers that the op writes or updates.
    pub fn changes(&self, op: &Op, mut visit: impl FnMut(Slot)) {
        self.uses(op, |slot, usage| {
            if usage != Use::Read {
                visit(slot);
            }
        });
    }
}

pub fn filled<I: Id, T: Clone>(len: usize, item: T) -> Table<I, T> {
    vec![item; len].into()
}

pub fn copy(dst: impl Into<Cell>, src: impl Into<Operand>) -> Op {
    Op::Move { dst: dst.into(), src: src.into() }
}

/// The destination and source of a move between registers.
pub fn as_copy(op: &Op) -> Option<(Slot, Slot)> {
    match *op {
        Op::Move { dst: Cell::Slot(dst), src: Operand::Slot(src) } | Op::Take { dst: Cell::Slot(dst), src } => {
            Some((dst, src))
        }
        _ => None,
    }
}

pub fn register(operand: Operand) -> Option<Slot> {
    if let Operand::Slot(slot) = operand { Some(slot) } else { None }
}

/// Visits every register that the op names.
pub fn each_register(op: &mut Op, mut visit: impl FnMut(&mut Slot)) {
    op.parts_mut(&mut |part| match part {
        PartMut::In(Operand::Slot(slot))
        | PartMut::Cell(Cell::Slot(slot))
        | PartMut::Out(slot)
        | PartMut::Root(slot)
        | PartMut::Ref(slot) => visit(slot),
        _ => {}
    });
}

#[inline]
pub fn labels(op: &Op, mut visit: impl FnMut(Label)) {
    op.parts(&mut |part| {
        if let Part::Label(&label) = part {
            visit(label);
        }
    });
}

pub fn relabel(op: &mut Op, mut new: impl FnMut(Label) -> Label) {
    op.parts_mut(&mut |part| {
        if let PartMut::Label(label) = part {
            *label = new(*label);
        }
    });
}

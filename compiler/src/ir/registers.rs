//! The virtual registers of a function, and what each op does to them.

use std::ops::Range;

use bpvm_vm::bytecode::{Access, Cell, Kind, Op, Operand, Part, Slot, Table};
use foldhash::HashMap;

use super::ops::register;
use super::tables::filled;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Registers {
    pub kinds: Table<Slot, Kind>,
    /// The registers that each `Ref` register aliases, if it aliases registers and not a variable.
    pub(super) borrows: HashMap<Slot, Range<u32>>,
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
        Self { kinds, borrows: HashMap::default() }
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

    #[inline]
    pub fn is_owned(&self, slot: Slot) -> bool {
        matches!(self.kinds[slot], Kind::Owned(_))
    }

    /// A table with an item for each register.
    pub fn table<T: Clone>(&self, item: T) -> Table<Slot, T> {
        filled(self.len(), item)
    }

    /// Marks the registers that are borrowed together as one value. They must get consecutive slots.
    pub fn contiguous(&self) -> Table<Slot, bool> {
        let mut contiguous = self.table(false);
        for range in self.borrows.values().filter(|range| range.len() > 1) {
            for slot in range.clone() {
                contiguous[Slot(slot)] = true;
            }
        }
        contiguous
    }

    /// Visits each use of a register. A call updates the registers that its `ref` arguments alias. A slot that the op
    /// [takes](Op::taken) counts only as read, since nothing reads it again.
    #[inline(always)]
    pub fn uses(&self, op: &Op, mut visit: impl FnMut(Slot, Use)) {
        // Each field of an op has one kind of part, so once this is inlined only one arm is left of it.
        op.parts(&mut {
            #[inline(always)]
            |part| match part {
                Part::In(&Operand::Slot(slot)) | Part::Ref(&slot) => visit(slot, Use::Read),
                Part::Out(&slot) if op.taken() == Some(slot) => visit(slot, Use::Read),
                Part::Out(&slot) | Part::Cell(&Cell::Slot(slot)) => visit(slot, Use::Write),
                Part::Root(&slot) => visit(slot, use_of_root(op)),
                _ => {}
            }
        });
        if let Op::Call { args, .. } = op {
            self.aliased_by(args, &mut |slot| visit(slot, Use::Update));
        }
    }

    /// Visits the registers that the `ref` arguments among `args` alias.
    fn aliased_by(&self, args: &[Operand], visit: &mut dyn FnMut(Slot)) {
        let borrows = args.iter().filter_map(|arg| self.borrows.get(&register(*arg)?));
        for slot in borrows.flat_map(Range::clone) {
            visit(Slot(slot));
        }
    }

    /// Visits the registers that the op reads or updates.
    #[inline(always)]
    pub fn reads(&self, op: &Op, mut visit: impl FnMut(Slot)) {
        self.uses(
            op,
            #[inline(always)]
            |slot, usage| {
                if usage != Use::Write {
                    visit(slot);
                }
            },
        );
    }

    /// Visits the registers that the op writes or updates.
    #[inline(always)]
    pub fn changes(&self, op: &Op, mut visit: impl FnMut(Slot)) {
        self.uses(
            op,
            #[inline(always)]
            |slot, usage| {
                if usage != Use::Read {
                    visit(slot);
                }
            },
        );
    }
}

/// What an op does to the register at the root of its place.
fn use_of_root(op: &Op) -> Use {
    match op.place() {
        Some((_, Access::Write)) => Use::Write,
        Some((_, Access::Update)) => Use::Update,
        _ => Use::Read,
    }
}

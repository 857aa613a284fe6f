//! Rewrites a function so that it can be inlined in a call on another object: it takes that object as a last parameter, and
//! reaches the variables of its Self through the handle.

use bpvm_vm::bytecode::{Cell, Code, IfMissing, Kind, Op, Operand, PartMut, Place, Root, Slot, Var};

use crate::ir::body::Body;
use crate::ir::ops::copy;
use crate::ir::registers::Registers;
use crate::opt::loops::loops;

/// A variable of Self is a free operand, whereas an access through a handle costs nearly half as much as a call. So one is all
/// that a function may make, and one more for each so many arguments that inlining spares.
const ARGUMENTS_PER_ACCESS: usize = 3;

/// A plain variable of up to this many slots, such as a vector, is read whole.
const MAX_WHOLE_WIDTH: usize = 4;

/// Returns `None` if the function needs a real Self, or if a call is cheaper.
pub fn remote_body(original: &Body, code: &Code) -> Option<Body> {
    if !original.ops().all(needs_no_self) || !loops(original).is_empty() {
        return None;
    }
    let mut body = original.clone();
    let object = body.registers.add(Kind::Plain);
    body.params.push(object);
    let mut rewriter = Rewriter { code, registers: &mut body.registers, object, accesses: 0 };
    for block in body.blocks.items_mut() {
        block.expand(|op| Some(rewriter.rewrite(op.clone())));
    }
    let is_cheaper = rewriter.accesses <= 1 + original.params.len() / ARGUMENTS_PER_ACCESS;
    is_cheaper.then_some(body)
}

/// Whether the op names all that it uses of Self, and leaves every object alive.
fn needs_no_self(op: &Op) -> bool {
    use Op::*;
    let computes = matches!(op, Move { .. } | Unary { .. } | Binary { .. } | Select { .. } | Native { .. });
    let compares = matches!(op, Equal { .. } | Compare { .. } | Cast { .. } | This { .. });
    let accesses = matches!(op, Load { .. } | Store { .. } | Length { .. });
    computes || compares || accesses || op.is_exit()
}

struct Rewriter<'a> {
    code: &'a Code,
    registers: &'a mut Registers,
    object: Slot,
    /// How many accesses through the handle there are so far. Releasing a string or container counts as one.
    accesses: usize,
}

impl Rewriter<'_> {
    /// The op, with loads of the variables that it reads before it, and a store of the one that it writes after it.
    fn rewrite(&mut self, mut op: Op) -> Vec<Op> {
        if let Op::This { dst } = op {
            return vec![copy(dst, self.object)];
        }
        if let Some(place) = op.place_mut()
            && let Root::Var(var) = place.root
        {
            place.root = Root::Object(self.object.into(), var);
            self.accesses += 1;
        }
        let mut ops = Vec::new();
        let mut store = None;
        op.parts_mut(&mut |part| match part {
            PartMut::In(operand) if let Operand::Var(var) = *operand => *operand = self.read(var, &mut ops).into(),
            PartMut::Cell(cell) if let Cell::Var(var) = *cell => {
                let place = self.leaf(var);
                let value = self.registers.add(self.code.types.kinds(place.ty)[0]);
                *cell = value.into();
                self.accesses += 1;
                store = Some(Op::Store { place, src: [value.into()].into(), missing: IfMissing::Warn });
            }
            _ => {}
        });
        ops.push(op);
        ops.extend(store);
        ops
    }

    /// A register that holds the variable. Adds to `loads` unless one of them reads it already.
    fn read(&mut self, var: Var, loads: &mut Vec<Op>) -> Slot {
        let types = &self.code.types;
        let ty = self.code.fields[var.field].ty;
        let is_whole = types.width(ty) <= MAX_WHOLE_WIDTH && types.kinds(ty).iter().all(|&kind| kind == Kind::Plain);
        let (wanted, index) = match is_whole {
            true => (Place { ty, ..self.leaf(Var { offset: 0, ..var }) }, var.offset as usize),
            false => (self.leaf(var), 0),
        };
        for load in &*loads {
            if let Op::Load { dst, place, .. } = load
                && *place == wanted
            {
                return dst[index];
            }
        }
        let kinds = types.kinds(wanted.ty);
        self.accesses += if kinds[0] == Kind::Plain { 1 } else { 2 };
        let dst: Vec<Slot> = kinds.iter().map(|&kind| self.registers.add(kind)).collect();
        let value = dst[index];
        loads.push(Op::Load { dst: dst.into(), place: wanted, found: None });
        value
    }

    /// The place of one slot of the object.
    fn leaf(&self, var: Var) -> Place {
        let ty = self.code.types.leaves(self.code.fields[var.field].ty)[var.offset as usize];
        Place { root: Root::Object(self.object.into(), var), steps: Default::default(), ty }
    }
}

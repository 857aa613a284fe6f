//! Picks the most specialised handler for each op. Any op may be left to the general one.

use super::Instr;
use super::access::{Element, Transfer};
use super::operands::{Arg, Home};
use crate::code::{BinaryOp, Callee, Cell, Code, Kind, Label, Op, Operand, Place, Receiver, Root, Slot, Step, Var};
use crate::exec::executable::{Decoded, Executable};
use crate::heap::{Form, Shapes};
use crate::layout::Layout;

/// The most instructions in a row that may run without a breath. The general handler takes one.
const LONGEST_STRETCH: usize = 128;
/// A switch gets a table if that has at most this many entries for each case.
const SPARSEST: usize = 8;

pub struct Linker<'a> {
    code: &'a Code,
    shapes: &'a Shapes,
    layout: &'a Layout,
    executable: &'a Executable,
    jump_tables: Vec<Box<[i32]>>,
}

impl<'a> Linker<'a> {
    /// The instructions, and the tables that they point into.
    pub fn link(
        code: &'a Code,
        shapes: &'a Shapes,
        layout: &'a Layout,
        executable: &'a Executable,
    ) -> (Vec<Instr>, Vec<Box<[i32]>>) {
        let mut linker = Self { code, shapes, layout, executable, jump_tables: Vec::new() };
        let mut instrs = vec![Instr::GENERAL; executable.decoded.len()];
        instrs[0] = Instr::HALT;
        if cfg!(threaded) {
            let mut stretch = 0;
            // Backward, because a fused instruction rests on what was chosen for the next.
            let mut next_is_special = false;
            for (index, decoded) in executable.decoded.iter().enumerate().skip(1).rev() {
                let op = &code.functions[decoded.function].ops[decoded.label];
                let fused = if next_is_special { linker.fused(decoded, op) } else { None };
                let special = fused.or_else(|| linker.special(decoded, op)).filter(|_| stretch < LONGEST_STRETCH);
                stretch = if special.is_none() || matches!(op, Op::Jump { .. } | Op::Return { .. }) {
                    0
                } else {
                    stretch + 1
                };
                next_is_special = special.is_some();
                instrs[index] = special.unwrap_or(Instr::GENERAL);
            }
        }
        (instrs, linker.jump_tables)
    }

    /// A handler that runs this op and the next, which stays in place for any jump that leads to it.
    fn fused(&self, decoded: &Decoded, op: &Op) -> Option<Instr> {
        let label = Label(decoded.label.0 + 1);
        match (op, self.code.functions[decoded.function].ops.get(label)?) {
            (
                &Op::Binary {
                    op: BinaryOp::AddInt,
                    dst: Cell::Slot(dst),
                    a: Operand::Slot(a),
                    b: Operand::Constant(step),
                },
                &Op::Branch { test, a: Operand::Slot(tested), b, then, otherwise },
            ) if tested == dst => Instr::count(
                dst.0,
                a.0,
                step,
                test,
                self.arg(b)?,
                [distance(label, then)?, distance(label, otherwise)?],
            ),
            _ => None,
        }
    }

    fn special(&mut self, decoded: &Decoded, op: &Op) -> Option<Instr> {
        let (here, is_plain) = (decoded.label, decoded.kind == Kind::Plain);
        match *op {
            Op::Move { dst, src } => Instr::copy(self.arg(dst)?, self.arg(src)?, !is_plain),
            Op::Take { dst, src } => Instr::take(self.arg(dst)?, src.0),
            Op::Unary { op, dst, a } => Instr::unary(op, self.arg(dst)?, self.arg(a)?),
            Op::Binary { op, dst, a, b } => Instr::binary(op, self.arg(dst)?, self.arg(a)?, self.arg(b)?),
            Op::Select { dst, condition, a, b } if is_plain => {
                Instr::select(self.arg(dst)?, self.arg(condition)?, self.arg(a)?, self.arg(b)?)
            }
            Op::Load { ref dst, ref place, found: None } => {
                self.transfer(decoded, place, Transfer::Load(dst.first()?.0))
            }
            Op::Store { ref place, ref src, .. } => {
                self.transfer(decoded, place, Transfer::Store(self.arg(*src.first()?)?))
            }
            Op::Length { dst, ref place } if place.steps.is_empty() => {
                let is_container = matches!(self.shapes[place.ty].form, Form::Array | Form::Sparse);
                Instr::length(dst.0, self.home(place.root).filter(|_| is_container)?)
            }
            Op::Jump { target } => Some(Instr::jump(distance(here, target)?)),
            Op::Branch { test, a, b, then, otherwise } => {
                let (test, a, b) =
                    if matches!(a, Operand::Constant(_)) { (test.swapped()?, b, a) } else { (test, a, b) };
                Instr::branch(test, self.arg(a)?, self.arg(b)?, [distance(here, then)?, distance(here, otherwise)?])
            }
            Op::Switch { value, ref cases, otherwise } => self.switch(here, value, cases, otherwise),
            Op::Call { ref results, callee: Callee::Function(callee), receiver: Receiver::This, ref args } => {
                let (caller, callee) =
                    (&self.executable.functions[decoded.function], &self.executable.functions[callee]);
                let entry = (callee.entry as i64 - caller.entry as i64 - i64::from(here.0)) * size_of::<Instr>() as i64;
                let args: Option<Vec<u16>> = args.iter().map(short_slot).collect();
                let is_simple = callee.owned.is_empty() && callee.cleared.is_empty();
                Instr::call(entry.try_into().ok().filter(|_| is_simple)?, callee.slots, &args?, results)
            }
            Op::Return { ref values } => {
                let routine = &self.executable.functions[decoded.function];
                match (&*routine.owned, &*routine.output_kinds) {
                    ([], []) => Instr::leave(None),
                    ([], [Kind::Plain]) => Instr::leave(Some(self.arg(values[0])?)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn transfer(&self, decoded: &Decoded, place: &Place, transfer: Transfer) -> Option<Instr> {
        let kind = match *self.code.types.kinds(place.ty) {
            [kind] => kind,
            _ => return None,
        };
        match (place.root, &*place.steps, kind, decoded.kind) {
            (root, &[Step::Index { index, offset }], Kind::Plain, Kind::Owned(array)) => {
                let entry = &self.shapes[array].entry;
                let element = Element { packing: entry.packing, width: entry.item_width as u32, offset };
                Instr::element(transfer, self.home(root)?, self.arg(index)?, element)
            }
            (Root::Var(var), [], ..) => match (transfer, Arg::Var(self.offset(var))) {
                (Transfer::Load(dst), var) => Instr::copy(Arg::Slot(dst), var, kind != Kind::Plain),
                (Transfer::Store(src), var) => Instr::copy(var, src, kind != Kind::Plain),
            },
            (Root::Ref(alias, offset), [], Kind::Plain, _) => Instr::aliased(transfer, alias.0, offset),
            (Root::Object(object, var), [], Kind::Plain, _) => {
                Instr::variable(transfer, self.arg(object)?, self.code.fields[var.field].class, self.offset(var))
            }
            _ => None,
        }
    }

    fn switch(&mut self, here: Label, value: Operand, cases: &[(i64, Label)], otherwise: Label) -> Option<Instr> {
        let (lowest, highest) = (i32::try_from(cases.first()?.0).ok()?, i32::try_from(cases.last()?.0).ok()?);
        let len = Some(highest.abs_diff(lowest) as usize + 1).filter(|&len| len <= cases.len() * SPARSEST)?;
        let mut table = vec![distance(here, otherwise)?; len + 1];
        for &(case, target) in cases {
            table[(case - i64::from(lowest)) as usize] = distance(here, target)?;
        }
        self.jump_tables.push(table.into());
        Instr::switch(self.arg(value)?, lowest, self.jump_tables.last()?)
    }

    fn arg(&self, operand: impl Into<Operand>) -> Option<Arg> {
        match operand.into() {
            Operand::Slot(slot) => Some(Arg::Slot(slot.0)),
            Operand::Var(var) => Some(Arg::Var(self.offset(var))),
            Operand::Constant(bits) => Some(Arg::Constant(bits)),
            Operand::Text(_) => None,
        }
    }

    fn home(&self, root: Root) -> Option<Home> {
        match root {
            Root::Slot(slot) => Some(Home::Slot(slot.0)),
            Root::Var(var) => Some(Home::Var(self.offset(var))),
            Root::Ref(alias, 0) => Some(Home::Ref(alias.0)),
            Root::Ref(..) | Root::Object(..) => None,
        }
    }

    fn offset(&self, var: Var) -> u32 {
        self.layout.offset(var) as u32
    }
}

/// In bytes, from the instruction after `here`.
fn distance(here: Label, target: Label) -> Option<i32> {
    ((i64::from(target.0) - i64::from(here.0) - 1) * size_of::<Instr>() as i64).try_into().ok()
}

fn short_slot(operand: &Operand) -> Option<u16> {
    let &Operand::Slot(Slot(slot)) = operand else { return None };
    slot.try_into().ok()
}

//! Picks the most specialised handler for each op. Any op may be left to the general one.

use super::Instr;
use super::access::{Element, Transfer};
use super::control::Fork;
use super::fused::{Piece, fuse};
use super::keys::Keyed;
use super::operands::{Arg, Home, Slots};
use crate::bytecode::{Callee, Cell, Code, Kind, Label, Op, Operand, Place, Receiver, Root, Slot, Step, Var};
use crate::engine::executable::{DecodedOp, Executable};
use crate::engine::intrinsic::{Action, Intrinsic};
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
    /// The instructions, and the tables that they point into. They also point into the code and its decoded ops.
    pub fn link(
        code: &'a Code,
        shapes: &'a Shapes,
        layout: &'a Layout,
        executable: &'a Executable,
    ) -> (Vec<Instr>, Vec<Box<[i32]>>) {
        let mut linker = Self { code, shapes, layout, executable, jump_tables: Vec::new() };
        let mut instrs = vec![Instr::HALT; executable.decoded.len()];
        if cfg!(threaded) {
            // Backward, because whether an op is fused rests on what was chosen for the next two.
            let (mut stretch, mut pieces) = (0, [None; 3]);
            for (instr, decoded) in instrs.iter_mut().zip(&executable.decoded).skip(1).rev() {
                let op = &code.functions[decoded.function].ops[decoded.label];
                let special = linker.special(decoded, op).filter(|_| stretch < LONGEST_STRETCH && decoded.fuel == 0);
                stretch = if special.is_none() || matches!(op, Op::Jump { .. } | Op::Return { .. }) {
                    0
                } else {
                    stretch + 1
                };
                pieces = [special.and_then(|_| linker.piece(decoded, op)), pieces[0], pieces[1]];
                *instr = special.unwrap_or_else(|| Instr::general(decoded, op));
                instr.handler = fuse(&pieces).unwrap_or(instr.handler);
            }
        }
        (instrs, linker.jump_tables)
    }

    /// Of an op that has a special handler.
    fn piece(&self, decoded: &DecodedOp, op: &Op) -> Option<Piece> {
        let element = |place| self.element(decoded, place).filter(|element| matches!(element.index, Arg::Slot(_)));
        match *op {
            Op::Binary { op, dst: Cell::Slot(_), a: Operand::Slot(_), b } => Piece::binary(op, self.arg(b)?),
            Op::Load { ref dst, ref place, .. } if dst.len() == 1 => element(place).map(Piece::Load),
            Op::Store { ref place, ref src, .. } => Some(Piece::Store(element(place)?, self.arg(src[0])?)),
            _ => self.fork(decoded.label, op).filter(|fork| matches!(fork.a, Arg::Slot(_))).map(Piece::Branch),
        }
    }

    fn special(&mut self, decoded: &DecodedOp, op: &Op) -> Option<Instr> {
        let (here, is_plain) = (decoded.label, decoded.kind == Kind::Plain);
        match *op {
            Op::Move { dst, src } => Instr::copy(self.arg(dst)?, self.arg(src)?, !is_plain),
            Op::Take { dst, src } => Instr::take(self.arg(dst)?, src.0),
            Op::Unary { op, dst, a } => Instr::unary(op, self.arg(dst)?, self.arg(a)?),
            Op::Binary { op, dst, a, b } => Instr::binary(op, self.arg(dst)?, self.arg(a)?, self.arg(b)?),
            Op::Select { dst, condition, a, b } if is_plain => {
                Instr::select(self.arg(dst)?, self.arg(condition)?, self.arg(a)?, self.arg(b)?)
            }
            Op::Load { ref dst, ref place, found: None } => match (place.root, &*place.steps, &**dst) {
                (Root::Var(var), [], &[dst]) => Instr::copy(Arg::Slot(dst.0), Arg::Var(self.offset(var)), !is_plain),
                _ => self.transfer(decoded, place, Transfer::Load(Slots::of(&self.args(dst)?)?, dst.len())),
            },
            Op::Store { ref place, ref src, .. } => match (place.root, &*place.steps, &**src) {
                (Root::Var(var), [], &[src]) => Instr::copy(Arg::Var(self.offset(var)), self.arg(src)?, !is_plain),
                (.., &[src]) => self.transfer(decoded, place, Transfer::Store(self.arg(src)?)),
                _ => None,
            },
            Op::Length { dst, ref place } if place.steps.is_empty() => {
                let is_container = matches!(self.shapes[place.ty].form, Form::Array | Form::Sparse);
                Instr::length(dst.0, self.home(place.root).filter(|_| is_container)?)
            }
            Op::Cast { dst, object, class } => Instr::cast(dst.0, self.arg(object)?, class),
            Op::Native { .. } => self.intrinsic(Intrinsic::of(self.code, self.shapes, &self.executable.natives, op)?),
            Op::Jump { target } => Some(Instr::jump(distance(here, target)?)),
            Op::Branch { .. } => Instr::branch(self.fork(here, op)?),
            Op::Switch { value, ref cases, otherwise } => self.switch(here, value, cases, otherwise),
            Op::Call { ref results, callee, receiver, ref args } => {
                self.call(decoded, callee, receiver, &self.args(args)?, results)
            }
            Op::Invoke { object, method, ref args, .. } => {
                Instr::invoke(self.arg(object)?, self.arg(method)?, decoded.shape, &self.args(args)?)
            }
            Op::Host { ref results, node, .. } => Instr::general(decoded, op).host_node(node, results),
            Op::Return { ref values } => {
                let routine = &self.executable.functions[decoded.function];
                let is_plain = routine.owned.is_empty() && routine.output_kinds.iter().all(|&kind| kind == Kind::Plain);
                Instr::leave(&self.args(values).filter(|_| is_plain)?)
            }
            _ => None,
        }
    }

    fn call(
        &self,
        decoded: &DecodedOp,
        callee: Callee,
        receiver: Receiver,
        args: &[Arg],
        results: &[Slot],
    ) -> Option<Instr> {
        match (callee, receiver) {
            (Callee::Function(callee), Receiver::This) => {
                let (caller, callee) =
                    (&self.executable.functions[decoded.function], &self.executable.functions[callee]);
                let entry = (callee.entry as i64 - caller.entry as i64 - i64::from(decoded.label.0))
                    * size_of::<Instr>() as i64;
                Instr::call(entry.try_into().ok().filter(|_| callee.is_simple)?, callee.slots, args, results)
            }
            // An instance's first slot is its handle.
            (Callee::Method(method), Receiver::This) => Instr::call_method(Arg::Var(0), method, args, results),
            (Callee::Method(method), Receiver::Object(object) | Receiver::Quiet(object)) => {
                Instr::call_method(self.arg(object)?, method, args, results)
            }
            (Callee::Function(function), Receiver::Object(object) | Receiver::Quiet(object)) => {
                Instr::call_function(self.arg(object)?, function, args, results)
            }
        }
    }

    fn fork(&self, here: Label, op: &Op) -> Option<Fork> {
        let Op::Branch { test, a, b, then, otherwise } = *op else { return None };
        Fork::new(test, self.arg(a)?, self.arg(b)?, [distance(here, then)?, distance(here, otherwise)?])
    }

    fn transfer(&self, decoded: &DecodedOp, place: &Place, transfer: Transfer) -> Option<Instr> {
        match (place.root, &*place.steps) {
            _ if !self.shapes[place.ty].owned.is_empty() => None,
            (Root::Ref(alias, offset), []) => Instr::aliased(transfer, alias.0, offset),
            (Root::Object(object, var), []) => {
                let (class, stride) = (self.code.fields[var.field].class, self.layout.stride(var.field));
                Instr::variable(transfer, self.arg(object)?, class, self.offset(var), stride)
            }
            _ => Instr::element(transfer, self.element(decoded, place)?),
        }
    }

    fn element(&self, decoded: &DecodedOp, place: &Place) -> Option<Element> {
        let (&[Step::Index { index, offset }], Kind::Owned(array)) = (&*place.steps, decoded.kind) else { return None };
        let (root, index, entry) = (self.home(place.root)?, self.arg(index)?, &self.shapes[array].entry);
        Some(Element { root, index, packing: entry.packing, width: entry.item_width as u32, offset })
    }

    fn intrinsic(&self, Intrinsic { container, action }: Intrinsic) -> Option<Instr> {
        let (root, entry) =
            (self.home(container.root).filter(|_| container.steps.is_empty())?, &self.shapes[container.ty].entry);
        let element =
            |index| Some(Element { root, index: self.arg(index)?, packing: entry.packing, width: 1, offset: 0 });
        let keyed = |key| Keyed::new(root, self.arg(key)?, entry.size);
        match action {
            Action::Swap(a, b) => Instr::swap(element(a)?, self.arg(b)?),
            Action::Push { item, index } => Instr::push(index.0, element(item)?),
            Action::Find { key, value, found } => Instr::find(keyed(key)?, value.map(|value| value.0), found.0),
            Action::Add { key, value } => Instr::add(keyed(key)?, self.arg(value)?),
            Action::Remove { key, found } => Instr::remove(keyed(key)?, found.0),
        }
    }

    fn args(&self, operands: &[impl Into<Operand> + Copy]) -> Option<Vec<Arg>> {
        operands.iter().map(|&operand| self.arg(operand)).collect()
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

/// In bytes, from `here`.
fn distance(here: Label, target: Label) -> Option<i32> {
    ((i64::from(target.0) - i64::from(here.0)) * size_of::<Instr>() as i64).try_into().ok()
}

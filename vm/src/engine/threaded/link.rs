//! Picks the most specialised handler for each op. Any op may be left to the generic one.
#![forbid(unsafe_code)]

use super::access::{Element, Transfer};
use super::control::BranchSpec;
use super::fused::{Fusable, fuse};
use super::instr::Instr;
use super::keys::KeyAccess;
use super::operands::{Arg, PackedSlots, RootArg};
use crate::bytecode::{Callee, Cell, Code, Kind, Label, Op, Operand, Place, Receiver, Root, Slot, Step, Var};
use crate::engine::executable::{DecodedOp, Executable};
use crate::engine::intrinsic::{Action, Intrinsic};
use crate::heap::{Form, Shapes};
use crate::layout::Layout;

/// The most instructions in a row that may run without raising the dispatch count, as the generic handler does.
const MAX_STRAIGHT_LINE: usize = 128;
/// A switch gets a table if that has at most this many entries for each case.
const MAX_ENTRIES_PER_CASE: usize = 8;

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
            // Backward, because whether an op is fused depends on what was chosen for the next two.
            let mut straight_line = 0;
            let mut fusable = [None; 3];
            for (instr, decoded) in instrs.iter_mut().zip(&executable.decoded).skip(1).rev() {
                let op = &code.functions[decoded.function].ops[decoded.label];
                let may_specialise = straight_line < MAX_STRAIGHT_LINE && decoded.fuel == 0;
                let specialised = linker.specialised(decoded, op).filter(|_| may_specialise);
                if specialised.is_none() || matches!(op, Op::Jump { .. } | Op::Return { .. }) {
                    straight_line = 0;
                } else {
                    straight_line += 1;
                }
                fusable = [specialised.and_then(|_| linker.fusable(decoded, op)), fusable[0], fusable[1]];
                *instr = specialised.unwrap_or_else(|| Instr::generic(decoded, op));
                instr.handler = fuse(&fusable).unwrap_or(instr.handler);
            }
        }
        (instrs, linker.jump_tables)
    }

    /// The form in which an op that has a specialised handler can be fused, if any.
    fn fusable(&self, decoded: &DecodedOp, op: &Op) -> Option<Fusable> {
        let element = |place| self.element(decoded, place).filter(|element| matches!(element.index, Arg::Slot(_)));
        match *op {
            Op::Binary { op, dst: Cell::Slot(_), a: Operand::Slot(_), b } => Fusable::binary(op, self.arg(b)?),
            Op::Load { ref dst, ref place, .. } if dst.len() == 1 => element(place).map(Fusable::Load),
            Op::Store { ref place, ref src, .. } => Some(Fusable::Store(element(place)?, self.arg(src[0])?)),
            _ => self.branch(decoded.label, op).filter(|branch| matches!(branch.a, Arg::Slot(_))).map(Fusable::Branch),
        }
    }

    /// The op's instruction, if it has a handler of its own.
    fn specialised(&mut self, decoded: &DecodedOp, op: &Op) -> Option<Instr> {
        let here = decoded.label;
        let is_plain = decoded.kind == Kind::Plain;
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
                _ => self.transfer(decoded, place, Transfer::Load(PackedSlots::of(&self.args(dst)?)?, dst.len())),
            },
            Op::Store { ref place, ref src, .. } => match (place.root, &*place.steps, &**src) {
                (Root::Var(var), [], &[src]) => Instr::copy(Arg::Var(self.offset(var)), self.arg(src)?, !is_plain),
                (.., &[src]) => self.transfer(decoded, place, Transfer::Store(self.arg(src)?)),
                _ => None,
            },
            Op::Length { dst, ref place } if place.steps.is_empty() => {
                let is_container = matches!(self.shapes[place.ty].form, Form::Array | Form::Sparse);
                Instr::length(dst.0, self.root_arg(place.root).filter(|_| is_container)?)
            }
            Op::Cast { dst, object, class } => Instr::cast(dst.0, self.arg(object)?, class),
            Op::Native { .. } => self.intrinsic(Intrinsic::of(self.code, self.shapes, &self.executable.natives, op)?),
            Op::Jump { target } => Some(Instr::jump(distance(here, target)?)),
            Op::Branch { .. } => Instr::branch(self.branch(here, op)?),
            Op::Switch { value, ref cases, otherwise } => self.switch(here, value, cases, otherwise),
            Op::Call { ref results, callee, receiver, ref args } => {
                self.call(decoded, callee, receiver, &self.args(args)?, results)
            }
            Op::Invoke { object, method, ref args, .. } => {
                Instr::invoke(self.arg(object)?, self.arg(method)?, decoded.shape, &self.args(args)?)
            }
            Op::Host { ref results, node, .. } => Instr::generic(decoded, op).host_node(node, results),
            Op::Return { ref values } => {
                let function = &self.executable.functions[decoded.function];
                let is_plain =
                    function.owned.is_empty() && function.output_kinds.iter().all(|&kind| kind == Kind::Plain);
                Instr::return_slots(&self.args(values).filter(|_| is_plain)?)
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
                let caller = &self.executable.functions[decoded.function];
                let callee = &self.executable.functions[callee];
                if !callee.is_simple {
                    return None;
                }
                let here = caller.entry as i64 + i64::from(decoded.label.0);
                let bytes = (callee.entry as i64 - here) * size_of::<Instr>() as i64;
                Instr::call(bytes.try_into().ok()?, callee.slots, args, results)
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

    fn branch(&self, here: Label, op: &Op) -> Option<BranchSpec> {
        let Op::Branch { test, a, b, then, otherwise } = *op else { return None };
        BranchSpec::new(test, self.arg(a)?, self.arg(b)?, [distance(here, then)?, distance(here, otherwise)?])
    }

    fn transfer(&self, decoded: &DecodedOp, place: &Place, transfer: Transfer) -> Option<Instr> {
        match (place.root, &*place.steps) {
            _ if !self.shapes[place.ty].owned.is_empty() => None,
            (Root::Ref(alias, offset), []) => Instr::aliased(transfer, alias.0, offset),
            (Root::Object(object, var), []) => {
                let class = self.code.fields[var.field].class;
                let stride = self.layout.stride(var.field);
                Instr::variable(transfer, self.arg(object)?, class, self.offset(var), stride)
            }
            _ => Instr::element(transfer, self.element(decoded, place)?),
        }
    }

    fn element(&self, decoded: &DecodedOp, place: &Place) -> Option<Element> {
        let (&[Step::Index { index, offset }], Kind::Owned(array)) = (&*place.steps, decoded.kind) else { return None };
        let root = self.root_arg(place.root)?;
        let index = self.arg(index)?;
        let entry = &self.shapes[array].entry;
        Some(Element { root, index, packing: entry.packing, width: entry.item_width as u32, offset })
    }

    fn intrinsic(&self, intrinsic: Intrinsic) -> Option<Instr> {
        if !intrinsic.container.steps.is_empty() || !intrinsic.is_scalar(self.shapes) {
            return None;
        }
        let Intrinsic { container, action } = intrinsic;
        let root = self.root_arg(container.root)?;
        let entry = &self.shapes[container.ty].entry;
        let element =
            |index| Some(Element { root, index: self.arg(index)?, packing: entry.packing, width: 1, offset: 0 });
        let access = |key: &[Operand]| KeyAccess::new(root, self.arg(key[0])?, entry.size);
        match action {
            Action::Swap(a, b) => Instr::swap(element(a)?, self.arg(b)?),
            Action::Push { item, index } => Instr::push(index.0, element(item[0])?),
            Action::Find { key, value, found } => {
                Instr::find(access(key)?, value.first().map(|value| value.0), found.0)
            }
            Action::Add { key, value } => Instr::add(access(key)?, self.arg(*value.first().unwrap_or(&Operand::ZERO))?),
            Action::Remove { key, found } => Instr::remove(access(key)?, found.0),
        }
    }

    fn args(&self, operands: &[impl Into<Operand> + Copy]) -> Option<Vec<Arg>> {
        operands.iter().map(|&operand| self.arg(operand)).collect()
    }

    fn switch(&mut self, here: Label, value: Operand, cases: &[(i64, Label)], otherwise: Label) -> Option<Instr> {
        let lowest = i32::try_from(cases.first()?.0).ok()?;
        let highest = i32::try_from(cases.last()?.0).ok()?;
        let len = highest.abs_diff(lowest) as usize + 1;
        if len > cases.len() * MAX_ENTRIES_PER_CASE {
            return None;
        }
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

    fn root_arg(&self, root: Root) -> Option<RootArg> {
        match root {
            Root::Slot(slot) => Some(RootArg::Slot(slot.0)),
            Root::Var(var) => Some(RootArg::Var(self.offset(var))),
            Root::Ref(alias, 0) => Some(RootArg::Ref(alias.0)),
            Root::Ref(..) | Root::Object(..) => None,
        }
    }

    fn offset(&self, var: Var) -> u32 {
        self.layout.offset(var) as u32
    }
}

/// The distance of a jump, in bytes.
fn distance(here: Label, target: Label) -> Option<i32> {
    ((i64::from(target.0) - i64::from(here.0)) * size_of::<Instr>() as i64).try_into().ok()
}

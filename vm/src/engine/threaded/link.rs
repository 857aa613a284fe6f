//! Picks the most specialised handler for each op. Any op may be left to the generic one.
#![forbid(unsafe_code)]

use super::access::{Element, Transfer};
use super::calls::CallSpec;
use super::control::BranchSpec;
use super::fused::{Fusable, fuse};
use super::instr::Instr;
use super::operands::{Arg, PackedSlots, RootArg};
use super::plan::Plan;
use super::planner::Planner;
use crate::bytecode::{Callee, Cell, Code, Kind, Label, Op, Operand, Place, Receiver, Root, Slot, Step, Var};
use crate::engine::executable::{DecodedOp, Executable};
use crate::engine::intrinsic::{Action, Intrinsic};
use crate::heap::{Form, Shapes};
use crate::layout::Layout;

/// The most instructions in a row that may run without raising the dispatch count, as the generic handler does.
const MAX_STRAIGHT_LINE: usize = 128;
/// A switch gets a table if that has at most this many entries for each case.
const MAX_ENTRIES_PER_CASE: usize = 8;

/// An instance's first slot is its handle.
const OWN_HANDLE: Arg = Arg::Var(0);

/// Owns what instructions point into, besides the code and the rest of the executable.
#[derive(Default)]
pub struct SideTables {
    jump_tables: Vec<Box<[i32]>>,
    /// Each inner vector keeps its first capacity, so that no plan moves.
    plans: Vec<Vec<Plan>>,
}

impl SideTables {
    fn keep(&mut self, plan: Plan) -> &Plan {
        const PLANS_IN_A_CHUNK: usize = 32;
        if self.plans.last().is_none_or(|chunk| chunk.len() == chunk.capacity()) {
            self.plans.push(Vec::with_capacity(PLANS_IN_A_CHUNK));
        }
        self.plans.last_mut().expect("a chunk with room").push_mut(plan)
    }
}

pub struct Linker<'a> {
    code: &'a Code,
    shapes: &'a Shapes,
    layout: &'a Layout,
    executable: &'a Executable,
    tables: SideTables,
}

impl<'a> Linker<'a> {
    /// The instructions, and the tables that they point into. They also point into the code and its decoded ops.
    pub fn link(
        code: &'a Code,
        shapes: &'a Shapes,
        layout: &'a Layout,
        executable: &'a Executable,
    ) -> (Vec<Instr>, SideTables) {
        let mut linker = Self { code, shapes, layout, executable, tables: SideTables::default() };
        let mut instrs = vec![Instr::HALT; executable.decoded.len()];
        if cfg!(threaded) {
            // Backward, because whether an op is fused depends on what was chosen for the next two.
            let mut straight_line = 0;
            let mut fusable = [None; 3];
            for (instr, decoded) in instrs.iter_mut().zip(&executable.decoded).skip(1).rev() {
                let op = &code.functions[decoded.function].ops[decoded.label];
                let may_specialise = straight_line < MAX_STRAIGHT_LINE && decoded.fuel == 0;
                let compact = if may_specialise { linker.compact(decoded, op) } else { None };
                let specialised = if may_specialise { compact.or_else(|| linker.general(decoded, op)) } else { None };
                if specialised.is_none() || matches!(op, Op::Jump { .. } | Op::Return { .. }) {
                    straight_line = 0;
                } else {
                    straight_line += 1;
                }
                fusable = [compact.and_then(|_| linker.fusable(decoded, op)), fusable[0], fusable[1]];
                *instr = specialised.unwrap_or_else(|| Instr::generic(decoded, op));
                instr.handler = fuse(&fusable).unwrap_or(instr.handler);
            }
        }
        (instrs, linker.tables)
    }

    /// The form in which an op that has a [compact](Linker::compact) instruction can be fused, if any.
    fn fusable(&self, decoded: &DecodedOp, op: &Op) -> Option<Fusable> {
        let element = |place| self.element(decoded, place).filter(|element| matches!(element.index, Arg::Slot(_)));
        match *op {
            Op::Move { dst, src } if decoded.kind == Kind::Plain => {
                Some(Fusable::Move { dst: self.arg(dst)?, a: self.arg(src)? })
            }
            Op::Select { dst, a, b, .. } => {
                Some(Fusable::Select { dst: self.arg(dst)?, a: self.arg(a)?, b: self.arg(b)? })
            }
            Op::Unary { op, dst: Cell::Slot(_), a: Operand::Slot(_) } => Some(Fusable::Unary(op)),
            Op::Binary { op, dst, a, b } => {
                Some(Fusable::Binary { op, dst: self.arg(dst)?, a: self.arg(a)?, b: self.arg(b)? })
            }
            Op::Length { ref place, .. } => self.root_arg(place.root).map(Fusable::Length),
            Op::Load { ref dst, ref place, .. } if dst.len() == 1 => element(place).map(Fusable::Load),
            Op::Store { ref place, ref src, .. } => Some(Fusable::Store(element(place)?, self.arg(src[0])?)),
            _ => self.branch(decoded.label, op).filter(|branch| matches!(branch.a, Arg::Slot(_))).map(Fusable::Branch),
        }
    }

    /// The op's instruction, if it has a handler that is specialised to where its operands live.
    fn compact(&mut self, decoded: &DecodedOp, op: &Op) -> Option<Instr> {
        let here = decoded.label;
        let is_plain = decoded.kind == Kind::Plain;
        match *op {
            Op::Move { dst, src } => Instr::copy(self.arg(dst)?, self.arg(src)?, !is_plain),
            Op::Take { dst, src } => Instr::take(self.arg(dst)?, src.0),
            Op::This { dst } => Instr::copy(Arg::Slot(dst.0), OWN_HANDLE, false),
            Op::Unary { op, dst, a } => Instr::unary(op, self.arg(dst)?, self.arg(a)?),
            Op::Binary { op, dst, a, b } => Instr::binary(op, self.arg(dst)?, self.arg(a)?, self.arg(b)?),
            Op::Select { dst, condition, a, b } if is_plain => {
                Instr::select(self.arg(dst)?, self.arg(condition)?, self.arg(a)?, self.arg(b)?)
            }
            Op::Load { ref dst, ref place, found } => match (place.root, &*place.steps, &**dst, found) {
                (Root::Var(var), [], &[dst], None) => {
                    Instr::copy(Arg::Slot(dst.0), Arg::Var(self.offset(var)), !is_plain)
                }
                (.., &[dst], Some(found)) => self.transfer(decoded, place, Transfer::LoadFound(packed(&[dst, found])?)),
                (.., None) => self.transfer(decoded, place, Transfer::Load(packed(dst)?, dst.len())),
                _ => None,
            },
            Op::Store { ref place, ref src, .. } => match (place.root, &*place.steps, &**src) {
                (Root::Var(var), [], &[src]) => Instr::copy(Arg::Var(self.offset(var)), self.arg(src)?, !is_plain),
                (.., &[src]) => self.transfer(decoded, place, Transfer::Store(self.arg(src)?)),
                _ => None,
            },
            Op::Length { dst, ref place } if place.steps.is_empty() && !self.is_text(place) => {
                Instr::length(dst.0, self.root_arg(place.root)?)
            }
            Op::Cast { dst, object, class } => Instr::cast(dst.0, self.arg(object)?, class),
            Op::Native { .. } => self.compact_intrinsic(self.intrinsic(op)?),
            Op::Jump { target } => Some(Instr::jump(distance(here, target)?)),
            Op::Branch { .. } => Instr::branch(self.branch(here, op)?),
            Op::Switch { value, ref cases, otherwise } => self.switch(here, value, cases, otherwise),
            _ => None,
        }
    }

    /// The op's instruction, if it has a handler that takes its operands from anywhere.
    fn general(&mut self, decoded: &DecodedOp, op: &Op) -> Option<Instr> {
        let inputs = self.executable.inputs(decoded);
        let mut planner = Planner { code: self.code, shapes: self.shapes, layout: self.layout, decoded, inputs };
        match *op {
            Op::Move { dst, .. } | Op::Select { dst, .. } => {
                Instr::move_any(self.arg(dst)?, inputs, matches!(decoded.kind, Kind::Owned(_)))
            }
            Op::Equal { dst, ref a, .. } => Instr::equal(dst.0, &self.shapes[a.ty], inputs),
            Op::Load { ref dst, ref place, found } => Instr::load(self.tables.keep(planner.load(place, dst, found)?)),
            Op::Store { ref place, missing, .. } => match planner.store(place, missing)? {
                plan if plan.container.key.is_some() => Instr::add(self.tables.keep(plan)),
                plan => Instr::store(self.tables.keep(plan)),
            },
            Op::Length { dst, ref place } => {
                let is_text = self.is_text(place);
                Instr::planned_length(self.tables.keep(Plan { outcome: Some(dst), ..planner.place(place)? }), is_text)
            }
            Op::Borrow { dst, ref place } => {
                Instr::borrow(self.tables.keep(Plan { outcome: Some(dst), ..planner.place(place)? }))
            }
            Op::Native { .. } => {
                let intrinsic = self.intrinsic(op)?;
                let plan = self.tables.keep(planner.intrinsic(&intrinsic)?);
                match intrinsic.action {
                    Action::Push { .. } => Instr::planned_push(plan),
                    Action::Find { .. } => Instr::find(plan),
                    Action::Add { .. } => Instr::add(plan),
                    Action::Remove { .. } => Instr::remove(plan),
                    _ => None,
                }
            }
            Op::Call { ref results, callee, receiver, ref args } => {
                self.call(decoded, callee, receiver, self.call_spec(decoded, args, results))
            }
            Op::Invoke { object, method, ref args, .. } => {
                Instr::invoke(self.arg(object)?, self.arg(method)?, decoded.shape, self.call_spec(decoded, args, &[]))
            }
            Op::Host { ref results, node, .. } => Instr::generic(decoded, op).host_node(node, results),
            Op::Return { ref values } => {
                Instr::return_values(&self.executable.functions[decoded.function], self.args(values).as_deref(), inputs)
            }
            _ => None,
        }
    }

    /// The arguments are the last inputs of any call.
    fn call_spec<'op>(&self, decoded: &DecodedOp, args: &[Operand], results: &'op [Slot]) -> CallSpec<'op>
    where
        'a: 'op,
    {
        let inputs = self.executable.inputs(decoded);
        let packed = self.args(args).and_then(|args| PackedSlots::of(&args));
        CallSpec { packed, args: &inputs[inputs.len() - args.len()..], results }
    }

    fn call(&self, decoded: &DecodedOp, callee: Callee, receiver: Receiver, call: CallSpec<'_>) -> Option<Instr> {
        match (callee, receiver) {
            (Callee::Function(id), Receiver::This) => {
                let caller = &self.executable.functions[decoded.function];
                let callee = &self.executable.functions[id];
                let here = caller.entry as i64 + i64::from(decoded.label.0);
                let bytes = (callee.entry as i64 - here) * size_of::<Instr>() as i64;
                Instr::call_own(id, callee, bytes.try_into().ok()?, call)
            }
            (Callee::Method(method), Receiver::This) => Instr::call_method(OWN_HANDLE, method, call),
            (Callee::Method(method), Receiver::Object(object) | Receiver::Quiet(object)) => {
                Instr::call_method(self.arg(object)?, method, call)
            }
            (Callee::Function(function), Receiver::Object(object) | Receiver::Quiet(object)) => {
                Instr::call_function(self.arg(object)?, function, call)
            }
        }
    }

    fn is_text(&self, place: &Place) -> bool {
        matches!(self.shapes[place.ty].form, Form::String | Form::Name)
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

    fn intrinsic<'op>(&self, op: &'op Op) -> Option<Intrinsic<'op>> {
        Intrinsic::of(self.code, self.shapes, &self.executable.natives, op)
    }

    fn compact_intrinsic(&self, Intrinsic { container, action }: Intrinsic<'_>) -> Option<Instr> {
        let entry = &self.shapes[container.ty].entry;
        if !container.steps.is_empty() || !entry.owned.is_empty() {
            return None;
        }
        let root = self.root_arg(container.root)?;
        let element =
            |index| Some(Element { root, index: self.arg(index)?, packing: entry.packing, width: 1, offset: 0 });
        match action {
            Action::Swap(a, b) => Instr::swap(element(a)?, self.arg(b)?),
            Action::Push { item: &[item], index } => Instr::push(index.0, element(item)?),
            _ => None,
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
        self.tables.jump_tables.push(table.into());
        Instr::switch(self.arg(value)?, lowest, self.tables.jump_tables.last()?)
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

fn packed(slots: &[Slot]) -> Option<PackedSlots> {
    PackedSlots::of(&slots.iter().map(|slot| Arg::Slot(slot.0)).collect::<Vec<_>>())
}

/// The distance of a jump, in bytes.
fn distance(here: Label, target: Label) -> Option<i32> {
    ((i64::from(target.0) - i64::from(here.0)) * size_of::<Instr>() as i64).try_into().ok()
}

//! Turns the bytecode of a `Tick` into a kernel, or says what stands in the way.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::Obstacle;
use super::kernel::{Action, Column, End, Fields, Holder, Kernel, Map, Spill, Stretch};
use super::loops::{self, Chunk, Loop};
use crate::bytecode::*;
use crate::layout::Layout;
use crate::node_table::Effect;
use crate::verify::Verified;

/// A larger frame, as columns, would not stay in the cache.
const MOST_SLOTS: usize = 256;
/// Lanes take no tolls, so this bounds the work in one of their steps.
const MOST_OPS: usize = 4096;

/// Why an op cannot run in lanes.
type Reason = &'static str;
const OWNED: Reason = "it copies or changes a string or container";

pub fn kernel(verified: &Verified, layout: &Layout, id: FunctionId) -> Result<Kernel, Obstacle> {
    if verified.code().functions[id].slots.len() > MOST_SLOTS {
        return Err(Obstacle { site: None, reason: "it keeps too many values at once" });
    } else if verified.code().functions[id].ops.len() > MOST_OPS {
        return Err(Obstacle { site: None, reason: "it is too long" });
    }
    // What it writes decides which reads through handles are safe, and those can only cut down what it writes.
    let first = Translator::new(verified, layout, id, HashSet::default()).run()?;
    if first.fields.commutes_with(&first.fields) {
        return Ok(first);
    }
    Translator::new(verified, layout, id, first.fields.written).run()
}

struct Translator<'a> {
    verified: &'a Verified,
    layout: &'a Layout,
    function: &'a Function,
    /// Fields that may not be read through a handle.
    unstable: HashSet<FieldId>,
    kernel: Kernel,
    constants: HashMap<u64, u32>,
    actions: Vec<(Action, Label)>,
    here: Label,
}

impl<'a> Translator<'a> {
    fn new(verified: &'a Verified, layout: &'a Layout, id: FunctionId, unstable: HashSet<FieldId>) -> Self {
        let (stretches, constants, written_slots, exits) = Default::default();
        let function = &verified.code().functions[id];
        let delta_until = super::polish::delta_until(function);
        let kernel =
            Kernel { function: id, stretches, constants, written_slots, delta_until, fields: Fields::default(), exits };
        Self {
            verified,
            layout,
            function,
            unstable,
            kernel,
            constants: HashMap::default(),
            actions: Vec::new(),
            here: Label(0),
        }
    }

    fn run(mut self) -> Result<Kernel, Obstacle> {
        let mut starts = BTreeMap::from([(Label(0), 0)]);
        self.function.ops.items().iter().for_each(|op| {
            op.parts(&mut |part| {
                if let Part::Label(&label) = part {
                    starts.insert(label, 0);
                }
            })
        });
        starts.values_mut().enumerate().for_each(|(index, slot)| *slot = index);
        // Until a lane is found to reach it, a stretch only leaves.
        let unreached = |&first: &Label| Stretch { first, actions: Vec::new(), end: End::Leave(first) };
        self.kernel.stretches = starts.keys().map(unreached).collect();
        let (mut pending, mut reached) = (BTreeSet::from([0]), HashSet::default());
        while let Some(index) = pending.pop_first() {
            if reached.insert(index) {
                let stretch = self.stretch(self.kernel.stretches[index].first, &starts);
                if let End::Split { tests, otherwise } = &stretch.end {
                    pending.extend(tests.iter().map(|&(.., target)| target).chain([*otherwise]));
                }
                self.kernel.stretches[index] = stretch;
            }
        }
        if !self.kernel.stretches.iter().any(|stretch| matches!(stretch.end, End::Return)) {
            // The exits are in the order of their ops, and none is found beyond one that every lane must take.
            return Err(self.kernel.exits.last().copied().unwrap_or(Obstacle { site: None, reason: "it never ends" }));
        }
        super::polish::polish(self.verified.code(), &starts, &mut self.kernel);
        self.kernel.written_slots.sort_unstable();
        self.kernel.written_slots.dedup();
        Ok(self.kernel)
    }

    fn stretch(&mut self, first: Label, starts: &BTreeMap<Label, usize>) -> Stretch {
        self.here = first;
        let end = loop {
            let op = &self.function.ops[self.here];
            let step = if op.is_exit() { self.end(op, starts).map(Some) } else { self.action(op).map(|()| None) };
            match step {
                Ok(Some(end)) => break end,
                Ok(None) => self.here.0 += 1,
                Err(reason) => {
                    self.kernel.exits.push(Obstacle { site: Some(self.function.sites[self.here]), reason });
                    break End::Leave(self.here);
                }
            }
            if let Some(&otherwise) = starts.get(&self.here) {
                break End::Split { tests: Vec::new(), otherwise };
            }
        };
        Stretch { first, actions: std::mem::take(&mut self.actions), end }
    }

    fn end(&mut self, op: &Op, starts: &BTreeMap<Label, usize>) -> Result<End, Reason> {
        let (cases, otherwise) = match *op {
            Op::Jump { target } => (Vec::new(), target),
            Op::Branch { test, a, b, then, otherwise } => (vec![(test, a, b, then)], otherwise),
            Op::Switch { value, ref cases, otherwise } => (
                cases.iter().map(|&(case, to)| (BinaryOp::Equal, value, Operand::constant(case), to)).collect(),
                otherwise,
            ),
            _ => return Ok(End::Return),
        };
        let tests = cases.into_iter().map(|(test, a, b, to)| {
            Ok((loops::test(test).ok_or("its test is no comparison")?, self.columns(&[a, b])?, starts[&to]))
        });
        Ok(End::Split { tests: tests.collect::<Result<_, Reason>>()?, otherwise: starts[&otherwise] })
    }

    fn action(&mut self, op: &Op) -> Result<(), Reason> {
        match *op {
            // No lane ever fills an owned slot, so there is nothing to drop.
            Op::Move { dst: Cell::Slot(dst), src: Operand::ZERO } if self.function.slots[dst] != Kind::Plain => Ok(()),
            Op::Move { dst, src } => self.map(Some(loops::copy()), dst, &[src]),
            Op::Select { dst, condition, a, b } => self.map(Some(loops::select()), dst, &[condition, a, b]),
            Op::Unary { op, dst, a } => {
                self.guard(loops::unary_warns(op), &[a])?;
                self.map(loops::unary(op), dst, &[a])
            }
            Op::Binary { op, dst, a, b } => {
                let divisor = if let Operand::Constant(bits) = b { Some(bits) } else { None };
                if divisor.and_then(|divisor| op.apply(0, divisor)).is_none() {
                    self.guard(loops::binary_warns(op), &[a, b])?;
                }
                let quicker = loops::by_positive(op).filter(|_| divisor.is_some_and(|divisor| divisor as i32 > 0));
                self.map(quicker.or(loops::binary(op)), dst, &[a, b])
            }
            Op::Load { ref dst, ref place, found } => {
                self.load(dst, place)?;
                found.map_or(Ok(()), |found| self.map(Some(loops::copy()), found.into(), &[Operand::constant(true)]))
            }
            Op::Store { ref place, ref src, .. } => self.store(place, src),
            Op::Length { dst, ref place } => {
                let is_container = !matches!(place.ty, TypeId::STRING | TypeId::NAME);
                let container =
                    if is_container && place.steps.is_empty() { self.holder(place.root)? } else { return Err(OWNED) };
                self.push(Action::Length { dst: Column::Slot(dst.0), container })
            }
            Op::This { dst } => {
                let (dst, operands) = (Column::Slot(dst.0), [Column::Var(0); 3]);
                self.push(Action::Map(Map {
                    loops: loops::copy(),
                    dst,
                    operands,
                    spill: Spill::WhenAlone,
                    operator: None,
                }))
            }
            Op::Cast { dst, object, class } => {
                let object = self.column(object)?;
                self.push(Action::Cast { dst: Column::Slot(dst.0), object, class })
            }
            Op::Native { ref results, native, ref subject, ref args } => {
                self.native(results, native, subject.as_ref(), args)
            }
            Op::Call { .. } | Op::Invoke { .. } | Op::Borrow { .. } => Err("it makes a call that was not inlined"),
            Op::Host { .. } => Err("it calls the host"),
            Op::Fail { .. } => Err("its `Assert` fails"),
            Op::Create { .. } | Op::FinishSpawn { .. } | Op::BeginDestroy { .. } | Op::FinishDestroy {} => {
                Err("it makes or destroys an object")
            }
            Op::Wait { .. } | Op::CancelWait { .. } => Err("it starts or cancels a wait"),
            Op::SetTickEnabled { .. } | Op::Bind { .. } | Op::Unbind { .. } => Err("it changes the world"),
            Op::Equal { .. } | Op::Compare { .. } => {
                Err("it compares strings or containers, or structs with more than numbers")
            }
            _ => Err(OWNED),
        }
    }

    fn load(&mut self, dst: &[Slot], place: &Place) -> Result<(), Reason> {
        let columns = dst.iter().map(|&slot| self.target(slot.into())).collect::<Result<_, _>>()?;
        let from = self.holder(place.root)?;
        match (&*place.steps, from.object) {
            ([], None) => (0..).zip(dst).try_for_each(|(offset, &dst)| {
                let var = Var { offset: from.var.offset + offset, ..from.var };
                self.map(Some(loops::copy()), dst.into(), &[Operand::Var(var)])
            }),
            ([], Some(_)) => self.push(Action::Variables { dst: columns, from }),
            (&[Step::Index { index, offset }], _) => {
                let code = self.verified.code();
                let (ty, index) =
                    (code.types.leaves(code.fields[from.var.field].ty)[from.var.offset as usize], self.column(index)?);
                self.push(Action::Element { dst: columns, array: from, ty, index, offset })
            }
            _ => Err("it reads a map, or a container inside another"),
        }
    }

    fn store(&mut self, place: &Place, src: &[Operand]) -> Result<(), Reason> {
        let (Root::Var(first), []) = (place.root, &*place.steps) else {
            return Err("it writes to a container or to another object");
        };
        let var = |offset: u32| Var { offset: first.offset + offset, ..first };
        // The moves happen one by one, so all must be possible, and none may read what an earlier one wrote.
        for (offset, &src) in (0..).zip(src) {
            self.columns(&[src, Operand::Var(var(offset))])?;
            if matches!(src, Operand::Var(read) if (0..offset).any(|earlier| read == var(earlier))) {
                return Err("it shuffles the fields of a variable");
            }
        }
        (0..).zip(src).try_for_each(|(offset, &src)| self.map(Some(loops::copy()), Cell::Var(var(offset)), &[src]))
    }

    fn native(
        &mut self,
        results: &[Slot],
        native: NativeId,
        subject: Option<&Place>,
        args: &[Operand],
    ) -> Result<(), Reason> {
        if self.verified.native(native).effect > Effect::ReadsClock {
            return Err("it calls a library node that reaches the world or may warn");
        }
        let dst = results.iter().map(|&slot| self.target(slot.into())).collect::<Result<_, _>>()?;
        let args = args.iter().map(|&arg| self.column(arg)).collect::<Result<_, _>>()?;
        let subject = subject.map(|place| match (place.root, &*place.steps) {
            (Root::Var(var), []) => self.target(Cell::Var(var)),
            _ => Err(OWNED),
        });
        let subject = subject.transpose()?;
        self.push(Action::Native { dst, native, args, subject })
    }

    fn holder(&mut self, root: Root) -> Result<Holder, Reason> {
        match root {
            Root::Var(var) => {
                self.kernel.fields.read.insert(var.field);
                Ok(Holder { object: None, var })
            }
            Root::Object(_, var) if self.unstable.contains(&var.field) => {
                Err("it reads another actor's copy of a variable that this `Tick` writes")
            }
            Root::Object(object, var) => {
                self.kernel.fields.shared.insert(var.field);
                Ok(Holder { object: Some(self.column(object)?), var })
            }
            Root::Slot(_) | Root::Ref(..) => Err("it reads a local container or a reference"),
        }
    }

    fn map(&mut self, loops: Option<Loop>, cell: Cell, operands: &[Operand]) -> Result<(), Reason> {
        let (operands, dst) = (self.columns(operands)?, self.target(cell)?);
        let (is_slow, operator) = match self.function.ops[self.here] {
            Op::Unary { op, .. } => (op.is_slow(), None),
            Op::Binary { op, .. } => (op.is_slow(), Some(op)),
            _ => (false, None),
        };
        let spill = if is_slow || matches!(cell, Cell::Var(_)) { Spill::Never } else { Spill::WhenAlone };
        self.push(Action::Map(Map { loops: loops.ok_or("its operator has no loop")?, dst, operands, spill, operator }))
    }

    fn guard(&mut self, test: Option<Loop>, operands: &[Operand]) -> Result<(), Reason> {
        let operands = self.columns(operands)?;
        test.map_or(Ok(()), |test| self.push(Action::Guard { test, operands }))
    }

    fn push(&mut self, action: Action) -> Result<(), Reason> {
        self.actions.push((action, self.here));
        Ok(())
    }

    /// A loop takes three operands, and ignores those that it does not need.
    fn columns(&mut self, operands: &[Operand]) -> Result<[Column; 3], Reason> {
        let mut columns = [self.column(operands[0])?; 3];
        for (column, &operand) in columns.iter_mut().zip(operands).skip(1) {
            *column = self.column(operand)?;
        }
        Ok(columns)
    }

    fn target(&mut self, cell: Cell) -> Result<Column, Reason> {
        let column = self.column(cell.into())?;
        if let Cell::Var(var) = cell {
            self.kernel.fields.written.insert(var.field);
            self.kernel.written_slots.push(self.layout.slot(var));
        }
        Ok(if column == Column::Delta { Column::Slot(0) } else { column })
    }

    fn column(&mut self, operand: Operand) -> Result<Column, Reason> {
        match operand {
            _ if self.verified.code().kind_of(self.function, operand) != Kind::Plain => Err(OWNED),
            Operand::Slot(Slot(0)) if self.kernel.delta_until.is_some_and(|until| self.here <= until) => {
                Ok(Column::Delta)
            }
            Operand::Slot(slot) => Ok(Column::Slot(slot.0)),
            Operand::Var(var) => {
                self.kernel.fields.read.insert(var.field);
                Ok(Column::Var(self.layout.slot(var)))
            }
            Operand::Constant(bits) => Ok(Column::Constant(*self.constants.entry(bits).or_insert_with(|| {
                self.kernel.constants.push(Chunk([bits; _]));
                self.kernel.constants.len() as u32 - 1
            }))),
            Operand::Text(_) => Err(OWNED),
        }
    }
}

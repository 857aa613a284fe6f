//! Translates the bytecode of a `Tick` to a kernel, or says what stands in the way. An op that it cannot translate
//! becomes a side exit, which is correct for any op.
#![forbid(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::kernel::{
    BasicBlock, Case, Column, FieldAccesses, Kernel, KernelOp, MapOp, Obstacle, Terminator, Unmasked, VarRef,
};
use super::loops::{self, Chunk, LoopFn};
use super::peephole;
use crate::bytecode::*;
use crate::layout::Layout;
use crate::node_table::Effect;
use crate::verify::Verified;

/// A larger frame, as columns, would not stay in the cache.
const MAX_SLOTS: usize = 256;
/// A kernel has no fuel checks in straight-line code, so this bounds the work between two of its back edges.
const MAX_OPS: usize = 4096;

/// Why an op cannot run in lanes, as `check --explain` prints it.
type Reason = &'static str;
const OWNED: Reason = "it copies or changes a string or container";

pub fn translate(verified: &Verified, layout: &Layout, id: FunctionId) -> Result<Kernel, Obstacle> {
    let function = &verified.code().functions[id];
    if function.slots.len() > MAX_SLOTS {
        return Err(Obstacle { site: None, reason: "it keeps too many values at once" });
    }
    if function.ops.len() > MAX_OPS {
        return Err(Obstacle { site: None, reason: "it is too long" });
    }
    let first = Translator::new(verified, layout, id, HashSet::default()).run()?;
    if first.fields.commutes_with(&first.fields) {
        return Ok(first);
    }
    // The kernel reads, through a handle, a field that it also writes. A second pass makes those reads side exits. That
    // can only remove writes, so no third pass is needed.
    Translator::new(verified, layout, id, first.fields.written).run()
}

struct Translator<'a> {
    verified: &'a Verified,
    layout: &'a Layout,
    function: &'a Function,
    /// The fields that may not be read through a handle, because this `Tick` writes them.
    written_fields: HashSet<FieldId>,
    /// For the first op of each basic block, that block's index.
    block_indices: BTreeMap<Label, usize>,
    kernel: Kernel,
    /// For each constant, its index in the kernel.
    constants: HashMap<u64, u32>,
    /// The ops of the current basic block, so far.
    ops: Vec<(KernelOp, Label)>,
    /// The current bytecode op.
    here: Label,
}

/// Numbers the basic blocks in the order of their ops.
fn block_indices(function: &Function) -> BTreeMap<Label, usize> {
    let mut leaders = BTreeSet::from([Label(0)]);
    for op in function.ops.items() {
        op.parts(&mut |part| {
            if let Part::Label(&label) = part {
                leaders.insert(label);
            }
        });
    }
    leaders.into_iter().zip(0..).collect()
}

impl<'a> Translator<'a> {
    fn new(verified: &'a Verified, layout: &'a Layout, id: FunctionId, written_fields: HashSet<FieldId>) -> Self {
        let function = &verified.code().functions[id];
        let block_indices = block_indices(function);
        // Until a lane is found to reach it, a basic block is only a side exit.
        let unreached = |&first: &Label| BasicBlock { first, ops: Vec::new(), terminator: Terminator::SideExit(first) };
        let kernel = Kernel {
            function: id,
            basic_blocks: block_indices.keys().map(unreached).collect(),
            constants: Vec::new(),
            written_slots: Vec::new(),
            delta_until: peephole::delta_until(function),
            fields: FieldAccesses::default(),
            exits: Vec::new(),
        };
        Self {
            verified,
            layout,
            function,
            written_fields,
            block_indices,
            kernel,
            constants: HashMap::default(),
            ops: Vec::new(),
            here: Label(0),
        }
    }

    fn run(mut self) -> Result<Kernel, Obstacle> {
        let mut pending = BTreeSet::from([0]);
        let mut reached = HashSet::default();
        while let Some(index) = pending.pop_first() {
            if !reached.insert(index) {
                continue;
            }
            let basic_block = self.basic_block(self.kernel.basic_blocks[index].first);
            if let Terminator::Branch { cases, otherwise } = &basic_block.terminator {
                pending.extend(cases.iter().map(|case| case.target));
                pending.insert(*otherwise);
            }
            self.kernel.basic_blocks[index] = basic_block;
        }
        if !self.kernel.basic_blocks.iter().any(|basic_block| matches!(basic_block.terminator, Terminator::Return)) {
            // No lane can finish, so blame the last exit. They are in the order of their ops, and translation finds
            // none beyond one that every lane must take.
            return Err(self.kernel.exits.last().copied().unwrap_or(Obstacle { site: None, reason: "it never ends" }));
        }
        peephole::optimise(self.verified.code(), &self.block_indices, &mut self.kernel);
        self.kernel.written_slots.sort_unstable();
        self.kernel.written_slots.dedup();
        Ok(self.kernel)
    }

    fn basic_block(&mut self, first: Label) -> BasicBlock {
        self.here = first;
        let terminator = self.ops_until_terminator().unwrap_or_else(|reason| {
            self.kernel.exits.push(Obstacle { site: Some(self.function.sites[self.here]), reason });
            Terminator::SideExit(self.here)
        });
        BasicBlock { first, ops: std::mem::take(&mut self.ops), terminator }
    }

    /// Translates from the current op to the end of its basic block. After an error, the current op is the one to
    /// blame.
    fn ops_until_terminator(&mut self) -> Result<Terminator, Reason> {
        loop {
            let op = &self.function.ops[self.here];
            if op.is_exit() {
                return self.terminator(op);
            }
            self.op(op)?;
            self.here.0 += 1;
            if let Some(&next) = self.block_indices.get(&self.here) {
                return Ok(Terminator::Branch { cases: Vec::new(), otherwise: next });
            }
        }
    }

    fn terminator(&mut self, op: &Op) -> Result<Terminator, Reason> {
        let mut cases = Vec::new();
        let otherwise = match *op {
            Op::Return { .. } => return Ok(Terminator::Return),
            Op::Jump { target } => target,
            Op::Branch { test, a, b, then, otherwise } => {
                cases.push(self.case(test, [a, b], then)?);
                otherwise
            }
            Op::Switch { value, cases: ref targets, otherwise } => {
                for &(constant, target) in targets {
                    cases.push(self.case(BinaryOp::Equal, [value, Operand::constant(constant)], target)?);
                }
                otherwise
            }
            _ => return Err("it jumps in a way that lanes cannot follow"),
        };
        Ok(Terminator::Branch { cases, otherwise: self.block_indices[&otherwise] })
    }

    fn case(&mut self, test: BinaryOp, operands: [Operand; 2], target: Label) -> Result<Case, Reason> {
        let test = loops::test(test).ok_or("its test is no comparison")?;
        Ok(Case { test, operands: self.columns(&operands)?, target: self.block_indices[&target] })
    }

    fn op(&mut self, op: &Op) -> Result<(), Reason> {
        match *op {
            // No lane ever fills an owned slot, so there is nothing to drop.
            Op::Move { dst: Cell::Slot(dst), src: Operand::ZERO } if self.function.slots[dst] != Kind::Plain => Ok(()),
            Op::Move { dst, src } => self.copy(dst, src),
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
                // A lane whose place is missing has taken a side exit.
                match found {
                    Some(found) => self.copy(found.into(), Operand::constant(true)),
                    None => Ok(()),
                }
            }
            Op::Store { ref place, ref src, .. } => self.store(place, src),
            Op::Length { dst, ref place } => {
                if matches!(place.ty, TypeId::STRING | TypeId::NAME) || !place.steps.is_empty() {
                    return Err(OWNED);
                }
                let container = self.var_ref(place.root)?;
                self.push(KernelOp::Length { dst: Column::Slot(dst.0), container })
            }
            Op::This { dst } => {
                // An instance's first slot is its handle.
                self.push(KernelOp::Map(MapOp {
                    run: loops::copy(),
                    dst: Column::Slot(dst.0),
                    operands: [Column::Var(0); 3],
                    unmasked: Unmasked::WhenConverged,
                    operator: None,
                }))
            }
            Op::Cast { dst, object, class } => {
                let object = self.column(object)?;
                self.push(KernelOp::Cast { dst: Column::Slot(dst.0), object, class })
            }
            Op::Native { ref results, native, ref subject, ref args } => {
                self.native(results, native, subject.as_ref(), args)
            }
            Op::Call { .. } | Op::Invoke { .. } | Op::Borrow { .. } => Err("it makes a call that was not inlined"),
            Op::LoadDefault { .. } => Err("it reads a table, or a constant that is more than arithmetic"),
            Op::Symbol { .. } | Op::Gate { .. } | Op::Vet { .. } => Err("it belongs to a mod"),
            Op::Host { .. } => Err("it calls the host"),
            Op::Fail { .. } => Err("its `Assert` fails"),
            Op::Create { .. }
            | Op::AnnounceSpawn { .. }
            | Op::FinishSpawn { .. }
            | Op::BeginDestroy { .. }
            | Op::FinishDestroy {} => Err("it makes or destroys an object"),
            Op::Wait { .. } | Op::CancelWait { .. } | Op::CallLater { .. } => Err("it starts or cancels a wait"),
            Op::SetTickEnabled { .. } | Op::Bind { .. } | Op::Unbind { .. } => Err("it changes the world"),
            Op::Equal { .. } | Op::Compare { .. } => {
                Err("it compares strings or containers, or structs with more than numbers")
            }
            Op::Take { .. }
            | Op::Lend { .. }
            | Op::Recall { .. }
            | Op::GiveBack { .. }
            | Op::Build { .. }
            | Op::Concat { .. }
            | Op::Append { .. }
            | Op::Extend { .. }
            | Op::ToName { .. }
            | Op::Jump { .. }
            | Op::Branch { .. }
            | Op::Switch { .. }
            | Op::Return { .. }
            | Op::Audit { .. }
            | Op::Observe { .. }
            | Op::ObserveJoined { .. } => Err(OWNED),
        }
    }

    fn load(&mut self, dst: &[Slot], place: &Place) -> Result<(), Reason> {
        let columns = dst.iter().map(|&slot| self.destination(slot.into())).collect::<Result<_, _>>()?;
        let from = self.var_ref(place.root)?;
        match (&*place.steps, from.object) {
            ([], None) => {
                for (offset, &dst) in (0..).zip(dst) {
                    let var = Var { offset: from.var.offset + offset, ..from.var };
                    self.copy(dst.into(), Operand::Var(var))?;
                }
                Ok(())
            }
            ([], Some(_)) => self.push(KernelOp::Variables { dst: columns, from }),
            (&[Step::Index { index, offset }], _) => {
                let code = self.verified.code();
                let ty = code.types.leaves(code.fields[from.var.field].ty)[from.var.offset as usize];
                let index = self.column(index)?;
                self.push(KernelOp::Element { dst: columns, array: from, ty, index, offset })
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
        for (offset, &src) in (0..).zip(src) {
            self.copy(Cell::Var(var(offset)), src)?;
        }
        Ok(())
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
        let dst = results.iter().map(|&slot| self.destination(slot.into())).collect::<Result<_, _>>()?;
        let args = args.iter().map(|&arg| self.column(arg)).collect::<Result<_, _>>()?;
        let subject = match subject {
            None => None,
            Some(Place { root: Root::Var(var), steps, .. }) if steps.is_empty() => {
                Some(self.destination(Cell::Var(*var))?)
            }
            Some(_) => return Err(OWNED),
        };
        self.push(KernelOp::Native { dst, native, args, subject })
    }

    fn var_ref(&mut self, root: Root) -> Result<VarRef, Reason> {
        match root {
            Root::Var(var) => {
                self.kernel.fields.read.insert(var.field);
                Ok(VarRef { object: None, var })
            }
            Root::Object(_, var) if self.written_fields.contains(&var.field) => {
                Err("it reads another actor's copy of a variable that this `Tick` writes")
            }
            Root::Object(object, var) => {
                self.kernel.fields.read_by_handle.insert(var.field);
                Ok(VarRef { object: Some(self.column(object)?), var })
            }
            Root::Slot(_) | Root::Ref(..) => Err("it reads a local container or a reference"),
        }
    }

    fn copy(&mut self, dst: Cell, src: Operand) -> Result<(), Reason> {
        self.map(Some(loops::copy()), dst, &[src])
    }

    fn map(&mut self, run: Option<LoopFn>, cell: Cell, operands: &[Operand]) -> Result<(), Reason> {
        let operands = self.columns(operands)?;
        let dst = self.destination(cell)?;
        let (is_slow, operator) = match self.function.ops[self.here] {
            Op::Unary { op, .. } => (op.is_slow(), None),
            Op::Binary { op, .. } => (op.is_slow(), Some(op)),
            _ => (false, None),
        };
        let unmasked = if is_slow || matches!(cell, Cell::Var(_)) { Unmasked::Never } else { Unmasked::WhenConverged };
        let run = run.ok_or("its operator has no loop")?;
        self.push(KernelOp::Map(MapOp { run, dst, operands, unmasked, operator }))
    }

    /// Makes the lanes that pass `test` take a side exit. With no test, it only checks that the operands are plain.
    fn guard(&mut self, test: Option<LoopFn>, operands: &[Operand]) -> Result<(), Reason> {
        let operands = self.columns(operands)?;
        match test {
            Some(test) => self.push(KernelOp::Guard { test, operands }),
            None => Ok(()),
        }
    }

    fn push(&mut self, op: KernelOp) -> Result<(), Reason> {
        self.ops.push((op, self.here));
        Ok(())
    }

    /// Pads the operands to the three that every loop takes, by repeating the first.
    fn columns(&mut self, operands: &[Operand]) -> Result<[Column; 3], Reason> {
        let mut columns = [self.column(operands[0])?; 3];
        for (column, &operand) in columns.iter_mut().zip(operands).skip(1) {
            *column = self.column(operand)?;
        }
        Ok(columns)
    }

    /// The column for a cell that the kernel writes. A variable is recorded as written.
    fn destination(&mut self, cell: Cell) -> Result<Column, Reason> {
        let column = self.column(cell.into())?;
        if let Cell::Var(var) = cell {
            self.kernel.fields.written.insert(var.field);
            self.kernel.written_slots.push(self.layout.slot(var));
        }
        Ok(if column == Column::Delta { Column::Slot(0) } else { column })
    }

    fn column(&mut self, operand: Operand) -> Result<Column, Reason> {
        if self.verified.code().kind_of(self.function, operand) != Kind::Plain {
            return Err(OWNED);
        }
        match operand {
            Operand::Slot(Slot(0)) if self.kernel.delta_until.is_some_and(|until| self.here <= until) => {
                Ok(Column::Delta)
            }
            Operand::Slot(slot) => Ok(Column::Slot(slot.0)),
            Operand::Var(var) => {
                self.kernel.fields.read.insert(var.field);
                Ok(Column::Var(self.layout.slot(var)))
            }
            Operand::Constant(bits) => {
                let index = self.constants.entry(bits).or_insert_with(|| {
                    self.kernel.constants.push(Chunk([bits; _]));
                    self.kernel.constants.len() as u32 - 1
                });
                Ok(Column::Constant(*index))
            }
            Operand::Text(_) => Err(OWNED),
        }
    }
}

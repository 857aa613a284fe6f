//! The meaning of every op. This `match` is a whole interpreter, and the threaded handlers only shortcut it.

use super::Machine;
use super::executable::Decoded;
use crate::code::{Bits, Cell, Label, Op, Slot};
use crate::fault::Stop;
use crate::heap::{self, Meter};

impl Machine<'_> {
    /// Runs the op at the cursor and moves on. After a fault the cursor is still at that op.
    #[inline(never)]
    pub(super) unsafe fn step(&mut self) -> Result<(), Stop> {
        let decoded = self.decoded();
        let op = &*decoded.op;
        match *op {
            Op::Call { ref results, callee, receiver, .. } => return self.call(decoded, callee, receiver, results),
            Op::Invoke { signature, .. } => return self.invoke(decoded, signature),
            _ => {}
        }
        let inputs = self.inputs(decoded);
        match *op {
            Op::Jump { target } => return self.jump(decoded, target),
            Op::Branch { test, then, otherwise, .. } => {
                return self.jump(decoded, if test.apply(inputs[0], inputs[1]) == Some(1) { then } else { otherwise });
            }
            Op::Switch { ref cases, otherwise, .. } => {
                let case = cases.binary_search_by_key(&i64::from_slot(inputs[0]), |&(value, _)| value);
                return self.jump(decoded, case.map_or(otherwise, |case| cases[case].1));
            }
            Op::Return { .. } => {
                self.pop(&self.program.executable.functions[decoded.function], inputs);
                return Ok(());
            }
            _ => self.holding(decoded, inputs, |machine| machine.perform(decoded, inputs))?,
        }
        self.at.instr = self.at.instr.add(1);
        Ok(())
    }

    /// Runs an op that goes on to the next.
    #[inline(always)]
    unsafe fn perform(&mut self, decoded: &Decoded, inputs: &[u64]) -> Result<(), Stop> {
        match *decoded.op {
            Op::Move { dst, .. } => self.assign(self.cell(dst), decoded.kind, inputs[0]),
            Op::Take { dst, src } => {
                let value = self.slot(src).replace(0);
                self.state.heap.replace(self.cell(dst), value);
            }
            Op::Unary { op, dst, .. } => {
                *self.cell(dst) = self.or_warn(op.apply(inputs[0]), "square root of a negative number")?;
            }
            Op::Binary { op, dst, .. } => {
                *self.cell(dst) = self.or_warn(op.apply(inputs[0], inputs[1]), "division by zero")?;
            }
            Op::Select { dst, .. } => {
                self.assign(self.cell(dst), decoded.kind, if inputs[0] != 0 { inputs[1] } else { inputs[2] });
            }

            Op::Load { ref dst, ref place, found } => self.load(decoded, inputs, place, dst, found)?,
            Op::Store { ref place, ref src, missing } => self.store(decoded, inputs, place, src.len(), missing)?,
            Op::Length { dst, ref place } => *self.slot(dst) = self.length(decoded, inputs, place)?,
            Op::Borrow { dst, ref place } => *self.slot(dst) = self.alias(inputs, place),

            Op::Build { dst, ty, .. } => self.build(dst, ty, inputs)?,
            Op::Concat { dst, ref parts } => self.concat(dst, parts, inputs)?,
            Op::Append { ref place, ref parts } => self.append(decoded, inputs, place, parts)?,
            Op::ToName { dst, .. } => self.make_name(dst, inputs[0])?,
            Op::Equal { dst, ref a, .. } => *self.slot(dst) = self.equal(a.ty, inputs)?.to_slot(),
            Op::Compare { dst, .. } => *self.slot(dst) = self.compare(inputs[0], inputs[1]).to_slot(),
            Op::Native { ref results, native, ref subject, .. } => {
                self.native(decoded, inputs, native, subject.as_ref(), results)?;
            }

            Op::Host { ref results, node, wait, .. } => self.host_node(decoded, inputs, node, wait, results)?,

            Op::This { dst } => *self.slot(dst) = self.this_value(),
            Op::Cast { dst, class, .. } => *self.slot(dst) = self.cast(inputs[0], class),
            Op::Create { dst, base, .. } => *self.slot(dst) = self.create(inputs[0], base)?,
            Op::BeginDestroy { dst, actor } => *self.slot(dst) = self.begin_destroy(actor)?.to_slot(),
            Op::FinishDestroy {} => self.state.finish_destroy(self.program),
            Op::SetTickEnabled { actor, enabled } => self.set_tick_enabled(actor, self.read(enabled) != 0)?,
            Op::Bind { ref place, .. } => self.rebind(decoded, inputs, place, true)?,
            Op::Unbind { ref place, .. } => self.rebind(decoded, inputs, place, false)?,
            Op::Wait { wait, restart, .. } => self.wait(wait, f64::from_slot(inputs[0]), restart)?,
            Op::CancelWait { wait } => self.cancel_wait(wait),

            Op::Jump { .. }
            | Op::Branch { .. }
            | Op::Switch { .. }
            | Op::Call { .. }
            | Op::Invoke { .. }
            | Op::Return { .. } => unreachable!("`step` moves the cursor"),
        }
        Ok(())
    }

    #[inline]
    unsafe fn jump(&mut self, decoded: &Decoded, target: Label) -> Result<(), Stop> {
        if target <= decoded.label {
            self.state.heap.meter.spend(Meter::STEP)?;
        }
        self.at.instr = self.at.instr.sub(decoded.label.0 as usize).add(target.0 as usize);
        Ok(())
    }

    /// Copies all of an op's inputs to just below the frame, where they stay until the next op or call.
    #[inline(always)]
    pub(super) unsafe fn inputs<'op>(&self, decoded: &Decoded) -> &'op [u64] {
        let count = decoded.inputs.len();
        self.gather(decoded, 0, self.below(count));
        std::slice::from_raw_parts(self.below(count), count)
    }

    /// Copies an op's inputs, less the first few, borrowed.
    #[inline(always)]
    pub(super) unsafe fn gather(&self, decoded: &Decoded, skip: usize, to: *mut u64) {
        let executable = &self.program.executable;
        let bases = [self.at.frame, self.at.this, self.state.texts.as_ptr(), executable.constants.as_ptr()];
        let sources =
            executable.sources.get_unchecked(decoded.inputs.start as usize + skip..decoded.inputs.end as usize);
        for (index, source) in sources.iter().enumerate() {
            *to.add(index) = *bases[usize::from(source.base & 3)].add(source.index as usize);
        }
    }

    /// Gives the op's [held](Decoded::held) inputs a count of their own while it runs.
    #[inline(always)]
    pub(super) unsafe fn holding(
        &mut self,
        decoded: &Decoded,
        inputs: &[u64],
        run: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let held = self.program.executable.held.get_unchecked(decoded.held.start as usize..decoded.held.end as usize);
        heap::retain_at(inputs.as_ptr(), held);
        let result = run(self);
        self.state.heap.release_at(inputs.as_ptr(), held);
        result
    }

    #[inline(always)]
    pub(super) unsafe fn slot(&self, slot: Slot) -> *mut u64 {
        self.at.frame.add(slot.0 as usize)
    }

    #[inline(always)]
    unsafe fn cell(&self, cell: Cell) -> *mut u64 {
        match cell {
            Cell::Slot(slot) => self.slot(slot),
            Cell::Var(var) => self.at.this.add(self.program.layout.offset(var)),
        }
    }

    #[inline(always)]
    fn or_warn(&mut self, result: Option<u64>, trouble: &str) -> Result<u64, Stop> {
        result.map_or_else(|| self.warn(format!("{trouble}; the result is 0")).map(|()| 0), Ok)
    }
}

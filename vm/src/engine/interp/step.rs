//! The meaning of every op. This `match` is a whole interpreter, and the threaded handlers only shortcut it.

use crate::bytecode::{Bits, Cell, Label, Op, Slot, TypeId};
use crate::engine::executable::{DecodedOp, Source};
use crate::engine::machine::Machine;
use crate::fault::Stop;
use crate::heap::{self, Meter};

/// Runs the op at the cursor, which is this one, and moves on. After a fault the cursor is still at that op.
pub(in crate::engine) type Meaning = unsafe fn(&mut Machine<'_>, &DecodedOp) -> Result<(), Stop>;

/// Makes each arm a function of its own, which a handler can call with no `match` and no frame for the other arms.
macro_rules! meanings {
    (
        |$machine:ident, $decoded:ident, $inputs:ident|
        steering { $($steers:ident $steering_fields:tt => $steering:expr,)* }
        going on { $($name:ident $fields:tt => $effect:expr,)* }
    ) => {
        #[inline]
        pub(in crate::engine) fn meaning(op: &Op) -> Meaning {
            match op {
                $(Op::$steers { .. } => meanings!(@function $machine, $decoded, $steers $steering_fields => $steering),)*
                $(Op::$name { .. } => meanings!(@function $machine, $decoded, $name $fields => {
                    let $inputs = $machine.inputs($decoded);
                    $machine.holding($decoded, $inputs, #[inline(always)] |$machine| {
                        $effect;
                        $machine.state.heap.meter.check()
                    })?;
                    $machine.at.instr = $machine.at.instr.add(1);
                    Ok(())
                }),)*
            }
        }
    };
    (@function $machine:ident, $decoded:ident, $name:ident $fields:tt => $body:expr) => {{
        #[allow(non_snake_case, unused_variables)]
        unsafe fn $name($machine: &mut Machine<'_>, $decoded: &DecodedOp) -> Result<(), Stop> {
            let Op::$name $fields = *$decoded.op else { std::hint::unreachable_unchecked() };
            $body
        }
        $name
    }};
}

meanings! {
    |m, decoded, inputs|
    steering {
        Jump { target } => m.jump(decoded, target),
        Branch { test, a, b, then, otherwise } => {
            m.jump(decoded, if test.apply(m.read(a), m.read(b)) == Some(1) { then } else { otherwise })
        },
        Switch { value, ref cases, otherwise } => {
            let case = cases.binary_search_by_key(&i64::from_slot(m.read(value)), |&(value, _)| value);
            m.jump(decoded, case.map_or(otherwise, |case| cases[case].1))
        },
        Call { ref results, callee, receiver, .. } => m.call(decoded, callee, receiver, results),
        Invoke { signature, .. } => m.invoke(decoded, signature),
        Host { ref results, node, wait, .. } => m.host_node(decoded, node, wait, results),
        Return { .. } => {
            m.pop(&m.program.executable.functions[decoded.function], m.inputs(decoded));
            Ok(())
        },
    }
    going on {
        Move { dst, .. } => m.assign(m.cell(dst), decoded.kind, inputs[0]),
        Take { dst, src } => {
            let value = m.slot(src).replace(0);
            m.state.heap.replace(m.cell(dst), value)
        },
        Unary { op, dst, .. } => *m.cell(dst) = m.or_warn(op.apply(inputs[0]), "square root of a negative number")?,
        Binary { op, dst, .. } => *m.cell(dst) = m.or_warn(op.apply(inputs[0], inputs[1]), "division by zero")?,
        Select { dst, .. } => m.assign(m.cell(dst), decoded.kind, if inputs[0] != 0 { inputs[1] } else { inputs[2] }),

        Load { ref dst, ref place, found } => m.load(decoded, inputs, place, dst, found)?,
        Store { ref place, ref src, missing } => m.store(decoded, inputs, place, src.len(), missing)?,
        Length { dst, ref place } => *m.slot(dst) = m.length(decoded, inputs, place)?,
        Borrow { dst, ref place } => *m.slot(dst) = m.alias(inputs, place),
        Lend { dst, ref place } => *m.slot(dst) = m.lend(decoded, inputs, place)?.to_slot(),
        Recall { ref place } => m.recall(decoded, inputs, place, 0)?,
        GiveBack { ref place, ref src, .. } => m.give_back(decoded, inputs, place, src.len())?,

        Build { dst, ty, .. } => m.build(dst, ty, inputs)?,
        Concat { dst, ref parts } => m.concat(dst, parts, inputs)?,
        Append { ref place, ref parts } => m.append(decoded, inputs, place, parts)?,
        Extend { ref place, stem, .. } => m.extend(decoded, inputs, place, stem)?,
        ToName { dst, .. } => m.make_name(dst, inputs[0])?,
        Equal { dst, ref a, .. } => *m.slot(dst) = m.equal(a.ty, inputs)?.to_slot(),
        Compare { dst, .. } => *m.slot(dst) = m.compare(inputs[0], inputs[1]).to_slot(),
        Native { ref results, native, ref subject, .. } => m.native(decoded, inputs, native, subject.as_ref(), results)?,

        This { dst } => *m.slot(dst) = m.this(),
        Cast { dst, class, .. } => *m.slot(dst) = m.cast(inputs[0], class),
        Create { dst, base, .. } => *m.slot(dst) = m.create(inputs[0], base)?,
        FinishSpawn { dst } => *m.slot(dst) = m.state.finish_spawn().to_slot(),
        BeginDestroy { dst, actor } => *m.slot(dst) = m.begin_destroy(actor)?.to_slot(),
        FinishDestroy {} => m.state.finish_destroy(m.program),
        SetTickEnabled { actor, enabled } => m.set_tick_enabled(actor, m.read(enabled) != 0)?,
        Bind { added, ref place, .. } => *m.slot(added) = m.rebind(decoded, inputs, place, true)?.to_slot(),
        Unbind { ref place, .. } => m.rebind(decoded, inputs, place, false)?,
        Wait { wait, restart, .. } => m.wait(wait, f64::from_slot(inputs[0]), restart)?,
        CancelWait { wait } => m.cancel_wait(wait),

        Fail { ref condition, ref names, ref values, .. } => m.fail(condition, names, values, inputs)?,
        Audit { mark, .. } => m.audit(decoded, mark, inputs),
        Observe { ref probe, ref value } => m.observe(decoded, probe, value.as_ref().map(|value| value.ty), inputs),
        ObserveJoined { ref probe, .. } => m.observe(decoded, probe, Some(TypeId::STRING), inputs),
    }
}

impl Machine<'_> {
    /// Runs the op at the cursor.
    #[inline]
    pub(in crate::engine) unsafe fn step(&mut self) -> Result<(), Stop> {
        let decoded = self.decoded();
        if decoded.fuel != 0 {
            self.state.heap.meter.spend(decoded.fuel as usize)?;
        }
        meaning(&*decoded.op)(self, decoded)
    }

    #[inline]
    unsafe fn jump(&mut self, decoded: &DecodedOp, target: Label) -> Result<(), Stop> {
        if target <= decoded.label {
            self.state.heap.meter.spend(Meter::STEP)?;
        }
        self.at.instr = self.at.instr.sub(decoded.label.0 as usize).add(target.0 as usize);
        Ok(())
    }

    /// Copies all of an op's inputs to just below the frame, where they stay until the next op or call.
    #[inline(always)]
    pub(in crate::engine) unsafe fn inputs<'op>(&self, decoded: &DecodedOp) -> &'op [u64] {
        let count = decoded.inputs.len();
        self.gather(decoded, 0, self.below(count));
        std::slice::from_raw_parts(self.below(count), count)
    }

    /// Copies an op's inputs, less the first few, borrowed.
    #[inline(always)]
    pub(in crate::engine) unsafe fn gather(&self, decoded: &DecodedOp, skip: usize, to: *mut u64) {
        let executable = &self.program.executable;
        let sources =
            executable.sources.get_unchecked(decoded.inputs.start as usize + skip..decoded.inputs.end as usize);
        for (index, source) in sources.iter().enumerate() {
            *to.add(index) = match *source {
                Source::Slot(slot) => *self.at.frame.add(slot as usize),
                Source::Var(offset) => *self.at.this.add(offset as usize),
                Source::Text(text) => *self.state.texts.get_unchecked(text as usize),
                Source::Constant(bits) => bits,
            };
        }
    }

    /// Gives the op's [held](DecodedOp::held) inputs a count of their own while it runs.
    #[inline(always)]
    pub(in crate::engine) unsafe fn holding(
        &mut self,
        decoded: &DecodedOp,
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
    pub(in crate::engine) unsafe fn slot(&self, slot: Slot) -> *mut u64 {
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

//! Defines every op. The `match` here is a whole interpreter, and the threaded handlers are only shortcuts for it.
#![allow(unsafe_code)]

use super::objects::rebind;
use super::probes::Sample;
use super::stack::link_of;
use crate::bytecode::{Bits, Label, Op, Probe, TypeId, Typed};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::engine::registers::ProbedValue;
use crate::fault::Stop;
use crate::heap::{self, Meter, View};
use crate::world::Stale;

/// Runs one kind of op, and moves the cursor on. After a fault the cursor is still at the op.
///
/// # Safety
/// The decoded op must be the current op, and the handler must be the one that [`step_handler`] returns for it.
pub(in crate::engine) type StepHandler = unsafe fn(&mut Machine<'_>, &DecodedOp) -> Result<(), Stop>;

/// Defines [`step_handler`]. Each arm becomes a function of its own, which threaded code can call with no `match` and no
/// stack frame for the other arms.
///
/// An arm that *moves the cursor* does everything itself. An arm that *falls through* is given the values of the op's inputs,
/// and after it the fuel is checked and the cursor goes to the next op.
///
/// Every arm is unsafe code. It may assume that its fields, `decoded` and `inputs` are those of the current op.
macro_rules! step_handlers {
    (
        |$machine:ident, $decoded:ident, $inputs:ident|
        moves the cursor { $($control:ident $control_fields:tt => $control_body:expr,)* }
        falls through { $($name:ident $fields:tt => $effect:expr,)* }
    ) => {
        #[inline]
        pub(in crate::engine) fn step_handler(op: &Op) -> StepHandler {
            match op {
                $(Op::$control { .. } => {
                    step_handlers!(@function $machine, $decoded, $control $control_fields => $control_body)
                })*
                $(Op::$name { .. } => step_handlers!(@function $machine, $decoded, $name $fields => {
                    let $inputs = $machine.inputs($decoded);
                    $machine.with_retained_inputs($decoded, $inputs, #[inline(always)] |$machine| {
                        $effect;
                        $machine.state.heap.meter.check()
                    })?;
                    $machine.next_op();
                    Ok(())
                }),)*
            }
        }
    };
    (@function $machine:ident, $decoded:ident, $name:ident $fields:tt => $body:expr) => {{
        /// # Safety
        /// As for [`StepHandler`].
        #[allow(non_snake_case, unused_variables)]
        unsafe fn $name($machine: &mut Machine<'_>, $decoded: &DecodedOp) -> Result<(), Stop> {
            // SAFETY: `decoded` is the current op, and this function was chosen for its variant. The arm passes on only that
            // op's own fields and inputs.
            unsafe {
                let Op::$name $fields = *$decoded.op else { std::hint::unreachable_unchecked() };
                $body
            }
        }
        $name
    }};
}

step_handlers! {
    |m, decoded, inputs|
    moves the cursor {
        Jump { target } => m.jump(decoded, target),
        Branch { test, a, b, then, otherwise } => {
            let is_true = test.apply(m.read(a), m.read(b)) == Some(1);
            m.jump(decoded, if is_true { then } else { otherwise })
        },
        Switch { value, ref cases, otherwise } => {
            let case = cases.binary_search_by_key(&i64::from_slot(m.read(value)), |&(value, _)| value);
            m.jump(decoded, case.map_or(otherwise, |case| cases[case].1))
        },
        Call { ref results, callee, receiver, .. } => m.call(decoded, callee, receiver, results),
        Invoke { signature, .. } => m.invoke(decoded, signature),
        Host { ref results, node, wait, .. } => m.call_host_node(decoded, node, wait, results),
        Return { .. } => {
            m.pop(&m.program.executable.functions[decoded.function], m.inputs(decoded));
            Ok(())
        },
    }
    falls through {
        Move { dst, .. } => m.assign(m.cell(dst), decoded.kind, inputs[0]),
        Take { dst, src } => {
            let value = m.owned_slot(src).replace(0);
            m.state.heap.replace(m.cell(dst), value)
        },
        Unary { op, dst, .. } => *m.cell(dst) = m.or_warn(op.apply(inputs[0]), "square root of a negative number")?,
        Binary { op, dst, .. } => *m.cell(dst) = m.or_warn(op.apply(inputs[0], inputs[1]), "division by zero")?,
        Select { dst, .. } => m.assign(m.cell(dst), decoded.kind, if inputs[0] != 0 { inputs[1] } else { inputs[2] }),

        Load { ref dst, ref place, found } => m.load(decoded, inputs, place, dst, found)?,
        Store { ref place, ref src, missing } => m.store(decoded, inputs, place, src.len(), missing)?,
        Length { dst, ref place } => *m.plain_slot(dst) = m.length(decoded, inputs, place)?,
        Borrow { dst, ref place } => *m.plain_slot(dst) = m.alias(inputs, place),
        Lend { dst, ref place } => *m.plain_slot(dst) = m.lend(decoded, inputs, place)?.to_slot(),
        Recall { ref place } => m.recall(decoded, inputs, place, 0)?,
        GiveBack { ref place, ref src, .. } => m.give_back(decoded, inputs, place, src.len())?,

        Build { dst, ty, .. } => m.build(dst, ty, inputs)?,
        LoadDefault { ref dst, ty } => m.write_defaults(std::iter::once(ty), dst),
        Concat { dst, ref parts } => m.concat(dst, parts, inputs)?,
        Append { ref place, ref parts } => m.append(decoded, inputs, place, parts)?,
        Extend { ref place, stem, .. } => m.extend(decoded, inputs, place, stem)?,
        ToName { dst, .. } => m.make_name(dst, inputs[0])?,
        Equal { dst, ref a, .. } => *m.plain_slot(dst) = m.equal(a.ty, inputs)?.to_slot(),
        Compare { dst, .. } => *m.plain_slot(dst) = m.compare(inputs[0], inputs[1]).to_slot(),
        Native { ref results, native, ref subject, .. } => m.call_native(decoded, inputs, native, subject.as_ref(), results)?,

        This { dst } => *m.plain_slot(dst) = m.this(),
        Cast { dst, class, .. } => *m.plain_slot(dst) = m.cast(inputs[0], class),
        Create { dst, base, .. } => *m.plain_slot(dst) = m.create(inputs[0], base)?,
        AnnounceSpawn { .. } => m.announce_latest_spawn(inputs[0]),
        FinishSpawn { dst } => *m.plain_slot(dst) = m.state.finish_spawn().to_slot(),
        BeginDestroy { dst, actor } => *m.plain_slot(dst) = m.begin_destroy(actor, m.handle_of(actor))?.to_slot(),
        FinishDestroy {} => m.finish_destroy(),
        SetTickEnabled { actor, enabled } => m.set_tick_enabled(actor, m.handle_of(actor), m.read(enabled) != 0)?,
        Bind { added, ref place, .. } => *m.plain_slot(added) = rebind(m.dispatcher(decoded, inputs, place)?, inputs, true)?.to_slot(),
        Unbind { ref place, .. } => rebind(m.dispatcher(decoded, inputs, place)?, inputs, false)?,
        // Each branch makes its own waiter, so that the usual one stays in registers.
        Wait { wait, restart, .. } => if m.program.code.waits[wait].in_real_time {
            m.wait_in_real_time(m.waiter(wait, restart), f64::from_slot(inputs[0]))?
        } else {
            m.wait(m.waiter(wait, restart), f64::from_slot(inputs[0]))?
        },
        CancelWait { wait, leaves_state } => m.cancel_wait(wait, if leaves_state { Stale::StateLeft } else { Stale::Cancelled }),
        CallLater { dst, method, quiet, .. } => *m.plain_slot(dst) = m.call_later(decoded, method, inputs, quiet)?,

        Symbol { dst, symbol } => *m.plain_slot(dst) = symbol.value(),
        Gate { done, ref results, callee, .. } => *m.plain_slot(done) = m.pass_gate(callee, inputs, results)?.to_slot(),
        Vet { claim, .. } => m.vet(claim, inputs)?,

        Fail { ref condition, ref names, ref values, .. } => {
            let message = View::single(&m.program.shapes, TypeId::STRING, inputs[0]).text();
            m.fail(condition, message, names, &m.views(values, &inputs[1..]))?
        },
        Audit { mark, .. } => m.audit(mark, m.this_or_none(decoded), inputs),
        Observe { ref probe, ref value } => m.probe(decoded, probe, value.as_ref().map(|value| value.ty), inputs),
        ObserveJoined { ref probe, .. } => m.probe(decoded, probe, Some(TypeId::STRING), inputs),
    }
}

impl Machine<'_> {
    /// Runs the op at the cursor.
    ///
    /// # Safety
    /// The cursor must be valid.
    #[inline]
    pub(in crate::engine) unsafe fn step(&mut self) -> Result<(), Stop> {
        debug_assert!(!self.is_outside());
        let decoded = self.decoded();
        if decoded.fuel != 0 {
            self.state.heap.meter.spend(decoded.fuel as usize)?;
        }
        // SAFETY: a valid cursor is at an op, so `decoded` is the current op, and the handler is its own.
        unsafe { step_handler(&*decoded.op)(self, decoded) }
    }

    /// Moves the cursor to a label. A back edge costs a step.
    ///
    /// # Safety
    /// `decoded` and `target` must be of the current op.
    #[inline]
    unsafe fn jump(&mut self, decoded: &DecodedOp, target: Label) -> Result<(), Stop> {
        if target <= decoded.label {
            self.state.heap.meter.spend(Meter::STEP)?;
        }
        debug_assert!((target.0 as usize) < self.program.code.functions[decoded.function].ops.len());
        // SAFETY: the subtraction leads to the function's first instruction, and the verifier keeps labels inside it.
        self.at.instr = unsafe { self.at.instr.sub(decoded.label.0 as usize).add(target.0 as usize) };
        Ok(())
    }

    /// Copies the values of all of an op's inputs to the scratch area, borrowed.
    ///
    /// # Safety
    /// `decoded` must be the current op. The result must not be used after the next op or call, which overwrites it.
    #[inline(always)]
    pub(in crate::engine) unsafe fn inputs<'op>(&self, decoded: &DecodedOp) -> &'op [u64] {
        let count = decoded.inputs.len();
        // SAFETY: stack room covers the op's inputs, and `gather` writes all of them.
        unsafe {
            self.gather(decoded, 0, self.below(count));
            std::slice::from_raw_parts(self.below(count), count)
        }
    }

    /// Copies the values of an op's inputs after the first `skip`, borrowed.
    ///
    /// # Safety
    /// `decoded` must be the current op, with at least `skip` inputs, and `to` must have room for the rest.
    #[inline(always)]
    pub(in crate::engine) unsafe fn gather(&self, decoded: &DecodedOp, skip: usize, to: *mut u64) {
        let first = decoded.inputs.start as usize + skip;
        // SAFETY: decoding made `inputs` a range of `operands`, `skip` is within it, and the caller promises room at `to`.
        unsafe {
            let operands = self.program.executable.operands.as_ptr().add(first);
            self.bases.at(self.registers()).gather(operands, decoded.inputs.end as usize - first, to);
        }
    }

    /// Raises the refcounts of the op's [retained](DecodedOp::retained) inputs while `run` runs.
    ///
    /// # Safety
    /// `decoded` and `inputs` must be of the current op.
    #[inline(always)]
    pub(in crate::engine) unsafe fn with_retained_inputs(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        run: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let range = decoded.retained.start as usize..decoded.retained.end as usize;
        // SAFETY: decoding made this a range of `retained`.
        let retained = unsafe { self.program.executable.retained.get_unchecked(range) };
        // SAFETY: `retained` has the positions of owned inputs, which the op's operands keep alive.
        unsafe { heap::retain_at(inputs.as_ptr(), retained) };
        let result = run(self);
        // SAFETY: these are the references that were taken above.
        unsafe { self.state.heap.release_at(inputs.as_ptr(), retained) };
        result
    }

    /// Views of the values that lie end to end in `slots`.
    ///
    /// # Safety
    /// The slots must be values of these types, which stay alive and unchanged while the views are used.
    #[cold]
    unsafe fn views<'a>(&'a self, values: &[Typed], mut slots: &'a [u64]) -> Vec<View<'a>> {
        let mut views = Vec::new();
        for value in values {
            // SAFETY: the slots that remain start with this value's.
            views.push(unsafe { View::new(&self.program.shapes, value.ty, slots.as_ptr()) });
            slots = &slots[value.slots.len()..];
        }
        views
    }

    /// Runs `Observe` or `ObserveJoined`. The inputs are the slots of a value of type `ty`, or the two parts of a string.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    unsafe fn probe(&mut self, decoded: &DecodedOp, probe: &Probe, ty: Option<TypeId>, inputs: &[u64]) {
        if self.state.observer.is_none() {
            return;
        }
        let program = self.program;
        let sample = Sample {
            // SAFETY: `decoded` is the current op.
            this: unsafe { self.this_or_none(decoded) },
            // SAFETY: a valid frame has a link.
            is_outermost: unsafe { (*link_of(self.at.frame)).caller.instr } == program.executable.instrs.as_ptr(),
            first: inputs.first().copied().unwrap_or(0),
            // SAFETY: the inputs are verified against `ty`, and their operands keep them alive. An observer changes nothing.
            value: ty.map(|ty| unsafe { ProbedValue::new(program, ty, inputs) }),
            waiter: match *probe {
                // SAFETY: the wait is the current op's.
                Probe::Waits { wait, restart } => unsafe { self.waiter(wait, restart) },
                _ => None,
            },
        };
        self.observe(decoded, probe, sample);
    }

    /// An operator's result. If it has none, warns of the problem and returns 0.
    #[inline(always)]
    fn or_warn(&mut self, result: Option<u64>, problem: &str) -> Result<u64, Stop> {
        match result {
            Some(result) => Ok(result),
            None => self.warn(format!("{problem}; the result is 0")).map(|()| 0),
        }
    }
}

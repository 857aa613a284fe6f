//! Runs the op that tells a world's observer what is happening. Only a program that was compiled to be observed has any.

use super::address::Address;
use super::stack::link_of;
use crate::bytecode::{Bits, FieldId, Probe, TypeId};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::world::{Borrow, Event, Handle, Object, Observation, Shown};

impl Machine<'_> {
    /// Runs `Observe` or `ObserveJoined`. The inputs are the slots of a value of type `ty`, or the two parts of a string.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn observe(
        &mut self,
        decoded: &DecodedOp,
        probe: &Probe,
        ty: Option<TypeId>,
        inputs: &[u64],
    ) {
        if self.state.observer.is_none() {
            return;
        }
        let program = self.program;
        let function = &program.code.functions[decoded.function];
        // SAFETY: a valid frame has a link.
        let is_outermost = unsafe { (*link_of(self.at.frame)).caller.instr } == program.executable.instrs.as_ptr();
        // SAFETY: `decoded` is the current op.
        let this = unsafe { self.this_or_none(decoded) };
        let first = inputs.first().copied().unwrap_or(0);
        let deadline = match *probe {
            Probe::Waits { wait, restart } => {
                // SAFETY: the wait is the current op's.
                let waiter = unsafe { self.waiter(wait, restart) };
                waiter.map(|_| self.wait_deadline(wait, f64::from_slot(first)))
            }
            _ => None,
        };
        let depth = self.state.stack.depth - self.depth_left;
        let owner = if ty.is_some() { first } else { this };
        self.track_borrows(probe, depth, owner);
        let written = self.written_variable(probe, owner, first);
        self.state.with_observer(|state, observer| {
            // SAFETY: the inputs are verified against `ty`, and their operands keep them alive.
            let value = ty.map(|ty| unsafe { Shown::new(program, state, ty, inputs) });
            let is_alive = |object| state.objects.get(object).is_some();
            let event = match (probe, value) {
                (Probe::Starts, _) if is_outermost => Event::Begins,
                (Probe::Returns, _) if is_outermost => Event::Ends,
                (Probe::Returns, _) => Event::Returns,
                (Probe::Enters(pin), _) => Event::Enters { pin },
                (Probe::Resumes, _) => Event::Enters { pin: "" },
                (Probe::Leaves(pin), _) => Event::Leaves { pin },
                (Probe::Evaluates, _) => Event::Evaluates,
                (Probe::Input(pin), Some(value)) => Event::Input { pin, value },
                (Probe::Output(pin), Some(value)) => Event::Output { pin, value },
                (Probe::Waits { .. }, _) if let Some(deadline) = deadline.filter(|_| is_alive(this)) => {
                    Event::Waits { deadline }
                }
                (Probe::Touches, _) if is_alive(first) => {
                    Event::Touches { object: Object { world: state.id, handle: first } }
                }
                (&(Probe::Writes { is_done, .. } | Probe::WritesAlias { is_done, .. }), _) => {
                    let event = |(object, field)| Event::of_write(program, state, object, field, is_done);
                    let Some(event) = written.and_then(event) else { return };
                    event
                }
                _ => return,
            };
            let is_at_node = !matches!(event, Event::Begins | Event::Ends | Event::Returns);
            let site = is_at_node.then_some(function.sites[decoded.label]);
            let is_resuming = *probe == Probe::Resumes;
            observer(&Observation { program, state, event, site, this, depth, is_resuming });
        });
    }

    /// Updates the list of the variables that are being passed by reference. A variable leaves it when the call that passed it
    /// goes on to another node.
    fn track_borrows(&mut self, probe: &Probe, depth: u32, object: Handle) {
        let borrows = &mut self.state.observing.borrows;
        match *probe {
            Probe::Borrows(field) => borrows.push(Borrow { depth, object, field }),
            Probe::Starts | Probe::Enters(_) => {
                borrows.truncate(borrows.partition_point(|borrow| borrow.depth < depth))
            }
            _ => {}
        }
    }

    /// The variable that a write's probe is about. Returns `None` for other probes, and after a write that only gave a warning.
    fn written_variable(&mut self, probe: &Probe, owner: Handle, alias: u64) -> Option<(Handle, FieldId)> {
        let has_warned = std::mem::take(&mut self.state.observing.has_warned);
        let (Probe::Writes { is_done, .. } | Probe::WritesAlias { is_done, .. }) = *probe else { return None };
        if is_done && has_warned {
            return None;
        }
        if let Probe::Writes { field, .. } = *probe {
            return Some((owner, field));
        }
        let slot = Address::of_alias(alias)?.slot(0);
        let mut borrowed = self.state.observing.borrows.iter().rev().map(|borrow| (borrow.object, borrow.field));
        borrowed.find(|&(object, field)| {
            Shown::of_variable(self.program, self.state, object, field).is_some_and(|variable| variable.has_slot(slot))
        })
    }

    /// Tells the observer that an entry has ended in a fault. `this` was the Self of its outermost call.
    #[cold]
    pub(in crate::engine) fn observe_end(&mut self, this: u64) {
        let program = self.program;
        let depth = self.state.stack.depth - self.depth_left + 1;
        if program.code.is_observable {
            self.state.with_observer(|state, observer| {
                observer(&Observation { this, depth, ..Observation::new(program, state, Event::Ends) })
            });
        }
    }
}

//! Runs the op that tells a world's observer what is happening. Only a program that was compiled to be observed has any.

use super::place::Address;
use super::stack::link_of;
use crate::bytecode::{Bits, FieldId, Probe, TypeId};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::world::{Borrow, Event, Handle, Object, Observation, Shown};

impl Machine<'_> {
    /// The inputs are the slots of a value of the type, or the two parts of a string.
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
        let (program, function) = (self.program, &self.program.code.functions[decoded.function]);
        let is_outermost = (*link_of(self.at.frame)).caller.instr == program.executable.instrs.as_ptr();
        let (this, first) =
            (if function.class.is_some() { self.this() } else { 0 }, inputs.first().copied().unwrap_or(0));
        let deadline = match *probe {
            Probe::Waits { wait, restart } => {
                self.waiter(wait, restart).map(|_| self.wait_deadline(wait, f64::from_slot(first)))
            }
            _ => None,
        };
        let depth = self.state.stack.depth - self.depth_left;
        let owner = if ty.is_some() { first } else { this };
        self.track_borrows(probe, depth, owner);
        let written = self.written_variable(probe, owner, first);
        self.state.with_observer(|state, observer| {
            let value = ty.map(|ty| Shown::new(program, state, ty, inputs));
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

    /// Keeps the list of the variables that are passed by reference. That is over when its call goes on to another node.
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

    /// The variable that a probe of a write is about, unless there is nothing to tell.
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

    /// Of an entry that has been abandoned, whose Self this was.
    #[cold]
    pub(in crate::engine) fn observe_end(&mut self, this: u64) {
        let (program, depth) = (self.program, self.state.stack.depth - self.depth_left + 1);
        if program.code.is_observable {
            self.state.with_observer(|state, observer| {
                observer(&Observation { this, depth, ..Observation::new(program, state, Event::Ends) })
            });
        }
    }
}

//! Runs the op that tells a world's observer what is happening. Only a program that was compiled to be observed has any.
#![forbid(unsafe_code)]

use super::address::Address;
use crate::bytecode::{Bits, FieldId, Probe};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::engine::registers::ProbedValue;
use crate::world::{Borrow, Event, Handle, Object, Observation, Shown, Waiter};

/// What has been read from the running call for one probe.
pub(super) struct Sample<'a> {
    /// The handle of Self, or 0.
    pub this: Handle,
    /// Whether the call is its entry's first.
    pub is_outermost: bool,
    /// The op's first input, or 0.
    pub first: u64,
    pub value: Option<ProbedValue<'a>>,
    /// For [`Probe::Waits`], the wait that is about to start, if one is.
    pub waiter: Option<Waiter>,
}

impl Machine<'_> {
    /// Tells the observer of the event, if any, that a probe stands for.
    pub(super) fn observe(&mut self, decoded: &DecodedOp, probe: &Probe, sample: Sample<'_>) {
        let Sample { this, is_outermost, first, value, waiter } = sample;
        let program = self.program;
        let function = &program.code.functions[decoded.function];
        let deadline = waiter.map(|waiter| self.wait_deadline(waiter.wait(), f64::from_slot(first)));
        let depth = self.state.stack.depth - self.depth_left;
        let owner = if value.is_some() { first } else { this };
        self.track_borrows(probe, depth, owner);
        let written = self.written_variable(probe, owner, first);
        self.state.with_observer(|state, observer| {
            let value = value.map(|value| value.shown(state));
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

//! Runs the op that tells a world's observer what is happening. Only a program that was compiled to be observed has any.

use super::Machine;
use super::executable::Decoded;
use super::stack::link_of;
use crate::code::{Bits, Probe, TypeId};
use crate::host::{Event, Object, Observation, Shown};

impl Machine<'_> {
    /// The inputs are the slots of a value of the type, or the two parts of a string.
    pub(super) unsafe fn observe(&mut self, decoded: &Decoded, probe: &Probe, ty: Option<TypeId>, inputs: &[u64]) {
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
        self.state.tell(|state, observer| {
            let value = ty.map(|ty| Shown::new(program, state, ty, inputs));
            let is_alive = |object| state.objects.get(object).is_some();
            let event = match (probe, value) {
                (Probe::Starts, _) if is_outermost => Event::Begins,
                (Probe::Returns, _) if is_outermost => Event::Ends,
                (Probe::Enters(pin), _) => Event::Enters { pin },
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
                _ => return,
            };
            let site = (!matches!(event, Event::Begins | Event::Ends)).then_some(function.sites[decoded.label]);
            observer(&Observation { program, state, event, site, this, depth });
        });
    }

    /// Of an entry that has been abandoned, whose Self this was.
    #[cold]
    pub(super) fn observe_end(&mut self, this: u64) {
        let (program, depth) = (self.program, self.state.stack.depth - self.depth_left + 1);
        if program.code.is_observable {
            self.state.tell(|state, observer| {
                observer(&Observation { program, state, event: Event::Ends, site: None, this, depth })
            });
        }
    }
}

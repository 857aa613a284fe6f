//! Detects hazards in a call that the interpreter finishes after a side exit.
//!
//! The batch's later actors are *ahead*: they have ticked already, although their turn comes after this call. An op is
//! a hazard if it could observe that, or could change what their ticks should have seen. The check reads each op's
//! declared effects, and keeps no list of ops.
#![forbid(unsafe_code)]

use std::ops::RangeInclusive;

use foldhash::HashSet;

use super::kernel::FieldAccesses;
use crate::bytecode::{Access, CallEffect, Cell, FieldId, ObjectEffect, Part, Receiver, Root};
use crate::engine::machine::Machine;
use crate::engine::registers::CurrentOp;
use crate::world::{Handle, Life};

pub struct HazardCheck<'a> {
    /// The serials of the batch that come after the running actor's.
    pub ahead: RangeInclusive<u64>,
    /// What the batch's kernels touch.
    pub fields: &'a FieldAccesses,
    /// The objects that the kernels have looked at through handles.
    pub seen: &'a HashSet<Handle>,
}

impl HazardCheck<'_> {
    /// Whether the op conflicts with the ticks that have run ahead.
    pub fn conflicts_with(&self, current: CurrentOp<'_, '_>) -> bool {
        let machine = current.machine();
        let op = current.op();
        match op.calls() {
            CallEffect::Host(node) if machine.program.code.externs[node].calls_back => return true,
            CallEffect::Anything => return true,
            _ => {}
        }
        let objects = &machine.state.objects;
        let has_object_hazard = match op.objects() {
            // Calling an actor that is ahead is a hazard. Stopping here also means that Self is never such an actor, so
            // its own variables need no test for that.
            ObjectEffect::Enters(Receiver::Object(_) | Receiver::Quiet(_)) => {
                self.is_ahead(machine, current.receiver())
            }
            ObjectEffect::BeginsDestroy(_) => {
                let actor = current.receiver();
                // Destroying an actor in its `BeginPlay` is deferred. If that `BeginPlay` then faults, `EndPlay` runs
                // as a separate call, which is not checked.
                let is_deferred = objects.get(actor).is_some_and(|instance| instance.life == Life::Beginning);
                // Nor is the death of its components after a fault in its `EndPlay`, since no op names them.
                let has_components = !machine.state.live_components(machine.program, actor).is_empty();
                is_deferred || has_components || self.is_ahead(machine, actor) || self.seen.contains(&actor)
            }
            ObjectEffect::SetsTick(_) => {
                objects.get(current.receiver()).is_some_and(|instance| self.ahead.contains(&instance.serial))
            }
            ObjectEffect::Enters(Receiver::This)
            | ObjectEffect::Untouched
            | ObjectEffect::Creates
            | ObjectEffect::FinishesDestroy => false,
        };
        has_object_hazard || self.has_variable_hazard(current)
    }

    /// Whether the op reads a variable that a kernel has written too early, or writes one that a kernel has used too
    /// early.
    fn has_variable_hazard(&self, current: CurrentOp<'_, '_>) -> bool {
        let op = current.op();
        let was_read_by_handle =
            |object: Handle, field: FieldId| self.fields.read_by_handle.contains(&field) && self.seen.contains(&object);
        let mut has_hazard = false;
        if let Some((place, access)) = op.place() {
            let writes = access != Access::Read;
            has_hazard = match place.root {
                Root::Var(var) => writes && was_read_by_handle(current.this(), var.field),
                Root::Object(_, var) => {
                    let object = current.place_owner();
                    let conflicts_with_own_tick =
                        self.fields.written.contains(&var.field) || (writes && self.fields.read.contains(&var.field));
                    (conflicts_with_own_tick && self.is_ahead(current.machine(), object))
                        || (writes && was_read_by_handle(object, var.field))
                }
                // An alias was checked as a write by the op that made it.
                Root::Slot(_) | Root::Ref(..) => false,
            };
        }
        op.parts(&mut |part| {
            if let Part::Cell(Cell::Var(var)) = part {
                has_hazard |= was_read_by_handle(current.this(), var.field);
            }
        });
        has_hazard
    }

    fn is_ahead(&self, machine: &Machine<'_>, object: Handle) -> bool {
        machine.state.objects.get(object).is_some_and(|instance| {
            self.ahead.contains(&instance.serial) && machine.program.lanes.kernel(instance.class).is_some()
        })
    }
}

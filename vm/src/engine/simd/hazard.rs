//! Detects hazards in a call that the interpreter finishes after a side exit.
//!
//! The batch's later actors are *ahead*: they have ticked already, although their turn comes after this call. An op is
//! a hazard if it could observe that, or could change what their ticks should have seen. The check reads each op's
//! declared effects, and keeps no list of ops.
#![allow(unsafe_code)]

use std::ops::RangeInclusive;

use foldhash::HashSet;

use super::kernel::FieldAccesses;
use crate::bytecode::{Access, CallEffect, Cell, FieldId, ObjectEffect, Op, Part, Receiver, Root};
use crate::engine::machine::Machine;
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
    ///
    /// # Safety
    /// `op` must be the op that the machine is about to run.
    pub unsafe fn conflicts_with(&self, machine: &Machine<'_>, op: &Op) -> bool {
        if let CallEffect::Host(node) = op.calls()
            && machine.program.code.externs[node].calls_back
        {
            return true;
        }
        // SAFETY: this is called only with objects that the op names. The verifier keeps the op's operands inside its
        // frame and instance, and lets it name Self only in a function that has a class.
        let handle_of = |object: Receiver| unsafe {
            match object {
                Receiver::This => machine.this(),
                Receiver::Object(operand) | Receiver::Quiet(operand) => machine.read(operand),
            }
        };
        let objects = &machine.state.objects;
        let has_object_hazard = match op.objects() {
            // Calling an actor that is ahead is a hazard. Stopping here also means that Self is never such an actor, so
            // its own variables need no test for that.
            ObjectEffect::Enters(callee @ (Receiver::Object(_) | Receiver::Quiet(_))) => {
                self.is_ahead(machine, handle_of(callee))
            }
            ObjectEffect::BeginsDestroy(actor) => {
                let actor = handle_of(actor);
                // Destroying an actor in its `BeginPlay` is deferred. If that `BeginPlay` then faults, `EndPlay` runs
                // as a separate call, which is not checked.
                let is_deferred = objects.get(actor).is_some_and(|instance| instance.life == Life::Beginning);
                is_deferred || self.is_ahead(machine, actor) || self.seen.contains(&actor)
            }
            ObjectEffect::SetsTick(actor) => {
                objects.get(handle_of(actor)).is_some_and(|instance| self.ahead.contains(&instance.serial))
            }
            ObjectEffect::Enters(Receiver::This)
            | ObjectEffect::Untouched
            | ObjectEffect::Creates
            | ObjectEffect::FinishesDestroy => false,
        };
        has_object_hazard || self.has_variable_hazard(machine, op, handle_of)
    }

    /// Whether the op reads a variable that a kernel has written too early, or writes one that a kernel has used too
    /// early.
    fn has_variable_hazard(&self, machine: &Machine<'_>, op: &Op, handle_of: impl Fn(Receiver) -> Handle) -> bool {
        let was_read_by_handle = |object: Receiver, field: FieldId| {
            self.fields.read_by_handle.contains(&field) && self.seen.contains(&handle_of(object))
        };
        let mut has_hazard = false;
        if let Some((place, access)) = op.place() {
            let writes = access != Access::Read;
            has_hazard = match place.root {
                Root::Var(var) => writes && was_read_by_handle(Receiver::This, var.field),
                Root::Object(object, var) => {
                    let object = Receiver::Object(object);
                    let conflicts_with_own_tick =
                        self.fields.written.contains(&var.field) || (writes && self.fields.read.contains(&var.field));
                    (conflicts_with_own_tick && self.is_ahead(machine, handle_of(object)))
                        || (writes && was_read_by_handle(object, var.field))
                }
                // An alias was checked as a write by the op that made it.
                Root::Slot(_) | Root::Ref(..) => false,
            };
        }
        op.parts(&mut |part| {
            if let Part::Cell(Cell::Var(var)) = part {
                has_hazard |= was_read_by_handle(Receiver::This, var.field);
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

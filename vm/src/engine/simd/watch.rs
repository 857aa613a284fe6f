//! Spots the op at which a call that left the lanes could tell that later actors have ticked already, or could change
//! what their ticks should have seen.

use std::ops::RangeInclusive;

use foldhash::HashSet;

use super::kernel::Fields;
use crate::bytecode::{Access, Cell, FieldId, Op, Operand, Part, Receiver, Root};
use crate::engine::machine::Machine;
use crate::world::{Handle, Life};

pub struct Watch<'a> {
    /// The serials of the batch that come after the running actor.
    pub ahead: RangeInclusive<u64>,
    /// What the batch's kernels touch.
    pub fields: &'a Fields,
    /// The objects that they have looked at through handles.
    pub seen: &'a HashSet<Handle>,
}

impl Watch<'_> {
    /// # Safety
    /// The op is the one that the machine is about to run.
    pub unsafe fn could_tell(&self, machine: &Machine<'_>, op: &Op) -> bool {
        let handle = |receiver| match receiver {
            Receiver::This => machine.this(),
            Receiver::Object(object) | Receiver::Quiet(object) => machine.read(object),
        };
        match *op {
            // So Self is never an actor that is ahead, and its variables need no test for that.
            Op::Call { receiver: Receiver::Object(object) | Receiver::Quiet(object), .. }
            | Op::Invoke { object, .. } => self.is_ahead(machine, machine.read(object)),
            Op::Host { node, .. } => machine.program.code.externs[node].calls_back,
            Op::BeginDestroy { actor, .. } => {
                // If `BeginPlay` then faults, `EndPlay` runs as an entry of its own, which is not watched.
                let instance = machine.state.objects.get(handle(actor));
                let is_put_off = instance.is_some_and(|instance| instance.life == Life::Beginning);
                is_put_off || self.is_ahead(machine, handle(actor)) || self.seen.contains(&handle(actor))
            }
            Op::SetTickEnabled { actor, .. } => {
                machine.state.objects.get(handle(actor)).is_some_and(|instance| self.ahead.contains(&instance.serial))
            }
            _ => self.touches_too_much(machine, op),
        }
    }

    unsafe fn touches_too_much(&self, machine: &Machine<'_>, op: &Op) -> bool {
        let spoils = |object: Option<Operand>, field: FieldId| {
            self.fields.shared.contains(&field)
                && self.seen.contains(&object.map_or_else(|| machine.this(), |object| machine.read(object)))
        };
        let mut tells = match op.place().map(|(place, access)| (place.root, access != Access::Read)) {
            Some((Root::Var(var), true)) => spoils(None, var.field),
            Some((Root::Object(object, var), writes)) => {
                let is_used =
                    self.fields.written.contains(&var.field) || (writes && self.fields.read.contains(&var.field));
                (is_used && self.is_ahead(machine, machine.read(object))) || (writes && spoils(Some(object), var.field))
            }
            _ => false,
        };
        op.parts(&mut |part| tells |= matches!(part, Part::Cell(Cell::Var(var)) if spoils(None, var.field)));
        tells
    }

    fn is_ahead(&self, machine: &Machine<'_>, object: Handle) -> bool {
        machine.state.objects.get(object).is_some_and(|instance| {
            self.ahead.contains(&instance.serial) && machine.program.lanes.kernel(instance.class).is_some()
        })
    }
}

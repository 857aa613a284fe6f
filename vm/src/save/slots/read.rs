//! Views of the values in a world that is being captured.

use crate::bytecode::{ClassId, FieldId, TypeId};
use crate::heap::View;
use crate::layout::SetFlag;
use crate::schema::Schema;
use crate::world::{Instance, State};

/// Where a field is. Invariant: in an instance of `class`, a value of type `ty` starts at slot `first`.
#[derive(Clone, Copy)]
pub struct FieldPlace {
    class: ClassId,
    ty: TypeId,
    first: usize,
}

impl FieldPlace {
    /// Every field of a class, inherited ones included.
    pub fn all(program: &Schema, class: ClassId) -> impl Iterator<Item = (FieldId, Self)> {
        program.layout.classes[class].fields.iter().map(move |&field| {
            (field, Self { class, ty: program.code.fields[field].ty, first: program.layout.first_slot(field) })
        })
    }
}

/// An instance's slots side by side, even if its class stores them in columns.
///
/// Invariant: `slots` is a copy of an instance of `class`, whose world is borrowed for `'w`.
pub struct InstanceCopy<'w> {
    program: &'w Schema,
    class: Option<ClassId>,
    slots: Vec<u64>,
}

impl<'w> InstanceCopy<'w> {
    pub fn new(program: &'w Schema) -> Self {
        Self { program, class: None, slots: Vec::new() }
    }

    /// Replaces the copy with one of this instance.
    #[inline]
    pub fn load(&mut self, instance: &'w Instance) {
        let layout = &self.program.layout.classes[instance.class];
        self.class = Some(instance.class);
        self.slots.clear();
        // SAFETY: an instance has `width` slots, `stride` apart, as the layout of its own class says.
        self.slots.extend((0..layout.width).map(|slot| unsafe { instance.vars.add(slot * layout.stride).read() }));
    }

    #[inline]
    pub fn has_flag(&self, flag: SetFlag) -> bool {
        self.slots[flag.slot] & flag.mask != 0
    }

    #[inline]
    pub fn field(&self, place: FieldPlace) -> View<'_> {
        assert!(self.class == Some(place.class));
        // SAFETY: by the invariants of `FieldPlace` and `InstanceCopy`, these slots are a live value of this type.
        unsafe { View::new(&self.program.shapes, place.ty, self.slots[place.first..].as_ptr()) }
    }
}

/// The outputs that the host has fired and then completed a ticket with, end to end. There are none if it is no ticket.
pub fn ticket_outputs<'w>(program: &'w Schema, state: &'w State, number: u64) -> Vec<View<'w>> {
    let Some(ticket) = state.tickets.get(number) else { return Vec::new() };
    let mut outputs = Vec::new();
    for resumption in ticket.resumptions().filter(|resumption| !resumption.is_target_lost) {
        let mut slots = resumption.slots();
        for result in program.code.host_results(ticket.waiter.wait()) {
            let (value, rest) = slots.split_at(program.shapes[result.ty].width());
            // SAFETY: a `Resumption` stores the wait's resume parameters in order, and holds their refcounts.
            outputs.push(unsafe { View::new(&program.shapes, result.ty, value.as_ptr()) });
            slots = rest;
        }
    }
    outputs
}

//! Rows of typed slots that a world lends to its host, which `marshal` reads and writes as Rust values.
#![allow(unsafe_code)]

use super::state::State;
use crate::bytecode::TypeId;
use crate::heap::View;
use crate::schema::Schema;

/// A row of values laid end to end, which are read in order.
///
/// Invariant: `slots` are values of `types`, which stay alive and unchanged for `'a`.
pub struct Reader<'a: 'w, 'w> {
    program: &'a Schema,
    state: &'w State,
    types: &'w [TypeId],
    slots: &'a [u64],
}

impl<'a: 'w, 'w> Reader<'a, 'w> {
    /// # Safety
    /// The program is the world's. The slots are values of these types, which stay alive and unchanged for `'a`.
    #[inline]
    pub(crate) unsafe fn new(program: &'a Schema, state: &'w State, types: &'w [TypeId], slots: &'a [u64]) -> Self {
        Self { program, state, types, slots }
    }

    #[inline]
    pub(crate) fn program(&self) -> &'a Schema {
        self.program
    }

    #[inline]
    pub(crate) fn state(&self) -> &'w State {
        self.state
    }

    /// Takes the next value, unless all have been read.
    #[inline]
    pub(crate) fn next_view(&mut self) -> Option<View<'a>> {
        let &ty = self.types.split_off_first()?;
        // SAFETY: by the type's invariant, the slots that are left start with a value of this type, which lives for `'a`.
        let view = unsafe { View::new(&self.program.shapes, ty, self.slots.as_ptr()) };
        self.slots = &self.slots[view.slots().len()..];
        Some(view)
    }
}

/// Slots for a row of values laid end to end, which are written in order. They start as zeros, and whoever lent them
/// releases them.
pub struct Writer<'a> {
    pub(crate) program: &'a Schema,
    pub(crate) state: &'a mut State,
    pub(crate) types: &'a [TypeId],
    pub(crate) slots: &'a mut [u64],
}

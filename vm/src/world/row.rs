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

    pub(crate) fn pins_left(&self) -> usize {
        self.types.len()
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

/// Slots for a row of values laid end to end, which are written in order. Whoever lent them releases them.
///
/// Invariant: `program` is that of `state`, and `slots` are zeros.
pub struct Writer<'a> {
    program: &'a Schema,
    state: &'a mut State,
    types: &'a [TypeId],
    slots: &'a mut [u64],
}

impl<'a> Writer<'a> {
    /// # Safety
    /// The program is the world's, and the slots are zeros.
    #[inline(always)]
    pub(crate) unsafe fn new(
        program: &'a Schema,
        state: &'a mut State,
        types: &'a [TypeId],
        slots: &'a mut [u64],
    ) -> Self {
        debug_assert!(slots.iter().all(|&slot| slot == 0));
        Self { program, state, types, slots }
    }

    /// Lends `write` a new row for these types, and returns its slots, which the caller must release.
    #[inline]
    pub(crate) fn fill_new<T>(
        program: &Schema,
        state: &mut State,
        types: &[TypeId],
        write: impl FnOnce(&mut Writer<'_>) -> T,
    ) -> (Box<[u64]>, T) {
        state.objects.check_program(program);
        let mut slots: Box<[u64]> = vec![0; program.code.types.kinds_of_all(types).len()].into();
        let written = write(&mut Writer { program, state, types, slots: &mut slots });
        (slots, written)
    }

    #[inline(always)]
    pub(crate) fn is_full(&self) -> bool {
        self.types.is_empty()
    }

    pub(crate) fn pins_left(&self) -> usize {
        self.types.len()
    }

    /// Leaves the last value as zeros, so that it is no longer among those to write.
    pub(crate) fn leave_last(&mut self) {
        if let Some(&ty) = self.types.split_off_last() {
            let others = self.slots.len() - self.program.shapes[ty].width();
            self.slots = &mut std::mem::take(&mut self.slots)[..others];
        }
    }

    /// Writes all the values at once.
    ///
    /// # Safety
    /// `values` must be values of the types that are left, and the caller must give the row a refcount for each.
    pub(crate) unsafe fn copy_from(&mut self, values: &[u64]) {
        self.types = &[];
        std::mem::take(&mut self.slots).copy_from_slice(values);
    }

    /// Takes the next value's type and slots, with the world to write it in, unless all have been written.
    ///
    /// # Safety
    /// The slots must be left as zeros, or as a value of the type that holds its own refcounts.
    #[inline(always)]
    pub(crate) unsafe fn next_slots(&mut self) -> Option<(&Schema, &mut State, TypeId, &mut [u64])> {
        let &ty = self.types.split_off_first()?;
        let slots = self.slots.split_off_mut(..self.program.shapes[ty].width())?;
        Some((self.program, self.state, ty, slots))
    }
}

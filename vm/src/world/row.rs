//! Rows of typed slots that a world lends to its host, which `marshal` reads and writes as Rust values.
#![allow(unsafe_code)]

use super::state::State;
use crate::bytecode::TypeId;
use crate::schema::Schema;

/// A row of values laid end to end, which are read in order.
pub struct Reader<'a: 'w, 'w> {
    pub(crate) program: &'a Schema,
    pub(crate) state: &'w State,
    pub(crate) types: &'w [TypeId],
    pub(crate) slots: &'a [u64],
}

impl<'a: 'w, 'w> Reader<'a, 'w> {
    /// # Safety
    /// The program is the world's. The slots are values of these types, which stay alive and unchanged for `'a`.
    #[inline]
    pub(crate) unsafe fn new(program: &'a Schema, state: &'w State, types: &'w [TypeId], slots: &'a [u64]) -> Self {
        Self { program, state, types, slots }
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

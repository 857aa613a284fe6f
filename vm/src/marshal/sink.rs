//! Writes a host's value into slots, and checks that it has their type.
#![allow(missing_docs, reason = "only the expansion of `data!` uses these")]
#![allow(unsafe_code)]

use super::describe::{members, mismatch};
use crate::bytecode::{ClassId, Member, Type, TypeId};
use crate::error::Error;
use crate::heap::{self, ArrayMut, Form, SparseMut, View};
use crate::schema::Schema;
use crate::world::{Object, State};

/// The slots of a value that is to be written.
///
/// Invariant: they start as zeros. Whatever is written, even before an error, leaves them a value of type `ty` that holds its
/// own refcounts. Whoever lent the slots releases those.
pub struct ValueSink<'a> {
    program: &'a Schema,
    state: &'a mut State,
    ty: TypeId,
    slots: &'a mut [u64],
}

impl<'a> ValueSink<'a> {
    /// # Safety
    /// The slots are zeros, and as many as the type takes. The program is the world's.
    #[inline(always)]
    pub(super) unsafe fn new(program: &'a Schema, state: &'a mut State, ty: TypeId, slots: &'a mut [u64]) -> Self {
        debug_assert!(slots.len() == program.shapes[ty].width());
        Self { program, state, ty, slots }
    }

    pub(super) fn program(&self) -> &'a Schema {
        self.program
    }

    pub(super) fn ty(&self) -> TypeId {
        self.ty
    }

    #[inline]
    pub fn plain(self, bits: u64) -> Result<(), Error> {
        self.expect(matches!(self.program.shapes[self.ty].form, Form::Integer | Form::Float))?;
        self.slots[0] = bits;
        Ok(())
    }

    #[inline]
    pub fn text(self, text: &str) -> Result<(), Error> {
        self.expect(matches!(self.ty, TypeId::STRING | TypeId::NAME))?;
        let heap = &mut self.state.heap;
        self.slots[0] = if self.ty == TypeId::NAME { heap.name(text) } else { heap.text(text) }?;
        Ok(())
    }

    #[inline]
    pub fn object(self, object: Option<Object>) -> Result<(), Error> {
        let Type::Object(class) = self.program.code.types[self.ty] else { return self.expect(false) };
        let Some(object) = object else { return Ok(()) };
        let handle = self.state.own(object)?;
        if let Some(instance) = self.state.objects.get(handle) {
            self.program.require(instance.class, class)?;
        }
        self.slots[0] = handle;
        Ok(())
    }

    /// The class of an object of this world, unless it is dead.
    pub(super) fn class_of(&self, object: Object) -> Result<Option<ClassId>, Error> {
        Ok(self.state.objects.get(self.state.own(object)?).map(|instance| instance.class))
    }

    /// Writes a handle and a method.
    pub(super) fn delegate(self, slots: [u64; 2]) -> Result<(), Error> {
        self.expect(matches!(self.program.code.types[self.ty], Type::Delegate(_)))?;
        self.slots.copy_from_slice(&slots);
        Ok(())
    }

    /// Writes the type's default.
    pub(super) fn write_default(self) {
        self.slots.copy_from_slice(self.state.heap.default_of(self.ty));
        // SAFETY: the slots are now a copy of a live value of this type.
        unsafe { heap::retain_at(self.slots.as_ptr(), &self.program.shapes[self.ty].owned) };
    }

    /// Fills an array, set or map. Each entry has a function that writes the element or key, and one for a map's value.
    pub(super) fn entries<K, V>(self, entries: impl Iterator<Item = (K, Option<V>)>) -> Result<(), Error>
    where
        K: FnOnce(ValueSink<'_>) -> Result<(), Error>,
        V: FnOnce(ValueSink<'_>) -> Result<(), Error>,
    {
        let Self { program, state, ty, slots } = self;
        let shapes = &*program.shapes;
        let form = shapes[ty].form;
        let entry = &shapes[ty].entry;
        let value_ty = entry.value.unwrap_or(TypeId::BOOL);
        let mut key_slots = vec![0; entry.item_width];
        let mut value_slots = vec![0; shapes[value_ty].width()];
        for (write_key, write_value) in entries {
            if !matches!(form, Form::Array | Form::Sparse) || write_value.is_some() != entry.value.is_some() {
                return Err(mismatch(program, ty));
            }
            // A closure, so that the scratch slots are released below even after an error.
            let add = || {
                write_key(ValueSink { program, state, ty: entry.item, slots: &mut key_slots })?;
                if let Some(write_value) = write_value {
                    write_value(ValueSink { program, state, ty: value_ty, slots: &mut value_slots })?;
                }
                // SAFETY: by a sink's invariant, the scratch slots are a value of this type, which holds its own refcounts.
                let key = unsafe { View::new(shapes, entry.item, key_slots.as_ptr()) };
                if form == Form::Array {
                    // SAFETY: by this sink's invariant, the slot is an array of this type.
                    let mut array = unsafe { ArrayMut::new(&mut state.heap, shapes, ty, &mut slots[0]) };
                    return Ok(array.push(key)?);
                }
                // SAFETY: the value was written through a sink of this type, as the key was.
                let value = entry.value.map(|ty| unsafe { View::new(shapes, ty, value_slots.as_ptr()) });
                // The host's keys are no larger than its own copies, so hashing them counts against no limit.
                let left = state.heap.meter.left();
                state.heap.meter.set(i64::MAX);
                // SAFETY: by this sink's invariant, the slot is a set or map of this type.
                let added = unsafe { SparseMut::new(&mut state.heap, shapes, ty, &mut slots[0]) }.add(key, value);
                state.heap.meter.set(left);
                added.map_err(|_| Error::OutOfMemory)
            };
            let added = add();
            for (ty, slots) in [(entry.item, &mut key_slots), (value_ty, &mut value_slots)] {
                // SAFETY: the scratch slots hold their own refcounts, and are zeroed so that those are released only once.
                unsafe { state.heap.release_at(slots.as_ptr(), &shapes[ty].owned) };
                slots.fill(0);
            }
            added?;
        }
        Ok(())
    }

    #[inline]
    pub fn fields(self) -> FieldSinks<'a> {
        FieldSinks { members: members(self.program, self.ty).iter(), whole: self }
    }

    /// Fails with a type mismatch unless the value `fits`.
    #[inline]
    pub(crate) fn expect(&self, fits: bool) -> Result<(), Error> {
        if fits { Ok(()) } else { Err(mismatch(self.program, self.ty)) }
    }
}

/// The fields of a struct that is being written, in order.
pub struct FieldSinks<'a> {
    members: std::slice::Iter<'a, Member>,
    whole: ValueSink<'a>,
}

impl FieldSinks<'_> {
    #[inline]
    pub fn take_next(&mut self) -> Result<ValueSink<'_>, Error> {
        let ValueSink { program, ref mut state, ty, ref mut slots } = self.whole;
        let member = self.members.next().ok_or_else(|| mismatch(program, ty))?;
        let slots = &mut slots[member.offset as usize..][..program.shapes[member.ty].width()];
        Ok(ValueSink { program, state, ty: member.ty, slots })
    }

    /// Gives the next `count` fields their defaults, or all that are left if those are fewer.
    pub fn write_defaults(&mut self, count: usize) -> Result<(), Error> {
        (0..count.min(self.members.len())).try_for_each(|_| self.default_next())
    }

    /// Gives the next field the value that it has in the struct's default.
    pub(super) fn default_next(&mut self) -> Result<(), Error> {
        let whole = self.whole.ty;
        let offset = self.members.as_slice().first().map_or(0, |member| member.offset as usize);
        let field = self.take_next()?;
        field.slots.copy_from_slice(&field.state.heap.default_of(whole)[offset..][..field.slots.len()]);
        // SAFETY: the slots are now a copy of this field of a live value.
        unsafe { heap::retain_at(field.slots.as_ptr(), &field.program.shapes[field.ty].owned) };
        Ok(())
    }
}

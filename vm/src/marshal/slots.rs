//! Makes sources and sinks over a world's raw slots: the pins of a call, and an object's variables.
#![allow(unsafe_code)]

use std::ptr::NonNull;

use super::data::Data;
use super::sink::ValueSink;
use super::source::ValueSource;
use crate::bytecode::{ClassId, FieldId, TypeId, Var};
use crate::error::Error;
use crate::heap::View;
use crate::schema::Schema;
use crate::world::{Object, Reader, State, Writer};

/// Values up to this wide are put together without allocating.
pub(super) const SMALL: usize = 16;

impl<'a: 'w, 'w> Reader<'a, 'w> {
    #[inline]
    pub(crate) fn take_next(&mut self) -> Result<ValueSource<'a, 'w>, Error> {
        let view = self.next_view().ok_or_else(too_many)?;
        Ok(ValueSource::new(view, self.program(), self.state()))
    }
}

impl Writer<'_> {
    #[inline]
    pub(crate) fn take_next(&mut self) -> Result<ValueSink<'_>, Error> {
        // SAFETY: only a `ValueSink` gets the slots, and it leaves them a value of their type.
        let (program, state, ty, slots) = unsafe { self.next_slots() }.ok_or_else(too_many)?;
        // SAFETY: a writer's slots start as zeros, and these have just been split off, so nothing has written them.
        Ok(unsafe { ValueSink::new(program, state, ty, slots) })
    }

    /// Writes the default of each value that is left.
    pub(crate) fn write_defaults(&mut self) {
        while !self.is_full()
            && let Ok(sink) = self.take_next()
        {
            sink.write_default();
        }
    }
}

#[cold]
fn too_many() -> Error {
    Error::Mismatch("there are more values than pins".to_owned())
}

/// Lends `read` the defaults of these types.
pub fn read_defaults<T>(
    program: &Schema,
    state: &State,
    types: &[TypeId],
    read: impl FnOnce(&mut Reader<'_, '_>) -> T,
) -> T {
    let slots: Vec<u64> = types.iter().flat_map(|&ty| state.heap.default_of(ty)).copied().collect();
    state.begin_request();
    // SAFETY: the slots are copies of these types' defaults, which last as long as the world.
    read(&mut unsafe { Reader::new(program, state, types, &slots) })
}

/// Lends `read` the value that a field has in a new instance of a class. Returns `None` if the class has no such field.
pub fn read_template<T>(
    program: &Schema,
    state: &State,
    class: ClassId,
    field: FieldId,
    read: impl FnOnce(&mut Reader<'_, '_>) -> T,
) -> Option<T> {
    state.objects.check_program(program);
    let declared = &program.code.fields[field];
    if !program.layout.descends(class, declared.class) {
        return None;
    }
    let first = program.layout.slot(Var { field, offset: 0 }) as usize;
    let slots = state.objects.template(class).get(first..first + program.shapes[declared.ty].width())?;
    state.begin_request();
    // SAFETY: the class has the field, so these slots of its template are a value of the field's type.
    Some(read(&mut unsafe { Reader::new(program, state, std::slice::from_ref(&declared.ty), slots) }))
}

/// The class and the slots of an object that the host names. A destroyed actor is gone, unless it is pinned.
#[inline]
pub fn locate(state: &State, object: Object) -> Result<(ClassId, NonNull<u64>), Error> {
    let handle = state.own(object)?;
    let objects = &state.objects;
    let instance =
        objects.get(handle).or_else(|| objects.get_including_dead(handle).filter(|_| state.pinned == Some(handle)));
    instance.map(|instance| (instance.class, instance.vars)).ok_or(Error::Gone)
}

/// Copies one of an object's variables. `find` picks it, given the object's class.
#[inline]
pub fn read_variable<T: for<'a> Data<Lent<'a> = T>>(
    program: &Schema,
    state: &State,
    object: Object,
    find: impl FnOnce(ClassId) -> Result<FieldId, Error>,
) -> Result<T, Error> {
    let (field, vars) = locate_variable(program, state, object, find)?;
    let first = first_slot(program, vars, field);
    let ty = program.code.fields[field].ty;
    let stride = program.layout.stride(field);
    state.begin_request();
    with_zeroed_slots(program.shapes[ty].width(), |slots| {
        for (index, slot) in slots.iter_mut().enumerate() {
            // SAFETY: `locate_variable` has checked that the object has the field, whose slots are `stride` apart.
            *slot = unsafe { *first.add(index * stride) };
        }
        // SAFETY: the slots are a copy of the field, which cannot change while the world is borrowed.
        let view = unsafe { View::new(&program.shapes, ty, slots.as_ptr()) };
        T::read(ValueSource::new(view, program, state)).map_err(|error| error.about(&program.code.fields[field].name))
    })
}

/// Replaces one of an object's variables, and marks it as set. `find` picks it, given the object's class.
#[inline]
pub fn write_variable(
    program: &Schema,
    state: &mut State,
    object: Object,
    find: impl FnOnce(ClassId) -> Result<FieldId, Error>,
    value: &impl Data,
) -> Result<(), Error> {
    let (field, vars) = locate_variable(program, state, object, find)?;
    let is_observable = program.code.is_observable;
    if is_observable {
        state.observe_host_write(program, object.handle, field, false);
    }
    // SAFETY: `locate_variable` has checked that the object has the field, and an observer cannot free the object.
    unsafe { convert(program, state, field, value, Some(first_slot(program, vars, field))) }?;
    if let Some(flag) = program.layout.set_flag(field) {
        // SAFETY: the verifier requires a variable's flag to be in a plain field of the same class.
        unsafe { *vars.add(flag.slot * program.layout.stride(field)).as_mut() |= flag.mask };
    }
    if is_observable {
        state.observe_host_write(program, object.handle, field, true);
    }
    Ok(())
}

/// Fails as [`write_variable`] would if the value does not fit the field, but stores nothing.
pub fn check_variable(program: &Schema, state: &mut State, field: FieldId, value: &impl Data) -> Result<(), Error> {
    // SAFETY: there is no destination.
    unsafe { convert(program, state, field, value, None) }
}

/// The field that `find` picks, and the slots of the object. Fails unless the object has that field.
#[inline]
fn locate_variable(
    program: &Schema,
    state: &State,
    object: Object,
    find: impl FnOnce(ClassId) -> Result<FieldId, Error>,
) -> Result<(FieldId, NonNull<u64>), Error> {
    let (class, vars) = locate(state, object)?;
    let field = find(class)?;
    require_variable(program, class, field)?;
    Ok((field, vars))
}

/// Fails unless instances of the class have the field.
#[inline]
pub(super) fn require_variable(program: &Schema, class: ClassId, field: FieldId) -> Result<(), Error> {
    let owner = program.code.fields[field].class;
    if !program.layout.descends(class, owner) {
        // It is not enough to implement the owner as an interface, since only subclasses inherit fields.
        return program.require(class, owner).and(Err(Error::Foreign));
    }
    Ok(())
}

#[inline]
fn first_slot(program: &Schema, vars: NonNull<u64>, field: FieldId) -> *mut u64 {
    vars.as_ptr().wrapping_add(program.layout.offset(Var { field, offset: 0 }))
}

/// Converts a value to a field's type and, if that succeeds, stores it at `destination`.
///
/// # Safety
/// `destination`, if there is one, is the first slot of this field in one of the world's instances.
#[inline]
unsafe fn convert(
    program: &Schema,
    state: &mut State,
    field: FieldId,
    value: &impl Data,
    destination: Option<*mut u64>,
) -> Result<(), Error> {
    let declared = &program.code.fields[field];
    let shape = &program.shapes[declared.ty];
    let stride = program.layout.stride(field);
    with_zeroed_slots(shape.width(), |slots| {
        // SAFETY: the slots are zeros, and as many as the type takes.
        let written = value.write(unsafe { ValueSink::new(program, state, declared.ty, slots) });
        if let (Ok(()), Some(first)) = (&written, destination) {
            for (index, slot) in slots.iter_mut().enumerate() {
                // SAFETY: by the caller's promise this is a slot of the field, which has the type that was just written.
                *slot = unsafe { first.add(index * stride).replace(*slot) };
            }
        }
        // SAFETY: the slots hold the field's old value or the unused new one, with its refcounts either way.
        unsafe { state.heap.release_at(slots.as_ptr(), &shape.owned) };
        written.map_err(|error| error.about(&declared.name))
    })
}

#[inline]
fn with_zeroed_slots<T>(width: usize, work: impl FnOnce(&mut [u64]) -> T) -> T {
    let mut small = [0; SMALL];
    let mut large = Vec::new();
    work(small.get_mut(..width).unwrap_or_else(|| {
        large.resize(width, 0);
        &mut large
    }))
}

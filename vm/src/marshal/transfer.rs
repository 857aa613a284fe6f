//! Reads a graph's values for the host, and writes the host's into slots. Only `data!` and this crate use it.
#![allow(missing_docs, reason = "only the expansion of `data!` uses these")]

use super::data::Data;
use crate::bytecode::{Member, Type, TypeId};
use crate::error::Error;
use crate::heap::{ArrayMut, Form, SparseMut, View};
use crate::schema::Schema;
use crate::world::{Object, State};

/// Rust values are built and dropped by recursion, so they may nest only this deep.
const MAX_DEPTH: u32 = 100;
/// Likewise for the structs that are read as a `Value`, at all those depths together.
const MAX_STRUCTS: u32 = 256;
/// The copy of a value may take as many bytes as its world's budget, and at least these.
const MIN_COPY_LIMIT: usize = 256 << 20;

/// A value that lives for `'a`, in a world that is borrowed for `'w`.
#[derive(Clone, Copy)]
pub struct ValueSource<'a, 'w> {
    pub(crate) view: View<'a>,
    pub(crate) program: &'w Schema,
    pub(crate) state: &'w State,
    depth: u32,
    structs: u32,
}

impl<'a, 'w> ValueSource<'a, 'w> {
    #[inline]
    pub(crate) fn new(view: View<'a>, program: &'w Schema, state: &'w State) -> Self {
        state.copied.set(0);
        Self { view, program, state, depth: 0, structs: 0 }
    }

    #[inline]
    pub fn plain(self) -> u64 {
        self.view.get()
    }

    #[inline]
    pub fn text(self) -> &'a str {
        match self.view.text() {
            "" if self.view.ty() == TypeId::NAME => "None",
            text => text,
        }
    }

    #[inline]
    pub(crate) fn copied_text(self) -> Result<String, Error> {
        self.copy(self.text().len()).map(|()| self.text().to_owned())
    }

    #[inline]
    pub fn object(self) -> Object {
        Object { world: self.state.id, handle: self.plain() }
    }

    #[inline]
    pub fn live_object(self) -> Option<Object> {
        self.state.objects.get(self.plain()).map(|_| self.object())
    }

    #[inline]
    pub fn decode<T>(self, decode: impl FnOnce(u64) -> Option<T>) -> Result<T, Error> {
        decode(self.plain()).ok_or_else(|| mismatch(self.program, self.view.ty()))
    }

    pub fn items(self) -> Result<impl Iterator<Item = Self>, Error> {
        let inner = self.inner()?;
        Ok(self.view.array().iter().map(move |view| Self { view, ..inner }))
    }

    /// A set's items come as both key and value.
    pub fn entries(self) -> Result<impl Iterator<Item = (Self, Self)>, Error> {
        let inner = self.inner()?;
        let pair = move |(key, value): (View<'a>, Option<View<'a>>)| {
            (Self { view: key, ..inner }, Self { view: value.unwrap_or(key), ..inner })
        };
        Ok(self.view.sparse().iter().map(pair))
    }

    #[inline]
    pub fn fields(self) -> Fields<'w, Self> {
        Fields { members: members(self.program, self.view.ty()).iter(), whole: self }
    }

    /// For a struct whose type the host has not declared.
    pub(crate) fn any_fields(self) -> Result<Fields<'w, Self>, Error> {
        if self.structs == MAX_STRUCTS {
            return Err(Error::Mismatch(format!("a value has structs nested more than {MAX_STRUCTS} deep")));
        }
        Ok(Self { structs: self.structs + 1, ..self }.fields())
    }

    fn inner(self) -> Result<Self, Error> {
        if self.depth == MAX_DEPTH {
            return Err(Error::Mismatch(format!("a value is nested more than {MAX_DEPTH} deep")));
        }
        self.state.heap.meter.spend(self.view.span()).map_err(|_| too_large())?;
        self.copy(self.view.len() * self.view.shape().entry.size.max(1))?;
        Ok(Self { depth: self.depth + 1, ..self })
    }

    /// Counts bytes of the host's copy. Copies share their storage in a world but not in Rust, where a small value could
    /// therefore be huge.
    #[inline]
    pub(crate) fn copy(self, bytes: usize) -> Result<(), Error> {
        let copied = self.state.copied.get().saturating_add(bytes);
        self.state.copied.set(copied);
        self.state.heap.meter.charge_bytes(bytes);
        if copied > self.state.settings.max_memory.max(MIN_COPY_LIMIT) { Err(too_large()) } else { Ok(()) }
    }
}

/// The slots of a value that is to be written. They start as zeros, and whoever lent them releases them, even after an error.
pub struct ValueSink<'a> {
    pub(crate) program: &'a Schema,
    pub(crate) state: &'a mut State,
    pub(crate) ty: TypeId,
    pub(crate) slots: &'a mut [u64],
}

impl<'a> ValueSink<'a> {
    #[inline]
    pub fn plain(self, bits: u64) -> Result<(), Error> {
        self.expect(matches!(self.program.shapes[self.ty].form, Form::Integer | Form::Float))?;
        self.slots[0] = bits;
        Ok(())
    }

    pub fn text(self, text: &str) -> Result<(), Error> {
        self.expect(matches!(self.ty, TypeId::STRING | TypeId::NAME))?;
        let heap = &mut self.state.heap;
        self.slots[0] = if self.ty == TypeId::NAME { heap.name(text) } else { heap.text(text) }?;
        Ok(())
    }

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

    /// Fills an array or set with keys, or a map with keys and values.
    pub fn entries<'v, K: Data + 'v, V: Data + 'v>(
        self,
        mut entries: impl Iterator<Item = (&'v K, Option<&'v V>)>,
    ) -> Result<(), Error> {
        let Self { program, state, ty, slots } = self;
        let (shapes, form, entry) = (&*program.shapes, program.shapes[ty].form, &program.shapes[ty].entry);
        let value_ty = entry.value.unwrap_or(TypeId::BOOL);
        let (mut key_slots, mut value_slots) = (vec![0; entry.item_width], vec![0; shapes[value_ty].width()]);
        entries.try_for_each(|(key, value)| {
            if !matches!(form, Form::Array | Form::Sparse) || value.is_some() != entry.value.is_some() {
                return Err(mismatch(program, ty));
            }
            let mut add = || {
                key.write(ValueSink { program, state, ty: entry.item, slots: &mut key_slots })?;
                value.map_or(Ok(()), |value| {
                    value.write(ValueSink { program, state, ty: value_ty, slots: &mut value_slots })
                })?;
                // SAFETY: the slots were written as these types, and hold counts of their own.
                unsafe {
                    let key = View::new(shapes, entry.item, key_slots.as_ptr());
                    if form == Form::Array {
                        return Ok(ArrayMut::new(&mut state.heap, shapes, ty, &mut slots[0]).push(key)?);
                    }
                    let value = value.map(|_| View::new(shapes, value_ty, value_slots.as_ptr()));
                    // The host's keys are no larger than its own copies, so hashing them counts against no limit.
                    let left = state.heap.meter.left();
                    state.heap.meter.set(i64::MAX);
                    let added = SparseMut::new(&mut state.heap, shapes, ty, &mut slots[0]).add(key, value);
                    state.heap.meter.set(left);
                    added.map_err(|_| Error::OutOfMemory)
                }
            };
            let added = add();
            for (ty, slots) in [(entry.item, &mut key_slots), (value_ty, &mut value_slots)] {
                // SAFETY: as above; and zeroing them gives the counts up only once.
                unsafe { state.heap.release_at(slots.as_ptr(), &shapes[ty].owned) };
                slots.fill(0);
            }
            added
        })
    }

    #[inline]
    pub fn fields(self) -> Fields<'a, Self> {
        Fields { members: members(self.program, self.ty).iter(), whole: self }
    }

    #[inline]
    pub(crate) fn expect(&self, fits: bool) -> Result<(), Error> {
        if fits { Ok(()) } else { Err(mismatch(self.program, self.ty)) }
    }
}

/// The fields of a struct, in order.
pub struct Fields<'w, Whole> {
    pub(crate) members: std::slice::Iter<'w, Member>,
    whole: Whole,
}

impl<'a, 'w> Fields<'w, ValueSource<'a, 'w>> {
    #[inline]
    pub fn take_next(&mut self) -> Result<ValueSource<'a, 'w>, Error> {
        let member = self.members.next().ok_or_else(|| mismatch(self.whole.program, self.whole.view.ty()))?;
        Ok(ValueSource { view: self.whole.view.part(member.offset as usize, member.ty), ..self.whole })
    }
}

impl<'a> Fields<'a, ValueSink<'a>> {
    #[inline]
    pub fn take_next(&mut self) -> Result<ValueSink<'_>, Error> {
        let ValueSink { program, ref mut state, ty, ref mut slots } = self.whole;
        let member = self.members.next().ok_or_else(|| mismatch(program, ty))?;
        let slots = &mut slots[member.offset as usize..][..program.shapes[member.ty].width()];
        Ok(ValueSink { program, state, ty: member.ty, slots })
    }
}

#[inline]
fn members(program: &Schema, ty: TypeId) -> &[Member] {
    if let Type::Struct { members, .. } = &program.code.types[ty] { members } else { &[] }
}

#[cold]
fn mismatch(program: &Schema, ty: TypeId) -> Error {
    Error::Mismatch(format!("the value is not of type `{}`", program.code.spell(ty)))
}

#[cold]
fn too_large() -> Error {
    Error::Mismatch("a value is too large to read".to_owned())
}

//! Reads a graph's value for the host, within limits on its depth and on the size of the host's copy.
#![allow(missing_docs, reason = "only the expansion of `data!` uses these")]

use super::describe::{members, mismatch};
use crate::bytecode::{Member, TypeId};
use crate::error::Error;
use crate::heap::View;
use crate::schema::Schema;
use crate::world::{Object, State};

/// Rust values are built and dropped by recursion, so containers may nest only this deep.
const MAX_DEPTH: u32 = 100;
/// The same limit for structs that are read as a `Value`. It counts them across all the containers on the way.
const MAX_STRUCTS: u32 = 256;
/// The copy of a value may take as many bytes as its world's memory budget, or this many if that is more.
const MIN_COPY_LIMIT: usize = 256 << 20;

/// A value that lives for `'a`, in a world that is borrowed for `'w`.
#[derive(Clone, Copy)]
pub struct ValueSource<'a, 'w> {
    pub(crate) view: View<'a>,
    pub(crate) program: &'w Schema,
    pub(crate) state: &'w State,
    /// How many containers it is inside.
    depth: u32,
    /// How many structs it is inside, of those that are read as a `Value`.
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
        self.charge_copy(self.text().len())?;
        Ok(self.text().to_owned())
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

    /// An array's elements.
    pub fn items(self) -> Result<impl Iterator<Item = Self>, Error> {
        let inner = self.enter_container()?;
        Ok(self.view.array().iter().map(move |view| Self { view, ..inner }))
    }

    /// A map's keys and values. A set's items come as both key and value.
    pub fn entries(self) -> Result<impl Iterator<Item = (Self, Self)>, Error> {
        let inner = self.enter_container()?;
        let pair = move |(key, value): (View<'a>, Option<View<'a>>)| {
            (Self { view: key, ..inner }, Self { view: value.unwrap_or(key), ..inner })
        };
        Ok(self.view.sparse().iter().map(pair))
    }

    #[inline]
    pub fn fields(self) -> FieldSources<'a, 'w> {
        FieldSources { members: members(self.program, self.view.ty()).iter(), whole: self }
    }

    /// Like [`ValueSource::fields`], for a struct that the host has not declared, and whose depth no Rust type bounds.
    pub(crate) fn any_fields(self) -> Result<FieldSources<'a, 'w>, Error> {
        if self.structs == MAX_STRUCTS {
            return Err(Error::Mismatch(format!("a value has structs nested more than {MAX_STRUCTS} deep")));
        }
        Ok(Self { structs: self.structs + 1, ..self }.fields())
    }

    /// Charges for copying this container, and returns a source one level deeper.
    fn enter_container(self) -> Result<Self, Error> {
        if self.depth == MAX_DEPTH {
            return Err(Error::Mismatch(format!("a value is nested more than {MAX_DEPTH} deep")));
        }
        self.state.heap.meter.spend(self.view.span()).map_err(|_| too_large())?;
        self.charge_copy(self.view.len() * self.view.shape().entry.size.max(1))?;
        Ok(Self { depth: self.depth + 1, ..self })
    }

    /// Counts bytes of the host's copy. Copies share their storage in a world but not in Rust, so a value that is small in the
    /// world could be huge in the host.
    #[inline]
    pub(crate) fn charge_copy(self, bytes: usize) -> Result<(), Error> {
        let copied = self.state.copied.get().saturating_add(bytes);
        self.state.copied.set(copied);
        self.state.heap.meter.charge_bytes(bytes);
        if copied > self.state.settings.max_memory.max(MIN_COPY_LIMIT) { Err(too_large()) } else { Ok(()) }
    }
}

/// The fields of a struct that is being read, in order.
pub struct FieldSources<'a, 'w> {
    members: std::slice::Iter<'w, Member>,
    whole: ValueSource<'a, 'w>,
}

impl<'a, 'w> FieldSources<'a, 'w> {
    #[inline]
    pub fn skip(&mut self, count: usize) {
        self.members = self.members.as_slice().get(count..).unwrap_or_default().iter();
    }

    #[inline]
    pub fn take_next(&mut self) -> Result<ValueSource<'a, 'w>, Error> {
        let member = self.members.next().ok_or_else(|| mismatch(self.whole.program, self.whole.view.ty()))?;
        Ok(ValueSource { view: self.whole.view.part(member.offset as usize, member.ty), ..self.whole })
    }
}

#[cold]
fn too_large() -> Error {
    Error::Mismatch("a value is too large to read".to_owned())
}

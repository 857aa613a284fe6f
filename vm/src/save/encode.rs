//! Writes values into an image. Equal strings and containers are written once, whether or not they share storage. The bytes
//! therefore depend only on what graphs can see, and a value that shares its parts takes no more room than in the heap.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;

use super::image::{Block, Id};
use super::name_tables::NameTables;
use super::stream::put;
use crate::bytecode::{Type, TypeId};
use crate::heap::{Form, View};
use crate::schema::Schema;
use crate::world::Objects;

/// Every NaN is saved as this one, since platforms differ in the bits that they produce.
const NAN: f64 = f64::from_bits(0x7FF8 << 48);

pub struct Encoder<'w> {
    program: &'w Schema,
    pub names: NameTables<'w>,
    /// The capacity of each of the image's blocks, if a snapshot is being taken.
    pub capacities: Option<Vec<u32>>,
    /// The number of each block of the heap that has been written, by its address.
    written: HashMap<u64, u32>,
    /// The number of each block of the image, and where its bytes are, by their hash.
    distinct: HashMap<u64, (u32, Range<usize>)>,

    scratch: Vec<u8>,
}

impl<'w> Encoder<'w> {
    pub fn new(program: &'w Schema, objects: &'w Objects, keep_capacities: bool) -> Self {
        Self {
            program,
            names: NameTables::new(program, objects),
            capacities: keep_capacities.then(Vec::new),
            written: HashMap::default(),
            distinct: HashMap::default(),
            scratch: Vec::new(),
        }
    }

    /// Appends a value to `out`, and adds the strings and containers in it to the image.
    #[inline]
    pub fn value(&mut self, value: View<'_>, out: &mut Vec<u8>) {
        let start = out.len();
        let mut pending = Vec::new();
        self.shallow_value(value, out, &mut pending);
        if !pending.is_empty() {
            out.truncate(start);
            self.write_pending(&mut pending);
            self.shallow_value(value, out, &mut pending);
        }
    }

    /// Writes a value without entering its containers. One that has no number yet is pushed on `pending`, and the caller must
    /// then discard the output and try again.
    #[inline]
    fn shallow_value<'v>(&mut self, value: View<'v>, out: &mut Vec<u8>, pending: &mut Vec<View<'v>>) {
        let code = &self.program.code;
        let mut slots = value.shape().leaves.iter().zip(value.slots()).enumerate();
        while let Some((offset, (&ty, &slot))) = slots.next() {
            match code.types[ty] {
                Type::Bool => put(out, slot != 0),
                Type::Byte => put(out, slot as u8),
                Type::Int => put(out, slot as i32),
                Type::Int64 => put(out, slot as i64),
                Type::Float => put(out, Some(f64::from_bits(slot)).filter(|number| !number.is_nan()).unwrap_or(NAN)),
                Type::Enum { .. } => put(out, slot as u32),
                Type::Handle { .. } => put(out, slot),
                Type::Object(_) => put(out, Id::from(slot)),
                Type::Class(_) => put(out, code.class_of_value(slot).map_or(0, |class| self.names.class(class) + 1)),
                Type::Delegate(_) => {
                    let method = slots.next().map_or(0, |(_, (_, &method))| self.names.method(method));
                    put(out, (Id::from(slot), method));
                }
                _ if slot == 0 => put(out, 0_u32),
                Type::String | Type::Name => put(out, self.text(value.part(offset, ty))),
                _ => match self.written.get(&slot) {
                    Some(&number) => put(out, number),
                    None => pending.push(value.part(offset, ty)),
                },
            }
        }
    }

    fn text(&mut self, text: View<'_>) -> u32 {
        /// A longer text is remembered by its address, so that it is hashed once however many slots share it.
        const SHORT: usize = 64;

        let address = text.get();
        let bytes = text.text().as_bytes();
        match bytes.len() {
            0 => 0,
            1..=SHORT => self.add(TypeId::STRING, bytes, 0),
            _ => self.written.get(&address).copied().unwrap_or_else(|| {
                let number = self.add(TypeId::STRING, bytes, 0);
                *self.written.entry(address).or_insert(number)
            }),
        }
    }

    /// Empties a stack of containers, innermost first and without recursion. Each is tried at most twice: once to find what
    /// it holds, and once when that has been written.
    fn write_pending(&mut self, pending: &mut Vec<View<'_>>) {
        let mut bytes = std::mem::take(&mut self.scratch);
        while let Some(&container) = pending.last() {
            let address: u64 = container.get();
            let depth = pending.len();
            if !self.written.contains_key(&address) {
                bytes.clear();
                let capacity = self.contents(container, &mut bytes, pending);
                if pending.len() > depth {
                    continue;
                }
                let is_empty = bytes == [0] && capacity == 0;
                let number = if is_empty { 0 } else { self.add(container.ty(), &bytes, capacity) };
                self.written.insert(address, number);
            }
            pending.pop();
        }
        self.scratch = bytes;
    }

    /// Writes a container's elements. Returns its capacity if that is to be kept, and else 0.
    fn contents<'v>(&mut self, container: View<'v>, out: &mut Vec<u8>, pending: &mut Vec<View<'v>>) -> u32 {
        if container.shape().form == Form::Array {
            let array = container.array();
            put(out, array.len() as u32);
            if container.shape().entry.item_width > 0 {
                for item in array.iter() {
                    self.shallow_value(item, out, pending);
                }
            }
            return if self.capacities.is_some() { array.capacity() as u32 } else { 0 };
        }
        let sparse = container.sparse();
        let ranks: HashMap<usize, u32> = sparse.holes().zip(1..).collect();
        put(out, sparse.span() as u32);
        for position in 0..sparse.span() {
            let entry = sparse.at(position);
            put(out, if entry.is_some() { 0 } else { ranks[&position] });
            if let Some((key, value)) = entry {
                for part in std::iter::once(key).chain(value) {
                    self.shallow_value(part, out, pending);
                }
            }
        }
        0
    }

    /// The number of the block with these contents, which is added if it is new.
    fn add(&mut self, ty: TypeId, bytes: &[u8], capacity: u32) -> u32 {
        let ty = self.names.ty(ty);
        let image = &mut self.names.image;
        let hash = self.distinct.hasher().hash_one((ty, bytes, capacity));
        if let Some((number, range)) = self.distinct.get(&hash)
            && let index = *number as usize - 1
            && (image.blocks[index].ty, &image.contents[range.clone()]) == (ty, bytes)
            && self.capacities.as_ref().is_none_or(|capacities| capacities[index] == capacity)
        {
            return *number;
        }
        let start = image.contents.len();
        image.contents.to_mut().extend_from_slice(bytes);
        image.blocks.push(Block { ty, size: bytes.len() as u64 });
        if let Some(capacities) = &mut self.capacities {
            capacities.push(capacity);
        }
        let number = image.blocks.len() as u32;
        self.distinct.insert(hash, (number, start..image.contents.len()));
        number
    }
}

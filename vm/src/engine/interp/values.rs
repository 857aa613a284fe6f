//! Runs the ops that make and compare strings and containers.
#![allow(unsafe_code)]

use super::place::Intent;
use crate::bytecode::{Place, Slot, TypeId, Typed};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::fault::Stop;
use crate::heap::{Form, SparseMut, View};

/// The fuel for adding an entry to a new set or map, besides hashing its key.
const ENTRY_WORK: usize = 48;

impl Machine<'_> {
    /// Runs `Build`, which makes a container of type `ty`. `items` are the slots of its elements, or of its keys and values.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn build(&mut self, dst: Slot, ty: TypeId, items: &[u64]) -> Result<(), Stop> {
        let shapes = &*self.program.shapes;
        let entry = &shapes[ty].entry;
        if shapes[ty].form == Form::Array {
            // SAFETY: the items are verified to be elements of `ty`, and `dst` to own a `ty`.
            unsafe {
                let array = self.state.heap.array(&shapes[ty], items)?;
                self.state.heap.replace(self.owned_slot(dst), array);
            }
            return Ok(());
        }
        let heap = &mut self.state.heap;
        let width = entry.item_width + entry.value.map_or(0, |value| shapes[value].width());
        let entries = items.chunks_exact(width.max(1));
        heap.meter.charge(entries.len() * ENTRY_WORK);
        let mut container = 0;
        // SAFETY: zero is an empty container of any type.
        let mut sparse = unsafe { SparseMut::new(heap, shapes, ty, &mut container) };
        let outcome = entries.into_iter().try_for_each(|slots| {
            // SAFETY: each entry is verified to be a key, and then any value.
            let value = entry.value.map(|ty| unsafe { View::new(shapes, ty, slots[entry.item_width..].as_ptr()) });
            // SAFETY: each entry is verified to start with a key.
            let key = unsafe { View::new(shapes, entry.item, slots.as_ptr()) };
            sparse.add(key, value)
        });
        match outcome {
            // SAFETY: `dst` owns a `ty`, and takes over the new container's reference.
            Ok(()) => unsafe { self.state.heap.replace(self.owned_slot(dst), container) },
            // SAFETY: this is the only reference to the new container.
            Err(_) => unsafe { self.state.heap.release(container) },
        }
        outcome
    }

    /// Runs `Concat`, which makes a string of the text of its parts.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline]
    pub(in crate::engine) unsafe fn concat(&mut self, dst: Slot, parts: &[Typed], inputs: &[u64]) -> Result<(), Stop> {
        let store = |machine: &mut Self, text: &str| {
            let text = machine.state.heap.text(text)?;
            // SAFETY: `dst` owns a string, and takes over the new one's reference.
            unsafe { machine.state.heap.replace(machine.owned_slot(dst), text) };
            Ok(())
        };
        // SAFETY: the inputs are the slots of the parts.
        unsafe { self.with_text(parts, inputs, store) }
    }

    /// Runs `Append`, which adds the text of its parts to the string at a place.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline]
    pub(in crate::engine) unsafe fn append(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        parts: &[Typed],
    ) -> Result<(), Stop> {
        let width: usize = parts.iter().map(|part| part.slots.len()).sum();
        let append = |machine: &mut Self, text: &str| {
            // SAFETY: the place is the current op's.
            match unsafe { machine.resolve_or_warn(decoded, inputs, place, Intent::Create) } {
                // SAFETY: the place is verified to be a string, and `text` is a separate buffer.
                Ok(Some(address)) => Ok(unsafe { machine.state.heap.append(address.slot(0), text) }?),
                missed => {
                    machine.state.heap.meter.charge(text.len());
                    missed.map(drop)
                }
            }
        };
        // SAFETY: the last inputs are the slots of the parts.
        unsafe { self.with_text(parts, &inputs[inputs.len() - width..], append) }
    }

    /// Runs `Extend`, which sets the string at a place to `stem` followed by the last input, and empties `stem`.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn extend(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        stem: Slot,
    ) -> Result<(), Stop> {
        // SAFETY: the place is the current op's.
        let Some(address) = unsafe { self.resolve_or_warn(decoded, inputs, place, Intent::Create) }? else {
            return Ok(());
        };
        let target = address.slot(0);
        // SAFETY: the place, `stem` and the last input are verified to be strings. That input is retained, so appending neither
        // frees it nor changes it in place.
        unsafe {
            let stem = self.owned_slot(stem);
            let rest = self.text(inputs[inputs.len() - 1]);
            let heap = &mut self.state.heap;
            if *target == *stem {
                // Dropping the stem's reference first may leave the target unshared, so that it grows in place.
                heap.replace(stem, 0);
                heap.append(target, rest)?;
            } else {
                heap.append(stem, rest)?;
                heap.replace(target, stem.replace(0));
            }
        }
        Ok(())
    }

    /// Joins the text of the parts in the world's scratch buffer, and passes it to `then`.
    ///
    /// # Safety
    /// `slots` must be live values of the parts' types, one after another.
    #[inline(always)]
    unsafe fn with_text(
        &mut self,
        parts: &[Typed],
        mut slots: &[u64],
        then: impl FnOnce(&mut Self, &str) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let mut text = self.state.take_scratch();
        for part in parts {
            let (own, rest) = slots.split_at(part.slots.len());
            // SAFETY: the slots that remained started with this part's.
            let value = unsafe { View::of_slots(&self.program.shapes, part.ty, own) };
            self.state.format(self.program, value, &mut text)?;
            slots = rest;
        }
        then(self, &text)?;
        self.state.return_scratch(text);
        Ok(())
    }

    /// Runs `ToName`, which makes a name of the string `text`.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn make_name(&mut self, dst: Slot, text: u64) -> Result<(), Stop> {
        // SAFETY: the input is verified to be a string, which its operand keeps alive.
        let text = unsafe { self.text(text) };
        let name = self.state.heap.name(text)?;
        // SAFETY: `dst` owns a name, and takes over the new one's reference.
        unsafe { self.state.heap.replace(self.owned_slot(dst), name) };
        Ok(())
    }

    /// # Safety
    /// `slots` must be two live values of type `ty`, one after the other.
    pub(in crate::engine) unsafe fn equal(&self, ty: TypeId, slots: &[u64]) -> Result<bool, Stop> {
        let (a, b) = slots.split_at(slots.len() / 2);
        // SAFETY: each half is a `ty`.
        let [a, b] = [a, b].map(|slots| unsafe { View::of_slots(&self.program.shapes, ty, slots) });
        let is_alive = |handle| self.state.objects.get(handle).is_some();
        self.state.heap.equal(a, b, &is_alive)
    }

    /// Orders two strings by code point, which is also the order of their UTF-8 bytes. Returns -1, 0 or 1.
    ///
    /// # Safety
    /// Both must be live strings.
    pub(in crate::engine) unsafe fn compare(&self, a: u64, b: u64) -> i32 {
        // SAFETY: the caller promises live strings, and nothing here releases them.
        let (a, b) = unsafe { (self.text(a), self.text(b)) };
        self.state.heap.meter.charge(a.len().min(b.len()) / 16);
        a.cmp(b) as i32
    }
}

impl<'w> Machine<'w> {
    /// # Safety
    /// `slot` must be a live string, and the result must not be used once that is released or changed.
    unsafe fn text(&self, slot: u64) -> &'w str {
        // SAFETY: the caller vouches for the type and the lifetime.
        unsafe { View::single(&self.program.shapes, TypeId::STRING, slot) }.text()
    }
}

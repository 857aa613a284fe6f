//! Runs the ops that make and compare strings and containers.

use super::place::Intent;
use crate::bytecode::{Place, Slot, TypeId, Typed};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::fault::Stop;
use crate::heap::{Comparer, Form, Sameness, SparseMut, View};

/// The elements of work in adding an entry to a new set or map, besides hashing what is in its key.
const ENTRY_WORK: usize = 48;

impl Machine<'_> {
    pub(in crate::engine) unsafe fn build(&mut self, dst: Slot, ty: TypeId, items: &[u64]) -> Result<(), Stop> {
        let (shapes, heap) = (&*self.program.shapes, &mut self.state.heap);
        let entry = &shapes[ty].entry;
        if shapes[ty].form == Form::Array {
            let array = heap.array(&shapes[ty], items)?;
            heap.replace(self.at.frame.add(dst.0 as usize), array);
            return Ok(());
        }
        let width = entry.item_width + entry.value.map_or(0, |value| shapes[value].width());
        let mut items = items.chunks_exact(width.max(1)).map(|slots| {
            let value = entry.value.map(|ty| View::new(shapes, ty, slots[entry.item_width..].as_ptr()));
            (View::new(shapes, entry.item, slots.as_ptr()), value)
        });
        heap.meter.charge(items.len() * ENTRY_WORK);
        let mut container = 0;
        let mut sparse = SparseMut::new(heap, shapes, ty, &mut container);
        let outcome = items.try_for_each(|(key, value)| sparse.add(key, value));
        match outcome {
            Ok(()) => self.state.heap.replace(self.slot(dst), container),
            Err(_) => self.state.heap.release(container),
        }
        outcome
    }

    #[inline]
    pub(in crate::engine) unsafe fn concat(&mut self, dst: Slot, parts: &[Typed], inputs: &[u64]) -> Result<(), Stop> {
        self.with_text(parts, inputs, |machine, text| {
            let text = machine.state.heap.text(text)?;
            machine.state.heap.replace(machine.slot(dst), text);
            Ok(())
        })
    }

    #[inline]
    pub(in crate::engine) unsafe fn append(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        parts: &[Typed],
    ) -> Result<(), Stop> {
        let width: usize = parts.iter().map(|part| part.slots.len()).sum();
        self.with_text(parts, &inputs[inputs.len() - width..], |machine, text| {
            match machine.reach(decoded, inputs, place, Intent::Create) {
                Ok(Some(address)) => Ok(machine.state.heap.append(address.slot(0), text)?),
                missed => {
                    machine.state.heap.meter.charge(text.len());
                    missed.map(drop)
                }
            }
        })
    }

    /// The last input is the string to add, which is held.
    pub(in crate::engine) unsafe fn extend(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        stem: Slot,
    ) -> Result<(), Stop> {
        let Some(address) = self.reach(decoded, inputs, place, Intent::Create)? else { return Ok(()) };
        let (target, stem) = (address.slot(0), self.slot(stem));
        let rest = self.text(inputs[inputs.len() - 1]);
        let heap = &mut self.state.heap;
        if *target == *stem {
            heap.replace(stem, 0);
            heap.append(target, rest)?;
        } else {
            heap.append(stem, rest)?;
            heap.replace(target, stem.replace(0));
        }
        Ok(())
    }

    /// Joins the text of the parts, whose slots these are.
    #[inline(always)]
    unsafe fn with_text(
        &mut self,
        parts: &[Typed],
        mut slots: &[u64],
        then: impl FnOnce(&mut Self, &str) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        const KEPT: usize = 1 << 16;
        let mut text = std::mem::take(&mut self.state.scratch);
        text.clear();
        for part in parts {
            self.state.format(self.program, View::new(&self.program.shapes, part.ty, slots.as_ptr()), &mut text)?;
            slots = &slots[part.slots.len()..];
        }
        then(self, &text)?;
        if text.capacity() <= KEPT {
            self.state.scratch = text;
        }
        Ok(())
    }

    pub(in crate::engine) unsafe fn make_name(&mut self, dst: Slot, text: u64) -> Result<(), Stop> {
        let name = self.state.heap.name(self.text(text))?;
        self.state.heap.replace(self.slot(dst), name);
        Ok(())
    }

    /// The slots are those of both values.
    pub(in crate::engine) unsafe fn equal(&self, ty: TypeId, slots: &[u64]) -> Result<bool, Stop> {
        let (a, b) = slots.split_at(slots.len() / 2);
        let view = |slots: &[u64]| View::new(&self.program.shapes, ty, slots.as_ptr());
        let is_alive = |handle| self.state.objects.get(handle).is_some();
        Comparer::new(&self.state.heap, Sameness::Equal(&is_alive)).same(view(a), view(b))
    }

    /// UTF-8 sorts by code point.
    pub(in crate::engine) unsafe fn compare(&self, a: u64, b: u64) -> i32 {
        let (a, b) = (self.text(a), self.text(b));
        self.state.heap.meter.charge(a.len().min(b.len()) / 16);
        a.cmp(b) as i32
    }
}

impl<'w> Machine<'w> {
    /// Good until the string is released.
    unsafe fn text(&self, slot: u64) -> &'w str {
        View::single(&self.program.shapes, TypeId::STRING, slot).text()
    }
}

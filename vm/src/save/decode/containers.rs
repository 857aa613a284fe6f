//! Builds the containers that a [`Decoder`] has left pending, innermost first.

use super::Decoder;
use crate::bytecode::{Type, TypeId};
use crate::error::Error;
use crate::fault::{Cause, Stop};
use crate::heap::{self, ArrayMut, SparseMut, View};
use crate::save::ensure;
use crate::save::image::Type as SavedType;
use crate::save::migration::{Migration, MigrationPlan};
use crate::save::stream::Stream;
use crate::schema::Schema;
use crate::world::State;

/// How to read one element of an array, or one key and value of a set or map.
struct EntryPlan {
    is_sparse: bool,
    /// Of the element or key, and of a map's value: the plan, the present type and room for its slots.
    parts: Vec<(MigrationPlan, TypeId, Vec<u64>)>,
}

impl EntryPlan {
    fn holds_containers(&self, program: &Schema) -> bool {
        let is_container = |ty| matches!(program.code.types[ty], Type::Array(_) | Type::Set(_) | Type::Map(..));
        let mut steps = self.parts.iter().flat_map(|(plan, ..)| &**plan);
        steps.any(|step| matches!(step.migration, Migration::Block(ty) if is_container(ty)))
    }
}

impl<'a> Decoder<'a> {
    /// A container is read at most three times: twice to see that all it holds is built, and once to build it.
    pub(super) fn build_pending(&mut self) -> Result<(), Error> {
        let outer = std::mem::take(&mut self.losses);
        while let Some(&wanted @ (block, saved, ty)) = self.pending.last() {
            let depth = self.pending.len();
            if !self.built.contains_key(&wanted) {
                self.readable_blocks = block;
                let mut entry = self.entry(saved, ty);
                if entry.holds_containers(self.program) {
                    self.entries(block, &mut entry, |_, _, _| Ok(()))?;
                    self.losses.clear();
                }
                if self.pending.len() > depth {
                    continue;
                }
                let mut slot = 0;
                let outcome = self.build((block, ty), entry, &mut slot);
                if outcome.is_ok() {
                    // SAFETY: it has just been built as this type.
                    slot = unsafe { self.share((block, ty), slot) };
                }
                self.built.insert(wanted, (slot, std::mem::take(&mut self.losses)));
                outcome?;
            }
            self.pending.pop();
        }
        (self.losses, self.readable_blocks) = (outer, self.blocks.len());
        Ok(())
    }

    /// Exchanges a new container for an equal one that the saved world may have shared with it.
    ///
    /// # Safety
    /// As for [`Decoder::share_with_constant`].
    unsafe fn share(&mut self, (block, ty): (usize, TypeId), slot: u64) -> u64 {
        // SAFETY: by the caller's promise. An earlier container is of the same erased type, and `built` keeps it alive.
        unsafe {
            let mut slot = self.share_with_constant(ty, slot);
            if self.losses.is_empty() {
                let earlier = *self.intact.entry((block, self.program.shapes[ty].erased)).or_insert(slot);
                self.state.heap.replace(&raw mut slot, heap::retain(earlier));
            }
            slot
        }
    }

    fn entry(&mut self, saved: u32, ty: TypeId) -> EntryPlan {
        let (is_sparse, saved) = match self.image.types[saved as usize] {
            SavedType::Array(item) => (false, [item; 2]),
            SavedType::Set(key) => (true, [key; 2]),
            SavedType::Map(key, value) => (true, [key, value]),
            _ => unreachable!("only a container fits a container"),
        };
        let entry = &self.program.shapes[ty].entry;
        let part = |(saved, ty)| (self.planner.plan(saved, ty), ty, self.state.heap.default_of(ty).to_vec());
        EntryPlan {
            is_sparse,
            parts: saved.into_iter().zip([entry.item].into_iter().chain(entry.value)).map(part).collect(),
        }
    }

    /// How many elements or positions a block has, and their bytes.
    fn open(&self, block: usize, entry: &EntryPlan) -> Result<(usize, Stream<'a>), Error> {
        let mut stream = Stream(self.blocks[block]);
        let len = stream.take::<u32>()? as usize;
        let takes_bytes = entry.is_sparse || !entry.parts[0].0.is_empty();
        ensure(!takes_bytes || len <= stream.0.len(), "a container is shorter than it says")?;
        Ok((len, stream))
    }

    /// Reads each position of a block in turn, and shows `visit` the position with its entry, or the rank of its hole.
    fn entries(
        &mut self,
        block: usize,
        entry: &mut EntryPlan,
        mut visit: impl FnMut(&mut State, usize, Result<&EntryPlan, u32>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (len, mut stream) = self.open(block, entry)?;
        for position in 0..len {
            if entry.is_sparse
                && let rank @ 1.. = stream.take()?
            {
                visit(self.state, position, Err(rank))?;
                continue;
            }
            for (plan, ty, slots) in &mut entry.parts {
                slots.copy_from_slice(self.state.heap.default_of(*ty));
                self.shallow_value(plan, &mut stream, slots)?;
            }
            visit(self.state, position, Ok(entry))?;
        }
        stream.finish()
    }

    /// Even after an error, the slot holds what must be released.
    fn build(&mut self, (block, ty): (usize, TypeId), mut entry: EntryPlan, slot: &mut u64) -> Result<(), Error> {
        let (shapes, len) = (&*self.program.shapes, self.open(block, &entry)?.0);
        // SAFETY: the parts were decoded as their types, and the decoder or the defaults keep them alive.
        let view =
            |(_, ty, slots): &(MigrationPlan, TypeId, Vec<u64>)| unsafe { View::new(shapes, *ty, slots.as_ptr()) };
        // SAFETY: the slot is of this type. Each position of a set or map is offered once, and before it is filled.
        unsafe {
            if !entry.is_sparse {
                let mut array = ArrayMut::new(&mut self.state.heap, shapes, ty, slot);
                array.set_capacity(len.max(self.extras.capacities.get(block).map_or(0, |&kept| kept as usize)))?;
                if entry.parts[0].0.is_empty() {
                    return Ok(array.resize(len)?);
                }
                return self.entries(block, &mut entry, |state, _, entry| {
                    let mut array = ArrayMut::new(&mut state.heap, shapes, ty, slot);
                    Ok(entry.map_or(Ok(()), |entry| array.push(view(&entry.parts[0])))?)
                });
            }
            SparseMut::new(&mut self.state.heap, shapes, ty, slot).reserve_positions(len)?;
            let (mut holes, mut key_work) = (Vec::new(), self.key_work);
            self.entries(block, &mut entry, |state, position, entry| {
                match entry {
                    Ok(EntryPlan { parts, .. }) => {
                        state.heap.meter.set(key_work);
                        let mut sparse = SparseMut::new(&mut state.heap, shapes, ty, slot);
                        sparse.push_hole(position);
                        sparse.add(view(&parts[0]), parts.get(1).map(view)).map_err(insert_error)?;
                        key_work = state.heap.meter.left();
                        state.heap.meter.set(i64::MAX);
                    }
                    Err(rank) => holes.push((rank, position)),
                }
                Ok(())
            })?;
            let mut sparse = SparseMut::new(&mut self.state.heap, shapes, ty, slot);
            self.key_work = key_work;
            holes.sort_unstable();
            holes.iter().rev().for_each(|&(_, position)| sparse.push_hole(position));
            if sparse.view().len() + holes.len() < len {
                self.reset("an entry is dropped, because its key is now equal to another".to_owned());
            }
        }
        Ok(())
    }
}

fn insert_error(stop: Stop) -> Error {
    match *stop.0 {
        Cause::Memory(_) => Error::OutOfMemory,
        _ => Error::BadSave("a set or map has keys that are too large or too deep to compare".to_owned()),
    }
}

//! Decodes whole values, by building the containers that a shallow pass has left pending, innermost first.

use super::decoder::{BlockKey, Decoder};
use crate::bytecode::{Type, TypeId};
use crate::error::Error;
use crate::fault::{Cause, Stop};
use crate::heap::View;
use crate::save::damage::ensure;
use crate::save::image::Type as SavedType;
use crate::save::migration::{Migration, MigrationPlan, MigrationStep};
use crate::save::slots::{BlockRef, ContainerBuilder, NewBlock, Row, WorldBuilder};
use crate::save::stream::Stream;
use crate::schema::Schema;

/// How to read one element of an array, or one key and value of a set or map.
pub(super) struct EntryPlan<'a> {
    is_sparse: bool,
    /// The plan and first slot of the element or key, and then those of a map's value.
    parts: Vec<(MigrationPlan, usize)>,
    /// Where they are decoded.
    row: Row<'a>,
}

impl EntryPlan<'_> {
    fn holds_containers(&self, program: &Schema) -> bool {
        let is_container = |ty| matches!(program.code.types[ty], Type::Array(_) | Type::Set(_) | Type::Map(..));
        let mut steps = self.parts.iter().flat_map(|(plan, _)| &**plan);
        steps.any(|step| matches!(step.migration, Migration::Block(ty) if is_container(ty)))
    }

    /// Only an array of empty structs has entries that take no bytes.
    fn takes_bytes(&self) -> bool {
        self.is_sparse || !self.parts[0].0.is_empty()
    }
}

/// What is at one position of a saved container.
enum SavedEntry<'v> {
    /// An element or key, and a map's value.
    Filled(View<'v>, Option<View<'v>>),
    Hole {
        rank: u32,
    },
}

impl<'a> Decoder<'a> {
    /// Decodes a value into the row's slots from `first` on. The parts that are not carried over keep what the row had.
    #[inline]
    pub fn value(
        &mut self,
        plan: &[MigrationStep],
        stream: &mut Stream<'_>,
        row: &mut Row<'a>,
        first: usize,
    ) -> Result<(), Error> {
        let start = *stream;
        self.shallow_value(plan, stream, row, first)?;
        if !self.pending.is_empty() {
            self.build_pending()?;
            *stream = start;
            self.shallow_value(plan, stream, row, first)?;
        }
        Ok(())
    }

    /// A container is read at most three times: twice to see that all it holds is built, and once to build it.
    fn build_pending(&mut self) -> Result<(), Error> {
        let outer_losses = std::mem::take(&mut self.losses);
        while let Some(&key) = self.pending.last() {
            let depth = self.pending.len();
            if !self.built.contains_key(&key) {
                self.readable_blocks = key.block;
                let mut plan = self.plan_entry(key);
                if plan.holds_containers(self.program) {
                    self.read_entries(key.block, &mut plan, |_, _| Ok(()))?;
                    self.losses.clear();
                }
                if self.pending.len() > depth {
                    continue;
                }
                let container = self.build(key, &mut plan)?;
                let container = self.share(key, container);
                self.built.insert(key, (container, std::mem::take(&mut self.losses)));
            }
            self.pending.pop();
        }
        self.losses = outer_losses;
        self.readable_blocks = self.blocks.len();
        Ok(())
    }

    /// Keeps a new container, or exchanges it for an equal one that the saved world may have shared with it.
    fn share(&mut self, key: BlockKey, container: NewBlock) -> BlockRef<'a> {
        let shapes = &*self.program.shapes;
        let constant = self.constants.find(container.view(shapes));
        if !self.losses.is_empty() {
            return self.world.keep(container, constant);
        }
        let intact_key = (key.block, shapes[key.present].erased);
        let earlier = self.intact.get(&intact_key).copied();
        let kept = self.world.keep(container, earlier.or(constant));
        self.intact.insert(intact_key, kept);
        kept
    }

    fn plan_entry(&mut self, key: BlockKey) -> EntryPlan<'a> {
        let (is_sparse, saved_item, saved_value) = match self.image.types[key.saved as usize] {
            SavedType::Array(item) => (false, item, None),
            SavedType::Set(key) => (true, key, None),
            SavedType::Map(key, value) => (true, key, Some(value)),
            _ => unreachable!("only a container fits a container"),
        };
        let entry = &self.program.shapes[key.present].entry;
        let mut parts = vec![(self.planner.plan(saved_item, entry.item), 0)];
        let types: &[TypeId] = match saved_value.zip(entry.value) {
            Some((saved, present)) => {
                parts.push((self.planner.plan(saved, present), entry.item_width));
                &[entry.item, present]
            }
            None => &[entry.item],
        };
        EntryPlan { is_sparse, parts, row: self.world.row_of_values(types) }
    }

    /// How many elements or positions a block has, and their bytes.
    fn open(&self, block: usize, plan: &EntryPlan<'a>) -> Result<(usize, Stream<'a>), Error> {
        let mut stream = Stream(self.blocks[block]);
        let len = stream.take::<u32>()? as usize;
        ensure(!plan.takes_bytes() || len <= stream.0.len(), "a container is shorter than it says")?;
        Ok((len, stream))
    }

    /// Decodes each position of a block in turn, and passes it to `visit`.
    fn read_entries(
        &mut self,
        block: usize,
        plan: &mut EntryPlan<'a>,
        mut visit: impl FnMut(&mut WorldBuilder<'a>, SavedEntry<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (len, mut stream) = self.open(block, plan)?;
        for _ in 0..len {
            if plan.is_sparse
                && let rank @ 1.. = stream.take()?
            {
                visit(&mut self.world, SavedEntry::Hole { rank })?;
                continue;
            }
            plan.row.reset();
            for (part, first) in &plan.parts {
                self.shallow_value(part, &mut stream, &mut plan.row, *first)?;
            }
            let item = plan.row.value(0).expect("an entry has an element or key");
            visit(&mut self.world, SavedEntry::Filled(item, plan.row.value(1)))?;
        }
        stream.finish()
    }

    fn build(&mut self, key: BlockKey, plan: &mut EntryPlan<'a>) -> Result<NewBlock, Error> {
        let mut builder = ContainerBuilder::new(key.present);
        let filled = if plan.is_sparse {
            self.fill_sparse(key.block, plan, &mut builder)
        } else {
            self.fill_array(key.block, plan, &mut builder)
        };
        if let Err(error) = filled {
            builder.discard(&mut self.world);
            return Err(error);
        }
        let (container, has_dropped_keys) = builder.finish(&mut self.world);
        if has_dropped_keys {
            self.lose("an entry is dropped, because its key is now equal to another");
        }
        Ok(container)
    }

    fn fill_array(
        &mut self,
        block: usize,
        plan: &mut EntryPlan<'a>,
        builder: &mut ContainerBuilder,
    ) -> Result<(), Error> {
        let (len, _) = self.open(block, plan)?;
        let saved_capacity = self.extras.capacities.get(block).map_or(0, |&capacity| capacity as usize);
        builder.array(&mut self.world).set_capacity(len.max(saved_capacity))?;
        if !plan.takes_bytes() {
            return Ok(builder.array(&mut self.world).resize(len)?);
        }
        self.read_entries(block, plan, |world, entry| {
            if let SavedEntry::Filled(item, _) = entry {
                builder.array(world).push(item)?;
            }
            Ok(())
        })
    }

    fn fill_sparse(
        &mut self,
        block: usize,
        plan: &mut EntryPlan<'a>,
        builder: &mut ContainerBuilder,
    ) -> Result<(), Error> {
        let (len, _) = self.open(block, plan)?;
        builder.reserve_positions(&mut self.world, len)?;
        let mut key_work = self.key_work;
        self.read_entries(block, plan, |world, entry| {
            match entry {
                SavedEntry::Filled(key, value) => {
                    // Only the work on keys is limited, so the meter runs just for this call.
                    world.state.heap.meter.set(key_work);
                    builder.add_entry(world, key, value).map_err(insert_error)?;
                    key_work = world.state.heap.meter.left();
                    world.state.heap.meter.set(i64::MAX);
                }
                SavedEntry::Hole { rank } => builder.add_hole(rank),
            }
            Ok(())
        })?;
        self.key_work = key_work;
        Ok(())
    }
}

fn insert_error(stop: Stop) -> Error {
    match *stop.0 {
        Cause::Memory(_) => Error::OutOfMemory,
        _ => Error::BadSave("a set or map has keys that are too large or too deep to compare".to_owned()),
    }
}

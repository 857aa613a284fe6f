//! Finds the constant of a new world that equals a string or container from an image. The saved world shared that constant's
//! storage, so a restored one that made a copy would need more memory than the first.

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use crate::bytecode::TypeId;
use crate::heap::{Form, Shapes, View};
use crate::schema::Schema;
use crate::world::State;

/// An index of the blocks in a world's texts, struct defaults and templates, which last as long as the world.
pub struct Constants<'a> {
    shapes: &'a Shapes,
    /// Whether arrays differ if their capacities do, as in a snapshot.
    keeps_capacity: bool,
    /// The first block that was found with each type and hash of its contents.
    by_contents: HashMap<(TypeId, u128), u64>,
    /// For each block, the first that equals it.
    representatives: HashMap<u64, u64>,
    /// The type and length of each block. Most others differ in these, and need no hashing.
    lengths: HashSet<(TypeId, usize)>,
}

impl<'a> Constants<'a> {
    pub fn new(program: &'a Schema, state: &State, keeps_capacity: bool) -> Self {
        let shapes = &*program.shapes;
        let (by_contents, representatives, lengths) = Default::default();
        let mut this = Self { shapes, keeps_capacity, by_contents, representatives, lengths };
        let mut pending: Vec<(TypeId, u64)> = state.texts.iter().map(|&text| (TypeId::STRING, text)).collect();
        for (ty, shape) in shapes.iter().filter(|&(ty, _)| program.code.types.default_function(ty).is_some()) {
            let default = state.heap.default_of(ty);
            pending.extend(shape.owned.iter().map(|&slot| (shape.leaves[slot as usize], default[slot as usize])));
        }
        for (class, layout) in program.layout.classes.iter() {
            let template = state.objects.template(class);
            for &field in &layout.fields {
                let (shape, slots) =
                    (&shapes[program.code.fields[field].ty], &template[program.layout.first_slot(field)..]);
                pending.extend(shape.owned.iter().map(|&slot| (shape.leaves[slot as usize], slots[slot as usize])));
            }
        }
        // SAFETY: each slot is of its type, and the world is borrowed.
        unsafe { this.add_all(pending) };
        this
    }

    /// The constant that equals a string or container. The blocks inside that must have been through here first.
    pub fn find(&self, block: View<'_>) -> Option<u64> {
        let ty = storage_type(block);
        if !self.lengths.contains(&(ty, block.len())) {
            return None;
        }
        self.by_contents.get(&(ty, self.hash(block))).copied()
    }

    /// Whether two values of one type are exactly alike. Their blocks are constants, or have been through
    /// [`Constants::find`].
    pub fn are_same(&self, a: View<'_>, b: View<'_>) -> bool {
        self.identity(a).eq(self.identity(b))
    }

    /// Adds each block after those that it holds, without recursion.
    ///
    /// # Safety
    /// Each slot is a live string or container of its type.
    unsafe fn add_all(&mut self, mut pending: Vec<(TypeId, u64)>) {
        while let Some(&(ty, slot)) = pending.last() {
            if slot != 0 && !self.representatives.contains_key(&slot) {
                // SAFETY: by the caller's promise, which also covers what such a block holds.
                let block = unsafe { View::single(self.shapes, ty, slot) };
                let depth = pending.len();
                self.push_unknown_parts(block, &mut pending);
                if pending.len() > depth {
                    continue;
                }
                let ty = storage_type(block);
                let hash = self.hash(block);
                let first = *self.by_contents.entry((ty, hash)).or_insert(slot);
                self.representatives.insert(slot, if self.is_saved_as_empty(block) { 0 } else { first });
                self.lengths.insert((ty, block.len()));
            }
            pending.pop();
        }
    }

    fn push_unknown_parts(&self, block: View<'_>, pending: &mut Vec<(TypeId, u64)>) {
        if is_text(block) || block.shape().entry.owned.is_empty() {
            return;
        }
        for_each_part(block, |part| {
            let shape = part.shape();
            let inner = shape.owned.iter().map(|&slot| (shape.leaves[slot as usize], part.slots()[slot as usize]));
            pending.extend(inner.filter(|(_, slot)| *slot != 0 && !self.representatives.contains_key(slot)));
        });
    }

    fn is_saved_as_empty(&self, block: View<'_>) -> bool {
        match block.shape().form {
            Form::Array => block.len() == 0 && !self.keeps_capacity,
            Form::Sparse => block.span() == 0,
            _ => block.len() == 0,
        }
    }

    fn hash(&self, block: View<'_>) -> u128 {
        if is_text(block) {
            return xxh3_128(block.text().as_bytes());
        }
        let mut hasher = Xxh3Default::new();
        let mut add = |word: u64| hasher.update(&word.to_le_bytes());
        add(block.len() as u64);
        if block.shape().form == Form::Sparse {
            add(block.span() as u64);
            block.sparse().holes().for_each(|position| add(position as u64));
        } else if self.keeps_capacity {
            add(block.array().capacity() as u64);
        }
        for_each_part(block, |part| self.identity(part).for_each(&mut add));
        hasher.digest128()
    }

    /// A value's slots, with one address for equal constants, and one not-a-number as in a save.
    fn identity(&self, value: View<'_>) -> impl Iterator<Item = u64> {
        let leaves = value.shape().leaves.iter().enumerate();
        leaves.map(move |(offset, &leaf)| {
            let slot = value.slots()[offset];
            match self.shapes[leaf].form {
                Form::Float if f64::from_bits(slot).is_nan() => f64::NAN.to_bits(),
                Form::String | Form::Name | Form::Array | Form::Sparse => {
                    self.representatives.get(&slot).copied().unwrap_or(slot)
                }
                _ => slot,
            }
        })
    }
}

fn is_text(block: View<'_>) -> bool {
    matches!(block.shape().form, Form::String | Form::Name)
}

/// Blocks can stand in for one another only if this is the same.
fn storage_type(block: View<'_>) -> TypeId {
    if is_text(block) { TypeId::STRING } else { block.shape().erased }
}

/// Visits each element, or each key and value.
fn for_each_part<'v>(container: View<'v>, visit: impl FnMut(View<'v>)) {
    if container.shape().form == Form::Sparse {
        container.sparse().iter().flat_map(|(key, value)| std::iter::once(key).chain(value)).for_each(visit);
    } else if container.shape().entry.item_width > 0 {
        container.array().iter().for_each(visit);
    }
}

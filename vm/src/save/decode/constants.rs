//! Finds a constant of the new world that equals a decoded string or container. The saved world shared that constant's
//! storage, so a restored world that kept a copy would need more memory than the saved one did.

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use crate::bytecode::TypeId;
use crate::heap::{Form, Shapes, View};
use crate::save::slots::{BlockRef, WorldBuilder, storage_type};

/// An index of the blocks in a world's texts, struct defaults and templates, which last as long as the world.
pub struct Constants<'a> {
    shapes: &'a Shapes,
    /// Whether arrays differ if their capacities do, as in a snapshot.
    keeps_capacity: bool,
    /// The first block that was found with each type and hash of its contents.
    by_contents: HashMap<(TypeId, u128), BlockRef<'a>>,
    /// Maps each block's address to that of the first block that equals it.
    representatives: HashMap<u64, u64>,
    /// The type and length of each block. Most others differ in these, and need no hashing.
    lengths: HashSet<(TypeId, usize)>,
}

impl<'a> Constants<'a> {
    pub fn new(world: &WorldBuilder<'a>, keeps_capacity: bool) -> Self {
        let mut this = Self {
            shapes: &world.program.shapes,
            keeps_capacity,
            by_contents: HashMap::default(),
            representatives: HashMap::default(),
            lengths: HashSet::default(),
        };
        this.add_all(world.constants());
        this
    }

    /// The constant that equals a string or container. Any blocks inside it must have been replaced by their constants first.
    pub fn find(&self, block: View<'_>) -> Option<BlockRef<'a>> {
        let ty = storage_type(self.shapes, block.ty());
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

    /// Indexes each block after those that it holds, without recursion.
    fn add_all(&mut self, mut pending: Vec<View<'a>>) {
        while let Some(&block) = pending.last() {
            let address: u64 = block.get();
            if self.is_unknown(address) {
                let depth = pending.len();
                self.push_unknown_parts(block, &mut pending);
                if pending.len() > depth {
                    continue;
                }
                let ty = storage_type(self.shapes, block.ty());
                let hash = self.hash(block);
                let first = self.by_contents.entry((ty, hash)).or_insert(BlockRef::of(self.shapes, block)).address();
                self.representatives.insert(address, if self.is_saved_as_empty(block) { 0 } else { first });
                self.lengths.insert((ty, block.len()));
            }
            pending.pop();
        }
    }

    fn is_unknown(&self, address: u64) -> bool {
        address != 0 && !self.representatives.contains_key(&address)
    }

    fn push_unknown_parts(&self, block: View<'a>, pending: &mut Vec<View<'a>>) {
        if is_text(block) || block.shape().entry.owned.is_empty() {
            return;
        }
        for_each_part(block, |part| {
            let shape = part.shape();
            let inner = shape.owned.iter().map(|&slot| part.part(slot as usize, shape.leaves[slot as usize]));
            pending.extend(inner.filter(|inner| self.is_unknown(inner.get())));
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
            for position in block.sparse().holes() {
                add(position as u64);
            }
        } else if self.keeps_capacity {
            add(block.array().capacity() as u64);
        }
        for_each_part(block, |part| self.identity(part).for_each(&mut add));
        hasher.digest128()
    }

    /// A value's slots in canonical form: equal constants have one address, and all NaNs are alike, as in a save.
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

/// Visits each element, or each key and value.
fn for_each_part<'v>(container: View<'v>, visit: impl FnMut(View<'v>)) {
    if container.shape().form == Form::Sparse {
        container.sparse().iter().flat_map(|(key, value)| std::iter::once(key).chain(value)).for_each(visit);
    } else if container.shape().entry.item_width > 0 {
        container.array().iter().for_each(visit);
    }
}

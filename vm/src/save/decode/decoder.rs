//! Decodes the leaves of a value. It never builds a container: it lists one as pending, for `containers` to build.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::constants::Constants;
use crate::bytecode::{Bits, ClassId, FieldId, MethodId, Type, TypeId};
use crate::error::Error;
use crate::heap::Meter;
use crate::save::check;
use crate::save::damage::{damaged, ensure};
use crate::save::image::{Id, Image, Method, Type as SavedType};
use crate::save::migration::{Loss, Migration, MigrationStep, Planner};
use crate::save::options::{MapHandle, RestoreOptions, SnapshotExtras};
use crate::save::resolve::Resolver;
use crate::save::slots::{BlockRef, Row, WorldBuilder};
use crate::save::stream::Stream;
use crate::schema::Schema;
use crate::world::Handle;

/// One way to build one of the image's blocks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct BlockKey {
    /// An index into [`Image::blocks`].
    pub block: usize,
    pub saved: u32,
    pub present: TypeId,
}

pub struct Decoder<'a> {
    pub program: &'a Schema,
    pub world: WorldBuilder<'a>,
    pub image: &'a Image<'a>,
    pub extras: &'a SnapshotExtras,
    pub resolver: Resolver<'a>,
    pub planner: Planner<'a>,
    pub constants: Constants<'a>,
    /// What has been lost since the caller last took these.
    pub losses: BTreeSet<Loss>,
    map_handle: Option<MapHandle<'a>>,
    /// The bytes of each of the image's blocks.
    pub(super) blocks: Vec<&'a [u8]>,
    /// The blocks that have been built, each with what was lost in building it.
    pub(super) built: HashMap<BlockKey, (BlockRef<'a>, BTreeSet<Loss>)>,
    /// The containers that were built without loss, by index and erased type. This lets arrays of different classes share
    /// one block, as they may have in the saved world.
    pub(super) intact: HashMap<(usize, TypeId), BlockRef<'a>>,
    /// A stack of the containers that are yet to be built. Each is below those that it holds.
    pub(super) pending: Vec<BlockKey>,
    /// How many blocks the value that is being read may refer to. A container may hold only earlier ones, which rules out
    /// cycles.
    pub(super) readable_blocks: usize,
    /// The work that hashing and comparing keys may still take. Each shared part is hashed once, so only keys that have
    /// become equal can use it up.
    pub(super) key_work: i64,
}

impl<'a> Decoder<'a> {
    pub fn new(
        world: WorldBuilder<'a>,
        image: &'a Image<'a>,
        extras: &'a SnapshotExtras,
        options: RestoreOptions<'a>,
    ) -> Result<Self, Error> {
        let program = world.program;
        let mut rest = &*image.contents;
        let blocks: Vec<_> = image.blocks.iter().map_while(|block| rest.split_off(..block.size as usize)).collect();
        let resolver = Resolver::new(program, image);
        let widths = check::widths(&image.types)?;
        Ok(Self {
            program,
            image,
            extras,
            planner: Planner::new(&program.code, &image.types, widths, resolver.renamed_types(), options.narrows),
            constants: Constants::new(&world, !extras.capacities.is_empty()),
            resolver,
            losses: BTreeSet::new(),
            map_handle: options.map_handle,
            built: HashMap::default(),
            intact: HashMap::default(),
            pending: Vec::new(),
            readable_blocks: blocks.len(),
            blocks,
            key_work: world.state.budget.per_entry.saturating_add((image.contents.len() * Meter::STEP) as i64),
            world,
        })
    }

    /// Decodes a value into the slots from `first` on. A container that is not built yet is left empty, and becomes pending.
    #[inline]
    pub(super) fn shallow_value(
        &mut self,
        plan: &[MigrationStep],
        stream: &mut Stream<'_>,
        row: &mut Row<'a>,
        first: usize,
    ) -> Result<(), Error> {
        for step in plan {
            let saved = &self.image.types[step.saved as usize];
            let bits = match saved {
                SavedType::Float => stream.take::<f64>()?.to_slot(),
                SavedType::Bool => stream.take::<bool>()?.to_slot(),
                SavedType::Byte => stream.take::<u8>()?.to_slot(),
                SavedType::Int => stream.take::<i32>()?.to_slot(),
                SavedType::Int64 => stream.take::<i64>()?.to_slot(),
                SavedType::Handle { .. } => stream.take()?,
                SavedType::Object | SavedType::Delegate => stream.take::<Id>()?.into(),
                _ => stream.take::<u32>()?.into(),
            };
            let method = if let SavedType::Delegate = saved { stream.take()? } else { 0 };
            match step.migration {
                Migration::Kept => row.set_plain(first + step.slot, bits),
                _ => self.migrate(step, bits, method, row, first + step.slot)?,
            }
        }
        Ok(())
    }

    /// Converts one leaf into the row's slot at `index`. `method` is the second half of a delegate.
    fn migrate(
        &mut self,
        step: &MigrationStep,
        bits: u64,
        method: u64,
        row: &mut Row<'a>,
        index: usize,
    ) -> Result<(), Error> {
        let program = self.program;
        let saved = &self.image.types[step.saved as usize];
        let converted = match (&step.migration, saved) {
            (Migration::ToFloat, _) => Ok(self.float(i64::from_slot(bits))),
            (Migration::ToInteger(range), _) => Ok(self.integer(saved, bits, range)),
            (Migration::Variant(variants), _) => {
                variants.get(bits as usize).ok_or_else(|| damaged("an enum has no such variant"))?.clone()
            }
            (Migration::Handle, SavedType::Handle { name }) if bits != 0 => {
                Ok(self.map_handle.map_or(bits, |map| map(name, bits)))
            }
            (&Migration::Object(base), _) => Ok(self.object(bits, base)),
            (&Migration::Class(base), _) => Ok(self.class(bits, base)?),
            (&Migration::Delegate(ty), _) => {
                let Type::Delegate(params) = &program.code.types[ty] else { return Ok(()) };
                let found = self.method(bits, method, params, None, "a delegate is reset")?;
                row.set_plain(index + 1, found.map_or(0, MethodId::value));
                Ok(if found.is_some() || method == 0 { bits } else { 0 })
            }
            (&Migration::Block(ty), _) => {
                row.set_block(index, self.block(bits as usize, step.saved, ty)?);
                return Ok(());
            }
            (Migration::Lost(loss), _) => Err(loss.clone()),
            (Migration::Kept | Migration::Handle, _) => Ok(bits),
        };
        match converted {
            Ok(bits) => row.set_plain(index, bits),
            Err(loss) => self.lose(loss),
        }
        Ok(())
    }

    fn float(&mut self, integer: i64) -> u64 {
        let float = integer as f64;
        if float as i128 != i128::from(integer) {
            self.lose("a value is rounded, because no `Float` equals it");
        }
        float.to_slot()
    }

    fn integer(&mut self, saved: &SavedType, bits: u64, range: &RangeInclusive<i64>) -> u64 {
        let (whole, is_whole) = match saved {
            SavedType::Float => (f64::from_slot(bits).round() as i128, f64::from_slot(bits).fract() == 0.0),
            _ => (i64::from_slot(bits).into(), true),
        };
        let nearest = whole.clamp((*range.start()).into(), (*range.end()).into());
        if !is_whole || nearest != whole {
            self.lose("a value is rounded, because no integer of its new type equals it");
        }
        (nearest as i64).to_slot()
    }

    fn object(&mut self, handle: Handle, base: ClassId) -> Handle {
        match self.class_of(handle) {
            Some(class) if !self.program.layout.is_a(class, base) => self.wrong_class(class, base),
            _ => handle,
        }
    }

    /// The class of a restored object, if that is alive.
    #[inline]
    pub fn class_of(&self, object: Handle) -> Option<ClassId> {
        self.world.state.objects.get(object).map(|instance| instance.class)
    }

    fn class(&mut self, number: u64, base: ClassId) -> Result<u64, Error> {
        let Some(index) = number.checked_sub(1) else { return Ok(0) };
        let saved = self.image.classes.get(index as usize).ok_or_else(|| damaged("a value names no class"))?;
        Ok(match self.resolver.class(index as u32) {
            Some(class) if self.program.layout.is_a(class, base) => class.value(),
            Some(class) => self.wrong_class(class, base),
            None => {
                self.lose(format!("a value is reset, because `{}` is gone", saved.name));
                0
            }
        })
    }

    /// Records the loss of an object or class that no longer fits its type, and returns the slot for `None`.
    fn wrong_class(&mut self, class: ClassId, base: ClassId) -> u64 {
        let name = |class| &self.program.code.classes[class].name;
        self.lose(format!("a value is reset, because `{}` is no `{}`", name(class), name(base)));
        0
    }

    pub fn lose(&mut self, loss: impl Into<Loss>) {
        self.losses.insert(loss.into());
    }

    /// Resolves the method of a saved delegate. If the method is gone but the object is alive, records a loss whose message
    /// starts with `outcome`.
    pub fn method(
        &mut self,
        object: Handle,
        number: u64,
        params: &[TypeId],
        dispatcher: Option<FieldId>,
        outcome: &str,
    ) -> Result<Option<MethodId>, Error> {
        let Some(index) = number.checked_sub(1) else { return Ok(None) };
        let saved = usize::try_from(index).ok().and_then(|index| self.image.methods.get(index));
        let saved = saved.ok_or_else(|| damaged("a delegate names no event"))?;
        let class = self.class_of(object);
        let found = self.resolver.method(saved, class, params, dispatcher);
        if found.is_none() && class.is_some() {
            self.lose(match saved {
                Method::Declared { name, .. } => format!("{outcome}, because `{name}` is gone or has other pins"),
                Method::WaitFor { path, .. } => format!("{outcome}, because `{path}` no longer waits for it"),
            });
        }
        Ok(found)
    }

    /// The string or container with this number. Returns `None` if it is empty, or has become pending.
    fn block(&mut self, number: usize, saved: u32, present: TypeId) -> Result<Option<BlockRef<'a>>, Error> {
        let types = &self.image.types;
        let is_text = matches!(present, TypeId::STRING | TypeId::NAME);
        let block = number.checked_sub(1);
        if let Some(block) = block {
            let readable = &self.image.blocks[..self.readable_blocks];
            let own = readable.get(block).ok_or_else(|| damaged("a value is missing"))?.ty;
            let fits = if is_text { matches!(types[own as usize], SavedType::String) } else { own == saved };
            ensure(fits, "a value is of another type")?;
        }
        if is_text {
            return self.text(block, matches!(types[saved as usize], SavedType::Name), present == TypeId::NAME);
        }
        let Some(block) = block else { return Ok(None) };
        let key = BlockKey { block, saved, present };
        let Some((built, losses)) = self.built.get(&key) else {
            self.pending.push(key);
            return Ok(None);
        };
        self.losses.extend(losses.iter().cloned());
        Ok(Some(*built))
    }

    /// Builds a string or name from a block, or from the empty value if there is no block.
    fn text(&mut self, block: Option<usize>, was_name: bool, is_name: bool) -> Result<Option<BlockRef<'a>>, Error> {
        /// What the empty name reads as.
        const NONE: &[u8] = b"None";

        let bytes = match block {
            Some(block) => self.blocks[block],
            None if was_name => NONE,
            None => b"",
        };
        if is_name && (bytes.is_empty() || bytes.eq_ignore_ascii_case(NONE)) {
            if bytes != NONE {
                self.lose("a text is changed, because as a `Name` it reads `None`");
            }
            return Ok(None);
        }
        if bytes.is_empty() {
            return Ok(None);
        }
        // Strings and names share their blocks, so neither type is part of the key.
        let key = BlockKey { block: block.unwrap_or(usize::MAX), saved: 0, present: TypeId::STRING };
        if let Some(&(built, _)) = self.built.get(&key) {
            return Ok(Some(built));
        }
        let text = self.world.text(str::from_utf8(bytes).map_err(|_| damaged("a text is not UTF-8"))?)?;
        let constant = self.constants.find(text.view(&self.program.shapes));
        let built = self.world.keep(text, constant);
        self.built.insert(key, (built, BTreeSet::new()));
        Ok(Some(built))
    }
}

//! Reads an image's values into slots, by their plans. Each string and container is built once for each type that it is
//! wanted as, without recursion, and is then shared.

mod constants;
mod containers;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use foldhash::HashMap;

use self::constants::Constants;
use super::image::{Id, Image, Method, Type as SavedType};
use super::migration::{Loss, Migration, MigrationStep, Planner};
use super::resolve::Resolver;
use super::stream::Stream;
use super::{MapHandle, RestoreOptions, SnapshotExtras, check, damaged, ensure};
use crate::bytecode::{Bits, ClassId, FieldId, MethodId, Type, TypeId};
use crate::error::Error;
use crate::heap::{self, Meter, View};
use crate::schema::Schema;
use crate::world::{Handle, State};

/// The place of a block in the image, the type that it was saved as, and the type that it is wanted as.
type BlockKey = (usize, u32, TypeId);

pub struct Decoder<'a> {
    pub program: &'a Schema,
    pub state: &'a mut State,
    pub image: &'a Image<'a>,
    pub extras: &'a SnapshotExtras,
    pub resolver: Resolver<'a>,
    pub planner: Planner<'a>,
    pub constants: Constants<'a>,
    /// What has been lost since the caller last took these.
    pub losses: BTreeSet<Loss>,
    map_handle: Option<MapHandle<'a>>,
    blocks: Vec<&'a [u8]>,
    /// Each holds a count until the decoder is dropped, and has what was lost in building it.
    built: HashMap<BlockKey, (u64, BTreeSet<Loss>)>,
    /// Those that lost nothing, by their places and erased types. Arrays of different classes may be one block.
    intact: HashMap<(usize, TypeId), u64>,
    /// The containers that are yet to be built, each below those that it holds.
    pending: Vec<BlockKey>,
    /// The place of the block that is being read. It may hold only earlier ones, so none holds itself.
    readable_blocks: usize,
    /// The work that hashing and comparing keys may still take. Each shared part is hashed once, so only keys that have
    /// become equal can use it up.
    key_work: i64,
}

impl<'a> Decoder<'a> {
    pub fn new(
        (program, state): (&'a Schema, &'a mut State),
        (image, extras): (&'a Image<'a>, &'a SnapshotExtras),
        options: RestoreOptions<'a>,
    ) -> Result<Self, Error> {
        let planner = Planner::new(&program.code, &image.types, check::widths(&image.types)?, options.narrows);
        let constants = Constants::new(program, state, !extras.capacities.is_empty());
        let (resolver, mut rest) = (Resolver::new(program, image), &*image.contents);
        let blocks: Vec<_> = image.blocks.iter().map_while(|block| rest.split_off(..block.size as usize)).collect();
        let ((losses, built, intact, pending), readable_blocks) = (Default::default(), blocks.len());
        let key_work = state.budget.per_entry.saturating_add((image.contents.len() * Meter::STEP) as i64);
        state.heap.remember_hashes(true);
        Ok(Self {
            program,
            state,
            image,
            extras,
            resolver,
            planner,
            constants,
            losses,
            map_handle: options.map_handle,
            blocks,
            built,
            intact,
            pending,
            readable_blocks,
            key_work,
        })
    }

    /// Writes the parts of a value that are carried over. They hold no counts, and last as long as the decoder.
    #[inline]
    pub fn value(&mut self, plan: &[MigrationStep], stream: &mut Stream<'_>, slots: &mut [u64]) -> Result<(), Error> {
        let start = *stream;
        self.shallow_value(plan, stream, slots)?;
        if !self.pending.is_empty() {
            self.build_pending()?;
            *stream = start;
            self.shallow_value(plan, stream, slots)?;
        }
        Ok(())
    }

    /// Like [`Decoder::value`], but it only leaves pending a container that is not built yet.
    #[inline]
    fn shallow_value(
        &mut self,
        plan: &[MigrationStep],
        stream: &mut Stream<'_>,
        slots: &mut [u64],
    ) -> Result<(), Error> {
        for step in plan {
            let saved = &self.image.types[step.saved as usize];
            let bits = match saved {
                SavedType::Float => stream.take::<f64>()?.to_slot(),
                SavedType::Bool => stream.take::<bool>()?.to_slot(),
                SavedType::Int => stream.take::<i32>()?.to_slot(),
                SavedType::Int64 => stream.take::<i64>()?.to_slot(),
                SavedType::Handle { .. } => stream.take()?,
                SavedType::Object | SavedType::Delegate => stream.take::<Id>()?.into(),
                _ => stream.take::<u32>()?.into(),
            };
            let method = if let SavedType::Delegate = saved { stream.take()? } else { 0 };
            match step.migration {
                Migration::Kept => slots[step.slot] = bits,
                _ => self.convert(step, [bits, method], &mut slots[step.slot..])?,
            }
        }
        Ok(())
    }

    fn convert(&mut self, step: &MigrationStep, [bits, method]: [u64; 2], slots: &mut [u64]) -> Result<(), Error> {
        let (program, saved) = (self.program, &self.image.types[step.saved as usize]);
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
                let found = self.method((bits, method), params, None, "a delegate is reset")?;
                slots[1] = found.map_or(0, MethodId::value);
                Ok(if found.is_some() || method == 0 { bits } else { 0 })
            }
            (&Migration::Block(ty), _) => Ok(self.block(bits as usize, step.saved, ty)?),
            (Migration::Lost(loss), _) => Err(loss.clone()),
            (Migration::Kept | Migration::Handle, _) => Ok(bits),
        };
        match converted {
            Ok(bits) => slots[0] = bits,
            Err(loss) => _ = self.losses.insert(loss),
        }
        Ok(())
    }

    fn float(&mut self, integer: i64) -> u64 {
        let float = integer as f64;
        if float as i128 != i128::from(integer) {
            self.losses.insert("a value is rounded, because no `Float` equals it".into());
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
            self.losses.insert("a value is rounded, because no integer of its new type equals it".into());
        }
        (nearest as i64).to_slot()
    }

    fn object(&mut self, handle: Handle, base: ClassId) -> Handle {
        match self.state.objects.get(handle) {
            Some(instance) if !self.program.layout.is_a(instance.class, base) => self.wrong_class(instance.class, base),
            _ => handle,
        }
    }

    fn class(&mut self, number: u64, base: ClassId) -> Result<u64, Error> {
        let Some(index) = number.checked_sub(1) else { return Ok(0) };
        let saved = self.image.classes.get(index as usize).ok_or_else(|| damaged("a value names no class"))?;
        Ok(match self.resolver.class(index as u32) {
            Some(class) if self.program.layout.is_a(class, base) => class.value(),
            Some(class) => self.wrong_class(class, base),
            None => self.reset(format!("a value is reset, because `{}` is gone", saved.name)),
        })
    }

    fn wrong_class(&mut self, class: ClassId, base: ClassId) -> u64 {
        let name = |class| &self.program.code.classes[class].name;
        self.reset(format!("a value is reset, because `{}` is no `{}`", name(class), name(base)))
    }

    /// Notes a loss, and gives `None`.
    fn reset(&mut self, loss: String) -> u64 {
        self.losses.insert(loss.into());
        0
    }

    /// The method of a saved delegate. If it is gone, and the object is not, that is a loss with this `outcome`.
    pub fn method(
        &mut self,
        (object, number): (Handle, u64),
        params: &[TypeId],
        dispatcher: Option<FieldId>,
        outcome: &str,
    ) -> Result<Option<MethodId>, Error> {
        let Some(index) = number.checked_sub(1) else { return Ok(None) };
        let saved = usize::try_from(index).ok().and_then(|index| self.image.methods.get(index));
        let saved = saved.ok_or_else(|| damaged("a delegate names no event"))?;
        let class = self.state.objects.get(object).map(|instance| instance.class);
        let found = self.resolver.method(saved, class, params, dispatcher);
        if found.is_none() && class.is_some() {
            self.reset(match saved {
                Method::Declared { name, .. } => format!("{outcome}, because `{name}` is gone or has other pins"),
                Method::WaitFor { path, .. } => format!("{outcome}, because `{path}` no longer waits for it"),
            });
        }
        Ok(found)
    }

    /// The string or container with this number; or 0, if that is left pending.
    fn block(&mut self, number: usize, saved: u32, ty: TypeId) -> Result<u64, Error> {
        let (types, is_text) = (&self.image.types, matches!(ty, TypeId::STRING | TypeId::NAME));
        let block = number.checked_sub(1);
        if let Some(block) = block {
            let own =
                self.image.blocks[..self.readable_blocks].get(block).ok_or_else(|| damaged("a value is missing"))?.ty;
            let fits = if is_text { matches!(types[own as usize], SavedType::String) } else { own == saved };
            ensure(fits, "a value is of another type")?;
        }
        if is_text {
            return self.text(block, matches!(types[saved as usize], SavedType::Name), ty == TypeId::NAME);
        }
        let Some(block) = block else { return Ok(0) };
        let Some((slot, losses)) = self.built.get(&(block, saved, ty)) else {
            self.pending.push((block, saved, ty));
            return Ok(0);
        };
        self.losses.extend(losses.iter().cloned());
        Ok(*slot)
    }

    /// A string or name from a block, or an empty one.
    fn text(&mut self, block: Option<usize>, was_name: bool, is_name: bool) -> Result<u64, Error> {
        /// What the empty name reads as.
        const NONE: &[u8] = b"None";

        let bytes = match block {
            Some(block) => self.blocks[block],
            None if was_name => NONE,
            None => b"",
        };
        if is_name && (bytes.is_empty() || bytes.eq_ignore_ascii_case(NONE)) {
            if bytes != NONE {
                self.losses.insert("a text is changed, because as a `Name` it reads `None`".into());
            }
            return Ok(0);
        } else if bytes.is_empty() {
            return Ok(0);
        }
        // Strings and names share their blocks, so neither type is part of the key.
        let wanted = (block.unwrap_or(usize::MAX), 0, TypeId::STRING);
        if let Some(&(slot, _)) = self.built.get(&wanted) {
            return Ok(slot);
        }
        let text = str::from_utf8(bytes).map_err(|_| damaged("a text is not UTF-8"))?;
        let slot = self.state.heap.text(text)?;
        // SAFETY: the string is new.
        let slot = unsafe { self.share_with_constant(TypeId::STRING, slot) };
        self.built.insert(wanted, (slot, BTreeSet::new()));
        Ok(slot)
    }

    /// Exchanges a new block for the constant that equals it, if there is one.
    ///
    /// # Safety
    /// The slot is of this type, and holds a refcount, which the result takes over.
    unsafe fn share_with_constant(&mut self, ty: TypeId, mut slot: u64) -> u64 {
        // SAFETY: by the caller's promise, and the constant is of the same erased type.
        unsafe {
            if let Some(constant) = self.constants.find(View::single(&self.program.shapes, ty, slot)) {
                self.state.heap.replace(&raw mut slot, heap::retain(constant));
            }
        }
        slot
    }
}

impl Drop for Decoder<'_> {
    fn drop(&mut self) {
        self.state.heap.remember_hashes(false);
        // SAFETY: each holds one count, and what was decoded has taken its own.
        self.built.drain().for_each(|(_, (slot, _))| unsafe { self.state.heap.release(slot) });
    }
}

//! Reads an image's values into slots, by their plans. Each string and container is built once for each type that it is
//! wanted as, without recursion, and is then shared.

mod containers;

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::image::{Id, Image, Method, Type as Saved};
use super::matching::Matching;
use super::plan::{Fate, Loss, Planner, Step};
use super::stream::Stream;
use super::{Extras, MapHandle, check, damaged, ensure};
use crate::code::{Bits, ClassId, FieldId, MethodId, Type, TypeId};
use crate::error::Error;
use crate::heap::Meter;
use crate::program::Linked;
use crate::world::{Handle, State};

/// The place of a block in the image, the type that it was saved as, and the type that it is wanted as.
type Wanted = (usize, u32, TypeId);

pub struct Decoder<'a> {
    pub program: &'a Linked,
    pub state: &'a mut State,
    pub image: &'a Image<'a>,
    pub extras: &'a Extras,
    pub matching: Matching<'a>,
    pub planner: Planner<'a>,
    /// What has been lost since the caller last took these.
    pub losses: BTreeSet<Loss>,
    map_handle: Option<MapHandle<'a>>,
    blocks: Vec<&'a [u8]>,
    /// Each holds a count until the decoder is dropped, and has what was lost in building it.
    built: HashMap<Wanted, (u64, BTreeSet<Loss>)>,
    /// The containers that are yet to be built, each below those that it holds.
    pending: Vec<Wanted>,
    /// The place of the block that is being read. It may hold only earlier ones, so none holds itself.
    limit: usize,
    /// The work that hashing and comparing keys may still take. Keys that share their parts can be far larger than the save.
    key_work: i64,
}

impl<'a> Decoder<'a> {
    pub fn new(
        (program, state): (&'a Linked, &'a mut State),
        (image, extras): (&'a Image<'a>, &'a Extras),
        map_handle: Option<MapHandle<'a>>,
    ) -> Result<Self, Error> {
        let planner = Planner::new(&program.code, &image.types, check::widths(&image.types)?);
        let (matching, mut rest) = (Matching::new(program, image), &*image.contents);
        let blocks: Vec<_> = image.blocks.iter().map_while(|block| rest.split_off(..block.size as usize)).collect();
        let ((losses, built, pending), limit) = (Default::default(), blocks.len());
        let key_work = state.budget.each.saturating_add((image.contents.len() * Meter::STEP) as i64);
        Ok(Self {
            program,
            state,
            image,
            extras,
            matching,
            planner,
            losses,
            map_handle,
            blocks,
            built,
            pending,
            limit,
            key_work,
        })
    }

    /// Writes the parts of a value that are carried over. They hold no counts, and last as long as the decoder.
    #[inline]
    pub fn value(&mut self, plan: &[Step], stream: &mut Stream<'_>, slots: &mut [u64]) -> Result<(), Error> {
        let start = *stream;
        self.surface(plan, stream, slots)?;
        if !self.pending.is_empty() {
            self.build_pending()?;
            *stream = start;
            self.surface(plan, stream, slots)?;
        }
        Ok(())
    }

    /// Like [`Decoder::value`], but it only leaves pending a container that is not built yet.
    #[inline]
    fn surface(&mut self, plan: &[Step], stream: &mut Stream<'_>, slots: &mut [u64]) -> Result<(), Error> {
        for step in plan {
            let saved = &self.image.types[step.saved as usize];
            let bits = match saved {
                Saved::Float => stream.take::<f64>()?.to_slot(),
                Saved::Bool => stream.take::<bool>()?.to_slot(),
                Saved::Int => stream.take::<i32>()?.to_slot(),
                Saved::Int64 => stream.take::<i64>()?.to_slot(),
                Saved::Handle { .. } => stream.take()?,
                Saved::Object | Saved::Delegate => stream.take::<Id>()?.into(),
                _ => stream.take::<u32>()?.into(),
            };
            let method = if let Saved::Delegate = saved { stream.take()? } else { 0 };
            match step.fate {
                Fate::Kept => slots[step.slot] = bits,
                _ => self.convert(step, [bits, method], &mut slots[step.slot..])?,
            }
        }
        Ok(())
    }

    fn convert(&mut self, step: &Step, [bits, method]: [u64; 2], slots: &mut [u64]) -> Result<(), Error> {
        let (program, saved) = (self.program, &self.image.types[step.saved as usize]);
        let converted = match (&step.fate, saved) {
            (Fate::ToFloat, _) => Ok((i64::from_slot(bits) as f64).to_slot()),
            (Fate::Variant(variants), _) => {
                variants.get(bits as usize).ok_or_else(|| damaged("an enum has no such variant"))?.clone()
            }
            (Fate::Handle, Saved::Handle { name }) if bits != 0 => {
                Ok(self.map_handle.map_or(bits, |map| map(name, bits)))
            }
            (&Fate::Object(base), _) => Ok(self.object(bits, base)),
            (&Fate::Class(base), _) => Ok(self.class(bits, base)?),
            (&Fate::Delegate(ty), _) => {
                let Type::Delegate(params) = &program.code.types[ty] else { return Ok(()) };
                let found = self.method((bits, method), params, None, "a delegate is reset")?;
                slots[1] = found.map_or(0, MethodId::value);
                Ok(if found.is_some() || method == 0 { bits } else { 0 })
            }
            (&Fate::Block(ty), _) => Ok(self.block(bits as usize, step.saved, ty)?),
            (Fate::Lost(loss), _) => Err(loss.clone()),
            (Fate::Kept | Fate::Handle, _) => Ok(bits),
        };
        match converted {
            Ok(bits) => slots[0] = bits,
            Err(loss) => _ = self.losses.insert(loss),
        }
        Ok(())
    }

    fn object(&mut self, handle: Handle, base: ClassId) -> Handle {
        match self.state.objects.get(handle) {
            Some(instance) if !self.program.layout.is_a(instance.class, base) => self.misfit(instance.class, base),
            _ => handle,
        }
    }

    fn class(&mut self, number: u64, base: ClassId) -> Result<u64, Error> {
        let Some(index) = number.checked_sub(1) else { return Ok(0) };
        let saved = self.image.classes.get(index as usize).ok_or_else(|| damaged("a value names no class"))?;
        Ok(match self.matching.class(index as u32) {
            Some(class) if self.program.layout.is_a(class, base) => class.value(),
            Some(class) => self.misfit(class, base),
            None => self.reset(format!("a value is reset, because `{}` is gone", saved.name)),
        })
    }

    fn misfit(&mut self, class: ClassId, base: ClassId) -> u64 {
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
        let found = self.matching.method(saved, class, params, dispatcher);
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
        // The empty name reads as `None`, and as a string it keeps that text.
        if number == 0 && !(ty == TypeId::STRING && matches!(types[saved as usize], Saved::Name)) {
            return Ok(0);
        }
        let wanted = (number.wrapping_sub(1), saved, ty);
        if let Some(block) = number.checked_sub(1) {
            let own = self.image.blocks[..self.limit].get(block).ok_or_else(|| damaged("a value is missing"))?.ty;
            let fits = if is_text { matches!(types[own as usize], Saved::String) } else { own == saved };
            ensure(fits, "a value is of another type")?;
        }
        if let Some((slot, losses)) = self.built.get(&wanted) {
            self.losses.extend(losses.iter().cloned());
            return Ok(*slot);
        } else if !is_text {
            self.pending.push(wanted);
            return Ok(0);
        }
        let text = self.blocks.get(wanted.0).map_or(Ok("None"), |bytes| str::from_utf8(bytes));
        let (text, heap) = (text.map_err(|_| damaged("a text is not UTF-8"))?, &mut self.state.heap);
        let slot = if ty == TypeId::NAME { heap.name(text) } else { heap.text(text) }?;
        self.built.insert(wanted, (slot, BTreeSet::new()));
        Ok(slot)
    }
}

impl Drop for Decoder<'_> {
    fn drop(&mut self) {
        // SAFETY: each holds one count, and what was decoded has taken its own.
        self.built.drain().for_each(|(_, (slot, _))| unsafe { self.state.heap.release(slot) });
    }
}

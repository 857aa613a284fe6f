//! Follows places, and runs the ops that read and write them.

use crate::bytecode::{Bits, FieldId, IfMissing, Kind, Place, Root, SiteId, Slot, Step, TypeId};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::fault::Stop;
use crate::heap::{self, ArrayMut, Block, Packing, SparseMut, View};
use crate::layout::COLUMN;

/// Where a value's slots are. It is good until anything changes the containers on the way to it.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Address {
    pub at: *mut u8,
    /// Slots from one of the value's slots to the next.
    stride: usize,
    packing: Packing,
}

impl Address {
    #[inline(always)]
    pub fn of(slot: *const u64, stride: usize) -> Self {
        Self { at: slot.cast_mut().cast(), stride, packing: Packing::Slots }
    }

    #[inline(always)]
    pub fn slot(self, index: usize) -> *mut u64 {
        self.at.cast::<u64>().wrapping_add(index * self.stride)
    }

    /// Of the value that starts so many slots in.
    #[inline(always)]
    pub fn skip(self, slots: usize) -> Self {
        Self { at: self.slot(slots).cast(), ..self }
    }

    /// What a `Ref` slot holds: an address, whose lowest bit says that it is in columns. Zero is a missing place.
    #[inline(always)]
    pub fn to_alias(self) -> u64 {
        self.at.expose_provenance() as u64 | u64::from(self.stride != 1)
    }

    #[inline(always)]
    pub fn of_alias(alias: u64) -> Option<Self> {
        let slot = std::ptr::with_exposed_provenance(alias as usize & !1);
        (alias != 0).then_some(Self::of(slot, if alias & 1 == 0 { 1 } else { COLUMN }))
    }
}

/// Why a place is not there.
#[derive(Clone, Copy)]
enum Missing {
    Object(FieldId),
    Alias,
    Index { index: i64, len: usize },
    Key { ty: TypeId, key: *const u64 },
}

/// What is to be done at the end of a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum Intent {
    Read,
    /// Every container on the way is made unshared.
    Change,
    /// Likewise, and missing keys are added.
    Create,
    /// Finds out, changing nothing, whether `Create` would get to the end.
    Rehearse,
}

impl Machine<'_> {
    #[inline]
    pub(in crate::engine) unsafe fn load(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        dst: &[Slot],
        found: Option<Slot>,
    ) -> Result<(), Stop> {
        let address = self.reach(decoded, inputs, place, Intent::Read)?;
        let from = address.unwrap_or_else(|| Address::of(self.state.heap.default_of(place.ty).as_ptr(), 1));
        // A destination may be the last owner of the container that is being read.
        let root = match place.root {
            Root::Slot(_) | Root::Ref(..) if decoded.kind != Kind::Plain => {
                self.root(inputs, place.root).map_or(0, |root| heap::retain(*root.slot(0)))
            }
            _ => 0,
        };
        for (index, (&slot, &kind)) in dst.iter().zip(self.program.code.types.kinds(place.ty)).enumerate() {
            self.assign(self.slot(slot), kind, from.packing.read(from.slot(index).cast()));
        }
        self.state.heap.release(root);
        if let Some(found) = found {
            *self.slot(found) = address.is_some().to_slot();
        }
        Ok(())
    }

    /// The value is the last `width` inputs.
    #[inline]
    pub(in crate::engine) unsafe fn store(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        width: usize,
        missing: IfMissing,
    ) -> Result<(), Stop> {
        let address = match missing {
            IfMissing::Warn => self.reach(decoded, inputs, place, Intent::Create)?,
            IfMissing::Skip => self.follow(decoded, inputs, place, Intent::Change)?.ok(),
        };
        let Some(to) = address else { return Ok(()) };
        let kinds = self.program.code.types.kinds(place.ty);
        for (index, (&value, &kind)) in inputs[inputs.len() - width..].iter().zip(kinds).enumerate() {
            match kind {
                Kind::Plain => to.packing.write(to.slot(index).cast(), value),
                _ => self.assign(to.slot(index), kind, value),
            }
        }
        Ok(())
    }

    pub(in crate::engine) unsafe fn length(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
    ) -> Result<u64, Stop> {
        let address = self.reach(decoded, inputs, place, Intent::Read)?;
        Ok(address.map_or(0, |address| View::new(&self.program.shapes, place.ty, address.slot(0)).len() as u64))
    }

    pub(in crate::engine) unsafe fn alias(&self, inputs: &[u64], place: &Place) -> u64 {
        self.root(inputs, place.root).map_or(0, Address::to_alias)
    }

    /// Follows a place, and warns if it is missing.
    #[inline(always)]
    pub(in crate::engine) unsafe fn reach(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        intent: Intent,
    ) -> Result<Option<Address>, Stop> {
        match self.follow(decoded, inputs, place, intent)? {
            Ok(address) => Ok(Some(address)),
            Err(missing) => self.warn_of(decoded, inputs, place, missing, intent).map(|()| None),
        }
    }

    /// Likewise, in silence.
    pub(in crate::engine) unsafe fn find(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        intent: Intent,
    ) -> Result<Option<Address>, Stop> {
        Ok(self.follow(decoded, inputs, place, intent)?.ok())
    }

    pub(in crate::engine) unsafe fn find_root(&self, inputs: &[u64], root: Root) -> Option<Address> {
        self.root(inputs, root).ok()
    }

    #[inline(always)]
    unsafe fn follow(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        intent: Intent,
    ) -> Result<Result<Address, Missing>, Stop> {
        let root = self.root(inputs, place.root);
        let (Ok(root), Kind::Owned(ty), [_, rest @ ..]) = (root, decoded.kind, &*place.steps) else { return Ok(root) };
        let inputs = inputs.as_ptr().add(usize::from(matches!(place.root, Root::Object(..))));
        // A write that is skipped must leave no new key behind.
        if intent == Intent::Create
            && !rest.is_empty()
            && place.steps.iter().any(|step| matches!(step, Step::Key { .. }))
            && let Err(missing) = self.rehearse(root, ty, &place.steps, inputs)?
        {
            return Ok(Err(missing));
        }
        self.descend(root, ty, &place.steps, inputs, intent)
    }

    #[inline(never)]
    unsafe fn rehearse(
        &mut self,
        root: Address,
        ty: TypeId,
        steps: &[Step],
        inputs: *const u64,
    ) -> Result<Result<Address, Missing>, Stop> {
        self.descend(root, ty, steps, inputs, Intent::Rehearse)
    }

    #[inline(always)]
    unsafe fn root(&self, inputs: &[u64], root: Root) -> Result<Address, Missing> {
        let layout = &self.program.layout;
        let (instance, var) = match root {
            Root::Slot(slot) => return Ok(Address::of(self.slot(slot), 1)),
            Root::Ref(slot, offset) => {
                return Ok(Address::of_alias(*self.slot(slot)).ok_or(Missing::Alias)?.skip(offset as usize));
            }
            Root::Var(var) => (self.at.this, var),
            Root::Object(_, var) => {
                let class = self.program.code.fields[var.field].class;
                let instance =
                    self.state.objects.get(inputs[0]).filter(|instance| layout.descends(instance.class, class));
                (instance.ok_or(Missing::Object(var.field))?.vars.as_ptr(), var)
            }
        };
        Ok(Address::of(instance.add(layout.offset(var)), layout.stride(var.field)))
    }

    /// Takes the steps from a container of type `ty`. Their indices and keys are at `inputs`.
    #[inline(always)]
    unsafe fn descend(
        &mut self,
        mut address: Address,
        mut ty: TypeId,
        steps: &[Step],
        mut inputs: *const u64,
        intent: Intent,
    ) -> Result<Result<Address, Missing>, Stop> {
        let shapes = &*self.program.shapes;
        for step in steps {
            let (container, entry) = (address.slot(0), &shapes[ty].entry);
            let (element, offset, width) = match *step {
                Step::Index { offset, .. } => (self.element(container, ty, *inputs, intent)?, offset, 1),
                Step::Key { ref key, offset } => (self.value(container, ty, inputs, intent)?, offset, key.len()),
            };
            let Ok(element) = element else { return Ok(element) };
            address = element.skip(offset as usize);
            ty = shapes[entry.value.unwrap_or(entry.item)].leaves.get(offset as usize).copied().unwrap_or(ty);
            inputs = inputs.add(width);
        }
        Ok(Ok(address))
    }

    #[inline(always)]
    unsafe fn element(
        &mut self,
        array: *mut u64,
        ty: TypeId,
        index: u64,
        intent: Intent,
    ) -> Result<Result<Address, Missing>, Stop> {
        let (shapes, len) = (&*self.program.shapes, heap::len(*array));
        let Some(block) = Block::of(*array).filter(|_| index < len as u64) else {
            return Ok(Err(Missing::Index { index: i64::from_slot(index), len }));
        };
        let entry = &shapes[ty].entry;
        let at = match intent {
            Intent::Read | Intent::Rehearse => block.data::<u8>().add(index as usize * entry.size),
            _ => ArrayMut::new(&mut self.state.heap, shapes, ty, &mut *array).element(index as usize)?,
        };
        Ok(Ok(Address { at, stride: 1, packing: entry.packing }))
    }

    #[inline(never)]
    unsafe fn value(
        &mut self,
        map: *mut u64,
        ty: TypeId,
        key: *const u64,
        intent: Intent,
    ) -> Result<Result<Address, Missing>, Stop> {
        let (shapes, heap) = (&*self.program.shapes, &mut self.state.heap);
        let entry = &shapes[ty].entry;
        let (key_view, value_ty) = (View::new(shapes, entry.item, key), entry.value.unwrap_or(entry.item));
        if intent == Intent::Create {
            let (value, is_new) = SparseMut::new(heap, shapes, ty, &mut *map).find_or_add(key_view)?;
            if is_new {
                heap.meter.charge(entry.weight);
                let default = heap.default_of(value_ty);
                value.copy_from_nonoverlapping(default.as_ptr(), default.len());
                heap::retain_at(value, &shapes[value_ty].owned);
            }
            return Ok(Ok(Address::of(value, 1)));
        }
        let entries = View::single(shapes, ty, *map).sparse();
        let value = match (heap.find(entries, key_view)?, intent) {
            (Some(position), Intent::Change) => SparseMut::new(heap, shapes, ty, &mut *map).value_at(position)?,
            (Some(position), _) => entries.value_slots(position),
            (None, Intent::Rehearse) => heap.default_of(value_ty).as_ptr(),
            (None, _) => return Ok(Err(Missing::Key { ty: entry.item, key })),
        };
        Ok(Ok(Address::of(value, 1)))
    }

    #[cold]
    unsafe fn warn_of(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        missing: Missing,
        intent: Intent,
    ) -> Result<(), Stop> {
        let verb = if intent == Intent::Read { "read" } else { "change" };
        let message = match missing {
            Missing::Object(field) => format!("cannot {verb} `{}` of None", self.program.code.fields[field].name),
            Missing::Alias => format!("cannot {verb} a variable of None"),
            Missing::Index { index, len } => format!("index {index} is out of range for an array of length {len}"),
            Missing::Key { ty, key } => {
                let text = self.state.preview(self.program, &[View::new(&self.program.shapes, ty, key)], 200);
                format!("the map has no key `{}`", text.escape_debug())
            }
        };
        let origin = self.origin_of_missing(decoded, inputs, place, intent)?;
        self.warn_at(origin, message)
    }

    /// The node that wired the first part of a place which is missing, if other nodes than the op's had a part in it.
    unsafe fn origin_of_missing(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        intent: Intent,
    ) -> Result<Option<SiteId>, Stop> {
        let code = &self.program.code;
        let origins = &code.sites[code.functions[decoded.function].sites[decoded.label]].origins;
        let intent = if intent == Intent::Create { Intent::Rehearse } else { Intent::Read };
        for (taken, &origin) in origins.iter().enumerate().take(place.steps.len() + 1) {
            let start = Place { steps: place.steps[..taken].to_vec(), ..*place };
            if self.follow(decoded, inputs, &start, intent)?.is_err() {
                return Ok(Some(origin));
            }
        }
        Ok(None)
    }
}

//! Resolves places to addresses, and runs the ops that read and write them.
//!
//! An op's inputs start with those of its place: the object at its root, if any, and then each step's index or key.
#![allow(unsafe_code)]

use super::address::Address;
use crate::bytecode::{Bits, FieldId, IfMissing, Kind, Place, Root, SiteId, Slot, Step, TypeId};
use crate::engine::executable::DecodedOp;
use crate::engine::machine::Machine;
use crate::fault::Stop;
use crate::heap::{self, ArrayMut, Bindings, Block, SparseMut, View};
use crate::world::Objects;

/// Why a place is not there.
#[derive(Clone, Copy)]
enum Missing {
    Object(FieldId),
    Alias,
    Index { index: i64, len: usize },
    Key { ty: TypeId, key: *const u64 },
}

/// A place's address, or why it is missing. The outer error is a fault on the way to it.
type Resolved = Result<Result<Address, Missing>, Stop>;

/// What is to be done at the end of a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum Intent {
    Read,
    /// Every container on the way is made unshared.
    Change,
    /// Every container on the way is made unshared, and missing keys are added.
    Create,
    /// Finds out, changing nothing, whether `Create` would get to the end.
    DryRun,
}

impl Machine<'_> {
    /// Runs `Load`. A missing place gives its type's default.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline]
    pub(in crate::engine) unsafe fn load(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        dst: &[Slot],
        found: Option<Slot>,
    ) -> Result<(), Stop> {
        // SAFETY: the place is the current op's.
        let address = unsafe { self.resolve_or_warn(decoded, inputs, place, Intent::Read) }?;
        let from = address.unwrap_or_else(|| Address::of(self.state.heap.default_of(place.ty).as_ptr(), 1));
        // A destination may be the last owner of the container that is being read, so keep that alive.
        let root = match place.root {
            // SAFETY: the root is the current op's, and its kind says that it is owned.
            Root::Slot(_) | Root::Ref(..) if decoded.kind != Kind::Plain => unsafe {
                self.root(inputs, place.root).map_or(0, |root| heap::retain(*root.slot(0)))
            },
            _ => 0,
        };
        for (index, (&slot, &kind)) in dst.iter().zip(self.program.code.types.kinds(place.ty)).enumerate() {
            // SAFETY: `from` and `dst` both have the slots of the place's type, and the root keeps `from` alive.
            unsafe { self.assign_slot(slot, kind, from.packing.read(from.slot(index).cast())) };
        }
        // SAFETY: this is zero, or the reference that was taken above.
        unsafe { self.state.heap.release(root) };
        if let Some(found) = found {
            // SAFETY: `found` is a plain slot of the current op.
            unsafe { *self.plain_slot(found) = address.is_some().to_slot() };
        }
        Ok(())
    }

    /// Runs `Store`. The value is the last `width` inputs.
    ///
    /// # Safety
    /// The arguments must be of the current op.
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
            // SAFETY: the place is the current op's.
            IfMissing::Warn => unsafe { self.resolve_or_warn(decoded, inputs, place, Intent::Create) }?,
            // SAFETY: the place is the current op's.
            IfMissing::Skip => unsafe { self.resolve(decoded, inputs, place, Intent::Change) }?.ok(),
        };
        let Some(to) = address else { return Ok(()) };
        let kinds = self.program.code.types.kinds(place.ty);
        for (index, (&value, &kind)) in inputs[inputs.len() - width..].iter().zip(kinds).enumerate() {
            match kind {
                // SAFETY: `to` is unshared, and has the slots of the place's type.
                Kind::Plain => unsafe { to.packing.write(to.slot(index).cast(), value) },
                // SAFETY: `to` is unshared, and the verifier has matched the value's kinds to it. Owned slots are not packed.
                _ => unsafe { self.assign(to.slot(index), kind, value) },
            }
        }
        Ok(())
    }

    /// The length of the string or container at a place, or 0 if the place is missing.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn length(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
    ) -> Result<u64, Stop> {
        // SAFETY: the place is the current op's.
        let Some(address) = unsafe { self.resolve_or_warn(decoded, inputs, place, Intent::Read) }? else {
            return Ok(0);
        };
        // SAFETY: the address holds a live value of the place's type.
        Ok(unsafe { View::new(&self.program.shapes, place.ty, address.slot(0)) }.len() as u64)
    }

    /// The bindings of the dispatcher at a place, to be changed, and the objects that they name. Warns if it is missing.
    ///
    /// # Safety
    /// The arguments must be of the current op, and the place must be a dispatcher.
    pub(in crate::engine) unsafe fn dispatcher(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
    ) -> Result<Option<(Bindings<'_>, &Objects)>, Stop> {
        // SAFETY: the place is the current op's.
        let Some(address) = unsafe { self.resolve_or_warn(decoded, inputs, place, Intent::Change) }? else {
            return Ok(None);
        };
        let slots = [address.slot(0), address.slot(1)];
        // SAFETY: these are the dispatcher's two slots, and the result keeps the whole machine borrowed.
        let bindings = unsafe { Bindings::new(&mut self.state.heap, &self.program.shapes, place.ty, slots) };
        Ok(Some((bindings, &self.state.objects)))
    }

    /// The bits of a `Ref` slot that points at a place with no steps.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn alias(&self, inputs: &[u64], place: &Place) -> u64 {
        // SAFETY: the root is the current op's.
        unsafe { self.root(inputs, place.root) }.map_or(0, Address::to_alias)
    }

    /// Resolves a place, and warns if it is missing.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    #[inline(always)]
    pub(in crate::engine) unsafe fn resolve_or_warn(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        intent: Intent,
    ) -> Result<Option<Address>, Stop> {
        // SAFETY: the place is the current op's.
        match unsafe { self.resolve(decoded, inputs, place, intent) }? {
            Ok(address) => Ok(Some(address)),
            // SAFETY: `missing` came from resolving this very place.
            Err(missing) => unsafe { self.warn_of_missing(decoded, inputs, place, missing, intent) }.map(|()| None),
        }
    }

    /// Resolves a place, with no warning if it is missing.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn try_resolve(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        intent: Intent,
    ) -> Result<Option<Address>, Stop> {
        // SAFETY: the place is the current op's.
        Ok(unsafe { self.resolve(decoded, inputs, place, intent) }?.ok())
    }

    /// Resolves only the root of a place, with no warning if it is missing.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    pub(in crate::engine) unsafe fn try_resolve_root(&self, inputs: &[u64], root: Root) -> Option<Address> {
        // SAFETY: the root is the current op's.
        unsafe { self.root(inputs, root) }.ok()
    }

    /// # Safety
    /// The arguments must be of the current op, though `place` may lack its last steps.
    #[inline(always)]
    unsafe fn resolve(&mut self, decoded: &DecodedOp, inputs: &[u64], place: &Place, intent: Intent) -> Resolved {
        // SAFETY: the root is the current op's.
        let root = unsafe { self.root(inputs, place.root) };
        // With no root, or no steps from a container, there is nothing more to do.
        let (Ok(root), Kind::Owned(ty), [_, rest @ ..]) = (root, decoded.kind, &*place.steps) else { return Ok(root) };
        // SAFETY: an object at the root is the first input.
        let inputs = unsafe { inputs.as_ptr().add(usize::from(matches!(place.root, Root::Object(..)))) };
        // A write that is skipped must leave no new key behind.
        let may_add_key_then_fail = intent == Intent::Create
            && !rest.is_empty()
            && place.steps.iter().any(|step| matches!(step, Step::Key { .. }));
        if may_add_key_then_fail {
            // SAFETY: the root holds a `ty`, from which the steps are verified, and their inputs follow the root's.
            if let Err(missing) = unsafe { self.dry_run(root, ty, &place.steps, inputs) }? {
                return Ok(Err(missing));
            }
        }
        // SAFETY: the root holds a `ty`, from which the steps are verified, and their inputs follow the root's.
        unsafe { self.descend(root, ty, &place.steps, inputs, intent) }
    }

    /// # Safety
    /// As for [`Machine::descend`].
    #[inline(never)]
    unsafe fn dry_run(&mut self, root: Address, ty: TypeId, steps: &[Step], inputs: *const u64) -> Resolved {
        // SAFETY: the caller's promise is the same.
        unsafe { self.descend(root, ty, steps, inputs, Intent::DryRun) }
    }

    /// # Safety
    /// The arguments must be of the current op.
    #[inline(always)]
    unsafe fn root(&self, inputs: &[u64], root: Root) -> Result<Address, Missing> {
        let layout = &self.program.layout;
        let (instance, var) = match root {
            // SAFETY: the slot is the current op's.
            Root::Slot(slot) => return Ok(Address::of(unsafe { self.registers().frame.value(slot.0 as usize) }, 1)),
            Root::Ref(slot, offset) => {
                // SAFETY: the slot is the current op's.
                let alias = unsafe { *self.plain_slot(slot) };
                return Ok(Address::of_alias(alias).ok_or(Missing::Alias)?.skip(offset as usize));
            }
            Root::Var(var) => {
                debug_assert!({
                    let class = self.program.executable.functions[self.decoded().function].class;
                    layout.descends(class, self.program.code.fields[var.field].class)
                });
                (self.at.this, var)
            }
            Root::Object(_, var) => {
                let class = self.program.code.fields[var.field].class;
                (self.vars_of(inputs[0], class).ok_or(Missing::Object(var.field))?, var)
            }
        };
        // SAFETY: the instance has the field. The verifier proves that for Self, and it was checked above for any other object.
        Ok(Address::of(unsafe { instance.add(layout.offset(var)) }, layout.stride(var.field)))
    }

    /// Takes the steps of a place, from its root.
    ///
    /// # Safety
    /// `address` must hold a container of type `ty`, from which the steps are verified. Their indices and keys must be at `inputs`.
    #[inline(always)]
    unsafe fn descend(
        &mut self,
        mut address: Address,
        mut ty: TypeId,
        steps: &[Step],
        mut inputs: *const u64,
        intent: Intent,
    ) -> Resolved {
        let shapes = &*self.program.shapes;
        for step in steps {
            let container = address.slot(0);
            let entry = &shapes[ty].entry;
            let (element, offset, width) = match *step {
                Step::Index { offset, .. } => {
                    // SAFETY: the verifier allows an index only into an array, and the next input is that index.
                    (unsafe { self.array_element(container, ty, *inputs, intent) }?, offset, 1)
                }
                Step::Key { ref key, offset } => {
                    // SAFETY: the verifier allows a key only into a map, and the next inputs are that key.
                    (unsafe { self.map_value(container, ty, inputs, intent) }?, offset, key.len())
                }
            };
            let Ok(element) = element else { return Ok(element) };
            address = element.skip(offset as usize);
            let element_shape = &shapes[entry.value.unwrap_or(entry.item)];
            ty = element_shape.leaves.get(offset as usize).copied().unwrap_or(ty);
            // SAFETY: this step's index or key takes `width` of the inputs.
            inputs = unsafe { inputs.add(width) };
        }
        Ok(Ok(address))
    }

    /// # Safety
    /// `array` must be a slot that holds an array of type `ty`. Unless `intent` only reads, it must be writable.
    #[inline(always)]
    unsafe fn array_element(&mut self, array: *mut u64, ty: TypeId, index: u64, intent: Intent) -> Resolved {
        let shapes = &*self.program.shapes;
        // SAFETY: the slot is readable.
        let value = unsafe { *array };
        // SAFETY: the slot holds a live array.
        let len = unsafe { heap::len(value) };
        let Some(block) = Block::of(value).filter(|_| index < len as u64) else {
            return Ok(Err(Missing::Index { index: i64::from_slot(index), len }));
        };
        let entry = &shapes[ty].entry;
        let at = match intent {
            // SAFETY: the index is below the length.
            Intent::Read | Intent::DryRun => unsafe { block.data::<u8>().add(index as usize * entry.size) },
            // SAFETY: the slot is writable and holds a `ty`, and the index is below the length.
            _ => unsafe { ArrayMut::new(&mut self.state.heap, shapes, ty, &mut *array).element(index as usize) }?,
        };
        Ok(Ok(Address::packed(at, entry.packing)))
    }

    /// # Safety
    /// `map` must be a slot that holds a map of type `ty`, and `key` the slots of one of its keys. Unless `intent` only reads,
    /// `map` must be writable.
    #[inline(never)]
    unsafe fn map_value(&mut self, map: *mut u64, ty: TypeId, key: *const u64, intent: Intent) -> Resolved {
        let shapes = &*self.program.shapes;
        let heap = &mut self.state.heap;
        let entry = &shapes[ty].entry;
        // SAFETY: the caller promises a value of the key's type.
        let key_view = unsafe { View::new(shapes, entry.item, key) };
        let value_ty = entry.value.unwrap_or(entry.item);
        if intent == Intent::Create {
            // SAFETY: the slot is writable and holds a `ty`. The value of a new entry is filled in below.
            let (value, is_new) = unsafe { SparseMut::new(heap, shapes, ty, &mut *map).find_or_add(key_view) }?;
            if is_new {
                heap.meter.charge(entry.weight);
                let default = heap.default_of(value_ty);
                // SAFETY: the new entry has room for a value of this type, and gets references of its own.
                unsafe {
                    value.copy_from_nonoverlapping(default.as_ptr(), default.len());
                    heap::retain_at(value, &shapes[value_ty].owned);
                }
            }
            return Ok(Ok(Address::of(value, 1)));
        }
        // SAFETY: the slot holds a live `ty`.
        let entries = unsafe { View::single(shapes, ty, *map) }.sparse();
        let value = match (heap.find(entries, key_view)?, intent) {
            (Some(position), Intent::Change) => {
                // SAFETY: the slot is writable and holds a `ty`, in which the position was just found.
                unsafe { SparseMut::new(heap, shapes, ty, &mut *map).value_at(position) }?
            }
            (Some(position), _) => entries.value_slots(position),
            (None, Intent::DryRun) => heap.default_of(value_ty).as_ptr(),
            (None, _) => return Ok(Err(Missing::Key { ty: entry.item, key })),
        };
        Ok(Ok(Address::of(value, 1)))
    }

    /// # Safety
    /// The arguments must be of the current op, and `missing` must come from resolving its place.
    #[cold]
    unsafe fn warn_of_missing(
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
                // SAFETY: `key` points at a key of this type among the op's inputs.
                let key = unsafe { View::new(&self.program.shapes, ty, key) };
                let text = self.state.preview(self.program, &[key], 200);
                format!("the map has no key `{}`", text.escape_debug())
            }
        };
        // SAFETY: the place is the current op's.
        let origin = unsafe { self.origin_of_missing(decoded, inputs, place, intent) }?;
        self.warn_at(origin, message)
    }

    /// The node to blame for a missing place: the one that supplied its first missing part. Returns `None` if the op's own node
    /// supplied the whole place.
    ///
    /// # Safety
    /// The arguments must be of the current op.
    unsafe fn origin_of_missing(
        &mut self,
        decoded: &DecodedOp,
        inputs: &[u64],
        place: &Place,
        intent: Intent,
    ) -> Result<Option<SiteId>, Stop> {
        let code = &self.program.code;
        let origins = &code.sites[code.functions[decoded.function].sites[decoded.label]].origins;
        let intent = if intent == Intent::Create { Intent::DryRun } else { Intent::Read };
        for (taken, &origin) in origins.iter().enumerate().take(place.steps.len() + 1) {
            let prefix = Place { steps: place.steps[..taken].into(), ..*place };
            // SAFETY: this is the current op's place, less its last steps.
            if unsafe { self.resolve(decoded, inputs, &prefix, intent) }?.is_err() {
                return Ok(Some(origin));
            }
        }
        Ok(None)
    }
}

//! The table from handles to instances. Which handle the next object gets is part of a world's state: a save keeps it,
//! so that the handles a host holds stay good, and a restored world hands out the same ones as the first.

use std::ptr::NonNull;

use super::prefetch::prefetch;
use crate::bytecode::ClassId;

/// A table entry's generation in the high half, and its index in the low. No generation is zero, so zero is `None`.
pub type Handle = u64;

/// An object's entry in the table. Only `world` can change one, and it never changes `vars`, `class` or `lane_id`.
#[derive(Clone, Copy)]
pub struct Instance {
    /// The address of its first slot, which is stable until the instance is freed.
    pub vars: NonNull<u64>,
    /// Its position in the order in which the world made all its objects.
    pub serial: u64,
    /// Its position among the objects of its class, for its display name.
    pub number: u64,
    pub generation: u32,
    pub class: ClassId,
    /// If its class is stored in columns: its block's index times [`LANES`](crate::layout::LANES), plus its lane.
    pub lane_id: u32,
    pub life: Life,
    pub tick_enabled: bool,
    /// Whether it is in the tick list, or queued to join it.
    pub in_tick_list: bool,
    /// The collector's mark bit.
    pub marked: bool,
}

/// The stages of an object's life. Those in which handles reach it come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Life {
    Alive,
    /// The host has made it, and has yet to finish its spawn. It does not tick.
    Deferred,
    /// In `BeginPlay`.
    Beginning,
    /// In `BeginPlay`, and to be destroyed when that returns.
    PendingDestroy,
    /// In `EndPlay`.
    Ending,
    /// Handles to it read as `None`, but a chain may still be running on it.
    Dead,
    /// The entry holds no instance.
    Vacant,
}

impl Instance {
    /// Whether it has a place in the tick list, if its class has a `Tick`.
    #[inline]
    pub fn wants_ticks(&self) -> bool {
        self.tick_enabled && self.life != Life::Deferred
    }
}

pub const VACANT: Instance = Instance {
    vars: NonNull::dangling(),
    serial: 0,
    number: 0,
    generation: 0,
    class: ClassId::OBJECT,
    lane_id: 0,
    life: Life::Vacant,
    tick_enabled: false,
    in_tick_list: false,
    marked: false,
};

const GENERATION: Handle = 1 << 32;

#[derive(Default)]
pub struct Instances {
    entries: Vec<Instance>,
    /// The free list: a stack of the next handle of each vacant entry. An entry whose generation has wrapped to zero
    /// stays at the bottom, and is never used again.
    vacant: Vec<Handle>,
    len: usize,
}

impl Instances {
    /// A table of vacant entries with an empty free list, for a restore to fill by [`Instances::offer`].
    pub fn closed(entries: usize) -> Self {
        Self { entries: vec![VACANT; entries], ..Self::default() }
    }

    /// The instance, unless its life is at a later stage than `until`.
    #[inline(always)]
    pub fn get(&self, handle: Handle, until: Life) -> Option<&Instance> {
        self.entries.get(index(handle)).filter(|entry| entry.generation == generation(handle) && entry.life <= until)
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, handle: Handle, until: Life) -> Option<&mut Instance> {
        let entry = self.entries.get_mut(index(handle));
        entry.filter(|entry| entry.generation == generation(handle) && entry.life <= until)
    }

    /// Starts to bring a handle's entry into the cache.
    #[inline(always)]
    pub(super) fn prefetch(&self, handle: Handle) {
        if let Some(entry) = self.entries.get(index(handle)) {
            prefetch(&entry.vars);
            prefetch(&entry.life);
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = (Handle, &Instance)> {
        let entries = self.entries.iter().enumerate().filter(|(_, entry)| entry.life != Life::Vacant);
        entries.map(|(index, entry)| (handle(index, entry.generation), entry))
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (Handle, &mut Instance)> {
        let entries = self.entries.iter_mut().enumerate().filter(|(_, entry)| entry.life != Life::Vacant);
        entries.map(|(index, entry)| (handle(index, entry.generation), entry))
    }

    #[cfg(feature = "jit")]
    #[inline]
    pub fn entries(&self) -> &[Instance] {
        &self.entries
    }

    /// The free list. The last handle is used first.
    pub fn vacant(&self) -> &[Handle] {
        &self.vacant
    }

    /// Whether another instance can have an index.
    #[inline]
    pub fn has_room(&self) -> bool {
        self.entries.len() < u32::MAX as usize
    }

    /// Stores the instance under the next free handle, which sets its generation.
    #[inline]
    pub(super) fn insert(&mut self, instance: Instance) -> Handle {
        let handle = self.vacant.pop_if(|next| generation(*next) != 0).unwrap_or_else(|| {
            self.entries.push(VACANT);
            handle(self.entries.len() - 1, 1)
        });
        self.entries[index(handle)] = Instance { generation: generation(handle), ..instance };
        self.len += 1;
        handle
    }

    #[inline]
    pub(super) fn remove(&mut self, handle: Handle) -> Option<Instance> {
        let instance = std::mem::replace(self.get_mut(handle, Life::Dead)?, VACANT);
        self.len -= 1;
        self.push_vacant(Self::successor(handle));
        Some(instance)
    }

    /// Makes this the handle of the next instance, so that a restore can give each object its old one.
    ///
    /// # Panics
    /// If its entry is occupied, or is in the free list already.
    pub fn offer(&mut self, handle: Handle) {
        assert!(self.entries[index(handle)].life == Life::Vacant, "the entry is occupied");
        assert!(self.vacant.iter().all(|&other| index(other) != index(handle)), "the entry is free already");
        self.push_vacant(handle);
    }

    /// Replaces the free list.
    ///
    /// # Panics
    /// If an entry is occupied, or is listed twice.
    pub fn set_vacant(&mut self, handles: Vec<Handle>) {
        let mut is_available: Vec<bool> = self.entries.iter().map(|entry| entry.life == Life::Vacant).collect();
        for &handle in &handles {
            assert!(is_available[index(handle)], "the entry is occupied, or is listed twice");
            is_available[index(handle)] = false;
        }
        self.vacant = handles;
    }

    #[inline]
    fn push_vacant(&mut self, handle: Handle) {
        if generation(handle) != 0 { self.vacant.push(handle) } else { self.vacant.insert(0, handle) }
    }

    /// The handle that follows this one in its entry.
    #[inline]
    pub fn successor(handle: Handle) -> Handle {
        handle.wrapping_add(GENERATION)
    }
}

#[inline(always)]
fn handle(index: usize, generation: u32) -> Handle {
    Handle::from(generation) * GENERATION + index as Handle
}

/// The position of a handle's entry in the table.
#[inline(always)]
pub(super) fn index(handle: Handle) -> usize {
    handle as u32 as usize
}

#[inline(always)]
fn generation(handle: Handle) -> u32 {
    (handle / GENERATION) as u32
}

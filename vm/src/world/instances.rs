//! The table from handles to instances. Which handle the next object gets is part of a world's state: a save keeps it, so
//! that the handles a host holds stay good, and a restored world hands out the same ones as the first.

use std::ptr::NonNull;

use crate::bytecode::ClassId;

/// An entry's generation in the high half, and its index in the low. No generation is zero, so zero is `None`.
pub type Handle = u64;

#[derive(Clone, Copy)]
pub struct Instance {
    /// Stays put until the instance is [freed](super::Objects::free).
    pub vars: NonNull<u64>,
    /// Counts all the world's objects in the order that they were made.
    pub serial: u64,
    /// Counts those of its class, for its display name.
    pub number: u64,
    pub generation: u32,
    pub class: ClassId,
    /// If it lies in columns: its block times [`LANES`](crate::layout::LANES), plus its lane.
    pub lane_id: u32,
    pub life: Life,
    pub tick_enabled: bool,
    /// Whether the roster of ticking actors knows it.
    pub in_tick_list: bool,
    pub marked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Life {
    Alive,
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
    /// The next handle of each vacant entry, last first. Those whose generations are used up lie at the bottom for ever.
    vacant: Vec<Handle>,
    len: usize,
}

impl Instances {
    /// A table of so many entries, none of which is handed out until it is [offered](Instances::offer).
    pub fn closed(entries: usize) -> Self {
        Self { entries: vec![VACANT; entries], ..Self::default() }
    }

    /// The instance, unless it is further gone than `until`.
    #[inline(always)]
    pub fn get(&self, handle: Handle, until: Life) -> Option<&Instance> {
        self.entries.get(index(handle)).filter(|entry| entry.generation == generation(handle) && entry.life <= until)
    }

    #[inline(always)]
    pub fn get_mut(&mut self, handle: Handle, until: Life) -> Option<&mut Instance> {
        let entry = self.entries.get_mut(index(handle));
        entry.filter(|entry| entry.generation == generation(handle) && entry.life <= until)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = (Handle, &Instance)> {
        let entries = self.entries.iter().enumerate().filter(|(_, entry)| entry.life != Life::Vacant);
        entries.map(|(index, entry)| (handle(index, entry.generation), entry))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Handle, &mut Instance)> {
        let entries = self.entries.iter_mut().enumerate().filter(|(_, entry)| entry.life != Life::Vacant);
        entries.map(|(index, entry)| (handle(index, entry.generation), entry))
    }

    #[cfg(feature = "jit")]
    #[inline]
    pub fn entries(&self) -> &[Instance] {
        &self.entries
    }

    pub fn vacant(&self) -> &[Handle] {
        &self.vacant
    }

    /// Whether another instance can have an index.
    #[inline]
    pub fn has_room(&self) -> bool {
        self.entries.len() < u32::MAX as usize
    }

    /// Gives the instance its generation.
    #[inline]
    pub fn insert(&mut self, instance: Instance) -> Handle {
        let handle = self.vacant.pop_if(|next| generation(*next) != 0).unwrap_or_else(|| {
            self.entries.push(VACANT);
            handle(self.entries.len() - 1, 1)
        });
        self.entries[index(handle)] = Instance { generation: generation(handle), ..instance };
        self.len += 1;
        handle
    }

    #[inline]
    pub fn remove(&mut self, handle: Handle) -> Option<Instance> {
        let instance = std::mem::replace(self.get_mut(handle, Life::Dead)?, VACANT);
        self.len -= 1;
        self.offer(Self::successor(handle));
        Some(instance)
    }

    /// Makes this the next handle. Its entry must be vacant, and not on offer already.
    #[inline]
    pub fn offer(&mut self, handle: Handle) {
        if generation(handle) != 0 { self.vacant.push(handle) } else { self.vacant.insert(0, handle) }
    }

    /// Replaces all that are on offer, under the same rule.
    pub fn set_vacant(&mut self, handles: Vec<Handle>) {
        self.vacant = handles;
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

#[inline(always)]
fn index(handle: Handle) -> usize {
    handle as u32 as usize
}

#[inline(always)]
fn generation(handle: Handle) -> u32 {
    (handle / GENERATION) as u32
}

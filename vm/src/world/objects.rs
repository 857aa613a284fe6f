//! The instances of a world, and their storage. Runs no graph.
#![allow(unsafe_op_in_unsafe_fn)]

use super::columns::Columns;
use super::instances::{Handle, Instance, Instances, Life, VACANT};
use crate::bytecode::{ClassId, Table};
use crate::heap::{self, Account, Heap, Holding, OutOfMemory};
use crate::layout::{ClassLayout, Layout};
use crate::stats::Usage;

#[derive(Default)]
struct ClassState {
    /// Each slot of a new instance.
    template: Vec<u64>,
    made: u64,
    instances: Usage,
    /// Its actors in spawn order, with some that are gone.
    actors: Vec<Handle>,
    gone: usize,
}

pub struct Objects {
    pub instances: Instances,
    pub columns: Columns,
    classes: Table<ClassId, ClassState>,
    made: u64,
    /// How many instances have a `Tick`.
    tickers: usize,
}

// SAFETY: the pointers lead only to storage that this value owns.
unsafe impl Send for Objects {}
// SAFETY: `&Objects` changes nothing, and only hands out raw pointers.
unsafe impl Sync for Objects {}

/// What an instance costs the budget besides its row.
const OVERHEAD: usize = size_of::<Instance>() + 2 * size_of::<Handle>();
/// The most that an instance takes in the world's tables, and in the lists of ticking actors.
const TABLE_BYTES: usize = size_of::<Instance>() + 6 * size_of::<Handle>();
const TICK_LIST_BYTES: usize = 96;

/// A lane is charged as a row is, so that the budget is the same in every tier.
#[inline]
fn cost(layout: &ClassLayout) -> usize {
    OVERHEAD + layout.width * 8
}

impl Objects {
    pub fn new(classes: usize) -> Self {
        Self {
            instances: Instances::default(),
            columns: Columns::new(classes),
            classes: (0..classes).map(|_| ClassState::default()).collect(),
            made: 0,
            tickers: 0,
        }
    }

    /// The instance, unless its handle reads as `None`.
    #[inline(always)]
    pub fn get(&self, handle: Handle) -> Option<&Instance> {
        self.instances.get(handle, Life::Ending)
    }

    #[inline]
    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut Instance> {
        self.instances.get_mut(handle, Life::Ending)
    }

    /// The instance, even if it is dead, until it is freed.
    #[inline(always)]
    pub fn get_including_dead(&self, handle: Handle) -> Option<&Instance> {
        self.instances.get(handle, Life::Dead)
    }

    /// The handle, if it is alive and its class is or implements `class`; else `None`.
    #[inline]
    pub fn cast(&self, layout: &Layout, handle: Handle, class: ClassId) -> Handle {
        let fits = |instance: &Instance| class == ClassId::OBJECT || layout.is_a(instance.class, class);
        if self.get(handle).is_some_and(fits) { handle } else { 0 }
    }

    /// The serial of the next object to be made.
    pub fn next_serial(&self) -> u64 {
        self.made
    }

    /// The number of the next instance of a class.
    pub fn next_number(&self, class: ClassId) -> u64 {
        self.classes[class].made
    }

    pub fn set_next_serial(&mut self, serial: u64) {
        self.made = serial;
    }

    pub fn set_next_number(&mut self, class: ClassId, number: u64) {
        self.classes[class].made = number;
    }

    /// The live actors of exactly this class, in spawn order.
    pub fn actors(&self, class: ClassId) -> impl Iterator<Item = (Handle, &Instance)> {
        self.classes[class].actors.iter().filter_map(|&handle| Some((handle, self.get(handle)?)))
    }

    /// How many handles [`Objects::actors`] goes through, those of the dead included.
    pub fn listed(&self, class: ClassId) -> usize {
        self.classes[class].actors.len()
    }

    /// Replaces the slots that a class's instances start with, and takes over their counts.
    ///
    /// # Safety
    /// They are empty, or an instance's slots by this layout.
    pub unsafe fn set_template(&mut self, heap: &mut Heap, class: ClassId, layout: &ClassLayout, slots: Vec<u64>) {
        let old = std::mem::replace(&mut self.classes[class].template, slots);
        if !old.is_empty() {
            heap.release_at(old.as_ptr(), &layout.owned);
        }
    }

    /// How many instances a class has, and their bytes.
    pub fn usage(&self, class: ClassId, layout: &ClassLayout) -> (Usage, Usage) {
        let (instances, each) = (self.classes[class].instances, cost(layout));
        (instances, Usage { live: instances.live * each, peak: instances.peak * each })
    }

    pub fn template(&self, class: ClassId) -> &[u64] {
        &self.classes[class].template
    }

    /// # Safety
    /// The layout is the class's, and the class has its template.
    #[inline]
    pub unsafe fn create(
        &mut self,
        heap: &mut Heap,
        class: ClassId,
        layout: &ClassLayout,
    ) -> Result<Handle, OutOfMemory> {
        let class_state = &mut self.classes[class];
        if self.instances.len() >= heap.memory.limits.objects || !self.instances.has_room() {
            return Err(OutOfMemory::Objects);
        }
        heap.memory.afford(cost(layout))?;
        let tickers = self.tickers + usize::from(layout.ticks());
        heap.memory.hold(Holding::ObjectTables, (self.instances.len() + 1) * TABLE_BYTES)?;
        heap.memory.hold(Holding::TickLists, tickers * TICK_LIST_BYTES)?;
        heap.meter.charge(layout.width);
        let (vars, lane_id) = if layout.stride == 1 {
            (heap.memory.allocate(Account::Objects, layout.width * 8)?.cast(), 0)
        } else {
            self.columns.take_lane(&mut heap.memory, class, layout.width)?
        };
        heap.memory.record(Account::Objects, if layout.stride == 1 { OVERHEAD } else { cost(layout) });
        for (slot, &value) in class_state.template.iter().enumerate() {
            vars.add(slot * layout.stride).write(value);
        }
        heap::retain_at(class_state.template.as_ptr(), &layout.owned);
        let (serial, number, life) = (self.made, class_state.made, Life::Alive);
        let instance = Instance { vars, serial, number, class, lane_id, life, tick_enabled: true, ..VACANT };
        let handle = self.instances.insert(instance);
        vars.write(handle);
        self.made += 1;
        self.tickers = tickers;
        class_state.made += 1;
        class_state.instances.add(1);
        if layout.is_actor {
            class_state.actors.push(handle);
        }
        Ok(handle)
    }

    /// Releases an instance's variables, and lets its storage be used again.
    ///
    /// # Safety
    /// Nothing is running on it, and no `ref` points into it. The layouts are the program's.
    #[inline]
    pub unsafe fn free(&mut self, heap: &mut Heap, handle: Handle, layouts: &Table<ClassId, ClassLayout>) {
        let Some(instance) = self.instances.remove(handle) else { return };
        let (layout, class_state) = (&layouts[instance.class], &mut self.classes[instance.class]);
        for &slot in &layout.owned {
            heap.release(instance.vars.add(slot as usize * layout.stride).read());
        }
        if layout.stride == 1 {
            heap.memory.free(Account::Objects, instance.vars.cast(), layout.width * 8);
            heap.memory.refund(Account::Objects, OVERHEAD);
        } else {
            self.columns.free_lane(instance.class, instance.lane_id);
            heap.memory.refund(Account::Objects, cost(layout));
        }
        self.tickers -= usize::from(layout.ticks());
        class_state.instances.live -= 1;
        class_state.gone += usize::from(layout.is_actor);
        if class_state.gone > class_state.actors.len() / 2 {
            class_state.actors.retain(|&handle| self.instances.get(handle, Life::Dead).is_some());
            class_state.gone = 0;
            // Each class in turn could otherwise keep room for a whole budget's actors.
            if class_state.actors.capacity() > 8 * class_state.actors.len() + 1024 {
                class_state.actors.shrink_to(2 * class_state.actors.len());
            }
        }
    }
}

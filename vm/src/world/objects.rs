//! The instances of a world, and the memory of their slots. Runs no graph.
//!
//! The invariant of [`Objects`]: each instance in its table points at initialised slots that are laid out as its
//! class's [`ClassLayout`] says, in the program that the world was made for. Each slot holds a value of its field's
//! type, and an owned slot holds one reference. A class's template is such a row too, with a stride of 1. A safe method
//! that takes a [`Schema`] checks that it is that program's.
#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering};

use super::columns::Columns;
use super::instances::{Handle, Instance, Instances, Life, VACANT};
use super::prefetch::prefetch;
use crate::bytecode::{ClassId, FieldId, Table, TypeId, WaitId};
use crate::heap::{self, Account, Heap, Holding, OutOfMemory, Reference, Shapes, View};
use crate::layout::{ClassLayout, Layout};
use crate::schema::{ProgramId, Schema};
use crate::stats::Usage;

pub struct Objects {
    pub instances: Instances,
    pub columns: Columns,
    classes: Table<ClassId, ClassState>,
    /// How many objects have been made, which is the next one's serial.
    made: u64,
    /// How many instances have a `Tick`.
    tickers: usize,
    program: ProgramId,
    epoch: Epoch,
}

/// A span of one world's time in which none of its objects dies. No other world, nor a reload or rollback of that one, has it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Epoch {
    storage: u64,
    deaths: u64,
}

impl Epoch {
    fn unique() -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self { storage: MADE.fetch_add(1, Ordering::Relaxed), deaths: 0 }
    }
}

// SAFETY: the pointers lead only to storage that this value owns.
unsafe impl Send for Objects {}
// SAFETY: no method that takes `&self` writes to an instance or changes a refcount.
unsafe impl Sync for Objects {}

/// What a world keeps for each class.
#[derive(Default)]
struct ClassState {
    /// The slots that a new instance starts with.
    template: Vec<u64>,
    /// How many instances have been made, which is the next one's number.
    made: u64,
    instances: Usage,
    /// Its actors in spawn order. Freed ones are removed in batches.
    actors: Vec<Handle>,
    /// How many of `actors` have been freed.
    freed_actors: usize,
}

/// The bytes that the budget charges for an instance besides its slots.
const OVERHEAD: usize = size_of::<Instance>() + 2 * size_of::<Handle>();
/// The most bytes that an instance takes in the world's tables.
const TABLE_BYTES: usize = size_of::<Instance>() + 6 * size_of::<Handle>();
/// The most bytes that a ticking actor takes in the tick list.
const TICK_LIST_BYTES: usize = 96;

/// The bytes that the budget charges for an instance. A lane costs the same as a row, so that all tiers agree.
#[inline]
fn cost(layout: &ClassLayout) -> usize {
    OVERHEAD + layout.width * 8
}

impl Objects {
    /// No instances, and templates of zeros, which are a value of every type.
    pub(super) fn new(program: &Schema) -> Self {
        let layouts = program.layout.classes.items();
        let class_state =
            |layout: &ClassLayout| ClassState { template: vec![0; layout.width], ..ClassState::default() };
        Self {
            instances: Instances::default(),
            columns: Columns::new(layouts.len()),
            classes: layouts.iter().map(class_state).collect(),
            made: 0,
            tickers: 0,
            program: program.id,
            epoch: Epoch::unique(),
        }
    }

    /// Panics unless this is the program that the world was made for.
    #[inline(always)]
    pub fn check_program(&self, program: &Schema) {
        assert!(self.program == program.id, "the program is not this world's");
    }

    /// The instance, unless its handle reads as `None`.
    #[inline(always)]
    pub fn get(&self, handle: Handle) -> Option<&Instance> {
        self.instances.get(handle, Life::Ending)
    }

    #[inline]
    pub(super) fn get_mut(&mut self, handle: Handle) -> Option<&mut Instance> {
        self.instances.get_mut(handle, Life::Ending)
    }

    /// The instance, even if it is dead, until it is freed.
    #[inline(always)]
    pub fn get_including_dead(&self, handle: Handle) -> Option<&Instance> {
        self.instances.get(handle, Life::Dead)
    }

    /// The handle, if it is alive and its class is or implements `class`. Otherwise 0, which is `None`.
    #[inline]
    pub fn cast(&self, layout: &Layout, handle: Handle, class: ClassId) -> Handle {
        let fits = |instance: &Instance| class == ClassId::OBJECT || layout.is_a(instance.class, class);
        if self.get(handle).is_some_and(fits) { handle } else { 0 }
    }

    #[inline]
    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// Every object dies before it is freed, so an address that was found in the present epoch is still good.
    #[inline]
    pub(super) fn count_death(&mut self) {
        self.epoch.deaths += 1;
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
    pub fn actors(&self, class: ClassId) -> impl DoubleEndedIterator<Item = (Handle, &Instance)> {
        self.classes[class].actors.iter().filter_map(|&handle| Some((handle, self.get(handle)?)))
    }

    /// How many handles [`Objects::actors`] goes through, those of the dead included.
    pub fn listed(&self, class: ClassId) -> usize {
        self.classes[class].actors.len()
    }

    /// How many instances a class has, and their bytes.
    pub fn usage(&self, class: ClassId, layout: &ClassLayout) -> (Usage, Usage) {
        let instances = self.classes[class].instances;
        let bytes = Usage { live: instances.live * cost(layout), peak: instances.peak * cost(layout) };
        (instances, bytes)
    }

    /// The slots that a new instance of the class starts with.
    pub fn template(&self, class: ClassId) -> &[u64] {
        &self.classes[class].template
    }

    /// Replaces a class's template, and takes over the references in `slots`.
    ///
    /// # Safety
    /// The heap and the layout are this world's and this class's. Each slot holds a value of its field's type.
    pub unsafe fn set_template(&mut self, heap: &mut Heap, class: ClassId, layout: &ClassLayout, slots: Vec<u64>) {
        debug_assert_eq!(slots.len(), layout.width);
        let old = std::mem::replace(&mut self.classes[class].template, slots);
        // SAFETY: a template holds a reference in each owned slot, and the old one is dropped here.
        unsafe { heap.release_at(old.as_ptr(), &layout.owned) };
    }

    /// Releases a class's template, and leaves it all zeros.
    ///
    /// # Safety
    /// The heap and the layout are this world's and this class's.
    pub(super) unsafe fn clear_template(&mut self, heap: &mut Heap, class: ClassId, layout: &ClassLayout) {
        let template = &mut self.classes[class].template;
        // SAFETY: a template holds a reference in each owned slot, and they are overwritten next.
        unsafe { heap.release_at(template.as_ptr(), &layout.owned) };
        template.fill(0);
    }

    /// Makes an instance as a copy of its class's template.
    ///
    /// # Safety
    /// The heap and the layout are this world's and this class's.
    #[inline]
    pub(super) unsafe fn create(
        &mut self,
        heap: &mut Heap,
        class: ClassId,
        layout: &ClassLayout,
    ) -> Result<Handle, OutOfMemory> {
        let class_state = &mut self.classes[class];
        debug_assert_eq!(class_state.template.len(), layout.width);
        if self.instances.len() >= heap.memory().limits.objects || !self.instances.has_room() {
            return Err(OutOfMemory::Objects);
        }
        heap.memory().afford(cost(layout))?;
        let tickers = self.tickers + usize::from(layout.ticks());
        heap.memory_mut().hold(Holding::ObjectTables, (self.instances.len() + 1) * TABLE_BYTES)?;
        heap.memory_mut().hold(Holding::TickLists, tickers * TICK_LIST_BYTES)?;
        heap.meter.charge(layout.width);
        let (vars, lane_id) = if layout.stride == 1 {
            (heap.memory_mut().allocate(Account::Objects, layout.width * 8)?.cast(), 0)
        } else {
            self.columns.take_lane(heap.memory_mut(), class, layout.width)?
        };
        heap.memory_mut().record(Account::Objects, if layout.stride == 1 { OVERHEAD } else { cost(layout) });
        for (slot, &value) in class_state.template.iter().enumerate() {
            // SAFETY: the new row or lane has `layout.width` slots, as the template has.
            unsafe { vars.add(slot * layout.stride).write(value) };
        }
        // SAFETY: the template holds a reference in each owned slot, so those values are alive.
        unsafe { heap::retain_at(class_state.template.as_ptr(), &layout.owned) };
        let handle = self.instances.insert(Instance {
            vars,
            serial: self.made,
            number: class_state.made,
            class,
            lane_id,
            life: Life::Alive,
            tick_enabled: true,
            ..VACANT
        });
        // SAFETY: every layout has slot 0, for the instance's own handle.
        unsafe { vars.write(handle) };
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
    /// The heap and the layouts are this world's. Nothing is running on the instance, and no `ref` points into it.
    #[inline]
    pub(super) unsafe fn free(&mut self, heap: &mut Heap, handle: Handle, layouts: &Table<ClassId, ClassLayout>) {
        let Some(instance) = self.instances.remove(handle) else { return };
        let layout = &layouts[instance.class];
        let class_state = &mut self.classes[instance.class];
        for &slot in &layout.owned {
            // SAFETY: an owned slot holds one reference, and the instance has left the table, so nothing reads it
            // again.
            unsafe { heap.release(slot_address(&instance, layout, slot).read()) };
        }
        if layout.stride == 1 {
            // SAFETY: `create` allocated the row from this heap, with this account and size.
            unsafe { heap.memory_mut().free(Account::Objects, instance.vars.cast(), layout.width * 8) };
            heap.memory_mut().refund(Account::Objects, OVERHEAD);
        } else {
            // SAFETY: `create` took the lane for this instance, which has left the table.
            unsafe { self.columns.free_lane(instance.class, instance.lane_id) };
            heap.memory_mut().refund(Account::Objects, cost(layout));
        }
        self.tickers -= usize::from(layout.ticks());
        class_state.instances.live -= 1;
        class_state.freed_actors += usize::from(layout.is_actor);
        if class_state.freed_actors > class_state.actors.len() / 2 {
            class_state.actors.retain(|&handle| self.instances.get(handle, Life::Dead).is_some());
            class_state.freed_actors = 0;
            // Otherwise each class in turn could keep capacity for as many actors as the whole budget allows.
            if class_state.actors.capacity() > 8 * class_state.actors.len() + 1024 {
                class_state.actors.shrink_to(2 * class_state.actors.len());
            }
        }
    }

    /// A field of an object, which may be dead. `None` if the object has been freed, or its class lacks the field.
    #[inline]
    pub fn field<'a>(&'a self, program: &'a Schema, object: Handle, field: FieldId) -> Option<FieldRef<'a>> {
        self.check_program(program);
        let declared = &program.code.fields[field];
        let instance = self.get_including_dead(object)?;
        if !program.layout.descends(instance.class, declared.class) {
            return None;
        }
        let stride = program.layout.stride(field);
        let first = instance.vars.as_ptr().wrapping_add(program.layout.first_slot(field) * stride);
        Some(FieldRef { shapes: &program.shapes, ty: declared.ty, first, stride })
    }

    /// The order of the wait that is in progress at the waiter's node, or 0. `None` if the object is dead.
    #[inline(always)]
    pub(super) fn wait_order(&self, waiter: Waiter) -> Option<u64> {
        let instance = self.get(waiter.object)?;
        // SAFETY: by `Waiter::new`, the offset is that of a wait's slot in this object.
        Some(unsafe { instance.vars.add(waiter.offset as usize).read() })
    }

    /// Starts to bring the slots of a waiter's object into the cache.
    #[inline(always)]
    pub(super) fn prefetch_wait(&self, waiter: Waiter) {
        if let Some(instance) = self.get(waiter.object) {
            prefetch(instance.vars.as_ptr());
            prefetch(instance.vars.as_ptr().wrapping_add(waiter.offset as usize));
        }
    }

    /// The slot that holds that order.
    #[inline(always)]
    pub(super) fn wait_slot(&mut self, waiter: Waiter) -> Option<&mut u64> {
        let instance = self.get(waiter.object)?;
        // SAFETY: by `Waiter::new`, the offset is that of a wait's slot in this object. Such a slot may hold any bits,
        // and `self` is borrowed exclusively.
        Some(unsafe { instance.vars.add(waiter.offset as usize).as_mut() })
    }

    /// Zeroes the waiter's slot if it holds `order`, and then returns the instance's slots, for the wait to resume on.
    #[inline(always)]
    pub(super) fn finish_wait(&mut self, waiter: Waiter, order: u64) -> Option<NonNull<u64>> {
        let vars = self.get(waiter.object)?.vars;
        let slot = self.wait_slot(waiter)?;
        if *slot != order {
            return None;
        }
        *slot = 0;
        Some(vars)
    }

    /// Zeroes the first wait's slot of an object that is not zero, and returns the order that it held. The object may
    /// be dead. The search starts at `position` in its layout's list of waits, and advances that.
    #[inline]
    pub(super) fn take_next_wait(&mut self, program: &Schema, object: Handle, position: &mut usize) -> Option<u64> {
        self.check_program(program);
        let instance = self.get_including_dead(object)?;
        let layout = &program.layout.classes[instance.class];
        while let Some(&slot) = layout.waits.get(*position) {
            *position += 1;
            // SAFETY: the layout is the instance's, a wait's slot may hold any bits, and `self` is borrowed
            // exclusively.
            let order = unsafe { slot_address(instance, layout, slot).replace(0) };
            if order != 0 {
                return Some(order);
            }
        }
        None
    }
}

/// The address of one of an instance's slots. It is valid if the layout is that of the instance's class.
#[inline(always)]
fn slot_address(instance: &Instance, layout: &ClassLayout, slot: u32) -> *mut u64 {
    debug_assert!((slot as usize) < layout.width);
    instance.vars.as_ptr().wrapping_add(slot as usize * layout.stride)
}

/// A world's objects as the collector sees them. It reads their references, and changes nothing but their marks.
///
/// Invariant: the program is the objects' own, and no block that they hold changes or is freed for `'a`.
pub(super) struct ObjectGraph<'a> {
    program: &'a Schema,
    objects: &'a mut Objects,
}

impl<'a> ObjectGraph<'a> {
    /// The heap is borrowed only so that no block can change or be freed.
    ///
    /// # Safety
    /// The heap is that of the objects' world.
    pub unsafe fn new(program: &'a Schema, objects: &'a mut Objects, _heap: &'a Heap) -> Self {
        objects.check_program(program);
        Self { program, objects }
    }

    /// The shapes of every container that [`ObjectGraph::for_each_strong`] visits.
    pub fn shapes(&self) -> &'a Shapes {
        &self.program.shapes
    }

    /// Marks each live actor and component, and adds it to the list.
    pub fn mark_actors(&mut self, marked: &mut Vec<Handle>) {
        for (handle, instance) in self.objects.instances.iter_mut() {
            if self.program.layout.classes[instance.class].has_lifecycle && instance.life <= Life::Deferred {
                instance.marked = true;
                marked.push(handle);
            }
        }
    }

    /// Marks an object, and says whether it is alive and was not marked before.
    #[inline]
    pub fn mark(&mut self, handle: Handle) -> bool {
        self.objects.get_mut(handle).is_some_and(|instance| !std::mem::replace(&mut instance.marked, true))
    }

    /// Calls `visit` with each handle, and each container that may hold one, in the variables of a live object.
    #[inline]
    pub fn for_each_strong(&mut self, handle: Handle, mut visit: impl FnMut(&mut Self, Reference<'a>)) {
        let Some(&instance) = self.objects.get(handle) else { return };
        let shapes = self.shapes();
        let layout = &self.program.layout.classes[instance.class];
        for &(slot, ty) in &layout.variables {
            let shape = &shapes[ty];
            if !shape.strong.is_empty() {
                // SAFETY: the layout is the instance's, so the slot has this type. The instance and its blocks last for
                // `'a`, by the type's invariant.
                let reference =
                    unsafe { Reference::new(shapes, shape.form, slot_address(&instance, layout, slot).read()) };
                visit(self, reference);
            }
        }
    }
}

/// One field of one instance, borrowed for reading. Only [`Objects::field`] makes one, after it has checked the class.
#[derive(Clone, Copy)]
pub struct FieldRef<'a> {
    shapes: &'a Shapes,
    ty: TypeId,
    first: *const u64,
    stride: usize,
}

impl FieldRef<'_> {
    #[inline]
    pub fn ty(self) -> TypeId {
        self.ty
    }

    /// The bits of its slots, in order. No reference is taken.
    #[inline]
    pub fn slots(self) -> impl Iterator<Item = u64> {
        // SAFETY: the instance has the field, whose slots are `stride` apart, and the world is still borrowed.
        (0..self.shapes[self.ty].width()).map(move |slot| unsafe { self.first.add(slot * self.stride).read() })
    }

    /// Lends its value. The slots of a lane are not adjacent, so they are copied first.
    pub fn with_view<T>(self, look: impl FnOnce(View<'_>) -> T) -> T {
        let slots: Vec<u64> = self.slots().collect();
        // SAFETY: a field holds a value of its type, and the borrow of the world keeps that alive and unchanged.
        look(unsafe { View::new(self.shapes, self.ty, slots.as_ptr()) })
    }

    /// Whether this is the address of one of its slots.
    pub fn has_slot(self, slot: *const u64) -> bool {
        let offset = slot.addr().wrapping_sub(self.first.addr()) / size_of::<u64>();
        offset.is_multiple_of(self.stride) && offset / self.stride < self.shapes[self.ty].width()
    }
}

/// One object at one latent node. It is proof that the object has a slot for that node's wait.
#[derive(Clone, Copy)]
pub struct Waiter {
    object: Handle,
    wait: WaitId,
    /// The distance, in slots, from the instance's pointer to the wait's slot.
    offset: u32,
}

impl Waiter {
    /// # Safety
    /// The object's class has the wait's field, and `offset` is that field's [offset](Layout::offset). The waiter is
    /// used only with the object's own world.
    #[inline(always)]
    pub unsafe fn new(object: Handle, wait: WaitId, offset: usize) -> Self {
        Self { object, wait, offset: offset as u32 }
    }

    #[inline(always)]
    pub fn object(self) -> Handle {
        self.object
    }

    #[inline(always)]
    pub fn wait(self) -> WaitId {
        self.wait
    }
}

//! Collects the constructed objects that no actor or root can reach through variables. It runs only between frames,
//! when no call is under way, and marks from work lists, so a chain of any length takes no stack.
//!
//! A graph can see when a collection runs. So that is decided by counts which are the same in every tier and after a
//! restore, and not by bytes.

use foldhash::HashMap;

use super::State;
use super::instances::{Handle, Life};
use super::objects::Objects;
use super::queue::{GRACE, is_due};
use crate::heap::{Block, Form, Heap, Lease, OutOfMemory};
use crate::schema::Schema;

/// The fewest constructions that bring a collection on.
const LEAST_BATCH: usize = 1024;
/// Scanning this many elements of containers costs about as much as constructing one object.
const ELEMENTS_PER_OBJECT: usize = 16;
/// Shared containers can count as far more elements than memory could hold.
const MOST_ELEMENTS: usize = 1 << 27;
/// The most seconds of game time for which an unreachable object goes on acting.
const LONGEST_INTERVAL: f64 = 60.0;
/// The most entries for which a list of containers keeps room between collections.
const MOST_KEPT: usize = 1 << 15;
/// What an entry of [`Marker::sizes`] takes in its table, and in the one that replaces that.
const SIZE_BYTES: usize = 30;

#[derive(Default)]
pub struct Collector {
    pub is_asked: bool,
    /// Objects constructed since the last collection.
    pub constructed: usize,
    pub survivors: usize,
    /// The elements of the containers that the last collection scanned, counting each copy of a shared one.
    pub scanned: usize,
    /// The last time at which the world had no garbage.
    pub clean_at: f64,
    pub collections: u64,
    marker: Marker,
}

/// The work lists of a collection, kept for their capacity.
#[derive(Default)]
struct Marker {
    /// Objects that are marked, and whose variables are yet to be scanned.
    objects: Vec<Handle>,
    /// Containers that are yet to be scanned.
    containers: Vec<u64>,
    /// The shared containers that are being scanned, innermost last.
    open: Vec<OpenContainer>,
    /// The elements in each shared container that has been scanned, to any depth. A value can double in size with each
    /// level that is shared, so none is scanned twice.
    sizes: HashMap<u64, usize>,
    scanned: usize,
}

struct OpenContainer {
    slot: u64,
    /// The length of [`Marker::containers`] without it and its parts.
    pending_before: usize,
    scanned_before: usize,
}

impl State {
    pub fn collect_if_due(&mut self, program: &Schema) {
        if self.collector.is_asked || self.has_constructed_enough() {
            self.collect(program);
        } else if self.has_waited_long_enough() {
            let mut constructible = program.layout.classes.iter().filter(|(_, layout)| !layout.is_actor);
            if constructible.any(|(class, layout)| self.objects.usage(class, layout).0.live > 0) {
                self.collect(program);
            }
            self.collector.clean_at = self.clock.time;
        }
    }

    /// Whether the longest interval is over, or would be passed by another frame as long as this one.
    fn has_waited_long_enough(&self) -> bool {
        let deadline = self.collector.clean_at + LONGEST_INTERVAL;
        is_due(deadline, self.clock.time) || self.clock.time + self.clock.delta > deadline + GRACE
    }

    /// Waiting for new objects in proportion to the last collection's work keeps the cost of each constant. Near a
    /// limit, room matters more than time, and the containers are not counted.
    fn has_constructed_enough(&self) -> bool {
        let Collector { constructed, survivors, scanned, .. } = self.collector;
        if constructed < survivors.max(LEAST_BATCH) {
            return false;
        }
        let is_near_limit = self.heap.memory.total().live > self.settings.max_memory / 4 * 3
            || self.objects.instances.len() > self.settings.max_objects / 4 * 3;
        is_near_limit || constructed >= scanned / ELEMENTS_PER_OBJECT
    }

    fn collect(&mut self, program: &Schema) {
        if self.mark(program).is_err() {
            // With no room to mark them, all objects survive.
            self.objects.instances.iter_mut().for_each(|(_, instance)| instance.marked = true);
            self.collector.marker.objects.clear();
            self.collector.marker.containers.clear();
            self.collector.marker.open.clear();
        }
        self.collector.marker.shrink();
        // The list of marked objects is empty by now, and serves for the others.
        let mut unreached = std::mem::take(&mut self.collector.marker.objects);
        unreached.extend(self.objects.instances.iter_mut().filter_map(|(handle, instance)| {
            (!std::mem::take(&mut instance.marked) && instance.life == Life::Alive).then_some(handle)
        }));
        for handle in unreached.drain(..) {
            self.kill(program, handle);
        }
        self.free_dead(program);
        self.heap.memory.trim();
        let collector = &mut self.collector;
        collector.marker.objects = unreached;
        collector.is_asked = false;
        collector.constructed = 0;
        collector.survivors = self.objects.instances.len();
        collector.scanned = collector.marker.scanned.min(MOST_ELEMENTS);
        collector.clean_at = self.clock.time;
        collector.collections += 1;
    }

    fn mark(&mut self, program: &Schema) -> Result<(), OutOfMemory> {
        let Self { collector: Collector { marker, .. }, objects, heap, roots, .. } = self;
        let classes = &program.layout.classes;
        let mut lease = heap.memory.lease();
        marker.sizes.clear();
        marker.scanned = 0;
        for (handle, instance) in objects.instances.iter_mut() {
            if classes[instance.class].is_actor && instance.life == Life::Alive {
                instance.marked = true;
                marker.objects.push(handle);
            }
        }
        for &handle in roots.keys() {
            marker.reach(objects, handle, Form::Object);
        }
        while let Some(handle) = marker.objects.pop() {
            let Some(&instance) = objects.get(handle) else { continue };
            let layout = &classes[instance.class];
            for &(slot, ty) in layout.variables.iter().filter(|&&(_, ty)| !program.shapes[ty].strong.is_empty()) {
                // SAFETY: the layout is the instance's.
                let value = unsafe { instance.vars.add(slot as usize * layout.stride).read() };
                marker.reach(objects, value, program.shapes[ty].form);
            }
            marker.scan_containers(objects, heap, &mut lease)?;
        }
        Ok(())
    }
}

impl Marker {
    /// Notes a slot that holds a handle, or a container with handles in it.
    #[inline]
    fn reach(&mut self, objects: &mut Objects, slot: u64, form: Form) {
        if slot == 0 {
            return;
        }
        if form != Form::Object {
            self.containers.push(slot);
        } else if let Some(instance) = objects.get_mut(slot).filter(|instance| !instance.marked) {
            instance.marked = true;
            self.objects.push(slot);
        }
    }

    /// Goes depth first, so a container's size is known once the list is as short as it was before that.
    fn scan_containers(
        &mut self,
        objects: &mut Objects,
        heap: &Heap,
        lease: &mut Lease<'_>,
    ) -> Result<(), OutOfMemory> {
        while let Some(slot) = self.containers.pop() {
            let Some(block) = Block::of(slot) else { continue };
            // SAFETY: a strong slot that is no handle is a container, and marking changes none.
            let header = unsafe { block.header() };
            let is_shared = header.refcount > 1;
            if is_shared && let Some(&size) = self.sizes.get(&slot) {
                self.scanned = self.scanned.saturating_add(size);
            } else {
                if is_shared {
                    let pending_before = self.containers.len();
                    self.open.push(OpenContainer { slot, pending_before, scanned_before: self.scanned });
                }
                // SAFETY: as above.
                let inner = unsafe { heap.strong_containers(block) };
                lease.cover(self.bytes() + inner * size_of::<u64>() / 2)?;
                let mut elements = 0;
                // SAFETY: as above.
                unsafe {
                    heap.for_each_strong(block, |slot, form| {
                        elements += 1;
                        self.reach(objects, slot, form);
                    });
                }
                self.scanned = self.scanned.saturating_add(elements);
            }
            while let Some(done) = self.open.pop_if(|open| open.pending_before == self.containers.len()) {
                self.sizes.insert(done.slot, self.scanned - done.scanned_before);
            }
        }
        Ok(())
    }

    /// Half of what the lists of containers may take until they have next grown.
    fn bytes(&self) -> usize {
        (size_of_val(&*self.containers) + size_of_val(&*self.open)) / 2 + self.sizes.capacity() * SIZE_BYTES
    }

    /// Frees the lists of containers if they are large, since the footprint counts them only during a collection.
    fn shrink(&mut self) {
        self.containers.shrink_to(MOST_KEPT);
        self.open.shrink_to(MOST_KEPT);
        if self.sizes.capacity() > MOST_KEPT {
            self.sizes = HashMap::default();
        }
    }
}

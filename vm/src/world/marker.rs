//! The mark phase of the garbage collector. It uses work lists, so a chain of any length takes no stack.
#![allow(unsafe_code)]

use foldhash::HashMap;

use super::instances::{Handle, Life};
use super::objects::{Objects, slot_address};
use crate::heap::{Block, Form, Heap, Lease, OutOfMemory};
use crate::schema::Schema;

/// The most entries for which a list of containers keeps room between collections.
const MAX_KEPT: usize = 1 << 15;
/// The bytes that an entry of [`Marker::sizes`] takes in its table, and in the larger one while that grows.
const SIZE_BYTES: usize = 30;

/// The work lists of a collection, kept for their capacity.
#[derive(Default)]
pub struct Marker {
    /// Objects that are marked, and whose variables are yet to be scanned.
    pub objects: Vec<Handle>,
    /// Containers that are yet to be scanned. During [`Marker::mark`] each is alive, since marking releases nothing.
    containers: Vec<u64>,
    /// The shared containers that are being scanned, innermost last.
    open: Vec<OpenContainer>,
    /// The elements in each shared container that has been scanned, to any depth. A value can double in size with each
    /// level that is shared, so none is scanned twice.
    sizes: HashMap<u64, usize>,
    /// The elements that have been scanned, counting each copy of a shared container.
    pub scanned: usize,
}

struct OpenContainer {
    slot: u64,
    /// The length of [`Marker::containers`] without it and its parts.
    pending_before: usize,
    scanned_before: usize,
}

impl Marker {
    /// Marks every object that a live actor or a root can reach through variables.
    ///
    /// # Safety
    /// The program, the objects and the heap are those of one world.
    pub unsafe fn mark(
        &mut self,
        program: &Schema,
        objects: &mut Objects,
        heap: &Heap,
        roots: impl Iterator<Item = Handle>,
    ) -> Result<(), OutOfMemory> {
        let classes = &program.layout.classes;
        let mut lease = heap.memory.lease();
        self.containers.clear();
        self.sizes.clear();
        self.scanned = 0;
        for (handle, instance) in objects.instances.iter_mut() {
            if classes[instance.class].is_actor && instance.life == Life::Alive {
                instance.marked = true;
                self.objects.push(handle);
            }
        }
        for handle in roots {
            self.reach(objects, handle, Form::Object);
        }
        while let Some(handle) = self.objects.pop() {
            let Some(&instance) = objects.get(handle) else { continue };
            let layout = &classes[instance.class];
            for &(slot, ty) in &layout.variables {
                let shape = &program.shapes[ty];
                if !shape.strong.is_empty() {
                    // SAFETY: the layout is that of the instance's class, in its world's program.
                    let value = unsafe { slot_address(&instance, layout, slot).read() };
                    self.reach(objects, value, shape.form);
                }
            }
            self.scan_containers(objects, heap, &mut lease)?;
        }
        Ok(())
    }

    /// Adds a value to its work list. It is a handle, or a container that may have handles in it.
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

    /// Empties the list of containers, depth first. So a container's size is known once the list is back to the length
    /// that it had before that container's parts were added.
    fn scan_containers(
        &mut self,
        objects: &mut Objects,
        heap: &Heap,
        lease: &mut Lease<'_>,
    ) -> Result<(), OutOfMemory> {
        while let Some(slot) = self.containers.pop() {
            let Some(block) = Block::of(slot) else { continue };
            // SAFETY: `containers` holds only live containers, and nothing else uses the header while it is read.
            let header = unsafe { block.header() };
            let is_shared = header.refcount > 1;
            if is_shared && let Some(&size) = self.sizes.get(&slot) {
                self.scanned = self.scanned.saturating_add(size);
            } else {
                if is_shared {
                    let pending_before = self.containers.len();
                    self.open.push(OpenContainer { slot, pending_before, scanned_before: self.scanned });
                }
                // SAFETY: the block came from `containers`, so it is a live container of this heap.
                let inner = unsafe { heap.strong_containers(block) };
                lease.cover(self.bytes() + inner * size_of::<u64>() / 2)?;
                let mut elements = 0;
                // SAFETY: the block is a live container of this heap, and `reach` changes no container.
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

    /// Half of the bytes that the lists of containers may take, up to and including their next growth.
    fn bytes(&self) -> usize {
        (size_of_val(&*self.containers) + size_of_val(&*self.open)) / 2 + self.sizes.capacity() * SIZE_BYTES
    }

    /// Empties the work lists. Frees those of containers if they are large, since the footprint counts them only during
    /// a collection.
    pub fn reset(&mut self) {
        self.objects.clear();
        self.containers.clear();
        self.open.clear();
        self.containers.shrink_to(MAX_KEPT);
        self.open.shrink_to(MAX_KEPT);
        if self.sizes.capacity() > MAX_KEPT {
            self.sizes = HashMap::default();
        }
    }
}

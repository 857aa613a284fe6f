//! The mark phase of the garbage collector. It uses work lists, so a chain of any length takes no stack.

use foldhash::HashMap;

use super::instances::Handle;
use super::objects::ObjectGraph;
use crate::heap::{BlockStack, Lease, Memory, OutOfMemory, Reference};

/// The most entries for which a list of containers keeps room between collections.
const MAX_KEPT: usize = 1 << 15;
/// The bytes that an entry of [`Marker::sizes`] takes in its table, and in the larger one while that grows.
const SIZE_BYTES: usize = 30;

/// The work lists of a collection, kept for their capacity.
#[derive(Default)]
pub struct Marker {
    /// Objects that are marked, and whose variables are yet to be scanned.
    pub objects: Vec<Handle>,
    /// The buffer of [`Pending::containers`].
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
    /// The length of [`Pending::containers`] without it and its parts.
    pending_before: usize,
    scanned_before: usize,
}

/// What has been reached, and is yet to be scanned.
struct Pending<'a> {
    objects: &'a mut Vec<Handle>,
    containers: BlockStack<'a>,
}

impl<'a> Pending<'a> {
    /// Adds a container to its work list, or an object unless it is marked already.
    #[inline]
    fn reach(&mut self, graph: &mut ObjectGraph<'a>, reference: Reference<'a>) {
        match reference {
            Reference::Container(container) => self.containers.push(container),
            Reference::Object(handle) if handle != 0 && graph.mark(handle) => self.objects.push(handle),
            Reference::Object(_) | Reference::EmptyContainer => {}
        }
    }
}

impl Marker {
    /// Marks every object that a live actor or a root can reach through variables.
    pub(super) fn mark<'a>(
        &'a mut self,
        mut graph: ObjectGraph<'a>,
        memory: &Memory,
        roots: impl Iterator<Item = Handle>,
    ) -> Result<(), OutOfMemory> {
        let mut lease = memory.lease();
        self.sizes.clear();
        self.scanned = 0;
        graph.mark_actors(&mut self.objects);
        let containers = BlockStack::new(graph.shapes(), &mut self.containers);
        let mut pending = Pending { objects: &mut self.objects, containers };
        let mut scan = ContainerScan { open: &mut self.open, sizes: &mut self.sizes, scanned: &mut self.scanned };
        for handle in roots {
            pending.reach(&mut graph, Reference::Object(handle));
        }
        while let Some(handle) = pending.objects.pop() {
            graph.for_each_strong(handle, |graph, reference| pending.reach(graph, reference));
            scan.run(&mut graph, &mut pending, &mut lease)?;
        }
        Ok(())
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

/// The fields of a [`Marker`] that count the elements of containers.
struct ContainerScan<'m> {
    open: &'m mut Vec<OpenContainer>,
    sizes: &'m mut HashMap<u64, usize>,
    scanned: &'m mut usize,
}

impl ContainerScan<'_> {
    /// Empties the list of containers, depth first. So a container's size is known once the list is back to the length
    /// that it had before that container's parts were added.
    fn run<'a>(
        &mut self,
        graph: &mut ObjectGraph<'a>,
        pending: &mut Pending<'a>,
        lease: &mut Lease<'_>,
    ) -> Result<(), OutOfMemory> {
        while let Some(container) = pending.containers.pop() {
            let slot = container.slot();
            let is_shared = container.is_shared();
            if is_shared && let Some(&size) = self.sizes.get(&slot) {
                *self.scanned = self.scanned.saturating_add(size);
            } else {
                let pending_before = pending.containers.len();
                if is_shared {
                    self.open.push(OpenContainer { slot, pending_before, scanned_before: *self.scanned });
                }
                lease.cover(self.bytes(pending_before + container.strong_containers()))?;
                let mut elements = 0;
                container.for_each_strong(|reference| {
                    elements += 1;
                    pending.reach(graph, reference);
                });
                *self.scanned = self.scanned.saturating_add(elements);
            }
            while let Some(done) = self.open.pop_if(|open| open.pending_before == pending.containers.len()) {
                self.sizes.insert(done.slot, *self.scanned - done.scanned_before);
            }
        }
        Ok(())
    }

    /// Half of the bytes that the lists of containers may take with this many pending, up to and including their next growth.
    fn bytes(&self, pending: usize) -> usize {
        (pending * size_of::<u64>() + size_of_val(self.open.as_slice())) / 2 + self.sizes.capacity() * SIZE_BYTES
    }
}

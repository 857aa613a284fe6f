//! Collects the constructed objects that no actor or root can reach through variables. It runs only between frames,
//! when no call is under way, and marks from a work list, so a chain of any length takes no stack.

use foldhash::HashSet;

use super::State;
use super::instances::{Handle, Life};
use crate::heap::{Block, Form};
use crate::program::Linked;

/// The fewest constructions between collections that no one asked for.
const LEAST_BATCH: usize = 1024;

#[derive(Default)]
pub struct Collector {
    pub is_asked: bool,
    /// Objects constructed since the last collection.
    pub constructed: usize,
    pub survivors: usize,
    pub collections: u64,
    /// Handles and containers that are yet to be marked. Like the next two, it is kept for its capacity.
    pending: Vec<(u64, Form)>,
    /// Copies share their blocks, and a value can double in size with each level that does: so each is visited once.
    shared: HashSet<u64>,
    unreached: Vec<Handle>,
}

impl Collector {
    /// Waiting for as many new objects as survived keeps the cost of each constant.
    pub fn is_due(&self) -> bool {
        self.is_asked || self.constructed >= self.survivors.max(LEAST_BATCH)
    }
}

impl State {
    pub(super) fn collect(&mut self, program: &Linked) {
        self.mark(program);
        let unmarked = self.objects.instances.iter_mut().filter_map(|(handle, instance)| {
            (!std::mem::take(&mut instance.marked) && instance.life == Life::Alive).then_some(handle)
        });
        self.collector.unreached.extend(unmarked);
        for index in 0..self.collector.unreached.len() {
            self.kill(program, self.collector.unreached[index]);
        }
        self.bury(program);
        self.heap.memory.trim();
        let collector = &mut self.collector;
        collector.unreached.clear();
        (collector.is_asked, collector.constructed, collector.survivors) = (false, 0, self.objects.instances.len());
        collector.collections += 1;
    }

    fn mark(&mut self, program: &Linked) {
        let classes = &program.layout.classes;
        let actors = self.objects.instances.iter_mut().filter(|(_, instance)| classes[instance.class].is_actor);
        let roots = actors.map(|(handle, _)| handle).chain(self.roots.keys().copied());
        let Collector { pending, shared, .. } = &mut self.collector;
        pending.extend(roots.map(|handle| (handle, Form::Object)));
        shared.clear();
        while let Some((slot, form)) = pending.pop() {
            if form == Form::Object {
                let Some(instance) = self.objects.get_mut(slot).filter(|instance| !instance.marked) else { continue };
                instance.marked = true;
                let layout = &classes[instance.class];
                for &(slot, ty) in layout.variables.iter().filter(|&&(_, ty)| !program.shapes[ty].strong.is_empty()) {
                    // SAFETY: the layout is the instance's.
                    let value = unsafe { instance.vars.add(slot as usize * layout.stride).read() };
                    pending.push((value, program.shapes[ty].form));
                }
            } else if let Some(block) = Block::of(slot) {
                // SAFETY: a strong slot that is no handle is a container, and marking changes none.
                unsafe {
                    if block.header().count == 1 || shared.insert(slot) {
                        self.heap.for_each_strong(block, |slot, form| pending.push((slot, form)));
                    }
                }
            }
        }
    }
}

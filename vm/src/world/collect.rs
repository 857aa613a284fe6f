//! Collects the constructed objects that no actor or root can reach through variables. It runs only between frames,
//! when no call is under way. This file decides when, and sweeps; `marker` marks.
//!
//! A graph can see when a collection runs. So that is decided by counts which are the same in every tier and after a
//! restore, and not by bytes.

use super::collector::Collector;
use super::instances::Life;
use super::lifecycle::Death;
use super::queue::{GRACE, is_due};
use super::state::State;
use crate::schema::Schema;

/// The fewest constructions that trigger a collection.
const MIN_BATCH: usize = 1024;
/// Scanning this many elements of containers costs about as much as constructing one object.
const ELEMENTS_PER_OBJECT: usize = 16;
/// A cap on the count of scanned elements, since shared containers can count as far more elements than memory could
/// hold.
const MAX_ELEMENTS: usize = 1 << 27;
/// The most seconds of game time for which an unreachable object goes on acting.
const MAX_INTERVAL: f64 = 60.0;

impl State {
    pub fn collect_if_due(&mut self, program: &Schema) {
        if self.collector.is_asked || self.has_constructed_enough() {
            self.collect(program);
        } else if self.has_waited_long_enough() {
            let mut constructible = program.layout.classes.iter().filter(|(_, layout)| !layout.has_lifecycle);
            if constructible.any(|(class, layout)| self.objects.usage(class, layout).0.live > 0) {
                self.collect(program);
            }
            self.collector.clean_at = self.clock.time;
        }
    }

    /// Whether the longest interval is over, or would be passed by another frame as long as this one.
    fn has_waited_long_enough(&self) -> bool {
        let deadline = self.collector.clean_at + MAX_INTERVAL;
        is_due(deadline, self.clock.time) || self.clock.time + self.clock.delta > deadline + GRACE
    }

    /// Waiting for new objects in proportion to the last collection's work keeps the amortised cost of each constant.
    /// Near a limit, room matters more than time, and the containers are not counted.
    fn has_constructed_enough(&self) -> bool {
        let Collector { constructed, survivors, scanned, .. } = self.collector;
        if constructed < survivors.max(MIN_BATCH) {
            return false;
        }
        let is_near_limit = self.heap.memory().total().live > self.settings.max_memory / 4 * 3
            || self.objects.instances.len() > self.settings.max_objects / 4 * 3;
        is_near_limit || constructed >= scanned / ELEMENTS_PER_OBJECT
    }

    fn collect(&mut self, program: &Schema) {
        if self.mark_reachable(program).is_err() {
            // With no memory to finish marking, all objects survive.
            for (_, instance) in self.objects.instances.iter_mut() {
                instance.marked = true;
            }
        }
        self.collector.marker.reset();
        // The marker's list of objects is empty by now, so its capacity is reused.
        let mut unreached = std::mem::take(&mut self.collector.marker.objects);
        for (handle, instance) in self.objects.instances.iter_mut() {
            let was_marked = std::mem::take(&mut instance.marked);
            if !was_marked && instance.life == Life::Alive {
                unreached.push(handle);
            }
        }
        for handle in unreached.drain(..) {
            self.kill_as(program, handle, Death::Collected);
        }
        self.free_dead(program);
        self.heap.memory_mut().trim();
        let collector = &mut self.collector;
        collector.marker.objects = unreached;
        collector.is_asked = false;
        collector.constructed = 0;
        collector.survivors = self.objects.instances.len();
        collector.scanned = collector.marker.scanned.min(MAX_ELEMENTS);
        collector.clean_at = self.clock.time;
        collector.collections += 1;
    }
}

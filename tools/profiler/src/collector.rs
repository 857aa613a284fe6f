//! Reads the worlds' beacons, and charges time to what they show. Reads no clock.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bpvm_vm::bytecode::{FunctionId, Label};
use bpvm_vm::internal::{Beacon, OpId};

use crate::names::{EventName, NodeName, host_node};
use crate::samples::{Samples, Slice};

#[derive(Default)]
pub struct Collector {
    sources: Vec<Source>,
    samples: Samples,
}

/// One world, while it runs one program.
struct Source {
    beacon: Beacon,
    track: u32,
    /// Each entry that has been seen, with the time in which it marked no op.
    events: HashMap<FunctionId, (Arc<EventName>, Duration)>,
    nodes: HashMap<OpId, Arc<NodeName>>,
}

impl Collector {
    /// The first track that no living world has.
    pub fn free_track(&self) -> u32 {
        let is_taken = |track| self.sources.iter().any(|source| source.track == track && !source.beacon.is_finished());
        (1..).find(|&track| !is_taken(track)).unwrap_or_default()
    }

    pub fn add(&mut self, beacon: Beacon, track: u32) {
        self.retire_finished();
        self.sources.push(Source { beacon, track, events: HashMap::new(), nodes: HashMap::new() });
    }

    /// Charges this stretch of time to whatever each world is doing now.
    pub fn sample(&mut self, time: Range<Duration>) {
        for source in &mut self.sources {
            source.sample(&time, &mut self.samples);
        }
        self.retire_finished();
    }

    /// All that has been found so far.
    pub fn samples(&self) -> Samples {
        let mut samples = self.samples.clone();
        for source in &self.sources {
            source.share_out_unmarked(&mut samples);
        }
        samples
    }

    pub fn clear(&mut self) {
        self.samples = Samples::default();
        for source in &mut self.sources {
            source.events.clear();
        }
    }

    /// Drops the sources that can show nothing more, and so frees their programs.
    fn retire_finished(&mut self) {
        for source in self.sources.extract_if(.., |source| source.beacon.is_finished()) {
            source.share_out_unmarked(&mut self.samples);
        }
    }
}

impl Source {
    fn sample(&mut self, time: &Range<Duration>, samples: &mut Samples) {
        let Some(activity) = self.beacon.activity() else { return };
        let code = self.beacon.code();
        let length = time.end - time.start;
        let time = time.start.as_micros() as u64..time.end.as_micros() as u64;
        let mut slice = Slice { track: self.track, time, frame: activity.frame, event: None, node: None };
        let Some(entry) = activity.entry else {
            samples.scheduling += length;
            return samples.push(slice);
        };
        let (event, unmarked) =
            self.events.entry(entry).or_insert_with(|| (Arc::new(EventName::of(code, entry)), Duration::ZERO));
        slice.event = Some(event.clone());
        if let Some(op) = activity.op {
            let node = self.nodes.entry(op).or_insert_with(|| Arc::new(NodeName::of(code, op)));
            samples.cost(event, node).measured += length;
            if let Some(name) = host_node(code, op) {
                *samples.host_nodes.entry(name.to_owned()).or_default() += length;
            }
            slice.node = Some(node.clone());
        } else {
            *unmarked += length;
        }
        samples.push(slice);
    }

    /// Divides each entry's unmarked time among its ops, in proportion to the work that was seen at each.
    fn share_out_unmarked(&self, samples: &mut Samples) {
        let mut work: HashMap<FunctionId, Vec<(OpId, f64)>> = HashMap::new();
        for (entry, op, amount) in self.beacon.unmarked_work().filter(|&(_, _, amount)| amount > 0.0) {
            work.entry(entry).or_default().push((op, amount));
        }
        for (&entry, (event, time)) in self.events.iter().filter(|(_, (_, time))| !time.is_zero()) {
            // Of an entry that no burst has seen, only the start is known.
            let ops = work.remove(&entry).unwrap_or_else(|| vec![((entry, Label(0)), 1.0)]);
            let total: f64 = ops.iter().map(|&(_, amount)| amount).sum();
            for (op, amount) in ops {
                let node = Arc::new(NodeName::of(self.beacon.code(), op));
                samples.cost(event, &node).estimated += time.mul_f64(amount / total);
            }
        }
    }
}

//! What sampling has found, by name. Plain data.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crate::names::{EventName, NodeName};

/// The timeline keeps the latest slices, up to this many. That is over four minutes of a busy world, and 16 MiB.
const MAX_SLICES: usize = 1 << 18;

#[derive(Clone, Debug, Default)]
pub struct Samples {
    /// How many found a world running.
    pub count: u64,
    pub nodes: BTreeMap<Arc<EventName>, BTreeMap<Arc<NodeName>, NodeCost>>,
    pub host_nodes: BTreeMap<String, Duration>,
    /// The time in frames but in no graph.
    pub scheduling: Duration,
    pub timeline: VecDeque<Slice>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct NodeCost {
    /// From samples that found the world at this very node.
    pub measured: Duration,
    /// Its share of the samples that found only the event.
    pub estimated: Duration,
}

impl NodeCost {
    pub fn total(self) -> Duration {
        self.measured + self.estimated
    }
}

/// The time that one sample stands for.
#[derive(Clone, Debug)]
pub struct Slice {
    /// Which world it is of.
    pub track: u32,
    /// In microseconds since the profile began.
    pub time: Range<u64>,
    pub frame: Option<u64>,
    pub event: Option<Arc<EventName>>,
    pub node: Option<Arc<NodeName>>,
}

impl Samples {
    pub fn cost(&mut self, event: &Arc<EventName>, node: &Arc<NodeName>) -> &mut NodeCost {
        self.nodes.entry(event.clone()).or_default().entry(node.clone()).or_default()
    }

    pub fn push(&mut self, slice: Slice) {
        if self.timeline.len() == MAX_SLICES {
            self.timeline.pop_front();
        }
        self.timeline.push_back(slice);
        self.count += 1;
    }
}

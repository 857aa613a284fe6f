//! Sums samples by blueprint, event and node.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use bpvm_vm::Location;

use crate::names::NodeName;
use crate::samples::{NodeCost, Samples};

/// Where the time went. It displays as a table. Each list has the longest time first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// The real time that it covers.
    pub elapsed: Duration,
    /// How many samples found a world running.
    pub sample_count: u64,
    /// The time for which worlds ran: that of all `events`, and `scheduling`.
    pub total: Duration,
    /// The time in frames but in no graph: finding what is due, and collecting garbage.
    pub scheduling: Duration,
    /// Each blueprint, with the time of the events that it defines.
    pub blueprints: Vec<Timing>,
    /// Each event that a frame raised or the host called, with the time of all that it called.
    pub events: Vec<Timing>,
    /// Each node, without the time of the graphs that it calls or the nodes that it reads.
    pub nodes: Vec<NodeTiming>,
    /// Each of the host's nodes, with the time of its Rust for all the graphs that use it.
    pub host_nodes: Vec<Timing>,
    pub(crate) samples: Samples,
}

/// The time of a blueprint, an event or a host's node.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timing {
    /// Such as `Door`, `Door.Tick` or `PlaySound`.
    pub name: String,
    /// In real time.
    pub time: Duration,
}

/// The time of one node of a graph.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeTiming {
    /// Where it is written.
    pub location: Location,
    /// In real time.
    pub time: Duration,
    /// The part of `time` that was not sampled at this node, but is an estimate of its share of its events' time.
    pub estimated: Duration,
}

impl Profile {
    pub(crate) fn new(samples: Samples, elapsed: Duration) -> Self {
        let mut blueprints = BTreeMap::<String, Duration>::new();
        let mut events = BTreeMap::<String, Duration>::new();
        let mut nodes = BTreeMap::<&NodeName, NodeCost>::new();
        for (event, costs) in &samples.nodes {
            let time: Duration = costs.values().map(|cost| cost.total()).sum();
            *blueprints.entry(event.blueprint.clone()).or_default() += time;
            *events.entry(event.name.clone()).or_default() += time;
            for (node, cost) in costs {
                let sum = nodes.entry(node).or_default();
                sum.measured += cost.measured;
                sum.estimated += cost.estimated;
            }
        }
        let mut nodes: Vec<_> = nodes
            .into_iter()
            .map(|(node, cost)| NodeTiming { location: node.0.clone(), time: cost.total(), estimated: cost.estimated })
            .collect();
        nodes.sort_by_key(|node| Reverse(node.time));
        Self {
            elapsed,
            sample_count: samples.count,
            total: events.values().sum::<Duration>() + samples.scheduling,
            scheduling: samples.scheduling,
            blueprints: ranked(blueprints),
            events: ranked(events),
            nodes,
            host_nodes: ranked(samples.host_nodes.clone()),
            samples,
        }
    }
}

fn ranked(times: BTreeMap<String, Duration>) -> Vec<Timing> {
    let mut times: Vec<_> = times.into_iter().map(|(name, time)| Timing { name, time }).collect();
    times.sort_by_key(|each| Reverse(each.time));
    times
}

//! Writes a profile in the JSON of Chrome's Trace Event Format, which Perfetto opens.
//!
//! The events of one thread must nest. Each parent is written before its children, since they may start together.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;
use serde_json::{Value, json};

use crate::names::NodeName;
use crate::profile::Profile;
use crate::samples::{NodeCost, Samples, Slice};

/// The process whose threads are the worlds.
const TIMELINE: u32 = 1;
/// The process whose one thread has the totals.
const TOTALS: u32 = 2;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trace {
    trace_events: Vec<TraceEvent>,
}

#[derive(Serialize)]
struct TraceEvent {
    name: String,
    cat: &'static str,
    /// `X` for a slice, or `M` for the name of a process or thread.
    ph: char,
    pid: u32,
    tid: u32,
    /// In microseconds, as is `dur`.
    ts: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<u64>,
    #[serde(skip_serializing_if = "Value::is_null")]
    args: Value,
}

/// A process and a thread.
#[derive(Clone, Copy)]
struct Track(u32, u32);

impl Profile {
    /// How each [trace](Profile::to_trace) starts.
    #[doc(hidden)]
    pub const TRACE_START: &str = r#"{"traceEvents":[{"name":"process_name","cat":"bpvm""#;

    /// The text of a `.json` file for Perfetto: a timeline of each world, and the totals as a flame graph.
    pub fn to_trace(&self) -> String {
        let mut trace = Trace { trace_events: Vec::new() };
        trace.add_timeline(&self.samples);
        trace.add_totals(&self.samples);
        serde_json::to_string(&trace).expect("a trace has only strings for keys")
    }
}

impl Trace {
    fn add_timeline(&mut self, samples: &Samples) {
        self.name(Track(TIMELINE, 0), "process_name", "worlds");
        let mut worlds = BTreeMap::<u32, Vec<&Slice>>::new();
        for slice in &samples.timeline {
            worlds.entry(slice.track).or_default().push(slice);
        }
        for (world, slices) in worlds {
            let track = Track(TIMELINE, world);
            self.name(track, "thread_name", &format!("world {world}"));
            for frame in slices.chunk_by(|a, b| a.time.end == b.time.start && a.frame == b.frame) {
                if let Some(number) = frame[0].frame {
                    self.slice(track, "frame", "frame", extent(frame), json!({"frame": number}));
                }
                self.add_events(track, frame);
            }
        }
    }

    fn add_events(&mut self, track: Track, frame: &[&Slice]) {
        for event in frame.chunk_by(|a, b| a.event == b.event) {
            let Some(name) = &event[0].event else { continue };
            self.slice(track, "event", &name.name, extent(event), json!({"blueprint": name.blueprint}));
            for node in event.chunk_by(|a, b| a.node == b.node) {
                let Some(name) = &node[0].node else { continue };
                self.slice(track, "node", &name.to_string(), extent(node), json!({"source": source(name)}));
            }
        }
    }

    /// Lays the totals end to end: each blueprint, below it its events, and below those their nodes.
    fn add_totals(&mut self, samples: &Samples) {
        // A thread's id is unique among all processes.
        let track = Track(TOTALS, 1 << 30);
        self.name(track, "process_name", "totals");
        self.name(track, "thread_name", "by blueprint, event and node");
        let length = |cost: &NodeCost| cost.total().as_micros() as u64;
        let events: Vec<_> = samples.nodes.iter().collect();
        let mut now = 0;
        for blueprint in events.chunk_by(|(a, _), (b, _)| a.blueprint == b.blueprint) {
            let total: u64 = blueprint.iter().flat_map(|(_, nodes)| nodes.values()).map(length).sum();
            self.slice(track, "blueprint", &blueprint[0].0.blueprint, now..now + total, Value::Null);
            for (event, nodes) in blueprint {
                let total: u64 = nodes.values().map(length).sum();
                self.slice(track, "event", &event.name, now..now + total, Value::Null);
                for (node, cost) in *nodes {
                    let args = json!({"source": source(node), "estimated_us": cost.estimated.as_micros() as u64});
                    self.slice(track, "node", &node.to_string(), now..now + length(cost), args);
                    now += length(cost);
                }
            }
        }
    }

    fn slice(&mut self, Track(pid, tid): Track, cat: &'static str, name: &str, time: Range<u64>, args: Value) {
        if !time.is_empty() {
            let dur = Some(time.end - time.start);
            self.trace_events.push(TraceEvent {
                name: name.to_owned(),
                cat,
                ph: 'X',
                pid,
                tid,
                ts: time.start,
                dur,
                args,
            });
        }
    }

    /// `what` is `process_name` or `thread_name`.
    fn name(&mut self, Track(pid, tid): Track, what: &str, name: &str) {
        let args = json!({"name": name});
        self.trace_events.push(TraceEvent {
            name: what.to_owned(),
            cat: "bpvm",
            ph: 'M',
            pid,
            tid,
            ts: 0,
            dur: None,
            args,
        });
    }
}

/// From the start of the first slice to the end of the last.
fn extent(slices: &[&Slice]) -> Range<u64> {
    slices[0].time.start..slices[slices.len() - 1].time.end
}

fn source(NodeName(location): &NodeName) -> String {
    format!("{}:{}:{}", location.file, location.line, location.column)
}

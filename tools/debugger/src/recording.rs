//! Turns what an observer sees into records, and drops the oldest to stay within the limit.

use bpvm_vm::{Event, Object, Observation, Output};

use crate::actors::{Actors, LONGEST_VALUE};
use crate::json::json;
use crate::log::{Log, RecordCounts};
use crate::nodes::{NodeId, Nodes};
use crate::record::{ActorId, Record};

/// The most bytes of one printed line, warning or fault.
const LONGEST_LINE: usize = 4000;

/// The limit is divided into this many chunks. Dropping a chunk thus frees at most 1/32 of it more than is needed.
const CHUNKS: usize = 32;

/// Actors that no kept step refers to may take up to the limit divided by this.
const IDLE_SHARE: usize = 4;

/// An upper bound on the size of a [`Record::Caller`]. It limits their number, so that they never fill a chunk.
const BYTES_FOR_A_CALLER: usize = 64;

/// How many touched objects a step tracks. A node whose `Target` is an array touches any number, but is done with each
/// before the next.
const MAX_TOUCHED: usize = 32;

pub struct Recording {
    limit: usize,
    log: Log,
    nodes: Nodes,
    actors: Actors,
    /// The frame and time of the latest observation.
    clock: Option<(u64, f64)>,
    /// The step that is under way in each call, outermost first.
    calls: Vec<ActiveStep>,
    /// The fingerprint of the variable that is about to be written.
    before_write: Option<u64>,
}

struct ActiveStep {
    node: NodeId,
    depth: u32,
    actor: Option<ActorId>,
    /// Self, and what the step has touched. They may die, or start and stop waiting, until it is over.
    objects: Vec<Object>,
}

impl Recording {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            log: Log::new(),
            nodes: Nodes::default(),
            actors: Actors::default(),
            clock: None,
            calls: Vec::new(),
            before_write: None,
        }
    }

    pub fn observe(&mut self, seen: &Observation<'_>) {
        let frame = seen.frame();
        let time = seen.time();
        if self.clock.replace((frame, time)) != Some((frame, time)) {
            self.log.push(Record::Frame(frame, time));
        }
        if self.log.bytes_of_newest() >= self.limit / CHUNKS {
            self.start_chunk(frame, time);
        }
        match (seen.event(), seen.node()) {
            (Event::Says(output), _) => self.say(output),
            (Event::Begins, _) => {
                self.return_to(seen, seen.depth().saturating_sub(1));
                self.refresh(seen, seen.this());
            }
            (Event::Ends, _) => {
                self.refresh(seen, seen.this());
                self.return_to(seen, seen.depth().saturating_sub(1));
            }
            (Event::Returns, _) => self.return_to(seen, seen.depth().saturating_sub(1)),
            (Event::WillWrite { object, value, .. }, _) => {
                self.refresh(seen, Some(object));
                self.before_write = value.fingerprint();
            }
            (Event::Wrote { object, variable, value }, _) => {
                let has_changed = self.before_write.take().is_none_or(|before| value.fingerprint() != Some(before));
                if has_changed && let Some(actor) = self.refresh(seen, Some(object)) {
                    self.actors.write(actor, variable, value, &mut self.log);
                }
            }
            (_, Some(node)) => {
                self.return_to(seen, seen.depth());
                let node = self.nodes.node(node);
                self.at_node(seen, node);
            }
            _ => {}
        }
        while self.log.bytes() + self.actors.bytes() > self.limit && self.log.drop_oldest() {
            self.actors.sweep(self.log.oldest(), self.limit / IDLE_SHARE);
        }
    }

    fn at_node(&mut self, seen: &Observation<'_>, node: NodeId) {
        match seen.event() {
            Event::Enters { pin } => self.step(seen, node, pin),
            Event::Leaves { pin } => self.log.push(Record::Leaves(node, self.nodes.pin(pin))),
            Event::Evaluates => {
                self.nodes.count_run(node);
                self.log.push(Record::Evaluates(node));
            }
            Event::Input { pin, value } => {
                self.log.push(Record::Input(node, self.nodes.pin(pin), &value.text(LONGEST_VALUE)));
            }
            Event::Output { pin, value } => {
                self.log.push(Record::Output(node, self.nodes.pin(pin), &value.text(LONGEST_VALUE)));
            }
            Event::Waits { deadline } => {
                if let Some(actor) = self.refresh(seen, seen.this()) {
                    self.actors.start_wait(actor, node, deadline, &mut self.log);
                }
            }
            Event::Touches { object } => self.touch(seen, object),
            _ => {}
        }
    }

    fn step(&mut self, seen: &Observation<'_>, node: NodeId, pin: &str) {
        let this = seen.this();
        let depth = seen.depth();
        // The previous step has ended, or is calling this one. Either way, log what it did to other objects.
        let before = self.calls.pop_if(|call| call.depth == depth).map(|call| call.objects);
        let before = before.or_else(|| self.calls.last().map(|caller| caller.objects.clone()));
        for object in before.into_iter().flatten().filter(|&object| Some(object) != this) {
            self.refresh(seen, Some(object));
        }
        let actor = self.refresh(seen, this);
        self.calls.push(ActiveStep { node, depth, actor, objects: this.into_iter().collect() });
        if !seen.is_resuming() {
            self.nodes.count_run(node);
        }
        self.log.push(Record::Step(node, self.nodes.pin(pin), actor, depth));
    }

    fn touch(&mut self, seen: &Observation<'_>, object: Object) {
        self.refresh(seen, Some(object));
        let Some(ActiveStep { objects, .. }) = self.calls.last_mut() else { return };
        objects.push(object);
        // Self stays, at the front.
        if objects.len() > MAX_TOUCHED {
            let oldest = objects.remove(1);
            self.refresh(seen, Some(oldest));
        }
    }

    fn return_to(&mut self, seen: &Observation<'_>, depth: u32) {
        let mut has_returned = false;
        while let Some(call) = self.calls.pop_if(|call| call.depth > depth) {
            for object in call.objects {
                self.refresh(seen, Some(object));
            }
            has_returned = true;
        }
        if has_returned {
            self.log.push(Record::Returns(depth));
        }
    }

    fn refresh(&mut self, seen: &Observation<'_>, object: Option<Object>) -> Option<ActorId> {
        self.actors.refresh(seen, object?, &mut self.nodes, &mut self.log)
    }

    fn say(&mut self, output: &Output) {
        let (kind, mut text) = match output {
            Output::Line { text, .. } => ("line", text[..text.ceil_char_boundary(LONGEST_LINE + 1)].to_owned()),
            Output::Warning(report) => ("warning", report.to_string()),
            Output::Fault(report) => ("fault", report.to_string()),
            other => ("note", other.to_string()),
        };
        if text.len() > LONGEST_LINE {
            text.replace_range(text.floor_char_boundary(LONGEST_LINE).., "…");
        }
        self.log.push(Record::Says(kind, &text));
    }

    /// Any chunk may become the first, so each starts with the clock and the calls that are under way.
    fn start_chunk(&mut self, frame: u64, time: f64) {
        self.log.start_chunk(frame);
        self.log.push(Record::Frame(frame, time));
        let innermost = self.calls.len().saturating_sub(self.limit / CHUNKS / BYTES_FOR_A_CALLER);
        for &ActiveStep { node, depth, actor, .. } in &self.calls[innermost..] {
            if let Some(actor) = actor {
                self.actors.keep(actor, &mut self.log);
            }
            self.log.push(Record::Caller(node, actor, depth));
        }
    }

    pub fn what_was_cut(&self) -> Option<String> {
        if self.log.oldest() == 0 {
            return None;
        }
        let RecordCounts { steps, lines } = self.log.dropped;
        let kept = self.log.steps();
        let frame = self.log.first_frame();
        let actors = if self.actors.has_forgotten { ", and some actors that had not run since" } else { "" };
        Some(format!(
            "the recording keeps the last {kept} steps, from frame {frame} on; to stay within {} bytes it cut \
                 {steps} earlier steps with {lines} of the output's lines{actors}",
            self.limit
        ))
    }

    pub fn to_json(&self) -> String {
        if self.clock.is_none() {
            return "null".to_owned();
        }
        let cut = json(&self.what_was_cut());
        let names = json(&self.nodes);
        format!(r#"{{"cut":{cut},"names":{names},"actors":{},"log":{}}}"#, self.actors.to_json(), self.log.to_json())
    }
}

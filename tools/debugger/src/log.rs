//! Holds a recording's records as the page's text, in chunks, so that the oldest can be dropped whole.

use std::collections::VecDeque;

use serde::Serialize;

use super::actors::{ActorId, Life, Wait};
use super::nodes::{NodeId, PinId};
use super::page::json;

/// `page/src/data.js` describes the same records. One that tells of a change holds the *old* value: the page works back from
/// the actors' final state, and so needs nothing that has been cut.
pub enum Record<'a> {
    Frame(u64, f64),
    /// Control enters a node by a pin, at a depth of calls.
    Step(NodeId, PinId, Option<ActorId>, u32),
    /// A step that was under way as its chunk began.
    Caller(NodeId, Option<ActorId>, u32),
    /// The calls that are deeper than this are over.
    Returns(u32),
    Leaves(NodeId, PinId),
    Evaluates(NodeId),
    Input(NodeId, PinId, &'a str),
    Output(NodeId, PinId, &'a str),
    /// The kind of line, and its text.
    Says(&'a str, &'a str),
    Life(ActorId, Life),
    Waits(ActorId, &'a [Wait]),
    Variable {
        actor: ActorId,
        index: usize,
        old: &'a str,
        /// Otherwise its text has changed through a death or a reload.
        is_write: bool,
    },
}

impl Serialize for Record<'_> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Frame(frame, time) => (0, frame, time).serialize(to),
            Self::Step(node, pin, actor, depth) => (1, node, actor, depth, pin).serialize(to),
            Self::Caller(node, actor, depth) => (2, node, actor, depth).serialize(to),
            Self::Returns(depth) => (3, depth).serialize(to),
            Self::Leaves(node, pin) => (4, node, pin).serialize(to),
            Self::Evaluates(node) => (5, node).serialize(to),
            Self::Input(node, pin, value) => (6, node, pin, value).serialize(to),
            Self::Output(node, pin, value) => (7, node, pin, value).serialize(to),
            Self::Says(kind, text) => (8, kind, text).serialize(to),
            Self::Life(actor, old) => (9, actor, old).serialize(to),
            Self::Waits(actor, old) => (10, actor, old).serialize(to),
            Self::Variable { actor, index, old, is_write } => (11, actor, old, index, u8::from(is_write)).serialize(to),
        }
    }
}

pub struct Log {
    /// Never empty.
    chunks: VecDeque<Chunk>,
    bytes: usize,
    pub dropped: Tally,
}

#[derive(Default)]
struct Chunk {
    /// Each record, and a comma after it.
    text: String,
    number: u64,
    frame: u64,
    tally: Tally,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub steps: u64,
    pub lines: u64,
}

impl Log {
    pub fn new() -> Self {
        Self { chunks: VecDeque::from([Chunk::default()]), bytes: 0, dropped: Tally::default() }
    }

    pub fn push(&mut self, record: Record<'_>) {
        let (text, chunk) = (json(&record), self.chunks.back_mut().expect("there is always a chunk"));
        chunk.text.extend([&text, ","]);
        chunk.tally.steps += u64::from(matches!(record, Record::Step(..)));
        chunk.tally.lines += u64::from(matches!(record, Record::Says(..)));
        self.bytes += text.len() + 1;
    }

    pub fn start_chunk(&mut self, frame: u64) {
        let number = self.newest() + 1;
        self.chunks.iter_mut().rev().take(1).for_each(|full| full.text.shrink_to_fit());
        self.chunks.push_back(Chunk { number, frame, ..Chunk::default() });
    }

    /// Fails if only the newest chunk is left.
    pub fn drop_oldest(&mut self) -> bool {
        let has_more = self.chunks.len() > 1;
        let Some(Chunk { text, tally, .. }) = self.chunks.pop_front_if(|_| has_more) else { return false };
        self.bytes -= text.len();
        self.dropped.steps += tally.steps;
        self.dropped.lines += tally.lines;
        true
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn bytes_of_newest(&self) -> usize {
        self.chunks.back().map_or(0, |chunk| chunk.text.len())
    }

    /// Chunks are numbered from 0, and keep their numbers.
    pub fn oldest(&self) -> u64 {
        self.chunks[0].number
    }

    pub fn newest(&self) -> u64 {
        self.oldest() + self.chunks.len() as u64 - 1
    }

    pub fn first_frame(&self) -> u64 {
        self.chunks[0].frame
    }

    pub fn steps(&self) -> u64 {
        self.chunks.iter().map(|chunk| chunk.tally.steps).sum()
    }

    pub fn to_json(&self) -> String {
        let records: String = self.chunks.iter().map(|chunk| chunk.text.as_str()).collect();
        format!("[{}]", records.trim_end_matches(','))
    }
}

//! Holds a recording's records as the page's text, in chunks, so that the oldest can be dropped whole.

use std::collections::VecDeque;

use crate::json::json;
use crate::record::Record;

pub struct Log {
    /// Never empty.
    chunks: VecDeque<Chunk>,
    bytes: usize,
    pub dropped: RecordCounts,
}

#[derive(Default)]
struct Chunk {
    /// Each record, and a comma after it.
    text: String,
    number: u64,
    frame: u64,
    counts: RecordCounts,
}

#[derive(Clone, Copy, Default)]
pub struct RecordCounts {
    pub steps: u64,
    pub lines: u64,
}

impl Log {
    pub fn new() -> Self {
        Self { chunks: VecDeque::from([Chunk::default()]), bytes: 0, dropped: RecordCounts::default() }
    }

    pub fn push(&mut self, record: Record<'_>) {
        let text = json(&record);
        let chunk = self.chunks.back_mut().expect("there is always a chunk");
        chunk.text.extend([&text, ","]);
        chunk.counts.steps += u64::from(matches!(record, Record::Step(..)));
        chunk.counts.lines += u64::from(matches!(record, Record::Says(..)));
        self.bytes += text.len() + 1;
    }

    pub fn start_chunk(&mut self, frame: u64) {
        let number = self.newest() + 1;
        if let Some(full) = self.chunks.back_mut() {
            full.text.shrink_to_fit();
        }
        self.chunks.push_back(Chunk { number, frame, ..Chunk::default() });
    }

    /// Drops the oldest chunk, unless it is the only one. Returns whether it did.
    pub fn drop_oldest(&mut self) -> bool {
        let has_more = self.chunks.len() > 1;
        let Some(Chunk { text, counts, .. }) = self.chunks.pop_front_if(|_| has_more) else { return false };
        self.bytes -= text.len();
        self.dropped.steps += counts.steps;
        self.dropped.lines += counts.lines;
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
        self.chunks.iter().map(|chunk| chunk.counts.steps).sum()
    }

    pub fn to_json(&self) -> String {
        let records: String = self.chunks.iter().map(|chunk| chunk.text.as_str()).collect();
        format!("[{}]", records.trim_end_matches(','))
    }
}

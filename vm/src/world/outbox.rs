//! The output that the host has not taken yet. It is bounded, so that a graph that prints without end cannot exhaust
//! its host. Faults have room of their own, so that no amount of printing hides one.

use super::output::Output;
use crate::fault::Report;

/// The bytes of faults that are kept once all other output is being dropped.
const FAULT_RESERVE: usize = 1 << 20;

#[derive(Default)]
pub struct Outbox {
    kept: Vec<Output>,
    bytes: usize,
    /// How many bytes of `FAULT_RESERVE` are taken.
    reserve_used: usize,
    /// How many faults came after the reserve was spent, and the frame of the latest.
    unkept_faults: Option<(u64, u64)>,
}

impl Outbox {
    /// Keeps output until about `allowance` bytes are waiting, and after that only faults.
    pub fn push(&mut self, output: Output, allowance: usize, frame: u64) {
        if self.bytes > allowance {
            return self.push_surplus(output, frame);
        }
        self.bytes += output.size();
        self.kept.push(output);
        if self.bytes > allowance {
            let message = format!("more than {allowance} bytes of output have not been taken; the rest is dropped");
            self.kept.push(Output::Warning(Report::new(message, frame)));
        }
    }

    fn push_surplus(&mut self, output: Output, frame: u64) {
        if !matches!(output, Output::Fault(_)) {
            return;
        }
        if self.reserve_used <= FAULT_RESERVE {
            self.reserve_used += output.size();
            self.kept.push(output);
        } else {
            let earlier = self.unkept_faults.map_or(0, |(count, _)| count);
            self.unkept_faults = Some((earlier + 1, frame));
        }
    }

    pub fn take(&mut self) -> Vec<Output> {
        let Self { mut kept, unkept_faults, .. } = std::mem::take(self);
        if let Some((count, frame)) = unkept_faults {
            let message = format!("{count} more faults happened, whose reports there was no room to keep");
            kept.push(Output::Fault(Report::new(message, frame)));
        }
        kept
    }
}

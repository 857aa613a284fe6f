//! The output that the host has not taken yet. It is bounded, so that a graph that prints without end cannot exhaust its host.

use super::Output;
use crate::fault::{Location, Report};

#[derive(Default)]
pub struct Outbox {
    kept: Vec<Output>,
    bytes: usize,
}

impl Outbox {
    pub fn push(&mut self, output: Output, allowance: usize, frame: u64) {
        if self.bytes > allowance {
            return;
        }
        self.bytes += output.size();
        self.kept.push(output);
        if self.bytes > allowance {
            let message = format!("more than {allowance} bytes of output have not been taken; the rest is dropped");
            self.kept.push(Output::Warning(Report::new(message, frame)));
        }
    }

    pub fn take(&mut self) -> Vec<Output> {
        std::mem::take(self).kept
    }
}

impl Output {
    /// About how many bytes it takes.
    pub(super) fn size(&self) -> usize {
        let contents = match self {
            Self::Line { text, .. } | Self::StandIn { call: text, .. } => text.len(),
            Self::Warning(report) | Self::Fault(report) => {
                report.message.len() + report.stack.iter().chain(&report.loops).map(Location::size).sum::<usize>()
            }
        };
        size_of::<Self>() + contents
    }
}

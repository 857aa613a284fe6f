//! The output that the host has not taken yet. It is bounded, so that a graph that prints without end cannot exhaust its host.

use super::Output;
use crate::fault::{Location, Report};

/// However small a world's budget is, this many bytes are kept: enough to say that it is spent.
const LEAST_ALLOWANCE: usize = 1 << 20;

#[derive(Default)]
pub struct Outbox {
    kept: Vec<Output>,
    bytes: usize,
}

impl Outbox {
    pub fn push(&mut self, output: Output, allowance: usize, frame: u64) {
        let allowance = allowance.max(LEAST_ALLOWANCE);
        if self.bytes > allowance {
            return;
        }
        self.bytes += weigh(&output);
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

fn weigh(output: &Output) -> usize {
    let location = |at: &Location| size_of::<Location>() + at.file.len() + at.graph.len() + at.node.len();
    let contents = match output {
        Output::Line { text, .. } | Output::StandIn { call: text, .. } => text.len(),
        Output::Warning(report) | Output::Fault(report) => {
            report.message.len() + report.stack.iter().chain(&report.loops).map(location).sum::<usize>()
        }
    };
    size_of::<Output>() + contents
}

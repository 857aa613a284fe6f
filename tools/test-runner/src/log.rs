//! Keeps the end of a test's output, up to its first fault.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bpvm_vm::{Output, Report};

/// How many of a test's last lines are kept.
const MAX_LINES: usize = 200;

/// Each kept line is cut to this many bytes.
const LONGEST_LINE: usize = 1 << 16;

/// Clones share one log, so that a world's sink can have one.
#[derive(Clone, Default)]
pub struct SharedLog(Arc<Mutex<Log>>);

#[derive(Default)]
struct Log {
    lines: VecDeque<String>,
    /// How many earlier lines are not kept.
    cut: usize,
    fault: Option<Report>,
}

impl SharedLog {
    pub fn add(&self, output: Output) {
        self.lock().add(output);
    }

    pub fn fault(&self) -> Option<Report> {
        self.lock().fault.clone()
    }

    pub fn take_lines(&self) -> Vec<String> {
        let Log { mut lines, cut, .. } = std::mem::take(&mut *self.lock());
        if cut > 0 {
            lines.push_front(format!("... {cut} earlier lines"));
        }
        lines.into()
    }

    fn lock(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Log {
    fn add(&mut self, output: Output) {
        if self.fault.is_some() {
            return;
        }
        let mut line = match output {
            Output::Fault(report) => {
                self.fault = Some(report);
                return;
            }
            Output::Line { text, .. } => text,
            other => other.to_string(),
        };
        if line.len() > LONGEST_LINE {
            line = format!("{}…", &line[..line.floor_char_boundary(LONGEST_LINE)]);
        }
        if self.lines.len() == MAX_LINES {
            self.lines.pop_front();
            self.cut += 1;
        }
        self.lines.push_back(line);
    }
}

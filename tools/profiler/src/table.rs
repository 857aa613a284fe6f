//! Lays a profile out as a table for a terminal.

use std::fmt;
use std::time::Duration;

use bpvm_vm::internal::OneLine;

use crate::profile::{NodeTiming, Profile, Timing};

/// How many rows each list has.
const MAX_ROWS: usize = 20;

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [elapsed, total, scheduling] = [self.elapsed, self.total, self.scheduling].map(milliseconds);
        if self.sample_count == 0 {
            return write!(f, "profile: no sample in {elapsed:.1} ms found a world running; a longer run is needed");
        }
        let count = self.sample_count;
        write!(
            f,
            "profile: {count} samples; worlds ran for {total:.1} of {elapsed:.1} ms, {scheduling:.1} of that in no graph"
        )?;
        self.list(f, "blueprint", self.blueprints.iter().map(named))?;
        self.list(f, "event", self.events.iter().map(named))?;
        self.list(f, "node (~ is mostly an estimate)", self.nodes.iter().map(node))?;
        self.list(f, "host's node", self.host_nodes.iter().map(named))
    }
}

struct Row {
    time: Duration,
    is_estimate: bool,
    name: String,
}

impl Profile {
    fn list(&self, f: &mut fmt::Formatter<'_>, heading: &str, rows: impl ExactSizeIterator<Item = Row>) -> fmt::Result {
        let count = rows.len();
        if count > 0 {
            write!(f, "\n\n{:>6} {:>10}   {heading}", "share", "ms")?;
        }
        for Row { time, is_estimate, name } in rows.take(MAX_ROWS) {
            let share = time.div_duration_f64(self.total.max(Duration::from_nanos(1))) * 100.0;
            let mark = if is_estimate { '~' } else { ' ' };
            write!(f, "\n{share:>5.1}% {:>10.1}{mark}  {}", milliseconds(time), OneLine(name))?;
        }
        if count > MAX_ROWS {
            write!(f, "\n... and {} more", count - MAX_ROWS)?;
        }
        Ok(())
    }
}

fn named(each: &Timing) -> Row {
    Row { time: each.time, is_estimate: false, name: each.name.clone() }
}

fn node(node: &NodeTiming) -> Row {
    let name = node.location.to_string().trim_start_matches("node ").to_owned();
    Row { time: node.time, is_estimate: node.estimated * 2 > node.time, name }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

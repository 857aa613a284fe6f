//! `--profile`: counts each node's runs and times them. A standard macro's time counts as that of the node that places it.

use std::collections::HashMap;
use std::fmt;
use std::time::{Duration, Instant};

use bpvm_vm::{Event, Node, Observation};

/// How many nodes are listed.
const MAX_ROWS: usize = 20;

#[derive(Default)]
pub struct Profile {
    rows: Vec<Row>,
    /// The row of each node, by its key.
    by_key: HashMap<u64, usize>,
    /// The row of each node, by its location, which unlike its key stays the same through a reload.
    by_place: HashMap<String, usize>,
    /// The row whose node is running, and since when.
    running: Option<(usize, Instant)>,
    /// By depth, the row of the latest node in each call that is under way.
    calls: Vec<Option<usize>>,
}

struct Row {
    place: String,
    runs: u64,
    /// Self time: it excludes the pure nodes and the graphs that this node runs.
    time: Duration,
}

impl Profile {
    pub fn observe(&mut self, seen: &Observation<'_>) {
        let running = self.running.take();
        if let Some((row, since)) = running {
            self.rows[row].time += since.elapsed();
        }
        let row = match (seen.event(), seen.node()) {
            // A write may come from a default value or a flag, and not from a node, so it does not change the row.
            (Event::WillWrite { .. } | Event::Wrote { .. }, _) => running.map(|(row, _)| row),
            (event, Some(node)) => {
                let row = self.row(node);
                let starts = matches!(event, Event::Enters { .. } | Event::Evaluates) && !seen.is_resuming();
                self.rows[row].runs += u64::from(starts && !node.is_standard());
                self.calls.resize(seen.depth() as usize, None);
                self.calls.push(Some(row));
                Some(row)
            }
            // The node that made the call goes on, if there is one.
            (Event::Returns | Event::Ends, _) => {
                self.calls.resize(seen.depth() as usize, None);
                self.calls.last().copied().flatten()
            }
            (Event::Begins, _) => None,
            _ => running.map(|(row, _)| row),
        };
        self.running = row.map(|row| (row, Instant::now()));
    }

    fn row(&mut self, node: Node<'_>) -> usize {
        *self.by_key.entry(node.key()).or_insert_with(|| {
            let own = std::iter::successors(Some(node), |node| node.placed_by()).find(|node| !node.is_standard());
            *self.by_place.entry(own.unwrap_or(node).location().to_string()).or_insert_with_key(|place| {
                self.rows.push(Row { place: place.clone(), runs: 0, time: Duration::ZERO });
                self.rows.len() - 1
            })
        })
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows: Vec<&Row> = self.rows.iter().collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.time));
        let total = rows.iter().map(|row| row.time).sum::<Duration>().max(Duration::from_nanos(1));
        write!(f, "{:>6} {:>10} {:>12}  node", "share", "ms", "runs")?;
        for Row { place, runs, time } in rows.iter().take(MAX_ROWS) {
            let share = time.div_duration_f64(total) * 100.0;
            let ms = time.as_secs_f64() * 1e3;
            write!(f, "\n{share:>5.1}% {ms:>10.3} {runs:>12}  {}", place.trim_start_matches("node "))?;
        }
        if rows.len() > MAX_ROWS {
            write!(f, "\n... and {} more nodes", rows.len() - MAX_ROWS)?;
        }
        Ok(())
    }
}

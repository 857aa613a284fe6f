//! Counts which nodes of the source files have run. A node of a macro has run if it ran in any expansion, in any test.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bpvm_vm::{Event, Location, Observation, Program};

#[derive(Clone, Default)]
pub struct Coverage(Arc<Mutex<CoveredNodes>>);

#[derive(Default)]
struct CoveredNodes {
    /// Each node of the source, by file, line and column, with its key in each expansion.
    written: BTreeMap<(PathBuf, u32, u32), (Location, Vec<u64>)>,
    have_run: HashSet<u64>,
}

impl Coverage {
    pub fn include(&self, program: &Program) {
        let mut nodes = self.nodes();
        let mut files = HashMap::new();
        for node in program.observable_nodes().filter(|node| !node.is_standard()) {
            let source = node.source();
            // Two tests may import one file by different paths.
            let file = files
                .entry(source.file.clone())
                .or_insert_with_key(|file| std::fs::canonicalize(file).unwrap_or_else(|_| file.into()));
            let place = (file.clone(), source.line, source.column);
            nodes.written.entry(place).or_insert((source, Vec::new())).1.push(node.key());
        }
    }

    pub fn observe(&self, seen: &Observation<'_>) {
        if let (Event::Enters { .. } | Event::Evaluates, Some(node)) = (seen.event(), seen.node()) {
            self.nodes().have_run.insert(node.key());
        }
    }

    fn nodes(&self) -> MutexGuard<'_, CoveredNodes> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nodes = self.nodes();
        let has_run = |keys: &[u64]| keys.iter().any(|key| nodes.have_run.contains(key));
        let all: Vec<(&Location, bool)> = nodes.written.values().map(|(node, keys)| (node, has_run(keys))).collect();
        let share = |nodes: &[(&Location, bool)]| {
            let ran = nodes.iter().filter(|(_, has_run)| *has_run).count();
            // Rounded down, so that 100% means that every node ran.
            format!("{:>3}%  {ran} of {} nodes", (ran * 100).checked_div(nodes.len()).unwrap_or(100), nodes.len())
        };
        writeln!(f, "coverage:")?;
        for graph in all.chunk_by(|(a, _), (b, _)| (&a.file, &a.graph) == (&b.file, &b.graph)) {
            writeln!(f, "  {} of {}", share(graph), graph[0].0.graph)?;
            for (node, _) in graph.iter().filter(|(_, has_run)| !has_run) {
                writeln!(f, "          never ran: `{}` ({}:{}:{})", node.node, node.file, node.line, node.column)?;
            }
        }
        write!(f, "  {} in all", share(&all))
    }
}

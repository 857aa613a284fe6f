//! Fails when a node of the reference is placed in no graph that the suite runs.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use crate::support::{ROOT, Transcript, bpvm};

#[test]
fn every_node_is_in_a_test_graph() {
    let graphs = graphs_that_run();
    let lines = graphs.iter().flat_map(|graph| graph.lines()).filter(|line| !line.trim_start().starts_with("//"));
    let placed: HashSet<&str> = lines.flat_map(nodes_in).collect();

    let reference = Transcript::of(bpvm().args(["nodes", "--markdown"])).stdout;
    let nodes: Vec<&str> =
        reference.lines().filter_map(|row| row.strip_prefix("| `")?.split(['`', ' ']).next()).collect();
    assert!(nodes.contains(&"Branch") && nodes.contains(&"Lerp"), "the reference's tables were not understood");
    let untested: Vec<_> = nodes.into_iter().filter(|node| !placed.contains(node)).collect();
    assert!(untested.is_empty(), "add a graph to tests/graphs/nodes for {untested:?}");
}

/// The text of each test that is run, not only checked or disassembled, and is not refused.
fn graphs_that_run() -> Vec<String> {
    let paths = WalkDir::new(Path::new(ROOT).join("tests/graphs")).into_iter().map(|entry| entry.unwrap().into_path());
    let snapshots = paths.filter(|path| path.extension().is_some_and(|extension| extension == "snap"));
    let accepted = snapshots.filter(|path| !fs::read_to_string(path).unwrap().trim_end().ends_with("--- exit 2"));
    let graphs = accepted.filter_map(|path| fs::read_to_string(path.with_extension("ron")).ok());
    graphs.filter(|graph| !graph.contains("// command:")).collect()
}

/// The names in `node: "Name"` and in calls, `Name(`. Of `Set Health` it is the keyword.
fn nodes_in(line: &str) -> impl Iterator<Item = &str> {
    let placed = line.split("node: \"").skip(1).filter_map(|rest| rest.split(['"', ' ']).next());
    let before_parentheses = line.rsplit('(').skip(1);
    placed.chain(before_parentheses.filter_map(|before| before.rsplit(|c: char| !c.is_alphanumeric()).next()))
}

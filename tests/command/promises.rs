//! What a release has offered is still there. The lists in `promised/` only ever grow: see `docs/compatibility.md`.

use crate::command::help::{flags_in, helps};
use crate::command::{Folder, bpvm};

#[test]
fn every_promised_subcommand_and_flag_is_there() {
    let helps = helps();
    for line in include_str!("promised/flags.txt").lines() {
        let (name, flags) = line.split_once(':').unwrap();
        let (_, help) = helps.iter().find(|each| each.0 == name).unwrap_or_else(|| panic!("`{name}` is gone"));
        for flag in flags.split_whitespace() {
            assert!(flags_in(help).any(|each| each == flag), "`{name}` has lost {flag}");
        }
    }
}

/// A line is a row of the node reference, without its help and backticks.
#[test]
fn every_promised_node_has_its_pins() {
    let reference = bpvm("nodes --markdown").output().replace('`', "");
    let rows: Vec<_> = reference.lines().filter_map(|row| row.strip_prefix("| ")).map(cells).collect();
    for line in include_str!("promised/nodes.txt").lines() {
        let promised = cells(line);
        let keeps = |row: &Vec<Vec<&str>>| {
            let starts_with = |now: &[&str], then: &[&str]| {
                now.len() >= then.len() && now.iter().zip(then).all(|(now, then)| is_kept(now, then))
            };
            row.iter().zip(&promised).all(|(now, then)| starts_with(now, then))
        };
        assert!(rows.iter().any(keeps), "this node is gone, or has changed: {line}");
    }
}

/// Whether a pin has the name, the default and every type that it had. It may take more types.
fn is_kept(now: &str, then: &str) -> bool {
    let [(name, types, default), promised] = [now, then].map(|pin| {
        let (pin, default) = pin.split_once(" = ").unwrap_or((pin, ""));
        let (name, types) = pin.split_once(": ").unwrap_or(("", pin));
        (name, types.split(r" \| ").collect::<Vec<_>>(), default)
    });
    (name, default) == (promised.0, promised.2) && promised.1.iter().all(|ty| types.contains(ty))
}

/// The name, the inputs and the outputs, each as a list of exec pins and a list of the rest. Pins may be added to either.
fn cells(row: &str) -> Vec<Vec<&str>> {
    let cells = row.split(" |").take(3);
    let lists = cells.flat_map(|cell| {
        let pins = cell.split(',').map(str::trim).filter(|pin| !pin.is_empty());
        let (exec, data) = pins.partition(|pin| pin.starts_with('*'));
        [exec, data]
    });
    lists.collect()
}

#[test]
fn every_promised_lint_can_be_allowed() {
    let names: Vec<_> = include_str!("promised/lints.txt").lines().collect();
    let folder = Folder::new();
    let node = format!(r#"(node: "Event BeginPlay", allow: {names:?})"#);
    folder.write("a.ron", format!(r#"(version: 1, blueprints: {{"A": (graph: {{"begin": {node}}})}})"#));
    assert_eq!(folder.bpvm("check --deny a.ron").output(), "");
}

//! Writes a graph as one long chain, notes what it should print, and runs it in every tier.

use std::fmt::Write;

use crate::support::tiers::{NATIVE, TIERS};
use crate::support::{Transcript, bpvm};

/// A type of element. A model holds small numbers, each of which stands for one value of it.
pub struct Element {
    pub ty: &'static str,
    /// How many values there are. Number 0 is the default, and if the type sorts, they sort as their numbers do.
    pub values: u8,
    pub sorts: bool,
    pub wire: fn(u8) -> String,
    pub text: fn(u8) -> String,
}

/// One for each way in which a container stores and compares its elements.
pub const ELEMENTS: [Element; 6] = [
    Element { ty: "Bool", values: 2, sorts: false, wire: |n| (n == 1).to_string(), text: |n| (n == 1).to_string() },
    Element { ty: "Int", values: 40, sorts: true, wire: |n| n.to_string(), text: |n| n.to_string() },
    Element { ty: "Float", values: 40, sorts: true, wire: |n| format!("{n}.0"), text: |n| format!("{n}.0") },
    Element { ty: "String", values: 40, sorts: true, wire: |n| format!("'{}'", word(n)), text: word },
    Element {
        ty: "Pair",
        values: 40,
        sorts: true,
        wire: |n| format!("Pair({}, '{}')", n / 4, word(n % 4)),
        text: |n| format!("(Rank={}, Word={})", n / 4, word(n % 4)),
    },
    Element { ty: "Array<Int>", values: 40, sorts: false, wire: digits, text: digits },
];

fn word(n: u8) -> String {
    if n == 0 { String::new() } else { format!("é{n:02}") }
}

fn digits(n: u8) -> String {
    if n == 0 { "[]".to_owned() } else { format!("[{}, {}]", n / 10, n % 10) }
}

impl Element {
    /// The text of an array or set of these.
    pub fn list(&self, items: impl IntoIterator<Item = u8>) -> String {
        format!("[{}]", items.into_iter().map(self.text).collect::<Vec<_>>().join(", "))
    }
}

#[derive(Default)]
pub struct Script {
    nodes: String,
    count: usize,
    lines: Vec<String>,
    pub warnings: usize,
}

impl Script {
    /// Adds an impure node to the chain, and gives its id.
    pub fn run(&mut self, node: &str, wires: &[(&str, &dyn ToString)]) -> String {
        let wires: Vec<_> = wires.iter().map(|(pin, wire)| format!(r#""{pin}": "{}""#, wire.to_string())).collect();
        self.count += 1;
        let id = format!("n{}", self.count);
        write!(self.nodes, "then: \"{id}\"),\n\"{id}\": (node: \"{node}\", wires: {{{}}}, ", wires.join(", ")).unwrap();
        id
    }

    pub fn expect(&mut self, wire: &str, text: impl ToString) {
        let id = self.run("PrintString", &[("InString", &format!("'n{} ' + {wire}", self.count + 1))]);
        self.lines.push(format!("{id} {}", text.to_string()));
    }

    /// A failure leaves the graph on disk, and names it.
    pub fn check(self, variables: &[String]) {
        let mut file = tempfile::Builder::new().suffix(".ron").disable_cleanup(true).tempfile().unwrap();
        let graph = format!(
            r#"(version: 1, structs: {{"Pair": ["Rank: Int", "Word: String"]}},
            blueprints: {{"Main": (variables: {variables:?}, graph: {{"begin": (node: "Event BeginPlay", {})}})}})"#,
            self.nodes
        );
        std::fs::write(&file, graph).unwrap();
        for tier in TIERS {
            let line = format!("run --check-leaks --stats {tier}");
            let mut run = Transcript::of(bpvm().args(line.split(' ')).arg(file.path()));
            let place = format!("{} with {tier}", file.path().display());
            assert_eq!(run.status, 0, "{place}:\n{}", run.stderr);
            assert!(run.take_native_count() > 0 || tier != NATIVE, "{place}: no native code was made");
            for (found, expected) in run.stdout.lines().zip(&self.lines) {
                assert_eq!(found, expected, "{place}");
            }
            let warnings = run.stderr.lines().filter(|line| line.starts_with("warning")).count();
            assert_eq!((run.stdout.lines().count(), warnings), (self.lines.len(), self.warnings), "{place}");
        }
        file.disable_cleanup(false);
    }
}

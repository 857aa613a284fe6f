//! `--trace`: tells each step of a run as lines of text, as it happens. It keeps out of the standard macros.

use std::collections::HashMap;
use std::fmt::Display;

use bpvm::{Event, Node, Object, Observation, Shown};

use crate::cli::Console;

/// The most bytes of one value.
const LONGEST: usize = 200;

pub struct Trace {
    console: Console,
    /// The variables of each object that the entry under way has run on or touched, as they were last seen.
    known: HashMap<Object, Vec<String>>,
    /// Of the Self of each call, from when it was last alive.
    names: Vec<String>,
}

impl Trace {
    pub fn new(console: Console) -> Self {
        Self { console, known: HashMap::new(), names: Vec::new() }
    }

    pub fn observe(&mut self, seen: &Observation<'_>) {
        let node = seen.node().filter(|node| !node.is_standard());
        match (seen.event(), node) {
            (Event::Begins, _) => self.note_changes(seen, seen.this()),
            (Event::Ends, _) => {
                self.note_changes(seen, seen.this());
                (seen.depth() == 1).then(|| self.known.clear());
            }
            (Event::Touches { object }, _) => self.note_changes(seen, Some(object)),
            (Event::Waits { deadline }, _) => self.line(seen, format_args!("  waits until {deadline:.3} s")),
            (Event::Enters { pin: "" | "In" } | Event::Evaluates, Some(node)) => self.arrive(seen, node, ""),
            (Event::Enters { pin }, Some(node)) => self.arrive(seen, node, &format!(".{pin}")),
            (Event::Leaves { pin }, Some(node)) => {
                self.note_changes(seen, seen.this());
                self.line(seen, format_args!("  {} -> {pin}", node.id()));
            }
            (Event::Input { pin, value } | Event::Output { pin, value }, Some(node)) => {
                self.line(seen, format_args!("  {}.{pin} = {}", node.id(), one_line(value)));
            }
            _ => {}
        }
    }

    fn arrive(&mut self, seen: &Observation<'_>, node: Node<'_>, pin: &str) {
        self.note_changes(seen, seen.this());
        let location = node.location();
        self.line(seen, format_args!("{}/{}{pin}", location.graph, location.node));
    }

    fn note_changes(&mut self, seen: &Observation<'_>, object: Option<Object>) {
        let Some(object) = object else { return };
        let (names, values): (Vec<&str>, Vec<String>) =
            seen.variables(object).map(|(name, value)| (name, one_line(value))).unzip();
        let is_other = seen.this() != Some(object);
        // What another object held before it was touched is not known, so all of it is told.
        let old = self.known.insert(object, values.clone()).or_else(|| is_other.then(Vec::new));
        let owner = seen.name_of(object).filter(|_| is_other).map_or_else(String::new, |name| name + ".");
        for (index, (name, value)) in names.iter().zip(&values).enumerate() {
            if old.as_ref().is_some_and(|old| old.get(index) != Some(value)) {
                self.line(seen, format_args!("  {owner}{name} := {value}"));
            }
        }
    }

    fn line(&mut self, seen: &Observation<'_>, text: impl Display) {
        let depth = seen.depth().max(1) as usize;
        self.names.resize(depth, "-".to_owned());
        match seen.this().map(|this| seen.name_of(this)) {
            Some(Some(name)) => self.names[depth - 1] = name,
            Some(None) => {}
            None => "-".clone_into(&mut self.names[depth - 1]),
        }
        let indent = "    ".repeat((depth - 1).min(16));
        self.console.aside(format_args!("[{}] {} | {indent}{text}", seen.frame(), self.names[depth - 1]));
    }
}

fn one_line(value: Shown<'_>) -> String {
    bpvm_compiler::one_line(&value.text(LONGEST))
}

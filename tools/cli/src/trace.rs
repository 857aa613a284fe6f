//! `--trace`: prints each step of a run as it happens, except for the steps inside standard macros.

use std::fmt::Display;

use bpvm_vm::{Event, Node, Object, Observation, Shown};

use crate::console::Console;

/// A value's text is cut to this many bytes.
const MAX_VALUE_BYTES: usize = 200;

pub struct Trace {
    console: Console,
    /// The fingerprint of the variable that is about to be written.
    before_write: Option<u64>,
    /// For each depth of call, the name of its Self. It is kept here because a destroyed object has no name.
    names: Vec<String>,
}

impl Trace {
    pub fn new(console: Console) -> Self {
        Self { console, before_write: None, names: Vec::new() }
    }

    pub fn observe(&mut self, seen: &Observation<'_>) {
        let node = seen.node().filter(|node| !node.is_standard());
        match (seen.event(), node) {
            (Event::WillWrite { value, .. }, _) => self.before_write = value.fingerprint(),
            (Event::Wrote { object, variable, value }, _) => self.wrote(seen, object, variable, value),
            (Event::Waits { deadline }, _) => self.line(seen, format_args!("  waits until {deadline:.3} s")),
            (Event::Enters { pin: "" | "In" } | Event::Evaluates, Some(node)) => self.arrive(seen, node, ""),
            (Event::Enters { pin }, Some(node)) => self.arrive(seen, node, &format!(".{pin}")),
            (Event::Leaves { pin }, Some(node)) => {
                self.line(seen, format_args!("  {} -> {pin}", node.id()));
            }
            (Event::Input { pin, value } | Event::Output { pin, value }, Some(node)) => {
                self.line(seen, format_args!("  {}.{pin} = {}", node.id(), one_line(value)));
            }
            _ => {}
        }
    }

    fn arrive(&mut self, seen: &Observation<'_>, node: Node<'_>, pin: &str) {
        let location = node.location();
        self.line(seen, format_args!("{}/{}{pin}", location.graph, location.node));
    }

    fn wrote(&mut self, seen: &Observation<'_>, object: Object, variable: &str, value: Shown<'_>) {
        if self.before_write.take().is_some_and(|before| value.fingerprint() == Some(before)) {
            return;
        }
        let other = seen.name_of(object).filter(|_| seen.this() != Some(object));
        let owner = other.map_or_else(String::new, |name| name + ".");
        self.line(seen, format_args!("  {owner}{variable} := {}", one_line(value)));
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
        self.console.print_stderr(format_args!("[{}] {} | {indent}{text}", seen.frame(), self.names[depth - 1]));
    }
}

fn one_line(value: Shown<'_>) -> String {
    bpvm_unreal::one_line(&value.text(MAX_VALUE_BYTES))
}

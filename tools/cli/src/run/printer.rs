//! Prints a world's output: its lines, warnings and faults, and the changes that a load or reload made.

use std::fmt::{self, Display};

use bpvm_vm::{Change, Error, Object, Output, Value, World};

use crate::console::Console;

#[derive(Clone)]
pub struct Printer {
    pub console: Console,
    pub stamp: bool,
}

impl Printer {
    pub fn into_sink(self) -> impl FnMut(Output) + Send + 'static {
        move |output| match output {
            Output::Line { frame, text } => self.console.print_verbatim(self.stamped(frame, &text)),
            Output::Warning(report) => self.console.warning(report),
            Output::Fault(report) => self.console.fault(report),
            Output::StandIn { frame, call } => self.console.stub(self.stamped(frame, &call)),
            other => self.console.note(other),
        }
    }

    /// Calls a method that has no parameters. If it returns an array of strings, prints each as a line.
    pub fn call(&self, world: &mut World, actor: Object, method: &str) {
        match world.call_by_name(&mut (), actor, method, &[]).as_deref() {
            Ok([Value::Array(lines)]) => {
                for line in lines {
                    if let Value::String(text) = line {
                        self.console.print_value(self.stamped(world.frame(), text));
                    }
                }
            }
            Ok(_) => {}
            Err(error) => self.failure(error),
        }
    }

    fn stamped(&self, frame: u64, text: &str) -> impl Display {
        fmt::from_fn(move |f| if self.stamp { write!(f, "[{frame}] {text}") } else { f.write_str(text) })
    }

    pub fn changes(&self, changes: &[Change]) {
        for change in changes {
            if change.is_loss {
                self.console.warning(change);
            } else {
                self.console.note(change);
            }
        }
    }

    pub fn failure(&self, error: &Error) {
        // The world has already sent its faults to the sink.
        if !matches!(error, Error::Fault(_)) {
            self.console.fault(error);
        }
    }
}

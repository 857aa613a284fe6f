//! Shows what a world has to say.

use bpvm::{Change, Error, Object, Output, Value, World};

use crate::cli::Console;

#[derive(Clone)]
pub struct Printer {
    pub console: Console,
    pub stamp: bool,
}

impl Printer {
    pub fn into_sink(self) -> impl FnMut(Output) + Send + 'static {
        move |output| match output {
            Output::Line { frame, text } => self.line(frame, &text),
            Output::Warning(report) => self.console.warning(report),
            Output::Fault(report) => self.console.fault(report),
            Output::StandIn { frame, call } if self.stamp => self.console.stub(format_args!("[{frame}] {call}")),
            Output::StandIn { call, .. } => self.console.stub(call),
            other => self.console.note(other),
        }
    }

    /// Calls a method that takes nothing and gives nothing, or an array of lines to print.
    pub fn call(&self, world: &mut World, actor: Object, method: &str) {
        match world.call_by_name(&mut (), actor, method, &[]).as_deref() {
            Ok([Value::Array(lines)]) => {
                for line in lines {
                    if let Value::String(text) = line {
                        self.line(world.frame(), text);
                    }
                }
            }
            Ok(_) => {}
            Err(error) => self.failure(error),
        }
    }

    fn line(&self, frame: u64, text: &str) {
        if self.stamp {
            self.console.print(format_args!("[{frame}] {text}"));
        } else {
            self.console.print(text);
        }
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

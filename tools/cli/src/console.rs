//! Owns standard output, standard error and the exit status. All that it writes is made [`Printable`], but for the lines that a
//! graph prints.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use bpvm_compiler::{Diagnostics, ImportNote};
use bpvm_vm::internal::{Printable, is_unprintable};
use clap::builder::styling::{AnsiColor, Style};

use crate::refusal::Refusal;
use crate::{caching, stopping};

const FAULTED: u8 = 1;
const REFUSED: u8 = 2;

/// How long a run may keep printing to a failed stream, to finish its frame and write its files. There must be a limit,
/// because the frame may never end.
const TIME_TO_FINISH: Duration = Duration::from_secs(3);

/// Clones share one buffer, so the world's lines and the command's own keep their order.
#[derive(Clone)]
pub struct Console(Arc<Mutex<Streams>>);

impl Console {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Streams {
            out: BufWriter::new(io::stdout()),
            is_terminal: io::stdout().is_terminal(),
            colour: AutoStream::choice(&io::stderr()) != ColorChoice::Never,
            status: 0,
            needs_a_reader: false,
            has_failed: false,
        })))
    }

    /// Makes a closed pipe end the run, since a graph may be printing in a loop that would never return. Any other
    /// subcommand finishes, so that its status still tells how it went.
    pub fn end_with_the_reader(&self) {
        self.streams().needs_a_reader = true;
    }

    /// Writes a line to standard output.
    pub fn print(&self, line: impl Display) {
        self.streams().print(Printable(line));
    }

    /// Writes a line from `PrintString` as it is: a graph may colour its own output.
    pub fn print_verbatim(&self, line: impl Display) {
        self.streams().print(line);
    }

    /// Writes a graph's value. A program that reads it gets it exactly, and a terminal gets it escaped.
    pub fn print_value(&self, line: impl Display) {
        let is_terminal = self.streams().is_terminal;
        if is_terminal { self.print(line) } else { self.print_verbatim(line) }
    }

    /// Writes JSON, which has escapes of its own.
    pub fn print_json(&self, json: &str) {
        let mut escaped = String::new();
        for character in json.chars() {
            if is_unprintable(character) && character != '\n' {
                escaped += &format!("\\u{:04x}", u32::from(character));
            } else {
                escaped.push(character);
            }
        }
        self.streams().print(escaped);
    }

    pub fn flush(&self) {
        self.streams().flush();
    }

    /// Writes lines to standard error, with no label.
    pub fn print_stderr(&self, lines: impl Display) {
        self.streams().say(&Printable(lines).to_string());
    }

    pub fn note(&self, message: impl Display) {
        self.streams().report("note", AnsiColor::Cyan, message);
    }

    /// Says where imported graphs differ from Unreal.
    pub fn import_notes<'n>(&self, notes: impl IntoIterator<Item = &'n ImportNote>) {
        for note in notes {
            self.note(note);
        }
    }

    /// Logs a call that a stand-in took for the host.
    pub fn stub(&self, call: impl Display) {
        self.streams().report("stub", AnsiColor::Magenta, call);
    }

    pub fn warning(&self, message: impl Display) {
        self.streams().report("warning", AnsiColor::Yellow, message);
    }

    /// Reports a fault, which the exit status will show.
    pub fn fault(&self, message: impl Display) {
        self.streams().fail(FAULTED, message);
    }

    /// Sets the exit status, for a subcommand whose statuses are those of another tool.
    pub fn set_status(&self, status: u8) {
        self.streams().status = status;
    }

    pub fn diagnostics(&self, diagnostics: &Diagnostics) {
        let mut streams = self.streams();
        let text = diagnostics.render(streams.colour);
        if !text.is_empty() {
            streams.say(text.trim_end());
        }
    }

    /// Reports a refusal without changing the exit status.
    pub fn refusal(&self, refusal: &Refusal) {
        match refusal {
            Refusal::Message(message) => self.streams().report("error", AnsiColor::Red, message),
            Refusal::Mistakes(files) => {
                for diagnostics in files {
                    self.diagnostics(diagnostics);
                }
            }
        }
    }

    pub fn finish(self, outcome: Result<(), Refusal>) -> ExitCode {
        if let Err(refusal) = outcome {
            self.refusal(&refusal);
            self.streams().status = REFUSED;
        }
        self.flush();
        if let Some(notice) = caching::close() {
            self.note(notice);
        }
        self.streams().status.into()
    }

    fn streams(&self) -> MutexGuard<'_, Streams> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Streams {
    out: BufWriter<Stdout>,
    /// Whether standard output is a terminal, where each line must show as it is printed.
    is_terminal: bool,
    colour: bool,
    status: u8,
    /// Whether a closed pipe on standard output ends the process.
    needs_a_reader: bool,
    /// Whether a write to standard output has failed.
    has_failed: bool,
}

impl Streams {
    fn print(&mut self, line: impl Display) {
        if let Err(error) = writeln!(self.out, "{line}") {
            self.handle_write_error(&error);
        }
        if self.is_terminal {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if let Err(error) = self.out.flush() {
            self.handle_write_error(&error);
        }
    }

    fn fail(&mut self, status: u8, message: impl Display) {
        self.status = status;
        self.report("error", AnsiColor::Red, message);
    }

    fn report(&mut self, label: &str, colour: AnsiColor, message: impl Display) {
        let style = if self.colour { colour.on_default().bold() } else { Style::new() };
        self.say(format!("{style}{label}{style:#}: {}", Printable(message)).trim_end());
    }

    /// Writes to standard error. It flushes standard output first, so that the two read in order when they share a
    /// destination.
    fn say(&mut self, text: &str) {
        self.flush();
        write_to_stderr(text);
    }

    /// Handles a failed write to standard output, usually by ending the process. It returns instead if the pipe was
    /// closed and the subcommand needs no reader, or if a run still has a file to write and time to do so.
    fn handle_write_error(&mut self, error: &io::Error) {
        let is_closed = error.kind() == io::ErrorKind::BrokenPipe;
        if is_closed && !self.needs_a_reader {
            return;
        }
        let is_first = !std::mem::replace(&mut self.has_failed, true);
        if is_first && !is_closed {
            self.status = FAULTED;
            write_to_stderr(&format!("error: cannot write to standard output: {error}"));
        }
        if stopping::has_pending_files() {
            if is_first && !stopping::is_requested() {
                write_to_stderr("note: standard output is gone, so the run stops and saves after this frame");
            }
            if stopping::request() < TIME_TO_FINISH {
                return;
            }
            self.status = FAULTED;
        }
        caching::close();
        stopping::exit(self.status.into(), "standard output is gone, and the frame did not end");
    }
}

/// A failure is ignored, since there is nowhere left to report it.
fn write_to_stderr(text: &str) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

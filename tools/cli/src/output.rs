//! The files that flags name for output. Each replaces only a file of its own kind, and is checked before the work is done.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bpvm_atomic_write::Destination;
use bpvm_profiler::Profile;
use bpvm_vm::pack::Pack;
use quick_xml::events::Event;

use crate::console::Console;
use crate::refusal::Refusal;
use crate::stopping;

/// How much of a file is read to tell its kind.
const HEAD: u64 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputKind {
    Save,
    Pack,
    /// The web page of `bpvm view`. A page and a recording may replace each other.
    Page,
    Recording,
    Picture,
    Report,
    Graph,
    /// A PO or POT file.
    Translation,
    /// A profile, for Perfetto.
    Trace,
}

/// A path that has been found fit for an output.
pub struct OutputFile {
    path: PathBuf,
    kind: OutputKind,
}

impl OutputFile {
    /// Refuses a path that cannot be written, or that holds something of another kind.
    pub fn check(path: &Path, kind: OutputKind) -> Result<Self, Refusal> {
        let output = Self::unchecked(path, kind);
        output.destination().and_then(|destination| destination.check()).map_err(|error| output.refuse(error))?;
        Ok(output)
    }

    /// Skips the check, for a path that has passed it before.
    pub fn unchecked(path: &Path, kind: OutputKind) -> Self {
        Self { path: path.to_owned(), kind }
    }

    /// Writes the file. The error is a message for the user.
    pub fn write(&self, contents: &[u8], console: &Console) -> Result<(), String> {
        self.write_by(console, |destination| destination.write(&[contents]))
    }

    /// Like [`OutputFile::write`], but fails for a file that holds anything.
    pub fn write_new(&self, contents: &[u8], console: &Console) -> Result<(), String> {
        self.write_by(console, |destination| destination.write_new(&[contents]))
    }

    fn write_by(&self, console: &Console, write: impl FnOnce(&Destination) -> io::Result<()>) -> Result<(), String> {
        // The kind is checked again, since another file may have taken the name during a long run.
        let written = self.destination().and_then(|destination| {
            if matches!(destination, Destination::Stdout | Destination::Stderr) {
                console.flush();
            }
            write(&destination)
        });
        stopping::remove_pending_file(&self.path);
        written.map_err(|error| self.error_message(error))
    }

    /// Whether it is, or will be, a regular file, and not a device or a pipe.
    pub fn is_file(&self) -> bool {
        matches!(Destination::of(&self.path), Ok(Destination::File(_)))
    }

    pub fn is_same_file(&self, other: &Path) -> bool {
        Destination::of(&self.path).is_ok_and(|own| Destination::of(other).is_ok_and(|other| own.is_same_file(&other)))
    }

    pub fn refuse(&self, cause: impl Display) -> Refusal {
        Refusal::Message(self.error_message(cause))
    }

    fn error_message(&self, cause: impl Display) -> String {
        let verb = match self.kind {
            OutputKind::Save => "save to",
            OutputKind::Recording => "record to",
            _ => "write",
        };
        format!("cannot {verb} `{}`: {cause}", self.path.display())
    }

    fn destination(&self) -> io::Result<Destination> {
        let destination = Destination::of(&self.path)?;
        let mut head = Vec::new();
        if let Destination::File(path) | Destination::InPlace(path) = &destination
            && path.metadata().is_ok_and(|old| old.is_file() && old.len() > 0)
        {
            File::open(path)?.take(HEAD).read_to_end(&mut head)?;
        }
        if head.is_empty() || self.kind.describes(&head) {
            return Ok(destination);
        }
        Err(io::Error::other(format!("it exists, and is not {}", self.kind.noun())))
    }
}

impl OutputKind {
    fn noun(self) -> &'static str {
        match self {
            Self::Save => "a save",
            Self::Pack => "a pack",
            Self::Page | Self::Recording => "a page that bpvm wrote",
            Self::Picture => "a picture that bpvm drew",
            Self::Report => "a JUnit report",
            Self::Graph => "a graph file",
            Self::Translation => "a file of translations",
            Self::Trace => "a trace that bpvm wrote",
        }
    }

    /// Whether the file that starts with these bytes is of this kind.
    fn describes(self, head: &[u8]) -> bool {
        let text = encoding_rs::UTF_8.decode(head).0;
        match self {
            Self::Save => head.starts_with(b"BPVMSAVE"),
            Self::Pack => Pack::is_one(head),
            Self::Page | Self::Recording => text.starts_with("<!doctype html>") && text.contains("<title>bpvm</title>"),
            Self::Picture => text.starts_with(r#"<svg xmlns="http://www.w3.org/2000/svg" class="bpvm""#),
            Self::Trace => text.starts_with(Profile::TRACE_START),
            Self::Report => is_junit(&text),
            Self::Translation => text.lines().any(|line| line.starts_with("msgid ")),
            Self::Graph => bpvm_compiler::is_meant_as_graph(&text.replace('\r', "\n")),
        }
    }
}

fn is_junit(text: &str) -> bool {
    let mut reader = quick_xml::Reader::from_str(text);
    loop {
        match reader.read_event() {
            Ok(Event::Start(root) | Event::Empty(root)) => {
                return matches!(root.name().into_inner(), "testsuites" | "testsuite");
            }
            Ok(Event::Decl(_) | Event::Comment(_) | Event::DocType(_) | Event::PI(_)) => {}
            Ok(Event::Text(text)) if text.trim().is_empty() => {}
            _ => return false,
        }
    }
}

//! `bpvm fmt`: lays out graph files in the one style. Leaves alone a file that it cannot read whole.

use std::io::{self, Write};
use std::path::Path;

use bpvm_atomic_write::Destination;
use bpvm_compiler::model::{MAX_TEXT, larger_than};
use bpvm_compiler::{is_meant_as_graph, read_bounded};
use bpvm_syntax::{Source, Tree};

use crate::console::Console;
use crate::disk::read_named;
use crate::find::{self, Input};
use crate::refusal::Refusal;

const STANDARD_INPUT: &str = "-";

#[derive(clap::Args)]
pub struct Fmt {
    /// Graph files, and folders to search for them; `-` formats standard input to standard output
    #[arg(required = true, value_name = "PATH")]
    files: Vec<String>,
    /// Change nothing, but list the files that would change, and fail if there are any
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        let mut refusals = Vec::new();
        for input in find::graph_files(&self.files)? {
            refusals.extend(self.file(&input, console).err());
        }
        let Some(last) = refusals.pop() else { return Ok(()) };
        for message in refusals {
            console.refusal(&Refusal::Message(message));
        }
        Err(Refusal::Message(last))
    }

    fn file(&self, Input { path, is_named }: &Input, console: &Console) -> Result<(), String> {
        let unreadable = |reason: String| format!("cannot read `{path}`: {reason}");
        let bytes = if path == STANDARD_INPUT { read_bounded(io::stdin()) } else { read_named(path) };
        let bytes = bytes.map_err(|error| unreadable(error.to_string()))?;
        if bytes.len() > MAX_TEXT {
            return Err(unreadable(larger_than(MAX_TEXT)));
        }
        let source = Source::decode(&bytes).map_err(unreadable)?;
        if !is_named && !is_meant_as_graph(source.text()) {
            return Ok(());
        }
        let tree = Tree::parse(source.text());
        if let Some(mistake) = tree.mistakes().first() {
            let (line, column) = tree.position(mistake.range.start);
            return Err(format!("left `{path}` alone: {} ({path}:{line}:{column})", mistake.kind));
        }
        let formatted = bpvm_format::format(&tree).map(|text| source.rewritten(&text));
        let Some(formatted) = formatted.filter(|bytes| bytes.len() <= MAX_TEXT) else {
            return Err(format!("left `{path}` alone: formatted, it would be larger than {} MiB", MAX_TEXT >> 20));
        };
        let written = match (self.check, formatted == bytes) {
            (true, false) => {
                console.fault(format_args!("`{path}` is not formatted"));
                Ok(())
            }
            (false, _) if path == STANDARD_INPUT => io::stdout().write_all(&formatted),
            (false, false) => Destination::of(Path::new(path)).and_then(|file| file.write(&[&formatted])),
            (_, true) => Ok(()),
        };
        written.map_err(|error| format!("cannot write `{path}`: {error}"))
    }
}

//! `bpvm merge`: merges two versions of a file into one of them, with the exit statuses of `git merge-file`.

use std::path::Path;

use bpvm_atomic_write::Destination;
use bpvm_merge::{Conflict, Three};

use crate::compile::Externs;
use crate::console::Console;
use crate::refusal::Refusal;
use crate::versions::{read, with_program};
use crate::{git, revisions};

/// The highest status that counts conflicts.
const MANY_CONFLICTS: usize = 127;
/// The status when nothing was merged, which is git's -1.
const FAILED: u8 = 255;
/// The status for wrong arguments. The usual 2 would mean two conflicts.
pub const MISUSED: u8 = 129;

#[derive(clap::Args)]
#[command(override_usage = "bpvm merge [OPTIONS] <BASE> <OURS> <THEIRS>\n       bpvm merge --install")]
pub struct Merge {
    /// The version that both started from; ours, which is overwritten; and theirs
    #[arg(required_unless_present = "install", num_args = 3, value_names = ["BASE", "OURS", "THEIRS"])]
    files: Vec<String>,
    /// Make the git repository around this folder use bpvm to merge and compare .ron files
    #[arg(long, conflicts_with_all = ["files", "stdout", "path", "revisions"])]
    install: bool,
    /// Write the result to standard output, and leave OURS as it is
    #[arg(short = 'p', long)]
    stdout: bool,
    /// Where the file belongs, which decides its imports and its project [default: OURS]
    #[arg(long, value_name = "FILE")]
    path: Option<String>,
    /// The git commits that the three versions are from, so that each is read with its own imports
    #[arg(long, num_args = 3, allow_hyphen_values = true, value_names = ["BASE", "OURS", "THEIRS"])]
    revisions: Vec<String>,
    /// The length of conflict markers
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    marker_size: u16,
    #[command(flatten)]
    externs: Externs,
}

impl Merge {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        if self.install {
            return git::install().map(|done| console.print(done)).map_err(Refusal::Message);
        }
        let status = self.merge(console).unwrap_or_else(|refusal| {
            console.refusal(&refusal);
            FAILED
        });
        console.set_status(status);
        Ok(())
    }

    fn merge(&self, console: &Console) -> Result<u8, Refusal> {
        let [base, ours, theirs] = &self.files[..] else {
            return Err(Refusal::Message("give three files: the base, ours and theirs".to_owned()));
        };
        let path = self.path.as_ref().unwrap_or(ours);
        let files = Three { base: read(base)?, ours: read(ours)?, theirs: read(theirs)? };
        let neighbours = match &self.revisions[..] {
            [base, ours, theirs] => revisions::neighbours(Three { base, ours, theirs }).unwrap_or_default(),
            _ => Vec::new(),
        };
        let merged = with_program(path, &self.externs, |program| {
            bpvm_merge::merge_among(files.as_ref().map(Vec::as_slice), &neighbours, program, self.marker_size.into())
        });
        if self.stdout || merged.bytes != files.ours {
            let destination = if self.stdout { Ok(Destination::Stdout) } else { Destination::of(Path::new(ours)) };
            let written = destination.and_then(|destination| destination.write(&[&merged.bytes]));
            written.map_err(|error| Refusal::Message(format!("cannot write `{ours}`: {error}")))?;
        }
        if let Some(reason) = &merged.by_lines {
            console.note(format_args!("merged `{path}` line by line, since {reason}"));
            if merged.marked > 0 {
                console.print_stderr(format_args!("conflict: {path}: both sides changed the same lines"));
            }
        }
        for Conflict { path: part, message } in &merged.warnings {
            console.warning(format_args!("{path}: {part}: {message}"));
        }
        for Conflict { path: part, message } in &merged.conflicts {
            console.print_stderr(format_args!("conflict: {path}: {part}: {message}"));
        }
        Ok(merged.marked.min(MANY_CONFLICTS) as u8)
    }
}

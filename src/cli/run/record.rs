//! `--record`: checks before a run that its page can be written, and writes it afterwards.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use bpvm::{Pictures, Recorder, WatchedFiles};

use super::Run;
use crate::cli::numbers::whole_number;
use crate::cli::{Console, Disk, Refusal};

/// A browser cannot read a much longer text.
const MOST_LIMIT: usize = 400_000_000;

#[derive(clap::Args)]
pub struct Record {
    /// On stopping, also by Ctrl-C, write a web page that steps through the run, forward and backward
    #[arg(long = "record", id = "record", value_name = "FILE", conflicts_with = "watch")]
    pub path: Option<PathBuf>,
    /// The most of the page that the recording may take; the latest steps are kept
    #[arg(long, value_name = "BYTES", default_value_t = Recorder::DEFAULT_LIMIT, requires = "record")]
    #[arg(value_parser = whole_number(Recorder::LEAST_LIMIT..=MOST_LIMIT))]
    record_limit: usize,
}

pub struct Recording<'a> {
    pub recorder: Recorder,
    path: &'a Path,
    /// From before the run, during which the files may be edited.
    pictures: Pictures,
}

impl Record {
    /// Refuses a file that would fail, or do harm, only after the run.
    pub fn start(&self, run: &Run, sources: &WatchedFiles<Disk>) -> Result<Option<Recording<'_>>, Refusal> {
        let Some(path) = &self.path else { return Ok(None) };
        let refuse = |cause: &dyn Display| Refusal::Message(cannot_record(path, cause));
        if sources.holds(&path.to_string_lossy()) {
            return Err(refuse(&"it is one of the graph's own files"));
        }
        bpvm::check_save_path(path).map_err(|error| refuse(&error))?;
        if [&run.saving.load, &run.saving.save].into_iter().flatten().any(|save| identity(save) == identity(path)) {
            return Err(refuse(&"it is the run's save"));
        }
        let pictures = run.externs.draw(&run.file)?;
        Ok(Some(Recording { recorder: Recorder::new(self.record_limit), path, pictures }))
    }
}

impl Recording<'_> {
    pub fn finish(&self, console: &Console) {
        if let Err(error) = bpvm::write_save(self.path, self.recorder.page(&self.pictures).as_bytes()) {
            console.fault(cannot_record(self.path, error));
        } else if let Some(cut) = self.recorder.what_was_cut() {
            console.note(format_args!("{cut}; --record-limit sets another limit"));
        }
    }
}

/// The same for each spelling of a path, even if the file is yet to be made.
fn identity(path: &Path) -> PathBuf {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let unmade = || Some(folder.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(unmade).unwrap_or_else(|| path.to_owned())
}

fn cannot_record(path: &Path, cause: impl Display) -> String {
    format!("cannot record to `{}`: {cause}", path.display())
}

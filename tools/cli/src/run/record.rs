//! `--record`: checks before a run that its page can be written, and writes it afterwards.

use std::path::PathBuf;

use bpvm_debugger::Recorder;
use bpvm_picture::Pictures;

use super::Run;
use crate::numbers::whole_number;
use crate::output::{Kind, OutputFile};
use crate::{Console, Refusal};

/// A browser cannot read a much longer text.
const MOST_LIMIT: usize = 400_000_000;

#[derive(clap::Args)]
pub struct Record {
    /// On stopping, also by Ctrl-C or SIGTERM, write a web page that steps through the run, forward and backward
    #[arg(long = "record", id = "record", value_name = "FILE", conflicts_with = "watch")]
    pub path: Option<PathBuf>,
    #[command(flatten)]
    limit: RecordLimit,
}

#[derive(clap::Args)]
pub struct RecordLimit {
    /// The most of the page that the recording may take; the latest steps are kept
    #[arg(long, value_name = "BYTES", default_value_t = Recorder::DEFAULT_LIMIT, requires = "record")]
    #[arg(value_parser = whole_number(Recorder::LEAST_LIMIT..=MOST_LIMIT))]
    record_limit: usize,
}

impl RecordLimit {
    pub fn recorder(&self) -> Recorder {
        Recorder::new(self.record_limit)
    }

    pub fn explain_cuts(recorder: &Recorder, console: &Console) {
        if let Some(cut) = recorder.what_was_cut() {
            console.note(format_args!("{cut}; --record-limit sets another limit"));
        }
    }
}

pub struct Recording {
    pub recorder: Recorder,
    file: OutputFile,
    /// From before the run, during which the files may be edited.
    pictures: Pictures,
}

impl Record {
    /// Refuses a file that would fail, or do harm, only after the run.
    pub fn start(&self, run: &Run) -> Result<Option<Recording>, Refusal> {
        let Some(path) = &self.path else { return Ok(None) };
        let file = OutputFile::check(path, Kind::Recording)?;
        if run.saving.save.as_ref().is_some_and(|save| file.is_same_file(save)) {
            return Err(file.refuse("it is the run's save"));
        }
        let pictures = run.externs.draw(&run.file)?;
        Ok(Some(Recording { recorder: self.limit.recorder(), file, pictures }))
    }
}

impl Recording {
    pub fn finish(&self, console: &Console) {
        if let Err(message) = self.file.write(self.recorder.page(&self.pictures).as_bytes(), console) {
            console.fault(message);
        } else {
            RecordLimit::explain_cuts(&self.recorder, console);
        }
    }
}

//! `--record`: checks before a run that its page can be written, and writes it afterwards.

use std::path::{Path, PathBuf};

use bpvm_debugger::Recorder;
use bpvm_picture::Pictures;

use crate::compile::Externs;
use crate::console::Console;
use crate::output::{OutputFile, OutputKind};
use crate::record_limit::RecordLimit;
use crate::refusal::Refusal;

#[derive(clap::Args)]
pub struct RecordFlags {
    /// On stopping, also by Ctrl-C or SIGTERM, write a web page that steps through the run, forward and backward
    #[arg(long = "record", id = "record", value_name = "FILE", conflicts_with = "watch")]
    pub path: Option<PathBuf>,
    #[command(flatten)]
    limit: RecordLimit,
}

pub struct Recording {
    pub recorder: Recorder,
    file: OutputFile,
    /// Drawn before the run starts, since the files may be edited while it runs.
    pictures: Pictures,
}

impl RecordFlags {
    /// Starts recording the program at `main_file`, if that was asked for. An output path that is unwritable, or is
    /// also the run's `save`, is refused now and not after the run.
    pub fn start(&self, main_file: &str, externs: &Externs, save: Option<&Path>) -> Result<Option<Recording>, Refusal> {
        let Some(path) = &self.path else { return Ok(None) };
        let file = OutputFile::check(path, OutputKind::Recording)?;
        if save.is_some_and(|save| file.is_same_file(save)) {
            return Err(file.refuse("it is the run's save"));
        }
        let pictures = externs.draw(main_file)?;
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

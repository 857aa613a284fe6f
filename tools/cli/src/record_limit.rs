//! The flag `--record-limit`, which `bpvm run` and `bpvm test` share.

use bpvm_debugger::Recorder;

use crate::console::Console;
use crate::numbers::whole_number;

/// The largest limit that is accepted. A browser cannot read a much longer string.
const MAX_LIMIT: usize = 400_000_000;

#[derive(clap::Args)]
pub struct RecordLimit {
    /// The most of the page that the recording may take; the latest steps are kept
    #[arg(long, value_name = "BYTES", default_value_t = Recorder::DEFAULT_LIMIT, requires = "record")]
    #[arg(value_parser = whole_number(Recorder::LEAST_LIMIT..=MAX_LIMIT))]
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

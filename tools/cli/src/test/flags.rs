//! The flags of `bpvm test`.

use std::path::PathBuf;

use bpvm_test_runner::TestOptions;
use bpvm_vm::Settings;

use super::observing::TestDebugFlags;
use crate::compile::{Externs, Tier};
use crate::limits::LimitFlags;
use crate::numbers::{duration, frame_rate, whole_number};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Test {
    /// Graph files, and folders to search for them
    #[arg(value_name = "PATH", default_value = ".")]
    pub roots: Vec<PathBuf>,
    /// Run only the tests whose names hold this text; may repeat
    #[arg(long = "filter", value_name = "TEXT")]
    pub filters: Vec<String>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Show what the tests that pass have printed, too
    #[arg(long)]
    pub show_output: bool,
    /// The most simulated seconds that a test runs for
    #[arg(long, value_name = "S", default_value_t = TestOptions::default().seconds, value_parser = duration)]
    pub seconds: f64,
    /// Frames for each simulated second
    #[arg(long, value_name = "N", default_value_t = TestOptions::default().fps, value_parser = frame_rate)]
    pub fps: f64,
    /// The seed of each world's random numbers
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    #[arg(value_parser = whole_number(0..=u64::MAX))]
    pub seed: u64,
    /// How to execute the graphs [default: native if it is available, else fast]
    #[arg(long, value_enum)]
    pub tier: Option<Tier>,
    #[arg(long, hide = true)]
    pub hotness_threshold: Option<u32>,
    #[command(flatten)]
    pub externs: Externs,
    /// Stand in for the host: each extern gives defaults
    #[arg(long)]
    pub stub: bool,
    #[command(flatten)]
    pub observing: TestDebugFlags,
    #[command(flatten)]
    pub faults: LimitFlags,
}

impl Test {
    pub fn options(&self) -> TestOptions {
        let mut options = TestOptions::default();
        options.settings = self.faults.settings();
        options.settings.seed = self.seed;
        options.seconds = self.seconds;
        options.fps = self.fps;
        options.filters.clone_from(&self.filters);
        options.is_command = true;
        options
    }
}

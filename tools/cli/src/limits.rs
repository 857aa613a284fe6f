//! The flags that set a world's limits. A graph that exceeds one faults.

use bpvm_vm::Settings;

use crate::numbers::whole_number;

#[derive(clap::Args)]
#[command(next_help_heading = "Faults")]
pub struct LimitFlags {
    /// Calls and rounds of loops in one entry; 0 is no limit
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_steps)]
    #[arg(value_parser = whole_number(0..=u64::MAX))]
    max_steps: u64,
    /// Steps in one frame, after which the rest of it is put off; 0 is no limit
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_frame_steps)]
    #[arg(value_parser = whole_number(0..=u64::MAX))]
    max_frame_steps: u64,
    /// Nested calls in one entry
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_depth)]
    #[arg(value_parser = whole_number(1..=u32::MAX))]
    max_depth: u32,
    /// The world's memory budget
    #[arg(long, value_name = "BYTES", default_value_t = Settings::default().max_memory)]
    #[arg(value_parser = whole_number(1..=usize::MAX))]
    max_memory: usize,
    /// Objects at once, actors included
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_objects)]
    #[arg(value_parser = whole_number(1..=usize::MAX))]
    max_objects: usize,
    /// Waits at once, and likewise timers
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_waits)]
    #[arg(value_parser = whole_number(1..=usize::MAX))]
    max_waits: usize,
    /// The length of one string
    #[arg(long, value_name = "BYTES", default_value_t = Settings::default().max_string)]
    #[arg(value_parser = whole_number(1..=usize::MAX))]
    max_string: usize,
    /// Treat run-time warnings as faults
    #[arg(long)]
    strict: bool,
}

impl LimitFlags {
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.max_steps = self.max_steps;
        settings.max_depth = self.max_depth;
        settings.max_memory = self.max_memory;
        settings.max_frame_steps = self.max_frame_steps;
        settings.max_objects = self.max_objects;
        settings.max_waits = self.max_waits;
        settings.max_string = self.max_string;
        settings.strict = self.strict;
        settings
    }
}

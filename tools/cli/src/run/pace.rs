//! The flags that say how long a run's frames are, and how many there may be.

use bpvm_test_runner::frames_in;
use bpvm_vm::World;

use crate::numbers::{duration, frame_rate, whole_number};
use crate::stopping;

#[derive(clap::Args)]
#[command(next_help_heading = "Time")]
pub struct Pace {
    /// Frames for each simulated second
    #[arg(long, value_name = "N", default_value_t = 60.0, value_parser = frame_rate)]
    pub fps: f64,
    /// Stop after frame N
    #[arg(long, value_name = "N", value_parser = whole_number(0..=u64::MAX))]
    frames: Option<u64>,
    /// Stop after S simulated seconds [default: 60, without --frames, --realtime or --watch]
    #[arg(long, value_name = "S", value_parser = duration)]
    seconds: Option<f64>,
    /// Keep pace with the clock, instead of running as fast as possible
    #[arg(long)]
    realtime: bool,
    /// Run in real time, even when idle, and reload the graphs whenever one of their files changes
    #[arg(long)]
    pub watch: bool,
}

impl Pace {
    pub fn is_real_time(&self) -> bool {
        self.realtime || self.watch
    }

    /// Whether the flags allow this world no more frames.
    pub fn is_spent(&self, world: &World) -> bool {
        self.limit(world).is_some_and(|limit| limit <= world.frame())
    }

    pub fn goes_on(&self, world: &World, limit: Option<u64>) -> bool {
        let is_done = world.quit_requested() || (world.is_idle() && !self.watch);
        !is_done && limit.is_none_or(|limit| world.frame() < limit) && !stopping::is_requested()
    }

    /// The last frame to run. Seconds are on the world's own clock, since a save may have been made at another frame rate.
    pub fn limit(&self, world: &World) -> Option<u64> {
        let timed =
            self.seconds.map(|seconds| world.frame().saturating_add(frames_in(seconds - world.real_time(), self.fps)));
        self.frames.into_iter().chain(timed).min()
    }
}

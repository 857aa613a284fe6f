//! Decides how long a run's frames are, how many there may be, and when each starts.

use std::thread;
use std::time::{Duration, Instant};

use bpvm::World;

use super::Console;
use super::numbers::{duration, frame_rate, whole_number};

/// The limit of a simulated run that names none, so that a graph that ticks for ever still ends.
const DEFAULT_SECONDS: f64 = 60.0;

/// A world keeps deadlines to this many seconds.
const RESOLUTION: f64 = 1e-6;

#[derive(clap::Args)]
#[command(next_help_heading = "Time")]
pub struct Pace {
    /// Frames for each simulated second
    #[arg(long, value_name = "N", default_value_t = 60.0, value_parser = frame_rate)]
    fps: f64,
    /// Stop after frame N
    #[arg(long, value_name = "N", value_parser = whole_number(0..=u64::MAX))]
    frames: Option<u64>,
    /// Stop after S simulated seconds [default: 60, without --frames or --realtime]
    #[arg(long, value_name = "S", value_parser = duration)]
    seconds: Option<f64>,
    /// Keep pace with the clock, instead of running as fast as possible
    #[arg(long)]
    realtime: bool,
}

impl Pace {
    /// Ticks until the world quits, has nothing left to do, or reaches the limit.
    pub fn play(&self, world: &mut World, console: &Console) -> Result<(), bpvm::Error> {
        let limit = self.frames.into_iter().chain(self.seconds.map(|seconds| self.frames_in(seconds))).min();
        let default_limit = (limit.is_none() && !self.realtime).then(|| self.frames_in(DEFAULT_SECONDS));
        let length = self.fps.recip();
        let start = Instant::now();
        while !world.quit_requested() && !world.is_idle() && limit != Some(world.frame()) {
            if default_limit == Some(world.frame()) {
                console.note(format_args!(
                    "stopped after {DEFAULT_SECONDS} simulated seconds with more to do; \
                     --seconds or --frames sets another limit"
                ));
                break;
            }
            if self.realtime {
                console.flush();
                // Measured from the start, so that a slow frame is caught up on and errors do not add up.
                thread::sleep(Duration::from_secs_f64(world.time() + length).saturating_sub(start.elapsed()));
            }
            world.tick(&mut (), length)?;
        }
        Ok(())
    }

    /// Rounds as a wait does, so `--seconds 2` includes the frame in which a `Delay` of 2 ends.
    fn frames_in(&self, seconds: f64) -> u64 {
        ((seconds - RESOLUTION) * self.fps).ceil() as u64
    }
}

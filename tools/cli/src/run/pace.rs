//! Decides how long a run's frames are, how many there may be, and when each starts.

use std::thread;
use std::time::{Duration, Instant};

use bpvm_vm::World;

use super::session::Session;
use crate::numbers::{duration, frame_rate, frames_in, whole_number};
use crate::{Console, stopping};

/// The limit of a simulated run that names none, so that a graph that ticks for ever still ends.
const DEFAULT_SECONDS: f64 = 60.0;

/// The longest sleep, so that a long frame hides neither an edit nor Ctrl-C.
const NAP: Duration = Duration::from_millis(25);

#[derive(clap::Args)]
#[command(next_help_heading = "Time")]
pub struct Pace {
    /// Frames for each simulated second
    #[arg(long, value_name = "N", default_value_t = 60.0, value_parser = frame_rate)]
    fps: f64,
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

    /// Ticks until the world quits, has nothing left to do, reaches the limit or is interrupted.
    pub fn play(&self, session: &mut Session, console: &Console) -> Result<(), bpvm_vm::Error> {
        let limit = self.limit(&session.world);
        let default_limit = (limit.is_none() && !self.is_real_time())
            .then(|| session.world.frame().saturating_add(frames_in(DEFAULT_SECONDS, self.fps)));
        let length = self.fps.recip();
        let (start, start_time) = (Instant::now(), session.world.time());
        while self.goes_on(&session.world, limit) {
            if default_limit == Some(session.world.frame()) {
                console.note(format_args!(
                    "stopped after {DEFAULT_SECONDS} simulated seconds with more to do; \
                     --seconds or --frames sets another limit"
                ));
                break;
            }
            if self.watch {
                session.follow_edits();
            }
            if self.is_real_time() {
                console.flush();
                // Measured from the start, so that a slow frame is caught up on and errors do not add up.
                let due = Duration::from_secs_f64(session.world.time() - start_time + length);
                if let Some(early) = due.checked_sub(start.elapsed()) {
                    thread::sleep(early.min(NAP));
                    continue;
                }
            }
            session.tick(length)?;
        }
        Ok(())
    }

    /// Whether the flags allow this world no more frames.
    pub fn is_spent(&self, world: &World) -> bool {
        self.limit(world).is_some_and(|limit| limit <= world.frame())
    }

    fn goes_on(&self, world: &World, limit: Option<u64>) -> bool {
        let is_done = world.quit_requested() || (world.is_idle() && !self.watch);
        !is_done && limit.is_none_or(|limit| world.frame() < limit) && !stopping::is_requested()
    }

    /// The last frame to run. Seconds are on the world's own clock, since a save may have been made at another frame rate.
    fn limit(&self, world: &World) -> Option<u64> {
        let timed =
            self.seconds.map(|seconds| world.frame().saturating_add(frames_in(seconds - world.time(), self.fps)));
        self.frames.into_iter().chain(timed).min()
    }
}

//! Ticks a run's world, frame after frame, as fast as possible or in step with the clock.

use std::thread;
use std::time::{Duration, Instant};

use bpvm_test_runner::frames_in;

use super::pace::Pace;
use super::session::Session;
use crate::console::Console;

/// The limit of a simulated run that names none, so that a graph that ticks for ever still ends.
const DEFAULT_SECONDS: f64 = 60.0;

/// The longest sleep, so that a long frame hides neither an edit nor Ctrl-C.
const LONGEST_SLEEP: Duration = Duration::from_millis(25);

/// Ticks until the world quits, has nothing left to do, reaches the limit or is interrupted.
pub fn play(pace: &Pace, session: &mut Session, console: &Console) -> Result<(), bpvm_vm::Error> {
    let limit = pace.limit(&session.world);
    let default_limit = (limit.is_none() && !pace.is_real_time())
        .then(|| session.world.frame().saturating_add(frames_in(DEFAULT_SECONDS, pace.fps)));
    let length = pace.fps.recip();
    let start = Instant::now();
    let start_time = session.world.real_time();
    while pace.goes_on(&session.world, limit) {
        if default_limit == Some(session.world.frame()) {
            console.note(format_args!(
                "stopped after {DEFAULT_SECONDS} simulated seconds with more to do; \
                 --seconds or --frames sets another limit"
            ));
            break;
        }
        if pace.watch {
            session.follow_edits();
        }
        if pace.is_real_time() {
            console.flush();
            // Measured from the start, so that a slow frame is caught up on and errors do not add up.
            let due = Duration::from_secs_f64(session.world.real_time() - start_time + length);
            if let Some(early) = due.checked_sub(start.elapsed()) {
                thread::sleep(early.min(LONGEST_SLEEP));
                continue;
            }
        }
        session.tick(length)?;
    }
    Ok(())
}

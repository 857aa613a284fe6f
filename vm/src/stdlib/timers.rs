//! Nodes that set and ask about timers. A void handle is no mistake, so none of them warns.

use super::arrays::VISIT_WORK;
use super::outcome::{Outcome, give};
use super::random::{Generator, WorldGenerator};
use super::signature::NativeBody::{ChangesWorld, Computes, ReadsWorld};
use crate::fault::Stop;
use crate::native::Call;
use crate::world::{MIN_INTERVAL, Schedule};

nodes! { "Timers":
    /// Calls `Event` after `Time` seconds, and replaces the timer that it had. A `Time` that is not above 0 only clears that.
    "!SetTimerByEvent(Event: Delegate, Time: Float, Looping: Bool, MaxOncePerFrame: Bool, InitialStartDelay: Float, \
     InitialStartDelayVariance: Float) -> TimerHandle" as SetTimerByEvent => ChangesWorld(set);
    /// Stops a timer for good, and voids its handle.
    "!ClearTimer(Handle: TimerHandle)" => ChangesWorld(clear);
    /// Sets `Handle` to the default, as if no timer had ever been set, and gives that. The timer runs on.
    "!ResetTimerHandle(ref Handle: TimerHandle) -> TimerHandle" => Computes(reset);
    /// `ClearTimer`, then `ResetTimerHandle`.
    "!ClearAndResetTimer(ref Handle: TimerHandle)" => ChangesWorld(clear_and_reset);
    /// Adds a timer to a list for `ClearTimers`. Now and then it also drops those that have ended, so the list stays short.
    "!KeepTimer(ref Timers: Array<TimerHandle>, Handle: TimerHandle)" => ReadsWorld(keep);
    /// Stops each timer of a list for good, and empties the list.
    "!ClearTimers(ref Timers: Array<TimerHandle>)" => ChangesWorld(clear_all);
    /// Stops a timer, and keeps the time that remains.
    "!PauseTimer(Handle: TimerHandle)" => ChangesWorld(pause);
    /// Lets a paused timer run on.
    "!UnpauseTimer(Handle: TimerHandle)" as UnpauseTimer => ChangesWorld(unpause);
    /// The timer that calls `Event`; the default handle if there is none.
    "FindTimer(Event: Delegate) -> TimerHandle" as FindTimer => ReadsWorld(find);
    /// Whether a timer is set, paused or not.
    "TimerExists(Handle: TimerHandle) -> Bool" => ReadsWorld(exists);
    /// Whether a timer is set and not paused.
    "IsTimerActive(Handle: TimerHandle) -> Bool" => ReadsWorld(is_active);
    /// The seconds until a timer fires; 0 for a void handle.
    "GetTimerRemaining(Handle: TimerHandle) -> Float" => ReadsWorld(remaining);
    /// A timer's `Time`, less the seconds until it fires; 0 for a void handle.
    "GetTimerElapsed(Handle: TimerHandle) -> Float" => ReadsWorld(elapsed);
    /// The seconds between the firings of a looping timer; 0 for any other, and for a void handle.
    "GetTimerPeriod(Handle: TimerHandle) -> Float" => ReadsWorld(period);
}

fn set(call: &mut Call<'_>) -> Outcome {
    let time: f64 = call.get(1);
    if time <= 0.0 || time.is_nan() {
        let id = timer_of_event(call);
        call.clear_timer(id);
        return give(call, 0_u64);
    }
    let schedule = Schedule {
        interval: time.max(MIN_INTERVAL),
        looping: call.get(2),
        once_per_frame: call.get(3),
        is_later_call: false,
    };
    let first = schedule.interval + start_delay(call);
    // As in Unreal, a start delay that leaves less than no time is ignored.
    let first = if first >= 0.0 { first } else { schedule.interval };
    let id = call.set_timer(call.input(0), schedule, first)?;
    give(call, id)
}

/// The delay before a timer's first interval. It draws a random number only if there is a variance.
fn start_delay(call: &mut Call<'_>) -> f64 {
    let delay: f64 = call.get(4);
    let variance: f64 = call.get(5);
    if variance == 0.0 { delay } else { delay + variance * (2.0 * WorldGenerator::fraction(call) - 1.0) }
}

/// The id of the timer that calls the delegate on the first pin, or 0 if it has none.
fn timer_of_event(call: &mut Call<'_>) -> u64 {
    let delegate = call.input(0);
    call.timers().find((delegate.slots()[0], delegate.slots()[1])).unwrap_or(0)
}

fn clear(call: &mut Call<'_>) -> Outcome {
    call.clear_timer(call.get(0));
    Ok(())
}

fn reset(call: &mut Call<'_>) -> Outcome {
    call.set_subject(0_u64);
    Ok(())
}

fn clear_and_reset(call: &mut Call<'_>) -> Outcome {
    call.clear_timer(call.subject().get());
    reset(call)
}

fn keep(call: &mut Call<'_>) -> Outcome {
    // Looking only at each doubling, and then dropping none or at least half, takes constant time for each timer.
    let len = call.subject().len();
    if len.is_power_of_two() {
        let mut ids = listed(call)?;
        ids.retain(|&id| call.timers().exists(id));
        if ids.len() <= len / 2 {
            let mut list = call.array();
            list.resize(0)?;
            list.extend_plain(&ids)?;
        }
    }
    let handle = call.input(1);
    Ok(call.array().push(handle)?)
}

fn clear_all(call: &mut Call<'_>) -> Outcome {
    for id in listed(call)? {
        call.clear_timer(id);
    }
    call.clear_subject();
    Ok(())
}

/// The ids in the list of timers on the first pin.
fn listed(call: &Call<'_>) -> Result<Vec<u64>, Stop> {
    let list = call.subject().array();
    call.work(list.len() * VISIT_WORK)?;
    call.need_scratch(list.len() * size_of::<u64>())?;
    Ok(list.iter().map(|handle| handle.get()).collect())
}

fn pause(call: &mut Call<'_>) -> Outcome {
    call.pause_timer(call.get(0));
    Ok(())
}

fn unpause(call: &mut Call<'_>) -> Outcome {
    call.unpause_timer(call.get(0));
    Ok(())
}

fn find(call: &mut Call<'_>) -> Outcome {
    let id = timer_of_event(call);
    give(call, id)
}

fn exists(call: &mut Call<'_>) -> Outcome {
    let id = call.get(0);
    let exists = call.timers().exists(id);
    give(call, exists)
}

fn is_active(call: &mut Call<'_>) -> Outcome {
    let id = call.get(0);
    let active = call.timers().is_active(id);
    give(call, active)
}

fn remaining(call: &mut Call<'_>) -> Outcome {
    let id = call.get(0);
    let now = call.clock().time;
    let seconds = call.timers().remaining(id, now);
    give(call, seconds)
}

fn elapsed(call: &mut Call<'_>) -> Outcome {
    let id = call.get(0);
    let now = call.clock().time;
    let seconds = call.timers().elapsed(id, now);
    give(call, seconds)
}

fn period(call: &mut Call<'_>) -> Outcome {
    let id = call.get(0);
    let seconds = call.timers().period(id);
    give(call, seconds.unwrap_or(0.0))
}

//! Nodes that set and ask about timers. A void handle is no mistake, so none of them warns.

use super::signature::Native::{ChangesWorld, Computes, ReadsWorld};
use super::{Outcome, give};
use crate::exec::Call;

nodes! { "Timers":
    /// Calls `Event` after `Time` seconds, and replaces the timer that it had. A `Time` of 0 or less only clears that.
    "!SetTimerByEvent(Event: Delegate, Time: Float, Looping: Bool) -> TimerHandle" => ChangesWorld(set);
    /// Stops a timer for good, and voids its handle.
    "!ClearTimer(Handle: TimerHandle)" => ChangesWorld(clear);
    /// Sets `Handle` to the default, as if no timer had ever been set, and gives that. The timer runs on.
    "!ResetTimerHandle(ref Handle: TimerHandle) -> TimerHandle" => Computes(reset);
    /// `ClearTimer`, then `ResetTimerHandle`.
    "!ClearAndResetTimer(ref Handle: TimerHandle)" => ChangesWorld(clear_and_reset);
    /// Stops a timer, and keeps the time that remains.
    "!PauseTimer(Handle: TimerHandle)" => ChangesWorld(pause);
    /// Lets a paused timer run on.
    "!UnpauseTimer(Handle: TimerHandle)" => ChangesWorld(unpause);
    /// The timer that calls `Event`; the default handle if there is none.
    "FindTimer(Event: Delegate) -> TimerHandle" => ReadsWorld(find);
    /// Whether a timer is set, paused or not.
    "TimerExists(Handle: TimerHandle) -> Bool" => ReadsWorld(exists);
    /// Whether a timer is set and not paused.
    "IsTimerActive(Handle: TimerHandle) -> Bool" => ReadsWorld(is_active);
    /// The seconds until a timer fires; 0 for a void handle.
    "GetTimerRemaining(Handle: TimerHandle) -> Float" => ReadsWorld(remaining);
    /// The seconds between the firings of a looping timer; 0 for any other, and for a void handle.
    "GetTimerPeriod(Handle: TimerHandle) -> Float" => ReadsWorld(period);
}

fn set(call: &mut Call<'_>) -> Outcome {
    let id = call.set_timer(call.input(0), call.get(1), call.get(2))?;
    give(call, id)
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

fn pause(call: &mut Call<'_>) -> Outcome {
    let (id, now) = (call.get(0), call.clock().time);
    call.timers().pause(id, now);
    Ok(())
}

fn unpause(call: &mut Call<'_>) -> Outcome {
    let (id, now) = (call.get(0), call.clock().time);
    call.timers().unpause(id, now);
    Ok(())
}

fn find(call: &mut Call<'_>) -> Outcome {
    let delegate = call.input(0);
    let id = call.timers().find((delegate.slots()[0], delegate.slots()[1]));
    give(call, id.unwrap_or(0))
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
    let (id, now) = (call.get(0), call.clock().time);
    let seconds = call.timers().remaining(id, now);
    give(call, seconds)
}

fn period(call: &mut Call<'_>) -> Outcome {
    let id = call.get(0);
    let seconds = call.timers().period(id);
    give(call, seconds.unwrap_or(0.0))
}

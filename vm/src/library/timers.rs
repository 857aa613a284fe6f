//! Nodes that set and ask about timers. A void handle is no mistake, so none of them warns.

use super::signature::Native::{ChangesWorld, ReadsWorld};
use super::{Outcome, give};
use crate::exec::Call;

nodes! { "Timers":
    /// Calls `Event` after `Time` seconds, and replaces the timer that it had. A `Time` of 0 or less only clears that.
    "!SetTimerByEvent(Event: Delegate, Time: Float, Looping: Bool) -> TimerHandle" => ChangesWorld(set);
    /// Stops a timer for good, and voids its handle.
    "!ClearTimer(Handle: TimerHandle)" => ChangesWorld(clear);
    /// Stops a timer, and keeps the time that remains.
    "!PauseTimer(Handle: TimerHandle)" => ChangesWorld(pause);
    /// Lets a paused timer run on.
    "!UnpauseTimer(Handle: TimerHandle)" => ChangesWorld(unpause);
    /// Whether a timer is set and not paused.
    "IsTimerActive(Handle: TimerHandle) -> Bool" => ReadsWorld(is_active);
    /// The seconds until a timer fires; 0 for a void handle.
    "GetTimerRemaining(Handle: TimerHandle) -> Float" => ReadsWorld(remaining);
}

fn set(call: &mut Call<'_>) -> Outcome {
    let id = call.set_timer(call.input(0), call.get(1), call.get(2))?;
    give(call, id)
}

fn clear(call: &mut Call<'_>) -> Outcome {
    call.clear_timer(call.get(0));
    Ok(())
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

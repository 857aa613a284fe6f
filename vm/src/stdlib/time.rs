//! Nodes that pause and dilate time, read the other clocks, and say when an actor ticks.

use super::outcome::{Outcome, give};
use super::signature::NativeBody::{ChangesWorld, ReadsClock, ReadsWorld};
use crate::bytecode::{TickGroup, TickOverrides, TickSettings};
use crate::native::Call;

nodes! { "Time":
    /// Stops game time or lets it go on, from the next frame. Gives whether that is a change.
    "!SetGamePaused(Paused: Bool) -> Bool" => ChangesWorld(set_paused);
    /// Whether the game is paused.
    "IsGamePaused() -> Bool" => ReadsWorld(|call| give(call, call.speed().is_paused));
    /// Sets how many seconds of game time pass in a real one, from 0.0001 to 20, from the next frame.
    "!SetGlobalTimeDilation(TimeDilation: Float = 1)" => ChangesWorld(set_dilation);
    /// How many seconds of game time pass in a real one.
    "GetGlobalTimeDilation() -> Float" => ReadsWorld(|call| give(call, call.speed().dilation()));

    /// The seconds since the world began, neither dilated nor stopped by a pause.
    "GetRealTimeSeconds() -> Float" => ReadsClock(|call| give(call, call.clock().real_time));
    /// The length of this frame in seconds, before any dilation.
    "GetRealDeltaSeconds() -> Float" => ReadsClock(|call| give(call, call.clock().real_delta));
    /// The seconds since the world began, dilated but not stopped by a pause.
    "GetUnpausedTimeSeconds() -> Float" => ReadsClock(|call| give(call, call.clock().unpaused_time));
    /// The seconds since the world began, stopped by a pause but not dilated.
    "GetAudioTimeSeconds() -> Float" => ReadsClock(|call| give(call, call.clock().audio_time));

    /// Sets the factor on one actor's `DeltaSeconds`, from the next frame. Its delays and timers keep the world's time.
    "!SetCustomTimeDilation(Value: Float = 1, Target: Object = Self)" =>
        ChangesWorld(|call| set(call, TickOverrides { time_dilation: Some(call.get(0)), ..TickOverrides::default() }));
    /// An actor's own dilation, without the world's.
    "GetCustomTimeDilation(Target: Object = Self) -> Float" => ReadsWorld(|call| give(call, settings(call).time_dilation));
    /// An actor's own dilation times the world's.
    "GetActorTimeDilation(Target: Object = Self) -> Float" =>
        ReadsWorld(|call| give(call, call.dilation_of(call.get(0)) * call.speed().dilation()));
    /// The length of this frame for an actor: `GetDeltaSeconds` times its own dilation.
    "GetActorDeltaSeconds(Target: Object = Self) -> Float" =>
        ReadsWorld(|call| give(call, call.clock().delta * call.dilation_of(call.get(0))));

    /// Sets the seconds between an actor's ticks, from the next frame. With 0 it ticks in every frame.
    "!SetActorTickInterval(TickInterval: Float, Target: Object = Self)" =>
        ChangesWorld(|call| set(call, TickOverrides { interval: Some(call.get(0)), ..TickOverrides::default() }));
    /// The seconds between an actor's ticks; 0 if it ticks in every frame.
    "GetActorTickInterval(Target: Object = Self) -> Float" => ReadsWorld(|call| give(call, settings(call).interval));
    /// Sets the part of a frame in which an actor ticks, from the next frame.
    "!SetTickGroup(NewTickGroup: TickGroup, Target: Object = Self)" => ChangesWorld(set_group);
    /// The part of a frame in which an actor ticks.
    "GetTickGroup(Target: Object = Self) -> TickGroup" => ReadsWorld(|call| give(call, settings(call).group as u64));
    /// Sets whether an actor ticks while the game is paused, from the next frame.
    "!SetTickableWhenPaused(TickableWhenPaused: Bool, Target: Object = Self)" =>
        ChangesWorld(|call| set(call, TickOverrides { even_when_paused: Some(call.get(0)), ..TickOverrides::default() }));
    /// Whether an actor ticks while the game is paused.
    "GetTickableWhenPaused(Target: Object = Self) -> Bool" => ReadsWorld(|call| give(call, settings(call).even_when_paused));
    /// Whether an actor has a `Tick` that is not turned off.
    "IsActorTickEnabled(Target: Object = Self) -> Bool" => ReadsWorld(|call| give(call, call.is_tick_enabled(call.get(0))));
}

fn set_paused(call: &mut Call<'_>) -> Outcome {
    let is_paused = call.get(0);
    let was_paused = std::mem::replace(&mut call.speed_mut().is_paused, is_paused);
    give(call, was_paused != is_paused)
}

fn set_dilation(call: &mut Call<'_>) -> Outcome {
    let dilation = call.get(0);
    call.speed_mut().set_dilation(dilation);
    Ok(())
}

/// The settings of the target on the first pin.
fn settings(call: &Call<'_>) -> TickSettings {
    call.tick_settings(call.get(0))
}

fn set_group(call: &mut Call<'_>) -> Outcome {
    let group = TickGroup::ALL.get(call.get::<u64>(0) as usize).copied();
    set(call, TickOverrides { group, ..TickOverrides::default() })
}

/// Changes the settings of the target on the second pin.
fn set(call: &mut Call<'_>, overrides: TickOverrides) -> Outcome {
    let target = call.get(1);
    if call.class_of(target).is_none() {
        return call.warn("cannot change how None ticks");
    }
    call.override_tick_settings(target, overrides)
}

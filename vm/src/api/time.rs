//! A host's control of time: the pause, dilation, each actor's tick settings, and later calls.

use serde::{Deserialize, Serialize};

use super::access::{WorldMut, WorldRef};
use super::entry::{check_argument_count, write_arguments};
use crate::bytecode::{TickOverrides, TickSettings};
use crate::error::Error;
use crate::marshal::Value;
use crate::world::Object;

/// A call that [`World::call_later`](crate::World::call_later) has started. It stays good in a world that is restored
/// from that one, and `serde` stores it as a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LaterCall(u64);

/// Defines the methods on time that `World` and `Cx` share.
macro_rules! time_requests {
    () => {
        /// The real time in seconds: the sum of the lengths of all frames so far, whatever the pause and the dilation.
        pub fn real_time(&self) -> f64 {
            self.world_ref().state.clock.real_time
        }

        /// The seconds so far, dilated but not stopped by a pause.
        pub fn unpaused_time(&self) -> f64 {
            self.world_ref().state.clock.unpaused_time
        }

        /// The seconds so far, stopped by a pause but not dilated.
        pub fn audio_time(&self) -> f64 {
            self.world_ref().state.clock.audio_time
        }

        /// Whether the game is paused.
        pub fn is_paused(&self) -> bool {
            self.world_ref().state.speed.is_paused
        }

        /// Stops game time or lets it go on, from the next frame. Go on ticking a paused world, for what runs in a pause.
        pub fn set_paused(&mut self, is_paused: bool) {
            self.world_mut().state.speed.is_paused = is_paused;
        }

        /// How many seconds of game time pass in a real one.
        pub fn time_dilation(&self) -> f64 {
            self.world_ref().state.speed.dilation()
        }

        /// Sets the dilation, from the next frame. It is clamped to the range from 0.0001 to 20.
        pub fn set_time_dilation(&mut self, dilation: f64) {
            self.world_mut().state.speed.set_dilation(dilation);
        }

        /// When an actor ticks, and how fast its time passes.
        pub fn tick_settings(&self, actor: Object) -> Result<$crate::bytecode::TickSettings, Error> {
            self.world_ref().tick_settings(actor)
        }

        /// Changes an actor's settings, from the next frame. Those that are unchanged still follow its class after a
        /// reload. A number that is negative or NaN counts as 0.
        pub fn set_tick_settings(
            &mut self,
            actor: Object,
            settings: $crate::bytecode::TickSettings,
        ) -> Result<(), Error> {
            self.world_mut().set_tick_settings(actor, settings)
        }

        /// Sets an actor's own dilation, from the next frame. It multiplies the actor's `DeltaSeconds` and the pace of its
        /// timelines, so 0 stops both.
        pub fn set_actor_time_dilation(&mut self, actor: Object, time_dilation: f64) -> Result<(), Error> {
            let mut settings = self.tick_settings(actor)?;
            settings.time_dilation = time_dilation;
            self.set_tick_settings(actor, settings)
        }

        /// Turns an actor's `Tick` on or off.
        pub fn set_tick_enabled(&mut self, actor: Object, is_enabled: bool) -> Result<(), Error> {
            self.world_ref().class_of(actor)?;
            let WorldMut { program, state, .. } = self.world_mut();
            state.set_tick_enabled(program, actor.handle, is_enabled);
            Ok(())
        }

        /// Calls an event or function after `seconds` of game time, and in the next frame at the earliest. Each such call
        /// is pending on its own, is saved with the world, and is dropped if its object dies.
        pub fn call_later(
            &mut self,
            object: Object,
            name: &str,
            args: &[Value],
            seconds: f64,
        ) -> Result<$crate::api::time::LaterCall, Error> {
            self.world_mut().call_later(object, name, args, seconds)
        }

        /// Drops a later call, and returns whether it was still pending.
        pub fn cancel_call(&mut self, call: $crate::api::time::LaterCall) -> bool {
            self.world_mut().cancel_call(call)
        }
    };
}
pub(super) use time_requests;

impl WorldRef<'_> {
    pub fn tick_settings(self, actor: Object) -> Result<TickSettings, Error> {
        self.state.tick_settings(self.program, self.state.own(actor)?).ok_or(Error::Gone)
    }
}

impl WorldMut<'_> {
    pub fn set_tick_settings(self, actor: Object, settings: TickSettings) -> Result<(), Error> {
        let overrides = TickOverrides::between(self.world_ref().tick_settings(actor)?, settings);
        Ok(self.state.override_tick_settings(actor.handle, overrides)?)
    }

    pub fn call_later(self, object: Object, name: &str, args: &[Value], seconds: f64) -> Result<LaterCall, Error> {
        let Self { program, state, .. } = self;
        let class = state.objects.get(state.own(object)?).ok_or(Error::Gone)?.class;
        let method = program.method_named(class, name)?;
        let signature = &program.code.methods[method].signature;
        check_argument_count(name, signature, args)?;
        let arguments = state.write_arguments(program, method, |row| write_arguments(signature, args, row))?;
        Ok(LaterCall(state.call_later(program, object.handle, arguments, seconds)?))
    }

    pub fn cancel_call(self, LaterCall(id): LaterCall) -> bool {
        let is_pending = self.state.timers.get(id).is_some_and(|timer| timer.schedule.is_later_call);
        if is_pending {
            self.state.cancel_later_call(self.program, id);
        }
        is_pending
    }
}

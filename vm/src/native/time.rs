//! What a library node may ask of the pause, the dilation and an object's tick settings, or do to them.
#![forbid(unsafe_code)]

use super::call::Call;
use crate::bytecode::{TickOverrides, TickSettings};
use crate::fault::Stop;
use crate::world::{Handle, Speed};

/// The work that the meter is charged for changing an object's settings.
const OVERRIDE_WORK: usize = 128;

impl Call<'_> {
    pub fn speed(&self) -> Speed {
        self.state.speed
    }

    pub fn speed_mut(&mut self) -> &mut Speed {
        &mut self.state.speed
    }

    /// An object's settings. Those of `None` are the defaults.
    pub fn tick_settings(&self, object: Handle) -> TickSettings {
        self.state.tick_settings(self.program, object).unwrap_or_default()
    }

    /// The factor on an object's `DeltaSeconds`: its own dilation, times its owner's if it is a component.
    #[inline]
    pub fn dilation_of(&self, object: Handle) -> f64 {
        if !self.state.has_tick_settings(self.program) {
            return 1.0;
        }
        let objects = std::iter::once(object).chain(self.state.owner_of(self.program, object));
        objects.map(|object| self.tick_settings(object).time_dilation).product()
    }

    pub fn override_tick_settings(&mut self, object: Handle, overrides: TickOverrides) -> Result<(), Stop> {
        self.meter().charge(OVERRIDE_WORK);
        Ok(self.state.override_tick_settings(object, overrides)?)
    }

    /// Whether an object is alive, has a `Tick`, and has not had it turned off.
    pub fn is_tick_enabled(&self, object: Handle) -> bool {
        let instance = self.state.objects.get(object);
        instance.is_some_and(|instance| instance.tick_enabled && self.program.layout.classes[instance.class].ticks())
    }
}

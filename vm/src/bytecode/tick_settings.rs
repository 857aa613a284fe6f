//! When an actor ticks, and how fast its time passes: what a class declares, and what a node or the host may change.

use serde::{Deserialize, Serialize};

/// The part of a frame in which an actor ticks. The groups run in this order, and the actors of one in spawn order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TickGroup {
    /// The first group, and the default.
    #[default]
    PrePhysics,
    /// The second group.
    DuringPhysics,
    /// The last group before the frame's waits and timers.
    PostPhysics,
    /// The group after the frame's waits and timers.
    PostUpdateWork,
}

impl TickGroup {
    /// All groups, in order.
    pub const ALL: [Self; 4] = [Self::PrePhysics, Self::DuringPhysics, Self::PostPhysics, Self::PostUpdateWork];
}

/// When an actor ticks, and how fast its time passes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TickSettings {
    /// The part of a frame in which it ticks.
    pub group: TickGroup,
    /// The seconds of game time from one tick to the next, or 0 for every frame.
    pub interval: f64,
    /// Whether it ticks while the game is paused.
    pub even_when_paused: bool,
    /// The factor on its `DeltaSeconds`, besides the world's dilation.
    pub time_dilation: f64,
}

impl Default for TickSettings {
    fn default() -> Self {
        Self { group: TickGroup::PrePhysics, interval: 0.0, even_when_paused: false, time_dilation: 1.0 }
    }
}

/// The settings in which a class differs from its parent, or an actor from its class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TickOverrides {
    pub group: Option<TickGroup>,
    pub interval: Option<f64>,
    pub even_when_paused: Option<bool>,
    pub time_dilation: Option<f64>,
}

impl TickOverrides {
    /// The settings that result. Their numbers are finite and not negative, whatever the overrides hold.
    #[inline]
    pub fn applied_to(self, base: TickSettings) -> TickSettings {
        TickSettings {
            group: self.group.unwrap_or(base.group),
            interval: self.interval.map_or(base.interval, in_range),
            even_when_paused: self.even_when_paused.unwrap_or(base.even_when_paused),
            time_dilation: self.time_dilation.map_or(base.time_dilation, in_range),
        }
    }

    /// These overrides, and the `earlier` ones that they do not replace. A save can hold the result: it has no NaN.
    pub fn over(self, earlier: Self) -> Self {
        Self {
            group: self.group.or(earlier.group),
            interval: self.interval.map(in_range).or(earlier.interval),
            even_when_paused: self.even_when_paused.or(earlier.even_when_paused),
            time_dilation: self.time_dilation.map(in_range).or(earlier.time_dilation),
        }
    }

    /// The fewest overrides that turn `old` into `new`.
    pub fn between(old: TickSettings, new: TickSettings) -> Self {
        fn changed<T: PartialEq>(old: T, new: T) -> Option<T> {
            (old != new).then_some(new)
        }

        Self {
            group: changed(old.group, new.group),
            interval: changed(old.interval, new.interval),
            even_when_paused: changed(old.even_when_paused, new.even_when_paused),
            time_dilation: changed(old.time_dilation, new.time_dilation),
        }
    }
}

/// The nearest number that is finite and not negative. Not-a-number counts as 0.
#[inline]
fn in_range(number: f64) -> f64 {
    if number > 0.0 { number.min(f64::MAX) } else { 0.0 }
}

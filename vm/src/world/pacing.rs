//! Keeps the tick settings that single actors have been given, and the time left of each tick interval. An actor that
//! has neither takes no room here. Runs no tick.
//!
//! A new setting can be read at once, but comes into force with the next frame. So a frame's turns are fixed as it
//! starts: no actor ticks twice or is passed over, and those that lanes run ahead cannot be affected.

use foldhash::{HashMap, HashSet};

use super::instances::Handle;
use super::queue::GRACE;
use super::state::State;
use super::tick_list::Ticker;
use crate::bytecode::{ClassId, TickGroup, TickOverrides, TickSettings};
use crate::heap::{Account, OutOfMemory};
use crate::schema::Schema;

/// The bytes that the budget charges for an actor that has settings of its own.
const COST: usize = 128;

#[derive(Default)]
pub struct Pacing {
    own: HashMap<Handle, OwnSettings>,
    /// The actors whose latest settings are not in force yet.
    changed: HashSet<Handle>,
    pub cooldowns: HashMap<Handle, Cooldown>,
    /// Whether the latest frame is paused.
    pub is_paused: bool,
    /// The group that is ticking, in a frame in which not all actors tick alike.
    pub group: Option<TickGroup>,
}

#[derive(Clone, Copy, Default)]
struct OwnSettings {
    latest: TickOverrides,
    in_force: TickOverrides,
}

/// Where an actor is in its tick interval, in the world's dilated seconds.
#[derive(Clone, Copy)]
pub struct Cooldown {
    /// Since its last tick.
    pub elapsed: f64,
    /// Until its next tick. It is negative by however late that is.
    pub remaining: f64,
}

impl Pacing {
    /// The actors that have settings of their own, in no order.
    pub fn overrides(&self) -> impl Iterator<Item = (Handle, TickOverrides)> {
        self.own.iter().map(|(&actor, own)| (actor, own.latest))
    }
}

impl State {
    /// An object's latest settings, unless it is dead.
    pub fn tick_settings(&self, program: &Schema, object: Handle) -> Option<TickSettings> {
        let of_class = program.layout.classes[self.objects.get(object)?.class].tick_settings;
        Some(self.pacing.own.get(&object).map_or(of_class, |own| own.latest.applied_to(of_class)))
    }

    /// Changes some of an object's settings. Does nothing if it is dead.
    pub fn override_tick_settings(&mut self, object: Handle, overrides: TickOverrides) -> Result<(), OutOfMemory> {
        if self.objects.get(object).is_none() || overrides == TickOverrides::default() {
            return Ok(());
        }
        if !self.pacing.own.contains_key(&object) {
            self.heap.memory_mut().charge(Account::Objects, COST)?;
        }
        let own = self.pacing.own.entry(object).or_default();
        own.latest = overrides.over(own.latest);
        if own.latest != own.in_force {
            self.pacing.changed.insert(object);
        }
        Ok(())
    }

    /// Forgets an object that has died.
    #[inline]
    pub(super) fn forget_pacing(&mut self, object: Handle) {
        let pacing = &mut self.pacing;
        if !pacing.own.is_empty() && pacing.own.remove(&object).is_some() {
            pacing.changed.remove(&object);
            self.heap.memory_mut().refund(Account::Objects, COST);
        }
        if !pacing.cooldowns.is_empty() {
            pacing.cooldowns.remove(&object);
        }
    }

    /// Brings the pause and the latest settings into force. Returns whether all actors tick alike in this frame: in one
    /// group, with the frame's own length.
    #[inline]
    pub fn begin_pacing(&mut self, program: &Schema) -> bool {
        if self.pacing.is_paused != self.speed.is_paused || !self.pacing.changed.is_empty() {
            self.apply_changes(program);
        }
        !self.pacing.is_paused && !self.has_tick_settings(program)
    }

    /// Whether any class or object has settings other than the defaults.
    #[inline(always)]
    pub fn has_tick_settings(&self, program: &Schema) -> bool {
        !self.pacing.own.is_empty() || program.layout.has_tick_settings
    }

    #[cold]
    fn apply_changes(&mut self, program: &Schema) {
        self.pacing.is_paused = self.speed.is_paused;
        for actor in std::mem::take(&mut self.pacing.changed) {
            if let Some(own) = self.pacing.own.get_mut(&actor) {
                own.in_force = own.latest;
            }
            if self.tick_settings(program, actor).is_some_and(|settings| settings.interval == 0.0) {
                self.pacing.cooldowns.remove(&actor);
            }
        }
        self.tick_list.invalidate_plans();
    }

    /// The settings by which an actor ticks in this frame, or `None` if the pause stops it. A component's dilation
    /// includes its owner's.
    #[inline]
    pub fn settings_in_force(&self, program: &Schema, ticker: Ticker) -> Option<TickSettings> {
        let in_force = |object, class: ClassId| {
            let of_class = program.layout.classes[class].tick_settings;
            self.pacing.own.get(&object).map_or(of_class, |own| own.in_force.applied_to(of_class))
        };
        let mut settings = in_force(ticker.handle, ticker.class);
        if let Some(owner) = self.owner_of(program, ticker.handle)
            && let Some(instance) = self.objects.get(owner)
        {
            settings.time_dilation *= in_force(owner, instance.class).time_dilation;
        }
        (settings.even_when_paused || !self.pacing.is_paused).then_some(settings)
    }

    /// Counts this frame towards an actor's interval. Returns its `DeltaSeconds` if a tick is due, as its first is at
    /// once. After that tick, the caller [restarts the interval](State::restart_interval).
    pub fn advance_interval(&mut self, actor: Handle, settings: TickSettings) -> Option<f64> {
        self.objects.get(actor)?;
        let delta = self.clock.delta;
        let first = Cooldown { elapsed: 0.0, remaining: delta.min(settings.interval) };
        let cooldown = self.pacing.cooldowns.entry(actor).or_insert(first);
        cooldown.elapsed += delta;
        cooldown.remaining = cooldown.remaining.min(settings.interval) - delta;
        (cooldown.remaining <= GRACE).then_some(cooldown.elapsed * settings.time_dilation)
    }

    /// Starts an actor's next interval. That is shorter by however late the tick was, so the rate does not drift.
    pub fn restart_interval(&mut self, actor: Handle, interval: f64) {
        if let Some(cooldown) = self.pacing.cooldowns.get_mut(&actor) {
            *cooldown = Cooldown { elapsed: 0.0, remaining: (cooldown.remaining + interval).max(0.0) };
        }
    }

    /// The `DeltaSeconds` of an actor whose tick was enabled during this frame, unless it has no turn in the group that
    /// is ticking.
    pub fn begin_late_turn(&mut self, program: &Schema, ticker: Ticker) -> Option<f64> {
        let Some(group) = self.pacing.group else { return Some(self.clock.delta) };
        let settings = self.settings_in_force(program, ticker).filter(|settings| settings.group == group)?;
        if settings.interval == 0.0 {
            return Some(self.clock.delta * settings.time_dilation);
        }
        let delta = self.advance_interval(ticker.handle, settings)?;
        self.restart_interval(ticker.handle, settings.interval);
        Some(delta)
    }

    /// Whether anything can still run if the game stays paused.
    pub fn has_work_in_pause(&self, program: &Schema) -> bool {
        let mut waits = self.waits.scheduled(&self.objects);
        let mut actors = self.objects.instances.iter();
        self.backlog.is_some()
            || !self.tickets.is_empty()
            || waits.any(|due| program.code.waits[due.payload.wait()].in_real_time)
            || actors.any(|(actor, instance)| {
                instance.wants_ticks()
                    && program.layout.classes[instance.class].ticks()
                    && self.tick_settings(program, actor).is_some_and(|settings| settings.even_when_paused)
            })
    }
}

//! Keeps each mod's account of steps, memory and objects, and switches between accounts as calls cross gates. Runs nothing.
//!
//! At any moment one mod, or none, is *running*: its own code is at the top of the stack. The meter and the memory's limit are then
//! its own, so the usual checks enforce them. One mod, or none, is *paying*: the running one, or the one that called the game's
//! running code. That code has the game's limits, since a mod must not be able to cut it short, and the mod is charged afterwards.

use foldhash::HashSet;

use super::instances::Handle;
use super::state::State;
use crate::bytecode::{ClassId, LinkedMod, ModId, Table};
use crate::fault::{Cause, OutOfMemory};
use crate::heap::Meter;
use crate::schema::Schema;

/// The part of a limit by which an estimate may be off before it is counted exactly: an eighth.
const SLACK: usize = 8;

#[derive(Default)]
pub struct Mods {
    pub accounts: Table<ModId, Account>,
    pub running: Option<ModId>,
    pub paying: Option<ModId>,
    /// Whether the calls into a mod share one allowance of steps, as in a frame. Otherwise each outermost call has its own.
    is_sharing: bool,
    /// The meter and the live bytes when the payer was last charged.
    fuel_mark: i64,
    bytes_mark: usize,
    /// The world's own limit on bytes, while that of a running mod stands in its place.
    world_bytes: usize,
}

#[derive(Default)]
pub struct Account {
    /// Whether it has passed a limit, after which none of its code runs.
    pub is_stopped: bool,
    /// Those of its classes, and those that were made while it paid. Some may have died.
    pub objects: HashSet<Handle>,
    /// How many of its calls are under way.
    calls: u32,
    fuel: i64,
    /// Its bytes at the last exact count, and what the world has grown by on its account since.
    counted: usize,
    grown: isize,
    /// The bytes of its constants, which no count finds.
    constants: usize,
    /// The frame in which it last looked for dead objects, unless it has never been counted.
    checked_in: Option<u64>,
    /// The objects that it has made for the collector since it last asked for a collection.
    pub constructed: usize,
    /// Whether the game has made an object for it past its limit.
    is_overdrawn: bool,
}

/// What [`State::leave_gate`] needs in order to go back to the caller's account.
#[derive(Clone, Copy)]
pub struct Crossing {
    running: Option<ModId>,
    paying: Option<ModId>,
    fuel: i64,
}

impl Account {
    fn estimate(&self) -> usize {
        (self.constants + self.counted).saturating_add_signed(self.grown)
    }

    /// How many more bytes it may ask for, or `None` if it is over its limit whatever an exact count would say.
    fn room(&self, linked: &LinkedMod) -> Option<usize> {
        let limit = linked.limits.max_memory;
        limit.saturating_add(limit / SLACK).checked_sub(self.estimate())
    }
}

impl Mods {
    pub fn new(program: &Schema) -> Self {
        let mut mods =
            Self { accounts: program.code.modding.mods.ids().map(|_| Account::default()).collect(), ..Self::default() };
        mods.share_steps(program);
        mods
    }

    /// Gives each mod one allowance of steps, for all its calls until [`Mods::stop_sharing`].
    #[inline]
    pub fn share_steps(&mut self, program: &Schema) {
        self.is_sharing = true;
        for (account, linked) in self.accounts.items_mut().iter_mut().zip(program.code.modding.mods.items()) {
            account.fuel = Meter::allowance(linked.limits.max_frame_steps);
        }
    }

    #[inline]
    pub fn stop_sharing(&mut self) {
        self.is_sharing = false;
    }

    /// Sets aside what each mod has used so far as the size of its constants.
    pub fn finish_constants(&mut self, program: &Schema) {
        self.stop_sharing();
        for (account, linked) in self.accounts.items_mut().iter_mut().zip(program.code.modding.mods.items()) {
            account.constants = linked.text_bytes.saturating_add_signed(std::mem::take(&mut account.grown));
        }
    }
}

impl State {
    /// Moves to the account of `callee`, which is the game's if it is `None`.
    pub fn enter_gate(&mut self, program: &Schema, callee: Option<ModId>) -> Crossing {
        let crossing = Crossing { running: self.mods.running, paying: self.mods.paying, fuel: self.heap.meter.left() };
        self.charge_payer();
        if let Some(id) = callee {
            if self.mods.accounts[id].calls == 0 {
                self.open_account(program, id);
            }
            self.mods.accounts[id].calls += 1;
        }
        self.switch(
            program,
            Crossing { running: callee, paying: callee.or(crossing.paying), fuel: self.budget.per_entry },
        );
        crossing
    }

    /// Goes back to the caller's account. Returns the callee, if it is a mod that turns out to be over a limit, and which that is.
    pub fn leave_gate(&mut self, program: &Schema, crossing: Crossing) -> Option<(ModId, Cause)> {
        self.charge_payer();
        let mut excess = None;
        if let Some(id) = self.mods.running {
            self.mods.accounts[id].calls -= 1;
            excess = self.close_account(program, id).map(|cause| (id, cause));
        }
        self.switch(program, crossing);
        excess
    }

    /// The limit that the running mod has passed through what the game did for it, if any.
    pub fn overdraft(&self, program: &Schema) -> Option<Cause> {
        let id = self.mods.running?;
        let account = &self.mods.accounts[id];
        if account.fuel < 0 {
            Some(Cause::Steps)
        } else if account.is_overdrawn {
            Some(Cause::Memory(OutOfMemory::Objects))
        } else {
            account.room(&program.code.modding.mods[id]).is_none().then_some(Cause::Memory(OutOfMemory::Budget))
        }
    }

    /// Stops a mod if this is the fault of a limit, and then returns the message that says so.
    #[cold]
    pub fn stop_mod(&mut self, program: &Schema, id: ModId, cause: &Cause) -> Option<String> {
        let linked = &program.code.modding.mods[id];
        let limits = linked.limits;
        let reason = match cause {
            Cause::Steps => format!("it took more than {} steps in one frame", limits.max_frame_steps),
            Cause::Memory(OutOfMemory::Budget) => format!("it needs more than {} bytes", limits.max_memory),
            Cause::Memory(OutOfMemory::Objects) => format!("it needs more than {} objects", limits.max_objects),
            _ => return None,
        };
        self.mods.accounts[id].is_stopped = true;
        let timers = self.timers.iter().filter(|(_, timer)| linked.has_method(timer.method));
        let mut timers: Vec<_> = timers.map(|(timer, _)| timer).collect();
        timers.sort_unstable();
        for timer in timers {
            self.cancel_later_call(program, timer);
        }
        for object in self.instances_of_mod(program, id) {
            self.set_tick_enabled(program, object, false);
        }
        Some(format!("the mod `{}` is stopped: {reason}", linked.name))
    }

    /// The live objects of a mod's own classes, oldest first.
    pub fn instances_of_mod(&self, program: &Schema, id: ModId) -> Vec<Handle> {
        let classes = &program.code.modding.mods[id].classes;
        let live =
            self.mods.accounts[id].objects.iter().filter_map(|&handle| Some((handle, self.objects.get(handle)?)));
        let own = live.filter(|(_, instance)| classes.contains(&instance.class));
        let mut own: Vec<_> = own.map(|(handle, instance)| (instance.serial, handle)).collect();
        own.sort_unstable();
        own.into_iter().map(|(_, handle)| handle).collect()
    }

    /// Whether the running code may change or clear a timer. A mod may do so only to its own.
    #[inline]
    pub fn may_change_timer(&self, program: &Schema, timer: u64) -> bool {
        self.mods.running.is_none_or(|id| {
            self.timers.get(timer).is_some_and(|timer| program.code.modding.mods[id].has_method(timer.method))
        })
    }

    /// Allocates an instance, and puts it on the account of the mod that it belongs to, if any.
    #[inline]
    pub(super) fn allocate(&mut self, program: &Schema, class: ClassId) -> Result<Handle, OutOfMemory> {
        if self.mods.accounts.is_empty() {
            self.allocate_instance(program, class)
        } else {
            self.allocate_on_account(program, class)
        }
    }

    #[inline(never)]
    fn allocate_on_account(&mut self, program: &Schema, class: ClassId) -> Result<Handle, OutOfMemory> {
        let Some(id) = program.code.modding.owner_of_class(class).or(self.mods.paying) else {
            return self.allocate_instance(program, class);
        };
        let limit = program.code.modding.mods[id].limits.max_objects;
        let objects = &self.mods.accounts[id].objects;
        if objects.len() >= limit || objects.len() == objects.capacity() {
            self.forget_dead(id);
        }
        if self.mods.paying == Some(id) && self.mods.accounts[id].objects.len() >= limit {
            if self.mods.running.is_some() {
                return Err(OutOfMemory::Objects);
            }
            self.mods.accounts[id].is_overdrawn = true;
        }
        let handle = self.allocate_instance(program, class)?;
        let account = &mut self.mods.accounts[id];
        account.objects.insert(handle);
        account.constructed += usize::from(!program.layout.classes[class].has_lifecycle);
        // The collector paces itself by the whole world, and would let a small mod drown in its own garbage.
        if account.constructed > limit / SLACK {
            account.constructed = 0;
            self.collector.is_asked = true;
        }
        Ok(handle)
    }

    /// Counts a mod's bytes exactly.
    pub fn bytes_of_mod(&self, program: &Schema, id: ModId) -> usize {
        self.mods.accounts[id].constants + self.count_holdings(program, id)
    }

    fn charge_payer(&mut self) {
        let Some(id) = self.mods.paying else { return };
        let Mods { accounts, fuel_mark, bytes_mark, .. } = &mut self.mods;
        let account = &mut accounts[id];
        account.fuel = account.fuel.saturating_sub(fuel_mark.saturating_sub(self.heap.meter.left()));
        let growth = self.heap.memory().total().live.wrapping_sub(*bytes_mark).cast_signed();
        // What it frees may have been the game's, so it earns no more than it was charged.
        account.grown = (account.grown + growth).max(-account.counted.cast_signed());
    }

    /// Sets the meter and the limit on bytes for the code that runs next.
    fn switch(&mut self, program: &Schema, next: Crossing) {
        if self.mods.running.is_none() {
            self.mods.world_bytes = self.heap.memory().limits.bytes;
        }
        let live = self.heap.memory().total().live;
        let (fuel, bytes) = match next.running {
            Some(id) => {
                let account = &self.mods.accounts[id];
                let room = account.room(&program.code.modding.mods[id]).unwrap_or(0);
                (account.fuel, live.saturating_add(room).min(self.mods.world_bytes))
            }
            None => (next.fuel, self.mods.world_bytes),
        };
        self.heap.meter.set(fuel);
        self.heap.memory_mut().set_budget(bytes);
        self.mods.running = next.running;
        self.mods.paying = next.paying;
        self.mods.fuel_mark = fuel;
        self.mods.bytes_mark = live;
    }

    /// Brings an account up to date before an outermost call. Its estimate of bytes drifts, since the game frees what mods make.
    fn open_account(&mut self, program: &Schema, id: ModId) {
        let limits = program.code.modding.mods[id].limits;
        let frame = self.clock.frame;
        let account = &mut self.mods.accounts[id];
        if !self.mods.is_sharing {
            account.fuel = Meter::allowance(limits.max_frame_steps);
        }
        // Defaults are made before any object, and are kept where no count looks.
        if self.objects.next_serial() == 0 {
            return;
        }
        let slack = limits.max_memory / SLACK;
        let last_check = account.checked_in.replace(frame);
        let has_drifted = last_check.is_none() || account.grown > slack.cast_signed();
        if has_drifted || (last_check != Some(frame) && account.estimate() > slack && self.forget_dead(id)) {
            self.recount(program, id);
        }
    }

    /// Returns the limit that a mod is over as one of its calls ends, unless it has been stopped already.
    fn close_account(&mut self, program: &Schema, id: ModId) -> Option<Cause> {
        let limit = program.code.modding.mods[id].limits.max_memory;
        let account = &self.mods.accounts[id];
        if account.is_stopped {
            return None;
        } else if account.fuel < 0 {
            return Some(Cause::Steps);
        } else if account.calls > 0 || account.estimate() <= limit {
            return None;
        }
        if self.objects.next_serial() > 0 {
            self.recount(program, id);
        }
        (self.mods.accounts[id].estimate() > limit).then_some(Cause::Memory(OutOfMemory::Budget))
    }

    fn recount(&mut self, program: &Schema, id: ModId) {
        let counted = self.count_holdings(program, id);
        let account = &mut self.mods.accounts[id];
        account.counted = counted;
        account.grown = 0;
        if account.constructed > 0 && counted > program.code.modding.mods[id].limits.max_memory / 2 {
            account.constructed = 0;
            self.collector.is_asked = true;
        }
    }

    /// Returns whether any of a mod's objects had died.
    fn forget_dead(&mut self, id: ModId) -> bool {
        let objects = &mut self.mods.accounts[id].objects;
        let before = objects.len();
        self.heap.meter.charge(before);
        objects.retain(|&handle| self.objects.get(handle).is_some());
        objects.len() < before
    }
}

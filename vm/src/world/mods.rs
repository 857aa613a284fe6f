//! Keeps each mod's account of steps, memory and objects, and stops one that passes a limit. Runs nothing.

use foldhash::HashSet;

use super::instances::Handle;
use super::state::State;
use crate::bytecode::{ClassId, LinkedMod, ModId, Table};
use crate::fault::{Cause, OutOfMemory};
use crate::heap::Meter;
use crate::schema::Schema;

/// The part of a limit by which an estimate may be off before it is counted exactly: an eighth.
pub(super) const SLACK: usize = 8;

/// The work that a mod is charged for each object of the world, when its garbage calls for a collection.
const COLLECTION_WORK: usize = 8;

#[derive(Default)]
pub struct Mods {
    pub accounts: Table<ModId, Account>,
    /// The mod whose own code is at the top of the stack.
    pub running: Option<ModId>,
    /// The running mod, or else the one that has called the game's running code.
    pub paying: Option<ModId>,
    /// How many spawns and destructions were under way when the running code was entered. It may not finish those.
    pub outer_transitions: usize,
    /// Whether any mod has taken steps since all got a new allowance.
    pub(super) has_spent: bool,
    /// Whether one allowance is to last for several of the host's requests.
    is_sharing: bool,
    /// Whether the world's constants are still being made.
    pub(super) is_starting: bool,
    pub(super) marks: Marks,
}

/// The readings at the last switch of accounts.
#[derive(Default)]
pub(super) struct Marks {
    pub fuel: i64,
    pub live_bytes: usize,
    /// The world's own limit on bytes, while that of a running mod may stand in its place.
    pub world_bytes: usize,
}

#[derive(Default)]
pub struct Account {
    /// Whether it has passed a limit, after which none of its code runs.
    pub is_stopped: bool,
    /// The objects that were made while it paid. Some may have died, and so may some `instances`.
    pub made: HashSet<Handle>,
    /// The objects of its classes, whoever made them.
    pub instances: HashSet<Handle>,
    /// The objects that it has made for the collector since it last asked for a collection.
    pub constructed: usize,
    /// How many of its calls are under way.
    pub(super) calls: u32,
    pub(super) fuel: i64,
    /// What is left for its calls into other mods.
    pub(super) guest_fuel: i64,
    /// Its bytes at the last exact count, and what the world has grown by on its account since.
    pub(super) counted: usize,
    pub(super) grown: isize,
    /// The bytes of its constants, which no count finds.
    pub(super) constants: usize,
    /// The frames of its last outermost call, and of its last count.
    pub(super) called_in: Option<u64>,
    pub(super) counted_in: Option<u64>,
    /// Whether it has asked for an object past its limit.
    pub(super) is_overdrawn: bool,
}

impl Account {
    pub fn owns(&self, object: Handle) -> bool {
        self.made.contains(&object) || self.instances.contains(&object)
    }

    pub(super) fn estimate(&self) -> usize {
        (self.constants + self.counted).saturating_add_signed(self.grown)
    }

    /// How many more bytes it may ask for, or `None` if it is over its limit by more than an estimate can be off.
    pub(super) fn room(&self, linked: &LinkedMod) -> Option<usize> {
        let limit = linked.limits.max_memory;
        limit.saturating_add(limit / SLACK).checked_sub(self.estimate())
    }
}

impl Mods {
    pub fn new(program: &Schema) -> Self {
        let accounts = program.code.modding.mods.ids().map(|_| Account::default()).collect();
        let mut mods = Self { accounts, is_starting: true, ..Self::default() };
        mods.renew_steps(program);
        mods
    }

    /// Says whether one allowance of steps is to last from now on, as through a frame, or each request is to get its own.
    #[inline]
    pub fn share_steps(&mut self, is_sharing: bool) {
        self.is_sharing = is_sharing;
    }

    /// Gives each mod a new allowance of steps, unless the last one is to last.
    #[cold]
    pub(super) fn renew_steps(&mut self, program: &Schema) {
        if self.is_sharing {
            return;
        }
        self.has_spent = false;
        for (account, linked) in self.accounts.items_mut().iter_mut().zip(program.code.modding.mods.items()) {
            account.fuel = Meter::allowance(linked.limits.max_frame_steps);
            account.guest_fuel = account.fuel;
        }
    }

    /// Sets aside what each mod has used so far as the size of its constants.
    pub fn finish_constants(&mut self, program: &Schema) {
        self.is_starting = false;
        self.renew_steps(program);
        for (account, linked) in self.accounts.items_mut().iter_mut().zip(program.code.modding.mods.items()) {
            account.constants = linked.text_bytes.saturating_add_signed(std::mem::take(&mut account.grown));
        }
    }
}

impl State {
    /// Stops a mod if this is the fault of one of its own limits, and then returns the message that says so.
    #[cold]
    pub fn stop_mod(&mut self, program: &Schema, id: ModId, cause: &Cause) -> Option<String> {
        let linked = &program.code.modding.mods[id];
        let limits = linked.limits;
        let account = &mut self.mods.accounts[id];
        let is_capped = self.heap.memory().limits.bytes < self.mods.marks.world_bytes;
        let reason = match cause {
            Cause::Steps => format!("it took more than {} steps in one frame", limits.max_frame_steps),
            Cause::Memory(OutOfMemory::Budget) if is_capped || account.estimate() > limits.max_memory => {
                format!("it needs more than {} bytes", limits.max_memory)
            }
            Cause::Memory(OutOfMemory::Objects) if account.is_overdrawn => {
                format!("it needs more than {} objects", limits.max_objects)
            }
            _ => return None,
        };
        account.is_stopped = true;
        let timers = self.timers.iter().filter(|(_, timer)| linked.has_method(timer.method));
        let mut timers: Vec<_> = timers.map(|(timer, _)| timer).collect();
        timers.sort_unstable();
        for timer in timers {
            self.cancel_later_call(program, timer);
        }
        for object in self.instances_of_mod(id) {
            self.set_tick_enabled(program, object, false);
        }
        Some(format!("the mod `{}` is stopped: {reason}", linked.name))
    }

    /// The live objects of a mod's own classes, oldest first.
    pub fn instances_of_mod(&self, id: ModId) -> Vec<Handle> {
        let instances = self.mods.accounts[id].instances.iter();
        let mut live: Vec<_> =
            instances.filter_map(|&handle| Some((self.objects.get(handle)?.serial, handle))).collect();
        live.sort_unstable();
        live.into_iter().map(|(_, handle)| handle).collect()
    }

    /// Whether the running code may change or clear a timer. A mod may do so only to its own.
    #[inline]
    pub fn may_change_timer(&self, program: &Schema, timer: u64) -> bool {
        self.mods.running.is_none_or(|id| {
            self.timers.get(timer).is_some_and(|timer| program.code.modding.mods[id].has_method(timer.method))
        })
    }

    /// Charges a step for a timer that had nothing to call, to the mod that set it. Returns that, if this was one too many.
    pub fn charge_empty_firing(&mut self, program: &Schema, method: u64) -> Option<ModId> {
        let (id, _) = program.code.modding.mods.iter().find(|(_, linked)| linked.has_method(method))?;
        let account = &mut self.mods.accounts[id];
        self.mods.has_spent = true;
        account.fuel -= Meter::STEP as i64;
        (account.fuel < 0 && !account.is_stopped).then_some(id)
    }

    /// Allocates an instance, and enters it in the accounts of the mods that it belongs to.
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
        if let Some(id) = self.mods.paying {
            self.admit_object(program, id, class)?;
        }
        let handle = self.allocate_instance(program, class)?;
        let Self { mods, objects, .. } = self;
        let add = |handles: &mut HashSet<Handle>| {
            // Dropping the dead just before the set would grow takes constant time for each object.
            if handles.len() == handles.capacity() {
                handles.retain(|&handle| objects.get(handle).is_some());
                handles.reserve(handles.len());
            }
            handles.insert(handle);
        };
        if let Some(id) = mods.paying {
            add(&mut mods.accounts[id].made);
        }
        if let Some(id) = program.code.modding.owner_of_class(class) {
            add(&mut mods.accounts[id].instances);
        }
        Ok(handle)
    }

    /// Fails if the mod's own code asks for an object too many. The game's is not refused, and the mod is stopped afterwards.
    fn admit_object(&mut self, program: &Schema, id: ModId, class: ClassId) -> Result<(), OutOfMemory> {
        // Only forged code makes an object as a default.
        let limit = if self.mods.is_starting { 0 } else { program.code.modding.mods[id].limits.max_objects };
        let is_garbage = !program.layout.classes[class].has_lifecycle;
        let account = &mut self.mods.accounts[id];
        account.constructed += usize::from(is_garbage);
        // The collector paces itself by the whole world, and would let a small mod drown in its own garbage.
        let needs_collection = |account: &Account| is_garbage && 2 * account.constructed + account.made.len() > limit;
        if account.made.len() >= limit || (needs_collection(account) && !self.collector.is_asked) {
            self.heap.meter.charge(account.made.len());
            account.made.retain(|&handle| self.objects.get(handle).is_some());
        }
        if needs_collection(account) && !self.collector.is_asked {
            account.constructed = 0;
            self.collector.is_asked = true;
            self.heap.meter.charge(self.objects.instances.len() * COLLECTION_WORK);
        }
        account.is_overdrawn |= account.made.len() >= limit;
        let is_refused = account.is_overdrawn && (self.mods.running.is_some() || self.mods.is_starting);
        if is_refused { Err(OutOfMemory::Objects) } else { Ok(()) }
    }
}

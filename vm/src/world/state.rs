//! All that a world holds. Runs no graph.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::NonNull;

use foldhash::HashMap;

use super::actor_lists::{ActorList, ActorLists};
#[cfg(feature = "testing")]
use super::audit::Audit;
use super::budget::{Backlog, Budget};
use super::clock::{Clock, Speed};
use super::collector::Collector;
use super::hooks::Hooks;
use super::host_waits::StaleTickets;
use super::identity::WorldId;
use super::instances::Handle;
use super::later_calls::LaterCalls;
use super::listeners::Listeners;
use super::mods::Mods;
use super::object::Object;
use super::objects::Objects;
use super::observe::{Event, Observation, Observer, Observing};
use super::outbox::Outbox;
use super::output::Output;
use super::pacing::Pacing;
use super::publisher::Publisher;
use super::settings::Settings;
use super::stack::{FrameSizes, Stack};
use super::tick_list::{TickList, Ticker};
use super::tickets::Tickets;
use super::timers::Timers;
use super::waits::Waits;
use crate::bytecode::{ClassId, SiteId};
use crate::error::Error;
use crate::fault::{Cause, Location, Report, Stop};
use crate::heap::{Account, Heap, Limits};
use crate::schema::Schema;
use crate::stats::{ClassStats, Stats};

/// The work that the meter is charged for making a warning, and for the host's handling of it.
const WARNING_WORK: usize = 3072;
/// The work that a mod is charged for each byte of output.
const MOD_OUTPUT_WORK: usize = 128;
/// A buffer for text that has grown past this is freed, not reused.
const MAX_SCRATCH_BYTES: usize = 1 << 16;

/// A world's data. Its parts are public so that they can be borrowed separately, but they belong together: `objects`,
/// `texts`, `tickets` and `later_calls` hold references into `heap`, so none of them may be moved to another world.
pub struct State {
    pub id: WorldId,
    pub objects: Objects,
    pub heap: Heap,
    pub stack: Stack,
    /// The program's constant strings. Refcounts are not atomic, so each world has its own.
    pub texts: Vec<u64>,
    pub clock: Clock,
    pub speed: Speed,
    pub pacing: Pacing,
    /// The `DeltaSeconds` of the actors that are ticking.
    pub tick_delta: f64,
    /// While the ticks run: the time at which the frame began.
    pub ticking_since: Option<f64>,
    pub budget: Budget,
    /// Set if the last frame ran out of steps.
    pub backlog: Option<Backlog>,
    /// Whether the latest fault was for too many steps.
    pub ran_out: bool,
    pub waits: Waits,
    pub tickets: Tickets,
    pub stale: StaleTickets,
    pub listeners: Listeners,
    pub hooks: Hooks,
    /// A panic of the host's own code, and how many entries were under way. It is held until the world is consistent
    /// again.
    panic: Option<(u32, Box<dyn Any + Send>)>,
    pub timers: Timers,
    pub(super) later_calls: LaterCalls,
    pub tick_list: TickList,
    pub actor_lists: ActorLists,
    pub collector: Collector,
    pub mods: Mods,
    /// The actors that are in `BeginPlay` or `EndPlay`, innermost last.
    pub in_transition: Vec<Handle>,
    /// Dead objects that cannot be freed yet, because a running call may still use their slots.
    pub(super) pending_free: Vec<Handle>,
    /// How many times the host has rooted each object.
    pub roots: HashMap<Handle, usize>,
    /// An actor that is not freed when it dies, so that the host can still read its variables.
    pub pinned: Option<Handle>,
    /// The state of the random number generator.
    pub random: u64,
    pub quit: bool,
    /// Whether no frame has run since it was restored, perhaps with other graphs.
    pub is_newly_restored: bool,
    /// The tag of the language that texts are shown in. It is empty for their sources.
    pub language: String,
    pub settings: Settings,
    /// The host's callback for output. Without one, output waits in `output`.
    pub sink: Option<Box<dyn FnMut(Output) + Send>>,
    pub observer: Option<Observer>,
    pub observing: Observing,
    /// Present only while the world is being profiled.
    pub publisher: Option<Publisher>,
    /// Present only while `bpvm test` runs a test case.
    #[cfg(feature = "testing")]
    pub audit: Option<Box<Audit>>,
    pub output: Outbox,
    /// A buffer for building text, kept for its capacity.
    scratch: String,
    /// How many bytes the host has copied so far of the value that it is reading.
    pub copied: Cell<usize>,
}

impl State {
    /// A world whose constant strings, defaults and templates are all still zeros.
    pub fn empty(program: &Schema, sizes: FrameSizes, settings: Settings) -> Self {
        let first_segment = Stack::first_bytes(&settings);
        let limits = Limits::new(
            settings.max_memory,
            settings.max_objects,
            settings.max_waits,
            settings.max_string,
            first_segment,
        );
        Self {
            id: WorldId::unique(),
            tickets: Tickets::default(),
            stale: StaleTickets::default(),
            listeners: Listeners::default(),
            hooks: Hooks::default(),
            panic: None,
            objects: Objects::new(program),
            heap: Heap::new(program.shapes.clone(), &settings.allocator, limits),
            stack: Stack::new(sizes, &settings),
            texts: vec![0; program.code.texts.len()],
            clock: Clock::default(),
            speed: Speed::default(),
            pacing: Pacing::default(),
            tick_delta: 0.0,
            budget: Budget::none(settings.max_steps),
            ticking_since: None,
            backlog: None,
            ran_out: false,
            waits: Waits::default(),
            timers: Timers::default(),
            later_calls: LaterCalls::default(),
            tick_list: TickList::default(),
            actor_lists: ActorLists::default(),
            collector: Collector::default(),
            mods: Mods::new(program),
            in_transition: Vec::new(),
            pending_free: Vec::new(),
            roots: HashMap::default(),
            pinned: None,
            random: settings.seed,
            quit: false,
            is_newly_restored: false,
            language: String::new(),
            settings,
            sink: None,
            observer: None,
            observing: Observing::new(),
            publisher: None,
            #[cfg(feature = "testing")]
            audit: None,
            output: Outbox::default(),
            scratch: String::new(),
            copied: Cell::new(0),
        }
    }

    /// Calls `notify` with the observer, if there is one, and a world that it cannot change. A panic is kept for later.
    pub fn with_observer(&mut self, notify: impl FnOnce(&Self, &mut Observer)) {
        let Some(mut observer) = self.observer.take() else { return };
        if let Err(panic) = self.with_loans_shown(|state| notify(state, &mut observer)) {
            self.keep_panic(panic);
        }
        self.observer = Some(observer);
    }

    /// About how many bytes of output may wait for the host.
    pub fn output_allowance(&self) -> usize {
        // However small the budget is, this is enough to say that it is spent.
        (self.settings.max_memory / 8).max(1 << 20)
    }

    /// Shows output to the observer, and then gives it to the sink or queues it for the host.
    pub fn emit(&mut self, program: &Schema, mut output: Output) {
        // The buffer is shared, so a mod's steps must not buy enough output to crowd out the game's.
        self.heap.meter.charge(output.size() * if self.mods.paying.is_some() { MOD_OUTPUT_WORK } else { 1 });
        let event = Event::Says(&output);
        self.with_observer(|state, observer| observer(&Observation::new(program, state, event)));
        match &mut self.sink {
            Some(sink) => {
                if let Err(panic) = catch_unwind(AssertUnwindSafe(|| sink(output))) {
                    self.keep_panic(panic);
                }
            }
            None => {
                let allowance = self.output_allowance();
                if let Output::Line { text, .. } = &mut output
                    && text.len() > allowance
                {
                    *text = text[..text.floor_char_boundary(allowance)].to_owned();
                }
                self.output.push(output, allowance, self.clock.frame);
            }
        }
    }

    /// Warns at the node `site`, or at `origin` if there is one. In a strict world that is a fault.
    #[cold]
    pub fn warn(
        &mut self,
        program: &Schema,
        site: SiteId,
        origin: Option<SiteId>,
        message: String,
    ) -> Result<(), Stop> {
        if self.settings.strict {
            return Err(Cause::Warning(message, origin).into());
        }
        self.heap.meter.charge(WARNING_WORK);
        let stack = vec![Location::of(&program.code, origin.unwrap_or(site))];
        self.observing.has_warned = true;
        self.emit(program, Output::Warning(Report { stack, ..self.report(program, message) }));
        Ok(())
    }

    /// A report of what is happening now, with no stack yet.
    pub fn report(&self, program: &Schema, message: String) -> Report {
        let mod_name = self.mods.paying.map(|id| program.code.modding.mods[id].name.clone());
        Report { mod_name, ..Report::new(message, self.clock.frame) }
    }

    /// Holds a panic of the host's own code until the request ends. Only the first is kept.
    #[cold]
    pub fn keep_panic(&mut self, panic: Box<dyn Any + Send>) {
        self.panic.get_or_insert((self.stack.entries, panic));
    }

    /// Starts a host's request with a full allowance of steps, unless the host is asking from inside one of its nodes.
    #[inline]
    pub fn begin_request(&self) {
        if self.stack.is_empty() {
            self.heap.meter.set(self.budget.per_entry);
        }
    }

    /// Ends a host's request: frees dead objects, and resumes any panic that was held.
    #[inline(always)]
    pub fn end_request(&mut self, program: &Schema) {
        if !self.pending_free.is_empty() {
            self.free_dead(program);
        }
        if self.mods.has_spent && self.stack.is_empty() {
            self.mods.renew_steps(program);
        }
        if self.panic.is_some() {
            self.resume_panic();
        }
    }

    /// Resumes the held panic, if it happened inside the request that is ending. A panic from an earlier `Tick` must
    /// not unwind out of another actor's call back into graphs.
    #[cold]
    fn resume_panic(&mut self) {
        if let Some((_, panic)) =
            self.panic.take_if(|(entries, _)| self.stack.is_empty() || *entries > self.stack.entries)
        {
            resume_unwind(panic);
        }
    }

    /// The raw handle inside a host's [`Object`], if that belongs to this world.
    #[inline]
    pub fn own(&self, object: Object) -> Result<Handle, Error> {
        if self.id.admits(object.world) { Ok(object.handle) } else { Err(Error::Foreign) }
    }

    /// Records that the actor's turn has come. Returns its slots, unless it is dead or its tick is disabled.
    #[inline]
    pub fn begin_turn(&mut self, ticker: Ticker) -> Option<NonNull<u64>> {
        self.tick_list.begin_turn(ticker.serial);
        self.objects.get(ticker.handle).filter(|instance| instance.tick_enabled).map(|instance| instance.vars)
    }

    pub fn unroot(&mut self, handle: Handle) {
        if let Some(count @ 2..) = self.roots.remove(&handle) {
            self.roots.insert(handle, count - 1);
        }
    }

    /// The live actors of a class or interface, in spawn order.
    pub fn actors_of(&self, program: &Schema, base: ClassId) -> Vec<Handle> {
        let mut list = ActorList::new(base);
        self.heap.meter.charge(list.candidates(program, &self.objects));
        list.extend(program, &self.objects);
        list.actors
    }

    /// Lends out the buffer for building text, empty. [`State::return_scratch`] takes it back.
    #[inline(always)]
    pub fn take_scratch(&mut self) -> String {
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        text
    }

    #[inline(always)]
    pub fn return_scratch(&mut self, text: String) {
        if text.capacity() <= MAX_SCRATCH_BYTES {
            self.scratch = text;
        }
    }

    /// The next random number, by SplitMix64: every seed is good, and its state is one word to save.
    #[inline]
    pub fn random(&mut self) -> u64 {
        self.random = self.random.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.random ^ (self.random >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    pub fn stats(&self, program: &Schema) -> Stats {
        let mut classes = Vec::new();
        for (class, layout) in program.layout.classes.iter() {
            let (instances, bytes) = self.objects.usage(class, layout);
            if instances.peak > 0 {
                classes.push(ClassStats { name: program.code.classes[class].name.clone(), instances, bytes });
            }
        }
        let memory = self.heap.memory();
        Stats {
            total: memory.total(),
            objects: memory.usage(Account::Objects),
            strings: memory.usage(Account::Strings),
            arrays: memory.usage(Account::Arrays),
            sets_and_maps: memory.usage(Account::SetsAndMaps),
            waits: memory.usage(Account::Waits),
            timers: memory.usage(Account::Timers),
            classes,
            collections: self.collector.collections,
        }
    }
}

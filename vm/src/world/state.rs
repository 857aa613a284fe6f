//! All that a world holds. Runs no graph.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::NonNull;

use foldhash::HashMap;

use super::WorldId;
use super::audit::Audit;
use super::budget::{Backlog, Budget};
use super::collect::Collector;
use super::instances::Handle;
use super::listeners::Listeners;
use super::object::Object;
use super::objects::Objects;
use super::observe::{Event, Observation, Observer, Observing};
use super::outbox::Outbox;
use super::output::Output;
use super::settings::Settings;
use super::stack::{FrameSizes, Stack};
use super::tick_list::{TickList, Ticker};
use super::tickets::Tickets;
use super::timers::Timers;
use super::waits::Waits;
use crate::bytecode::{ClassId, FieldId, SiteId, Var};
use crate::error::Error;
use crate::fault::{Cause, Location, Report, Stop};
use crate::heap::{Account, Bindings, Heap, Limits, Memory};
use crate::schema::Schema;
use crate::stats::{ClassStats, Stats};

/// The elements of work in making a warning, and for a host to deal with it.
const WARNING_WORK: usize = 3072;

pub struct State {
    pub id: WorldId,
    pub objects: Objects,
    pub heap: Heap,
    pub stack: Stack,
    /// The program's constant strings. Counts are not atomic, so each world has its own.
    pub texts: Vec<u64>,
    pub clock: Clock,
    /// While the ticks run: the time at which the frame began.
    pub ticking_since: Option<f64>,
    pub budget: Budget,
    /// Set if the last frame ran out of steps.
    pub backlog: Option<Backlog>,
    /// Whether the latest fault was for too many steps.
    pub ran_out: bool,
    pub waits: Waits,
    pub tickets: Tickets,
    pub listeners: Listeners,
    /// Of the host's own code, with how many entries were under way, until the world is in order again.
    panic: Option<(u32, Box<dyn Any + Send>)>,
    pub timers: Timers,
    pub tick_list: TickList,
    pub collector: Collector,
    /// The actors that are in `BeginPlay` or `EndPlay`, innermost last.
    pub in_transition: Vec<Handle>,
    /// Dead objects whose storage is still in use.
    pub(super) pending_free: Vec<Handle>,
    /// How many times the host has rooted each object.
    pub roots: HashMap<Handle, usize>,
    /// An actor whose storage outlasts its death.
    pub pinned: Option<Handle>,
    pub random: u64,
    pub quit: bool,
    pub settings: Settings,
    pub sink: Option<Box<dyn FnMut(Output) + Send>>,
    pub observer: Option<Observer>,
    pub observing: Observing,
    /// Only the world of a test has one.
    pub audit: Option<Box<Audit>>,
    pub output: Outbox,
    /// Where text is put together, kept for its capacity.
    pub scratch: String,
    /// The bytes that the host has copied of the value that it is reading.
    pub copied: Cell<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub frame: u64,
    pub time: f64,
    /// The length of this frame.
    pub delta: f64,
}

impl State {
    /// Has no constants or templates yet.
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
            listeners: Listeners::default(),
            panic: None,
            objects: Objects::new(program.code.classes.len()),
            heap: Heap::new(program.shapes.clone(), Memory::new(&settings.allocator, limits)),
            stack: Stack::new(sizes, &settings),
            texts: vec![0; program.code.texts.len()],
            clock: Clock::default(),
            budget: Budget::none(settings.max_steps),
            ticking_since: None,
            backlog: None,
            ran_out: false,
            waits: Waits::default(),
            timers: Timers::default(),
            tick_list: TickList::default(),
            collector: Collector::default(),
            in_transition: Vec::new(),
            pending_free: Vec::new(),
            roots: HashMap::default(),
            pinned: None,
            random: settings.seed,
            quit: false,
            settings,
            sink: None,
            observer: None,
            observing: Observing::new(),
            audit: None,
            output: Outbox::default(),
            scratch: String::new(),
            copied: Cell::new(0),
        }
    }

    /// Lends the observer, if there is one, a world that it cannot change.
    pub fn with_observer(&mut self, tell: impl FnOnce(&Self, &mut Observer)) {
        let Some(mut observer) = self.observer.take() else { return };
        // SAFETY: the observer cannot change the world, and the loans are hidden again below even if it panics.
        let shown = unsafe { self.heap.show_loans() };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| tell(self, &mut observer))) {
            self.keep_panic(panic);
        }
        // SAFETY: the observer could change nothing.
        unsafe { self.heap.hide_loans(shown) };
        self.observer = Some(observer);
    }

    /// About how many bytes of output may wait for the host.
    pub fn output_allowance(&self) -> usize {
        // However small the budget is, this is enough to say that it is spent.
        (self.settings.max_memory / 8).max(1 << 20)
    }

    pub fn emit(&mut self, program: &Schema, mut output: Output) {
        self.heap.meter.charge(output.size());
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
        self.emit(program, Output::Warning(Report { stack, ..Report::new(message, self.clock.frame) }));
        Ok(())
    }

    /// Holds the first panic of the host's own code.
    #[cold]
    pub fn keep_panic(&mut self, panic: Box<dyn Any + Send>) {
        self.panic.get_or_insert((self.stack.entries, panic));
    }

    /// Buries the dead, and lets any panic go on.
    #[inline(always)]
    pub fn end_request(&mut self, program: &Schema) {
        if !self.pending_free.is_empty() {
            self.free_dead(program);
        }
        if self.panic.is_some() {
            self.resume_panic();
        }
    }

    /// Lets a panic go on its way, if it happened inside the request that is ending. That of an earlier `Tick` must not
    /// come out of another actor's call back into graphs.
    #[cold]
    fn resume_panic(&mut self) {
        if let Some((_, panic)) =
            self.panic.take_if(|(entries, _)| self.stack.is_empty() || *entries > self.stack.entries)
        {
            resume_unwind(panic);
        }
    }

    /// The bits of a host's handle, if it is of this world.
    #[inline]
    pub fn own(&self, object: Object) -> Result<Handle, Error> {
        if self.id.admits(object.world) { Ok(object.handle) } else { Err(Error::Foreign) }
    }

    /// Gives the actor's slots, if it is to tick.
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
        let classes = program.code.classes.ids().filter(|&class| program.layout.is_a(class, base));
        let classes = classes.inspect(|&class| self.heap.meter.charge(self.objects.listed(class)));
        let actors = classes.flat_map(|class| self.objects.actors(class));
        let mut actors: Vec<(u64, Handle)> = actors.map(|(handle, instance)| (instance.serial, handle)).collect();
        actors.sort();
        actors.into_iter().map(|(_, handle)| handle).collect()
    }

    /// A dispatcher's bindings, and a test of whether a handle is alive.
    ///
    /// # Safety
    /// The slots are those of an instance that has the dispatcher.
    pub unsafe fn bindings<'a>(
        &'a mut self,
        program: &'a Schema,
        vars: NonNull<u64>,
        field: FieldId,
    ) -> (Bindings<'a>, impl Fn(u64) -> bool) {
        let slots = [0, 1].map(|offset| vars.as_ptr().wrapping_add(program.layout.offset(Var { field, offset })));
        let (ty, Self { heap, objects, .. }) = (program.code.fields[field].ty, self);
        // SAFETY: by the caller's promise.
        (unsafe { Bindings::new(heap, &program.shapes, ty, slots) }, |object| objects.get(object).is_some())
    }

    /// SplitMix64: every seed is good, and its state is one word to save.
    pub fn random(&mut self) -> u64 {
        self.random = self.random.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.random ^ (self.random >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    pub fn stats(&self, program: &Schema) -> Stats {
        let classes = program.layout.classes.iter().filter_map(|(class, layout)| {
            let (instances, bytes) = self.objects.usage(class, layout);
            (instances.peak > 0).then(|| ClassStats {
                name: program.code.classes[class].name.clone(),
                instances,
                bytes,
            })
        });
        let memory = &self.heap.memory;
        Stats {
            total: memory.total(),
            objects: memory.usage(Account::Objects),
            strings: memory.usage(Account::Strings),
            arrays: memory.usage(Account::Arrays),
            sets_and_maps: memory.usage(Account::SetsAndMaps),
            waits: memory.usage(Account::Waits),
            timers: memory.usage(Account::Timers),
            classes: classes.collect(),
            collections: self.collector.collections,
        }
    }

    /// Frees everything, and runs no `EndPlay`. No graph may run afterwards.
    pub fn clear(&mut self, program: &Schema) {
        let handles: Vec<Handle> = self.objects.instances.iter_mut().map(|(handle, _)| handle).collect();
        // SAFETY: nothing is running, and each count is given up once.
        unsafe {
            for handle in handles {
                self.kill(program, handle);
                self.objects.free(&mut self.heap, handle, &program.layout.classes);
            }
            for (class, layout) in program.layout.classes.iter() {
                self.objects.set_template(&mut self.heap, class, layout, Vec::new());
            }
            self.objects.columns.release_unused(&mut self.heap.memory);
            program.shapes.ids().for_each(|ty| self.heap.set_default(ty, None));
            self.texts.drain(..).for_each(|text| self.heap.release(text));
        }
    }
}

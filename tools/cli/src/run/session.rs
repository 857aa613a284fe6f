//! Keeps a run's world from start to stop, through loads, reloads and round trips. Never decides when to tick.

use std::mem;
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use bpvm_compiler::{Launch, Launched};
use bpvm_vm::{Error, Mod, Object, World};

use super::flags::{Allocator, Run};
use super::graphs::Graphs;
use super::observing::RunObservers;
use super::printer::Printer;
use super::profile::Profiling;
use super::record::Recording;
use super::reload_guard::ReloadGuard;
use super::saving::cannot_reload;
use super::stats::Summary;
use crate::console::Console;
use crate::refusal::Refusal;

pub struct Session<'a> {
    pub world: World,
    pub printer: Printer,
    observers: RunObservers,
    recording: Option<Recording>,
    profiling: Option<Profiling>,
    run: &'a Run,
    graphs: Graphs<'a>,
    /// What `--set`, `--call` and `--show` act on. A loaded world needs none without them.
    actor: Option<Object>,
    /// The generated methods that carry out those flags, if the running program has them.
    launched: Option<Launched>,
    /// Present under `--watch` if a reload could drop data from an existing save.
    guard: Option<ReloadGuard>,
    start: Instant,
}

impl<'a> Session<'a> {
    /// Compiles the program, and creates or loads the world. Every refusal happens here, before any graph runs.
    pub fn open(run: &'a Run, console: &Console) -> Result<Self, Refusal> {
        let start = Instant::now();
        let mut graphs = Graphs::new(run);
        let launch = run.launch();
        // With `--load`, the actor's class is known only once the world is restored, so `attach` compiles the launch
        // later.
        let compiled = graphs.compile(run.saving.load.is_none().then(|| launch.clone()), console)?;
        run.saving.check(&graphs.files)?;
        let recording = run.observing.record.start(&run.file, &run.externs, run.saving.save.as_deref())?;
        let (mut world, changes) = match &run.saving.load {
            Some(path) => run.saving.read(path, &compiled.program, run.settings())?,
            None => (World::with_settings(&compiled.program, run.settings()), Vec::new()),
        };
        if let Some(tag) = &run.text.language {
            world.set_language(tag).map_err(|error| Refusal::Message(error.to_string()))?;
        }
        let printer = Printer { console: console.clone(), stamp: run.stamp };
        printer.changes(&changes);
        world.on_output(printer.clone().into_sink());
        let observers = run.observing.start(console, recording.as_ref().map(|recording| recording.recorder.clone()));
        observers.attach(&mut world);
        let profiling = run.profiling.start([run.saving.save.as_deref(), run.observing.record.path.as_deref()])?;
        if let Some(profiling) = &profiling {
            profiling.attach(&mut world);
        }

        let actor = world.pinned();
        let launched = compiled.launched;
        let mut session =
            Self { actor, world, printer, observers, recording, profiling, run, graphs, launched, guard: None, start };
        if run.saving.load.is_some() {
            session.attach(launch)?;
        }
        Ok(session)
    }

    /// Runs frame 0, or what the flags add to the frame that was saved.
    pub fn begin(&mut self) -> Result<(), Error> {
        let is_new = self.run.saving.load.is_none();
        if !is_new {
            self.explain_if_no_frame_runs();
        } else if let Some(launched) = &self.launched {
            // `--call` and `--show` must work even if the actor has destroyed itself by then.
            self.actor = Some(self.world.create_pinned(&launched.class)?);
        }
        if let (Some(actor), Some(launched)) = (self.actor, &self.launched) {
            if let Some(method) = &launched.set {
                self.printer.call(&mut self.world, actor, method);
            }
            if is_new {
                self.world.begin_pinned(&mut ());
                for class in self.world.program().clone().mods().iter().filter_map(Mod::main_class) {
                    self.world.spawn(&mut (), &class)?;
                }
            }
            for method in &launched.calls {
                self.printer.call(&mut self.world, actor, method);
            }
        }
        if self.run.pace.watch && self.run.saving.needs_guard() {
            self.guard = Some(ReloadGuard::new(&self.world, self.run.settings()));
        }
        self.after_frame()
    }

    pub fn tick(&mut self, seconds: f64) -> Result<(), Error> {
        self.world.tick(&mut (), seconds)?;
        self.after_frame()
    }

    /// Reloads the graphs if their files have changed. Mistakes in them are reported, but do not fail the run.
    pub fn follow_edits(&mut self) {
        if !self.graphs.files.changed() {
            return;
        }
        let console = self.printer.console.clone();
        let file = &self.run.file;
        if let Err(refusal) = self.reload(None) {
            console.refusal(&refusal);
            return console.note(format_args!("did not reload `{file}`; the old graphs go on"));
        }
        if let Err(refusal) = self.attach(Launch { shows: self.run.actor.shows.clone(), ..Launch::default() }) {
            console.refusal(&refusal);
            console.note("--show prints nothing unless a later edit mends that");
        }
        console.note(format_args!("reloaded `{file}` after frame {}", self.world.frame()));
    }

    pub fn end(mut self) {
        let console = self.printer.console.clone();
        // Save before printing anything, since Ctrl-C may also have ended the reader of a pipe.
        if let Err(message) = self.run.saving.write(&self.world, &console) {
            console.fault(message);
        }
        if let Some(recording) = self.recording {
            recording.finish(&console);
        }
        if let (Some(actor), Some(Launched { show: Some(show), .. })) = (self.actor, &self.launched) {
            self.printer.call(&mut self.world, actor, show);
        }
        if let Some(profiling) = self.profiling {
            profiling.finish(&console);
        }
        if self.run.stats {
            let stats = self.world.stats();
            let frames = self.world.frame();
            let compiling = self.graphs.compiling;
            let native = self.world.program().compiled_natively();
            let was_ready = self.graphs.was_ready;
            let running = self.start.elapsed() - compiling;
            console.print_stderr(Summary { stats, frames, native, compiling, was_ready, running });
        }
        if is_checked(self.run) {
            drop_and_check(self.world, &console);
        } else {
            // The process is about to end, which frees a large world far sooner than dropping it would. In a static it
            // stays reachable, so that Valgrind reports only true leaks.
            static ENDED: OnceLock<Mutex<World>> = OnceLock::new();
            ENDED.get_or_init(|| Mutex::new(self.world));
        }
    }

    fn explain_if_no_frame_runs(&self) {
        let world = &self.world;
        let console = &self.printer.console;
        if world.quit_requested() {
            console.note("the saved world has quit, so no frame runs");
        } else if self.run.pace.is_spent(world) {
            let frame = world.frame();
            let time = world.real_time();
            console.note(format_args!(
                "the save is at frame {frame} and {time:.3} seconds, so it has reached the limit; \
                 --frames and --seconds count from the world's start"
            ));
        }
    }

    /// Gives a world that is under way the methods that carry out `launch`, and finds the actor for them.
    fn attach(&mut self, mut launch: Launch) -> Result<(), Refusal> {
        if launch.class.is_none() && [&launch.sets, &launch.calls, &launch.shows].iter().all(|flags| flags.is_empty()) {
            return Ok(());
        }
        let own_class = self.actor.and_then(|actor| self.world.class_of(actor).ok()).map(str::to_owned);
        launch.class = launch.class.or(own_class.clone());
        let launched = self.reload(Some(launch))?.expect("a launch was asked for");
        let class = &launched.class;
        let actors = self.world.actors(class).unwrap_or_default();
        let own = self.actor.filter(|actor| own_class.as_ref() == Some(class) || actors.contains(actor));
        let actor = own.or(actors.first().copied()).ok_or_else(|| {
            Refusal::Message(format!("the world has no actor of class `{class}`; `--class` chooses another blueprint"))
        })?;
        self.actor = Some(actor);
        self.launched = Some(launched);
        Ok(())
    }

    fn reload(&mut self, launch: Option<Launch>) -> Result<Option<Launched>, Refusal> {
        let compiled = self.graphs.compile(launch, &self.printer.console)?;
        let changes = match &mut self.guard {
            Some(guard) => guard.reload(&mut self.world, &compiled.program),
            None => self.world.reload(&compiled.program),
        };
        self.printer.changes(&changes.map_err(|error| cannot_reload(&error))?);
        self.launched = None;
        Ok(compiled.launched)
    }

    /// Carries out `--round-trip` and `--reload-each-frame`. Neither should change anything, so any change is shown.
    fn after_frame(&mut self) -> Result<(), Error> {
        let saving = &self.run.saving;
        if saving.round_trip {
            let (restored, changes) = saving.restore(&self.world.save(), self.world.program(), self.run.settings())?;
            let old = mem::replace(&mut self.world, restored);
            if is_checked(self.run) {
                drop_and_check(old, &self.printer.console);
            } else {
                // The new world then takes its place in a profile's timeline.
                drop(old);
            }
            self.world.on_output(self.printer.clone().into_sink());
            self.observers.attach(&mut self.world);
            if let Some(profiling) = &self.profiling {
                profiling.attach(&mut self.world);
            }
            self.printer.changes(&changes);
        }
        if saving.reload_each_frame {
            let program = self.world.program().clone();
            self.printer.changes(&self.world.reload(&program)?);
        }
        Ok(())
    }
}

/// Whether worlds must be dropped and checked for leaks. The checking allocator makes its last checks at that point.
fn is_checked(run: &Run) -> bool {
    run.check_leaks || run.allocator == Allocator::Checking
}

fn drop_and_check(world: World, console: &Console) {
    let leaked = world.drop_and_count_leaked_bytes();
    if leaked > 0 {
        console.fault(format_args!("the world leaked {leaked} bytes"));
    }
}

//! Runs one test, and judges it.

use std::any::Any;
use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use bpvm_vm::bytecode::ClassId;
use bpvm_vm::{Error, Host, Object, Program, World};

use crate::case::{TestCase, Verdict};
use crate::discover::TestFunction;
use crate::log::SharedLog;
use crate::options::TestOptions;

/// How many of the `Assert`s that never ran are named.
const MAX_MISSED: usize = 10;

/// Has `host` play `test` in a new world. A test that has parameters is ignored.
pub fn run<H: Host>(
    test: &TestFunction,
    program: &Program<H>,
    options: &TestOptions,
    host: impl FnOnce(&mut TestRun<'_, H>),
) -> TestCase {
    if !program.code().functions[test.function].signature.params.is_empty() {
        return TestCase::not_run(&test.name, Verdict::Ignored, None);
    }
    let start = Instant::now();
    let mut run = TestRun::new(test, program, options);
    let panic = catch_unwind(AssertUnwindSafe(|| host(&mut run))).err();
    let failure = run.conclude(panic.as_deref()).err();
    let verdict = if failure.is_some() { Verdict::Failed } else { Verdict::Passed };
    TestCase { name: test.name.clone(), verdict, output: run.log.take_lines(), failure, time: start.elapsed() }
}

/// One test and its world, for a host to play.
pub struct TestRun<'a, H: Host = ()> {
    test: &'a TestFunction,
    options: &'a TestOptions,
    world: World<H>,
    log: SharedLog,
    /// The object that the test runs on, if it is a method.
    subject: Option<Object>,
    progress: Progress,
}

enum Progress {
    NotBegun,
    Running,
    Ended(Result<(), String>),
}

impl<'a, H: Host> TestRun<'a, H> {
    fn new(test: &'a TestFunction, program: &Program<H>, options: &'a TestOptions) -> Self {
        let mut world = World::with_settings(program, options.settings.clone());
        let log = SharedLog::default();
        let sink = log.clone();
        world.on_output(move |output| sink.add(output));
        world.start_audit();
        Self { test, options, world, log, subject: None, progress: Progress::NotBegun }
    }

    /// Runs the test to its end. `systems` is the rest of the game: it is called before each frame, to move things and to
    /// complete tickets.
    pub fn play<'s>(&mut self, host: &mut H::State<'s>, mut systems: impl FnMut(&mut World<H>, &mut H::State<'s>)) {
        while self.step(host) {
            systems(&mut self.world, host);
        }
    }

    /// Begins the test if this is the first call, and otherwise runs one frame. Returns whether the test goes on.
    ///
    /// This is [`TestRun::play`] for a host that lends a new state in each frame.
    pub fn step(&mut self, host: &mut H::State<'_>) -> bool {
        let stepped = match self.progress {
            Progress::NotBegun => self.begin(host),
            Progress::Running => self.tick(host),
            Progress::Ended(_) => return false,
        };
        self.progress = stepped.and_then(|()| self.assess()).unwrap_or_else(|failure| Progress::Ended(Err(failure)));
        matches!(self.progress, Progress::Running)
    }

    /// The test's name, such as `Door.TestOpens`.
    pub fn name(&self) -> &'a str {
        &self.test.name
    }

    /// The test's world, which is empty until the test begins. The test is judged by its output and its waits, so do not
    /// give it another sink, and do not restore or reload it.
    pub fn world(&mut self) -> &mut World<H> {
        &mut self.world
    }

    /// The instance that the test runs on, once it has begun. A function outside any blueprint has none.
    pub fn subject(&self) -> Option<Object> {
        self.subject
    }

    fn begin(&mut self, host: &mut H::State<'_>) -> Result<(), String> {
        let Some((class, method)) = &self.test.class else {
            let function = self.test.function;
            self.world.as_test(None, |world| world.call_without_self(host, function));
            return self.check_faults();
        };
        let world = &mut self.world;
        let program = world.program().clone();
        let name = &program.code().classes[*class].name;
        let made = if program.code().descends(*class, ClassId::ACTOR) {
            world.spawn(host, name)
        } else {
            world.construct(name, &[]).and_then(|object| world.root(object).map(|()| object))
        };
        let subject = self.judge(made)?;
        self.subject = Some(subject);
        let called = self.world.as_test(Some(subject), |world| world.call_by_name(host, subject, method, &[]));
        self.judge(called).map(drop)
    }

    fn tick(&mut self, host: &mut H::State<'_>) -> Result<(), String> {
        // The host may have called graphs since the last frame.
        self.check_faults()?;
        let outcome = self.world.tick(host, self.options.fps.recip());
        self.judge(outcome)
    }

    /// Decides whether the test has ended.
    fn assess(&self) -> Result<Progress, String> {
        let is_over = self.world.frame() >= self.options.max_frames()? || self.world.quit_requested();
        if !is_over && !self.world.is_idle() {
            return Ok(Progress::Running);
        }
        let outcome = self.check_asserts().and_then(|()| self.subject.map_or(Ok(()), |it| self.check_own_chain(it)));
        // A host may yet complete the ticket, or raise the event, for which an idle world waits.
        let awaits_host = outcome.is_err() && !is_over && !self.options.is_command;
        Ok(if awaits_host { Progress::Running } else { Progress::Ended(outcome) })
    }

    /// The verdict, once the host has returned or panicked.
    fn conclude(&self, panic: Option<&(dyn Any + Send)>) -> Result<(), String> {
        let outcome = self.check_faults().and_then(|()| match &self.progress {
            Progress::Ended(outcome) => outcome.clone(),
            _ if panic.is_some() => Ok(()),
            _ => Err("error: the host did not play the test to its end".to_owned()),
        });
        let Some(panic) = panic else { return outcome };
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let panicked = format!("error: a panic: {}", message.unwrap_or("it has no message"));
        Err(match outcome {
            Ok(()) => format!("{panicked}\n  {}", self.when()),
            Err(failure) => format!("{panicked}\n{failure}"),
        })
    }

    /// Fails if anything has faulted, or else if the request did.
    fn judge<T>(&self, outcome: Result<T, Error>) -> Result<T, String> {
        self.check_faults()?;
        outcome.map_err(|error| format!("error: {error}"))
    }

    fn check_faults(&self) -> Result<(), String> {
        self.log.fault().map_or(Ok(()), |report| Err(format!("error: {report}\n  {}", self.when())))
    }

    /// Fails if a wait that the test started leads to an `Assert` that has never run.
    fn check_asserts(&self) -> Result<(), String> {
        let missed = self.world.missed_asserts();
        if missed.is_empty() {
            return Ok(());
        }
        let mut text = format!("error: an `Assert` has never run: the test ended {}", self.ending());
        for each in missed.iter().take(MAX_MISSED) {
            let state = if each.is_dropped { "a wait that died with its object" } else { "still waiting" };
            let _ = write!(text, "\n  {state} at {}\n    leads to {}", each.wait, each.assert);
        }
        if missed.len() > MAX_MISSED {
            let _ = write!(text, "\n  ... and {} more", missed.len() - MAX_MISSED);
        }
        Err(text)
    }

    /// Fails if the test's own chain is stuck, with or without an `Assert`. Quitting ends it on purpose.
    fn check_own_chain(&self, subject: Object) -> Result<(), String> {
        let waiting = self.world.unfinished(subject, self.test.function);
        if waiting.is_empty() || self.world.quit_requested() {
            return Ok(());
        }
        let nodes: String = waiting.iter().map(|node| format!("\n  at {node}")).collect();
        Err(format!("error: the test is still waiting {}{nodes}", self.ending()))
    }

    fn ending(&self) -> String {
        let why = if self.world.quit_requested() {
            "the game has quit"
        } else if !self.options.is_command {
            "that is the limit, which `TestOptions::seconds` sets"
        } else if self.world.is_idle() {
            "nothing is left to happen"
        } else {
            "that is the limit, which --seconds sets"
        };
        format!("{}, and {why}", self.when())
    }

    fn when(&self) -> String {
        format!("after {:.3} simulated seconds", self.world.real_time())
    }
}

//! Runs one test, and judges it. Prints nothing.

use std::collections::VecDeque;
use std::fmt::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use bpvm_vm::bytecode::ClassId;
use bpvm_vm::{Error, Object, Output, Program, Report, World};

use super::case::{TestCase, Verdict};
use super::discover::TestFunction;
use super::flags::Test;
use super::observing::TestObservers;
use crate::numbers::frames_in;

/// How many of a test's last lines are kept.
const MAX_LINES: usize = 200;

/// Each kept line is cut to this many bytes.
const LONGEST_LINE: usize = 1 << 16;

/// How many of the `Assert`s that never ran are named.
const MAX_MISSED: usize = 10;

/// Runs `test` in a new world. A test that has parameters is ignored.
pub fn run(test: &TestFunction, program: &Program, flags: &Test, observers: &mut TestObservers) -> TestCase {
    if !program.code().functions[test.function].signature.params.is_empty() {
        return TestCase::not_run(&test.name, Verdict::Ignored, None);
    }
    let start = Instant::now();
    let mut settings = flags.faults.settings();
    settings.seed = flags.seed;
    let mut run = TestRun { world: World::with_settings(program, settings), log: SharedLog::default() };
    let log = run.log.clone();
    run.world.on_output(move |output| log.lock().add(output));
    run.world.start_audit();
    observers.attach(&mut run.world, &test.name);

    let failure = run.play(test, flags).err();
    let Log { lines: mut output, cut, .. } = std::mem::take(&mut *run.log.lock());
    if cut > 0 {
        output.push_front(format!("... {cut} earlier lines"));
    }
    let verdict = if failure.is_some() { Verdict::Failed } else { Verdict::Passed };
    TestCase { name: test.name.clone(), verdict, output, failure, time: start.elapsed() }
}

struct TestRun {
    world: World,
    log: SharedLog,
}

impl TestRun {
    fn play(&mut self, test: &TestFunction, flags: &Test) -> Result<(), String> {
        let subject = self.begin(test)?;
        let frames = frames_in(flags.seconds, flags.fps);
        while !self.world.quit_requested() && !self.world.is_idle() && self.world.frame() < frames {
            let outcome = self.world.tick(&mut (), flags.fps.recip());
            self.judge(outcome)?;
        }
        self.check_asserts()?;
        subject.map_or(Ok(()), |subject| self.check_own_chain(subject, test))
    }

    /// Calls the test, and returns the object that it runs on, if it is a method.
    fn begin(&mut self, test: &TestFunction) -> Result<Option<Object>, String> {
        let Some((class, method)) = &test.class else {
            self.world.as_test(None, |world| world.call_without_self(&mut (), test.function));
            return self.judge(Ok(None));
        };
        let world = &mut self.world;
        let program = world.program().clone();
        let name = &program.code().classes[*class].name;
        let made = if program.code().descends(*class, ClassId::ACTOR) {
            world.spawn(&mut (), name)
        } else {
            world.construct(name, &[]).and_then(|object| world.root(object).map(|()| object))
        };
        let subject = self.judge(made)?;
        let called = self.world.as_test(Some(subject), |world| world.call_by_name(&mut (), subject, method, &[]));
        self.judge(called.map(|_| Some(subject)))
    }

    /// Fails if anything has faulted.
    fn judge<T>(&self, outcome: Result<T, Error>) -> Result<T, String> {
        if let Some(report) = &self.log.lock().fault {
            return Err(format!("error: {report}\n  after {:.3} simulated seconds", self.world.real_time()));
        }
        outcome.map_err(|error| format!("error: {error}"))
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
    fn check_own_chain(&self, subject: Object, test: &TestFunction) -> Result<(), String> {
        let waiting = self.world.unfinished(subject, test.function);
        if waiting.is_empty() || self.world.quit_requested() {
            return Ok(());
        }
        let nodes: String = waiting.iter().map(|node| format!("\n  at {node}")).collect();
        Err(format!("error: the test is still waiting {}{nodes}", self.ending()))
    }

    fn ending(&self) -> String {
        let why = if self.world.quit_requested() {
            "the game has quit"
        } else if self.world.is_idle() {
            "nothing is left to happen"
        } else {
            "that is the limit, which --seconds sets"
        };
        format!("after {:.3} simulated seconds, and {why}", self.world.real_time())
    }
}

/// A world's output, up to its first fault.
#[derive(Default)]
struct Log {
    lines: VecDeque<String>,
    /// How many earlier lines are not kept.
    cut: usize,
    fault: Option<Report>,
}

#[derive(Clone, Default)]
struct SharedLog(Arc<Mutex<Log>>);

impl SharedLog {
    fn lock(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Log {
    fn add(&mut self, output: Output) {
        if self.fault.is_some() {
            return;
        }
        let mut line = match output {
            Output::Fault(report) => {
                self.fault = Some(report);
                return;
            }
            Output::Line { text, .. } => text,
            other => other.to_string(),
        };
        if line.len() > LONGEST_LINE {
            line = format!("{}…", &line[..line.floor_char_boundary(LONGEST_LINE)]);
        }
        if self.lines.len() == MAX_LINES {
            self.lines.pop_front();
            self.cut += 1;
        }
        self.lines.push_back(line);
    }
}

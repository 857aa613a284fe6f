//! Runs one test, and judges it. Prints nothing.

use std::collections::VecDeque;
use std::fmt::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bpvm_vm::bytecode::ClassId;
use bpvm_vm::{Error, Object, Output, Program, Report, World};

use super::Test;
use super::discover::Found;
use super::observing::Observers;
use crate::numbers::frames_in;

/// How many of a test's last lines are kept.
const MOST_LINES: usize = 200;

/// How many bytes of each.
const LONGEST_LINE: usize = 1 << 16;

/// How many of the `Assert`s that never ran are named.
const MOST_MISSED: usize = 10;

pub struct Trial {
    pub name: String,
    pub verdict: Verdict,
    /// Its printed lines and warnings, up to its failure.
    pub output: VecDeque<String>,
    pub failure: Option<String>,
    pub time: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    Ignored,
}

impl Verdict {
    pub const WHY_IGNORED: &str = "it has parameters";
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed => f.write_str("ok"),
            Self::Failed => f.write_str("FAILED"),
            Self::Ignored => write!(f, "ignored, {}", Self::WHY_IGNORED),
        }
    }
}

impl Trial {
    pub fn run(test: &Found, program: &Program, flags: &Test, observers: &mut Observers) -> Self {
        if !program.code().functions[test.function].signature.params.is_empty() {
            return Self::unrun(&test.name, Verdict::Ignored, None);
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
        Self { name: test.name.clone(), verdict, output, failure, time: start.elapsed() }
    }

    pub fn unrun(name: &str, verdict: Verdict, failure: Option<String>) -> Self {
        Self { name: name.to_owned(), verdict, output: VecDeque::new(), failure, time: Duration::ZERO }
    }
}

struct TestRun {
    world: World,
    log: SharedLog,
}

impl TestRun {
    fn play(&mut self, test: &Found, flags: &Test) -> Result<(), String> {
        let subject = self.begin(test)?;
        let frames = frames_in(flags.seconds, flags.fps);
        while !self.world.quit_requested() && !self.world.is_idle() && self.world.frame() < frames {
            let outcome = self.world.tick(&mut (), flags.fps.recip());
            self.judge(outcome)?;
        }
        self.check_asserts()?;
        subject.map_or(Ok(()), |subject| self.check_own_chain(subject, test))
    }

    /// Gives the object that the test runs on.
    fn begin(&mut self, test: &Found) -> Result<Option<Object>, String> {
        let Some((class, method)) = &test.class else {
            self.world.as_test(None, |world| world.call_without_self(&mut (), test.function));
            return self.judge(Ok(None));
        };
        let world = &mut self.world;
        let program = world.program().clone();
        let name = &program.code().classes[*class].name;
        let made = match program.code().descends(*class, ClassId::ACTOR) {
            true => world.spawn(&mut (), name),
            false => world.construct(name, &[]).and_then(|object| world.root(object).map(|()| object)),
        };
        let subject = self.judge(made)?;
        let called = self.world.as_test(Some(subject), |world| world.call_by_name(&mut (), subject, method, &[]));
        self.judge(called.map(|_| Some(subject)))
    }

    /// Fails if anything has faulted.
    fn judge<T>(&self, outcome: Result<T, Error>) -> Result<T, String> {
        if let Some(report) = &self.log.lock().fault {
            return Err(format!("error: {report}\n  after {:.3} simulated seconds", self.world.time()));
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
        for each in missed.iter().take(MOST_MISSED) {
            let state = if each.is_dropped { "a wait that died with its object" } else { "still waiting" };
            let _ = write!(text, "\n  {state} at {}\n    leads to {}", each.wait, each.assert);
        }
        if missed.len() > MOST_MISSED {
            let _ = write!(text, "\n  ... and {} more", missed.len() - MOST_MISSED);
        }
        Err(text)
    }

    /// Fails if the test's own chain is stuck, with or without an `Assert`. Quitting ends it on purpose.
    fn check_own_chain(&self, subject: Object, test: &Found) -> Result<(), String> {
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
        format!("after {:.3} simulated seconds, and {why}", self.world.time())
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
        let mut line = match output {
            _ if self.fault.is_some() => return,
            Output::Fault(report) => return self.fault = Some(report),
            Output::Line { text, .. } => text,
            other => other.to_string(),
        };
        if line.len() > LONGEST_LINE {
            line = format!("{}…", &line[..line.floor_char_boundary(LONGEST_LINE)]);
        }
        if self.lines.len() == MOST_LINES {
            self.lines.pop_front();
            self.cut += 1;
        }
        self.lines.push_back(line);
    }
}

//! Runs one test, and judges it. Prints nothing.

use std::collections::VecDeque;
use std::fmt;
use std::time::{Duration, Instant};

use bpvm::{Error, Object, Output, Program, World};
use bpvm_vm::code::ClassId;

use super::Test;
use super::coverage::Coverage;
use super::find::Found;
use crate::cli::numbers::frames_in;

/// How many of a test's last lines are kept.
const MOST_LINES: usize = 200;

pub struct Trial {
    pub name: String,
    pub verdict: Verdict,
    /// Its printed lines and warnings, up to its failure.
    pub output: VecDeque<String>,
    pub failure: Option<String>,
    pub time: Duration,
    /// How many earlier lines are not in `output`.
    cut: usize,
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
    pub fn run(test: Found, program: &Program, flags: &Test, coverage: Option<&Coverage>) -> Self {
        let (start, name, output) = (Instant::now(), test.name.clone(), VecDeque::new());
        let mut trial = Self { name, verdict: Verdict::Ignored, output, failure: None, time: Duration::ZERO, cut: 0 };
        if !program.code().functions[test.function].signature.params.is_empty() {
            return trial;
        }
        let mut settings = flags.faults.settings();
        settings.seed = flags.seed;
        let mut world = World::with_settings(program, settings);
        coverage.inspect(|coverage| coverage.attach(&mut world));
        trial.failure = trial.play(&mut world, &test, flags).err();
        if trial.cut > 0 {
            trial.output.push_front(format!("... {} earlier lines", trial.cut));
        }
        trial.verdict = if trial.failure.is_some() { Verdict::Failed } else { Verdict::Passed };
        Self { time: start.elapsed(), ..trial }
    }

    fn play(&mut self, world: &mut World, test: &Found, flags: &Test) -> Result<(), String> {
        let subject = self.begin(world, test)?;
        let (length, frames) = (flags.fps.recip(), frames_in(flags.seconds, flags.fps));
        while !world.quit_requested() && !world.is_idle() && world.frame() < frames {
            let outcome = world.tick(&mut (), length);
            self.judge(world, outcome)?;
        }
        let waiting =
            subject.filter(|_| !world.quit_requested()).map(|subject| world.unfinished(subject, test.function));
        let Some(waiting) = waiting.filter(|waiting| !waiting.is_empty()) else { return Ok(()) };
        let why = if world.is_idle() { "nothing is left to happen" } else { "that is the limit, which --seconds sets" };
        let nodes: String = waiting.iter().map(|node| format!("\n  at {node}")).collect();
        Err(format!("error: the test is still waiting after {:.3} simulated seconds, and {why}{nodes}", world.time()))
    }

    /// Gives the object that the test runs on.
    fn begin(&mut self, world: &mut World, test: &Found) -> Result<Option<Object>, String> {
        let Some((class, method)) = &test.class else {
            world.call_without_self(&mut (), test.function);
            return self.judge(world, Ok(None));
        };
        let program = world.program().clone();
        let name = &program.code().classes[*class].name;
        let made = match program.code().descends(*class, ClassId::ACTOR) {
            true => world.spawn(&mut (), name),
            false => world.construct(name, &[]).and_then(|object| world.root(object).map(|()| object)),
        };
        let subject = self.judge(world, made)?;
        let called = world.call_by_name(&mut (), subject, method, &[]);
        self.judge(world, called.map(|_| Some(subject)))
    }

    /// Takes the world's output, up to its first fault.
    fn judge<T>(&mut self, world: &mut World, outcome: Result<T, Error>) -> Result<T, String> {
        for output in world.take_output() {
            if let Output::Fault(report) = output {
                return Err(format!("error: {report}\n  after {:.3} simulated seconds", world.time()));
            }
            self.cut += self.output.drain(..usize::from(self.output.len() == MOST_LINES)).count();
            self.output.push_back(output.to_string());
        }
        outcome.map_err(|error| format!("error: {error}"))
    }
}

//! Runs a generated graph in one tier, and compares what two runs said.

use bpvm::{Allocator, Library, Output, Program, Restore, Settings, World};

use super::program::Generated;
use crate::support::tiers::Tier;

const FRAME: f64 = 1.0 / 60.0;

/// A tenth of the default. Where a limit trips may differ between tiers, so no graph may come near one.
const MOST_STEPS: u64 = 1_000_000;

pub fn compile(graph: &Generated, tier: Tier) -> Result<Program, String> {
    tier.compile_str(&graph.text, &Library::new()).map_err(|mistakes| mistakes.to_string())
}

/// What becomes of the world before each frame.
#[derive(Clone, Copy)]
pub enum Between {
    Nothing,
    /// It is saved, and a restored one takes its place; or it runs a frame that is rolled back. The two take turns.
    Interruptions,
}

/// Each printed line, warning and fault as one line of text, and the state's hash after each frame.
pub fn run(graph: &Generated, program: &Program, between: Between) -> Result<Vec<String>, String> {
    let mut settings = Settings::default();
    settings.strict = graph.is_strict;
    settings.max_steps = MOST_STEPS;
    settings.allocator = Allocator::Checking;
    let mut world = World::with_settings(program, settings.clone());
    // A fault is in the output too.
    _ = world.spawn(&mut (), "Main");
    let mut lines = world.take_output().into_iter().map(line).collect::<Result<Vec<_>, _>>()?;
    for frame in 0..graph.frames {
        match between {
            Between::Nothing => {}
            Between::Interruptions if frame % 2 == 0 => restore(&mut world, &settings)?,
            Between::Interruptions => roll_back_a_frame(&mut world).map_err(|error| error.to_string())?,
        }
        world.tick(&mut (), FRAME).map_err(|error| error.to_string())?;
        for output in world.take_output() {
            lines.push(line(output)?);
        }
        lines.push(format!("state [{}] {:016x}", world.frame(), world.state_hash()));
    }
    free(world).map(|()| lines)
}

fn restore(world: &mut World, settings: &Settings) -> Result<(), String> {
    let mut options = Restore::default();
    options.settings = settings.clone();
    match World::restore_with(world.program(), &world.save(), options).map_err(|error| error.to_string())? {
        (restored, changes) if changes.is_empty() => free(std::mem::replace(world, restored)),
        (_, changes) => Err(format!("restoring it changed {}", changes[0])),
    }
}

fn roll_back_a_frame(world: &mut World) -> Result<(), bpvm::Error> {
    let snapshot = world.snapshot();
    world.tick(&mut (), FRAME)?;
    world.take_output();
    world.rollback(&snapshot)
}

fn free(world: World) -> Result<(), String> {
    match world.drop_and_count_leaked_bytes() {
        0 => Ok(()),
        leaked => Err(format!("the world leaked {leaked} bytes")),
    }
}

fn line(output: Output) -> Result<String, String> {
    let line = match output {
        Output::Line { frame, text } => format!("[{frame}] {text}"),
        Output::Warning(report) => format!("warning [{}] {report}", report.frame),
        Output::Fault(report) if !report.loops.is_empty() => return Err(format!("it ran away: {report}")),
        Output::Fault(report) => format!("fault [{}] {report}", report.frame),
        other => other.to_string(),
    };
    Ok(line.replace('\n', ""))
}

/// The language leaves the order of warnings within one impure node open, but no tier makes use of that, so it is
/// compared too: a warning does not name its actor, and only its position shows that lanes kept to spawn order.
pub fn compare(expected: &[String], found: &[String]) -> Result<(), String> {
    let Some(at) = (0..expected.len().max(found.len())).find(|&at| expected.get(at) != found.get(at)) else {
        return Ok(());
    };
    let [expected, found] = [expected, found].map(|lines| lines.get(at).map_or("nothing", |line| line));
    Err(format!("line {} differs\nexpected: {expected}\n   found: {found}", at + 1))
}

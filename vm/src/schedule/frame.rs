//! Runs one frame, in its fixed order: time, three groups of ticks, waits, timers, the last group, collection.
//!
//! After a frame that ran out of steps, the next one starts where that stopped and goes once round the same order. So
//! the entry that spent the budget comes last, and no other is starved.

use std::ops::Range;

use crate::bytecode::TickGroup;
use crate::engine::{BatchScheduler, HostState, IdleMachine, Linked, Machine, Roster};
use crate::spans::span;
use crate::world::{Backlog, Budget, Scope, State};

/// Runs frames, and keeps the plans and buffers that the next one can reuse.
#[derive(Default)]
pub struct Frames {
    batches: BatchScheduler,
    /// Takes the place of `batches` in a frame in which actors do not all tick alike.
    roster: Option<Box<Roster>>,
}

/// A part of every frame.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Ticks(TickGroup),
    Waits,
    Timers,
}

const STAGES: &[Stage] = &[
    Stage::Ticks(TickGroup::PrePhysics),
    Stage::Ticks(TickGroup::DuringPhysics),
    Stage::Ticks(TickGroup::PostPhysics),
    Stage::Waits,
    Stage::Timers,
    Stage::Ticks(TickGroup::PostUpdateWork),
];

/// The stages that have any work if all actors tick alike.
const UNIFORM_STAGES: &[Stage] = &[Stage::Ticks(TickGroup::PrePhysics), Stage::Waits, Stage::Timers];

/// The work of a stage, or a part of it.
enum Phase {
    /// The ticks of a group's actors with these serials. If the steps run out, those up to `backlog_end` go first next
    /// time.
    Ticks {
        group: TickGroup,
        serials: Range<u64>,
        backlog_end: u64,
    },
    Waits,
    Timers,
    /// Only the waits that an earlier frame listed and had no steps for.
    LeftOverWaits,
    /// Only the timers that an earlier frame listed. Each fires once, so that one which never catches up cannot stay
    /// first.
    LeftOverTimers,
}

/// What is fixed as a frame starts.
#[derive(Clone, Copy)]
struct Frame {
    /// The game time at which it began.
    before: f64,
    /// The serial of the first actor that is too new to tick in it.
    spawned: u64,
    is_paused: bool,
    /// Whether all actors tick alike.
    is_uniform: bool,
}

impl Frame {
    fn ticks(self, group: TickGroup, serials: Range<u64>) -> Phase {
        Phase::Ticks { group, serials, backlog_end: self.spawned }
    }

    fn whole(self, stage: Stage) -> Phase {
        match stage {
            Stage::Ticks(group) => self.ticks(group, 0..self.spawned),
            Stage::Waits => Phase::Waits,
            Stage::Timers => Phase::Timers,
        }
    }

    /// The phases after a frame that ran out of steps: its backlog, the other stages, and the rest of the backlog's stage.
    fn after(self, backlog: Backlog) -> impl Iterator<Item = Phase> {
        let (stage, first, last) = match backlog {
            // Newer actors do not join those that were passed over, or constant spawning would keep the ticks first for
            // ever.
            Backlog::Ticks(group, Range { start, end }) => (
                Stage::Ticks(group),
                Phase::Ticks { group, serials: start..end, backlog_end: end },
                [Some(self.ticks(group, 0..start)), Some(self.ticks(group, end..self.spawned))],
            ),
            Backlog::Waits => (Stage::Waits, Phase::LeftOverWaits, [Some(Phase::Waits), None]),
            Backlog::Timers => (Stage::Timers, Phase::LeftOverTimers, [Some(Phase::Timers), None]),
        };
        let others = STAGES.iter().cycle().skip_while(move |&&other| other != stage).skip(1).take(STAGES.len() - 1);
        [first].into_iter().chain(others.map(move |&other| self.whole(other))).chain(last.into_iter().flatten())
    }
}

impl Frames {
    pub fn run(&mut self, program: &Linked, state: &mut State, host: HostState<'_>, seconds: f64) {
        let number = state.clock.frame.saturating_add(1);
        span!(INFO, "frame", number);
        state.publisher.take_if(|publisher| publisher.is_abandoned());
        if let Some(publisher) = &state.publisher {
            publisher.published.begin_frame(number);
        }
        self.run_frame(program, state, host, seconds);
        if let Some(publisher) = &state.publisher {
            publisher.published.end_frame();
        }
    }

    fn run_frame(&mut self, program: &Linked, state: &mut State, host: HostState<'_>, seconds: f64) {
        state.objects.check_program(program);
        if std::mem::take(&mut state.is_newly_restored) {
            Machine::new(program, state, host).as_idle().refresh();
        }
        // Frame 0 is all that the host did before its first tick, and it too ends with a collection.
        if state.clock.frame == 0 {
            end_frame(program, state);
        }
        let before = state.clock.time;
        state.budget = Budget::new(Scope::Frame, state.settings.max_frame_steps, state.settings.max_steps);
        state.clock = state.clock.advanced(seconds, state.speed);
        state.tick_delta = state.clock.delta;
        let is_uniform = state.begin_pacing(program);
        // Choosing the due waits and timers now leaves out the timers that this frame sets, and the waits that it
        // starts outside the ticks.
        state.waits.begin_frame(&state.objects, &state.clock);
        state.timers.begin_frame(state.clock.time);

        let frame =
            Frame { before, spawned: state.objects.next_serial(), is_paused: state.speed.is_paused, is_uniform };
        let backlog = state.backlog.take();
        state.stack.renew(state.heap.memory_mut());
        let mut machine = Machine::new(program, state, host);
        let stages = if is_uniform { UNIFORM_STAGES } else { STAGES };
        match backlog {
            None => self.run_phases(machine.as_idle(), frame, stages.iter().map(|&stage| frame.whole(stage))),
            Some(backlog) => self.run_phases(machine.as_idle(), frame, frame.after(backlog)),
        }
        state.budget = Budget::none(state.settings.max_steps);

        end_frame(program, state);
    }

    /// Runs phases until the budget is spent.
    fn run_phases(&mut self, machine: &mut IdleMachine<'_>, frame: Frame, phases: impl Iterator<Item = Phase>) {
        for phase in phases {
            let backlog = self.run_phase(machine, frame, phase);
            if machine.is_budget_spent() {
                return machine.set_backlog(backlog);
            }
        }
    }

    /// Returns what is left to do, which counts only if the steps ran out.
    fn run_phase(&mut self, machine: &mut IdleMachine<'_>, frame: Frame, phase: Phase) -> Backlog {
        let before = frame.before;
        match phase {
            Phase::Ticks { group, serials, backlog_end } => {
                // A delay that the last group starts cannot resume in this frame, so it counts from the frame's end.
                machine.set_ticking_since((group != TickGroup::PostUpdateWork).then_some(before));
                let next = match group {
                    _ if !frame.is_uniform => self.roster.get_or_insert_default().tick(machine, group, serials),
                    TickGroup::PrePhysics => self.batches.tick(machine, serials),
                    _ => backlog_end,
                };
                machine.set_ticking_since(None);
                Backlog::Ticks(group, next..backlog_end)
            }
            Phase::Waits => {
                machine.list_due_waits();
                machine.resume_waits();
                Backlog::Waits
            }
            Phase::LeftOverWaits => {
                machine.resume_waits();
                Backlog::Waits
            }
            Phase::Timers if frame.is_paused => Backlog::Timers,
            Phase::Timers => {
                machine.list_due_timers();
                machine.fire_timers(before, true);
                Backlog::Timers
            }
            Phase::LeftOverTimers => {
                machine.fire_timers(before, false);
                Backlog::Timers
            }
        }
    }
}

/// Frees dead objects, and collects garbage if that is due.
fn end_frame(program: &Linked, state: &mut State) {
    state.free_dead(program);
    state.collect_if_due(program);
}

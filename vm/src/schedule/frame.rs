//! Runs one frame, in its fixed order: time, ticks, waits, timers, collection.
//!
//! After a frame that ran out of steps, the next one starts where that stopped and goes once round the same order. So
//! the entry that spent the budget comes last, and no other is starved.

use std::ops::Range;

use crate::engine::{BatchScheduler, HostState, IdleMachine, Linked, Machine};
use crate::world::{Backlog, Budget, Clock, Scope, State};

/// Runs frames, and keeps the plans and buffers that the next one can reuse.
#[derive(Default)]
pub struct Frames {
    batches: BatchScheduler,
}

/// A part of a frame's work.
enum Phase {
    /// The ticks of the actors with these serials. If the steps run out, those up to `backlog_end` go first next time.
    Ticks {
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

impl Frames {
    pub fn run(&mut self, program: &Linked, state: &mut State, host: HostState<'_>, seconds: f64) {
        state.objects.check_program(program);
        // Frame 0 is all that the host did before its first tick, and it too ends with a collection.
        if state.clock.frame == 0 {
            end_frame(program, state);
        }
        let before = state.clock.time;
        state.budget = Budget::new(Scope::Frame, state.settings.max_frame_steps, state.settings.max_steps);
        state.clock = Clock { frame: state.clock.frame + 1, time: before + seconds, delta: seconds };
        // Choosing the due waits and timers now leaves out the timers that this frame sets, and the waits that it
        // starts outside the ticks.
        state.waits.begin_frame(&state.objects, state.clock.time);
        state.timers.begin_frame(state.clock.time);

        let spawned = state.objects.next_serial();
        let ticks = |serials| Phase::Ticks { serials, backlog_end: spawned };
        let phases: &[Phase] = match state.backlog.take() {
            None => &[ticks(0..spawned), Phase::Waits, Phase::Timers],
            // Newer actors do not join those that were passed over, or constant spawning would keep the ticks first for
            // ever.
            Some(Backlog::Ticks(Range { start, end })) => &[
                Phase::Ticks { serials: start..end, backlog_end: end },
                Phase::Waits,
                Phase::Timers,
                ticks(0..start),
                ticks(end..spawned),
            ],
            Some(Backlog::Waits) => &[Phase::LeftOverWaits, Phase::Timers, ticks(0..spawned), Phase::Waits],
            Some(Backlog::Timers) => &[Phase::LeftOverTimers, ticks(0..spawned), Phase::Waits, Phase::Timers],
        };
        state.stack.renew(state.heap.memory_mut());
        let mut machine = Machine::new(program, state, host);
        let machine = machine.as_idle();
        for phase in phases {
            let backlog = self.run_phase(machine, phase, before);
            if machine.is_budget_spent() {
                machine.set_backlog(backlog);
                break;
            }
        }
        state.budget = Budget::none(state.settings.max_steps);

        end_frame(program, state);
    }

    /// Runs a phase of the frame that began at `before`. Returns what is left to do, which counts only if the steps ran
    /// out.
    fn run_phase(&mut self, machine: &mut IdleMachine<'_>, phase: &Phase, before: f64) -> Backlog {
        match phase {
            Phase::Ticks { serials, backlog_end } => {
                machine.set_ticking_since(Some(before));
                let next = self.batches.tick(machine, serials.clone());
                machine.set_ticking_since(None);
                Backlog::Ticks(next..*backlog_end)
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

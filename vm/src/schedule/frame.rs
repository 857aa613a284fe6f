//! One frame, in its fixed order: time, ticks, waits, timers, collection.
//!
//! After a frame that ran out of steps, the next one starts where that stopped and goes once round the same order. So
//! the entry that spent the budget comes last, and no other is passed over for good.

use std::ops::Range;

use crate::bytecode::MethodId;
use crate::engine::{BatchScheduler, HostState, Linked, Machine};
use crate::world::{Backlog, Budget, Clock, Scope, State};

/// What running frames keeps from one to the next, so as not to work it out or allocate it again.
#[derive(Default)]
pub struct Frames {
    batches: BatchScheduler,
}

/// A part of a frame's work.
enum Phase {
    /// The ticks of the actors with these serials. If the steps run out, those up to `passed_over_end` go first next time.
    Ticks {
        serials: Range<u64>,
        passed_over_end: u64,
    },
    Waits,
    Timers,
    /// Only those that an earlier frame listed, like the next.
    LeftOverWaits,
    /// Each fires once, so that one which never catches up cannot keep the first place.
    LeftOverTimers,
}

impl Frames {
    pub fn run(&mut self, program: &Linked, state: &mut State, host: HostState<'_>, seconds: f64) {
        // Frame 0 is all that the host did before its first tick, and it too ends with a collection.
        if state.clock.frame == 0 {
            end(program, state);
        }
        let before = state.clock.time;
        state.budget = Budget::new(Scope::Frame, state.settings.max_frame_steps, state.settings.max_steps);
        state.clock = Clock { frame: state.clock.frame + 1, time: before + seconds, delta: seconds };
        // Choosing them first leaves out the timers that this frame sets, and the waits that it starts outside the ticks.
        state.waits.begin_frame(&state.objects, state.clock.time);
        state.timers.begin_frame(state.clock.time);

        let spawned = state.objects.next_serial();
        let ticks = |serials| Phase::Ticks { serials, passed_over_end: spawned };
        let phases: &[Phase] = match state.backlog.take() {
            None => &[ticks(0..spawned), Phase::Waits, Phase::Timers],
            // Newer actors do not join those that were passed over, or a storm of spawns would keep the first place.
            Some(Backlog::Ticks(Range { start, end })) => &[
                Phase::Ticks { serials: start..end, passed_over_end: end },
                Phase::Waits,
                Phase::Timers,
                ticks(0..start),
                ticks(end..spawned),
            ],
            Some(Backlog::Waits) => &[Phase::LeftOverWaits, Phase::Timers, ticks(0..spawned), Phase::Waits],
            Some(Backlog::Timers) => &[Phase::LeftOverTimers, ticks(0..spawned), Phase::Waits, Phase::Timers],
        };
        state.stack.renew(&mut state.heap.memory);
        let mut machine = Machine::new(program, state, host);
        for phase in phases {
            let backlog = self.run_phase(&mut machine, phase, before);
            if machine.state.budget.is_spent() {
                machine.state.backlog = Some(backlog);
                break;
            }
        }
        state.budget = Budget::none(state.settings.max_steps);

        end(program, state);
    }

    /// In the frame that began at `before`. Gives what is left to do, in case the steps have run out.
    fn run_phase(&mut self, machine: &mut Machine<'_>, phase: &Phase, before: f64) -> Backlog {
        match phase {
            Phase::Ticks { serials, passed_over_end } => {
                machine.state.ticking_since = Some(before);
                let next = self.tick(machine, serials.clone());
                machine.state.ticking_since = None;
                Backlog::Ticks(next..*passed_over_end)
            }
            Phase::Waits => {
                machine.state.waits.list_due();
                machine.resume_waits();
                Backlog::Waits
            }
            Phase::LeftOverWaits => {
                machine.resume_waits();
                Backlog::Waits
            }
            Phase::Timers => {
                machine.state.timers.list_due();
                machine.fire_timers(before, true);
                Backlog::Timers
            }
            Phase::LeftOverTimers => {
                machine.fire_timers(before, false);
                Backlog::Timers
            }
        }
    }

    /// Ticks the actors with these serials, and gives the serial after that of the last one to have its turn.
    fn tick(&mut self, machine: &mut Machine<'_>, serials: Range<u64>) -> u64 {
        let State { tick_list, objects, .. } = &mut *machine.state;
        let (tickers, has_changed) = tick_list.begin_turns(objects, serials.clone());
        let position = |serial| tickers.partition_point(|ticker| ticker.serial < serial);
        self.batches.tick(machine, &tickers, position(serials.start)..position(serials.end), has_changed);
        machine.tick_late_before(u64::MAX);
        machine.state.tick_list.end_turns(tickers)
    }
}

fn end(program: &Linked, state: &mut State) {
    state.free_dead(program);
    state.collect_if_due(program);
}

impl Machine<'_> {
    fn resume_waits(&mut self) {
        while let State { waits, objects, heap, budget, .. } = &mut *self.state
            && !budget.is_spent()
            && let Some((entry, this)) = waits.finish_next(objects, &mut heap.memory)
        {
            let outputs = self.state.tickets.remove(entry.order);
            let args = outputs.as_ref().map_or(&[][..], |outputs| outputs.slots());
            let resume = self.program.code.waits[entry.payload.wait()].resume;
            // SAFETY: the object has the wait's field, so it is of the class that the verifier holds `resume` to. That
            // has parameters only if a host node started the wait, and then the ticket was completed with them.
            unsafe { self.enter_on_budget(resume, this, args, |_, _| ()) };
            if let Some(outputs) = outputs {
                self.state.release_outputs(self.program, outputs);
            }
        }
    }

    /// In the frame that began at `before`. With `catches_up`, a looping timer fires for as long as it is due.
    fn fire_timers(&mut self, before: f64, catches_up: bool) {
        while !self.state.budget.is_spent()
            && let Some((object, method)) = self.state.timers.begin_firing(before, self.state.clock.time)
        {
            if !MethodId::of_value(method).is_some_and(|method| self.notify_of_timer(object, method)) {
                self.pay_steps(1, None);
            }
            self.state.timers.end_firing(&mut self.state.heap.memory);
            // The timer that has spent the budget was not passed over, so it does not go first next time.
            if catches_up && !self.state.budget.is_spent() {
                self.state.timers.list_due();
            }
        }
    }
}

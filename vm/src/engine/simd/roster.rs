//! Gives actors their turns in a frame in which they do not all tick alike: because of a pause, tick groups, intervals
//! or dilations of their own.
//!
//! Each group's actors are cut into *runs* of neighbours that get the same `DeltaSeconds`, and each run is planned and
//! ticked as a whole tick list otherwise is. So a crowd keeps its lanes, whatever the other actors do.
#![allow(unsafe_code)]

use std::ops::Range;

use super::batch::Workspace;
use super::scheduler::{Plan, Planner};
use crate::bytecode::{TickGroup, TickSettings};
use crate::engine::machine::{IdleMachine, Machine};
use crate::world::{State, TickListVersion, Ticker};

/// The plan for ticking one world's actors group by group. It is kept until the tick list or a setting changes.
#[derive(Default)]
pub struct Roster {
    groups: [GroupRoster; TickGroup::ALL.len()],
    /// The list that `groups` were made from.
    planned_for: TickListVersion,
    planner: Planner,
    workspace: Workspace,
    due: DueActors,
}

#[derive(Default)]
struct GroupRoster {
    tickers: Vec<Ticker>,
    runs: Vec<Run>,
}

/// Consecutive actors of a group that have the same interval and dilation.
struct Run {
    /// Their positions in the group.
    tickers: Range<usize>,
    settings: TickSettings,
    /// It is empty if they have an interval, since which of them tick then changes from frame to frame.
    plan: Plan,
}

/// The actors of a run whose intervals end in this frame. It is kept for its capacity.
#[derive(Default)]
struct DueActors {
    tickers: Vec<Ticker>,
    /// The `DeltaSeconds` of each.
    deltas: Vec<f64>,
    plan: Plan,
}

impl Roster {
    /// Ticks the actors of a group that have these serials. Returns the serial after that of the last to have its turn.
    pub fn tick(&mut self, machine: &mut IdleMachine<'_>, group: TickGroup, serials: Range<u64>) -> u64 {
        let State { tick_list, objects, .. } = &mut *machine.state;
        let (list, version) = tick_list.begin_turns(objects, serials.clone());
        if version != self.planned_for {
            self.plan(machine, &list);
            self.planned_for = version;
        }
        machine.state.pacing.group = Some(group);
        let GroupRoster { tickers, runs } = &mut self.groups[group as usize];
        for run in runs {
            let tickers = &tickers[run.tickers.clone()];
            if machine.is_budget_spent() {
                break;
            } else if run.settings.interval == 0.0 {
                machine.state.tick_delta = machine.state.clock.delta * run.settings.time_dilation;
                // SAFETY: the run and its plan were made from a tick list of this version, and runs are in its order.
                unsafe { run.plan.run(machine, tickers, &serials, &mut self.workspace) };
            } else {
                self.due.find(machine.state, tickers, &serials, run.settings);
                // SAFETY: those actors are from a tick list of this version, and runs are in its order.
                unsafe { self.due.tick(machine, &mut self.planner, &mut self.workspace) };
                self.due.restart_intervals(machine.state, run.settings.interval);
            }
        }
        machine.tick_late_before(u64::MAX);
        machine.state.pacing.group = None;
        machine.state.tick_list.end_turns(list)
    }

    fn plan(&mut self, machine: &Machine<'_>, list: &[Ticker]) {
        for group in &mut self.groups {
            group.tickers.clear();
            group.runs.clear();
        }
        for &ticker in list {
            if let Some(settings) = machine.state.settings_in_force(machine.program, ticker) {
                self.groups[settings.group as usize].push(ticker, settings);
            }
        }
        for GroupRoster { tickers, runs } in &mut self.groups {
            for run in runs.iter_mut().filter(|run| run.settings.interval == 0.0) {
                self.planner.plan(&machine.program.lanes, &tickers[run.tickers.clone()], &mut run.plan);
            }
        }
    }
}

impl GroupRoster {
    fn push(&mut self, ticker: Ticker, settings: TickSettings) {
        let position = self.tickers.len();
        self.tickers.push(ticker);
        let pace = |settings: TickSettings| (settings.interval, settings.time_dilation);
        match self.runs.last_mut() {
            Some(run) if pace(run.settings) == pace(settings) => run.tickers.end += 1,
            _ => self.runs.push(Run { tickers: position..position + 1, settings, plan: Plan::default() }),
        }
    }
}

impl DueActors {
    /// Advances the intervals of the actors that have these serials, and keeps those that are due.
    fn find(&mut self, state: &mut State, tickers: &[Ticker], serials: &Range<u64>, settings: TickSettings) {
        self.tickers.clear();
        self.deltas.clear();
        for &ticker in tickers.iter().filter(|ticker| serials.contains(&ticker.serial)) {
            if let Some(delta) = state.advance_interval(ticker.handle, settings) {
                self.tickers.push(ticker);
                self.deltas.push(delta);
            }
        }
    }

    /// # Safety
    /// The actors must be as [`Plan::run`] requires.
    unsafe fn tick(&mut self, machine: &mut IdleMachine<'_>, planner: &mut Planner, workspace: &mut Workspace) {
        let mut rest = &*self.tickers;
        for deltas in self.deltas.chunk_by(|a, b| a == b) {
            let (tickers, later) = rest.split_at(deltas.len());
            rest = later;
            planner.plan(&machine.program.lanes, tickers, &mut self.plan);
            machine.state.tick_delta = deltas[0];
            // SAFETY: the plan has just been made from these actors, and the caller vouches for them.
            unsafe { self.plan.run(machine, tickers, &(0..u64::MAX), workspace) };
        }
    }

    /// An actor that the frame's budget has passed over stays due.
    fn restart_intervals(&self, state: &mut State, interval: f64) {
        for ticker in &self.tickers {
            if state.tick_list.has_had_turn(ticker.serial) {
                state.restart_interval(ticker.handle, interval);
            }
        }
    }
}

//! Generates the event graph that runs a machine: it starts and ends it, hands it events, and carries out transitions.
//!
//! A transition leaves states, innermost first, until the target lies within the current one, and then enters states until
//! it has arrived. The current state is all that records its progress, so it can be taken up again from any point. A wait, the
//! *watchdog*, does that if a chain faults in mid-transition. A reload that changes the machine starts the same wait.

use bpvm_vm::bytecode::{MACHINE_WATCHDOG, TypeId};

use super::ranges::{current, int, is_within, number, variant};
use super::state::{Lifecycle, StateEvents};
use crate::check::builder::Builder;
use crate::check::generate::{Generator, Next, float};
use crate::check::graph::{Graph, GraphKind, Input, Link, NodeId, Operand};
use crate::check::scope::{GraphContext, Scope};
use crate::declare::machines::{Machine, TOP};
use crate::declare::signature::Pin;
use crate::declare::symbols::{Home, Hook, Order, RoutineId, Symbols, by_value};
use crate::diagnostics::Problems;

/// What a machine is doing. Saves hold these numbers.
#[derive(Clone, Copy)]
enum Phase {
    /// Its variable may name the state to start in, which is not active yet.
    Unstarted = 0,
    /// It has been sent to `None`.
    Stopped = 1,
    Resting = 2,
    /// A transition is under way.
    Moving = 3,
    /// It has left every state for good. A transition that was under way goes no further.
    Ended = 4,
    /// It is leaving every state, just before `EndPlay`.
    Ending = 5,
}

pub fn generate(
    symbols: &mut Symbols,
    problems: &mut Problems,
    machine: &Machine,
    lifecycle: Lifecycle,
    events: &[StateEvents],
) -> Graph {
    let name = machine.chart.name();
    let home = Home::Class(machine.class);
    let mut graph = Graph::new(&symbols.full_name(home, name), name.span, GraphKind::Events(machine.class));
    graph.is_written = false;
    graph.path = Some((**name).into());
    let scope = Scope::new(symbols, home, GraphContext::Events);
    let mut builder = Builder::new(symbols, problems, scope, graph);
    let mut code = Generator { builder: &mut builder };

    code.stand_for(name, name.span);
    // Saves hold these names. None is an identifier, so no state can have one.
    let [phase, target, asked] = ["@Phase", "@Target", "@Asked"].map(|name| code.local(&Pin::new(name, TypeId::INT)));
    let [leave, arrived] = [code.label(), code.label()];
    code.stand_for(MACHINE_WATCHDOG, name.span);
    let watchdog = code.delay(float(0.0), None).expect("a node has a way in").node;

    let current = current(machine);
    let mut driver = Driver { code, machine, events, current, phase, target, asked, leave, arrived, watchdog };
    let descents = driver.descents();
    driver.leave(&descents);
    driver.arrive();
    driver.go_to();
    let start = driver.start();
    driver.recover(start, &descents);
    driver.hook(lifecycle.begin, Order::After, |this, _| this.by_phase(&[(Phase::Unstarted, start)], None));
    driver.hook(lifecycle.end, Order::Before, |this, _| this.end());
    for (&event, &handler) in &events[TOP].handlers {
        driver.hook(event, Order::After, |this, inputs| {
            let call = this.code.call(handler, inputs, None);
            let is_running =
                is_within(&mut this.code, &this.phase, &(Phase::Resting as usize..=Phase::Moving as usize));
            this.code.branch(is_running, call, None)
        });
    }
    builder.graph
}

struct Driver<'d, 'g, 'b, 'a> {
    code: Generator<'g, 'b, 'a>,
    machine: &'d Machine<'d>,
    events: &'d [StateEvents],
    current: Operand,
    phase: Operand,
    /// The number of the state that the transition under way is going to.
    target: Operand,
    /// One more than the number of the state that has been asked for during this transition, or 0 if none has.
    asked: Operand,
    /// Carries out a transition to `target`.
    leave: Link,
    /// Ends a transition.
    arrived: Link,
    watchdog: NodeId,
}

impl Driver<'_, '_, '_, '_> {
    /// For each state, the chain that enters its descendants: those on the way to the target, and from there the initial ones.
    fn descents(&mut self) -> Vec<Next> {
        let states = &self.machine.chart.states;
        let mut descents = vec![None; states.len()];
        let mut entries = vec![None; states.len()];
        for (id, state) in states.iter().enumerate().rev() {
            self.stand_for(id);
            let mut next = match state.initial {
                Some(initial) if id != TOP => self.code.assign(&self.target, int(initial), entries[initial]),
                _ => Some(self.arrived),
            };
            for &child in state.children.iter().rev() {
                let is_on_the_way = is_within(&mut self.code, &self.target, &states[child].range);
                next = self.code.branch(is_on_the_way, entries[child], next);
            }
            descents[id] = next;
            if id != TOP {
                let next = self.unless_ended(next);
                let next = self.call_all(self.events[id].entering.iter().copied(), next);
                entries[id] = self.code.assign(&self.current, variant(self.machine, id), next);
            }
        }
        descents
    }

    /// Leaves states until the target is nested in the current one. A state stops being active before its `Exit` runs, so
    /// that chain starts no waits, and a fault in it cannot keep the machine there.
    fn leave(&mut self, descents: &[Next]) {
        let mut cases = vec![(TOP, descents[TOP])];
        for (id, state) in self.machine.chart.states.iter().enumerate().skip(1) {
            self.stand_for(id);
            let StateEvents { ref cancelling, exit, .. } = self.events[id];
            let next = self.unless_ended(cases[state.parent].1);
            let next = self.call_all(cancelling.iter().copied().chain(exit), next);
            let mut next = self.code.assign(&self.current, variant(self.machine, state.parent), next);
            if !state.children.is_empty() {
                let is_nested = is_within(&mut self.code, &self.target, &(id + 1..=*state.range.end()));
                next = self.code.branch(is_nested, descents[id], next);
            }
            cases.push((id, next));
        }
        self.stand_for(TOP);
        let switch = self.code.switch(&self.current, &cases, None);
        self.code.link(self.leave.node, switch);
    }

    /// Ends a transition, and begins the one that was asked for meanwhile, if any was.
    fn arrive(&mut self) {
        let disarm = Some(Link { node: self.watchdog, pin: 1 });
        let stop = self.set_phase(Phase::Stopped, disarm);
        let rest = self.set_phase(Phase::Resting, disarm);
        let settle = self.code.switch(&self.current, &[(TOP, stop)], rest);

        let again = self.code.assign(&self.asked, int(0), Some(self.leave));
        let asked = self.code.compute("Subtract", [self.asked.clone().into(), int(1).into()]);
        let again = self.code.assign(&self.target, asked, again);
        let running = self.code.switch(&self.asked, &[(0, settle)], again);

        let leave_all = self.code.assign(&self.target, int(TOP), Some(self.leave));
        let ended = self.set_phase(Phase::Ended, disarm);
        let ending = self.code.switch(&self.current, &[(TOP, ended)], leave_all);
        let next = self.by_phase(&[(Phase::Ending, ending)], running);
        self.code.link(self.arrived.node, next);
    }

    /// The body of the event that goes to a state.
    fn go_to(&mut self) {
        let event = self.code.event(self.machine.go_to);
        let state = self.code.builder.output(event, 0);

        let begin = self.begin_moving(Some(self.leave));
        let wanted = number(&mut self.code, &state);
        let begin = self.code.assign(&self.target, wanted, begin);
        let first = self.code.assign(&self.current, variant(self.machine, TOP), begin);

        let wanted = number(&mut self.code, &state);
        let wanted = self.code.compute("Add", [wanted, int(1).into()]);
        let ask = self.code.assign(&self.asked, wanted, None);
        let ask = self.code.switch(&self.asked, &[(0, ask)], None);

        let cases = [(Phase::Unstarted, first), (Phase::Moving, ask), (Phase::Ended, None), (Phase::Ending, None)];
        let next = self.by_phase(&cases, begin);
        self.code.link(event, next);
    }

    fn begin_moving(&mut self, next: Next) -> Next {
        let guarded = self.code.sequence([Some(Link { node: self.watchdog, pin: 0 }), next]);
        self.set_phase(Phase::Moving, guarded)
    }

    /// Goes to the state that the variable names, or else to the initial one.
    fn start(&mut self) -> Next {
        let state = self.current_or_initial();
        self.code.call(self.machine.go_to, vec![state], None)
    }

    fn current_or_initial(&mut self) -> Input {
        let initial = variant(self.machine, self.machine.chart.states[TOP].initial.unwrap_or(TOP));
        let is_none = is_within(&mut self.code, &self.current, &(TOP..=TOP));
        self.code.compute("Select", [is_none, initial.into(), self.current.clone().into()])
    }

    /// Leaves every state for good, also from within an `Enter` or `Exit` chain that destroys the actor.
    fn end(&mut self) -> Next {
        let leave = self.set_phase(Phase::Ending, Some(self.arrived));
        let stop = self.set_phase(Phase::Ended, None);
        self.by_phase(&[(Phase::Resting, leave), (Phase::Moving, leave)], stop)
    }

    fn unless_ended(&mut self, next: Next) -> Next {
        self.by_phase(&[(Phase::Ended, None)], next)
    }

    /// What the watchdog does. It gives each state the waits that it should have, and goes on to the target. After a reload
    /// that is the current state, which may have gained children, or the initial state if the current one is gone.
    fn recover(&mut self, start: Next, descents: &[Next]) {
        let mut steps = Vec::new();
        for (state, events) in self.machine.chart.states.iter().zip(self.events).skip(1) {
            let active = self.call_all(events.start_clocks.into_iter(), None);
            let inactive = self.call_all(events.cancelling.iter().copied(), None);
            let is_active = is_within(&mut self.code, &self.current, &state.range);
            steps.push(self.code.branch(is_active, active, inactive));
        }
        let cases: Vec<_> = descents.iter().copied().enumerate().collect();
        let descend = self.code.switch(&self.current, &cases, None);
        let current = number(&mut self.code, &self.current);
        let is_there = self.code.compute("Equal", [current, self.target.clone().into()]);
        steps.push(self.code.branch(is_there, descend, Some(self.leave)));
        let steps = self.code.sequence(steps);
        let repair = self.begin_moving(steps);

        let after_fault = self.code.assign(&self.asked, int(0), repair);
        let state = self.current_or_initial();
        let state = self.code.compute("ToInt", [state]);
        let after_reload = self.code.assign(&self.target, state, repair);
        let cases = [(Phase::Unstarted, start), (Phase::Resting, after_reload), (Phase::Moving, after_fault)];
        let next = self.by_phase(&cases, None);
        self.code.link(self.watchdog, next);
    }

    /// Makes a chain run with one of the blueprint's events. `chain` is given that event's parameters.
    fn hook(&mut self, event: RoutineId, order: Order, chain: impl FnOnce(&mut Self, Vec<Input>) -> Next) {
        let class = self.machine.class;
        let machine = self.machine.chart.name();
        let symbols = &mut *self.code.builder.symbols;
        let name = format!("{}.on.{}", &**machine, symbols.routines[event].name);
        let routine = symbols.add_hidden_event(class, &name, machine.span, by_value(&symbols.routines[event].inputs));
        symbols.hooks.push(Hook { class, event, routine, order });
        let node = self.code.event(routine);
        let inputs = self.code.parameters(node, routine);
        let next = chain(self, inputs);
        self.code.link(node, next);
    }

    fn by_phase(&mut self, cases: &[(Phase, Next)], otherwise: Next) -> Next {
        let cases: Vec<_> = cases.iter().map(|&(phase, next)| (phase as usize, next)).collect();
        self.code.switch(&self.phase, &cases, otherwise)
    }

    fn set_phase(&mut self, phase: Phase, next: Next) -> Next {
        self.code.assign(&self.phase, int(phase as usize), next)
    }

    fn call_all(&mut self, events: impl DoubleEndedIterator<Item = RoutineId>, next: Next) -> Next {
        events.rfold(next, |next, event| self.code.call(event, Vec::new(), next))
    }

    fn stand_for(&mut self, state: usize) {
        let name = self.machine.chart.states[state].name;
        self.code.stand_for(name, name.span);
    }
}

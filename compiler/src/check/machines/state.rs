//! Checks the graph of one state, and adds its transitions to it.
//!
//! A *handler* is the hidden event by which an active state hears of one of its blueprint's events. It runs the state's own
//! chain, then tests the transitions, and if the state is still the same, calls the handler of the active child.

use bpvm_vm::bytecode::TypeId;
use foldhash::HashMap;
use indexmap::IndexMap;

use super::ranges::{current, is_within, variant};
use crate::check::argument::Argument;
use crate::check::builder::Builder;
use crate::check::generate::{Generator, Next};
use crate::check::graph::{Graph, GraphKind, Input, NodeId, Operand, StateScope};
use crate::check::nodes::check_nodes;
use crate::check::scope::{GraphContext, Scope};
use crate::check::wire::value;
use crate::check::{hooks, timelines};
use crate::declare::machines::{Machine, State, TOP};
use crate::declare::signature::Pin;
use crate::declare::symbols::{Callable, Home, RoutineId, Symbols, by_value};
use crate::declare::uses::Referent;
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::keyword::{Keyword, keyword};
use crate::model::syntax::{self, Literal, Text, Word};
use crate::names::loosely_equal;

/// The events that only a state has.
pub const STATE_EVENTS: [&str; 2] = ["Enter", "Exit"];

/// The events of a blueprint by which its machines run.
#[derive(Clone, Copy)]
pub struct Lifecycle {
    pub begin: RoutineId,
    pub tick: RoutineId,
    pub end: RoutineId,
}

/// The hidden events of a state's graph.
#[derive(Default)]
pub struct StateEvents {
    /// What entering it runs, in order. The last is `start_clocks`, if it has that.
    pub entering: Vec<RoutineId>,
    /// Starts the waits of its transitions on time. One that is waiting, or has run out in this visit, is left alone.
    pub start_clocks: Option<RoutineId>,
    /// What drops its waits and timers, and forgets which have run out.
    pub cancelling: Vec<RoutineId>,
    pub exit: Option<RoutineId>,
    /// Its handler for each event that it, or a state in it, has a use for.
    pub handlers: IndexMap<RoutineId, RoutineId>,
    /// The ids of the waits of its transitions.
    pub timed: Vec<String>,
}

/// What a state does at one of its blueprint's events.
#[derive(Default)]
struct Reaction<'s> {
    /// The handler and the id of its node, if the state's graph has an `Event` for it.
    chain: Option<(RoutineId, &'s Text)>,
    transitions: Vec<Transition<'s>>,
    /// The children that have a handler for it, and those handlers.
    children: Vec<(usize, RoutineId)>,
}

/// A transition whose target has been found.
#[derive(Clone, Copy)]
struct Transition<'s> {
    target: usize,
    to: &'s Text,
    written: &'s syntax::Transition,
}

/// Checks the state with the number `id`. `all` must have the events of its children.
pub fn check(
    symbols: &mut Symbols,
    problems: &mut Problems,
    machine: &Machine,
    lifecycle: Lifecycle,
    (id, state): (usize, &State),
    all: &[StateEvents],
) -> (Graph, StateEvents) {
    let home = Home::Class(machine.class);
    let name = symbols.full_name(home, &machine.chart.graph_name(id));
    let mut graph = Graph::new(&name, state.name.span, GraphKind::Events(machine.class));
    graph.path = Some(format!("{}/{}", &**machine.chart.name(), if id == TOP { "None" } else { state.name }).into());
    let scope = Scope::new(symbols, home, GraphContext::Events);
    let mut builder = Builder::new(symbols, problems, scope, graph);
    let code = Generator { builder: &mut builder };
    let mut checker = StateChecker { code, machine, lifecycle, id, state, reactions: IndexMap::new() };
    let events = checker.run(all);
    (builder.graph, events)
}

struct StateChecker<'s, 'g, 'b, 'a> {
    code: Generator<'g, 'b, 'a>,
    machine: &'s Machine<'s>,
    lifecycle: Lifecycle,
    id: usize,
    state: &'s State<'s>,
    reactions: IndexMap<RoutineId, Reaction<'s>>,
}

impl<'s> StateChecker<'s, '_, '_, '_> {
    fn run(&mut self, all: &[StateEvents]) -> StateEvents {
        let [enter, exit] = self.declare_events();
        check_nodes(self.code.builder, self.state.graph);
        let timed = self.sort_transitions();
        for &child in &self.state.children {
            for (&event, &handler) in &all[child].handlers {
                self.reactions.entry(event).or_default().children.push((child, handler));
            }
        }
        let mut events = StateEvents { exit, ..StateEvents::default() };
        for (event, reaction) in std::mem::take(&mut self.reactions) {
            if self.code.builder.problems.is_full() {
                break;
            }
            events.handlers.insert(event, self.handler(event, &reaction));
        }
        if self.id == TOP {
            return events;
        }
        if !timed.is_empty() {
            self.clocks(&timed, &mut events);
        }
        let autoplay = timelines::autoplay(self.code.builder, self.machine.class, self.state.graph);
        let [reset, cancel] = ["reset", "cancel"].map(|name| self.hidden_event(name, self.state.name.span, Vec::new()));
        events.entering = [Some(reset), autoplay, enter, events.start_clocks].into_iter().flatten().collect();
        events.cancelling.push(cancel);
        let range = self.state.range.clone();
        self.code.builder.graph.state = Some(StateScope { variable: self.machine.variable, range, reset, cancel });
        events
    }

    fn hidden_event(&mut self, name: &str, span: Span, inputs: Vec<Pin>) -> RoutineId {
        let name = format!("{}.{name}", self.machine.chart.graph_name(self.id));
        self.code.builder.symbols.add_hidden_event(self.machine.class, &name, span, inputs)
    }

    /// Adds a hidden event with the inputs of one of the blueprint's.
    fn hidden_like(&mut self, event: RoutineId, span: Span) -> RoutineId {
        let event = &self.code.builder.symbols.routines[event];
        let name = event.name.clone();
        self.hidden_event(&name, span, by_value(&event.inputs))
    }

    /// Gives each `Event` node of the graph a hidden event. Returns those of `Enter` and `Exit`.
    fn declare_events(&mut self) -> [Option<RoutineId>; 2] {
        let mut own = [None; 2];
        for entry in self.state.graph {
            let Some((Keyword::Event, name)) = entry.value.node.as_ref().and_then(keyword) else { continue };
            let (hidden, earlier) =
                if let Some(index) = STATE_EVENTS.iter().position(|own| loosely_equal(own, name.text)) {
                    let hidden = self.hidden_event(STATE_EVENTS[index], name.span, Vec::new());
                    (hidden, own[index].replace(hidden))
                } else if let Some(event) = self.event(name) {
                    let hidden = self.hidden_like(event, name.span);
                    // A disabled node leads nowhere, so the transitions and children need a handler other than this.
                    let reaction = (!entry.value.disabled).then(|| self.reactions.entry(event).or_default());
                    let earlier = reaction.and_then(|reaction| reaction.chain.replace((hidden, &entry.key)));
                    (hidden, earlier.map(|(earlier, _)| earlier))
                } else {
                    continue;
                };
            let Builder { symbols, problems, .. } = &mut *self.code.builder;
            symbols.events.insert(entry.key.span, hidden);
            if let Some(earlier) = earlier {
                problems.report(Problem::declared_twice(name.text, name.span, symbols.routines[earlier].span));
            }
        }
        own
    }

    /// Resolves an event that a state may react to.
    fn event(&mut self, name: Word) -> Option<RoutineId> {
        let problem = match hooks::event(self.code.builder.symbols, self.machine.class, name) {
            Ok(event) if event == self.lifecycle.begin || event == self.lifecycle.end => {
                Problem::new(name.span, format!("no state is active at `{}`", name.text))
                    .help("a state begins with `Event Enter`, and ends with `Event Exit`")
            }
            Ok(event) => {
                self.code.builder.symbols.uses.note(name, Referent::Callable(Callable::Routine(event)));
                let user = Home::Class(self.machine.class);
                match self.code.builder.symbols.require_callable(Callable::Routine(event), user, name.span) {
                    Ok(()) => return Some(event),
                    Err(problem) => problem,
                }
            }
            Err(problem) => problem.help(format!("`CustomEvent {}` declares a new event", name.text)),
        };
        self.report(problem);
        None
    }

    /// Files each transition under the event at which it is tested. Returns those that are on time.
    fn sort_transitions(&mut self) -> Vec<Transition<'s>> {
        let mut timed = Vec::new();
        for written in self.state.transitions {
            if self.code.builder.problems.is_full() {
                break;
            }
            let Some(transition) = self.transition(written) else { continue };
            let refused = |message| Problem::new(transition.to.span, message);
            let event = match (&written.on, &written.after, &written.when) {
                (Some(_), Some(_), _) => Err(refused("a transition cannot have both `on` and `after`")),
                (None, None, None) => Err(refused("this transition needs `on`, `after` or `when`")),
                (None, Some(_), _) if self.id == TOP => {
                    Err(refused("a transition of the whole machine cannot have `after`")
                        .help("put the states in one that has this transition"))
                }
                (None, Some(_), _) => {
                    timed.push(transition);
                    continue;
                }
                (Some(name), None, _) => Ok(self.event(name.word())),
                (None, None, Some(_)) => Ok(Some(self.lifecycle.tick)),
            };
            if let Ok(Some(event)) = event.map_err(|problem| self.report(problem)) {
                self.reactions.entry(event).or_default().transitions.push(transition);
            }
        }
        timed
    }

    fn transition(&mut self, written: &'s syntax::Transition) -> Option<Transition<'s>> {
        let Some(to) = &written.to else {
            let span = written.on.as_ref().or(written.when.as_ref()).unwrap_or(self.state.name).span;
            self.report(Problem::new(span, "a transition needs `to`, the name of a state"));
            return None;
        };
        let states = &self.code.builder.symbols.variants[&self.machine.chart.ty];
        let Some(&target) = states.find(to).one() else {
            let problem = Problem::new(to.span, format!("`{}` has no state `{}`", &**self.machine.chart.name(), &**to));
            let problem = problem.choices(to, "its states are", states.names().skip(1));
            self.report(problem);
            return None;
        };
        self.code.builder.symbols.uses.note(to.word(), Referent::Part(self.machine.chart.ty, target));
        Some(Transition { target, to, written })
    }

    fn report(&mut self, problem: Problem) {
        let builder = &mut *self.code.builder;
        builder.problems.report(problem.note(format!("in `{}`", builder.graph.name)));
    }

    /// Completes the handler of an event, or adds it if the graph has none.
    fn handler(&mut self, event: RoutineId, reaction: &Reaction) -> RoutineId {
        let name = self.code.builder.symbols.routines[event].name.clone();
        let on = reaction.transitions.iter().find_map(|transition| transition.written.on.as_ref());
        let (handler, node) = match reaction.chain {
            Some((handler, id)) => (handler, self.code.builder.ids.exact(id).copied().flatten()),
            None => {
                match on {
                    Some(on) => self.code.stand_for(&format!("on:{name}"), on.span),
                    None => self.code.stand_for(self.state.name, self.state.name.span),
                }
                let handler = self.hidden_like(event, self.state.name.span);
                (handler, Some(self.code.event(handler)))
            }
        };
        let Some(node) = node else { return handler };
        if on.is_some() {
            // A condition reads the event's parameters by its name, unless the graph has a node of that name.
            _ = self.code.builder.ids.insert(name.clone(), Some(node));
            _ = self
                .code
                .builder
                .scope
                .referents
                .ids
                .insert(name.clone(), Referent::Callable(Callable::Routine(event)));
        }
        let mut rest = self.pass_down(node, handler, &reaction.children);
        for transition in reaction.transitions.iter().rev() {
            self.code.stand_for(&self.id_of(transition.target), transition.to.span);
            rest = self.take(transition, rest);
        }
        let chain = self.code.builder.graph.nodes[node].links[0];
        let both =
            if chain.is_some() && rest.is_some() { self.unless_moved(&name, chain, rest) } else { chain.or(rest) };
        self.code.link(node, both);
        handler
    }

    /// Calls the handler of whichever child is active.
    fn pass_down(&mut self, node: NodeId, handler: RoutineId, children: &[(usize, RoutineId)]) -> Next {
        let mut next = None;
        for &(child, callee) in children.iter().rev() {
            let child = &self.machine.chart.states[child];
            self.code.stand_for(child.name, child.name.span);
            let inputs = self.code.parameters(node, handler);
            let call = self.code.call(callee, inputs, None);
            let is_active = is_within(&mut self.code, &current(self.machine), &child.range);
            next = self.code.branch(is_active, call, next);
        }
        next
    }

    /// Runs `chain`, and then `rest` if the machine is still in the same state.
    fn unless_moved(&mut self, event: &str, chain: Next, rest: Next) -> Next {
        self.code.stand_for(self.state.name, self.state.name.span);
        let before = self.code.local(&Pin::new(format!("@{event}"), self.machine.chart.ty));
        let is_same = self.code.compute("Equal", [current(self.machine).into(), before.clone().into()]);
        let rest = self.code.branch(is_same, rest, None);
        let both = self.code.sequence([chain, rest]);
        self.code.assign(&before, current(self.machine), both)
    }

    /// Takes a transition if its condition holds, and goes on at `otherwise` if not.
    fn take(&mut self, transition: &Transition, otherwise: Next) -> Next {
        let Transition { target, written, .. } = *transition;
        let go = self.code.call(self.machine.go_to, vec![variant(self.machine, target).into()], None);
        let Some(when) = &written.when else {
            // The branch keeps what follows reachable, so that no lint reports a node that the author did not write.
            return self.code.branch(Operand::bits(TypeId::BOOL, true).into(), go, otherwise);
        };
        let condition = self.expression(when, "when", TypeId::BOOL);
        let test = self.code.branch(condition, go, otherwise);
        if written.on.is_some() || written.after.is_some() || target == self.id || !self.state.range.contains(&target) {
            return test;
        }
        // This state stays active in the target, so a condition that went on holding would enter that anew in each frame.
        let is_there = is_within(&mut self.code, &current(self.machine), &self.machine.chart.states[target].range);
        self.code.branch(is_there, otherwise, test)
    }

    /// Adds the event that starts a delay for each transition, and the one that forgets which of those have run out.
    fn clocks(&mut self, timed: &[Transition], events: &mut StateEvents) {
        let mut forget = None;
        let mut counts = HashMap::<usize, usize>::default();
        let mut delays = Vec::new();
        for transition in timed {
            let Some(after) = &transition.written.after else { continue };
            // A save finds the wait by this id, so it depends on no transition to another state.
            let count = counts.entry(transition.target).or_default();
            let ordinal = if *count == 0 { String::new() } else { format!(":{count}") };
            *count += 1;
            let id = self.id_of(transition.target) + &ordinal;
            for old in self.machine.chart.states[transition.target].was.iter().filter(|_| transition.target != TOP) {
                let old = format!("to:{}{ordinal}", &**old);
                let both = ["", "@"].map(|mark| (format!("{mark}{id}").into(), format!("{mark}{old}").into()));
                self.code.builder.graph.former_ids.extend(both);
            }
            self.code.stand_for(&id, transition.to.span);
            let seconds = match &after.literal {
                Literal::Text(text) => self.expression(&Text::new(text.clone(), after.span), "after", TypeId::FLOAT),
                _ => self.convert(value(after), "after", TypeId::FLOAT),
            };
            let has_run_out = self.code.local(&Pin::new(format!("@{id}"), TypeId::BOOL));
            let take = self.take(transition, None);
            let take = self.code.assign(&has_run_out, Operand::bits(TypeId::BOOL, true), take);
            let delay = self.code.delay(seconds, take);
            delays.push(self.code.branch(has_run_out.clone().into(), None, delay));
            forget = self.code.assign(&has_run_out, Operand::bits(TypeId::BOOL, false), forget);
            events.timed.push(id);
        }
        self.code.stand_for(self.state.name, self.state.name.span);
        let start = self.code.sequence(delays);
        events.start_clocks = Some(self.hidden_chain("after", start));
        events.cancelling.push(self.hidden_chain("forget", forget));
    }

    /// Adds a hidden event with no inputs that runs `chain`.
    fn hidden_chain(&mut self, name: &str, chain: Next) -> RoutineId {
        let routine = self.hidden_event(name, self.state.name.span, Vec::new());
        let event = self.code.event(routine);
        self.code.link(event, chain);
        routine
    }

    /// What messages call a transition to this state.
    fn id_of(&self, target: usize) -> String {
        format!("to:{}", if target == TOP { "None" } else { self.machine.chart.states[target].name })
    }

    /// Checks the expression in a field of a transition.
    fn expression(&mut self, text: &Text, field: &str, ty: TypeId) -> Input {
        if !self.code.builder.charge_expression(text) {
            return Operand::UNKNOWN.into();
        }
        let argument = self.code.builder.wire(text);
        self.convert(argument, field, ty)
    }

    fn convert(&mut self, argument: Argument, field: &str, ty: TypeId) -> Input {
        let input = self.code.builder.converter().argument(argument, &Pin::new(field, ty), ty);
        self.code.builder.recover(input)
    }
}

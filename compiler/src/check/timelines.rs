//! Adds to `std/Timeline.ron` what a node's `tracks` and `autoplay` ask for, so that a timeline without them pays nothing.
//!
//! The ids and expressions in this file are those of that macro's graph.

use bpvm_vm::bytecode::{ClassId, TypeId};

use super::argument::Argument;
use super::builder::Builder;
use super::generate::{Generator, Next};
use super::graph::{Action, Input, Link, NodeId, Operand};
use super::hooks;
use super::scope::GraphContext;
use super::template::Template;
use crate::declare::signature::Pin;
use crate::declare::symbols::{Home, Hook, Macro, Order, RoutineId, Track, TrackKind};
use crate::declare::timelines::with_tracks;
use crate::diagnostics::Problem;
use crate::model::syntax::{self, Keyed, Text, Word};

/// Gives a node's template the pins of its tracks. Returns `None` if it has a timeline's fields, but is no `Timeline`.
pub fn template(builder: &mut Builder, template: Template, node: &Keyed<syntax::Node>) -> Option<Template> {
    if node.value.tracks.is_empty() && !node.value.autoplay {
        return Some(template);
    }
    let is_timeline = |placed: &Macro| placed.home == Home::Library && &*placed.name == "Timeline";
    let standard = match template.action {
        Action::Macro { id, .. } if is_timeline(&builder.symbols.macros[id]) => id,
        _ => {
            builder.report(Problem::new(node.key.span, "only the standard `Timeline` has `tracks` and `autoplay`"));
            return None;
        }
    };
    if node.value.autoplay && !matches!(builder.scope.context, GraphContext::Events) {
        let problem = Problem::new(node.key.span, "a `Timeline` in a macro or function cannot have `autoplay`");
        builder.report(problem.help("link an exec input to its `Play`"));
    }
    let id = with_tracks(builder.symbols, builder.problems, standard, node);
    Some(Template::new(Action::Macro { id, body: None }, builder.symbols.macros[id].signature.clone()))
}

/// Adds tracks to the checked graph of the standard macro.
pub fn add_tracks(builder: &mut Builder, tracks: &[Track]) {
    if tracks.is_empty() || builder.problems.is_full() {
        return;
    }
    let Some(out) = builder.graph.exit else { return };
    let mut timeline = Timeline { code: Generator { builder }, out };
    let mut keys = Vec::new();
    for Track { name, kind } in tracks {
        timeline.code.stand_for(name, name.span);
        match kind {
            &TrackKind::Curve(curve) => timeline.show(name, curve),
            TrackKind::Events(times) => keys.extend(times.iter().map(|&time| (time, timeline.exit(name)))),
        }
    }
    if !keys.is_empty() {
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        timeline.fire(&keys);
    }
}

/// Makes the timelines of an event graph that have `autoplay` start just before `BeginPlay`.
pub fn play_at_beginning(builder: &mut Builder, class: ClassId, graph: &syntax::Graph) {
    let Some(first) = graph.iter().find(|node| autoplays(node)) else { return };
    let Ok(begin) = hooks::event(builder.symbols, class, Word { text: "BeginPlay", span: first.key.span }) else {
        let message =
            format!("`{}` has no `BeginPlay`, at which `autoplay` would start", builder.symbols.class_name(class));
        return builder.problems.report(Problem::new(first.key.span, message).help("link an event to its `Play`"));
    };
    if let Some(routine) = autoplay(builder, class, graph) {
        builder.symbols.hooks.push(Hook { class, event: begin, routine, order: Order::Before });
    }
}

/// Adds an event that plays each timeline of the graph that has `autoplay`, if there is any.
pub fn autoplay(builder: &mut Builder, class: ClassId, graph: &syntax::Graph) -> Option<RoutineId> {
    let played = || graph.iter().filter(|node| autoplays(node));
    let first = played().next()?;
    let span = first.value.node.as_ref()?.span;
    let nodes = played().filter_map(|node| *builder.ids.exact(&node.key)?);
    let plays: Vec<Next> = nodes.map(|node| Some(Link { node, pin: 0 })).collect();
    let routine = builder.symbols.add_hidden_event(class, "autoplay", span, Vec::new());
    let mut code = Generator { builder };
    code.stand_for(&first.key, span);
    let event = code.event(routine);
    let all = code.sequence(plays);
    code.link(event, all);
    Some(routine)
}

fn autoplays(node: &Keyed<syntax::Node>) -> bool {
    node.value.autoplay && !node.value.disabled
}

struct Timeline<'g, 'b, 'a> {
    code: Generator<'g, 'b, 'a>,
    /// The macro's `Outputs`.
    out: NodeId,
}

impl Timeline<'_, '_, '_> {
    /// Wires a track's output to its curve.
    fn show(&mut self, track: &Text, curve: RoutineId) {
        let position = Argument::new(self.wire("Position"), track.span);
        let builder = &mut *self.code.builder;
        let template = Template::call(builder.symbols, curve, None, true);
        let value = builder.step(template, track.word(), vec![Some(position)], false);
        let out = &mut builder.graph.nodes[self.out];
        out.inputs[*out.signature.inputs.exact(track).expect("a track has a pin")] = value;
    }

    /// Fires the keys that each move passes, before its *Update*. A move takes in where it starts, but not where it ends,
    /// unless the timeline finishes there. One that wraps around is two such spans.
    fn fire(&mut self, keys: &[(f64, Next)]) {
        let [from, until, to] = ["From", "Until", "To"].map(|name| self.code.local(&Pin::new(name, TypeId::FLOAT)));
        let [wrapped, back] = ["Wrapped", "Back"].map(|name| self.code.local(&Pin::new(name, TypeId::BOOL)));
        self.insert_after("wait", |this, next| {
            let next = this.set(&wrapped, "false", next);
            this.set(&from, "Position", next)
        });
        self.insert_after("loops", |this, next| this.set(&wrapped, "past > 1e-6", next));

        let forward = self.scan(keys.iter(), |time| format!("From <= {time:?} && {time:?} < Until"));
        let backward = self.scan(keys.iter().rev(), |time| format!("Until < {time:?} && {time:?} <= From"));
        let span = self.code.branch(back.clone().into(), backward, forward);
        let new_lap = self.set(&until, "To", span);
        let new_lap = self.set(&from, "Back ? Length : 0.0", new_lap);
        let new_lap = self.code.branch(wrapped.into(), new_lap, None);
        let update = self.exit("Update");
        let all = self.code.sequence([span, new_lap, update]);
        // What the keys run may move the timeline, so the spans are fixed first.
        let all = self.set(&until, "Wrapped || !Playing ? (Back ? -1e-6 : Length + 1e-6) : Position", all);
        let all = self.set(&to, "Position", all);
        let all = self.set(&back, "rewinds", all);
        for id in ["frame", "finish"] {
            let node = self.node(id);
            for link in self.code.builder.graph.nodes[node].links.iter_mut().filter(|link| **link == update) {
                *link = all;
            }
        }
    }

    /// Fires, in turn, each key whose time passes the test.
    fn scan<'k>(&mut self, keys: impl Iterator<Item = &'k (f64, Next)>, test: impl Fn(f64) -> String) -> Next {
        let mut tests = Vec::new();
        for &(time, track) in keys {
            if self.code.builder.problems.is_full() {
                break;
            }
            let is_passed = self.wire(&test(time));
            tests.push(self.code.branch(is_passed, track, None));
        }
        self.code.sequence(tests)
    }

    /// Puts a chain between a node's first exec output and where that leads.
    fn insert_after(&mut self, id: &str, chain: impl FnOnce(&mut Self, Next) -> Next) {
        let node = self.node(id);
        let next = self.code.builder.graph.nodes[node].links[0];
        let chain = chain(self, next);
        self.code.link(node, chain);
    }

    fn set(&mut self, local: &Operand, expression: &str, next: Next) -> Next {
        let value = self.wire(expression);
        self.code.assign(local, value, next)
    }

    fn wire(&mut self, expression: &str) -> Input {
        self.code.builder.wire(&Text::supplied(expression)).input
    }

    fn node(&self, id: &str) -> NodeId {
        self.code.builder.ids.exact(id).copied().flatten().expect("the standard macro has this node")
    }

    /// The way to one of the macro's exec outputs.
    fn exit(&self, name: &str) -> Next {
        let pins = &self.code.builder.graph.nodes[self.out].signature.exec_inputs;
        pins.exact(name).map(|&pin| Link { node: self.out, pin })
    }
}

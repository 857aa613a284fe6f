//! The nodes where chains start in an event graph.

use std::rc::Rc;

use super::{Done, Translator};
use crate::declare::{Handler, Kind, Routine, params};
use crate::draft::{Expr, Form, Item};
use crate::unreal::{AssetKind, last_name};

/// The properties that say which key, action, axis, dispatcher or animation an engine's event is for.
const SUBJECTS: [&str; 10] = [
    "InputKey",
    "InputActionName",
    "InputAction",
    "InputAxisName",
    "AxisKey",
    "ComponentPropertyName",
    "EventOwner",
    "DelegatePropertyName",
    "AnimationPropertyName",
    "Action",
];

impl Translator<'_, '_> {
    pub(super) fn event(&mut self) -> Done {
        let handler = self.program.handlers.get(&(self.place.0, self.current)).filter(|_| self.place.1 == 0)?.clone();
        let item = self.handle(&handler);
        self.go_on(item);
        self.give_parameters(&handler.event, item);
        Some(())
    }

    /// An input or bound event. Each exec output that is linked becomes an event of the host's.
    pub(super) fn host_event(&mut self) -> Done {
        let node = self.node();
        if self.place.1 != 0 || self.asset.kind != AssetKind::Class {
            return None;
        }
        let held = ["Control", "Alt", "Shift", "Command"]
            .into_iter()
            .filter(|key| node.object.get(&format!("b{key}")).is_true());
        let words: Vec<&str> = held.chain(SUBJECTS.map(|key| last_name(node.object.text(key)))).collect();
        let subject = Some(words.join(" ")).filter(|subject| !subject.trim().is_empty());
        let subject = subject.unwrap_or_else(|| node.class.trim_start_matches("Input").to_owned());
        let mut edges: Vec<_> = node.exec(true).filter(|&(pin, _)| node.is_linked(pin)).collect();
        edges.extend(node.exec(true).next().filter(|_| edges.is_empty()));
        let mut first: Option<(Rc<Routine>, usize)> = None;
        for (pin, edge) in edges {
            let edge = if node.exec(true).count() > 1 { &*edge.name } else { "" };
            let handler = self.host_handler(format!("{subject} {edge}").trim());
            let mut last = self.handle(&handler);
            let (event, item) = (last, first.get_or_insert_with(|| (handler.event.clone(), last)).clone());
            // The node has one set of outputs for all its edges, and those of the first stand for it.
            for (at, _) in node.outputs().enumerate().filter(|&(_, (pin, _))| node.is_linked(pin) && item.1 != event) {
                let output = |routine: &Routine, item| Some(Expr::output(item, &routine.inputs.get_index(at)?.1.name));
                let arguments = output(&item.0, item.1).into_iter().chain(output(&handler.event, event)).collect();
                let assign = self.add(self.standard_item("Assign", arguments));
                self.chain(std::mem::replace(&mut last, assign), "Then", assign);
            }
            self.leave(last, "Then", pin);
        }
        first.map(|(event, item)| self.give_parameters(&event, item))
    }

    fn host_handler(&mut self, name: &str) -> Handler {
        let inputs = params(self.node().outputs(), &["Delegate"]);
        let event = self.is_actor().then(|| self.program.host_event("Input", name, inputs.clone()));
        let is_handled = |event: &Rc<Routine>| {
            self.handled.contains_key(&event.name) || self.program.handled.contains(&(self.place.0, event.name.clone()))
        };
        if let Some(event) = event.filter(|event| !is_handled(event)) {
            return Handler { event, is_custom: false };
        }
        let event =
            self.program.own_routine(self.asset, name, Routine { kind: Kind::Event, inputs, ..Routine::default() });
        self.differs(format!("it runs only when `{}` is called", event.name));
        Handler { event, is_custom: true }
    }

    fn handle(&mut self, Handler { event, is_custom }: &Handler) -> usize {
        let keyword = if *is_custom { "CustomEvent" } else { "Event" };
        let mut item = Item::new(format!("{keyword} {}", event.name), Form::Start).named(&event.name);
        item.params
            .extend(event.inputs.values().filter(|_| *is_custom).map(|param| param.declaration(&self.program.schema)));
        let item = self.add(item);
        self.handled.insert(event.name.clone(), item);
        item
    }

    fn give_parameters(&mut self, event: &Routine, item: usize) {
        let node = self.node();
        for (at, (pin, own)) in node.outputs().enumerate() {
            if let Some(param) = event.inputs.get(&own.key()).or_else(|| Some(event.inputs.get_index(at)?.1)) {
                self.give(pin, Expr::output(item, &param.name).typed(param.ty.clone()));
            }
        }
        if let Some(pin) = node.output("OutputDelegate") {
            self.give(pin, Expr::output(item, "Delegate").typed(event.delegate()));
        }
    }
}

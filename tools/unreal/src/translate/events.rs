//! The nodes where chains start in an event graph.

use std::rc::Rc;

use super::translator::{GraphTranslator, Translated};
use crate::declare::{Handler, Routine, RoutineKind, params};
use crate::draft::{Expr, Item, Notation};
use crate::t3d::{AssetKind, last_name};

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

impl GraphTranslator<'_, '_> {
    pub(super) fn event(&mut self) -> Translated {
        if self.graph_index != 0 {
            return None;
        }
        let handler = self.program.handlers.get(&(self.asset_index, self.current))?.clone();
        let item = self.add_event_item(&handler);
        self.map_first_exec_output(item);
        self.set_event_outputs(&handler.event, item);
        Some(())
    }

    /// Translates an input event or a bound event. Each linked exec output, such as `Pressed`, becomes a host event.
    pub(super) fn host_event(&mut self) -> Translated {
        let node = self.node();
        if self.graph_index != 0 || self.asset.kind != AssetKind::Class {
            return None;
        }
        let held = ["Control", "Alt", "Shift", "Command"]
            .into_iter()
            .filter(|key| node.object.get(&format!("b{key}")).is_true());
        let words: Vec<&str> = held.chain(SUBJECTS.map(|key| last_name(node.object.text(key)))).collect();
        let subject = Some(words.join(" ")).filter(|subject| !subject.trim().is_empty());
        let subject = subject.unwrap_or_else(|| node.class.trim_start_matches("Input").to_owned());
        let mut triggers: Vec<_> = node.exec(true).filter(|&(pin, _)| node.is_linked(pin)).collect();
        if triggers.is_empty()
            && let Some(first) = node.exec(true).next()
        {
            triggers.push(first);
        }
        let mut first: Option<(Rc<Routine>, usize)> = None;
        for (pin, trigger) in triggers {
            let trigger = if node.exec(true).count() > 1 { &*trigger.name } else { "" };
            let handler = self.host_handler(format!("{subject} {trigger}").trim());
            let item = self.add_event_item(&handler);
            let (first_event, first_item) = first.get_or_insert_with(|| (handler.event.clone(), item)).clone();
            let mut last = item;
            // The node has one set of data outputs for all its exec outputs. Readers are wired to the first event's
            // parameters, so each other event copies its own into those.
            for (at, (data_pin, _)) in node.outputs().enumerate() {
                if item == first_item || !node.is_linked(data_pin) {
                    continue;
                }
                let output = |routine: &Routine, item| Some(Expr::output(item, &routine.inputs.get_index(at)?.1.name));
                let arguments =
                    output(&first_event, first_item).into_iter().chain(output(&handler.event, item)).collect();
                let assign = self.add(self.standard_item("Assign", arguments));
                self.link_items(last, "Then", assign);
                last = assign;
            }
            self.map_exec_output(last, "Then", pin);
        }
        let (event, item) = first?;
        self.set_event_outputs(&event, item);
        Some(())
    }

    /// Declares the host event `name`. It becomes a custom event if the class is no actor, or already handles it.
    fn host_handler(&mut self, name: &str) -> Handler {
        let inputs = params(self.node().outputs(), &["Delegate"]);
        let event = if self.is_actor() { Some(self.program.host_event("Input", name, inputs.clone())) } else { None };
        let is_handled = |event: &Rc<Routine>| {
            self.handled.contains_key(&event.name)
                || self.program.handled.contains(&(self.asset_index, event.name.clone()))
        };
        if let Some(event) = event.filter(|event| !is_handled(event)) {
            return Handler { event, is_custom: false };
        }
        let event = self.program.own_routine(
            self.asset,
            name,
            Routine { kind: RoutineKind::Event, inputs, ..Routine::default() },
        );
        self.note_difference(format!("it runs only when `{}` is called", event.name));
        Handler { event, is_custom: true }
    }

    /// Adds the item where an event's chain starts, and returns its index.
    fn add_event_item(&mut self, Handler { event, is_custom }: &Handler) -> usize {
        let keyword = if *is_custom { "CustomEvent" } else { "Event" };
        let mut item = Item::new(format!("{keyword} {}", event.name), Notation::Start).named(&event.name);
        if *is_custom {
            item.params = event.inputs.values().map(|param| param.declaration(&self.program.schema)).collect();
        }
        let item = self.add(item);
        self.handled.insert(event.name.clone(), item);
        item
    }

    fn set_event_outputs(&mut self, event: &Routine, item: usize) {
        let node = self.node();
        for (at, (pin, pin_info)) in node.outputs().enumerate() {
            if let Some(param) = event.inputs.get(&pin_info.key()).or_else(|| Some(event.inputs.get_index(at)?.1)) {
                self.set_output(pin, Expr::output(item, &param.name).typed(param.ty.clone()));
            }
        }
        if let Some(pin) = node.output("OutputDelegate") {
            self.set_output(pin, Expr::output(item, "Delegate").typed(event.delegate()));
        }
    }
}

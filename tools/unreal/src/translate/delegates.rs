//! Dispatchers, and the delegates that are bound to them or to timers.

use super::externs::ExternRequest;
use super::translator::{GraphTranslator, Translated};
use crate::declare::{Param, Params, Routine, RoutineKind, keyed};
use crate::draft::{Expr, Item, Notation, Typed};
use crate::types::Ty;

impl GraphTranslator<'_, '_> {
    /// Translates a node that works on a dispatcher. `keyword` is `Bind`, `Unbind`, `UnbindAll` or `Call`.
    pub(super) fn dispatcher_node(&mut self, keyword: &str) -> Translated {
        let node = self.node();
        let member = node.member("DelegateReference");
        let class = node.declarer(&member).unwrap_or(self.own_class());
        let own = if member.is_of_self { self.program.dispatcher(self.own_class(), member.name) } else { None };
        let known = own.or_else(|| self.program.dispatcher(class, member.name));
        let known = known.or_else(|| self.program.standard_dispatcher(class, member.name));
        if known.is_none() && !self.program.schema.classes.is_blueprint(class) {
            self.call_extern(ExternRequest { class, name: &format!("{keyword} {}", member.name), has_target: true });
            return Some(());
        }
        let event = if keyword == "Call" { None } else { node.input("Delegate").map(|pin| self.input(pin)) };
        let dispatcher = known.unwrap_or_else(|| {
            let types = if let Some(Typed { ty: Ty::Delegate(types), .. }) = &event { &types[..] } else { &[] };
            let inputs = types.iter().enumerate().map(|(at, ty)| Param::new(format!("Value{}", at + 1), ty.clone()));
            self.program.add_dispatcher(class, member.name, keyed(inputs))
        });
        let target = self.target(&dispatcher.owner, true).expr;
        let mut routine = (*dispatcher).clone();
        if keyword != "Call" {
            routine.inputs.clear();
        }
        let mut item = self.call_item(&routine, format!("{keyword} {}", routine.name), Some(target));
        if let Some(event) = event {
            item.inputs.insert(0, ("Event".to_owned(), self.coerce(event, &dispatcher.delegate())));
        }
        self.add_step(item.named(format!("{keyword} {}", routine.name)));
        Some(())
    }

    pub(super) fn create_delegate(&mut self) -> Translated {
        let node = self.node();
        let name = node.object.text("SelectedFunctionName");
        let pin = node.side(true).next()?.0;
        let object = node.input("self").filter(|&pin| node.is_linked(pin)).map_or(self.this(), |pin| self.input(pin));
        let delegate = self.delegate(object, name).unwrap_or_else(|| {
            self.note_difference(format!("`{name}` was not copied, so the delegate is `None`"));
            Expr::none().typed(Ty::Delegate(Vec::new()))
        });
        self.set_output(pin, delegate);
        Some(())
    }

    /// The event that a timer's node names by an object and a string.
    pub(super) fn timer_event(&mut self) -> Option<Typed> {
        let node = self.node();
        let plain = Ty::Delegate(Vec::new());
        let object = node.input("Object").filter(|&pin| node.is_linked(pin)).map_or(self.this(), |pin| self.input(pin));
        if let Some(pin) = node.input("Object") {
            self.ignore(pin);
        }
        let name = match self.read("FunctionName", &Ty::String)? {
            Expr::Text(name) if name.is_empty() => return Some(Expr::none().typed(plain)),
            Expr::Text(name) => name,
            name => return Some(self.event_named(object, name)),
        };
        let class = object.ty.class()?;
        if self.program.routine(class, &name).is_some() {
            return self.delegate(object, &name).filter(|event| event.ty == plain);
        }
        if object.expr != Expr::this() || !self.program.schema.classes.inherits(class, "Actor") {
            return Some(self.event_named(object, Expr::Text(name)));
        }
        let event = self.program.host_event("", &name, Params::new());
        self.note_difference(format!("`{name}` was not copied, so the timer's event `{}` has no body", event.name));
        let item =
            self.add(Item::new(format!("CreateEvent {}", event.name), Notation::Pure).named(format!("{name} event")));
        Some(Expr::output(item, "Delegate").typed(plain))
    }

    /// Calls a helper that looks `name` up at run time, among the blueprints' events and functions without parameters.
    fn event_named(&mut self, object: Typed, name: Expr) -> Typed {
        let any = Ty::object("Object");
        let inputs = [Param::new("Object", any.clone()), Param::new("FunctionName", Ty::String)];
        let signature = Routine { name: "EventNamed".to_owned(), ..Routine::pure(inputs, Ty::Delegate(Vec::new())) };
        let routine = self.helper(signature, |this| {
            let classes = this.program.schema.classes;
            let is_plain = |routine: &Routine| routine.inputs.is_empty() && routine.outputs.is_empty();
            let known =
                this.program.routines.iter().filter(|((class, _), own)| classes.is_blueprint(class) && is_plain(own));
            let known: Vec<(String, String)> = known.map(|(key, _)| key.clone()).collect();
            let mut next = this.add_return(Expr::none());
            for (class, name) in known.into_iter().rev() {
                let object = this.downcast(Expr::atom("Object"), &class);
                let Some(event) = this.delegate(object.clone().typed(Ty::object(&class)), &name) else { continue };
                let is_named = this.call("EqualIgnoreCase", [Expr::atom("FunctionName"), Expr::Text(name.clone())]);
                let is_own = this.call("IsValid", [object]);
                let condition = this.binary("And", is_named, is_own);
                let found = this.add_return(event.expr);
                let test = this.standard_item("Branch", vec![condition]).named(format!("if {name}"));
                next = this.add(test.linked_to("True", found).linked_to("False", next));
            }
            next
        });
        self.note_difference("only the events and functions that were copied can be found by name");
        let object = self.coerce(object, &any);
        self.invoke(&routine, vec![object, name])
    }

    /// A delegate for the event or function `name` of `object`. `None` if there is none, or it cannot be a delegate.
    fn delegate(&mut self, object: Typed, name: &str) -> Option<Typed> {
        let routine =
            self.program.routine(object.ty.class()?, name).filter(|routine| routine.kind != RoutineKind::Macro)?;
        if !routine.outputs.is_empty() || routine.inputs.values().any(|input| input.by_ref) {
            return None;
        }
        let item = if object.expr == Expr::this() {
            Item::new(format!("CreateEvent {}", routine.name), Notation::Pure)
        } else {
            let kind = format!("CreateEvent {}.{}", self.program.schema.spell(&object.ty), routine.name);
            Item::new(kind, Notation::Pure).with("Target", object.expr)
        };
        let item = self.add(item.named(format!("{} event", routine.name)));
        Some(Expr::output(item, "Delegate").typed(routine.delegate()))
    }
}

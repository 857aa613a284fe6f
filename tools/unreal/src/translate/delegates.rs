//! Dispatchers, and the delegates that are bound to them or to timers.

use super::calls::Request;
use super::values::keyed;
use super::{Done, Translator};
use crate::declare::{Kind, Param, Params, Routine};
use crate::draft::{Expr, Form, Item, Typed};
use crate::types::Ty;

impl Translator<'_, '_> {
    /// `keyword` is bpvm's for what the node does.
    pub(super) fn dispatcher_node(&mut self, keyword: &str) -> Done {
        let node = self.node();
        let member = node.member("DelegateReference");
        let class = node.declarer(&member).unwrap_or(self.own_class());
        let own = member.is_of_self.then(|| self.program.dispatcher(self.own_class(), member.name)).flatten();
        let known = own.or_else(|| self.program.dispatcher(class, member.name));
        if known.is_none() && !self.program.schema.classes.is_ours(class) {
            self.call_extern(Request {
                class,
                name: &format!("{keyword} {}", member.name),
                has_target: true,
                inputs: None,
            });
            return Some(());
        }
        let event = node.input("Delegate").filter(|_| keyword != "Call").map(|pin| self.input(pin));
        let dispatcher = known.unwrap_or_else(|| {
            let types = if let Some(Typed { ty: Ty::Delegate(types), .. }) = &event { &types[..] } else { &[] };
            let inputs = types.iter().enumerate().map(|(at, ty)| Param::new(format!("Value{}", at + 1), ty.clone()));
            self.program.add_dispatcher(class, member.name, keyed(inputs))
        });
        let target = self.target(&dispatcher.owner, true).expr;
        let mut routine = (*dispatcher).clone();
        routine.inputs.retain(|_, _| keyword == "Call");
        let mut item = self.place_call(&routine, format!("{keyword} {}", routine.name), Some(target));
        if let Some(event) = event {
            item.inputs.insert(0, ("Event".to_owned(), self.fit(event, &dispatcher.delegate())));
        }
        self.step(item.named(format!("{keyword} {}", routine.name)));
        Some(())
    }

    pub(super) fn create_delegate(&mut self) -> Done {
        let node = self.node();
        let (name, pin) = (node.object.text("SelectedFunctionName"), node.side(true).next()?.0);
        let object = node.input("self").filter(|&pin| node.is_linked(pin)).map_or(self.this(), |pin| self.input(pin));
        let delegate = self.delegate(object, name).unwrap_or_else(|| {
            self.differs(format!("`{name}` was not copied, so the delegate is `None`"));
            Expr::none().typed(Ty::Delegate(Vec::new()))
        });
        self.give(pin, delegate);
        Some(())
    }

    /// The event that a timer's node names by an object and a string.
    pub(super) fn timer_event(&mut self) -> Option<Typed> {
        let (node, plain) = (self.node(), Ty::Delegate(Vec::new()));
        let object = node.input("Object").filter(|&pin| node.is_linked(pin)).map_or(self.this(), |pin| self.input(pin));
        node.input("Object").into_iter().for_each(|pin| self.ignore(pin));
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
        self.differs(format!("`{name}` was not copied, so the timer's event `{}` has no body", event.name));
        let item =
            self.add(Item::new(format!("CreateEvent {}", event.name), Form::Pure).named(format!("{name} event")));
        Some(Expr::output(item, "Delegate").typed(plain))
    }

    /// Looks for the name, as the graph runs, among the blueprints' events and functions that have no parameters.
    fn event_named(&mut self, object: Typed, name: Expr) -> Typed {
        let any = Ty::object("Object");
        let inputs = [Param::new("Object", any.clone()), Param::new("FunctionName", Ty::String)];
        let signature = Routine { name: "EventNamed".to_owned(), ..Routine::pure(inputs, Ty::Delegate(Vec::new())) };
        let routine = self.helper(signature, |this| {
            let classes = this.program.schema.classes;
            let is_plain = |routine: &Routine| routine.inputs.is_empty() && routine.outputs.is_empty();
            let known =
                this.program.routines.iter().filter(|((class, _), own)| classes.is_ours(class) && is_plain(own));
            let known: Vec<(String, String)> = known.map(|(key, _)| key.clone()).collect();
            let mut next = this.returning(Expr::none());
            for (class, name) in known.into_iter().rev() {
                let object = this.downcast(Expr::atom("Object"), &class);
                let Some(event) = this.delegate(object.clone().typed(Ty::object(&class)), &name) else { continue };
                let is_named = this.call("EqualIgnoreCase", [Expr::atom("FunctionName"), Expr::Text(name.clone())]);
                let is_own = this.call("IsValid", [object]);
                let (condition, found) = (this.binary("And", is_named, is_own), this.returning(event.expr));
                let test = this.standard_item("Branch", vec![condition]).named(format!("if {name}"));
                next = this.add(test.leading("True", found).leading("False", next));
            }
            next
        });
        self.differs("only the events and functions that were copied can be found by name");
        let object = self.fit(object, &any);
        self.invoke(&routine, vec![object, name])
    }

    fn delegate(&mut self, object: Typed, name: &str) -> Option<Typed> {
        let routine = self.program.routine(object.ty.class()?, name).filter(|routine| routine.kind != Kind::Macro)?;
        let item = match object.expr == Expr::this() {
            _ if !routine.outputs.is_empty() || routine.inputs.values().any(|input| input.by_ref) => return None,
            true => Item::new(format!("CreateEvent {}", routine.name), Form::Pure),
            false => {
                let kind = format!("CreateEvent {}.{}", self.program.schema.spell(&object.ty), routine.name);
                Item::new(kind, Form::Pure).with("Target", object.expr)
            }
        };
        let item = self.add(item.named(format!("{} event", routine.name)));
        Some(Expr::output(item, "Delegate").typed(routine.delegate()))
    }
}

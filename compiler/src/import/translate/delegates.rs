//! Dispatchers, and the delegates that are bound to them or to timers.

use super::calls::Request;
use super::values::keyed;
use super::{Done, Translator};
use crate::import::declare::{Kind, Param};
use crate::import::draft::{Expr, Form, Item, Typed};
use crate::import::types::Ty;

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

    /// The event that a timer's node names by an object and a constant.
    pub(super) fn timer_event(&mut self) -> Option<Typed> {
        let node = self.node();
        let object = node.input("Object").filter(|&pin| node.is_linked(pin)).map_or(self.this(), |pin| self.input(pin));
        node.input("Object").into_iter().for_each(|pin| self.ignore(pin));
        let Expr::Text(name) = self.read("FunctionName", &Ty::String)? else {
            self.differs("the function's name is not constant, so the timer is left to the host");
            return None;
        };
        let event = self.delegate(object, &name).filter(|event| event.ty == Ty::Delegate(Vec::new()));
        if event.is_none() {
            self.differs(format!(
                "no event or function `{name}` without parameters was copied, so the timer is left to the host"
            ));
        }
        event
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

//! Nodes that steer a chain, other than switches and macros.

use super::{Done, Translator};
use crate::draft::{Expr, Form, Goal, Item};
use crate::types::Ty;

impl Translator<'_, '_> {
    pub(super) fn branch(&mut self) -> Done {
        let (condition, node) = (self.read("Condition", &Ty::Bool)?, self.node());
        let item = self.add(self.standard_item("Branch", vec![condition]));
        self.begin(item);
        self.leave(item, "True", node.output("then")?);
        self.leave(item, "False", node.output("else")?);
        Some(())
    }

    pub(super) fn sequence(&mut self) -> Done {
        let (node, item) = (self.node(), self.add(Item::standard("Sequence", Form::Impure)));
        self.begin(item);
        for (at, (pin, _)) in node.exec(true).filter(|&(pin, _)| node.is_linked(pin)).enumerate() {
            self.leave(item, &format!("Then{at}"), pin);
        }
        Some(())
    }

    pub(super) fn multi_gate(&mut self) -> Done {
        let node = self.node();
        let item = self.place_standard("MultiGate")?;
        node.exec(true).enumerate().for_each(|(at, (pin, _))| self.leave_if_new(item, &format!("Out{at}"), pin));
        // The highest output that is linked says how many there are.
        if let Some((last, _)) = node.exec(true).enumerate().last().filter(|&(_, (pin, _))| !node.is_linked(pin)) {
            let nothing = self.nothing();
            self.chain(item, &format!("Out{last}"), nothing);
        }
        Some(())
    }

    /// An item for a link that must be there, and has nothing to do.
    pub(super) fn nothing(&mut self) -> usize {
        self.add(Item::standard("Sequence", Form::Impure).named("nothing"))
    }

    pub(super) fn leave_if_new(&mut self, item: usize, name: &str, pin: usize) {
        if !self.pins.used.contains(&pin) {
            self.leave(item, name, pin);
        }
    }

    /// The first pulse on any input gets through, to the output of that letter.
    pub(super) fn do_once_multi_input(&mut self) -> Done {
        let node = self.node();
        let done = self.local(&format!("\n{}", self.current), "IsDone", &Ty::Bool).name;
        for (pin, own) in node.exec(false).filter(|&(pin, _)| node.is_linked(pin)) {
            let is_reset = own.name.starts_with("Reset");
            let set = self.add(Item::impure(format!("Set {done}")).with("Value", Expr::Bool(!is_reset)));
            self.leave(set, "Then", node.output(&own.name.replace("In", "Out"))?);
            let test = || self.standard_item("Branch", vec![Expr::atom(&done)]).leading("False", set);
            let first = (!is_reset).then(test).map_or(set, |test| self.add(test));
            self.enter(pin, Goal::first(first));
        }
        Some(())
    }

    /// A loop over a set, or over the keys of a map.
    pub(super) fn for_each_member(&mut self) -> Done {
        let node = self.node();
        let container = node.inputs().next()?.0;
        let whole = self.read_place(container);
        let (list, ty, pin) = match &whole.ty {
            Ty::Map(key, _) => ("MapKeys", key, node.output("KeyPin")?),
            Ty::Set(item) => ("SetToArray", item, node.output("ValuePin")?),
            _ => return None,
        };
        let stop = node.exec(false).nth(1).map(|(pin, _)| pin).filter(|&pin| node.is_linked(pin));
        let list = self.add(self.standard_item(list, vec![whole.expr.clone()]));
        let members = Expr::output(list, &self.items[list].first_output.0);
        let kind = if stop.is_some() { "ForEachLoopWithBreak" } else { "ForEachLoop" };
        let item = self.add(self.standard_item(kind, vec![members]));
        self.begin(list);
        self.chain(list, "Then", item);
        stop.into_iter().for_each(|pin| self.enter(pin, Goal(item, "Break".to_owned())));
        self.leave(item, "LoopBody", node.output("then")?);
        self.leave(item, "Completed", node.output("CompletedPin")?);
        let member = Expr::output(item, "ArrayElement");
        if let (Ty::Map(_, held), Some(pin)) = (&whole.ty, node.output("ValuePin").filter(|&pin| node.is_linked(pin))) {
            let find = if self.ignores_case(container) { "MapFindIgnoreCase" } else { "MapFind" };
            let value = self.call(find, [whole.expr, member.clone()]);
            self.give(pin, value.typed((**held).clone()));
        }
        self.give(pin, member.typed((**ty).clone()));
        Some(())
    }

    pub(super) fn for_each_variant(&mut self) -> Done {
        let node = self.node();
        let (pin, own) = node.outputs().next()?;
        self.program.schema.enumeration(&own.ty)?;
        self.note_order(&own.ty);
        node.input("SkipHidden").into_iter().for_each(|pin| self.ignore(pin));
        let variants = self.variants(&own.ty);
        let item = self.add(self.standard_item("ForEachLoop", vec![variants]));
        self.begin(item);
        self.leave(item, "LoopBody", node.output("LoopBody")?);
        self.leave(item, "Completed", node.output("then")?);
        self.give(pin, Expr::output(item, "ArrayElement").typed(own.ty.clone()));
        Some(())
    }
}

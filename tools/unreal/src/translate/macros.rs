//! Placed macros: Unreal's standard ones, the blueprints' own, and collapsed graphs.

use super::calls::Request;
use super::{Done, Translator};
use crate::draft::{Expr, Form, Goal, Item};
use crate::standard::data;
use crate::types::Ty;
use crate::unreal::{Pin, bare_path, last_name};
use bpvm_compiler::help::PinHelp;
use bpvm_compiler::names::loosely_equal;

/// Standard macros that have the same names and meanings here.
const SAME: &str =
    "ForLoop ForLoopWithBreak ForEachLoop ForEachLoopWithBreak ReverseForEachLoop WhileLoop DoOnce FlipFlop Gate";

impl Translator<'_, '_> {
    pub(super) fn macro_instance(&mut self) -> Done {
        let node = self.node();
        let paths = [node.object.get("MacroGraphReference").get("MacroGraph").text(), node.object.text("MacroGraph")];
        let path = bare_path(paths.into_iter().find(|path| !path.is_empty()).unwrap_or_default());
        let (library, name) = path.rsplit_once(':').map_or(("", path), |(library, name)| (last_name(library), name));
        let name = node.body.as_deref().unwrap_or(name);
        if library == "StandardMacros" && self.standard_macro(name).is_some() {
            return Some(());
        }
        let is_here = library.is_empty() || self.program.schema.classes.inherits(&self.asset.name, library);
        let found = self.program.macro_named(if is_here { &self.asset.name } else { library }, name);
        let Some(routine) = found.filter(|routine| is_here || routine.owner.is_empty()) else {
            self.differs(format!("the body of the macro `{name}` is not in the text, so it is an extern"));
            self.call_extern(Request { class: library, name, ..Request::default() });
            return Some(());
        };
        let mut bounds = node.inputs().filter_map(|(_, pin)| {
            let leaves = routine.inputs.get(&pin.key())?.ty.leaves().into_iter().zip(pin.ty.leaves());
            leaves.filter(|(leaf, _)| **leaf == Ty::Wildcard).map(|(_, bound)| bound).next()
        });
        let bound = bounds.next();
        if bound.is_some_and(|first| bounds.any(|other| !self.program.schema.classes.fits(other, first))) {
            self.differs(format!("the wildcards of the macro `{name}` stand for several types, so it is an extern"));
            self.call_extern(Request { class: library, name, ..Request::default() });
            return Some(());
        }
        let item = self.place_call(&routine, routine.name.clone(), None);
        let item = self.add(item);
        self.finish_call(&routine, item, bound.unwrap_or(&Ty::Int));
        Some(())
    }

    fn standard_macro(&mut self, name: &str) -> Done {
        let own = match name {
            "IsValid" => "IfValid",
            "Do N" | "DoN" => "DoN",
            "IncrementInt" | "IncrementFloat" => "Increment",
            "DecrementInt" | "DecrementFloat" => "Decrement",
            "CompareInt" | "CompareFloat" => return self.compare(),
            "NegateInt" | "NegateFloat" => return self.negate(),
            _ => SAME.split(' ').find(|&same| same == name)?,
        };
        self.place_standard(own).map(drop)
    }

    /// Places a standard node whose pins have the names that Unreal's have, or nearly.
    pub(super) fn place_standard(&mut self, name: &str) -> Option<usize> {
        let (node, help) = (self.node(), self.standard.get(name)?);
        let find = |pins: &[PinHelp], pin: &Pin| {
            let is_named = |own: &PinHelp| {
                [&*pin.name, pin.name.trim_start_matches('b')].iter().any(|name| loosely_equal(name, &own.name))
            };
            pins.iter().position(|own| is_named(own) && (own.ty == "Exec") == pin.is_exec())
        };
        let is_place = |input: &PinHelp| input.by_ref || input.ty.contains("Wildcard");
        let is_given = |at: usize| node.inputs().any(|(_, own)| find(&help.inputs, own) == Some(at));
        if help.inputs.iter().enumerate().any(|(at, input)| is_place(input) && !is_given(at)) {
            return None;
        }
        let (mut item, mut generic) = (Item::standard(name, Form::Impure), None);
        for (pin, own) in node.inputs() {
            let Some(input) = find(&help.inputs, own).map(|at| &help.inputs[at]) else { continue };
            let expr = if is_place(input) {
                let place = self.read_place(pin);
                generic = Some(place.ty);
                place.expr
            } else {
                let value = self.input(pin);
                self.fit(value, &own.ty)
            };
            item = item.with(&input.name, expr);
        }
        let item = self.add(item);
        for (pin, own) in node.exec(false) {
            let name = find(&help.inputs, own).filter(|&at| at > 0).map(|at| help.inputs[at].name.clone());
            self.enter(pin, Goal(item, name.unwrap_or_default()));
        }
        let has_one_exit = help.outputs.len() - data(&help.outputs).len() == 1;
        for (pin, own) in node.side(true) {
            match (find(&help.outputs, own).map(|at| &help.outputs[at]), &generic) {
                _ if own.is_exec() && has_one_exit => self.leave(item, "Then", pin),
                (Some(exit), _) if own.is_exec() => self.leave(item, &exit.name, pin),
                (Some(output), Some(ty)) if output.ty != "Int" => {
                    self.give(pin, Expr::output(item, &output.name).typed(ty.item().clone()))
                }
                (Some(output), _) => self.give(pin, Expr::output(item, &output.name).typed(own.ty.clone())),
                (None, _) => {}
            }
        }
        Some(item)
    }

    fn compare(&mut self) -> Done {
        let node = self.node();
        let [a, b] = [node.input("Input")?, node.input("Compare With")?].map(|pin| self.read_exactly(pin));
        let [greater, equal, less] = [">", "==", "<"].map(|name| node.output(name));
        let [above, at] = ["Greater", "Equal"].map(|operator| {
            let condition = self.binary(operator, a.clone(), b.clone());
            self.add(self.standard_item("Branch", vec![condition]).named(format!("if {operator}")))
        });
        self.begin(above);
        self.chain(above, "False", at);
        for (item, name, pin) in [(above, "True", greater), (at, "True", equal), (at, "False", less)] {
            pin.into_iter().for_each(|pin| self.leave(item, name, pin));
        }
        Some(())
    }

    fn negate(&mut self) -> Done {
        let place = self.read_place(self.node().input("Value")?);
        let negated = self.result(Item::standard("Negate", Form::Prefix("-")).with("A", place.expr.clone()));
        self.step(self.standard_item("Assign", vec![place.expr.clone(), negated]).named("negate"));
        self.give_first(place);
        Some(())
    }
}

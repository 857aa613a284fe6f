//! Instances of macros: Unreal's standard ones, the blueprints' own, and collapsed graphs.

use super::externs::ExternRequest;
use super::translator::{GraphTranslator, Translated};
use crate::draft::{ExecTarget, Expr, Item, Notation};
use crate::standard::data_pins;
use crate::t3d::{Pin, bare_path, last_name};
use crate::types::Ty;
use bpvm_compiler::help::PinHelp;
use bpvm_compiler::names::loosely_equal;

/// Standard macros that have the same names and meanings here.
const SAME_NAMED_MACROS: &str =
    "ForLoop ForLoopWithBreak ForEachLoop ForEachLoopWithBreak ReverseForEachLoop WhileLoop DoOnce FlipFlop Gate";

impl GraphTranslator<'_, '_> {
    pub(super) fn macro_instance(&mut self) -> Translated {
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
            self.note_difference(format!("the body of the macro `{name}` is not in the text, so it is an extern"));
            self.call_extern(ExternRequest { class: library, name, ..ExternRequest::default() });
            return Some(());
        };
        let mut bounds = node.inputs().filter_map(|(_, pin)| {
            let leaves = routine.inputs.get(&pin.key())?.ty.leaves().into_iter().zip(pin.ty.leaves());
            leaves.filter(|(leaf, _)| **leaf == Ty::Wildcard).map(|(_, bound)| bound).next()
        });
        let bound = bounds.next();
        if bound.is_some_and(|first| bounds.any(|other| !self.program.schema.classes.is_assignable(other, first))) {
            self.note_difference(format!(
                "the wildcards of the macro `{name}` stand for several types, so it is an extern"
            ));
            self.call_extern(ExternRequest { class: library, name, ..ExternRequest::default() });
            return Some(());
        }
        let item = self.call_item(&routine, routine.name.clone(), None);
        let item = self.add(item);
        self.finish_call(&routine, item, bound.unwrap_or(&Ty::Int));
        Some(())
    }

    fn standard_macro(&mut self, name: &str) -> Translated {
        let standard_name = match name {
            "IsValid" => "IfValid",
            "Do N" | "DoN" => "DoN",
            "IncrementInt" | "IncrementFloat" => "Increment",
            "DecrementInt" | "DecrementFloat" => "Decrement",
            "CompareInt" | "CompareFloat" => return self.compare(),
            "NegateInt" | "NegateFloat" => return self.negate(),
            _ => SAME_NAMED_MACROS.split(' ').find(|&same| same == name)?,
        };
        self.add_matching_standard(standard_name)?;
        Some(())
    }

    /// Adds the standard node `name`, matching its pins to the current node's by their names. Returns its index.
    pub(super) fn add_matching_standard(&mut self, name: &str) -> Option<usize> {
        let node = self.node();
        let help = self.standard.get(name)?;
        let find = |pins: &[PinHelp], pin: &Pin| {
            let names = [&*pin.name, pin.name.trim_start_matches('b')];
            let is_named = |candidate: &PinHelp| names.iter().any(|name| loosely_equal(name, &candidate.name));
            pins.iter().position(|candidate| is_named(candidate) && (candidate.ty == "Exec") == pin.is_exec())
        };
        let is_place = |input: &PinHelp| input.by_ref || input.ty.contains("Wildcard");
        let is_given = |at: usize| node.inputs().any(|(_, pin_info)| find(&help.inputs, pin_info) == Some(at));
        if help.inputs.iter().enumerate().any(|(at, input)| is_place(input) && !is_given(at)) {
            return None;
        }
        let mut item = Item::standard(name, Notation::Impure);
        let mut generic = None;
        for (pin, pin_info) in node.inputs() {
            let Some(input) = find(&help.inputs, pin_info).map(|at| &help.inputs[at]) else { continue };
            let expr = if is_place(input) {
                let place = self.read_place(pin);
                generic = Some(place.ty);
                place.expr
            } else {
                let value = self.input(pin);
                self.coerce(value, &pin_info.ty)
            };
            item = item.with(&input.name, expr);
        }
        let item = self.add(item);
        for (pin, pin_info) in node.exec(false) {
            let name = find(&help.inputs, pin_info).filter(|&at| at > 0).map(|at| help.inputs[at].name.clone());
            self.map_exec_input(pin, ExecTarget { item, pin: name.unwrap_or_default() });
        }
        let has_one_exit = help.outputs.len() - data_pins(&help.outputs).len() == 1;
        for (pin, pin_info) in node.side(true) {
            match (find(&help.outputs, pin_info).map(|at| &help.outputs[at]), &generic) {
                _ if pin_info.is_exec() && has_one_exit => self.map_exec_output(item, "Then", pin),
                (Some(exit), _) if pin_info.is_exec() => self.map_exec_output(item, &exit.name, pin),
                (Some(output), Some(ty)) if output.ty != "Int" => {
                    self.set_output(pin, Expr::output(item, &output.name).typed(ty.element().clone()))
                }
                (Some(output), _) => self.set_output(pin, Expr::output(item, &output.name).typed(pin_info.ty.clone())),
                (None, _) => {}
            }
        }
        Some(item)
    }

    fn compare(&mut self) -> Translated {
        let node = self.node();
        let [a, b] = [node.input("Input")?, node.input("Compare With")?].map(|pin| self.read_exactly(pin));
        let [greater, equal, less] = [">", "==", "<"].map(|name| node.output(name));
        let [above, at] = ["Greater", "Equal"].map(|operator| {
            let condition = self.binary(operator, a.clone(), b.clone());
            self.add(self.standard_item("Branch", vec![condition]).named(format!("if {operator}")))
        });
        self.map_first_exec_input(above);
        self.link_items(above, "False", at);
        for (item, name, pin) in [(above, "True", greater), (at, "True", equal), (at, "False", less)] {
            if let Some(pin) = pin {
                self.map_exec_output(item, name, pin);
            }
        }
        Some(())
    }

    fn negate(&mut self) -> Translated {
        let place = self.read_place(self.node().input("Value")?);
        let negated = self.add_value(Item::standard("Negate", Notation::Prefix("-")).with("A", place.expr.clone()));
        self.add_step(self.standard_item("Assign", vec![place.expr.clone(), negated]).named("negate"));
        self.set_first_output(place);
        Some(())
    }
}

//! Nodes that steer a chain, other than switches and macros.

use super::translator::{GraphTranslator, Translated};
use crate::draft::{ExecTarget, Expr, Item, Notation};
use crate::types::Ty;

impl GraphTranslator<'_, '_> {
    pub(super) fn branch(&mut self) -> Translated {
        let condition = self.read("Condition", &Ty::Bool)?;
        let node = self.node();
        let item = self.add(self.standard_item("Branch", vec![condition]));
        self.map_first_exec_input(item);
        self.map_exec_output(item, "True", node.output("then")?);
        self.map_exec_output(item, "False", node.output("else")?);
        Some(())
    }

    pub(super) fn sequence(&mut self) -> Translated {
        let node = self.node();
        let item = self.add(Item::standard("Sequence", Notation::Impure));
        self.map_first_exec_input(item);
        for (at, (pin, _)) in node.exec(true).filter(|&(pin, _)| node.is_linked(pin)).enumerate() {
            self.map_exec_output(item, &format!("Then{at}"), pin);
        }
        Some(())
    }

    pub(super) fn multi_gate(&mut self) -> Translated {
        let node = self.node();
        let item = self.add_matching_standard("MultiGate")?;
        for (at, (pin, _)) in node.exec(true).enumerate() {
            self.map_unused_exec_output(item, &format!("Out{at}"), pin);
        }
        // bpvm counts the outputs up to the highest that is linked, so the last must have a link.
        if let Some((last, _)) = node.exec(true).enumerate().last().filter(|&(_, (pin, _))| !node.is_linked(pin)) {
            let nothing = self.add_no_op();
            self.link_items(item, &format!("Out{last}"), nothing);
        }
        Some(())
    }

    /// Adds an item that does nothing, as the target of a link that must exist.
    pub(super) fn add_no_op(&mut self) -> usize {
        self.add(Item::standard("Sequence", Notation::Impure).named("nothing"))
    }

    pub(super) fn map_unused_exec_output(&mut self, item: usize, name: &str, pin: usize) {
        if !self.pins.used.contains(&pin) {
            self.map_exec_output(item, name, pin);
        }
    }

    /// Only the first input to fire gets through, to its matching output, until the node is reset.
    pub(super) fn do_once_multi_input(&mut self) -> Translated {
        let node = self.node();
        let done = self.local(&format!("\n{}", self.current), "IsDone", &Ty::Bool).name;
        for (pin, pin_info) in node.exec(false).filter(|&(pin, _)| node.is_linked(pin)) {
            let is_reset = pin_info.name.starts_with("Reset");
            let set = self.add(Item::impure(format!("Set {done}")).with("Value", Expr::Bool(!is_reset)));
            self.map_exec_output(set, "Then", node.output(&pin_info.name.replace("In", "Out"))?);
            let first = if is_reset {
                set
            } else {
                self.add(self.standard_item("Branch", vec![Expr::atom(&done)]).linked_to("False", set))
            };
            self.map_exec_input(pin, ExecTarget::first(first));
        }
        Some(())
    }

    /// A loop over a set or a map.
    pub(super) fn for_each_member(&mut self) -> Translated {
        let node = self.node();
        let whole = self.read_place(node.inputs().next()?.0);
        let (kind, outputs) = match &whole.ty {
            Ty::Map(key, value) => ("MapForEach", vec![("KeyPin", "Key", key), ("ValuePin", "Value", value)]),
            Ty::Set(item) => ("SetForEach", vec![("ValuePin", "Item", item)]),
            _ => return None,
        };
        let item = self.add(self.standard_item(kind, vec![whole.expr]));
        self.map_first_exec_input(item);
        if let Some((pin, _)) = node.exec(false).nth(1) {
            self.map_exec_input(pin, ExecTarget { item, pin: "Break".to_owned() });
        }
        self.map_exec_output(item, "LoopBody", node.output("then")?);
        self.map_exec_output(item, "Completed", node.output("CompletedPin")?);
        for (pin, name, ty) in outputs {
            self.set_output(node.output(pin)?, Expr::output(item, name).typed((**ty).clone()));
        }
        Some(())
    }

    pub(super) fn for_each_variant(&mut self) -> Translated {
        let node = self.node();
        let (pin, pin_info) = node.outputs().next()?;
        self.program.schema.enumeration(&pin_info.ty)?;
        self.note_order(&pin_info.ty);
        if let Some(pin) = node.input("SkipHidden") {
            self.ignore(pin);
        }
        let first = self.program.schema.constant(&pin_info.ty, "0")?;
        let item = self.add(self.standard_item("ForEachEnumValue", vec![first.expr]));
        self.map_first_exec_input(item);
        self.map_exec_output(item, "LoopBody", node.output("LoopBody")?);
        self.map_exec_output(item, "Completed", node.output("then")?);
        self.set_output(pin, Expr::output(item, "EnumValue").typed(pin_info.ty.clone()));
        Some(())
    }
}

//! The nodes where a function or macro starts and ends.

use super::translator::{GraphTranslator, Translated};
use crate::declare::{Param, RoutineKind};
use crate::draft::{ExecTarget, Expr, Item, Notation};
use crate::naming::Namer;
use crate::t3d::GraphKind;
use crate::types::Ty;

impl GraphTranslator<'_, '_> {
    pub(super) fn declare_locals(&mut self) {
        let Some(routine) = self.routine.clone() else { return };
        self.local_names = Namer::of(routine.inputs.values().map(|input| &input.name));
        let origin = self.graph.entry().map_or(&self.asset.origin, |entry| &entry.object.origin);
        for local in &self.graph.locals {
            let param = self.program.initialised(local, origin, self.notes);
            let name = self.local_names.claim_variable(&param.name);
            self.locals.insert(local.name.to_lowercase(), Param { name, ..param });
        }
    }

    /// Translates a function's entry or result node, or a macro's tunnel.
    pub(super) fn entry_or_exit(&mut self) -> Translated {
        match (self.graph.kind, self.node().is_entry()) {
            // A paste from inside a collapsed graph brings its tunnels along, which lead nowhere.
            (GraphKind::Events, _) => Some(()),
            (_, true) if self.entry_item.is_some() => Some(()),
            (_, true) => self.entry_node(),
            (_, false) => self.exit_node(),
        }
    }

    fn entry_node(&mut self) -> Translated {
        let node = self.node();
        let routine = self.routine.clone()?;
        let item =
            self.add(Item::new(if routine.kind == RoutineKind::Macro { "Inputs" } else { "Entry" }, Notation::Start));
        self.entry_item = Some(item);
        for (pin, pin_info) in node.exec(true) {
            self.map_exec_output(item, routine.inputs.get(&pin_info.key()).map_or("Then", |exec| &exec.name), pin);
        }
        for (at, (pin, pin_info)) in node.outputs().enumerate() {
            if let Some(param) = routine.inputs.get(&pin_info.key()).or_else(|| routine.inputs.values().nth(at)) {
                self.set_output(pin, Expr::atom(&param.name).typed(param.ty.clone()));
            }
        }
        Some(())
    }

    fn exit_node(&mut self) -> Translated {
        let node = self.node();
        let routine = self.routine.clone()?;
        let is_macro = routine.kind == RoutineKind::Macro;
        if is_macro && self.exit_item.is_some() {
            return Some(());
        }
        let mut item = Item::impure(if is_macro { "Outputs" } else { "Return" });
        for (pin, pin_info) in node.inputs() {
            if let Some(param) = routine.outputs.get(&pin_info.key()) {
                let value = self.input(pin);
                item = item.with(&param.name, self.coerce(value, &param.ty));
            }
        }
        let item = self.add(item);
        self.exit_item = Some(item);
        for (pin, pin_info) in node.exec(false) {
            let exec = routine.outputs.get(&pin_info.key()).filter(|exec| exec.ty == Ty::Exec);
            self.map_exec_input(pin, ExecTarget { item, pin: exec.map(|exec| exec.name.clone()).unwrap_or_default() });
        }
        Some(())
    }

    /// Adds the entry and exit items that are missing when a paste holds only part of a function or macro. An event
    /// graph gets its construction event instead.
    pub(super) fn add_missing_ends(&mut self) {
        let names: &[&str] = match self.graph.kind {
            GraphKind::Macro => &["Inputs", "Outputs"],
            GraphKind::Function => &["Entry"],
            _ => return self.add_construction_event(),
        };
        for (name, item) in names.iter().zip([self.entry_item, self.exit_item]) {
            if item.is_none() {
                self.items.push(Item::new(*name, Notation::Start));
            }
        }
    }
}

//! The nodes where a function or macro starts and ends.

use super::{Done, Translator};
use crate::declare::{Kind, Param};
use crate::draft::{Expr, Form, Goal, Item};
use crate::naming::Namer;
use crate::types::Ty;
use crate::unreal::GraphKind;

impl Translator<'_, '_> {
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

    pub(super) fn end(&mut self) -> Done {
        match (self.graph.kind, self.node().is_entry()) {
            // A paste from inside a collapsed graph brings its tunnels along, which lead nowhere.
            (GraphKind::Events, _) => Some(()),
            (_, true) if self.ends[0].is_some() => Some(()),
            (_, true) => self.start(),
            (_, false) => self.finish(),
        }
    }

    fn start(&mut self) -> Done {
        let (node, routine) = (self.node(), self.routine.clone()?);
        let item = self.add(Item::new(if routine.kind == Kind::Macro { "Inputs" } else { "Entry" }, Form::Start));
        self.ends[0] = Some(item);
        for (pin, own) in node.exec(true) {
            self.leave(item, routine.inputs.get(&own.key()).map_or("Then", |exec| &exec.name), pin);
        }
        for (at, (pin, own)) in node.outputs().enumerate() {
            if let Some(param) = routine.inputs.get(&own.key()).or_else(|| routine.inputs.values().nth(at)) {
                self.give(pin, Expr::atom(&param.name).typed(param.ty.clone()));
            }
        }
        Some(())
    }

    fn finish(&mut self) -> Done {
        let (node, routine) = (self.node(), self.routine.clone()?);
        let is_macro = routine.kind == Kind::Macro;
        if is_macro && self.ends[1].is_some() {
            return Some(());
        }
        let mut item = Item::impure(if is_macro { "Outputs" } else { "Return" });
        for (pin, own) in node.inputs() {
            if let Some(param) = routine.outputs.get(&own.key()) {
                let value = self.input(pin);
                item = item.with(&param.name, self.fit(value, &param.ty));
            }
        }
        let item = self.add(item);
        self.ends[1] = Some(item);
        for (pin, own) in node.exec(false) {
            let exec = routine.outputs.get(&own.key()).filter(|exec| exec.ty == Ty::Exec);
            self.enter(pin, Goal(item, exec.map(|exec| exec.name.clone()).unwrap_or_default()));
        }
        Some(())
    }

    /// A paste may hold only a part of a function or macro.
    pub(super) fn add_missing_ends(&mut self) {
        let names: &[&str] = match self.graph.kind {
            GraphKind::Macro => &["Inputs", "Outputs"],
            GraphKind::Function => &["Entry"],
            _ => return self.add_construction_event(),
        };
        let missing = names.iter().zip(self.ends).filter(|(_, item)| item.is_none());
        self.items.extend(missing.map(|(name, _)| Item::new(*name, Form::Start)));
    }
}

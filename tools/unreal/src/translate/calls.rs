//! Calls of the blueprints' own functions and events, and the choice between those, the `kismet` table and an extern.

use super::externs::ExternRequest;
use super::translator::{GraphTranslator, Translated};
use crate::declare::{Routine, RoutineKind};
use crate::draft::{ExecTarget, Expr, Item, Notation, Typed};
use crate::kismet;
use crate::naming::folded;
use crate::t3d::{COMPONENT, Pin};
use crate::types::Ty;

impl GraphTranslator<'_, '_> {
    pub(super) fn call_function(&mut self) -> Translated {
        let node = self.node();
        let member = node.member("FunctionReference");
        let class = node.declarer(&member).unwrap_or(&self.asset.name);
        let own = if member.is_of_self { self.program.routine(&self.asset.name, member.name) } else { None };
        if let Some(routine) = own.or_else(|| self.program.routine(class, member.name)) {
            return self.call_own(&routine);
        }
        let start = self.items.len();
        if self.standard_call(class, member.name).is_none() {
            self.items.truncate(start);
            self.pins = Default::default();
            if self.program.schema.classes.is_blueprint(class) {
                self.note_difference(format!("`{}` was not copied, so it is an extern", member.name));
            }
            self.call_extern(ExternRequest { class, name: member.name, has_target: !node.is_static() });
        }
        Some(())
    }

    /// Translates a call of a function of the engine's, if bpvm has the like.
    pub(super) fn standard_call(&mut self, class: &str, name: &str) -> Translated {
        let classes = self.program.schema.classes;
        if let Some((timeline, call)) = self.program.timeline_call(self.asset, self.graph, self.node()) {
            self.control_timeline(timeline, call)
        } else if class == "DataTableFunctionLibrary" {
            self.data_table_call(name)
        } else if name == "GetOwner" && classes.inherits(class, COMPONENT) {
            let target = self.target(COMPONENT, false).expr;
            let notation = if target == Expr::none() { Notation::Pure } else { Notation::Method(name.to_owned()) };
            let owner = self.add_value(Item::new("Component.GetOwner", notation).with("Target", target).named(name));
            self.set_first_output(owner.typed(Ty::object("Actor")))
        } else {
            let declarer = classes.ancestry(class).find(|class| kismet::find(class, name).next().is_some())?;
            self.library_call(declarer, name)
        }
    }

    pub(super) fn call_parent(&mut self) -> Translated {
        let member = self.node().member("FunctionReference");
        let parent = self.program.schema.classes.parent(self.own_class())?;
        let is_inherited = |routine: &std::rc::Rc<Routine>| routine.owner != self.asset.name;
        let own = || self.program.routine(self.own_class(), member.name).filter(is_inherited);
        let Some(routine) = self.program.routine(parent, member.name).or_else(own) else {
            // The editor puts this call in every child, even if the parent's script is empty.
            let is_known = !member.is_of_blueprint || self.program.schema.classes.is_blueprint(member.class);
            if member.name == "UserConstructionScript" && is_known {
                let item = self.add_no_op();
                let (pin, _) = self.node().exec(true).next()?;
                self.map_first_exec_input(item);
                self.map_exec_output(item, "Then0", pin);
                return Some(());
            }
            let name = format!("Parent{}", member.name.trim_start_matches("Receive"));
            self.call_extern(ExternRequest { class: member.class, name: &name, has_target: true });
            return Some(());
        };
        if member.is_of_blueprint && !self.program.schema.classes.is_blueprint(member.class) {
            self.note_difference(format!("`{}` was not imported, so its body does not run", member.class));
        }
        let item = self.call_item(&routine, format!("Parent {}", routine.name), None);
        let item = self.add(Item {
            notation: if routine.is_pure { Notation::Pure } else { Notation::Impure },
            stem: None,
            ..item
        });
        self.finish_call(&routine, item, &Ty::Wildcard);
        Some(())
    }

    fn call_own(&mut self, routine: &Routine) -> Translated {
        if self.node().is_pure() && !routine.is_pure {
            return None;
        }
        let target =
            if routine.owner.is_empty() { None } else { Some(self.target(&routine.owner, !routine.is_pure).expr) };
        let item = self.call_item(routine, routine.name.clone(), target);
        let item = self.add(item);
        self.finish_call(routine, item, &Ty::Wildcard);
        Some(())
    }

    /// Builds an item that calls `routine`, with the current node's inputs as arguments.
    pub(super) fn call_item(&mut self, routine: &Routine, mut kind: String, mut target: Option<Expr>) -> Item {
        let mut given = Vec::new();
        let mut wildcard = None;
        for (pin, pin_info) in self.node().inputs() {
            let Some((at, _, param)) = routine.inputs.get_full(&pin_info.key()) else { continue };
            let expr = if param.ty.has_wildcard() && wildcard.is_none() {
                wildcard = Some(at);
                self.read_exactly(pin)
            } else {
                let value = self.input(pin);
                if param.by_ref { self.coerce_exact(value, &param.ty) } else { self.coerce(value, &param.ty) }
            };
            given.push((at, expr));
        }
        if let Some(at) = routine.inputs.get_index_of("self")
            && let Some(target) = target.take()
        {
            given.push((at, target));
        }
        given.sort_by_key(|&(at, _)| at);
        given.dedup_by_key(|(at, _)| *at);
        let is_whole = given.iter().enumerate().all(|(position, (at, expr))| position == *at && *expr != Expr::Unset);
        let target = target.filter(|target| *target != Expr::this() || routine.kind == RoutineKind::Message);
        let notation = match &target {
            _ if !routine.is_pure => Notation::Impure,
            _ if !is_whole || matches!(routine.kind, RoutineKind::Macro | RoutineKind::Message) => Notation::Pure,
            Some(target) if *target == Expr::none() => Notation::Pure,
            Some(_) => Notation::Method(routine.name.clone()),
            None => Notation::Call(routine.name.clone()),
        };
        if target.is_some() {
            let (keyword, name) = kind.split_at(kind.rfind(' ').map_or(0, |space| space + 1));
            kind = format!("{keyword}{}.{name}", self.program.schema.class(&routine.owner));
        }
        let mut item = routine.item(kind, notation);
        for (at, expr) in given {
            let param = &routine.inputs[at];
            if routine.is_pure || param.default.is_some() || !self.program.schema.is_zero(&param.ty, &expr) {
                item.inputs.push((param.name.clone(), expr));
            }
        }
        let is_taken = routine.inputs.values().any(|input| folded(&input.name) == "target");
        if let Some(target) = target {
            let pin = if is_taken { "Self" } else { "Target" };
            item.inputs.push((pin.to_owned(), target));
        }
        item
    }

    /// Pairs each data output of the node with the matching result of `item`. Wildcards take the type `wildcard`.
    pub(super) fn call_results(&mut self, routine: &Routine, item: usize, wildcard: &Ty) -> Vec<(usize, Typed)> {
        let filled = |ty: &Ty| ty.map(&|leaf| if *leaf == Ty::Wildcard { wildcard.clone() } else { leaf.clone() });
        let result = |(pin, pin_info): (usize, &Pin)| {
            let param = routine.outputs.get(&pin_info.key())?;
            Some((pin, Expr::output(item, &param.name).typed(filled(&param.ty))))
        };
        self.node().outputs().filter_map(result).collect()
    }

    /// Joins an item that calls `routine` to the node's exec pins and outputs.
    pub(super) fn finish_call(&mut self, routine: &Routine, item: usize, wildcard: &Ty) {
        let node = self.node();
        let results = self.call_results(routine, item, wildcard);
        if routine.is_pure && !node.is_pure() {
            return self.store(results, &routine.name);
        }
        for (pin, value) in results {
            self.set_output(pin, value);
        }
        if routine.kind != RoutineKind::Macro {
            self.map_first_exec_input(item);
            return self.map_first_exec_output(item);
        }
        for (pin, pin_info) in node.exec(false) {
            if let Some((at, _, param)) = routine.inputs.get_full(&pin_info.key()) {
                self.map_exec_input(
                    pin,
                    ExecTarget { item, pin: if at == 0 { String::new() } else { param.name.clone() } },
                );
            }
        }
        for (pin, pin_info) in node.exec(true) {
            if let Some(exit) = routine.outputs.get(&pin_info.key()) {
                self.map_exec_output(item, &exit.name, pin);
            }
        }
    }
}

//! Nodes that need the engine, which become calls of externs.

use super::translator::GraphTranslator;
use crate::declare::{Param, Routine, params};
use crate::draft::{ExecTarget, Expr, Item, Notation};
use crate::naming::folded;
use crate::t3d::{GraphKind, Pin, class_name, last_name};
use crate::types::Ty;

/// Classes of node that are known to do nothing but call the engine.
const ENGINE_NODES: &str = "CreateWidget GetDataTableRow ConvertAsset";

/// Describes the extern that a node needs.
#[derive(Default)]
pub struct ExternRequest<'a> {
    /// The class in which Unreal declares it.
    pub class: &'a str,
    pub name: &'a str,
    /// Whether it is called on an object of that class.
    pub has_target: bool,
}

impl GraphTranslator<'_, '_> {
    /// Translates a node as a call of an extern. This is the fallback for any node that has no other translation.
    pub(super) fn engine_node(&mut self) {
        let node = self.node();
        let text = |key| node.object.text(key);
        let result = node.outputs().next().map(|(_, pin)| pin);
        let (class, name) = match node.class {
            _ if !text("ProxyFactoryFunctionName").is_empty() => {
                (class_name(text("ProxyFactoryClass")), text("ProxyFactoryFunctionName").to_owned())
            }
            "GenericCreateObject" => ("", "ConstructObject".to_owned()),
            "GetNumEnumEntries" => ("", format!("Count {}", last_name(text("Enum")))),
            "GetInputActionValue" => ("", format!("Get {}", last_name(text("InputAction")))),
            "GetClassDefaults" => {
                let class = node.inputs().next().map(|(_, pin)| class_name(&pin.value));
                ("", format!("Get {} Class Defaults", class.unwrap_or_default()))
            }
            "PropertyAccess" => {
                ("", format!("Get {}", node.object.all("Path").map(|step| step.text()).collect::<Vec<_>>().join(" ")))
            }
            "Literal" => ("", format!("Get {}", last_name(text("ObjectRef")))),
            class if class.contains("Subsystem") => {
                ("", format!("Get {}", result.and_then(|pin| pin.ty.class()).unwrap_or(class)))
            }
            class => {
                if !node.is_latent() && !ENGINE_NODES.split(' ').any(|known| known == class) {
                    self.note_difference(format!("nothing here stands for this `{class}`, so it is an extern"));
                }
                ("", class.to_owned())
            }
        };
        self.call_extern(ExternRequest { class, name: &name, ..ExternRequest::default() });
    }

    /// Calls an extern. An extern has one exec input, so a node with several gets an extern for each that is linked.
    pub(super) fn call_extern(&mut self, request: ExternRequest) {
        let node = self.node();
        let mut entries: Vec<_> = node.exec(false).filter(|&(pin, _)| node.is_linked(pin)).collect();
        if node.exec(false).count() < 2 || entries.is_empty() {
            return self.call_extern_at(&request, node.exec(false).next().map(|(pin, _)| pin));
        }
        if entries.len() > 1 {
            self.note_difference("it is an extern for each exec input, and the outputs are those of the first");
        }
        entries.reverse();
        for (pin, pin_info) in entries {
            let name = format!("{} {}", request.name, pin_info.name);
            self.call_extern_at(&ExternRequest { name: &name, ..request }, Some(pin));
        }
    }

    /// Calls the extern for the exec input `entry`.
    fn call_extern_at(&mut self, request: &ExternRequest, entry: Option<usize>) {
        let node = self.node();
        let classes = self.program.schema.classes;
        let is_task = node.is_latent() && node.input("LatentInfo").is_none();
        // An async task has a `then` output that fires at once, besides those that fire when it ends.
        let immediate_exit = if is_task && node.exec(true).count() > 1 { node.output("then") } else { None };
        let exits: Vec<_> = node.exec(true).filter(|&(pin, _)| Some(pin) != immediate_exit).collect();
        let is_method = request.has_target && classes.is_extern(request.class);
        let wanted = self.extern_signature(request, if exits.len() > 1 { &exits } else { &[] }, is_method);
        let routine = self.program.require(request.class, wanted);
        let allow_array =
            !routine.is_pure && !routine.is_latent && exits.len() < 2 && (is_method || !node.is_disabled());
        let mut target = if request.has_target { Some(self.target(request.class, allow_array)) } else { None };
        // Only a method accepts an array of targets. Any other extern is wrapped in a loop.
        let mut for_each = None;
        if let Some(target) = target.as_mut().filter(|target| !is_method && target.ty.is_container()) {
            let item = self.add(self.standard_item("ForEachLoop", vec![target.expr.clone()]));
            target.expr = Expr::output(item, "ArrayElement");
            for_each = Some(item);
        }
        let item = self.call_item(&routine, routine.name.clone(), target.map(|target| target.expr));
        let item = self.add(item);
        for (pin, value) in self.call_results(&routine, item, &Ty::Wildcard) {
            self.set_output(pin, value);
        }
        let mut first = for_each.unwrap_or(item);
        for &(pin, pin_info) in &exits {
            match (for_each, routine.outputs.get(&pin_info.key())) {
                (Some(for_each), _) => self.map_exec_output(for_each, "Completed", pin),
                (None, exit) => self.map_exec_output(item, exit.map_or("Then", |exit| &exit.name), pin),
            }
        }
        if let Some(for_each) = for_each {
            self.link_items(for_each, "LoopBody", item);
        }
        if let Some(pin) = immediate_exit {
            self.note_difference("it goes on once, by one exit, and is not started again while it waits");
            if node.is_linked(pin) {
                first = self.add(Item::standard("Sequence", Notation::Impure).linked_to("Then0", item));
                self.map_exec_output(first, "Then1", pin);
            }
        }
        if let Some(pin) = entry {
            self.map_exec_input(pin, ExecTarget::first(first));
        }
        let is_changed = |pin: &Pin| {
            pin.by_ref && pin.is_wired_or_split() && pin.ty.class().is_none() && !matches!(pin.ty, Ty::Delegate(_))
        };
        if !node.is_pure() {
            for (_, pin) in node.inputs().filter(|(_, pin)| is_changed(pin)) {
                self.note_difference(format!("the host gets a copy of `{}`, and cannot change it", pin.name));
            }
        }
    }

    fn extern_signature(&self, request: &ExternRequest, exits: &[(usize, &Pin)], is_method: bool) -> Routine {
        let node = self.node();

        let mut inputs = params(node.inputs(), &["Self"]);
        let mut outputs = params(exits.iter().copied().chain(node.outputs()), &[]);
        for (pin, pin_info) in node.inputs() {
            let source = pin_info.links.first().and_then(|source| self.values.get(source));
            match (&pin_info.ty, source) {
                (Ty::Delegate(_), Some(source)) => inputs[&pin_info.key()].ty = source.ty.clone(),
                // Unreal narrows the result to the class that is picked. That belongs to this call, not to the
                // function, so widen it again.
                (Ty::Class(base), _) if self.pin(pin).is_set() => {
                    let picked = source.map_or(Some(class_name(&pin_info.value)), |source| source.ty.class());
                    let widen = |leaf: &Ty| {
                        if matches!(leaf, Ty::Object(_)) && leaf.class() == picked {
                            Ty::object(base)
                        } else {
                            leaf.clone()
                        }
                    };
                    for output in outputs.values_mut() {
                        output.ty = output.ty.map(&widen);
                    }
                }
                _ => {}
            }
        }
        if request.has_target && !is_method {
            let name = if inputs.values().any(|input| folded(&input.name) == "target") { "Self" } else { "Target" };
            inputs.insert("self".to_owned(), Param::new(name, Ty::object(request.class)));
        }
        let concrete = |leaf: &Ty| if *leaf == Ty::Wildcard { Ty::String } else { leaf.clone() };
        for param in inputs.values_mut().chain(outputs.values_mut()) {
            param.ty = param.ty.map(&concrete);
        }
        let full = [request.class, request.name].join(".");
        Routine {
            name: request.name.to_owned(),
            owner: if is_method { request.class.to_owned() } else { String::new() },
            is_pure: node.is_pure(),
            is_latent: node.is_latent() && !node.is_pure() && self.graph.kind != GraphKind::Function,
            help: format!("Unreal's {}.", full.trim_start_matches('.')),
            inputs,
            outputs,
            ..Routine::default()
        }
    }
}

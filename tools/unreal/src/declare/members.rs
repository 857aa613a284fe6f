//! Declares the variables, dispatchers, functions, macros and events that the blueprints and interfaces have.

use std::rc::Rc;

use foldhash::HashSet;

use super::classes::overridden;
use super::program::{EVENTS, Handler, Program, key};
use super::routine::{Param, Params, Routine, RoutineKind, Storage, params};
use crate::naming::identifier;
use crate::report::{Notes, Origin};
use crate::t3d::{Asset, AssetKind, COMPONENT, Details, Graph, GraphKind, Node, VariableDecl};
use crate::types::Ty;

/// Unreal's `FUNC_BlueprintPure` flag.
const PURE: i64 = 0x1000_0000;

/// The lower-case names of the functions that some node calls without exec pins, and of those used as delegates.
#[derive(Default)]
struct Uses {
    pure: HashSet<String>,
    as_delegate: HashSet<String>,
}

impl Program<'_> {
    pub(super) fn declare_members(&mut self, assets: &[Asset], notes: &mut Notes) {
        let mut uses = Uses::default();
        for node in assets.iter().flat_map(Asset::nodes) {
            let name = node.member("FunctionReference").name;
            if node.is_pure() && !name.is_empty() {
                uses.pure.insert(name.to_lowercase());
            }
            uses.as_delegate.insert(node.object.text("SelectedFunctionName").to_lowercase());
        }
        let mut order: Vec<_> = assets.iter().enumerate().collect();
        for (_, asset) in order.iter().filter(|(_, asset)| asset.kind != AssetKind::Library) {
            self.schema.class(&asset.name);
        }
        // Interfaces come first, then classes with parents before children, then libraries.
        order.sort_by_key(|(_, asset)| {
            (
                asset.kind != AssetKind::Interface,
                asset.kind == AssetKind::Library,
                self.schema.classes.ancestry(&asset.name).count(),
            )
        });
        for (_, asset) in order.iter() {
            self.declare_messages(asset, &uses);
        }
        for &(index, asset) in order.iter().filter(|(_, asset)| asset.kind != AssetKind::Interface) {
            self.declare_variables(asset, notes);
            self.declare_interfaces(asset);
            self.declare_graphs(index, asset, &uses, notes);
            self.declare_events(index, asset, &uses, "CustomEvent", notes);
        }
        self.declare_setups(&order.iter().map(|&(_, asset)| asset).collect::<Vec<_>>(), notes);
        // A host's events belong to every actor, so they take the names that are left.
        for &(index, asset) in &order {
            self.declare_events(index, asset, &uses, "Event", notes);
            self.declare_called_dispatchers(asset);
            self.declare_timelines(asset);
        }
    }

    /// Converts the declaration of a variable or local, with its default value.
    pub fn initialised(&self, variable: &VariableDecl, origin: &Origin, notes: &mut Notes) -> Param {
        let mut param = Param::new(&variable.name, variable.ty.clone());
        let text = variable.value.as_deref().unwrap_or_default();
        match self.schema.constant(&variable.ty, text) {
            Some(value) if text.is_empty() || self.schema.is_zero(&variable.ty, &value.expr) => {}
            Some(value) => param.default = value.expr.spelling(),
            None => notes.note_difference(origin, format!("`{}` cannot start as `{text}` here", variable.name)),
        }
        param
    }

    fn declare_variables(&mut self, asset: &Asset, notes: &mut Notes) {
        if asset.kind == AssetKind::Class {
            for variable in &asset.variables {
                let storage = if variable.value.is_some() { Storage::Stored } else { Storage::UnknownDefault };
                let param = self.initialised(variable, &asset.origin, notes);
                let declared = self.add_variable(&asset.name, &variable.name, param, storage);
                declared.notify.clone_from(&variable.notify);
                declared.details.clone_from(&variable.details);
            }
        }
        for graph in asset.graphs.iter().filter(|graph| graph.kind == GraphKind::Dispatcher) {
            let name = graph.name.trim_end_matches("__DelegateSignature");
            self.add_dispatcher(&asset.name, name, params(graph.entry().into_iter().flat_map(Node::outputs), &[]));
        }
    }

    /// Declares dispatchers from the nodes that call them, since a paste holds no declarations.
    fn declare_called_dispatchers(&mut self, asset: &Asset) {
        for node in asset.nodes().filter(|node| node.class == "CallDelegate") {
            let member = node.member("DelegateReference");
            let class = node.declarer(&member).unwrap_or(&asset.name);
            if self.schema.classes.is_blueprint(class) && self.dispatcher(class, member.name).is_none() {
                self.add_dispatcher(class, member.name, params(node.inputs(), &[]));
            }
        }
    }

    /// Declares the functions of interfaces: those that `asset` defines, calls or implements.
    fn declare_messages(&mut self, asset: &Asset, uses: &Uses) {
        for graph in &asset.graphs {
            let interface = if asset.kind == AssetKind::Interface { &asset.name } else { implemented(graph) };
            if graph.kind == GraphKind::Function {
                self.declare_message(interface, &graph.name, self.signature(graph, uses), uses);
            }
            for node in &graph.nodes {
                let (member, inputs, outputs) = match node.class {
                    "Event" => (node.member("EventReference"), params(node.outputs(), &["Delegate"]), Params::new()),
                    "Message" | "CallFunction" => (
                        node.member("FunctionReference"),
                        params(node.inputs(), &["Delegate"]),
                        params(node.outputs(), &[]),
                    ),
                    _ => continue,
                };
                let class = node.declarer(&member).unwrap_or_default();
                self.declare_message(class, member.name, Routine { inputs, outputs, ..Routine::default() }, uses);
            }
        }
    }

    fn declare_message(&mut self, interface: &str, name: &str, signature: Routine, uses: &Uses) {
        if self.schema.classes.is_interface(interface) && !self.routines.contains_key(&key(interface, name)) {
            self.schema.class(interface);
            let routine = Routine {
                name: self.routine_names.claim(interface, &identifier(name), &self.reserved_for_members),
                kind: RoutineKind::Message,
                owner: interface.to_owned(),
                is_pure: uses.pure.contains(&name.to_lowercase()) && !signature.outputs.is_empty(),
                ..signature
            };
            let routine = Rc::new(routine);
            self.routines.insert(key(interface, name), routine.clone());
            self.messages.entry(interface.to_owned()).or_default().push((name.to_lowercase(), routine));
        }
    }

    /// Records the interfaces that `asset` implements, and gives it their functions.
    fn declare_interfaces(&mut self, asset: &Asset) {
        let named = asset.interfaces.iter().map(String::as_str).chain(asset.nodes().map(overridden));
        let interfaces: indexmap::IndexSet<String> =
            named.filter(|class| self.schema.classes.is_interface(class)).map(str::to_owned).collect();
        for (name, message) in interfaces.iter().filter_map(|interface| self.messages.get(interface)).flatten() {
            self.routine_names.reserve(&asset.name, &message.name);
            self.routines.entry(key(&asset.name, name)).or_insert(message.clone());
        }
        self.implements.insert(asset.name.clone(), interfaces);
    }

    /// Reads the signature of a function or macro from its entry and exit nodes.
    fn signature(&self, graph: &Graph, uses: &Uses) -> Routine {
        let is_macro = graph.kind == GraphKind::Macro;
        let side = |node: Option<&Node>, is_output| {
            let Some(node) = node else { return Params::new() };
            let pins =
                || node.side(is_output).filter(|(_, pin)| if pin.is_exec() { is_macro } else { !pin.is_implicit() });
            let mut params = params(pins(), &[]);
            // Only parameters, which are the outputs of the entry node, have defaults or are passed by reference.
            if !is_output {
                return params;
            }
            for (_, pin) in pins() {
                let param = &mut params[&pin.key()];
                // Unreal marks every array as a reference, and a macro's pins are only wires, so neither counts.
                param.by_ref = pin.by_ref && !is_macro && !matches!(pin.ty, Ty::Array(_));
                param.default = match self.schema.constant(&pin.ty, &pin.value) {
                    Some(value)
                        if !pin.value.is_empty() && !param.by_ref && !self.schema.is_zero(&pin.ty, &value.expr) =>
                    {
                        value.expr.spelling()
                    }
                    _ => None,
                };
            }
            params
        };
        let inputs = side(graph.entry(), true);
        let outputs = side(graph.exit(), false);
        let flags = graph.entry().and_then(|entry| entry.object.text("ExtraFlags").parse::<i64>().ok()).unwrap_or(0);
        let is_pure = if is_macro {
            !inputs.values().chain(outputs.values()).any(|param| param.ty == Ty::Exec)
        } else {
            !outputs.is_empty() && (flags & PURE != 0 || uses.pure.contains(&graph.name.to_lowercase()))
        };
        let kind = if is_macro { RoutineKind::Macro } else { RoutineKind::Function };
        let details = graph.entry().map(|entry| Details::of_function(entry.object)).unwrap_or_default();
        let routine = Routine { kind, is_pure, inputs, outputs, details, ..Routine::default() };
        if uses.as_delegate.contains(&graph.name.to_lowercase()) { routine.widened(&self.schema) } else { routine }
    }

    /// Declares the functions and macros of `asset`. An override shares the signature that it inherits.
    fn declare_graphs(&mut self, index: usize, asset: &Asset, uses: &Uses, notes: &mut Notes) {
        let mut defined = HashSet::default();
        for (position, graph) in asset.graphs.iter().enumerate() {
            let is_template =
                graph.name == "UserConstructionScript" && graph.nodes.len() == 1 && asset.object.is_some();
            if matches!(graph.kind, GraphKind::Events | GraphKind::Dispatcher) || is_template {
                continue;
            }
            let is_macro = graph.kind == GraphKind::Macro;
            let is_first = defined.insert((is_macro, graph.name.to_lowercase()));
            let inherited = if is_macro { None } else { self.routine(&asset.name, &graph.name) };
            let routine = match inherited {
                Some(routine) if is_first && routine.kind != RoutineKind::Event => routine,
                _ => {
                    let preferred = graph.name.lines().next().unwrap_or_default();
                    let routine = self.own_routine(asset, preferred, self.signature(graph, uses));
                    if inherited.is_some()
                        && let Some(entry) = graph.entry()
                    {
                        notes.note_difference(&entry.object.origin, cannot_override_note(&graph.name, &routine.name));
                    }
                    let key = key(&asset.name, &graph.name);
                    if is_macro {
                        self.macros.entry(key).or_insert(routine.clone());
                    } else {
                        self.routines.entry(key).or_insert(routine.clone());
                    }
                    routine
                }
            };
            self.signatures.insert((index, position), routine);
        }
    }

    /// Declares what each node of the given `class`, `Event` or `CustomEvent`, handles.
    fn declare_events(&mut self, index: usize, asset: &Asset, uses: &Uses, class: &str, notes: &mut Notes) {
        for (position, node) in asset.graphs[0].nodes.iter().enumerate().filter(|(_, node)| node.class == class) {
            let member = node.member("EventReference");
            let name = [node.object.text("CustomFunctionName"), member.name].into_iter().find(|name| !name.is_empty());
            let name = name.unwrap_or("Event");
            let inputs = params(node.outputs(), &["Delegate"]);
            let mut inherited = self.routine(&asset.name, name);
            if inherited.is_none() && class == "Event" {
                inherited = self.engine_event(&asset.name, member.class, name, inputs.clone());
            }
            let can_handle = |event: &Routine| event.kind != RoutineKind::Function && event.outputs.is_empty();
            let is_first = |event: &Routine| !self.handled.contains(&(index, event.name.clone()));
            let handler = match inherited {
                Some(event) if is_first(&event) && can_handle(&event) => Handler { event, is_custom: false },
                _ => {
                    let mut event = Routine { kind: RoutineKind::Event, inputs, ..Routine::default() };
                    let is_bound = node.output("OutputDelegate").is_some_and(|pin| node.is_linked(pin));
                    if is_bound || uses.as_delegate.contains(&name.to_lowercase()) {
                        event = event.widened(&self.schema);
                    }
                    let event = self.own_routine(asset, name, event);
                    if inherited.is_some() {
                        notes.note_difference(&node.object.origin, cannot_override_note(name, &event.name));
                    }
                    Handler { event, is_custom: true }
                }
            };
            self.routines.entry(key(&asset.name, name)).or_insert(handler.event.clone());
            self.handled.insert((index, handler.event.name.clone()));
            self.handlers.insert((index, position), handler);
        }
    }

    /// The built-in event for one of Unreal's, such as `ReceiveTick`, or else an event that the host raises. `None` if
    /// `blueprint` can have neither.
    fn engine_event(&mut self, blueprint: &str, class: &str, name: &str, mut inputs: Params) -> Option<Rc<Routine>> {
        let owner =
            self.schema.classes.ancestry(blueprint).find(|&each| each == "Actor" || each == COMPONENT)?.to_owned();
        let short = name.strip_prefix("Receive").filter(|rest| rest.starts_with(char::is_uppercase)).unwrap_or(name);
        let name = match name {
            // It is qualified, so that no name from the blueprints or the host can shadow it.
            "ReceiveDestroyed" if owner == "Actor" => "Actor.Destroyed",
            _ if short != name && EVENTS.contains(&short) => short,
            _ => return (owner == "Actor").then(|| self.host_event(class, short, inputs)),
        };
        inputs.retain(|key, _| short == "Tick" && key == "deltaseconds");
        Some(Rc::new(Routine { name: name.to_owned(), kind: RoutineKind::Event, owner, inputs, ..Routine::default() }))
    }

    /// Gives a routine of `asset` its name and owner. A library's routines are global.
    pub fn own_routine(&mut self, asset: &Asset, preferred: &str, routine: Routine) -> Rc<Routine> {
        Rc::new(match asset.kind {
            AssetKind::Class => {
                let name = self.routine_names.claim(&asset.name, &identifier(preferred), &self.reserved_for_members);
                Routine { name, owner: asset.name.clone(), ..routine }
            }
            _ => Routine { name: self.claim_shared("Object", &asset.name, preferred), ..routine },
        })
    }
}

/// The interface whose function a graph is the body of, if it is one.
fn implemented<'a>(graph: &'a Graph) -> &'a str {
    if graph.interface.is_empty() { graph.entry().map_or("", overridden) } else { &graph.interface }
}

fn cannot_override_note(name: &str, new: &str) -> String {
    format!("`{name}` has another body, which this cannot replace; it runs only when `{new}` is called")
}

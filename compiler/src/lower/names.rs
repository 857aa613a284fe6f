//! Records in the code the names of an event graph that no field has, so that a save can follow edits of the graph.

use bpvm_vm::bytecode::{ClassId, Id, Rename, Renamed, StatefulKind, StatefulNode, Table};

use super::tables::ProgramTables;
use super::wires::WireLowerer;
use crate::check::graph::{Action, Node};
use crate::declare::builtin::Flow;
use crate::declare::signature::Pin;
use crate::declare::symbols::{Home, Macro, Symbols};
use crate::expand::{At, Expansion, InstanceId};

/// Adds the former id of each node, once for each instance of its macro.
pub fn add_renames(wires: &mut WireLowerer, class: ClassId) {
    let expansion = wires.expansion;
    let tables = &mut *wires.emitter.tables;
    for instance in expansion.instances.items() {
        for (node, old) in &instance.graph.former_ids {
            if tables.is_too_large() {
                return;
            }
            let within = expansion.path_around(instance).unwrap_or_default();
            for name in [&*within, old, node] {
                tables.count_name(name);
            }
            let what = Renamed::Node { within };
            tables.code().renames.push(Rename { class, what, old: old.to_string(), new: node.to_string() });
        }
    }
    if !tables.symbols.former_pins.is_empty() {
        add_renamed_pins(tables, expansion, class);
    }
}

/// Adds the former names of the outputs that nodes store, and of macros' locals.
fn add_renamed_pins(tables: &mut ProgramTables, expansion: &Expansion, class: ClassId) {
    let mut add = |pin: &Pin, what: &dyn Fn() -> Renamed| {
        for old in tables.symbols.former_pins.get(&pin.span).cloned().unwrap_or_default() {
            if !tables.is_too_large() {
                let what = what();
                if let Renamed::Node { within: path } | Renamed::Output { node: path } = &what {
                    tables.count_name(path);
                }
                tables.code().renames.push(Rename { class, what, old: old.to_string(), new: pin.name.to_string() });
            }
        }
    };
    for (instance, each) in expansion.instances.iter() {
        for (node, placed) in each.graph.nodes.iter().filter(|(_, node)| !node.inline) {
            for pin in placed.signature.forms.iter().take(1).flat_map(|form| &form.outputs) {
                add(pin, &|| Renamed::Output { node: expansion.path(At { instance, node }) });
            }
        }
        for local in each.graph.locals.items() {
            add(&local.pin, &|| Renamed::Node { within: expansion.path_around(each).unwrap_or_default() });
        }
    }
}

/// Adds the macros' locals that no node uses. They have no registers, so no later pass would list them.
pub fn add_unused_locals(wires: &mut WireLowerer, class: ClassId) {
    let expansion = wires.expansion;
    for (id, instance) in expansion.instances.iter() {
        for local in instance.graph.locals.ids() {
            if !wires.uses_local(id, local) && !wires.emitter.tables.is_too_large() {
                let name = expansion.local_path(id, local);
                wires.emitter.tables.count_name(&name);
                wires.emitter.tables.code().classes[class].unstored.push(name);
            }
        }
    }
}

/// Adds each `MultiGate`, and each macro instance that contains a `MultiGate`, a local or a latent node at any depth.
pub fn add_stateful_nodes(wires: &mut WireLowerer, class: ClassId) {
    let expansion = wires.expansion;
    let tables = &mut *wires.emitter.tables;
    let has_state = instances_with_state(expansion);
    for (instance, each) in expansion.instances.iter().filter(|&(instance, _)| has_state[instance]) {
        for (id, node) in each.graph.nodes.iter() {
            let at = At { instance, node: id };
            let kind = match node.action {
                _ if tables.is_too_large() => return,
                Action::Flow(Flow::MultiGate) => StatefulKind::MultiGate { outputs: node.links.len() as u32 },
                Action::Macro { id, .. } if expansion.child(at).is_some_and(|child| has_state[child]) => {
                    kind_of(&tables.symbols.macros[id])
                }
                _ => continue,
            };
            let path = expansion.path(at);
            tables.count_name(&path);
            tables.code().classes[class].stateful.push(StatefulNode { path, kind });
        }
    }
}

fn instances_with_state(expansion: &Expansion) -> Table<InstanceId, bool> {
    let is_stateful = |node: &Node| node.is_latent() || matches!(node.action, Action::Flow(Flow::MultiGate));
    let mut has_state: Table<InstanceId, bool> = vec![false; expansion.instances.len()].into();
    // An instance comes after its parent, so a backward walk visits children first.
    for id in (0..expansion.instances.len()).rev().map(InstanceId::at) {
        let instance = &expansion.instances[id];
        has_state[id] |= !instance.graph.locals.is_empty() || instance.graph.nodes.items().iter().any(is_stateful);
        if let Some(placing) = instance.parent
            && has_state[id]
        {
            has_state[placing.instance] = true;
        }
    }
    has_state
}

/// Adds the names of the program's own macros, placed or not.
pub fn add_macros(symbols: &mut Symbols) {
    for declared in symbols.macros.items() {
        if let StatefulKind::Macro(name) = kind_of(declared) {
            symbols.types.code.macros.push(name);
        }
    }
}

fn kind_of(declared: &Macro) -> StatefulKind {
    let name = declared.name.to_string();
    if declared.home == Home::Library { StatefulKind::StandardMacro(name) } else { StatefulKind::Macro(name) }
}

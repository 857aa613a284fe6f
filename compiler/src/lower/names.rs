//! Tells the machine the names in an event graph that no field has, so that a save can follow edits of the graph.

use bpvm_vm::code::{ClassId, Rename, Renamed};

use super::wires::Wires;

/// Adds the former id of each node, once for each placing of its macro.
pub fn add_renames(wires: &mut Wires, class: ClassId) {
    let (expansion, tables) = (wires.expansion, &mut *wires.emitter.tables);
    for instance in expansion.instances.items() {
        for (node, old) in &instance.graph.former_ids {
            if tables.is_full() {
                return;
            }
            let within = instance.parent.map(|at| expansion.path(at)).unwrap_or_default();
            [&*within, old, node].into_iter().for_each(|name| tables.count_name(name));
            let what = Renamed::Node { within };
            tables.code().renames.push(Rename { class, what, old: old.to_string(), new: node.to_string() });
        }
    }
}

/// Adds the macros' locals that no node uses, and so the back end never sees.
pub fn add_unused_locals(wires: &mut Wires, class: ClassId) {
    let instances = wires.expansion.instances.iter();
    for (instance, local) in instances.flat_map(|(id, each)| each.graph.locals.ids().map(move |local| (id, local))) {
        if !wires.uses_local(instance, local) && !wires.emitter.tables.is_full() {
            let name = wires.expansion.local_path(instance, local);
            wires.emitter.tables.count_name(&name);
            wires.emitter.tables.code().classes[class].unstored.push(name);
        }
    }
}

//! Tells the machine the names in an event graph that no field has, so that a save can follow edits of the graph.

use bpvm_vm::code::{ClassId, Rename, Renamed};

use super::wires::Wires;

/// Adds the former id of each node, once for each placing of its macro.
pub fn add_renames(wires: &mut Wires, class: ClassId) {
    let (expansion, code) = (wires.expansion, wires.emitter.tables.code());
    for instance in expansion.instances.items() {
        for (node, old) in &instance.graph.former_ids {
            let what = Renamed::Node { within: instance.parent.map(|at| expansion.path(at)).unwrap_or_default() };
            code.renames.push(Rename { class, what, old: old.to_string(), new: node.to_string() });
        }
    }
}

/// Adds the macros' locals that no node uses, and so the back end never sees.
pub fn add_unused_locals(wires: &mut Wires, class: ClassId) {
    let instances = wires.expansion.instances.iter();
    for (instance, local) in instances.flat_map(|(id, each)| each.graph.locals.ids().map(move |local| (id, local))) {
        if !wires.uses_local(instance, local) {
            let name = wires.expansion.local_path(instance, local);
            wires.emitter.tables.code().classes[class].unstored.push(name);
        }
    }
}

//! Queries about the nodes of the graph, and their pins.

use bpvm_vm::bytecode::TypeId;

use super::Query;
use super::item::{Item, ItemKind};
use crate::check::graph::{Action, Node};
use crate::declare::builtin::{Computation, Flow};
use crate::declare::signature::Pin;
use crate::declare::types::{NOTHING, UNKNOWN, parts};
use crate::help::pins_of;

/// The pins that a part of a node names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The keys of `values` and `wires`.
    Inputs,
    /// What follows the dot in a link.
    ExecInputs,
    /// The keys of `exec`.
    ExecOutputs,
}

impl Query<'_, '_> {
    /// The node with this id, with its pins.
    pub fn node(&self, id: &str) -> Option<Item> {
        let node = self.placed(id)?;
        Some(self.with_pins(&node.id, ItemKind::Node, &node.signature))
    }

    /// All that a link may lead to: `id` for a node's first exec input, and `id.Pin` for any other.
    pub fn link_targets(&mut self) -> Vec<Item> {
        let mut targets = Vec::new();
        for node in self.builder.ids.iter().filter_map(|(_, id)| Some(&self.builder.graph.nodes[(*id)?])) {
            let mut inputs = node.signature.exec_inputs.names();
            targets.extend(inputs.next().map(|_| node.id.to_string()));
            targets.extend(inputs.map(|pin| format!("{}.{pin}", node.id)));
        }
        self.resolve_all(targets, |query, target| query.node(target.split('.').next()?))
    }

    /// The pins of a node, with the types that its wires give them. Those that it would gain by naming them are included.
    pub fn pins(&mut self, id: &str, side: Side) -> Vec<Item> {
        let Some(node) = self.placed(id) else { return Vec::new() };
        let (action, signature, selection) = (node.action.clone(), node.signature.clone(), node.params[0]);
        let exec = |name: &str| Item { detail: ": Exec".to_owned(), ..Item::new(name, ItemKind::Pin) };
        match (side, action) {
            (Side::ExecInputs, _) => signature.exec_inputs.names().map(exec).collect(),
            (Side::ExecOutputs, Action::Switch(_)) => {
                let mut cases = self.constants(selection);
                let others = signature.exec_outputs.names().filter(|&name| name != "Default" && cases.is_empty());
                let others: Vec<_> = others.chain(["Default"]).map(exec).collect();
                cases.extend(others);
                cases
            }
            (Side::ExecOutputs, action) => {
                let prefix = match action {
                    Action::Flow(Flow::Sequence) => Some("Then"),
                    Action::Flow(Flow::MultiGate) => Some("Out"),
                    _ => None,
                };
                let next = prefix.map(|prefix| format!("{prefix}{}", signature.exec_outputs.len()));
                signature.exec_outputs.names().chain(next.as_deref()).map(exec).collect()
            }
            (Side::Inputs, action) => {
                let mut pins = self.inputs(id);
                if let Action::Compute(Computation::Build(group)) = action {
                    let number = pins.len() / group.len();
                    pins.extend(group.iter().map(|prefix| Item::new(&format!("{prefix}{number}"), ItemKind::Pin)));
                }
                pins
            }
        }
    }

    /// The pin that `name` means.
    pub fn pin(&mut self, id: &str, side: Side, name: &str) -> Option<Item> {
        let signature = self.placed(id)?.signature.clone();
        let names = match side {
            Side::Inputs => return self.inputs(id).into_iter().nth(*signature.inputs.find(name).one()?),
            Side::ExecInputs => &signature.exec_inputs,
            Side::ExecOutputs => &signature.exec_outputs,
        };
        let name = names.name_at(*names.find(name).one()?);
        self.pins(id, side).into_iter().find(|pin| *pin.name == *name)
    }

    fn inputs(&mut self, id: &str) -> Vec<Item> {
        let Some(node) = self.placed(id) else { return Vec::new() };
        let (signature, form, params) = (node.signature.clone(), node.form, node.params);
        let [described, _] = pins_of(self.builder.symbols, &signature);
        let described = described.into_iter().skip(signature.exec_inputs.len());
        let mut pins = Vec::new();
        for (index, mut pin) in described.enumerate() {
            let fixed = signature.fixed_input(&self.builder.symbols.types, index);
            let ty = fixed.or_else(|| self.inferred(&signature.forms[form].inputs[index], params));
            if let Some(ty) = ty {
                pin.ty = self.builder.symbols.types.spell(ty);
            }
            let help = if pin.by_ref { "The node may change the place that this is wired to." } else { "" };
            let default = pin.default.map(|default| format!(" = {default}")).unwrap_or_default();
            let detail = format!(": {}{default}", pin.ty);
            pins.push(Item { detail, help: help.to_owned(), ty, ..Item::new(&pin.name, ItemKind::Pin) });
        }
        pins
    }

    /// The type of a pin whose type varies, if the node's wires have settled it.
    fn inferred(&mut self, pin: &Pin, params: [TypeId; 2]) -> Option<TypeId> {
        let types = &mut self.builder.symbols.types;
        let ty = types.fill(pin.ty, params).ok().filter(|_| params[0] != UNKNOWN)?;
        (ty != UNKNOWN && ty != NOTHING && !parts(&types[ty]).contains(&NOTHING)).then_some(ty)
    }

    pub(super) fn placed(&self, id: &str) -> Option<&Node> {
        Some(&self.builder.graph.nodes[(*self.builder.ids.find(id).one()?)?])
    }
}

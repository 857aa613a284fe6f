//! Hands the points of Unreal's reroute nodes to the items whose links and wires pass them.

use super::translator::GraphTranslator;
use crate::draft::Expr;
use crate::standard::data_pins;
use crate::t3d::PinRef;

impl GraphTranslator<'_, '_> {
    /// Reroutes each wire of the current node that is still a wire between two items. Its items begin at `start`.
    pub(super) fn reroute_wires(&mut self, start: usize) {
        for (_, pin) in self.node().side(false).filter(|(_, pin)| !pin.reroutes.is_empty()) {
            let source = pin.links.first().and_then(|source| self.values.get(source));
            let Some(wire) = source.map(|source| &source.expr) else { continue };
            if !matches!(wire, Expr::Output(..)) {
                continue;
            }
            for item in &mut self.items[start..] {
                let is_free = |name: &String| item.reroutes.iter().all(|(taken, _)| taken != name);
                if let Some((name, _)) = item.inputs.iter().find(|(name, expr)| expr == wire && is_free(name)) {
                    item.reroutes.push((name.clone(), pin.reroutes.clone()));
                    break;
                }
            }
        }
    }

    /// Reroutes the link from the exec output `name` of `item`, which stands for Unreal's pin `end`.
    pub(super) fn reroute_link(&mut self, item: usize, name: &str, end: PinRef) {
        let points = &self.graph.pin(end).reroutes;
        if points.is_empty() {
            return;
        }
        // A draft calls any sole exec output `Then`, but `reroutes` needs its real name.
        let help = self.standard.get(&self.items[item].kind).filter(|_| self.items[item].is_standard);
        let name = match help.map(|help| &help.outputs[..help.outputs.len() - data_pins(&help.outputs).len()]) {
            Some([only]) if name == "Then" => &only.name,
            None if name == "Then" && self.graph.nodes[end.node].is_latent() => "Completed",
            _ => name,
        };
        self.items[item].reroutes.push((name.to_owned(), points.clone()));
    }
}

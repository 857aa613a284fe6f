//! Fits the saved state of each `MultiGate` to the outputs that the node has now. Its code trusts that state, and would
//! search for ever for an unused output that is not there.

use super::restorer::Restorer;
use crate::bytecode::{Bits, ClassId, FieldId, GATE_COUNT, GATE_USED, StatefulKind, Type, TypeId};
use crate::error::Error;
use crate::world::Handle;

/// A `MultiGate` whose state the instances of a class keep.
pub struct Gate {
    place: String,
    outputs: usize,
    /// An array that says which outputs have fired in this round.
    used: FieldId,
    /// How many have.
    count: FieldId,
}

impl Restorer<'_> {
    pub fn gates(&self, class: ClassId) -> Vec<Gate> {
        let code = &self.decoder.program.code;
        let mut gates = Vec::new();
        for graph in code.ancestry(class) {
            for node in &code.classes[graph].stateful {
                let StatefulKind::MultiGate { outputs } = node.kind else { continue };
                let field = |name| self.decoder.resolver.stored(graph, &format!("{}.{name}", node.path));
                let Some((used, count)) = field(GATE_USED).zip(field(GATE_COUNT)) else { continue };
                // Forged bytecode may give the fields other types.
                if code.types[code.fields[used].ty] == Type::Array(TypeId::BOOL) && code.fields[count].ty == TypeId::INT
                {
                    let place = format!("{}.graph/{}", code.classes[graph].name, node.path);
                    gates.push(Gate { place, outputs: outputs as usize, used, count });
                }
            }
        }
        gates
    }

    /// Fits one object's gate. The outputs that have fired in this round stay used, and new ones are unused.
    pub fn fit_gate(&mut self, gate: &Gate, object: Handle) -> Result<(), Error> {
        let world = &mut self.decoder.world;
        let saved_count = *world.int_field(object, gate.count);
        if saved_count == 0 {
            return Ok(());
        }
        let mut used = world.array_field(object, gate.used);
        let had_other_outputs = used.len() != gate.outputs;
        used.resize(gate.outputs)?;
        let fired = used.view().iter().filter(|flag| flag.get::<bool>()).count() as i32;
        if had_other_outputs || saved_count != fired.to_slot() {
            *world.int_field(object, gate.count) = fired.to_slot();
            self.log.note(&gate.place, "its round is changed, because the node has other outputs now", true);
        }
        Ok(())
    }
}

//! Fits the saved state of each `MultiGate` to the outputs that the node has now. Its code trusts that state, and would
//! search for ever for an unused output that is not there.

use std::ptr::NonNull;

use super::Restorer;
use crate::bytecode::{Bits, ClassId, GATE_COUNT, GATE_USED, StatefulKind, Type, TypeId};
use crate::error::Error;
use crate::heap::ArrayMut;

/// A `MultiGate` whose state the instances of a class keep.
pub struct Gate {
    place: String,
    outputs: usize,
    /// The type of the array of used outputs.
    ty: TypeId,
    /// From the instance's pointer to that array, and to the count of them.
    used: usize,
    count: usize,
}

impl Restorer<'_> {
    pub(super) fn gates(&self, class: ClassId) -> Vec<Gate> {
        let (code, layout) = (&self.decoder.program.code, &self.decoder.program.layout);
        let mut gates = Vec::new();
        for graph in code.ancestry(class) {
            for node in &code.classes[graph].stateful {
                let StatefulKind::MultiGate { outputs } = node.kind else { continue };
                let field = |name| self.decoder.resolver.stored(graph, &format!("{}.{name}", node.path));
                let Some((used, count)) = field(GATE_USED).zip(field(GATE_COUNT)) else { continue };
                let ty = code.fields[used].ty;
                // Forged bytecode may give the fields other types.
                if code.types[ty] == Type::Array(TypeId::BOOL) && code.fields[count].ty == TypeId::INT {
                    let [used, count] = [used, count].map(|field| layout.first_slot(field) * layout.stride(field));
                    let place = format!("{}.graph/{}", code.classes[graph].name, node.path);
                    gates.push(Gate { place, outputs: outputs as usize, ty, used, count });
                }
            }
        }
        gates
    }

    /// The outputs that have fired in this round stay used, and new ones are unused.
    ///
    /// # Safety
    /// The slots are those of an instance of the class that has the gate.
    pub(super) unsafe fn fit_gate(&mut self, gate: &Gate, vars: NonNull<u64>) -> Result<(), Error> {
        // SAFETY: by the caller's promise, and they are two different fields.
        let (used, count) = unsafe { (vars.add(gate.used).as_mut(), vars.add(gate.count).as_mut()) };
        if *count == 0 {
            return Ok(());
        }
        let (heap, shapes) = (&mut self.decoder.state.heap, &*self.decoder.program.shapes);
        // SAFETY: the field has this type.
        let mut used = unsafe { ArrayMut::new(heap, shapes, gate.ty, used) };
        let had_other_outputs = used.len() != gate.outputs;
        used.resize(gate.outputs)?;
        let fired = used.view().iter().filter(|flag| flag.get::<bool>()).count() as i32;
        if had_other_outputs || *count != fired.to_slot() {
            *count = fired.to_slot();
            self.note(&gate.place, "its round is changed, because the node has other outputs now", true);
        }
        Ok(())
    }
}

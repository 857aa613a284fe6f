//! Says which declaration a resolved place, node or pin came from, for the index. Resolves nothing itself.

use bpvm_vm::bytecode::TypeId;

use super::builder::Builder;
use super::graph::{Action, NodeId, Operand, Source};
use super::scope::{GraphContext, Scope};
use crate::declare::symbols::{Home, MacroId, Symbols};
use crate::declare::types::EXEC;
use crate::declare::uses::{Referent, Side, is_of_program};
use crate::model::syntax::Word;
use crate::names::{Name, Names};

/// What a graph's own names stand for, under the same keys as its locals and ids. It is empty unless uses are recorded.
#[derive(Default)]
pub struct Referents {
    pub locals: Names<Referent>,
    pub ids: Names<Referent>,
}

impl Scope {
    /// Notes that `name` has resolved to this place.
    #[inline]
    pub fn note_place(&self, symbols: &Symbols, name: Word, place: &Operand) {
        if symbols.uses.is_recording()
            && let Some(referent) = self.referent_of(name, place)
        {
            symbols.uses.note(name, referent);
        }
    }

    fn referent_of(&self, name: Word, place: &Operand) -> Option<Referent> {
        match &place.unconverted().source {
            &Source::Variable(field) => Some(Referent::Field(field)),
            &Source::Constant(id) => Some(Referent::Constant(id)),
            Source::Local(_) | Source::Input(_) => self.referents.locals.find(name.text).one().cloned(),
            Source::Element(slot) => match slot[0].source {
                Source::Variable(map) | Source::Member(_, map) => {
                    Some(Referent::Placed(map, slot[1].constant_text()?.into()))
                }
                _ => None,
            },
            // A node whose kind has a mistake stands for an unknown value.
            _ => self.referents.ids.find(name.text).one().cloned(),
        }
    }
}

impl Builder<'_, '_> {
    /// Notes that `name` has resolved to one of the graph's ids.
    #[inline]
    pub fn note_id(&self, name: Word) {
        if self.symbols.uses.is_recording()
            && let Some(referent) = self.scope.referents.ids.find(name.text).one()
        {
            self.symbols.uses.note(name, referent.clone());
        }
    }

    /// Notes that `name` has resolved to the data pin of a node at this position.
    #[inline]
    pub fn note_pin(&self, name: Word, node: NodeId, side: Side, position: usize) {
        if self.symbols.uses.is_recording() {
            self.symbols.uses.note(name, self.data_pin(node, side, position));
        }
    }

    /// Like [`Self::note_pin`], for an exec pin.
    #[inline]
    pub fn note_exec_pin(&self, name: Word, node: NodeId, side: Side, position: usize) {
        if self.symbols.uses.is_recording() {
            self.symbols.uses.note(name, self.exec_pin(node, side, position));
        }
    }

    fn data_pin(&self, id: NodeId, side: Side, position: usize) -> Referent {
        let node = &self.graph.nodes[id];
        let form = node.signature.form();
        let pin = if side == Side::Input { &form.inputs[position] } else { &form.outputs[position] };
        match (&node.action, side) {
            (Action::Make, Side::Input) => Referent::Part(form.outputs[0].ty, position),
            // The first pin is `Class`.
            (Action::Create { fields, .. }, Side::Input) if (1..=fields.len()).contains(&position) => {
                Referent::Field(fields[position - 1])
            }
            _ if is_of_program(pin.span) => Referent::Declared(pin.span, pin.name.clone()),
            _ => self.undeclared_pin(id, side, pin.name.clone(), pin.ty),
        }
    }

    fn exec_pin(&self, id: NodeId, side: Side, position: usize) -> Referent {
        let node = &self.graph.nodes[id];
        let pins = if side == Side::Input { &node.signature.exec_inputs } else { &node.signature.exec_outputs };
        let name = pins.name_at(position);
        let is_own = |id: MacroId| self.symbols.macros[id].home != Home::Library;
        match (&node.action, &self.scope.context) {
            (&Action::Macro { id, .. }, _) if is_own(id) => Referent::MacroPin(id, side, name),
            (Action::Inputs, &GraphContext::Macro { id, .. }) => Referent::MacroPin(id, Side::Input, name),
            (Action::Outputs, &GraphContext::Macro { id, .. }) => Referent::MacroPin(id, Side::Output, name),
            _ => self.undeclared_pin(id, side, name, EXEC),
        }
    }

    /// A timeline's track, or else a standard pin.
    fn undeclared_pin(&self, id: NodeId, side: Side, name: Name, ty: TypeId) -> Referent {
        let node = &self.graph.nodes[id];
        if let (&Action::Macro { id, .. }, Side::Output) = (&node.action, side)
            && let Some(track) = self.symbols.macros[id].tracks.iter().find(|track| *track.name == *name)
        {
            return Referent::Declared(track.name.span, name);
        }
        Referent::StandardPin { node: (node.span, node.id.clone()), side, name, ty }
    }
}

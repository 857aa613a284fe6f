//! An expanded graph as the lints see it: what each wire comes from, through any macros, and who is to blame for a node.

use bpvm_vm::bytecode::{FieldId, Id};
use foldhash::HashSet;

use super::flow::Flow;
use crate::check::graph::{Action, Input, LocalId, Node, Operand, Source};
use crate::declare::symbols::{Home, Symbols};
use crate::expand::{At, Expansion, InstanceId, UnitId};
use crate::order;

pub struct Plan<'p> {
    pub symbols: &'p Symbols<'p>,
    pub expansion: &'p Expansion<'p>,
    pub flow: Flow,
    /// Each after those that it reads.
    pub units: Vec<UnitId>,
    /// For the unit of a macro's pin, the place that is wired to it.
    places: Vec<Place>,
}

/// What holds the value that an operand names, or is a part of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    /// Of any object.
    Variable(FieldId),
    Local(InstanceId, LocalId),
    /// An output of this impure node.
    Stored(At),
    /// The result of this pure node.
    Result(At),
    /// A constant, or a converted value.
    Temporary,
    /// An input of a macro that nothing places.
    Unknown,
}

impl<'p> Plan<'p> {
    pub fn new(symbols: &'p Symbols<'p>, expansion: &'p Expansion<'p>) -> Self {
        let places = vec![Place::Unknown; expansion.units.len()];
        let mut plan = Plan { symbols, expansion, flow: Flow::new(expansion), units: Vec::new(), places };
        let sorted = order::sort(expansion.units.len(), |unit| {
            let unit = UnitId::at(unit);
            plan.producers(expansion.units[unit].at, expansion.inputs(unit)).into_iter().map(Id::index)
        });
        plan.units = sorted.sorted.into_iter().map(UnitId::at).collect();
        for &unit in &plan.units {
            let at = expansion.units[unit].at;
            plan.places[unit.index()] = match plan.node(at).action {
                Action::GetMember(field) => Place::Variable(field),
                Action::Macro { .. } | Action::Outputs => plan.place(at, &expansion.inputs(unit)[0].operand),
                _ => Place::Result(at),
            };
        }
        plan
    }

    pub fn node(&self, at: At) -> &'p Node {
        self.expansion.node(at)
    }

    /// The place of an operand of the node `at`.
    pub fn place(&self, at: At, operand: &Operand) -> Place {
        if let Some((unit, _)) = self.expansion.producer(at.instance, operand) {
            return self.places[unit.index()];
        }
        match &operand.source {
            &Source::Variable(field) | &Source::Member(_, field) => Place::Variable(field),
            &Source::Local(local) => Place::Local(at.instance, local),
            &Source::Output(node, _) => Place::Stored(At { node, ..at }),
            Source::Field(whole, _) => self.place(at, whole),
            Source::Element(both) => self.place(at, &both[0]),
            Source::Input(_) => Place::Unknown,
            _ => Place::Temporary,
        }
    }

    /// Whether it is a function's input that stands for its caller's place.
    pub fn is_reference(&self, place: Place) -> bool {
        matches!(place, Place::Local(InstanceId::ROOT, local) if self.expansion.root().locals[local].pin.by_ref())
    }

    /// The units that `inputs` of the node `at` name.
    fn producers(&self, at: At, inputs: &[Input]) -> Vec<UnitId> {
        let mut found = Vec::new();
        for input in inputs {
            input
                .operand
                .leaves(&mut |leaf| found.extend(self.expansion.producer(at.instance, leaf).map(|each| each.0)));
        }
        found
    }

    /// All the units that run for `inputs` of the node `at`.
    pub fn upstream(&self, at: At, inputs: &[Input]) -> Option<Vec<UnitId>> {
        let (mut pending, mut seen, mut found) = (self.producers(at, inputs), HashSet::default(), Vec::new());
        while let Some(unit) = pending.pop() {
            self.flow.budget.spend(1)?;
            if seen.insert(unit) {
                found.push(unit);
                self.flow.budget.spend(self.expansion.inputs(unit).len())?;
                pending.extend(self.producers(self.expansion.units[unit].at, self.expansion.inputs(unit)));
            }
        }
        Some(found)
    }

    /// Visits every operand, and every part of one, that is read for `inputs`, with the node whose wire it is.
    pub fn reads(&self, at: At, inputs: &'p [Input], mut visit: impl FnMut(At, &'p Operand)) -> Option<Vec<UnitId>> {
        let units = self.upstream(at, inputs)?;
        let wires = units.iter().map(|&unit| (self.expansion.units[unit].at, self.expansion.inputs(unit)));
        for (at, inputs) in std::iter::once((at, inputs)).chain(wires) {
            inputs.iter().for_each(|input| input.operand.parts(&mut |part| visit(at, part)));
        }
        Some(units)
    }

    /// The impure nodes that a chain can reach, without the placings and ends of macros, which only pass it on.
    pub fn statements(&self) -> impl Iterator<Item = At> {
        self.flow.nodes().filter(|&at| !matches!(self.node(at).action, Action::Macro { .. } | Action::Outputs))
    }

    /// The pure nodes, those in expressions too.
    pub fn pure_nodes(&self) -> impl Iterator<Item = At> {
        self.expansion.units.items().iter().filter(|unit| unit.pin.is_none()).map(|unit| unit.at)
    }

    /// The name of the standard macro that the node places.
    pub fn standard_macro(&self, at: At) -> Option<&'p str> {
        let Action::Macro { id, .. } = self.node(at).action else { return None };
        Some(&self.symbols.macros[id]).filter(|placed| placed.home == Home::Library).map(|placed| &*placed.name)
    }

    /// The name of the catalog's node that it is.
    pub fn catalog_name(&self, at: At) -> Option<&'p str> {
        let Action::Catalog(index) = self.node(at).action else { return None };
        Some(&self.symbols.library.catalog.nodes()[index].name)
    }

    /// The node itself, or the placing of the standard macro that it is in.
    pub fn written(&self, at: At) -> At {
        let placings = self.expansion.outward(at).skip(1);
        placings.take_while(|&placing| self.standard_macro(placing).is_some()).last().unwrap_or(at)
    }

    /// The two nodes as the author who brought them together sees them: each, or a placing around it, in one graph.
    pub fn together(&self, one: At, other: At) -> (&'p Node, &'p Node) {
        let (mut one, mut other) = (self.written(one), self.written(other));
        while one.instance != other.instance {
            // An instance is numbered after the one that places it.
            let inner = if one.instance > other.instance { &mut one } else { &mut other };
            *inner = self.expansion.instances[inner.instance].parent.expect("only the first instance is not placed");
        }
        (self.node(one), self.node(other))
    }
}

//! What a lint is given to look at: one expanded graph, or the whole program.
//!
//! The view of a graph follows wires through macros, and finds the node that a warning should point at.

use bpvm_vm::bytecode::{FieldId, FunctionId, Id};
use bpvm_vm::catalog::NodeTag;
use foldhash::HashSet;

use super::cfg::Cfg;
use crate::check::graph::{Action, Graph, Input, LocalId, Node, NodeId, Operand, Source};
use crate::declare::symbols::{Home, RoutineId, Symbols};
use crate::diagnostics::{FileId, Problem};
use crate::expand::{At, Expansion, InstanceId, UnitId};
use crate::order;

/// A whole program, with no macro expanded.
pub struct ProgramView<'p> {
    pub symbols: &'p Symbols<'p>,
    /// Every graph. A macro has one for each type that it is placed with.
    pub graphs: Vec<(&'p Graph, &'p Summary)>,
    /// The main file.
    pub root: FileId,
    /// The variables that some graph or default names.
    pub used_fields: HashSet<FieldId>,
}

/// What the lints of a whole program need to know of one graph's nodes.
pub struct Summary {
    /// The variables that it names.
    pub used_fields: Vec<FieldId>,
    pub unused_locals: Vec<LocalId>,
    /// A warning for each node that never runs.
    pub unreachable: Vec<Problem>,
    /// The nodes that are events.
    pub events: Vec<(NodeId, RoutineId)>,
    /// The functions that it calls directly.
    pub callees: Vec<FunctionId>,
}

/// A function or event graph, with its macros expanded. A method that returns an `Option` of a search gives `None` once
/// the budget of `cfg` is spent.
pub struct GraphView<'p> {
    pub symbols: &'p Symbols<'p>,
    pub expansion: &'p Expansion<'p>,
    pub cfg: Cfg,
    /// Every unit, each after the units that it reads.
    pub units: Vec<UnitId>,
    /// The place that each unit stands for. For a macro's pin, this is the place that is wired to it.
    places: Vec<Place>,
}

/// The storage that an operand names, in whole or in part.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    /// A variable, of Self or of any other object.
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

impl<'p> GraphView<'p> {
    pub fn new(symbols: &'p Symbols<'p>, expansion: &'p Expansion<'p>) -> Self {
        let places = vec![Place::Unknown; expansion.units.len()];
        let mut view = GraphView { symbols, expansion, cfg: Cfg::new(expansion), units: Vec::new(), places };
        let sorted = order::sort(expansion.units.len(), |unit| {
            let unit = UnitId::at(unit);
            view.producers(expansion.units[unit].at, expansion.inputs(unit)).into_iter().map(Id::index)
        });
        view.units = sorted.sorted.into_iter().map(UnitId::at).collect();
        for &unit in &view.units {
            let at = expansion.units[unit].at;
            view.places[unit.index()] = match view.node(at).action {
                Action::GetMember(field) => Place::Variable(field),
                Action::Macro { .. } | Action::Outputs => view.place(at, &expansion.inputs(unit)[0].operand),
                _ => Place::Result(at),
            };
        }
        view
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

    /// Whether the place is a function's input that is passed by reference.
    pub fn is_reference(&self, place: Place) -> bool {
        matches!(place, Place::Local(InstanceId::ROOT, local) if self.expansion.root().locals[local].pin.by_ref())
    }

    /// The units that are wired directly to `inputs` of the node `at`.
    fn producers(&self, at: At, inputs: &[Input]) -> Vec<UnitId> {
        let mut found = Vec::new();
        for input in inputs {
            input.operand.leaves(&mut |leaf| {
                if let Some((unit, _)) = self.expansion.producer(at.instance, leaf) {
                    found.push(unit);
                }
            });
        }
        found
    }

    /// All the units that run to evaluate `inputs` of the node `at`.
    pub fn upstream(&self, at: At, inputs: &[Input]) -> Option<Vec<UnitId>> {
        let mut pending = self.producers(at, inputs);
        let mut seen = HashSet::default();
        let mut found = Vec::new();
        while let Some(unit) = pending.pop() {
            self.cfg.budget.spend(1)?;
            if seen.insert(unit) {
                found.push(unit);
                self.cfg.budget.spend(self.expansion.inputs(unit).len())?;
                pending.extend(self.producers(self.expansion.units[unit].at, self.expansion.inputs(unit)));
            }
        }
        Some(found)
    }

    /// Visits every operand that is read to evaluate `inputs`, nested ones too, along with the node whose wire it is in.
    /// Returns the [upstream](Self::upstream) units.
    pub fn reads(&self, at: At, inputs: &'p [Input], mut visit: impl FnMut(At, &'p Operand)) -> Option<Vec<UnitId>> {
        let units = self.upstream(at, inputs)?;
        let wires = units.iter().map(|&unit| (self.expansion.units[unit].at, self.expansion.inputs(unit)));
        for (at, inputs) in std::iter::once((at, inputs)).chain(wires) {
            for input in inputs {
                input.operand.parts(&mut |part| visit(at, part));
            }
        }
        Some(units)
    }

    /// The impure nodes that a chain can reach. Placings and `Outputs` are left out, since they only pass control on.
    pub fn statements(&self) -> impl Iterator<Item = At> {
        self.cfg.nodes().filter(|&at| !matches!(self.node(at).action, Action::Macro { .. } | Action::Outputs))
    }

    /// The pure nodes, including those within expressions.
    pub fn pure_nodes(&self) -> impl Iterator<Item = At> {
        self.expansion.units.items().iter().filter(|unit| unit.pin.is_none()).map(|unit| unit.at)
    }

    /// The name of the standard macro that the node places.
    pub fn standard_macro(&self, at: At) -> Option<&'p str> {
        let Action::Macro { id, .. } = self.node(at).action else { return None };
        let placed = &self.symbols.macros[id];
        if placed.home == Home::Library { Some(&placed.name) } else { None }
    }

    /// Whether the node places one of the standard loops, such as `ForLoop` or `WhileLoop`.
    pub fn is_standard_loop(&self, at: At) -> bool {
        self.standard_macro(at).is_some_and(|name| name.contains("Loop"))
    }

    /// The node's name in the catalog, if it is a catalog node.
    pub fn catalog_name(&self, at: At) -> Option<&'p str> {
        let Action::Catalog(index) = self.node(at).action else { return None };
        Some(&self.symbols.library.catalog.nodes()[index].name)
    }

    /// The tag of the node, if it is a library node that has one.
    pub fn catalog_tag(&self, at: At) -> Option<NodeTag> {
        let Action::Catalog(index) = self.node(at).action else { return None };
        self.symbols.library.catalog.nodes()[index].tag
    }

    /// The node that the author wrote: this one, or the placing of the standard macro that holds it.
    pub fn written(&self, at: At) -> At {
        let placings = self.expansion.outward(at).skip(1);
        placings.take_while(|&placing| self.standard_macro(placing).is_some()).last().unwrap_or(at)
    }

    /// Lifts two nodes into the innermost graph that holds both, where a warning can point at them. Each result is the node
    /// itself, or a placing around it.
    pub fn in_common_graph(&self, one: At, other: At) -> (&'p Node, &'p Node) {
        let mut one = self.written(one);
        let mut other = self.written(other);
        while one.instance != other.instance {
            // An instance is numbered after the one that places it.
            let inner = if one.instance > other.instance { &mut one } else { &mut other };
            *inner = self.expansion.instances[inner.instance].parent.expect("only the first instance is not placed");
        }
        (self.node(one), self.node(other))
    }
}

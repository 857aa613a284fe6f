//! A graph that is being written, and the few moves from which its statements are made.

use super::expression::Expressions;
use super::graph::{Exit, Graph, NodeId, Wire, wires};
use super::scope::{Access, Item, Kind, Routine};
use super::types::Ty;

pub struct Body<'a> {
    pub graph: Graph,
    pub values: Expressions<'a>,
    pub kind: Kind,
    /// The type of a function's or macro's output.
    pub output: Option<Ty>,
    /// The exec inputs that any chain may lead back to.
    pub landings: Vec<String>,
    /// Those of the *Break* pins of the loops around the chain.
    pub breaks: Vec<String>,
}

impl<'a> Body<'a> {
    pub fn new(values: Expressions<'a>, kind: Kind, output: Option<Ty>) -> Self {
        Self { graph: Graph::default(), values, kind, output, landings: Vec::new(), breaks: Vec::new() }
    }

    pub fn rng(&mut self) -> &mut fastrand::Rng {
        &mut self.values.rng
    }

    /// Wires each pin to a [form](Expressions::fill).
    pub fn wire(&mut self, forms: &[(&str, &str)]) -> Vec<Wire> {
        forms.iter().map(|&(pin, form)| (pin.into(), self.values.fill(form))).collect()
    }

    pub fn step(&mut self, kind: &str, forms: &[(&str, &str)]) -> NodeId {
        let wires = self.wire(forms);
        self.graph.step(kind, wires)
    }

    pub fn enter(&mut self, kind: &str, forms: &[(&str, &str)]) -> NodeId {
        let wires = self.wire(forms);
        self.graph.enter(kind, wires)
    }

    /// Lets later nodes read a data output.
    pub fn offer(&mut self, node: NodeId, pin: &str, ty: Ty) {
        self.values.scope.items.push(Item::new(format!("{node}.{pin}"), ty, Access::Read));
    }

    /// Runs what `write` adds only if the condition holds.
    pub fn provided(&mut self, form: &str, write: impl FnOnce(&mut Self)) {
        let condition = self.values.fill(form);
        let otherwise: Exit = self.graph.provided(&condition);
        write(self);
        self.graph.open.push(otherwise);
    }

    /// For whatever could recurse or multiply. The world has only so much fuel in each frame, so every graph ends.
    pub fn with_fuel(&mut self, write: impl FnOnce(&mut Self)) {
        let spend = self.graph.step("Decrement", wires!["Value" => "Boss.Fuel"]);
        self.provided(&format!("{spend}.Result > 0"), write);
    }

    pub fn arguments(&mut self, routine: &Routine) -> Vec<Wire> {
        let arguments = self.values.arguments(routine, 1).into_iter().enumerate();
        arguments.map(|(index, argument)| (format!("P{index}"), argument)).collect()
    }

    /// Ends the chain with a function's `Return`.
    pub fn finish(&mut self) {
        let result = self.output.map(|ty| ("Result".into(), self.values.of(ty)));
        self.graph.enter("Return", Vec::from_iter(result));
    }
}

//! Lowers `Assert` to a branch around an [`Op::Fail`].
//!
//! That op shows the values which the condition's own nodes have read. So nothing is evaluated twice, and an `Assert`
//! that holds costs only its branch.

use bpvm_vm::bytecode::{Op, TypeId, Typed};
use bpvm_vm::catalog::NodeTag;
use foldhash::HashSet;

use super::chains::ChainLowerer;
use super::emit::Emitter;
use super::unparse::{operator, unparse};
use super::value::{Capture, LazyValue, ValueKind};
use super::wires::WireLowerer;
use crate::check::graph::{Action, Node, Operand, Source};
use crate::declare::builtin::Computation;
use crate::expand::{At, InstanceId, Unit};

/// The most values that one failure shows.
const MAX_VALUES: usize = 12;

/// The most nodes of a condition that are searched for values to show.
const MAX_NODES: usize = 100;

impl ChainLowerer<'_, '_, '_> {
    pub fn assert(&mut self, at: At) {
        let wires = &mut self.wires;
        let operand = &wires.expansion.node(at).inputs[0].operand;
        let condition = unparse(wires.emitter.tables.symbols, wires.expansion, at.instance, operand);
        wires.emitter.captures = wires.choose_captures(at.instance, operand);
        let inputs = wires.inputs(at);

        let emitter = &mut wires.emitter;
        let holds = emitter.read_one(&inputs[0]);
        let message = emitter.read_one(&inputs[1]);
        let captures = std::mem::take(&mut emitter.captures);
        let (names, values) = captures.into_iter().filter_map(|each| Some((each.name, each.value?))).unzip();
        let failed = emitter.block();
        let passed = emitter.block();
        emitter.branch(holds, passed, failed);
        emitter.enter(failed);
        emitter.op(Op::Fail { message, condition, names, values });
        emitter.rejoin(passed);
        self.follow(at, 0);
    }
}

impl WireLowerer<'_, '_, '_> {
    pub fn is_assert(&self, node: &Node) -> bool {
        self.has_tag(node, NodeTag::Assert)
    }

    pub fn has_tag(&self, node: &Node, tag: NodeTag) -> bool {
        let catalog = self.emitter.tables.symbols.library.catalog;
        matches!(node.action, Action::Catalog(index) if catalog.nodes()[index].tag == Some(tag))
    }

    /// Whether the node is an `Assert` whose failure has values to show. One of a constant has none, and is lowered as
    /// an ordinary node.
    pub fn is_assert_with_values(&self, node: &Node) -> bool {
        self.is_assert(node) && !is_constant(&node.inputs[0].operand)
    }

    /// Chooses the values that a failure shows. It searches back from the condition, left to right, through pure nodes
    /// and the pins of macros.
    fn choose_captures(&self, instance: InstanceId, condition: &Operand) -> Vec<Capture> {
        let expansion = self.expansion;
        let mut captures = Vec::new();
        let mut seen = HashSet::default();
        // Each operand, with the pure node and pin that read it, if any do.
        let mut stack = vec![(instance, condition, None)];
        while let Some((instance, operand, reader)) = stack.pop() {
            if let Some((at, pin)) = reader
                && captures.len() < MAX_VALUES
                && self.is_worth_showing(at, operand)
            {
                let name = unparse(self.emitter.tables.symbols, expansion, instance, operand);
                captures.push(Capture { at, pin, name, value: None });
            }
            let mut units = Vec::new();
            operand.leaves(&mut |leaf| {
                if let Some((unit, _)) = expansion.producer(instance, leaf) {
                    units.push(unit);
                }
            });
            for unit in units.into_iter().rev() {
                if seen.len() == MAX_NODES || !seen.insert(unit) {
                    continue;
                }
                let Unit { at, pin: macro_pin } = expansion.units[unit];
                for (pin, input) in expansion.inputs(unit).iter().enumerate().rev() {
                    stack.push((at.instance, &input.operand, macro_pin.is_none().then_some((at, pin))));
                }
            }
        }
        captures
    }

    /// Whether a failure should show this operand. It leaves out what is obvious from the other values: a literal, a
    /// comparison, or part of a longer sum.
    fn is_worth_showing(&self, reader: At, operand: &Operand) -> bool {
        let operand = operand.unconverted();
        let Source::Output(node, _) = operand.source else { return !is_constant(operand) };
        let node = self.expansion.node(At { node, ..reader });
        let is_arithmetic = |node: &Node| matches!(node.action, Action::Compute(Computation::Arithmetic(_)));
        match node.action {
            _ if !node.inline => true,
            Action::Make | Action::CreateEvent { .. } | Action::Compute(Computation::Build(_) | Computation::Not) => {
                false
            }
            _ if operand.ty == TypeId::BOOL => operator(node).is_none(),
            _ => !(is_arithmetic(node) && is_arithmetic(self.expansion.node(reader))),
        }
    }
}

impl Emitter<'_, '_, '_> {
    /// Marks the inputs of a pure node that the current `Assert` shows, so that reading them captures their values.
    pub fn mark_captures(&self, at: At, inputs: &mut [LazyValue]) {
        for (index, capture) in self.captures.iter().enumerate().filter(|(_, capture)| capture.at == at) {
            inputs[capture.pin] = with_capture(&inputs[capture.pin], index);
        }
    }

    /// Keeps a copy of a value that has just been read, if it is marked for capture.
    pub fn capture(&mut self, lazy: &LazyValue, value: &Typed) {
        let Some(index) = lazy.capture.filter(|&index| self.captures[index].value.is_none()) else { return };
        let slots = value.slots.iter().map(|&slot| self.snapshot_one(slot)).collect();
        self.captures[index].value = Some(Typed { ty: value.ty, slots });
    }
}

/// Marks a value for capture. The mark goes inside any conversion, so a failure shows the original value.
fn with_capture(value: &LazyValue, capture: usize) -> LazyValue {
    match &*value.kind {
        ValueKind::Converted(inner) => {
            LazyValue { kind: ValueKind::Converted(with_capture(inner, capture)).into(), ..value.clone() }
        }
        _ => LazyValue { capture: Some(capture), ..value.clone() },
    }
}

fn is_constant(operand: &Operand) -> bool {
    matches!(
        operand.unconverted().source,
        Source::Absent | Source::Default | Source::Bits(_) | Source::Text(_) | Source::This | Source::Delegate(_)
    )
}

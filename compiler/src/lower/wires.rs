//! Evaluates the data wires of one impure node: lowers the pure nodes that they need, and gives a [`LazyValue`] for
//! each.

use bpvm_vm::bytecode::{Id, Operand, Probe, SiteId, Type, TypeId, thin_vec};
use foldhash::HashMap;

use super::call::split_target;
use super::emit::Emitter;
use super::value::{LazyValue, RegisterRange, ValueKind};
use crate::check::graph::{self, Action, Input, LocalId, Node, Source};
use crate::declare::signature::PinRole;
use crate::diagnostics::{Problem, Problems, Span};
use crate::expand::{At, Expansion, InstanceId, Unit, UnitId};
use crate::ir::FrameValue;

/// How many fields, elements and objects one place may pass through, over all the nodes and macros that hand it on.
const MAX_PLACE_DEPTH: u32 = 256;

pub struct WireLowerer<'w, 't, 'a> {
    pub emitter: Emitter<'w, 't, 'a>,
    pub expansion: &'w Expansion<'w>,
    pub problems: &'w mut Problems,
    /// The results of the pure nodes and macro pins that have been evaluated for the current impure node.
    results: HashMap<UnitId, Vec<LazyValue>>,
    pub(super) locals: HashMap<(InstanceId, LocalId), LazyValue>,
    pub(super) stored: HashMap<(At, &'w str), RegisterRange>,
    /// Each stored output and local, with the default that it was declared with.
    pub frame_values: Vec<(FrameValue, Option<(InstanceId, &'w Input)>)>,
    sites: HashMap<(InstanceId, Span), SiteId>,
}

impl<'w, 't, 'a> WireLowerer<'w, 't, 'a> {
    pub fn new(emitter: Emitter<'w, 't, 'a>, expansion: &'w Expansion<'w>, problems: &'w mut Problems) -> Self {
        WireLowerer {
            emitter,
            expansion,
            problems,
            results: HashMap::default(),
            locals: HashMap::default(),
            stored: HashMap::default(),
            frame_values: Vec::new(),
            sites: HashMap::default(),
        }
    }

    /// Makes a node the one that new ops come from.
    pub fn visit(&mut self, at: At) {
        self.emitter.site = self.site(at);
    }

    pub fn site(&mut self, at: At) -> SiteId {
        let node = self.expansion.node(at);
        let instance = &self.expansion.instances[at.instance];
        if let Some(&site) = self.sites.get(&(at.instance, node.span)) {
            return site;
        }
        let placed_at = instance.parent.map(|parent| self.site(parent));
        let site = self.emitter.tables.site(&instance.graph.name, &node.id, node.span, placed_at);
        self.sites.insert((at.instance, node.span), site);
        site
    }

    /// The inputs of an impure node that is about to run.
    pub fn inputs(&mut self, at: At) -> Vec<LazyValue> {
        let mut inputs = self.evaluate(at.instance, &self.expansion.node(at).inputs);
        self.audit_delegates(at, &self.expansion.node(at).inputs, &inputs);
        self.require_places(at, &inputs);
        self.copy_protected(at, &mut inputs);
        self.note_writes(at, &inputs);
        self.observe_inputs(at, &mut inputs);
        inputs
    }

    /// Evaluates the pure nodes behind `inputs`, reusing no earlier results.
    pub fn evaluate(&mut self, instance: InstanceId, inputs: &[Input]) -> Vec<LazyValue> {
        // Clearing takes time in proportion to the capacity, so a large table is not kept.
        self.results.clear();
        self.results.shrink_to(16);
        let mut needs = Vec::new();
        self.expansion.needs(instance, inputs, &mut needs);
        self.run_all(needs);
        self.run_steps(instance, inputs)
    }

    fn run_all(&mut self, wanted: Vec<UnitId>) {
        if wanted.is_empty() {
            return;
        }
        let site = self.emitter.site;
        for unit in self.expansion.schedule(wanted, |unit| self.results.contains_key(&unit)) {
            self.run(unit);
        }
        self.emitter.site = site;
    }

    /// Evaluates the nodes that are written inline in `inputs`. The named nodes that they refer to must have been
    /// evaluated.
    fn run_steps(&mut self, instance: InstanceId, inputs: &[Input]) -> Vec<LazyValue> {
        for &node in inputs.iter().flat_map(|input| &input.steps) {
            let output = graph::Operand::new(TypeId::BOOL, Source::Output(node, 0));
            let (unit, _) = self.expansion.producer(instance, &output).expect("a step is a pure node with an output");
            match self.expansion.child(At { instance, node }) {
                Some(_) => self.run_all(vec![unit]),
                None => self.run(unit),
            }
        }
        inputs.iter().map(|input| self.locate(instance, &input.operand)).collect()
    }

    fn run(&mut self, unit: UnitId) {
        let at = self.expansion.units[unit].at;
        let wires = self.expansion.inputs(unit);
        self.emitter.tables.work += 1 + wires.len() / 4;
        self.visit(at);
        let mut results = self.run_steps(at.instance, wires);
        self.audit_delegates(at, wires, &results);
        if let Some(pin) = self.expansion.units[unit].pin {
            self.observe_pure_macro(unit);
            self.observe_macro_pin(at, pin, &mut results[0]);
        }
        if self.emitter.tables.is_too_large() && self.expansion.units[unit].pin.is_none() {
            results =
                self.expansion.node(at).outputs.iter().map(|&ty| LazyValue::new(ty, ValueKind::Default)).collect();
        } else if self.expansion.units[unit].pin.is_none() {
            results = self.pure_node(at, &mut results);
        } else if !self.passes_through(at.instance, &wires[0]) && !self.emitter.tables.is_too_large() {
            let mut temporaries = self.emitter.temporaries();
            let value = self.emitter.read(&results[0]);
            results[0] = self.emitter.hold(results[0].ty, &value, &mut temporaries).into();
        }
        if let Some(deep) = results.iter_mut().find(|result| result.depth > MAX_PLACE_DEPTH) {
            let message =
                format!("this names a place that is more than {MAX_PLACE_DEPTH} fields, elements and objects away");
            self.problems.report(
                Problem::new(self.expansion.node(at).span, message).help("keep a part of the way in a variable"),
            );
            *deep = LazyValue::new(deep.ty, ValueKind::Default);
        }
        self.results.insert(unit, results);
    }

    /// Reports a pure macro as evaluated, when the first of its outputs is needed.
    fn observe_pure_macro(&mut self, unit: UnitId) {
        let Unit { at, pin } = self.expansion.units[unit];
        let expansion = self.expansion;
        if !self.emitter.observes_nodes || !matches!(expansion.node(at).action, Action::Outputs) {
            return;
        }
        let Some(placing) = expansion.instances[at.instance].parent else { return };
        // The units of a macro's outputs are consecutive.
        let first = unit.index() - pin.unwrap_or(0);
        let mut outputs = (first..first + expansion.node(at).inputs.len()).map(UnitId::at);
        if expansion.node(placing).is_pure() && !outputs.any(|output| self.results.contains_key(&output)) {
            self.probe(placing, || Probe::Evaluates, None);
        }
    }

    /// Whether a macro's pin is the very place or constant that it is wired to, and needs no copy.
    fn passes_through(&self, instance: InstanceId, input: &Input) -> bool {
        let operand = input.operand.unconverted();
        let is_constant = matches!(operand.source, Source::Bits(_) | Source::Text(_) | Source::Default | Source::This);
        is_constant || self.expansion.instances[instance].graph.is_place(operand)
    }

    fn pure_node(&mut self, at: At, inputs: &mut [LazyValue]) -> Vec<LazyValue> {
        self.require_places(at, inputs);
        self.copy_protected(at, inputs);
        self.note_writes(at, inputs);
        self.probe(at, || Probe::Evaluates, None);
        self.observe_inputs(at, inputs);
        self.audit_node(at, 0);
        self.emitter.mark_captures(at, inputs);
        let node = self.expansion.node(at);
        let emitter = &mut self.emitter;
        let copies = emitter.copy_properties(node, inputs);
        let mut temporaries = emitter.temporaries();
        let slots = match node.action {
            Action::GetMember(field) => {
                return vec![emitter.variable(&inputs[0].clone().wired_at(emitter.site), field)];
            }
            Action::Compute(computation) => emitter.compute(computation, inputs, node.outputs[0]),
            Action::Format(ref pieces) => thin_vec![emitter.format(pieces, inputs)],
            Action::Text { ref message, ref arguments, .. } => {
                thin_vec![emitter.text(message, arguments.clone(), node, inputs)]
            }
            Action::Catalog(index) => emitter.catalog(index, node, inputs),
            Action::Call(callee) => emitter.call(callee, node, inputs),
            Action::Host { node: id, .. } => emitter.host_call(id, node, inputs),
            Action::Make => emitter.make(inputs, node.outputs[0]),
            Action::Copy | Action::Break => emitter.read(&inputs[0]),
            Action::CreateEvent { method, ref exceptions } => {
                emitter.delegate(&split_target(node.pins(), inputs).0, method, exceptions)
            }
            _ => unreachable!("no wire leads to any other pure node"),
        };
        emitter.write_back(copies);
        let mut slots = &slots[..];
        let mut outputs = Vec::with_capacity(node.outputs.len());
        for (pin, &ty) in node.outputs.iter().enumerate() {
            let width = self.emitter.tables.types().width(ty);
            let value = slots.split_off(..width).expect("the slots are those of the outputs");
            self.observe_output(at, pin, value);
            outputs.push(self.emitter.hold(ty, value, &mut temporaries).into());
        }
        outputs
    }

    fn locate(&mut self, instance: InstanceId, operand: &graph::Operand) -> LazyValue {
        let at = match &operand.source {
            Source::Absent => ValueKind::Absent,
            Source::Default => ValueKind::Default,
            &Source::Bits(bits) => {
                self.emitter.audit_constant(operand.ty, bits);
                let class = self.emitter.tables.unlinked_class(operand.ty, bits);
                class.map_or(ValueKind::Constant(Operand::Constant(bits)), ValueKind::Class)
            }
            Source::Text(text) => ValueKind::Constant(self.emitter.tables.text(text)),
            &Source::Constant(id) => ValueKind::Named(id),
            Source::Composite(parts) => {
                ValueKind::Composite(parts.iter().map(|part| self.locate(instance, part)).collect())
            }
            Source::This => ValueKind::This,
            &Source::Delegate(method) => ValueKind::Delegate(method),
            &Source::Variable(field) => ValueKind::Variable(field),
            &Source::Local(local) => return self.local(instance, local),
            Source::Input(_) | Source::Output(..) => {
                match (self.expansion.producer(instance, operand), &operand.source) {
                    (Some((unit, result)), _) => return self.results[&unit][result].clone(),
                    (None, &Source::Output(node, pin)) => return self.output(At { instance, node }, pin).into(),
                    (None, _) => unreachable!("a macro is lowered only where it is placed"),
                }
            }
            Source::Field(whole, index) => {
                let Type::Struct { members, .. } = &self.emitter.tables.types()[whole.ty] else {
                    unreachable!("only a struct has fields")
                };
                let offset = members[*index].offset;
                ValueKind::Field(self.locate(instance, whole), offset)
            }
            Source::Member(object, field) => {
                return self.locate(instance, object).wired_at(self.emitter.site).member(*field, operand.ty);
            }
            Source::Element(both) => {
                let container = self.locate(instance, &both[0]);
                ValueKind::Element(container, self.locate(instance, &both[1]).wired_at(self.emitter.site))
            }
            Source::Converted(inner) => ValueKind::Converted(self.locate(instance, inner)),
        };
        LazyValue::new(operand.ty, at)
    }

    fn note_writes(&mut self, at: At, inputs: &[LazyValue]) {
        let tables = &mut *self.emitter.tables;
        tables.writes.note(&tables.symbols.types.code, self.expansion.root(), self.expansion.node(at), inputs);
    }

    /// Reports a write to a read-only property, or through a macro's pin to a place of another type. Checking cannot
    /// find these, since only an instance of a macro shows which place it writes.
    fn require_places(&mut self, at: At, inputs: &[LazyValue]) {
        let Node { action, span, id, .. } = self.expansion.node(at);
        let pins = self.expansion.node(at).pins();
        let is_written =
            |pin: usize| pins.get(pin).map_or(matches!(action, Action::Set), |pin| pin.role == PinRole::Ref);
        let member =
            if let &Action::SetMember(field) = action { Some(self.emitter.variable(&inputs[1], field)) } else { None };
        let written = (0..inputs.len()).filter(|&pin| is_written(pin)).map(|pin| &inputs[pin]).chain(&member);
        for place in written.clone() {
            self.refuse_protected(at, place);
            self.refuse_state_write(at, place);
        }
        for property in written.filter_map(|place| self.emitter.read_only(place)) {
            let mut problem =
                Problem::new(*span, format!("`{id}` changes `{property}`, which is a read-only property"));
            let placings = self.expansion.outward(at).skip(1).map(|placing| self.expansion.node(placing).span);
            if let Some(outermost) = placings.last() {
                problem = problem.also(outermost, "placed here");
            }
            self.problems.report(problem.help("the host does not declare it `writable`"));
        }
        let wires = &self.expansion.node(at).inputs;
        let graph = self.expansion.instances[at.instance].graph;
        let is_converted =
            |pin: usize| is_written(pin) && graph.is_place(&wires[pin].operand) && inputs[pin].is_converted_place();
        if (0..inputs.len()).any(is_converted) {
            let outermost = self.expansion.node(self.expansion.outward(at).last().expect("the node itself is first"));
            let problem = Problem::new(
                outermost.span,
                format!("`{id}` changes a place that a macro's pin converts to another type"),
            );
            self.problems.report(
                problem.also(*span, "changed here").help("a place that is changed must have exactly its pin's type"),
            );
        }
    }
}

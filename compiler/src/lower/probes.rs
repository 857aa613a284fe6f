//! Emits *probes*: the ops that tell an observer what the nodes do, if the program is observable.
//!
//! A probe reads only what its node reads anyway. Where a read can warn, the probe shares the node's own. So the
//! program has the same warnings and event frames as it would without probes.

use std::rc::Rc;

use bpvm_vm::bytecode::{Access, BinaryOp, Op, Operand, Probe, Receiver, Role, Root, TypeId, Typed, thin_vec};

use super::emit::Emitter;
use super::value::{LazyValue, PendingProbe, ValueKind};
use super::wires::WireLowerer;
use crate::check::graph::Action;
use crate::declare::builtin::Flow;
use crate::expand::At;
use crate::names::Name;

impl Emitter<'_, '_, '_> {
    pub fn probe(&mut self, probe: Probe, value: Option<Typed>) {
        if self.tables.is_observable() {
            self.op(Op::Observe { probe, value });
        }
    }

    /// Emits the pending probes of a value that has just been read.
    pub fn observe_value(&mut self, lazy: &LazyValue, value: &Typed) {
        self.observe_pins(lazy.pending.as_deref(), value);
    }

    fn observe_pins(&mut self, pending: Option<&PendingProbe>, value: &Typed) {
        let Some(pending) = pending else { return };
        self.observe_pins(pending.earlier.as_deref(), value);
        let site = std::mem::replace(&mut self.site, pending.site);
        self.probe(pending.probe.clone(), Some(value.clone()));
        self.site = site;
    }

    /// Emits the probe that precedes an op, if the op writes a variable.
    pub fn observe_before(&mut self, op: &Op) {
        let Some((probe, object)) = self.write_probe(op, false) else { return };
        let &Op::GiveBack { lent, .. } = op else { return self.probe(probe, object) };
        // The callee has changed a lent element in place, so the variable's old value can no longer be shown.
        let is_copy = self.binary(BinaryOp::Equal, lent, Operand::ZERO);
        let otherwise = self.guard(is_copy);
        self.probe(probe, object);
        self.rejoin(otherwise);
    }

    /// The probes that follow an op.
    pub fn probes_after(&self, op: &Op) -> Vec<(Probe, Option<Typed>)> {
        let touched = self.touched(op).map(|object| (Probe::Touches, Some(object)));
        self.write_probe(op, true).into_iter().chain(touched).collect()
    }

    /// The probe for an op that may write a variable, and the variable's object unless that is Self.
    fn write_probe(&self, op: &Op, is_done: bool) -> Option<(Probe, Option<Typed>)> {
        if let Op::Lend { .. } = op {
            return None;
        }
        let (place, access) = op.place().filter(|&(_, access)| access != Access::Read)?;
        let (field, object) = match place.root {
            Root::Var(var) => (var.field, None),
            Root::Object(object, var) => (var.field, Some(Typed { ty: TypeId::OBJECT, slots: thin_vec![object] })),
            Root::Ref(alias, _) if access != Access::Alias => {
                return Some((Probe::WritesAlias { alias: alias.into(), is_done }, None));
            }
            Root::Ref(..) | Root::Slot(_) => return None,
        };
        match access {
            _ if self.tables.symbols.types.code.fields[field].role != Role::Variable => None,
            Access::Alias => is_done.then_some((Probe::Borrows(field), object)),
            _ => Some((Probe::Writes { field, is_done }, object)),
        }
    }

    /// The object that an op makes, or may change through a handle.
    fn touched(&self, op: &Op) -> Option<Typed> {
        if !self.observes_nodes {
            return None;
        }
        let object = match (op, op.place()) {
            (&Op::Create { dst, .. }, _) => dst.into(),
            (_, Some((place, access))) if access != Access::Read => match place.root {
                Root::Object(object, _) => object,
                _ => return None,
            },
            _ => return None,
        };
        Some(Typed { ty: TypeId::OBJECT, slots: thin_vec![object] })
    }

    /// Reports an actor that is about to be destroyed. This must come first, since an observer is only told of live
    /// objects.
    pub fn observe_destroying(&mut self, actor: Receiver) {
        if self.observes_nodes
            && let Receiver::Object(actor) = actor
        {
            self.probe(Probe::Touches, Some(Typed { ty: TypeId::OBJECT, slots: thin_vec![actor] }));
        }
    }

    /// Whether reading it can neither warn nor call the host.
    fn is_free_to_read(&self, value: &LazyValue) -> bool {
        match &*value.kind {
            ValueKind::Constant(_) | ValueKind::This | ValueKind::Registers(_) | ValueKind::Alias(_) => true,
            &ValueKind::Variable(field) => self.tables.symbols.fields[field].property.is_none(),
            ValueKind::Field(whole, _) => self.is_free_to_read(whole),
            _ => false,
        }
    }
}

impl WireLowerer<'_, '_, '_> {
    fn is_observed(&self, at: At) -> bool {
        self.emitter.observes_nodes && !self.expansion.node(at).inline
    }

    /// Emits a probe at the site of a node, which need not be the current one.
    pub fn probe(&mut self, at: At, probe: impl FnOnce() -> Probe, value: Option<Typed>) {
        if self.is_observed(at) {
            let site = self.site(at);
            let site = std::mem::replace(&mut self.emitter.site, site);
            self.emitter.probe(probe(), value);
            self.emitter.site = site;
        }
    }

    /// Reports that a node is entered by the exec input `pin`. With no pin, an event, function or macro starts.
    pub fn observe_entering(&mut self, at: At, pin: Option<usize>) {
        let pins = &self.expansion.node(at).signature.exec_inputs;
        self.probe(at, || Probe::Enters(pin.map_or_else(Name::default, |pin| pins.name_at(pin))), None);
    }

    pub fn observe_leaving(&mut self, at: At, pin: usize) {
        let pins = &self.expansion.node(at).signature.exec_outputs;
        self.probe(at, || Probe::Leaves(pins.name_at(pin)), None);
    }

    pub fn observe_output(&mut self, at: At, pin: usize, slots: &[Operand]) {
        let node = self.expansion.node(at);
        // A `Set` stores its target object, whereas its output pin is the variable, so there is nothing to report.
        if matches!(node.action, Action::SetMember(_)) || !self.is_observed(at) {
            return;
        }
        if let Some(output) = node.signature.form().outputs.get(pin) {
            let value = Typed { ty: node.outputs[pin], slots: slots.into() };
            self.probe(at, || Probe::Output(output.name.clone()), Some(value));
        }
    }

    /// Reports a function's parameters as the outputs of its `Entry` node.
    pub fn observe_parameters(&mut self, entry: At) {
        if !self.is_observed(entry) {
            return;
        }
        for (id, local) in self.expansion.root().locals.iter().filter(|(_, local)| local.initial.is_none()) {
            let mut value = self.local(entry.instance, id);
            self.defer_probe(entry, Probe::Output(local.pin.name.clone()), &mut value);
            self.emitter.read(&value);
        }
    }

    /// Gives each of a node's inputs a pending probe. An input that is free to read is reported at once, which covers
    /// most of those that the node changes in place and so never reads.
    pub fn observe_inputs(&mut self, at: At, inputs: &mut [LazyValue]) {
        let node = self.expansion.node(at);
        let pins = if self.emitter.observes_nodes { node.pins() } else { &[] };
        for (index, (pin, input)) in pins.iter().zip(inputs).enumerate() {
            let is_replaced = index == 0 && matches!(node.action, Action::Flow(Flow::Assign));
            if !input.is_absent() && !is_replaced {
                self.defer_probe(at, Probe::Input(pin.name.clone()), input);
                if self.emitter.is_free_to_read(input) && !matches!(node.action, Action::GetMember(_)) {
                    self.emitter.read(input);
                    input.pending = None;
                }
            }
        }
    }

    /// Adds the pending probes for a data pin of a macro node, or of the macro's `Outputs`.
    pub fn observe_macro_pin(&mut self, at: At, pin: usize, value: &mut LazyValue) {
        if !self.emitter.observes_nodes {
            return;
        }
        let Some(own) = self.expansion.node(at).pins().get(pin) else { return };
        self.defer_probe(at, Probe::Input(own.name.clone()), value);
        if let Action::Outputs = self.expansion.node(at).action
            && let Some(placing) = self.expansion.instances[at.instance].parent
        {
            self.defer_probe(placing, Probe::Output(own.name.clone()), value);
        }
    }

    fn defer_probe(&mut self, at: At, probe: Probe, value: &mut LazyValue) {
        /// Limits the list, so that a value which passes through many macros is not reported at all of them on each
        /// read.
        const MAX_PENDING: usize = 8;

        let behind = std::iter::successors(value.pending.as_deref(), |pending| pending.earlier.as_deref()).count();
        if self.is_observed(at) {
            let earlier = value.pending.take().filter(|_| behind < MAX_PENDING);
            value.pending = Some(Rc::new(PendingProbe { site: self.site(at), probe, earlier }));
        }
    }
}

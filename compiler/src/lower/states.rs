//! Ties the waits, timers and macros of a state's graph to that state, however deep in macros they are.
//!
//! None starts while the state is not active, and the graph gets two more entries: one that drops them all, for when the state
//! is left, and one that puts its macros back as they began, for when it is entered.

use bpvm_vm::bytecode::{BinaryOp, GATE_COUNT, Label, Native, Op, Operand, Probe, ThinVec, Type, TypeId, WaitId};
use bpvm_vm::catalog::NodeTag;

use super::chains::ChainLowerer;
use super::value::{LazyValue, ValueKind};
use super::wires::WireLowerer;
use crate::check::graph::{Action, Dispatch, Node};
use crate::declare::builtin::Flow;
use crate::declare::symbols::RoutineId;
use crate::diagnostics::Problem;
use crate::expand::{At, InstanceId};
use crate::ir::EntryPoint;

impl ChainLowerer<'_, '_, '_> {
    /// In a state's graph, starts an `if` on whether that state is active. See [`Emitter::guard`](super::Emitter::guard).
    pub fn guard_state(&mut self) -> Option<Label> {
        let state = self.wires.expansion.root().state.as_ref()?;
        let emitter = &mut self.wires.emitter;
        let ty = emitter.tables.code().fields[state.variable].ty;
        let current = emitter.read_one(&LazyValue::new(ty, ValueKind::Variable(state.variable)));
        let offset = emitter.binary(BinaryOp::SubInt, current, Operand::constant(*state.range.start() as i32));
        let is_active = emitter.is_below(offset, Operand::constant(state.range.clone().count() as i32));
        Some(emitter.guard(is_active))
    }

    /// Whether the node sets a timer that belongs to a state. Its first output is then the handle.
    pub fn sets_state_timer(&self, node: &Node) -> bool {
        let sets_timer =
            matches!(node.action, Action::CallLater { .. }) || self.wires.has_tag(node, NodeTag::SetTimerByEvent);
        sets_timer && self.wires.expansion.root().state.is_some()
    }

    /// Sets a timer and remembers it, if the state is active. Otherwise the node gives a void handle.
    pub fn state_timer(&mut self, at: At) {
        let inactive = self.guard_state().expect("the graph is a state's");
        let handle = self.run_statement(at);
        self.on_timers(at, "KeepTimer", handle);
        let done = self.wires.emitter.block();
        self.wires.emitter.jump(done);
        self.wires.emitter.enter(inactive);
        self.wires.store_outputs(at, &[Operand::ZERO]);
        self.wires.emitter.rejoin(done);
        self.follow(at, 0);
    }

    /// Calls a standard node on the list of the timers that the node `at` has set, and on a handle if there is one.
    fn on_timers(&mut self, at: At, node: &str, handle: ThinVec<Operand>) {
        let list = self.wires.emitter.tables.code().types.intern(Type::Array(TypeId::TIMER_HANDLE));
        let timers = LazyValue::from(self.wires.state(at, "Timers", list));
        let emitter = &mut self.wires.emitter;
        let inputs = std::iter::once(list).chain(handle.iter().map(|_| TypeId::TIMER_HANDLE)).collect();
        let native = Native { node: node.to_owned(), form: 0, params: Vec::new(), inputs, outputs: Vec::new() };
        let native = emitter.tables.native(native);
        let subject = Some(emitter.address(&timers).place());
        emitter.op(Op::Native { results: ThinVec::new(), native, subject, args: handle });
    }

    /// Adds the two entries, if the graph is a state's. Its chains must have been lowered, and `first_wait` is their first.
    pub fn add_state_entries(&mut self, first_wait: usize) {
        let expansion = self.wires.expansion;
        let Some(state) = &expansion.root().state else { return };
        let instances = expansion.instances.iter();
        let nodes =
            instances.flat_map(|(instance, each)| each.graph.nodes.ids().map(move |node| At { instance, node }));
        let nodes: Vec<At> = nodes.collect();

        self.begin_hidden(state.cancel);
        for wait in first_wait..self.wires.emitter.tables.code().waits.len() {
            self.wires.emitter.op(Op::CancelWait { wait: WaitId(wait as u32), leaves_state: true });
        }
        for &at in &nodes {
            self.cancel(at);
        }

        self.begin_hidden(state.reset);
        for instance in expansion.instances.ids() {
            self.reset_locals(instance);
        }
        for at in nodes.into_iter().filter(|&at| matches!(expansion.node(at).action, Action::Flow(Flow::MultiGate))) {
            let count = self.wires.state(at, GATE_COUNT, TypeId::INT);
            self.wires.emitter.copy(count.first, Operand::ZERO);
        }
    }

    fn begin_hidden(&mut self, event: RoutineId) {
        let emitter = &mut self.wires.emitter;
        let function = emitter.tables.symbols.routines[event].function.expect("a hidden event has a function");
        self.entries.push(EntryPoint { function, block: emitter.begin(), params: Vec::new() });
        emitter.probe(Probe::Starts, None);
    }

    /// Drops what a node has started, other than a wait in the world's queue.
    fn cancel(&mut self, at: At) {
        let node = self.wires.expansion.node(at);
        if node.is_latent() {
            self.wires.audit_node(at, 1);
        }
        if let Action::Dispatcher(Dispatch::WaitFor, dispatcher) = node.action {
            self.cancel_wait_for(at, dispatcher);
        } else if self.sets_state_timer(node) {
            self.on_timers(at, "ClearTimers", ThinVec::new());
        }
    }

    /// A loop is left alone. It sets its own locals as it starts, and one of its rounds may be what is entering the state.
    fn reset_locals(&mut self, id: InstanceId) {
        let expansion = self.wires.expansion;
        let instance = &expansion.instances[id];
        let is_loop = |placing: At| expansion.node(placing).signature.exec_outputs.exact("LoopBody").is_some();
        if instance.parent.is_none_or(is_loop) {
            return;
        }
        for (local, declared) in instance.graph.locals.iter() {
            let Some(initial) = declared.initial.as_ref().filter(|_| self.wires.uses_local(id, local)) else {
                continue;
            };
            let value = self.wires.evaluate(id, std::slice::from_ref(initial));
            let value = self.wires.emitter.read(&value[0]);
            let place = self.wires.local(id, local);
            self.wires.emitter.write(&place, value);
        }
    }
}

impl WireLowerer<'_, '_, '_> {
    /// Reports the node at `at` if `place`, which it writes, is a machine's variable. That would skip the exits and enters.
    pub fn refuse_state_write(&mut self, at: At, place: &LazyValue) {
        let machines = &self.emitter.tables.symbols.machines;
        let machine = place.variable().and_then(|field| machines.get(&field));
        let Some(machine) = machine.filter(|_| self.expansion.root().is_written) else { return };
        let name: &str = machine.chart.name();
        let node = self.expansion.node(at);
        let mut problem = Problem::new(node.span, format!("`{}` changes `{name}`, which is a state machine", node.id));
        if let Some(outermost) = self.expansion.outward(at).skip(1).last() {
            problem = problem.also(self.expansion.node(outermost).span, "placed here");
        }
        self.problems.report(problem.help(format!("to change its state, call `GoTo{name}State`")));
    }
}

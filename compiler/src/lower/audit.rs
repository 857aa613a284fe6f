//! Adds the marks and the flow graph by which `bpvm test` finds a wait that leads to an `Assert`, if the program is to be audited.

use bpvm_vm::bytecode::{
    BlockId, ClassId, Edge, FieldId, FunctionId, Id, Label, Mark, MethodId, Op, Operand, Place, Root, Symbol, ThinVec,
    Type, TypeId, thin_vec,
};
use bpvm_vm::catalog::NodeTag;

use super::emit::Emitter;
use super::value::{LazyValue, RegisterRange, ValueKind};
use super::wires::WireLowerer;
use crate::check::graph::{self, Action, Callee, Dispatch, Input, Node, Source};
use crate::declare::builtin::{Computation, Flow};
use crate::expand::At;
use crate::ir::{EntryPoint, Exit};

/// What a node does with a delegate that it is given.
#[derive(Clone, Copy, PartialEq, Eq)]
enum DelegateUse {
    /// Arranges for it to be called later.
    Schedules,
    /// Stores it or passes it on, so that it may come out of any variable or pin of its type.
    Keeps,
    Compares,
}

impl WireLowerer<'_, '_, '_> {
    /// Adds the marks and edges of a node that is about to run. `pin` is the exec input that was entered, or 0 for a
    /// pure node.
    pub fn audit_node(&mut self, at: At, pin: usize) {
        if !self.emitter.is_audited() {
            return;
        }
        let node = self.expansion.node(at);
        let site = self.site(at);
        let mut edges = Vec::from_iter(self.call_edge(node));
        if self.is_assert(node) {
            self.emitter.mark(Mark::Asserts(site));
            edges.push(Edge::Assert(site));
        } else if node.is_latent() && pin == 0 {
            let dispatcher = if let Action::Dispatcher(_, field) = node.action { Some(field) } else { None };
            self.emitter.mark(Mark::Waits(site, dispatcher));
            edges.push(Edge::Wait(site));
        } else if node.is_latent() {
            self.emitter.mark(Mark::Cancels(site));
        }
        let block = self.emitter.current();
        self.emitter.edges.extend(edges.into_iter().map(|edge| (block, edge)));
    }

    /// Adds the marks and edges for the delegates among the inputs of a node, or of a macro's pin.
    pub fn audit_delegates(&mut self, at: At, wires: &[Input], inputs: &[LazyValue]) {
        if !self.emitter.is_audited() {
            return;
        }
        let usage = self.delegate_use(self.expansion.node(at));
        for (Input { operand, .. }, input) in wires.iter().zip(inputs) {
            let is_delegate = matches!(self.emitter.tables.types().get(operand.ty), Some(Type::Delegate(_)));
            let is_none = matches!(operand.unconverted().source, Source::Absent | Source::Default | Source::Bits(_));
            if !is_delegate || is_none || usage == DelegateUse::Compares {
                continue;
            }
            let block = self.emitter.current();
            if let Some(edge) = self.new_delegate_edge(at, operand) {
                self.emitter.edges.push((block, edge));
                if usage == DelegateUse::Keeps {
                    self.emitter.mark_kept(input);
                }
            } else if usage == DelegateUse::Schedules {
                self.emitter.edges.push((block, Edge::KeptDelegate(operand.ty)));
            }
        }
    }

    fn delegate_use(&self, node: &Node) -> DelegateUse {
        match node.action {
            Action::Dispatcher(Dispatch::Bind, _) | Action::Host { .. } => DelegateUse::Schedules,
            Action::Dispatcher(Dispatch::Unbind, _) | Action::Compute(Computation::Equal { .. }) => {
                DelegateUse::Compares
            }
            _ if self.has_tag(node, NodeTag::SetTimerByEvent) => DelegateUse::Schedules,
            _ if self.has_tag(node, NodeTag::FindTimer) => DelegateUse::Compares,
            _ => DelegateUse::Keeps,
        }
    }

    /// Call this at the start of an entry. If the entry resumes a latent node, it puts the continuation between two
    /// marks.
    pub fn audit_entry(&mut self, at: At, function: FunctionId) {
        if !self.emitter.is_audited() || !self.expansion.node(at).is_latent() {
            return;
        }
        let site = self.site(at);
        let emitter = &mut self.emitter;
        emitter.tables.code().audit.get_or_insert_default().continuations.insert(site, function);
        emitter.mark(Mark::Resumes(site));
        let first = emitter.block();
        let then = emitter.block();
        emitter.exit(Exit::Sequence { first, then });
        emitter.enter(then);
        emitter.mark(Mark::Finishes);
        emitter.enter(first);
    }

    /// The edge to the graphs that a node runs, or allows to run later.
    fn call_edge(&self, node: &Node) -> Option<Edge> {
        match node.action {
            Action::Call(Callee::Function(function)) => Some(Edge::Function(function)),
            Action::Call(Callee::Method(method) | Callee::Message(method)) => self.method_edge(target(node), method),
            Action::CallLater { method, .. } => self.method_edge(target(node), method),
            Action::Flow(Flow::DestroyActor) => self.method_edge(Some(&node.inputs[0].operand), MethodId::END_PLAY),
            Action::Flow(Flow::SetTickEnabled) => match node.inputs[0].operand.source {
                Source::Default | Source::Bits(0) => None,
                _ => self.method_edge(Some(&node.inputs[1].operand), MethodId::TICK),
            },
            Action::Catalog(_) if self.has_tag(node, NodeTag::UnpauseTimer) => Some(Edge::PausedTimer),
            Action::Dispatcher(Dispatch::Call, field) if is_self(target(node)) => Some(Edge::OwnBroadcast(field)),
            Action::Dispatcher(Dispatch::Call, field) => Some(Edge::Broadcast(field)),
            Action::Create { class, .. } => match node.inputs[0].operand.unconverted().source {
                Source::Absent => Some(Edge::Create(class)),
                Source::Bits(value) => self.emitter.tables.symbols.types.code.class_of_value(value).map(Edge::Create),
                _ => Some(Edge::CreateAny(class)),
            },
            _ => None,
        }
    }

    /// The edge for a wire that creates a delegate. Its event is assumed to be called at some time, whether the
    /// delegate is scheduled or kept.
    fn new_delegate_edge(&self, at: At, operand: &graph::Operand) -> Option<Edge> {
        match operand.unconverted().source {
            Source::Delegate(method) => Some(Edge::OwnMethod(method)),
            Source::Output(node, _) => {
                let maker = self.expansion.node(At { node, ..at });
                let Action::CreateEvent { method, .. } = maker.action else { return None };
                self.method_edge(target(maker), method)
            }
            _ => None,
        }
    }

    fn method_edge(&self, target: Option<&graph::Operand>, method: MethodId) -> Option<Edge> {
        if is_self(target) {
            return Some(Edge::OwnMethod(method));
        }
        self.class_in(target?.unconverted().ty).map(|class| Edge::Method(class, method))
    }

    /// The class of an object type, or of the elements of an array of objects.
    fn class_in(&self, ty: TypeId) -> Option<ClassId> {
        match self.emitter.tables.types()[ty] {
            Type::Object(class) => Some(class),
            Type::Array(item) => self.class_in(item),
            _ => None,
        }
    }
}

fn target(node: &Node) -> Option<&graph::Operand> {
    let has_target = node.pins().last()?.is_target();
    node.inputs.last().filter(|_| has_target).map(|input| &input.operand)
}

fn is_self(target: Option<&graph::Operand>) -> bool {
    target.is_none_or(|target| matches!(target.unconverted().source, Source::This))
}

impl Emitter<'_, '_, '_> {
    fn is_audited(&self) -> bool {
        self.tables.symbols.types.code.audit.is_some()
    }

    fn mark(&mut self, mark: Mark) {
        self.op(Op::Audit { mark, args: ThinVec::new() });
    }

    /// Notes a class that the program names as a value.
    pub fn audit_constant(&mut self, ty: TypeId, bits: u64) {
        if !self.is_audited() || !matches!(self.tables.types().get(ty), Some(Type::Class(_))) {
            return;
        }
        let code = self.tables.code();
        let class = code.class_of_value(bits);
        if let Some(class) = class {
            code.audit.get_or_insert_default().named_classes.insert(class);
        }
    }

    /// Marks a newly created delegate as kept.
    fn mark_kept(&mut self, delegate: &LazyValue) {
        let args = match *delegate.kind {
            ValueKind::Delegate(method) => thin_vec![self.this(), self.symbol(Symbol::Method(method))],
            ValueKind::Registers(first) => self.operands(RegisterRange { first, ty: delegate.ty }),
            _ => return,
        };
        self.op(Op::Audit { mark: Mark::Keeps(delegate.ty), args });
    }

    /// Marks a `Bind`, `Unbind` or `UnbindAll` of the dispatcher at `place`.
    pub fn audit_binding(&mut self, dispatch: Dispatch, field: FieldId, place: &Place, delegate: &[Operand]) {
        if !self.is_audited() {
            return;
        }
        let (mark, mut args) = match dispatch {
            Dispatch::Bind => (Mark::Binds(field), delegate.into()),
            Dispatch::Unbind => (Mark::Unbinds(field), delegate.into()),
            _ => (Mark::UnbindsAll(field), thin_vec![Operand::ZERO; 2]),
        };
        if let Root::Object(owner, _) = place.root {
            args.push(owner);
        }
        self.op(Op::Audit { mark, args });
    }

    /// Adds the blocks of a graph that has been lowered to the program's flow graph.
    pub fn audit_graph(&mut self, entries: &[EntryPoint]) {
        let Some(flow) = &mut self.tables.code().audit else { return };
        let first = flow.blocks.len();
        let id = |label: Label| BlockId::at(first + label.index());
        for block in self.blocks.items() {
            let mut successors = Vec::new();
            block.exit.successors(|label| successors.push(label));
            flow.blocks.push(successors.into_iter().map(|label| Edge::Block(id(label))).collect());
        }
        for &(label, edge) in &self.edges {
            flow.blocks[id(label)].push(edge);
        }
        flow.entries.extend(entries.iter().map(|entry| (entry.function, id(entry.block))));
    }
}

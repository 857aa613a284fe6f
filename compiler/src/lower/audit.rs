//! Adds the marks and the flow graph by which `bpvm test` finds a wait that leads to an `Assert`, if the program is to be audited.

use bpvm_vm::code::{
    BlockId, ClassId, Edge, FieldId, FunctionId, Id, Label, Mark, MethodId, Op, Operand, Part, Place, Root, Type,
    TypeId,
};

use super::emit::Emitter;
use super::wires::Wires;
use crate::check::graph::{self, Action, Callee, Dispatch, Node, Source};
use crate::declare::builtin::Flow;
use crate::expand::At;
use crate::ir::{Entry, Exit};

impl Wires<'_, '_, '_> {
    /// For a node that is about to run: by this exec input, or by 0 if it is pure.
    pub fn audit_node(&mut self, at: At, pin: usize) {
        if !self.emitter.is_audited() {
            return;
        }
        let node = self.expansion.node(at);
        let site = self.site(at);
        let mut edges = Vec::from_iter(self.call_edge(node));
        if !node.is_pure() && !matches!(node.action, Action::Dispatcher(Dispatch::Unbind, _)) {
            edges.extend(node.inputs.iter().filter_map(|input| self.delegate_edge(at, &input.operand)));
        }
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

    /// At the start of an entry. A latent node's continuation is put between two marks.
    pub fn audit_entry(&mut self, at: At, function: FunctionId) {
        if !self.emitter.is_audited() || !self.expansion.node(at).is_latent() {
            return;
        }
        let site = self.site(at);
        let emitter = &mut self.emitter;
        emitter.tables.code().audit.get_or_insert_default().continuations.insert(site, function);
        emitter.mark(Mark::Resumes(site));
        let (first, then) = (emitter.block(), emitter.block());
        emitter.exit(Exit::Sequence { first, then });
        emitter.enter(then);
        emitter.mark(Mark::Finishes);
        emitter.enter(first);
    }

    /// The graphs that a node runs.
    fn call_edge(&self, node: &Node) -> Option<Edge> {
        match node.action {
            Action::Call(Callee::Function(function)) => Some(Edge::Function(function)),
            Action::Call(Callee::Method(method) | Callee::Message(method)) => self.method_edge(target(node), method),
            Action::Flow(Flow::DestroyActor) => self.method_edge(Some(&node.inputs[0].operand), MethodId::END_PLAY),
            Action::Dispatcher(Dispatch::Call, field) => Some(Edge::Broadcast(field)),
            Action::Create { class, .. } => match node.inputs[0].operand.unconverted().source {
                Source::Absent => Some(Edge::Create(class)),
                Source::Bits(value) => self.emitter.tables.symbols.types.code.class_of_value(value).map(Edge::Create),
                _ => Some(Edge::CreateAny(class)),
            },
            _ => None,
        }
    }

    /// An event that is handed to a timer, a dispatcher or anything else is taken to be called some time.
    fn delegate_edge(&self, at: At, operand: &graph::Operand) -> Option<Edge> {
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
        match target.map(graph::Operand::unconverted) {
            None | Some(graph::Operand { source: Source::This, .. }) => Some(Edge::OwnMethod(method)),
            Some(target) => self.class_in(target.ty).map(|class| Edge::Method(class, method)),
        }
    }

    /// Of a handle, or of those in an array.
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

impl Emitter<'_, '_, '_> {
    fn is_audited(&self) -> bool {
        self.tables.symbols.types.code.audit.is_some()
    }

    fn mark(&mut self, mark: Mark) {
        self.op(Op::Audit { mark, args: Vec::new() });
    }

    /// For a `Bind`, `Unbind` or `UnbindAll` of the dispatcher at `place`.
    pub fn audit_binding(&mut self, dispatch: Dispatch, field: FieldId, place: &Place, delegate: &[Operand]) {
        if !self.is_audited() {
            return;
        }
        let (mark, mut args) = match dispatch {
            Dispatch::Bind => (Mark::Binds(field), delegate.to_vec()),
            Dispatch::Unbind => (Mark::Unbinds(field), delegate.to_vec()),
            _ => (Mark::UnbindsAll(field), vec![Operand::ZERO; 2]),
        };
        if let Root::Object(owner, _) = place.root {
            args.push(owner);
        }
        self.op(Op::Audit { mark, args });
    }

    /// Adds the blocks of a graph that has been lowered to the program's flow graph.
    pub fn audit_graph(&mut self, entries: &[Entry]) {
        let Some(flow) = &mut self.tables.code().audit else { return };
        let first = flow.blocks.len();
        let id = |label: Label| BlockId::at(first + label.index());
        for block in self.blocks.items() {
            let mut successors = Vec::new();
            match &block.exit {
                Exit::Op(op) => op.parts(&mut |part| {
                    if let Part::Label(&label) = part {
                        successors.push(label);
                    }
                }),
                &Exit::Sequence { first, then } => successors.extend([first, then]),
                Exit::EndChain => {}
            }
            flow.blocks.push(successors.into_iter().map(|label| Edge::Block(id(label))).collect());
        }
        for &(label, edge) in &self.edges {
            flow.blocks[id(label)].push(edge);
        }
        flow.entries.extend(entries.iter().map(|entry| (entry.function, id(entry.block))));
    }
}

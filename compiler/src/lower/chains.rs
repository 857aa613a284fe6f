//! Follows exec links, and lowers each exec input that a chain can reach. A straight run of nodes shares one block.

use bpvm_vm::bytecode::{BinaryOp, Bits, FunctionId, Label, Op, Operand, Probe, ThinVec, TypeId, thin_vec};
use foldhash::HashMap;

use super::compute::{BYTE_MASK, arithmetic};
use super::map_entries::has_key;
use super::place::Address;
use super::property::PropertyCopy;
use super::value::LazyValue;
use super::wires::WireLowerer;
use crate::check::graph::{self, Action, Dispatch, Input, Link, Node, Source};
use crate::declare::builtin::{Arithmetic, Flow};
use crate::declare::signature::Pin;
use crate::expand::At;
use crate::ir::{EntryPoint, Exit};

pub struct ChainLowerer<'w, 't, 'a> {
    pub wires: WireLowerer<'w, 't, 'a>,
    pub entries: Vec<EntryPoint>,
    /// The block of each exec input that has been reached, and that starts one.
    labels: HashMap<(At, usize), Label>,
    /// The exec inputs that have yet to be lowered, each with the block to append it to.
    pending: Vec<(At, usize, Label)>,
    /// For each latent node, the index of the wait or method by which it resumes. All of its exec inputs share that.
    pub(super) resumptions: HashMap<At, u32>,
}

impl<'w, 't, 'a> ChainLowerer<'w, 't, 'a> {
    pub fn new(wires: WireLowerer<'w, 't, 'a>) -> Self {
        ChainLowerer {
            wires,
            entries: Vec::new(),
            labels: HashMap::default(),
            pending: Vec::new(),
            resumptions: HashMap::default(),
        }
    }

    /// Lowers the pending exec inputs, and all that they lead to.
    pub fn run(&mut self) {
        while let Some((at, pin, label)) = self.pending.pop()
            && !self.wires.emitter.tables.is_too_large()
        {
            self.wires.emitter.enter(label);
            self.wires.visit(at);
            self.wires.observe_entering(at, Some(pin));
            if pin == 0 && self.wires.expansion.node(at).is_latent() {
                self.guard_state();
            }
            self.wires.audit_node(at, pin);
            self.node(at, pin);
        }
    }

    /// Starts a new block as the entry of `function`, at a node. Returns the slots of its arguments.
    pub fn entry(&mut self, at: At, function: FunctionId, pins: &[Pin]) -> ThinVec<Operand> {
        let emitter = &mut self.wires.emitter;
        let block = emitter.begin();
        let (values, params): (Vec<_>, Vec<_>) = pins.iter().map(|pin| emitter.parameter(pin)).unzip();
        self.entries.push(EntryPoint { function, block, params: params.concat() });
        emitter.probe(Probe::Starts, None);
        if self.wires.expansion.node(at).is_latent() {
            self.wires.probe(at, || Probe::Resumes, None);
        } else {
            self.wires.observe_entering(at, None);
        }
        self.wires.audit_entry(at, function);
        self.wires.emitter.read_all(&values)
    }

    /// The block that an exec output leads to. In an observed graph, that is a new block with the output's probe.
    pub fn next(&mut self, at: At, output: usize) -> Label {
        if !self.wires.emitter.observes_nodes {
            return self.target(at, output);
        }
        let current = self.wires.emitter.current();
        let leaving = self.wires.emitter.begin();
        self.follow(at, output);
        self.wires.emitter.enter(current);
        leaving
    }

    /// The block of the node that an exec output is linked to.
    fn target(&mut self, at: At, output: usize) -> Label {
        let Some(Link { node, pin }) = self.wires.expansion.node(at).links[output] else {
            return self.wires.emitter.block();
        };
        let to = At { node, ..at };
        *self.labels.entry((to, pin)).or_insert_with(|| {
            let label = self.wires.emitter.block();
            self.pending.push((to, pin, label));
            label
        })
    }

    /// Goes on from the current block by following an exec output. One that is not linked ends the chain.
    pub fn follow(&mut self, at: At, output: usize) {
        self.wires.observe_leaving(at, output);
        let current = self.wires.emitter.current();
        // An entry keeps a block to itself, whose site names the event.
        let is_entry = self.entries.last().is_some_and(|entry| entry.block == current);
        match self.wires.expansion.node(at).links[output] {
            Some(Link { node, pin }) if !is_entry && !self.wires.expansion.is_join(At { node, ..at }) => {
                self.wires.emitter.tables.work += 1;
                self.pending.push((At { node, ..at }, pin, current));
            }
            Some(_) => {
                let label = self.target(at, output);
                self.wires.emitter.jump(label);
            }
            None => self.wires.emitter.exit(Exit::EndChain),
        }
    }

    /// Lowers a node as it runs when its exec input `pin` is entered.
    fn node(&mut self, at: At, pin: usize) {
        let expansion = self.wires.expansion;
        match expansion.node(at).action {
            Action::Macro { .. } => {
                let instance = expansion.child(at).expect("a program with no mistakes has a body for each macro");
                let node = expansion.instances[instance].graph.entry.expect("a macro has its `Inputs`");
                self.wires.observe_entering(At { instance, node }, None);
                self.follow(At { instance, node }, pin);
            }
            Action::Outputs => self.follow(expansion.instances[at.instance].parent.expect("the macro is placed"), pin),
            Action::Return => {
                let inputs = self.wires.inputs(at);
                let values = self.wires.emitter.read_all(&inputs);
                self.wires.emitter.exit(Exit::Op(Op::Return { values }));
            }
            Action::Flow(Flow::Branch) => {
                let inputs = self.wires.inputs(at);
                let condition = self.wires.emitter.read_one(&inputs[0]);
                self.fork(at, condition);
            }
            Action::Cast(class) => {
                let inputs = self.wires.inputs(at);
                let object = self.wires.emitter.read_one(&inputs[0]);
                let result = self.wires.emitter.produce(TypeId::OBJECT, |dst| Op::Cast { dst, object, class });
                self.wires.store_outputs(at, &[result]);
                self.fork(at, result);
            }
            Action::Switch(ref cases) => self.switch(at, cases),
            Action::Flow(Flow::Sequence) => self.sequence(at),
            Action::Flow(Flow::MultiGate) => self.multi_gate(at, pin),
            Action::Flow(Flow::Delay(kind)) => self.delay(at, pin, kind),
            Action::Dispatcher(Dispatch::WaitFor, field) => self.wait_for(at, pin, field),
            Action::Host { node, latent: true } => self.host_wait(at, pin, node),
            Action::Host { node, latent: false } => self.host_action(at, node),
            _ if self.wires.is_assert_with_values(expansion.node(at)) => self.assert(at),
            _ if self.sets_state_timer(expansion.node(at)) => self.state_timer(at),
            _ => {
                self.run_statement(at);
                self.follow(at, 0);
            }
        }
    }

    /// Evaluates the inputs of a [statement](Self::statement), runs it, and stores its outputs, which it also returns.
    pub(super) fn run_statement(&mut self, at: At) -> ThinVec<Operand> {
        let node = self.wires.expansion.node(at);
        let mut inputs = self.wires.inputs(at);
        let copies = self.wires.emitter.copy_properties(node, &mut inputs);
        let outputs = self.statement(node, &inputs, &copies);
        self.wires.emitter.write_back(copies);
        self.wires.store_outputs(at, &outputs);
        outputs
    }

    /// Runs a node that has only the exec pins `In` and `Then`, and gives the slots that it stores.
    fn statement(&mut self, node: &Node, inputs: &[LazyValue], copies: &[PropertyCopy]) -> ThinVec<Operand> {
        let emitter = &mut self.wires.emitter;
        match node.action {
            Action::Catalog(index) => return emitter.catalog(index, node, inputs),
            Action::Call(callee) => return emitter.call(callee, node, inputs),
            Action::CallLater { method, is_message } => {
                return thin_vec![emitter.call_later(method, is_message, node, inputs)];
            }
            Action::Create { class, ref fields, how } => return thin_vec![emitter.create(class, fields, how, inputs)],
            Action::Flow(Flow::Adjust(operator)) => {
                let result = self.adjust(operator, inputs);
                return thin_vec![self.wires.emitter.unless_missing(copies, result)];
            }
            Action::SetMember(field) => {
                let value = emitter.read(&inputs[0]);
                let object = emitter.read(&inputs[1]);
                let held = emitter.copy_to_new(inputs[1].ty, &object);
                let target = if inputs[1].is_this() { inputs[1].clone() } else { held.into() };
                emitter.write(&emitter.variable(&target, field), value);
                return emitter.operands(held);
            }
            Action::Set | Action::Flow(Flow::Assign) => {
                // `Set` takes the value first, and `Assign` the place.
                let (place, value) = if let Action::Set = node.action { (1, 0) } else { (0, 1) };
                let value = emitter.read(&inputs[value]);
                emitter.write(&inputs[place], value);
            }
            Action::Dispatcher(dispatch, field) => emitter.dispatch(dispatch, field, node, inputs),
            Action::Flow(Flow::DestroyActor) => emitter.destroy(&inputs[0]),
            Action::Flow(Flow::Spawning(stage)) => {
                let actor = emitter.receiver(&inputs[0]);
                emitter.spawn_stage(stage, actor);
            }
            Action::Flow(Flow::SetTickEnabled) => emitter.set_tick_enabled(&inputs[0], &inputs[1]),
            _ => unreachable!("no link leads to any other node"),
        }
        ThinVec::new()
    }

    /// Lowers `Increment` or `Decrement`. A missing key is added. Any other missing place gives one warning, and the result is 0.
    fn adjust(&mut self, operator: Arithmetic, inputs: &[LazyValue]) -> Operand {
        let emitter = &mut self.wires.emitter;
        let address = emitter.address(&inputs[0]);
        let amount = emitter.read_one(&inputs[1]);
        let (old, found) = match &address {
            Address::Memory(place) if has_key(place) => {
                let entry = emitter.peek_entry(place);
                (emitter.operands(entry.copy), Some(entry.found))
            }
            _ => {
                let found = address.may_be_missing().then(|| emitter.plain());
                (emitter.load(address.clone(), found), found)
            }
        };
        let value = emitter.copy_to_new(inputs[0].ty, &old).first;
        let missing = found.map(|found| emitter.guard(found.into()));
        emitter.op(Op::Binary {
            op: arithmetic(operator, inputs[0].ty),
            dst: value.into(),
            a: value.into(),
            b: amount,
        });
        if inputs[0].ty == TypeId::BYTE {
            emitter.op(Op::Binary { op: BinaryOp::And, dst: value.into(), a: value.into(), b: BYTE_MASK });
        }
        emitter.store(address, thin_vec![value.into()]);
        if let Some(missing) = missing {
            emitter.rejoin(missing);
        }
        value.into()
    }

    /// Goes on at the first exec output unless `condition` is zero, and else at the second.
    fn fork(&mut self, at: At, condition: Operand) {
        let then = self.next(at, 0);
        let otherwise = self.next(at, 1);
        self.wires.emitter.branch(condition, then, otherwise);
    }

    /// Goes on at the exec output with this index.
    pub fn choose(&mut self, at: At, index: Operand) {
        let outputs = self.wires.expansion.node(at).links.len();
        let cases = (0..outputs).map(|output| (output as i64, self.next(at, output))).collect();
        let otherwise = self.wires.emitter.block();
        self.wires.emitter.exit(Exit::Op(Op::Switch { value: index, cases, otherwise }));
    }

    fn sequence(&mut self, at: At) {
        let links = self.wires.expansion.node(at).links.iter().enumerate();
        let linked: Vec<usize> = links.filter_map(|(output, link)| link.map(|_| output)).collect();
        let Some((&last, others)) = linked.split_last() else { return self.wires.emitter.exit(Exit::EndChain) };
        for &output in others {
            let first = self.next(at, output);
            let then = self.wires.emitter.block();
            self.wires.emitter.exit(Exit::Sequence { first, then });
            self.wires.emitter.enter(then);
        }
        self.follow(at, last);
    }

    fn switch(&mut self, at: At, cases: &[Option<graph::Operand>]) {
        let inputs = self.wires.inputs(at);
        let value = self.wires.emitter.read_one(&inputs[0]);
        let mut numbers = ThinVec::new();
        for (output, case) in cases.iter().enumerate() {
            let Some(case) = case else { continue };
            let then = self.next(at, output);
            if let Source::Bits(bits) = case.source {
                numbers.push((i64::from_slot(bits), then));
                continue;
            }
            let text = self.wires.evaluate(at.instance, &[Input::from(case.clone())]);
            let emitter = &mut self.wires.emitter;
            let text = emitter.read(&text[0]);
            let otherwise = emitter.block();
            let equal = emitter.equal(case.ty, thin_vec![value], text, false);
            emitter.branch(equal, then, otherwise);
            emitter.enter(otherwise);
        }
        numbers.sort_unstable();
        let default = cases.iter().position(Option::is_none);
        let otherwise = match default {
            Some(output) => self.next(at, output),
            None => self.wires.emitter.block(),
        };
        let exit = if numbers.is_empty() {
            Op::Jump { target: otherwise }
        } else {
            Op::Switch { value, cases: numbers, otherwise }
        };
        self.wires.emitter.exit(Exit::Op(exit));
    }
}

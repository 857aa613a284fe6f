//! Lowers the host's nodes and methods: pure, with exits, and latent.

use bpvm_vm::bytecode::{Extern, ExternId, ExternKind, Op, Operand, ThinVec, Type, TypeId, WaitId};

use super::call::split_target;
use super::chains::ChainLowerer;
use super::emit::Emitter;
use super::tables::ExternKey;
use super::value::LazyValue;
use crate::check::graph::Node;
use crate::declare::signature::Pin;
use crate::declare::symbols::{RoutineId, machine_signature};
use crate::expand::At;
use crate::ir::Exit;

impl Emitter<'_, '_, '_> {
    /// Calls a node that does not wait, on each of its targets. Gives the slots of the last call's exit and outputs.
    pub fn host_call(&mut self, id: RoutineId, node: &Node, inputs: &[LazyValue]) -> ThinVec<Operand> {
        let (target, inputs) = split_target(node.pins(), inputs);
        let used = self.host_node(id);
        let several = self.is_array(&target);
        let types = self.tables.code().externs[used].result_types();
        let mut results = self.results(&types);
        let arguments: Vec<_> =
            node.pins().iter().zip(inputs).map(|(pin, input)| self.argument(pin, input, several)).collect();
        let refs = node.pins().iter().filter(|pin| pin.by_ref());
        let outputs = results.len() - refs.map(|pin| self.tables.types().width(pin.ty)).sum::<usize>();
        if several {
            self.fill_with_defaults(&results, &types);
        }
        self.each_target(&target, |this, target| {
            let (values, places) = this.copy_in(&arguments);
            let args = this.host_arguments(used, target, values);
            let needs_target = !places.is_empty() && this.tables.code().externs[used].class.is_some();
            let is_called = needs_target.then(|| this.is_alive(args[0]));
            this.op(Op::Host { results: results.clone(), node: used, wait: None, args });
            this.copy_out(places, &results[outputs..], is_called);
        });
        results.truncate(outputs);
        results.into_iter().map(Operand::Slot).collect()
    }

    /// The arguments of an extern: the target if it is a member, and then `values`.
    fn host_arguments(&mut self, used: ExternId, target: &LazyValue, values: ThinVec<Operand>) -> ThinVec<Operand> {
        let target = self.tables.code().externs[used].class.map(|_| self.read_one(target));
        target.into_iter().chain(values).collect()
    }

    /// The extern for one of the host's nodes. The first use adds it to the code.
    fn host_node(&mut self, id: RoutineId) -> ExternId {
        let site = self.site;
        self.tables.used_extern(ExternKey::Node(id), site, |symbols| {
            let node = symbols.host_node(id).expect("the routine is the host's");
            let routine = symbols.routines[id].clone();
            let class = routine.home.class();
            let target = class.map(|class| Pin::new("Target", symbols.types.object(class)));
            Extern {
                name: symbols.full_name(routine.home, &routine.name),
                kind: if node.pure {
                    ExternKind::Pure
                } else if node.latent {
                    ExternKind::Latent
                } else {
                    ExternKind::Action
                },
                class,
                signature: machine_signature(
                    &Vec::from_iter(target.into_iter().chain(routine.inputs)),
                    &routine.outputs,
                ),
                exits: node.exits.iter().map(|exit| exit.to_string()).collect(),
                rules: node.wait_rules(),
                calls_back: node.calls_back,
                site,
            }
        })
    }
}

impl ChainLowerer<'_, '_, '_> {
    pub fn host_action(&mut self, at: At, id: RoutineId) {
        let node = self.wires.expansion.node(at);
        let mut inputs = self.wires.inputs(at);
        let copies = self.wires.emitter.copy_properties(node, &mut inputs);
        let results = self.wires.emitter.host_call(id, node, &inputs);
        self.wires.emitter.write_back(copies);
        self.leave(at, id, &results);
    }

    /// Lowers a latent node. `In` hands the host a ticket and `Cancel` drops it; both then end their chain. The wait resumes
    /// with the results that the host gives.
    pub fn host_wait(&mut self, at: At, pin: usize, id: RoutineId) {
        let is_new = !self.resumptions.contains_key(&at);
        let next_wait = self.wires.emitter.tables.code().waits.len() as u32;
        let wait = WaitId(*self.resumptions.entry(at).or_insert(next_wait));
        if pin == 0 {
            let inputs = self.wires.inputs(at);
            let (target, inputs) = split_target(self.wires.expansion.node(at).pins(), &inputs);
            let emitter = &mut self.wires.emitter;
            let used = emitter.host_node(id);
            let values = emitter.read_all(inputs);
            let args = emitter.host_arguments(used, &target, values);
            emitter.op(Op::Host { results: ThinVec::new(), node: used, wait: Some(wait), args });
        } else {
            self.wires.emitter.op(Op::CancelWait { wait, leaves_state: false });
        }
        self.wires.emitter.exit(Exit::EndChain);
        if is_new {
            self.host_continuation(at, id);
        }
    }

    /// Adds the wait of a latent node, and lowers the function that resumes it.
    fn host_continuation(&mut self, at: At, id: RoutineId) {
        let node = self.wires.expansion.node(at);
        let used = self.wires.emitter.host_node(id);
        let code = self.wires.emitter.tables.code();
        let has_target_lost = code.externs[used].rules.target_lost.is_some();
        // The exit is passed as an enum. A save stores an enum by its variant's name, so a completed ticket keeps its
        // exit even if the host reorders them.
        let variants = code.externs[used].exits.clone();
        let mut params: Vec<Pin> = Vec::new();
        if !variants.is_empty() {
            params.push(Pin::new("@Exit", code.types.intern(Type::Enum { name: "Exit".into(), variants })));
        }
        params.extend(node.signature.form().outputs.iter().cloned());
        if has_target_lost {
            params.push(Pin::new("@IsTargetLost", TypeId::BOOL));
        }
        let (_, resume) = self.add_wait(at, Some(used), &params);
        let mut results = self.entry(at, resume, &params);
        if has_target_lost {
            let is_lost = results.pop().expect("the flag is the last parameter");
            // The host gives no outputs for this exit, so the node keeps those that it has.
            let lost = self.next(at, node.links.len() - 1);
            let answered = self.wires.emitter.block();
            self.wires.emitter.branch(is_lost, lost, answered);
            self.wires.emitter.enter(answered);
        }
        self.leave(at, id, &results);
    }

    /// Stores the outputs, and goes on at the exit that the first result names, if the node has any.
    fn leave(&mut self, at: At, id: RoutineId, results: &[Operand]) {
        let exits = self.wires.emitter.tables.symbols.host_node(id).map_or(0, |node| node.exits.len());
        let (exit, outputs) = results.split_at(exits.min(1));
        self.wires.store_outputs(at, outputs);
        match *exit {
            [value] => self.choose(at, value),
            _ => self.follow(at, 0),
        }
    }
}

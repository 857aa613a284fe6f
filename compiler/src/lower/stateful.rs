//! Lowers the built-in nodes that keep state between runs: the delays, `WaitFor` and `MultiGate`.
//!
//! The names under which they keep it are keys in saved games, so they must not change.

use bpvm_vm::bytecode::{
    AWAITED, BinaryOp, ClassId, ExternId, Field, FieldId, FunctionId, MethodId, MethodKind, Native, Op, Operand, Probe,
    Role, Symbol, Type, TypeId, Typed, Wait, WaitId, thin_vec,
};

use super::call::split_target;
use super::chains::ChainLowerer;
use super::value::{LazyValue, RegisterRange, ValueKind};
use crate::declare::builtin::DelayKind;
use crate::declare::signature::Pin;
use crate::declare::symbols::{Home, machine_signature};
use crate::expand::At;
use crate::ir::Exit;

impl ChainLowerer<'_, '_, '_> {
    fn class(&mut self) -> ClassId {
        self.wires.expansion.root().class(self.wires.emitter.tables.code()).expect("only an event graph waits")
    }

    /// Adds a wait for a node, and declares the function that resumes it. The caller lowers that function's body.
    pub fn add_wait(&mut self, at: At, node: Option<ExternId>, params: &[Pin]) -> (WaitId, FunctionId) {
        let class = self.class();
        let name = self.wires.expansion.path(at);
        let site = self.wires.emitter.site;
        let tables = &mut self.wires.emitter.tables;
        let signature = machine_signature(params, &[]);
        let resume = tables.symbols.add_function(Home::Class(class), &format!("graph/{name}"), signature);
        let field = tables.code().fields.push(Field { class, name, ty: TypeId::INT64, role: Role::Wait });
        (
            tables.code().waits.push(Wait { field, resume, node, site, until_next_frame: false, in_real_time: false }),
            resume,
        )
    }

    /// Lowers a delay. `In` starts the wait and `Cancel` drops it; both then end their chain.
    pub fn delay(&mut self, at: At, pin: usize, kind: DelayKind) {
        let restart = kind == DelayKind::Retriggerable;
        let is_new = !self.resumptions.contains_key(&at);
        let next_wait = self.wires.emitter.tables.code().waits.len() as u32;
        let wait = WaitId(*self.resumptions.entry(at).or_insert(next_wait));
        if pin == 0 {
            let inputs = self.wires.inputs(at);
            let seconds = inputs.first().map_or(Operand::ZERO, |duration| self.wires.emitter.read_one(duration));
            let value = Typed { ty: TypeId::FLOAT, slots: thin_vec![seconds] };
            self.wires.emitter.probe(Probe::Waits { wait, restart }, Some(value));
            self.wires.emitter.op(Op::Wait { wait, seconds, restart });
        } else {
            self.wires.emitter.op(Op::CancelWait { wait, leaves_state: false });
        }
        self.wires.emitter.exit(Exit::EndChain);
        if is_new {
            let (_, resume) = self.add_wait(at, None, &[]);
            let declared = &mut self.wires.emitter.tables.code().waits[wait];
            declared.until_next_frame = kind == DelayKind::UntilNextFrame;
            declared.in_real_time = kind == DelayKind::RealTime;
            self.entry(at, resume, &[]);
            self.follow(at, 0);
        }
    }

    /// Lowers `WaitFor`, which waits by binding a hidden method to the dispatcher. The node stores the object that it
    /// is bound to, or `None` if it is not waiting.
    pub fn wait_for(&mut self, at: At, pin: usize, dispatcher: FieldId) {
        let node = self.wires.expansion.node(at);
        let params = &node.signature.form().outputs;
        let awaited = self.awaited(at, dispatcher);
        let mut resume = None;
        if !self.resumptions.contains_key(&at) {
            let class = self.class();
            let name = self.wires.expansion.path(at);
            let kind = MethodKind::Resumes(dispatcher);
            let signature = machine_signature(params, &[]);
            let (method, function) = self.wires.emitter.tables.symbols.add_hidden_method(class, &name, kind, signature);
            self.resumptions.insert(at, method.0);
            resume = Some(function);
        }
        let method = self.wires.emitter.symbol(Symbol::Method(MethodId(self.resumptions[&at])));
        if pin == 0 {
            let inputs = self.wires.inputs(at);
            self.start_waiting(&split_target(node.pins(), &inputs).0, awaited, dispatcher, method);
        } else {
            self.stop_waiting(awaited, dispatcher, method);
        }
        self.wires.emitter.exit(Exit::EndChain);
        if let Some(function) = resume {
            let arguments = self.entry(at, function, params);
            // A dispatcher calls a copy of its bindings, so this may run after the wait was cancelled or resumed.
            self.wires.emitter.guard(awaited.first.into());
            self.cancel_wait_for(at, dispatcher);
            self.wires.store_outputs(at, &arguments);
            self.follow(at, 0);
        }
    }

    /// Does what *Cancel* does to a `WaitFor`, if any chain reaches that node.
    pub fn cancel_wait_for(&mut self, at: At, dispatcher: FieldId) {
        let Some(&method) = self.resumptions.get(&at) else { return };
        let awaited = self.awaited(at, dispatcher);
        let method = self.wires.emitter.symbol(Symbol::Method(MethodId(method)));
        self.stop_waiting(awaited, dispatcher, method);
    }

    /// Where a `WaitFor` stores the object that it is bound to.
    fn awaited(&mut self, at: At, dispatcher: FieldId) -> RegisterRange {
        let code = self.wires.emitter.tables.code();
        let owner = code.types.intern(Type::Object(code.fields[dispatcher].class));
        self.wires.state(at, AWAITED, owner)
    }

    fn start_waiting(&mut self, target: &LazyValue, awaited: RegisterRange, dispatcher: FieldId, method: Operand) {
        let emitter = &mut self.wires.emitter;
        let wanted = emitter.read_one(target);
        let object = emitter.this();
        let place = emitter.place_of(&awaited.into(), dispatcher);
        // A destroyed Self starts no waits.
        let this_if_alive = emitter.alive(object);
        emitter.guard(this_if_alive);

        // A node that is already waiting does nothing. But `UnbindAll` may have removed its binding, and the only way
        // to find out is to bind again and see whether that was new.
        let alive = emitter.alive(awaited.first.into());
        let idle = emitter.guard(alive);
        let was_gone = emitter.bind(place.clone(), object, method);
        emitter.guard(was_gone);
        emitter.op(Op::Unbind { place: place.clone().into(), object, method });
        emitter.rejoin(idle);

        emitter.copy(awaited.first, wanted);
        emitter.bind(place, object, method);
    }

    fn stop_waiting(&mut self, awaited: RegisterRange, dispatcher: FieldId, method: Operand) {
        let emitter = &mut self.wires.emitter;
        let alive = emitter.alive(awaited.first.into());
        let gone = emitter.guard(alive);
        let place = emitter.place_of(&awaited.into(), dispatcher);
        let object = emitter.this();
        emitter.op(Op::Unbind { place: place.into(), object, method });
        emitter.rejoin(gone);
        emitter.copy(awaited.first, Operand::ZERO);
    }

    /// Lowers `MultiGate`. It stores which outputs are used, and how many. While the count is zero, the array is stale.
    pub fn multi_gate(&mut self, at: At, pin: usize) {
        let outputs = self.wires.expansion.node(at).links.len();
        let flags = self.wires.emitter.tables.code().types.intern(Type::Array(TypeId::BOOL));
        let used = self.wires.state(at, "Used", flags);
        let count = self.wires.state(at, "Count", TypeId::INT).first;
        if pin == 1 {
            self.wires.emitter.copy(count, Operand::ZERO);
            return self.wires.emitter.exit(Exit::EndChain);
        }
        let inputs = self.wires.inputs(at);
        let emitter = &mut self.wires.emitter;
        let total = Operand::constant(outputs as i32);
        let [is_random, repeats, start] = [0, 1, 2].map(|pin| emitter.read_one(&inputs[pin]));
        let spent = emitter.binary(BinaryOp::Equal, count, total);
        let restarts = emitter.binary(BinaryOp::And, spent, repeats);
        emitter.op(Op::Select { dst: count.into(), condition: restarts, a: Operand::ZERO, b: count.into() });
        let left = emitter.binary(BinaryOp::SubInt, total, count);
        emitter.guard(left);
        let is_first = emitter.binary(BinaryOp::Equal, count, Operand::ZERO);
        let later = emitter.guard(is_first);
        emitter.op(Op::Build { dst: used.first, ty: flags, items: thin_vec![Operand::ZERO; outputs] });
        emitter.rejoin(later);

        // A `StartIndex` chooses the first output of a round even when the rest are random.
        let has_start = emitter.is_below(start, total);
        let index = emitter.allocate(TypeId::INT);
        emitter.op(Op::Select { dst: index.first.into(), condition: has_start, a: start, b: Operand::ZERO });
        let is_chosen = emitter.binary(BinaryOp::And, is_first, has_start);
        let draws = emitter.binary(BinaryOp::Greater, is_random, is_chosen);
        let skip = self.draw(draws, left);
        self.take_unused(used, index, skip, total);
        self.wires.emitter.op(Op::Binary {
            op: BinaryOp::AddInt,
            dst: count.into(),
            a: count.into(),
            b: Operand::constant(1),
        });
        self.choose(at, index.first.into());
    }

    /// A random number below `limit` if `condition` holds, and else 0.
    fn draw(&mut self, condition: Operand, limit: Operand) -> RegisterRange {
        let emitter = &mut self.wires.emitter;
        let node = "RandomInteger".to_owned();
        let ints = vec![TypeId::INT];
        let native =
            emitter.tables.native(Native { node, form: 0, params: Vec::new(), inputs: ints.clone(), outputs: ints });
        let number = emitter.copy_to_new(TypeId::INT, &[Operand::ZERO]);
        let in_order = emitter.guard(condition);
        emitter.op(Op::Native { results: thin_vec![number.first], native, subject: None, args: thin_vec![limit] });
        emitter.rejoin(in_order);
        number
    }

    /// Moves `index` up and around to an unused output, passing over `skip` of them, and marks that one as used.
    fn take_unused(&mut self, used: RegisterRange, index: RegisterRange, skip: RegisterRange, total: Operand) {
        let emitter = &mut self.wires.emitter;
        let flag = LazyValue::new(TypeId::BOOL, ValueKind::Element(used.into(), index.into()));
        let test = emitter.block();
        emitter.rejoin(test);
        let is_used = emitter.read_one(&flag);
        let passes = emitter.binary(BinaryOp::Or, is_used, skip.first);
        let found = emitter.guard(passes);
        let is_unused = emitter.binary(BinaryOp::Equal, is_used, Operand::ZERO);
        emitter.op(Op::Binary { op: BinaryOp::SubInt, dst: skip.first.into(), a: skip.first.into(), b: is_unused });
        let next = emitter.binary(BinaryOp::AddInt, index.first, Operand::constant(1));
        emitter.op(Op::Binary { op: BinaryOp::RemInt, dst: index.first.into(), a: next, b: total });
        emitter.jump(test);
        emitter.enter(found);
        emitter.write(&flag, thin_vec![Operand::constant(true)]);
    }
}

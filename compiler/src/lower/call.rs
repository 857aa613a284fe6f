//! Lowers what one object does to another: calls and dispatchers.

use bpvm_vm::bytecode::{
    self, BinaryOp, ClassId, FieldId, IfMissing, Kind, MethodId, Op, Operand, Place, Receiver, Root, Slot, Symbol,
    ThinVec, Type, TypeId, thin_vec,
};

use super::emit::Emitter;
use super::map_entries::{Entry, has_key};
use super::place::Address;
use super::value::{LazyValue, RegisterRange, ValueKind};
use crate::check::graph::{Callee, Dispatch, Node};
use crate::declare::signature::{Pin, PinRole};
use crate::ir::Exit;

/// An input of a call, evaluated once for all of its targets.
pub enum Argument {
    Value(ThinVec<Operand>),
    Place(Address),
    /// A place within a map's entry, on a `ref` pin, which adds a missing key.
    Entry(Place),
}

/// An element that is passed by reference.
struct ElementCopy {
    place: Place,
    copy: RegisterRange,
    /// Holds whether the element existed when it was copied.
    found: Slot,
}

impl Emitter<'_, '_, '_> {
    /// Calls an event or function on each of its targets, and gives the slots of the last call's outputs.
    pub fn call(&mut self, callee: Callee, node: &Node, inputs: &[LazyValue]) -> ThinVec<Operand> {
        let (target, inputs) = split_target(node.pins(), inputs);
        let several = self.is_array(&target);
        let arguments: Vec<_> =
            node.pins().iter().zip(inputs).map(|(pin, input)| self.argument(pin, input, several)).collect();
        let results = self.results(&node.outputs);
        if several || matches!(callee, Callee::Nothing) {
            self.fill_with_defaults(&results, &node.outputs);
        }
        self.each_target(&target, |this, target| {
            let (callee, receiver) = match callee {
                Callee::Nothing => return,
                Callee::Function(function) => (bytecode::Callee::Function(function), Receiver::This),
                Callee::Method(method) => (bytecode::Callee::Method(method), this.receiver(target)),
                Callee::Message(method) if target.is_this() => (bytecode::Callee::Method(method), Receiver::This),
                Callee::Message(method) => (bytecode::Callee::Method(method), Receiver::Quiet(this.read_one(target))),
            };
            this.with_aliases(&arguments, |args| Op::Call { results: results.clone(), callee, receiver, args });
        });
        results.into_iter().map(Operand::Slot).collect()
    }

    /// Lowers `CallLater`, and returns the id of its timer.
    pub fn call_later(&mut self, method: MethodId, is_message: bool, node: &Node, inputs: &[LazyValue]) -> Operand {
        let (target, inputs) = split_target(node.pins(), inputs);
        let (delay, arguments) = inputs.split_last().expect("the delay follows the arguments");
        let args = self.read_all(arguments);
        let seconds = self.read_one(delay);
        let object = self.read_one(&target);
        let quiet = is_message || target.is_this();
        self.produce(TypeId::INT64, |dst| Op::CallLater { dst, method, args, object, seconds, quiet })
    }

    pub fn fill_with_defaults(&mut self, results: &[Slot], types: &[TypeId]) {
        let defaults: Vec<_> = types.iter().flat_map(|&ty| self.default(ty)).collect();
        for (&dst, src) in results.iter().zip(defaults) {
            self.copy(dst, src);
        }
    }

    /// Evaluates one argument. With `lasting`, its value must survive other calls, since it serves several targets.
    pub fn argument(&mut self, pin: &Pin, input: &LazyValue, lasting: bool) -> Argument {
        if pin.by_ref() {
            match self.fixed_address(input) {
                Address::Memory(place) if pin.role == PinRole::Ref && has_key(&place) => Argument::Entry(place),
                address => Argument::Place(address),
            }
        } else if lasting {
            Argument::Value(self.snapshot(std::slice::from_ref(input)))
        } else {
            Argument::Value(self.read(input))
        }
    }

    /// Reads the values into new registers, so that calls between here and their use cannot change them.
    pub fn snapshot(&mut self, inputs: &[LazyValue]) -> ThinVec<Operand> {
        self.read_all(inputs).into_iter().map(|operand| self.snapshot_one(operand)).collect()
    }

    /// Emits a call with an alias for each place among its arguments. An element has no stable address, so it is copied
    /// in, and copied back if it existed both before and after the call.
    fn with_aliases(&mut self, arguments: &[Argument], call: impl FnOnce(ThinVec<Operand>) -> Op) {
        let mut args = ThinVec::new();
        let mut copies = Vec::new();
        for argument in arguments {
            let place = match argument {
                Argument::Value(slots) => {
                    args.extend_from_slice(slots);
                    continue;
                }
                Argument::Place(Address::Memory(place)) if !place.steps.is_empty() => {
                    let copy = self.allocate(place.ty);
                    let found = self.plain();
                    self.op(Op::Load { dst: self.slots(copy), place: place.clone(), found: Some(found) });
                    copies.push(ElementCopy { place: place.clone(), copy, found });
                    Address::Registers(copy).place()
                }
                Argument::Entry(place) => {
                    let Entry { copy, found, .. } = self.add_entry(place);
                    copies.push(ElementCopy { place: place.clone(), copy, found });
                    Address::Registers(copy).place()
                }
                Argument::Place(address) => address.clone().place(),
            };
            args.push(self.borrow(place));
        }
        let loans = self.lend_elements(&copies, &mut args);
        self.op(call(args));
        for (index, ElementCopy { place, copy, found }) in copies.into_iter().enumerate() {
            let skip = self.guard(found.into());
            let src = self.operands(copy);
            self.op(match loans.get(index) {
                Some(&lent) => Op::GiveBack { place: place.into(), src, lent },
                None => Op::Store { place, src, missing: IfMissing::Skip },
            });
            self.rejoin(skip);
        }
    }

    /// Emits an [`Op::Lend`] for each element that holds strings or containers, so that the callee can change those
    /// without copying them. Returns, for each element, an operand that says whether its loan began. The list is empty
    /// if no element needs one.
    fn lend_elements(&mut self, copies: &[ElementCopy], args: &mut [Operand]) -> Vec<Operand> {
        let types = self.tables.types();
        let is_lent = |element: &ElementCopy| types.kinds(element.place.ty).iter().any(|&kind| kind != Kind::Plain);
        let are_lent: Vec<bool> = copies.iter().map(is_lent).collect();
        if !are_lent.contains(&true) {
            return Vec::new();
        }
        // An argument may be the very container that an element is about to be taken out of.
        for arg in args {
            if matches!(*arg, Operand::Slot(slot) if matches!(self.registers[slot], Kind::Owned(_))) {
                *arg = self.snapshot_one(*arg);
            }
        }
        // The latest loan ends first, and elements are copied back in pin order.
        let mut loans = vec![Operand::ZERO; copies.len()];
        for index in (0..copies.len()).rev().filter(|&index| are_lent[index]) {
            let place = copies[index].place.clone();
            loans[index] = self.produce(TypeId::BOOL, |dst| Op::Lend { dst, place });
        }
        loans
    }

    /// Emits an alias of a place that has no steps. If the place's object is `None`, that warns once, here, and the
    /// alias refers to a local default instead.
    fn borrow(&mut self, place: Place) -> Operand {
        let dst = self.alias(place.ty);
        self.op(Op::Borrow { dst, place: place.clone() });
        if let Root::Object(object, _) = place.root {
            let stand_in = self.copy_to_new(place.ty, &vec![Operand::ZERO; self.tables.types().width(place.ty)]);
            let alive = self.alive(object);
            let is_missing = self.binary(BinaryOp::Equal, alive, Operand::ZERO);
            let is_there = self.guard(is_missing);
            self.op(Op::Load { dst: self.slots(stand_in), place, found: None });
            self.op(Op::Borrow { dst, place: Address::Registers(stand_in).place() });
            self.rejoin(is_there);
        }
        dst.into()
    }

    /// Lowers a dispatcher's `Bind`, `Unbind`, `UnbindAll` or `Call`.
    pub fn dispatch(&mut self, dispatch: Dispatch, field: FieldId, node: &Node, inputs: &[LazyValue]) {
        let (target, inputs) = split_target(node.pins(), inputs);
        let args = self.snapshot(inputs);
        self.each_target(&target, |this, target| {
            if dispatch == Dispatch::Call && this.tables.symbols.is_imported_field(field) {
                let callee = bytecode::Callee::Method(this.tables.symbols.broadcast_method(field));
                let receiver = this.receiver(target);
                return this.op(Op::Call { results: ThinVec::new(), callee, receiver, args });
            }
            let bindings = this.variable(target, field);
            if dispatch == Dispatch::Call {
                let list = LazyValue::new(this.tables.types().leaves(bindings.ty)[0], ValueKind::Field(bindings, 0));
                return this.each_element(&list, |this, binding| {
                    let delegate = this.read(binding);
                    this.op(Op::Invoke { object: delegate[0], method: delegate[1], signature: binding.ty, args });
                });
            }
            let place = this.address(&bindings).place();
            this.audit_binding(dispatch, field, &place, &args);
            match dispatch {
                Dispatch::Bind => _ = this.bind(place, args[0], args[1]),
                Dispatch::Unbind => this.op(Op::Unbind { place: place.into(), object: args[0], method: args[1] }),
                _ => this.op(Op::Store { place, src: thin_vec![Operand::ZERO; 2], missing: IfMissing::Warn }),
            }
        });
    }

    /// Lowers `CreateEvent`. The method is `usual`, unless the object is of one of the classes in `exceptions`.
    pub fn delegate(
        &mut self,
        target: &LazyValue,
        usual: MethodId,
        exceptions: &[(ClassId, MethodId)],
    ) -> ThinVec<Operand> {
        let object = self.read_one(target);
        let mut method = self.symbol(Symbol::Method(usual));
        for &(class, own) in exceptions {
            let fits = self.produce(TypeId::OBJECT, |dst| Op::Cast { dst, object, class });
            let own = self.symbol(Symbol::Method(own));
            method = self.select(fits, &[own], &[method], TypeId::INT64)[0];
        }
        thin_vec![object, method]
    }

    /// Emits an [`Op::Bind`]. The result says whether the binding is new.
    pub fn bind(&mut self, place: Place, object: Operand, method: Operand) -> Operand {
        self.produce(TypeId::BOOL, |added| Op::Bind { added, place: place.into(), object, method })
    }

    pub fn set_tick_enabled(&mut self, enabled: &LazyValue, target: &LazyValue) {
        let enabled = self.read_one(enabled);
        self.each_target(target, |this, target| {
            let actor = this.receiver(target);
            this.op(Op::SetTickEnabled { actor, enabled });
        });
    }

    pub fn variable(&self, object: &LazyValue, field: FieldId) -> LazyValue {
        object.member(field, self.tables.symbols.fields[field].pin.ty)
    }

    pub fn place_of(&mut self, object: &LazyValue, field: FieldId) -> Place {
        self.address(&self.variable(object, field)).place()
    }

    pub fn receiver(&mut self, target: &LazyValue) -> Receiver {
        if target.is_this() { Receiver::This } else { Receiver::Object(self.read_one(target)) }
    }

    pub fn is_array(&self, value: &LazyValue) -> bool {
        matches!(self.tables.types()[value.ty], Type::Array(_))
    }

    /// Emits `body` once for a single target, or in a loop for an array of targets.
    pub fn each_target(&mut self, target: &LazyValue, body: impl FnOnce(&mut Self, &LazyValue)) {
        if self.is_array(target) { self.each_element(target, body) } else { body(self, target) }
    }

    /// Emits a loop over a copy of an array.
    fn each_element(&mut self, array: &LazyValue, body: impl FnOnce(&mut Self, &LazyValue)) {
        let Type::Array(item) = self.tables.types()[array.ty] else { unreachable!("only an array has elements") };
        let slots = self.read(array);
        let copy = LazyValue::from(self.copy_to_new(array.ty, &slots));
        let index = self.copy_to_new(TypeId::INT, &[Operand::ZERO]);
        let length = self.length(&copy);
        let test = self.block();
        let iteration = self.block();
        let done = self.block();
        self.rejoin(test);
        self.exit(Exit::Op(Op::Branch {
            test: BinaryOp::Less,
            a: index.first.into(),
            b: length,
            then: iteration,
            otherwise: done,
        }));
        self.enter(iteration);
        let element = self.read(&LazyValue::new(item, ValueKind::Element(copy, index.into())));
        let element = self.copy_to_new(item, &element);
        body(self, &element.into());
        self.op(Op::Binary {
            op: BinaryOp::AddInt,
            dst: index.first.into(),
            a: index.first.into(),
            b: Operand::constant(1),
        });
        self.jump(test);
        self.enter(done);
    }
}

/// The node's target, which is Self if it has no such pin, and its other inputs.
pub fn split_target<'l>(pins: &[Pin], inputs: &'l [LazyValue]) -> (LazyValue, &'l [LazyValue]) {
    match inputs.split_last().filter(|_| pins.last().is_some_and(Pin::is_target)) {
        Some((target, others)) => (target.clone(), others),
        None => (LazyValue::new(TypeId::OBJECT, ValueKind::This), inputs),
    }
}

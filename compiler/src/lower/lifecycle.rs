//! Lowers making and destroying objects, with the calls that the program's [`Lifecycle`] asks for.

use bpvm_vm::bytecode::{
    BinaryOp, Callee, ClassId, FieldId, Lifecycle, MethodId, Op, Operand, Receiver, Symbol, ThinVec, Type, TypeId,
    thin_vec,
};

use super::emit::Emitter;
use super::value::LazyValue;
use crate::check::graph::{Creation, Start};
use crate::declare::builtin::SpawnStage;

impl Emitter<'_, '_, '_> {
    /// Lowers `Spawn`, `Construct` or `AddComponent`, and returns the new handle.
    pub fn create(&mut self, base: ClassId, fields: &[FieldId], how: Creation, inputs: &[LazyValue]) -> Operand {
        let class = if inputs[0].is_absent() { self.symbol(Symbol::Class(base)) } else { self.read_one(&inputs[0]) };
        let values = self.initial_values(fields, how, &inputs[1..]);
        let handle = self.allocate(TypeId::OBJECT);
        let new = Operand::from(handle.first);
        let adoption = match how.start {
            Start::Adopted(method) => Some((method, self.read_one(inputs.last().expect("it has a target")))),
            Start::Now | Start::Later => None,
        };
        let has_no_owner = adoption.map(|(method, owner)| {
            // With no owner nothing is made, and the call only warns.
            self.copy(handle.first, Operand::ZERO);
            let alive = self.alive(owner);
            let is_missing = self.binary(BinaryOp::Equal, alive, Operand::ZERO);
            let is_there = self.guard(is_missing);
            self.call_method(method, Receiver::Object(owner), thin_vec![Operand::ZERO]);
            self.rejoin(is_there);
            self.guard(alive)
        });
        self.op(Op::Create { dst: handle.first, class, base });
        let failed = self.guard(new);
        for (field, value) in values {
            self.write(&self.variable(&handle.into(), field), value);
        }
        if let Some((method, owner)) = adoption {
            self.op(Op::AnnounceSpawn { owner });
            // Nothing has run that could destroy it.
            self.produce(TypeId::BOOL, |dst| Op::FinishSpawn { dst });
            self.call_method(method, Receiver::Object(owner), thin_vec![new]);
        } else if self.tables.code().is_a(base, ClassId::ACTOR) {
            self.op(Op::AnnounceSpawn { owner: Operand::ZERO });
            let actor = Receiver::Object(new);
            self.call_all(|lifecycle| &lifecycle.prepare, actor);
            if matches!(how.start, Start::Now) {
                for stage in [SpawnStage::Construct, SpawnStage::Begin, SpawnStage::Finish] {
                    self.spawn_stage(stage, actor);
                }
            }
        }
        self.rejoin(failed);
        if let Some(has_no_owner) = has_no_owner {
            self.rejoin(has_no_owner);
        }
        new
    }

    /// Reads the pins that are given, each with its variable. A pin for one part of the transform comes later, and so wins.
    fn initial_values(
        &mut self,
        fields: &[FieldId],
        how: Creation,
        inputs: &[LazyValue],
    ) -> Vec<(FieldId, ThinVec<Operand>)> {
        let mut values = Vec::new();
        if let Some(parts) = how.transform.filter(|_| !inputs[fields.len()].is_absent()) {
            let slots = self.read(&inputs[fields.len()]);
            values.extend(parts.into_iter().zip(slots.chunks(slots.len() / parts.len()).map(ThinVec::from)));
        }
        let given = fields.iter().zip(inputs).filter(|(_, input)| !input.is_absent());
        values.extend(given.map(|(&field, input)| (field, self.read(input))));
        values
    }

    pub fn spawn_stage(&mut self, stage: SpawnStage, actor: Receiver) {
        match stage {
            SpawnStage::Construct => self.call_all(|lifecycle| &lifecycle.construct, actor),
            SpawnStage::Begin => self.call_all(|lifecycle| &lifecycle.begin, actor),
            SpawnStage::Finish => {
                let is_destroyed = self.produce(TypeId::BOOL, |dst| Op::FinishSpawn { dst });
                self.end_if(is_destroyed, |lifecycle| &lifecycle.end, actor);
            }
        }
    }

    /// Lowers the destruction of an actor or a component, or of each in an array.
    pub fn destroy(&mut self, target: &LazyValue) {
        self.each_target(target, |this, target| {
            let methods: Methods = match this.tables.types()[target.ty] {
                Type::Object(ClassId::COMPONENT) => |lifecycle| &lifecycle.end_component,
                _ => |lifecycle| &lifecycle.end,
            };
            let actor = this.receiver(target);
            this.observe_destroying(actor);
            let began = this.produce(TypeId::BOOL, |dst| Op::BeginDestroy { dst, actor });
            this.end_if(began, methods, actor);
        });
    }

    /// Emits the rest of a destruction, its calls and [`Op::FinishDestroy`], to run if `condition` is not zero.
    fn end_if(&mut self, condition: Operand, methods: Methods, object: Receiver) {
        let otherwise = self.guard(condition);
        self.call_all(methods, object);
        self.op(Op::FinishDestroy {});
        self.rejoin(otherwise);
    }

    fn call_all(&mut self, methods: Methods, receiver: Receiver) {
        for method in methods(&self.tables.code().lifecycle).to_vec() {
            self.call_method(method, receiver, ThinVec::new());
        }
    }

    fn call_method(&mut self, method: MethodId, receiver: Receiver, args: ThinVec<Operand>) {
        self.op(Op::Call { results: ThinVec::new(), callee: Callee::Method(method), receiver, args });
    }
}

/// Chooses one list of a lifecycle.
type Methods = fn(&Lifecycle) -> &[MethodId];

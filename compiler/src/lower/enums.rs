//! Lowers the nodes that need to know an enum's variants. A variant is its position, so most are a little arithmetic.

use bpvm_vm::bytecode::{BinaryOp, Op, Operand, ThinVec, Type, TypeId, thin_vec};

use super::emit::Emitter;
use super::value::LazyValue;
use crate::declare::builtin::EnumOperation;
use crate::ir::Exit;

impl Emitter<'_, '_, '_> {
    /// Returns the slots of the node's outputs, of which the first has the type `ty`.
    pub fn on_enum(&mut self, operation: EnumOperation, inputs: &[LazyValue], ty: TypeId) -> ThinVec<Operand> {
        let given: Vec<_> = inputs.iter().filter(|input| !input.is_absent()).cloned().collect();
        let slots = self.read_all(&given);
        let result = match operation {
            EnumOperation::At => {
                let is_valid = self.is_below(slots[0], self.count_of(ty));
                return thin_vec![self.select(is_valid, &slots, &[Operand::ZERO], ty)[0], is_valid];
            }
            EnumOperation::Count => self.count_of(inputs[0].ty),
            EnumOperation::Label => self.label(slots[0], inputs[0].ty),
            EnumOperation::Next => {
                // Adding the count makes a step back positive.
                let count = self.count_of(ty);
                let steps = self.binary(BinaryOp::RemInt, slots[1], count);
                let forward = self.binary(BinaryOp::AddInt, steps, count);
                let position = self.binary(BinaryOp::AddInt, slots[0], forward);
                self.binary(BinaryOp::RemInt, position, count)
            }
            EnumOperation::Bitmask => slots.into_iter().fold(Operand::ZERO, |bitmask, flag| {
                let bit = self.binary(BinaryOp::ShiftLeftInt, Operand::constant(1), flag);
                self.binary(BinaryOp::Or, bitmask, bit)
            }),
        };
        thin_vec![result]
    }

    fn variants(&self, ty: TypeId) -> &[String] {
        let Type::Enum { variants, .. } = &self.tables.types()[ty] else { unreachable!("checking has found an enum") };
        variants
    }

    fn count_of(&self, ty: TypeId) -> Operand {
        Operand::constant(self.variants(ty).len() as i32)
    }

    /// Emits a switch with a constant for each variant: its label, or else its name.
    fn label(&mut self, variant: Operand, ty: TypeId) -> Operand {
        let label = self.copy_to_new(TypeId::STRING, &[Operand::ZERO]).first;
        let start = self.current();
        let done = self.block();
        let mut cases = ThinVec::new();
        for position in 0..self.variants(ty).len() {
            if self.tables.is_too_large() {
                break;
            }
            let declared = self.tables.symbols.labels.get(&(ty, position)).cloned();
            let text = declared.unwrap_or_else(|| self.variants(ty)[position].as_str().into());
            let text = self.tables.text(&text);
            cases.push((position as i64, self.begin()));
            self.copy(label, text);
            self.jump(done);
        }
        self.enter(start);
        self.exit(Exit::Op(Op::Switch { value: variant, cases, otherwise: done }));
        self.enter(done);
        label.into()
    }
}

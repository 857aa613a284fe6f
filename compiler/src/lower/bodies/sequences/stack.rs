//! A run-time stack of unfinished sequences, for a function in which a sequence can start again before it has finished.
//! It is an ordinary `Array<Int>`, so it counts against the memory budget.

use bpvm_vm::bytecode::{
    BinaryOp, Code, Kind, Native, NativeId, Op, Operand, Place, Root, Slot, Step, ThinVec, Type, TypeId, thin_vec,
};

use crate::ir::registers::Registers;

pub struct SequenceStack {
    array: Place,
    index: Slot,
    add: NativeId,
    remove: NativeId,
}

impl SequenceStack {
    pub fn new(registers: &mut Registers, code: &mut Code) -> Self {
        let ty = code.types.intern(Type::Array(TypeId::INT));
        let mut native = |node: &str, outputs| {
            let params = vec![TypeId::INT];
            let inputs = vec![ty, TypeId::INT];
            code.natives.push(Native { node: node.to_owned(), form: 0, params, inputs, outputs })
        };
        Self {
            array: Place { root: Root::Slot(registers.add(Kind::Owned(ty))), steps: ThinVec::new(), ty },
            index: registers.add(Kind::Plain),
            add: native("ArrayAdd", vec![TypeId::INT]),
            remove: native("ArrayRemoveIndex", Vec::new()),
        }
    }

    pub fn push(&self, value: Slot) -> Op {
        self.call(self.add, value, thin_vec![self.index])
    }

    pub fn pop(&self, dst: Slot) -> Vec<Op> {
        let index = Operand::from(self.index);
        let last = Place { root: self.array.root, steps: thin_vec![Step::Index { index, offset: 0 }], ty: TypeId::INT };
        vec![
            Op::Length { dst: self.index, place: self.array.clone() },
            Op::Binary { op: BinaryOp::SubInt, dst: self.index.into(), a: index, b: Operand::constant(1) },
            Op::Load { dst: thin_vec![dst], place: last, found: None },
            self.call(self.remove, self.index, ThinVec::new()),
        ]
    }

    fn call(&self, native: NativeId, arg: Slot, results: ThinVec<Slot>) -> Op {
        Op::Native { results, native, subject: Some(self.array.clone()), args: thin_vec![arg.into()] }
    }
}

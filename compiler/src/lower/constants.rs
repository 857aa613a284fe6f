//! Folds the constants that are only arithmetic, and emits the reads of all constants.

use bpvm_vm::bytecode::{Cell, Op, Operand, Slot, Symbol, ThinVec, Type, TypeId};
use foldhash::HashMap;

use super::emit::Emitter;
use super::value::LazyValue;
use crate::declare::builtin::Computation;
use crate::declare::constants::ConstantId;
use crate::ir::{Exit, LoweredGraph};

impl Emitter<'_, '_, '_> {
    /// The slots of a constant. Unless it has been folded, they come from the world, which shares its one copy.
    pub fn constant(&mut self, id: ConstantId) -> ThinVec<Operand> {
        let ty = self.tables.symbols.constants[id].holder;
        let is_imported = self.tables.symbols.is_of_game(self.tables.symbols.constants[id].pin.span);
        self.tables.constant_default(ty).filter(|_| !is_imported).unwrap_or_else(|| {
            let registers = self.allocate(ty);
            self.op(Op::LoadDefault { dst: self.slots(registers), ty });
            self.operands(registers)
        })
    }

    /// The value of a class or a method. In a mod it is no constant, since linking changes it.
    pub fn symbol(&mut self, symbol: Symbol) -> Operand {
        if self.tables.symbols.is_mod() {
            return self.produce(TypeId::INT64, |dst| Op::Symbol { dst, symbol });
        }
        Operand::Constant(symbol.value())
    }

    /// The slots of a struct with these fields, or of a new container with these items.
    pub fn composite(&mut self, parts: &[LazyValue], ty: TypeId) -> ThinVec<Operand> {
        match self.tables.types()[ty] {
            Type::Struct { .. } => self.make(parts, ty),
            _ => self.compute(Computation::Build(&[]), parts, ty),
        }
    }
}

/// Runs a function that has no parameters, and returns its results. Gives up at any op that needs a world, or would warn.
pub fn evaluate(graph: &LoweredGraph) -> Option<ThinVec<Operand>> {
    let mut known = Known::default();
    let mut block = &graph.blocks[graph.entries.first()?.block];
    // No expression loops, so no block runs twice.
    for _ in 0..graph.blocks.len() {
        for (op, _) in &block.body {
            known.run(op)?;
        }
        match block.exit {
            Exit::Op(Op::Jump { target }) => block = &graph.blocks[target],
            Exit::Op(Op::Return { ref values }) => return values.iter().map(|&value| known.value(value)).collect(),
            _ => break,
        }
    }
    None
}

/// The constant that each register holds.
#[derive(Default)]
struct Known(HashMap<Slot, Operand>);

impl Known {
    fn run(&mut self, op: &Op) -> Option<()> {
        let (dst, value) = match *op {
            Op::Move { dst, src } => (dst, self.value(src)?),
            Op::Unary { op, dst, a } => (dst, Operand::Constant(op.apply(self.bits(a)?)?)),
            Op::Binary { op, dst, a, b } => (dst, Operand::Constant(op.apply(self.bits(a)?, self.bits(b)?)?)),
            Op::Select { dst, condition, a, b } => (dst, self.value(if self.bits(condition)? != 0 { a } else { b })?),
            Op::Observe { .. } => return Some(()),
            _ => return None,
        };
        let Cell::Slot(dst) = dst else { return None };
        self.0.insert(dst, value);
        Some(())
    }

    fn value(&self, operand: Operand) -> Option<Operand> {
        match operand {
            Operand::Slot(slot) => self.0.get(&slot).copied(),
            Operand::Constant(_) | Operand::Text(_) => Some(operand),
            Operand::Var(_) => None,
        }
    }

    fn bits(&self, operand: Operand) -> Option<u64> {
        if let Operand::Constant(bits) = self.value(operand)? { Some(bits) } else { None }
    }
}

//! Decides which calls are inlined into native code, and which of their arguments need no reference of their own.
#![forbid(unsafe_code)]

use std::cell::Cell;

use super::clobbers::Clobbers;
use super::control_flow::has_loop;
use crate::bytecode::{self, Access, FunctionId, Kind, Op, Operand, Part, Root, Slot};
use crate::engine::linked::Linked;

/// A function of this many ops takes little more code than a call of it, so it is inlined even if it is not known to be hot.
const MAX_TINY_OPS: usize = 6;
/// The most ops of a hot function that is inlined.
const MAX_HOT_OPS: usize = 36;
/// The most ops that are inlined into one function in all. Each costs as much to compile as one of its own.
const MAX_TOTAL_OPS: usize = 160;
/// How deeply inlined calls may nest.
const MAX_NESTING: usize = 3;

/// The choices for one compilation.
pub struct Inliner<'a> {
    program: &'a Linked,
    /// The small functions that have been seen to run, hottest first.
    pub hot: &'a [FunctionId],
    ops_left: Cell<usize>,
}

impl<'a> Inliner<'a> {
    pub fn new(program: &'a Linked, hot: &'a [FunctionId]) -> Self {
        Self { program, hot, ops_left: Cell::new(MAX_TOTAL_OPS) }
    }

    /// Whether to inline a call that is itself inside `nesting` inlined calls.
    pub fn accepts(&self, callee: FunctionId, nesting: usize) -> bool {
        let ops = self.program.code.functions[callee].ops.len();
        let is_wanted = self.hot.contains(&callee) || (ops <= MAX_TINY_OPS && is_small(self.program, callee));
        is_wanted && nesting < MAX_NESTING && ops <= self.ops_left.get()
    }

    /// Records that a call which it [accepts](Self::accepts) is inlined.
    pub fn count(&self, callee: FunctionId) {
        self.ops_left.update(|left| left - self.program.code.functions[callee].ops.len());
    }
}

/// Whether a function is worth inlining once it is hot.
pub fn is_small(program: &Linked, id: FunctionId) -> bool {
    let function = &program.code.functions[id];
    function.ops.len() <= MAX_HOT_OPS && !program.executable.functions[id].is_wide() && !has_loop(function)
}

/// The owned parameters that an inlined call can borrow: the callee leaves them alone, and their arguments outlive it.
pub fn borrowed_params(program: &Linked, id: FunctionId, args: &[Operand]) -> Vec<Slot> {
    let function = &program.code.functions[id];
    let outlives_call = |arg| match arg {
        Operand::Constant(_) | Operand::Text(_) => true,
        // Only through a `ref` can the callee reach its caller's frame.
        Operand::Slot(_) => !program.executable.functions[id].has_refs,
        Operand::Var(_) => !Clobbers::of_call(program, id).may_write(arg, 0),
    };
    let is_borrowed = |&(param, &arg): &(Slot, &Operand)| {
        matches!(function.slots[param], Kind::Owned(_))
            && !function.ops.items().iter().any(|op| may_write(op, param))
            && outlives_call(arg)
    };
    function.slots.ids().zip(args).filter(is_borrowed).map(|(param, _)| param).collect()
}

fn may_write(op: &Op, slot: Slot) -> bool {
    let mut writes = match op.place() {
        None | Some((_, Access::Read)) => false,
        // An alias may go on into the slots after its root.
        Some((place, Access::Alias)) => matches!(place.root, Root::Slot(first) if first <= slot),
        Some((place, Access::Write | Access::Update)) => place.root == Root::Slot(slot),
    };
    op.parts(&mut |part| {
        writes |= matches!(part, Part::Out(&other) | Part::Cell(&bytecode::Cell::Slot(other)) if other == slot);
    });
    writes
}

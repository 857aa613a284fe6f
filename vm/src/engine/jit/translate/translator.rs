//! The state of one function's translation.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, Value};
use cranelift_frontend::Variable;

use super::emit::{Emitter, register_type};
use crate::bytecode::{Function, FunctionId, Id, Label, Op, Table};
use crate::engine::executable::{DecodedOp, LinkedFunction};
use crate::engine::jit::analysis::Analysis;
use crate::engine::jit::control_flow::leaders;
use crate::engine::jit::inlining::Inliner;
use crate::engine::jit::liveness::{Liveness, RegClass, SlotSet};
use crate::engine::jit::route::Route;
use crate::engine::jit::tables::{CallTarget, ClassTables};
use crate::engine::linked::Linked;

pub struct Translator<'a, 'e, 'b, 'f> {
    pub emit: &'e mut Emitter<'b, 'f>,
    pub program: &'a Linked,
    pub call_targets: &'a [CallTarget],
    pub inliner: &'a Inliner<'a>,
    pub tables: &'e mut ClassTables,
    pub function: &'a Function,
    pub linked_function: &'a LinkedFunction,
    pub analysis: &'a Analysis,

    // The fields of the function's `Activation`.
    pub frame: Value,
    pub this: Value,
    pub depth_left: Value,
    pub fuel: Variable,

    /// The call in whose place the function is being inlined.
    pub inlined: Option<InlinedCall>,
    /// The registers for each [fact](crate::engine::jit::facts::Fact) that is tracked.
    pub fact_registers: Vec<[Variable; 2]>,
    /// The registers for the arrays of the current loop, in the loop's order.
    pub hoisted_arrays: Vec<HoistedArray>,
    /// For each slot that may be promoted, a variable in each [`RegClass`].
    pub registers: Vec<[Variable; 2]>,
    /// The Cranelift block for each op that starts a reachable basic block.
    pub blocks: Table<Label, Option<Block>>,
    pub exits: ExitBlocks,

    /// The current op.
    pub label: Label,
    pub live_after: Liveness,
    /// The block that runs the current op on the slow path, once a guard has needed it.
    pub slow_path_block: Option<Block>,
}

/// What all the functions of a program are translated with.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub program: &'a Linked,
    /// Indexed by function.
    pub call_targets: &'a [CallTarget],
    pub inliner: &'a Inliner<'a>,
}

/// The IR values that describe the running call.
pub struct Activation {
    pub frame: Value,
    /// The slots of Self.
    pub this: Value,
    pub depth_left: Value,
    pub fuel: Variable,
}

/// How an inlined function goes back to its caller.
#[derive(Clone, Copy)]
pub struct InlinedCall {
    /// Takes the outputs.
    pub returned: Block,
    /// Follows a side exit or a fault.
    pub exited: Block,
    /// How many inlined calls are in progress, with this one.
    pub nesting: usize,
}

/// The registers that hold a loop-invariant array.
#[derive(Clone, Copy)]
pub struct HoistedArray {
    pub block: Variable,
    pub len: Variable,
    /// The bound for writes: the length, or 0 if the array is shared.
    pub writable_len: Variable,
}

/// The blocks that end the function. Each is created when it is first needed, and filled in after the last op.
#[derive(Default)]
pub struct ExitBlocks {
    /// For a runtime function, the block that calls it and returns. Its parameters are the fuel and the op.
    pub runtime_calls: Vec<(*const (), Block)>,
    /// For an op, the block that spills its registers and starts a side exit.
    pub side_exits: Vec<(Label, Block)>,
    /// Passes on a callee's side exit. Its parameters are the calling op and the size of the callee's frame.
    pub callee_exited: Option<Block>,
    /// Releases the frame's owned slots, and returns normally.
    pub epilogue: Option<Block>,
}

impl ExitBlocks {
    /// Whether the function can end in any other way than by returning.
    pub fn is_any_needed(&self) -> bool {
        !self.runtime_calls.is_empty() || !self.side_exits.is_empty() || self.callee_exited.is_some()
    }
}

impl<'a, 'e, 'b, 'f> Translator<'a, 'e, 'b, 'f> {
    /// Prepares to translate a function from the op `first`.
    pub fn new(
        emit: &'e mut Emitter<'b, 'f>,
        tables: &'e mut ClassTables,
        environment: Environment<'a>,
        id: FunctionId,
        first: Label,
        analysis: &'a Analysis,
        activation: Activation,
    ) -> Self {
        let Environment { program, call_targets, inliner } = environment;
        let Activation { frame, this, depth_left, fuel } = activation;
        let function = &program.code.functions[id];
        let slots = 0..function.slots.len().min(SlotSet::BITS as usize);
        let registers = slots.map(|_| RegClass::ALL.map(|class| emit.builder.declare_var(register_type(class))));
        let registers = registers.collect();
        let fact_registers =
            (0..analysis.facts.len()).map(|_| [(); 2].map(|()| emit.builder.declare_var(I64))).collect();
        let blocks = leaders(function, first).into_iter().map(|is_leader| is_leader.then(|| emit.block())).collect();
        Self {
            emit,
            program,
            call_targets,
            inliner,
            tables,
            function,
            linked_function: &program.executable.functions[id],
            analysis,
            frame,
            this,
            depth_left,
            fuel,
            inlined: None,
            fact_registers,
            hoisted_arrays: Vec::new(),
            registers,
            blocks,
            exits: ExitBlocks::default(),
            label: first,
            live_after: Liveness::default(),
            slow_path_block: None,
        }
    }

    /// A translator for a function that is inlined at the current op.
    pub fn for_inlined<'c>(
        &mut self,
        id: FunctionId,
        analysis: &'c Analysis,
        call: InlinedCall,
        activation: Activation,
    ) -> Translator<'c, '_, 'b, 'f>
    where
        'a: 'c,
    {
        let Self { program, call_targets, inliner, .. } = *self;
        let environment = Environment { program, call_targets, inliner };
        let mut callee = Translator::new(self.emit, self.tables, environment, id, Label(0), analysis, activation);
        callee.inlined = Some(call);
        callee
    }

    pub fn op(&self) -> &'a Op {
        &self.function.ops[self.label]
    }

    /// The route of the current op, which must have one.
    pub fn route(&self) -> &'a Route {
        self.analysis.routes[self.label].as_ref().expect("an op that reaches a place has a route")
    }

    /// What the linker worked out about the current op.
    pub fn decoded(&self) -> &'a DecodedOp {
        &self.program.executable.decoded[self.linked_function.entry + self.label.index()]
    }

    /// The block that starts at a jump's target.
    pub fn block_at(&self, label: Label) -> Block {
        self.blocks[label].expect("a jump's target starts a block")
    }
}

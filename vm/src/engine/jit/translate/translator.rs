//! The state of one function's translation.

use cranelift_codegen::ir::{Block, Value};
use cranelift_frontend::Variable;

use super::emit::{Emitter, register_type};
use crate::bytecode::{Function, FunctionId, Id, Label, Table};
use crate::engine::executable::{DecodedOp, LinkedFunction};
use crate::engine::jit::control_flow::leaders;
use crate::engine::jit::leaf::Leaf;
use crate::engine::jit::liveness::{Analysis, Liveness, RegClass, SlotSet};
use crate::engine::jit::tables::{CallTarget, ClassTables};
use crate::engine::linked::Linked;

pub struct Translator<'a, 'e, 'b, 'f> {
    pub emit: &'e mut Emitter<'b, 'f>,
    pub program: &'a Linked,
    pub call_targets: &'a [CallTarget],
    pub leaves: &'a [&'a Leaf],
    pub tables: &'e mut ClassTables,
    pub function: &'a Function,
    pub linked_function: &'a LinkedFunction,
    pub analysis: &'a Analysis,

    // The fields of the function's `Activation`.
    pub frame: Value,
    pub this: Value,
    pub depth_left: Value,
    pub callee_depth: Value,
    pub fuel: Variable,

    /// If the function is being inlined, the caller's block that takes its outputs.
    pub inlined_into: Option<Block>,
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
    /// The functions that may be inlined, hottest first.
    pub leaves: &'a [&'a Leaf],
}

/// The IR values that describe the running call.
pub struct Activation {
    pub frame: Value,
    /// The slots of Self.
    pub this: Value,
    pub depth_left: Value,
    /// The `depth_left` of a callee. It is negative if no call is allowed.
    pub callee_depth: Value,
    pub fuel: Variable,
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
    /// Returns after a fault on the slow path.
    pub faulted: Option<Block>,
    /// Passes on a callee's side exit. Its parameters are the calling op and the size of the callee's frame.
    pub callee_exited: Option<Block>,
    /// Releases the frame's owned slots, and returns normally.
    pub epilogue: Option<Block>,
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
        let Environment { program, call_targets, leaves } = environment;
        let Activation { frame, this, depth_left, callee_depth, fuel } = activation;
        let function = &program.code.functions[id];
        let slots = 0..function.slots.len().min(SlotSet::BITS as usize);
        let registers = slots.map(|_| RegClass::ALL.map(|class| emit.builder.declare_var(register_type(class))));
        let registers = registers.collect();
        let blocks = leaders(function, first).into_iter().map(|is_leader| is_leader.then(|| emit.block())).collect();
        Self {
            emit,
            program,
            call_targets,
            leaves,
            tables,
            function,
            linked_function: &program.executable.functions[id],
            analysis,
            frame,
            this,
            depth_left,
            callee_depth,
            fuel,
            inlined_into: None,
            hoisted_arrays: Vec::new(),
            registers,
            blocks,
            exits: ExitBlocks::default(),
            label: first,
            live_after: Liveness::default(),
            slow_path_block: None,
        }
    }

    /// A translator for a leaf that is inlined at the current op. The leaf's outputs go to the block `returned`.
    pub fn for_inlined(&mut self, leaf: &'a Leaf, this: Value, returned: Block) -> Translator<'a, '_, 'b, 'f> {
        let Self { program, call_targets, leaves, frame, depth_left, callee_depth, fuel, .. } = *self;
        let environment = Environment { program, call_targets, leaves };
        let activation = Activation { frame, this, depth_left, callee_depth, fuel };
        let mut callee =
            Translator::new(self.emit, self.tables, environment, leaf.function, Label(0), &leaf.analysis, activation);
        callee.inlined_into = Some(returned);
        callee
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

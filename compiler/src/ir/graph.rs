//! What the first half of lowering produces: one control-flow graph for each graph of the source.
//!
//! That half may be naive. These are the rules that it can rely on, and must keep:
//!
//! - A [`Slot`] is a register of one [`Kind`]. It may be written any number of times, and reads as zero until it is. So
//!   only defaults that are not zero need code.
//! - Nothing needs dropping: `codegen` releases an owned register after its last use.
//! - A value of several slots may be in any registers. They must be consecutive only to be the root of an
//!   [`Op::Borrow`], or a [`FrameValue`].
//! - Variables are reached only through places. Only later passes introduce `Operand::Var`, `Cell::Var`, [`Op::Take`],
//!   [`Op::Append`], [`Op::Extend`] and [`Op::Recall`].
//! - A `Ref` register is a parameter, or is written by one [`Op::Borrow`] for one call.

use bpvm_vm::bytecode::{Code, FunctionId, Kind, Label, Op, SiteId, Slot, Table, TypeId};

use super::ops::labels;

/// A program whose functions have names, classes and signatures, but no slots or ops yet.
#[derive(Debug, Default)]
pub struct Module {
    /// Its fields are the variables, dispatchers and waits. Those of the event frames are added with the bodies.
    pub code: Code,
    /// Every function is the entry of exactly one graph.
    pub graphs: Vec<LoweredGraph>,
}

/// A function graph, with one entry; or a class's event graph, with one for each event and each place where a wait
/// resumes. Its macros are expanded.
#[derive(Debug)]
pub struct LoweredGraph {
    pub registers: Table<Slot, Kind>,
    pub blocks: Table<Label, GraphBlock>,
    pub entries: Vec<EntryPoint>,
    /// Where a chain goes when it ends with no sequence unfinished. It returns the outputs' defaults.
    pub finish: Label,
    /// The *event frame*: in an event graph, the registers that keep their values between calls, and that overlapping
    /// calls share. A value becomes a field if a graph could observe that. Defaults that are not zero are written by an
    /// entry whose function is in the class's `setup`. All other registers belong to one call.
    pub frame: Vec<FrameValue>,
}

/// The block at which one function starts.
#[derive(Debug)]
pub struct EntryPoint {
    pub function: FunctionId,
    pub block: Label,
    /// The registers that receive the arguments. None is part of a [`FrameValue`]: an event moves its own there.
    pub params: Vec<Slot>,
}

/// A value of the event frame: a node's stored output, or a macro's local.
#[derive(Debug)]
pub struct FrameValue {
    /// The node's path and the pin's or local's name, such as `loop/next` or `hit.Damage`: its key in a save.
    pub name: String,
    pub ty: TypeId,
    /// The first of its registers.
    pub first: Slot,
}

/// A basic block of a [`LoweredGraph`]. Besides jumping, it may start a sequence or end a chain.
#[derive(Clone, Debug)]
pub struct GraphBlock {
    /// The ops before the exit, each with the node that it came from. None of them jumps or returns.
    pub body: Vec<(Op, SiteId)>,
    pub exit: Exit,
    /// The node that the exit came from.
    pub site: SiteId,
}

#[derive(Clone, Debug)]
pub enum Exit {
    /// A `Jump`, `Branch`, `Switch` or `Return`, whose labels are blocks. `Return` drops the unfinished sequences.
    Op(Op),
    /// Goes to `first`, and leaves an *unfinished sequence*, which goes on at `then` when that chain ends. A `Sequence`
    /// node with three outputs takes two of these.
    Sequence { first: Label, then: Label },
    /// Goes on with the latest unfinished sequence, or else at [`LoweredGraph::finish`].
    EndChain,
}

impl Exit {
    /// Visits the blocks that it names.
    pub fn successors(&self, mut visit: impl FnMut(Label)) {
        match *self {
            Exit::Op(ref op) => labels(op, visit),
            Exit::Sequence { first, then } => {
                visit(first);
                visit(then);
            }
            Exit::EndChain => {}
        }
    }
}

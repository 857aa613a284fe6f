//! A `Tick`, in the form that the lanes run. Plain data.
#![forbid(unsafe_code)]

use foldhash::HashSet;

use super::loops::{Chunk, LoopFn};
use crate::bytecode::{BinaryOp, ClassId, FieldId, FunctionId, Label, NativeId, SiteId, TypeId, Var};

/// A kernel is made only from verified code, and its runner relies on that. Each [`Column`] is inside the function's
/// frame, the class's instances or `constants`. Each destination is a plain slot or variable.
pub struct Kernel {
    pub function: FunctionId,
    /// In the order of their ops, so that lanes which diverge at a branch meet again at the join.
    pub basic_blocks: Vec<BasicBlock>,
    /// Each chunk holds one constant in every lane.
    pub constants: Vec<Chunk>,
    /// The slots of an instance that the kernel may write, sorted.
    pub written_slots: Vec<u32>,
    /// Up to and including this op, slot 0 still holds `DeltaSeconds` and is read as [`Column::Delta`]. With `None`,
    /// its column is filled before the kernel starts.
    pub delta_until: Option<Label>,
    pub fields: FieldAccesses,
    /// The side exits that do not come from a warning.
    pub exits: Vec<Obstacle>,
}

/// Why a `Tick` does not run in lanes.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Obstacle {
    /// The node, if one is to blame.
    pub site: Option<SiteId>,
    pub reason: &'static str,
}

/// The variables that one or more kernels touch.
#[derive(Clone, Default)]
pub struct FieldAccesses {
    /// Read from Self.
    pub read: HashSet<FieldId>,
    /// Written to Self. A kernel writes to no other object.
    pub written: HashSet<FieldId>,
    /// Read through a handle, and so from any object.
    pub read_by_handle: HashSet<FieldId>,
}

impl FieldAccesses {
    /// Whether the two may run in either order, on different actors, with the same result.
    pub fn commutes_with(&self, other: &Self) -> bool {
        self.written.is_disjoint(&other.read_by_handle) && self.read_by_handle.is_disjoint(&other.written)
    }

    pub fn include(&mut self, other: &Self) {
        self.read.extend(&other.read);
        self.written.extend(&other.written);
        self.read_by_handle.extend(&other.read_by_handle);
    }
}

/// Straight-line code, which all the lanes of a mask run together.
pub struct BasicBlock {
    pub first: Label,
    /// Each comes with the bytecode op at which a lane resumes, if it takes a side exit there.
    pub ops: Vec<(KernelOp, Label)>,
    pub terminator: Terminator,
}

/// An operand with a value in each lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Column {
    /// A slot of the frame.
    Slot(u32),
    /// A slot of the instance.
    Var(u32),
    /// An index into [`Kernel::constants`].
    Constant(u32),
    /// `DeltaSeconds`.
    Delta,
}

/// `Map` and `Guard` are vector loops. The others run one lane at a time, and a lane whose place is missing takes a
/// side exit.
pub enum KernelOp {
    Map(MapOp),
    /// The lanes that pass the test take a side exit.
    Guard {
        test: LoopFn,
        operands: [Column; 3],
    },
    /// Reads slots of an element, from `offset` on. `ty` is the array's type.
    Element {
        dst: Vec<Column>,
        array: VarRef,
        ty: TypeId,
        index: Column,
        offset: u32,
    },
    Length {
        dst: Column,
        container: VarRef,
    },
    /// Reads slots of another object.
    Variables {
        dst: Vec<Column>,
        from: VarRef,
    },
    Cast {
        dst: Column,
        object: Column,
        class: ClassId,
    },
    /// Calls a library node that has plain pins, and neither warns nor reaches the world.
    Native {
        dst: Vec<Column>,
        native: NativeId,
        args: Vec<Column>,
        subject: Option<Column>,
    },
}

/// Computes one column from up to three others.
#[derive(Clone, Copy)]
pub struct MapOp {
    pub run: LoopFn,
    pub dst: Column,
    pub operands: [Column; 3],
    pub unmasked: Unmasked,
    /// The binary operator that the loop applies, if it does nothing else.
    pub operator: Option<BinaryOp>,
}

/// When a map may ignore its mask and write every lane, which is quicker than preserving the inactive ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unmasked {
    /// It writes a variable, or its operator is so slow that its loop skips inactive lanes.
    Never,
    /// It may if no lanes are waiting at other basic blocks.
    WhenConverged,
    /// No other basic block reads what it writes.
    Always,
}

/// A variable of Self, or of the object whose handle is in a column.
#[derive(Clone, Copy)]
pub struct VarRef {
    pub object: Option<Column>,
    pub var: Var,
}

/// Ends a basic block. Its targets are indices into [`Kernel::basic_blocks`].
pub enum Terminator {
    /// Each lane goes to the target of the first case that it passes, or else to `otherwise`.
    Branch {
        cases: Vec<Case>,
        otherwise: usize,
    },
    Return,
    /// Every lane takes a side exit, and resumes at this op.
    SideExit(Label),
}

pub struct Case {
    pub test: LoopFn,
    pub operands: [Column; 3],
    pub target: usize,
}

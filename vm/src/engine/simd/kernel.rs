//! A `Tick`, as the lanes run it. Plain data.

use foldhash::HashSet;

use super::Obstacle;
use super::loops::{Chunk, Loop};
use crate::bytecode::{BinaryOp, ClassId, FieldId, FunctionId, Label, NativeId, TypeId, Var};

pub struct Kernel {
    pub function: FunctionId,
    /// In the order of their ops, so that lanes which part at a branch meet again at the join.
    pub stretches: Vec<Stretch>,
    /// Each is the same in every lane.
    pub constants: Vec<Chunk>,
    /// The slots of an instance that it may write.
    pub written_slots: Vec<u32>,
    /// Up to this op, slot 0 is still `DeltaSeconds`, and has no column. If that cannot be told, it starts with one.
    pub delta_until: Option<Label>,
    pub fields: Fields,
    /// Where lanes leave for a reason other than a warning.
    pub exits: Vec<Obstacle>,
}

/// What one or more kernels touch.
#[derive(Clone, Default)]
pub struct Fields {
    /// Of Self.
    pub read: HashSet<FieldId>,
    /// Of Self.
    pub written: HashSet<FieldId>,
    /// Read through a handle.
    pub shared: HashSet<FieldId>,
}

impl Fields {
    /// Whether the order in which the two run cannot matter.
    pub fn commutes_with(&self, other: &Self) -> bool {
        self.written.is_disjoint(&other.shared) && self.shared.is_disjoint(&other.written)
    }

    pub fn include(&mut self, other: &Self) {
        self.read.extend(&other.read);
        self.written.extend(&other.written);
        self.shared.extend(&other.shared);
    }
}

/// Ops that all the lanes of a mask go through together.
pub struct Stretch {
    pub first: Label,
    /// Each with the op that a lane resumes at if it leaves there.
    pub actions: Vec<(Action, Label)>,
    pub end: End,
}

/// A value in each lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Slot(u32),
    /// One of an instance's slots.
    Var(u32),
    Constant(u32),
    /// The length of the frame.
    Delta,
}

pub enum Action {
    Map(Map),
    /// Lanes for which the loop's test holds leave.
    Guard {
        test: Loop,
        operands: [Column; 3],
    },
    /// From an array of Self or of another object. Lanes whose place is missing leave, as for all that follow.
    Element {
        dst: Vec<Column>,
        array: Holder,
        ty: TypeId,
        index: Column,
        offset: u32,
    },
    Length {
        dst: Column,
        container: Holder,
    },
    /// Slots of another object.
    Variables {
        dst: Vec<Column>,
        from: Holder,
    },
    Cast {
        dst: Column,
        object: Column,
        class: ClassId,
    },
    /// One with plain pins that neither warns nor reaches the world.
    Native {
        dst: Vec<Column>,
        native: NativeId,
        args: Vec<Column>,
        subject: Option<Column>,
    },
}

#[derive(Clone, Copy)]
pub struct Map {
    pub loops: Loop,
    pub dst: Column,
    pub operands: [Column; 3],
    pub spill: Spill,
    /// If that is all it does.
    pub operator: Option<BinaryOp>,
}

/// When a map may overwrite the lanes outside its mask, which is quicker than keeping them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spill {
    /// It writes a variable, or its loop is one that skips lanes.
    Never,
    /// When no lanes are waiting at other stretches.
    WhenAlone,
    /// No other stretch reads what it writes.
    Always,
}

/// A variable, of Self or of the object whose handle is in a column.
#[derive(Clone, Copy)]
pub struct Holder {
    pub object: Option<Column>,
    pub var: Var,
}

/// Stretches are named by their index.
pub enum End {
    /// Each test takes its lanes to a stretch, and those that pass none go to `otherwise`.
    Split {
        tests: Vec<(Loop, [Column; 3], usize)>,
        otherwise: usize,
    },
    Return,
    Leave(Label),
}

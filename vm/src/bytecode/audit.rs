//! What a program that is compiled for `bpvm test` has besides its code: marks that tell of its waits and `Assert`s as they
//! run, and a graph of what leads to what.
//!
//! Both are made before optimising, so a test gets the same verdict in every tier.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::ids::{ClassId, FieldId, FunctionId, MethodId, SiteId, Table, TypeId};

ids! {
    /// A basic block of a [`FlowGraph`].
    BlockId;
}

/// What an [`Op::Audit`](super::Op::Audit) tells. It names its node itself, since inlining gives an op a new site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Mark {
    Asserts(SiteId),
    /// Self enters a latent node, whether or not the world then keeps a wait for it. A `WaitFor` has a dispatcher.
    Waits(SiteId, Option<FieldId>),
    Cancels(SiteId),
    /// The continuation of a latent node starts.
    Resumes(SiteId),
    /// The innermost continuation ends.
    Finishes,
    /// A delegate is bound to this dispatcher. The op's operands are the delegate and, unless that is Self, the owner.
    Binds(FieldId),
    /// A delegate is unbound from this dispatcher. The operands are as for `Binds`.
    Unbinds(FieldId),
    /// Everything is unbound from this dispatcher. The operands are as for `Binds`, but the delegate is not used.
    UnbindsAll(FieldId),
    /// A new delegate of this type is stored or passed on. It is the op's operand.
    Keeps(TypeId),
}

/// The control flow of the whole program.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FlowGraph {
    pub blocks: Table<BlockId, Vec<Edge>>,
    /// Where each function starts.
    pub entries: BTreeMap<FunctionId, BlockId>,
    /// The function that each latent node resumes by.
    pub continuations: BTreeMap<SiteId, FunctionId>,
    /// The classes that the program names as values, and that a variable may therefore hold.
    pub named_classes: BTreeSet<ClassId>,
}

/// Something that a block leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Edge {
    Block(BlockId),
    Assert(SiteId),
    /// The continuation of a latent node.
    Wait(SiteId),
    Function(FunctionId),
    /// A method of Self.
    OwnMethod(MethodId),
    /// A method of an object that is of this class or interface.
    Method(ClassId, MethodId),
    /// A new object of exactly this class.
    Create(ClassId),
    /// A new object of this class or of a child.
    CreateAny(ClassId),
    /// Whatever is bound to a dispatcher of Self.
    OwnBroadcast(FieldId),
    /// Whatever is bound to a dispatcher of any object.
    Broadcast(FieldId),
    /// Any delegate of this type that has been [kept](Mark::Keeps).
    KeptDelegate(TypeId),
    /// The event of any timer that has been paused.
    PausedTimer,
}

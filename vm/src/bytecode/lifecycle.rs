//! The methods that are called as an actor or a component begins and ends.

use serde::{Deserialize, Serialize};

use super::ids::{FieldId, MethodId};

/// What a spawn and a destruction call, in order. Bytecode spells the same calls out, so it makes no difference whether a graph
/// or a host asks. No method takes arguments, and a fault in one skips the rest.
///
/// A program that uses no standard member of `Actor` has only `BeginPlay` and `EndPlay` here.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lifecycle {
    /// The first stage of a spawn, which makes the actor's components. A level takes all its actors through each stage in turn.
    pub prepare: Vec<MethodId>,
    pub construct: Vec<MethodId>,
    pub begin: Vec<MethodId>,
    pub end: Vec<MethodId>,
    pub end_component: Vec<MethodId>,
    /// Called on each actor and component in the first frame of a restored world, to follow edits of the graphs.
    pub refresh: Vec<MethodId>,
    /// The array of objects in which an actor keeps its components. They die with it, even if a fault skips their `EndPlay`.
    pub components: Option<FieldId>,
    /// The variable in which a component keeps its actor, whose dilation it follows.
    pub owner: Option<FieldId>,
}

impl Lifecycle {
    /// How many methods it may name in all.
    pub const MAX_METHODS: usize = 32;

    /// All the stages of a spawn.
    pub fn spawn(&self) -> impl Iterator<Item = MethodId> {
        self.prepare.iter().chain(&self.construct).chain(&self.begin).copied()
    }

    pub fn methods(&self) -> impl Iterator<Item = MethodId> {
        self.spawn().chain(self.end.iter().chain(&self.end_component).chain(&self.refresh).copied())
    }
}

impl Default for Lifecycle {
    fn default() -> Self {
        Self {
            prepare: Vec::new(),
            construct: Vec::new(),
            begin: vec![MethodId::BEGIN_PLAY],
            end: vec![MethodId::END_PLAY],
            end_component: Vec::new(),
            refresh: Vec::new(),
            components: None,
            owner: None,
        }
    }
}

//! The records of a recording, and their JSON form.

use serde::Serialize;

use crate::nodes::{NodeId, PinId};

/// One item of the log. `page/src/data.js` describes the same records. A record of a change holds the *old* value: the
/// page works back from the actors' final state, and so needs nothing that has been cut.
pub enum Record<'a> {
    Frame(u64, f64),
    /// Control enters a node by a pin, at a depth of calls.
    Step(NodeId, PinId, Option<ActorId>, u32),
    /// A step that was under way as its chunk began.
    Caller(NodeId, Option<ActorId>, u32),
    /// The calls that are deeper than this are over.
    Returns(u32),
    Leaves(NodeId, PinId),
    Evaluates(NodeId),
    Input(NodeId, PinId, &'a str),
    Output(NodeId, PinId, &'a str),
    /// A line of output: its kind, and its text.
    Says(&'a str, &'a str),
    Life(ActorId, Life),
    Waits(ActorId, &'a [Wait]),
    Variable {
        actor: ActorId,
        index: usize,
        old: &'a str,
        /// False if only its text changed, because an object was destroyed or the program was reloaded.
        is_write: bool,
    },
}

impl Serialize for Record<'_> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Frame(frame, time) => (0, frame, time).serialize(to),
            Self::Step(node, pin, actor, depth) => (1, node, actor, depth, pin).serialize(to),
            Self::Caller(node, actor, depth) => (2, node, actor, depth).serialize(to),
            Self::Returns(depth) => (3, depth).serialize(to),
            Self::Leaves(node, pin) => (4, node, pin).serialize(to),
            Self::Evaluates(node) => (5, node).serialize(to),
            Self::Input(node, pin, value) => (6, node, pin, value).serialize(to),
            Self::Output(node, pin, value) => (7, node, pin, value).serialize(to),
            Self::Says(kind, text) => (8, kind, text).serialize(to),
            Self::Life(actor, old) => (9, actor, old).serialize(to),
            Self::Waits(actor, old) => (10, actor, old).serialize(to),
            Self::Variable { actor, index, old, is_write } => (11, actor, old, index, u8::from(is_write)).serialize(to),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ActorId(pub u64);

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Life {
    Unseen,
    Alive,
    Destroyed,
}

/// A latent node, and its deadline if it is a delay that was seen to start.
pub type Wait = (NodeId, Option<f64>);

//! What the compiler tells saves and reloads about a program, beyond the names of its fields. No op depends on any of it.

use serde::{Deserialize, Serialize};

use super::{FieldId, TypeId};

/// A variable that no graph writes, other than through a pin of `Spawn` or `Construct`. Each instance has a flag that says
/// whether such a pin or the host has set it. Until then it takes a newly written default on a load or reload.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Unwritten {
    pub variable: FieldId,
    /// A field of the same class, with [`Role::SetFlags`](super::Role::SetFlags).
    pub flags: FieldId,
    /// The variable's bit in `flags`.
    pub bit: u32,
}

/// A placed node whose saved state would mean something else to another kind of node.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StatefulNode {
    pub path: String,
    pub kind: StatefulKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum StatefulKind {
    StandardMacro(String),
    /// One of the program's own macros, by its name without its class.
    Macro(String),
    MultiGate {
        outputs: u32,
    },
    /// A state machine. Each of its states is a variant of the enum `states`, and is renamed as a node within the machine.
    Machine {
        states: TypeId,
        /// Differs whenever the states or the waits of their transitions do.
        outline: String,
    },
}

/// The id of the delay in a state machine after which it puts itself right.
pub const MACHINE_WATCHDOG: &str = "@Watchdog";

/// The stored value in which a `MultiGate` keeps whether each output has fired in this round, as an `Array<Bool>`.
pub const GATE_USED: &str = "Used";

/// The stored value in which a `MultiGate` keeps how many outputs have fired in this round, as an `Int`. While it is 0, the array is stale.
pub const GATE_COUNT: &str = "Count";

//! A compiled program as plain data: the compiler's output and the verifier's input. Nothing here runs or is trusted.
#![forbid(unsafe_code)]

#[macro_use]
mod ids;

mod arithmetic;
mod audit;
mod bytes;
mod code;
mod details;
mod effects;
mod externs;
mod lifecycle;
mod modding;
mod op;
mod operand;
mod outline;
mod parts;
mod print;
mod rename;
mod saving;
mod signature;
mod tick_settings;
mod type_bytes;
mod types;
mod wait_rules;

pub use arithmetic::{BinaryOp, Bits, Specialise, UnaryOp};
pub use audit::{BlockId, Edge, FlowGraph, Mark};
pub use code::*;
pub use details::Details;
pub use effects::{Access, CallEffect, ObjectEffect, Purity};
pub use externs::{Extern, ExternKind};
pub use ids::*;
pub use lifecycle::Lifecycle;
pub use modding::{Claim, Exports, Hooks, Imports, LinkedMod, ModId, ModLimits, Modding, Right, Symbol};
pub use op::{Op, Probe};
pub use operand::{Callee, Cell, IfMissing, Operand, Place, Receiver, Root, Step, Typed, Var};
pub use outline::{Declared, FunctionKind, Origin};
pub use parts::{Part, PartMut};
pub use rename::{Rename, Renamed};
pub use saving::{GATE_COUNT, GATE_USED, MACHINE_WATCHDOG, StatefulKind, StatefulNode, Unwritten};
pub use signature::{Param, Signature};
pub use thin_vec::{ThinVec, thin_vec};
pub use tick_settings::{TickGroup, TickOverrides, TickSettings};
pub use types::{Kind, MAX_STRUCT_DEPTH, MAX_WIDTH, Member, Type, Types};
pub use wait_rules::{COMPLETED, WaitRules};

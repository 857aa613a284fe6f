//! The public API: a host's library of nodes, its programs, and typed access to a world.
//!
//! The machine knows no host type. A [`World<H>`](crate::World) lends it a pointer to the host's state for one call, and only
//! closures that were registered for the same `H` ever read that pointer. [`erase`] has those casts, and [`entry`] the calls
//! into the machine. No other module here has unsafe code.

mod access;
mod beacon;
mod classes;
mod cx;
mod details;
mod dispatchers;
mod dynamic;
mod entry;
mod erase;
mod free_functions;
mod hooks;
mod host;
mod library;
mod members;
#[cfg(feature = "testing")]
mod missed_asserts;
mod mods;
mod named_pins;
mod node;
mod nodes;
mod parameter;
mod program;
mod reflection;
mod saving;
mod spawning;
#[cfg(feature = "testing")]
mod testing;
mod text;
mod time;
mod waits;
mod world;

pub use beacon::{Activity, Beacon, OpId};
pub use classes::ClassName;
pub use cx::Cx;
pub use dynamic::{DynamicCall, DynamicReply, NodeKind, Signature};
pub use free_functions::FreeFunction;
pub use hooks::Subject;
pub use host::Host;
pub use library::{Added, Library};
pub use members::{Binding, Method, Variable, VariableName};
pub use mods::{Mod, ModStatus};
pub use node::{NodeFn, Reply};
pub use nodes::{Nodes, expect_data, expect_reply};
pub use program::Program;
pub use reflection::{
    ClassInfo, ClassKind, DispatcherInfo, EnumInfo, FunctionInfo, InputInfo, OutputInfo, Reflection, StructInfo, Type,
    VariableInfo, VariantInfo,
};
pub use saving::{Restore, Snapshot};
pub use time::LaterCall;
pub use world::World;

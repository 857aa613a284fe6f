//! The virtual machine of bpvm, which runs compiled graphs for a host. It does no I/O and reads no clock.
//!
//! Most hosts depend on the crate `bpvm`, which has the compiler too and exports all of this. A [`Library`] holds the host's
//! nodes, a [`Program`] is graphs linked to one, and a [`World`] runs a program.
#![deny(missing_docs, unsafe_code, unsafe_op_in_unsafe_fn)]

mod api;
#[doc(hidden)]
pub mod bytecode;
mod dates;
mod engine;
mod envelope;
mod error;
mod fault;
mod heap;
mod layout;
mod link;
mod marshal;
mod native;
#[doc(hidden)]
mod node_table;
#[doc(hidden)]
pub mod pack;
mod printable;
mod ron;
mod save;
mod schedule;
mod schema;
mod spans;
mod spelling;
mod stats;
mod stdlib;
mod tag_query;
mod text;
mod verify;
mod world;

pub use api::Nodes;
pub use api::{
    Added, Binding, Cx, Host, LaterCall, Library, Method, Mod, ModStatus, NodeFn, Program, Reply, Restore, Snapshot,
    Variable, VariableName, World,
};
pub use api::{
    ClassInfo, ClassKind, DispatcherInfo, EnumInfo, FunctionInfo, InputInfo, OutputInfo, Reflection, StructInfo, Type,
    VariableInfo, VariantInfo,
};
pub use api::{ClassName, FreeFunction, Subject};
pub use api::{DynamicCall, DynamicReply, NodeKind, Signature};
#[cfg(feature = "derive")]
pub use bpvm_derive::{VmData as Data, VmHost as Host, vm_node as node, vm_nodes as nodes};
pub use bytecode::{Details, ModLimits, TickGroup, TickSettings};
pub use bytecode::{FunctionKind, Origin};
pub use error::{Change, Error};
pub use fault::{Location, Report};
#[cfg(feature = "glam")]
pub use glam;
pub use heap::Allocator;
pub use marshal::Proxy;
pub use marshal::Values;
pub use marshal::{BoundingBox, Color, DateTime, GameplayTag, GameplayTagQuery, IntPoint, IntVector, Timespan};
pub use marshal::{Data, Exit, LinearColor, Pins, Quat, Rotator, Text, Ticket, Transform, Value, Vector, Vector2D};
pub use marshal::{Delegate, ObjectList};
pub use schema::Class;
pub use stats::{ClassStats, Stats, Usage};
pub use text::{Language, Translations};
pub use world::{Event, Node, Object, Observation, Output, Settings, Shown};
pub use world::{HostWait, Stale};

/// The nodes that the compiler checks graphs against. Any release may change it.
#[doc(hidden)]
pub mod catalog {
    pub use crate::link::{Catalog, HostApi};
    pub use crate::node_table::*;
}

/// For the compiler, the tools and the macros. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub mod ron {
        pub use crate::ron::{Quoted, block, indented, section, strings};
    }

    pub mod tag_query {
        pub use crate::tag_query::{PUNCTUATION, answer};
    }

    pub mod text {
        pub use crate::text::encoding::{Decoded, Message, decode, verbatim};
        pub use crate::text::{is_language_tag, placeholders};
    }

    /// Only the traits, without the derive macros of their names, which expand to paths in this crate.
    pub use crate::{api::Host, marshal::Data};

    pub use crate::api::{Activity, Beacon, OpId, expect_data, expect_reply};
    pub use crate::dates::{parse_date_time, parse_timespan};
    #[cfg(feature = "testing")]
    pub use crate::engine::HAS_THREADED_HANDLERS;
    pub use crate::engine::Obstacle;
    pub use crate::envelope::Envelope;
    pub use crate::heap::fold_case;
    pub use crate::implement_data;
    pub use crate::link::{LinkError, Unlinked};
    pub use crate::marshal::{Declared, Description, Flat, Packer, Unpacker, ValueSink, ValueSource};
    pub use crate::printable::{OneLine, Printable, is_unprintable};
    pub use crate::save::{ReloadHistory, inspect};
    pub use crate::spelling::{capitalised, folded, loosely, loosely_equal};
    pub use crate::verify::VerifyError;
}

//! A world as plain data, which refers to classes, fields and nodes by name: the body of a save, in format version 2.
//!
//! The order of the fields and variants here is the format, and saves outlive releases. A change needs a new version, and
//! a migration from this one, as [`v1`](super::v1) has from the last.
//!
//! Values are stored one after another in two streams of bytes, each encoded by `postcard`:
//!
//! | type | value |
//! | --- | --- |
//! | `Bool`, `Int`, `Int64`, `Float` | `bool`, `i32`, `i64`, `f64` |
//! | an enum | `u32`: which of its variants |
//! | a host's handle | `u64` |
//! | an object | an [`Id`] |
//! | a class | `u32`: 0 for `None`, else 1 + its index in [`Image::classes`] |
//! | a delegate | an [`Id`], then `u64`: 0 for `None`, else 1 + its index in [`Image::methods`] |
//! | `String`, `Name`, a container | `u32`: 0 if it is empty, else 1 + its index in [`Image::blocks`] |
//! | a struct | its members |
//! | a dispatcher | `u32`: a count, then that many delegates |

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::bytecode::TickGroup;
use crate::envelope::as_bytes;
use crate::world::Handle;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Image<'a> {
    pub counters: Counters,
    /// The renames that the saved program declared. The image's names reflect them, so they must not be applied again.
    pub renames: Vec<Rename>,
    pub types: Vec<Type>,
    pub classes: Vec<Class>,
    pub methods: Vec<Method>,
    pub latents: Vec<Latent>,
    /// The names and types of the parameters of each event that a later call names.
    pub parameters: Vec<Vec<(String, u32)>>,
    /// Each distinct string and container. A container comes after the blocks that it holds.
    pub blocks: Vec<Block>,
    /// The blocks' contents, in order.
    #[serde(borrow, serialize_with = "as_bytes")]
    pub contents: Cow<'a, [u8]>,
    /// In the order that they were made.
    pub objects: Vec<Object>,
    /// The values of each object's fields, then the outputs of each wait's firings and of its completion, then the arguments
    /// of each later call.
    #[serde(borrow, serialize_with = "as_bytes")]
    pub values: Cow<'a, [u8]>,
    /// The ids that new objects will get. The last is used first.
    pub vacant: Vec<Id>,
    /// The actor that `bpvm run` spawned. It is among the objects even if it has been destroyed.
    pub pinned: Option<Id>,
    /// In the order that they were started.
    pub waits: Vec<Wait>,
    /// In the order that they were set.
    pub timers: Vec<Timer>,
    pub backlog: Option<Backlog>,
    /// The tick settings that objects have been given, by ascending id.
    pub tick_settings: Vec<TickSettings>,
    /// The tick intervals that are under way, by ascending id.
    pub cooldowns: Vec<Cooldown>,
    /// The tag of the language that texts are shown in.
    pub language: String,
    /// In the order that they were loaded.
    pub mods: Vec<Mod>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Mod {
    pub name: String,
    pub is_stopped: bool,
    /// The live objects that it has made, by ascending id.
    pub objects: Vec<Id>,
    /// The objects that it has constructed since it last asked for a collection.
    pub constructed: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counters {
    pub frame: u64,
    pub time: f64,
    pub delta: f64,
    pub random: u64,
    pub quit: bool,
    pub objects_made: u64,
    pub waits_started: u64,
    pub timers_set: u64,
    pub collection_asked: bool,
    pub constructed_since: u64,
    pub survivors: u64,
    pub collections: u64,
    /// The elements of containers that the last collection scanned.
    pub scanned: u64,
    /// The last game time at which the world had no garbage.
    pub clean_at: f64,
    pub real_time: f64,
    pub real_delta: f64,
    pub unpaused_time: f64,
    pub audio_time: f64,
    pub is_paused: bool,
    pub dilation: f64,
}

/// What an object has in place of its class's settings. A tick group is stored as its position among the groups.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TickSettings {
    pub object: Id,
    pub group: Option<TickGroup>,
    pub interval: Option<f64>,
    pub even_when_paused: Option<bool>,
    pub time_dilation: Option<f64>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cooldown {
    pub object: Id,
    /// The seconds since its last tick.
    pub elapsed: f64,
    /// The seconds until its next tick.
    pub remaining: f64,
}

/// The work that the last frame skipped when it ran out of steps. It runs first in the next frame.
#[derive(Clone, Serialize, Deserialize)]
pub enum Backlog {
    /// The ticks of the group's actors whose serials are from `start` to just below `end`.
    Ticks { group: TickGroup, start: u64, end: u64 },
    /// The [`Wait::order`] of each skipped wait, ascending.
    Waits(Vec<u64>),
    /// The [`Timer::id`] of each skipped timer, ascending.
    Timers(Vec<u64>),
}

/// The two halves of a [`Handle`]: its index in the object table, and its generation. Zeros are `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Id(pub u32, pub u32);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Rename {
    pub what: Renamed,
    /// The new name of the class that was renamed, or whose member was.
    pub class: String,
    /// For a node, `old` and `new` are paths that differ only in their last ids.
    pub old: String,
    pub new: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Renamed {
    Class,
    Field,
    Method,
    Node,
    /// A part of a type, or a parameter. For the first, `class` is the name of the type.
    Member,
}

/// A saved type. The numbers are indexes into [`Image::types`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Type {
    Bool,
    Int,
    Int64,
    Float,
    String,
    Name,
    Enum { name: String, variants: Vec<String> },
    Struct { name: String, members: Vec<(String, u32)> },
    Handle { name: String },
    Array(u32),
    Set(u32),
    Map(u32, u32),
    Object,
    Class,
    Delegate,
    Byte,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Class {
    pub name: String,
    /// How many instances it has ever had.
    pub made: u64,
    /// `None` if the save does not say.
    pub is_actor: Option<bool>,
    /// The saved fields, inherited ones included. Empty unless the class has an instance.
    pub fields: Vec<Field>,
    /// The stateful nodes of its own event graph. Empty unless the class or a descendant has an instance.
    pub stateful: Vec<StatefulNode>,
}

/// A placed node whose saved state would mean something else to another kind of node.
#[derive(Clone, Serialize, Deserialize)]
pub struct StatefulNode {
    pub path: String,
    pub kind: StatefulKind,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum StatefulKind {
    StandardMacro(String),
    Macro(String),
    MultiGate,
    Machine { outline: String },
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Field {
    Variable {
        name: String,
        ty: u32,
        /// Whether no graph writes it. Then each value follows a `bool`: whether a spawn or the host has set it.
        is_unwritten: bool,
    },
    Dispatcher {
        name: String,
    },
    /// A stored output or a macro's local, in the event graph of `class`.
    Stored {
        class: u32,
        path: String,
        ty: u32,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Method {
    /// An event or function, with the class or interface that declares it.
    Declared { class: u32, name: String },
    /// A `WaitFor` in the event graph of `class`.
    WaitFor { class: u32, path: String },
}

/// A placed latent node, in the event graph of `class`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Latent {
    pub class: u32,
    pub path: String,
    /// The name of the host's node, or `None` for a delay.
    pub host_node: Option<String>,
    /// The names and types of the host node's outputs.
    pub outputs: Vec<(String, u32)>,
}

/// A string or container. Its `size` bytes of [`Image::contents`] are
///
/// - for a string or name, UTF-8;
/// - for an array, a `u32` count and that many elements;
/// - for a set or map, a `u32` count and that many positions. Each starts with a `u32`: 0 if a key (and its value) follows,
///   or else the rank of a hole, where 1 is the next to be filled.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Block {
    pub ty: u32,
    pub size: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Object {
    pub id: Id,
    /// Its place among all the objects that the world has made.
    pub serial: u64,
    pub class: u32,
    /// Its place among the instances of its class, which is part of its display name.
    pub number: u64,
    pub life: Life,
    pub tick_enabled: bool,
    pub roots: u64,
}

/// The first two are encoded as the `bool` of version 1 is.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Life {
    Dead,
    Alive,
    /// An actor whose spawn the host has yet to finish.
    Deferred,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Wait {
    /// Its place among all the waits that the world has started. It is also the number of its ticket, if it has one.
    pub order: u64,
    pub object: Id,
    pub latent: u32,
    /// When it resumes. The wait of a host node has no deadline until its ticket is completed.
    pub deadline: Option<f64>,
    /// The object that a host's latent method is running on.
    pub target: Option<Id>,
    pub kind: WaitKind,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum WaitKind {
    Plain,
    /// A delay whose deadline is in real time.
    RealTime,
    /// The wait of a host node that has more to tell than one completion.
    Eventful {
        /// The deadline of each firing that the graph is yet to take.
        firings: Vec<f64>,
        /// Whether it ends at the exit for a target that has died, and so with no outputs.
        is_target_lost: bool,
    },
}

impl Wait {
    pub fn firings(&self) -> &[f64] {
        if let WaitKind::Eventful { firings, .. } = &self.kind { firings } else { &[] }
    }

    pub fn is_target_lost(&self) -> bool {
        matches!(self.kind, WaitKind::Eventful { is_target_lost: true, .. })
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Timer {
    /// What its `TimerHandle` holds.
    pub id: u64,
    pub object: Id,
    /// The event to call, encoded as a delegate's method is.
    pub method: u64,
    /// The `Time` that it was set with.
    pub interval: f64,
    pub looping: bool,
    pub pace: Pace,
    /// Whether it fires at most once in a frame, however many periods have passed.
    pub once_per_frame: bool,
    /// If it is a later call, its event's index in [`Image::parameters`].
    pub parameters: Option<u32>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Pace {
    Running { deadline: f64 },
    Paused { remaining: f64 },
}

impl From<Handle> for Id {
    #[inline]
    fn from(handle: Handle) -> Self {
        Self(handle as u32, (handle >> 32) as u32)
    }
}

impl From<Id> for Handle {
    #[inline]
    fn from(Id(entry, generation): Id) -> Self {
        u64::from(generation) << 32 | u64::from(entry)
    }
}

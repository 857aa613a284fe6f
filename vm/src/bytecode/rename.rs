//! The former names that graphs declare with `was`, by which a save or a running world follows an edit.

use serde::{Deserialize, Serialize};

use super::ids::{ClassId, MethodId, TypeId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rename {
    /// The class that is renamed, that declares the member, or in whose event graph the node is placed. For a type it is `Object`.
    pub class: ClassId,
    pub what: Renamed,
    pub old: String,
    pub new: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Renamed {
    Class,
    /// A variable or a dispatcher.
    Field,
    /// An event or a function.
    Method,
    /// A node, whose old and new names are node ids. `within` is the present path of the node that placed its macro, or empty.
    Node {
        within: String,
    },
    /// An output that the node with this present path stores.
    Output {
        node: String,
    },
    /// A parameter, whose argument a later call may hold.
    Parameter(MethodId),
    /// A struct or an enum.
    Type(TypeId),
    /// A field of a struct, or a variant of an enum.
    Member(TypeId),
}

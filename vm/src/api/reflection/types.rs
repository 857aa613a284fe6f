//! A graph's type as data that a host can match on.

use std::fmt;
use std::sync::Arc;

use crate::schema::Class;

/// The type of a variable, field or pin. It prints as a graph spells it.
///
/// A struct or an enum is an index, since a struct may hold itself, and a graph's type may have the name of a standard one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// `true` or `false`.
    Bool,
    /// An integer from 0 to 255.
    Byte,
    /// An integer of 32 bits.
    Int,
    /// An integer of 64 bits.
    Int64,
    /// A floating-point number of 64 bits.
    Float,
    /// Text.
    String,
    /// Text that compares without regard to case.
    Name,
    /// An enum.
    Enum {
        /// Its name.
        name: Arc<str>,
        /// Its position in [`Reflection::enums`](super::Reflection::enums).
        index: usize,
    },
    /// A struct.
    Struct {
        /// Its name.
        name: Arc<str>,
        /// Its position in [`Reflection::structs`](super::Reflection::structs).
        index: usize,
    },
    /// The host's opaque handle of this name.
    Handle(Arc<str>),
    /// An array of these elements.
    Array(Arc<Type>),
    /// A set of these items.
    Set(Arc<Type>),
    /// A map of these keys and values.
    Map(Arc<Type>, Arc<Type>),
    /// An instance of this class or interface, or `None`.
    Object(Class),
    /// This class or one of its descendants, or `None`.
    Class(Class),
    /// An event or function of some object, with these parameters.
    Delegate(Arc<[Type]>),
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Enum { name, .. } | Self::Struct { name, .. } | Self::Handle(name) => f.pad(name),
            Self::Array(item) => f.pad(&format!("Array<{item}>")),
            Self::Set(item) => f.pad(&format!("Set<{item}>")),
            Self::Map(key, value) => f.pad(&format!("Map<{key}, {value}>")),
            Self::Object(class) => f.pad(class.name()),
            Self::Class(class) => f.pad(&format!("Class<{class}>")),
            Self::Delegate(params) if params.is_empty() => f.pad("Delegate"),
            Self::Delegate(params) => {
                let params: Vec<String> = params.iter().map(Self::to_string).collect();
                f.pad(&format!("Delegate<{}>", params.join(", ")))
            }
            Self::Bool | Self::Byte | Self::Int | Self::Int64 | Self::Float | Self::String | Self::Name => {
                f.pad(&format!("{self:?}"))
            }
        }
    }
}

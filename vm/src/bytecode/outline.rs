//! Which of a program's types, fields and functions its authors declared, for reflection. The compiler made all the others.
//! Nothing that runs reads this.

use serde::{Deserialize, Serialize};

use super::ids::{ClassId, FieldId, FunctionId, TypeId};
use super::operand::Callee;

/// One name that a graph or a host may use. The members of a class are in the order of their declaration.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Declared {
    /// A class, interface, struct, enum or handle.
    Type {
        ty: TypeId,
        origin: Origin,
        /// The labels of an enum's variants, by their positions.
        labels: Vec<(u32, String)>,
    },
    /// A variable or a dispatcher.
    Field {
        field: FieldId,
        /// Whether only the compiler's own graphs change it.
        is_managed: bool,
        /// The names of a dispatcher's parameters.
        params: Vec<String>,
        /// As for a routine.
        defaults: Option<FunctionId>,
    },
    /// An event or function. One that a class overrides or implements is listed again for that class.
    Routine {
        /// `None` for a free function.
        class: Option<ClassId>,
        callee: Callee,
        kind: FunctionKind,
        /// If any input has a default of its own: a function with no Self or parameters, which returns the default of each.
        defaults: Option<FunctionId>,
        /// That of a standard function. Any other's is among the details.
        help: String,
    },
}

impl Declared {
    /// The function that gives the defaults of its inputs.
    pub fn defaults(&self) -> Option<FunctionId> {
        match *self {
            Self::Type { .. } => None,
            Self::Field { defaults, .. } | Self::Routine { defaults, .. } => defaults,
        }
    }
}

/// Who declared a class or a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Origin {
    /// It is built in, such as `Actor` or `Vector`.
    Standard,
    /// The host's library, or the `externs` of a graph file.
    Host,
    /// A graph file.
    Graph,
}

/// What a graph can do with something that it calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FunctionKind {
    /// It has no outputs, and may wait.
    Event,
    /// A function with exec pins.
    Function,
    /// A function with none.
    Pure,
}

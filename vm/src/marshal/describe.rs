//! Describes Rust types in a graph's terms: how each is spelled, and which of a program's types it fits.

use std::fmt;

use crate::bytecode::{Code, Member, Type, TypeId};
use crate::error::Error;
use crate::schema::Schema;
use crate::spelling::loosely_equal;

/// How many pairs of structs one comparison may visit. Without a limit, a host's recursive struct would be compared with a
/// chain of the program's structs to any depth.
const MAX_STRUCTS: usize = 256;

/// Parts are described on demand, since a struct may hold itself inside a container.
pub type Describe = fn() -> Description;

/// The graph type that a Rust type stands for.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Description {
    Bool,
    Byte,
    Int,
    Int64,
    Float,
    Text,
    Object,
    Class,
    /// A delegate with these parameters.
    Delegate(fn() -> PinTypes),
    Any,
    Array(Describe),
    Set(Describe),
    Map(Describe, Describe),
    Enum(&'static str, &'static [&'static str]),
    Struct(&'static str, &'static [(&'static str, Describe)]),
    /// A struct that is built in, and so is never declared to graphs.
    Standard(&'static str, &'static [(&'static str, Describe)]),
    Handle(&'static str),
    /// The ticket of a latent node with these outputs.
    Ticket(fn() -> PinTypes),
}

/// The types of a list of pins.
#[derive(Clone, Default)]
pub struct PinTypes {
    /// The names of the exec outputs. If there are any, the index of the one taken comes before the values, as an `Int`.
    pub exits: &'static [&'static str],
    pub types: Vec<Description>,
}

impl Description {
    pub(crate) fn fits(self, ty: TypeId, code: &Code) -> bool {
        self.fits_assuming(ty, code, &mut Vec::new())
    }

    /// `assumed` holds the pairs of structs that have been entered. They are taken to fit, which ends the recursion.
    fn fits_assuming(self, ty: TypeId, code: &Code, assumed: &mut Vec<(&'static str, TypeId)>) -> bool {
        match (self, &code.types[ty]) {
            (Self::Any, _)
            | (Self::Bool, Type::Bool)
            | (Self::Byte, Type::Byte)
            | (Self::Int, Type::Int)
            | (Self::Int64, Type::Int64)
            | (Self::Float, Type::Float)
            | (Self::Text, Type::String | Type::Name)
            | (Self::Class, Type::Class(_))
            | (Self::Object, Type::Object(_)) => true,
            (Self::Delegate(own), Type::Delegate(params)) => {
                let PinTypes { exits, types } = own();
                exits.is_empty()
                    && types.len() == params.len()
                    && types.iter().zip(params).all(|(own, &param)| own.fits_assuming(param, code, assumed))
            }
            (Self::Array(own), Type::Array(item)) | (Self::Set(own), Type::Set(item)) => {
                own().fits_assuming(*item, code, assumed)
            }
            (Self::Map(own_key, own_value), Type::Map(key, value)) => {
                own_key().fits_assuming(*key, code, assumed) && own_value().fits_assuming(*value, code, assumed)
            }
            (Self::Handle(own), Type::Handle { name }) => own == name,
            (Self::Enum(_, own), Type::Enum { variants, .. }) => {
                own.len() == variants.len()
                    && own.iter().zip(variants).all(|(own, variant)| loosely_equal(own, variant))
            }
            (Self::Standard(name, fields), _) => Self::Struct(name, fields).fits_assuming(ty, code, assumed),
            (Self::Struct(name, _), Type::Struct { .. }) if assumed.contains(&(name, ty)) => true,
            (Self::Struct(name, fields), Type::Struct { members, .. }) if assumed.len() < MAX_STRUCTS => {
                assumed.push((name, ty));
                fields.len() == members.len()
                    && fields.iter().zip(members).all(|((field, own), member)| {
                        loosely_equal(field, &member.name) && own().fits_assuming(member.ty, code, assumed)
                    })
            }
            _ => false,
        }
    }

    /// The types that it is directly made of.
    pub(crate) fn parts(self) -> Vec<Description> {
        match self {
            Self::Array(item) | Self::Set(item) => vec![item()],
            Self::Map(key, value) => vec![key(), value()],
            Self::Delegate(params) => params().types,
            Self::Struct(_, fields) => fields.iter().map(|(_, field)| field()).collect(),
            _ => Vec::new(),
        }
    }
}

/// A struct's members. Any other type has none.
#[inline]
pub(super) fn members(program: &Schema, ty: TypeId) -> &[Member] {
    if let Type::Struct { members, .. } = &program.code.types[ty] { members } else { &[] }
}

#[cold]
pub(super) fn mismatch(program: &Schema, ty: TypeId) -> Error {
    Error::Mismatch(format!("the value is not of type `{}`", program.code.spell(ty)))
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::Bool => "Bool",
            Self::Byte => "Byte",
            Self::Int => "Int",
            Self::Int64 => "Int64",
            Self::Float => "Float",
            Self::Text => "String",
            Self::Object => "Object",
            Self::Class => "Class<Object>",
            Self::Delegate(params) if params().types.is_empty() => "Delegate",
            Self::Delegate(params) => {
                let params: Vec<String> = params().types.iter().map(ToString::to_string).collect();
                return write!(f, "Delegate<{}>", params.join(", "));
            }
            Self::Any => "Value",
            Self::Ticket(_) => "Ticket",
            Self::Enum(name, _) | Self::Struct(name, _) | Self::Standard(name, _) | Self::Handle(name) => name,
            Self::Array(item) => return write!(f, "Array<{}>", item()),
            Self::Set(item) => return write!(f, "Set<{}>", item()),
            Self::Map(key, value) => return write!(f, "Map<{}, {}>", key(), value()),
        })
    }
}

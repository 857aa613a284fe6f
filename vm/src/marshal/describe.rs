//! Describes Rust types in a graph's terms: how each is spelled, and which of a program's types it fits.

use std::fmt;
use std::panic::Location;

use super::data::Data;
use crate::bytecode::{Code, Member, Type, TypeId};
use crate::error::Error;
use crate::schema::Schema;
use crate::spelling::loosely_equal;

/// How many pairs of structs one comparison may visit. Without a limit, a host's recursive struct would be compared with a
/// chain of the program's structs to any depth.
const MAX_STRUCTS: usize = 256;

/// Parts are described on demand, since a struct may hold itself inside a container.
pub type Describe = fn() -> Description;

/// The fields of the struct that stands for a tuple.
pub(super) const ITEMS: [&str; 12] =
    ["Item1", "Item2", "Item3", "Item4", "Item5", "Item6", "Item7", "Item8", "Item9", "Item10", "Item11", "Item12"];

/// What a host says of one of its types, besides its shape.
#[doc(hidden)]
pub struct Declared {
    pub name: &'static str,
    pub help: &'static str,
    /// The name and help of each field that has any.
    pub fields: &'static [(&'static str, &'static str)],
    pub at: &'static Location<'static>,
}

impl Declared {
    /// A type that has no help.
    #[track_caller]
    pub const fn new(name: &'static str) -> Self {
        Self { name, help: "", fields: &[], at: Location::caller() }
    }
}

/// The graph type that a Rust type stands for.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Description {
    Bool,
    Byte,
    Int,
    Int64,
    /// An integer whose range is checked as it crosses. It is declared as the given type, and fits any integer.
    Integer(Describe),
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
    Enum(&'static Declared, &'static [&'static str]),
    Struct(&'static Declared, &'static [(&'static str, Describe)]),
    /// A struct that is built in, and so is never declared to graphs.
    Standard(&'static Declared, &'static [(&'static str, Describe)]),
    /// An `Option` of a type that has no `None`. Like a tuple, it is a struct that is named after its parts.
    Optional(Describe),
    Tuple(&'static [Describe]),
    Handle(&'static Declared),
    /// The ticket of a latent node with these outputs.
    Ticket(fn() -> PinTypes),
    /// The type of a node's `ref` pin.
    Ref(Describe),
    /// A type that the host spells beside the name of its pin or variable, and whose values are checked as they cross.
    Dynamic,
}

/// The types of a list of pins.
#[derive(Clone, Default)]
pub struct PinTypes {
    /// The names of the exec outputs. If there are any, the index of the one taken comes before the values, as an `Int`.
    pub exits: &'static [&'static str],
    pub types: Vec<Description>,
}

impl PinTypes {
    /// One pin, even if the type is a tuple.
    pub(crate) fn one<T: Data + ?Sized>() -> Self {
        Self { types: vec![T::describe()], ..Self::default() }
    }
}

impl Description {
    pub(crate) fn fits(self, ty: TypeId, code: &Code) -> bool {
        self.fits_assuming(ty, code, &mut Vec::new())
    }

    /// `assumed` holds the pairs of structs that have been entered. They are taken to fit, which ends the recursion.
    fn fits_assuming(self, ty: TypeId, code: &Code, assumed: &mut Vec<(&'static str, TypeId)>) -> bool {
        match (self, &code.types[ty]) {
            (Self::Any | Self::Dynamic, _)
            | (Self::Bool, Type::Bool)
            | (Self::Byte, Type::Byte)
            | (Self::Int, Type::Int)
            | (Self::Int64, Type::Int64)
            | (Self::Integer(_), Type::Byte | Type::Int | Type::Int64)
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
            (Self::Ref(own), _) => own().fits_assuming(ty, code, assumed),
            (Self::Array(own), Type::Array(item)) | (Self::Set(own), Type::Set(item)) => {
                own().fits_assuming(*item, code, assumed)
            }
            (Self::Map(own_key, own_value), Type::Map(key, value)) => {
                own_key().fits_assuming(*key, code, assumed) && own_value().fits_assuming(*value, code, assumed)
            }
            (Self::Handle(own), Type::Handle { name }) => own.name == name,
            (Self::Enum(_, own), Type::Enum { variants, .. }) => {
                own.len() == variants.len()
                    && own.iter().zip(variants).all(|(own, variant)| loosely_equal(own, variant))
            }
            (Self::Struct(own, fields) | Self::Standard(own, fields), Type::Struct { members, .. }) => {
                if assumed.contains(&(own.name, ty)) {
                    return true;
                }
                assumed.push((own.name, ty));
                assumed.len() <= MAX_STRUCTS && fields_fit(fields, members, code, assumed)
            }
            (Self::Optional(_) | Self::Tuple(_), Type::Struct { members, .. }) => {
                fields_fit(&self.fields(), members, code, assumed)
            }
            _ => false,
        }
    }

    /// The fields of the struct that graphs see. Any other type has none.
    pub(crate) fn fields(self) -> Vec<(&'static str, Describe)> {
        match self {
            Self::Struct(_, fields) | Self::Standard(_, fields) => fields.to_vec(),
            Self::Optional(value) => vec![("IsSet", || Self::Bool), ("Value", value)],
            Self::Tuple(items) => ITEMS.into_iter().zip(items.iter().copied()).collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn is_ref(self) -> bool {
        matches!(self, Self::Ref(_))
    }

    pub(crate) fn is_dynamic(self) -> bool {
        matches!(self.unreferenced(), Self::Dynamic)
    }

    /// The type of the value, whether or not it is on a `ref` pin.
    pub(crate) fn unreferenced(self) -> Self {
        if let Self::Ref(own) = self { own() } else { self }
    }

    /// The types that it is directly made of.
    pub(crate) fn parts(self) -> Vec<Description> {
        match self {
            Self::Array(item) | Self::Set(item) | Self::Ref(item) => vec![item()],
            Self::Map(key, value) => vec![key(), value()],
            Self::Delegate(params) => params().types,
            _ => self.fields().iter().map(|(_, field)| field()).collect(),
        }
    }

    /// What the host has said of it, if it is one of the host's own.
    pub(crate) fn declared(self) -> Option<&'static Declared> {
        match self {
            Self::Enum(declared, _) | Self::Struct(declared, _) | Self::Handle(declared) => Some(declared),
            _ => None,
        }
    }

    /// Its spelling as a part of another type's name: `MapOfIntAndBool` for `Map<Int, Bool>`.
    fn as_word(self) -> String {
        self.to_string().replace('<', "Of").replace(", ", "And").replace('>', "")
    }
}

fn fields_fit(
    fields: &[(&'static str, Describe)],
    members: &[Member],
    code: &Code,
    assumed: &mut Vec<(&'static str, TypeId)>,
) -> bool {
    fields.len() == members.len()
        && fields.iter().zip(members).all(|((field, own), member)| {
            loosely_equal(field, &member.name) && own().fits_assuming(member.ty, code, assumed)
        })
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
            Self::Dynamic => "Values",
            Self::Ticket(_) => "Ticket",
            Self::Enum(own, _) | Self::Struct(own, _) | Self::Standard(own, _) | Self::Handle(own) => own.name,
            Self::Integer(declared) => return declared().fmt(f),
            Self::Optional(value) => return write!(f, "Optional{}", value().as_word()),
            Self::Tuple(items) => {
                let words: Vec<String> = items.iter().map(|item| item().as_word()).collect();
                return write!(f, "TupleOf{}", words.join("And"));
            }
            Self::Ref(own) => return own().fmt(f),
            Self::Array(item) => return write!(f, "Array<{}>", item()),
            Self::Set(item) => return write!(f, "Set<{}>", item()),
            Self::Map(key, value) => return write!(f, "Map<{}, {}>", key(), value()),
        })
    }
}

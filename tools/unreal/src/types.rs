//! The types of pins, with classes, structs and enums under the names that Unreal gives them.

use std::rc::Rc;

/// The structs of Unreal's that bpvm also has, and whose names a blueprint or an enum may take if no pin has that struct.
pub const GAME_STRUCTS: [&str; 9] = [
    "IntPoint",
    "IntVector",
    "Box",
    "Color",
    "Timespan",
    "DateTime",
    "GameplayTag",
    "GameplayTagContainer",
    "GameplayTagQuery",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Exec,
    Bool,
    Byte,
    Int,
    Int64,
    Float,
    String,
    Text,
    Name,
    Enum(Rc<str>),
    Struct(Rc<str>),
    Object(Rc<str>),
    Class(Rc<str>),
    Delegate(Vec<Ty>),
    Array(Rc<Ty>),
    Set(Rc<Ty>),
    Map(Rc<Ty>, Rc<Ty>),
    Wildcard,
}

impl Ty {
    /// A placeholder for a blueprint's own class, until its name is known.
    pub const SELF: &'static str = "";

    pub fn object(class: &str) -> Ty {
        Ty::Object(class.into())
    }

    pub fn structure(name: &str) -> Ty {
        Ty::Struct(name.into())
    }

    /// The class of an object, or the one that a class must inherit from.
    pub fn class(&self) -> Option<&str> {
        match self {
            Ty::Object(class) | Ty::Class(class) => Some(class),
            _ => None,
        }
    }

    /// The element type of an array or set, or else the type itself.
    pub fn element(&self) -> &Ty {
        match self {
            Ty::Array(element) | Ty::Set(element) => element,
            _ => self,
        }
    }

    /// Orders the numeric types from narrowest to widest. `None` for any other type.
    pub fn rank(&self) -> Option<usize> {
        [Ty::Byte, Ty::Int, Ty::Int64, Ty::Float].iter().position(|number| number == self)
    }

    pub fn is_container(&self) -> bool {
        matches!(self, Ty::Array(_) | Ty::Set(_) | Ty::Map(..))
    }

    pub fn has_wildcard(&self) -> bool {
        self.leaves().contains(&&Ty::Wildcard)
    }

    /// The types inside containers and delegates, at any depth, or else the type itself.
    pub fn leaves(&self) -> Vec<&Ty> {
        match self {
            Ty::Array(element) | Ty::Set(element) => element.leaves(),
            Ty::Map(key, value) => [key.leaves(), value.leaves()].concat(),
            Ty::Delegate(params) => params.iter().flat_map(Ty::leaves).collect(),
            _ => vec![self],
        }
    }

    /// Replaces each of the [leaves](Self::leaves).
    pub fn map(&self, leaf: &dyn Fn(&Ty) -> Ty) -> Ty {
        match self {
            Ty::Array(element) => Ty::Array(element.map(leaf).into()),
            Ty::Set(element) => Ty::Set(element.map(leaf).into()),
            Ty::Map(key, value) => Ty::Map(key.map(leaf).into(), value.map(leaf).into()),
            Ty::Delegate(params) => Ty::Delegate(params.iter().map(|param| param.map(leaf)).collect()),
            _ => leaf(self),
        }
    }
}

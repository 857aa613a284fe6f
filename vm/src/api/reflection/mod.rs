//! What a program declares, as plain data for an inspector, a console or a binding to another language.

mod defaults;
mod gather;
mod types;

use std::sync::Arc;

pub use self::types::Type;
use super::cx::Cx;
use super::host::Host;
use super::program::Program;
use crate::bytecode::{Details, FunctionKind, Origin};
use crate::marshal::Value;
use crate::schema::Class;
use crate::spelling::loosely_equal;

impl<H: Host> Program<H> {
    /// Describes all that the program declares. This works out every default, so keep the result.
    pub fn reflect(&self) -> Reflection {
        gather::reflect(&self.linked)
    }
}

impl<H: Host> Cx<'_, '_, H> {
    /// Like [`Program::reflect`], for the program that is running.
    pub fn reflect(&self) -> Reflection {
        gather::reflect(self.program)
    }
}

/// All that a program declares, from [`Program::reflect`]. It has nothing that the compiler made for its own use.
///
/// Each lookup by name takes an exact match, or else one that differs in case, spaces or underscores, as a world's methods do.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// let reflection = program.reflect();
/// let health = reflection.class("Guard").unwrap().variable("Health").unwrap();
/// assert_eq!((&health.ty, &health.default), (&bpvm_vm::Type::Float, &Some(0.0.into())));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reflection {
    /// The classes and interfaces. A parent comes before its children.
    pub classes: Vec<ClassInfo>,
    /// The functions of no class.
    pub functions: Vec<FunctionInfo>,
    /// The structs, in which [`Type::Struct`] is an index.
    pub structs: Vec<StructInfo>,
    /// The enums, in which [`Type::Enum`] is an index.
    pub enums: Vec<EnumInfo>,
}

/// A class or an interface, with its members. Those that it inherits come first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassInfo {
    /// Its handle, which has its name.
    pub class: Class,
    /// What its instances are.
    pub kind: ClassKind,
    /// Who declared it.
    pub origin: Origin,
    /// `None` for `Object` and for an interface.
    pub parent: Option<Class>,
    /// The interfaces that it implements, those of its ancestors included.
    pub interfaces: Vec<Class>,
    /// Its help and category, and whether it is abstract.
    pub details: Details,
    /// Its variables, with the defaults that they have in this class.
    pub variables: Vec<Arc<VariableInfo>>,
    /// Its events and functions.
    pub functions: Vec<Arc<FunctionInfo>>,
    /// Its dispatchers.
    pub dispatchers: Vec<Arc<DispatcherInfo>>,
}

/// What the instances of a class are, which decides how a host makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ClassKind {
    /// They come from [`construct`](crate::World::construct).
    Object,
    /// They come from [`spawn`](crate::World::spawn).
    Actor,
    /// They come from [`add_component`](crate::World::add_component).
    Component,
    /// It has none of its own.
    Interface,
}

/// A variable of a class, or a field of a struct.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VariableInfo {
    /// The name that [`get`](crate::World::get) and [`set`](crate::World::set) take, or that a [`Value::Struct`] has.
    pub name: String,
    /// The class that declares it, or `None` in a struct.
    pub owner: Option<Class>,
    /// Its type.
    pub ty: Type,
    /// The value that it starts with. It is `None` only if that is too large or too deep to copy.
    pub default: Option<Value>,
    /// Its help, category and range, and whether it is private or read-only.
    pub details: Details,
}

/// An event or a function.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FunctionInfo {
    /// The name that [`call_by_name`](crate::World::call_by_name) takes.
    pub name: String,
    /// The class or interface that first declares it, or `None` for a free function.
    pub owner: Option<Class>,
    /// Whether it is an event, or is pure.
    pub kind: FunctionKind,
    /// What it takes.
    pub inputs: Vec<InputInfo>,
    /// What it gives.
    pub outputs: Vec<OutputInfo>,
    /// Its help and category, and whether it is private or abstract.
    pub details: Details,
}

/// A dispatcher of a class.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DispatcherInfo {
    /// The name that [`bind`](crate::World::bind) takes.
    pub name: String,
    /// The class that declares it.
    pub owner: Class,
    /// What its bindings get.
    pub inputs: Vec<InputInfo>,
    /// Its help and category, and whether it is private.
    pub details: Details,
}

/// A parameter of an event, a function or a dispatcher.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct InputInfo {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// What a graph passes if the pin is left alone. It is `None` only if that is too large or too deep to copy.
    pub default: Option<Value>,
    /// Whether a graph passes a place, which the function may change: it is marked `ref`, or is a function's array.
    pub is_ref: bool,
}

/// An output of a function.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OutputInfo {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

/// A struct.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StructInfo {
    /// Its name.
    pub name: String,
    /// Who declared it.
    pub origin: Origin,
    /// Its fields, in order.
    pub fields: Vec<VariableInfo>,
    /// Its help and category.
    pub details: Details,
}

/// An enum.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EnumInfo {
    /// Its name.
    pub name: String,
    /// Who declared it.
    pub origin: Origin,
    /// Its variants, in order.
    pub variants: Vec<VariantInfo>,
    /// Its help and category.
    pub details: Details,
}

/// A variant of an enum.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VariantInfo {
    /// The name that a [`Value::Variant`] has.
    pub name: String,
    /// What to show for it: its label, or else its name.
    pub label: String,
}

impl Reflection {
    /// A class or interface, by its name or its [`Class`].
    pub fn class(&self, class: impl AsRef<str>) -> Option<&ClassInfo> {
        named(&self.classes, class.as_ref(), |info| info.class.name())
    }

    /// A function of no class.
    pub fn function(&self, name: &str) -> Option<&FunctionInfo> {
        named(&self.functions, name, |info| &info.name)
    }

    /// A struct.
    pub fn struct_named(&self, name: &str) -> Option<&StructInfo> {
        named(&self.structs, name, |info| &info.name)
    }

    /// An enum.
    pub fn enum_named(&self, name: &str) -> Option<&EnumInfo> {
        named(&self.enums, name, |info| &info.name)
    }
}

impl ClassInfo {
    /// A variable, its own or inherited.
    pub fn variable(&self, name: &str) -> Option<&VariableInfo> {
        named(&self.variables, name, |info| &info.name).map(Arc::as_ref)
    }

    /// An event or function, its own or inherited.
    pub fn function(&self, name: &str) -> Option<&FunctionInfo> {
        named(&self.functions, name, |info| &info.name).map(Arc::as_ref)
    }

    /// A dispatcher, its own or inherited.
    pub fn dispatcher(&self, name: &str) -> Option<&DispatcherInfo> {
        named(&self.dispatchers, name, |info| &info.name).map(Arc::as_ref)
    }
}

/// The last match wins, because a graph's name hides the host's, and that a standard one.
fn named<'a, T>(items: &'a [T], name: &str, name_of: impl Fn(&'a T) -> &'a str) -> Option<&'a T> {
    let exact = items.iter().rfind(|item| name_of(item) == name);
    exact.or_else(|| items.iter().rfind(|item| loosely_equal(name_of(item), name)))
}

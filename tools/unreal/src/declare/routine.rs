//! The signatures of everything that can be called, and the variables of classes.

use indexmap::IndexMap;

use super::schema::Schema;
use crate::draft::{Item, Notation};
use crate::naming::Namer;
use crate::t3d::{Details, Pin};
use crate::types::Ty;

/// The signature of a function, event, macro, dispatcher or extern.
#[derive(Clone, Default)]
pub struct Routine {
    pub name: String,
    pub kind: RoutineKind,
    /// The class or interface that it is called on, or empty.
    pub owner: String,
    pub is_pure: bool,
    pub is_latent: bool,
    /// For a macro, this includes the exec inputs.
    pub inputs: Params,
    /// For a macro or an extern, this includes the exec outputs.
    pub outputs: Params,
    /// The help text of an extern.
    pub help: String,
    pub details: Details,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum RoutineKind {
    #[default]
    Function,
    Event,
    Macro,
    /// A function of an interface, which an event or a function may implement.
    Message,
    Dispatcher,
    Extern,
}

/// Parameters in order, by the [keys](Pin::key) of Unreal's pins.
pub type Params = IndexMap<String, Param>;

/// A parameter, local or variable.
#[derive(Clone)]
pub struct Param {
    pub name: String,
    pub ty: Ty,
    pub by_ref: bool,
    pub default: Option<String>,
}

impl Param {
    pub fn new(name: impl Into<String>, ty: Ty) -> Self {
        Param { name: name.into(), ty, by_ref: false, default: None }
    }

    pub fn declaration(&self, schema: &Schema) -> String {
        let default = self.default.as_ref().map(|default| format!(" = {default}")).unwrap_or_default();
        format!("{}{}: {}{default}", if self.by_ref { "ref " } else { "" }, self.name, schema.spell(&self.ty))
    }
}

/// Parameters for pins, under names that differ from one another and from the `reserved` ones.
pub fn params<'p>(pins: impl Iterator<Item = (usize, &'p Pin)>, reserved: &[&str]) -> Params {
    let mut params = Params::new();
    let mut names = Namer::of(reserved);
    for (_, pin) in pins {
        let preferred = match &*pin.name {
            "self" => "Target",
            "execute" if pin.is_exec() => "In",
            "then" if pin.is_exec() => "Then",
            name => name,
        };
        params.entry(pin.key()).or_insert_with(|| Param::new(names.claim_variable(preferred), pin.ty.clone()));
    }
    params
}

/// Keys parameters by their own names, for a routine that no Unreal node declares.
pub fn keyed(params: impl IntoIterator<Item = Param>) -> Params {
    params.into_iter().map(|param| (param.name.to_lowercase(), param)).collect()
}

impl Routine {
    /// A pure signature with one result, and no name yet.
    pub fn pure(inputs: impl IntoIterator<Item = Param>, result: Ty) -> Self {
        Routine {
            is_pure: true,
            inputs: keyed(inputs),
            outputs: keyed([Param::new("ReturnValue", result)]),
            ..Routine::default()
        }
    }

    /// Builds an item that calls this routine, with no inputs yet.
    pub fn item(&self, kind: String, notation: Notation) -> Item {
        let first = self.results().next().map(|result| result.name.clone()).unwrap_or_default();
        let has_more_outputs = self.results().count() > 1;
        Item { first_output: first, has_more_outputs, ..Item::new(kind, notation) }.named(&self.name)
    }

    pub fn delegate(&self) -> Ty {
        Ty::Delegate(self.inputs.values().map(|param| param.ty.clone()).collect())
    }

    pub fn results(&self) -> impl Iterator<Item = &Param> {
        self.outputs.values().filter(|param| param.ty != Ty::Exec)
    }

    /// Replaces each blueprint class with its nearest ancestor that an extern can name.
    pub fn widened(mut self, schema: &Schema) -> Self {
        for param in self.inputs.values_mut().chain(self.outputs.values_mut()) {
            param.ty = schema.classes.widen(&param.ty);
        }
        self
    }
}

#[derive(Clone)]
pub struct Variable {
    pub param: Param,
    pub owner: String,
    pub storage: Storage,
    /// The function that Unreal calls after each write.
    pub notify: String,
    pub details: Details,
}

impl Variable {
    pub fn new(param: Param, owner: &str, storage: Storage) -> Self {
        Variable { param, owner: owner.to_owned(), storage, notify: String::new(), details: Details::default() }
    }
}

/// Where a variable's value is kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    /// In the object.
    Stored,
    /// In the object, but the text does not give its initial value.
    UnknownDefault,
    /// In the object, which makes the component that it holds.
    Component,
    /// In the host.
    Property { is_written: bool },
}

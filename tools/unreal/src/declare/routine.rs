//! The signatures of all that can be called, and the variables that classes have.

use indexmap::IndexMap;

use super::Schema;
use crate::naming::Namer;
use crate::types::Ty;
use crate::unreal::Pin;

#[derive(Clone, Default)]
pub struct Routine {
    pub name: String,
    pub kind: Kind,
    /// The class or interface that it is called on, or nothing.
    pub owner: String,
    pub is_pure: bool,
    pub is_latent: bool,
    /// Only a macro has exec pins here.
    pub inputs: Params,
    /// A macro and an extern have exec pins here.
    pub outputs: Params,
    /// What an extern stands for.
    pub help: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    #[default]
    Function,
    Event,
    Macro,
    /// A function of an interface, which an event or a function may implement.
    Message,
    Dispatcher,
    Extern,
}

/// By the [keys](Pin::key) of Unreal's pins.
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
    let (mut params, mut names) = (Params::new(), Namer::of(reserved));
    for (_, pin) in pins {
        let wish = match &*pin.name {
            "self" => "Target",
            "execute" if pin.is_exec() => "In",
            "then" if pin.is_exec() => "Then",
            name => name,
        };
        params.entry(pin.key()).or_insert_with(|| Param::new(names.claim_variable(wish), pin.ty.clone()));
    }
    params
}

impl Routine {
    pub fn delegate(&self) -> Ty {
        Ty::Delegate(self.inputs.values().map(|param| param.ty.clone()).collect())
    }

    pub fn results(&self) -> impl Iterator<Item = &Param> {
        self.outputs.values().filter(|param| param.ty != Ty::Exec)
    }

    /// The same, with only types that an extern can name.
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
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Stored,
    /// Stored too, but the text does not say what it starts as.
    Unsure,
    /// The host keeps it.
    Property {
        is_written: bool,
    },
}

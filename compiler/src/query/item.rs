//! An answer of a query: a name, with its type or pins and its help.

use bpvm_vm::bytecode::{FieldId, TypeId};

use super::Query;
use crate::declare::signature::Signature;
use crate::declare::symbols::{Callable, Home, RoutineKind};
use crate::declare::types::UNKNOWN;
use crate::help::{PinHelp, library_help, pins_of};
use crate::model::members;

/// Something that can be named.
#[derive(Clone, Debug)]
pub struct Item {
    pub name: String,
    pub kind: ItemKind,
    /// What follows its name in a declaration, such as `: Float` or `(A: Int) -> (B: Int)`. It may be empty.
    pub detail: String,
    /// It may be empty.
    pub help: String,
    /// The type of its value, if it has one and that is known.
    pub ty: Option<TypeId>,
}

/// What a name stands for. The nearer that a kind is to a graph's author, the earlier it comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ItemKind {
    Pin,
    /// An input, output or local.
    Parameter,
    Variable,
    /// The id of a node.
    Node,
    Field,
    Variant,
    State,
    Constant,
    Dispatcher,
    Event,
    Keyword,
    Function,
    Macro,
    Machine,
    Class,
    Interface,
    Struct,
    Enum,
    /// A type of no other kind.
    Type,
    File,
}

impl Item {
    pub fn new(name: &str, kind: ItemKind) -> Self {
        Item { name: name.to_owned(), kind, detail: String::new(), help: String::new(), ty: None }
    }
}

impl Query<'_, '_> {
    /// An item that has a value of type `ty`.
    pub(super) fn value(&self, name: &str, kind: ItemKind, ty: TypeId) -> Item {
        if ty == UNKNOWN {
            return Item::new(name, kind);
        }
        Item { detail: format!(": {}", self.builder.symbols.types.spell(ty)), ty: Some(ty), ..Item::new(name, kind) }
    }

    /// An item that has pins. A lone exec pin goes without saying, and a node with none is marked as pure.
    pub(super) fn with_pins(&self, name: &str, kind: ItemKind, signature: &Signature) -> Item {
        let symbols = &*self.builder.symbols;
        let list = |pins: Vec<PinHelp>, exec: usize| {
            let shown = pins.iter().skip(usize::from(exec == 1));
            shown.map(PinHelp::to_string).collect::<Vec<_>>().join(", ")
        };
        let [inputs, outputs] = pins_of(symbols, signature);
        let mut detail = format!("({})", list(inputs, signature.exec_inputs.len()));
        let outputs = list(outputs, signature.exec_outputs.len());
        if !outputs.is_empty() {
            detail += &format!(" -> ({outputs})");
        }
        if signature.is_pure() {
            detail += " pure";
        }
        let ty = signature.form().outputs.first().and_then(|_| signature.fixed_output(&symbols.types, 0));
        Item { detail, ty: ty.filter(|&ty| ty != UNKNOWN), ..Item::new(name, kind) }
    }

    /// The `help` in the `details` of what has this name, such as `Guard.Health`.
    pub(super) fn help_of(&self, full_name: &str) -> String {
        let all = &self.builder.symbols.types.code.details;
        let found = all.binary_search_by(|details| details.name.as_str().cmp(full_name));
        found.map(|index| all[index].help.clone()).unwrap_or_default()
    }

    pub(super) fn help_of_field(&self, field: FieldId) -> String {
        let symbols = &*self.builder.symbols;
        let help = match symbols.fields[field].property {
            Some(property) => property.syntax.help.as_deref(),
            None => symbols.details(symbols.fields[field].pin.span).map(|details| details.help.as_str()),
        };
        help.unwrap_or_default().to_owned()
    }

    pub(super) fn help_of_callable(&mut self, callable: Callable) -> String {
        let symbols = &mut *self.builder.symbols;
        if let Some((&index, _)) = symbols.standard.callables.iter().find(|&(_, &each)| each == callable) {
            return members::all()[index].help().unwrap_or_default().to_owned();
        }
        let (home, name): (Home, _) = match callable {
            Callable::Library(index) => return library_help(symbols, index).map(|node| node.help).unwrap_or_default(),
            Callable::Macro(id) => (symbols.macros[id].home, symbols.macros[id].name.clone()),
            Callable::Routine(id) => match symbols.routines[id].kind {
                RoutineKind::Host(node) => return node.help.as_deref().unwrap_or_default().to_owned(),
                _ => (symbols.routines[id].home, symbols.routines[id].name.clone()),
            },
        };
        let full_name = symbols.full_name(home, &name);
        self.help_of(&full_name)
    }
}

//! Loads the outermost layer of names: built-in types and nodes, the standard macros, and the catalog's nodes.
//!
//! A node's pins are worked out when a program first uses it, so the size of the library costs a run next to nothing.

use std::rc::Rc;

use bpvm_vm::bytecode::{Type, TypeId};
use bpvm_vm::catalog::{self, Bound, Catalog, PinType};
use foldhash::HashMap;

use super::builtin::{BUILTINS, Builtin, BuiltinNode, Flow};
use super::pins::{DeclarationKind, pins};
use super::signature::{Form, Pin, PinRole, Signature};
use super::symbols::{Callable, Home, Library, LibraryNode, Symbols};
use super::types::{OTHER, TypeRules, UNKNOWN, WILDCARD, WILDCARD_CLASS};
use crate::diagnostics::{Problems, Span};
use crate::model::standard::{self, STANDARD_MACROS};
use crate::model::syntax::{Text, Word};

impl<'a> Library<'a> {
    pub fn new(catalog: &'a Catalog, rules: &TypeRules) -> Self {
        let types = rules.code.types.ids().take_while(|&ty| ty != UNKNOWN);
        let types = types.filter(|&ty| !matches!(rules[ty], Type::Class(_) | Type::Delegate(_)));
        let builtins = BUILTINS.iter().map(|node| node.name).chain(STANDARD_MACROS.iter().map(|each| each.name));
        let nodes = builtins.chain(catalog.nodes().iter().map(|node| &*node.name));
        Library {
            catalog,
            types: types.map(|ty| (rules.spell(ty), (ty, Span::NOWHERE))).collect(),
            nodes: nodes.zip((0..).map(Callable::Library)).collect(),
            loaded: HashMap::default(),
        }
    }
}

impl Symbols<'_> {
    /// The library's node with this index, and its pins.
    pub fn library_node(&mut self, index: usize) -> (LibraryNode, Rc<Signature>) {
        if let Some(loaded) = self.library.loaded.get(&index) {
            return loaded.clone();
        }
        let problems = &mut Problems::default();
        let loaded = if let Some(node) = BUILTINS.get(index) {
            (LibraryNode::Builtin(node), Rc::new(builtin_signature(self, problems, node)))
        } else if let Some(standard) = STANDARD_MACROS.get(index - BUILTINS.len()) {
            let index = index - BUILTINS.len();
            let name = Word { text: standard.name, span: Span::NOWHERE };
            let id = super::routines::declare_macro(self, problems, Home::Library, name, standard::parse(index));
            (LibraryNode::Macro(id), self.macros[id].signature.clone())
        } else {
            let index = index - BUILTINS.len() - STANDARD_MACROS.len();
            let node = &self.library.catalog.nodes()[index];
            let forms = node.forms.iter().map(|form| catalog_form(&mut self.types, form)).collect();
            (LibraryNode::Catalog(index), Rc::new(Signature::simple(node.pure, forms)))
        };
        debug_assert_eq!(problems.errors(), 0, "the library's declarations are valid");
        self.library.loaded.insert(index, loaded.clone());
        loaded
    }
}

/// The words that stand for several types in the form of a built-in node, with those types and the bound on `Wildcard`.
const FAMILIES: [(&str, &[&str], Bound); 7] = [
    (": Num", &[": Byte", ": Int", ": Int64", ": Float"], Bound::Any),
    (": Signed", &[": Int", ": Int64", ": Float"], Bound::Any),
    (": Vec", &[": Vector", ": Vector2D"], Bound::Any),
    (": Grid", &[": IntPoint", ": IntVector"], Bound::Any),
    (": Ticks", &[": Timespan", ": DateTime"], Bound::Any),
    (": Enum", &[": Wildcard"], Bound::Enum),
    (": Flags", &[": Wildcard"], Bound::Flags),
];

/// Parses the [forms](BuiltinNode::forms) of a built-in node.
fn builtin_signature(symbols: &mut Symbols, problems: &mut Problems, node: &BuiltinNode) -> Signature {
    let mut list = |written: &str| {
        let texts: Vec<Text> = written.split(';').map(Text::supplied).collect();
        pins(symbols, problems, Home::Library, DeclarationKind::MacroPins, &texts)
    };
    let mut forms = Vec::new();
    for form in node.forms {
        let family = FAMILIES.into_iter().find(|(family, ..)| form.contains(family));
        let (family, members, bound) = family.unwrap_or((":", &[":"], Bound::Any));
        for member in members {
            let form = form.replace(family, member);
            let (inputs, outputs) = form.split_once("->").expect("a form has an arrow");
            forms.push(Form { bounds: [bound, Bound::Any], ..Form::new(list(inputs), list(outputs)) });
        }
    }
    if matches!(node.builtin, Builtin::Flow(Flow::DestroyActor | Flow::SetTickEnabled)) {
        forms[0].inputs.last_mut().expect("its last input is the target").role = PinRole::Targets;
    }
    Signature::mixed(forms)
}

fn catalog_form(types: &mut TypeRules, form: &catalog::NodeForm) -> Form {
    let mut bounds = [Bound::Any; 2];
    let mut pin = |pin: &catalog::Pin| {
        let plain = Pin::new(&*pin.name, pattern(types, &pin.ty, &mut bounds));
        match pin.default.as_deref() {
            Some("Self") => plain.with_role(PinRole::Target),
            default => {
                let role = if pin.by_ref { PinRole::Ref } else { PinRole::Value };
                Pin { default: default.map(Text::supplied), role, ..plain }
            }
        }
    };
    let inputs = form.inputs.iter().map(&mut pin).collect();
    let outputs = form.outputs.iter().map(&mut pin).collect();
    Form { bounds, ..Form::new(inputs, outputs) }
}

/// The type of a catalog's pin, with placeholders for type parameters. Records their bounds in `bounds`.
fn pattern(types: &mut TypeRules, ty: &PinType, bounds: &mut [Bound; 2]) -> TypeId {
    let composed = match ty {
        &PinType::Exactly(ty) => return ty,
        &PinType::Param(index, bound) => {
            if bound != Bound::Any {
                bounds[usize::from(index)] = bound;
            }
            return [WILDCARD, OTHER][usize::from(index)];
        }
        PinType::ClassOf(_) => return WILDCARD_CLASS,
        PinType::Array(item) => Type::Array(pattern(types, item, bounds)),
        PinType::Set(item) => Type::Set(pattern(types, item, bounds)),
        PinType::Map(key, value) => Type::Map(pattern(types, key, bounds), pattern(types, value, bounds)),
    };
    types.compose(composed).unwrap_or(UNKNOWN)
}

//! Reads what is on a node's inputs, and builds the pure items that expressions are made of.

use foldhash::HashMap;

use super::translator::GraphTranslator;
use crate::declare::{Field, Param, Routine, Schema, part_name};
use crate::draft::{Expr, Item, Notation, Typed};
use crate::standard::data_pins;
use crate::t3d::{AssetKind, GraphKind, PinRef, bare_path, is_blank};
use crate::types::Ty;
use bpvm_compiler::help::PinHelp;

/// The longest text of a struct constant that is written as one atom.
const MAX_CONSTANT: usize = 200;

/// The longest path of field accesses in one expression. A longer one continues from a copy.
const MAX_FIELDS: usize = 64;

/// The node of each binary operator, and its symbol.
const OPERATORS: [(&str, &str); 13] = [
    ("Or", "||"),
    ("And", "&&"),
    ("Equal", "=="),
    ("NotEqual", "!="),
    ("Less", "<"),
    ("LessEqual", "<="),
    ("Greater", ">"),
    ("GreaterEqual", ">="),
    ("Add", "+"),
    ("Subtract", "-"),
    ("Multiply", "*"),
    ("Divide", "/"),
    ("Modulo", "%"),
];

impl<'t> GraphTranslator<'_, 't> {
    /// The value of an input: built from its parts if it is split, or else what is wired to it or typed into it.
    pub(super) fn input(&mut self, index: usize) -> Typed {
        let pin = self.pin(index);
        self.ignore(index);
        if !pin.parts.is_empty() {
            let parts = pin.parts.iter().map(|&part| (part_name(pin, self.pin(part)), part)).collect::<Vec<_>>();
            return self.make_time(&pin.ty, &parts).unwrap_or_else(|| self.make_from(&pin.ty, parts));
        }
        match pin.links.first() {
            Some(&source) => self.source(source),
            None => self.literal_input(&pin.ty, pin.localised.as_ref().unwrap_or(&pin.value)),
        }
    }

    /// The value of the input called `name`, coerced for a pin of type `to`.
    pub(super) fn read(&mut self, name: &str, to: &Ty) -> Option<Expr> {
        let value = self.input(self.node().input(name)?);
        Some(self.coerce(value, to))
    }

    /// The value of an input, converted to exactly its pin's type.
    pub(super) fn read_exactly(&mut self, pin: usize) -> Expr {
        let value = self.input(pin);
        self.coerce_exact(value, &self.pin(pin).ty)
    }

    /// The value of an input that a generic node infers its types from, and may write to. A wired value is not
    /// converted, since that would copy it.
    pub(super) fn read_place(&mut self, pin: usize) -> Typed {
        match self.input(pin) {
            value if self.pin(pin).links.is_empty() || value.expr == Expr::Unset || value.expr.is_literal() => {
                let ty = self.pin(pin).ty.clone();
                self.coerce_exact(value, &ty).typed(ty)
            }
            place => place,
        }
    }

    /// The value of an output of another node.
    fn source(&mut self, end: PinRef) -> Typed {
        self.note_unknown_default(&self.graph.nodes[end.node]);
        match self.values.get(&end) {
            Some(value) if self.notes.charge(value.expr.bytes()) => value.clone(),
            Some(value) => self.program.schema.zero(&value.ty),
            None => Expr::Forward(end).typed(self.graph.pin(end).ty.clone()),
        }
    }

    /// The value of text that is typed into a pin. An asset path or an opaque struct becomes a call of an extern, since
    /// only the host can interpret it.
    fn literal_input(&mut self, ty: &Ty, text: &str) -> Typed {
        let (name, input, text) = match (self.program.schema.constant(ty, text), ty) {
            (Some(constant), _) => return constant,
            (_, Ty::Object(_)) if text.eq_ignore_ascii_case("self") => return self.this(),
            (_, Ty::Object(class)) => (format!("{class}FromPath"), "Path", bare_path(text)),
            (_, Ty::Struct(name)) if !Schema::is_built_in(name) => (format!("{name}FromText"), "Text", text),
            _ => {
                if !is_blank(text) {
                    self.note_difference(format!("the value `{text}` cannot be read, so its pin has the default"));
                }
                return self.program.schema.zero(ty);
            }
        };
        let help = format!("What Unreal writes as this {}.", input.to_lowercase());
        let wanted = Routine { name, help, ..Routine::pure([Param::new(input, Ty::String)], ty.clone()) };
        let routine = self.program.require("", wanted);
        self.invoke(&routine, vec![Expr::Text(text.to_owned())])
    }

    /// Unreal's name for the static class of `Self`.
    pub(super) fn own_class(&self) -> &'t str {
        if self.asset.kind == AssetKind::Class { &self.asset.name } else { "Object" }
    }

    pub(super) fn this(&self) -> Typed {
        let has_self = self.asset.kind == AssetKind::Class || self.graph.kind == GraphKind::Macro;
        if has_self { Expr::this() } else { Expr::none() }.typed(Ty::object(self.own_class()))
    }

    /// The node's receiver, as a `class`. With `allow_array`, it may be an array of receivers.
    pub(super) fn target(&mut self, class: &str, allow_array: bool) -> Typed {
        let classes = self.program.schema.classes;
        let node = self.node();
        let class = if classes.is_interface(class) { "Object" } else { class };
        let one = Ty::object(class);
        let many = Ty::Array(Ty::object(class).into());
        let sources: Vec<Typed> =
            node.target().iter().flat_map(|pin| &pin.links).map(|&end| self.source(end)).collect();
        let value = match <[Typed; 1]>::try_from(sources) {
            Ok([only]) => only,
            Err(sources) if sources.is_empty() => {
                let is_cut = node.target().is_some_and(|pin| !pin.written_links.is_empty());
                let is_self = !is_cut && (classes.inherits(self.own_class(), class) || self.own_class() == "Object");
                if is_self { self.this() } else { Expr::none().typed(one.clone()) }
            }
            Err(sources) => self.array(sources, &one),
        };
        let ty = if allow_array && value.ty.is_container() { many } else { one };
        self.coerce(value, &ty).typed(ty)
    }

    /// Builds an item for a standard node. Trailing arguments that equal their pins' defaults are left out.
    pub(super) fn standard_item(&self, name: &str, mut arguments: Vec<Expr>) -> Item {
        let node = self.standard.get(name).unwrap_or_else(|| panic!("`{name}` is a standard node"));
        let inputs = data_pins(&node.inputs);
        let outputs = data_pins(&node.outputs);
        let is_default = |pin: &PinHelp, expr: &Expr| match &pin.default {
            Some(default) => expr.spelling().as_ref() == Some(default),
            None => *expr == Expr::Bool(false) && pin.ty == "Bool",
        };
        while arguments.len() > 1 && is_default(&inputs[arguments.len() - 1], &arguments[arguments.len() - 1]) {
            arguments.pop();
        }
        let notation = if self.standard.is_pure(name) { Notation::Call(name.to_owned()) } else { Notation::Impure };
        let mut item = Item::standard(name, notation);
        item.inputs = inputs.iter().map(|pin| pin.name.clone()).zip(arguments).collect();
        item.first_output = outputs.first().map(|pin| pin.name.clone()).unwrap_or_default();
        item.has_more_outputs = outputs.len() > 1;
        item
    }

    /// Adds an item, and returns its first output.
    pub(super) fn add_value(&mut self, item: Item) -> Expr {
        let pin = item.first_output.clone();
        Expr::Output(self.add(item), pin)
    }

    /// Adds a standard node, and returns its first output.
    pub(super) fn call<const N: usize>(&mut self, name: &str, arguments: [Expr; N]) -> Expr {
        self.add_value(self.standard_item(name, arguments.into()))
    }

    /// Calls a pure function that has no target.
    pub(super) fn invoke(&mut self, routine: &Routine, arguments: Vec<Expr>) -> Typed {
        let mut item = routine.item(routine.name.clone(), Notation::Call(routine.name.clone()));
        item.inputs = routine.inputs.values().map(|param| param.name.clone()).zip(arguments).collect();
        self.add_value(item).typed(routine.results().next().map_or(Ty::Wildcard, |result| result.ty.clone()))
    }

    pub(super) fn binary(&mut self, operator: &str, a: Expr, b: Expr) -> Expr {
        self.add_value(binary_item(operator, a, b))
    }

    pub(super) fn select(&mut self, condition: Expr, if_true: Expr, if_false: Expr) -> Expr {
        self.add_value(select_item(condition, if_true, if_false))
    }

    pub(super) fn array(&mut self, values: Vec<Typed>, ty: &Ty) -> Typed {
        let mut item = Item::standard("MakeArray", Notation::Array);
        let items = self.unify(values, ty).into_iter().enumerate();
        item.inputs = items.map(|(at, expr)| (format!("Item{at}"), expr)).collect();
        self.add_value(item).typed(Ty::Array(ty.clone().into()))
    }

    /// Builds a struct from `pins`, each paired with Unreal's name for its field.
    pub(super) fn make_from(&mut self, ty: &Ty, pins: Vec<(&str, usize)>) -> Typed {
        let given = self.field_values(ty, pins);
        if self.program.schema.has_fields(ty) {
            self.add_value_or_constant(self.make_item(ty, given)).typed(ty.clone())
        } else {
            self.program.schema.zero(ty)
        }
    }

    /// Reads `pins`, and returns their values by bpvm's names for the fields.
    pub(super) fn field_values(&mut self, ty: &Ty, pins: Vec<(&str, usize)>) -> HashMap<String, Expr> {
        // Charge for every field, since each caller iterates over all of them, however few are given.
        self.notes.charge(8 * self.program.schema.fields(ty).count());
        let mut given = HashMap::default();
        for (name, pin) in pins {
            let Some(Field { name, ty }) = self.program.schema.field(ty, name).cloned() else {
                self.note_difference(format!("the struct has no field `{name}` here"));
                continue;
            };
            let value = self.input(pin);
            given.insert(name, self.coerce(value, &ty));
        }
        given
    }

    /// Builds a `Make` item. It can be written as a call only if no field before a given one is missing.
    pub(super) fn make_item(&self, ty: &Ty, mut given: HashMap<String, Expr>) -> Item {
        let name = self.program.schema.spell(ty);
        let mut item = Item::new(format!("Make {name}"), Notation::Call(name));
        let count = given.len();
        for (at, field) in self.program.schema.fields(ty).enumerate() {
            match given.remove(&field.name).filter(|expr| *expr != Expr::Unset) {
                Some(expr) => item.inputs.push((field.name.clone(), expr)),
                None if at < count => item.notation = Notation::Pure,
                None => {}
            }
        }
        item
    }

    /// Adds a `Make` item and returns its output, unless all its inputs are constants: then it returns a constant.
    pub(super) fn add_value_or_constant(&mut self, item: Item) -> Expr {
        let constant = |(_, expr): &(String, Expr)| {
            let text = expr.spelling().filter(|text| expr.is_literal() || text.ends_with(')'))?;
            Some(text.strip_suffix(".0").unwrap_or(&text).to_owned())
        };
        let list = item.inputs.iter().map(constant).collect::<Option<Vec<_>>>().map(|all| all.join(", "));
        match (&item.notation, list) {
            (Notation::Call(name), Some(list)) if list.len() <= MAX_CONSTANT => Expr::Atom(format!("{name}({list})")),
            _ => self.add_value(item),
        }
    }

    /// Reads the field of `whole` that Unreal calls `name`. If there is none, the result is the default of `ty`.
    pub(super) fn field(&mut self, whole: Typed, name: &str, ty: &Ty) -> Typed {
        let Some(field) = self.program.schema.field(&whole.ty, name).cloned() else {
            self.note_difference(format!("the struct has no field `{name}` here"));
            return self.program.schema.zero(ty);
        };
        let expr = self.spell_default(whole.expr, &whole.ty);
        let expr = if expr.size() < MAX_FIELDS { expr } else { self.retyped(expr, &whole.ty) };
        expr.member(&field.name).typed(field.ty)
    }
}

pub fn binary_item(operator: &str, a: Expr, b: Expr) -> Item {
    let &(name, symbol) = OPERATORS.iter().find(|(name, _)| *name == operator).expect("it is an operator");
    // Precedence 0 is taken by `?:`.
    let precedence = 1 + bpvm_compiler::model::precedence(symbol).expect("the language has it");
    Item::standard(name, Notation::Binary(symbol, precedence)).with("A", a).with("B", b)
}

pub fn select_item(condition: Expr, if_true: Expr, if_false: Expr) -> Item {
    Item::standard("Select", Notation::Select)
        .with("Condition", condition)
        .with("IfTrue", if_true)
        .with("IfFalse", if_false)
}

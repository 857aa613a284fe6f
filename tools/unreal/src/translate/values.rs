//! Reads what is on a node's inputs, and builds the pure items that expressions are made of.

use foldhash::HashMap;

use super::Translator;
use crate::declare::{Field, Param, Params, Routine, Schema, part_name};
use crate::draft::{Expr, Form, Item, Typed};
use crate::standard::data;
use crate::types::Ty;
use crate::unreal::{AssetKind, End, GraphKind, bare_path, is_blank};
use bpvm_compiler::help::PinHelp;

/// The longest text of a constant that is written in one piece.
const MAX_CONSTANT: usize = 200;

/// The most fields that a read passes through before it goes on from a copy.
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

impl<'t> Translator<'_, 't> {
    /// What is wired to an input, made of its parts or typed into it.
    pub(super) fn input(&mut self, index: usize) -> Typed {
        let pin = self.pin(index);
        self.ignore(index);
        if !pin.parts.is_empty() {
            let parts = pin.parts.iter().map(|&part| (part_name(pin, self.pin(part)), part)).collect();
            return self.make_from(&pin.ty, parts);
        }
        pin.links.first().map(|&source| self.source(source)).unwrap_or_else(|| self.typed_in(&pin.ty, &pin.value))
    }

    /// The input of this name, for a pin of type `to`.
    pub(super) fn read(&mut self, name: &str, to: &Ty) -> Option<Expr> {
        let value = self.input(self.node().input(name)?);
        Some(self.fit(value, to))
    }

    /// An input, with just the type that its pin has.
    pub(super) fn read_exactly(&mut self, pin: usize) -> Expr {
        let value = self.input(pin);
        self.exact(value, &self.pin(pin).ty)
    }

    /// An input that a generic node takes its types from, and may write to.
    pub(super) fn read_place(&mut self, pin: usize) -> Typed {
        match self.input(pin) {
            value if self.pin(pin).links.is_empty() || value.expr == Expr::Unset || value.expr.is_literal() => {
                let ty = self.pin(pin).ty.clone();
                self.exact(value, &ty).typed(ty)
            }
            place => place,
        }
    }

    fn source(&mut self, end: End) -> Typed {
        match self.values.get(&end) {
            Some(value) if self.notes.affords(value.expr.bytes()) => value.clone(),
            Some(value) => self.program.schema.zero(&value.ty),
            None => Expr::Later(end).typed(self.graph.pin(end).ty.clone()),
        }
    }

    /// Only a host knows assets and the text of its own structs, so it is asked for them.
    fn typed_in(&mut self, ty: &Ty, text: &str) -> Typed {
        let (name, input, text) = match (self.program.schema.constant(ty, text), ty) {
            (Some(constant), _) => return constant,
            (_, Ty::Object(_)) if text.eq_ignore_ascii_case("self") => return self.this(),
            (_, Ty::Object(class)) => (format!("{class}FromPath"), "Path", bare_path(text)),
            (_, Ty::Struct(name)) if !Schema::is_built_in(name) => (format!("{name}FromText"), "Text", text),
            _ => {
                if !is_blank(text) {
                    self.differs(format!("the value `{text}` cannot be read, so its pin has the default"));
                }
                return self.program.schema.zero(ty);
            }
        };
        let help = format!("What Unreal writes as this {}.", input.to_lowercase());
        let wanted = Routine { name, help, ..Routine::pure([Param::new(input, Ty::String)], ty.clone()) };
        let routine = self.program.require("", wanted);
        self.invoke(&routine, vec![Expr::Text(text.to_owned())])
    }

    /// The blueprint that `Self` is known to be, as Unreal names it.
    pub(super) fn own_class(&self) -> &'t str {
        if self.asset.kind == AssetKind::Class { &self.asset.name } else { "Object" }
    }

    pub(super) fn this(&self) -> Typed {
        let has_self = self.asset.kind == AssetKind::Class || self.graph.kind == GraphKind::Macro;
        if has_self { Expr::this() } else { Expr::none() }.typed(Ty::object(self.own_class()))
    }

    /// The object that the node works on, as a `class`. With `several`, it may be an array of them.
    pub(super) fn target(&mut self, class: &str, several: bool) -> Typed {
        let (classes, node) = (self.program.schema.classes, self.node());
        let class = if classes.is_interface(class) { "Object" } else { class };
        let (one, many) = (Ty::object(class), Ty::Array(Ty::object(class).into()));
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
        let ty = if several && value.ty.is_container() { many } else { one };
        self.fit(value, &ty).typed(ty)
    }

    /// Places a standard node. Trailing arguments that say nothing are left out.
    pub(super) fn standard_item(&self, name: &str, mut arguments: Vec<Expr>) -> Item {
        let node = self.standard.get(name).unwrap_or_else(|| panic!("`{name}` is a standard node"));
        let (inputs, outputs) = (data(&node.inputs), data(&node.outputs));
        let is_usual = |pin: &PinHelp, expr: &Expr| match &pin.default {
            Some(default) => expr.spelling().as_ref() == Some(default),
            None => *expr == Expr::Bool(false) && pin.ty == "Bool",
        };
        while arguments.len() > 1 && is_usual(&inputs[arguments.len() - 1], &arguments[arguments.len() - 1]) {
            arguments.pop();
        }
        let form = if self.standard.is_pure(name) { Form::Call(name.to_owned()) } else { Form::Impure };
        let mut item = Item::standard(name, form);
        item.inputs = inputs.iter().map(|pin| pin.name.clone()).zip(arguments).collect();
        item.first_output = (outputs.first().map(|pin| pin.name.clone()).unwrap_or_default(), outputs.len() > 1);
        item
    }

    /// Adds an item, and gives its first output.
    pub(super) fn result(&mut self, item: Item) -> Expr {
        let pin = item.first_output.0.clone();
        Expr::Output(self.add(item), pin)
    }

    pub(super) fn call<const N: usize>(&mut self, name: &str, arguments: [Expr; N]) -> Expr {
        self.result(self.standard_item(name, arguments.into()))
    }

    /// Calls a pure function that has no target.
    pub(super) fn invoke(&mut self, routine: &Routine, arguments: Vec<Expr>) -> Typed {
        let mut item = routine.item(routine.name.clone(), Form::Call(routine.name.clone()));
        item.inputs = routine.inputs.values().map(|param| param.name.clone()).zip(arguments).collect();
        self.result(item).typed(routine.results().next().map_or(Ty::Wildcard, |result| result.ty.clone()))
    }

    pub(super) fn binary(&mut self, operator: &str, a: Expr, b: Expr) -> Expr {
        self.result(binary_item(operator, a, b))
    }

    pub(super) fn select(&mut self, condition: Expr, if_true: Expr, if_false: Expr) -> Expr {
        self.result(select_item(condition, if_true, if_false))
    }

    pub(super) fn array(&mut self, values: Vec<Typed>, ty: &Ty) -> Typed {
        let mut item = Item::standard("MakeArray", Form::Array);
        let items = self.alike(values, ty).into_iter().enumerate();
        item.inputs = items.map(|(at, expr)| (format!("Item{at}"), expr)).collect();
        self.result(item).typed(Ty::Array(ty.clone().into()))
    }

    /// A struct from pins, each with Unreal's name for its field.
    pub(super) fn make_from(&mut self, ty: &Ty, pins: Vec<(&str, usize)>) -> Typed {
        let given = self.field_values(ty, pins);
        match self.program.schema.has_fields(ty) {
            true => self.result_or_constant(self.make_item(ty, given)).typed(ty.clone()),
            false => self.program.schema.zero(ty),
        }
    }

    /// The values of those pins, by our names for the fields.
    pub(super) fn field_values(&mut self, ty: &Ty, pins: Vec<(&str, usize)>) -> HashMap<String, Expr> {
        // Whoever asks goes through all of the struct's fields, however few are given.
        self.notes.affords(8 * self.program.schema.fields(ty).count());
        let mut given = HashMap::default();
        for (name, pin) in pins {
            let Some(Field { name, ty }) = self.program.schema.field(ty, name).cloned() else {
                self.differs(format!("the struct has no field `{name}` here"));
                continue;
            };
            let value = self.input(pin);
            given.insert(name, self.fit(value, &ty));
        }
        given
    }

    pub(super) fn make_item(&self, ty: &Ty, mut given: HashMap<String, Expr>) -> Item {
        let name = self.program.schema.spell(ty);
        let (mut item, count) = (Item::new(format!("Make {name}"), Form::Call(name)), given.len());
        for (at, field) in self.program.schema.fields(ty).enumerate() {
            match given.remove(&field.name).filter(|expr| *expr != Expr::Unset) {
                Some(expr) => item.inputs.push((field.name.clone(), expr)),
                None if at < count => item.form = Form::Pure,
                None => {}
            }
        }
        item
    }

    /// A struct of constants is a constant, which needs no item.
    pub(super) fn result_or_constant(&mut self, item: Item) -> Expr {
        let constant = |(_, expr): &(String, Expr)| {
            let text = expr.spelling().filter(|text| expr.is_literal() || text.ends_with(')'))?;
            Some(text.strip_suffix(".0").unwrap_or(&text).to_owned())
        };
        let list = item.inputs.iter().map(constant).collect::<Option<Vec<_>>>().map(|all| all.join(", "));
        match (&item.form, list) {
            (Form::Call(name), Some(list)) if list.len() <= MAX_CONSTANT => Expr::Atom(format!("{name}({list})")),
            _ => self.result(item),
        }
    }

    /// The field that Unreal calls `name`, which it gives the type `ty`.
    pub(super) fn field(&mut self, whole: Typed, name: &str, ty: &Ty) -> Typed {
        let Some(field) = self.program.schema.field(&whole.ty, name).cloned() else {
            self.differs(format!("the struct has no field `{name}` here"));
            return self.program.schema.zero(ty);
        };
        let expr = self.present(whole.expr, &whole.ty);
        let expr = if expr.size() < MAX_FIELDS { expr } else { self.retyped(expr, &whole.ty) };
        expr.member(&field.name).typed(field.ty)
    }
}

impl Routine {
    /// A pure signature with one result, and no name yet.
    pub(super) fn pure(inputs: impl IntoIterator<Item = Param>, result: Ty) -> Self {
        Routine {
            is_pure: true,
            inputs: keyed(inputs),
            outputs: keyed([Param::new("ReturnValue", result)]),
            ..Routine::default()
        }
    }

    pub(super) fn item(&self, kind: String, form: Form) -> Item {
        let first = self.results().next().map(|result| result.name.clone()).unwrap_or_default();
        Item { first_output: (first, self.results().count() > 1), ..Item::new(kind, form) }.named(&self.name)
    }
}

pub fn keyed(params: impl IntoIterator<Item = Param>) -> Params {
    params.into_iter().map(|param| (param.name.to_lowercase(), param)).collect()
}

pub fn binary_item(operator: &str, a: Expr, b: Expr) -> Item {
    let &(name, symbol) = OPERATORS.iter().find(|(name, _)| *name == operator).expect("it is an operator");
    // A `Select` binds least of all.
    let binds = 1 + bpvm_compiler::model::tightness(symbol).expect("the language has it");
    Item::standard(name, Form::Binary(symbol, binds)).with("A", a).with("B", b)
}

pub fn select_item(condition: Expr, if_true: Expr, if_false: Expr) -> Item {
    Item::standard("Select", Form::Select)
        .with("Condition", condition)
        .with("IfTrue", if_true)
        .with("IfFalse", if_false)
}

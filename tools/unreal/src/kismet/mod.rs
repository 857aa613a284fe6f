//! The table of Unreal's functions that need no engine. Under a `[Class]`, each line is one function:
//!
//! ```text
//! Name|OtherName(ref Pin|OtherPin: Type = default, ...) -> (Output: Type, ...) = expression; ... ~ what differs
//! ```
//!
//! A lone type after `->` is the type of `ReturnValue`. The body has one wire expression for each output, and
//! identical calls in them share one node. Only the outermost call of the first expression may be impure, or else that of
//! a further one, which has no output and is run for its effect.
//!
//! `T`, `K` and `V` are type parameters, and `S` is one that matches only types that may hold strings. An enum pin is
//! declared as a `Name`, unless bpvm has that enum too. A function may have several lines, and the first that matches the node's pins is used.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::types::Ty;
use bpvm_compiler::model::expression::{TypeName, type_name};
use bpvm_compiler::model::syntax::Text;

const TABLES: [&str; 8] = [
    include_str!("numbers.txt"),
    include_str!("geometry.txt"),
    include_str!("text.txt"),
    include_str!("containers.txt"),
    include_str!("system.txt"),
    include_str!("actors.txt"),
    include_str!("dates.txt"),
    include_str!("tags.txt"),
];

/// The lines of the tables, by class and function name.
static LINES: LazyLock<HashMap<(&str, &str), Vec<&str>>> = LazyLock::new(|| {
    let mut lines = HashMap::<_, Vec<_>>::default();
    for (class, name, line) in all() {
        lines.entry((class, name)).or_default().push(line);
    }
    lines
});

/// One parsed line of the table.
pub struct Function {
    pub inputs: Vec<Input>,
    pub outputs: Vec<(&'static str, Ty)>,
    pub bodies: Vec<Text>,
    remark: &'static str,
}

pub struct Input {
    /// The pin's names in different versions of Unreal. The bodies use the first.
    pub names: Vec<&'static str>,
    pub ty: Ty,
    pub default: Option<Text>,
}

/// The bindings of the type parameters: one slot for `T`, `K` or `S`, and one for `V`.
#[derive(Default)]
pub struct Generics([Option<Ty>; 2]);

/// The class, name and line of every function. A line with several names appears once for each.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let lines = TABLES.into_iter().flat_map(str::lines).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut functions = Vec::new();
    let mut class = "";
    for line in lines {
        if let Some(header) = line.strip_prefix('[') {
            class = header.trim_end_matches(']');
        }
        if let Some((names, _)) = line.split_once('(') {
            functions.extend(names.split('|').map(|name| (class, name, line)));
        }
    }
    functions.into_iter()
}

/// The overloads of a function. `Double` in its name counts as `Float`, since bpvm has one type for both.
pub fn find(class: &str, name: &str) -> impl Iterator<Item = Function> + use<> {
    let lines = LINES.get(&(class, &*name.replace("Double", "Float"))).cloned();
    lines.into_iter().flatten().map(Function::parse)
}

impl Function {
    pub fn parse(line: &'static str) -> Self {
        let (line, remark) = line.split_once(" ~").unwrap_or((line, ""));
        let [head, bodies] = split(line, " = ")[..] else { panic!("`{line}` has no body") };
        let (head, result) = head.split_once(" -> ").unwrap_or((head, "()"));
        let outputs = if result.starts_with('(') {
            pins(result).into_iter().map(|pin| (pin.names[0], pin.ty)).collect()
        } else {
            vec![("ReturnValue", parse_type(result))]
        };
        Function { inputs: pins(head), outputs, bodies: bodies.split("; ").map(Text::supplied).collect(), remark }
    }

    pub fn remark(&self) -> Option<&'static str> {
        Some(self.remark.trim()).filter(|remark| !remark.is_empty())
    }
}

impl Input {
    /// Whether it is a container of `S`.
    pub fn wants_strings(&self) -> bool {
        self.ty.is_container() && self.ty.leaves()[0].class() == Some("S")
    }
}

impl Generics {
    /// Binds the type parameters in `pattern` to the matching parts of `actual`. The first binding wins.
    pub fn bind(&mut self, pattern: &Ty, actual: &Ty) {
        match (pattern, actual) {
            (Ty::Array(pattern), Ty::Array(actual)) | (Ty::Set(pattern), Ty::Set(actual)) => self.bind(pattern, actual),
            (Ty::Map(key, value), Ty::Map(actual_key, actual_value)) => {
                self.bind(key, actual_key);
                self.bind(value, actual_value);
            }
            (Ty::Class(name), Ty::Class(class)) => self.bind(&Ty::Object(name.clone()), &Ty::Object(class.clone())),
            _ => {
                if let Some(slot) = slot(pattern) {
                    self.0[slot].get_or_insert_with(|| actual.clone());
                }
            }
        }
    }

    /// Substitutes the bindings into `pattern`. An unbound parameter becomes `Int`.
    pub fn fill(&self, pattern: &Ty) -> Ty {
        pattern.map(&|leaf| {
            let Some(slot) = slot(leaf) else { return leaf.clone() };
            let bound = self.0[slot].clone().unwrap_or(Ty::Int);
            match leaf {
                Ty::Class(_) => Ty::Class(bound.class().unwrap_or("Object").into()),
                _ => bound,
            }
        })
    }
}

pub fn is_generic(ty: &Ty) -> bool {
    slot(ty).is_some()
}

fn slot(ty: &Ty) -> Option<usize> {
    match ty.class()? {
        "T" | "K" | "S" => Some(0),
        "V" => Some(1),
        _ => None,
    }
}

/// Parses the pin declarations between the outer brackets of `text`.
fn pins(text: &'static str) -> Vec<Input> {
    let inside = text.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')')).unwrap_or_default();
    let pin = |declaration: &'static str| {
        let (names, rest) = declaration.trim_start_matches("ref ").split_once(": ")?;
        let (ty, default) = rest.split_once(" = ").map_or((rest, None), |(ty, default)| (ty, Some(default)));
        Some(Input { names: names.split('|').collect(), ty: parse_type(ty), default: default.map(Text::supplied) })
    };
    split(inside, ", ").into_iter().filter_map(pin).collect()
}

/// Splits at each `separator` outside brackets. A body never has one there.
fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (at, letter) in text.char_indices() {
        match letter {
            '(' | '<' => depth += 1,
            ')' | '>' if !text[..at].ends_with('-') => depth -= 1,
            _ if depth == 0 && text[at..].starts_with(separator) => {
                parts.push(&text[start..at]);
                start = at + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

fn parse_type(text: &str) -> Ty {
    fn convert(ty: &TypeName) -> Ty {
        let argument = |index: usize| convert(&ty.arguments[index]).into();
        match ty.name.text {
            "Bool" => Ty::Bool,
            "Byte" => Ty::Byte,
            "Int" => Ty::Int,
            "Int64" => Ty::Int64,
            "Float" => Ty::Float,
            "String" => Ty::String,
            "Text" => Ty::Text,
            "Name" => Ty::Name,
            name @ ("EAttachmentRule" | "EDetachmentRule" | "ETickingGroup" | "EEasingFunc") => Ty::Enum(name.into()),
            "Delegate" => Ty::Delegate(Vec::new()),
            "Array" => Ty::Array(argument(0)),
            "Set" => Ty::Set(argument(0)),
            "Map" => Ty::Map(argument(0), argument(1)),
            "Class" => Ty::Class(ty.arguments[0].name.text.into()),
            name @ ("Object" | "Actor" | "ActorComponent" | "T" | "K" | "S" | "V") => Ty::object(name),
            name => Ty::structure(name),
        }
    }
    convert(&type_name(&Text::supplied(text)).expect("the table's types are well formed"))
}

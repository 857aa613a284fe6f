//! The table of Unreal's functions that need no engine. Under a `[Class]`, each line is one function:
//!
//! ```text
//! Name|OtherName(ref Pin|OtherPin: Type = default, ...) -> (Output: Type, ...) = expression; ... ~ what differs
//! ```
//!
//! A lone type after `->` is that of `ReturnValue`. There is a wire expression for each output, and calls in them that are
//! alike are one node. Only the outermost call of the first may be impure. `T`, `K` and `V` stand for any types, and
//! `S` for one that may hold strings. An enum's pin is a `Name`. A name may have several lines, and the first that suits is used.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::types::Ty;
use bpvm_compiler::model::expression::{TypeName, type_name};
use bpvm_compiler::model::syntax::Text;

const TABLES: [&str; 5] = [
    include_str!("numbers.txt"),
    include_str!("geometry.txt"),
    include_str!("text.txt"),
    include_str!("containers.txt"),
    include_str!("system.txt"),
];

static LINES: LazyLock<HashMap<(&str, &str), Vec<&str>>> = LazyLock::new(|| {
    let mut lines = HashMap::<_, Vec<_>>::default();
    all().for_each(|(class, name, line)| lines.entry((class, name)).or_default().push(line));
    lines
});

pub struct Function {
    pub inputs: Vec<Input>,
    pub outputs: Vec<(&'static str, Ty)>,
    pub bodies: Vec<Text>,
    remark: &'static str,
}

pub struct Input {
    /// The bodies use the first.
    pub names: Vec<&'static str>,
    pub ty: Ty,
    pub default: Option<Text>,
}

/// What `T`, `K` or `S`, and `V`, stand for.
#[derive(Default)]
pub struct Generics([Option<Ty>; 2]);

/// Each class, name and line.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let lines = TABLES.into_iter().flat_map(str::lines).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut class = "";
    lines.flat_map(move |line| {
        class = line.strip_prefix('[').map_or(class, |rest| rest.trim_end_matches(']'));
        let (class, names) = (class, line.split_once('(').map(|(names, _)| names));
        names.into_iter().flat_map(|names| names.split('|')).map(move |name| (class, name, line))
    })
}

pub fn find(class: &str, name: &str) -> impl Iterator<Item = Function> + use<> {
    let lines = LINES.get(&(class, &*name.replace("Double", "Float"))).cloned();
    lines.into_iter().flatten().map(Function::parse)
}

impl Function {
    pub fn parse(line: &'static str) -> Self {
        let (line, remark) = line.split_once(" ~").unwrap_or((line, ""));
        let [head, bodies] = split(line, " = ")[..] else { panic!("`{line}` has no body") };
        let (head, result) = head.split_once(" -> ").unwrap_or((head, "()"));
        let outputs = match result.starts_with('(') {
            true => pins(result).into_iter().map(|pin| (pin.names[0], pin.ty)).collect(),
            false => vec![("ReturnValue", parse_type(result))],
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
    /// Learns from an argument's type, unless an earlier one has settled it.
    pub fn bind(&mut self, pattern: &Ty, actual: &Ty) {
        match (pattern, actual) {
            (Ty::Array(pattern), Ty::Array(actual)) | (Ty::Set(pattern), Ty::Set(actual)) => self.bind(pattern, actual),
            (Ty::Map(key, value), Ty::Map(actual_key, actual_value)) => {
                self.bind(key, actual_key);
                self.bind(value, actual_value);
            }
            (Ty::Class(name), Ty::Class(class)) => self.bind(&Ty::Object(name.clone()), &Ty::Object(class.clone())),
            _ => _ = slot(pattern).map(|slot| self.0[slot].get_or_insert_with(|| actual.clone())),
        }
    }

    pub fn fill(&self, pattern: &Ty) -> Ty {
        pattern.map(&|leaf| match (leaf, slot(leaf).map(|slot| self.0[slot].clone().unwrap_or(Ty::Int))) {
            (Ty::Class(_), Some(bound)) => Ty::Class(bound.class().unwrap_or("Object").into()),
            (_, bound) => bound.unwrap_or_else(|| leaf.clone()),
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

/// The declarations between the outer brackets.
fn pins(text: &'static str) -> Vec<Input> {
    let inside = text.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')')).unwrap_or_default();
    let pin = |declaration: &'static str| {
        let (names, rest) = declaration.trim_start_matches("ref ").split_once(": ")?;
        let (ty, default) = rest.split_once(" = ").map_or((rest, None), |(ty, default)| (ty, Some(default)));
        Some(Input { names: names.split('|').collect(), ty: parse_type(ty), default: default.map(Text::supplied) })
    };
    split(inside, ", ").into_iter().filter_map(pin).collect()
}

/// Splits where no bracket is open. In a body, that is nowhere.
fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, letter) in text.char_indices() {
        match letter {
            '(' | '<' => depth += 1,
            ')' | '>' if !text[..at].ends_with('-') => depth -= 1,
            _ if depth == 0 && text[at..].starts_with(separator) => {
                parts.push(&text[std::mem::replace(&mut start, at + separator.len())..at]);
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
            "Name" => Ty::Name,
            "Delegate" => Ty::Delegate(Vec::new()),
            "Array" => Ty::Array(argument(0)),
            "Set" => Ty::Set(argument(0)),
            "Map" => Ty::Map(argument(0), argument(1)),
            "Class" => Ty::Class(ty.arguments[0].name.text.into()),
            name @ ("Object" | "Actor" | "T" | "K" | "S" | "V") => Ty::object(name),
            name => Ty::structure(name),
        }
    }
    convert(&type_name(&Text::supplied(text)).expect("the table's types are well formed"))
}

#[cfg(test)]
mod tests;

//! Converts an argument to the type of its pin, or says why it cannot be.

use bpvm_vm::bytecode::{Bits, ClassId, Type, TypeId};
use smallvec::smallvec;

use super::argument::Argument;
use super::gameplay_tags::{self, is_written_as_text};
use super::graph::{Action, Graph, Input, NodeId, Operand, Source};
use super::text::translatable;
use crate::declare::builtin::Computation;
use crate::declare::signature::{Pin, PinRole};
use crate::declare::symbols::{Home, Symbols};
use crate::declare::types::{TypeRules, UNKNOWN, parts};
use crate::declare::uses::Referent;
use crate::diagnostics::{Problem, Span};
use crate::model::syntax::Word;

pub struct Converter<'c, 'a> {
    pub symbols: &'c mut Symbols<'a>,
    pub graph: &'c mut Graph,
}

impl Converter<'_, '_> {
    /// Converts the argument to an input for `pin`, whose type at this placing is `ty`.
    pub fn argument(&mut self, argument: Argument, pin: &Pin, mut ty: TypeId) -> Result<Input, Problem> {
        let types = &mut self.symbols.types;
        if pin.role == PinRole::Targets && matches!(types[argument.ty()], Type::Array(_)) {
            ty = types.compose(Type::Array(ty)).unwrap_or(UNKNOWN);
        }
        let operand = &argument.input.operand;
        if [ty, operand.ty].contains(&UNKNOWN) {
            return Ok(argument.input);
        } else if let Source::Text(text) = &operand.source
            && argument.names_a(types, ty)
        {
            return self.named(Word { text, span: argument.span }, ty).map(Input::from);
        } else if pin.role == PinRole::Ref && operand.ty != ty && self.graph.is_place(operand) {
            let wanted = types.spell_one(ty);
            let given = types.spell_one(operand.ty);
            let message =
                format!("`{}` changes its place, which must be exactly {wanted}, but this is {given}", pin.name);
            return Err(Problem::new(argument.span, message));
        } else if ty != TypeId::STRING && !fits(types, self.graph, operand, ty) {
            return Err(mismatch(types, &argument, &pin.name, ty));
        }
        self.require_declared_tags(operand, ty, argument.span)?;
        let Input { steps, operand } = argument.input;
        Ok(Input { steps, operand: self.convert(operand, ty) })
    }

    /// Checks each constant text that converting the operand to `ty` would turn into gameplay tags.
    pub fn require_declared_tags(&self, operand: &Operand, ty: TypeId, span: Span) -> Result<(), Problem> {
        let types = &self.symbols.types;
        if let Some(text) = operand.constant_text().filter(|_| is_written_as_text(ty)) {
            return gameplay_tags::require_valid(&self.symbols.gameplay_tags, text, ty, span);
        }
        let Some(node) = literal(types, self.graph, operand, ty).filter(|_| operand.ty != ty) else { return Ok(()) };
        let mut items = self.graph.nodes[node].inputs.iter().zip(parts(&types[ty]).into_iter().cycle());
        items.try_for_each(|(item, ty)| self.require_declared_tags(&item.operand, ty, span))
    }

    /// The variant or class with this name.
    pub fn named(&mut self, name: Word, ty: TypeId) -> Result<Operand, Problem> {
        let &Type::Class(base) = &self.symbols.types[ty] else {
            let variants = &self.symbols.variants[&ty];
            let found = variants
                .find(name.text)
                .one()
                .inspect(|&&index| self.symbols.uses.note(name, Referent::Part(ty, index)));
            return found.map(|&index| Operand::bits(ty, index as u64)).ok_or_else(|| {
                let message = format!("`{}` has no variant `{}`", self.symbols.types.spell(ty), name.text);
                Problem::new(name.span, message).choices(name.text, "its variants are", variants.names())
            });
        };
        if name.text == "None" {
            return Ok(Operand::new(ty, Source::Default));
        }
        let class = self.symbols.expect_class(Home::Program, name)?;
        if !self.symbols.types.code.is_a(class, base) {
            let message = format!("`{}` is not `{}` or a child of it", name.text, self.symbols.class_name(base));
            return Err(Problem::new(name.span, message));
        }
        Ok(Operand::bits(ty, class.value()))
    }

    /// Converts an operand to `ty`. Either it [`fits`], or `ty` is `String`.
    pub fn convert(&mut self, operand: Operand, ty: TypeId) -> Operand {
        match (&operand.source, operand.ty, ty) {
            (_, from, to) if from == to => operand,
            (Source::Bits(_), TypeId::INT, TypeId::BYTE | TypeId::INT64) => Operand { ty, ..operand },
            (&Source::Bits(bits), _, TypeId::FLOAT) => Operand::bits(ty, i64::from_slot(bits) as f64),
            (Source::Text(text), _, TypeId::NAME) if text.is_empty() || text.eq_ignore_ascii_case("None") => {
                Operand::new(ty, Source::Default)
            }
            (Source::Text(_), _, TypeId::NAME) => Operand { ty, ..operand },
            (Source::Text(source), _, TypeId::TEXT) => translatable("", source),
            (Source::Text(text), TypeId::STRING, _) if is_written_as_text(ty) => {
                gameplay_tags::constant(&self.symbols.gameplay_tags, text, ty)
            }
            _ => match literal(&self.symbols.types, self.graph, &operand, ty) {
                Some(node) => {
                    self.retype(node, ty);
                    Operand { ty, ..operand }
                }
                None => Operand::new(ty, Source::Converted(operand.into())),
            },
        }
    }

    /// Converts a container literal to `ty`, item by item.
    fn retype(&mut self, node: NodeId, ty: TypeId) {
        let mut inputs = std::mem::take(&mut self.graph.nodes[node].inputs);
        for (input, ty) in inputs.iter_mut().zip(parts(&self.symbols.types[ty]).into_iter().cycle()) {
            let item = as_written(&self.symbols.types, &input.operand).clone();
            input.operand = self.convert(item, ty);
        }
        let node = &mut self.graph.nodes[node];
        node.inputs = inputs;
        node.outputs = smallvec![ty];
    }
}

/// Whether the operand converts to `ty` implicitly. Conversion to text counts only for the items of a literal.
pub fn fits(types: &TypeRules, graph: &Graph, operand: &Operand, ty: TypeId) -> bool {
    types.converts(operand.ty, ty)
        || matches!((&operand.source, operand.ty, ty), (Source::Text(_), TypeId::STRING, TypeId::TEXT))
        || matches!((operand.ty, &operand.source, ty), (TypeId::INT, Source::Bits(0..=255), TypeId::BYTE))
        || operand.constant_text().is_some() && is_written_as_text(ty)
        || literal(types, graph, operand, ty).is_some_and(|node| {
            let mut items = graph.nodes[node].inputs.iter().zip(parts(&types[ty]).into_iter().cycle());
            items.all(|(item, ty)| ty == TypeId::STRING || fits(types, graph, as_written(types, &item.operand), ty))
        })
}

/// The node behind an operand such as `[1, 2]`, if it makes the same kind of container as `ty`.
fn literal(types: &TypeRules, graph: &Graph, operand: &Operand, ty: TypeId) -> Option<NodeId> {
    let Source::Output(id, _) = operand.source else { return None };
    let node = &graph.nodes[id];
    let same_kind = std::mem::discriminant(&types[operand.ty]) == std::mem::discriminant(&types[ty]);
    (same_kind && node.inline && matches!(node.action, Action::Compute(Computation::Build(_)))).then_some(id)
}

/// Undoes the widening of a literal's object, class or byte to the common type of all the items. Its own type may fit where
/// that does not.
fn as_written<'o>(types: &TypeRules, item: &'o Operand) -> &'o Operand {
    if matches!(types[item.ty], Type::Object(_) | Type::Class(_) | Type::Int) { item.unconverted() } else { item }
}

/// The error for an argument of the wrong type, with help on how to convert it.
pub fn mismatch(types: &TypeRules, argument: &Argument, pin: &str, ty: TypeId) -> Problem {
    let given = argument.ty();
    let problem = wrong_type(types, argument, pin, ty);
    match (&types[given], &types[ty]) {
        _ if ty == TypeId::TEXT => problem.help(
            "only constant text is translated; `FormatText` puts values into it, and `ToText` shows a value as it is",
        ),
        (Type::String, _) if argument.is_from_values => {
            problem.help("a string in `values` is plain text; an expression belongs in `wires`")
        }
        (Type::Int | Type::Int64 | Type::Float, Type::Byte) => {
            problem.help("a `Byte` is from 0 to 255; `ToByte` wraps any number into that range")
        }
        (Type::String | Type::Name, _) if ty == TypeId::GAMEPLAY_TAG => {
            problem.help("only constant text is a tag; `GameplayTag(...)` makes one of any name, unchecked")
        }
        (Type::Int | Type::Byte, _) if types.is_enum(ty) => {
            problem.help(format!("`{}(...)` gives the variant at a position", types.spell(ty)))
        }
        (Type::Float, Type::Int | Type::Int64) => {
            problem.help("say how to round it: `Truncate`, `Round`, `Floor` or `Ceil`")
        }
        (Type::Int64 | Type::Bool | Type::String, Type::Int) => problem.help("`ToInt` converts it"),
        (Type::String, Type::Float) => problem.help("`ToFloat` reads the number in it"),
        (&Type::Object(given), &Type::Object(wanted)) if !cast_may_succeed(types, given, wanted) => problem,
        (Type::Object(_), Type::Object(_)) => problem.help(format!("pass it through `Cast {}`", types.spell(ty))),
        (Type::Object(_), Type::Bool) => problem.help("`IsValid` tells whether an object is there"),
        (Type::Int | Type::Int64 | Type::Float, Type::Bool) => problem.help("compare it, as with `!= 0`"),
        (Type::Map(..), Type::Array(_)) => {
            problem.help("`MapForEach` loops over a map; `MapKeys` and `MapValues` give arrays")
        }
        (Type::Set(_), Type::Array(_)) => {
            problem.help("`SetForEach` loops over a set; `SetToArray` gives its items as an array")
        }
        (Type::Array(_), Type::Set(_)) => problem.help("a set is written `MakeSet(a, b)`"),
        (Type::Array(_), Type::Map(..)) => problem.help("a map is written `MakeMap(key, value, key, value)`"),
        (Type::String, _) if types.is_enum(ty) => {
            problem.help(format!("a variant is written `{}.Name`", types.spell(ty)))
        }
        (Type::Delegate(_), Type::Delegate(_)) => problem.help("the event must have exactly those parameters"),
        _ => problem,
    }
}

/// Whether a cast could succeed.
fn cast_may_succeed(types: &TypeRules, given: ClassId, wanted: ClassId) -> bool {
    types.code.is_a(wanted, given) || [given, wanted].iter().any(|&class| types.code.classes[class].is_interface)
}

fn wrong_type(types: &TypeRules, argument: &Argument, pin: &str, wanted: TypeId) -> Problem {
    let wanted = types.spell_one(wanted);
    let given = types.spell_one(argument.ty());
    Problem::new(argument.span, format!("`{pin}` takes {wanted}, but this is {given}"))
}

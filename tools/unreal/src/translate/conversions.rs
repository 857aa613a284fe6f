//! Converts values to the types that their uses need. A pin has a declared type and converts some values implicitly,
//! but an operator infers its type from its operands, so an operand needs more explicit conversions.

use super::translator::{GraphTranslator, Translated};
use crate::declare::is_renumbered;
use crate::draft::{Expr, Item, Notation, Typed};
use crate::types::Ty;

impl GraphTranslator<'_, '_> {
    /// Converts a value for a pin of type `to`, leaving implicit conversions to the pin.
    pub(super) fn coerce(&mut self, value: Typed, to: &Ty) -> Expr {
        self.convert(value, to).unwrap_or_else(|| {
            let to_name = self.program.schema.spell(to);
            self.note_difference(format!("a wire cannot become a `{to_name}`, so its pin has the default"));
            self.program.schema.zero(to).expr
        })
    }

    /// Converts an argument of a call in a wire expression. It cannot be omitted, so a default is spelled out.
    pub(super) fn coerce_argument(&mut self, value: Typed, to: &Ty) -> Expr {
        let expr = self.coerce(value, to);
        self.spell_default(expr, to)
    }

    /// Converts an operand of an operator, making the implicit conversions explicit.
    pub(super) fn coerce_operand(&mut self, value: Typed, to: &Ty) -> Expr {
        let from = value.ty.clone();
        let expr = self.coerce_argument(value, to);
        let is_left_to_pin = match to {
            Ty::Float => !expr.is_literal() && from != Ty::Float,
            Ty::Byte => expr.is_literal(),
            Ty::Int => from == Ty::Byte,
            Ty::Int64 => from.rank() < to.rank(),
            Ty::String => !expr.is_literal() && from != Ty::String,
            Ty::Name => from != Ty::Name,
            _ => false,
        };
        if is_left_to_pin && !from.has_wildcard() { self.call(&format!("To{to:?}"), [expr]) } else { expr }
    }

    /// Converts a value to exactly `to`, even from a subclass or `None`, for a use that infers its type from the value.
    pub(super) fn coerce_exact(&mut self, value: Typed, to: &Ty) -> Expr {
        let classes = self.program.schema.classes;
        let needs_retyping = value.expr == Expr::none() || value.ty != *to && classes.is_assignable(&value.ty, to);
        let expr = self.coerce_operand(value, to);
        if needs_retyping && !to.has_wildcard() { self.retyped(expr, to) } else { expr }
    }

    /// Converts operands to the common type `to`. Only one needs exactly that type, as the compiler converts the rest.
    pub(super) fn unify(&mut self, values: Vec<Typed>, to: &Ty) -> Vec<Expr> {
        let has_type = values.iter().any(|value| value.ty == *to && value.expr != Expr::none());
        let convert = |(at, value): (usize, Typed)| match to {
            _ if at == 0 && !has_type => self.coerce_exact(value, to),
            Ty::String | Ty::Byte => self.coerce_operand(value, to),
            _ => self.coerce_argument(value, to),
        };
        values.into_iter().enumerate().map(convert).collect()
    }

    /// Spells out a default that has no literal.
    pub(super) fn spell_default(&mut self, expr: Expr, ty: &Ty) -> Expr {
        if expr != Expr::Unset || ty.has_wildcard() {
            expr
        } else if self.program.schema.has_fields(ty) {
            Expr::Atom(format!("{}()", self.program.schema.spell(ty)))
        } else {
            self.empty(ty)
        }
    }

    pub(super) fn can_convert(&self, from: &Ty, to: &Ty) -> bool {
        let is_number = |ty: &Ty| ty.rank().is_some() || matches!(ty, Ty::Enum(_));
        match (from, to) {
            _ if from.has_wildcard() || self.program.schema.classes.is_assignable(from, to) => true,
            (_, Ty::String) | (Ty::String | Ty::Enum(_), Ty::Name | Ty::Text) | (Ty::Delegate(_), Ty::Delegate(_)) => {
                true
            }
            (Ty::Object(_), Ty::Object(_)) | (Ty::Class(_), Ty::Class(_)) => true,
            (Ty::Array(from), Ty::Array(to)) => matches!((&**from, &**to), (Ty::Object(_), Ty::Object(_))),
            _ => is_number(from) && (is_number(to) || can_splat(to)),
        }
    }

    /// A node that only gives its input another type.
    pub(super) fn convert_node(&mut self) -> Translated {
        let (input, _) = self.node().inputs().next()?;
        let (output, pin) = self.node().outputs().next()?;
        let value = self.input(input);
        let expr = self.coerce_exact(value, &pin.ty);
        let expr = if self.node().class == "Copy" { self.retyped(expr, &pin.ty) } else { expr };
        self.set_output(output, expr.typed(pin.ty.clone()));
        Some(())
    }

    fn convert(&mut self, Typed { expr, ty: from }: Typed, to: &Ty) -> Option<Expr> {
        let schema = &self.program.schema;
        let number = |expr: &Expr| if let Expr::Number(text) = expr { schema.constant(to, text) } else { None };
        Some(match (&from, to) {
            _ if from.has_wildcard() || to.has_wildcard() || schema.classes.is_assignable(&from, to) => expr,
            (_, Ty::Object(_) | Ty::Class(_) | Ty::Delegate(_)) if expr == Expr::none() => expr,
            (_, Ty::String) => match self.spell_default(expr, &from) {
                expr if expr.is_literal() => self.call("ToString", [expr]),
                expr => expr,
            },
            _ if expr == Expr::Unset => schema.zero(to).expr,
            (Ty::String | Ty::Name | Ty::Enum(_), Ty::Text) => self.call("ToText", [expr]),
            (Ty::String, Ty::Name) => expr,
            (Ty::Enum(_), Ty::Name) => self.call("ToString", [expr]),
            (_, Ty::Byte | Ty::Float | Ty::Enum(_)) if number(&expr).is_some() => number(&expr)?.expr,
            (Ty::Enum(_), _) if self.can_convert(&from, to) => {
                self.note_order(&from);
                let whole = if *to == Ty::Byte { Ty::Byte } else { Ty::Int };
                let number = self.call(&format!("To{whole:?}"), [expr]);
                self.convert(number.typed(whole), to)?
            }
            (Ty::Byte | Ty::Int, Ty::Enum(_)) => self.variant_at(expr, to),
            (Ty::Int | Ty::Int64 | Ty::Float, Ty::Byte) => self.call("ToByte", [expr]),
            (Ty::Int64 | Ty::Float, Ty::Int) => self.call("ToInt", [expr]),
            (Ty::Float, Ty::Int64) => self.call("ToInt64", [expr]),
            _ if from.rank().is_some() && to.rank().is_some() => expr,
            _ if from.rank().is_some() && can_splat(to) => {
                let given = schema.fields(to).map(|field| (field.name.clone(), expr.clone())).collect();
                self.add_value_or_constant(self.make_item(to, given))
            }
            (Ty::Object(_), Ty::Object(class)) => self.downcast(expr, class),
            (Ty::Class(_), Ty::Class(class)) => self.downcast_class(expr, class),
            (Ty::Array(_), Ty::Array(item)) if self.can_convert(&from, to) => {
                let class = Expr::Atom(format!("Class({})", schema.spell(item)));
                self.note_difference(
                    "an array of objects is copied to give it its class, and the copy lacks those that are not valid",
                );
                self.call("FilterByClass", [expr, class])
            }
            _ => return None,
        })
    }

    /// An expression for the variant with this number, or the first variant if it is out of range.
    fn variant_at(&mut self, number: Expr, ty: &Ty) -> Expr {
        self.note_order(ty);
        let schema = &self.program.schema;
        // A constant that is in range has become its variant already.
        if number.is_literal() {
            return schema.constant(ty, "0").map_or(Expr::Unset, |first| first.expr);
        }
        self.add_value(Item::new(format!("Make {}", schema.spell(ty)), Notation::Pure).with("Value", number))
    }

    /// Reports that the node depends on the numbering of an enum's variants, unless that is known.
    pub(super) fn note_order(&mut self, ty: &Ty) {
        if self.program.schema.enumeration(ty).is_some_and(|definition| !definition.is_complete) {
            let name = self.program.schema.spell(ty);
            self.note_difference(format!("it counts the variants of `{name}`, which may not all be known"));
        } else if matches!(ty, Ty::Enum(name) if is_renumbered(name)) {
            let name = self.program.schema.spell(ty);
            self.note_difference(format!("it counts the variants of `{name}`, which have other numbers here"));
        }
    }
}

/// Whether a number converts to this struct by being copied into each field.
fn can_splat(ty: &Ty) -> bool {
    matches!(ty, Ty::Struct(name) if matches!(&**name, "Vector" | "Vector2D" | "LinearColor"))
}

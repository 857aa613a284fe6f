//! Makes a value suit its use. Unreal's pins each have a type, while an expression takes its own from its operands, so
//! an operand needs more care than a pin does.

use super::{Done, Translator};
use crate::draft::{Expr, Typed};
use crate::types::Ty;

impl Translator<'_, '_> {
    /// For a pin of type `to`, which makes some conversions unasked.
    pub(super) fn fit(&mut self, value: Typed, to: &Ty) -> Expr {
        self.convert(value, to).unwrap_or_else(|| {
            let to_name = self.program.schema.spell(to);
            self.differs(format!("a wire cannot become a `{to_name}`, so its pin has the default"));
            self.program.schema.zero(to).expr
        })
    }

    /// For such a pin in a call that is written in an expression, where none can be skipped.
    pub(super) fn argument(&mut self, value: Typed, to: &Ty) -> Expr {
        let expr = self.fit(value, to);
        self.present(expr, to)
    }

    /// For an operator, which works in the type that it is given.
    pub(super) fn operand(&mut self, value: Typed, to: &Ty) -> Expr {
        let from = value.ty.clone();
        let expr = self.argument(value, to);
        let is_left_to_pin = match to {
            Ty::Float => !expr.is_literal() && from != Ty::Float,
            Ty::Int64 => from.rank() < to.rank(),
            Ty::String => !expr.is_literal() && from != Ty::String,
            Ty::Name => from != Ty::Name,
            _ => false,
        };
        if is_left_to_pin && !from.has_wildcard() { self.call(&format!("To{to:?}"), [expr]) } else { expr }
    }

    /// For a use that takes even the class from what it is given.
    pub(super) fn exact(&mut self, value: Typed, to: &Ty) -> Expr {
        let classes = self.program.schema.classes;
        let is_vague =
            value.expr == Expr::none() || value.ty != *to && classes.fits(&value.ty, to) && !value.ty.is_same(to);
        let expr = self.operand(value, to);
        if is_vague && !to.has_wildcard() { self.retyped(expr, to) } else { expr }
    }

    /// Operands that meet at the type `to`. If one has it, the others need not be given it.
    pub(super) fn alike(&mut self, values: Vec<Typed>, to: &Ty) -> Vec<Expr> {
        let has_type = values.iter().any(|value| value.ty.is_same(to) && value.expr != Expr::none());
        let convert = |(at, value): (usize, Typed)| match to {
            _ if at == 0 && !has_type => self.exact(value, to),
            Ty::String => self.operand(value, to),
            _ => self.argument(value, to),
        };
        values.into_iter().enumerate().map(convert).collect()
    }

    /// Spells out a default that has no literal.
    pub(super) fn present(&mut self, expr: Expr, ty: &Ty) -> Expr {
        match self.program.schema.has_fields(ty) {
            _ if expr != Expr::Unset || ty.has_wildcard() => expr,
            true => Expr::Atom(format!("{}()", self.program.schema.spell(ty))),
            false => self.empty(ty),
        }
    }

    pub(super) fn can_convert(&self, from: &Ty, to: &Ty) -> bool {
        let is_number = |ty: &Ty| ty.rank().is_some() || matches!(ty, Ty::Enum(_));
        match (from, to) {
            _ if from.has_wildcard() || self.program.schema.classes.fits(from, to) => true,
            (_, Ty::String) | (Ty::String | Ty::Enum(_), Ty::Name) | (Ty::Delegate(_), Ty::Delegate(_)) => true,
            (Ty::Object(_), Ty::Object(_)) | (Ty::Class(_), Ty::Class(_)) => true,
            (Ty::Array(from), Ty::Array(to)) => matches!((&**from, &**to), (Ty::Object(_), Ty::Object(_))),
            _ => is_number(from) && (is_number(to) || is_spread_over(to)),
        }
    }

    /// A node that only gives its input another type.
    pub(super) fn convert_node(&mut self) -> Done {
        let ((input, _), (output, pin)) = (self.node().inputs().next()?, self.node().outputs().next()?);
        let value = self.input(input);
        let expr = self.exact(value, &pin.ty);
        let expr = if self.node().class == "Copy" { self.retyped(expr, &pin.ty) } else { expr };
        self.give(output, expr.typed(pin.ty.clone()));
        Some(())
    }

    fn convert(&mut self, Typed { expr, ty: from }: Typed, to: &Ty) -> Option<Expr> {
        let schema = &self.program.schema;
        let number = |expr: &Expr| if let Expr::Number(text) = expr { schema.constant(to, text) } else { None };
        Some(match (&from, to) {
            _ if from.has_wildcard() || to.has_wildcard() || schema.classes.fits(&from, to) => expr,
            (_, Ty::Object(_) | Ty::Class(_) | Ty::Delegate(_)) if expr == Expr::none() => expr,
            (_, Ty::String) => match self.present(expr, &from) {
                expr if expr.is_literal() => self.call("ToString", [expr]),
                expr => expr,
            },
            _ if expr == Expr::Unset => schema.zero(to).expr,
            (Ty::String, Ty::Name) => expr,
            (Ty::Enum(_), Ty::Name) => self.call("ToString", [expr]),
            (_, Ty::Float | Ty::Enum(_)) if number(&expr).is_some() => number(&expr)?.expr,
            (Ty::Enum(_), _) if self.can_convert(&from, to) => {
                self.note_order(&from);
                let number = self.call("ToInt", [expr]);
                self.convert(number.typed(Ty::Int), to)?
            }
            (Ty::Byte | Ty::Int, Ty::Enum(_)) => self.variant_at(expr, to),
            (Ty::Int64 | Ty::Float, Ty::Byte | Ty::Int) => self.call("ToInt", [expr]),
            (Ty::Float, Ty::Int64) => self.call("ToInt64", [expr]),
            _ if from.rank().is_some() && to.rank().is_some() => expr,
            _ if from.rank().is_some() && is_spread_over(to) => {
                let given = schema.fields(to).map(|field| (field.name.clone(), expr.clone())).collect();
                self.result_or_constant(self.make_item(to, given))
            }
            (Ty::Object(_), Ty::Object(class)) => self.downcast(expr, class),
            (Ty::Class(_), Ty::Class(class)) => self.downcast_class(expr, class),
            (Ty::Array(_), Ty::Array(item)) if self.can_convert(&from, to) => {
                let class = Expr::Atom(format!("Class({})", schema.spell(item)));
                self.differs(
                    "an array of objects is copied to give it its class, and the copy lacks those that are not valid",
                );
                self.call("FilterByClass", [expr, class])
            }
            _ => return None,
        })
    }

    /// Reports that the numbers of an enum's variants matter, unless they are known.
    pub(super) fn note_order(&mut self, ty: &Ty) {
        if self.program.schema.enumeration(ty).is_some_and(|own| !own.is_complete) {
            let name = self.program.schema.spell(ty);
            self.differs(format!("it counts the variants of `{name}`, which may not all be known"));
        }
    }
}

/// Whether an operator takes a number for each of its fields.
fn is_spread_over(ty: &Ty) -> bool {
    matches!(ty, Ty::Struct(name) if matches!(&**name, "Vector" | "Vector2D" | "LinearColor"))
}

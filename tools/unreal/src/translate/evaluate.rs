//! Expands the wire expressions of the `kismet` table into items.

use bpvm_compiler::model::expression::ExprKind;

use super::translator::GraphTranslator;
use super::values::{binary_item, select_item};
use crate::declare::Schema;
use crate::draft::{Expr, Item, Notation};
use crate::standard::data_pins;
use crate::types::Ty;

/// The context in which the bodies of one call are expanded.
pub struct Scope<'f> {
    pub arguments: Vec<(&'f str, Expr)>,
    /// The index of the first item that this call has added.
    pub start: usize,
}

impl GraphTranslator<'_, '_> {
    /// Adds the items for an expression of the table, folding comparisons and selects of constants.
    pub(super) fn evaluate(&mut self, kind: &ExprKind, scope: &Scope) -> Expr {
        let argument = |kind: &ExprKind| match kind {
            ExprKind::Name(name) => {
                scope.arguments.iter().find(|(known, _)| known == name).map(|(_, expr)| expr.clone())
            }
            _ => None,
        };
        match kind {
            ExprKind::Bool(value) => Expr::Bool(*value),
            ExprKind::Integer(number) => Expr::number(number),
            ExprKind::Float(number) => Expr::Number(format!("{number:?}")),
            ExprKind::Text(text) => Expr::Text(text.clone()),
            ExprKind::Name(name) => argument(kind).unwrap_or_else(|| Expr::atom(*name)),
            ExprKind::Member(whole, name) => match (self.evaluate(&whole.kind, scope), &whole.kind) {
                (Expr::Output(item, _), ExprKind::Call { .. }) if self.has_output(item, name.text) => {
                    Expr::output(item, name.text)
                }
                (Expr::Atom(enumeration), _) if argument(&whole.kind).is_none() => {
                    Expr::Atom(format!("{enumeration}.{}", name.text))
                }
                (whole, _) => whole.member(name.text),
            },
            ExprKind::Call { name, arguments, .. } => {
                let arguments = arguments.iter().map(|each| self.evaluate(&each.kind, scope)).collect::<Vec<_>>();
                if !Schema::is_built_in(name.text) {
                    return self.add_or_reuse(self.standard_item(name.text, arguments), scope);
                }
                let ty = Ty::structure(name.text);
                let given = self.program.schema.fields(&ty).map(|field| field.name.clone()).zip(arguments).collect();
                self.add_value_or_constant(self.make_item(&ty, given))
            }
            ExprKind::Unary(operator, operand) => match (operator.text, self.evaluate(&operand.kind, scope)) {
                ("Negate", Expr::Number(number)) if !number.starts_with('-') => Expr::Number(format!("-{number}")),
                (name, operand) => {
                    let symbol = if name == "Not" { "!" } else { "-" };
                    self.add_or_reuse(Item::standard(name, Notation::Prefix(symbol)).with("A", operand), scope)
                }
            },
            ExprKind::Chain(first, rest) => {
                rest.iter().fold(self.evaluate(&first.kind, scope), |left, (operator, right)| {
                    match (operator.text, left, self.evaluate(&right.kind, scope)) {
                        ("Equal", Expr::Text(a), Expr::Text(b)) if matches!(right.kind, ExprKind::Text(_)) => {
                            Expr::Bool(a == b)
                        }
                        ("Equal", Expr::Number(a), Expr::Number(b)) if is_integer(&a) && is_integer(&b) => {
                            Expr::Bool(a == b)
                        }
                        (name, left, right) => self.add_or_reuse(binary_item(name, left, right), scope),
                    }
                })
            }
            ExprKind::Select(parts) => {
                let [condition, if_true, if_false] = &**parts;
                // Unreal evaluates both arms, so an arm that reads a node's output cannot be dropped.
                let runs = |arm: &ExprKind| argument(arm).is_some_and(|expr| !expr.outputs().is_empty());
                match self.evaluate(&condition.kind, scope) {
                    Expr::Bool(true) if !runs(&if_false.kind) => self.evaluate(&if_true.kind, scope),
                    Expr::Bool(false) if !runs(&if_true.kind) => self.evaluate(&if_false.kind, scope),
                    condition => {
                        let if_true = self.evaluate(&if_true.kind, scope);
                        let if_false = self.evaluate(&if_false.kind, scope);
                        self.add_or_reuse(select_item(condition, if_true, if_false), scope)
                    }
                }
            }
            ExprKind::None | ExprKind::This | ExprKind::Index(..) | ExprKind::Array(_) => Expr::none(),
        }
    }

    fn has_output(&self, item: usize, name: &str) -> bool {
        self.standard
            .get(&self.items[item].kind)
            .is_some_and(|node| data_pins(&node.outputs).iter().any(|pin| pin.name == name))
    }

    /// Adds an item and returns its output, reusing an identical item if this call has already added one.
    fn add_or_reuse(&mut self, item: Item, scope: &Scope) -> Expr {
        match self.items[scope.start..].iter().position(|known| known.kind == item.kind && known.inputs == item.inputs)
        {
            Some(at) => Expr::Output(scope.start + at, item.first_output),
            None => self.add_value(item),
        }
    }
}

fn is_integer(number: &str) -> bool {
    number.parse::<i64>().is_ok()
}

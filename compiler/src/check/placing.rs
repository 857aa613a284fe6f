//! What is written where a node is placed, for the nodes whose pins depend on that.

use crate::model::expression::{Expr, ExprKind, expression};
use crate::model::syntax::{Literal, Node, Text};
use crate::names::loosely_equal;

/// Where a node is placed.
#[derive(Clone, Copy)]
pub enum Placing<'p> {
    /// A node of a graph.
    Node(&'p Node),
    /// A call in an expression, with the number of its arguments. An operator's are not `written`.
    Call { count: usize, written: &'p [Expr<'p>] },
}

impl Placing<'_> {
    /// Whether anything is given for the pin with this name and position.
    pub fn gives(self, pin: &str, position: usize, needs_exact_name: bool) -> bool {
        match self {
            Self::Call { count, .. } => position < count,
            Self::Node(node) => {
                keys(node).any(|key| if needs_exact_name { **key == *pin } else { loosely_equal(key, pin) })
            }
        }
    }

    /// The constant text on the pin with this name and position, if it has any.
    pub fn constant_text(self, pin: &str, position: usize) -> Option<String> {
        let literal = |expr: &Expr| if let ExprKind::Text(text) = &expr.kind { Some(text.clone()) } else { None };
        let node = match self {
            Self::Call { written, .. } => return literal(written.get(position)?),
            Self::Node(node) => node,
        };
        // An exact spelling wins, since `{format}` in the text makes another pin that is loosely equal.
        let is_exact = self.gives(pin, position, true);
        let is_pin = |key: &Text| if is_exact { **key == *pin } else { loosely_equal(key, pin) };
        if let Some(value) = node.values.iter().find(|value| is_pin(&value.key))
            && let Literal::Text(text) = &value.value.literal
        {
            return Some(text.to_string());
        }
        let wire = node.wires.iter().find(|wire| is_pin(&wire.key))?;
        literal(&expression(&wire.value).ok()?)
    }
}

/// The pins that a node gives values or wires for.
pub fn keys(node: &Node) -> impl Iterator<Item = &Text> {
    node.values.iter().map(|value| &value.key).chain(node.wires.iter().map(|wire| &wire.key))
}

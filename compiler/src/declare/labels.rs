//! Reads the labels of enums' variants, which are declared like `OnFire = 'On fire'`.

use super::declarer::Declarer;
use super::symbols::Home;
use crate::diagnostics::Problem;
use crate::model::expression::{ExprKind, expression};
use crate::model::syntax::{Keyed, Text};

/// The name in a variant's declaration.
pub fn variant_name(declared: &Text) -> Text {
    let end = declared.split_once('=').map_or(declared.len(), |(name, _)| name.trim_end().len());
    declared.excerpt(0..end)
}

impl<'a> Declarer<'_, 'a> {
    /// Records the labels of enums that have been declared. Any declaration of an extern may give them, since a host's own has none.
    pub fn labels(&mut self, enums: impl Iterator<Item = &'a Keyed<Vec<Text>>>) {
        for Keyed { key, value: variants } in enums {
            let types = if self.layer == Home::Host { &self.symbols.host.types } else { &self.symbols.type_names };
            let Some(&(ty, _)) = types.exact(key) else { continue };
            for (position, declared) in variants.iter().enumerate() {
                let Some(start) = declared.find('=').map(|sign| sign + 1) else { continue };
                let label = declared.excerpt(start..declared.len());
                if let Ok(ExprKind::Text(text)) = expression(&label).map(|expr| expr.kind) {
                    self.symbols.labels.entry((ty, position)).or_insert_with(|| text.into());
                } else {
                    let problem = Problem::new(label.span, "a variant's label is text in single quotes");
                    self.problems
                        .report(problem.help("write it like `OnFire = 'On fire'`; a variant's number is its position"));
                }
            }
        }
    }
}

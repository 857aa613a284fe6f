//! A variable that no graph writes, and that nothing has set, takes its present default instead of its saved value.

use super::restorer::Restorer;
use crate::error::Error;
use crate::save::migration::MigrationStep;
use crate::save::slots::Row;

/// Compares the saved values of one such variable, in one class, with its default.
pub struct DefaultCheck<'a> {
    /// Has just this variable, and starts at its default.
    row: Row<'a>,
    /// The bytes of the last value that was compared. Nearly always the next is the same, and then needs no decoding.
    latest: Option<&'a [u8]>,
}

impl<'a> DefaultCheck<'a> {
    pub fn new(row: Row<'a>) -> Self {
        Self { row, latest: None }
    }
}

impl<'a> Restorer<'a> {
    /// Skips a saved value, and logs a change if it differs from the default.
    pub fn keep_default(
        &mut self,
        place: &str,
        check: &mut DefaultCheck<'a>,
        plan: &[MigrationStep],
    ) -> Result<(), Error> {
        let start = self.values.0;
        if let Some(rest) = check.latest.and_then(|latest| start.strip_prefix(latest)) {
            self.values.0 = rest;
            return Ok(());
        }
        check.row.reset();
        self.decoder.value(plan, &mut self.values, &mut check.row, 0)?;
        check.latest = Some(&start[..start.len() - self.values.0.len()]);
        let fits = std::mem::take(&mut self.decoder.losses).is_empty();
        let (saved, default) = check.row.value(0).zip(check.row.default_value(0)).expect("the row has the variable");
        if !fits || !self.decoder.constants.are_same(saved, default) {
            self.log.note(place, "it takes its new default, because nothing has set it", false);
        }
        Ok(())
    }
}

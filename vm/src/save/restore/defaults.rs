//! Gives its present default to a variable that no graph writes and that nothing has set.

use super::Restorer;
use crate::bytecode::TypeId;
use crate::error::Error;
use crate::heap::View;
use crate::save::migration::MigrationStep;

/// A variable of one class that follows its default.
pub struct DefaultCheck<'a> {
    ty: TypeId,
    /// The saved value of the latest instance. Nearly always the next has the same, which then needs no decoding.
    latest: Option<&'a [u8]>,
}

impl DefaultCheck<'_> {
    pub fn new(ty: TypeId) -> Self {
        Self { ty, latest: None }
    }
}

impl<'a> Restorer<'a> {
    /// Reads past a saved value, and lists the variable if `default` differs from it. `default` starts with the variable's
    /// slots in its class's template.
    pub(super) fn keep_default(
        &mut self,
        place: &str,
        default_check: &mut DefaultCheck<'a>,
        plan: &[MigrationStep],
        default: &[u64],
    ) -> Result<(), Error> {
        let start = self.values.0;
        if let Some(rest) = default_check.latest.and_then(|latest| start.strip_prefix(latest)) {
            self.values.0 = rest;
            return Ok(());
        }
        let shapes = &*self.decoder.program.shapes;
        let mut saved = default[..shapes[default_check.ty].width()].to_vec();
        self.decoder.value(plan, &mut self.values, &mut saved)?;
        default_check.latest = Some(&start[..start.len() - self.values.0.len()]);
        let fits = std::mem::take(&mut self.decoder.losses).is_empty();
        // SAFETY: both are values of this type, which the decoder and the template keep alive.
        let [saved, default] =
            [&saved[..], default].map(|slots| unsafe { View::new(shapes, default_check.ty, slots.as_ptr()) });
        if !fits || !self.decoder.constants.are_same(saved, default) {
            self.note(place, "it takes its new default, because nothing has set it", false);
        }
        Ok(())
    }
}

//! Runs the steps of a rename in turn.

use crate::edited::EditedFile;
use crate::refusal::{Refusal, describe};
use crate::workspace::{Target, Workspace};
use crate::{editor, plan, unresolved, verify};

/// A rename that has been checked, and not yet written.
#[derive(Clone, Debug)]
pub struct Rename {
    /// What is renamed, such as "the variable `Guard.Health`".
    pub subject: String,
    /// The files that change.
    pub files: Vec<EditedFile>,
}

impl Workspace<'_> {
    /// The edits that give a symbol, with its overrides, another name in all the programs. The workspace stays as it was loaded.
    ///
    /// # Errors
    ///
    /// If the name is invalid or taken, if any name would change its meaning, or if the symbol or a use of it cannot be edited.
    pub fn rename(&mut self, target: Target, name: &str) -> Result<Rename, Refusal> {
        let subject = describe(self.symbol(target));
        let plan = plan::plan(self, target, name)?;
        unresolved::require_none(&self.programs, &plan)?;
        let files = editor::edit(self, &plan)?;
        verify::verify(self, &plan, &files).map_err(|Refusal { message, mistakes }| Refusal {
            message: format!("cannot rename {subject} to `{name}`: {message}"),
            mistakes,
        })?;
        Ok(Rename { subject, files: files.into_values().collect() })
    }
}

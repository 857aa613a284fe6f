//! Collects what a restore has changed, and the work that it leaves until the end.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::bytecode::{ClassId, Code, FieldId};
use crate::error::Change;
use crate::world::Handle;

/// The result of restoring an image.
#[derive(Default)]
pub struct Restored {
    pub changes: Vec<Change>,
    /// Whether a stored value was left out because nothing reads it.
    pub has_left_out: bool,
}

#[derive(Default)]
pub struct RestoreLog {
    changes: BTreeSet<Change>,
    pub has_left_out: bool,
    /// The stored outputs and locals that the image has no value for, with each class of instance that lacks one.
    pub newly_read: HashSet<(ClassId, FieldId)>,
    /// The objects and dispatchers whose bindings are yet to be indexed.
    pub long_dispatchers: Vec<(Handle, FieldId)>,
}

impl RestoreLog {
    pub fn note(&mut self, place: &str, message: &str, is_loss: bool) {
        self.changes.insert(Change { place: place.to_owned(), message: message.to_owned(), is_loss });
    }

    pub fn finish(mut self, code: &Code) -> Restored {
        for (_, field) in std::mem::take(&mut self.newly_read) {
            let field = &code.fields[field];
            let place = format!("{}.graph/{}", code.classes[field.class].name, field.name);
            self.note(&place, "it is newly read, and starts at its default", false);
        }
        Restored { changes: self.changes.into_iter().collect(), has_left_out: self.has_left_out }
    }
}

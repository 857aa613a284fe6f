//! Formats a file, as an edit.

use crate::document::{Document, Edit};

impl Document {
    /// The edits that lay it out as `bpvm fmt` does. There is no list if its syntax has a mistake.
    pub fn format(&self) -> Option<Vec<Edit>> {
        let (old, new) = (self.text(), bpvm_format::format(self.tree())?);
        if old == new {
            return Some(Vec::new());
        }
        // Leaving alone what is the same at both ends keeps more of an editor's marks and cursors in place.
        let start = same_length(old.chars(), new.chars());
        let end = same_length(old[start..].chars().rev(), new[start..].chars().rev());
        Some(vec![Edit { range: start..old.len() - end, text: new[start..new.len() - end].to_owned() }])
    }
}

/// How many bytes the characters that both start with have.
fn same_length(old: impl Iterator<Item = char>, new: impl Iterator<Item = char>) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).map(|(same, _)| same.len_utf8()).sum()
}

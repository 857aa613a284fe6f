//! Merges text line by line, for what is not a graph, and for a value that spans lines.

use diffy::{ConflictStyle, MergeOptions};

use crate::three::Three;
use crate::words::{same_tokens, split_default};

/// The merged bytes, and how many conflicts are marked in them.
pub fn merge(files: Three<&[u8]>, marker_size: usize) -> (Vec<u8>, usize) {
    let mut options = MergeOptions::new();
    options.set_conflict_style(ConflictStyle::Merge).set_conflict_marker_length(marker_size);
    match options.merge_bytes(files.base, files.ours, files.theirs) {
        Ok(merged) => (merged, 0),
        Err(marked) => {
            let opening = format!("{} ours", "<".repeat(marker_size));
            let count = marked.split(|&byte| byte == b'\n').filter(|line| line.ends_with(opening.as_bytes())).count();
            (marked, count.max(1))
        }
    }
}

/// Both sides' edits of a value, if they are on lines that are apart.
pub fn merge_value(texts: Three<&str>) -> Option<String> {
    let lines = texts.map(|text| format!("{text}\n"));
    let mut merged = diffy::merge(&lines.base, &lines.ours, &lines.theirs).ok()?;
    merged.pop();
    Some(merged)
}

/// Both sides' edits of a declaration, whose type and default are merged apart.
pub fn merge_declaration(texts: Three<&str>) -> Option<String> {
    let half = |texts: Three<&str>| match texts.winner(|first, second| same_tokens(first, second)) {
        Some(side) => Some(texts.side(side).to_owned()),
        None => merge_value(texts),
    };
    Some(half(texts.map(|text| split_default(text).0))? + &half(texts.map(|text| split_default(text).1))?)
}

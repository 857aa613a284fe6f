//! Finds one text in another, with or without regard to case, in time that grows with the sum of their lengths.

use std::borrow::Cow;
use std::ops::Range;

pub(super) struct Search<'a> {
    text: &'a str,
    haystack: Cow<'a, str>,
    needle: Cow<'a, str>,
}

impl<'a> Search<'a> {
    pub fn new(text: &'a str, needle: &'a str, use_case: bool) -> Self {
        let prepare = |text: &'a str| if use_case { text.into() } else { folded(text) };
        Self { text, haystack: prepare(text), needle: prepare(needle) }
    }

    /// The bytes of the text that match, from the left and without overlap.
    pub fn matches(&self) -> impl Iterator<Item = Range<usize>> {
        // Folding keeps the number of characters but not their widths, so the two texts are walked side by side.
        let mut widths = self.haystack.chars().map(char::len_utf8).zip(self.text.chars().map(char::len_utf8));
        let (mut in_haystack, mut in_text) = (0, 0);
        let mut unfold = move |offset| {
            while in_haystack < offset
                && let Some((folded, original)) = widths.next()
            {
                in_haystack += folded;
                in_text += original;
            }
            in_text
        };
        self.haystack.match_indices(&*self.needle).map(move |(start, found)| unfold(start)..unfold(start + found.len()))
    }
}

/// Whether `whole` starts with `part`; with both reversed, whether it ends with it.
pub(super) fn leads(part: impl Iterator<Item = char>, mut whole: impl Iterator<Item = char>, use_case: bool) -> bool {
    part.into_iter().all(|a| whole.next().is_some_and(|b| a == b || (!use_case && fold(a) == fold(b))))
}

fn folded(text: &str) -> Cow<'_, str> {
    match text.is_ascii() {
        true if !text.bytes().any(|byte| byte.is_ascii_uppercase()) => text.into(),
        true => text.to_ascii_lowercase().into(),
        false => text.chars().map(fold).collect(),
    }
}

/// One character for one, so that positions are kept.
fn fold(letter: char) -> char {
    letter.to_lowercase().next().unwrap_or(letter)
}

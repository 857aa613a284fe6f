//! Finds one text in another, with or without regard to case, in time that grows with the sum of their lengths.
//! Only a wildcard can take their product, and so it counts its steps.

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
        let mut unfold = self.unfolder();
        self.haystack.match_indices(&*self.needle).map(move |(start, found)| unfold(start)..unfold(start + found.len()))
    }

    /// The match that is furthest to the right.
    pub fn last(&self) -> Option<Range<usize>> {
        let mut unfold = self.unfolder();
        self.haystack.rfind(&*self.needle).map(|start| unfold(start)..unfold(start + self.needle.len()))
    }

    /// A function that maps offsets in the folded haystack to offsets in the text. It must be given them in rising order.
    fn unfolder(&self) -> impl FnMut(usize) -> usize {
        // Folding keeps the number of characters but not their widths, so the two texts are walked side by side.
        let mut widths = self.haystack.chars().map(char::len_utf8).zip(self.text.chars().map(char::len_utf8));
        let mut in_haystack = 0;
        let mut in_text = 0;
        move |offset| {
            while in_haystack < offset
                && let Some((folded, original)) = widths.next()
            {
                in_haystack += folded;
                in_text += original;
            }
            in_text
        }
    }
}

/// Whether all of `text` fits a pattern with `*` and `?`. It calls `step` for each character that it tries.
pub(super) fn matches_wildcard<E>(
    text: &str,
    pattern: &str,
    use_case: bool,
    step: impl Fn() -> Result<(), E>,
) -> Result<bool, E> {
    let mut text = text.chars();
    let mut pattern = pattern.chars();
    // Only the latest `*` ever needs to take more: what follows it, and the text that it has not taken.
    let mut star = None;
    loop {
        step()?;
        let wanted = pattern.next();
        if wanted == Some('*') {
            star = Some((pattern.clone(), text.clone()));
            continue;
        }
        match (wanted, text.next(), &mut star) {
            (None, None, _) => return Ok(true),
            (Some(wanted), Some(letter), _) if wanted == '?' || same(wanted, letter, use_case) => {}
            (_, Some(_), Some((after_star, untaken))) => {
                untaken.next();
                pattern = after_star.clone();
                text = untaken.clone();
            }
            _ => return Ok(false),
        }
    }
}

/// Whether `whole` starts with `part`; with both reversed, whether it ends with it.
pub(super) fn starts_with(
    part: impl Iterator<Item = char>,
    mut whole: impl Iterator<Item = char>,
    use_case: bool,
) -> bool {
    part.into_iter().all(|a| whole.next().is_some_and(|b| same(a, b, use_case)))
}

fn same(a: char, b: char, use_case: bool) -> bool {
    a == b || (!use_case && fold(a) == fold(b))
}

fn folded(text: &str) -> Cow<'_, str> {
    if !text.is_ascii() {
        text.chars().map(fold).collect()
    } else if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        text.to_ascii_lowercase().into()
    } else {
        text.into()
    }
}

/// Folds the case of a character to exactly one character, so that positions are kept.
fn fold(letter: char) -> char {
    letter.to_lowercase().next().unwrap_or(letter)
}

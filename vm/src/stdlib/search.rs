//! Finds one text in another, with or without regard to case, in time that grows with the sum of their lengths.
//! Only a wildcard can take their product, and so it counts its steps.

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::Range;

/// A search that is ready to run.
pub(super) enum Search<'a> {
    Short(ShortSearch<'a>),
    Folded(FoldedSearch<'a>),
}

impl<'a> Search<'a> {
    /// `is_bytewise` says that case counts, or that both texts are ASCII.
    #[inline]
    pub fn new(text: &'a str, needle: &'a str, use_case: bool, is_bytewise: bool) -> Self {
        if is_bytewise && text.len() <= MAX_SHORT_TEXT && (1..=MAX_SHORT_NEEDLE).contains(&needle.len()) {
            return Self::Short(ShortSearch { text: text.as_bytes(), needle: needle.as_bytes(), use_case });
        }
        let prepare = |text: &'a str| if use_case { text.into() } else { folded(text) };
        Self::Folded(FoldedSearch { text, haystack: prepare(text), needle: prepare(needle) })
    }

    /// Calls `visit` with the bytes of the text that match, from the left and without overlap, until it fails.
    #[inline]
    pub fn try_for_each<E>(&self, visit: impl FnMut(Range<usize>) -> Result<(), E>) -> Result<(), E> {
        match self {
            Self::Short(search) => search.matches().try_for_each(visit),
            Self::Folded(search) => search.matches().try_for_each(visit),
        }
    }

    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(Range<usize>)) {
        let Ok(()) = self.try_for_each(|found| {
            visit(found);
            Ok::<_, Infallible>(())
        });
    }

    #[inline]
    pub fn first(&self) -> Option<Range<usize>> {
        self.try_for_each(Err).err()
    }

    /// The match that is furthest to the right.
    pub fn last(&self) -> Option<Range<usize>> {
        match self {
            Self::Short(search) => (0..search.text.len()).rev().find_map(|start| search.match_at(start)),
            Self::Folded(search) => search.last(),
        }
    }
}

/// Up to these lengths, trying each position is quicker than preparing a search in linear time.
const MAX_SHORT_TEXT: usize = 256;
const MAX_SHORT_NEEDLE: usize = 16;

/// Compares bytes where they are. The needle is not empty.
pub(super) struct ShortSearch<'a> {
    text: &'a [u8],
    needle: &'a [u8],
    use_case: bool,
}

impl ShortSearch<'_> {
    #[inline]
    fn matches(&self) -> impl Iterator<Item = Range<usize>> {
        // Two bytes that match agree in every bit but that of an ASCII letter's case.
        const CASE_BIT: u8 = b'a' ^ b'A';
        let first = self.needle[0] | CASE_BIT;
        let mut next = 0;
        std::iter::from_fn(move || {
            loop {
                next += self.text[next..].iter().position(|&byte| byte | CASE_BIT == first)?;
                if let Some(found) = self.match_at(next) {
                    next = found.end;
                    return Some(found);
                }
                next += 1;
            }
        })
    }

    #[inline]
    fn match_at(&self, start: usize) -> Option<Range<usize>> {
        let bytes = start..start + self.needle.len();
        let is_same = |(a, b): (&u8, &u8)| a == b || (!self.use_case && a.eq_ignore_ascii_case(b));
        self.text.get(bytes.clone())?.iter().zip(self.needle).all(is_same).then_some(bytes)
    }
}

/// Searches a copy of the text whose case is folded, unless case counts.
pub(super) struct FoldedSearch<'a> {
    text: &'a str,
    haystack: Cow<'a, str>,
    needle: Cow<'a, str>,
}

impl FoldedSearch<'_> {
    fn matches(&self) -> impl Iterator<Item = Range<usize>> {
        let mut unfold = self.unfolder();
        self.haystack.match_indices(&*self.needle).map(move |(start, found)| unfold(start)..unfold(start + found.len()))
    }

    fn last(&self) -> Option<Range<usize>> {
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

#[inline]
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
#[inline]
fn fold(letter: char) -> char {
    if letter.is_ascii() { letter.to_ascii_lowercase() } else { letter.to_lowercase().next().unwrap_or(letter) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every text of up to `max_len` of these letters.
    fn texts(letters: &[char], max_len: usize) -> Vec<String> {
        if max_len == 0 {
            return vec![String::new()];
        }
        let shorter = texts(letters, max_len - 1);
        let longer = shorter.iter().flat_map(|text| letters.iter().map(move |letter| format!("{text}{letter}")));
        longer.chain([String::new()]).collect()
    }

    fn findings(search: &Search<'_>) -> (Vec<Range<usize>>, Option<Range<usize>>) {
        let mut all = Vec::new();
        search.for_each(|found| all.push(found));
        (all, search.last())
    }

    #[test]
    fn both_searches_find_the_same() {
        // The last two of each differ in the bit of an ASCII letter's case.
        for (letters, use_case) in [(['a', 'A', '[', '{'], false), (['a', 'A', 'é', 'É'], true)] {
            for text in texts(&letters, 4) {
                for needle in texts(&letters, 2) {
                    let short = Search::new(&text, &needle, use_case, true);
                    let folded = Search::new(&text, &needle, use_case, false);
                    assert_eq!(findings(&short), findings(&folded), "{needle} in {text}");
                }
            }
        }
    }
}

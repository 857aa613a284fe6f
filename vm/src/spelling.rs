//! Compares names as graphs do, and spells Rust's names as graphs see them.
#![forbid(unsafe_code)]

/// A name as graphs compare it loosely: with no case, spaces or underscores.
pub fn loosely(name: &str) -> impl Iterator<Item = char> {
    crate::heap::fold_case(name).filter(is_significant)
}

/// [`loosely`] for a name that is all ASCII, as nearly every one is. It is several times quicker.
#[inline]
fn loosely_ascii(name: &str) -> impl Iterator<Item = char> {
    name.bytes().map(|byte| char::from(byte.to_ascii_lowercase())).filter(is_significant)
}

#[inline]
fn is_significant(letter: &char) -> bool {
    !matches!(letter, ' ' | '_')
}

/// The [loose](loosely) form of a name, as a key that all its spellings share.
#[inline]
pub fn folded(name: &str) -> String {
    let mut key = String::with_capacity(name.len());
    if name.is_ascii() {
        key.extend(loosely_ascii(name));
    } else {
        key.extend(loosely(name));
    }
    key
}

/// Whether two names are [loosely] the same.
#[inline]
pub fn loosely_equal(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() { loosely_ascii(a).eq(loosely_ascii(b)) } else { loosely(a).eq(loosely(b)) }
}

/// Turns a Rust name such as `hit_points` into a graph's, `HitPoints`.
#[doc(hidden)]
pub fn capitalised(field: &str) -> String {
    let mut name = String::new();
    for word in field.trim_start_matches("r#").split('_') {
        let mut letters = word.chars();
        if let Some(initial) = letters.next() {
            name.extend(initial.to_uppercase());
            name.extend(letters);
        }
    }
    name
}

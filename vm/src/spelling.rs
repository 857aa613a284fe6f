//! Compares names as graphs do, and spells Rust's names as graphs see them.
#![forbid(unsafe_code)]

/// A name as graphs compare it loosely: with no case, spaces or underscores.
pub fn loosely(name: &str) -> impl Iterator<Item = char> {
    crate::heap::fold_case(name).filter(|letter| !matches!(letter, ' ' | '_'))
}

/// The [loose](loosely) form of a name, as a key that all its spellings share.
pub fn folded(name: &str) -> String {
    loosely(name).collect()
}

/// Whether two names are [loosely] the same.
pub fn loosely_equal(a: &str, b: &str) -> bool {
    loosely(a).eq(loosely(b))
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

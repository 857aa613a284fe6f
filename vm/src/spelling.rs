//! Compares names as graphs do, and spells Rust's names as graphs see them.

/// A name as graphs compare it loosely: with no case, spaces or underscores.
pub fn loosely(name: &str) -> impl Iterator<Item = char> {
    crate::heap::fold_case(name).filter(|letter| !matches!(letter, ' ' | '_'))
}

/// What all the spellings of a name have in common.
pub fn folded(name: &str) -> String {
    loosely(name).collect()
}

/// Whether two names are [loosely] the same.
pub fn loosely_equal(a: &str, b: &str) -> bool {
    loosely(a).eq(loosely(b))
}

/// `hit_points` as `HitPoints`.
#[doc(hidden)]
pub fn capitalised(field: &str) -> String {
    let words = field.trim_start_matches("r#").split('_').map(str::chars);
    words.flat_map(|mut word| word.next().into_iter().flat_map(char::to_uppercase).chain(word)).collect()
}

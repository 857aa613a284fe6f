//! How each part of the verifier reports a broken rule.

/// The outcome of a check. The error says which rule is broken.
pub type Check<T = ()> = Result<T, &'static str>;

pub fn ensure(holds: bool, otherwise: &'static str) -> Check {
    if holds { Ok(()) } else { Err(otherwise) }
}

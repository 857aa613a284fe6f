//! Splits a format that has Unreal's `{Count}|plural(one=..,other=..)` into a singular and a plural one.

use crate::t3d::Value;

const MODIFIER: &str = "}|plural(";

pub struct Plural<'f> {
    /// The argument that chooses the form.
    pub argument: &'f str,
    pub singular: String,
    pub plural: String,
}

/// `None` unless the format has plurals, all of one argument, and each with just the forms that English has.
pub fn split_plural(format: &str) -> Option<Plural<'_>> {
    let mut found: Option<Plural> = None;
    let mut rest = format;
    while let Some((head, tail)) = rest.split_once(MODIFIER) {
        let (before, argument) = head.rsplit_once('{')?;
        let (forms, after) = tail.split_once(')')?;
        let forms = Value::parse(&format!("({forms})"))?;
        let keys: Vec<&str> = forms.entries().iter().map(|(key, _)| key.as_str()).collect();
        let split = found.get_or_insert(Plural { argument, singular: String::new(), plural: String::new() });
        if split.argument != argument || !matches!(keys[..], ["one", "other"] | ["other", "one"]) {
            return None;
        }
        split.singular.extend([before, forms.get("one").text()]);
        split.plural.extend([before, forms.get("other").text()]);
        rest = after;
    }
    let mut split = found?;
    split.singular += rest;
    split.plural += rest;
    Some(split)
}

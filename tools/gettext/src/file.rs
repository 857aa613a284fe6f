//! Parses a PO file, and answers what its entries say.

use ferrocat_po::{PoFile, PoItem};

use crate::error::PoError;
use crate::plural::{ENGLISH, MAX_FORMS, PluralRule};

pub const PLURAL_FORMS: &str = "Plural-Forms";
/// The flag of a translation that someone has yet to review.
pub const FUZZY: &str = "fuzzy";

/// What a template has for a rule.
const UNSET_RULE: &str = "nplurals=INTEGER";

pub struct File {
    pub po: PoFile,
    /// `None` if the file does not say.
    pub rule: Option<PluralRule>,
}

impl File {
    pub fn parse(bytes: &[u8]) -> Result<Self, PoError> {
        let text = str::from_utf8(bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
            PoError::new(Some(line), "this is not UTF-8; save the file in that encoding")
        })?;
        refuse_too_many_forms(text)?;
        let po =
            ferrocat_po::parse_po(text).map_err(|error| PoError::new(error.position().map(|at| at.line()), error))?;
        let header =
            po.headers.iter().find(|header| header.key == PLURAL_FORMS && !header.value.starts_with(UNSET_RULE));
        let malformed = || {
            let line = text.lines().position(|line| line.contains(PLURAL_FORMS)).map(|index| index + 1);
            PoError::new(line, format!("`{PLURAL_FORMS}` is not a rule such as `{ENGLISH}`"))
        };
        let rule = header.map(|header| PluralRule::parse(&header.value).ok_or_else(malformed)).transpose()?;
        Ok(Self { po, rule })
    }
}

/// The parser makes room for as many forms as a file names, so this must come first.
fn refuse_too_many_forms(text: &str) -> Result<(), PoError> {
    for (line, number) in text.lines().zip(1..) {
        let is_too_many = |mark: &str| {
            line.split(mark).skip(1).any(|rest| {
                let rest = rest.trim_start_matches([' ', '\t', '=', '+']);
                let digits = rest.split(|letter: char| !letter.is_ascii_digit()).next().unwrap_or_default();
                !digits.is_empty() && !digits.parse().is_ok_and(|forms: usize| forms <= MAX_FORMS)
            })
        };
        if is_too_many("msgstr[") || is_too_many("nplurals") {
            return Err(PoError::new(Some(number), format!("a language may have at most {MAX_FORMS} plural forms")));
        }
    }
    Ok(())
}

/// The context and the source, by which an entry is found.
pub fn key(item: &PoItem) -> (&str, &str) {
    (item.msgctxt.as_deref().unwrap_or_default(), &item.msgid)
}

pub fn is_fuzzy(item: &PoItem) -> bool {
    item.flags.iter().any(|flag| flag == FUZZY)
}

/// Whether any of its forms is translated.
pub fn has_translation(item: &PoItem) -> bool {
    item.msgstr.iter().any(|form| !form.is_empty())
}

//! Turns Unreal's names, which may hold any character, into valid and unique identifiers.

use foldhash::HashMap;
use unicode_ident::{is_xid_continue, is_xid_start};

use bpvm_compiler::model::expression::CONSTANTS;
pub use bpvm_compiler::names::folded;

/// Hands out names that differ by more than case and underscores.
#[derive(Clone, Default)]
pub struct Namer {
    /// For each folded name, the last number that was tried after it.
    taken: HashMap<String, usize>,
}

impl Namer {
    /// A namer in which `names` are already taken.
    pub fn of<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Self {
        Namer { taken: names.into_iter().map(|name| (folded(name.as_ref()), 1)).collect() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.taken.contains_key(&folded(name))
    }

    /// Takes a free identifier based on `preferred`, adding a number if necessary.
    pub fn claim(&mut self, preferred: &str) -> String {
        self.claim_unless(&identifier(preferred), "", |_| false)
    }

    /// Like [`Self::claim`], but also avoids the keywords of wire expressions.
    pub fn claim_variable(&mut self, preferred: &str) -> String {
        self.claim(&variable_name(preferred))
    }

    /// Marks `name` as taken, whether or not it was free.
    pub fn reserve(&mut self, name: &str) {
        self.taken.entry(folded(name)).or_insert(1);
    }

    /// Takes `stem`, or else `stem`, `separator` and a number, skipping names for which `is_reserved` holds.
    pub fn claim_unless(&mut self, stem: &str, separator: &str, is_reserved: impl Fn(&str) -> bool) -> String {
        let mut name = stem.to_owned();
        while self.has(&name) || is_reserved(&name) {
            let number = self.taken.entry(folded(stem)).or_insert(1);
            *number += 1;
            name = format!("{stem}{separator}{number}");
        }
        self.taken.insert(folded(&name), 1);
        name
    }
}

/// `Max Health` gives `MaxHealth`.
pub fn identifier(text: &str) -> String {
    let mut name = String::new();
    for word in text.split(|each| !is_xid_continue(each)) {
        name += &if name.is_empty() { word.to_owned() } else { capitalise(word) };
    }
    match name.chars().next() {
        _ if folded(&name).is_empty() => "Unnamed".to_owned(),
        Some(first) if first == '_' || is_xid_start(first) => name,
        _ => format!("_{name}"),
    }
}

/// An identifier that is not a keyword or constant of wire expressions.
pub fn variable_name(text: &str) -> String {
    let name = identifier(text);
    if CONSTANTS.contains(&&*name) || name == "ref" { name + "Value" } else { name }
}

pub fn capitalise(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}

/// `Set MaxHP` gives `set_max_hp`.
pub fn snake_case(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    let mut spaced = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let before = letters[index.saturating_sub(1)];
        let after = letters.get(index + 1);
        let starts_word = before.is_lowercase() || after.is_some_and(|after| after.is_lowercase());
        if letter.is_uppercase() && starts_word {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
    }
    let words = spaced.split(|each| each == '_' || !is_xid_continue(each)).filter(|word| !word.is_empty());
    identifier(&words.collect::<Vec<_>>().join("_"))
}

/// Strips the number and GUID that Unreal appends to each field of a user-defined struct.
pub fn field_name(name: &str) -> &str {
    let mut parts = name.rsplitn(3, '_');
    match (parts.next(), parts.next(), parts.next()) {
        (Some(id), Some(number), Some(name)) if id.len() == 32 && number.parse::<u32>().is_ok() => name,
        _ => name,
    }
}

//! Makes identifiers of Unreal's names, which may hold anything.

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
    pub fn of<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Self {
        Namer { taken: names.into_iter().map(|name| (folded(name.as_ref()), 1)).collect() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.taken.contains_key(&folded(name))
    }

    /// An identifier for `wish`, with a number after it if need be.
    pub fn claim(&mut self, wish: &str) -> String {
        self.claim_unless(&identifier(wish), "", |_| false)
    }

    /// The same for a name that a wire may hold on its own.
    pub fn claim_variable(&mut self, wish: &str) -> String {
        self.claim(&variable_name(wish))
    }

    pub fn hold(&mut self, name: &str) {
        self.taken.entry(folded(name)).or_insert(1);
    }

    pub fn claim_unless(&mut self, stem: &str, separator: &str, is_barred: impl Fn(&str) -> bool) -> String {
        let mut name = stem.to_owned();
        while self.has(&name) || is_barred(&name) {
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
        name += &if name.is_empty() { word.to_owned() } else { capital(word) };
    }
    match name.chars().next() {
        _ if folded(&name).is_empty() => "Unnamed".to_owned(),
        Some(first) if first == '_' || is_xid_start(first) => name,
        _ => format!("_{name}"),
    }
}

/// An identifier that is no word of wire expressions.
pub fn variable_name(text: &str) -> String {
    let name = identifier(text);
    if CONSTANTS.contains(&&*name) || name == "ref" { name + "Value" } else { name }
}

pub fn capital(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}

/// `Set MaxHP` gives `set_max_hp`.
pub fn snake_case(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    let mut spaced = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let (before, after) = (letters[index.saturating_sub(1)], letters.get(index + 1));
        let starts_word = before.is_lowercase() || after.is_some_and(|after| after.is_lowercase());
        if letter.is_uppercase() && starts_word {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
    }
    let words = spaced.split(|each| each == '_' || !is_xid_continue(each)).filter(|word| !word.is_empty());
    identifier(&words.collect::<Vec<_>>().join("_"))
}

/// A field's name without the number and id that follow it in a struct that an author made.
pub fn field_name(name: &str) -> &str {
    let mut parts = name.rsplitn(3, '_');
    match (parts.next(), parts.next(), parts.next()) {
        (Some(id), Some(number), Some(name)) if id.len() == 32 && number.parse::<u32>().is_ok() => name,
        _ => name,
    }
}

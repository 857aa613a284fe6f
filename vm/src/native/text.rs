//! A library node's access to `Text` pins, and to its world's language.
#![forbid(unsafe_code)]

use super::call::Call;
use crate::bytecode::TypeId;

impl<'a> Call<'a> {
    /// The stored form of an input that is a `Text`.
    pub fn stored_text(&self, pin: usize) -> &'a str {
        let text = self.input(pin);
        assert!(text.ty() == TypeId::TEXT);
        text.part(0, TypeId::STRING).text()
    }

    /// The tag of the language that texts are shown in.
    pub fn language(&self) -> &str {
        &self.state.language
    }

    pub fn set_language(&mut self, tag: &str) {
        tag.clone_into(&mut self.state.language);
    }

    /// The tags of the languages that the world has translations for.
    pub fn languages(&self) -> Vec<String> {
        self.state.settings.translations.languages().map(str::to_owned).collect()
    }
}

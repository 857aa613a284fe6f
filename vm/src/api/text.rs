//! A host's control of the language, and the showing of texts in it.

use super::access::{WorldMut, WorldRef};
use crate::error::Error;
use crate::marshal::Text;
use crate::text::is_language_tag;

/// Defines the methods on text that `World` and `Cx` share.
macro_rules! text_requests {
    () => {
        /// A text in the current language. It is cut short at [`Settings::max_string`](crate::Settings::max_string).
        pub fn show(&self, text: &$crate::marshal::Text) -> String {
            self.world_ref().show(text)
        }

        /// The language that texts are shown in. It is empty, for their sources, until one is set.
        pub fn language(&self) -> &str {
            &self.world_ref().state.language
        }

        /// Shows all texts in a language, such as `pt-BR`, from now on. A save keeps the choice.
        pub fn set_language(&mut self, tag: &str) -> Result<(), Error> {
            self.world_mut().set_language(tag)
        }

        /// Replaces [`Settings::translations`](crate::Settings::translations).
        pub fn set_translations(&mut self, translations: $crate::text::Translations) {
            self.world_mut().state.settings.translations = translations;
        }
    };
}
pub(super) use text_requests;

impl WorldRef<'_> {
    pub fn show(self, text: &Text) -> String {
        let mut shown = String::new();
        for piece in self.state.pieces_of(&text.encoded) {
            let room = self.state.settings.max_string - shown.len();
            shown.push_str(&piece[..piece.floor_char_boundary(room)]);
            if piece.len() > room {
                break;
            }
        }
        shown
    }
}

impl WorldMut<'_> {
    pub fn set_language(self, tag: &str) -> Result<(), Error> {
        if !is_language_tag(tag) {
            return Err(Error::Mismatch(format!("`{tag}` is not the name of a language, such as `fr` or `pt-BR`")));
        }
        tag.clone_into(&mut self.state.language);
        Ok(())
    }
}

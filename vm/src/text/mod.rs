//! `Text`: what a player reads. A value keeps its source and its arguments, and is put into a language only when it is
//! shown. Knows no world, and no file format.
#![forbid(unsafe_code)]

pub mod encoding;
mod pieces;
mod translations;

pub use pieces::{Pieces, placeholders};
pub use translations::{Language, Translations, is_language_tag};

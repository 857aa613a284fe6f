//! From bytes to the graph model: a file and all that it imports. Resolves no name but a file's.

mod broken;
#[cfg(feature = "confine")]
mod confined;
mod decode;
mod disk;
pub mod expression;
mod foreign;
pub mod keyword;
mod loader;
mod notes;
mod program;
mod recognise;
pub mod standard;
pub mod syntax;
pub mod token;
mod tree;

#[cfg(feature = "confine")]
pub use confined::Confined;
pub use disk::{Files, read_bounded};
pub use foreign::{ForeignFile, IMPORTED, Translator};
pub use loader::{Loader, Remembering, beside, tidy};
pub use notes::{ImportNote, NOTE, advise, import_notes};
pub use program::read;
pub use recognise::is_meant_as_graph;
pub use token::tightness;
pub use tree::Tree;

use crate::diagnostics::{Problem, Problems};

/// The most bytes of a program's files together, and so of any one.
pub const MAX_TEXT: usize = 64 << 20;

/// The most bytes of a name. Names are copied into paths and messages, once for each placing of a macro.
const MAX_NAME: usize = 1_000;

/// Reports a name that is being declared, unless it is an identifier.
pub fn require_identifier(name: expression::Word, problems: &mut Problems) {
    if !token::is_name(name.text) {
        let problem = Problem::new(name.span, format!("`{}` is not a valid name", name.text));
        problems.report(problem.help("a name has letters, digits and underscores, and does not start with a digit"));
    }
    require_short(name, problems);
}

/// Reports a name that is being declared, if it is too long.
pub fn require_short(name: expression::Word, problems: &mut Problems) {
    if name.text.len() > MAX_NAME {
        problems.give_up(Problem::new(name.span, format!("this name is longer than {MAX_NAME} bytes")));
    }
}

pub fn larger_than(bytes: usize) -> String {
    format!("it is larger than {} MiB", bytes >> 20)
}

/// The text of a file, with one kind of line end. The error says why there is none.
pub fn text(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() > MAX_TEXT {
        return Err(larger_than(MAX_TEXT));
    }
    match encoding_rs::UTF_8.decode(bytes) {
        (text, encoding, true) => {
            let line = text.chars().take_while(|&each| each != '\u{FFFD}').filter(|&each| each == '\n').count() + 1;
            Err(format!("line {line} is not valid {}", encoding.name()))
        }
        // Otherwise a string that spans lines would depend on the editor that saved it.
        (text, ..) if text.contains('\r') => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        (text, ..) => Ok(text.into_owned()),
    }
}

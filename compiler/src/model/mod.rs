//! Loads and parses a file, and all that it imports, into the graph model of [`syntax`]. Resolves no names except paths.

#[cfg(feature = "confine")]
mod confined;
pub mod datum;
mod decode;
mod disk;
mod editable;
mod encoding;
mod explain;
pub mod expression;
mod foreign;
mod identifier;
pub mod keyword;
mod loader;
pub mod members;
mod notes;
mod primitives;
mod program;
mod recognise;
mod recovery;
pub mod sheet;
pub mod standard;
pub mod syntax;
mod table_files;
mod tree;

#[cfg(feature = "confine")]
pub use confined::Confined;
pub use decode::Record;
pub use disk::{Files, read_bounded};
pub use editable::{Edit, Editable};
pub use encoding::{MAX_TEXT, larger_than, text};
pub use expression::precedence;
pub use foreign::{ForeignFile, IMPORTED, Translator, is_unreal_file};
pub use identifier::{require_identifier, require_short};
pub use loader::{Loader, MemoizingLoader, TranslatingLoader, beside, tidy};
pub use notes::{ImportNote, NOTE, UNKNOWN, advise, import_notes};
pub use program::{read, read_again};
pub use recognise::is_meant_as_graph;
pub use tree::Tree;

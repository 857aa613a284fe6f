//! The syntax of graph files: one lossless tree, which the compiler and every tool read, and edits that change only what they must.
//!
//! Any text has a tree, whose tokens are that text byte for byte. A mistake becomes a [`Mistake`], and parsing goes on after it. This
//! crate knows RON and the grammar of [wire expressions](Tree::expression), and resolves no names or types.
//!
//! ```
//! use bpvm_syntax::{Edits, Tree};
//!
//! let tree = Tree::parse("(version: 1, imports: [\n    \"a.ron\", // The first.\n])");
//! let imports = tree.value().and_then(|file| file.group()?.get("imports")?.value()?.group()).unwrap();
//! let mut edits = Edits::default();
//! edits.push_entry(imports, "\"b.ron\"");
//! assert_eq!(edits.apply(tree.text()), "(version: 1, imports: [\n    \"a.ron\", // The first.\n    \"b.ron\",\n])");
//! ```
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod closing;
mod edits;
mod kind;
mod lexer;
mod literal;
mod mistake;
mod parser;
mod source;
mod string;
mod tree;
mod values;
mod wire;

pub use self::edits::Edits;
pub use self::kind::Kind;
pub use self::literal::Number;
pub use self::mistake::{Mistake, MistakeKind};
pub use self::parser::{Reparsed, Sections};
pub use self::source::Source;
pub use self::string::{Offsets, Str, quoted};
pub use self::tree::{Node, Tree};
pub use self::values::{Entry, Group};
pub use self::wire::{Embedded, MAX_NESTING, binary_operator, is_name, unquoted};

/// Changes whenever this crate's source does, so that a cache can tell.
pub const BUILD_ID: &str = env!("BPVM_SOURCE_HASH");

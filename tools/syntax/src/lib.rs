//! The syntax of graph files: one lossless tree, which the compiler and every tool read, and edits that change only what they must.
//!
//! Any text has a tree, whose tokens are that text byte for byte. A mistake becomes a [`Mistake`], and parsing goes on after it. This
//! crate knows RON and no names or types.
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

mod edits;
mod kind;
mod lexer;
mod mistake;
mod parser;
mod source;
mod string;
mod tree;
mod values;

pub use self::edits::Edits;
pub use self::kind::Kind;
pub use self::mistake::{Mistake, MistakeKind};
pub use self::source::Source;
pub use self::string::{Str, quoted};
pub use self::tree::{Node, Tree};
pub use self::values::{Entry, Group};

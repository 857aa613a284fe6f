//! Lays out a graph file in the one style. It changes only white space and trailing commas.
//!
//! ```
//! let tree = bpvm_syntax::Tree::parse("(version:1,imports:[\"a.ron\"])");
//! assert_eq!(bpvm_format::format(&tree).unwrap(), "(\n    version: 1,\n    imports: [\n        \"a.ron\",\n    ],\n)\n");
//! ```
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod layout;
mod printer;

use bpvm_syntax::Tree;

/// The most bytes that a formatted text may have, since no larger program compiles. Indenting can make a text hundreds of times longer.
pub const MAX_BYTES: usize = 64 << 20;

/// The formatted text, with `\n` for line ends. There is none if the file has a mistake in its syntax, or would be longer than [`MAX_BYTES`].
pub fn format(tree: &Tree<'_>) -> Option<String> {
    tree.mistakes().is_empty().then(|| printer::print(tree, MAX_BYTES))?
}

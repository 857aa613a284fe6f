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

/// The formatted text, with `\n` for line ends. There is none if the file has a mistake in its syntax.
pub fn format(tree: &Tree<'_>) -> Option<String> {
    tree.mistakes().is_empty().then(|| printer::print(tree))
}

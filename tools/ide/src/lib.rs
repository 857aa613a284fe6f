//! What an editor of graph files needs to know: mistakes and their fixes, completions, what a name means and where it is used.
//!
//! This crate knows no protocol. A [`Workspace`] holds the files, and has a method for each feature. A place is a path and a range
//! of bytes in the [text](Document::text) of that file, in which every line ends in `\n`.
//!
//! ```
//! let text = r#"(version: 1, blueprints: {"Door": (graph: {"wait": (node: "Del"#;
//! let mut workspace = bpvm_ide::Workspace::default();
//! workspace.open("door.ron", text);
//! let completions = workspace.completions("door.ron", text.len()).unwrap();
//! assert!(completions.items.iter().any(|item| item.label == "Delay"));
//! ```
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod colours;
mod completion;
mod diagnostics;
mod document;
mod expression;
mod files;
mod fixes;
mod formatting;
mod hover;
mod navigation;
mod outline;
mod program;
mod renaming;
mod schema;
mod site;
mod symbols;
mod workspace;

pub use bpvm_compiler::query::ItemKind;

pub use self::colours::{Colour, Coloured};
pub use self::completion::{Completion, Completions};
pub use self::diagnostics::Diagnostic;
pub use self::document::{Document, Edit, Location};
pub use self::files::identity;
pub use self::fixes::Fix;
pub use self::hover::Hover;
pub use self::navigation::Reference;
pub use self::outline::Symbol;
pub use self::symbols::FoundSymbol;
pub use self::workspace::Workspace;

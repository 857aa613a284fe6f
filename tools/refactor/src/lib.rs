//! Renames what graph files declare. It works out the edits and checks them, and leaves the writing to its caller.
//!
//! The compiler's [index](bpvm_compiler::index) says where a symbol is used. The edited files are then compiled again, and the rename is
//! refused unless every name still means what it did.
//!
//! ```
//! use bpvm_refactor::Workspace;
//! use bpvm_vm::catalog::Catalog;
//!
//! let files = [("a.ron", r#"(version: 1, structs: {"Item": ["Cost: Int"]}, constants: ["Fee: Int = Item(2).Cost"])"#)];
//! let (catalog, mut loader) = (Catalog::standard(), files.as_slice());
//! let mut workspace = Workspace::load(&["a.ron".to_owned()], &[], &catalog, &mut loader)?;
//! let rename = workspace.rename(workspace.find("a.ron", "Item.Cost")?, "Price")?;
//! assert_eq!(
//!     rename.files[0].text(),
//!     r#"(version: 1, structs: {"Item": ["Price: Int"]}, constants: ["Fee: Int = Item(2).Price"], was: {"Item.Price": "Cost"})"#
//! );
//! # Ok::<(), bpvm_refactor::Refusal>(())
//! ```
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod edited;
mod editor;
mod history;
mod paths;
mod plan;
mod refusal;
mod rename;
mod roots;
mod unresolved;
mod verify;
mod workspace;

pub use self::edited::EditedFile;
pub use self::refusal::Refusal;
pub use self::rename::Rename;
pub use self::roots::roots;
pub use self::workspace::{Target, Workspace};

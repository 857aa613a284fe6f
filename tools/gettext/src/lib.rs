//! Translates bpvm's texts with gettext's PO files: reads them for a world, and keeps them in step with a program.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod error;
mod extract;
mod file;
mod plural;
mod read;
mod update;

pub use error::PoError;
#[doc(hidden)]
pub use extract::{SourceText, extract};
#[doc(hidden)]
pub use read::{po_files, read_file};
pub use read::{read_po, read_translations};
#[doc(hidden)]
pub use update::{Gap, Updated, template, update};

//! The language inside a file's strings: wire expressions, declarations and types. Its trees are of the same type as a file's.

mod embedded;
mod parser;
mod postorder;
mod token;

pub use self::embedded::Embedded;
pub use self::parser::MAX_NESTING;
pub use self::token::{binary_operator, is_name, unquoted};

//! All that a world needs to know of its program: the code, and how its classes and values are laid out.

mod lookup;
mod names;
mod program;

pub use program::{ProgramId, Schema};

//! All that a world needs to know of its program: the code, and how its classes and values are laid out.

mod class;
mod handles;
mod lookup;
mod names;
mod program;
mod symbol;

pub use class::Class;
pub use program::{ProgramId, Schema};
pub use symbol::{Name, Symbol, SymbolCache};

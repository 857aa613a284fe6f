//! Makes packs, and loads them: from their bytecode if it suits the job, and otherwise from their sources.

mod load;
mod sources;
mod write;

pub use self::load::{load_or_compile, unpacked};
pub use self::write::pack;

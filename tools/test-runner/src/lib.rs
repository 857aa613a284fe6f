//! Runs each event or function whose name starts with `Test`, in a world of its own and in simulated time. It prints nothing.
//!
//! `bpvm test` and a game's `cargo test` both run graph tests through this crate. A host depends on `bpvm`.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod case;
mod discover;
mod file;
mod log;
mod options;
mod run;
mod suite;

pub use self::case::{TestCase, Verdict};
#[doc(hidden)]
pub use self::discover::TEST_PREFIX;
pub use self::file::GraphTests;
pub use self::options::TestOptions;
#[doc(hidden)]
pub use self::options::frames_in;
pub use self::run::TestRun;
pub use self::suite::TestSuite;

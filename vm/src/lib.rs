//! The virtual machine of bpvm. It knows no graphs, files or clock.

#[doc(hidden)]
pub mod catalog;
#[doc(hidden)]
pub mod code;
mod error;
mod exec;
mod fault;
mod heap;
mod lanes;
mod layout;
mod library;
mod program;
mod value;
mod verify;
mod world;

pub use error::Error;
pub use fault::{Location, Report};
#[doc(hidden)]
pub use lanes::Obstacle;
pub use program::Program;
pub use value::{Object, Value};
#[doc(hidden)]
pub use verify::VerifyError;
pub use world::{Output, Settings, World};

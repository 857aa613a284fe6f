//! The interface of library nodes that are written in Rust. A node's body needs no `unsafe`: if it asks for a pin or a
//! type that it did not declare, it panics.

mod call;
mod registry;
mod text;
mod time;
mod world;

pub use call::{Call, LinkedNative, NativeFn};
pub use registry::Registry;

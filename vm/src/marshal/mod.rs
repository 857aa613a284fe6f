//! Converts Rust values to and from slots.

mod data;
mod declare;
mod describe;
mod flat;
mod geometry;
#[cfg(feature = "glam")]
mod glam;
mod pins;
mod transfer;
mod value;

pub use data::Data;
pub use describe::Description;
pub(crate) use flat::no_such_variant;
pub use flat::{Flat, Packer, Unpacker};
pub use geometry::{LinearColor, Quat, Rotator, Transform, Vector, Vector2D};
pub(crate) use pins::{Described, for_each_arity};
pub use pins::{Exit, Pins, Ticket};
pub use transfer::{Sink, Source};
pub use value::Value;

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
pub use pins::{Exit, Pins, Ticket};
pub(crate) use pins::{PinTypes, for_each_arity};
pub use transfer::{ValueSink, ValueSource};
pub use value::Value;

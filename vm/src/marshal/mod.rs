//! Converts Rust values to and from slots. Only [`bulk`], [`sink`] and [`slots`] have unsafe code.

#[macro_use]
mod declare;
#[macro_use]
mod implement;

mod bulk;
mod collections;
mod data;
mod describe;
mod flat;
mod geometry;
#[cfg(feature = "glam")]
mod glam;
mod integers;
mod optional;
mod pins;
mod proxy;
mod references;
mod sink;
mod slots;
mod source;
mod standard;
mod text;
mod tuples;
mod value;
mod values;

pub use bulk::ObjectList;
pub use data::Data;
pub(crate) use describe::PinTypes;
pub use describe::{Declared, Description};
pub(crate) use flat::no_such_variant;
pub use flat::{Flat, Packer, Unpacker};
pub use geometry::{LinearColor, Quat, Rotator, Transform, Vector, Vector2D};
pub(crate) use pins::for_each_arity;
pub use pins::{Exit, Pins, Ticket};
pub use proxy::Proxy;
pub use references::Delegate;
pub use sink::ValueSink;
pub(crate) use slots::{check_variable, locate, read_defaults, read_template, read_variable, write_variable};
pub use source::ValueSource;
pub use standard::{BoundingBox, Color, DateTime, GameplayTag, GameplayTagQuery, IntPoint, IntVector, Timespan};
pub use text::Text;
pub use value::Value;
pub use values::Values;

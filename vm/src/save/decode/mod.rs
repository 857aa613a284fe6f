//! Decodes an image's values into rows of slots, following their migration plans. Each string and container is built once
//! for each type that it is needed as, without recursion, and is then shared.

mod constants;
mod containers;
mod decoder;

pub use decoder::Decoder;

//! Reads and writes a sequence of values, each encoded by `postcard`, with nothing between them.

use serde::{Deserialize, Serialize};

use super::damage::{damaged, ensure};
use crate::error::Error;

#[inline(always)]
pub fn put(out: &mut Vec<u8>, value: impl Serialize) {
    postcard::to_io(&value, out).expect("a vector takes any bytes");
}

/// The bytes that are yet to be read.
#[derive(Clone, Copy)]
pub struct Stream<'a>(pub &'a [u8]);

impl<'a> Stream<'a> {
    #[inline(always)]
    pub fn take<T: Deserialize<'a>>(&mut self) -> Result<T, Error> {
        let (value, rest) = postcard::take_from_bytes(self.0).map_err(|_| damaged("a value cannot be read"))?;
        self.0 = rest;
        Ok(value)
    }

    /// Fails if any bytes are left.
    pub fn finish(self) -> Result<(), Error> {
        ensure(self.0.is_empty(), "it holds bytes that belong to nothing")
    }
}

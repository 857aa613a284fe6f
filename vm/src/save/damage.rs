//! The error for a save whose contents make no sense, and the envelope that words it.

use crate::envelope::Envelope;
use crate::error::Error;

pub const ENVELOPE: Envelope = Envelope { noun: "save", signature: b"BPVMSAVE", version: 2 };

#[cold]
pub fn damaged(what: &str) -> Error {
    Error::BadSave(ENVELOPE.damaged(what))
}

#[inline]
pub fn ensure(holds: bool, otherwise: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(damaged(otherwise)) }
}

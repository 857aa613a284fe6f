//! A save as bytes: an image in an envelope.

use xxhash_rust::xxh3::xxh3_64;

use super::stream::{Stream, put};
use super::{Image, check, v1};
use crate::envelope::Envelope;
use crate::error::Error;

pub(super) const ENVELOPE: Envelope = Envelope { noun: "save", signature: b"BPVMSAVE", version: 2 };

pub fn seal(image: &Image) -> Vec<u8> {
    ENVELOPE.seal(after(Envelope::HEADER, image))
}

/// The one that [`seal`] would write.
pub fn checksum(image: &Image) -> u64 {
    xxh3_64(&after(0, image))
}

/// The body, after so many zeros.
fn after(zeros: usize, image: &Image) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(zeros + image.contents.len() + image.values.len() + image.objects.len() * 16);
    bytes.resize(zeros, 0);
    put(&mut bytes, image);
    bytes
}

/// The image, in the present version, whose tables have been [checked](check).
pub fn open(bytes: &[u8]) -> Result<Image<'_>, Error> {
    let (version, body) = ENVELOPE.open(bytes).map_err(Error::BadSave)?;
    let mut body = Stream(body);
    let image = match version {
        1 => body.take::<v1::Image>()?.into(),
        _ => body.take::<Image>()?,
    };
    body.finish()?;
    check::check(&image).map(|()| image)
}

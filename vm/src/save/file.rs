//! A save as bytes: an image in an envelope.

use xxhash_rust::xxh3::xxh3_64;

use super::damage::ENVELOPE;
use super::image::Image;
use super::stream::{Stream, put};
use super::{check, v1};
use crate::envelope::Envelope;
use crate::error::Error;

pub fn seal(image: &Image) -> Vec<u8> {
    ENVELOPE.seal(serialize(Envelope::HEADER, image))
}

/// The checksum that [`seal`] would write.
pub fn checksum(image: &Image) -> u64 {
    xxh3_64(&serialize(0, image))
}

/// Serialises the image after `zeros` zero bytes, which leave room for the envelope's header.
fn serialize(zeros: usize, image: &Image) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(zeros + image.contents.len() + image.values.len() + image.objects.len() * 16);
    bytes.resize(zeros, 0);
    put(&mut bytes, image);
    bytes
}

/// Reads a save of any version as an image of the present one, and [checks](check) its tables.
pub fn open(bytes: &[u8]) -> Result<Image<'_>, Error> {
    let (version, body) = ENVELOPE.open(bytes).map_err(Error::BadSave)?;
    let mut body = Stream(body);
    let image = match version {
        1 => body.take::<v1::Image>()?.into(),
        _ => body.take::<Image>()?,
    };
    body.finish()?;
    check::check(&image)?;
    Ok(image)
}

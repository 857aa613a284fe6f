//! The envelope of a save: a signature, the format's version, and the length and checksum of the body.

use xxhash_rust::xxh3::xxh3_64;

use super::stream::{Stream, put};
use super::{Image, check, ensure};
use crate::error::Error;

const SIGNATURE: &[u8] = b"BPVMSAVE";
const VERSION: u32 = 1;
const HEADER: usize = SIGNATURE.len() + size_of::<u32>() + 2 * size_of::<u64>();

pub fn seal(image: &Image) -> Vec<u8> {
    let mut bytes = after(HEADER, image);
    let (header, body) = bytes.split_at_mut(HEADER);
    let (length, checksum) = ((body.len() as u64).to_le_bytes(), xxh3_64(body).to_le_bytes());
    header.copy_from_slice(&[SIGNATURE, &VERSION.to_le_bytes(), &length, &checksum].concat());
    bytes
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

/// The image, whose tables have been [checked](check).
pub fn open(bytes: &[u8]) -> Result<Image<'_>, Error> {
    let refuse = |message: String| Err(Error::BadSave(message));
    let cut = |whole: String| Error::BadSave(format!("the save is cut short: it has {} bytes of {whole}", bytes.len()));
    let no_header = || cut(format!("its header's {HEADER}"));
    if !bytes.starts_with(&SIGNATURE[..bytes.len().min(SIGNATURE.len())]) {
        return refuse("this is not a save of bpvm".to_owned());
    }
    let rest = bytes.get(SIGNATURE.len()..).unwrap_or_default();
    let (&version, rest) = rest.split_first_chunk().ok_or_else(no_header)?;
    let version = u32::from_le_bytes(version);
    if version > VERSION {
        return refuse(format!("the save has format version {version}, and this bpvm reads only up to {VERSION}"));
    }
    ensure(version == VERSION, "it has no format version")?;
    let (&length, rest) = rest.split_first_chunk().ok_or_else(no_header)?;
    let (&checksum, body) = rest.split_first_chunk().ok_or_else(no_header)?;
    let (length, is_intact) = (u64::from_le_bytes(length), xxh3_64(body) == u64::from_le_bytes(checksum));
    if length > body.len() as u64 && !is_intact {
        return Err(cut(length.saturating_add(HEADER as u64).to_string()));
    }
    ensure(length == body.len() as u64, "its length is not the one that it states")?;
    ensure(is_intact, "its checksum does not match")?;
    let mut body = Stream(body);
    let image = body.take()?;
    body.finish()?;
    check::check(&image).map(|()| image)
}

//! What a save and a pack begin with: a signature, the format's version, and the length and checksum of the body.

use xxhash_rust::xxh3::xxh3_64;

#[doc(hidden)]
pub struct Envelope {
    /// What messages call such a file.
    pub noun: &'static str,
    pub signature: &'static [u8; 8],
    /// The format version that is written. It and all earlier ones are read.
    pub version: u32,
}

impl Envelope {
    pub const HEADER: usize = 8 + size_of::<u32>() + 2 * size_of::<u64>();

    /// Writes the header over the first bytes, which the body follows.
    pub fn seal(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        let (header, body) = bytes.split_at_mut(Self::HEADER);
        let length = (body.len() as u64).to_le_bytes();
        let checksum = xxh3_64(body).to_le_bytes();
        header.copy_from_slice(&[&self.signature[..], &self.version.to_le_bytes(), &length, &checksum].concat());
        bytes
    }

    /// The format's version and the body, or a message that says why there is none.
    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<(u32, &'a [u8]), String> {
        let Self { noun, signature, version: known } = *self;
        let cut = |whole: String| format!("the {noun} is cut short: it has {} bytes of {whole}", bytes.len());
        let no_header = || cut(format!("its header's {}", Self::HEADER));
        if !bytes.starts_with(&signature[..bytes.len().min(signature.len())]) {
            return Err(format!("this is not a {noun} of bpvm"));
        }
        let rest = bytes.get(signature.len()..).unwrap_or_default();
        let (&version, rest) = rest.split_first_chunk().ok_or_else(no_header)?;
        let version = u32::from_le_bytes(version);
        if version > known {
            return Err(format!("the {noun} has format version {version}, and this bpvm reads only up to {known}"));
        } else if version == 0 {
            return Err(self.damaged("it has no format version"));
        }
        let (&length, rest) = rest.split_first_chunk().ok_or_else(no_header)?;
        let (&checksum, body) = rest.split_first_chunk().ok_or_else(no_header)?;
        let length = u64::from_le_bytes(length);
        let is_intact = xxh3_64(body) == u64::from_le_bytes(checksum);
        if length > body.len() as u64 && !is_intact {
            Err(cut(length.saturating_add(Self::HEADER as u64).to_string()))
        } else if length != body.len() as u64 {
            Err(self.damaged("its length is not the one that it states"))
        } else if !is_intact {
            Err(self.damaged("its checksum does not match"))
        } else {
            Ok((version, body))
        }
    }

    /// How many bytes a save or pack says that it has, if `header` is the whole header of one.
    pub fn stated_size(header: &[u8]) -> Option<u64> {
        if header.len() != Self::HEADER {
            return None;
        }
        // The rest of the signature and the version take eight bytes.
        let length = header.strip_prefix(b"BPVM")?.get(8..)?.first_chunk()?;
        Some(u64::from_le_bytes(*length).saturating_add(Self::HEADER as u64))
    }

    pub fn damaged(&self, what: impl std::fmt::Display) -> String {
        format!("the {} is damaged: {what}", self.noun)
    }
}

/// Serialises a field of bytes in one copy. The result is the same as for a sequence of `u8`.
pub fn as_bytes<S: serde::Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
    to.serialize_bytes(bytes)
}

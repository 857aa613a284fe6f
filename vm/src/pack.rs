//! A pack: a compiled program and its sources, in one file that may come from an untrusted source.
//!
//! [`Pack`] is the format's version 1, which every later release must read. What [`Pack::compiled`] holds may change freely.

use serde::{Deserialize, Serialize};

use crate::api::{Host, Library, Mod, Program};
use crate::bytecode::Code;
use crate::envelope::{Envelope, as_bytes};
use crate::error::Error;
use crate::link::LinkError;

const ENVELOPE: Envelope = Envelope { noun: "pack", signature: b"BPVMPACK", version: 1 };

#[derive(Serialize, Deserialize)]
pub struct Pack<'a> {
    /// The main file is the first.
    #[serde(borrow)]
    pub files: Vec<File<'a>>,
    /// How many of the first files were named to the compiler. It reached the others by imports.
    pub roots: u32,
    /// The declarations of the host that it was compiled for, as a graph file.
    pub host: Option<&'a str>,
    /// The [`Code::BUILD`] that wrote `compiled`.
    pub build: &'a str,
    #[serde(serialize_with = "as_bytes")]
    pub compiled: &'a [u8],
}

#[derive(Serialize, Deserialize)]
pub struct File<'a> {
    /// Its path from the main file's folder. No two files have the same.
    pub name: &'a str,
    pub text: &'a str,
    /// Each import as the text spells it, with the index of the file that it resolved to.
    pub imports: Vec<(&'a str, u32)>,
}

/// What comes before the code in [`Pack::compiled`].
#[derive(Serialize, Deserialize)]
pub struct CodeHeader {
    pub is_optimised: bool,
    /// The main file's first blueprint, if that is an actor.
    pub actor: Option<String>,
    pub files: Vec<String>,
}

impl CodeHeader {
    /// Serialises this header and then the code, as [`Pack::compiled`] holds them.
    pub fn before(&self, code: &Code) -> Vec<u8> {
        let mut bytes = postcard::to_stdvec(self).expect("a vector takes any bytes");
        bytes.append(&mut code.to_bytes());
        bytes
    }
}

impl<'a> Pack<'a> {
    pub const MAX_BYTES: usize = 128 << 20;
    /// The most files that any program may have, packed or not.
    pub const MAX_FILES: usize = 10_000;
    /// The most bytes in a file's name, packed or not. It is limited because each report of a node holds a copy.
    pub const MAX_PATH: usize = 4096;

    /// Whether the bytes start with a pack's signature.
    pub fn is_one(bytes: &[u8]) -> bool {
        bytes.starts_with(ENVELOPE.signature)
    }

    pub fn seal(&self) -> Vec<u8> {
        ENVELOPE.seal(postcard::to_io(self, vec![0; Envelope::HEADER]).expect("a vector takes any bytes"))
    }

    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        if bytes.len() > Self::MAX_BYTES {
            return Err(Error::BadPack(format!("the pack is larger than {} MiB", Self::MAX_BYTES >> 20)));
        }
        let (_, body) = ENVELOPE.open(bytes).map_err(Error::BadPack)?;
        match postcard::take_from_bytes::<Self>(body) {
            Ok((pack, [])) if pack.has_valid_files() => Ok(pack),
            _ => Err(damaged("its list of sources cannot be read")),
        }
    }

    /// Decodes the bytecode, but does not verify it.
    pub fn code(&self) -> Result<(CodeHeader, Code), Error> {
        if self.build != Code::BUILD {
            return Err(Error::OutdatedPack);
        }
        let read = || {
            let (header, code) = postcard::take_from_bytes::<CodeHeader>(self.compiled).ok()?;
            Code::from_bytes(code, header.files.clone()).map(|code| (header, code))
        };
        read().ok_or_else(|| damaged("its bytecode cannot be read"))
    }

    /// Whether the list of files is within the limits, and every index into it is in range.
    fn has_valid_files(&self) -> bool {
        let mut imports = self.files.iter().flat_map(|file| &file.imports);
        let count = self.files.len();
        let is_bounded = count <= Self::MAX_FILES && self.files.iter().all(|file| file.name.len() <= Self::MAX_PATH);
        is_bounded && (1..=count).contains(&(self.roots as usize)) && imports.all(|&(_, file)| (file as usize) < count)
    }
}

impl<H: Host> Program<H> {
    /// Loads what `bpvm pack` wrote, with no compiler. The bytes need not be trusted: all of the bytecode is verified, and each
    /// extern is linked to the library's node of the same name and signature.
    ///
    /// A pack of another release gives [`Error::OutdatedPack`]. With the crate `bpvm`, call `load_pack`, which rebuilds it.
    ///
    /// ```
    /// use bpvm_vm::{Error, Library, Program};
    ///
    /// let loaded = Program::from_pack(b"(version: 1)", &Library::<()>::new());
    /// assert_eq!(loaded.unwrap_err(), Error::BadPack("this is not a pack of bpvm".to_owned()));
    /// ```
    pub fn from_pack(pack: &[u8], library: &Library<H>) -> Result<Self, Error> {
        let catalog = library.catalog();
        if !catalog.host.mistakes.is_empty() {
            return Err(Error::Mismatch(catalog.host.mistakes.join("\n")));
        }
        let (_, code) = Pack::open(pack)?.code()?;
        let program = Self::link(code, &catalog).map_err(|error| match error {
            LinkError::Invalid(error) => damaged(error),
            LinkError::Unlinked(externs) => {
                Error::Mismatch(externs.into_iter().map(|each| each.message).collect::<Vec<_>>().join("\n"))
            }
        })?;
        program.refuse_mod()?;
        Ok(program)
    }
}

impl Mod {
    /// Reads a mod that `bpvm pack` wrote, with no compiler. The bytes need not be trusted.
    ///
    /// A pack of another release gives [`Error::OutdatedPack`]. With the crate `bpvm`, call `compile_mod`, which rebuilds it.
    pub fn from_pack(pack: &[u8]) -> Result<Self, Error> {
        let (_, code) = Pack::open(pack)?.code()?;
        if code.modding.imports.is_none() {
            return Err(Error::BadMod("the pack is a whole program, and not a mod".to_owned()));
        }
        Self::from_code(code).map_err(damaged)
    }
}

pub fn damaged(what: impl std::fmt::Display) -> Error {
    Error::BadPack(ENVELOPE.damaged(what))
}

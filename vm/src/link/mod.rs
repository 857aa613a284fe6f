//! Links code to a catalog: verifies it, finds its nodes, and works out all that can be known before a world exists.
#![forbid(unsafe_code)]

mod catalog;
mod declarations;
mod dynamic;
mod externs;
pub mod mods;
mod named_types;
mod origins;
mod pins;
mod render;
mod stand_in;

pub use catalog::{Catalog, HostApi};
pub(crate) use declarations::{Declarations, HostClass, HostMember, HostNode};
pub(crate) use dynamic::{Definition, DynamicType};
pub use externs::Unlinked;
pub(crate) use pins::REF;

use crate::bytecode::{Code, Extern};
use crate::engine::{ErasedNode, Linked};
use crate::verify::{Verified, VerifyError, verify};

/// Why code did not become a program.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum LinkError {
    Invalid(VerifyError),
    Unlinked(Vec<Unlinked>),
}

impl Catalog {
    pub(crate) fn verify(&self, code: Code) -> Result<Verified, VerifyError> {
        verify(code, &self.registry.nodes)
    }

    pub(crate) fn find_extern(&self, code: &Code, wanted: &Extern) -> Result<ErasedNode, Unlinked> {
        externs::link(code, &self.host, wanted)
    }
}

pub fn link(code: Code, catalog: &Catalog) -> Result<Linked, LinkError> {
    let verified = catalog.verify(code).map_err(LinkError::Invalid)?;
    let code = verified.code();
    let mut externs = Vec::new();
    let mut unlinked = Vec::new();
    for wanted in code.externs.items() {
        match catalog.find_extern(code, wanted) {
            Ok(node) => externs.push(node),
            Err(error) => unlinked.push(error),
        }
    }
    if !unlinked.is_empty() {
        return Err(LinkError::Unlinked(unlinked));
    }
    Ok(Linked::new(verified, &catalog.registry.natives, externs))
}

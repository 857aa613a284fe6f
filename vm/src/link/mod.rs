//! Links code to a catalog: verifies it, finds its nodes, and works out all that can be known before a world exists.
#![forbid(unsafe_code)]

mod catalog;
mod declarations;
mod externs;
mod named_types;
mod pins;
mod render;
mod stand_in;

pub use catalog::{Catalog, HostApi};
pub(crate) use declarations::{Declarations, HostClass, HostMember, HostNode};
pub use externs::Unlinked;

use crate::bytecode::Code;
use crate::engine::Linked;
use crate::verify::{VerifyError, verify};

/// Why code did not become a program.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum LinkError {
    Invalid(VerifyError),
    Unlinked(Vec<Unlinked>),
}

pub fn link(code: Code, catalog: &Catalog) -> Result<Linked, LinkError> {
    let verified = verify(code, &catalog.registry.nodes).map_err(LinkError::Invalid)?;
    let code = verified.code();
    let mut externs = Vec::new();
    let mut unlinked = Vec::new();
    for wanted in code.externs.items() {
        match externs::link(code, &catalog.host, wanted) {
            Ok(node) => externs.push(node),
            Err(error) => unlinked.push(error),
        }
    }
    if !unlinked.is_empty() {
        return Err(LinkError::Unlinked(unlinked));
    }
    Ok(Linked::new(verified, &catalog.registry.natives, externs))
}

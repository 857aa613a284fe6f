//! A program that is ready to run.
#![forbid(unsafe_code)]

use std::ops::Deref;
#[cfg(feature = "jit")]
use std::sync::OnceLock;

use super::executable::{Executable, LinkedFunction};
use super::host_node::LinkedExtern;
#[cfg(feature = "jit")]
use super::jit::Jit;
use super::simd::Lanes;
use crate::bytecode::{ExternId, Table};
use crate::schema::Schema;
use crate::world::FrameSizes;

/// A [`Schema`], to which it derefs, and what each tier needs in order to run it.
pub struct Linked {
    pub schema: Schema,
    pub lanes: Lanes,
    /// Points into the schema's code, which is why neither ever changes.
    pub executable: Executable,
    pub externs: Table<ExternId, LinkedExtern>,
    /// The native tier, once the host has enabled it. Its machine code points into the other fields.
    #[cfg(feature = "jit")]
    pub jit: OnceLock<Jit>,
}

impl Linked {
    pub fn frame_sizes(&self) -> FrameSizes {
        FrameSizes {
            narrow_reach: self.executable.narrow_reach,
            widest_signature: self.executable.widest_signature,
            has_wide: self.executable.functions.items().iter().any(LinkedFunction::is_wide),
            calls_host: !self.code.externs.is_empty(),
        }
    }
}

impl Deref for Linked {
    type Target = Schema;

    #[inline(always)]
    fn deref(&self) -> &Schema {
        &self.schema
    }
}

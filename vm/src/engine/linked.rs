//! A program that is ready to run.
#![allow(unsafe_code)]

use std::ops::Deref;
use std::sync::Arc;
#[cfg(feature = "jit")]
use std::sync::OnceLock;

use super::executable::{Executable, LinkedFunction};
use super::host_node::{ErasedNode, LinkedExtern};
use super::interp::from_host::ResolvedMethod;
#[cfg(feature = "jit")]
use super::jit::Jit;
use super::simd::Lanes;
use crate::bytecode::{ExternId, Table};
use crate::heap::Shape;
use crate::layout::Layout;
use crate::native::NativeFn;
use crate::schema::{Schema, SymbolCache};
use crate::verify::Verified;
use crate::world::FrameSizes;

/// A [`Schema`], to which it derefs, and what each tier needs in order to run it.
///
/// Invariant: all the fields were made from one piece of verified code.
pub struct Linked {
    pub schema: Schema,
    pub lanes: Lanes,
    /// Points into the schema's code, which is why neither ever changes.
    pub executable: Executable,
    pub(super) externs: Table<ExternId, LinkedExtern>,
    /// What the host's typed handles to events and functions mean here.
    pub methods: SymbolCache<ResolvedMethod>,
    /// The native tier, once the host has enabled it. Its machine code points into the other fields.
    #[cfg(feature = "jit")]
    pub jit: OnceLock<Jit>,
}

impl Linked {
    /// Lays out verified code, and prepares it for each tier. `nodes` has the host's node for each of its externs.
    pub fn new(verified: Verified, natives: &[NativeFn], nodes: Vec<ErasedNode>) -> Self {
        let code = verified.code();
        let externs = code.externs.items().iter().zip(nodes);
        let externs = externs.map(|(declared, node)| LinkedExtern::new(code, declared, node)).collect();
        let shapes = Arc::new(Shape::of_all(&code.types));
        let mut layout = Layout::of(code);
        let lanes = Lanes::plan(&verified, &mut layout);
        let executable = Executable::link(&verified, natives, &shapes, &layout);
        // SAFETY: the code is verified, and the shapes and the layout were just made from it.
        let schema = unsafe { Schema::new(verified.into_code(), shapes, layout) };
        Self {
            schema,
            lanes,
            executable,
            externs,
            methods: SymbolCache::default(),
            #[cfg(feature = "jit")]
            jit: OnceLock::new(),
        }
    }

    pub fn frame_sizes(&self) -> FrameSizes {
        FrameSizes {
            narrow_reach: self.executable.narrow_reach,
            widest_signature: self.executable.widest_signature,
            has_wide: self.executable.functions.items().iter().any(LinkedFunction::is_wide),
            calls_host: !self.code.externs.is_empty() || !self.code.modding.mods.is_empty(),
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

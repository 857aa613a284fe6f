//! Links verified code into a program: everything that can be worked out before a world exists.

use std::sync::Arc;

use crate::catalog::Catalog;
use crate::code::{ClassId, Code};
use crate::exec::Executable;
use crate::heap::{Shape, Shapes};
use crate::lanes::{Lanes, Obstacle};
use crate::layout::Layout;
use crate::verify::{VerifyError, verify};

/// Compiled graphs. Cloning one is cheap, and any number of worlds, on any threads, may share it.
#[derive(Clone)]
pub struct Program(pub(crate) Arc<Linked>);

pub(crate) struct Linked {
    pub code: Code,
    pub shapes: Arc<Shapes>,
    pub layout: Layout,
    pub lanes: Lanes,
    /// Points into `code`, which is why neither ever changes.
    pub executable: Executable,
}

impl Program {
    #[doc(hidden)]
    pub fn link(code: Code, catalog: &Catalog) -> Result<Self, VerifyError> {
        let verified = verify(code, catalog)?;
        let shapes = Arc::new(Shape::of_all(&verified.code().types));
        let mut layout = Layout::of(verified.code());
        let lanes = Lanes::plan(&verified, &mut layout);
        let executable = Executable::link(&verified, &shapes, &layout);
        Ok(Self(Arc::new(Linked { code: verified.into_code(), shapes, layout, lanes, executable })))
    }

    /// For each class with a `Tick`: the nodes at which an actor leaves the lanes, or why none enters them.
    #[doc(hidden)]
    pub fn explain_lanes(&self) -> impl Iterator<Item = (ClassId, Result<&[Obstacle], Obstacle>)> {
        self.0.code.classes.ids().filter_map(|class| Some((class, self.0.lanes.explain(class)?)))
    }

    #[doc(hidden)]
    pub fn code(&self) -> &Code {
        &self.0.code
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Program").field("files", &self.0.code.files).finish_non_exhaustive()
    }
}

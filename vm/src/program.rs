//! Links verified code into a program: everything that can be worked out before a world exists.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crate::catalog::Catalog;
use crate::code::{ClassId, Code, ExternId, Table};
use crate::exec::Executable;
use crate::heap::{Shape, Shapes};
use crate::host::{self, Host, LinkedExtern, Names, Unlinked};
use crate::lanes::{Lanes, Obstacle};
use crate::layout::Layout;
use crate::verify::{VerifyError, verify};

/// Compiled graphs, linked to the nodes of the host `H`. Cloning one is cheap, and any number of worlds, on any threads, may
/// share it.
///
/// ```
/// # let program = bpvm_vm::doctest::program();
/// let copy = program.clone();
/// let other = std::thread::spawn(move || bpvm_vm::World::new(&copy).frame());
/// assert_eq!(other.join().unwrap(), bpvm_vm::World::new(&program).frame());
/// ```
pub struct Program<H: Host = ()> {
    pub(crate) linked: Arc<Linked>,
    host: PhantomData<fn(H)>,
}

/// Tells one program's typed handles from another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ProgramId(u64);

pub(crate) struct Linked {
    pub id: ProgramId,
    pub code: Code,
    pub shapes: Arc<Shapes>,
    pub layout: Layout,
    pub lanes: Lanes,
    /// Points into `code`, which is why neither ever changes.
    pub executable: Executable,
    pub externs: Table<ExternId, LinkedExtern>,
    /// Made when a host first asks for something by name.
    pub names: OnceLock<Names>,
}

/// Why code did not become a program.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum LinkError {
    Invalid(VerifyError),
    Unlinked(Vec<Unlinked>),
}

impl<H: Host> Program<H> {
    /// # Panics
    /// If the catalog has the nodes of another host than `H`.
    #[doc(hidden)]
    pub fn link(code: Code, catalog: &Catalog) -> Result<Self, LinkError> {
        assert!(catalog.host.host == std::any::TypeId::of::<H>(), "the catalog is of another host");
        Ok(Self { linked: Arc::new(Linked::new(code, catalog)?), host: PhantomData })
    }

    /// For each class with a `Tick`: the nodes at which an actor leaves the lanes, or why none enters them.
    #[doc(hidden)]
    pub fn explain_lanes(&self) -> impl Iterator<Item = (ClassId, Result<&[Obstacle], Obstacle>)> {
        self.code().classes.ids().filter_map(|class| Some((class, self.linked.lanes.explain(class)?)))
    }

    #[doc(hidden)]
    pub fn code(&self) -> &Code {
        &self.linked.code
    }
}

impl Linked {
    fn new(code: Code, catalog: &Catalog) -> Result<Self, LinkError> {
        static LINKED: AtomicU64 = AtomicU64::new(0);
        let verified = verify(code, catalog).map_err(LinkError::Invalid)?;
        let code = verified.code();
        let (mut externs, mut unlinked) = (Table::default(), Vec::new());
        for wanted in code.externs.items() {
            match host::link(code, &catalog.host, wanted) {
                Ok(linked) => _ = externs.push(linked),
                Err(error) => unlinked.push(error),
            }
        }
        if !unlinked.is_empty() {
            return Err(LinkError::Unlinked(unlinked));
        }
        let shapes = Arc::new(Shape::of_all(&code.types));
        let mut layout = Layout::of(code);
        let lanes = Lanes::plan(&verified, &mut layout);
        let executable = Executable::link(&verified, &shapes, &layout);
        let id = ProgramId(LINKED.fetch_add(1, Ordering::Relaxed));
        Ok(Self { id, code: verified.into_code(), shapes, layout, lanes, executable, externs, names: OnceLock::new() })
    }
}

impl<H: Host> Clone for Program<H> {
    fn clone(&self) -> Self {
        Self { linked: self.linked.clone(), host: PhantomData }
    }
}

impl<H: Host> std::fmt::Debug for Program<H> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Program").field("files", &self.code().files).finish_non_exhaustive()
    }
}

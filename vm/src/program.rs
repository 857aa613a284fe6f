//! Links verified code into a program: everything that can be worked out before a world exists.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crate::bytecode::{ClassId, Code, ExternId, Op, Probe, Table};
use crate::catalog::Catalog;
use crate::error::Error;
use crate::exec::Executable;
#[cfg(feature = "jit")]
use crate::exec::Jit;
use crate::heap::{Shape, Shapes};
use crate::host::{self, Host, LinkedExtern, Names, Node, Unlinked};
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
    host: PhantomData<fn(H) -> H>,
}

/// Tells one program's typed handles from another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ProgramId(u64);

impl ProgramId {
    pub fn number(self) -> u64 {
        self.0
    }
}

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
    /// Points into the rest.
    #[cfg(feature = "jit")]
    pub jit: OnceLock<Jit>,
}

/// Why code did not become a program.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum LinkError {
    Invalid(VerifyError),
    Unlinked(Vec<Unlinked>),
}

impl<H: Host> Program<H> {
    /// Lets what runs often be compiled to machine code, in this program and all its clones. Only the clock can tell.
    ///
    /// It fails without the feature `jit`, and where memory cannot be made executable. The program then runs as before.
    ///
    /// ```
    /// # let program = bpvm_vm::doctest::program();
    /// if let Err(reason) = program.enable_native() {
    ///     eprintln!("interpreting: {reason}");
    /// }
    /// ```
    pub fn enable_native(&self) -> Result<(), Error> {
        self.enable_native_after(None)
    }

    /// For tests: compiles a function once so many jumps and calls have been interpreted for each of its ops, and with 0
    /// all at once.
    #[doc(hidden)]
    #[cfg_attr(not(feature = "jit"), expect(unused_variables))]
    pub fn enable_native_after(&self, patience: Option<u32>) -> Result<(), Error> {
        #[cfg(not(feature = "jit"))]
        return Err(Error::NoNativeTier("this build of bpvm lacks the cargo feature `jit`".to_owned()));
        #[cfg(feature = "jit")]
        {
            if self.linked.jit.get().is_none() {
                let jit = Jit::new(&self.linked, patience.unwrap_or(Jit::PATIENCE)).map_err(Error::NoNativeTier)?;
                self.linked.jit.get_or_init(|| jit);
            }
            Ok(())
        }
    }

    /// How many starts of functions and loops have machine code, if the native tier is on.
    #[doc(hidden)]
    pub fn compiled_natively(&self) -> Option<usize> {
        #[cfg(not(feature = "jit"))]
        return None;
        #[cfg(feature = "jit")]
        self.linked.jit.get().map(Jit::compiled)
    }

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

    /// Each node that an observer could see run, perhaps more than once.
    #[doc(hidden)]
    pub fn observable_nodes(&self) -> impl Iterator<Item = Node<'_>> {
        let ops = self
            .code()
            .functions
            .items()
            .iter()
            .flat_map(|function| function.ops.items().iter().zip(function.sites.items()));
        let runs = ops.filter(|(op, _)| matches!(op, Op::Observe { probe: Probe::Enters(_) | Probe::Evaluates, .. }));
        runs.map(|(_, &site)| Node { program: &self.linked, site })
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
        Ok(Self {
            id,
            code: verified.into_code(),
            shapes,
            layout,
            lanes,
            executable,
            externs,
            names: OnceLock::new(),
            #[cfg(feature = "jit")]
            jit: OnceLock::new(),
        })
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

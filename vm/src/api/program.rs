//! [`Program`], a host's handle to linked code.

use std::marker::PhantomData;
use std::sync::Arc;

use super::host::Host;
use super::mods::Moddable;
use crate::bytecode::{ClassId, Code, Op, Probe};
#[cfg(feature = "jit")]
use crate::engine::Jit;
use crate::engine::{Linked, Obstacle};
use crate::error::Error;
use crate::link::{Catalog, LinkError, link};
use crate::world::Node;

/// Compiled graphs, linked to the nodes of the host `H`. Cloning one is cheap, and any number of worlds, on any threads, may
/// share it.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// let copy = program.clone();
/// let other = std::thread::spawn(move || bpvm_vm::World::new(&copy).frame());
/// assert_eq!(other.join().unwrap(), bpvm_vm::World::new(&program).frame());
/// ```
pub struct Program<H: Host = ()> {
    pub(crate) linked: Arc<Linked>,
    pub(super) moddable: Option<Arc<Moddable>>,
    host: PhantomData<fn(H) -> H>,
}

impl<H: Host> Program<H> {
    /// Turns on the native tier, which compiles hot code to machine code, for this program and all its clones. It changes only
    /// the speed.
    ///
    /// It fails without the feature `jit`, and where memory cannot be made executable. The program then runs as before.
    ///
    /// ```
    /// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
    /// if let Err(reason) = program.enable_native() {
    ///     eprintln!("interpreting: {reason}");
    /// }
    /// ```
    pub fn enable_native(&self) -> Result<(), Error> {
        self.start_jit(None)
    }

    /// For tests: turns on the native tier with this hotness threshold, which counts the jumps and calls interpreted for each op
    /// of a function. With 0, all is compiled at once.
    #[doc(hidden)]
    #[cfg(feature = "testing")]
    pub fn enable_native_after(&self, hotness_threshold: Option<u32>) -> Result<(), Error> {
        self.start_jit(hotness_threshold)
    }

    /// For tests: runs every op through the interpreter's `step`, which the threaded handlers must agree with.
    ///
    /// # Panics
    /// If the program has a clone, a world or a native tier.
    #[doc(hidden)]
    #[cfg(feature = "testing")]
    pub fn disable_threaded_handlers(&mut self) {
        // A program with exports holds a second reference to its own code.
        let unmodded = self.moddable.take_if(|moddable| moddable.mods.is_empty());
        let catalog = unmodded.map(|moddable| moddable.catalog.clone());
        let linked = Arc::get_mut(&mut self.linked).expect("the program has no clone and no world");
        linked.executable.disable_threaded_handlers();
        if let Some(catalog) = catalog {
            self.moddable = Some(Arc::new(Moddable { game: self.linked.clone(), catalog, mods: Vec::new() }));
        }
    }

    #[cfg_attr(not(feature = "jit"), expect(unused_variables))]
    pub(super) fn start_jit(&self, hotness_threshold: Option<u32>) -> Result<(), Error> {
        #[cfg(not(feature = "jit"))]
        return Err(Error::NoNativeTier("this build of bpvm lacks the cargo feature `jit`".to_owned()));
        #[cfg(feature = "jit")]
        {
            if self.linked.jit.get().is_none() {
                let jit = Jit::new(&self.linked, hotness_threshold).map_err(Error::NoNativeTier)?;
                self.linked.jit.get_or_init(|| jit);
            }
            Ok(())
        }
    }

    /// How many starts of functions and loops have machine code, if the native tier is on.
    #[doc(hidden)]
    #[cfg(feature = "testing")]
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
        assert!(catalog.host.host_type == std::any::TypeId::of::<H>(), "the catalog is of another host");
        let linked = Arc::new(link(code, catalog)?);
        let moddable =
            linked.code.modding.exports.is_some().then(|| {
                Arc::new(Moddable { game: linked.clone(), catalog: Arc::new(catalog.clone()), mods: Vec::new() })
            });
        Ok(Self { linked, moddable, host: PhantomData })
    }

    /// The same game with other mods. `linked` must have been linked to the same catalog.
    pub(super) fn relinked(&self, linked: Arc<Linked>, moddable: Moddable) -> Self {
        Self { linked, moddable: Some(Arc::new(moddable)), host: self.host }
    }

    /// For each class with a `Tick`: the nodes at which a lane takes a side exit, or why the class does not run in lanes.
    #[doc(hidden)]
    pub fn explain_lanes(&self) -> impl Iterator<Item = (ClassId, Result<&[Obstacle], Obstacle>)> {
        self.code().classes.ids().filter_map(|class| Some((class, self.linked.lanes.explain(class)?)))
    }

    /// Each node that an observer could see run, perhaps more than once.
    #[doc(hidden)]
    pub fn observable_nodes(&self) -> impl Iterator<Item = Node<'_>> {
        let functions = self.code().functions.items().iter();
        let ops = functions.flat_map(|function| function.ops.items().iter().zip(function.sites.items()));
        let runs = ops.filter(|(op, _)| matches!(op, Op::Observe { probe: Probe::Enters(_) | Probe::Evaluates, .. }));
        runs.map(|(_, &site)| Node { program: &self.linked, site })
    }

    #[doc(hidden)]
    pub fn code(&self) -> &Code {
        &self.linked.code
    }
}

impl<H: Host> Clone for Program<H> {
    fn clone(&self) -> Self {
        Self { linked: self.linked.clone(), moddable: self.moddable.clone(), host: PhantomData }
    }
}

impl<H: Host> std::fmt::Debug for Program<H> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Program").field("files", &self.code().files).finish_non_exhaustive()
    }
}

//! What a compilation gives.

use bpvm_vm::{Host, Program};

use crate::check::launch::Launched;
use crate::diagnostics::{Diagnostics, Location, Problem, Span};
use crate::model::ImportNote;

/// A program with no mistakes.
///
/// ```
/// let files = [("a.ron", "(version: 1)")];
/// let compiled = bpvm::compile("a.ron", &mut files.as_slice(), &bpvm::Library::<()>::new(), &Default::default())?;
/// eprint!("{}", compiled.advice.render(false));
/// let world = bpvm::World::new(&compiled.program);
/// # Ok::<(), bpvm::Diagnostics>(())
/// ```
#[non_exhaustive]
pub struct Compiled<H: Host = ()> {
    /// The program, ready to run.
    pub program: Program<H>,
    /// What may not do what its author meant. Empty unless `Options::lints` is set.
    pub advice: Diagnostics,
    /// Where the program's translated files differ from their originals, also if it came from a cache or a pack.
    #[doc(hidden)]
    pub import_notes: Vec<ImportNote>,
    /// With `Options::lints`, where the variables of imported files that it uses are declared.
    #[doc(hidden)]
    pub used_variables: Vec<Location>,
    #[doc(hidden)]
    pub launched: Option<Launched>,
    /// What the program's locations call the main file.
    #[doc(hidden)]
    pub main_file: String,
    /// Whether it came from a cache or a pack's bytecode.
    #[doc(hidden)]
    pub was_ready: bool,
}

impl<H: Host> Compiled<H> {
    /// Fails if the program is a mod, which can be checked and packed by itself, but not run.
    #[doc(hidden)]
    pub fn unless_mod(self) -> Result<Self, Diagnostics> {
        let refused = |error| Problem::new(Span::NOWHERE, format!("cannot run `{}`: {error}", self.main_file));
        let help = "a host compiles it with `compile_mod`, and `bpvm run` takes it as `--mod`";
        self.program.refuse_mod().map_err(|error| refused(error).help(help).alone())?;
        Ok(self)
    }

    /// For a program that was loaded, and not compiled.
    #[doc(hidden)]
    pub fn ready(
        program: Program<H>,
        launched: Option<Launched>,
        main_file: String,
        import_notes: Vec<ImportNote>,
    ) -> Self {
        let (advice, used_variables) = Default::default();
        Compiled { program, advice, import_notes, used_variables, launched, main_file, was_ready: true }
    }
}

impl<H: Host> std::fmt::Debug for Compiled<H> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Compiled").field("program", &self.program).field("advice", &self.advice).finish()
    }
}

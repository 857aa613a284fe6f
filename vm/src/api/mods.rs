//! Mods, as a host loads and unloads them.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::host::Host;
use super::program::Program;
use super::world::World;
use crate::bytecode::{Code, Imports, ModId, ModLimits};
use crate::engine::Linked;
use crate::error::{Change, Error};
use crate::link::mods::{self, Unit};
use crate::link::{Catalog, LinkError};
use crate::verify::VerifyError;
use crate::world::{ModAccount, Object, Output};

/// A compiled mod, with what its host allows it. Cloning one is cheap.
///
/// ```no_run
/// # fn load(world: &mut bpvm_vm::World, pack: &[u8]) -> Result<(), bpvm_vm::Error> {
/// let mut bats = bpvm_vm::Mod::from_pack(pack)?.grant(["PlaySound"]);
/// bats.limits.max_objects = 100;
/// world.load_mod(&mut (), bats)?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Mod {
    /// What it may use.
    pub limits: ModLimits,
    /// Invariant: the code is verified, and has imports.
    code: Arc<Code>,
    needs: Arc<[String]>,
    grants: BTreeSet<String>,
}

/// How a loaded mod is doing, from [`World::mods`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModStatus {
    /// The name that its main file gives it.
    pub name: String,
    /// Whether it has passed one of its limits, so that none of its graphs runs any more.
    pub is_stopped: bool,
    /// The bytes that count against [`ModLimits::max_memory`].
    pub memory: usize,
    /// The objects that count against [`ModLimits::max_objects`].
    pub objects: usize,
}

/// What a program that has `exports` keeps, in order to be linked again with other mods.
#[derive(Clone)]
pub(super) struct Moddable {
    pub game: Arc<Linked>,
    pub catalog: Arc<Catalog>,
    pub mods: Vec<Mod>,
}

impl Mod {
    /// Verifies compiled code, which must be a mod's.
    #[doc(hidden)]
    pub fn from_code(code: Code) -> Result<Self, VerifyError> {
        let catalog = Catalog::standard();
        let code = catalog.verify(code)?.into_code();
        if code.modding.imports.is_none() {
            return Err(VerifyError::Unsound("it is no mod".to_owned()));
        }
        let needs = mods::needs(&code, &catalog).into_iter().map(str::to_owned).collect();
        Ok(Self { limits: ModLimits::default(), code: Arc::new(code), needs, grants: BTreeSet::new() })
    }

    /// The name that its main file gives it. Its classes are known to the host as `name::Class`.
    pub fn name(&self) -> &str {
        &self.imports().name
    }

    /// The class of the actor that loading it spawns: the first blueprint of its main file, if that is an actor.
    pub fn main_class(&self) -> Option<String> {
        self.imports().main.map(|class| format!("{}::{}", self.name(), self.code.classes[class].name))
    }

    /// The nodes that it uses and that must be [granted](Mod::grant), sorted.
    pub fn needs(&self) -> &[String] {
        &self.needs
    }

    /// Lets it use these nodes: the host's, as in `PlaySound` or `Pawn.Jump`; all members of a host's class, as in `Pawn`; and
    /// the standard nodes that reach beyond a mod's own objects, such as `QuitGame`.
    #[must_use]
    pub fn grant(mut self, nodes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.grants.extend(nodes.into_iter().map(Into::into));
        self
    }

    fn imports(&self) -> &Imports {
        self.code.modding.imports.as_ref().expect("a mod's code has imports")
    }

    fn refused(&self, reason: impl std::fmt::Display) -> Error {
        Error::BadMod(format!("the mod `{}` cannot be loaded: {reason}", self.name()))
    }
}

impl std::fmt::Debug for Mod {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { limits, grants, .. } = self;
        f.debug_struct("Mod").field("name", &self.name()).field("limits", limits).field("grants", grants).finish()
    }
}

impl<H: Host> Program<H> {
    /// The declarations of all that the program exports, as the graph file that mods are compiled against. It is `None` if no
    /// file of the program has `exports`.
    pub fn exports(&self) -> Option<&str> {
        self.code().modding.exports.as_ref().map(|exports| &*exports.text)
    }

    /// The mods that are linked into it.
    pub fn mods(&self) -> &[Mod] {
        self.moddable.as_ref().map_or(&[], |moddable| &moddable.mods)
    }

    /// The same game, with exactly these mods. It is the program to [restore](World::restore) a save of a modded world with.
    pub fn with_mods(&self, mods: impl IntoIterator<Item = Mod>) -> Result<Self, Error> {
        let mods: Vec<Mod> = mods.into_iter().collect();
        let Some(moddable) = &self.moddable else {
            return mods
                .first()
                .map_or_else(|| Ok(self.clone()), |first| Err(first.refused("the game has no `exports`")));
        };
        let linked = match mods.last() {
            Some(last) => Arc::new(moddable.link(&mods, last)?),
            None => moddable.game.clone(),
        };
        let program = self.relinked(linked, Moddable { mods, ..(**moddable).clone() });
        #[cfg(feature = "jit")]
        if let Some(jit) = self.linked.jit.get() {
            program.start_jit(jit.hotness_threshold())?;
        }
        Ok(program)
    }

    /// Fails if this is a mod's code, which cannot run without its game.
    #[doc(hidden)]
    pub fn refuse_mod(&self) -> Result<(), Error> {
        let Some(Imports { name, .. }) = &self.code().modding.imports else { return Ok(()) };
        Err(Error::BadMod(format!("this is the mod `{name}`, which runs only when it is loaded into its game")))
    }

    /// The nodes that it was linked to, if it has `exports`.
    #[doc(hidden)]
    pub fn catalog_for_mods(&self) -> Option<&Catalog> {
        self.moddable.as_ref().map(|moddable| &*moddable.catalog)
    }
}

impl Moddable {
    /// `last` is blamed for a fault that shows only in the whole.
    fn link(&self, mods: &[Mod], last: &Mod) -> Result<Linked, Error> {
        let mut code = self.game.code.clone();
        for each in mods {
            if code.modding.named(each.name()).is_some() {
                return Err(each.refused("a mod of that name is loaded already"));
            }
            let first_extern = code.externs.len();
            let unit = Unit { code: &each.code, imports: each.imports(), limits: each.limits, grants: &each.grants };
            mods::add(&mut code, &self.game, &self.catalog, unit).map_err(|reason| each.refused(reason))?;
            for node in &code.externs.items()[first_extern..] {
                self.catalog.find_extern(&code, node).map_err(|unlinked| each.refused(unlinked.message))?;
            }
        }
        crate::link::link(code, &self.catalog).map_err(|error| match error {
            LinkError::Invalid(error) => last.refused(error),
            LinkError::Unlinked(externs) => last.refused(&externs[0].message),
        })
    }
}

impl<H: Host> World<H> {
    /// Loads a mod into the running world, and spawns its first blueprint, if that is an actor. If the mod does not fit the game,
    /// or its defaults fault, the world is as it was.
    pub fn load_mod(&mut self, host: &mut H::State<'_>, new: Mod) -> Result<Option<Object>, Error> {
        self.switch_to_mods(self.program.mods().iter().cloned().chain([new.clone()]).collect(), &new)?;
        new.main_class().map(|class| self.spawn(host, &class)).transpose()
    }

    /// Replaces the loaded mod of the same name, and carries its objects over as [`World::reload`] does. If it was stopped, it
    /// stays so.
    pub fn reload_mod(&mut self, new: Mod) -> Result<Vec<Change>, Error> {
        let position = self.position_of_mod(new.name())?;
        let mut mods = self.program.mods().to_vec();
        mods[position] = new.clone();
        self.switch_to_mods(mods, &new)
    }

    /// Destroys the actors and components of a mod's classes, and takes the mod out of the world, with its other objects, its
    /// timers and its bindings. Objects of the game's classes that it has made stay, and are the game's.
    pub fn unload_mod(&mut self, host: &mut H::State<'_>, name: &str) -> Result<(), Error> {
        let position = self.position_of_mod(name)?;
        let mut mods = self.program.mods().to_vec();
        mods.remove(position);
        let program = self.program.with_mods(mods)?;
        let id = ModId(position as u32);
        self.state.mods.share_steps(true);
        // The first round may run an `EndPlay` that spawns. In the second, none of the mod's graphs runs.
        for _ in 0..2 {
            for handle in self.state.instances_of_mod(id) {
                // Only an object that an earlier one took with it can fail.
                let _ = self.destroy(host, Object { world: self.state.id, handle });
            }
            self.state.mods.accounts[id].is_stopped = true;
        }
        self.state.mods.share_steps(false);
        self.reload_exactly(&program).map(drop)
    }

    /// The loaded mods, in the order of loading. It takes time in proportion to what they hold.
    pub fn mods(&self) -> Vec<ModStatus> {
        let program = &self.program.linked;
        let status = |(id, account): (_, &ModAccount)| ModStatus {
            name: program.code.modding.mods[id].name.clone(),
            is_stopped: account.is_stopped,
            memory: self.state.bytes_of_mod(program, id),
            objects: account.made.iter().filter(|&&handle| self.state.objects.get(handle).is_some()).count(),
        };
        self.state.mods.accounts.iter().map(status).collect()
    }

    fn position_of_mod(&self, name: &str) -> Result<usize, Error> {
        let position = self.program.mods().iter().position(|loaded| loaded.name() == name);
        position.ok_or_else(|| Error::Unknown(format!("there is no mod `{name}`")))
    }

    /// Switches to the same game with these mods, unless the defaults of `new`, which is one of them, fault.
    fn switch_to_mods(&mut self, mods: Vec<Mod>, new: &Mod) -> Result<Vec<Change>, Error> {
        let program = self.program.with_mods(mods)?;
        let mut trial = Self::with_settings(&program, self.state.settings.clone());
        for output in trial.take_output() {
            if let Output::Fault(fault) = output
                && fault.mod_name.as_deref() == Some(new.name())
            {
                return Err(new.refused(format_args!("its defaults fail: {fault}")));
            }
        }
        self.reload_exactly(&program)
    }
}

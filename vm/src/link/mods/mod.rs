//! Links a mod's code into its game's, so that one world runs both.
//!
//! The mod's bytecode is untrusted. What it imports is found by name among the game's exports, and only if the mod uses it, so a
//! mod outlives most updates of its game. Each way into the mod's code, and each call out of it, gets a gate. The result is
//! verified like any other code.

mod classes;
mod functions;
mod grants;
mod imports;
mod ops;
mod outline;
mod stubs;
mod types;

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;

use self::imports::Offered;
use self::stubs::Stub;
use super::catalog::Catalog;
use crate::bytecode::{
    ClassId, Code, ExternId, FieldId, FileId, FunctionId, Id, Imports, LinkedMod, MethodId, ModId, ModLimits, NativeId,
    Site, SiteId, TextId, TypeId, WaitId,
};
use crate::schema::Schema;

pub use self::grants::needs;

/// Why a mod does not fit its game, or else a part of the linked code.
type Linking<T = ()> = Result<T, String>;

/// A mod's verified code, and what its host allows it.
pub struct Unit<'a> {
    pub code: &'a Code,
    pub imports: &'a Imports,
    pub limits: ModLimits,
    pub grants: &'a BTreeSet<String>,
}

/// Adds a mod to `out`, which is the game's code with any earlier mods. After an error, `out` is fit only to be dropped.
pub fn add(out: &mut Code, game: &Schema, catalog: &Catalog, unit: Unit<'_>) -> Linking {
    let exports = game.code.modding.exports.as_ref().ok_or("the game has no `exports`")?;
    let text_bytes = unit.code.texts.items().iter().map(String::len).sum();
    if text_bytes > unit.limits.max_memory {
        return Err(format!("its text alone needs more than {} bytes", unit.limits.max_memory));
    }
    let first_class = ClassId::at(out.classes.len());
    let first_method = out.next_method();
    let mut linker = Linker {
        id: ModId::at(out.modding.mods.len()),
        first_text: out.texts.len(),
        first_site: out.sites.len(),
        offered: Offered::new(game, exports),
        catalog,
        from: unit.code,
        imports: unit.imports,
        grants: unit.grants,
        out,
        ids: Ids::default(),
        pending: VecDeque::new(),
        filled: BTreeSet::new(),
        filled_on_own: BTreeSet::new(),
        written: BTreeSet::new(),
    };
    linker.copy_texts_and_sites();
    linker.declare_classes()?;
    linker.declare_types()?;
    linker.declare_members()?;
    linker.fill_classes()?;
    linker.link_defaults()?;
    linker.link_outline()?;
    linker.link_bodies()?;
    let Linker { out, filled, filled_on_own, written, .. } = linker;
    // Only a variable that no graph writes may take a new default when a save is loaded.
    out.unwritten.retain(|unwritten| !written.contains(&unwritten.variable));
    out.modding.mods.push(LinkedMod {
        name: unit.imports.name.clone(),
        limits: unit.limits,
        classes: first_class..ClassId::at(out.classes.len()),
        methods: first_method..out.next_method(),
        filled,
        filled_on_own,
        text_bytes,
    });
    Ok(())
}

/// The linking of one mod. Each of its files adds one step.
struct Linker<'a> {
    id: ModId,
    offered: Offered<'a>,
    catalog: &'a Catalog,
    from: &'a Code,
    imports: &'a Imports,
    grants: &'a BTreeSet<String>,
    out: &'a mut Code,
    first_text: usize,
    first_site: usize,
    ids: Ids,
    /// The mod's functions that have an id in the linked code, but no body there yet.
    pending: VecDeque<FunctionId>,
    /// As for a [`LinkedMod`].
    filled: BTreeSet<FieldId>,
    filled_on_own: BTreeSet<FieldId>,
    /// The game's fields that the mod may write, other than as a default.
    written: BTreeSet<FieldId>,
}

/// From the mod's ids to those of the linked code, as far as they have been needed.
#[derive(Default)]
struct Ids {
    types: HashMap<TypeId, TypeId>,
    classes: HashMap<ClassId, ClassId>,
    fields: HashMap<FieldId, FieldId>,
    methods: HashMap<MethodId, MethodId>,
    functions: HashMap<FunctionId, FunctionId>,
    natives: HashMap<NativeId, NativeId>,
    externs: HashMap<ExternId, ExternId>,
    waits: HashMap<WaitId, WaitId>,
    stubs: HashMap<Stub, FunctionId>,
    /// The mod's stand-in for each of the game's methods that it names in a delegate or a timer.
    twins: HashMap<MethodId, MethodId>,
    /// The imported structs whose members are still to be compared with the game's.
    uncompared: Vec<(TypeId, TypeId)>,
}

impl Linker<'_> {
    /// A name of the mod's own, as the linked code spells it.
    fn qualified(&self, name: &str) -> String {
        format!("{}::{name}", self.imports.name)
    }

    fn text(&self, text: TextId) -> TextId {
        TextId::at(self.first_text + text.index())
    }

    fn site(&self, site: SiteId) -> SiteId {
        SiteId::at(self.first_site + site.index())
    }

    fn copy_texts_and_sites(&mut self) {
        let first_file = self.out.files.len();
        for file in self.from.files.items() {
            self.out.files.push(file.clone());
        }
        for text in self.from.texts.items() {
            self.out.texts.push(text.clone());
        }
        for site in self.from.sites.items() {
            let linked = Site {
                file: FileId::at(first_file + site.file.index()),
                graph: if site.is_standard { site.graph.clone() } else { self.qualified(&site.graph).into() },
                placed_at: site.placed_at.map(|other| self.site(other)),
                called_from: site.called_from.map(|other| self.site(other)),
                origins: site.origins.iter().map(|&other| self.site(other)).collect(),
                ..site.clone()
            };
            self.out.sites.push(linked);
        }
    }
}

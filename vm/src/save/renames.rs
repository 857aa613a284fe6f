//! Tells which of a program's renames an image has had applied already, and so must not have applied again.

use foldhash::{HashMap, HashSet};

use super::image::{self, Image};
use super::name_tables::{saved_rename, scope_of};
use crate::bytecode::{ClassId, Code, Rename, Renamed};

/// A program's renames, beside an image.
pub struct Renames<'a> {
    code: &'a Code,
    /// All former names of each present one.
    formers: HashMap<(ClassId, &'a Renamed, &'a str), Vec<&'a str>>,
    /// Those that the saved program declared.
    applied: HashSet<image::Rename>,
    /// Their former names. Only for one of these is a list of names searched.
    applied_formers: HashSet<String>,
}

impl<'a> Renames<'a> {
    pub fn new(code: &'a Code, image: &Image) -> Self {
        let mut formers = HashMap::<_, Vec<_>>::default();
        for Rename { class, what, old, new } in &code.renames {
            formers.entry((*class, what, &**new)).or_default().push(&**old);
        }
        let applied_formers = image.renames.iter().map(|rename| rename.old.clone()).collect();
        let mut this = Self { code, formers, applied: image.renames.iter().cloned().collect(), applied_formers };
        // The image names the class or type of a member as that was called then.
        let owners = this.pending().filter(|rename| matches!(rename.what, Renamed::Class | Renamed::Type(_)));
        let owners: HashMap<&str, &str> = owners.map(|rename| (&*rename.old, &*rename.new)).collect();
        let with_present_owner = |rename: &image::Rename| match owners.get(&*rename.class) {
            Some(&class) if rename.what != image::Renamed::Class => {
                image::Rename { class: class.to_owned(), ..rename.clone() }
            }
            _ => rename.clone(),
        };
        this.applied = image.renames.iter().map(with_present_owner).collect();
        this
    }

    /// The renames that are yet to be applied. If `A` became `B` and then `C`, an image that knew of the first step has no `A` that is now `C`.
    pub fn pending(&self) -> impl Iterator<Item = &'a Rename> {
        self.code.renames.iter().filter(|rename| {
            !self.scopes_of(rename).any(|scope| {
                let saved_as = |name| saved_rename(self.code, rename, scope, name);
                let mut names = self.names_of(rename.class, &rename.what, &rename.new);
                self.applied_formers.contains(&saved_as(&rename.new).old)
                    && names.any(|name| self.applied.contains(&saved_as(name)))
            })
        })
    }

    /// All that an image may call the method of a parameter, or the machine of a state.
    fn scopes_of<'n>(&'n self, rename: &'n Rename) -> impl Iterator<Item = &'n str> {
        static OUTERMOST: Renamed = Renamed::Node { within: String::new() };
        let (class, what) = match rename.what {
            Renamed::Parameter(method) => (self.code.methods[method].owner, &Renamed::Method),
            _ => (rename.class, &OUTERMOST),
        };
        self.names_of(class, what, scope_of(self.code, &rename.what))
    }

    /// A present name, and then its former ones.
    pub fn names_of<'n>(&'n self, class: ClassId, what: &'n Renamed, new: &'n str) -> impl Iterator<Item = &'n str> {
        let formers: &'n HashMap<(ClassId, &'n Renamed, &'n str), Vec<&'n str>> = &self.formers;
        std::iter::once(new).chain(formers.get(&(class, what, new)).into_iter().flatten().copied())
    }
}

//! Hands out the names of members, so that none shadows another in an ancestor or descendant. Names in the scope of
//! `Object` are global.

use foldhash::{HashMap, HashSet};

use super::classes::Classes;
use crate::naming::{Namer, folded};

pub struct Scopes<'a> {
    classes: &'a Classes,
    /// The names that each class declares itself.
    own: HashMap<String, Namer>,
    /// Pairs of a class and a folded name that it or a descendant has.
    in_subtree: HashSet<(String, String)>,
}

impl<'a> Scopes<'a> {
    pub fn new(classes: &'a Classes) -> Self {
        Scopes { classes, own: HashMap::default(), in_subtree: HashSet::default() }
    }

    /// Takes `stem` in `class`, adding a number if it is taken or `reserved`.
    pub fn claim(&mut self, class: &str, stem: &str, reserved: &Namer) -> String {
        let mut namer = self.own.remove(class).unwrap_or_default();
        let name = namer.claim_unless(stem, "", |name| reserved.has(name) || self.is_taken(class, name));
        self.own.insert(class.to_owned(), namer);
        self.reserve(class, &name);
        name
    }

    /// Marks a fixed name, such as that of an interface's function, as taken in `class`.
    pub fn reserve(&mut self, class: &str, name: &str) {
        self.own.entry(class.to_owned()).or_default().reserve(name);
        self.in_subtree.extend(self.classes.ancestry(class).map(|each| (each.to_owned(), folded(name))));
    }

    /// Whether the class or a descendant has the name.
    pub fn is_taken_in_subtree(&self, class: &str, name: &str) -> bool {
        self.in_subtree.contains(&(class.to_owned(), folded(name)))
    }

    /// Whether the class, an ancestor or a descendant has the name.
    pub fn is_taken(&self, class: &str, name: &str) -> bool {
        let has = |class: &str| self.own.get(class).is_some_and(|namer| namer.has(name));
        self.is_taken_in_subtree(class, name) || self.classes.ancestry(class).any(has)
    }
}

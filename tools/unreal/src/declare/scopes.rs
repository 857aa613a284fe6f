//! Hands out the names of members, so that none hides another. A name of `Object`'s is one that every graph sees.

use foldhash::{HashMap, HashSet};

use super::Classes;
use crate::naming::{Namer, folded};

pub struct Scopes<'a> {
    classes: &'a Classes,
    own: HashMap<String, Namer>,
    /// Pairs of a class and a folded name that it or a descendant has.
    below: HashSet<(String, String)>,
}

impl<'a> Scopes<'a> {
    pub fn new(classes: &'a Classes) -> Self {
        Scopes { classes, own: HashMap::default(), below: HashSet::default() }
    }

    /// `stem`, with a number after it if need be.
    pub fn claim(&mut self, class: &str, stem: &str, barred: &Namer) -> String {
        let mut namer = self.own.remove(class).unwrap_or_default();
        let name = namer.claim_unless(stem, "", |name| barred.has(name) || self.is_taken(class, name));
        self.own.insert(class.to_owned(), namer);
        self.hold(class, &name);
        name
    }

    /// Takes a name that cannot be chosen.
    pub fn hold(&mut self, class: &str, name: &str) {
        self.own.entry(class.to_owned()).or_default().hold(name);
        self.below.extend(self.classes.lineage(class).map(|each| (each.to_owned(), folded(name))));
    }

    /// Whether the class or a descendant has the name.
    pub fn is_held(&self, class: &str, name: &str) -> bool {
        self.below.contains(&(class.to_owned(), folded(name)))
    }

    pub fn is_taken(&self, class: &str, name: &str) -> bool {
        let has = |class: &str| self.own.get(class).is_some_and(|namer| namer.has(name));
        self.is_held(class, name) || self.classes.lineage(class).any(has)
    }
}

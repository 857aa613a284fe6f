//! Where in its Rust a host made each declaration, so that a mistake in one is not blamed on a graph.

use std::panic::Location;

use foldhash::HashMap;

use super::dynamic::name_in;

/// The places of declarations, by their full names. A name has several if it is declared twice, or has a getter and a setter.
#[derive(Clone, Default)]
pub struct Origins(HashMap<String, Vec<&'static Location<'static>>>);

impl Origins {
    /// Notes that the caller declares this, which may have a type or a default after its name.
    #[track_caller]
    pub fn record(&mut self, declared: &str) {
        self.insert(declared, Location::caller());
    }

    pub(super) fn insert(&mut self, declared: &str, place: &'static Location<'static>) {
        self.0.entry(name_in(declared).to_owned()).or_default().push(place);
    }

    /// The places of a declaration, as in `src/nodes.rs:12:5`, if the host has made it.
    pub fn spell(&self, declared: &str) -> Option<String> {
        let places: Vec<String> = self.0.get(name_in(declared))?.iter().map(ToString::to_string).collect();
        Some(places.join(" and "))
    }

    /// Ends a message about a declaration with its places.
    pub(super) fn locate(&self, declared: &str, message: String) -> String {
        match self.spell(declared) {
            Some(places) => format!("{message} (at {places})"),
            None => message,
        }
    }
}

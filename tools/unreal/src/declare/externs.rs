//! Declares what a host must supply, as the nodes that need it are met.

use std::rc::Rc;

use super::{Kind, Param, Params, Program, Routine, key};
use crate::naming::{Namer, identifier};
use crate::types::Ty;

/// A call is tried against this many of the latest externs of its name, and adds pins to one up to this many.
const MAX_SHARED: usize = 32;

impl Program<'_> {
    /// An extern that can stand for `wanted`, whose name is Unreal's. `class` is where Unreal declares it.
    pub fn require(&mut self, class: &str, wanted: Routine) -> Routine {
        let mut wanted = Routine { kind: Kind::Extern, ..wanted }.widened(&self.schema);
        let (classes, key) = (self.schema.classes, key(class, &wanted.name));
        let takes = |known: &&mut Routine| {
            let exits = |routine: &Routine| routine.outputs.values().filter(|param| param.ty == Ty::Exec).count();
            let fit = |own: &Params, more: &Params| {
                let fits = |(key, new): (&String, &Param)| match own.get(key) {
                    Some(old) => classes.fits(&new.ty, &old.ty),
                    None => new.ty != Ty::Exec && own.len() < MAX_SHARED,
                };
                more.iter().all(fits)
            };
            let shape = |routine: &Routine| (routine.is_pure, routine.is_latent, exits(routine), routine.owner.clone());
            shape(known) == shape(&wanted) && fit(&known.inputs, &wanted.inputs) && fit(&known.outputs, &wanted.outputs)
        };
        let all = self.externs.get_mut(&key).map_or(&mut [][..], Vec::as_mut_slice);
        let start = all.len().saturating_sub(MAX_SHARED);
        if let Some(known) = all[start..].iter_mut().find(takes) {
            // Versions of Unreal differ in their pins.
            extend(&mut known.inputs, wanted.inputs);
            extend(&mut known.outputs, wanted.outputs);
            return known.clone();
        }
        let scope = if wanted.owner.is_empty() { "Object" } else { &wanted.owner };
        self.schema.class(scope);
        wanted.name = self.claim_shared(scope, class, &wanted.name);
        self.externs.entry(key).or_default().push(wanted.clone());
        wanted
    }

    /// An event that a host raises on actors.
    pub fn host_event(&mut self, class: &str, name: &str, inputs: Params) -> Rc<Routine> {
        let event = Routine { kind: Kind::Event, owner: "Actor".to_owned(), inputs, ..Routine::default() };
        let mut event = event.widened(&self.schema);
        let is_same = |known: &&Rc<Routine>| known.delegate() == event.delegate();
        if let Some(known) = self.host_events.get(name).into_iter().flatten().find(is_same) {
            return known.clone();
        }
        event.name = self.claim_shared("Object", class, name);
        let event = Rc::new(event);
        self.host_events.entry(name.to_owned()).or_default().push(event.clone());
        event
    }

    /// A name that hides nothing, for what is no blueprint's own. If `name` is taken, it gets `class` before it.
    pub fn claim_shared(&mut self, scope: &str, class: &str, name: &str) -> String {
        let plain = identifier(name.strip_prefix("K2_").unwrap_or(name));
        let is_taken = self.barred[1].has(&plain) || self.routine_names.is_taken(scope, &plain);
        let stem = if is_taken && !class.is_empty() { identifier(&format!("{class}_{plain}")) } else { plain };
        self.routine_names.claim(scope, &stem, &self.barred[1])
    }
}

fn extend(own: &mut Params, more: Params) {
    let mut names = Namer::of(own.values().map(|param| &param.name));
    for (key, param) in more {
        own.entry(key).or_insert_with(|| Param { name: names.claim(&param.name), ..param });
    }
}

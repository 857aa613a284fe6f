//! Declares what a host must supply, as the nodes that need it are met.

use std::rc::Rc;

use super::program::{Program, key};
use super::routine::{Param, Params, Routine, RoutineKind};
use crate::naming::{Namer, identifier};
use crate::types::Ty;

/// Bounds the sharing of externs: how many recent ones of the same name are tried, and how many pins one may grow to.
const MAX_SHARED: usize = 32;

impl Program<'_> {
    /// Returns an extern that is compatible with `wanted`, reusing one if it can. `wanted.name` is Unreal's name for
    /// the function, and `class` is where Unreal declares it.
    pub fn require(&mut self, class: &str, wanted: Routine) -> Routine {
        let mut wanted = Routine { kind: RoutineKind::Extern, ..wanted }.widened(&self.schema);
        let classes = self.schema.classes;
        let key = key(class, &wanted.name);
        let takes = |known: &&mut Routine| {
            let exits = |routine: &Routine| routine.outputs.values().filter(|param| param.ty == Ty::Exec).count();
            let fit = |existing: &Params, more: &Params| {
                let fits = |(key, new): (&String, &Param)| match existing.get(key) {
                    Some(old) => classes.is_assignable(&new.ty, &old.ty),
                    None => new.ty != Ty::Exec && existing.len() < MAX_SHARED,
                };
                more.iter().all(fits)
            };
            let shape = |routine: &Routine| (routine.is_pure, routine.is_latent, exits(routine), routine.owner.clone());
            shape(known) == shape(&wanted) && fit(&known.inputs, &wanted.inputs) && fit(&known.outputs, &wanted.outputs)
        };
        let all = self.externs.get_mut(&key).map_or(&mut [][..], Vec::as_mut_slice);
        let start = all.len().saturating_sub(MAX_SHARED);
        if let Some(known) = all[start..].iter_mut().find(takes) {
            // A function's pins differ between versions of Unreal, so the extern gets their union.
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
        let event = Routine { kind: RoutineKind::Event, owner: "Actor".to_owned(), inputs, ..Routine::default() };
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

    /// Takes a name in `scope` for an extern, helper or library function. It shadows nothing: if `name` is taken, it is
    /// prefixed with `class`.
    pub fn claim_shared(&mut self, scope: &str, class: &str, name: &str) -> String {
        let plain = identifier(name.strip_prefix("K2_").unwrap_or(name));
        let is_taken = self.reserved_for_shared.has(&plain) || self.routine_names.is_taken(scope, &plain);
        let stem = if is_taken && !class.is_empty() { identifier(&format!("{class}_{plain}")) } else { plain };
        self.routine_names.claim(scope, &stem, &self.reserved_for_shared)
    }
}

/// Adds the parameters of `more` that `existing` lacks.
fn extend(existing: &mut Params, more: Params) {
    let mut names = Namer::of(existing.values().map(|param| &param.name));
    for (key, param) in more {
        existing.entry(key).or_insert_with(|| Param { name: names.claim(&param.name), ..param });
    }
}

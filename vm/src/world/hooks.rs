//! The host's closures that are told of each spawn and destruction. `engine/interp/hooks.rs` runs them.

use super::instances::Handle;
use super::lent_host::LentHost;
use super::state::State;
use crate::bytecode::ClassId;
use crate::fault::HostError;
use crate::schema::{Class, Schema};

/// A hook's closure. It takes the host's state and the object.
pub type HookClosure = Box<dyn FnMut(LentHost<'_>, HookCall<'_>) -> Result<(), HostError> + Send>;

/// The actor or component that a hook is told of, with its world.
pub struct HookCall<'a> {
    pub program: &'a Schema,
    pub state: &'a mut State,
    pub hooked: Hooked,
}

#[derive(Clone, Copy)]
pub struct Hooked {
    pub object: Handle,
    pub class: Class,
    /// The actor that it belongs to if it is a component, and otherwise 0.
    pub owner: Handle,
}

/// They are no part of a world's saved state. A reload or a rollback hands them to the new state.
#[derive(Default)]
pub struct Hooks {
    pub on_spawn: HookList,
    pub on_destroy: HookList,
    /// The objects that reloads have dropped since the last frame, each with the positions of its destroy hooks. A reload
    /// is not lent the host's state, so it cannot run them.
    pub dropped: Vec<(Hooked, Vec<usize>)>,
}

#[derive(Default)]
pub struct HookList(Vec<Hook>);

struct Hook {
    class: Class,
    /// That class in the world's program, which after a reload may lack it.
    base: Option<ClassId>,
    call: HookClosure,
}

impl HookList {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a hook, or replaces the one that the class has. No hook's position ever changes.
    pub fn set(&mut self, program: &Schema, base: ClassId, call: HookClosure) {
        let hook = Hook { class: program.class_handle(base), base: Some(base), call };
        match self.0.iter_mut().find(|known| known.base == hook.base) {
            Some(known) => *known = hook,
            None => self.0.push(hook),
        }
    }

    /// The position of the first hook, from `start` on, that applies to instances of the class.
    pub fn next_for(&self, program: &Schema, class: ClassId, start: usize) -> Option<usize> {
        let applies = |hook: &Hook| hook.base.is_some_and(|base| program.layout.is_a(class, base));
        (start..self.0.len()).find(|&position| applies(&self.0[position]))
    }

    pub fn closure(&mut self, position: usize) -> &mut HookClosure {
        &mut self.0[position].call
    }
}

impl Hooks {
    /// Finds each hook's class in another program.
    pub fn relink(&mut self, program: &Schema) {
        for hook in self.on_spawn.0.iter_mut().chain(&mut self.on_destroy.0) {
            hook.base = program.class_id(hook.class).ok();
            hook.class = hook.base.map_or(hook.class, |base| program.class_handle(base));
        }
    }
}

impl State {
    /// Describes a live object for its hooks.
    pub fn hooked(&self, program: &Schema, object: Handle, class: ClassId) -> Hooked {
        let class = program.class_handle(program.code.written_class(class));
        Hooked { object, class, owner: self.owner_of(program, object).unwrap_or(0) }
    }

    /// Queues the destroy hooks of the actors and components that a reload has left out of `reloaded`, newest first, so
    /// that a component comes before its owner.
    pub fn queue_hooks_of_dropped(&mut self, program: &Schema, reloaded: &Self) {
        let hooks = &self.hooks.on_destroy;
        if hooks.is_empty() {
            return;
        }
        let mut dropped = Vec::new();
        for (object, instance) in self.objects.instances.iter() {
            let is_dropped = self.objects.get(object).is_some() && reloaded.objects.get(object).is_none();
            if is_dropped && program.layout.classes[instance.class].has_lifecycle {
                let next = |start| hooks.next_for(program, instance.class, start);
                let positions = std::iter::successors(next(0), |&position| next(position + 1)).collect();
                dropped.push((instance.serial, self.hooked(program, object, instance.class), positions));
            }
        }
        dropped.sort_unstable_by_key(|&(serial, ..)| std::cmp::Reverse(serial));
        self.hooks.dropped.extend(dropped.into_iter().map(|(_, hooked, positions)| (hooked, positions)));
    }
}

//! Creates and destroys objects. Runs no graph: the caller runs `BeginPlay` and `EndPlay`, between the halves of
//! a spawn or a destruction.

use super::host_waits::Stale;
use super::instances::{Handle, Life};
use super::state::State;
use crate::bytecode::ClassId;
use crate::heap::OutOfMemory;
use crate::schema::Schema;

/// How an object has died.
#[derive(Clone, Copy)]
pub(super) enum Death {
    Destroyed,
    Collected,
}

impl State {
    /// Makes an object with its class's defaults. An actor or component that has a `Tick` joins the tick list.
    #[inline]
    pub fn create(&mut self, program: &Schema, class: ClassId) -> Result<Handle, OutOfMemory> {
        let handle = self.allocate(program, class)?;
        let layout = &program.layout.classes[class];
        if !layout.has_lifecycle {
            self.collector.constructed += 1;
        } else if layout.ticks()
            && let Some(instance) = self.objects.get_mut(handle)
        {
            self.tick_list.join(handle, instance);
        }
        Ok(handle)
    }

    /// Makes an actor that stays out of the tick list until [`State::end_deferral`].
    pub fn create_deferred(&mut self, program: &Schema, class: ClassId) -> Result<Handle, OutOfMemory> {
        let handle = self.allocate(program, class)?;
        if let Some(instance) = self.objects.get_mut(handle) {
            instance.life = Life::Deferred;
        }
        Ok(handle)
    }

    pub fn is_deferred(&self, handle: Handle) -> bool {
        self.objects.get(handle).is_some_and(|instance| instance.life == Life::Deferred)
    }

    /// Leaves a deferred actor as [`State::create`] would have.
    pub fn end_deferral(&mut self, program: &Schema, handle: Handle) {
        let Some(instance) = self.objects.get_mut(handle).filter(|instance| instance.life == Life::Deferred) else {
            return;
        };
        instance.life = Life::Alive;
        if instance.tick_enabled && program.layout.classes[instance.class].ticks() {
            self.tick_list.join(handle, instance);
        }
    }

    pub fn set_tick_enabled(&mut self, program: &Schema, handle: Handle, enabled: bool) {
        let Some(instance) = self.objects.get_mut(handle) else { return };
        let layout = &program.layout.classes[instance.class];
        let changes = std::mem::replace(&mut instance.tick_enabled, enabled) != enabled;
        if changes && layout.ticks() && instance.life != Life::Deferred {
            if enabled { self.tick_list.join(handle, instance) } else { self.tick_list.leave(handle, instance) }
        }
    }

    /// Like [`State::create`], but an actor or component is left [about to begin](State::begin_spawn).
    #[inline]
    pub fn create_to_spawn(&mut self, program: &Schema, class: ClassId) -> Result<Handle, OutOfMemory> {
        let handle = self.create(program, class)?;
        if program.layout.classes[class].has_lifecycle {
            self.begin_spawn(handle);
        }
        Ok(handle)
    }

    /// Defers any destruction of a new actor until the caller has run its `BeginPlay` and called
    /// [`State::finish_spawn`].
    #[inline]
    pub fn begin_spawn(&mut self, handle: Handle) {
        if let Some(instance) = self.objects.get_mut(handle) {
            instance.life = Life::Beginning;
        }
        self.in_transition.push(handle);
    }

    /// Ends the innermost spawn. Returns whether the actor was destroyed meanwhile, in which case the caller goes on as
    /// after [`State::begin_destroy`].
    #[inline]
    pub fn finish_spawn(&mut self) -> bool {
        let Some(&handle) = self.in_transition.last() else { return false };
        match self.objects.get_mut(handle) {
            Some(instance) if instance.life != Life::Beginning => {
                instance.life = Life::Ending;
                return true;
            }
            Some(instance) => instance.life = Life::Alive,
            None => {}
        }
        self.in_transition.pop();
        false
    }

    /// Returns whether `EndPlay` should run now. If so, the caller runs it and then calls [`State::finish_destroy`].
    pub fn begin_destroy(&mut self, handle: Handle) -> bool {
        let Some(instance) = self.objects.get_mut(handle) else { return false };
        match instance.life {
            Life::Alive => {
                instance.life = Life::Ending;
                self.in_transition.push(handle);
                true
            }
            Life::Beginning => {
                instance.life = Life::PendingDestroy;
                false
            }
            _ => false,
        }
    }

    pub fn finish_destroy(&mut self, program: &Schema) {
        if let Some(handle) = self.in_transition.pop() {
            if program.code.lifecycle.components.is_some() {
                for component in self.live_components(program, handle) {
                    self.kill(program, component);
                }
            }
            self.kill(program, handle);
        }
    }

    /// The actor that a component belongs to. Any other object has none.
    #[inline]
    pub fn owner_of(&self, program: &Schema, component: Handle) -> Option<Handle> {
        self.objects.field(program, component, program.code.lifecycle.owner?)?.slots().next()
    }

    /// The components of an actor that have not been destroyed.
    pub fn live_components(&self, program: &Schema, actor: Handle) -> Vec<Handle> {
        let list = program.code.lifecycle.components.and_then(|field| self.objects.field(program, actor, field));
        let Some(list) = list else { return Vec::new() };
        let is_live = |&handle: &Handle| self.objects.cast(&program.layout, handle, ClassId::COMPONENT) != 0;
        list.with_view(|list| list.array().slots().iter().copied().filter(is_live).collect())
    }

    /// Makes every handle to an object read as `None`, and cancels its waits, its timers and the latent methods that
    /// are running on it. Its slots stay valid until [`State::free_dead`].
    #[inline]
    pub fn kill(&mut self, program: &Schema, handle: Handle) {
        self.kill_as(program, handle, Death::Destroyed);
    }

    #[inline]
    pub(super) fn kill_as(&mut self, program: &Schema, handle: Handle, death: Death) {
        let Some(instance) = self.objects.get_mut(handle) else { return };
        let layout = &program.layout.classes[instance.class];
        if instance.wants_ticks() && layout.ticks() {
            self.tick_list.leave(handle, instance);
        }
        instance.tick_enabled = false;
        instance.life = Life::Dead;
        self.objects.count_death();
        self.observing.deaths += 1;
        if layout.is_actor {
            self.actor_lists.count_death();
        }
        let (as_waiter, as_target) = match death {
            Death::Destroyed => (Stale::WaiterDestroyed, Stale::TargetDestroyed),
            Death::Collected => (Stale::WaiterCollected, Stale::TargetCollected),
        };
        let mut position = 0;
        while position < layout.waits.len()
            && let Some(order) = self.objects.take_next_wait(program, handle, &mut position)
        {
            self.end_wait(program, order, as_waiter);
        }
        self.end_tickets_on(program, handle, as_target);
        self.timers.clear_object(self.heap.memory_mut(), handle);
        self.cancel_later_calls_of(program, handle);
        self.forget_pacing(handle);
        if self.pinned != Some(handle) {
            self.pending_free.push(handle);
        }
    }
}

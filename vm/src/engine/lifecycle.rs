//! Calls the methods of a program's [`Lifecycle`](crate::bytecode::Lifecycle), where no bytecode is there to do it.
#![forbid(unsafe_code)]

use super::machine::IdleMachine;
use super::ticks::Notified;
use crate::bytecode::MethodId;
use crate::world::{Handle, Life};

impl IdleMachine<'_> {
    /// Runs all the stages of an actor's spawn.
    pub fn notify_of_spawn(&mut self, actor: Handle) {
        let program = self.program;
        self.announce_spawn(actor, 0);
        self.notify_until_fault(actor, program.code.lifecycle.spawn());
    }

    /// Runs all that comes before the death of an actor or a component.
    pub fn notify_of_end(&mut self, object: Handle) {
        let program = self.program;
        let Some(instance) = self.state.objects.get(object) else { return };
        let lifecycle = &program.code.lifecycle;
        let is_actor = program.layout.classes[instance.class].is_actor;
        let methods = if is_actor { &lifecycle.end } else { &lifecycle.end_component };
        self.notify_until_fault(object, methods.iter().copied());
    }

    /// Lets each actor and component of a restored world follow the edits of its graphs, oldest first.
    #[cold]
    pub fn refresh(&mut self) {
        let program = self.program;
        self.announce_dropped();
        let methods = &program.code.lifecycle.refresh;
        if methods.is_empty() {
            return;
        }
        let instances = self.state.objects.instances.iter();
        let playing = instances.filter(|(_, instance)| {
            program.layout.classes[instance.class].has_lifecycle && instance.life != Life::Deferred
        });
        let mut objects: Vec<_> = playing.map(|(handle, instance)| (instance.serial, handle)).collect();
        objects.sort_unstable();
        for (_, object) in objects {
            self.notify_until_fault(object, methods.iter().copied());
        }
    }

    fn notify_until_fault(&mut self, object: Handle, methods: impl Iterator<Item = MethodId>) {
        for method in methods {
            if self.notify(object, method, &[]) == Notified::Faulted {
                return;
            }
        }
    }
}

//! Runs the host's hooks on spawns and destructions.
//!
//! A hook reaches only its own object, and writes to it only while it is new. So compiled code need not know whether a world
//! has any: no other variable changes, and an actor that has ticked ahead in a lane is never seen.
#![forbid(unsafe_code)]

use crate::engine::machine::Machine;
use crate::fault::Cause;
use crate::world::{Handle, HookCall, HookList, Hooked, Hooks};

/// Picks one of a world's lists of hooks.
type Which = fn(&mut Hooks) -> &mut HookList;

const ON_SPAWN: Which = |hooks| &mut hooks.on_spawn;
const ON_DESTROY: Which = |hooks| &mut hooks.on_destroy;

impl Machine<'_> {
    /// Runs the spawn hooks of a new actor, or of a new component that is about to be given to `owner`.
    #[inline]
    pub fn announce_spawn(&mut self, object: Handle, owner: Handle) {
        if !self.state.hooks.on_spawn.is_empty() {
            self.run_hooks(ON_SPAWN, object, Some(owner));
        }
    }

    /// Ends the latest destruction that has begun. Every death of an actor or a component comes through here, also after a
    /// fault, so each gets its destroy hooks exactly once.
    #[inline]
    pub fn finish_destroy(&mut self) {
        if !self.state.hooks.on_destroy.is_empty()
            && let Some(&object) = self.state.in_transition.last()
        {
            for component in self.state.live_components(self.program, object) {
                self.run_hooks(ON_DESTROY, component, None);
            }
            self.run_hooks(ON_DESTROY, object, None);
        }
        self.state.finish_destroy(self.program);
    }

    /// Runs the destroy hooks of the objects that reloads have dropped, unless a rollback has brought them back.
    #[cold]
    pub fn announce_dropped(&mut self) {
        for (hooked, positions) in std::mem::take(&mut self.state.hooks.dropped) {
            if self.state.objects.get(hooked.object).is_none() {
                positions.into_iter().for_each(|position| self.run_hook(ON_DESTROY, position, hooked));
            }
        }
    }

    #[inline(never)]
    fn run_hooks(&mut self, which: Which, object: Handle, new_owner: Option<Handle>) {
        let program = self.program;
        let Some(class) = self.state.objects.get(object).map(|instance| instance.class) else { return };
        let mut start = 0;
        while let Some(position) = which(&mut self.state.hooks).next_for(program, class, start) {
            let hooked = self.state.hooked(program, object, class);
            self.run_hook(which, position, Hooked { owner: new_owner.unwrap_or(hooked.owner), ..hooked });
            start = position + 1;
        }
    }

    /// A hook has steps of its own, since the graph's may be spent. Its failure is reported, and stops nothing.
    fn run_hook(&mut self, which: Which, position: usize, hooked: Hooked) {
        let program = self.program;
        let steps_left = self.state.heap.meter.left();
        self.state.heap.meter.set(self.state.budget.per_entry);
        let mut hooks = std::mem::take(which(&mut self.state.hooks));
        let outcome = self.state.heap.recall_from_instances().map_err(Into::into).and_then(|()| {
            self.in_host(|state, host| {
                let call = HookCall { program, state, hooked };
                hooks.closure(position)(host, call).map_err(|error| Cause::Host(error).into())
            })
        });
        *which(&mut self.state.hooks) = hooks;
        if let Err(stop) = outcome {
            self.report_host_failure(&format!("a hook on `{}`", hooked.class), stop);
        }
        self.state.heap.meter.set(steps_left);
    }
}

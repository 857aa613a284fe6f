//! Restarts the saved waits.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::restorer::Restorer;
use super::values::NamedValues;
use crate::bytecode::{ClassId, WaitId};
use crate::error::Error;
use crate::save::image;
use crate::save::slots::Row;
use crate::world::Handle;

/// How to restore the waits at one node, in one class.
struct WaitPlan<'a> {
    /// The present node, or why there is none.
    node: Result<WaitId, &'static str>,
    outputs: NamedValues<'a>,
}

impl<'a> Restorer<'a> {
    pub fn waits(&mut self) -> Result<(), Error> {
        let image = self.decoder.image;
        let mut plans: HashMap<(u32, Option<ClassId>, bool), WaitPlan> = HashMap::default();
        for wait in &image.waits {
            let latent = &image.latents[wait.latent as usize];
            let class = self.decoder.class_of(wait.object.into());
            let is_completed = wait.deadline.is_some() && latent.host_node.is_some();
            let plan = match plans.entry((wait.latent, class, is_completed)) {
                Entry::Occupied(plan) => plan.into_mut(),
                Entry::Vacant(unplanned) => unplanned.insert(self.plan_wait(latent, class, is_completed)?),
            };
            if is_completed {
                self.decode_values(&mut plan.outputs)?;
            }
            if class.is_none() {
                // The object is gone, and that has been logged already.
                self.decoder.losses.clear();
                continue;
            }
            match plan.node.and_then(|node| self.check_can_wait(wait, node)) {
                Ok(node) => self.start_wait(wait, node, &plan.outputs.row)?,
                Err(cause) => {
                    self.decoder.losses.clear();
                    self.decoder.lose(format!("a wait is dropped, because {cause}"));
                }
            }
            self.report_losses(|this| this.decoder.resolver.place_of_node(latent.class, &latent.path));
        }
        Ok(())
    }

    fn plan_wait(
        &mut self,
        latent: &image::Latent,
        class: Option<ClassId>,
        is_completed: bool,
    ) -> Result<WaitPlan<'a>, Error> {
        let code = &self.decoder.program.code;
        let node = class.map_or(Err("its object is gone"), |class| self.decoder.resolver.latent(class, latent));
        let saved = if is_completed { &latent.outputs[..] } else { &[] };
        let params = match node {
            Ok(node) if is_completed => &code.functions[code.waits[node].resume].signature.params[..],
            _ => &[],
        };
        Ok(WaitPlan { node, outputs: self.plan_values(saved, params, "output")? })
    }

    /// Returns `node` if the wait can go on there, and else why it must be dropped.
    fn check_can_wait(&self, wait: &image::Wait, node: WaitId) -> Result<WaitId, &'static str> {
        if wait.target.is_some_and(|target| self.decoder.class_of(target.into()).is_none()) {
            return Err("its target is gone");
        }
        if self.decoder.world.is_waiting(wait.object.into(), node) {
            return Err("another has taken its node");
        }
        Ok(node)
    }

    /// `outputs` are used only if the wait is at a host node, and has been completed.
    fn start_wait(&mut self, wait: &image::Wait, node: WaitId, outputs: &Row<'a>) -> Result<(), Error> {
        let counters = &self.decoder.image.counters;
        let world = &mut self.decoder.world;
        let object = Handle::from(wait.object);
        // The next wait to start then gets the saved order.
        world.state.waits.started = wait.order - 1;
        if let Some(deadline) = wait.deadline
            && world.program.code.waits[node].node.is_none()
        {
            // A delay that has changed its clock keeps the time that it had left.
            let now = |in_real_time| if in_real_time { counters.real_time } else { counters.time };
            let shift = now(world.program.code.waits[node].in_real_time) - now(wait.in_real_time);
            return world.start_delay(object, node, (deadline + shift).max(0.0));
        }
        let ticket = world.open_ticket(object, node, wait.target.map_or(0, Handle::from))?;
        match wait.deadline {
            Some(deadline) => world.complete_ticket(ticket, deadline, outputs),
            None => Ok(()),
        }
    }
}

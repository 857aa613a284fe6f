//! Restarts the saved waits.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::restorer::Restorer;
use super::values::NamedValues;
use crate::bytecode::{ClassId, WaitId};
use crate::error::Error;
use crate::save::image::{self, WaitKind};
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
            let is_completed = wait.deadline.is_some() && latent.host_node.is_some() && !wait.is_target_lost();
            let has_outputs = is_completed || !wait.firings().is_empty();
            let plan = match plans.entry((wait.latent, class, has_outputs)) {
                Entry::Occupied(plan) => plan.into_mut(),
                Entry::Vacant(unplanned) => unplanned.insert(self.plan_wait(latent, class, has_outputs)?),
            };
            match plan.node.and_then(|node| self.check_can_wait(wait, node)) {
                Ok(node) => {
                    // The next wait to start then gets the saved order.
                    self.decoder.world.state.waits.started = wait.order - 1;
                    match wait.deadline.filter(|_| latent.host_node.is_none()) {
                        Some(deadline) => self.start_delay(wait, node, deadline)?,
                        None => self.open_ticket(wait, node, &mut plan.outputs)?,
                    }
                }
                Err(cause) => {
                    for _ in 0..wait.firings().len() + usize::from(is_completed) {
                        self.decode_values(&mut plan.outputs)?;
                    }
                    self.decoder.losses.clear();
                    // If the object is gone, that has been logged already.
                    if class.is_some() {
                        self.decoder.lose(format!("a wait is dropped, because {cause}"));
                    }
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
        has_outputs: bool,
    ) -> Result<WaitPlan<'a>, Error> {
        let code = &self.decoder.program.code;
        let node = class.map_or(Err("its object is gone"), |class| self.decoder.resolver.latent(class, latent));
        let saved = if has_outputs { &latent.outputs[..] } else { &[] };
        let params = match node {
            Ok(node) if has_outputs => &code.functions[code.waits[node].resume].signature.params[..],
            _ => &[],
        };
        Ok(WaitPlan { node, outputs: self.plan_values(saved, params, None)? })
    }

    /// Returns `node` if the wait can go on there, and else why it must be dropped.
    fn check_can_wait(&self, wait: &image::Wait, node: WaitId) -> Result<WaitId, &'static str> {
        let lacks_target = wait.is_target_lost() || self.is_target_gone(wait);
        if lacks_target && !self.decoder.program.code.has_target_lost(node) {
            return Err("its target is gone");
        }
        if self.decoder.world.is_waiting(wait.object.into(), node) {
            return Err("another has taken its node");
        }
        Ok(node)
    }

    /// Whether this restore has dropped the target of a latent method.
    fn is_target_gone(&self, wait: &image::Wait) -> bool {
        wait.target.is_some_and(|target| self.decoder.class_of(target.into()).is_none())
    }

    fn start_delay(&mut self, wait: &image::Wait, node: WaitId, deadline: f64) -> Result<(), Error> {
        let counters = &self.decoder.image.counters;
        let world = &mut self.decoder.world;
        // A delay that has changed its clock keeps the time that it had left.
        let now = |in_real_time| if in_real_time { counters.real_time } else { counters.time };
        let shift = now(world.program.code.waits[node].in_real_time) - now(wait.kind == WaitKind::RealTime);
        world.start_delay(wait.object.into(), node, (deadline + shift).max(0.0))
    }

    /// Opens the ticket of a wait at a host's node, and queues again all that the graph was yet to get from it.
    fn open_ticket(&mut self, wait: &image::Wait, node: WaitId, outputs: &mut NamedValues<'a>) -> Result<(), Error> {
        let is_target_gone = self.is_target_gone(wait);
        let target = wait.target.filter(|_| !is_target_gone).map_or(0, Handle::from);
        let ticket = self.decoder.world.open_ticket(wait.object.into(), node, target)?;
        for &deadline in wait.firings() {
            self.decode_values(outputs)?;
            match self.decoder.world.fire_ticket(ticket, deadline, &outputs.row) {
                Err(Error::Mismatch(_)) => {
                    self.decoder.lose("a firing is dropped, because its exit no longer repeats".to_owned());
                }
                outcome => outcome?,
            }
        }
        if let Some(deadline) = wait.deadline.filter(|_| !wait.is_target_lost()) {
            self.decode_values(outputs)?;
            self.decoder.world.complete_ticket(ticket, deadline, &outputs.row)?;
        } else if is_target_gone || wait.is_target_lost() {
            let deadline = wait.deadline.unwrap_or(self.decoder.image.counters.time);
            self.decoder.world.state.lose_target(self.decoder.program, ticket, deadline);
        }
        Ok(())
    }
}

//! A ticket's wait as its host sees it, and the list of the stale tickets that the host is yet to hear of.
//!
//! A ticket can go stale where the host's state is out of reach, so the news is queued. The engine empties the queue before it
//! opens another ticket, so that is never longer than the table of tickets has been.

use std::collections::VecDeque;

use super::instances::Handle;
use super::lent_host::LentHost;
use super::object::Object;
use super::objects::Waiter;
use super::state::State;
use crate::schema::Schema;

/// One wait at a latent host node, from [`World::host_waits`](crate::World::host_waits) or
/// [`World::on_stale`](crate::World::on_stale).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostWait {
    /// The node's name in the library, such as `Confirm` or `Pawn.MoveTo`.
    pub node: String,
    /// The object whose graph waits.
    pub waiter: Object,
    /// The object that a latent method runs on.
    pub target: Option<Object>,
    pub(crate) number: u64,
}

/// Why a ticket has gone stale, if the host did not itself complete or cancel it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stale {
    /// The object that waited was destroyed.
    WaiterDestroyed,
    /// The object that waited was collected.
    WaiterCollected,
    /// The target of the latent method was destroyed.
    TargetDestroyed,
    /// The target of the latent method was collected.
    TargetCollected,
    /// The graph entered the node's `Cancel`.
    Cancelled,
    /// The graph entered the node again, and the node [restarts](crate::Added::restarts).
    Restarted,
    /// A state machine left the state whose graph has the node.
    StateLeft,
    /// The node's closure returned an error or panicked.
    Failed,
    /// A reload removed or replaced the node, its object or its target.
    Reloaded,
    /// The world was rolled back to a snapshot in which the ticket is not live.
    RolledBack,
}

/// The host's closure for stale tickets.
pub type StaleHook = Box<dyn FnMut(LentHost<'_>, HostWait, Stale) + Send>;

#[derive(Default)]
pub struct StaleTickets {
    /// Without one, nothing is queued.
    pub hook: Option<StaleHook>,
    pub untold: VecDeque<(HostWait, Stale)>,
}

impl State {
    /// The waits of the live tickets, oldest first.
    pub fn host_waits(&self, program: &Schema) -> Vec<HostWait> {
        let live = self.tickets.iter().filter(|(_, ticket)| ticket.is_live());
        let described = live.map(|(number, ticket)| self.describe(program, number, ticket.waiter, ticket.target));
        let mut waits: Vec<HostWait> = described.collect();
        waits.sort_unstable_by_key(|wait| wait.number);
        waits
    }

    /// Queues the news that a ticket is about to go stale, if it is live.
    pub(super) fn note_stale(&mut self, program: &Schema, number: u64, why: Stale) {
        if self.stale.hook.is_some()
            && let Some(ticket) = self.tickets.get(number).filter(|ticket| ticket.is_live())
        {
            let wait = self.describe(program, number, ticket.waiter, ticket.target);
            self.stale.untold.push_back((wait, why));
        }
    }

    /// Queues the news that ticket 0 is stale. A destroyed object, whose chain runs to its end, gets that one at any node.
    #[cold]
    pub fn note_dead_waiter(&mut self, program: &Schema, waiter: Waiter, target: Handle) {
        if self.stale.hook.is_some() {
            let wait = self.describe(program, 0, waiter, target);
            self.stale.untold.push_back((wait, Stale::WaiterDestroyed));
        }
    }

    /// Takes over the hook of the world that this one replaces, and queues the news of the tickets that did not carry over.
    pub fn inherit_stale(&mut self, program: &Schema, (old, old_program): (&mut State, &Schema), why: Stale) {
        self.stale = std::mem::take(&mut old.stale);
        if self.stale.hook.is_none() {
            return;
        }
        let mut untold = std::mem::take(&mut self.stale.untold);
        untold.extend(old.host_waits(old_program).into_iter().map(|wait| (wait, why)));
        // A rollback may bring a ticket back to life, or give its number to another wait.
        untold.retain(|(wait, _)| {
            let ticket = self.tickets.get(wait.number).filter(|ticket| ticket.is_live());
            ticket.is_none_or(|ticket| self.describe(program, wait.number, ticket.waiter, ticket.target) != *wait)
        });
        self.stale.untold = untold;
    }

    fn describe(&self, program: &Schema, number: u64, waiter: Waiter, target: Handle) -> HostWait {
        let object = |handle| Object { world: self.id, handle };
        HostWait {
            node: program.code.node_of(waiter.wait()).map(|node| node.name.clone()).unwrap_or_default(),
            waiter: object(waiter.object()),
            target: (target != 0).then(|| object(target)),
            number,
        }
    }
}

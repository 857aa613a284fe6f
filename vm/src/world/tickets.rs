//! The table of tickets. A ticket stands for the wait of a latent host node, which has no deadline until the host
//! completes it.

use std::collections::BTreeMap;

use foldhash::HashMap;
use slotmap::SlotMap;

use super::instances::Handle;
use super::objects::Waiter;
use crate::bytecode::WaitId;

slotmap::new_key_type! {
    struct TicketKey;
}

/// Hosts and saves know a ticket by its number, which is the order of its wait. Keys never leave this table.
#[derive(Default)]
pub struct Tickets {
    tickets: SlotMap<TicketKey, OpenTicket>,
    by_number: HashMap<u64, TicketKey>,
    /// The tickets whose target is another object than the one that waits, by target and then number.
    by_target: BTreeMap<(Handle, u64), TicketKey>,
}

/// A ticket whose wait has not resumed yet.
pub struct OpenTicket {
    pub waiter: Waiter,
    /// The object that a latent method is running on. It is 0 for any other node, and once the ticket is completed.
    pub target: Handle,
    /// Once it is completed: the arguments of the function that resumes.
    pub outputs: Option<Box<[u64]>>,
}

/// The arguments of the function that resumes a wait. They hold references until `State::release_outputs` consumes
/// them.
#[must_use]
pub struct TicketOutputs {
    pub(super) wait: WaitId,
    pub(super) slots: Box<[u64]>,
}

impl TicketOutputs {
    #[inline]
    pub fn slots(&self) -> &[u64] {
        &self.slots
    }
}

impl Tickets {
    pub fn get(&self, number: u64) -> Option<&OpenTicket> {
        self.by_number.get(&number).map(|&key| &self.tickets[key])
    }

    /// Each ticket with its number, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &OpenTicket)> {
        self.by_number.iter().map(|(&number, &key)| (number, &self.tickets[key]))
    }

    pub(super) fn open(&mut self, number: u64, waiter: Waiter, target: Handle) {
        let key = self.tickets.insert(OpenTicket { waiter, target, outputs: None });
        self.by_number.insert(number, key);
        if target != 0 && target != waiter.object() {
            self.by_target.insert((target, number), key);
        }
    }

    /// Stores an open ticket's outputs. From now on it outlives its target.
    pub(super) fn complete(&mut self, number: u64, outputs: Box<[u64]>) {
        let ticket = &mut self.tickets[self.by_number[&number]];
        self.by_target.remove(&(ticket.target, number));
        ticket.target = 0;
        ticket.outputs = Some(outputs);
    }

    /// Removes the ticket with this number, if there is one. Returns its outputs, if it was completed.
    #[inline]
    pub fn remove(&mut self, number: u64) -> Option<TicketOutputs> {
        // Most waits have no ticket, and most worlds have none at all, so this saves hashing.
        if self.by_number.is_empty() {
            return None;
        }
        let key = self.by_number.remove(&number)?;
        let ticket = self.tickets.remove(key)?;
        self.by_target.remove(&(ticket.target, number));
        Some(TicketOutputs { wait: ticket.waiter.wait(), slots: ticket.outputs? })
    }

    /// The waiter of the oldest latent method that another object has running on `target`.
    #[inline]
    pub(super) fn first_waiter_on(&self, target: Handle) -> Option<Waiter> {
        if self.by_target.is_empty() {
            return None;
        }
        let (_, &key) = self.by_target.range((target, 0)..=(target, u64::MAX)).next()?;
        Some(self.tickets[key].waiter)
    }
}

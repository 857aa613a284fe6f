//! The table of tickets. A ticket stands for the wait of a latent host node, which has no deadline until the host
//! fires or completes it.

use std::collections::{BTreeMap, VecDeque};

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

/// A ticket whose wait has not ended yet.
///
/// Invariant: the queue of waits has one entry with the ticket's number for each of its [resumptions](Self::resumptions).
pub struct OpenTicket {
    pub waiter: Waiter,
    /// The object that a latent method is running on. It is 0 for any other node, and once the ticket is completed.
    pub target: Handle,
    /// The exits that the host has fired and the graph is yet to take, oldest first.
    pub(super) firings: VecDeque<Resumption>,
    /// What ends the wait, after the firings. Without one, the ticket is *live*.
    pub(super) completion: Option<Resumption>,
}

impl OpenTicket {
    pub fn is_live(&self) -> bool {
        self.completion.is_none()
    }

    pub fn firings(&self) -> impl Iterator<Item = &Resumption> {
        self.firings.iter()
    }

    pub fn completion(&self) -> Option<&Resumption> {
        self.completion.as_ref()
    }

    /// The firings, and then the completion.
    pub fn resumptions(&self) -> impl Iterator<Item = &Resumption> {
        self.firings.iter().chain(&self.completion)
    }
}

/// One call, still to come, of the function that resumes a wait. Its arguments hold references until
/// `State::release_outputs` consumes them.
#[must_use]
pub struct Resumption {
    pub deadline: f64,
    /// Whether it takes the exit for a target that has died. It then has no outputs from the host.
    pub is_target_lost: bool,
    pub(super) wait: WaitId,
    pub(super) slots: Box<[u64]>,
}

impl Resumption {
    #[inline]
    pub fn slots(&self) -> &[u64] {
        &self.slots
    }
}

impl Tickets {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.by_number.is_empty()
    }

    pub fn get(&self, number: u64) -> Option<&OpenTicket> {
        self.by_number.get(&number).map(|&key| &self.tickets[key])
    }

    pub(super) fn get_mut(&mut self, number: u64) -> Option<&mut OpenTicket> {
        self.by_number.get(&number).map(|&key| &mut self.tickets[key])
    }

    /// Each ticket with its number, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &OpenTicket)> {
        self.by_number.iter().map(|(&number, &key)| (number, &self.tickets[key]))
    }

    pub(super) fn open(&mut self, number: u64, waiter: Waiter, target: Handle) {
        let key = self.tickets.insert(OpenTicket { waiter, target, firings: VecDeque::new(), completion: None });
        self.by_number.insert(number, key);
        if target != 0 && target != waiter.object() {
            self.by_target.insert((target, number), key);
        }
    }

    /// Queues a firing of a live ticket.
    pub(super) fn fire(&mut self, number: u64, firing: Resumption) {
        self.tickets[self.by_number[&number]].firings.push_back(firing);
    }

    /// Stores what ends a live ticket's wait. From now on it outlives its target.
    pub(super) fn complete(&mut self, number: u64, completion: Resumption) {
        let ticket = &mut self.tickets[self.by_number[&number]];
        self.by_target.remove(&(ticket.target, number));
        ticket.target = 0;
        ticket.completion = Some(completion);
    }

    /// Removes the ticket with this number, if there is one. The caller releases its resumptions.
    pub(super) fn remove(&mut self, number: u64) -> Option<OpenTicket> {
        let key = self.by_number.remove(&number)?;
        let ticket = self.tickets.remove(key)?;
        self.by_target.remove(&(ticket.target, number));
        Some(ticket)
    }

    /// The number of the oldest latent method that another object has running on `target`.
    #[inline]
    pub(super) fn first_on(&self, target: Handle) -> Option<u64> {
        if self.by_target.is_empty() {
            return None;
        }
        let (&(_, number), _) = self.by_target.range((target, 0)..=(target, u64::MAX)).next()?;
        Some(number)
    }
}

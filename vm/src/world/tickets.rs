//! The waits of latent host nodes. Each is a wait with no deadline, until the host completes it with its outputs.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::row::Writer;
use super::waits::{Waiter, Waits};
use super::{Handle, State};
use crate::bytecode::TypeId;
use crate::error::Error;
use crate::heap::OutOfMemory;
use crate::schema::Schema;

pub struct OpenTicket {
    pub waiter: Waiter,
    /// The object that a latent method is running on. It is 0 for any other node, and once the ticket is completed.
    pub target: Handle,
    /// Once it is completed: the arguments of the function that resumes.
    pub outputs: Option<Box<[u64]>>,
}

/// A ticket's number is the order of its wait.
#[derive(Default)]
pub struct Tickets {
    by_number: HashMap<u64, OpenTicket>,
    /// The target and number of each ticket whose target is another object than the one that waits.
    by_target: BTreeSet<(Handle, u64)>,
}

impl Tickets {
    pub fn get(&self, number: u64) -> Option<&OpenTicket> {
        self.by_number.get(&number)
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &OpenTicket)> {
        self.by_number.iter().map(|(&number, ticket)| (number, ticket))
    }

    fn insert(&mut self, number: u64, ticket: OpenTicket) {
        if ticket.target != 0 && ticket.target != ticket.waiter.object {
            self.by_target.insert((ticket.target, number));
        }
        self.by_number.insert(number, ticket);
    }

    #[inline]
    pub fn take(&mut self, number: u64) -> Option<OpenTicket> {
        if self.by_number.is_empty() {
            return None;
        }
        let ticket = self.by_number.remove(&number)?;
        self.by_target.remove(&(ticket.target, number));
        Some(ticket)
    }
}

impl State {
    /// Gives the ticket's number, which is 0, and stale, if the object is dead. `target` is alive, or 0.
    ///
    /// # Safety
    /// As for [`Waits::start`].
    pub unsafe fn open_ticket(&mut self, waiter: Waiter, target: Handle) -> Result<u64, OutOfMemory> {
        // SAFETY: by the caller's promise.
        let number = unsafe { self.waits.hold(&self.objects, &mut self.heap.memory, waiter)? };
        if number != 0 {
            self.tickets.insert(number, OpenTicket { waiter, target, outputs: None });
        }
        Ok(number)
    }

    /// Of a ticket that is yet to be completed.
    pub fn waiter_of(&self, number: u64) -> Result<Waiter, Error> {
        let ticket = self.tickets.get(number).filter(|ticket| ticket.outputs.is_none());
        ticket.map(|ticket| ticket.waiter).ok_or(Error::StaleTicket)
    }

    /// Makes the wait due from a time that has come, with the outputs that `write` gives.
    pub fn complete(
        &mut self,
        program: &Schema,
        (number, deadline): (u64, f64),
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let waiter = self.waiter_of(number)?;
        let types: &[TypeId] = &program.resume_params[waiter.wait].types;
        let mut slots = vec![0; program.code.types.kinds_of_all(types).len()];
        let written = write(&mut Writer { program, state: self, types, slots: &mut slots });
        let ticket = OpenTicket { waiter, target: 0, outputs: Some(slots.into()) };
        if written.is_ok() {
            self.tickets.take(number);
            self.tickets.insert(number, ticket);
            self.waits.schedule(&self.objects, waiter, number, deadline);
        } else {
            self.release_ticket(program, &ticket);
        }
        written
    }

    /// Ends the wait, if there is one, whose slot this is.
    #[inline]
    pub fn cancel_wait(&mut self, program: &Schema, slot: &mut u64) {
        if let Some(ticket) = self.tickets.take(*slot) {
            self.release_ticket(program, &ticket);
        }
        self.waits.cancel(&mut self.heap.memory, slot);
    }

    /// Ends the waits of the latent methods that other objects have running on this one.
    #[inline]
    pub(super) fn cancel_tickets_on(&mut self, program: &Schema, target: Handle) {
        while !self.tickets.by_target.is_empty()
            && let Some(&(_, number)) = self.tickets.by_target.range((target, 0)..=(target, u64::MAX)).next()
        {
            let waiter = self.tickets.by_number[&number].waiter;
            let slot = Waits::slot(&self.objects, waiter).expect("an object's tickets end when it dies");
            // SAFETY: `open_ticket` was given the offset of the wait's field, and the object is alive.
            self.cancel_wait(program, unsafe { &mut *slot });
        }
    }

    pub fn release_ticket(&mut self, program: &Schema, ticket: &OpenTicket) {
        let params = &program.resume_params[ticket.waiter.wait];
        if let Some(outputs) = &ticket.outputs {
            // SAFETY: they were written as these parameters, and the ticket is no longer kept.
            unsafe { self.heap.release_at(outputs.as_ptr(), &params.owned) };
        }
    }
}

//! The waits of latent host nodes. Each is a wait with no deadline, until the host completes it with its outputs.

use super::State;
use super::waits::Waiter;
use crate::code::TypeId;
use crate::error::Error;
use crate::host::Writer;
use crate::program::Linked;

pub struct OpenTicket {
    pub waiter: Waiter,
    /// Once it is completed: the arguments of the function that resumes.
    pub outputs: Option<Box<[u64]>>,
}

impl State {
    /// Gives the ticket's number, which is 0, and stale, if the object is dead.
    ///
    /// # Safety
    /// As for [`Waits::start`](super::waits::Waits::start).
    pub unsafe fn open_ticket(&mut self, waiter: Waiter) -> Result<u64, crate::heap::OutOfMemory> {
        // SAFETY: by the caller's promise.
        let number = unsafe { self.waits.hold(&self.objects, &mut self.heap.memory, waiter)? };
        if number != 0 {
            self.tickets.insert(number, OpenTicket { waiter, outputs: None });
        }
        Ok(number)
    }

    /// Of a ticket that is yet to be completed.
    pub fn waiter_of(&self, number: u64) -> Result<Waiter, Error> {
        let ticket = self.tickets.get(&number).filter(|ticket| ticket.outputs.is_none());
        ticket.map(|ticket| ticket.waiter).ok_or(Error::StaleTicket)
    }

    /// Makes the wait due from a time that has come, with the outputs that `write` gives.
    pub fn complete(
        &mut self,
        program: &Linked,
        (number, deadline): (u64, f64),
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let waiter = self.waiter_of(number)?;
        let types: &[TypeId] = &program.executable.functions[program.code.waits[waiter.wait].resume].param_types;
        let mut slots = vec![0; program.code.types.kinds_of_all(types).len()];
        let written = write(&mut Writer { program, state: self, types, slots: &mut slots });
        let ticket = OpenTicket { waiter, outputs: Some(slots.into()) };
        if written.is_ok() {
            self.tickets.insert(number, ticket);
            self.waits.schedule(&self.objects, waiter, number, deadline);
        } else {
            self.release_ticket(program, &ticket);
        }
        written
    }

    /// Ends the wait, if there is one, whose slot this is.
    #[inline]
    pub fn cancel_wait(&mut self, program: &Linked, slot: &mut u64) {
        if let Some(ticket) = self.take_ticket(*slot) {
            self.release_ticket(program, &ticket);
        }
        self.waits.cancel(&mut self.heap.memory, slot);
    }

    #[inline]
    pub(super) fn take_ticket(&mut self, number: u64) -> Option<OpenTicket> {
        if self.tickets.is_empty() { None } else { self.tickets.remove(&number) }
    }

    pub(super) fn release_ticket(&mut self, program: &Linked, ticket: &OpenTicket) {
        let resume = &program.executable.functions[program.code.waits[ticket.waiter.wait].resume];
        if let Some(outputs) = &ticket.outputs {
            // SAFETY: they were written as this function's parameters, and the ticket is no longer kept.
            unsafe { self.heap.release_at(outputs.as_ptr(), &resume.owned[..resume.owned_params]) };
        }
    }
}

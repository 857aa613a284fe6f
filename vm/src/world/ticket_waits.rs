//! Opens, completes and cancels waits that may have tickets, and keeps the two tables in step.

use super::instances::Handle;
use super::objects::Waiter;
use super::row::Writer;
use super::state::State;
use super::tickets::TicketOutputs;
use crate::bytecode::TypeId;
use crate::error::Error;
use crate::heap::OutOfMemory;
use crate::schema::Schema;

impl State {
    /// Starts a wait with no deadline, and returns its ticket's number. That is 0, and stale, if the object is dead.
    /// `target` is alive, or 0.
    pub fn open_ticket(&mut self, waiter: Waiter, target: Handle) -> Result<u64, OutOfMemory> {
        let number = self.waits.start_unscheduled(&mut self.objects, self.heap.memory_mut(), waiter)?;
        if number != 0 {
            self.tickets.open(number, waiter, target);
        }
        Ok(number)
    }

    /// The waiter of a ticket that is yet to be completed.
    pub fn waiter_of(&self, number: u64) -> Result<Waiter, Error> {
        let ticket = self.tickets.get(number).filter(|ticket| ticket.outputs.is_none());
        ticket.map(|ticket| ticket.waiter).ok_or(Error::StaleTicket)
    }

    /// Completes a ticket with the outputs that `write` gives, and makes its wait due at `deadline`, which has come
    /// already.
    pub fn complete(
        &mut self,
        program: &Schema,
        number: u64,
        deadline: f64,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.objects.check_program(program);
        let waiter = self.waiter_of(number)?;
        let types: &[TypeId] = &program.resume_params[waiter.wait()].types;
        let (slots, written) = Writer::fill_new(program, self, types, write);
        if written.is_ok() {
            self.tickets.complete(number, slots);
            self.waits.schedule(&self.objects, waiter, number, deadline);
        } else {
            self.release_outputs(program, TicketOutputs { wait: waiter.wait(), slots });
        }
        written
    }

    /// Cancels the wait whose order is in this slot of an instance, if there is one.
    #[inline]
    pub fn cancel_wait(&mut self, program: &Schema, slot: &mut u64) {
        let order = std::mem::take(slot);
        if order != 0 {
            self.end_wait(program, order);
        }
    }

    /// Cancels the waits of the latent methods that other objects have running on `target`.
    #[inline]
    pub(super) fn cancel_tickets_on(&mut self, program: &Schema, target: Handle) {
        while let Some(waiter) = self.tickets.first_waiter_on(target) {
            let slot = self.objects.wait_slot(waiter).expect("an object's tickets end when it dies");
            let order = std::mem::take(slot);
            self.end_wait(program, order);
        }
    }

    /// Drops the ticket and the charge of a wait whose slot has just been zeroed.
    #[inline]
    pub(super) fn end_wait(&mut self, program: &Schema, order: u64) {
        if let Some(outputs) = self.tickets.remove(order) {
            self.release_outputs(program, outputs);
        }
        self.waits.refund(self.heap.memory_mut());
    }
}

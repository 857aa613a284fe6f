//! Opens, fires, completes and cancels waits that may have tickets, and keeps the two tables in step.

use super::host_waits::Stale;
use super::instances::Handle;
use super::objects::Waiter;
use super::row::Writer;
use super::state::State;
use super::tickets::Resumption;
use crate::bytecode::TypeId;
use crate::error::Error;
use crate::heap::{Account, OutOfMemory};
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

    /// The waiter of a live ticket.
    pub fn waiter_of(&self, number: u64) -> Result<Waiter, Error> {
        let ticket = self.tickets.get(number).filter(|ticket| ticket.is_live());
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
        let waiter = self.waiter_of(number)?;
        let completion = self.resumption(program, waiter, deadline, write)?;
        self.tickets.complete(number, completion);
        self.waits.schedule(&self.objects, waiter, number, deadline);
        Ok(())
    }

    /// Like [`State::complete`], but the ticket stays live. It is an [`Error::Mismatch`] if the exit does not repeat.
    pub fn fire(
        &mut self,
        program: &Schema,
        number: u64,
        deadline: f64,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let waiter = self.waiter_of(number)?;
        let firing = self.resumption(program, waiter, deadline, write)?;
        if let Err(error) = self.admit_firing(program, &firing) {
            self.release_outputs(program, firing);
            return Err(error);
        }
        self.tickets.fire(number, firing);
        self.waits.schedule(&self.objects, waiter, number, deadline);
        Ok(())
    }

    /// Checks a firing's exit, and counts it as one more wait, so that the limits on waits and memory bound the firings.
    fn admit_firing(&mut self, program: &Schema, firing: &Resumption) -> Result<(), Error> {
        let node = program.code.node_of(firing.wait).ok_or(Error::StaleTicket)?;
        let exit = node.exit_in(&firing.slots);
        if !node.rules.repeats.iter().any(|repeating| repeating == exit) {
            let name = &node.name;
            return Err(Error::Mismatch(format!("the exit `{exit}` of `{name}` is not among its `repeats`")));
        }
        Ok(self.waits.count(self.heap.memory_mut(), size_of_val(firing.slots()))?)
    }

    fn resumption(
        &mut self,
        program: &Schema,
        waiter: Waiter,
        deadline: f64,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
    ) -> Result<Resumption, Error> {
        let wait = waiter.wait();
        let types: &[TypeId] = &program.resume_params[wait].types;
        let (slots, written) = Writer::fill_new(program, self, types, write);
        let resumption = Resumption { deadline, is_target_lost: false, wait, slots };
        if let Err(error) = written {
            self.release_outputs(program, resumption);
            return Err(error);
        }
        Ok(resumption)
    }

    /// Completes a live ticket at its node's exit for a target that has died. Returns false, and does nothing, if there is no
    /// such ticket or exit.
    pub fn lose_target(&mut self, program: &Schema, number: u64, deadline: f64) -> bool {
        let Ok(waiter) = self.waiter_of(number) else { return false };
        let wait = waiter.wait();
        if !program.code.has_target_lost(wait) {
            return false;
        }
        let (mut slots, ()) = Writer::fill_new(program, self, &program.resume_params[wait].types, |_| ());
        // The verifier has checked that such a wait's last parameter is a `Bool`.
        *slots.last_mut().expect("the wait resumes with a flag") = 1;
        self.tickets.complete(number, Resumption { deadline, is_target_lost: true, wait, slots });
        self.waits.schedule(&self.objects, waiter, number, deadline);
        true
    }

    /// The arguments for a wait that has just been taken from the queue, if it has a ticket. After a firing, the wait goes on.
    #[inline]
    pub fn take_resumption(&mut self, order: u64) -> Option<Resumption> {
        // Most waits have no ticket, and most worlds have none at all, so this saves hashing.
        if self.tickets.is_empty() { None } else { self.take_ticket_resumption(order) }
    }

    fn take_ticket_resumption(&mut self, number: u64) -> Option<Resumption> {
        let ticket = self.tickets.get_mut(number)?;
        let Some(firing) = ticket.firings.pop_front() else { return self.tickets.remove(number)?.completion };
        // Taking the entry has zeroed the node's slot, and refunded one wait: the firing's.
        *self.objects.wait_slot(ticket.waiter).expect("only a live object's wait is taken") = number;
        self.heap.memory_mut().refund(Account::Waits, size_of_val(firing.slots()));
        #[cfg(feature = "testing")]
        if let Some(audit) = &mut self.audit {
            audit.resumes_by_firing = true;
        }
        Some(firing)
    }

    /// Cancels the wait whose order is in this slot of an instance, if there is one.
    #[inline]
    pub fn cancel_wait(&mut self, program: &Schema, slot: &mut u64, why: Stale) {
        let order = std::mem::take(slot);
        if order != 0 {
            self.end_wait(program, order, why);
        }
    }

    /// Ends the wait of a live ticket, and does not tell the host.
    pub fn cancel_ticket(&mut self, program: &Schema, number: u64) -> Result<(), Error> {
        let waiter = self.waiter_of(number)?;
        *self.objects.wait_slot(waiter).expect("an object's tickets end when it dies") = 0;
        self.drop_ticket(program, number);
        self.waits.refund(self.heap.memory_mut());
        Ok(())
    }

    /// Ends the latent methods that other objects have running on `target`, which has died.
    #[inline]
    pub(super) fn end_tickets_on(&mut self, program: &Schema, target: Handle, why: Stale) {
        while let Some(number) = self.tickets.first_on(target) {
            self.note_stale(program, number, why);
            if !self.lose_target(program, number, self.clock.time) {
                self.cancel_ticket(program, number).expect("a ticket that has a target is live");
            }
        }
    }

    /// Drops the ticket and the charge of a wait whose slot has just been zeroed.
    #[inline]
    pub(super) fn end_wait(&mut self, program: &Schema, order: u64, why: Stale) {
        if !self.tickets.is_empty() {
            self.note_stale(program, order, why);
            self.drop_ticket(program, order);
        }
        self.waits.refund(self.heap.memory_mut());
    }

    /// Drops the ticket with this number, if there is one, and all that the graph was yet to get from it.
    fn drop_ticket(&mut self, program: &Schema, number: u64) {
        let Some(ticket) = self.tickets.remove(number) else { return };
        for firing in ticket.firings {
            self.waits.refund(self.heap.memory_mut());
            self.heap.memory_mut().refund(Account::Waits, size_of_val(firing.slots()));
            self.release_outputs(program, firing);
        }
        if let Some(completion) = ticket.completion {
            self.release_outputs(program, completion);
        }
    }
}

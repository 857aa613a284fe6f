//! A host's control of the waits at its latent nodes: how such a node is declared, and what can be done with a ticket.

use super::access::{WorldMut, WorldRef};
use super::library::Added;
use super::members::check_outputs;
use super::named_pins::write_named;
use crate::bytecode::{Code, WaitId};
use crate::error::Error;
use crate::marshal::{Pins, Ticket};
use crate::world::{HostWait, Writer};

/// These are for a [latent](crate::Library::latent) node. On any other, they are a mistake in the library.
///
/// ```
/// use bpvm_vm::{Exit, Library, Object, Ticket};
///
/// bpvm_vm::data! { enum Walk { Progress, Arrived } }
///
/// let mut library = Library::<()>::new();
/// library.class("Pawn", "Actor");
/// library
///     .latent("Pawn.Walk", [], |_: Ticket<Exit<Walk, f64>>, _: Object| ())
///     .cancellable()
///     .restarts()
///     .repeats(["Progress"])
///     .target_lost("Died");
/// assert!(library.externs().contains(r#"repeats: ["Progress"]"#));
/// ```
impl Added<'_> {
    /// Gives the node the exec input `Cancel`, which drops its wait and takes no exit.
    pub fn cancellable(self) -> Self {
        self.0.rules.cancellable = true;
        self
    }

    /// Makes entering the node while it waits drop that wait, and start another with a new ticket.
    pub fn restarts(self) -> Self {
        self.0.rules.restarts = true;
        self
    }

    /// Names the exits that the host may [fire](crate::World::fire_exit) any number of times before it completes the ticket.
    pub fn repeats<'n>(self, exits: impl IntoIterator<Item = &'n str>) -> Self {
        self.0.rules.repeats = exits.into_iter().map(str::to_owned).collect();
        self
    }

    /// Gives a method one more exec output, which the graph takes if the target dies during the wait, or is `None` at its start.
    pub fn target_lost(self, exit: &str) -> Self {
        self.0.rules.target_lost = Some(exit.to_owned());
        self
    }
}

impl HostWait {
    /// The wait's ticket, which equals the one that the node's closure got. `T` is checked when it is fired or completed.
    pub fn ticket<T>(&self) -> Ticket<T> {
        Ticket::new(self.waiter.world, self.number)
    }
}

/// Defines the methods on tickets that `World` and `Cx` share.
macro_rules! wait_requests {
    () => {
        /// Ends the wait at a latent host node, and supplies its outputs. The graph resumes in the next frame that starts.
        pub fn complete<T: Pins>(&mut self, ticket: Ticket<T>, outputs: T::Lent<'_>) -> Result<(), Error> {
            self.world_mut().complete(ticket, outputs)
        }

        /// Makes the graph take an exit that [repeats](crate::Added::repeats), in the next frame that starts. The ticket stays
        /// live. Until it has run, each firing counts as a wait against the world's limits.
        pub fn fire_exit<T: Pins>(&mut self, ticket: Ticket<T>, outputs: T::Lent<'_>) -> Result<(), Error> {
            self.world_mut().fire_exit(ticket, outputs)
        }

        /// Ends the wait at a latent host node. The graph takes no more exits there, not even those that have been fired.
        pub fn cancel<T>(&mut self, ticket: Ticket<T>) -> Result<(), Error> {
            self.world_mut().cancel(ticket)
        }

        /// Whether the ticket is of this world, and can still be completed.
        pub fn is_live<T>(&self, ticket: Ticket<T>) -> bool {
            self.world_ref().live_number(ticket).is_ok()
        }

        /// The waits of all live tickets, oldest first.
        pub fn host_waits(&self) -> Vec<$crate::world::HostWait> {
            let WorldRef { program, state } = self.world_ref();
            state.host_waits(program)
        }
    };
}
pub(super) use wait_requests;

impl WorldRef<'_> {
    pub fn live_number<T>(self, ticket: Ticket<T>) -> Result<u64, Error> {
        if !self.state.id.admits(ticket.world) {
            return Err(Error::Foreign);
        }
        self.state.waiter_of(ticket.number).map(|_| ticket.number)
    }

    /// Checks a ticket's outputs too. It may have been stored, or kept across a reload, so its type proves nothing.
    fn checked_number<T: Pins>(self, ticket: Ticket<T>) -> Result<u64, Error> {
        let number = self.live_number(ticket)?;
        if let Some(node) = self.program.code.node_of(self.state.waiter_of(number)?.wait()) {
            check_outputs(self.program, node, T::describe())?;
        }
        Ok(number)
    }
}

impl WorldMut<'_> {
    pub fn complete<T: Pins>(self, ticket: Ticket<T>, outputs: T::Lent<'_>) -> Result<(), Error> {
        let number = self.world_ref().checked_number(ticket)?;
        let write = writer(&self.program.code, self.state.waiter_of(number)?.wait(), &outputs);
        self.state.complete(self.program, number, self.state.clock.time, write)
    }

    pub fn fire_exit<T: Pins>(self, ticket: Ticket<T>, outputs: T::Lent<'_>) -> Result<(), Error> {
        let number = self.world_ref().checked_number(ticket)?;
        let write = writer(&self.program.code, self.state.waiter_of(number)?.wait(), &outputs);
        self.state.fire(self.program, number, self.state.clock.time, write)
    }

    pub fn cancel<T>(self, ticket: Ticket<T>) -> Result<(), Error> {
        let number = self.world_ref().live_number(ticket)?;
        self.state.cancel_ticket(self.program, number)
    }
}

/// Writes a ticket's outputs. A wait may also resume with the flag for a lost target, which is none of the host's pins.
fn writer(code: &Code, wait: WaitId, outputs: &impl Pins) -> impl FnOnce(&mut Writer<'_>) -> Result<(), Error> {
    move |row| {
        if code.has_target_lost(wait) {
            row.leave_last();
        }
        write_named(outputs, row, || code.node_of(wait).map_or(&[], |node| &node.signature.outputs))
    }
}

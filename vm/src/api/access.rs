//! What a host can do to a world, written once for [`World`](super::World) and [`Cx`](super::Cx), and with no host type.
//! Calls are in [`entry`](super::entry), and making and destroying objects in [`spawning`](super::spawning).

use super::members::{ClassScope, VariableName};
use crate::bytecode::ClassId;
use crate::engine::{HostState, Linked};
use crate::error::Error;
use crate::marshal::{Data, locate, read_variable, write_variable};
use crate::world::{Object, State};

/// A world that can be read.
#[derive(Clone, Copy)]
pub struct WorldRef<'w> {
    pub program: &'w Linked,
    pub state: &'w State,
}

/// A world that can be changed.
pub struct WorldMut<'w> {
    pub program: &'w Linked,
    pub state: &'w mut State,
    /// The host's state, if the request may run graphs.
    pub host: HostState<'w>,
}

impl WorldRef<'_> {
    /// Fails if the object is of another world, or is gone. A destroyed actor is gone unless it is pinned.
    #[inline]
    pub fn class_of(self, object: Object) -> Result<ClassId, Error> {
        locate(self.state, object).map(|(class, _)| class)
    }

    #[inline]
    pub fn get<T: for<'a> Data<Lent<'a> = T>>(
        self,
        object: Object,
        variable: impl VariableName<T>,
    ) -> Result<T, Error> {
        read_variable(self.program, self.state, object, |class| variable.find(ClassScope(self.program, class)))
    }
}

impl WorldMut<'_> {
    #[inline]
    pub fn set<T: Data>(&mut self, object: Object, variable: impl VariableName<T>, value: &T) -> Result<(), Error> {
        let program = self.program;
        write_variable(program, self.state, object, |class| variable.find(ClassScope(program, class)), value)
    }

    #[inline]
    pub fn world_ref(&self) -> WorldRef<'_> {
        WorldRef { program: self.program, state: self.state }
    }

    /// Ends a request that ran graphs.
    #[inline(always)]
    pub fn finish<T>(self, outcome: T) -> T {
        if !self.state.stale.untold.is_empty() && self.state.stack.is_empty() {
            self.host.tell_of_stale(self.state);
        }
        self.state.end_request(self.program);
        outcome
    }
}

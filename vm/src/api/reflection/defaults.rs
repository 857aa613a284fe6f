//! Works out a program's defaults, in a world of its own that no host sees.

use crate::api::access::WorldMut;
use crate::bytecode::{ClassId, FieldId, FunctionId, TypeId};
use crate::engine::{HostState, Linked};
use crate::error::Error;
use crate::marshal::{Pins, Value, read_defaults, read_template};
use crate::world::{Reader, Settings, State};

/// How many bytes of defaults are copied before the rest are left out. Any number of variables can share one large constant in a
/// world, but each needs a copy of it as a [`Value`].
const MAX_BYTES: usize = 256 << 20;

pub struct Defaults<'p> {
    program: &'p Linked,
    state: State,
    copied: usize,
}

impl<'p> Defaults<'p> {
    /// Lends `work` the defaults of a program.
    pub fn with<T>(program: &'p Linked, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut defaults = Self { program, state: State::new(program, Settings::default()), copied: 0 };
        let result = work(&mut defaults);
        defaults.state.discard(program);
        result
    }

    pub fn of_type(&mut self, ty: TypeId) -> Option<Value> {
        let Self { program, state, copied } = self;
        read_defaults(program, state, &[ty], |row| next(row, copied))
    }

    pub fn of_variable(&mut self, class: ClassId, field: FieldId) -> Option<Value> {
        let Self { program, state, copied } = self;
        read_template(program, state, class, field, |row| next(row, copied))?
    }

    /// The default of each input: from `function` if there is one, and otherwise that of its type.
    pub fn of_inputs(&mut self, types: &[TypeId], function: Option<FunctionId>) -> Vec<Option<Value>> {
        let Some(function) = function else { return types.iter().map(|&ty| self.of_type(ty)).collect() };
        let Self { program, state, copied } = self;
        let read = |row: &mut Reader<'_, '_>| Ok::<_, Error>(types.iter().map(|_| next(row, copied)).collect());
        let world = WorldMut { program, state, host: HostState::NONE };
        world.invoke_free(function, |_| Ok(()), read).unwrap_or_else(|_| vec![None; types.len()])
    }
}

fn next(row: &mut Reader<'_, '_>, copied: &mut usize) -> Option<Value> {
    if *copied > MAX_BYTES {
        return None;
    }
    let value = <Value as Pins>::read(row);
    *copied += row.state().copied.get();
    value.ok()
}

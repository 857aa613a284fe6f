//! Keeps the arguments of later calls. A *later call* is a timer that fires once, passes arguments, and replaces no other
//! timer of its event. Runs no graph.
#![allow(unsafe_code)]

use std::collections::BTreeMap;

use super::instances::Handle;
use super::row::Writer;
use super::state::State;
use super::timers::{Schedule, Timer, TimerId, TimerState};
use crate::bytecode::{MethodId, TypeId};
use crate::error::Error;
use crate::heap::{self, Account, OutOfMemory, View};
use crate::schema::Schema;

/// The bytes that the budget charges for a call, besides those of its timer and its slots.
const COST: usize = 64;

/// The arguments of each pending call, by its object and then its timer.
#[derive(Default)]
pub struct LaterCalls(BTreeMap<(Handle, TimerId), Arguments>);

/// Invariant: `slots` are a value for each parameter of `method`, `ref` or not, and hold their own references.
#[must_use = "they leak unless they are given to `State::release_arguments`"]
pub struct Arguments {
    method: MethodId,
    slots: Box<[u64]>,
}

impl Arguments {
    /// Copies an op's arguments.
    ///
    /// # Safety
    /// `slots` must be a value for each parameter of the method, in a world of this program.
    pub unsafe fn copy(program: &Schema, method: MethodId, slots: &[u64]) -> Self {
        let arguments = Self { method, slots: slots.into() };
        for (ty, value) in arguments.values(program) {
            // SAFETY: the caller promises that these slots are a live value of this type.
            unsafe { heap::retain_at(value.as_ptr(), &program.shapes[ty].owned) };
        }
        arguments
    }

    pub fn method(&self) -> MethodId {
        self.method
    }

    /// The slots, for a call to read, and to change through its `ref` parameters.
    pub fn as_mut_ptr(&mut self) -> *mut u64 {
        self.slots.as_mut_ptr()
    }

    /// The type and the slots of each value.
    fn values<'a>(&'a self, program: &'a Schema) -> impl Iterator<Item = (TypeId, &'a [u64])> {
        let mut rest = &*self.slots;
        let params = program.code.methods[self.method].signature.params.iter();
        params.map_while(move |param| Some((param.ty, rest.split_off(..program.shapes[param.ty].width())?)))
    }

    fn cost(&self) -> usize {
        COST + size_of_val(&*self.slots)
    }
}

impl State {
    /// Makes a method's arguments from the values that `write` gives.
    pub fn write_arguments(
        &mut self,
        program: &Schema,
        method: MethodId,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
    ) -> Result<Arguments, Error> {
        let types = program.code.methods[method].signature.param_types();
        let (slots, written) = Writer::fill_new(program, self, &types, write);
        let arguments = Arguments { method, slots };
        if let Err(error) = written {
            self.release_arguments(program, arguments);
            return Err(error);
        }
        Ok(arguments)
    }

    /// Starts a call of a live object after `seconds`, and returns its timer's id.
    pub fn call_later(
        &mut self,
        program: &Schema,
        object: Handle,
        arguments: Arguments,
        seconds: f64,
    ) -> Result<TimerId, OutOfMemory> {
        // Not-a-number counts as no time.
        let seconds = seconds.max(0.0);
        let id = self.timers.made + 1;
        let state = TimerState::Running { deadline: self.clock.time + seconds };
        self.add_later_call(program, (object, id), arguments, seconds, state)?;
        Ok(id)
    }

    /// Like [`State::call_later`], with a given id, which must be above those of all earlier timers.
    pub fn add_later_call(
        &mut self,
        program: &Schema,
        (object, id): (Handle, TimerId),
        arguments: Arguments,
        seconds: f64,
        state: TimerState,
    ) -> Result<(), OutOfMemory> {
        let timer = Timer::new((object, arguments.method.value()), Schedule::of_later_call(seconds), state);
        let added = self.timers.add(self.heap.memory_mut(), id, timer);
        if let Err(error) = added.and_then(|()| self.heap.memory_mut().charge(Account::Timers, arguments.cost())) {
            self.timers.clear(self.heap.memory_mut(), id);
            self.release_arguments(program, arguments);
            return Err(error);
        }
        self.later_calls.0.insert((object, id), arguments);
        Ok(())
    }

    /// Takes the arguments of a call that is about to run, or has been cancelled.
    pub fn take_arguments(&mut self, object: Handle, id: TimerId) -> Option<Arguments> {
        let arguments = self.later_calls.0.remove(&(object, id))?;
        self.heap.memory_mut().refund(Account::Timers, arguments.cost());
        Some(arguments)
    }

    pub fn release_arguments(&mut self, program: &Schema, arguments: Arguments) {
        self.objects.check_program(program);
        for (ty, value) in arguments.values(program) {
            // SAFETY: by the invariant of `Arguments`, this value holds its own references, and it is consumed here.
            unsafe { self.heap.release_at(value.as_ptr(), &program.shapes[ty].owned) };
        }
    }

    /// The arguments of a pending call. A timer that is no later call has none.
    pub fn arguments_of<'w>(&'w self, program: &'w Schema, object: Handle, id: TimerId) -> Vec<View<'w>> {
        self.objects.check_program(program);
        let values = self.later_calls.0.get(&(object, id)).into_iter().flat_map(|arguments| arguments.values(program));
        // SAFETY: by the invariant of `Arguments`, each is a value of its type, which lives while the world is borrowed.
        values.map(|(ty, value)| unsafe { View::new(&program.shapes, ty, value.as_ptr()) }).collect()
    }

    /// Drops the arguments of the later call that has this id, if there is one. The caller clears its timer.
    #[inline]
    pub fn drop_arguments(&mut self, program: &Schema, id: TimerId) {
        if !self.later_calls.0.is_empty()
            && let Some(object) = self.timers.get(id).map(|timer| timer.object)
            && let Some(arguments) = self.take_arguments(object, id)
        {
            self.release_arguments(program, arguments);
        }
    }

    pub fn cancel_later_call(&mut self, program: &Schema, id: TimerId) {
        self.drop_arguments(program, id);
        self.timers.clear(self.heap.memory_mut(), id);
    }

    /// Cancels the pending calls of an object that has died.
    #[inline]
    pub(super) fn cancel_later_calls_of(&mut self, program: &Schema, object: Handle) {
        while !self.later_calls.0.is_empty()
            && let Some((&(_, id), _)) = self.later_calls.0.range((object, 0)..=(object, TimerId::MAX)).next()
        {
            self.cancel_later_call(program, id);
        }
    }
}

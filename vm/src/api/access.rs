//! What a host can do to a world, written once for [`World`](super::World) and [`Cx`](super::Cx), and with no host type.
//! Calls of events and functions are in [`entry`](super::entry).

use std::sync::{Arc, Mutex};

use super::classes::{ClassName, find_class};
use super::members::{Binding, ClassScope, VariableName, check, check_outputs};
use crate::bytecode::{ClassId, FieldId, Role, TypeId};
use crate::engine::{HostState, Linked, Machine};
use crate::error::Error;
use crate::heap::Bindings;
use crate::marshal::{Data, Pins, Ticket, Value, check_variable, locate, read_variable, write_variable};
use crate::schema::Schema;
use crate::world::{LentHost, Listener, Listeners, Object, Reader, State};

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
    /// Makes an instance with these variables set. It does not run `BeginPlay`.
    pub fn create(
        &mut self,
        class: impl ClassName,
        is_actor: bool,
        variables: &[(&str, Value)],
    ) -> Result<Object, Error> {
        let program = self.program;
        let id = find_class(program, class)?;
        let class = &program.code.classes[id].name;
        let layout = &program.layout.classes[id];
        if layout.has_lifecycle && !layout.is_actor {
            return Err(Error::Mismatch(format!("`{class}` is a component, which only `add_component` makes")));
        } else if layout.is_actor != is_actor || program.code.classes[id].is_interface {
            let (verb, needs) =
                if is_actor { ("spawn", "an actor") } else { ("construct", "a class that is no actor") };
            return Err(Error::Mismatch(format!("cannot {verb} `{class}`: that takes {needs}")));
        }
        self.instantiate(id, variables)
    }

    fn instantiate(&mut self, id: ClassId, variables: &[(&str, Value)]) -> Result<Object, Error> {
        let program = self.program;
        if program.code.classes[id].is_abstract {
            let class = &program.code.classes[id].name;
            return Err(Error::Mismatch(format!("`{class}` is abstract, so it has no instances of its own")));
        }
        // Check the values first, so that a refused request uses up no handle or serial.
        for (name, value) in variables {
            check_variable(program, self.state, program.field_named(id, name, Role::Variable)?, value)?;
        }
        let object = Object { world: self.state.id, handle: self.state.create(program, id)? };
        // This can still run out of memory, since the object may have taken the room that the check had.
        if let Err(error) = variables.iter().try_for_each(|(name, value)| self.set(object, *name, value)) {
            self.state.kill(program, object.handle);
            self.state.free_dead(program);
            return Err(error);
        }
        Ok(object)
    }

    pub fn spawn(mut self, class: impl ClassName, variables: &[(&str, Value)]) -> Result<Object, Error> {
        Machine::check_nesting(self.state)?;
        let actor = self.create(class, true, variables)?;
        self.begin_play(actor);
        Ok(actor)
    }

    pub fn add_component(
        mut self,
        owner: Object,
        class: impl ClassName,
        variables: &[(&str, Value)],
    ) -> Result<Object, Error> {
        Machine::check_nesting(self.state)?;
        let program = self.program;
        program.require(self.world_ref().class_of(owner)?, ClassId::ACTOR)?;
        self.state.objects.get(owner.handle).ok_or(Error::Gone)?;
        let id = find_class(program, class)?;
        if !program.layout.descends(id, ClassId::COMPONENT) {
            let class = &program.code.classes[id].name;
            return Err(Error::Mismatch(format!("cannot add `{class}`: that takes a component")));
        }
        let adopt = program.method_named(ClassId::ACTOR, "Actor.AddComponent")?;
        let component = self.instantiate(id, variables)?;
        Machine::new(program, self.state, self.host).as_idle().notify(owner.handle, adopt, &[component.handle]);
        self.finish(Ok(component))
    }

    /// Runs the stages of the spawn of an actor that has just been created.
    pub fn begin_play(mut self, actor: Object) {
        self.state.begin_spawn(actor.handle);
        Machine::new(self.program, self.state, self.host).as_idle().notify_of_spawn(actor.handle);
        if self.state.finish_spawn() {
            self.end_play(actor);
        }
        self.finish(());
    }

    pub fn destroy(mut self, actor: Object) -> Result<(), Error> {
        Machine::check_nesting(self.state)?;
        let class = self.world_ref().class_of(actor)?;
        if !self.program.layout.classes[class].has_lifecycle {
            self.program.require(class, ClassId::ACTOR)?;
        }
        if self.state.begin_destroy(actor.handle) {
            self.end_play(actor);
        }
        self.finish(Ok(()))
    }

    fn end_play(&mut self, actor: Object) {
        Machine::new(self.program, self.state, self.host).as_idle().notify_of_end(actor.handle);
        self.state.finish_destroy(self.program);
    }

    #[inline]
    pub fn set<T: Data>(&mut self, object: Object, variable: impl VariableName<T>, value: &T) -> Result<(), Error> {
        let program = self.program;
        write_variable(program, self.state, object, |class| variable.find(ClassScope(program, class)), value)
    }

    pub fn complete<T: Pins>(&mut self, ticket: Ticket<T>, outputs: T::Lent<'_>) -> Result<(), Error> {
        let program = self.program;
        let state = &mut *self.state;
        if !state.id.admits(ticket.world) {
            return Err(Error::Foreign);
        }
        // A ticket may have been stored, or kept across a reload, so its type proves nothing.
        if let Some(node) = program.code.waits[state.waiter_of(ticket.number)?.wait()].node {
            check_outputs(program, &program.code.externs[node], T::describe())?;
        }
        state.complete(program, ticket.number, state.clock.time, |row| outputs.write(row))
    }

    /// Binds a closure, which takes the host's state and the dispatcher's arguments.
    pub fn bind<P: Pins>(
        &mut self,
        object: Object,
        dispatcher: &str,
        call: impl FnMut(LentHost<'_>, &mut Reader<'_, '_>) -> Result<(), Error> + Send + 'static,
    ) -> Result<Binding, Error> {
        let program = self.program;
        let field = program.field_named(self.world_ref().class_of(object)?, dispatcher, Role::Dispatcher)?;
        let Some((delegate, params)) = program.code.types.delegate_of(program.code.fields[field].ty) else {
            return Err(Error::Unknown(format!("`{dispatcher}` is no dispatcher")));
        };
        check(program, dispatcher, "takes", P::describe(), params)?;
        let tag = Listeners::next_tag();
        // A graph's `UnbindAll` removes the bindings but not the closures behind them. It removes all at once, so if the latest
        // closure is no longer bound, none is, and they can be freed.
        if let Some(latest) = self.state.listeners.latest(object.handle, field)
            && !self.bindings(object, field)?.0.contains([object.handle, latest])
        {
            self.state.listeners.remove_if(object.handle, |listener| listener.field == field);
        }
        let (mut bindings, is_alive) = self.bindings(object, field)?;
        bindings.add([object.handle, tag], is_alive)?;
        let accepts = |program: &Schema, types: &[TypeId]| check(program, "", "", P::describe(), types).is_ok();
        let listener = Listener { tag, field, delegate, accepts, call: Arc::new(Mutex::new(call)) };
        self.state.listeners.add(object.handle, listener);
        Ok(Binding { object, tag })
    }

    pub fn unbind(&mut self, Binding { object, tag }: Binding) -> Result<(), Error> {
        self.world_ref().class_of(object)?;
        let Some(&Listener { field, .. }) = self.state.listeners.get(object.handle, tag) else { return Ok(()) };
        self.bindings(object, field)?.0.remove([object.handle, tag])?;
        self.state.listeners.remove_if(object.handle, |listener| listener.tag == tag);
        Ok(())
    }

    /// The bindings of a dispatcher that the object has, and a test of whether a handle is alive.
    fn bindings(&mut self, object: Object, field: FieldId) -> Result<(Bindings<'_>, impl Fn(u64) -> bool), Error> {
        self.state.begin_request();
        self.world_ref().class_of(object)?;
        self.state.checked_bindings(self.program, object.handle, field).ok_or(Error::Gone)
    }

    #[inline]
    pub fn world_ref(&self) -> WorldRef<'_> {
        WorldRef { program: self.program, state: self.state }
    }

    /// Ends a request that ran graphs.
    #[inline(always)]
    pub fn finish<T>(self, outcome: T) -> T {
        self.state.end_request(self.program);
        outcome
    }
}

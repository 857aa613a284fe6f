//! A host's requests to make and destroy objects.

use super::access::WorldMut;
use super::classes::{ClassName, find_class};
use crate::bytecode::{ClassId, Role};
use crate::engine::Machine;
use crate::error::Error;
use crate::marshal::{Value, check_variable};
use crate::world::Object;

impl WorldMut<'_> {
    /// Makes an instance with these variables set. An actor is left deferred, for [`WorldMut::begin_play`].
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
        let is_actor = program.layout.classes[id].is_actor;
        let handle = if is_actor { self.state.create_deferred(program, id) } else { self.state.create(program, id) }?;
        let object = Object { world: self.state.id, handle };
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

    pub fn finish_spawn(self, actor: Object) -> Result<(), Error> {
        Machine::check_nesting(self.state)?;
        let class = self.world_ref().class_of(actor)?;
        if !self.state.is_deferred(actor.handle) {
            let class = &self.program.code.classes[class].name;
            return Err(Error::Mismatch(format!("this `{class}` has no deferred spawn to finish")));
        }
        self.begin_play(actor);
        Ok(())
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
        if self.state.is_deferred(owner.handle) {
            return Err(Error::Mismatch("an actor can get no component until its spawn is finished".to_owned()));
        }
        let id = find_class(program, class)?;
        if !program.layout.descends(id, ClassId::COMPONENT) {
            let class = &program.code.classes[id].name;
            return Err(Error::Mismatch(format!("cannot add `{class}`: that takes a component")));
        }
        let adopt = program.method_named(ClassId::ACTOR, "Actor.AddComponent")?;
        let component = self.instantiate(id, variables)?;
        let mut machine = Machine::new(program, self.state, self.host);
        machine.announce_spawn(component.handle, owner.handle);
        machine.as_idle().notify(owner.handle, adopt, &[component.handle]);
        self.finish(Ok(component))
    }

    /// Runs the stages of the spawn of a deferred actor.
    pub fn begin_play(mut self, actor: Object) {
        self.state.end_deferral(self.program, actor.handle);
        self.state.begin_spawn(actor.handle);
        Machine::new(self.program, self.state, self.host).as_idle().notify_of_spawn(actor.handle);
        if self.state.finish_spawn() {
            self.end_play(actor);
        }
        self.finish(());
    }

    pub fn destroy(mut self, object: Object) -> Result<(), Error> {
        Machine::check_nesting(self.state)?;
        let class = self.world_ref().class_of(object)?;
        if !self.program.layout.classes[class].has_lifecycle {
            self.state.kill(self.program, object.handle);
        } else if Machine::new(self.program, self.state, self.host).start_destroying(object.handle) {
            self.end_play(object);
        }
        self.finish(Ok(()))
    }

    fn end_play(&mut self, actor: Object) {
        let mut machine = Machine::new(self.program, self.state, self.host);
        machine.as_idle().notify_of_end(actor.handle);
        machine.finish_destroy();
    }
}

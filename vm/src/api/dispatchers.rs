//! A host's use of dispatchers: binding its closures to them, and firing them.

use std::sync::{Arc, Mutex};

use super::access::WorldMut;
use super::members::{Binding, check};
use crate::bytecode::{FieldId, Role, TypeId};
use crate::engine::Machine;
use crate::error::Error;
use crate::heap::Bindings;
use crate::marshal::{Pins, Value, locate};
use crate::schema::Schema;
use crate::world::{LentHost, Listener, Listeners, Object, Reader, State, Writer};

/// One of an object's dispatchers.
struct Dispatcher<'p> {
    field: FieldId,
    delegate: TypeId,
    params: &'p [TypeId],
}

impl<'p> Dispatcher<'p> {
    fn find(program: &'p Schema, state: &State, object: Object, name: &str) -> Result<Self, Error> {
        let (class, _) = locate(state, object)?;
        let field = program.field_named(class, name, Role::Dispatcher)?;
        let Some((delegate, params)) = program.code.types.delegate_of(program.code.fields[field].ty) else {
            return Err(Error::Unknown(format!("`{name}` is no dispatcher")));
        };
        Ok(Self { field, delegate, params })
    }
}

/// Binds a closure, which takes the host's state and the dispatcher's arguments.
pub(super) fn bind<P: Pins>(
    program: &Schema,
    state: &mut State,
    object: Object,
    dispatcher: &str,
    call: impl FnMut(LentHost<'_>, &mut Reader<'_, '_>) -> Result<(), Error> + Send + 'static,
) -> Result<Binding, Error> {
    let Dispatcher { field, delegate, params } = Dispatcher::find(program, state, object, dispatcher)?;
    check(program, dispatcher, "takes", P::describe(), params)?;
    let tag = Listeners::next_tag();
    // A graph's `UnbindAll` removes the bindings but not the closures behind them. It removes all at once, so if the latest
    // closure is no longer bound, none is, and they can be freed.
    if let Some(latest) = state.listeners.latest(object.handle, field)
        && !bindings(program, state, object, field)?.0.contains([object.handle, latest])
    {
        state.listeners.remove_if(object.handle, |listener| listener.field == field);
    }
    let (mut bindings, is_alive) = bindings(program, state, object, field)?;
    bindings.add([object.handle, tag], is_alive)?;
    let accepts = |program: &Schema, types: &[TypeId]| check(program, "", "", P::describe(), types).is_ok();
    let listener = Listener { tag, field, delegate, accepts, call: Arc::new(Mutex::new(call)) };
    state.listeners.add(object.handle, listener);
    Ok(Binding { object, tag })
}

/// The bindings of a dispatcher that the object has, and a test of whether a handle is alive.
fn bindings<'a>(
    program: &'a Schema,
    state: &'a mut State,
    object: Object,
    field: FieldId,
) -> Result<(Bindings<'a>, impl Fn(u64) -> bool), Error> {
    state.begin_request();
    state.checked_bindings(program, object.handle, field).ok_or(Error::Gone)
}

impl WorldMut<'_> {
    pub fn unbind(&mut self, Binding { object, tag }: Binding) -> Result<(), Error> {
        self.world_ref().class_of(object)?;
        let Some(&Listener { field, .. }) = self.state.listeners.get(object.handle, tag) else { return Ok(()) };
        bindings(self.program, self.state, object, field)?.0.remove([object.handle, tag])?;
        self.state.listeners.remove_if(object.handle, |listener| listener.tag == tag);
        Ok(())
    }

    pub fn fire<P: Pins>(self, object: Object, name: &str, args: &P) -> Result<(), Error> {
        let Dispatcher { field, params, .. } = Dispatcher::find(self.program, self.state, object, name)?;
        check(self.program, name, "takes", P::describe(), params)?;
        self.fire_field(object, field, |row| args.write(row).map_err(|error| error.about(name)))
    }

    pub fn fire_with_values(self, object: Object, name: &str, args: &[Value]) -> Result<(), Error> {
        let Dispatcher { field, params, .. } = Dispatcher::find(self.program, self.state, object, name)?;
        if args.len() != params.len() {
            return Err(Error::Mismatch(format!("`{name}` takes {} arguments, not {}", params.len(), args.len())));
        }
        self.fire_field(object, field, |row| {
            args.iter().try_for_each(|arg| Pins::write(arg, row)).map_err(|error| error.about(name))
        })
    }

    fn fire_field(
        self,
        object: Object,
        field: FieldId,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        Machine::check_nesting(self.state)?;
        let outcome = Machine::new(self.program, self.state, self.host).as_idle().fire(object.handle, field, write);
        self.finish(outcome)
    }
}

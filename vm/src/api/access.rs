//! What a host can do to a world, written once for [`World`](super::World) and [`Cx`](super::Cx), and with no host type.

use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

use super::members::{Binding, ClassScope, Method, VariableName, check, check_outputs};
use crate::bytecode::{ClassId, FieldId, MethodId, Role, TypeId, Var};
use crate::engine::{FlatCallee, HostState, Linked, Machine, Notified};
use crate::error::Error;
use crate::heap::Bindings;
use crate::marshal::{Data, Packer, Pins, Ticket, Value, ValueSink, no_such_variant};
use crate::schema::Schema;
use crate::world::{Listener, Listeners, Object, Reader, State, Writer};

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
    /// The host's state, for what may run graphs; otherwise none.
    pub host: HostState<'w>,
}

/// Values up to this wide are put together without allocating.
const SMALL: usize = 16;

impl WorldRef<'_> {
    /// An object's class and slots. A destroyed actor has none, unless it is pinned.
    #[inline]
    pub fn locate(self, object: Object) -> Result<(ClassId, NonNull<u64>), Error> {
        let (handle, objects) = (self.state.own(object)?, &self.state.objects);
        let instance = objects
            .get(handle)
            .or_else(|| objects.get_including_dead(handle).filter(|_| self.state.pinned == Some(handle)));
        instance.map(|instance| (instance.class, instance.vars)).ok_or(Error::Gone)
    }

    #[inline]
    pub fn get<T: for<'a> Data<Lent<'a> = T>>(
        self,
        object: Object,
        variable: impl VariableName<T>,
    ) -> Result<T, Error> {
        let (field, vars) = self.variable(object, variable)?;
        let first = self.address(vars, field);
        let (ty, stride) = (self.program.code.fields[field].ty, self.program.layout.stride(field));
        self.state.begin_request();
        with_slots(self.program.shapes[ty].width(), |slots| {
            // SAFETY: these are the field's slots, and nothing changes them while the world is borrowed.
            unsafe {
                slots.iter_mut().enumerate().for_each(|(index, slot)| *slot = *first.add(index * stride));
                <T as Pins>::read(&mut Reader::new(self.program, self.state, &[ty], slots))
            }
        })
    }

    /// The field, and the slots of the object, which has it.
    #[inline]
    fn variable<T>(self, object: Object, variable: impl VariableName<T>) -> Result<(FieldId, NonNull<u64>), Error> {
        let (class, vars) = self.locate(object)?;
        let field = variable.find(ClassScope(self.program, class))?;
        let owner = self.program.code.fields[field].class;
        if !self.program.layout.descends(class, owner) {
            // It is not enough to implement the owner, since only descent lays fields out.
            return self.program.require(class, owner).and(Err(Error::Foreign));
        }
        Ok((field, vars))
    }

    #[inline]
    fn address(self, vars: NonNull<u64>, field: FieldId) -> *mut u64 {
        vars.as_ptr().wrapping_add(self.program.layout.offset(Var { field, offset: 0 }))
    }
}

impl WorldMut<'_> {
    /// A new instance with these variables set. `BeginPlay` has not run.
    pub fn create(&mut self, class: &str, is_actor: bool, variables: &[(&str, Value)]) -> Result<Object, Error> {
        let (program, id) = (self.program, self.program.class_named(class)?);
        if program.layout.classes[id].is_actor != is_actor || program.code.classes[id].is_interface {
            let (verb, needs) =
                if is_actor { ("spawn", "an actor") } else { ("construct", "a class that is no actor") };
            return Err(Error::Mismatch(format!("cannot {verb} `{class}`: that takes {needs}")));
        }
        // A rehearsal, so that a refused request leaves no object behind.
        for (name, value) in variables {
            self.write(program.field_named(id, name, Role::Variable)?, value, None)?;
        }
        let object = Object { world: self.state.id, handle: self.state.create(program, id)? };
        // The object itself may have taken the room that the rehearsal had.
        if let Err(error) = variables.iter().try_for_each(|(name, value)| self.set(object, *name, value)) {
            self.state.kill(program, object.handle);
            self.state.free_dead(program);
            return Err(error);
        }
        Ok(object)
    }

    pub fn spawn(mut self, class: &str, variables: &[(&str, Value)]) -> Result<Object, Error> {
        Machine::check_nesting(self.state)?;
        let actor = self.create(class, true, variables)?;
        self.begin_play(actor);
        Ok(actor)
    }

    /// Of an actor that has just been created.
    pub fn begin_play(mut self, actor: Object) {
        self.state.begin_spawn(actor.handle);
        let mut notify = |event| Machine::new(self.program, self.state, self.host).notify(actor.handle, event, &[]);
        // A fault in the construction script abandons the spawn, as it does when a graph spawns.
        if self.program.code.construction_script.is_none_or(|script| notify(script) != Notified::Faulted) {
            notify(MethodId::BEGIN_PLAY);
        }
        if self.state.finish_spawn() {
            self.end_play(actor);
        }
        self.finish(());
    }

    pub fn destroy(mut self, actor: Object) -> Result<(), Error> {
        Machine::check_nesting(self.state)?;
        self.program.require(self.world_ref().locate(actor)?.0, ClassId::ACTOR)?;
        if self.state.begin_destroy(actor.handle) {
            self.end_play(actor);
        }
        self.finish(Ok(()))
    }

    fn end_play(&mut self, actor: Object) {
        Machine::new(self.program, self.state, self.host).notify(actor.handle, MethodId::END_PLAY, &[]);
        self.state.finish_destroy(self.program);
    }

    #[inline]
    pub fn call<P: Pins, O: for<'a> Pins<Lent<'a> = O>>(
        self,
        object: Object,
        method: Method<P, O>,
        args: P::Lent<'_>,
    ) -> Result<O, Error> {
        if method.program != self.program.id {
            return Err(Error::Foreign);
        }
        if let Some((params, outputs)) = P::FLAT.0.zip(O::FLAT.0)
            && self.state.id.admits(object.world)
            && self.state.stack.can_nest()
            && let Some(instance) = self.state.objects.get(object.handle)
            && let Some(callee) = match method.cached_callee {
                Some(cached_callee) if cached_callee.class == instance.class => Some(cached_callee),
                _ => FlatCallee::find(self.program, instance.class, method.id, params, outputs),
            }
        {
            let this = instance.vars.as_ptr();
            let write = |slots: &mut [u64]| args.pack(&mut Packer(slots.iter_mut()));
            let machine = Machine::new(self.program, self.state, self.host);
            // SAFETY: the callee is of the instance's class, and a method's types fix its widths.
            let outcome = unsafe {
                machine.call_flat(callee, this, params, outputs, write, |slots| O::unpack(&mut slots.iter()))
            };
            return self.finish(outcome).map_err(Error::Fault)?.ok_or_else(no_such_variant);
        }
        self.invoke(object, method.id, move |row| args.write(row), |row| O::read(row))
    }

    pub fn call_by_name(self, object: Object, name: &str, args: &[Value]) -> Result<Vec<Value>, Error> {
        let method = self.program.method_named(self.world_ref().locate(object)?.0, name)?;
        let signature = &self.program.code.methods[method].signature;
        if args.len() != signature.params.len() {
            return Err(Error::Mismatch(format!(
                "`{name}` takes {} arguments, not {}",
                signature.params.len(),
                args.len()
            )));
        }
        let write = |row: &mut Writer<'_>| {
            let mut args = args.iter().zip(&signature.params);
            args.try_for_each(|(arg, param)| Pins::write(arg, row).map_err(|error| error.about(&param.name)))
        };
        self.invoke(object, method, write, |row| signature.outputs.iter().map(|_| <Value as Pins>::read(row)).collect())
    }

    #[inline(never)]
    fn invoke<T>(
        self,
        object: Object,
        method: MethodId,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
        read: impl FnOnce(&mut Reader<'_, '_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (class, vars) = self.world_ref().locate(object)?;
        let Some(function) = self.program.layout.classes[class].function(method) else {
            return self.defaults(class, method, read);
        };
        // SAFETY: the function is the instance's own.
        let outcome = unsafe {
            Machine::new(self.program, self.state, self.host).call_from_host(function, vars.as_ptr(), write, read)
        };
        self.finish(outcome)
    }

    /// What a method gives when the class has no body for it.
    #[cold]
    fn defaults<T>(
        &self,
        class: ClassId,
        method: MethodId,
        read: impl FnOnce(&mut Reader<'_, '_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let method = &self.program.code.methods[method];
        self.program.require(class, method.owner)?;
        let types = method.signature.output_types();
        let slots: Vec<u64> = types.iter().flat_map(|&ty| self.state.heap.default_of(ty)).copied().collect();
        self.state.begin_request();
        // SAFETY: defaults are values of their types, and last as long as the world.
        read(&mut unsafe { Reader::new(self.program, self.state, &types, &slots) })
    }

    #[inline]
    pub fn set<T: Data>(&mut self, object: Object, variable: impl VariableName<T>, value: &T) -> Result<(), Error> {
        let (field, vars) = self.world_ref().variable(object, variable)?;
        let is_observable = self.program.code.is_observable;
        if is_observable {
            self.state.observe_host_write(self.program, object.handle, field, false);
        }
        self.write(field, value, Some(self.world_ref().address(vars, field)))?;
        if let Some(flag) = self.program.layout.set_flag(field) {
            // SAFETY: the verifier holds a flag to a plain field of its variable's class.
            unsafe { *vars.add(flag.slot * self.program.layout.stride(field)).as_mut() |= flag.mask };
        }
        if is_observable {
            self.state.observe_host_write(self.program, object.handle, field, true);
        }
        Ok(())
    }

    /// Converts a value to a field's type and, if that succeeds, puts it in the field at `first`.
    #[inline]
    fn write(&mut self, field: FieldId, value: &impl Data, first: Option<*mut u64>) -> Result<(), Error> {
        let (program, declared) = (self.program, &self.program.code.fields[field]);
        let (shape, stride) = (&program.shapes[declared.ty], program.layout.stride(field));
        with_slots(shape.width(), |slots| {
            let written = value.write(ValueSink { program, state: self.state, ty: declared.ty, slots });
            // SAFETY: the slots and the field are of one type, and whichever value ends up in `slots` is let go.
            unsafe {
                if let (Ok(()), Some(first)) = (&written, first) {
                    slots
                        .iter_mut()
                        .enumerate()
                        .for_each(|(index, slot)| *slot = first.add(index * stride).replace(*slot));
                }
                self.state.heap.release_at(slots.as_ptr(), &shape.owned);
            }
            written.map_err(|error| error.about(&declared.name))
        })
    }

    pub fn complete<T: Pins>(&mut self, ticket: Ticket<T>, outputs: T::Lent<'_>) -> Result<(), Error> {
        let (program, state) = (self.program, &mut *self.state);
        if !state.id.admits(ticket.world) {
            return Err(Error::Foreign);
        }
        // A ticket may have been stored, or kept across a reload, so its type proves nothing.
        if let Some(node) = program.code.waits[state.waiter_of(ticket.number)?.wait()].node {
            check_outputs(program, &program.code.externs[node], T::describe())?;
        }
        state.complete(program, ticket.number, state.clock.time, |row| outputs.write(row))
    }

    /// `call` takes the host's state and the dispatcher's arguments.
    pub fn bind<P: Pins>(
        &mut self,
        object: Object,
        dispatcher: &str,
        call: impl FnMut(*mut (), &mut Reader<'_, '_>) -> Result<(), Error> + Send + 'static,
    ) -> Result<Binding, Error> {
        let program = self.program;
        let field = program.field_named(self.world_ref().locate(object)?.0, dispatcher, Role::Dispatcher)?;
        let Some((delegate, params)) = program.code.types.delegate_of(program.code.fields[field].ty) else {
            return Err(Error::Unknown(format!("`{dispatcher}` is no dispatcher")));
        };
        check(program, dispatcher, "takes", P::describe(), params)?;
        let tag = Listeners::next_tag();
        // Only `UnbindAll` leaves closures behind, and it leaves all of them.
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
        self.world_ref().locate(object)?;
        let Some(&Listener { field, .. }) = self.state.listeners.get(object.handle, tag) else { return Ok(()) };
        self.bindings(object, field)?.0.remove([object.handle, tag])?;
        self.state.listeners.remove_if(object.handle, |listener| listener.tag == tag);
        Ok(())
    }

    /// Of a dispatcher that the object has.
    fn bindings(&mut self, object: Object, field: FieldId) -> Result<(Bindings<'_>, impl Fn(u64) -> bool), Error> {
        self.state.begin_request();
        let vars = self.world_ref().locate(object)?.1;
        // SAFETY: `bind` found the field in the object's class.
        Ok(unsafe { self.state.bindings(self.program, vars, field) })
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

/// Lends so many zeroed slots.
#[inline]
fn with_slots<T>(width: usize, work: impl FnOnce(&mut [u64]) -> T) -> T {
    let (mut small, mut large) = ([0; SMALL], Vec::new());
    work(small.get_mut(..width).unwrap_or_else(|| {
        large.resize(width, 0);
        &mut large
    }))
}

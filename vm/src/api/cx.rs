//! The world as a host node sees it, and the requests that it shares with [`World`](super::World).

use super::access::{WorldMut, WorldRef};
use super::host::Host;
use super::members::{Binding, Method, VariableName};
use super::text::text_requests;
use super::time::time_requests;
use super::waits::wait_requests;
use crate::engine::Linked;
use crate::error::Error;
use crate::marshal::{Data, Pins, Ticket, Value};
use crate::world::{Handle, Object, State};

/// A host node's access to the world that called it. Take `&mut Cx<H>` as the node's first parameter.
///
/// A call back into graphs shares the limits of the event that is running, and such calls nest at most 50 deep. A fault
/// inside one stops only that call. The node can pass it on by returning the error.
///
/// ```
/// use bpvm_vm::{Cx, Error, Library};
///
/// Library::<()>::new().action("Heal", ["Amount"], |cx: &mut Cx<()>, amount: f64| {
///     let caller = cx.this().ok_or(Error::Gone)?;
///     let health: f64 = cx.get(caller, "Health")?;
///     cx.set(caller, "Health", health + amount)
/// });
/// ```
pub struct Cx<'c, 's, H: Host> {
    /// The host's state, as it was passed to the [`World`](crate::World) method that is running.
    pub host: &'c mut H::State<'s>,
    pub(super) program: &'c Linked,
    pub(super) state: &'c mut State,
    pub(super) this: Handle,
}

/// Defines the methods that `World` and `Cx` share. In `World`, those that run graphs take the host's state as a further
/// parameter, which is this macro's argument.
macro_rules! requests {
    ($($host:ident: $ty:ty)?) => {
        /// Makes an actor, and runs its `BeginPlay`. A fault there goes to the output, and leaves the actor alive.
        pub fn spawn(&mut self, $($host: $ty,)? class: impl $crate::api::ClassName) -> Result<Object, Error> {
            self.spawn_with($($host,)? class, &[])
        }

        /// Like [`spawn`](Self::spawn), and sets variables before `BeginPlay`.
        pub fn spawn_with(&mut self, $($host: $ty,)? class: impl $crate::api::ClassName, variables: &[(&str, Value)]) -> Result<Object, Error> {
            self.world_with_host($($host)?).spawn(class, variables)
        }

        /// Makes an actor, and runs nothing on it until [`finish_spawn`](Self::finish_spawn). Meanwhile the host can set its
        /// variables and attach things to its handle. Graphs can find it, but it does not tick.
        pub fn spawn_deferred(&mut self, class: impl $crate::api::ClassName) -> Result<Object, Error> {
            self.world_mut().create(class, true, &[])
        }

        /// Runs the spawn hooks of a deferred actor, makes its components, and runs its construction script and `BeginPlay`.
        pub fn finish_spawn(&mut self, $($host: $ty,)? actor: Object) -> Result<(), Error> {
            self.world_with_host($($host)?).finish_spawn(actor)
        }

        /// Whether the handle is of an actor that is waiting for [`finish_spawn`](Self::finish_spawn).
        pub fn is_deferred(&self, actor: Object) -> bool {
            let state = self.world_ref().state;
            state.own(actor).is_ok_and(|handle| state.is_deferred(handle))
        }

        /// Makes an object that is not an actor. It may be collected at the end of any frame, unless it is
        /// [rooted](Self::root) or held in a variable.
        pub fn construct(&mut self, class: impl $crate::api::ClassName, variables: &[(&str, Value)]) -> Result<Object, Error> {
            self.world_mut().create(class, false, variables)
        }

        /// Gives an actor a new component with these variables set, and runs its `BeginPlay`.
        pub fn add_component(
            &mut self,
            $($host: $ty,)?
            owner: Object,
            class: impl $crate::api::ClassName,
            variables: &[(&str, Value)],
        ) -> Result<Object, Error> {
            self.world_with_host($($host)?).add_component(owner, class, variables)
        }

        /// An actor's live components, oldest first.
        pub fn components(&self, owner: Object) -> Result<Vec<Object>, Error> {
            let world @ WorldRef { program, state } = self.world_ref();
            program.require(world.class_of(owner)?, crate::bytecode::ClassId::ACTOR)?;
            let components = state.live_components(program, owner.handle);
            Ok(components.into_iter().map(|handle| Object { world: state.id, handle }).collect())
        }

        /// Destroys an object, even if it is rooted. An actor or a component that has begun runs its `EndPlay` first.
        pub fn destroy(&mut self, $($host: $ty,)? object: Object) -> Result<(), Error> {
            self.world_with_host($($host)?).destroy(object)
        }

        /// Calls an event or function, and returns its outputs. If the object does not implement it, returns their defaults.
        #[inline]
        pub fn call<P: Pins, O: for<'a> Pins<Lent<'a> = O>>(
            &mut self,
            $($host: $ty,)?
            object: Object,
            method: Method<P, O>,
            args: P::Lent<'_>,
        ) -> Result<O, Error> {
            self.world_with_host($($host)?).call(object, method, args)
        }

        /// Like [`call`](Self::call), but looks up the name and checks the types on each call.
        pub fn call_by_name(&mut self, $($host: $ty,)? object: Object, name: &str, args: &[Value]) -> Result<Vec<Value>, Error> {
            self.world_with_host($($host)?).call_by_name(object, name, args)
        }

        /// Calls a function that belongs to no class, and returns its outputs.
        pub fn call_free<P: Pins, O: for<'a> Pins<Lent<'a> = O>>(
            &mut self,
            $($host: $ty,)?
            function: $crate::api::FreeFunction<P, O>,
            args: P::Lent<'_>,
        ) -> Result<O, Error> {
            self.world_with_host($($host)?).call_free(function, args)
        }

        /// Like [`call_free`](Self::call_free), but looks up the name and checks the types on each call.
        pub fn call_free_by_name(&mut self, $($host: $ty,)? name: &str, args: &[Value]) -> Result<Vec<Value>, Error> {
            self.world_with_host($($host)?).call_free_by_name(name, args)
        }

        /// Calls all that is bound to an object's dispatcher, in order. A fault in one binding does not stop the others, and
        /// the first is returned.
        pub fn fire<P: Pins>(&mut self, $($host: $ty,)? object: Object, dispatcher: &str, args: P) -> Result<(), Error> {
            self.world_with_host($($host)?).fire(object, dispatcher, &args)
        }

        /// Like [`fire`](Self::fire), for a host that learns the number of arguments only as it runs.
        pub fn fire_with_values(&mut self, $($host: $ty,)? object: Object, dispatcher: &str, args: &[Value]) -> Result<(), Error> {
            self.world_with_host($($host)?).fire_with_values(object, dispatcher, args)
        }

        /// Calls a delegate that a graph has given to the host. It fails with [`Error::Gone`] if the delegate is `None`, or its
        /// object is gone.
        pub fn call_delegate<P: Pins>(
            &mut self,
            $($host: $ty,)?
            delegate: $crate::marshal::Delegate<P>,
            args: P::Lent<'_>,
        ) -> Result<(), Error> {
            self.world_with_host($($host)?).call_delegate(delegate, args)
        }

        /// Returns a copy of an object's variable.
        #[inline]
        pub fn get<T: for<'a> Data<Lent<'a> = T>>(&self, object: Object, variable: impl VariableName<T>) -> Result<T, Error> {
            self.world_ref().get(object, variable)
        }

        /// Sets an object's variable. After an error, the variable is unchanged.
        #[inline]
        pub fn set<T: Data>(&mut self, object: Object, variable: impl VariableName<T>, value: T) -> Result<(), Error> {
            self.world_mut().set(object, variable, &value)
        }

        /// Replaces `values` with a copy of one variable of each object, in order. After an error it is empty.
        pub fn get_many<T: for<'a> Data<Lent<'a> = T>>(
            &self,
            objects: &mut $crate::marshal::ObjectList,
            variable: $crate::api::Variable<T>,
            values: &mut Vec<T>,
        ) -> Result<(), Error> {
            let WorldRef { program, state } = self.world_ref();
            values.clear();
            objects.read(program, state, variable.resolve(program)?, values)
        }

        /// Sets one variable of each object to the value at its position. If an object is gone or lacks the variable, nothing
        /// is set. If a value does not fit, those before it are.
        pub fn set_many<T: Data>(
            &mut self,
            objects: &mut $crate::marshal::ObjectList,
            variable: $crate::api::Variable<T>,
            values: &[T],
        ) -> Result<(), Error> {
            let WorldMut { program, state, .. } = self.world_mut();
            objects.write(program, state, variable.resolve(program)?, values)
        }

        /// Binds a closure to an object's dispatcher, after its other bindings. It gets the host's state and the arguments.
        pub fn bind<P: for<'a> Pins<Lent<'a> = P>>(
            &mut self,
            object: Object,
            dispatcher: &str,
            listener: impl FnMut(&mut H::State<'_>, P) + Send + 'static,
        ) -> Result<Binding, Error> {
            self.bind_listener(object, dispatcher, listener)
        }

        /// Removes a binding, if it is still there.
        pub fn unbind(&mut self, binding: Binding) -> Result<(), Error> {
            self.world_mut().unbind(binding)
        }

        /// Keeps a constructed object, and what its variables hold, from being collected. Each call needs its own
        /// [`unroot`](Self::unroot).
        pub fn root(&mut self, object: Object) -> Result<(), Error> {
            self.world_ref().class_of(object)?;
            *self.world_mut().state.roots.entry(object.handle).or_default() += 1;
            Ok(())
        }

        /// Undoes one [`root`](Self::root), if there was one.
        pub fn unroot(&mut self, object: Object) -> Result<(), Error> {
            self.world_ref().class_of(object)?;
            self.world_mut().state.unroot(object.handle);
            Ok(())
        }

        /// Asks for a garbage collection at the end of the frame that is running, or else of the next.
        pub fn request_collection(&mut self) {
            self.world_mut().state.collector.is_asked = true;
        }

        /// Whether the handle is of this world, and its object has not been destroyed or collected.
        pub fn is_alive(&self, object: Object) -> bool {
            let state = self.world_ref().state;
            state.own(object).is_ok_and(|handle| state.objects.get(handle).is_some())
        }

        /// The name of an object's class.
        pub fn class_of(&self, object: Object) -> Result<&str, Error> {
            let world = self.world_ref();
            let code = &world.program.code;
            Ok(&code.classes[code.written_class(world.class_of(object)?)].name)
        }

        /// An object's class.
        pub fn class(&self, object: Object) -> Result<$crate::schema::Class, Error> {
            let world = self.world_ref();
            Ok(world.program.class_handle(world.program.code.written_class(world.class_of(object)?)))
        }

        /// Whether an object is of a class or one of its subclasses, or implements an interface.
        pub fn is_a(&self, object: Object, class: impl $crate::api::ClassName) -> Result<bool, Error> {
            let world = self.world_ref();
            let base = $crate::api::classes::find_class(world.program, class)?;
            Ok(world.program.layout.is_a(world.class_of(object)?, base))
        }

        /// The live actors of a class or interface, subclasses included, in spawn order.
        pub fn actors(&self, class: impl $crate::api::ClassName) -> Result<Vec<Object>, Error> {
            let WorldRef { program, state } = self.world_ref();
            let actors = state.actors_of(program, $crate::api::classes::find_class(program, class)?);
            Ok(actors.into_iter().map(|handle| Object { world: state.id, handle }).collect())
        }

        /// The number of the latest frame to start.
        pub fn frame(&self) -> u64 {
            self.world_ref().state.clock.frame
        }

        /// The game time in seconds: the sum of the dilated lengths of all frames so far that were not paused.
        pub fn time(&self) -> f64 {
            self.world_ref().state.clock.time
        }
    };
}
pub(super) use requests;

impl<H: Host> Cx<'_, '_, H> {
    /// The object whose graph called the node. Returns `None` if the graph has no Self, or that has been destroyed.
    pub fn this(&self) -> Option<Object> {
        self.state.objects.get(self.this).map(|_| Object { world: self.state.id, handle: self.this })
    }

    requests!();
    time_requests!();
    text_requests!();
    wait_requests!();

    #[inline]
    fn world_ref(&self) -> WorldRef<'_> {
        WorldRef { program: self.program, state: self.state }
    }

    #[inline]
    fn world_mut(&mut self) -> WorldMut<'_> {
        self.world_with_host()
    }
}

//! Hooks: a host's closures that are told of each spawn and destruction.

use std::marker::PhantomData;

use super::classes::{ClassName, find_class};
use super::dispatchers;
use super::erase::{erase_hook, erase_listener};
use super::host::Host;
use super::members::{Binding, ClassScope, VariableName};
use super::node::Reply;
use super::world::World;
use crate::bytecode::ClassId;
use crate::error::Error;
use crate::marshal::{Data, Pins, read_variable, write_variable};
use crate::schema::Class;
use crate::world::{HookCall, Object};

/// The actor or component that a hook is told of. It is all of the world that a hook can reach.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// let mut world = bpvm_vm::World::new(&program);
/// world.on_spawn("Guard", |_state, guard| guard.set("Health", 80.0))?;
/// let guard = world.spawn(&mut (), "Guard")?;
/// assert_eq!(world.get::<f64>(guard, "Health")?, 80.0);
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
pub struct Subject<'a, H: Host = ()> {
    call: HookCall<'a>,
    host: PhantomData<fn(H) -> H>,
}

impl<'a, H: Host> Subject<'a, H> {
    fn new(call: HookCall<'a>) -> Self {
        Self { call, host: PhantomData }
    }

    /// Its handle.
    pub fn object(&self) -> Object {
        Object { world: self.call.state.id, handle: self.call.hooked.object }
    }

    /// Its own class, which may be a subclass of the hook's.
    pub fn class(&self) -> Class {
        self.call.hooked.class
    }

    /// The actor that it belongs to, if it is a component.
    pub fn owner(&self) -> Option<Object> {
        let handle = self.call.hooked.owner;
        (handle != 0).then_some(Object { world: self.call.state.id, handle })
    }

    /// Returns a copy of one of its variables. If a reload has dropped the object, this fails with [`Error::Gone`].
    pub fn get<T: for<'l> Data<Lent<'l> = T>>(&self, variable: impl VariableName<T>) -> Result<T, Error> {
        let program = self.call.program;
        read_variable(program, self.call.state, self.object(), |class| variable.find(ClassScope(program, class)))
    }

    /// Sets one of its variables.
    pub fn set<T: Data>(&mut self, variable: impl VariableName<T>, value: T) -> Result<(), Error> {
        let (program, object) = (self.call.program, self.object());
        write_variable(program, self.call.state, object, |class| variable.find(ClassScope(program, class)), &value)
    }

    /// Binds a closure to one of its dispatchers, as [`World::bind`] does.
    pub fn bind<P: for<'l> Pins<Lent<'l> = P>>(
        &mut self,
        dispatcher: &str,
        listener: impl FnMut(&mut H::State<'_>, P) + Send + 'static,
    ) -> Result<Binding, Error> {
        let object = self.object();
        dispatchers::bind::<P>(self.call.program, self.call.state, object, dispatcher, erase_listener::<H, P>(listener))
    }
}

impl<H: Host> std::fmt::Debug for Subject<'_, H> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Subject").field("object", &self.object()).field("class", &self.class()).finish()
    }
}

impl<H: Host> World<H> {
    /// Calls `hook` for each new actor or component of a class or interface, subclasses included, whoever spawns it. It runs
    /// once the spawn's variables are set, and before the components, the construction script and `BeginPlay`.
    ///
    /// It replaces any earlier spawn hook on the same class. It may return a `Result`: an `Err` goes to the output as a fault,
    /// and the spawn goes on. A reload or rollback keeps the hooks, and a restored world has none.
    pub fn on_spawn<R: Reply<Outputs = ()>>(
        &mut self,
        class: impl ClassName,
        mut hook: impl FnMut(&mut H::State<'_>, &mut Subject<'_, H>) -> R + Send + 'static,
    ) -> Result<(), Error> {
        let class = self.hookable(class)?;
        let hook = erase_hook::<H>(move |host, call| hook(host, &mut Subject::new(call)).into_outputs());
        self.state.hooks.on_spawn.set(&self.program.linked, class, hook);
        Ok(())
    }

    /// Like [`on_spawn`](Self::on_spawn), for each death. The hook runs after `EndPlay`, even if that faults, while the
    /// variables can still be read. For an object that a reload drops, it runs as the next frame starts.
    pub fn on_destroy<R: Reply<Outputs = ()>>(
        &mut self,
        class: impl ClassName,
        mut hook: impl FnMut(&mut H::State<'_>, &Subject<'_, H>) -> R + Send + 'static,
    ) -> Result<(), Error> {
        let class = self.hookable(class)?;
        let hook = erase_hook::<H>(move |host, call| hook(host, &Subject::new(call)).into_outputs());
        self.state.hooks.on_destroy.set(&self.program.linked, class, hook);
        Ok(())
    }

    fn hookable(&self, class: impl ClassName) -> Result<ClassId, Error> {
        let program = &self.program.linked;
        let id = find_class(program, class)?;
        let class = &program.code.classes[id];
        if !program.layout.classes[id].has_lifecycle && !class.is_interface {
            let name = &class.name;
            return Err(Error::Mismatch(format!(
                "cannot hook `{name}`: that takes an actor, a component or an interface"
            )));
        }
        Ok(id)
    }
}

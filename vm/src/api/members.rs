//! Typed handles to a program's events, functions and variables: their names and types are checked once for each program.

use std::marker::PhantomData;

use super::classes::{ClassName, find_class};
use super::host::Host;
use super::program::Program;
use crate::bytecode::{ClassId, Extern, FieldId, Role, Signature, TypeId};
use crate::engine::{FlatCallee, Linked, ResolvedMethod};
use crate::error::Error;
use crate::marshal::{Data, Description, PinTypes, Pins};
use crate::schema::{Name, ProgramId, Schema, Symbol};
use crate::world::{Object, plain_handle};

/// An event or function that takes `P` and gives `O`, from [`Program::event`] or [`Program::function`]. It stays good
/// across a reload, as long as the program has a member of its name and types.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// let tick = program.event::<f64>("Actor", "Tick")?;
/// let mut world = bpvm_vm::World::new(&program);
/// let actor = world.spawn(&mut (), "Actor")?;
/// world.call(&mut (), actor, tick, 0.5)?;
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
pub struct Method<P = (), O = ()> {
    /// Invariant: its tag is that of `P` and `O`, so only handles of those types share its cached answer.
    name: Symbol,
    /// The program that it came from, and what it means there. Calls in that program skip the cache, which saves a few loads.
    origin: ProgramId,
    in_origin: ResolvedMethod,
    pins: PhantomData<fn(P) -> O>,
}

plain_handle!(Method<P, O>: name);

impl<P: Pins, O: Pins> Method<P, O> {
    #[inline(always)]
    pub(super) fn resolve<'a>(&'a self, program: &'a Linked) -> Result<&'a ResolvedMethod, Error> {
        if self.origin == program.id {
            return Ok(&self.in_origin);
        }
        program.methods.get_or_resolve(self.name, |name| Self::look_up(program, name))
    }

    fn look_up(program: &Linked, name: &Name) -> Result<ResolvedMethod, Error> {
        let class = program.present_class(&name.class)?;
        let id = program.present_method(class, &name.member)?;
        check_signature::<P, O>(program, &name.member, &program.code.methods[id].signature)?;
        let widths = P::FLAT.0.zip(O::FLAT.0);
        let callee = widths.and_then(|(params, outputs)| FlatCallee::find(program, class, id, params, outputs));
        Ok(ResolvedMethod { id, callee })
    }
}

/// A variable of type `T`, from [`Program::variable`]. It stays good across a reload, as long as the program has a variable
/// of its name and type.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// let health = program.variable::<f64>("Guard", "Health")?;
/// let mut world = bpvm_vm::World::new(&program);
/// let guard = world.spawn(&mut (), "Guard")?;
/// world.set(guard, health, 80.0)?;
/// assert_eq!(world.get(guard, health)?, 80.0);
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
pub struct Variable<T> {
    name: Symbol,
    ty: PhantomData<fn(T) -> T>,
}

plain_handle!(Variable<T>: name);

/// A host's binding to a dispatcher, from [`World::bind`](crate::World::bind). Dropping it unbinds nothing.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// # let mut world = bpvm_vm::World::new(&program);
/// let guard = world.spawn(&mut (), "Guard")?;
/// let binding = world.bind(guard, "OnHurt", |_, damage: f64| println!("ouch: {damage}"))?;
/// world.unbind(binding)?;
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub(super) object: Object,
    /// Identifies the closure. It takes the place of the method in the bound delegate.
    pub(super) tag: u64,
}

/// A way to name a variable of type `T`: a `&str`, which is looked up each time, or a [`Variable`].
/// The trait is sealed.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// # let mut world = bpvm_vm::World::new(&program);
/// let guard = world.spawn(&mut (), "Guard")?;
/// let health: f64 = world.get(guard, "Health")?;
/// assert_eq!(health, 0.0);
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
pub trait VariableName<T> {
    #[doc(hidden)]
    fn find(self, within: ClassScope<'_>) -> Result<FieldId, Error>;
}

/// The class in which a variable's name is looked up. No other crate can name this type, which seals [`VariableName`].
pub struct ClassScope<'a>(pub(super) &'a Schema, pub(super) ClassId);

impl<T: Data> VariableName<T> for &str {
    fn find(self, ClassScope(program, class): ClassScope<'_>) -> Result<FieldId, Error> {
        let id = program.field_named(class, self, Role::Variable)?;
        check(program, self, "is", PinTypes::one::<T>(), &[program.code.fields[id].ty]).map(|()| id)
    }
}

impl<T: Data> VariableName<T> for Variable<T> {
    #[inline]
    fn find(self, ClassScope(program, _): ClassScope<'_>) -> Result<FieldId, Error> {
        self.resolve(program)
    }
}

impl<T: Data> Variable<T> {
    #[inline(always)]
    pub(super) fn resolve(self, program: &Schema) -> Result<FieldId, Error> {
        program.handles.variable_ids.get_or_resolve(self.name, |name| Self::look_up(program, name)).copied()
    }

    fn look_up(program: &Schema, name: &Name) -> Result<FieldId, Error> {
        let id = program.present_variable(program.present_class(&name.class)?, &name.member)?;
        check(program, &name.member, "is", PinTypes::one::<T>(), &[program.code.fields[id].ty]).map(|()| id)
    }
}

impl<H: Host> Program<H> {
    /// Looks up an event of a class or interface, or a function with no outputs, and checks that it takes `P`. A call through
    /// the result reaches a subclass's override.
    pub fn event<P: Pins>(&self, class: impl ClassName, name: &str) -> Result<Method<P>, Error> {
        self.function(class, name)
    }

    /// Looks up a function of a class or interface, and checks that it takes `P` and returns `O`. A `ref` or array parameter
    /// gets a copy, so the host does not see changes to it.
    pub fn function<P: Pins, O: Pins>(&self, class: impl ClassName, name: &str) -> Result<Method<P, O>, Error> {
        let program = &*self.linked;
        let class = find_class(program, class)?;
        let declared = &program.code.methods[program.method_named(class, name)?];
        let tag = type_tag(Method::<P, O>::look_up);
        let name = Symbol::intern(&program.code.classes[class].name, &declared.name, tag);
        let in_origin = Method::<P, O>::look_up(program, name.name())?;
        Ok(Method { name, origin: program.id, in_origin, pins: PhantomData })
    }

    /// Looks up a variable of a class, and checks that it is a `T`. The result also works on instances of subclasses.
    pub fn variable<T: Data>(&self, class: impl ClassName, name: &str) -> Result<Variable<T>, Error> {
        let program = &self.linked.schema;
        let class = find_class(program, class)?;
        let declared = &program.code.fields[program.field_named(class, name, Role::Variable)?];
        let name = Symbol::intern(&program.code.classes[class].name, &declared.name, type_tag(Variable::<T>::look_up));
        let variable = Variable { name, ty: PhantomData };
        variable.resolve(program).map(|_| variable)
    }
}

/// Stands for the Rust types that a handle's `look_up` checks, which may borrow and so have no `TypeId`. Two functions have one
/// address only if they are the same code, and then they give the same answers.
pub(super) fn type_tag<S, T>(look_up: fn(&S, &Name) -> Result<T, Error>) -> usize {
    look_up as usize
}

pub(super) fn check_signature<P: Pins, O: Pins>(program: &Schema, name: &str, of: &Signature) -> Result<(), Error> {
    check(program, name, "takes", P::describe(), &of.param_types())?;
    check(program, name, "gives", O::describe(), &of.output_types())
}

/// Checks that the host's Rust types fit the graph's. `name` and `verb` are only for the message.
pub(super) fn check(program: &Schema, name: &str, verb: &str, own: PinTypes, types: &[TypeId]) -> Result<(), Error> {
    let fits = |(own, &ty): (&Description, &TypeId)| own.fits(ty, &program.code);
    let all_fit = own.types.len() == types.len() && own.types.iter().zip(types).all(fits);
    if own.exits.is_empty() && (all_fit || own.is_dynamic()) {
        return Ok(());
    }
    let list = |names: Vec<String>| if names.len() == 1 { names.concat() } else { format!("({})", names.join(", ")) };
    let wanted = list(types.iter().map(|&ty| program.code.spell(ty)).collect());
    let given = list(own.types.iter().map(ToString::to_string).collect());
    let note = if wanted == given { ", whose fields or variants differ" } else { "" };
    Err(Error::Mismatch(format!("`{name}` {verb} `{wanted}`, not the host's `{given}`{note}")))
}

/// Like [`check`], for the outputs of a host node, exec outputs included.
pub(super) fn check_outputs(program: &Linked, node: &Extern, own: PinTypes) -> Result<(), Error> {
    // `Values` has any exit among its values.
    if node.exits != own.exits && !(own.is_dynamic() && own.exits.is_empty()) {
        let name = &node.name;
        let wanted = node.exits.join(", ");
        let given = own.exits.join(", ");
        return Err(Error::Mismatch(format!("`{name}` has the exits `({wanted})`, not the host's `({given})`")));
    }
    check(program, &node.name, "gives", PinTypes { exits: &[], ..own }, &node.signature.output_types())
}

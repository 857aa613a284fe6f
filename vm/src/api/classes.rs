//! The two ways in which a host names a class: by a string, or by a handle.

use super::host::Host;
use super::program::Program;
use crate::bytecode::ClassId;
use crate::error::Error;
use crate::schema::{Class, Schema};

/// A way to name a class: a string, which is looked up each time, or a [`Class`]. The trait is sealed.
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// # let mut world = bpvm_vm::World::new(&program);
/// let guard = world.spawn(&mut (), "Guard")?;
/// assert_eq!(world.actors(program.class("Guard")?)?, [guard]);
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` does not name a class", label = "expected a `&str` or a `Class`")]
pub trait ClassName {
    #[doc(hidden)]
    fn find_class(self, within: ProgramScope<'_>) -> Result<ClassId, Error>;
}

/// The program in which a class's name is looked up. No other crate can name this type, which seals [`ClassName`].
pub struct ProgramScope<'a>(&'a Schema);

impl<S: AsRef<str> + ?Sized> ClassName for &S {
    fn find_class(self, ProgramScope(program): ProgramScope<'_>) -> Result<ClassId, Error> {
        program.class_named(self.as_ref())
    }
}

impl ClassName for Class {
    #[inline]
    fn find_class(self, ProgramScope(program): ProgramScope<'_>) -> Result<ClassId, Error> {
        program.class_id(self)
    }
}

#[inline]
pub(super) fn find_class(program: &Schema, class: impl ClassName) -> Result<ClassId, Error> {
    class.find_class(ProgramScope(program))
}

impl<H: Host> Program<H> {
    /// Looks up a class or interface. Given a handle from another program, it returns the one with the class's present name.
    pub fn class(&self, class: impl ClassName) -> Result<Class, Error> {
        Ok(self.linked.class_handle(find_class(&self.linked, class)?))
    }
}

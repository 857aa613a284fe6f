//! Gives an editor what a program says of its declarations.

use super::host::Host;
use super::program::Program;
use crate::bytecode::Details;

impl<H: Host> Program<H> {
    /// The details of the declaration with exactly this name, such as `Guard` or `Guard.Health`, if it has any. A member that
    /// has none in that class has those of the nearest ancestor that gives it some.
    pub fn details(&self, name: &str) -> Option<&Details> {
        self.code().details_of(name).or_else(|| {
            let (class, member) = name.split_once('.')?;
            self.code().member_details(self.linked.class_named(class).ok()?, member)
        })
    }

    /// The details of every declaration that has any, in the order of their names.
    pub fn all_details(&self) -> &[Details] {
        &self.code().details
    }
}

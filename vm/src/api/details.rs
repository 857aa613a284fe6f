//! Gives an editor what a program says of its declarations.

use super::host::Host;
use super::program::Program;
use crate::bytecode::Details;

impl<H: Host> Program<H> {
    /// The details of the declaration with exactly this name, such as `Guard` or `Guard.Health`, if it has any. A member that
    /// has none in that class has those of the nearest ancestor that gives it some.
    pub fn details(&self, name: &str) -> Option<&Details> {
        let code = self.code();
        let find = |name: &str| {
            let position = code.details.binary_search_by(|details| details.name.as_str().cmp(name));
            code.details.get(position.ok()?)
        };
        find(name).or_else(|| {
            let (class, member) = name.split_once('.')?;
            let mut ancestry = code.ancestry(self.linked.class_named(class).ok()?);
            ancestry.find_map(|class| find(&format!("{}.{member}", code.classes[class].name)))
        })
    }

    /// The details of every declaration that has any, in the order of their names.
    pub fn all_details(&self) -> &[Details] {
        &self.code().details
    }
}

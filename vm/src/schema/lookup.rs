//! Answers a host's questions about a program by name, with the errors that the host sees.

use super::names::{Names, pick};
use super::program::Schema;
use crate::bytecode::{ClassId, FieldId, FunctionId, MethodId, MethodKind, Role};
use crate::error::Error;
use crate::spelling::folded;

impl Schema {
    pub fn class_named(&self, name: &str) -> Result<ClassId, Error> {
        let candidates = self.names().classes.get(&folded(name)).map_or(&[][..], Vec::as_slice);
        // The last match wins, because a blueprint hides a host's class of the same name, and comes after it.
        let exact = candidates.iter().rfind(|&&class| self.code.classes[class].name == name);
        exact.or(candidates.last()).copied().ok_or_else(|| Error::Unknown(format!("there is no class `{name}`")))
    }

    pub fn method_named(&self, class: ClassId, name: &str) -> Result<MethodId, Error> {
        let found = pick(&self.names().methods, name, |id| {
            let method = &self.code.methods[id];
            self.layout.is_a(class, method.owner).then_some(&method.name)
        });
        found.ok_or_else(|| self.no_such_member(class, "event or function", name))
    }

    /// Finds one of a file's own functions. It has no class, and so takes no Self.
    pub fn free_function_named(&self, name: &str) -> Result<FunctionId, Error> {
        let found = pick(&self.names().free_functions, name, |id| Some(&self.code.functions[id].name));
        found.ok_or_else(|| Error::Unknown(format!("there is no free function `{name}`")))
    }

    /// What a delegate to a method names: its adapter if it has one, and otherwise itself.
    pub fn adapted(&self, method: MethodId) -> MethodId {
        let methods = &self.code.methods;
        let mut namesakes = self.names().methods.get(&folded(&methods[method].name)).into_iter().flatten().copied();
        namesakes.find(|&other| methods[other].kind == MethodKind::Adapter(method)).unwrap_or(method)
    }

    /// Finds a variable or a dispatcher, as `role` says.
    pub fn field_named(&self, class: ClassId, name: &str, role: Role) -> Result<FieldId, Error> {
        let found = pick(&self.names().fields, name, |id| {
            let field = &self.code.fields[id];
            let fits = field.role == role && self.layout.descends(class, field.class);
            fits.then_some(&field.name)
        });
        found.ok_or_else(|| {
            self.no_such_member(class, if role == Role::Dispatcher { "dispatcher" } else { "variable" }, name)
        })
    }

    /// Fails unless `class` is `base`, descends from it or implements it.
    #[inline]
    pub fn require(&self, class: ClassId, base: ClassId) -> Result<(), Error> {
        if self.layout.is_a(class, base) { Ok(()) } else { Err(self.class_mismatch(class, base)) }
    }

    #[cold]
    fn class_mismatch(&self, class: ClassId, base: ClassId) -> Error {
        let name = |class| &self.code.classes[class].name;
        Error::Mismatch(format!("the object's class is `{}`, which is no `{}`", name(class), name(base)))
    }

    fn names(&self) -> &Names {
        self.names.get_or_init(|| Names::of(&self.code))
    }

    fn no_such_member(&self, class: ClassId, what: &str, name: &str) -> Error {
        Error::Unknown(format!("`{}` has no {what} `{name}`", self.code.classes[class].name))
    }
}

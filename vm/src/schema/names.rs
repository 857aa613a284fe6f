//! Finds classes, methods and fields by the names that a host gives: exactly, or else as loosely as graphs do.

use foldhash::HashMap;

use super::Schema;
use crate::bytecode::{ClassId, Code, FieldId, MethodId, MethodKind, Role};
use crate::error::Error;
use crate::spelling::loosely;

/// Everything, by its loose name.
pub struct Names {
    classes: HashMap<String, Vec<ClassId>>,
    methods: HashMap<String, Vec<MethodId>>,
    fields: HashMap<String, Vec<FieldId>>,
}

impl Names {
    fn of(code: &Code) -> Self {
        fn index<'a, I>(items: impl Iterator<Item = (I, &'a String)>) -> HashMap<String, Vec<I>> {
            let mut index: HashMap<String, Vec<I>> = HashMap::default();
            items.for_each(|(id, name)| index.entry(loosely(name).collect()).or_default().push(id));
            index
        }
        let methods =
            |hidden| code.methods.iter().filter(move |(_, method)| (method.kind != MethodKind::Declared) == hidden);
        Self {
            classes: index(code.classes.iter().map(|(id, class)| (id, &class.name))),
            // An adapter has the name of what it adapts, which must be found first.
            methods: index(methods(false).chain(methods(true)).map(|(id, method)| (id, &method.name))),
            fields: index(code.fields.iter().map(|(id, field)| (id, &field.name))),
        }
    }
}

/// Of those that `describe` accepts and gives the name of, the one spelled exactly so, or else the first.
fn pick<'a, I: Copy>(
    index: &HashMap<String, Vec<I>>,
    name: &str,
    describe: impl Fn(I) -> Option<&'a String>,
) -> Option<I> {
    let candidates = || {
        index.get(&loosely(name).collect::<String>()).into_iter().flatten().filter_map(|&id| Some((id, describe(id)?)))
    };
    candidates().find(|&(_, own)| own == name).or_else(|| candidates().next()).map(|(id, _)| id)
}

impl Schema {
    pub fn class_named(&self, name: &str) -> Result<ClassId, Error> {
        // A blueprint hides a host's class of its name, and comes after it.
        let exact = self.names().classes.get(&loosely(name).collect::<String>()).and_then(|classes| {
            classes.iter().rfind(|&&class| self.code.classes[class].name == name).or(classes.last())
        });
        exact.copied().ok_or_else(|| Error::Unknown(format!("there is no class `{name}`")))
    }

    pub fn method_named(&self, class: ClassId, name: &str) -> Result<MethodId, Error> {
        let found = pick(&self.names().methods, name, |id| {
            Some(&self.code.methods[id])
                .filter(|method| self.layout.is_a(class, method.owner))
                .map(|method| &method.name)
        });
        found.ok_or_else(|| self.lacks(class, "event or function", name))
    }

    /// A variable or a dispatcher.
    pub fn field_named(&self, class: ClassId, name: &str, role: Role) -> Result<FieldId, Error> {
        let found = pick(&self.names().fields, name, |id| {
            Some(&self.code.fields[id])
                .filter(|field| field.role == role && self.layout.descends(class, field.class))
                .map(|field| &field.name)
        });
        found.ok_or_else(|| self.lacks(class, if role == Role::Dispatcher { "dispatcher" } else { "variable" }, name))
    }

    /// That a class is, or inherits from or implements, another.
    #[inline]
    pub fn require(&self, class: ClassId, base: ClassId) -> Result<(), Error> {
        if self.layout.is_a(class, base) { Ok(()) } else { Err(self.is_not(class, base)) }
    }

    #[cold]
    fn is_not(&self, class: ClassId, base: ClassId) -> Error {
        let name = |class| &self.code.classes[class].name;
        Error::Mismatch(format!("the object's class is `{}`, which is no `{}`", name(class), name(base)))
    }

    fn names(&self) -> &Names {
        self.names.get_or_init(|| Names::of(&self.code))
    }

    fn lacks(&self, class: ClassId, what: &str, name: &str) -> Error {
        Error::Unknown(format!("`{}` has no {what} `{name}`", self.code.classes[class].name))
    }
}

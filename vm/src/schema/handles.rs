//! Translates between a program's ids and the names in a host's handles. A name that the program lacks is looked for among
//! the former names that its graphs declare with `was`.
#![forbid(unsafe_code)]

use std::sync::OnceLock;

use super::class::Class;
use super::program::Schema;
use super::symbol::{Name, Symbol, SymbolCache};
use crate::bytecode::{ClassId, Code, FieldId, FunctionId, MethodId, MethodKind, Renamed, Role, Table};
use crate::error::Error;

/// The translations that a program has made so far.
pub struct Handles {
    classes: Table<ClassId, OnceLock<Class>>,
    methods: Table<MethodId, OnceLock<Symbol>>,
    class_ids: SymbolCache<ClassId>,
    method_ids: SymbolCache<MethodId>,
    pub variable_ids: SymbolCache<FieldId>,
    pub function_ids: SymbolCache<FunctionId>,
}

impl Handles {
    pub(super) fn new(code: &Code) -> Self {
        Self {
            classes: code.classes.ids().map(|_| OnceLock::new()).collect(),
            methods: code.methods.ids().map(|_| OnceLock::new()).collect(),
            class_ids: SymbolCache::default(),
            method_ids: SymbolCache::default(),
            variable_ids: SymbolCache::default(),
            function_ids: SymbolCache::default(),
        }
    }
}

impl Schema {
    #[inline]
    pub fn class_handle(&self, id: ClassId) -> Class {
        *self.handles.classes[id].get_or_init(|| Class::named(&self.code.classes[id].name))
    }

    #[inline]
    pub fn class_id(&self, class: Class) -> Result<ClassId, Error> {
        self.handles.class_ids.get_or_resolve(class.0, |name| self.present_class(&name.class)).copied()
    }

    /// The name of a method, with the class that declares it. An adapter has that of the method which it adapts.
    pub fn method_symbol(&self, id: MethodId) -> Symbol {
        *self.handles.methods[id].get_or_init(|| {
            let methods = &self.code.methods;
            let method = &methods[if let MethodKind::Adapter(adapted) = methods[id].kind { adapted } else { id }];
            Symbol::intern(&self.code.classes[method.owner].name, &method.name, 0)
        })
    }

    /// The inverse of [`Schema::method_symbol`], for an instance of `class`. An edit may have moved the method to another of
    /// that one's ancestors.
    pub fn method_id(&self, symbol: Symbol, class: ClassId) -> Result<MethodId, Error> {
        let resolve = |name: &Name| self.present_method(self.present_class(&name.class)?, &name.member);
        match self.handles.method_ids.get_or_resolve(symbol, resolve) {
            Ok(&id) if self.layout.is_a(class, self.code.methods[id].owner) => Ok(id),
            _ => self.present_method(class, &symbol.name().member),
        }
    }

    pub fn present_class(&self, name: &str) -> Result<ClassId, Error> {
        self.class_named(name).or_else(|error| {
            let mut renames = self.code.renames.iter();
            let rename = renames.find(|rename| rename.what == Renamed::Class && rename.old == name);
            rename.map(|rename| rename.class).ok_or(error)
        })
    }

    pub fn present_method(&self, class: ClassId, name: &str) -> Result<MethodId, Error> {
        self.method_named(class, name)
            .or_else(|error| self.method_named(class, self.new_name(class, Renamed::Method, name).ok_or(error)?))
    }

    pub fn present_variable(&self, class: ClassId, name: &str) -> Result<FieldId, Error> {
        let find = |name| self.field_named(class, name, Role::Variable);
        find(name).or_else(|error| find(self.new_name(class, Renamed::Field, name).ok_or(error)?))
    }

    fn new_name(&self, class: ClassId, what: Renamed, old: &str) -> Option<&str> {
        let mut renames = self.code.renames.iter().filter(|rename| rename.what == what && rename.old == old);
        renames.find(|rename| self.layout.is_a(class, rename.class)).map(|rename| &*rename.new)
    }
}

//! Generates small helper functions for what Unreal can do in one node and bpvm cannot.

use std::rc::Rc;

use super::translator::GraphTranslator;
use crate::declare::{Body, Param, Routine, keyed};
use crate::draft::{Expr, Item, Notation, Typed};
use crate::naming::identifier;
use crate::types::Ty;

impl GraphTranslator<'_, '_> {
    /// Returns the helper with this signature, renamed if its name is taken. If it is new, `build` adds its items and
    /// returns the index of the first.
    pub(super) fn helper(&mut self, signature: Routine, build: impl FnOnce(&mut Self) -> usize) -> Rc<Routine> {
        let types: Vec<&Ty> = signature.inputs.values().chain(signature.results()).map(|param| &param.ty).collect();
        let key = format!("{} {types:?}", signature.name);
        if let Some(known) = self.program.helpers.get(&key).and_then(|body| body.routine.clone()) {
            return known;
        }
        let name = self.program.claim_shared("Object", "", &signature.name);
        let routine = Rc::new(Routine { name, ..signature });
        let outer = std::mem::replace(&mut self.items, vec![Item::new("Entry", Notation::Start)]);
        let first = build(self);
        self.link_items(0, "Then", first);
        let items = std::mem::replace(&mut self.items, outer);
        self.program.helpers.insert(key, Body { routine: Some(routine.clone()), items, ..Body::default() });
        routine
    }

    pub(super) fn add_return(&mut self, value: Expr) -> usize {
        self.add(Item::impure("Return").with("ReturnValue", value))
    }

    /// An expression that gives `object` if it is a `class`, and otherwise `None`.
    pub(super) fn downcast(&mut self, object: Expr, class: &str) -> Expr {
        let name = self.program.schema.class(class);
        let is_interface = self.program.schema.classes.is_interface(class);
        let result = Ty::object(if is_interface { "Object" } else { class });
        let signature = Routine::pure([Param::new("Object", Ty::object("Object"))], result);
        let routine = self.helper(Routine { name: format!("As{name}"), ..signature }, |this| {
            let cast =
                this.add(Item::impure(format!("Cast {name}")).with("Object", Expr::atom("Object")).named("cast"));
            let done = this.add_return(Expr::output(cast, "Result"));
            this.link_items(cast, "Then", done);
            cast
        });
        self.invoke(&routine, vec![object]).expr
    }

    /// Like [`Self::downcast`], for a class value. No node narrows a class's type, so the helper compares it with each
    /// known descendant of `class`.
    pub(super) fn downcast_class(&mut self, value: Expr, class: &str) -> Expr {
        let schema = &self.program.schema;
        let ty = Ty::Class(class.into());
        let name = format!("As{}Class", schema.class(class));
        let signature = Routine::pure([Param::new("Candidate", Ty::Class("Object".into()))], ty.clone());
        let routine = self.helper(Routine { name, ..signature }, |this| {
            let schema = &this.program.schema;
            let classes = this.program.schema.classes;
            let family: Vec<_> =
                classes.subtree(class).map(|each| Expr::Atom(format!("Class({})", schema.class(each)))).collect();
            let found = family.into_iter().fold(Expr::none(), |others, each| {
                let is_it = this.binary("Equal", Expr::atom("Candidate"), each.clone());
                this.select(is_it, each, others)
            });
            this.add_return(found)
        });
        self.invoke(&routine, vec![value]).expr
    }

    /// A call that gives the default of a type that has no literal.
    pub(super) fn empty(&mut self, ty: &Ty) -> Expr {
        let name = identifier(&format!("Empty {}", self.program.schema.spell(ty)));
        let routine =
            self.helper(Routine { name, ..Routine::pure([], ty.clone()) }, |this| this.add_return(Expr::Unset));
        self.invoke(&routine, Vec::new()).expr
    }

    /// Copies a value that is assignable to `ty`, so that the result has exactly that type.
    pub(super) fn retyped(&mut self, value: Expr, ty: &Ty) -> Expr {
        if let Ty::Object(class) = ty {
            return self.downcast(value, class);
        }
        let name = identifier(&format!("As {}", self.program.schema.spell(ty)));
        let signature = Routine { name, ..Routine::pure([Param::new("Value", ty.clone())], ty.clone()) };
        let routine = self.helper(signature, |this| this.add_return(Expr::atom("Value")));
        self.invoke(&routine, vec![value]).expr
    }

    /// Translates a node that is impure in Unreal and pure here. Its output `values` pass through an impure identity
    /// function, so they are evaluated once, when the chain reaches the node.
    pub(super) fn store(&mut self, values: Vec<(usize, Typed)>, stem: &str) {
        let param = |at: usize| {
            Param::new(if at == 0 { "Value".to_owned() } else { format!("Value{}", at + 1) }, values[at].1.ty.clone())
        };
        let params: Vec<Param> = (0..values.len()).map(param).collect();
        let inputs = keyed(params.clone());
        let outputs = keyed(params.clone());
        let routine =
            self.helper(Routine { name: "Store".to_owned(), inputs, outputs, ..Routine::default() }, |this| {
                let inputs = params.iter().map(|param| (param.name.clone(), Expr::atom(&param.name))).collect();
                this.add(Item { inputs, ..Item::impure("Return") })
            });
        let item = self.add_step(routine.item(routine.name.clone(), Notation::Impure).named(stem));
        for ((pin, value), param) in values.into_iter().zip(params) {
            self.set_output(pin, Expr::output(item, &param.name).typed(param.ty));
            self.items[item].inputs.push((param.name, value.expr));
        }
    }
}

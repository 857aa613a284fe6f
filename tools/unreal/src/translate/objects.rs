//! Casts, and the nodes that make objects.

use super::values::keyed;
use super::{Done, Translator};
use crate::declare::{Param, Routine, Storage, params};
use crate::draft::{Expr, Form, Item, Typed};
use crate::types::Ty;
use crate::unreal::{Pin, class_name};

/// The inputs of a spawn that mean something only to the engine. The others are variables.
const PLACING_PINS: [&str; 7] = [
    "SpawnTransform",
    "CollisionHandlingOverride",
    "bNoCollisionFail",
    "TransformScaleMethod",
    "Owner",
    "Instigator",
    "Outer",
];

impl<'t> Translator<'_, 't> {
    pub(super) fn cast(&mut self) -> Done {
        let (node, (class, result)) = (self.node(), self.cast_result()?);
        let object = self.read("Object", &Ty::object("Object"))?;
        let ty = Ty::object(if self.program.schema.classes.is_interface(class) { "Object" } else { class });
        let cast = if node.is_pure() {
            self.downcast(object, class)
        } else {
            let item =
                self.add(Item::impure(format!("Cast {}", self.program.schema.class(class))).with("Object", object));
            self.begin(item);
            self.leave(item, "Then", node.output("then")?);
            self.leave(item, "CastFailed", node.output("CastFailed")?);
            Expr::output(item, "Result")
        };
        self.give_cast(result, cast.typed(ty));
        Some(())
    }

    pub(super) fn class_cast(&mut self) -> Done {
        let (node, (class, result)) = (self.node(), self.cast_result()?);
        let value = self.input(node.inputs().next()?.0);
        let value = self.fit(value, &Ty::Class("Object".into()));
        let class = if self.program.schema.classes.is_interface(class) { "Object" } else { class };
        let mut cast = self.downcast_class(value, class).typed(Ty::Class(class.into()));
        if !node.is_pure() {
            self.store(vec![(result, cast)], "cast");
            let (store, _, _) = self.pins.exits.pop()?;
            cast = self.pins.values.pop()?.1;
            let is_valid = self.binary("NotEqual", cast.expr.clone(), Expr::none());
            let test = self.add(self.standard_item("Branch", vec![is_valid]));
            self.chain(store, "Then", test);
            self.leave(test, "True", node.output("then")?);
            self.leave(test, "False", node.output("CastFailed")?);
        }
        self.give_cast(result, cast);
        Some(())
    }

    /// The class that a cast is to, and the pin that gives the result.
    fn cast_result(&self) -> Option<(&'t str, usize)> {
        let (pin, own) = self.node().outputs().find(|(_, pin)| pin.ty.class().is_some())?;
        let class = Some(class_name(self.node().object.text("TargetType"))).filter(|class| !class.is_empty());
        Some((class.or(own.ty.class())?, pin))
    }

    fn give_cast(&mut self, pin: usize, cast: Typed) {
        if let Some(success) = self.node().output("bSuccess").filter(|&pin| self.node().is_linked(pin)) {
            let is_valid = self.binary("NotEqual", cast.expr.clone(), Expr::none());
            self.give(success, is_valid.typed(Ty::Bool));
        }
        self.give(pin, cast);
    }

    pub(super) fn spawn(&mut self) -> Done {
        let (node, classes) = (self.node(), self.program.schema.classes);
        let (result, picked) = (node.output("ReturnValue")?, node.input("Class")?);
        let class = self.pin(result).ty.class()?;
        let keyword = if classes.inherits(class, "Actor") { "Spawn" } else { "Construct" };
        if keyword == "Spawn" && node.class == "GenericCreateObject" {
            self.differs("an actor cannot be made here without starting to play, so that is left to the host");
            return None;
        }
        let name = self.program.schema.class(class);
        let mut item = Item::impure(format!("{keyword} {name}"));
        let value = self.input(picked);
        if value.expr != Expr::Atom(format!("Class({name})")) {
            item = item.with("Class", self.fit(value, &Ty::Class(class.into())));
        }
        let is_placing = |pin: &Pin| PLACING_PINS.contains(&&*pin.name);
        let has_variables = classes.is_ours(class) || classes.is_extern(class);
        for (pin, own) in node.inputs().filter(|&(pin, own)| pin != picked && !is_placing(own) && has_variables) {
            let storage = if classes.is_ours(class) { Storage::Unsure } else { Storage::Stored };
            let variable = self.program.variable(class, &own.name);
            let variable = variable.unwrap_or_else(|| {
                self.program.add_variable(class, &own.name, Param::new(&own.name, own.ty.clone()), storage).clone()
            });
            if !matches!(variable.storage, Storage::Property { .. }) {
                let value = self.input(pin);
                item = item.with(&variable.param.name, self.fit(value, &variable.param.ty));
            }
        }
        let item = self.add(item);
        self.begin(item);
        let made = Expr::output(item, "ReturnValue");
        let placing: Vec<_> = node.inputs().filter(|(_, pin)| is_placing(pin)).collect();
        placing.iter().for_each(|&(pin, _)| self.ignore(pin));
        let is_placed = |pin: &Pin| pin.is_fed() && pin.name != "Outer";
        let last = if placing.iter().any(|(_, pin)| is_placed(pin)) { self.place_actor(item, &placing) } else { item };
        self.go_on(last);
        self.give(result, made.typed(Ty::object(class)));
        Some(())
    }

    /// Tells the host where a new actor goes, and whose it is.
    fn place_actor(&mut self, spawn: usize, pins: &[(usize, &Pin)]) -> usize {
        let mut inputs = keyed([Param::new("Actor", Ty::object("Object"))]);
        inputs.extend(params(pins.iter().copied(), &["Actor"]));
        let help = "Gives a new actor the place and owner that Unreal's SpawnActor would.".to_owned();
        let routine =
            self.program.require("", Routine { name: "PlaceActor".to_owned(), inputs, help, ..Routine::default() });
        self.differs(format!("the host is told where the actor goes by `{}`, after its `BeginPlay`", routine.name));
        let mut item = self.place_call(&routine, routine.name.clone(), None);
        item.inputs.insert(0, ("Actor".to_owned(), Expr::output(spawn, "ReturnValue")));
        let item = self.add(Item { form: Form::Impure, ..item });
        self.chain(spawn, "Then", item);
        item
    }
}

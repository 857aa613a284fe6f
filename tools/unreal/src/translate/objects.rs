//! Casts, and the nodes that make objects.

use super::translator::{GraphTranslator, Translated};
use crate::declare::{Param, Routine, Storage, keyed, params};
use crate::draft::{Expr, Item, Notation, Typed};
use crate::t3d::{Pin, class_name};
use crate::types::Ty;

/// The inputs of a spawn node that only the engine understands. Its other inputs set variables of the new object.
const PLACING_PINS: [&str; 7] = [
    "SpawnTransform",
    "CollisionHandlingOverride",
    "bNoCollisionFail",
    "TransformScaleMethod",
    "Owner",
    "Instigator",
    "Outer",
];

impl<'t> GraphTranslator<'_, 't> {
    pub(super) fn cast(&mut self) -> Translated {
        let node = self.node();
        let (class, result) = self.cast_result()?;
        let object = self.read("Object", &Ty::object("Object"))?;
        let ty = Ty::object(if self.program.schema.classes.is_interface(class) { "Object" } else { class });
        let cast = if node.is_pure() {
            self.downcast(object, class)
        } else {
            let item =
                self.add(Item::impure(format!("Cast {}", self.program.schema.class(class))).with("Object", object));
            self.map_first_exec_input(item);
            self.map_exec_output(item, "Then", node.output("then")?);
            self.map_exec_output(item, "CastFailed", node.output("CastFailed")?);
            Expr::output(item, "Result")
        };
        self.set_cast_outputs(result, cast.typed(ty));
        Some(())
    }

    pub(super) fn class_cast(&mut self) -> Translated {
        let node = self.node();
        let (class, result) = self.cast_result()?;
        let value = self.input(node.inputs().next()?.0);
        let value = self.coerce(value, &Ty::Class("Object".into()));
        let class = if self.program.schema.classes.is_interface(class) { "Object" } else { class };
        let mut cast = self.downcast_class(value, class).typed(Ty::Class(class.into()));
        if !node.is_pure() {
            self.store(vec![(result, cast)], "cast");
            // Take back the exec output and the value that `store` mapped, to put a test after it.
            let (store, _, _) = self.pins.exits.pop()?;
            cast = self.pins.values.pop()?.1;
            let is_valid = self.binary("NotEqual", cast.expr.clone(), Expr::none());
            let test = self.add(self.standard_item("Branch", vec![is_valid]));
            self.link_items(store, "Then", test);
            self.map_exec_output(test, "True", node.output("then")?);
            self.map_exec_output(test, "False", node.output("CastFailed")?);
        }
        self.set_cast_outputs(result, cast);
        Some(())
    }

    /// The class that a cast is to, and the pin that gives the result.
    fn cast_result(&self) -> Option<(&'t str, usize)> {
        let (pin, pin_info) = self.node().outputs().find(|(_, pin)| pin.ty.class().is_some())?;
        let class = Some(class_name(self.node().object.text("TargetType"))).filter(|class| !class.is_empty());
        Some((class.or(pin_info.ty.class())?, pin))
    }

    fn set_cast_outputs(&mut self, pin: usize, cast: Typed) {
        if let Some(success) = self.node().output("bSuccess").filter(|&pin| self.node().is_linked(pin)) {
            let is_valid = self.binary("NotEqual", cast.expr.clone(), Expr::none());
            self.set_output(success, is_valid.typed(Ty::Bool));
        }
        self.set_output(pin, cast);
    }

    pub(super) fn spawn(&mut self) -> Translated {
        let node = self.node();
        let classes = self.program.schema.classes;
        let result = node.output("ReturnValue")?;
        let picked = node.input("Class")?;
        let class = self.pin(result).ty.class()?;
        let keyword = if classes.inherits(class, "Actor") { "Spawn" } else { "Construct" };
        if keyword == "Spawn" && node.class == "GenericCreateObject" {
            self.note_difference("an actor cannot be made here without starting to play, so that is left to the host");
            return None;
        }
        let name = self.program.schema.class(class);
        let mut item = Item::impure(format!("{keyword} {name}"));
        let value = self.input(picked);
        if value.expr != Expr::Atom(format!("Class({name})")) {
            item = item.with("Class", self.coerce(value, &Ty::Class(class.into())));
        }
        let is_placing = |pin: &Pin| PLACING_PINS.contains(&&*pin.name);
        let has_variables = classes.is_blueprint(class) || classes.is_extern(class);
        for (pin, pin_info) in
            node.inputs().filter(|&(pin, pin_info)| pin != picked && !is_placing(pin_info) && has_variables)
        {
            let storage = if classes.is_blueprint(class) { Storage::UnknownDefault } else { Storage::Stored };
            let variable = self.program.variable(class, &pin_info.name);
            let variable = variable.unwrap_or_else(|| {
                self.program
                    .add_variable(class, &pin_info.name, Param::new(&pin_info.name, pin_info.ty.clone()), storage)
                    .clone()
            });
            if !matches!(variable.storage, Storage::Property { .. }) {
                let value = self.input(pin);
                item = item.with(&variable.param.name, self.coerce(value, &variable.param.ty));
            }
        }
        let item = self.add(item);
        self.map_first_exec_input(item);
        let made = Expr::output(item, "ReturnValue");
        let placing: Vec<_> = node.inputs().filter(|(_, pin)| is_placing(pin)).collect();
        for &(pin, _) in placing.iter() {
            self.ignore(pin);
        }
        let is_placed = |pin: &Pin| pin.is_wired_or_split() && pin.name != "Outer";
        let last = if placing.iter().any(|(_, pin)| is_placed(pin)) { self.place_actor(item, &placing) } else { item };
        self.map_first_exec_output(last);
        self.set_output(result, made.typed(Ty::object(class)));
        Some(())
    }

    /// Calls the extern that tells the host a new actor's transform and owner. Returns the call's index.
    fn place_actor(&mut self, spawn: usize, pins: &[(usize, &Pin)]) -> usize {
        let mut inputs = keyed([Param::new("Actor", Ty::object("Object"))]);
        inputs.extend(params(pins.iter().copied(), &["Actor"]));
        let help = "Gives a new actor the place and owner that Unreal's SpawnActor would.".to_owned();
        let routine =
            self.program.require("", Routine { name: "PlaceActor".to_owned(), inputs, help, ..Routine::default() });
        self.note_difference(format!(
            "the host is told where the actor goes by `{}`, after its `BeginPlay`",
            routine.name
        ));
        let mut item = self.call_item(&routine, routine.name.clone(), None);
        item.inputs.insert(0, ("Actor".to_owned(), Expr::output(spawn, "ReturnValue")));
        let item = self.add(Item { notation: Notation::Impure, ..item });
        self.link_items(spawn, "Then", item);
        item
    }
}

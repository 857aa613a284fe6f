//! Casts, and the nodes that make objects.

use super::translator::{GraphTranslator, Translated};
use crate::declare::{Param, Storage};
use crate::draft::{Expr, Item, Typed};
use crate::t3d::{COMPONENT, class_name};
use crate::types::Ty;

/// The inputs of a node that makes an object which only matter to the engine, and are dropped without a note.
const ENGINE_PINS: [&str; 8] = [
    "CollisionHandlingOverride",
    "bNoCollisionFail",
    "TransformScaleMethod",
    "Outer",
    "TemplateName",
    "ComponentTemplateContext",
    "bManualAttachment",
    "bDeferredFinish",
];

/// The inputs that are no variables, and have no effect here. The report names those that are wired.
const LOST_PINS: [&str; 2] = ["Instigator", "RelativeTransform"];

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

    /// Translates a node that makes an actor, a component or another object.
    pub(super) fn spawn(&mut self) -> Translated {
        let node = self.node();
        let classes = self.program.schema.classes;
        let result = node.output("ReturnValue")?;
        let class = self.pin(result).ty.class()?;
        let keyword = match node.class {
            "SpawnActorFromClass" if classes.inherits(class, "Actor") => "Spawn",
            "AddComponent" | "AddComponentByClass" if classes.inherits(class, COMPONENT) => "AddComponent",
            _ if classes.inherits(class, "Actor") || classes.inherits(class, COMPONENT) => {
                self.note_difference("it cannot be made here without starting to play, so that is left to the host");
                return None;
            }
            _ => "Construct",
        };
        let name = self.program.schema.class(class);
        let mut item = Item::impure(format!("{keyword} {name}"));
        let picked = if node.class == "AddComponent" { None } else { Some(node.input("Class")?) };
        match picked.map(|pin| self.input(pin)) {
            Some(value) if value.expr == Expr::Atom(format!("Class({name})")) => {}
            Some(value) => item = item.with("Class", self.coerce(value, &Ty::Class(class.into()))),
            None => self.note_unknown("the component's settings in the Details panel are not imported".to_owned()),
        }
        if keyword == "AddComponent" {
            let owner = self.target("Actor", false).expr;
            if owner != Expr::this() {
                item = item.with("Target", owner);
            }
        }
        for (pin, _) in node.inputs().filter(|&(pin, _)| Some(pin) != picked) {
            item.inputs.extend(self.spawn_input(pin, class, keyword == "Spawn"));
        }
        let item = self.add_step(item);
        self.set_output(result, Expr::output(item, "ReturnValue").typed(Ty::object(class)));
        Some(())
    }

    /// The name and value of the input that stands for `pin`, on an item that makes a `class`.
    fn spawn_input(&mut self, pin: usize, class: &str, is_actor: bool) -> Option<(String, Expr)> {
        let pin_info = self.pin(pin);
        let name = pin_info.name.as_str();
        let classes = self.program.schema.classes;
        let is_idle = !pin_info.is_wired_or_split();
        let param = match name {
            _ if ENGINE_PINS.contains(&name) || is_idle && LOST_PINS.contains(&name) => {
                self.ignore(pin);
                return None;
            }
            _ if LOST_PINS.contains(&name) => return None,
            "SpawnTransform" | "Owner" if is_actor && !pin_info.is_set() => return None,
            "SpawnTransform" if is_actor => Param::new(name, Ty::structure("Transform")),
            "Owner" if is_actor => Param::new(name, Ty::object("Actor")),
            _ if !classes.is_blueprint(class) && !classes.is_extern(class) => return None,
            _ => {
                let storage = if classes.is_blueprint(class) { Storage::UnknownDefault } else { Storage::Stored };
                let variable = self.program.variable_or_standard(class, name).unwrap_or_else(|| {
                    self.program.add_variable(class, name, Param::new(name, pin_info.ty.clone()), storage).clone()
                });
                if matches!(variable.storage, Storage::Property { .. }) {
                    return None;
                }
                self.program.expose(&variable.owner, name);
                variable.param
            }
        };
        let value = self.input(pin);
        Some((param.name, self.coerce(value, &param.ty)))
    }
}

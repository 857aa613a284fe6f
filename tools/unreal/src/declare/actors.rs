//! Declares what a class has besides its graphs and variables: its components, the defaults that it gives to inherited
//! variables, and its tick settings.

use std::rc::Rc;

use foldhash::HashSet;

use super::program::Program;
use super::routine::{Param, Routine, RoutineKind, Storage, Variable, keyed};
use crate::report::{Notes, Origin};
use crate::t3d::{Asset, AssetKind, COMPONENT, Object, Properties, class_name};
use crate::types::Ty;

/// The parts of a blueprint that are neither graphs nor declarations, in bpvm's names.
#[derive(Default)]
pub struct Setup {
    pub components: Vec<ListedComponent>,
    /// Each inherited variable that gets a new default, with its expression.
    pub defaults: Vec<(String, String)>,
    /// The fields of `tick`, as RON.
    pub tick: Vec<String>,
}

pub struct ListedComponent {
    pub name: String,
    pub class: String,
    pub defaults: Vec<(String, String)>,
}

/// The properties of a template that only tie it to the editor's own objects.
const BOOKKEEPING: [&str; 4] = ["CreationMethod", "UCSSerializationIndex", "bNetAddressable", "AttachParent"];

impl Program<'_> {
    /// Declares the [`Setup`] of each class. `assets` has parents before their children.
    pub(super) fn declare_setups(&mut self, assets: &[&Asset], notes: &mut Notes) {
        let assigned = assigned_names(assets);
        for asset in assets.iter().filter(|asset| asset.kind == AssetKind::Class) {
            let mut setup = Setup::default();
            if self.schema.classes.inherits(&asset.name, "Actor") {
                self.list_components(asset, &mut setup, notes);
                if asset.defaults.is_none() {
                    self.infer_components(asset, &assigned, &mut setup, notes);
                }
            }
            if let Some(defaults) = asset.defaults {
                let parent = self.schema.classes.parent(&asset.name).unwrap_or("Object");
                setup.defaults = self.defaults_from(defaults, parent, &asset.origin, notes);
                setup.tick = self.tick_settings(defaults);
            }
            self.setups.insert(asset.name.clone(), setup);
        }
    }

    /// Adds the components whose templates the text holds.
    fn list_components(&mut self, asset: &Asset, setup: &mut Setup, notes: &mut Notes) {
        for (name, template) in asset.components() {
            let class = class_name(&template.class);
            if !self.schema.classes.inherits(class, COMPONENT) {
                continue;
            }
            // A child has a template for each inherited component that it changes.
            let variable = match self.variable(&asset.name, name) {
                Some(known) if known.storage == Storage::Component && known.owner != asset.name => known.param.name,
                Some(_) => continue,
                None => self.add_component(asset, name, class),
            };
            let is_left_out = |property: &&str| {
                !BOOKKEEPING.contains(property) && self.variable_or_standard(class, property).is_none()
            };
            let left_out: Vec<&str> = Properties::of(template).names().filter(is_left_out).collect();
            if !left_out.is_empty() {
                let text = format!("the host must give the component `{name}` its `{}`", left_out.join("`, `"));
                notes.note_difference(&asset.origin, text);
            }
            let defaults = self.defaults_from(template, class, &asset.origin, notes);
            setup.components.push(ListedComponent { name: variable, class: class.to_owned(), defaults });
        }
    }

    /// Adds a component for each variable of a component's class that is read, but is neither declared nor set.
    fn infer_components(&mut self, asset: &Asset, assigned: &HashSet<String>, setup: &mut Setup, notes: &mut Notes) {
        for node in asset.nodes().filter(|node| node.class == "VariableGet") {
            let member = node.member("VariableReference");
            let Some(Ty::Object(class)) = node.outputs().next().map(|(_, pin)| &pin.ty) else { continue };
            let is_own = member.is_of_self && node.declarer(&member).is_none_or(|class| class == asset.name);
            let is_component = self.schema.classes.inherits(class, COMPONENT) && &**class != "TimelineComponent";
            let is_free = !assigned.contains(&member.name.to_lowercase());
            if is_own && is_component && is_free && self.variable(&asset.name, member.name).is_none() {
                let name = self.add_component(asset, member.name, class);
                let text = format!("`{name}` is taken to be a component, and the text does not hold its settings");
                notes.note_unknown(&node.object.origin, text);
                setup.components.push(ListedComponent { name, class: class.to_string(), defaults: Vec::new() });
            }
        }
    }

    /// Declares the variable of a component, and returns its name.
    fn add_component(&mut self, asset: &Asset, name: &str, class: &str) -> String {
        self.add_variable(&asset.name, name, Param::new(name, Ty::object(class)), Storage::Component).param.name.clone()
    }

    /// The values that `object` gives to the variables of `class`.
    fn defaults_from(
        &mut self,
        object: &Object,
        class: &str,
        origin: &Origin,
        notes: &mut Notes,
    ) -> Vec<(String, String)> {
        let properties = Properties::of(object);
        let mut defaults = Vec::new();
        for name in properties.names() {
            let variable = self.variable_or_standard(class, name);
            let Some(variable) = variable.filter(|variable| variable.storage != Storage::Component) else { continue };
            let text = properties.text(name, &variable.param.ty).unwrap_or_default();
            match self.schema.constant(&variable.param.ty, &text).and_then(|value| value.expr.spelling()) {
                Some(value) => {
                    self.expose(&variable.owner, name);
                    defaults.push((variable.param.name, value));
                }
                None => notes.note_difference(origin, format!("`{name}` cannot start as `{text}` here")),
            }
        }
        defaults
    }

    fn tick_settings(&self, defaults: &Object) -> Vec<String> {
        let tick = defaults.all("PrimaryActorTick").next().unwrap_or(defaults.get("PrimaryComponentTick"));
        let mut fields = Vec::new();
        if let Some(group) = self.schema.variant(&Ty::Enum("ETickingGroup".into()), tick.get("TickGroup").text()) {
            fields.push(format!("group: \"{group}\""));
        }
        let numbers = [("interval", tick.get("TickInterval")), ("time_dilation", defaults.get("CustomTimeDilation"))];
        for (field, value) in numbers {
            if let Some(number) = value.number().filter(|&number| number >= 0.0) {
                fields.push(format!("{field}: {number:?}"));
            }
        }
        if tick.get("bTickEvenWhenPaused").is_true() {
            fields.push("even_when_paused: true".to_owned());
        }
        fields
    }

    /// A variable of `class`, which may be one of the standard ones of an actor or a component.
    pub fn variable_or_standard(&self, class: &str, name: &str) -> Option<Variable> {
        self.variable(class, name).or_else(|| {
            let (owner, ty) = match name {
                "Tags" => ("Actor", Ty::Array(Ty::Name.into())),
                "InitialLifeSpan" => ("Actor", Ty::Float),
                "Owner" => ("Actor", Ty::object("Actor")),
                "ComponentTags" => (COMPONENT, Ty::Array(Ty::Name.into())),
                _ => return None,
            };
            let variable = Variable::new(Param::new(name, ty), owner, Storage::Stored);
            self.schema.classes.inherits(class, owner).then_some(variable)
        })
    }

    /// The standard dispatcher that `class` has under this name, if any.
    pub fn standard_dispatcher(&self, class: &str, name: &str) -> Option<Rc<Routine>> {
        if name != "OnDestroyed" || !self.schema.classes.inherits(class, "Actor") {
            return None;
        }
        Some(Rc::new(Routine {
            name: name.to_owned(),
            kind: RoutineKind::Dispatcher,
            owner: "Actor".to_owned(),
            inputs: keyed([Param::new("DestroyedActor", Ty::object("Actor"))]),
            ..Routine::default()
        }))
    }
}

/// The lower-case names of the variables that some node sets, in any class.
fn assigned_names(assets: &[&Asset]) -> HashSet<String> {
    let nodes = assets.iter().flat_map(|asset| asset.nodes());
    let setters = nodes.filter(|node| matches!(node.class, "VariableSet" | "SpawnActorFromClass"));
    setters.flat_map(|node| node.inputs()).map(|(_, pin)| pin.key()).collect()
}

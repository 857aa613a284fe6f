//! The structs and enums, as far as the nodes show them, and the names that all types get.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::Classes;
use crate::naming::{Namer, field_name, folded, identifier};
use crate::report::Origin;
use crate::types::Ty;
use crate::unreal::{Asset, Node, Pin, Value, class_name, last_name};

/// bpvm's own types, and `Actor` and `Object`.
pub const BUILT_IN: &str = "Bool Int Int64 Float String Name Array Set Map Class Delegate Exec Wildcard Other Easing \
    Rounding Actor Object Vector Vector2D Rotator Quat Transform LinearColor RandomStream TimerHandle";

/// The highest number of a variant up to which those that are never seen are filled in. An enum is a byte.
const MAX_VARIANT: usize = 255;

pub struct Schema<'a> {
    pub classes: &'a Classes,
    structs: HashMap<Rc<str>, Struct>,
    enums: HashMap<Rc<str>, Enum>,
    enum_names: HashSet<String>,
    /// Each class, struct and enum that the program has come to name, with that name.
    named: RefCell<(IndexMap<Ty, String>, Namer)>,
    /// The names of the standard nodes. A wire makes a struct by its name, so one would hide the other.
    nodes: Namer,
}

#[derive(Default)]
pub struct Struct {
    /// By their folded names. With none, only a host can make one.
    pub fields: IndexMap<String, Field>,
    names: Namer,
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub ty: Ty,
}

#[derive(Default)]
pub struct Enum {
    /// From Unreal's names to ours.
    pub variants: IndexMap<String, String>,
    /// Whether some node lists them all, in order.
    pub is_complete: bool,
    /// What an output shows, which is the first variant.
    first: Option<String>,
    pub origin: Origin,
}

impl<'a> Schema<'a> {
    pub fn survey(assets: &[Asset], classes: &'a Classes, nodes: Namer) -> Self {
        let named = RefCell::new((IndexMap::new(), Namer::of(BUILT_IN.split_whitespace())));
        let mut schema = Schema {
            classes,
            structs: built_in_structs(),
            enums: HashMap::default(),
            enum_names: HashSet::default(),
            named,
            nodes,
        };
        let graphs = || assets.iter().flat_map(|asset| &asset.graphs);
        graphs().flat_map(|graph| &graph.nodes).for_each(|node| schema.list_variants(node));
        for node in graphs().flat_map(|graph| &graph.nodes) {
            schema.add_fields(node);
            for pin in node.pins.iter().filter(|pin| !pin.is_orphan) {
                schema.meet(&pin.ty, &pin.value, &node.object.origin);
                if let (Ty::Enum(name), true) = (&pin.ty, pin.is_output && !pin.value.is_empty()) {
                    schema.enums.entry(name.clone()).or_default().first.get_or_insert(variant_key(&pin.value).into());
                }
            }
        }
        for asset in assets {
            for variable in asset.variables.iter().chain(asset.graphs.iter().flat_map(|graph| &graph.locals)) {
                schema.meet(&variable.ty, variable.value.as_deref().unwrap_or_default(), &asset.origin);
            }
        }
        schema.enums.values_mut().for_each(Enum::finish);
        let names = schema.enums.keys().map(|name| &**name).chain(["Easing", "Rounding"]);
        schema.enum_names = names.map(|name| folded(&identifier(name))).collect();
        schema
    }

    pub fn is_built_in(name: &str) -> bool {
        BUILT_IN.split_whitespace().skip_while(|&each| each != "Vector").any(|each| each == name)
    }

    pub fn struct_names(&self) -> impl Iterator<Item = &str> {
        self.structs.keys().map(|name| &**name)
    }

    pub fn fields(&self, ty: &Ty) -> impl Iterator<Item = &Field> {
        self.structure(ty).into_iter().flat_map(|own| own.fields.values())
    }

    pub fn has_fields(&self, ty: &Ty) -> bool {
        self.fields(ty).next().is_some()
    }

    /// The field that Unreal calls `name`.
    pub fn field(&self, ty: &Ty, name: &str) -> Option<&Field> {
        self.structure(ty)?.fields.get(&folded(field_name(name)))
    }

    pub fn enumeration(&self, ty: &Ty) -> Option<&Enum> {
        if let Ty::Enum(name) = ty { self.enums.get(name) } else { None }
    }

    /// Whether a wire would take this folded name for an enum's.
    pub fn has_enum(&self, name: &str) -> bool {
        self.enum_names.contains(name)
    }

    /// Our name for the variant that Unreal calls `name`.
    pub fn variant(&self, ty: &Ty, name: &str) -> Option<&str> {
        self.enumeration(ty)?.variants.get(variant_key(name)).map(String::as_str)
    }

    /// The type as a graph file writes it. From then on, the file declares what it is made of.
    pub fn spell(&self, ty: &Ty) -> String {
        let list = |types: &[&Ty]| types.iter().map(|ty| self.spell(ty)).collect::<Vec<_>>().join(", ");
        match ty {
            Ty::Byte => "Int".to_owned(),
            Ty::Object(name) if matches!(&**name, "Object" | "Actor") => name.to_string(),
            Ty::Struct(name) if Self::is_built_in(name) => name.to_string(),
            Ty::Object(name) | Ty::Struct(name) | Ty::Enum(name) => {
                let (named, namer) = &mut *self.named.borrow_mut();
                let suffix =
                    if self.has_fields(ty) && (self.nodes.has(name) || namer.has(name)) { "Struct" } else { "" };
                named.entry(ty.clone()).or_insert_with(|| namer.claim_variable(&format!("{name}{suffix}"))).clone()
            }
            Ty::Class(class) => format!("Class<{}>", self.class(class)),
            Ty::Delegate(params) if params.is_empty() => "Delegate".to_owned(),
            Ty::Delegate(params) => format!("Delegate<{}>", list(&params.iter().collect::<Vec<_>>())),
            Ty::Array(item) => format!("Array<{}>", list(&[item])),
            Ty::Set(item) => format!("Set<{}>", list(&[item])),
            Ty::Map(key, value) => format!("Map<{}>", list(&[key, value])),
            _ => format!("{ty:?}"),
        }
    }

    pub fn class(&self, class: &str) -> String {
        self.spell(&Ty::object(class))
    }

    /// The types that have been spelled, in that order. Declaring one may add more.
    pub fn named(&self, index: usize) -> Option<(Ty, String)> {
        self.named.borrow().0.get_index(index).map(|(ty, name)| (ty.clone(), name.clone()))
    }

    fn structure(&self, ty: &Ty) -> Option<&Struct> {
        if let Ty::Struct(name) = ty { self.structs.get(name) } else { None }
    }

    fn add_fields(&mut self, node: &Node) {
        for whole in &node.pins {
            for part in whole.parts.iter().map(|&part| &node.pins[part]) {
                self.add_field(&whole.ty, part_name(whole, part), &part.ty);
            }
        }
        if let Some((whole, fields)) = struct_pins(node) {
            fields
                .iter()
                .for_each(|&pin| self.add_field(&node.pins[whole].ty, &node.pins[pin].name, &node.pins[pin].ty));
        }
    }

    fn add_field(&mut self, of: &Ty, name: &str, ty: &Ty) {
        let Ty::Struct(own) = of else { return };
        if !Self::is_built_in(own) && !ty.has_wildcard() && ty != of && *ty != Ty::Exec {
            let (Struct { fields, names }, name) = (self.structs.entry(own.clone()).or_default(), field_name(name));
            let ty = self.classes.widen(ty);
            fields.entry(folded(name)).or_insert_with(|| Field { name: names.claim_variable(name), ty });
        }
    }

    /// A switch has a pin for each variant, in order, and so has a select, in any order.
    fn list_variants(&mut self, node: &Node) {
        let (chooser, pins): (_, Vec<_>) = match node.class {
            "SwitchEnum" => ("Selection", node.exec(true).collect()),
            "Select" => ("Index", node.inputs().filter(|(_, pin)| pin.name != "Index").collect()),
            _ => return,
        };
        let Some(Ty::Enum(name)) = node.input(chooser).map(|pin| &node.pins[pin].ty) else { return };
        let own = self.enums.entry(name.clone()).or_default();
        let listed: Vec<&str> = node.object.all("EnumEntries").map(Value::text).collect();
        if !own.is_complete && (node.class == "SwitchEnum" || !listed.is_empty()) {
            let seen = std::mem::take(&mut own.variants);
            let names = listed.into_iter().chain(pins.iter().map(|(_, pin)| &*pin.name));
            own.variants.extend(names.map(|name| (variant_key(name).to_owned(), String::new())));
            own.variants.extend(seen);
            own.is_complete = true;
        }
        for (_, pin) in pins {
            let label = own.variants.entry(variant_key(&pin.name).to_owned()).or_default();
            if pin.name.contains("NewEnumerator") && label.is_empty() {
                label.clone_from(&pin.label);
            }
        }
    }

    /// Notes the enums in a type, and the variants in a value of it.
    fn meet(&mut self, ty: &Ty, value: &str, origin: &Origin) {
        let list = ty.is_container().then(|| Value::parse(value)).flatten();
        let items = || list.iter().flat_map(Value::entries).map(|(_, item)| item);
        match ty {
            Ty::Enum(name) => {
                let own = self.enums.entry(name.clone()).or_default();
                if own.origin.line == 0 {
                    own.origin = Origin { name: String::new(), ..origin.clone() };
                }
                if !matches!(value, "" | "(INVALID)") && value.parse::<u8>().is_err() {
                    own.variants.entry(variant_key(value).to_owned()).or_default();
                }
            }
            Ty::Array(item) | Ty::Set(item) => {
                items().map(Value::text).chain([""]).for_each(|value| self.meet(item, value, origin));
            }
            Ty::Map(key, held) => {
                for (position, ty) in [key, held].into_iter().enumerate() {
                    let values = items().filter_map(|pair| pair.entries().get(position)).map(|(_, value)| value.text());
                    values.chain([""]).for_each(|value| self.meet(ty, value, origin));
                }
            }
            _ => {}
        }
    }
}

impl Enum {
    /// Makes sure that no variant is the default unless it is so in Unreal, and gives each its name.
    fn finish(&mut self) {
        let number = |key: &str| key.strip_prefix("NewEnumerator")?.parse().ok().filter(|&at| at <= MAX_VARIANT);
        let numbers: Option<Vec<usize>> = self.variants.keys().map(|key| number(key)).collect();
        if let Some(highest) = numbers.and_then(|all| all.into_iter().max()).filter(|_| !self.is_complete) {
            (0..highest).for_each(|at| _ = self.variants.entry(format!("NewEnumerator{at}")).or_default());
            self.variants.sort_by(|a, _, b, _| number(a).cmp(&number(b)));
        } else if !self.is_complete || self.variants.is_empty() {
            let first = self.first.take().filter(|first| self.variants.contains_key(first));
            let first = first.or_else(|| self.variants.keys().find(|key| key.ends_with("None")).cloned());
            let entry = self.variants.entry(first.unwrap_or_else(|| "Other".to_owned()));
            let index = entry.index();
            entry.or_default();
            self.variants.move_index(index, 0);
        }
        let mut names = Namer::default();
        for (key, name) in &mut self.variants {
            *name = names.claim(if name.is_empty() { key } else { name });
        }
    }
}

/// Without the enum's own name before it.
pub fn variant_key(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

/// The name of the field that a part of a split pin stands for.
pub fn part_name<'a>(whole: &Pin, part: &'a Pin) -> &'a str {
    part.name.strip_prefix(&whole.name).and_then(|rest| rest.strip_prefix('_')).unwrap_or(&part.name)
}

/// The pin for the struct of a node that makes, breaks or changes one, and the pins for its fields.
pub fn struct_pins(node: &Node) -> Option<(usize, Vec<usize>)> {
    let (mut inputs, mut outputs) = (node.inputs().map(|(pin, _)| pin), node.outputs().map(|(pin, _)| pin));
    let named = last_name(node.object.text("StructType"));
    let is_whole = |&pin: &usize| named.is_empty() || class_name(&node.pins[pin].type_path) == class_name(named);
    match node.class {
        "MakeStruct" => Some((outputs.find(is_whole)?, inputs.collect())),
        "BreakStruct" => Some((inputs.find(is_whole)?, outputs.collect())),
        "SetFieldsInStruct" => {
            node.input("StructRef").map(|whole| (whole, inputs.filter(|&pin| pin != whole).collect()))
        }
        _ => None,
    }
}

fn built_in_structs() -> HashMap<Rc<str>, Struct> {
    let floats = |names: &'static str| names.split(' ').map(|name| (name, Ty::Float)).collect();
    let (vector, rotator) = (Ty::structure("Vector"), Ty::structure("Rotator"));
    let structs: [(_, Vec<_>); 8] = [
        ("Vector", floats("X Y Z")),
        ("Vector2D", floats("X Y")),
        ("Rotator", floats("Roll Pitch Yaw")),
        ("Quat", floats("X Y Z W")),
        ("LinearColor", floats("R G B A")),
        ("Transform", vec![("Location", vector.clone()), ("Rotation", rotator), ("Scale", vector)]),
        ("RandomStream", vec![("Seed", Ty::Int)]),
        ("TimerHandle", Vec::new()),
    ];
    let field = |(name, ty): (&str, Ty)| (folded(name), Field { name: name.to_owned(), ty });
    let structure = |fields: Vec<_>| Struct { fields: fields.into_iter().map(field).collect(), ..Struct::default() };
    let mut structs: HashMap<Rc<str>, _> =
        structs.into_iter().map(|(name, own)| (name.into(), structure(own))).collect();
    if let Some(Struct { fields, .. }) = structs.get_mut("RandomStream") {
        *fields = fields.drain(..).map(|(_, seed)| (folded("InitialSeed"), seed)).collect();
    }
    structs
}

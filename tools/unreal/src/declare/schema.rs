//! Infers structs and enums from the pins that use them, and assigns every type its name in the graph file.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::classes::Classes;
use super::standard_enums::{STANDARD_ENUMS, standard_enum};
use super::tables::{cells, picked_table};
use crate::draft::Expr;
use crate::naming::{Namer, field_name, folded, identifier};
use crate::report::Origin;
use crate::t3d::{Asset, COMPONENT, Node, Pin, Value, class_name, last_name};
use crate::types::{GAME_STRUCTS, Ty};

/// bpvm's own types, and `Actor` and `Object`.
pub const BUILT_IN: &str = "Bool Int Int64 Float String Name Array Set Map Class Delegate Exec Wildcard Other Easing \
    Text Component AttachmentRule DetachmentRule TimelineDirection TickGroup \
    Rounding Actor Object Vector Vector2D Rotator Quat Transform LinearColor RandomStream TimerHandle";

/// The highest variant number up to which unseen variants are filled in. Unreal stores an enum in a byte.
const MAX_VARIANT: usize = 255;

/// The types of the imported program.
pub struct Schema<'a> {
    pub classes: &'a Classes,
    structs: HashMap<Rc<str>, Struct>,
    enums: HashMap<Rc<str>, Enum>,
    /// The folded names of all enums.
    enum_names: HashSet<String>,
    /// Each class, struct and enum that has been spelled so far, with its name. These are the types to declare.
    named: RefCell<(IndexMap<Ty, String>, Namer)>,
    /// The names of the standard nodes. A wire constructs a struct by calling its name, so the two must not clash.
    nodes: Namer,
    /// The gameplay tags that constants have named so far, which the file must declare.
    pub gameplay_tags: RefCell<BTreeSet<String>>,
}

#[derive(Default)]
pub struct Struct {
    /// The fields, by folded name. A struct with none becomes an opaque handle, which only the host can make.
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
    /// Maps Unreal's name for each variant to bpvm's.
    pub variants: IndexMap<String, String>,
    /// What the editor shows for each variant, where the text says, by Unreal's name for it.
    labels: HashMap<String, String>,
    /// Whether some node lists them all, in order.
    pub is_complete: bool,
    /// The value of an output pin of this type, which Unreal sets to the first variant.
    first: Option<String>,
    pub origin: Origin,
}

impl<'a> Schema<'a> {
    /// Collects the types from all pins and variables. `nodes` holds the names of the standard nodes.
    pub fn infer(assets: &[Asset], classes: &'a Classes, nodes: Namer) -> Self {
        let game_types = game_types(assets);
        let named = RefCell::new((IndexMap::new(), Namer::of(BUILT_IN.split_whitespace().chain(game_types.clone()))));
        let mut schema = Schema {
            classes,
            structs: built_in_structs(&game_types),
            enums: HashMap::default(),
            enum_names: HashSet::default(),
            named,
            nodes,
            gameplay_tags: RefCell::default(),
        };
        let graphs = || assets.iter().flat_map(|asset| &asset.graphs);
        for node in graphs().flat_map(|graph| &graph.nodes) {
            schema.list_variants(node);
        }
        for node in graphs().flat_map(|graph| &graph.nodes) {
            schema.add_fields(node);
            for pin in node.pins.iter().filter(|pin| !pin.is_orphan) {
                schema.record_enums(&pin.ty, &pin.value, &node.object.origin);
                if let Ty::Enum(name) = &pin.ty
                    && pin.is_output
                    && !pin.value.is_empty()
                {
                    schema.enums.entry(name.clone()).or_default().first.get_or_insert(variant_key(&pin.value).into());
                }
            }
        }
        for asset in assets {
            for variable in asset.variables.iter().chain(asset.graphs.iter().flat_map(|graph| &graph.locals)) {
                schema.record_enums(&variable.ty, variable.value.as_deref().unwrap_or_default(), &asset.origin);
            }
        }
        for asset in assets {
            schema.record_cells(asset);
        }
        for enumeration in schema.enums.values_mut() {
            enumeration.finish();
        }
        for (name, _, variants) in STANDARD_ENUMS {
            let variant = |key: &str| (key.to_owned(), key.trim_start_matches("TG_").to_owned());
            let variants = variants.split(' ').map(variant).collect();
            schema.enums.insert(name.into(), Enum { variants, is_complete: true, ..Enum::default() });
        }
        let names = schema.enums.keys().map(|name| standard_enum(name).unwrap_or(name)).chain(["Rounding"]);
        schema.enum_names = names.map(|name| folded(&identifier(name))).collect();
        schema
    }

    /// Whether `name` is one of bpvm's own structs.
    pub fn is_built_in(name: &str) -> bool {
        BUILT_IN.split_whitespace().skip_while(|&each| each != "Vector").chain(GAME_STRUCTS).any(|each| each == name)
    }

    pub fn struct_names(&self) -> impl Iterator<Item = &str> {
        self.structs.keys().map(|name| &**name)
    }

    pub fn fields(&self, ty: &Ty) -> impl Iterator<Item = &Field> {
        self.structure(ty).into_iter().flat_map(|definition| definition.fields.values())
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

    /// Whether an enum has this folded name.
    pub fn has_enum(&self, name: &str) -> bool {
        self.enum_names.contains(name)
    }

    /// bpvm's name for the variant that Unreal calls `name`.
    pub fn variant(&self, ty: &Ty, name: &str) -> Option<&str> {
        let definition = self.enumeration(ty)?;
        definition.variants.get(definition.key(name)).map(String::as_str)
    }

    /// The type as a graph file writes it. As a side effect, the file will declare each class, struct and enum in it.
    pub fn spell(&self, ty: &Ty) -> String {
        let list = |types: &[&Ty]| types.iter().map(|ty| self.spell(ty)).collect::<Vec<_>>().join(", ");
        if let Ty::Enum(name) = ty
            && let Some(standard) = standard_enum(name)
        {
            return standard.to_owned();
        }
        match ty {
            Ty::Object(name) if &**name == COMPONENT => "Component".to_owned(),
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
            Ty::Array(element) => format!("Array<{}>", list(&[element])),
            Ty::Set(element) => format!("Set<{}>", list(&[element])),
            Ty::Map(key, value) => format!("Map<{}>", list(&[key, value])),
            _ => format!("{ty:?}"),
        }
    }

    /// [Spells](Self::spell) a class, which also has the file declare it.
    pub fn class(&self, class: &str) -> String {
        self.spell(&Ty::object(class))
    }

    /// Takes a free name for a blueprint that the importer adds.
    pub fn claim_type_name(&self, preferred: &str) -> String {
        self.named.borrow_mut().1.claim_variable(preferred)
    }

    /// The `index`th type that was spelled, with its name. Callers go by index, since declaring one type may spell
    /// more.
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
            for &pin in fields.iter() {
                self.add_field(&node.pins[whole].ty, &node.pins[pin].name, &node.pins[pin].ty);
            }
        }
    }

    fn add_field(&mut self, of: &Ty, name: &str, ty: &Ty) {
        let Ty::Struct(struct_name) = of else { return };
        if !Self::is_built_in(struct_name) && !ty.has_wildcard() && ty != of && *ty != Ty::Exec {
            let Struct { fields, names } = self.structs.entry(struct_name.clone()).or_default();
            let name = field_name(name);
            let ty = self.classes.widen(ty);
            fields.entry(folded(name)).or_insert_with(|| Field { name: names.claim_variable(name), ty });
        }
    }

    /// Collects an enum's variants from a switch, whose pins list them in order, or a select, whose pins may be in any
    /// order.
    fn list_variants(&mut self, node: &Node) {
        let (chooser, pins): (_, Vec<_>) = match node.class {
            "SwitchEnum" => ("Selection", node.exec(true).collect()),
            "Select" => ("Index", node.inputs().filter(|(_, pin)| pin.name != "Index").collect()),
            _ => return,
        };
        let Some(Ty::Enum(name)) = node.input(chooser).map(|pin| &node.pins[pin].ty) else { return };
        let definition = self.enums.entry(name.clone()).or_default();
        let listed: Vec<&str> = node.object.all("EnumEntries").map(Value::text).collect();
        if !definition.is_complete && (node.class == "SwitchEnum" || !listed.is_empty()) {
            let seen = std::mem::take(&mut definition.variants);
            let names = listed.into_iter().chain(pins.iter().map(|(_, pin)| &*pin.name));
            definition.variants.extend(names.map(|name| (variant_key(name).to_owned(), String::new())));
            definition.variants.extend(seen);
            definition.is_complete = true;
        }
        for (_, pin) in pins {
            if !pin.label.is_empty() {
                definition.labels.entry(variant_key(&pin.name).to_owned()).or_insert_with(|| pin.label.clone());
            }
            let label = definition.variants.entry(variant_key(&pin.name).to_owned()).or_default();
            if pin.name.contains("NewEnumerator") && label.is_empty() {
                label.clone_from(&pin.label);
            }
        }
    }

    /// Records the variants that the rows of data tables mention.
    fn record_cells(&mut self, asset: &Asset) {
        let mut seen = HashSet::default();
        for (path, row) in asset.nodes().filter_map(picked_table).filter(|&(path, _)| seen.insert(path)) {
            for (heading, text) in asset.data_table(path).iter().flat_map(|table| table.all("Row")).flat_map(cells) {
                if let Some(ty) = self.field(row, heading).map(|field| field.ty.clone()) {
                    self.record_enums(&ty, text, &asset.origin);
                }
            }
        }
    }

    /// Records the enums in `ty`, and the variants that `value` mentions.
    fn record_enums(&mut self, ty: &Ty, value: &str, origin: &Origin) {
        let list = if ty.is_container() { Value::parse(value) } else { None };
        let elements = || list.iter().flat_map(Value::entries).map(|(_, element)| element);
        match ty {
            Ty::Enum(name) => {
                let definition = self.enums.entry(name.clone()).or_default();
                if definition.origin.line == 0 {
                    definition.origin = Origin { name: String::new(), ..origin.clone() };
                }
                if !matches!(value, "" | "(INVALID)") && value.parse::<u8>().is_err() {
                    let key = definition.key(value).to_owned();
                    definition.variants.entry(key).or_default();
                }
            }
            Ty::Array(element) | Ty::Set(element) => {
                for value in elements().map(Value::text).chain([""]) {
                    self.record_enums(element, value, origin);
                }
            }
            Ty::Map(key, held) => {
                for (position, ty) in [key, held].into_iter().enumerate() {
                    let values =
                        elements().filter_map(|pair| pair.entries().get(position)).map(|(_, value)| value.text());
                    for value in values.chain([""]) {
                        self.record_enums(ty, value, origin);
                    }
                }
            }
            _ => {}
        }
    }
}

impl Enum {
    /// Unreal's name for a variant that is written by its name or, as in a data table, by its label.
    fn key<'a>(&'a self, written: &'a str) -> &'a str {
        let key = variant_key(written);
        if self.variants.contains_key(key) {
            return key;
        }
        let mut known = self.variants.keys().take(MAX_VARIANT + 1);
        known.find(|&known| self.labels.get(known).is_some_and(|label| label == written)).map_or(key, String::as_str)
    }

    /// The variants as a graph file declares them, each with its label unless that is its name.
    pub fn declarations(&self) -> Vec<String> {
        let declaration = |(key, name): (&String, &String)| {
            let label = self.labels.get(key).filter(|&label| label != name);
            let label = label.and_then(|label| Expr::Text(label.clone()).spelling());
            label.map_or_else(|| name.clone(), |label| format!("{name} = {label}"))
        };
        self.variants.iter().map(declaration).collect()
    }

    /// Orders and names the variants. The first variant is bpvm's default, so if Unreal's default is unknown, a
    /// placeholder called `Other` goes first.
    fn finish(&mut self) {
        let number = |key: &str| key.strip_prefix("NewEnumerator")?.parse().ok().filter(|&at| at <= MAX_VARIANT);
        let numbers: Option<Vec<usize>> = self.variants.keys().map(|key| number(key)).collect();
        if !self.is_complete
            && let Some(highest) = numbers.and_then(|all| all.into_iter().max())
        {
            for at in 0..highest {
                self.variants.entry(format!("NewEnumerator{at}")).or_default();
            }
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

/// A variant's name without its `Enum::` prefix.
pub fn variant_key(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

/// The name of the field that a part of a split pin stands for.
pub fn part_name<'a>(whole: &Pin, part: &'a Pin) -> &'a str {
    part.name.strip_prefix(&whole.name).and_then(|rest| rest.strip_prefix('_')).unwrap_or(&part.name)
}

/// For a node that makes, breaks or changes a struct: the index of the struct's pin, and those of its fields' pins.
pub fn struct_pins(node: &Node) -> Option<(usize, Vec<usize>)> {
    let mut inputs = node.inputs().map(|(pin, _)| pin);
    let mut outputs = node.outputs().map(|(pin, _)| pin);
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

/// Those of `Byte` and the [`GAME_STRUCTS`] that some pin or variable has. Only their names are taken.
fn game_types(assets: &[Asset]) -> Vec<&'static str> {
    let graphs = || assets.iter().flat_map(|asset| &asset.graphs);
    let variables = assets.iter().flat_map(|asset| &asset.variables).chain(graphs().flat_map(|graph| &graph.locals));
    let pins = graphs().flat_map(|graph| &graph.nodes).flat_map(|node| &node.pins);
    let types = variables.map(|variable| &variable.ty).chain(pins.map(|pin| &pin.ty));
    let used: HashSet<&Ty> = types.flat_map(Ty::leaves).collect();
    let has = |name: &str| used.contains(&Ty::structure(name));
    // A container's constants are made of tags.
    let structs =
        GAME_STRUCTS.into_iter().filter(|&name| has(name) || name == "GameplayTag" && has("GameplayTagContainer"));
    structs.chain(used.contains(&Ty::Byte).then_some("Byte")).collect()
}

fn built_in_structs(game_types: &[&str]) -> HashMap<Rc<str>, Struct> {
    let all = |names: &'static str, ty: Ty| names.split(' ').map(|name| (name, ty.clone())).collect();
    let floats = |names| all(names, Ty::Float);
    let vector = Ty::structure("Vector");
    let rotator = Ty::structure("Rotator");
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
    let game_structs = [
        ("IntPoint", all("X Y", Ty::Int)),
        ("IntVector", all("X Y Z", Ty::Int)),
        ("Box", all("Min Max", Ty::structure("Vector"))),
        ("Color", all("R G B A", Ty::Byte)),
        ("Timespan", all("Ticks", Ty::Int64)),
        ("DateTime", all("Ticks", Ty::Int64)),
        ("GameplayTag", all("TagName", Ty::Name)),
        ("GameplayTagQuery", all("Expression", Ty::String)),
    ];
    let structs = structs.into_iter().chain(game_structs.into_iter().filter(|(name, _)| game_types.contains(name)));
    let field = |(name, ty): (&str, Ty)| (folded(name), Field { name: name.to_owned(), ty });
    let structure = |fields: Vec<_>| Struct { fields: fields.into_iter().map(field).collect(), ..Struct::default() };
    let mut structs: HashMap<Rc<str>, _> =
        structs.map(|(name, definition)| (name.into(), structure(definition))).collect();
    if let Some(Struct { fields, .. }) = structs.get_mut("RandomStream") {
        *fields = fields.drain(..).map(|(_, seed)| (folded("InitialSeed"), seed)).collect();
    }
    structs
}

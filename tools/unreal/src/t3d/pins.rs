//! Reads a node's pins and their types, from either of the two ways in which Unreal writes them.

use foldhash::{HashMap, HashSet};

use super::objects::Object;
use super::paths::{bare_path, class_name, last_name};
use super::value::Value;
use crate::types::{GAME_STRUCTS, Ty};

/// Identifies a pin in a graph, by the index of its node and its index in that node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PinRef {
    pub node: usize,
    pub pin: usize,
}

#[derive(Clone, Debug)]
pub struct Pin {
    pub id: String,
    pub name: String,
    /// What the editor shows, if that is not the name.
    pub label: String,
    pub is_output: bool,
    pub ty: Ty,
    /// The path of the class, struct or enum in its type.
    pub type_path: String,
    /// Whether the node may change what is wired to it.
    pub by_ref: bool,
    pub is_hidden: bool,
    /// Whether it is a `WorldContext` pin, which only tells an engine function which world to use.
    is_context: bool,
    /// Left over from a signature that has changed.
    pub is_orphan: bool,
    /// What is typed into it, or the path of the object or class that is picked.
    pub value: String,
    /// For localised text, the call that Unreal writes it as, such as `NSLOCTEXT(..)`.
    pub localised: Option<String>,
    /// The value that it has in a newly placed node.
    pub initial_value: String,
    /// The pins that it is split into.
    pub parts: Vec<usize>,
    /// The pin that was split to make this one.
    pub parent: Option<usize>,
    /// The name of a node and the id of its pin, for each link as it is written.
    pub written_links: Vec<(String, String)>,
    pub links: Vec<PinRef>,
    /// For an exec output or a data input, the reroute nodes on its link, in the direction of the flow.
    pub reroutes: Vec<(i64, i64)>,
}

impl Pin {
    pub fn is_exec(&self) -> bool {
        self.ty == Ty::Exec
    }

    /// A key that is unique among the pins of one side. Unreal's names ignore case, and an exec pin may share its name
    /// with a data pin.
    pub fn key(&self) -> String {
        if self.is_exec() { format!("\n{}", self.name.to_lowercase()) } else { self.name.to_lowercase() }
    }

    /// Whether an author has wired it, or typed something into it.
    pub fn is_set(&self) -> bool {
        let number = |text: &str| text.parse::<f64>().ok();
        let is_initial = self.value.eq_ignore_ascii_case(&self.initial_value)
            || number(&self.value).is_some_and(|value| Some(value) == number(&self.initial_value));
        self.is_wired_or_split() || !(is_initial || self.initial_value.is_empty() && is_blank(&self.value))
    }

    /// Whether it is wired or split, so that its `value` does not count.
    pub fn is_wired_or_split(&self) -> bool {
        !self.links.is_empty() || !self.parts.is_empty()
    }

    /// Whether Unreal's compiler fills it in, and no author does.
    pub fn is_implicit(&self) -> bool {
        let name = self.name.as_str();
        self.is_context || matches!(name, "self" | "LatentInfo") || self.is_hidden && name.ends_with("Property")
    }
}

/// Whether a value is one of Unreal's spellings of empty: nothing, `None`, `false`, zero, or a struct of those.
pub fn is_blank(value: &str) -> bool {
    let is_zero = |part: &str| {
        let part = part.rsplit('=').next().unwrap_or(part).trim_matches(['"', ' ', '(', ')']);
        ["", "None", "false"].iter().any(|blank| part.eq_ignore_ascii_case(blank)) || part.parse() == Ok(0.0)
    };
    value.split(',').all(is_zero)
}

/// Reads a node's pins. Newer versions write them as properties, and older ones as child objects.
pub fn read(node: &Object) -> Vec<Pin> {
    let mut records: Vec<Value> = node.all("Pin").cloned().collect();
    if records.is_empty() {
        let mut objects: Vec<&Object> = node.all("Pins").filter_map(|path| node.child(path.text())).collect();
        let mut seen = HashSet::default();
        objects.retain(|object| seen.insert(object.name()));
        if objects.is_empty() {
            objects.extend(node.children.iter().filter(|child| child.class.starts_with("EdGraphPin")));
        }
        records.extend(objects.into_iter().map(record));
    }
    let mut pins: Vec<Pin> = records.iter().map(pin).collect();
    let is_authored = has_authored_pins(node);
    for pin in pins.iter_mut().filter(|pin| pin.is_hidden || !is_authored || pin.name.starts_with("__")) {
        pin.is_context = pin.name.trim_start_matches('_').starts_with("WorldContext");
    }
    let mut index_by_id = HashMap::default();
    for (index, pin) in pins.iter().enumerate() {
        index_by_id.entry(pin.id.clone()).or_insert(index);
    }
    for (index, record) in records.iter().enumerate() {
        let Some((_, parent_id)) = link(record.get("ParentPin").text()) else { continue };
        let Some(&parent) = index_by_id.get(&parent_id) else { continue };
        // A part's name extends its parent's. Checking the lengths rules out cycles.
        let name = &pins[index].name;
        if name.len() > pins[parent].name.len() && name.matches('_').count() < MAX_SPLITS {
            pins[index].parent = Some(parent);
            pins[parent].parts.push(index);
        }
    }
    pins
}

/// Whether a user names the node's pins, so that a name such as `WorldContext` has no special meaning.
fn has_authored_pins(node: &Object) -> bool {
    match node.class.trim_start_matches("K2Node_") {
        "CallFunction" => {
            let function = node.get("FunctionReference");
            function.get("bSelfContext").is_true() || bare_path(function.get("MemberParent").text()).ends_with("_C")
        }
        "VariableGet" | "VariableSet" | "FunctionEntry" | "CustomEvent" | "Tunnel" | "MacroInstance" | "Composite" => {
            true
        }
        _ => false,
    }
}

/// Bounds how deep pins are split, as each level adds an underscore to the name.
const MAX_SPLITS: usize = 64;

/// Converts an old-style pin, which is an object, to the newer property form.
fn record(pin: &Object) -> Value {
    let mut entries = vec![("PinId".to_owned(), Value::Text(pin.name().to_owned()))];
    entries.extend(pin.get("PinType").entries().iter().map(|(key, value)| (format!("PinType.{key}"), value.clone())));
    let links = pin.all("LinkedTo").map(|link| (String::new(), link.clone())).collect();
    entries.push(("LinkedTo".to_owned(), Value::List(links)));
    entries.extend(pin.properties.iter().cloned());
    Value::List(entries)
}

fn pin(record: &Value) -> Pin {
    let text = |key: &str| record.get(key).text();
    let typed = |key: &str| record.get(&format!("PinType.{key}"));
    let values = [text("DefaultTextValue"), bare_path(text("DefaultObject")), text("DefaultValue")];
    Pin {
        id: text("PinId").to_owned(),
        name: text("PinName").to_owned(),
        label: text("PinFriendlyName").to_owned(),
        is_output: text("Direction") == "EGPD_Output",
        ty: pin_type(typed),
        type_path: bare_path(typed("PinSubCategoryObject").text()).to_owned(),
        by_ref: typed("bIsReference").is_true() && !typed("bIsConst").is_true(),
        is_hidden: record.get("bHidden").is_true(),
        is_context: false,
        is_orphan: record.get("bOrphanedPin").is_true(),
        value: values.into_iter().find(|value| !value.is_empty()).unwrap_or_default().to_owned(),
        localised: Some(record.get("DefaultTextValue"))
            .filter(|text| matches!(text, Value::Call(..)))
            .map(Value::written),
        initial_value: text("AutogeneratedDefaultValue").to_owned(),
        parts: Vec::new(),
        parent: None,
        written_links: record.get("LinkedTo").entries().iter().filter_map(|(_, each)| link(each.text())).collect(),
        links: Vec::new(),
        reroutes: Vec::new(),
    }
}

/// Parses a link into a node's name and a pin's id. It is written as `Node Id`, or as the path of an old-style pin.
fn link(text: &str) -> Option<(String, String)> {
    if text.ends_with('\'') {
        let (node, pin) = bare_path(text).rsplit_once('.').unwrap_or(("", bare_path(text)));
        return Some((last_name(node).to_owned(), pin.to_owned()));
    }
    text.rsplit_once(' ').map(|(node, id)| (node.trim().to_owned(), id.to_owned()))
}

/// The type of a pin or variable, from its fields.
pub fn pin_type<'a>(field: impl Fn(&str) -> &'a Value) -> Ty {
    let element = element_type(field("PinCategory"), field("PinSubCategory"), field("PinSubCategoryObject"));
    let is =
        |container: &str| field("ContainerType").text() == container || field(&format!("bIs{container}")).is_true();
    if element == Ty::Exec {
        element
    } else if is("Array") {
        Ty::Array(element.into())
    } else if is("Set") {
        Ty::Set(element.into())
    } else if is("Map") {
        let value = |key: &str| field("PinValueType").get(key);
        let value =
            element_type(value("TerminalCategory"), value("TerminalSubCategory"), value("TerminalSubCategoryObject"));
        Ty::Map(element.into(), if value == Ty::Exec { Ty::Wildcard } else { value }.into())
    } else {
        element
    }
}

/// The type of a value that is not a container, or of a container's elements.
fn element_type(category: &Value, detail: &Value, object: &Value) -> Ty {
    let name = last_name(object.text());
    let class = class_name(object.text());
    let class = match class {
        _ if detail.text() == "self" => Ty::SELF,
        "" => "Object",
        class => class,
    };
    match category.text().to_ascii_lowercase().as_str() {
        "exec" => Ty::Exec,
        "bool" => Ty::Bool,
        "byte" | "enum" if !name.is_empty() => Ty::Enum(name.into()),
        "byte" | "enum" => Ty::Byte,
        "int" => Ty::Int,
        "int64" => Ty::Int64,
        "float" | "double" | "real" => Ty::Float,
        "string" => Ty::String,
        "text" => Ty::Text,
        "name" => Ty::Name,
        "struct" if matches!(name, "Vector3f" | "Vector3d") || name.starts_with("Vector_Net") => {
            Ty::structure("Vector")
        }
        "struct" if GAME_STRUCTS.contains(&name) && object.text().contains("UserDefinedStruct") => {
            Ty::structure(&format!("{name}Struct"))
        }
        "struct" if !name.is_empty() => Ty::structure(name),
        "object" => Ty::object(class),
        "interface" => Ty::object("Object"),
        "class" => Ty::Class(class.into()),
        "softobject" | "asset" => Ty::structure("SoftObjectReference"),
        "softclass" | "assetclass" => Ty::structure("SoftClassReference"),
        "fieldpath" => Ty::structure("FieldPath"),
        "delegate" | "mcdelegate" => Ty::Delegate(Vec::new()),
        _ => Ty::Wildcard,
    }
}

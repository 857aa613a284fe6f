//! Blueprints, graphs and nodes, as Unreal holds them.

use bpvm_compiler::names::loosely_equal;

use super::details::Details;
use super::objects::{COMMENT_CLASS, Object};
use super::paths::{bare_path, class_name, last_name};
use super::pins::{self, Pin, PinRef};
use super::value::Value;
use crate::report::Origin;
use crate::types::Ty;

/// A blueprint: a whole export, or all that a paste shows of one.
#[derive(Default)]
pub struct Asset<'t> {
    pub name: String,
    pub origin: Origin,
    pub kind: AssetKind,
    /// The export's outer object. A paste has none.
    pub object: Option<&'t Object>,
    /// The children and grandchildren of `object`, and of its class's values, by name: components, timelines,
    /// curves and data tables.
    pub parts: foldhash::HashMap<&'t str, &'t Object>,
    /// The class's default object, if its values were given.
    pub defaults: Option<&'t Object>,
    /// The parent class, or empty if the text does not name it.
    pub parent: String,
    pub interfaces: Vec<String>,
    pub variables: Vec<VariableDecl>,
    /// The event graph comes first.
    pub graphs: Vec<Graph<'t>>,
}

impl<'t> Asset<'t> {
    pub fn nodes(&self) -> impl Iterator<Item = &Node<'t>> {
        self.graphs.iter().flat_map(|graph| &graph.nodes)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum AssetKind {
    #[default]
    Class,
    /// Functions or macros that have no `Self`.
    Library,
    Interface,
}

/// A variable or local, as a blueprint declares it.
pub struct VariableDecl {
    pub name: String,
    pub ty: Ty,
    pub value: Option<String>,
    /// The function that Unreal calls after each write.
    pub notify: String,
    pub details: Details,
}

impl VariableDecl {
    pub(super) fn read(record: &Value) -> Self {
        // Unreal clears this field when it compiles the blueprint, so an empty value means that the default is unknown.
        let value = Some(record.get("DefaultValue").text()).filter(|value| !value.is_empty());
        VariableDecl {
            name: record.get("VarName").text().to_owned(),
            ty: pins::pin_type(|key| record.get("VarType").get(key)),
            value: value.map(str::to_owned),
            notify: last_name(record.get("RepNotifyFunc").text()).to_owned(),
            details: Details::of_variable(record),
        }
    }
}

pub struct Graph<'t> {
    pub name: String,
    pub kind: GraphKind,
    pub nodes: Vec<Node<'t>>,
    pub locals: Vec<VariableDecl>,
    /// The interface whose function the graph implements, or empty.
    pub interface: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum GraphKind {
    Events,
    Function,
    Macro,
    /// Only holds the parameters of a dispatcher.
    Dispatcher,
}

impl<'t> Graph<'t> {
    pub(super) fn new(name: &str, kind: GraphKind, nodes: Vec<Node<'t>>) -> Self {
        let mut graph = Graph { name: name.to_owned(), kind, nodes, locals: Vec::new(), interface: String::new() };
        if let Some(entry) = graph.entry() {
            graph.locals = entry.object.all("LocalVariables").map(VariableDecl::read).collect();
        }
        graph
    }

    pub fn pin(&self, end: PinRef) -> &Pin {
        &self.nodes[end.node].pins[end.pin]
    }

    /// The node where a function or macro starts.
    pub fn entry(&self) -> Option<&Node<'t>> {
        self.nodes.iter().find(|node| node.is_entry())
    }

    /// The first of the nodes where a function or macro ends.
    pub fn exit(&self) -> Option<&Node<'t>> {
        self.nodes.iter().find(|node| node.is_exit())
    }
}

pub struct Node<'t> {
    /// The node's class, without the `K2Node_` prefix.
    pub class: &'t str,
    pub object: &'t Object,
    pub pins: Vec<Pin>,
    pub at: Option<(i64, i64)>,
    /// For a collapsed graph, the name of the macro that it has become.
    pub body: Option<String>,
}

/// A function, variable, event or dispatcher that a node names.
pub struct Member<'a> {
    pub name: &'a str,
    /// The class that declares it, if the node says.
    pub class: &'a str,
    /// Whether a blueprint declares it, and not the engine.
    pub is_of_blueprint: bool,
    pub is_of_self: bool,
    pub is_local: bool,
}

impl<'t> Node<'t> {
    pub const COMMENT: &'static str = COMMENT_CLASS;
    /// The class of a synthetic node that takes over a split pin from a removed node, and passes its value on.
    pub const SPLIT: &'static str = "split pin";

    /// The inputs or the outputs, with their indices. Orphans and the parts of split pins are left out.
    pub fn side(&self, is_output: bool) -> impl Iterator<Item = (usize, &Pin)> + Clone {
        let pins = self.pins.iter().enumerate();
        pins.filter(move |(_, pin)| pin.is_output == is_output && !pin.is_orphan && pin.parent.is_none())
    }

    pub fn exec(&self, is_output: bool) -> impl Iterator<Item = (usize, &Pin)> + Clone {
        self.side(is_output).filter(|(_, pin)| pin.is_exec())
    }

    /// The data inputs that an author fills in.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, &Pin)> + Clone {
        self.side(false).filter(|(_, pin)| !pin.is_exec() && !pin.is_implicit())
    }

    /// The data outputs, except an event's delegate.
    pub fn outputs(&self) -> impl Iterator<Item = (usize, &Pin)> + Clone {
        let is_given = |pin: &Pin| !pin.is_implicit() || self.class == "Self";
        self.side(true).filter(move |(_, pin)| !pin.is_exec() && pin.name != "OutputDelegate" && is_given(pin))
    }

    pub fn input(&self, name: &str) -> Option<usize> {
        self.side(false).find(|(_, pin)| !pin.is_exec() && loosely_equal(&pin.name, name)).map(|(index, _)| index)
    }

    pub fn output(&self, name: &str) -> Option<usize> {
        self.side(true).find(|(_, pin)| loosely_equal(&pin.name, name)).map(|(index, _)| index)
    }

    /// Whether something is wired to a pin or to a part of it.
    pub fn is_linked(&self, pin: usize) -> bool {
        !self.pins[pin].links.is_empty() || self.pins[pin].parts.iter().any(|&part| self.is_linked(part))
    }

    pub fn is_pure(&self) -> bool {
        !self.pins.iter().any(|pin| pin.is_exec() && !pin.is_orphan)
    }

    pub fn is_disabled(&self) -> bool {
        let is_off = self.object.text("bIsNodeEnabled").eq_ignore_ascii_case("false");
        is_off || self.object.text("EnabledState") == "Disabled"
    }

    pub fn is_entry(&self) -> bool {
        let has_outputs = self.object.get("bCanHaveOutputs").is_true() || self.side(true).next().is_some();
        self.class == "FunctionEntry" || self.class == "Tunnel" && has_outputs
    }

    pub fn is_exit(&self) -> bool {
        self.class == "FunctionResult" || self.class == "Tunnel" && !self.is_entry()
    }

    /// Whether it starts chains, and is not the start of a function or macro.
    pub fn is_event(&self) -> bool {
        let starts = self.exec(false).next().is_none() && self.exec(true).next().is_some();
        starts && !self.is_entry()
    }

    /// Whether the node waits, so that only an event graph can hold it.
    pub fn is_latent(&self) -> bool {
        let is_task = self.class.contains("Async") || self.class.starts_with("Latent");
        // Async nodes are recognised by their class where they can be, since many name their proxy only in their class
        // defaults, which T3D leaves out.
        is_task
            || matches!(self.class, "Timeline" | "PlayMontage" | "AIMoveTo")
            || self.class.starts_with("LoadAsset")
            || !self.object.text("ProxyClass").is_empty()
            || self.input("LatentInfo").is_some()
    }

    pub fn comment(&self) -> &'t str {
        if self.class == Self::SPLIT { "" } else { self.object.text("NodeComment") }
    }

    /// What a property such as `FunctionReference` names.
    pub fn member(&self, key: &str) -> Member<'t> {
        let reference = self.object.get(key);
        let text = |key: &str| reference.get(key).text();
        // Old versions of Unreal write the name and the class as two separate properties.
        let (old_name, old_class) = match key {
            "EventReference" => ("EventSignatureName", "EventSignatureClass"),
            "VariableReference" => ("VariableName", "VariableSourceClass"),
            "DelegateReference" => ("DelegatePropertyName", "DelegateOwnerClass"),
            _ => ("SignatureName", "SignatureClass"),
        };
        let first = |texts: &[&'t str]| texts.iter().copied().find(|text| !text.is_empty()).unwrap_or_default();
        let path = first(&[text("MemberParent"), text("MemberParentClass"), self.object.text(old_class)]);
        let class = class_name(path);
        let is_generated = |path: &str| bare_path(path).ends_with("_C");
        let is_local = !text("MemberScope").is_empty();
        Member {
            name: first(&[text("MemberName"), self.object.text(old_name)]),
            class,
            is_of_blueprint: is_generated(path) || self.target().is_some_and(|pin| is_generated(&pin.type_path)),
            is_of_self: reference.get("bSelfContext").is_true() || class.is_empty() && !is_local,
            is_local,
        }
    }

    /// The class that declares a member, if that is not the blueprint which holds the node.
    pub fn declarer<'a>(&'a self, member: &Member<'a>) -> Option<&'a str> {
        Some(member.class).filter(|class| !class.is_empty()).or_else(|| self.target()?.ty.class())
    }

    /// The `Target` pin, which Unreal calls `self`.
    pub fn target(&self) -> Option<&Pin> {
        self.input("self").map(|pin| &self.pins[pin])
    }

    /// Whether the call has no receiver. Its `Target`, if any, is then the default object of a function library.
    pub fn is_static(&self) -> bool {
        let is_library = |pin: &Pin| pin.is_hidden && !self.member("FunctionReference").is_of_self;
        self.target().is_none_or(|pin| pin.links.is_empty() && (!pin.value.is_empty() || is_library(pin)))
    }
}

//! The tables of a compiled program: its classes, fields, methods, functions, waits and sites.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::audit::FlowGraph;
use super::details::Details;
use super::externs::Extern;
use super::ids::*;
use super::lifecycle::Lifecycle;
use super::modding::Modding;
use super::op::Op;
use super::operand::Operand;
use super::outline::Declared;
use super::rename::Rename;
use super::saving::{StatefulNode, Unwritten};
use super::signature::{Param, Signature};
use super::tick_settings::TickOverrides;
use super::type_bytes;
use super::types::{Kind, Types};

/// The stored value in which a `WaitFor` keeps the object that it waits on, or `None` if it is not waiting.
pub const AWAITED: &str = "@Awaited";

/// How many ancestors a class may have. Finding a name takes a step for each.
pub const MAX_ANCESTORS: usize = 256;

/// How many interfaces a class and its ancestors may list. A cast takes a step for each.
pub const MAX_INTERFACES: usize = 1024;

/// A whole program. The default holds what is built in: the types, `Object`, `Actor` with its three events, and `Component`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Code {
    #[serde(with = "type_bytes")]
    pub types: Types,
    /// A parent comes before its children.
    pub classes: Table<ClassId, Class>,
    pub fields: Table<FieldId, Field>,
    pub methods: Table<MethodId, Method>,
    pub functions: Table<FunctionId, Function>,
    pub natives: Table<NativeId, Native>,
    pub externs: Table<ExternId, Extern>,
    pub waits: Table<WaitId, Wait>,
    pub texts: Table<TextId, String>,
    /// The types whose defaults a world makes first, in this order, since one may read another. Only a program that has
    /// constants lists any.
    pub default_order: Vec<TypeId>,
    pub sites: Table<SiteId, Site>,
    /// The paths of the source files. They are stored apart from the code, since they depend on where it was compiled.
    #[serde(skip)]
    pub files: Table<FileId, String>,
    pub renames: Vec<Rename>,
    /// Sorted by name.
    pub details: Vec<Details>,
    pub outline: Vec<Declared>,
    pub unwritten: Vec<Unwritten>,
    /// The names of the program's own macros, by which a reload tells one that was renamed from one that was replaced.
    pub macros: Vec<String>,
    /// Whether `Tick` events may run in lanes.
    pub lanes: bool,
    /// Whether it has the probes that report to an observer.
    pub is_observable: bool,
    /// The flow graph for auditing tests. Only a program that is compiled for `bpvm test` has one, and has audit marks.
    pub audit: Option<FlowGraph>,
    pub lifecycle: Lifecycle,
    pub modding: Modding,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Class {
    pub name: String,
    /// Only `Object` has none. An interface's is `Object`.
    pub parent: Option<ClassId>,
    pub is_interface: bool,
    /// Whether it only holds the defaults of one listed component. Graphs and hosts are told of its parent instead.
    pub is_listing: bool,
    /// Whether only its children may have instances.
    pub is_abstract: bool,
    /// The interfaces that it adds to its parent's.
    pub interfaces: Vec<ClassId>,
    /// Its own bodies, which hide inherited ones. A function takes exactly its method's parameters and outputs.
    pub methods: Vec<(MethodId, FunctionId)>,
    /// Parameterless functions that write the defaults that are not zero. Each world runs them once, after those of
    /// the ancestors, on a template from which it then copies every instance.
    pub setup: Vec<FunctionId>,
    /// The names of the values in its own event graph that have no [`Role::Frame`] field, because no later event reads
    /// them. If a save holds one, dropping it loses nothing.
    pub unstored: Vec<String>,
    /// The stateful nodes of its own event graph.
    pub stateful: Vec<StatefulNode>,
    /// The variables, its own or inherited, to which it gives a default other than by leaving them zero.
    pub written_defaults: Vec<FieldId>,
    /// How it ticks, where that differs from its parent.
    pub tick: TickOverrides,
}

/// A part of every instance of `class` and its children.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    pub class: ClassId,
    /// For a value of an event frame or a wait, the path of its node, such as `loop/next`.
    pub name: String,
    pub ty: TypeId,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// A variable of the blueprint. This is the only role that keeps objects alive.
    Variable,
    /// A list of delegates, and an index over it.
    Dispatcher,
    /// A stored output or a macro's local, in an event graph.
    Frame,
    /// A value that only nested calls share. It means nothing once the host's call has returned, so it is not saved.
    Scratch,
    /// An `Int64` that only the machine touches: which entry of the queue is this instance's wait, or 0.
    Wait,
    /// An `Int64` that holds the flags of up to 64 [`Unwritten`] variables.
    SetFlags,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Method {
    /// The name by which a host calls it, and which a delegate prints.
    pub name: String,
    /// The class or interface that declares it.
    pub owner: ClassId,
    pub signature: Signature,
    pub kind: MethodKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MethodKind {
    /// An event or function.
    Declared,
    /// What a delegate names in place of a method that has outputs or `ref` parameters.
    Adapter(MethodId),
    /// The continuation of a `WaitFor` on this dispatcher. Its name is the node's path.
    Resumes(FieldId),
    /// Written by the compiler for the command line.
    Launch,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    /// Such as `Door.Open`.
    pub name: String,
    /// The class that Self is known to have. Without one, the function may not use Self.
    pub class: Option<ClassId>,
    /// Whether it is one of a file's own `functions` or `curves`, which a host may call by its name.
    pub is_free: bool,
    pub signature: Signature,
    /// The frame: first the parameters. Other owned and `Ref` slots start empty, and plain ones with any bits.
    pub slots: Table<Slot, Kind>,
    /// The body, which runs from the first op. The last must be an exit.
    pub ops: Table<Label, Op>,
    /// The node that each op came from.
    pub sites: Table<Label, SiteId>,
}

/// One form of a node of the [`Catalog`](crate::catalog::Catalog).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Native {
    pub node: String,
    pub form: u32,
    /// What each [`PinType::Param`](crate::catalog::PinType::Param) stands for.
    pub params: Vec<TypeId>,
    /// The types of the form's inputs, the `ref` one included, with `params` filled in.
    pub inputs: Vec<TypeId>,
    /// The types of the form's outputs, with `params` filled in.
    pub outputs: Vec<TypeId>,
}

/// One placing of a latent node, such as a `Delay`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wait {
    /// The field that records an instance's pending wait. It has [`Role::Wait`], and belongs to this wait alone.
    pub field: FieldId,
    /// The continuation. It has no outputs, and no parameters but the results of a latent [`Extern`].
    pub resume: FunctionId,
    /// The latent extern that ends the wait, if a host does.
    pub node: Option<ExternId>,
    pub site: SiteId,
    /// Whether it lasts into the next frame even if it starts during the ticks.
    pub until_next_frame: bool,
    /// Whether its deadline is in real time, which no pause or dilation affects.
    pub in_real_time: bool,
}

/// A node, as warnings, stacks and listings name it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
    /// Such as `Door.graph`, `Door.Open` or `ForLoop`.
    pub graph: Arc<str>,
    /// Whether `graph` is a standard macro.
    pub is_standard: bool,
    pub node: Arc<str>,
    /// For a node of a macro, the node that placed the macro. Its id is lower than this site's.
    pub placed_at: Option<SiteId>,
    /// For a node of a function that was inlined, the call. Its id is lower than this site's.
    pub called_from: Option<SiteId>,
    /// For an op whose place was wired at other nodes, such as a `Get`: the node of its root, and of each of its steps.
    /// Their ids are lower than this site's.
    pub origins: Vec<SiteId>,
}

impl Code {
    /// The host's node that a wait is at, unless it is at a delay.
    pub fn node_of(&self, wait: WaitId) -> Option<&Extern> {
        self.waits[wait].node.map(|node| &self.externs[node])
    }

    /// Whether a wait has an exit for when its target dies. The last parameter of its continuation then says to take that.
    pub fn has_target_lost(&self, wait: WaitId) -> bool {
        self.node_of(wait).is_some_and(|node| node.rules.target_lost.is_some())
    }

    /// The parameters of a wait's continuation that the host gives: its exit, if it has several, and its outputs.
    pub fn host_results(&self, wait: WaitId) -> &[Param] {
        let params = &self.functions[self.waits[wait].resume].signature.params;
        &params[..params.len() - usize::from(self.has_target_lost(wait))]
    }

    /// The class, then its parent, and so on to `Object`.
    pub fn ancestry(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.classes[class].parent)
    }

    /// Whether `class` is `base` or descends from it.
    pub fn descends(&self, class: ClassId, base: ClassId) -> bool {
        self.ancestry(class).any(|class| class == base)
    }

    /// Whether its instances are actors or components.
    pub fn has_lifecycle(&self, class: ClassId) -> bool {
        self.ancestry(class).any(|class| class == ClassId::ACTOR || class == ClassId::COMPONENT)
    }

    /// The class that a graph would name for an instance of `class`.
    pub fn written_class(&self, class: ClassId) -> ClassId {
        self.classes[class].parent.filter(|_| self.classes[class].is_listing).unwrap_or(class)
    }

    /// The inverse of [`ClassId::value`].
    pub fn class_of_value(&self, value: u64) -> Option<ClassId> {
        (1..=self.classes.len() as u64).contains(&value).then(|| ClassId(value as u32 - 1))
    }

    /// The kind of an operand of a function. A constant counts as plain.
    pub fn kind_of(&self, function: &Function, operand: Operand) -> Kind {
        match operand {
            Operand::Slot(slot) => function.slots[slot],
            Operand::Var(var) => self.types.kinds(self.fields[var.field].ty)[var.offset as usize],
            Operand::Constant(_) => Kind::Plain,
            Operand::Text(_) => Kind::Owned(TypeId::STRING),
        }
    }

    /// Whether `class` is `base`, descends from it or implements it.
    pub fn is_a(&self, class: ClassId, base: ClassId) -> bool {
        self.ancestry(class).any(|class| class == base || self.classes[class].interfaces.contains(&base))
    }

    /// The details of the declaration with exactly this full name.
    pub fn details_of(&self, name: &str) -> Option<&Details> {
        let position = self.details.binary_search_by(|details| details.name.as_str().cmp(name));
        self.details.get(position.ok()?)
    }

    /// The details that a class, or else its nearest ancestor that has any, gives to a member.
    pub fn member_details(&self, class: ClassId, member: &str) -> Option<&Details> {
        self.ancestry(class).find_map(|class| self.details_of(&format!("{}.{member}", self.classes[class].name)))
    }

    /// The type as a graph spells it.
    pub fn spell(&self, ty: TypeId) -> String {
        self.types.spell(ty, &|class| self.classes[class].name.clone())
    }

    /// The nodes that lead to a site through the macros around it, outermost first.
    pub fn placings(&self, site: SiteId) -> Vec<&Site> {
        let outward = std::iter::successors(Some(&self.sites[site]), |site| Some(&self.sites[site.placed_at?]));
        let mut placings: Vec<&Site> = outward.collect();
        placings.reverse();
        placings
    }

    /// The ids of [`Code::placings`], such as `loop/test`.
    pub fn path(&self, site: SiteId) -> String {
        self.placings(site).iter().map(|site| &*site.node).collect::<Vec<_>>().join("/")
    }
}

impl Default for Code {
    fn default() -> Self {
        let class = |name: &str, parent| Class { name: name.to_owned(), parent, ..Class::default() };
        let event = |name: &str, params| Method {
            name: name.to_owned(),
            owner: ClassId::ACTOR,
            signature: Signature { params, outputs: Vec::new() },
            kind: MethodKind::Declared,
        };
        let delta = Param { name: "DeltaSeconds".to_owned(), ty: TypeId::FLOAT, by_ref: false };
        Self {
            types: Types::default(),
            classes: vec![
                class("Object", None),
                class("Actor", Some(ClassId::OBJECT)),
                class("Component", Some(ClassId::OBJECT)),
            ]
            .into(),
            fields: Table::default(),
            methods: vec![event("BeginPlay", vec![]), event("Tick", vec![delta]), event("EndPlay", vec![])].into(),
            functions: Table::default(),
            natives: Table::default(),
            externs: Table::default(),
            waits: Table::default(),
            texts: Table::default(),
            default_order: Vec::new(),
            sites: Table::default(),
            files: Table::default(),
            renames: Vec::new(),
            details: Vec::new(),
            outline: Vec::new(),
            unwritten: Vec::new(),
            macros: Vec::new(),
            lanes: false,
            is_observable: false,
            audit: None,
            lifecycle: Lifecycle::default(),
            modding: Modding::default(),
        }
    }
}

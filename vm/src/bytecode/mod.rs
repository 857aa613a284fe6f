//! A compiled program as plain data: the compiler's output and the verifier's input. Nothing here runs or is trusted.

mod arithmetic;
mod audit;
mod bytes;
mod effects;
mod externs;
mod ids;
mod op;
mod operand;
mod parts;
mod print;
mod rename;
mod saving;
mod types;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use arithmetic::{BinaryOp, Bits, Specialise, UnaryOp};
pub use audit::{BlockId, Edge, FlowGraph, Mark};
pub use effects::{Access, CallEffect, ObjectEffect, Purity};
pub use externs::{Extern, ExternKind};
pub use ids::*;
pub use op::{Op, Probe};
pub use operand::{Callee, Cell, IfMissing, Operand, Place, Receiver, Root, Step, Typed, Var};
pub use parts::{Part, PartMut};
pub use rename::{Rename, Renamed};
pub use saving::{GATE_COUNT, GATE_USED, StatefulKind, StatefulNode, Unwritten};
pub use types::{Kind, MAX_STRUCT_DEPTH, MAX_WIDTH, Member, Type, Types};

/// The stored value in which a `WaitFor` keeps the object that it waits on, or `None` if it is not waiting.
pub const AWAITED: &str = "@Awaited";

/// How many ancestors a class may have. Finding a name takes a step for each.
pub const MAX_ANCESTORS: usize = 256;

/// How many interfaces a class and its ancestors may list. A cast takes a step for each.
pub const MAX_INTERFACES: usize = 1024;

/// A whole program. The default holds what is built in: the types, `Object`, `Actor` and its three events.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Code {
    #[serde(with = "bytes::types")]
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
    pub sites: Table<SiteId, Site>,
    /// Whoever stores the code stores these apart, since they depend on where it was compiled.
    #[serde(skip)]
    pub files: Table<FileId, String>,
    pub renames: Vec<Rename>,
    pub unwritten: Vec<Unwritten>,
    /// The names of the program's own macros, by which a reload tells one that was renamed from one that was replaced.
    pub macros: Vec<String>,
    /// Whether `Tick` events may run in lanes.
    pub lanes: bool,
    /// Whether it has probes.
    pub is_observable: bool,
    /// Only a program that is compiled for `bpvm test` has one, and has marks.
    pub audit: Option<FlowGraph>,
    /// The event that a new actor gets before `BeginPlay`, if any class has a body for it.
    pub construction_script: Option<MethodId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Class {
    pub name: String,
    /// Only `Object` has none. An interface's is `Object`.
    pub parent: Option<ClassId>,
    pub is_interface: bool,
    /// Those that it adds to its parent's.
    pub interfaces: Vec<ClassId>,
    /// Its own bodies, which hide inherited ones. A function takes exactly its method's parameters and outputs.
    pub methods: Vec<(MethodId, FunctionId)>,
    /// Parameterless functions that write the defaults that are not zero. Each world runs them once, after those of
    /// the ancestors, on a template from which it then copies every instance.
    pub setup: Vec<FunctionId>,
    /// The values of its own event frame that have no [`Role::Frame`] field, because no later entry reads them. A save that
    /// holds one loses nothing by it.
    pub unstored: Vec<String>,
    /// Those of its own event graph.
    pub stateful: Vec<StatefulNode>,
    /// The variables, its own or inherited, to which it gives a default other than by leaving them zero.
    pub written_defaults: Vec<FieldId>,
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
    /// The only role that keeps objects alive.
    Variable,
    /// A list of delegates, and an index over it.
    Dispatcher,
    /// A stored output or a macro's local, in an event graph.
    Frame,
    /// What only calls that overlap share. It means nothing between entries, so it is not saved.
    Scratch,
    /// An `Int64` that only the machine touches: which entry of the queue is this instance's wait, or 0.
    Wait,
    /// An `Int64` that holds the flags of up to 64 [`Unwritten`] variables.
    SetFlags,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Method {
    /// As a host calls it and a delegate prints it.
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
    /// The rest of a `WaitFor` on this dispatcher. Its name is the node's path.
    Resumes(FieldId),
    /// Written by the compiler for the command line.
    Launch,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub params: Vec<Param>,
    pub outputs: Vec<Param>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    pub ty: TypeId,
    /// Whether it takes one `Ref` slot in place of its type's slots. An output never does.
    pub by_ref: bool,
}

impl Signature {
    pub fn param_types(&self) -> Vec<TypeId> {
        self.params.iter().map(|param| param.ty).collect()
    }

    pub fn output_types(&self) -> Vec<TypeId> {
        self.outputs.iter().map(|output| output.ty).collect()
    }

    pub fn param_kinds(&self, types: &Types) -> Vec<Kind> {
        Self::kinds(&self.params, types)
    }

    pub fn output_kinds(&self, types: &Types) -> Vec<Kind> {
        Self::kinds(&self.outputs, types)
    }

    fn kinds(params: &[Param], types: &Types) -> Vec<Kind> {
        let mut kinds = Vec::new();
        for param in params {
            if param.by_ref {
                kinds.push(Kind::Ref(types.erased(param.ty)));
            } else {
                kinds.extend(types.kinds(param.ty));
            }
        }
        kinds
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    /// Such as `Door.Open`.
    pub name: String,
    /// The class that Self is known to have. Without one, the function may not use Self.
    pub class: Option<ClassId>,
    pub signature: Signature,
    /// The frame: first the parameters. Other owned and `Ref` slots start empty, and plain ones with any bits.
    pub slots: Table<Slot, Kind>,
    /// Runs from the first. The last must be an exit.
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
    /// Likewise.
    pub outputs: Vec<TypeId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wait {
    /// Has [`Role::Wait`], and belongs to this wait alone.
    pub field: FieldId,
    /// Has no outputs, and no parameters but the results of a latent [`Extern`].
    pub resume: FunctionId,
    /// That extern.
    pub node: Option<ExternId>,
    pub site: SiteId,
    /// Whether it lasts into the next frame even if it starts during the ticks.
    pub until_next_frame: bool,
}

/// A node, as warnings, stacks and listings name it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
    /// Such as `Door.graph`, `Door.Open` or `ForLoop`.
    pub graph: Arc<str>,
    /// Whether that is a standard macro.
    pub is_standard: bool,
    pub node: Arc<str>,
    /// For a node of a macro, the node that placed the macro. An earlier site.
    pub placed_at: Option<SiteId>,
    /// For a node of a function that was inlined, the call. An earlier site.
    pub called_from: Option<SiteId>,
    /// For an op whose place was wired at other nodes, such as a `Get`: the node of its root, and of each of its steps.
    /// Earlier sites.
    pub origins: Vec<SiteId>,
}

impl Code {
    /// The class, then its parent, and so on to `Object`.
    pub fn ancestry(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.classes[class].parent)
    }

    /// Whether `class` is `base` or descends from it.
    pub fn descends(&self, class: ClassId, base: ClassId) -> bool {
        self.ancestry(class).any(|class| class == base)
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
            classes: vec![class("Object", None), class("Actor", Some(ClassId::OBJECT))].into(),
            fields: Table::default(),
            methods: vec![event("BeginPlay", vec![]), event("Tick", vec![delta]), event("EndPlay", vec![])].into(),
            functions: Table::default(),
            natives: Table::default(),
            externs: Table::default(),
            waits: Table::default(),
            texts: Table::default(),
            sites: Table::default(),
            files: Table::default(),
            renames: Vec::new(),
            unwritten: Vec::new(),
            macros: Vec::new(),
            lanes: false,
            is_observable: false,
            audit: None,
            construction_script: None,
        }
    }
}

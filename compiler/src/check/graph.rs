//! Checked graphs: every name resolved, every pin typed, and every operator of an expression a node of its own.
//!
//! A macro is not expanded here. It has a graph for each type that it is placed with, which its placings point to.

use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use bpvm_vm::bytecode::{Bits, ClassId, Code, FieldId, FunctionId, MethodId, Table, TypeId};
use bpvm_vm::ids;
use smallvec::SmallVec;

use super::trace::Trace;
use crate::declare::builtin::{Computation, Flow, TextKind};
use crate::declare::constants::ConstantId;
use crate::declare::signature::{Pin, Signature};
use crate::declare::symbols::{MacroId, RoutineId};
use crate::declare::types::{Params, TypeList, UNKNOWN};
use crate::diagnostics::Span;
use crate::names::Name;

ids! {
    GraphId;
    NodeId;
    /// A local of a function or macro, or a function's input.
    LocalId;
}

pub struct Graph {
    /// The full name, such as `Door.graph` or `Door.Open`.
    pub name: Name,
    pub span: Span,
    pub kind: GraphKind,
    /// The nodes. Those that the author wrote are in the order of the file.
    pub nodes: Table<NodeId, Node>,
    /// The locals. A function's inputs come first.
    pub locals: Table<LocalId, Local>,
    /// What a function gives if it ends with no `Return`.
    pub results: Vec<Input>,
    /// The `Entry` of a function, or the `Inputs` of a macro.
    pub entry: Option<NodeId>,
    /// A macro's `Outputs`.
    pub exit: Option<NodeId>,
    /// Whether an author wrote it, and not the compiler.
    pub is_written: bool,
    /// The present id and the former one of each node that has a `was`.
    pub former_ids: Vec<(Name, Name)>,
    /// For a graph of a state machine, what the paths of its nodes start with, such as `Brain/Idle`.
    pub path: Option<Name>,
    pub state: Option<StateScope>,
    pub trace: Trace,
}

/// What makes an event graph that of a state, whose waits and timers last only while it is active.
pub struct StateScope {
    /// The state is active while this variable of Self holds a variant whose number is in `range`.
    pub variable: FieldId,
    pub range: RangeInclusive<usize>,
    /// The hidden events that reset the graph's macros, and that drop its waits and timers. Lowering gives them bodies.
    pub reset: RoutineId,
    pub cancel: RoutineId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraphKind {
    Events(ClassId),
    Function(FunctionId),
    Macro,
}

pub struct Local {
    pub pin: Pin,
    /// The initial value, or `None` for a function's input.
    pub initial: Option<Input>,
}

pub struct Node {
    /// A node within an expression has the id and span of the node whose wire that is.
    pub id: Name,
    pub span: Span,
    /// Whether it is part of an expression. Then it is among the steps of exactly one input.
    pub inline: bool,
    /// Whether it is disabled. Then no link leads to it, and no wire reads it.
    pub is_disabled: bool,
    pub action: Action,
    pub signature: Rc<Signature>,
    /// Which of the signature's forms it has, and what the type parameters of that stand for.
    pub form: usize,
    pub params: Params,
    /// One input for each pin, of exactly the pin's type. The exception is a `Targets` pin, which may have an array.
    pub inputs: Vec<Input>,
    pub outputs: TypeList,
    /// Where each exec output leads.
    pub links: Vec<Option<Link>>,
}

/// The far end of an exec link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub node: NodeId,
    /// The index of the node's exec input.
    pub pin: usize,
}

/// What a node does.
#[derive(Clone, Debug)]
pub enum Action {
    /// A comment, a `Get` of a place, or a node with a mistake.
    Nothing,
    Event(RoutineId),
    Entry,
    Return,
    Inputs,
    Outputs,
    Flow(Flow),
    /// A `Switch`, with the constant for each exec output. That of `Default` is `None`.
    Switch(Vec<Option<Operand>>),
    Compute(Computation),
    /// Joins pieces of text, each followed by the input that has this index.
    Format(Vec<(Name, Option<usize>)>),
    /// Makes a `Text` from the stored form of a message. The inputs in `arguments` are its arguments, named as their pins
    /// are. Each is a `Text` if it was given one, whatever its pin's type.
    Text {
        kind: TextKind,
        message: Name,
        arguments: Range<usize>,
    },
    /// An index into the catalog.
    Catalog(usize),
    /// A placing of a macro. It has no body if the macro cannot be expanded.
    Macro {
        id: MacroId,
        body: Option<GraphId>,
    },
    Call(Callee),
    /// `CallLater`. Its inputs are the arguments, the delay and perhaps a target. A message is as in [`Callee::Message`].
    CallLater {
        method: MethodId,
        is_message: bool,
    },
    /// A node of the host, or a method of one of its classes.
    Host {
        node: RoutineId,
        latent: bool,
    },
    /// Writes its first input to the place that is its second.
    Set,
    /// Stands for a variable of its target.
    GetMember(FieldId),
    /// Writes a variable of its target, and stores that target as its only output.
    SetMember(FieldId),
    Copy,
    Make,
    Break,
    Cast(ClassId),
    /// `Spawn`, `Construct` or `AddComponent`, with the variables that its inputs after the first are for.
    Create {
        class: ClassId,
        fields: Vec<FieldId>,
        how: Creation,
    },
    Dispatcher(Dispatch, FieldId),
    CreateEvent {
        method: MethodId,
        /// The classes in which `method` shares its body with another method. On those, the other method is used, so that
        /// all delegates to one event are equal.
        exceptions: Vec<(ClassId, MethodId)>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Creation {
    /// If a `Transform` follows the inputs for variables: the variables for its location, rotation and scale.
    pub transform: Option<[FieldId; 3]>,
    pub start: Start,
}

/// What becomes of a new object once it has its values.
#[derive(Clone, Copy, Debug)]
pub enum Start {
    /// If it is an actor, it begins.
    Now,
    /// The actor's spawn is left under way, for its level to finish.
    Later,
    /// The component is passed to this method of the node's target.
    Adopted(MethodId),
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// The target of a `Parent` call where the parent has no body. It does nothing.
    Nothing,
    Function(FunctionId),
    Method(MethodId),
    /// A method of an interface. It may be called on any object, and on `None`.
    Message(MethodId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Bind,
    Unbind,
    UnbindAll,
    Call,
    WaitFor,
}

/// What an input pin is wired to.
#[derive(Clone, Debug)]
pub struct Input {
    /// The nodes of its expression, in the order that they run. The inputs of those nodes have no steps of
    /// their own, except for a macro's.
    pub steps: SmallVec<[NodeId; 4]>,
    pub operand: Operand,
}

/// A constant or a place. It is read when the node that takes it runs, and no sooner.
#[derive(Clone, Debug)]
pub struct Operand {
    pub ty: TypeId,
    pub source: Source,
}

/// Where an operand's value comes from.
#[derive(Clone, Debug)]
pub enum Source {
    /// Nothing, on an optional pin.
    Absent,
    /// The type's default.
    Default,
    Bits(u64),
    Text(Name),
    /// A constant or table of the program. It counts as a place, which no node may write.
    Constant(ConstantId),
    /// A value of a table: a struct's fields, or a container's items, or its keys and values in turn. As nodes, a large table
    /// would take a register for each cell.
    Composite(Box<[Operand]>),
    This,
    /// A delegate to an event of Self.
    Delegate(MethodId),
    Local(LocalId),
    /// A data input of the macro that this is in.
    Input(usize),
    /// A variable of Self.
    Variable(FieldId),
    Output(NodeId, usize),
    /// A struct's field, by its position.
    Field(Box<Operand>, usize),
    /// An object's variable.
    Member(Box<Operand>, FieldId),
    /// An array and an index, or a map and a key.
    Element(Box<[Operand; 2]>),
    Converted(Box<Operand>),
}

impl Operand {
    /// Stands in for a wire with a mistake.
    pub const UNKNOWN: Operand = Operand { ty: UNKNOWN, source: Source::Default };

    pub fn new(ty: TypeId, source: Source) -> Self {
        Operand { ty, source }
    }

    pub fn bits(ty: TypeId, value: impl Bits) -> Self {
        Operand::new(ty, Source::Bits(value.to_slot()))
    }

    pub fn text(text: &str) -> Self {
        Operand::new(TypeId::STRING, Source::Text(text.into()))
    }

    /// Its text, if it is a constant `String`.
    pub fn constant_text(&self) -> Option<&str> {
        if let (TypeId::STRING, Source::Text(text)) = (self.ty, &self.source) { Some(text) } else { None }
    }

    /// The operand before any conversion.
    pub fn unconverted(&self) -> &Operand {
        if let Source::Converted(inner) = &self.source { inner.unconverted() } else { self }
    }

    /// Visits this operand, and all the operands nested in it.
    pub fn parts<'o>(&'o self, visit: &mut impl FnMut(&'o Operand)) {
        visit(self);
        for inner in self.inner() {
            inner.parts(visit);
        }
    }

    /// Visits those of its parts that have no others inside them.
    pub fn leaves(&self, visit: &mut impl FnMut(&Operand)) {
        self.parts(&mut |part| {
            if part.inner().is_empty() {
                visit(part);
            }
        });
    }

    fn inner(&self) -> &[Operand] {
        match &self.source {
            Source::Field(inner, _) | Source::Member(inner, _) | Source::Converted(inner) => {
                std::slice::from_ref(inner)
            }
            Source::Element(both) => &both[..],
            Source::Composite(parts) => parts,
            _ => &[],
        }
    }
}

impl From<Operand> for Input {
    fn from(operand: Operand) -> Self {
        Input { steps: SmallVec::new(), operand }
    }
}

impl Node {
    pub fn is_pure(&self) -> bool {
        self.signature.is_pure()
    }

    pub fn is_latent(&self) -> bool {
        matches!(
            self.action,
            Action::Flow(Flow::Delay(_)) | Action::Dispatcher(Dispatch::WaitFor, _) | Action::Host { latent: true, .. }
        )
    }

    /// Its data inputs, with their names and roles.
    pub fn pins(&self) -> &[Pin] {
        &self.signature.forms[self.form].inputs
    }
}

impl Graph {
    pub fn new(name: &str, span: Span, kind: GraphKind) -> Self {
        Graph {
            name: name.into(),
            span,
            kind,
            nodes: Table::default(),
            locals: Table::default(),
            results: Vec::new(),
            entry: None,
            exit: None,
            is_written: true,
            former_ids: Vec::new(),
            path: None,
            state: None,
            trace: Trace::default(),
        }
    }

    /// The class of Self, in a function or an event graph.
    pub fn class(&self, code: &Code) -> Option<ClassId> {
        match self.kind {
            GraphKind::Events(class) => Some(class),
            GraphKind::Function(function) => code.functions[function].class,
            GraphKind::Macro => None,
        }
    }

    /// The macros that it places, each with its body there.
    pub fn placings(&self) -> impl Iterator<Item = (MacroId, Option<GraphId>)> {
        let placing = |node: &Node| if let Action::Macro { id, body } = node.action { Some((id, body)) } else { None };
        self.nodes.items().iter().filter_map(placing)
    }

    /// Whether the operand can be written to, with an effect that something else could see.
    pub fn is_place(&self, operand: &Operand) -> bool {
        match &operand.source {
            Source::Local(_) | Source::Input(_) | Source::Variable(_) | Source::Member(..) => true,
            Source::Constant(_) => true,
            &Source::Output(node, _) => !self.nodes[node].inline,
            Source::Field(whole, _) => self.is_place(whole),
            Source::Element(both) => self.is_place(&both[0]),
            _ => false,
        }
    }
}

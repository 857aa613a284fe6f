//! The symbol table: everything that a program declares.
//!
//! Names live in layers, each of which hides those after it: a class with its ancestors, the program, the host and the
//! library. `lookup` searches them.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use bpvm_vm::bytecode::{ClassId, FieldId, FunctionId, Id, MethodId, MethodKind, Param, Table, TypeId};
use bpvm_vm::catalog::Catalog;
use bpvm_vm::{bytecode, ids};
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::builtin::BuiltinNode;
use super::constants::{Constant, ConstantId};
use super::curves::Curve;
use super::former::{FormerMembers, FormerNames};
use super::gameplay_tags::GameplayTags;
use super::imports::Imports;
use super::machines::{Chart, Machine};
use super::uses::Uses;

use super::signature::{Pin, PinRole, Signature};
use super::types::TypeRules;
use crate::diagnostics::{FileId, Problem, Span};
use crate::model::members::StandardMember;
use crate::model::syntax;
use crate::names::{Name, Names};

ids! {
    /// An event, a function or an interface's function.
    RoutineId;
    /// A macro of the program, or a standard one that it places.
    MacroId;
}

pub struct Symbols<'a> {
    pub types: TypeRules,
    pub library: Library<'a>,
    pub host: HostLayer,
    pub imports: Imports,
    pub uses: Uses,
    /// The program's enums, structs, interfaces and blueprints.
    pub type_names: Names<(TypeId, Span)>,
    /// The former names of those.
    pub former_types: FormerNames,
    /// The former names of pins and locals, by the spans of their declarations.
    pub former_pins: HashMap<Span, Vec<Name>>,
    /// The program's functions and macros.
    pub callables: Names<Callable>,
    pub constants: Table<ConstantId, Constant<'a>>,
    pub constant_names: Names<ConstantId>,
    /// What `details` say of a declaration, by the span of its name.
    pub details: HashMap<Span, bytecode::Details>,
    pub variants: HashMap<TypeId, Names<usize>>,
    /// The labels of those variants that have one, by enum and position.
    pub labels: HashMap<(TypeId, usize), Name>,
    pub gameplay_tags: GameplayTags,
    /// Every struct, after the structs that it holds by value.
    pub structs: IndexMap<TypeId, Struct>,
    pub classes: Table<ClassId, Class<'a>>,
    pub fields: Fields<'a>,
    /// The variables that only the compiler's own graphs set: those that hold a listed component, or a level's actors.
    pub managed: HashSet<FieldId>,
    pub standard: UsedMembers,
    pub routines: Table<RoutineId, Routine<'a>>,
    pub macros: Table<MacroId, Macro<'a>>,
    /// The event that each `Event` or `CustomEvent` node implements, by the span of the node's id.
    pub events: HashMap<Span, RoutineId>,
    /// Functions whose bodies are yet to be generated. Each only forwards to a routine with a different signature.
    pub adapters: Vec<(FunctionId, RoutineId)>,
    /// For each method of an interface, the classes that implement it with the body of another method, and those bodies.
    pub implementations: HashMap<MethodId, Vec<(ClassId, RoutineId)>>,
    /// The parameters of events and dispatchers that are marked `ref`, to no effect.
    pub ignored_refs: Vec<Span>,
    /// The keys behind each function that is a curve.
    pub curves: IndexMap<RoutineId, Curve>,
    /// The macro of each `Timeline` that has tracks, by the span of the node's id.
    pub timelines: HashMap<Span, MacroId>,
    /// The state machines, by their variables.
    pub machines: IndexMap<FieldId, Rc<Machine<'a>>>,
    pub hooks: Vec<Hook>,
    /// While a graph is checked again, the hidden events that it has yet to add again, last first. Other graphs call them.
    pub spare_events: Vec<RoutineId>,
    /// The classes before this one are built in, or the host's.
    pub(super) first_own_class: ClassId,
    /// In a mod, the files that declare its game's exports.
    pub(super) game_files: HashSet<FileId>,
    /// What [`Self::broadcast_method`] has made so far.
    pub(super) broadcasts: HashMap<FieldId, MethodId>,
    /// The adapters that [`Self::delegate_method`] has made so far.
    delegate_methods: HashMap<MethodId, MethodId>,
}

/// Where something is declared, which decides the names that it sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Library,
    Host,
    Program,
    Class(ClassId),
}

impl Home {
    pub fn class(self) -> Option<ClassId> {
        if let Home::Class(class) = self { Some(class) } else { None }
    }
}

/// What a name in a node, or before a parenthesis, may stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callable {
    Routine(RoutineId),
    Macro(MacroId),
    /// An index into the [`Library`].
    Library(usize),
}

/// The outermost layer of names: the built-in types and nodes, the standard macros, and the catalog.
pub struct Library<'a> {
    pub catalog: &'a Catalog,
    pub types: Names<(TypeId, Span)>,
    /// The indices run through the built-in nodes, then the standard macros, then the catalog's nodes.
    pub nodes: Names<Callable>,
    /// The nodes whose pins have been worked out so far, by index.
    pub(super) loaded: HashMap<usize, (LibraryNode, Rc<Signature>)>,
}

#[derive(Clone, Copy)]
pub enum LibraryNode {
    Builtin(&'static BuiltinNode),
    Macro(MacroId),
    /// An index into the catalog.
    Catalog(usize),
}

/// What the `externs` of a program declare, besides the members of classes.
#[derive(Default)]
pub struct HostLayer {
    pub types: Names<(TypeId, Span)>,
    pub nodes: Names<Callable>,
    /// The spans of the default values in externs. Those see the host's names, but not the program's.
    pub defaults: HashSet<Span>,
    pub conflicts: Vec<Conflict>,
    /// The other files that declare the same extern, keyed by the span of the name in the declaration that is kept.
    pub redeclarations: HashMap<Span, Vec<FileId>>,
    /// The ids of the host's routines, which are consecutive.
    pub(super) routines: Range<usize>,
}

/// A variable that the host keeps.
#[derive(Clone, Copy)]
pub struct Property<'a> {
    pub class: ClassId,
    pub syntax: &'a syntax::Property,
}

impl HostLayer {
    pub fn declares(&self, callable: Callable) -> bool {
        matches!(callable, Callable::Routine(id) if self.routines.contains(&id.index()))
    }
}

/// Two declarations of one extern that differ. It is reported once the nodes that use it are known.
pub struct Conflict {
    /// The span of the name in the declaration that graphs are checked against.
    pub kept: Span,
    pub problem: Problem,
}

pub struct Struct {
    pub span: Span,
    pub fields: Vec<Pin>,
    pub names: Names<usize>,
    /// How deeply it nests structs by value: 1 if it holds none.
    pub depth: usize,
    /// The pins of its `Make`, which all placings share.
    pub make: OnceCell<Rc<Signature>>,
}

/// The names that a class or interface adds to its parent's.
#[derive(Default)]
pub struct Class<'a> {
    /// Where it is named, unless it is built in.
    pub span: Option<Span>,
    pub syntax: Option<&'a syntax::Keyed<syntax::Blueprint>>,
    /// Whether its parent or an interface has a mistake, so that it may lack names that its author expects.
    pub is_incomplete: bool,
    pub fields: Names<FieldId>,
    pub callables: Names<Callable>,
    pub former: FormerMembers,
    /// The states of its machines, from when their enums are named until its members are declared.
    pub(super) charts: Vec<Chart<'a>>,
    /// The hidden class of each component by its variable, inherited ones first. It is empty unless the class itself lists any.
    pub listings: IndexMap<FieldId, ClassId>,
    /// The defaults that it gives to inherited variables. A later table overrides an earlier one.
    pub defaults: Vec<&'a syntax::Table<syntax::Text>>,
    pub level: Option<Level>,
}

/// The actors that a level places.
pub struct Level {
    /// The variable that maps their names to them.
    pub field: FieldId,
    pub types: Names<TypeId>,
}

/// The standard members that a program has used so far.
#[derive(Default)]
pub struct UsedMembers {
    /// The variables and dispatchers, in the order of their first use.
    pub fields: Vec<(&'static StandardMember, FieldId)>,
    /// The functions and macros, by their index.
    pub callables: HashMap<usize, Callable>,
    /// The functions whose bodies are still to be checked.
    pub(super) unchecked: Vec<RoutineId>,
    /// The indices of the members that have been used since this was last emptied.
    pub recent: BTreeSet<usize>,
}

/// Every variable, dispatcher and property. One that instances store has the id that it has in the code. A property is not in the
/// code, so its id is from a range of its own.
#[derive(Default)]
pub struct Fields<'a> {
    stored: Vec<Field<'a>>,
    properties: Vec<Field<'a>>,
}

impl<'a> Fields<'a> {
    const FIRST_PROPERTY: usize = 1 << 31;

    pub fn push(&mut self, field: Field<'a>) -> FieldId {
        let (list, first) =
            if field.property.is_some() { (&mut self.properties, Self::FIRST_PROPERTY) } else { (&mut self.stored, 0) };
        list.push(field);
        FieldId::at(first + list.len() - 1)
    }

    pub fn stored(&self) -> &[Field<'a>] {
        &self.stored
    }
}

impl<'a> std::ops::Index<FieldId> for Fields<'a> {
    type Output = Field<'a>;

    fn index(&self, id: FieldId) -> &Field<'a> {
        match id.index().checked_sub(Self::FIRST_PROPERTY) {
            Some(position) => &self.properties[position],
            None => &self.stored[id.index()],
        }
    }
}

/// A variable, a dispatcher or a property.
pub struct Field<'a> {
    pub pin: Pin,
    /// The parameters of a dispatcher, or `None` for a variable.
    pub params: Option<Vec<Pin>>,
    pub property: Option<Property<'a>>,
}

/// Anything that is called: an event, a function, an interface's function or a node of the host.
#[derive(Clone)]
pub struct Routine<'a> {
    pub name: Name,
    pub span: Span,
    pub kind: RoutineKind<'a>,
    pub home: Home,
    pub pure: bool,
    pub inputs: Vec<Pin>,
    pub outputs: Vec<Pin>,
    /// The method that a call dispatches on. A function of no class has none, nor does a host's node.
    pub method: Option<MethodId>,
    /// Its body, if it has one.
    pub function: Option<FunctionId>,
}

#[derive(Clone, Copy)]
pub enum RoutineKind<'a> {
    Event,
    Function(&'a syntax::Function),
    /// A standard function, with its locals and graph.
    Standard(&'a syntax::Macro),
    /// An interface's function.
    Prototype,
    /// A function whose body the compiler generates, such as a curve.
    Generated,
    /// A node of the host, or a method of one of its classes.
    Host(&'a syntax::HostNode),
}

pub struct Macro<'a> {
    pub name: Name,
    pub span: Span,
    pub home: Home,
    pub syntax: &'a syntax::Macro,
    pub signature: Rc<Signature>,
    pub locals: Vec<Pin>,
    /// Those of one `Timeline` node, which has a macro of its own if it has any.
    pub tracks: Rc<[Track]>,
}

pub struct Track {
    pub name: syntax::Text,
    pub kind: TrackKind,
}

pub enum TrackKind {
    /// A data output, which gives the value of a curve.
    Curve(RoutineId),
    /// An exec output, which fires at these times.
    Events(Vec<f64>),
}

/// A [hidden event](Symbols::add_hidden_event) that is called along with an event of a class, with the same inputs.
#[derive(Clone, Copy)]
pub struct Hook {
    pub class: ClassId,
    pub event: RoutineId,
    pub routine: RoutineId,
    pub order: Order,
}

/// Whether a hook runs before the event's own chain, or after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Before,
    After,
}

impl Macro<'_> {
    /// About how many nodes its tracks add to those that are written.
    pub fn track_nodes(&self) -> usize {
        let nodes = |track: &Track| if let TrackKind::Events(times) = &track.kind { 8 * times.len() } else { 1 };
        self.tracks.iter().map(nodes).sum()
    }
}

impl Routine<'_> {
    /// What a copy of it adds to the [size of a program](crate::diagnostics::Problems::spend).
    pub fn size(&self) -> usize {
        4 + self.inputs.iter().chain(&self.outputs).map(Pin::size).sum::<usize>()
    }
}

impl Struct {
    pub fn new(span: Span, fields: Vec<Pin>, earlier: &IndexMap<TypeId, Struct>) -> Self {
        let inner = fields.iter().filter_map(|pin| earlier.get(&pin.ty)).map(|held| held.depth).max();
        let names = Names::numbered(fields.iter().map(|pin| pin.name.clone()));
        Struct { span, names, fields, depth: inner.unwrap_or(0) + 1, make: OnceCell::new() }
    }
}

impl<'a> Symbols<'a> {
    pub(super) fn new(library: Library<'a>, types: TypeRules) -> Self {
        Symbols {
            types,
            library,
            host: HostLayer::default(),
            imports: Imports::default(),
            uses: Uses::default(),
            type_names: Names::default(),
            former_types: FormerNames::default(),
            former_pins: HashMap::default(),
            callables: Names::default(),
            constants: Table::default(),
            constant_names: Names::default(),
            details: HashMap::default(),
            variants: HashMap::default(),
            labels: HashMap::default(),
            gameplay_tags: GameplayTags::default(),
            structs: IndexMap::default(),
            classes: Table::default(),
            fields: Fields::default(),
            managed: HashSet::default(),
            standard: UsedMembers::default(),
            routines: Table::default(),
            macros: Table::default(),
            events: HashMap::default(),
            adapters: Vec::new(),
            implementations: HashMap::default(),
            ignored_refs: Vec::new(),
            curves: IndexMap::default(),
            timelines: HashMap::default(),
            machines: IndexMap::default(),
            hooks: Vec::new(),
            spare_events: Vec::new(),
            first_own_class: ClassId::COMPONENT,
            game_files: HashSet::default(),
            broadcasts: HashMap::default(),
            delegate_methods: HashMap::default(),
        }
    }

    /// The class and its ancestors, which are one layer of names.
    pub fn lineage(&self, class: ClassId) -> impl Iterator<Item = &Class<'a>> + Clone {
        let classes = &self.types.code.classes;
        std::iter::successors(Some(class), |&class| classes[class].parent).map(|class| &self.classes[class])
    }

    /// Whether it is a variable that a new object can be given a value for.
    pub fn is_set_on_creation(&self, field: FieldId) -> bool {
        let Field { params, property, .. } = &self.fields[field];
        params.is_none() && property.is_none() && !self.managed.contains(&field)
    }

    /// The declaration of a node or method of the host.
    pub fn host_node(&self, id: RoutineId) -> Option<&'a syntax::HostNode> {
        if let RoutineKind::Host(node) = self.routines[id].kind { Some(node) } else { None }
    }

    /// Where a function, event or macro is declared.
    pub fn span_of(&self, callable: Callable) -> Span {
        match callable {
            Callable::Routine(id) => self.routines[id].span,
            Callable::Macro(id) => self.macros[id].span,
            Callable::Library(_) => Span::NOWHERE,
        }
    }

    pub fn class_name(&self, class: ClassId) -> &str {
        &self.types.code.classes[class].name
    }

    /// Such as `Door.Open`.
    pub fn full_name(&self, home: Home, name: &str) -> String {
        if let Home::Class(class) = home { format!("{}.{name}", self.class_name(class)) } else { name.to_owned() }
    }

    /// The layers of types that `home` sees, the innermost first.
    pub fn type_layers(&self, home: Home) -> impl Iterator<Item = &Names<(TypeId, Span)>> {
        let unseen = match home {
            Home::Library => 2,
            Home::Host => 1,
            Home::Program | Home::Class(_) => 0,
        };
        [&self.type_names, &self.host.types, &self.library.types].into_iter().skip(unseen)
    }

    /// Adds a function whose body comes later.
    pub fn add_function(&mut self, home: Home, name: &str, signature: bytecode::Signature) -> FunctionId {
        let class = home.class();
        let function = bytecode::Function { name: self.full_name(home, name), class, signature, ..Default::default() };
        self.types.code.functions.push(function)
    }

    /// Adds a method that no graph can name, and a function for it.
    pub fn add_hidden_method(
        &mut self,
        owner: ClassId,
        name: &str,
        kind: MethodKind,
        signature: bytecode::Signature,
    ) -> (MethodId, FunctionId) {
        let within = if matches!(kind, MethodKind::Resumes(_)) { "graph/" } else { "" };
        let function = self.add_function(Home::Class(owner), &format!("{within}{name}"), signature.clone());
        let method = self.types.code.methods.push(bytecode::Method { name: name.to_owned(), owner, signature, kind });
        self.types.code.classes[owner].methods.push((method, function));
        (method, function)
    }

    /// Adds an event that has a body but no method, so that only generated nodes can call it.
    pub fn add_hidden_event(&mut self, class: ClassId, name: &str, span: Span, inputs: Vec<Pin>) -> RoutineId {
        if let Some(spare) = self.spare_events.pop() {
            return spare;
        }
        let home = Home::Class(class);
        let function = Some(self.add_function(home, name, machine_signature(&inputs, &[])));
        let kind = RoutineKind::Event;
        let outputs = Vec::new();
        self.routines.push(Routine {
            name: name.into(),
            span,
            kind,
            home,
            pure: false,
            inputs,
            outputs,
            method: None,
            function,
        })
    }

    /// The method that a delegate to a routine names: one that takes values and returns nothing.
    pub fn delegate_method(&mut self, id: RoutineId) -> MethodId {
        let routine = &self.routines[id];
        let name = routine.name.clone();
        let method = routine.method.expect("a delegate names a routine of a class");
        let signature = machine_signature(&by_value(&routine.inputs), &[]);
        let actual = &self.types.code.methods[method].signature;
        if actual.outputs.is_empty() && actual.params.iter().all(|param| !param.by_ref) {
            return method;
        } else if let Some(&adapter) = self.delegate_methods.get(&method) {
            return adapter;
        }
        // The adapter goes on `Object`, so that every class has it, even one that gets the method from an interface.
        let (adapter, function) =
            self.add_hidden_method(ClassId::OBJECT, &name, MethodKind::Adapter(method), signature);
        self.adapters.push((function, id));
        self.delegate_methods.insert(method, adapter);
        adapter
    }
}

/// The same pins, all passed by value, as an event's are.
pub fn by_value(pins: &[Pin]) -> Vec<Pin> {
    pins.iter().map(|pin| pin.clone().with_role(PinRole::Value)).collect()
}

/// The bytecode signature of a function with these pins.
pub fn machine_signature(inputs: &[Pin], outputs: &[Pin]) -> bytecode::Signature {
    let param = |pin: &Pin| Param { name: pin.name.to_string(), ty: pin.ty, by_ref: pin.by_ref() };
    bytecode::Signature { params: inputs.iter().map(param).collect(), outputs: outputs.iter().map(param).collect() }
}

//! The symbol tables of the imported program, and lookups in them.

use std::rc::Rc;

use bpvm_compiler::model::keyword::WORDS;
use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::actors::Setup;
use super::classes::Classes;
use super::routine::{Param, Params, Routine, RoutineKind, Storage, Variable};
use super::schema::Schema;
use super::scopes::Scopes;
use super::tables::Table;
use crate::draft::Item;
use crate::naming::{Namer, variable_name};
use crate::standard::StandardNodes;
use crate::t3d::Asset;

/// The events that every actor has.
pub const EVENTS: [&str; 3] = ["BeginPlay", "Tick", "EndPlay"];

/// A class or library as Unreal names it, and a member's name in lower case.
pub type Key = (String, String);

pub fn key(class: &str, member: &str) -> Key {
    (class.to_owned(), member.to_lowercase())
}

/// Everything that the imported program declares. Keys use Unreal's names, and values hold bpvm's.
pub struct Program<'a> {
    pub schema: Schema<'a>,
    pub variables: IndexMap<Key, Variable>,
    pub dispatchers: IndexMap<Key, Rc<Routine>>,
    /// The events and functions of classes, interfaces and libraries.
    pub routines: IndexMap<Key, Rc<Routine>>,
    pub(super) macros: HashMap<Key, Rc<Routine>>,
    /// The functions of each interface, with Unreal's names in lower case.
    pub messages: HashMap<String, Vec<(String, Rc<Routine>)>>,
    /// The interfaces of each class.
    pub implements: HashMap<String, IndexSet<String>>,
    /// The signature of each function or macro, by the indices of its asset and graph.
    pub signatures: HashMap<(usize, usize), Rc<Routine>>,
    /// The event that each event node handles, by the indices of its asset and node.
    pub handlers: HashMap<(usize, usize), Handler>,
    /// The events in `handlers`, by the index of their asset and their bpvm name.
    pub handled: HashSet<(usize, String)>,
    pub host_events: IndexMap<String, Vec<Rc<Routine>>>,
    /// The externs for each of Unreal's functions. Calls of one function may need several signatures.
    pub externs: IndexMap<Key, Vec<Routine>>,
    /// Generated functions that do what bpvm has no node for, by preferred name and types.
    pub helpers: IndexMap<String, Body>,
    /// The components, new defaults and tick settings of each class.
    pub setups: HashMap<String, Setup>,
    /// The data tables, by their assets' paths.
    pub tables: IndexMap<String, Table>,
    /// The timelines of the event graphs.
    pub(super) timelines: HashSet<Key>,
    /// The events through which calls enter timelines.
    pub timeline_events: HashMap<Key, Rc<Routine>>,
    variable_names: Scopes<'a>,
    pub(super) routine_names: Scopes<'a>,
    /// The names that a blueprint's own events, functions and macros may not have.
    pub(super) reserved_for_members: Namer,
    /// The names that externs, helpers and library functions may not have. It includes every standard node.
    pub(super) reserved_for_shared: Namer,
}

/// What an event node handles.
#[derive(Clone)]
pub struct Handler {
    pub event: Rc<Routine>,
    /// Whether the node declares the event.
    pub is_custom: bool,
}

/// A translated graph.
#[derive(Default)]
pub struct Body {
    /// The signature, or `None` for an event graph.
    pub routine: Option<Rc<Routine>>,
    pub locals: Params,
    pub items: Vec<Item>,
}

impl<'a> Program<'a> {
    /// A program that has its types, but no members yet.
    pub(super) fn new(assets: &[Asset], classes: &'a Classes, standard: &StandardNodes, needed: &[String]) -> Self {
        let schema = Schema::infer(assets, classes, Namer::of(standard.names().chain(EVENTS)));
        // These are always reserved. Constants use some of the nodes without an item, so `needed` would miss them.
        let always = "true false None Self Class MakeSet MakeMap ToRotator Text ToText".split(' ');
        let always = always.chain(EVENTS).chain(WORDS).chain(schema.struct_names());
        let always: Vec<&str> = always.collect();
        let reserved_for_members = Namer::of(always.iter().copied().chain(needed.iter().map(String::as_str)));
        let reserved_for_shared = Namer::of(always.iter().copied().chain(standard.names()));
        Program {
            schema,
            variables: IndexMap::new(),
            dispatchers: IndexMap::new(),
            routines: IndexMap::new(),
            macros: HashMap::default(),
            messages: HashMap::default(),
            implements: HashMap::default(),
            signatures: HashMap::default(),
            handlers: HashMap::default(),
            handled: HashSet::default(),
            host_events: IndexMap::new(),
            externs: IndexMap::new(),
            helpers: IndexMap::new(),
            setups: HashMap::default(),
            tables: IndexMap::new(),
            timelines: HashSet::default(),
            timeline_events: HashMap::default(),
            variable_names: Scopes::new(classes),
            routine_names: Scopes::new(classes),
            reserved_for_members,
            reserved_for_shared,
        }
    }

    /// Whether an imported event, function or macro shadows this standard node.
    pub fn shadows(&self, node: &str) -> bool {
        self.routine_names.is_taken_in_subtree("Object", node)
    }

    pub fn routine(&self, class: &str, name: &str) -> Option<Rc<Routine>> {
        self.inherited(class, name, |key| self.routines.get(key))
    }

    pub fn macro_named(&self, class: &str, name: &str) -> Option<Rc<Routine>> {
        self.inherited(class, name, |key| self.macros.get(key))
    }

    pub fn dispatcher(&self, class: &str, name: &str) -> Option<Rc<Routine>> {
        self.inherited(class, name, |key| self.dispatchers.get(key))
    }

    pub fn variable(&self, class: &str, name: &str) -> Option<Variable> {
        self.inherited(class, name, |key| self.variables.get(key))
    }

    /// Declares the variable that Unreal calls `name`, unless it exists. `param.name` is changed if it is taken.
    pub fn add_variable(&mut self, class: &str, name: &str, mut param: Param, storage: Storage) -> &mut Variable {
        self.schema.class(class);
        self.variables.entry(key(class, name)).or_insert_with(|| {
            param.name = self.variable_names.claim(class, &variable_name(&param.name), &Namer::default());
            if !self.schema.classes.is_blueprint(class) {
                param.ty = self.schema.classes.widen(&param.ty);
            }
            Variable::new(param, class, storage)
        })
    }

    /// Takes a name for a table, which no variable may then hide.
    pub(super) fn claim_constant(&mut self, name: &str) -> String {
        self.variable_names.claim("Object", &variable_name(name), &Namer::default())
    }

    /// Records that a graph may write to a variable or a host's property.
    pub fn mark_written(&mut self, class: &str, name: &str) {
        let Some(variable) = self.variables.get_mut(&key(class, name)) else { return };
        variable.details.is_read_only = false;
        if let Storage::Property { is_written } = &mut variable.storage {
            *is_written = true;
        }
    }

    /// Records that another class gives a variable its first value, which Unreal allows even if it is private.
    pub fn expose(&mut self, class: &str, name: &str) {
        if let Some(variable) = self.variables.get_mut(&key(class, name)) {
            variable.details.is_private = false;
        }
    }

    /// Declares a dispatcher, unless it exists. Its types are widened, because the events bound to it may also be
    /// passed to the host.
    pub fn add_dispatcher(&mut self, class: &str, name: &str, inputs: Params) -> Rc<Routine> {
        self.schema.class(class);
        let declare = || {
            let name = self.variable_names.claim(class, &variable_name(name), &Namer::default());
            let routine =
                Routine { name, kind: RoutineKind::Dispatcher, owner: class.to_owned(), inputs, ..Routine::default() };
            Rc::new(routine.widened(&self.schema))
        };
        self.dispatchers.entry(key(class, name)).or_insert_with(declare).clone()
    }

    /// Looks a member up in `class` and then in its ancestors.
    fn inherited<'s, T: Clone + 's>(&self, class: &str, name: &str, get: impl Fn(&Key) -> Option<&'s T>) -> Option<T> {
        self.schema.classes.ancestry(class).find_map(|class| get(&key(class, name))).cloned()
    }
}

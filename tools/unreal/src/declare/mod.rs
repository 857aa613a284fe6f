//! What the imported program declares. Types and the blueprints' own members are found before any graph is translated,
//! while externs, and the variables that a paste only uses, are added as nodes ask for them.

mod classes;
mod constants;
mod externs;
mod members;
mod routine;
mod schema;
mod scopes;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

pub use self::classes::Classes;
pub use self::routine::{Kind, Param, Params, Routine, Storage, Variable, params};
pub use self::schema::{Field, Schema, part_name, struct_pins, variant_key};
use self::scopes::Scopes;
use super::draft::Item;
use super::naming::{Namer, variable_name};
use super::report::Notes;
use super::standard::Standard;
use super::unreal::Asset;
use bpvm_compiler::model::keyword::WORDS;

/// The events that every actor has.
const EVENTS: [&str; 3] = ["BeginPlay", "Tick", "EndPlay"];

/// A class or library as Unreal names it, and a member's name in lower case.
type Key = (String, String);

fn key(class: &str, member: &str) -> Key {
    (class.to_owned(), member.to_lowercase())
}

pub struct Program<'a> {
    pub schema: Schema<'a>,
    pub variables: IndexMap<Key, Variable>,
    pub dispatchers: IndexMap<Key, Rc<Routine>>,
    /// The events and functions of classes, interfaces and libraries.
    pub routines: IndexMap<Key, Rc<Routine>>,
    macros: HashMap<Key, Rc<Routine>>,
    /// The functions of each interface, with Unreal's names in lower case.
    pub messages: HashMap<String, Vec<(String, Rc<Routine>)>>,
    pub implements: HashMap<String, IndexSet<String>>,
    /// What each function or macro is the body of, by the positions of its asset and graph.
    pub signatures: HashMap<(usize, usize), Rc<Routine>>,
    /// What each event's node handles, by the positions of its asset and node.
    pub handlers: HashMap<(usize, usize), Handler>,
    /// The same events, by the position of their asset and our name for them.
    pub handled: HashSet<(usize, String)>,
    pub host_events: IndexMap<String, Vec<Rc<Routine>>>,
    /// Calls of one name may need several signatures.
    pub externs: IndexMap<Key, Vec<Routine>>,
    /// Functions that stand in for what bpvm has no node for, by what they are to be called.
    pub helpers: IndexMap<String, Body>,
    variable_names: Scopes<'a>,
    routine_names: Scopes<'a>,
    /// The names that nothing of the blueprints' may have, and those that nothing else may.
    barred: [Namer; 2],
}

#[derive(Clone)]
pub struct Handler {
    pub event: Rc<Routine>,
    /// Whether the node declares the event.
    pub is_custom: bool,
}

/// A translated graph.
#[derive(Default)]
pub struct Body {
    /// An event graph has none.
    pub routine: Option<Rc<Routine>>,
    pub locals: Params,
    pub items: Vec<Item>,
}

impl<'a> Program<'a> {
    /// No function, event or macro gets the name of a standard node that is `needed`.
    pub fn declare(
        assets: &[Asset],
        classes: &'a Classes,
        standard: &Standard,
        needed: &[String],
        notes: &mut Notes,
    ) -> Self {
        let schema = Schema::survey(assets, classes, Namer::of(standard.names().chain(EVENTS)));
        // Constants are written with some nodes that no item stands for.
        let always = "true false None Self Class MakeSet MakeMap ToRotator".split(' ');
        let always = always.chain(EVENTS).chain(WORDS).chain(schema.struct_names());
        let always: Vec<&str> = always.collect();
        let barred = [
            Namer::of(always.iter().copied().chain(needed.iter().map(String::as_str))),
            Namer::of(always.iter().copied().chain(standard.names())),
        ];
        let mut program = Program {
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
            variable_names: Scopes::new(classes),
            routine_names: Scopes::new(classes),
            barred,
        };
        program.declare_members(assets, notes);
        program
    }

    /// Whether an event, function or macro of the blueprints' hides this standard node.
    pub fn hides(&self, node: &str) -> bool {
        self.routine_names.is_held("Object", node)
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

    /// Declares a variable that Unreal calls `name`. That of `param` is only a wish.
    pub fn add_variable(&mut self, class: &str, name: &str, mut param: Param, storage: Storage) -> &mut Variable {
        self.schema.class(class);
        self.variables.entry(key(class, name)).or_insert_with(|| {
            param.name = self.variable_names.claim(class, &variable_name(&param.name), &Namer::default());
            if !self.schema.classes.is_ours(class) {
                param.ty = self.schema.classes.widen(&param.ty);
            }
            Variable { param, owner: class.to_owned(), storage, notify: String::new() }
        })
    }

    pub fn mark_written(&mut self, class: &str, name: &str) {
        if let Some(Variable { storage: Storage::Property { is_written }, .. }) =
            self.variables.get_mut(&key(class, name))
        {
            *is_written = true;
        }
    }

    /// Its events may also be given to a host, and so it has only types that one knows.
    pub fn add_dispatcher(&mut self, class: &str, name: &str, inputs: Params) -> Rc<Routine> {
        self.schema.class(class);
        let declare = || {
            let name = self.variable_names.claim(class, &variable_name(name), &Namer::default());
            let routine =
                Routine { name, kind: Kind::Dispatcher, owner: class.to_owned(), inputs, ..Routine::default() };
            Rc::new(routine.widened(&self.schema))
        };
        self.dispatchers.entry(key(class, name)).or_insert_with(declare).clone()
    }

    fn inherited<'s, T: Clone + 's>(&self, class: &str, name: &str, get: impl Fn(&Key) -> Option<&'s T>) -> Option<T> {
        self.schema.classes.lineage(class).find_map(|class| get(&key(class, name))).cloned()
    }
}

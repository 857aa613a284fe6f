//! Everything that a program declares, and the layers in which its names are searched.

use std::rc::Rc;

use bpvm_vm::bytecode::{ClassId, FieldId, FunctionId, MethodId, MethodKind, Param, Table, Type, TypeId};
use bpvm_vm::{bytecode, ids};
use foldhash::HashMap;
use indexmap::IndexMap;

use super::externs::{HostLayer, Property};
use super::former::{FormerMembers, FormerNames, Namespace};
use super::imports::Imports;
use super::library::Library;
use super::signature::{Pin, PinRole, Signature};
use super::types::TypeRules;
use crate::diagnostics::{Problem, Span};
use crate::model::expression::Word;
use crate::model::syntax;
use crate::names::{Name, Names, find_in};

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
    /// The program's enums, structs, interfaces and blueprints.
    pub type_names: Names<(TypeId, Span)>,
    pub former_blueprints: FormerNames,
    /// The program's functions and macros.
    pub callables: Names<Callable>,
    pub variants: HashMap<TypeId, Names<usize>>,
    /// Each comes after those that it holds by value.
    pub structs: IndexMap<TypeId, Struct>,
    pub classes: Table<ClassId, Class<'a>>,
    /// Variables and dispatchers, and then the host's properties.
    pub fields: Table<FieldId, Field<'a>>,
    pub routines: Table<RoutineId, Routine<'a>>,
    pub macros: Table<MacroId, Macro<'a>>,
    /// The event that each `Event` or `CustomEvent` node implements, by the span of the node's id.
    pub events: HashMap<Span, RoutineId>,
    /// Functions that only call a method whose signature differs from their own.
    pub adapters: Vec<(FunctionId, RoutineId)>,
    /// For an interface's method, the classes that answer it with the body of another method, and those bodies.
    pub answers: HashMap<MethodId, Vec<(ClassId, RoutineId)>>,
    /// The parameters of events and dispatchers that are marked `ref`, to no effect.
    pub ignored_refs: Vec<Span>,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callable {
    Routine(RoutineId),
    Macro(MacroId),
    /// An index into the [`Library`].
    Library(usize),
}

pub struct Struct {
    pub span: Span,
    pub fields: Vec<Pin>,
    pub names: Names<usize>,
    /// 1 if it holds no struct by value.
    pub depth: usize,
}

/// The names that a class or interface adds to its parent's.
#[derive(Default)]
pub struct Class<'a> {
    /// Where it is named, unless it is built in.
    pub span: Option<Span>,
    pub syntax: Option<&'a syntax::Entry<syntax::Blueprint>>,
    /// Whether its parent or an interface has a mistake, so that it may lack names that its author expects.
    pub is_incomplete: bool,
    pub fields: Names<FieldId>,
    pub callables: Names<Callable>,
    pub former: FormerMembers,
}

pub struct Field<'a> {
    pub pin: Pin,
    /// Only a dispatcher has them.
    pub params: Option<Vec<Pin>>,
    pub property: Option<Property<'a>>,
}

#[derive(Clone)]
pub struct Routine<'a> {
    pub name: Name,
    pub span: Span,
    pub kind: RoutineKind<'a>,
    pub home: Home,
    pub pure: bool,
    pub inputs: Vec<Pin>,
    pub outputs: Vec<Pin>,
    /// What a call names. Only a function of no class, and a host's node, has none.
    pub method: Option<MethodId>,
    /// The body that its home gives it.
    pub function: Option<FunctionId>,
}

#[derive(Clone, Copy)]
pub enum RoutineKind<'a> {
    Event,
    Function(&'a syntax::Function),
    /// An interface's function.
    Prototype,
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
        Struct { span, names, fields, depth: inner.unwrap_or(0) + 1 }
    }
}

impl<'a> Symbols<'a> {
    pub(super) fn new(library: Library<'a>, types: TypeRules) -> Self {
        Symbols {
            types,
            library,
            host: HostLayer::default(),
            imports: Imports::default(),
            type_names: Names::default(),
            former_blueprints: FormerNames::default(),
            callables: Names::default(),
            variants: HashMap::default(),
            structs: IndexMap::default(),
            classes: Table::default(),
            fields: Table::default(),
            routines: Table::default(),
            macros: Table::default(),
            events: HashMap::default(),
            adapters: Vec::new(),
            answers: HashMap::default(),
            ignored_refs: Vec::new(),
            delegate_methods: HashMap::default(),
        }
    }

    /// The class and its ancestors, which are one layer of names.
    pub fn lineage(&self, class: ClassId) -> impl Iterator<Item = &Class<'a>> + Clone {
        let classes = &self.types.code.classes;
        std::iter::successors(Some(class), |&class| classes[class].parent).map(|class| &self.classes[class])
    }

    /// Makes the refusal of an unknown name an echo, if the class that `home` is may have been meant to inherit it.
    pub fn unless_inherited(&self, home: Home, problem: Problem) -> Problem {
        let is_incomplete = matches!(home, Home::Class(class) if self.lineage(class).any(|class| class.is_incomplete));
        if is_incomplete { problem.echo() } else { problem }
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

    /// The type that `name` stands for, if `accept` takes it. `what` says what it takes, such as "struct".
    pub fn expect_type<T>(
        &self,
        home: Home,
        name: Word,
        what: &str,
        accept: impl Fn(TypeId, &Type) -> Option<T>,
    ) -> Result<T, Problem> {
        let accept = |ty| accept(ty, &self.types[ty]);
        self.refuse_former_blueprint(home, name)?;
        self.look_up_type(home, name)?.and_then(accept).ok_or_else(|| {
            let all = self.type_layers(home).flat_map(Names::iter);
            let candidates = all.filter(|(_, (ty, _))| accept(*ty).is_some()).map(|(name, _)| name);
            Problem::new(name.span, format!("there is no {what} named `{}`", name.text)).suggest(name.text, candidates)
        })
    }

    pub fn expect_class(&self, home: Home, name: Word) -> Result<ClassId, Problem> {
        self.expect_type(home, name, "class", |_, ty| if let &Type::Object(class) = ty { Some(class) } else { None })
    }

    /// A variable of the class, or else a dispatcher.
    pub fn expect_field(&self, class: ClassId, name: Word, dispatcher: bool) -> Result<FieldId, Problem> {
        self.refuse_former_member(class, Namespace::Fields, name)?;
        let wanted = |field: FieldId| self.fields[field].params.is_some() == dispatcher;
        let (what, other) = if dispatcher { ("dispatcher", "variable") } else { ("variable", "dispatcher") };
        match find_in(self.lineage(class).map(|class| &class.fields), name.text).one() {
            Some(&field) if wanted(field) => Ok(field),
            Some(_) => Err(Problem::new(name.span, format!("`{}` is a {other}, not a {what}", name.text))),
            None => {
                let message = format!("`{}` has no {what} `{}`", self.class_name(class), name.text);
                let fields = self.lineage(class).flat_map(|class| class.fields.iter());
                let candidates = fields.filter(|&(_, &field)| wanted(field)).map(|(name, _)| name);
                let problem = self.unless_inherited(Home::Class(class), Problem::new(name.span, message));
                Err(self
                    .cast_help(problem, class, |child| child.fields.exact(name.text).is_some())
                    .suggest(name.text, candidates))
            }
        }
    }

    /// An event, function or macro of the class.
    pub fn expect_member(&self, class: ClassId, name: Word) -> Result<Callable, Problem> {
        self.refuse_former_member(class, Namespace::Callables, name)?;
        let layer = self.lineage(class).map(|class| &class.callables);
        find_in(layer.clone(), name.text).one().copied().ok_or_else(|| {
            let message = format!("`{}` has no event or function `{}`", self.class_name(class), name.text);
            let problem = self.unless_inherited(Home::Class(class), Problem::new(name.span, message));
            let problem = self.cast_help(problem, class, |child| {
                matches!(child.callables.exact(name.text), Some(Callable::Routine(_)))
            });
            problem.suggest(name.text, layer.flat_map(Names::names))
        })
    }

    /// Points out a descendant of `class` that has what `class` lacks.
    fn cast_help(&self, problem: Problem, class: ClassId, has: impl Fn(&Class) -> bool) -> Problem {
        match self.classes.iter().find(|&(child, names)| has(names) && self.types.code.is_a(child, class)) {
            Some((child, _)) => {
                problem.help(format!("`{0}` has it; reach it through `Cast {0}`", self.class_name(child)))
            }
            None => problem,
        }
    }

    /// Every name that could be called from `home`.
    pub fn callable_names(&self, home: Home) -> impl Iterator<Item = &str> {
        let class = home.class().unwrap_or(ClassId::OBJECT);
        let own = self.lineage(class).flat_map(|class| class.callables.names());
        self.library.nodes.names().chain(own).chain(self.callables.names()).chain(self.host.nodes.names())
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

    /// The method that a delegate to a routine names: one that takes values and returns nothing.
    pub fn delegate_method(&mut self, id: RoutineId) -> MethodId {
        let routine = &self.routines[id];
        let (name, method) = (routine.name.clone(), routine.method.expect("a delegate names a routine of a class"));
        let signature = machine_signature(&by_value(&routine.inputs), &[]);
        let actual = &self.types.code.methods[method].signature;
        if actual.outputs.is_empty() && actual.params.iter().all(|param| !param.by_ref) {
            return method;
        } else if let Some(&adapter) = self.delegate_methods.get(&method) {
            return adapter;
        }
        // Every class inherits from `Object`, also one that has the method from an interface.
        let (adapter, function) =
            self.add_hidden_method(ClassId::OBJECT, &name, MethodKind::Adapter(method), signature);
        self.adapters.push((function, id));
        self.delegate_methods.insert(method, adapter);
        adapter
    }
}

/// The pins as an event has them.
pub fn by_value(pins: &[Pin]) -> Vec<Pin> {
    pins.iter().map(|pin| pin.clone().with_role(PinRole::Value)).collect()
}

pub fn machine_signature(inputs: &[Pin], outputs: &[Pin]) -> bytecode::Signature {
    let param = |pin: &Pin| Param { name: pin.name.to_string(), ty: pin.ty, by_ref: pin.by_ref() };
    bytecode::Signature { params: inputs.iter().map(param).collect(), outputs: outputs.iter().map(param).collect() }
}

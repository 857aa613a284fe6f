//! Name resolution: finds the type, node or member that a name stands for, searching the layers from the inside out.
//!
//! All files share one namespace, but a declaration may not change what a name means in a file that does not import it. So
//! a name that finds such a declaration is looked up a second time, among the imported ones only. If that finds something
//! too, the use is refused.

use bpvm_vm::bytecode::{ClassId, FieldId, Type, TypeId};

use super::former::Namespace;
use super::symbols::{Callable, Class, Home, RoutineKind, Symbols};
use super::types::UNKNOWN;
use super::uses::Referent;
use crate::diagnostics::{Problem, Span};
use crate::model::members;
use crate::model::syntax::Word;
use crate::names::{Found, Names, find_in, find_where, loosely_equal};

/// Keywords that are types even with no arguments, though they are in no layer.
const TYPE_WORDS: [&str; 2] = ["Delegate", "Wildcard"];

/// What a name stands for.
#[derive(Clone, Copy)]
pub enum Definition {
    Callable(Callable),
    /// A type, and where it is declared.
    Type(TypeId, Span),
}

/// Says which declarations a search may find.
type Filter<'f> = &'f dyn Fn(Definition) -> bool;

impl Symbols<'_> {
    /// The type with this name, regardless of imports.
    pub fn find_type(&self, home: Home, name: &str) -> Option<TypeId> {
        self.search_types(home, name, &|_| true).map(|(ty, _)| ty)
    }

    /// The type that a file means by `name`.
    pub fn look_up_type(&self, home: Home, name: Word) -> Result<Option<TypeId>, Problem> {
        let Some((ty, span)) = self.search_types(home, name.text, &|_| true) else { return Ok(None) };
        let found = Definition::Type(ty, span);
        let is_visible = |definition| self.is_visible(definition, name.span);
        if is_visible(found) {
            return Ok(Some(ty));
        }
        if let Some((other, span)) = self.search_types(home, name.text, &is_visible) {
            return Err(self.ambiguous(name, found, Definition::Type(other, span)));
        }
        match TYPE_WORDS.iter().find(|word| loosely_equal(word, name.text)) {
            Some(word) => Err(self.refuse_hiding(name, found, &format!("the standard type `{word}`"))),
            None => Ok(Some(ty)),
        }
    }

    /// The event, function, macro or node that a file means by `name`. In a call, that may also be a struct to make.
    pub fn look_up_callable(&self, home: Home, name: Word, is_call: bool) -> Result<Option<Definition>, Problem> {
        let found = self.search_callables(home, name.text, is_call, &|_| true);
        let is_visible = |definition| self.is_visible(definition, name.span);
        if found.is_some_and(is_visible) {
            return Ok(found);
        }
        match (found, self.search_callables(home, name.text, is_call, &is_visible)) {
            (Some(found), Some(other)) => Err(self.ambiguous(name, found, other)),
            // A type that is no struct may be hiding the struct.
            (None, Some(Definition::Type(..))) => self.look_up_type(home, name).map(|_| None),
            _ => Ok(found),
        }
    }

    /// Resolves a type that `accept` must take. `what` names the expected kind for the error, such as "struct".
    pub fn expect_type<T>(
        &self,
        home: Home,
        name: Word,
        what: &str,
        accept: impl Fn(TypeId, &Type) -> Option<T>,
    ) -> Result<T, Problem> {
        let accept = |ty| accept(ty, &self.types[ty]);
        self.refuse_former_type(home, name)?;
        let found = self.look_up_type(home, name)?.filter(|&ty| accept(ty).is_some());
        found.inspect(|&ty| self.uses.note(name, Referent::Type(ty))).and_then(accept).ok_or_else(|| {
            let all = self.type_layers(home).flat_map(Names::iter);
            let candidates = all.filter(|(_, (ty, _))| accept(*ty).is_some()).map(|(name, _)| name);
            Problem::new(name.span, format!("there is no {what} named `{}`", name.text)).suggest(name.text, candidates)
        })
    }

    pub fn expect_class(&self, home: Home, name: Word) -> Result<ClassId, Problem> {
        self.expect_type(home, name, "class", |_, ty| if let &Type::Object(class) = ty { Some(class) } else { None })
    }

    /// Resolves a variable of the class, or a dispatcher if `dispatcher` is set.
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

    /// Resolves an event, function or macro of the class.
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
        let standard = members::all().iter().filter(|member| member.help().is_some()).map(|member| member.name());
        self.library
            .nodes
            .names()
            .chain(own)
            .chain(self.callables.names())
            .chain(self.host.nodes.names())
            .chain(standard)
    }

    /// Marks an "unknown name" error as an echo if `home` is a class with a broken parent or interface, from which the name may
    /// have been meant to come.
    pub fn unless_inherited(&self, home: Home, problem: Problem) -> Problem {
        let is_incomplete = matches!(home, Home::Class(class) if self.lineage(class).any(|class| class.is_incomplete));
        if is_incomplete { problem.echo() } else { problem }
    }

    fn search_types(&self, home: Home, name: &str, filter: Filter) -> Option<(TypeId, Span)> {
        let accepts = |&(ty, span): &(TypeId, Span)| filter(Definition::Type(ty, span));
        let layers = self.type_layers(home);
        let found = layers.fold(Found::None, |found, layer| found.or_else(|| layer.find_where(name, accepts)));
        found.one().copied()
    }

    fn search_callables(&self, home: Home, name: &str, is_call: bool, filter: Filter) -> Option<Definition> {
        let accepts = |&callable: &Callable| filter(Definition::Callable(callable));
        let ty = if is_call { self.search_types(home, name, filter) } else { None };
        let made = ty.filter(|(ty, _)| self.structs.contains_key(ty));
        // A struct hides the nodes of the layers outside its own.
        let hides_library = made.is_some_and(|(ty, _)| ty > UNKNOWN);
        let hides_host = home == Home::Library || made.is_some_and(|(ty, _)| self.is_own_type(ty));
        let found = self
            .search_own_callables(home, name, accepts)
            .or_else(|| if hides_host { Found::None } else { self.host.nodes.find_where(name, accepts) })
            .or_else(|| if hides_library { Found::None } else { self.library.nodes.find(name) });
        let callable = found.one().map(|&callable| Definition::Callable(callable));
        callable.or(made.map(|(ty, span)| Definition::Type(ty, span)))
    }

    /// Searches the layers of events, functions and macros that `home` sees before the host's nodes.
    fn search_own_callables(
        &self,
        home: Home,
        name: &str,
        accepts: impl Fn(&Callable) -> bool + Copy,
    ) -> Found<&Callable> {
        let of_program = || self.callables.find_where(name, accepts);
        match home {
            Home::Library | Home::Host => Found::None,
            Home::Program => of_program(),
            Home::Class(class) => match find_where(self.lineage(class).map(|class| &class.callables), name, accepts) {
                Found::One(member) if self.host.declares(*member) => of_program().or_else(|| Found::One(member)),
                found => found.or_else(of_program),
            },
        }
    }

    /// Whether the type is declared by the program, and not the host or the library.
    fn is_own_type(&self, ty: TypeId) -> bool {
        self.type_names.exact(&self.types.spell(ty)).is_some_and(|&(own, _)| own == ty)
    }

    /// Whether the file of `used` can see the declaration, which may then hide others there.
    fn is_visible(&self, definition: Definition, used: Span) -> bool {
        let declared = self.declaration(definition);
        if self.imports.sees(used.file, declared.file) {
            return true;
        }
        let is_extern = match definition {
            Definition::Type(ty, _) => !self.is_own_type(ty),
            Definition::Callable(callable) if self.host.declares(callable) => true,
            // Members need no import: a blueprint asks for them by naming its parent and its interfaces.
            Definition::Callable(callable) if self.home_of(callable).class().is_some() => return true,
            Definition::Callable(_) => false,
        };
        // Any number of files may declare one extern.
        let mut files = self.host.redeclarations.get(&declared).into_iter().flatten().chain([&declared.file]);
        is_extern && files.any(|&file| self.imports.sees(used.file, file) || self.imports.is_of_host(file))
    }

    fn declaration(&self, definition: Definition) -> Span {
        match definition {
            Definition::Callable(callable) => self.span_of(callable),
            Definition::Type(_, span) => span,
        }
    }

    pub(super) fn home_of(&self, callable: Callable) -> Home {
        match callable {
            Callable::Routine(id) => self.routines[id].home,
            Callable::Macro(id) => self.macros[id].home,
            Callable::Library(_) => Home::Library,
        }
    }

    fn ambiguous(&self, name: Word, unimported: Definition, other: Definition) -> Problem {
        self.refuse_hiding(name, unimported, &self.describe(other))
    }

    fn refuse_hiding(&self, name: Word, unimported: Definition, other: &str) -> Problem {
        let declared = self.declaration(unimported);
        let import = self.imports.spelling(name.span.file, declared.file);
        Problem::new(name.span, format!("`{}` could mean {other} or {}", name.text, self.describe(unimported)))
            .also(declared, format!("`{}` does not import this", self.imports.path(name.span.file)))
            .help(format!("to use this one, add {import:?} to `imports`; to keep {other}, rename this one"))
            .conclusive()
    }

    /// Describes a definition for a message, such as "the function `Max` of `mod.ron`".
    fn describe(&self, definition: Definition) -> String {
        let (kind, name) = match definition {
            Definition::Callable(Callable::Library(index)) => ("node", self.library.nodes.name_at(index).to_string()),
            Definition::Callable(Callable::Macro(id)) => ("macro", self.macros[id].name.to_string()),
            Definition::Callable(Callable::Routine(id)) => {
                let routine = &self.routines[id];
                let kind = match routine.kind {
                    RoutineKind::Event => "event",
                    RoutineKind::Host(_) => "node",
                    RoutineKind::Function(_)
                    | RoutineKind::Standard(_)
                    | RoutineKind::Prototype
                    | RoutineKind::Generated => "function",
                };
                (kind, self.full_name(routine.home, &routine.name))
            }
            Definition::Type(ty, _) => {
                let kind = match self.types[ty] {
                    Type::Struct { .. } => "struct",
                    Type::Enum { .. } => "enum",
                    Type::Object(_) => "class",
                    _ => "type",
                };
                (kind, self.types.spell(ty))
            }
        };
        let declared = self.declaration(definition);
        match self.imports.path(declared.file) {
            _ if declared == Span::NOWHERE => format!("the standard {kind} `{name}`"),
            "" => format!("the host's {kind} `{name}`"),
            path => format!("the {kind} `{name}` of `{path}`"),
        }
    }
}

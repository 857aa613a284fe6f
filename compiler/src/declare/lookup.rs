//! Finds the type or node that a bare name stands for, searching the layers from the inside out.
//!
//! All files share one namespace, but a declaration may not change what a name means in a file that does not import it. So
//! a name that finds such a declaration is looked up a second time, among the imported ones only. If that finds something
//! too, the use is refused.

use bpvm_vm::bytecode::{Type, TypeId};

use super::symbols::{Callable, Home, RoutineKind, Symbols};
use super::types::UNKNOWN;
use crate::diagnostics::{Problem, Span};
use crate::model::expression::Word;
use crate::names::{Found, find_where, loosely_equal};

/// The words that make a type with no arguments, though no layer has them.
const TYPE_WORDS: [&str; 2] = ["Delegate", "Wildcard"];

/// What a name stands for.
#[derive(Clone, Copy)]
pub enum Meaning {
    Callable(Callable),
    /// With where it is declared.
    Type(TypeId, Span),
}

/// Says which declarations a search may find.
type Filter<'f> = &'f dyn Fn(Meaning) -> bool;

impl Symbols<'_> {
    /// The type with this name, whichever file asks.
    pub fn find_type(&self, home: Home, name: &str) -> Option<TypeId> {
        self.search_types(home, name, &|_| true).map(|(ty, _)| ty)
    }

    /// The type that a file means by `name`.
    pub fn look_up_type(&self, home: Home, name: Word) -> Result<Option<TypeId>, Problem> {
        let Some((ty, span)) = self.search_types(home, name.text, &|_| true) else { return Ok(None) };
        let found = Meaning::Type(ty, span);
        let is_visible = |meaning| self.is_visible(meaning, name.span);
        if is_visible(found) {
            return Ok(Some(ty));
        }
        if let Some((other, span)) = self.search_types(home, name.text, &is_visible) {
            return Err(self.ambiguous(name, found, Meaning::Type(other, span)));
        }
        match TYPE_WORDS.iter().find(|word| loosely_equal(word, name.text)) {
            Some(word) => Err(self.refuse_hiding(name, found, &format!("the standard type `{word}`"))),
            None => Ok(Some(ty)),
        }
    }

    /// The event, function, macro or node that a file means by `name`. In a call, that may also be a struct to make.
    pub fn look_up_callable(&self, home: Home, name: Word, is_call: bool) -> Result<Option<Meaning>, Problem> {
        let found = self.search_callables(home, name.text, is_call, &|_| true);
        let is_visible = |meaning| self.is_visible(meaning, name.span);
        if found.is_some_and(is_visible) {
            return Ok(found);
        }
        match (found, self.search_callables(home, name.text, is_call, &is_visible)) {
            (Some(found), Some(other)) => Err(self.ambiguous(name, found, other)),
            // A type that is no struct may be hiding the struct.
            (None, Some(Meaning::Type(..))) => self.look_up_type(home, name).map(|_| None),
            _ => Ok(found),
        }
    }

    fn search_types(&self, home: Home, name: &str, filter: Filter) -> Option<(TypeId, Span)> {
        let accepts = |&(ty, span): &(TypeId, Span)| filter(Meaning::Type(ty, span));
        let layers = self.type_layers(home);
        let found = layers.fold(Found::None, |found, layer| found.or_else(|| layer.find_where(name, accepts)));
        found.one().copied()
    }

    fn search_callables(&self, home: Home, name: &str, is_call: bool, filter: Filter) -> Option<Meaning> {
        let accepts = |&callable: &Callable| filter(Meaning::Callable(callable));
        let ty = if is_call { self.search_types(home, name, filter) } else { None };
        let made = ty.filter(|(ty, _)| self.structs.contains_key(ty));
        // A struct hides the nodes of the layers outside its own.
        let hides_library = made.is_some_and(|(ty, _)| ty > UNKNOWN);
        let hides_host = home == Home::Library || made.is_some_and(|(ty, _)| self.is_own_type(ty));
        let found = self
            .search_own_callables(home, name, accepts)
            .or_else(|| if hides_host { Found::None } else { self.host.nodes.find_where(name, accepts) })
            .or_else(|| if hides_library { Found::None } else { self.library.nodes.find(name) });
        let callable = found.one().map(|&callable| Meaning::Callable(callable));
        callable.or(made.map(|(ty, span)| Meaning::Type(ty, span)))
    }

    /// The layers of events, functions and macros that `home` sees before the host's nodes.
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

    /// Whether the program declares it, and not the host or the library.
    fn is_own_type(&self, ty: TypeId) -> bool {
        self.type_names.exact(&self.types.spell(ty)).is_some_and(|&(own, _)| own == ty)
    }

    /// Whether the declaration may hide others at the place `used`.
    fn is_visible(&self, meaning: Meaning, used: Span) -> bool {
        let declared = self.declaration(meaning);
        if self.imports.sees(used.file, declared.file) {
            return true;
        }
        let is_extern = match meaning {
            Meaning::Type(ty, _) => !self.is_own_type(ty),
            Meaning::Callable(callable) if self.host.declares(callable) => true,
            // A blueprint asks for its members by naming its parent and its interfaces.
            Meaning::Callable(callable) if self.home_of(callable).class().is_some() => return true,
            Meaning::Callable(_) => false,
        };
        // Any number of files may declare one extern.
        let mut files = self.host.redeclarations.get(&declared).into_iter().flatten().chain([&declared.file]);
        is_extern && files.any(|&file| self.imports.sees(used.file, file) || self.imports.is_of_host(file))
    }

    fn declaration(&self, meaning: Meaning) -> Span {
        match meaning {
            Meaning::Callable(callable) => self.span_of(callable),
            Meaning::Type(_, span) => span,
        }
    }

    fn home_of(&self, callable: Callable) -> Home {
        match callable {
            Callable::Routine(id) => self.routines[id].home,
            Callable::Macro(id) => self.macros[id].home,
            Callable::Library(_) => Home::Library,
        }
    }

    fn ambiguous(&self, name: Word, unimported: Meaning, other: Meaning) -> Problem {
        self.refuse_hiding(name, unimported, &self.describe(other))
    }

    fn refuse_hiding(&self, name: Word, unimported: Meaning, other: &str) -> Problem {
        let declared = self.declaration(unimported);
        let import = self.imports.spelling(name.span.file, declared.file);
        Problem::new(name.span, format!("`{}` could mean {other} or {}", name.text, self.describe(unimported)))
            .also(declared, format!("`{}` does not import this", self.imports.path(name.span.file)))
            .help(format!("to use this one, add {import:?} to `imports`; to keep {other}, rename this one"))
            .conclusive()
    }

    /// Such as "the function `Max` of `mod.ron`".
    fn describe(&self, meaning: Meaning) -> String {
        let (kind, name) = match meaning {
            Meaning::Callable(Callable::Library(index)) => ("node", self.library.nodes.name_at(index).to_string()),
            Meaning::Callable(Callable::Macro(id)) => ("macro", self.macros[id].name.to_string()),
            Meaning::Callable(Callable::Routine(id)) => {
                let routine = &self.routines[id];
                let kind = match routine.kind {
                    RoutineKind::Event => "event",
                    RoutineKind::Host(_) => "node",
                    RoutineKind::Function(_) | RoutineKind::Prototype => "function",
                };
                (kind, self.full_name(routine.home, &routine.name))
            }
            Meaning::Type(ty, _) => {
                let kind = match self.types[ty] {
                    Type::Struct { .. } => "struct",
                    Type::Enum { .. } => "enum",
                    Type::Object(_) => "class",
                    _ => "type",
                };
                (kind, self.types.spell(ty))
            }
        };
        let declared = self.declaration(meaning);
        match self.imports.path(declared.file) {
            _ if declared == Span::NOWHERE => format!("the standard {kind} `{name}`"),
            "" => format!("the host's {kind} `{name}`"),
            path => format!("the {kind} `{name}` of `{path}`"),
        }
    }
}

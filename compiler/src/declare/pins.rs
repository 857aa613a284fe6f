//! Turns declarations such as `ref Items: Array<Int> = [1]` into pins with types.

use bpvm_vm::bytecode::{Type, TypeId};

use super::signature::{Pin, PinRole};
use super::symbols::{Home, Symbols};
use super::types::{EXEC, MAX_TYPE_SIZE, OTHER, TooLarge, UNKNOWN, WILDCARD, WILDCARD_CLASS};
use super::uses::Referent;
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::expression::{CONSTANTS, TypeName, declaration, type_name};
use crate::model::require_short;
use crate::model::syntax::{Text, Word};
use crate::names::{Names, loosely_equal};

/// What a list of declarations declares, which decides what they may say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DeclarationKind {
    /// Variables, fields, and a function's locals and outputs.
    Values,
    FunctionInputs,
    /// The parameters of an event or a dispatcher.
    EventParams,
    HostInputs,
    /// The inputs of a latent node of the host.
    LatentInputs,
    MacroPins,
    MacroLocals,
}

/// The types that take arguments, and how each is written.
pub const CONSTRUCTORS: [(&str, &str); 5] = [
    ("Array", "Array<Int>"),
    ("Set", "Set<Int>"),
    ("Map", "Map<String, Int>"),
    ("Class", "Class<Actor>"),
    ("Delegate", "Delegate<Int, Float>"),
];

/// Resolves a list of declarations. One with an error still gives a pin, so that its uses cause no further errors.
pub fn pins(
    symbols: &mut Symbols,
    problems: &mut Problems,
    home: Home,
    kind: DeclarationKind,
    texts: &[Text],
) -> Vec<Pin> {
    let mut resolver = PinResolver { symbols, problems, home, kind };
    let mut pins = Vec::new();
    let mut seen = Names::default();
    for text in texts {
        if resolver.problems.is_full() {
            break;
        }
        let pin = resolver.pin(text);
        match seen.insert(pin.name.clone(), pin.span) {
            Ok(()) => pins.push(pin),
            Err(&first) => resolver.problems.report(Problem::declared_twice(&pin.name, pin.span, first)),
        }
    }
    pins
}

/// Resolves a type that is written alone.
pub fn written_type(symbols: &mut Symbols, problems: &mut Problems, home: Home, text: &Text) -> TypeId {
    let mut resolver = PinResolver { symbols, problems, home, kind: DeclarationKind::Values };
    type_name(text).and_then(|written| resolver.ty(&written)).unwrap_or_else(|problem| {
        problems.report(problem);
        UNKNOWN
    })
}

impl TooLarge {
    pub fn at(self, span: Span) -> Problem {
        Problem::new(span, format!("this needs a type that is made of more than {MAX_TYPE_SIZE} others"))
    }
}

struct PinResolver<'r, 'a> {
    symbols: &'r mut Symbols<'a>,
    problems: &'r mut Problems,
    home: Home,
    kind: DeclarationKind,
}

impl PinResolver<'_, '_> {
    fn pin(&mut self, text: &Text) -> Pin {
        let declared = match declaration(text) {
            Ok(declared) => declared,
            Err(problem) => {
                self.problems.report(problem.help("a declaration is written `Name: Type` or `Name: Type = default`"));
                let name = text.trim().trim_start_matches("ref ").split([':', ' ', '=']).next().unwrap_or_default();
                return Pin { span: text.span, ..Pin::new(name, UNKNOWN) };
            }
        };
        let Word { text: name, span } = declared.name;
        require_short(declared.name, self.problems);
        if CONSTANTS.contains(&name) {
            self.problems
                .report(Problem::new(span, format!("`{name}` is a constant, so nothing else can have that name")));
        }
        let is_exec = self.kind == DeclarationKind::MacroPins && loosely_equal(declared.ty.name.text, "Exec");
        let ty = if is_exec && declared.ty.arguments.is_empty() { Ok(EXEC) } else { self.ty(&declared.ty) };
        let ty = ty.unwrap_or_else(|problem| {
            self.problems.report(problem);
            UNKNOWN
        });
        if let Some(default) = declared.default.as_ref().filter(|_| is_exec) {
            self.problems.report(Problem::new(default.span, "an exec pin has no default"));
        }
        if self.home == Home::Host
            && let Some(default) = &declared.default
        {
            self.symbols.host.defaults.insert(default.span);
        }
        let role = self.role(declared.by_ref, ty, span);
        Pin { name: name.into(), span, ty, default: declared.default, role }
    }

    fn role(&mut self, by_ref: bool, ty: TypeId, span: Span) -> PinRole {
        match (self.kind, by_ref) {
            (DeclarationKind::FunctionInputs | DeclarationKind::HostInputs | DeclarationKind::MacroPins, true) => {
                return PinRole::Ref;
            }
            (DeclarationKind::FunctionInputs, false) if matches!(self.symbols.types[ty], Type::Array(_)) => {
                return PinRole::Array;
            }
            (DeclarationKind::EventParams, true) => self.symbols.ignored_refs.push(span),
            (DeclarationKind::LatentInputs, true) => {
                let problem = Problem::new(span, "an input of a latent node cannot be `ref`");
                self.problems
                    .report(problem.help("the host gets a copy; let the node give the new value as an output"));
            }
            (_, true) => self.problems.report(Problem::new(span, "only an input can be `ref`")),
            (_, false) => {}
        }
        PinRole::Value
    }

    fn ty(&mut self, written: &TypeName) -> Result<TypeId, Problem> {
        let name = written.name;
        if written.arguments.is_empty() {
            self.symbols.refuse_former_type(self.home, name)?;
            if let Some(ty) = self.symbols.look_up_type(self.home, name)? {
                self.symbols.uses.note(name, Referent::Type(ty));
                return Ok(ty);
            }
        }
        let Some(&(constructor, example)) = CONSTRUCTORS.iter().find(|(each, _)| loosely_equal(each, name.text)) else {
            return match self.symbols.find_type(self.home, name.text) {
                Some(_) => Err(Problem::new(name.span, format!("`{}` takes no types in `<>`", name.text))),
                None => self.type_parameter(written),
            };
        };
        let arguments = written.arguments.iter().map(|argument| self.ty(argument)).collect::<Result<Vec<_>, _>>()?;
        let misused = || Problem::new(name.span, format!("`{constructor}` is written like `{example}`"));
        let ty = match (constructor, &arguments[..]) {
            ("Array", &[item]) => Type::Array(item),
            ("Set", &[item]) => Type::Set(item),
            ("Map", &[key, value]) => Type::Map(key, value),
            ("Class", &[WILDCARD]) if self.home == Home::Library => return Ok(WILDCARD_CLASS),
            ("Class", &[object]) => match self.symbols.types[object] {
                Type::Object(class) => Type::Class(class),
                _ => return Err(misused()),
            },
            ("Delegate", _) => Type::Delegate(arguments),
            _ => return Err(misused()),
        };
        self.symbols.types.compose(ty).map_err(|error| error.at(name.span))
    }

    /// Resolves a name that no layer has. It is either a type parameter or an error.
    fn type_parameter(&self, written: &TypeName) -> Result<TypeId, Problem> {
        let name = written.name;
        let in_macro = matches!(self.kind, DeclarationKind::MacroPins | DeclarationKind::MacroLocals);
        if loosely_equal(name.text, "Wildcard") && written.arguments.is_empty() {
            return if in_macro {
                Ok(WILDCARD)
            } else {
                Err(Problem::new(name.span, "only a macro can use `Wildcard`"))
            };
        } else if loosely_equal(name.text, "Exec") {
            return Err(Problem::new(name.span, "only an input or output of a macro can be `Exec`"));
        } else if self.home == Home::Library && name.text == "Other" {
            return Ok(OTHER);
        }
        let found = self.symbols.expect_type(self.home, name, "type", |ty, _| Some(ty));
        found.map_err(|problem| problem.suggest(name.text, CONSTRUCTORS.map(|(constructor, _)| constructor)))
    }
}

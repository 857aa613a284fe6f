//! Reads the `details` of files and blueprints: checks that each suits what it names, and keeps them for the checker and for
//! an editor.

use bpvm_vm::bytecode::{self, ClassId, Type, TypeId};

use super::signature::Pin;
use super::symbols::{Callable, Home, RoutineId, RoutineKind, Symbols};
use super::types::UNKNOWN;
use super::uses::{Referent, Role};
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::keyword::qualified;
use crate::model::syntax::{Blueprint, Details, File, Keyed, Literal, Text, Value};
use crate::names::Names;

/// Every member of every blueprint must have been declared.
pub fn declare(files: &[File], symbols: &mut Symbols, problems: &mut Problems) {
    let mut reader = DetailsReader { symbols, problems };
    for entry in files.iter().flat_map(|file| &file.details) {
        if !is_superseded(reader.symbols, &entry.key) {
            reader.entry(entry, |symbols| of_program(symbols, &entry.key));
        }
    }
    for class in reader.symbols.classes.ids() {
        let Some(Keyed { key, value: blueprint }) = reader.symbols.classes[class].syntax else { continue };
        reader.blueprint(class, key, blueprint);
        for entry in &blueprint.details {
            reader.entry(entry, |symbols| members(symbols, class, &entry.key));
        }
    }
    symbols.types.code.details.sort_by(|a, b| a.name.cmp(&b.name));
}

impl Symbols<'_> {
    /// The details of what is declared at this span, if it has any.
    pub fn details(&self, declared: Span) -> Option<&bytecode::Details> {
        self.details.get(&declared)
    }

    pub fn is_abstract(&self, routine: RoutineId) -> bool {
        self.details(self.routines[routine].span).is_some_and(|details| details.is_abstract)
    }

    /// Fails if the member that is declared at `declared` is private to `owner`, and `user` is somewhere else.
    pub fn require_access(&self, owner: Home, declared: Span, user: Home, used: Span) -> Result<(), Problem> {
        match self.details(declared) {
            Some(details) if details.is_private && owner != user => {
                let problem = Problem::new(used, format!("`{}` is private", details.name));
                Err(problem.also(declared, "only this blueprint's own graphs may use it").conclusive())
            }
            _ => Ok(()),
        }
    }

    /// Like [`Self::require_access`], for an event, function or macro.
    pub fn require_callable(&self, callable: Callable, user: Home, used: Span) -> Result<(), Problem> {
        self.require_access(self.home_of(callable), self.span_of(callable), user, used)
    }
}

/// A declaration that an entry of `details` names.
struct Described {
    name: String,
    span: Span,
    kind: Kind,
}

/// What a declaration is, as far as that decides which details it may have.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Variable(TypeId),
    /// An event or function of a blueprint.
    Method(RoutineId),
    /// A dispatcher or macro of a blueprint.
    Member,
    /// A constant, or a struct's field.
    Value(TypeId),
    Other,
}

/// What a blueprint itself declares under this name. A variable and a function may share one.
fn members(symbols: &Symbols, class: ClassId, key: &Text) -> Result<Vec<Described>, Problem> {
    let home = Home::Class(class);
    let declared = &symbols.classes[class];
    let described = |name: &str, span, kind| Described { name: symbols.full_name(home, name), span, kind };
    let field = declared.fields.exact(key).map(|&id| &symbols.fields[id]).map(|field| {
        let kind = if field.params.is_some() { Kind::Member } else { Kind::Variable(field.pin.ty) };
        described(key, field.pin.span, kind)
    });
    let callable =
        declared.callables.exact(key).filter(|&&callable| symbols.home_of(callable) == home).map(|&callable| {
            let kind = if let Callable::Routine(id) = callable { Kind::Method(id) } else { Kind::Member };
            described(key, symbols.span_of(callable), kind)
        });
    if field.is_none() && callable.is_none() {
        let problem = Problem::new(key.span, format!("`{}` declares no `{}`", symbols.class_name(class), &**key));
        let problem = problem.suggest(key, declared.fields.names().chain(declared.callables.names()));
        return Err(problem.help("the details of an inherited member belong where it is declared"));
    }
    Ok(field.into_iter().chain(callable).collect())
}

/// Whether the entry is for an extern type that its file declares, and for which the declaration of another file is kept.
fn is_superseded(symbols: &Symbols, key: &Text) -> bool {
    let (owner, name) = qualified(key, key.word());
    let kept = symbols.host.types.exact(owner.unwrap_or(name).text).map(|&(_, span)| span);
    let others = kept.filter(|kept| kept.file != key.span.file).and_then(|kept| symbols.host.redeclarations.get(&kept));
    others.is_some_and(|files| files.contains(&key.span.file))
}

/// What the entry's own file declares under this name, outside any blueprint.
fn of_program(symbols: &Symbols, key: &Text) -> Result<Vec<Described>, Problem> {
    let value = |pin: &Pin| (pin.span, Kind::Value(pin.ty));
    let is_blueprint = |ty| matches!(symbols.types[ty], Type::Object(class) if symbols.classes[class].syntax.is_some());
    let (owner, name) = qualified(key, key.word());
    let own_type = |name: &str| {
        let layers = [&symbols.type_names, &symbols.host.types];
        layers.into_iter().filter_map(|types| types.exact(name)).find(|(_, span)| span.file == key.span.file)
    };
    let found = match owner {
        Some(owner) => {
            let ty = own_type(owner.text).inspect(|&&(ty, _)| symbols.uses.note(owner, Referent::Type(ty)));
            let declared = ty.and_then(|(ty, _)| symbols.structs.get(ty));
            vec![declared.and_then(|found| Some(value(&found.fields[*found.names.exact(name.text)?])))]
        }
        None => vec![
            symbols.constant_names.exact(key).map(|&id| value(&symbols.constants[id].pin)),
            symbols.callables.exact(key).map(|&callable| (symbols.span_of(callable), Kind::Other)),
            own_type(key).filter(|(ty, _)| !is_blueprint(*ty)).map(|&(_, span)| (span, Kind::Other)),
        ],
    };
    let own = found.into_iter().flatten().filter(|(span, _)| span.file == key.span.file);
    let own: Vec<_> = own.map(|(span, kind)| Described { name: key.replace(' ', ""), span, kind }).collect();
    if own.is_empty() {
        let help = "name a function, macro, type, constant or table, or a field as `Struct.Field`; a blueprint has `details` \
                    of its own";
        return Err(Problem::new(key.span, format!("this file declares no `{}` to describe", &**key)).help(help));
    }
    Ok(own)
}

struct DetailsReader<'r, 'a> {
    symbols: &'r mut Symbols<'a>,
    problems: &'r mut Problems,
}

impl DetailsReader<'_, '_> {
    fn blueprint(&mut self, class: ClassId, name: &Text, blueprint: &Blueprint) {
        self.symbols.types.code.classes[class].is_abstract = blueprint.r#abstract;
        if blueprint.r#abstract || blueprint.category.is_some() || blueprint.help.is_some() {
            let mut details = self.labelled(name, &blueprint.category, &blueprint.help);
            details.is_abstract = blueprint.r#abstract;
            self.symbols.types.code.details.push(details);
        }
    }

    fn entry(&mut self, entry: &Keyed<Details>, find: impl FnOnce(&Symbols) -> Result<Vec<Described>, Problem>) {
        if !self.problems.is_full()
            && let Err(problem) = find(self.symbols).and_then(|described| self.describe(entry, &described))
        {
            self.problems.report(problem);
        }
    }

    /// Gives each declaration those of the details that suit it. Every detail must suit one of them.
    fn describe(&mut self, Keyed { key, value: written }: &Keyed<Details>, all: &[Described]) -> Result<(), Problem> {
        let (_, name) = qualified(key, key.word());
        for each in all {
            self.symbols.uses.note_as(Role::Listing, name, Referent::Declared(each.span, name.text.into()));
        }
        let mut details = self.labelled(&all[0].name, &written.category, &written.help);
        details.min = written.min.as_ref().map(number).transpose()?;
        details.max = written.max.as_ref().map(number).transpose()?;
        details.is_private = written.private;
        details.is_read_only = written.read_only;
        details.is_abstract = written.r#abstract;

        let refuse = |reason: &str| Err(Problem::new(key.span, format!("`{}` {reason}", &**key)));
        let has_range = details.min.is_some() || details.max.is_some();
        let is_any = |suits: fn(Kind) -> bool| all.iter().any(|each| suits(each.kind));
        if details.is_private && is_any(|kind| matches!(kind, Kind::Value(_) | Kind::Other)) {
            return refuse("is no member of a blueprint, so it cannot be private");
        } else if details.is_read_only && !is_any(|kind| matches!(kind, Kind::Variable(_))) {
            return refuse("is no variable, so it cannot be read-only");
        } else if details.is_abstract && !is_any(|kind| matches!(kind, Kind::Method(_))) {
            return refuse("is no event or function of a blueprint, so it cannot be abstract");
        } else if details.is_abstract && details.is_private {
            return refuse("cannot be both abstract and private, since no child could implement it");
        } else if has_range && !all.iter().any(|each| self.holds_numbers(each.kind)) {
            return refuse("is no number, so it has no `min` or `max`");
        } else if details.min.zip(details.max).is_some_and(|(min, max)| min > max) {
            return refuse("has a `min` that is above its `max`");
        }
        // The checker asks nothing of the rest, and a machine's enum has the span of its variable.
        for each in all.iter().filter(|each| each.kind != Kind::Other) {
            if let Kind::Method(id) = each.kind {
                self.check_method(id, &details, key)?;
            }
            self.symbols.details.insert(each.span, details.clone());
        }
        self.symbols.types.code.details.push(details);
        Ok(())
    }

    fn check_method(&self, id: RoutineId, details: &bytecode::Details, key: &Text) -> Result<(), Problem> {
        let routine = &self.symbols.routines[id];
        let owner = routine.method.map(|method| Home::Class(self.symbols.types.code.methods[method].owner));
        if details.is_private && owner != Some(routine.home) {
            let message = format!("`{}` is inherited or is an interface's, so it cannot be private", &**key);
            return Err(Problem::new(key.span, message));
        }
        match routine.kind {
            RoutineKind::Function(function) if details.is_abstract && !function.graph.borrow().is_empty() => {
                let problem = Problem::new(key.span, format!("`{}` is abstract, so it cannot have a `graph`", &**key));
                Err(problem.also(routine.span, "declared here"))
            }
            _ => Ok(()),
        }
    }

    /// Whether it is a number, or a struct of nothing else, such as a vector.
    fn holds_numbers(&self, kind: Kind) -> bool {
        let (Kind::Variable(ty) | Kind::Value(ty)) = kind else { return false };
        let types = &self.symbols.types;
        ty == UNKNOWN || types.code.types.leaves(ty).iter().all(|&leaf| types.converts(leaf, TypeId::FLOAT))
    }

    fn labelled(&mut self, name: &str, category: &Option<Text>, help: &Option<Text>) -> bytecode::Details {
        let mut details = bytecode::Details::default();
        details.name = name.to_owned();
        details.help = help.as_deref().unwrap_or_default().to_owned();
        if let Some(category) = category {
            details.category = category.split('|').map(|level| level.trim().to_owned()).collect();
            if details.category.iter().any(String::is_empty) {
                let problem = Problem::new(category.span, "a level of this category has no name");
                self.problems.report(problem.help("a category is written `Combat`, or `Combat|Melee`"));
            }
        }
        details
    }
}

fn number(value: &Value) -> Result<f64, Problem> {
    match value.literal {
        Literal::Integer(number) => Ok(number as f64),
        Literal::Float(number) if number.is_finite() => Ok(number),
        _ => Err(Problem::new(value.span, "expected a number")),
    }
}

/// Refuses an override of a private member, and a blueprint that is not abstract but lacks a body for an abstract member.
pub fn check_overrides(symbols: &Symbols, problems: &mut Problems) {
    if symbols.details.is_empty() {
        return;
    }
    // For each class, the abstract members that it has no body for. A parent comes before its children.
    let mut lacking: bytecode::Table<ClassId, Names<RoutineId>> = Default::default();
    for (class, declared) in symbols.classes.iter() {
        let parent = symbols.types.code.classes[class].parent;
        let mut members = parent.map(|parent| lacking[parent].clone()).unwrap_or_default();
        for (name, &callable) in declared.callables.iter() {
            let inherited =
                parent.and_then(|parent| symbols.lineage(parent).find_map(|each| each.callables.exact(name)));
            if let Some(&inherited) = inherited
                && let Err(problem) = symbols.require_callable(inherited, Home::Class(class), symbols.span_of(callable))
            {
                problems.report(problem.help("it cannot be overridden, so give this another name"));
            }
            if let Callable::Routine(id) = callable {
                members.set(name, id);
            }
        }
        let members: Names<RoutineId> =
            members.iter().filter(|&(_, &id)| symbols.is_abstract(id)).map(|(name, &id)| (name.clone(), id)).collect();
        let span = declared.span.unwrap_or(Span::NOWHERE);
        problems.spend(members.len(), span);
        if problems.is_full() {
            return;
        }
        for (name, &id) in members.iter().filter(|_| !symbols.types.code.classes[class].is_abstract) {
            let problem = Problem::new(span, format!("`{}` has no body for `{name}`", symbols.class_name(class)));
            let problem = problem.also(symbols.routines[id].span, "this is abstract");
            problems.report(problem.help("implement it, or give the blueprint `abstract: true`"));
        }
        lacking.push(members);
    }
}

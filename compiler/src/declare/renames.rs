//! Reads the former names that a blueprint gives, in its `was`, for itself and its members.

use bpvm_vm::bytecode::{ClassId, Rename, Renamed};
use foldhash::HashMap;

use super::symbols::{Callable, Home, Symbols};
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::require_identifier;
use crate::model::syntax::{Blueprint, Former, Keyed, Text};
use crate::names::{Name, Names};

pub struct Renames<'r, 'a> {
    symbols: &'r mut Symbols<'a>,
    problems: &'r mut Problems,
    /// For each former name, the present name and the span that claims it. The names of classes are filed under `Object`.
    claims: HashMap<(ClassId, Renamed, &'a str), (Name, Span)>,
}

/// A name that a blueprint declares, and the namespaces of a save that it is in. A macro's name is in none.
type OwnName = (Name, Vec<Renamed>);

impl<'r, 'a> Renames<'r, 'a> {
    /// Reads the `was` of every blueprint. All members must have been declared.
    pub fn declare(symbols: &'r mut Symbols<'a>, problems: &'r mut Problems) {
        let mut renames = Renames { symbols, problems, claims: HashMap::default() };
        for class in renames.symbols.classes.ids() {
            if let Some(blueprint) = renames.symbols.classes[class].syntax.filter(|entry| !entry.value.was.is_empty()) {
                renames.blueprint(class, &blueprint.value.was);
            }
        }
    }

    fn blueprint(&mut self, class: ClassId, was: &'a [Keyed<Former>]) {
        let own = self.own_names(class);
        let former = Names::numbered(pairs(was).filter(|&pair| !is_reuse(pair)).map(|(_, old)| &**old));
        for entry @ (key, old) in pairs(was) {
            if self.problems.is_full() {
                break;
            }
            require_identifier(old.word(), self.problems);
            if is_reuse(entry) && (former.exact(old).is_some() || self.is_former_in_ancestors(class, old)) {
                self.symbols.classes[class].former.reused.set(old, ());
                continue;
            }
            match own.find(key).one() {
                Some((new, namespaces)) => {
                    self.symbols.note_renamed(class, key.word(), new);
                    for what in namespaces {
                        self.claim(class, what, old, new);
                    }
                    self.add_former_member(class, old, new);
                    // If the key is spelled exactly, `former_blueprint_names` has found it already.
                    if namespaces.contains(&Renamed::Class) && **key != **new {
                        self.symbols.former_types.add(old, new);
                    }
                }
                None => {
                    let name = self.symbols.class_name(class);
                    let message = format!("`{}` is not the name of `{name}`, or of a member that it declares", &**key);
                    let problem = Problem::new(key.span, message).suggest(key, own.names());
                    self.problems.report(problem.help("`was` has the present name first, as in `{\"New\": \"Old\"}`"));
                }
            }
        }
    }

    fn is_former_in_ancestors(&self, class: ClassId, name: &str) -> bool {
        let mut ancestors = self.symbols.lineage(class).skip(1).map(|ancestor| &ancestor.former);
        ancestors.any(|former| former.fields.find(name).or(former.callables.find(name)).is_some())
    }

    fn add_former_member(&mut self, class: ClassId, old: &Text, new: &str) {
        let declared = &mut self.symbols.classes[class];
        if declared.fields.exact(new).is_some() {
            declared.former.fields.add(old, new);
        }
        if declared.callables.exact(new).is_some() {
            declared.former.callables.add(old, new);
        }
    }

    fn own_names(&self, class: ClassId) -> Names<OwnName> {
        let declared = &self.symbols.classes[class];
        let itself = (Name::from(self.symbols.class_name(class)), Some(Renamed::Class));
        let fields = declared.fields.iter().map(|(name, _)| (name.clone(), Some(Renamed::Field)));
        let callables = declared.callables.iter().filter_map(|(name, &callable)| match callable {
            Callable::Routine(id) if self.symbols.routines[id].home != Home::Class(class) => None,
            Callable::Routine(_) => Some((name.clone(), Some(Renamed::Method))),
            _ => Some((name.clone(), None)),
        });
        let mut own = Names::<OwnName>::default();
        for (name, what) in std::iter::once(itself).chain(fields).chain(callables) {
            let earlier = own.exact(&name).into_iter().flat_map(|(_, namespaces)| namespaces.clone());
            own.set(&name, (name.clone(), earlier.chain(what).collect()));
        }
        own
    }

    /// Records that `new` was called `old`, unless another name claims that. An override may repeat its parent's claim.
    fn claim(&mut self, class: ClassId, what: &Renamed, old: &'a Text, new: &Name) {
        let code = &mut self.symbols.types.code;
        let scope = if *what == Renamed::Class { ClassId::OBJECT } else { class };
        let rival = code
            .ancestry(scope)
            .filter_map(|class| self.claims.get(&(class, what.clone(), &**old)))
            .find(|(other, _)| other != new);
        if let Some((other, first)) = rival {
            self.problems.report(claimed_twice(old, new, other, *first));
            return;
        }
        self.claims.insert((scope, what.clone(), &**old), (new.clone(), old.span));
        if **old != **new {
            code.renames.push(Rename { class, what: what.clone(), old: old.to_string(), new: new.to_string() });
        }
    }
}

/// Each present name of a blueprint or member in its `was`, with each of its former ones. A key with a dot is of a pin.
pub fn pairs(was: &[Keyed<Former>]) -> impl Iterator<Item = (&Text, &Text)> + Clone {
    let members = was.iter().filter(|entry| !entry.key.contains('.'));
    members.flat_map(|Keyed { key, value }| value.iter().map(move |old| (key, old)))
}

/// Whether a name is mapped to itself, which says that a former name is in use again on purpose.
fn is_reuse((new, old): (&Text, &Text)) -> bool {
    **new == **old
}

/// The former names of the blueprint itself that are not in use again.
pub fn former_blueprint_names(blueprint: &Keyed<Blueprint>) -> impl Iterator<Item = &Text> {
    let all = pairs(&blueprint.value.was);
    let reused = Names::numbered(all.clone().filter(|&pair| is_reuse(pair)).map(|(name, _)| &**name));
    all.filter(move |(new, old)| ***new == *blueprint.key && reused.exact(old).is_none()).map(|(_, old)| old)
}

/// The error for `new` claiming the former name `old`, which `other` has already claimed at `first`.
pub fn claimed_twice(old: &Text, new: &str, other: &str, first: Span) -> Problem {
    let problem = Problem::new(old.span, format!("`{other}` and `{new}` cannot both have been `{}`", &**old));
    problem.also(first, "also claimed here").help("what a save holds under that name can go to only one of them")
}

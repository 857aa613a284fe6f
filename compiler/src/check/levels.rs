//! Checks the actors that a level places, and builds the functions that spawn and destroy them.

use bpvm_vm::bytecode::{ClassId, FieldId, Type, TypeId};
use foldhash::HashSet;

use super::argument::Argument;
use super::graph::{Graph, Operand, Source, Start};
use super::placing::Placing;
use super::scope::placed_slot;
use super::synthetic::SyntheticFunction;
use super::template::Template;
use super::wire::value;
use crate::declare::symbols::{Home, Symbols};
use crate::declare::uses::Referent;
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::expression::{expression, mentions};
use crate::model::members::Access;
use crate::model::syntax::{Keyed, PlacedActor, Table, Text, Word};
use crate::names::Names;
use crate::order;

/// A level's `PlaceActors` and `EndPlacedActors`. Any other class has neither.
pub fn functions(symbols: &mut Symbols, problems: &mut Problems, class: ClassId) -> Option<[Graph; 2]> {
    let declared = &symbols.classes[class];
    let map = declared.level.as_ref()?.field;
    let blueprint = declared.syntax?;
    let actors = blueprint.value.actors.as_ref()?;
    let span = blueprint.key.span;

    let function = symbols.override_standard(class, "PlaceActors");
    let body = SyntheticFunction::new(symbols, problems, function, span);
    let names = Names::numbered(actors.iter().map(|actor| &*actor.key));
    let mut placer = Placer { body, map, names, references: Vec::new() };
    placer.place_all(actors);
    let place = finish_with(placer.body, "FinishPlacing", map, span);

    let function = symbols.override_standard(class, "EndPlacedActors");
    let body = SyntheticFunction::new(symbols, problems, function, span);
    Some([place, finish_with(body, "DestroyUnlessKept", map, span)])
}

/// Ends a function with a call of a standard one, which takes all the placed actors.
fn finish_with(mut body: SyntheticFunction, name: &str, map: FieldId, span: Span) -> Graph {
    body.visit("actors", span);
    let builder = &mut body.builder;
    let map = Operand::new(builder.symbols.fields[map].pin.ty, Source::Variable(map));
    let values = builder.resolver().builtin(Word { text: "MapValues", span }, Placing::Call { count: 1, written: &[] });
    let values = body.then(values.expect("the node is standard"), vec![Some(Argument::new(map, span))]);
    let builder = &mut body.builder;
    let actors = Argument::new(builder.output(values, 0), span);
    let routine = builder.symbols.standard_routine(name);
    let call = Template::call(builder.symbols, routine, None, false);
    body.then(call, vec![Some(actors)]);
    body.finish(Vec::new())
}

struct Placer<'s, 'a> {
    body: SyntheticFunction<'s, 'a>,
    /// The variable that holds the actors.
    map: FieldId,
    /// The position of each actor.
    names: Names<usize>,
    references: Vec<Reference<'a>>,
}

/// A wire that names a placed actor, and so has to wait until all of them exist.
struct Reference<'a> {
    actor: &'a Text,
    class: ClassId,
    field: FieldId,
    wire: &'a Text,
}

impl<'a> Placer<'_, 'a> {
    fn place_all(&mut self, actors: &'a Table<PlacedActor>) {
        for actor in actors {
            if self.body.builder.problems.is_full() {
                return;
            }
            self.create(actor);
        }
        for Reference { actor, class, field, wire } in std::mem::take(&mut self.references) {
            self.body.visit(actor, actor.span);
            let builder = &mut self.body.builder;
            let pin = builder.symbols.fields[field].pin.clone();
            let value = builder.wire(wire);
            // Converting it here makes a mismatch name the variable, and not the pin of the `Set`.
            let value = builder.converter().argument(value, &pin, pin.ty);
            let arguments = vec![Some(Argument::new(builder.recover(value), wire.span)), Some(self.actor(actor))];
            let set = Template::member(self.body.builder.symbols, class, field, true);
            self.body.then(set, arguments);
        }
        self.attach_all(actors);
    }

    /// Starts the spawn of one actor, with all its values but the references.
    fn create(&mut self, Keyed { key: name, value: actor }: &'a Keyed<PlacedActor>) {
        self.body.visit(name, name.span);
        let Some(class) = self.class_of(name, actor) else { return };
        let mut given = HashSet::default();
        let mut fields = Vec::new();
        // The first pin is `Class`.
        let mut arguments = vec![None];
        for entry in &actor.values {
            if let Some(field) = self.variable(class, &entry.key, &mut given)
                && let symbols = &self.body.builder.symbols
                && !super::wire::is_left_out(&entry.value, &symbols.types[symbols.fields[field].pin.ty])
            {
                fields.push(field);
                arguments.push(Some(value(&entry.value)));
            }
        }
        for Keyed { key, value: wire } in &actor.wires {
            let Some(field) = self.variable(class, key, &mut given) else { continue };
            if !self.body.builder.charge_expression(wire) {
                return;
            } else if self.names_an_actor(wire) {
                self.references.push(Reference { actor: name, class, field, wire });
            } else {
                fields.push(field);
                arguments.push(Some(self.body.builder.wire(wire)));
            }
        }
        let create = Template::create(self.body.builder.symbols, class, fields, None, Start::Later);
        let created = self.body.then(create, arguments);
        let created = Argument::new(self.body.builder.output(created, 0), name.span);
        let slot = placed_slot(self.body.builder.symbols, Source::Variable(self.map), self.map, name);
        self.body.then(Template::set(slot), vec![Some(created)]);
    }

    fn attach_all(&mut self, actors: &Table<PlacedActor>) {
        let parent = |index: usize| self.names.exact(actors[index].value.attach_to.as_ref()?).copied();
        for cycle in order::sort(actors.len(), parent).cycles {
            let name = &actors[cycle[0]].key;
            let problem = Problem::new(name.span, format!("`{}` is attached to itself", &**name));
            self.body.builder.report(problem.note(order::spell_cycle(&cycle, |index| &*actors[index].key)));
        }
        for Keyed { key: name, value: actor } in actors {
            let Some(parent) = actor.attach_to.as_ref().filter(|_| !self.body.builder.problems.is_full()) else {
                continue;
            };
            self.body.visit(name, name.span);
            if self.names.exact(parent).is_none() {
                let problem = Problem::new(parent.span, format!("this level has no actor named `{}`", &**parent));
                self.body.builder.report(problem.suggest(parent, self.names.names()));
                continue;
            }
            self.body.builder.symbols.uses.note(parent.word(), Referent::Placed(self.map, (**parent).into()));
            let routine = self.body.builder.symbols.standard_routine("AttachToActor");
            let attach = Template::call(self.body.builder.symbols, routine, Some(ClassId::ACTOR), false);
            // The three rules keep their default, `KeepRelative`.
            let arguments = vec![Some(self.actor(parent)), None, None, None, Some(self.actor(name))];
            self.body.then(attach, arguments);
        }
    }

    /// The class of a placed actor. One that is missing or unknown has been reported.
    fn class_of(&mut self, name: &Text, actor: &PlacedActor) -> Option<ClassId> {
        let ty = self.actor(name).ty();
        let builder = &mut self.body.builder;
        let Type::Object(class) = builder.symbols.types[ty] else { return None };
        if builder.symbols.types.converts(ty, TypeId::ACTOR) {
            return Some(class);
        }
        let written = actor.class.as_ref()?;
        let problem =
            Problem::new(written.span, format!("`{}` is not an actor, so a level cannot place it", &**written));
        builder.report(builder.symbols.unless_inherited(Home::Class(class), problem));
        None
    }

    /// The variable that a key of `values` or `wires` names. Reports it if there is none, or it is among those `given` already.
    fn variable(&mut self, class: ClassId, key: &Text, given: &mut HashSet<FieldId>) -> Option<FieldId> {
        let builder = &mut self.body.builder;
        if builder.problems.is_full() {
            return None;
        }
        let refused = |reason: &str| Problem::new(key.span, format!("`{}` {reason}", &**key));
        let problem = match builder.symbols.use_field(class, key.word(), false, Access::Initial) {
            Ok(field) if !builder.symbols.is_set_on_creation(field) => refused("cannot be given to a new actor"),
            Ok(field) if !given.insert(field) => refused("is given twice"),
            Ok(field) => return Some(field),
            Err(problem) => problem,
        };
        builder.report(problem);
        None
    }

    fn names_an_actor(&self, wire: &Text) -> bool {
        let mut found = false;
        if let Ok(expr) = expression(wire) {
            mentions(&expr, None, &mut |name, _| found |= self.names.exact(name).is_some());
        }
        found
    }

    fn actor(&self, name: &Text) -> Argument {
        let builder = &self.body.builder;
        Argument::new(builder.scope.exact(builder.symbols, name).unwrap_or(Operand::UNKNOWN), name.span)
    }
}

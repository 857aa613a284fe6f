//! Declares a blueprint's state machines: for each, an enum of its states, a variable for the current one, an event that goes
//! to a state, and a function that tests for one.

use std::ops::RangeInclusive;

use bpvm_vm::bytecode::{ClassId, FieldId, Rename, Renamed, Type, TypeId};
use foldhash::HashMap;

use super::declarer::Declarer;
use super::members::Members;
use super::renames::claimed_twice;
use super::signature::Pin;
use super::symbols::{Home, Routine, RoutineId, RoutineKind};
use super::uses::Referent;
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::keyword::{Keyword, keyword};
use crate::model::require_identifier;
use crate::model::syntax::{self, Keyed, Text, Word};
use crate::names::Names;

/// How deeply states may nest. An event is passed down through each level, so this bounds the code that one chain needs.
const MAX_DEPTH: usize = 16;

/// The number of the machine itself among its states. It is also that of the variant `None`, since no state is current then.
pub const TOP: usize = 0;

/// What comes before and after a machine's name in those of its event and its function.
pub const GO_TO: [&str; 2] = ["GoTo", "State"];
pub const IS_IN: [&str; 2] = ["IsIn", "State"];

const NO_NODES: &syntax::Graph = &Vec::new();

pub struct Machine<'a> {
    pub class: ClassId,
    pub chart: Chart<'a>,
    /// Holds the innermost state that is active.
    pub variable: FieldId,
    pub go_to: RoutineId,
    pub is_in: RoutineId,
}

/// The states of a machine.
pub struct Chart<'a> {
    /// The enum whose variants they are.
    pub ty: TypeId,
    /// Each state comes straight before those that are nested in it, so the machine itself is first.
    pub states: Vec<State<'a>>,
}

#[derive(Clone)]
pub struct State<'a> {
    pub name: &'a Text,
    pub was: &'a [Text],
    pub parent: usize,
    pub children: Vec<usize>,
    /// The child that entering it leads on to.
    pub initial: Option<usize>,
    /// Where a file names that child, if one does.
    initial_name: Option<&'a Text>,
    /// Its own number, and those of all that are nested in it. It is active while one of these is current.
    pub range: RangeInclusive<usize>,
    pub graph: &'a syntax::Graph,
    pub transitions: &'a [syntax::Transition],
}

impl<'a> Chart<'a> {
    pub fn name(&self) -> &'a Text {
        self.states[TOP].name
    }

    /// Such as `Brain.Idle`, or `Brain` for the machine itself.
    pub fn graph_name(&self, state: usize) -> String {
        if state == TOP {
            self.name().to_string()
        } else {
            format!("{}.{}", &**self.name(), &**self.states[state].name)
        }
    }

    /// Adds a state, and then those that are nested in it.
    fn add(&mut self, state: State<'a>, nested: Nested<'a>, depth: usize, problems: &mut Problems) -> usize {
        let id = self.states.len();
        let name = state.name;
        require_identifier(name.word(), problems);
        problems.spend(16, name.span);
        self.states.push(state);
        for Keyed { key, value } in nested.states {
            if depth == MAX_DEPTH {
                problems.give_up(Problem::new(key.span, format!("states nest more than {MAX_DEPTH} deep")));
                break;
            }
            let state = State { was: &value.was, graph: &value.graph, ..State::new(key, id, &value.transitions) };
            let child = self.add(state, Nested { initial: &value.initial, states: &value.states }, depth + 1, problems);
            self.states[id].children.push(child);
        }
        self.states[id].range = id..=self.states.len() - 1;
        self.states[id].initial = self.states[id].children.first().copied();
        if let Some(initial) = nested.initial {
            let names = Names::numbered(nested.states.iter().map(|state| &*state.key));
            match names.find(initial).one() {
                Some(&child) => {
                    self.states[id].initial = self.states[id].children.get(child).copied();
                    self.states[id].initial_name = Some(initial);
                }
                None => {
                    let message = format!("`{}` has no state `{}` directly in it", &**name, &**initial);
                    problems.report(Problem::new(initial.span, message).choices(
                        initial,
                        "its states are",
                        names.names(),
                    ));
                }
            }
        }
        id
    }
}

/// What a machine or a state says of the states directly in it.
#[derive(Clone, Copy)]
struct Nested<'a> {
    initial: &'a Option<Text>,
    states: &'a syntax::Table<syntax::State>,
}

impl<'a> State<'a> {
    fn new(name: &'a Text, parent: usize, transitions: &'a [syntax::Transition]) -> Self {
        let range = TOP..=TOP;
        State {
            name,
            was: &[],
            parent,
            children: Vec::new(),
            initial: None,
            initial_name: None,
            range,
            graph: NO_NODES,
            transitions,
        }
    }
}

impl<'a> Declarer<'_, 'a> {
    /// Numbers the states of each machine of a blueprint, and names their enum, which any declaration may then use.
    pub fn name_machines(&mut self, class: ClassId, blueprint: &'a Keyed<syntax::Blueprint>) {
        for Keyed { key, value } in &blueprint.value.machines {
            if value.states.is_empty() {
                self.problems.report(Problem::new(key.span, format!("the machine `{}` needs a state", &**key)));
            }
            let was =
                blueprint.value.was.iter().find(|entry| *entry.key == **key).map_or(&[][..], |entry| &entry.value);
            let mut chart = Chart { ty: TypeId::INT, states: Vec::new() };
            let top = State { was, ..State::new(key, TOP, &value.transitions) };
            chart.add(top, Nested { initial: &value.initial, states: &value.states }, 0, self.problems);

            let none = Text::new("None", key.span);
            let names = chart.states[1..].iter().map(|state| state.name.clone());
            let variants: Vec<Text> = std::iter::once(none).chain(names).collect();
            self.distinct_names(&variants);
            let name = Text::new(format!("{}{}", &*blueprint.key, &**key), key.span);
            let ty =
                Type::Enum { name: name.to_string(), variants: variants.iter().map(|each| each.to_string()).collect() };
            chart.ty = self.symbols.types.code.types.intern(ty);
            self.symbols.variants.insert(chart.ty, Names::numbered(variants.iter().map(|each| &**each)));
            self.name_type(&name, chart.ty);
            for (name, initial) in chart.states.iter().filter_map(|state| state.initial_name.zip(state.initial)) {
                self.symbols.uses.note(name.word(), Referent::Part(chart.ty, initial));
            }
            self.symbols.classes[class].charts.push(chart);
        }
    }
}

impl<'a> Members<'_, 'a> {
    /// Declares the members of each machine, and the custom events in its states' graphs.
    pub(super) fn machines(&mut self) {
        for chart in std::mem::take(&mut self.symbols.classes[self.class].charts) {
            for entry in chart.states.iter().flat_map(|state| state.graph) {
                if let Some((Keyword::CustomEvent, name)) = entry.value.node.as_ref().and_then(keyword) {
                    self.custom_event(name, entry);
                }
            }
            self.former_names(&chart);
            let name = chart.name();
            let fields = self.symbols.fields.stored().len();
            self.field(Pin { span: name.span, ..Pin::new(&**name, chart.ty) }, None);
            let variable = (self.symbols.fields.stored().len() > fields).then_some(FieldId(fields as u32));
            let Some(variable) = variable else { continue };
            let go_to = self.machine_member(&chart, &GO_TO.join(name), Vec::new());
            let result = vec![Pin::new("ReturnValue", TypeId::BOOL)];
            let is_in = self.machine_member(&chart, &IS_IN.join(name), result);
            if let Some((go_to, is_in)) = go_to.zip(is_in) {
                self.symbols
                    .machines
                    .insert(variable, Machine { class: self.class, chart, variable, go_to, is_in }.into());
            }
        }
    }

    /// Declares a routine that takes a state: an event, or a pure function if it has outputs.
    fn machine_member(&mut self, chart: &Chart, name: &str, outputs: Vec<Pin>) -> Option<RoutineId> {
        let pure = !outputs.is_empty();
        // Details are kept by the span of a declaration, and the variable has the whole name's.
        let whole = chart.name().span;
        let edge = if pure { whole.range().end } else { whole.range().start };
        let span = Span::new(whole.file, edge..edge);
        if let Some(other) = self.exact_member(name) {
            self.clash(Word { text: name, span }, other);
            return None;
        }
        Some(self.define(Routine {
            name: name.into(),
            span,
            kind: if pure { RoutineKind::Generated } else { RoutineKind::Event },
            home: Home::Class(self.class),
            pure,
            inputs: vec![Pin::new("State", chart.ty)],
            outputs,
            method: None,
            function: None,
        }))
    }

    /// A save holds the nodes of a state as if the machine were a macro, and the state a macro in that. So both are renamed as
    /// nodes are.
    fn former_names(&mut self, chart: &Chart) {
        let mut claims = HashMap::<&str, (&str, Span)>::default();
        let states = chart.states.iter().enumerate();
        for (id, state, old) in states.flat_map(|(id, state)| state.was.iter().map(move |old| (id, state, old))) {
            if id != TOP {
                require_identifier(old.word(), self.problems);
                if let Some((other, first)) = claims.insert(old, (state.name, old.span)) {
                    self.problems.report(claimed_twice(old, state.name, other, first));
                }
            }
            if **old != **state.name {
                let within = if id == TOP { String::new() } else { chart.name().to_string() };
                let what = Renamed::Node { within };
                let rename = Rename { class: self.class, what, old: old.to_string(), new: state.name.to_string() };
                self.symbols.types.code.renames.push(rename);
            }
        }
    }
}

//! Checks the defaults of structs' fields and of variables, and builds the functions that give them.

use bpvm_vm::bytecode::{ClassId, FieldId, TypeId};

use super::argument::Argument;
use super::builder::Builder;
use super::details::require_field;
use super::graph::{Action, Graph, GraphKind, Input, Source};
use super::scope::{Scope, variable};
use super::synthetic::SyntheticFunction;
use super::template::Template;
use crate::declare::signature::Pin;
use crate::declare::symbols::{Home, RoutineKind, Symbols, machine_signature};
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::members::Access;
use crate::model::syntax::{Keyed, Word};
use crate::order;

/// Builds a function for each struct whose default is not all zeros.
pub fn of_structs(symbols: &mut Symbols, problems: &mut Problems) -> Vec<(TypeId, Graph)> {
    let mut graphs = Vec::new();
    for index in 0..symbols.structs.len() {
        let (&ty, declared) = symbols.structs.get_index(index).expect("the index is in range");
        let span = declared.span;
        let fields = declared.fields.clone();
        if !fields.iter().any(|field| needs_code(symbols, field)) {
            continue;
        }
        let name = symbols.types.spell(ty);
        let function = symbols.add_function(
            Home::Program,
            &format!("{name}.default"),
            machine_signature(&[], &[Pin::new("Value", ty)]),
        );
        symbols.types.code.types.set_default(ty, function);
        let template = Template::make(symbols, ty);
        let mut body = SyntheticFunction::new(symbols, problems, function, span);
        body.visit(&name, span);
        let arguments =
            fields.iter().map(|field| Some(Argument::new(body.builder.default(field, field.ty), span))).collect();
        let value = body.builder.step(template, Word { text: &name, span }, arguments, false);
        graphs.push((ty, body.finish(vec![Argument::new(value, span)])));
    }
    refuse_cycles(symbols, problems, &graphs);
    graphs
}

fn needs_code(symbols: &Symbols, pin: &Pin) -> bool {
    pin.default.is_some() || symbols.types.code.types.default_function(pin.ty).is_some()
}

/// Reports defaults that need themselves. A struct may hold itself in a container, but its default may not.
fn refuse_cycles(symbols: &Symbols, problems: &mut Problems, graphs: &[(TypeId, Graph)]) {
    let positions: foldhash::HashMap<TypeId, usize> = graphs.iter().map(|&(ty, _)| ty).zip(0..).collect();
    let needed = |index: usize| {
        let inputs =
            graphs[index].1.nodes.items().iter().flat_map(|node| node.inputs.iter().map(move |input| (node, input)));
        let positions = &positions;
        inputs.filter_map(move |(node, Input { operand, .. })| match (&operand.source, &node.action) {
            (Source::Absent, Action::Make) => positions.get(&node.outputs[0]).copied(),
            // A struct that holds itself by value has been reported as such.
            (Source::Default, _) => positions
                .get(&operand.ty)
                .copied()
                .filter(|&other| other < index || node.outputs[..] != [graphs[index].0]),
            _ => None,
        })
    };
    for cycle in order::sort(graphs.len(), needed).cycles {
        let name = |index: usize| symbols.types.spell(graphs[index].0);
        let problem =
            Problem::new(graphs[cycle[0]].1.span, format!("the default of `{}` needs itself", name(cycle[0])));
        problems.report(problem.note(order::spell_cycle(&cycle, name)));
    }
}

/// The function that writes the defaults that a class adds or changes, if there are any.
pub fn of_class(symbols: &mut Symbols, problems: &mut Problems, class: ClassId) -> Option<Graph> {
    let span = symbols.classes[class].span?;
    let own = symbols.classes[class].fields.iter().filter(|&(_, &field)| symbols.fields[field].property.is_none());
    let own = own.map(|(_, &field)| (field, symbols.fields[field].pin.clone()));
    let mut writes: Vec<(FieldId, Pin)> = own.filter(|(_, pin)| needs_code(symbols, pin)).collect();
    let mut given = foldhash::HashSet::default();
    let tables = symbols.classes[class].defaults.clone().into_iter().enumerate();
    for (table, Keyed { key, value }) in tables.flat_map(|(index, table)| table.iter().map(move |entry| (index, entry)))
    {
        if problems.is_full() {
            return None;
        }
        let field = symbols.use_field(symbols.types.code.written_class(class), key.word(), false, Access::Initial);
        match field.and_then(|field| require_field(symbols, field, Home::Class(class), key.span).map(|()| field)) {
            Ok(field) if !given.insert((table, field)) => {
                let name = &symbols.fields[field].pin.name;
                problems.report(Problem::new(key.span, format!("the default of `{name}` is given twice")));
            }
            Ok(field) if symbols.fields[field].property.is_some() => {
                let problem = Problem::new(key.span, format!("`{}` is a property, which the host keeps", &**key));
                problems.report(problem.help("it has no default; set it in `BeginPlay` instead"));
            }
            Ok(field) if symbols.managed.contains(&field) => {
                let problem = Problem::new(key.span, format!("`{}` is set by its actor, so it has no default", &**key));
                problems.report(problem.help("to change an inherited component, list it again in `components`"));
            }
            Ok(field) if symbols.types.code.fields[field].class == class => {
                let problem = Problem::new(key.span, format!("`{}` is not inherited", &**key));
                problems.report(problem.help("give it its default where it is declared, as in `Name: Type = default`"));
            }
            Ok(field) => {
                let pin = &symbols.fields[field].pin;
                // The new default has the variable's range too.
                symbols.details.extend(symbols.details(pin.span).map(|details| (key.span, details.clone())));
                writes.push((field, Pin { span: key.span, default: Some(value.clone()), ..pin.clone() }));
            }
            Err(problem) => problems.report(problem),
        }
    }
    setup(symbols, problems, class, span, writes)
}

/// Like [`of_class`], for the standard variables of `Actor` or `Component` that the program uses.
pub fn of_standard_class(symbols: &mut Symbols, problems: &mut Problems, class: ClassId) -> Option<Graph> {
    let own = symbols.standard.fields.iter().filter(|(member, _)| member.class == Some(class));
    let own = own.map(|&(_, field)| (field, symbols.fields[field].pin.clone()));
    let writes: Vec<_> = own.filter(|(_, pin)| needs_code(symbols, pin)).collect();
    let span = writes.first()?.1.span;
    setup(symbols, problems, class, span, writes)
}

/// Adds a function to the class's setup, which sets each variable to the default of its pin.
fn setup(
    symbols: &mut Symbols,
    problems: &mut Problems,
    class: ClassId,
    span: Span,
    writes: Vec<(FieldId, Pin)>,
) -> Option<Graph> {
    if writes.is_empty() {
        return None;
    }
    let function = symbols.add_function(Home::Class(class), "defaults", Default::default());
    symbols.types.code.classes[class].setup.push(function);
    let mut body = SyntheticFunction::new(symbols, problems, function, span);
    for (field, pin) in writes {
        body.visit(&pin.name, pin.span);
        let value = Argument::new(body.builder.default(&pin, pin.ty), pin.span);
        body.then(Template::set(variable(body.builder.symbols, field)?), vec![Some(value)]);
    }
    Some(body.finish(Vec::new()))
}

/// Checks the defaults that would otherwise go unchecked if no graph used them: those of events, dispatchers and interfaces.
pub fn check_unused(symbols: &mut Symbols, problems: &mut Problems) {
    let bodiless = symbols.routines.items().iter().filter(|routine| !matches!(routine.kind, RoutineKind::Function(_)));
    let pins = bodiless.flat_map(|routine| routine.inputs.iter().chain(&routine.outputs));
    let pins = pins.chain(symbols.fields.stored().iter().flat_map(|field| field.params.iter().flatten()));
    let pins: Vec<Pin> = pins.filter(|pin| pin.default.is_some()).cloned().collect();
    let scratch = Graph::new("", Span::NOWHERE, GraphKind::Macro);
    let scope = Scope::of_constant(symbols, Span::NOWHERE);
    let mut builder = Builder::new(symbols, problems, scope, scratch);
    for pin in &pins {
        builder.default(pin, pin.ty);
    }
}

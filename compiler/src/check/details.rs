//! Holds graphs and defaults to the `details` of what they use: private variables, abstract members and classes, and ranges.

use bpvm_vm::bytecode::{Bits, FieldId, TypeId};

use super::builder::Builder;
use super::graph::{Action, Graph, Node, Operand, Source};
use super::kinds::entry;
use crate::declare::builtin::Computation;
use crate::declare::signature::Pin;
use crate::declare::symbols::{Home, Routine, Symbols};
use crate::diagnostics::{Problem, Problems, Span};

/// Checks the nodes of a finished graph, which belongs to `home`.
pub fn check(symbols: &Symbols, problems: &mut Problems, graph: &Graph, home: Home) {
    if symbols.types.code.details.is_empty() {
        return;
    }
    for node in graph.nodes.items() {
        let mut access = Ok(());
        // A level may set any variable of the actors that it places, as a host may.
        if graph.is_written {
            access = fields(node).into_iter().try_for_each(|field| require_field(symbols, field, home, node.span));
        }
        if let Err(problem) = access.and_then(|()| require_concrete(symbols, node)) {
            problems.report(problem);
        }
    }
}

/// The body of an abstract function, which gives the defaults. An object whose class has become abstract since it was saved
/// may still run it.
pub fn abstract_body(mut builder: Builder, routine: &Routine) -> Graph {
    for pin in &routine.inputs {
        builder.local(pin, true);
    }
    builder.graph.results = routine.outputs.iter().map(|pin| builder.default(pin, pin.ty)).collect();
    builder.graph.entry = Some(builder.declare(entry(&routine.inputs), false));
    Graph { is_written: false, ..builder.graph }
}

/// Fails if a variable or dispatcher is private to some blueprint other than `user`.
pub fn require_field(symbols: &Symbols, field: FieldId, user: Home, used: Span) -> Result<(), Problem> {
    let declared = symbols.fields[field].pin.span;
    // A property of the host has no details, and no field in the code.
    if symbols.details(declared).is_none() {
        return Ok(());
    }
    symbols.require_access(Home::Class(symbols.types.code.fields[field].class), declared, user, used)
}

/// The variables and dispatchers that a node names.
fn fields(node: &Node) -> Vec<FieldId> {
    let mut fields = match &node.action {
        &(Action::GetMember(field) | Action::SetMember(field) | Action::Dispatcher(_, field)) => vec![field],
        Action::Create { fields, .. } => {
            let pins = fields.iter().zip(node.inputs.iter().skip(1));
            pins.filter(|(_, input)| !matches!(input.operand.source, Source::Absent)).map(|(&field, _)| field).collect()
        }
        _ => Vec::new(),
    };
    for input in &node.inputs {
        input.operand.parts(&mut |part| {
            if let Source::Variable(field) | Source::Member(_, field) = part.source {
                fields.push(field);
            }
        });
    }
    fields
}

/// Fails if a node makes an instance of a class that is known to be abstract, or gives an abstract event a body.
fn require_concrete(symbols: &Symbols, node: &Node) -> Result<(), Problem> {
    let code = &symbols.types.code;
    let made = match (&node.action, node.inputs.first().map(|input| &input.operand.unconverted().source)) {
        (&Action::Event(id), _) if symbols.is_abstract(id) && node.links.iter().any(Option::is_some) => {
            let message = format!("`{}` is abstract, so no chain can start at it", symbols.routines[id].name);
            return Err(Problem::new(node.span, message));
        }
        (&Action::Create { class, .. }, Some(Source::Absent)) => Some(class),
        (Action::Create { .. }, Some(&Source::Bits(class))) => code.class_of_value(class),
        _ => None,
    };
    match made.map(|class| &code.classes[class]).filter(|class| class.is_abstract) {
        Some(class) => {
            let message = format!("`{}` is abstract, so it has no instances of its own", class.name);
            Err(Problem::new(node.span, message).help("choose one of its children as the class"))
        }
        None => Ok(()),
    }
}

/// Fails if a number that is written out in `value` is outside the range that `pin` is declared with.
pub fn require_in_range(builder: &Builder, pin: &Pin, value: &Operand, span: Span) -> Result<(), Problem> {
    let Some(details) = builder.symbols.details(pin.span) else { return Ok(()) };
    let mut numbers = Vec::new();
    literals(&builder.graph, value, &mut numbers);
    for number in numbers {
        let (side, limit) = match (details.min, details.max) {
            (Some(min), _) if number < min => ("least", min),
            (_, Some(max)) if number > max => ("most", max),
            _ => continue,
        };
        return Err(Problem::new(span, format!("`{}` is at {side} {limit}, but this has {number}", details.name)));
    }
    Ok(())
}

/// Collects the numbers that an operand is made of, leaving out any that are computed.
fn literals(graph: &Graph, operand: &Operand, numbers: &mut Vec<f64>) {
    match &operand.source {
        &Source::Bits(bits) if operand.ty == TypeId::FLOAT => numbers.push(f64::from_slot(bits)),
        &Source::Bits(bits) => numbers.push(i64::from_slot(bits) as f64),
        Source::Converted(inner) => literals(graph, inner, numbers),
        Source::Composite(parts) => parts.iter().for_each(|part| literals(graph, part, numbers)),
        &Source::Output(id, _) => {
            let node = &graph.nodes[id];
            let sign = match node.action {
                Action::Make => 1.0,
                Action::Compute(Computation::Negate) => -1.0,
                _ => return,
            };
            let first = numbers.len();
            node.inputs.iter().for_each(|input| literals(graph, &input.operand, numbers));
            numbers[first..].iter_mut().for_each(|number| *number *= sign);
        }
        _ => {}
    }
}

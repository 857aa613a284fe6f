//! Makes each [`Hook`] run with its event, in its class and in all that inherit from it.
//!
//! The class's method gets a function that calls the hooks around the event's body. `Parent X` calls a body directly, so
//! a hook runs exactly once, whether or not a child overrides the event, and whether or not that calls its parent's.

use bpvm_vm::bytecode::{ClassId, FunctionId, Hooks, Id, MethodId};
use foldhash::HashMap;
use indexmap::IndexMap;

use super::graph::{Action, Callee, Graph, Input, LocalId, Operand, Source};
use super::synthetic::SyntheticFunction;
use super::template::Template;
use crate::declare::symbols::{Callable, Home, Hook, Order, RoutineId, RoutineKind, Symbols, machine_signature};
use crate::diagnostics::{Problem, Problems};
use crate::model::syntax::Word;

/// Resolves the name of an event that a class has, which need not have a body.
pub fn event(symbols: &Symbols, class: ClassId, name: Word) -> Result<RoutineId, Problem> {
    let is_event = |id: RoutineId| {
        let routine = &symbols.routines[id];
        matches!(routine.kind, RoutineKind::Event | RoutineKind::Prototype) && routine.outputs.is_empty()
    };
    match symbols.expect_member(class, name)? {
        Callable::Routine(id) if is_event(id) => Ok(id),
        _ => Err(Problem::new(name.span, format!("`{}` is not an event", name.text))),
    }
}

/// Generates the functions that run the hooks, and puts them in their classes.
pub fn install(symbols: &mut Symbols, problems: &mut Problems) -> Vec<Graph> {
    let mut hooks = HashMap::<ClassId, Vec<Hook>>::default();
    for hook in std::mem::take(&mut symbols.hooks) {
        hooks.entry(hook.class).or_default().push(hook);
    }
    if hooks.is_empty() {
        return Vec::new();
    }
    let mut bodies = HashMap::default();
    for (id, class) in symbols.types.code.classes.iter() {
        bodies.extend(class.methods.iter().map(|&(method, function)| ((id, method), function)));
    }
    let mut graphs = Vec::new();
    for class in symbols.classes.ids() {
        if problems.is_full() {
            break;
        }
        let ancestry: Vec<ClassId> = symbols.types.code.ancestry(class).collect();
        let mut events = IndexMap::<MethodId, Vec<Hook>>::new();
        for &hook in ancestry.iter().rev().filter_map(|owner| hooks.get(owner)).flatten() {
            events.entry(symbols.routines[hook.event].method.expect("an event has a method")).or_default().push(hook);
        }
        let mut wrappers = HashMap::default();
        for (method, hooks) in events {
            let body = ancestry.iter().find_map(|&owner| bodies.get(&(owner, method))).copied();
            let (wrapper, graph) = wrap(symbols, problems, class, body, &hooks);
            graphs.push(graph);
            let functions = |order| {
                let hooks = hooks.iter().filter(|hook| hook.order == order);
                hooks.filter_map(|hook| symbols.routines[hook.routine].function).collect()
            };
            let [before, after] = [Order::Before, Order::After].map(functions);
            symbols.export_hooks(Hooks { class, method, before, body, after });
            wrappers.extend(body.map(|body| (body, wrapper)));
            if !bodies.contains_key(&(class, method)) {
                symbols.types.code.classes[class].methods.push((method, wrapper));
            }
        }
        // A body may also serve under the method of an interface.
        for (_, function) in &mut symbols.types.code.classes[class].methods {
            *function = wrappers.get(function).copied().unwrap_or(*function);
        }
    }
    graphs
}

/// Adds a function that hands its inputs to the hooks of one event, and to its body if it has one.
fn wrap(
    symbols: &mut Symbols,
    problems: &mut Problems,
    class: ClassId,
    body: Option<FunctionId>,
    hooks: &[Hook],
) -> (FunctionId, Graph) {
    let event = symbols.routines[hooks[0].event].clone();
    let span = symbols.routines[hooks[0].routine].span;
    let signature = machine_signature(&event.inputs, &[]);
    let function = symbols.add_function(Home::Class(class), &event.name, signature);
    let inputs = || -> Vec<Input> {
        let pins = event.inputs.iter().enumerate();
        pins.map(|(index, pin)| Operand::new(pin.ty, Source::Local(LocalId::at(index))).into()).collect()
    };
    let graph = SyntheticFunction::new(symbols, problems, function, span).generate(|code| {
        code.stand_for(&event.name, span);
        let last_first = |order| hooks.iter().rev().filter(move |hook| hook.order == order);
        let mut next = None;
        for hook in last_first(Order::After) {
            next = code.call(hook.routine, inputs(), next);
        }
        if let Some(body) = body {
            let call = Template::simple(Action::Call(Callee::Function(body)), false, event.inputs.clone(), Vec::new());
            next = code.node(call, inputs(), &[next]);
        }
        for hook in last_first(Order::Before) {
            next = code.call(hook.routine, inputs(), next);
        }
        next
    });
    (function, graph)
}

//! Checks the written nodes of one graph: their kinds, then their types, and then the rest of their wires.
//!
//! A generic node's outputs have no types until the wires that decide them are checked, so those wires go first, in
//! the order of their dependencies.

use bpvm_vm::bytecode::Id;
use foldhash::HashMap;
use smallvec::SmallVec;

use super::argument::Argument;
use super::builder::{Builder, PENDING, Subject};
use super::disabled;
use super::graph::{Action, Graph, GraphKind, NodeId, Operand, Source};
use super::infer::Typing;
use super::links::{check_reroutes, link};
use super::template::Template;
use super::timelines;
use super::wire::{Binding, is_left_out, value};
use crate::declare::builtin::Flow;
use crate::declare::former::Namespace;
use crate::declare::pins::{DeclarationKind, pins};
use crate::declare::renames::claimed_twice;
use crate::declare::signature::PinRole;
use crate::declare::symbols::Routine;
use crate::declare::types::{NOTHING, UNKNOWN, WILDCARD_CLASS};
use crate::declare::uses::{Referent, Side};
use crate::diagnostics::{Problem, Span};
use crate::model::expression::{expression, mentions};
use crate::model::keyword::{Keyword, keyword};
use crate::model::require_identifier;
use crate::model::syntax::{self, Keyed, Text, Word};
use crate::order;

/// A written node on its way to being checked.
struct PendingNode<'s> {
    id: NodeId,
    entry: &'s Keyed<syntax::Node>,
    kind: Word<'s>,
    /// The wires that have not been checked yet, by pin. They are parsed only when needed, since the syntax trees of a whole
    /// graph would be larger than its checked form.
    wires: Vec<(usize, &'s Text)>,
    arguments: Vec<Option<Argument>>,
    typing: Option<Typing>,
    /// Whether its second type parameter is still to be inferred, from wires that are checked last.
    is_partly_typed: bool,
}

/// A cache of the templates that depend only on a node's `node` field, keyed by its text, so that nodes share their pins.
type Templates<'s> = HashMap<&'s str, Template>;

impl Builder<'_, '_> {
    /// Checks a function's locals and nodes.
    pub fn function_body(mut self, routine: &Routine, locals: &[Text], nodes: &syntax::Graph) -> Graph {
        self.function_locals(routine, locals);
        self.graph.results = routine.outputs.iter().map(|pin| self.default(pin, pin.ty)).collect();
        check_nodes(&mut self, nodes);
        self.graph
    }

    /// Brings a function's inputs and locals into scope.
    pub fn function_locals(&mut self, routine: &Routine, locals: &[Text]) {
        let locals = pins(self.symbols, self.problems, self.scope.home, DeclarationKind::Values, locals);
        for pin in &routine.inputs {
            self.local(pin, true);
        }
        for pin in &locals {
            self.local(pin, false);
        }
    }
}

pub fn check_nodes(builder: &mut Builder, graph: &syntax::Graph) {
    if builder.problems.has_given_up() {
        return;
    }
    former_ids(builder, graph);
    let mut templates = Templates::default();
    let mut nodes = Vec::with_capacity(graph.len());
    nodes.extend(graph.iter().filter_map(|entry| declare(builder, &mut templates, entry)));
    for node in &mut nodes {
        gather(builder, node);
    }
    let first = nodes.first().map_or(0, |node| node.id.index());
    let order =
        order::sort(nodes.len(), |index| dependencies(builder, &nodes[index]).into_iter().map(|id| id.index() - first));
    for cycle in &order.cycles {
        report_cycle(builder, &nodes, cycle);
    }
    for index in order.sorted {
        let node = &mut nodes[index];
        let deciding = deciding_pins(builder, node);
        check_wires(builder, node, |pin| deciding[pin]);
        node.is_partly_typed = postpone_second_parameter(builder, node, &deciding);
        node.typing = Some(builder.infer(node.id, node.kind, &node.arguments));
    }
    let has_disabled = graph.iter().any(|entry| entry.value.disabled);
    for mut node in nodes {
        check_wires(builder, &mut node, |_| true);
        if node.is_partly_typed && builder.graph.nodes[node.id].params[0] != UNKNOWN {
            node.typing = Some(builder.infer(node.id, node.kind, &node.arguments));
        }
        if has_disabled {
            disabled::cut_wires(builder, node.id, &node.entry.value, &mut node.arguments);
        }
        builder.connect(node.id, &node.typing.expect("every node has been typed"), node.arguments, node.kind.span);
        builder.subject.pin = None;
        link(builder, node.id, &node.entry.value);
        check_reroutes(builder, node.id, &node.entry.value);
    }
    require_ends(builder);
    if has_disabled {
        disabled::bypass(&mut builder.graph);
    }
    builder.graph.nodes.shrink_to_fit();
}

/// Reads the `was` of each node.
fn former_ids(builder: &mut Builder, graph: &syntax::Graph) {
    let mut claims = HashMap::default();
    for (id, old) in graph.iter().flat_map(|entry| entry.value.was.iter().map(|old| (&entry.key, old))) {
        require_identifier(old.word(), builder.problems);
        builder.former_ids.add(old, id);
        match claims.insert(&**old, (&**id, old.span)) {
            Some((other, first)) => builder.problems.report(claimed_twice(old, id, other, first)),
            None if **old != **id => builder.graph.former_ids.push(((**id).into(), (**old).into())),
            None => {}
        }
    }
}

/// Makes a node that has been declared the subject of reports.
fn visit(builder: &mut Builder, id: NodeId) {
    let node = &builder.graph.nodes[id];
    builder.subject = Subject::node(node.id.clone(), node.span);
}

/// Adds a node with no inputs or links yet. Returns `None` if its kind has an error.
fn declare<'s>(
    builder: &mut Builder,
    templates: &mut Templates<'s>,
    entry: &'s Keyed<syntax::Node>,
) -> Option<PendingNode<'s>> {
    let Keyed { key, value: node } = entry;
    builder.subject = Subject::node((**key).into(), key.span);
    require_identifier(key.word(), builder.problems);
    if builder.scope.exact(builder.symbols, key).is_some() {
        let problem = Problem::new(key.span, format!("the node `{}` has the same name as a variable", &**key));
        builder.problems.report(problem.help("a wire could mean either, so give the node another id"));
    }
    let template = template(builder, templates, entry).unwrap_or_else(|problem| {
        builder.report(problem);
        None
    });
    let template = template.and_then(|template| timelines::template(builder, template, entry));
    let id = template.map(|template| builder.declare(template, false));
    // The keys of a table are unique.
    _ = builder.ids.insert(builder.subject.name.clone(), id);
    if builder.symbols.uses.is_recording() {
        builder.scope.referents.ids.set(key, Referent::Declared(key.span, builder.subject.name.clone()));
    }
    let id = id?;
    let kind = node.node.as_ref()?;
    if node.disabled {
        disabled::disable(builder, id);
    }
    if let Some(param) = node.params.first().filter(|_| !matches!(keyword(kind), Some((Keyword::CustomEvent, _)))) {
        builder.report(Problem::new(param.span, "only a `CustomEvent` has `params`"));
    }
    let end = match builder.graph.nodes[id].action {
        Action::Entry | Action::Inputs => builder.graph.entry.replace(id),
        Action::Outputs => builder.graph.exit.replace(id),
        _ => None,
    };
    if let Some(first) = end {
        let problem = Problem::new(key.span, format!("`{}` has more than one `{}`", builder.graph.name, &**kind));
        builder.problems.report(problem.also(builder.graph.nodes[first].span, "here is another"));
    }
    Some(PendingNode {
        id,
        entry,
        kind: kind.word(),
        wires: Vec::new(),
        arguments: Vec::new(),
        typing: None,
        is_partly_typed: false,
    })
}

fn template<'s>(
    builder: &mut Builder,
    templates: &mut Templates<'s>,
    entry: &'s Keyed<syntax::Node>,
) -> Result<Option<Template>, Problem> {
    let Some(kind) = &entry.value.node else {
        return Err(Problem::new(entry.key.span, "this node does not say what it is").help("give it a field `node`"));
    };
    builder.problems.spend(text_size(entry) / 64, entry.key.span);
    if builder.problems.is_full() {
        return Ok(None);
    } else if let Some(template) = templates.get(&**kind).filter(|template| has_pins_for(template, &entry.value)) {
        return Ok(Some(template.clone()));
    }
    let template = builder.resolver().node(entry, kind)?;
    let is_shared = |template: &Template| match template.action {
        // What `Set Enemy.V` does depends on whether its `Target` is wired.
        Action::Set | Action::Nothing => !kind.contains('.'),
        Action::Call(_) | Action::Make | Action::Break | Action::Create { .. } | Action::Return => true,
        Action::Catalog(_) | Action::Macro { .. } | Action::Flow(Flow::Branch) => true,
        _ => false,
    };
    if let Some(template) = &template
        && is_shared(template)
        && !entry.value.disabled
// A node that shares a template looks up no names, so none would be noted.
&& !builder.symbols.uses.is_recording()
    {
        templates.insert(kind, template.clone());
    }
    Ok(template)
}

/// Whether a node can share the template of another with the same `node` field. A `Spawn` may need more standard pins.
fn has_pins_for(template: &Template, node: &syntax::Node) -> bool {
    !matches!(template.action, Action::Create { .. })
        || node.pins().all(|pin| template.signature.inputs.find(pin).one().is_some())
}

/// The length of all a node's text except its wires. It counts towards the program's size, since a macro's nodes are read
/// again for each type that it is placed with.
fn text_size(Keyed { key, value: node }: &Keyed<syntax::Node>) -> usize {
    let links = node.exec.iter().flat_map(|link| [&link.key, &link.value]);
    let pins = node.pins().chain(node.reroutes.iter().map(|points| &points.key));
    let names = [&node.node, &node.then].into_iter().flatten().chain(&*node.was).chain([key]).chain(links).chain(pins);
    names.map(|name| name.len()).chain(node.values.iter().map(|value| value.value.span.range().len())).sum()
}

/// What a file gives for an input pin.
#[derive(Clone, Copy)]
enum Given<'s> {
    Value(&'s syntax::Value),
    Wire(&'s Text),
}

/// Puts each value and wire on its pin.
fn gather<'s>(builder: &mut Builder, node: &mut PendingNode<'s>) {
    visit(builder, node.id);
    let signature = builder.graph.nodes[node.id].signature.clone();
    let mut taken = vec![None; signature.form().inputs.len()];
    node.arguments = taken.iter().map(|_| None).collect();
    node.wires.reserve_exact(node.entry.value.wires.len());
    let values = node.entry.value.values.iter().map(|entry| (&entry.key, Given::Value(&entry.value)));
    let wires = node.entry.value.wires.iter().map(|entry| (&entry.key, Given::Wire(&entry.value)));
    for (key, given) in values.chain(wires) {
        if builder.problems.is_full() {
            return;
        }
        if let Given::Wire(text) = given
            && !builder.charge_expression(text)
        {
            return;
        }
        // The inputs of `Spawn` and `Construct` are named after variables.
        if let Action::Create { class, .. } = builder.graph.nodes[node.id].action
            && signature.inputs.exact(key).is_none()
            && let Err(problem) = builder.symbols.refuse_former_member(class, Namespace::Fields, key.word())
        {
            builder.report(problem);
            continue;
        }
        let Some(&pin) = signature.inputs.find(key).one() else {
            let problem = Problem::new(key.span, format!("`{}` has no input `{}`", node.kind.text, &**key));
            let pins = signature.form().inputs.iter().map(|pin| &pin.name);
            builder.report(problem.choices(key, "its inputs are", pins).help("it has no data inputs"));
            continue;
        };
        builder.note_pin(key.word(), node.id, Side::Input, pin);
        if let Given::Value(value) = given
            && is_left_out(value, &builder.symbols.types[signature.form().inputs[pin].ty])
        {
            continue;
        }
        let is_value = matches!(given, Given::Value(_));
        if let Some((first, was_value)) = taken[pin].replace((key.span, is_value)) {
            let what = if was_value && !is_value { "has both a value and a wire" } else { "is given twice" };
            let problem = Problem::new(key.span, format!("`{}` {what}", signature.form().inputs[pin].name));
            builder.report(problem.also(first, "also given here"));
            continue;
        }
        match given {
            Given::Value(value) => node.arguments[pin] = Some(value_argument(builder, node.id, pin, value)),
            Given::Wire(text) => node.wires.push((pin, text)),
        }
    }
}

/// The argument for an entry of `values`. If the class on the pin decides the node's types, its name is resolved at once.
fn value_argument(builder: &mut Builder, id: NodeId, pin: usize, given: &syntax::Value) -> Argument {
    match &given.literal {
        syntax::Literal::Text(text) if builder.graph.nodes[id].pins()[pin].ty == WILDCARD_CLASS => {
            let class = builder.class_constant(Word { text, span: given.span });
            Argument::new(builder.recover(class), given.span)
        }
        _ => value(given),
    }
}

/// For each pin, whether it decides the node's types. The first wired `ref` pin whose type varies does so alone. If there
/// is none, all the pins whose types vary do.
fn deciding_pins(builder: &Builder, node: &PendingNode) -> SmallVec<[bool; 16]> {
    let checked = &builder.graph.nodes[node.id];
    let types = &builder.symbols.types;
    let is_open = |pin: usize| checked.signature.fixed_input(types, pin).is_none();
    let is_exact = |pin: usize| is_open(pin) && checked.pins()[pin].role == PinRole::Ref;
    let exact = node.wires.iter().map(|&(pin, _)| pin).filter(|&pin| is_exact(pin)).min();
    (0..node.arguments.len()).map(|pin| exact.map_or_else(|| is_open(pin), |exact| pin == exact)).collect()
}

/// Puts a stand-in on each unchecked wire that decides the second type parameter, if no deciding pin does. Returns whether
/// there are any. No output has that parameter then, so the `Key` of a sort may read the sort's own `Element`.
fn postpone_second_parameter(builder: &mut Builder, node: &mut PendingNode, deciding: &[bool]) -> bool {
    let pins = builder.graph.nodes[node.id].pins();
    let types = &mut builder.symbols.types;
    let late: Vec<usize> =
        node.wires.iter().map(|&(pin, _)| pin).filter(|&pin| types.mentions(pins[pin].ty, 1)).collect();
    if late.is_empty() || pins.iter().zip(deciding).any(|(pin, &decides)| decides && types.mentions(pin.ty, 1)) {
        return false;
    }
    for pin in late {
        let ty = types.fill(pins[pin].ty, [NOTHING; 2]).unwrap_or(UNKNOWN);
        node.arguments[pin] = Some(Argument::new(Operand::new(ty, Source::Default), Span::NOWHERE));
    }
    true
}

/// The nodes whose types have to be known before this one's can be.
fn dependencies(builder: &Builder, node: &PendingNode) -> Vec<NodeId> {
    let deciding = deciding_pins(builder, node);
    let mut found = Vec::new();
    for expr in node.wires.iter().filter(|&&(pin, _)| deciding[pin]).filter_map(|(_, text)| expression(text).ok()) {
        mentions(&expr, None, &mut |name, member| {
            let Some(Binding::Node(id)) = builder.find(Word { text: name, span: expr.span }) else { return };
            let other = &builder.graph.nodes[id];
            let pin = member.and_then(|member| other.signature.outputs.find(member).one()).map_or(0, |&pin| pin);
            if other.outputs.get(pin) == Some(&PENDING) {
                found.push(id);
            }
        });
    }
    found
}

fn report_cycle(builder: &mut Builder, nodes: &[PendingNode], cycle: &[usize]) {
    let start = &nodes[cycle[0]].entry.key;
    let path = order::spell_cycle(cycle, |index| &*nodes[index].entry.key);
    let problem = if cycle.iter().all(|&index| builder.graph.nodes[nodes[index].id].is_pure()) {
        pure_cycle(start, start.span, &builder.graph.name, path)
    } else {
        let problem = Problem::new(start.span, format!("the types of `{}` depend on its own output", &**start));
        problem.note(path).help("pass the value through a variable, whose type is declared")
    };
    builder.problems.report(problem);
}

fn check_wires(builder: &mut Builder, node: &mut PendingNode, wanted: impl Fn(usize) -> bool) {
    visit(builder, node.id);
    for (pin, text) in node.wires.extract_if(.., |&mut (pin, _)| wanted(pin)) {
        builder.subject.pin = Some(builder.graph.nodes[node.id].pins()[pin].name.clone());
        node.arguments[pin] = Some(builder.wire(text));
    }
    builder.subject.pin = None;
}

/// A function needs its `Entry`, and a macro its `Inputs` and `Outputs`.
fn require_ends(builder: &mut Builder) {
    let graph = &builder.graph;
    let missing = match graph.kind {
        GraphKind::Function(_) if graph.entry.is_none() => "Entry",
        GraphKind::Macro if graph.entry.is_none() => "Inputs",
        GraphKind::Macro if graph.exit.is_none() => "Outputs",
        _ => return,
    };
    // Say nothing if some node's kind has an error, since that may be the missing node.
    if builder.ids.iter().all(|(_, id)| id.is_some()) {
        let problem = Problem::new(graph.span, format!("`{}` has no `{missing}` node", graph.name));
        builder.problems.report(problem);
    }
}

/// The error for a cycle of data wires, which `path` spells.
pub fn pure_cycle(node: &str, span: Span, graph: &str, path: String) -> Problem {
    let problem = Problem::new(span, format!("the node `{node}` in `{graph}` needs its own result")).note(path);
    problem.help("data wires through pure nodes may not form a cycle; keep the value in a variable")
}

//! Turns each of Unreal's nodes into bpvm's. This file walks a graph and sees that no pin is forgotten; the others each
//! know some classes of node.

mod calls;
mod choices;
mod construction;
mod containers;
mod conversions;
mod delegates;
mod events;
mod flow;
mod format;
mod helpers;
mod library;
mod macros;
mod objects;
mod routines;
mod timeline;
mod values;
mod variables;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::declare::{Body, Params, Program, Routine, part_name};
use super::draft::{Expr, Form, Goal, Item, Typed};
use super::naming::Namer;
use super::report::Notes;
use super::standard::Standard;
use super::unreal::{Asset, End, Graph, GraphKind, Node, Pin};

/// About how many bytes of the result an item takes, and each of its pins.
const LINE: usize = 32;

/// `None` if a node lacks what its class should have. It then becomes an extern.
type Done = Option<()>;

/// Translates the graph at these positions of `assets` and its graphs. `None` if it declares nothing.
pub fn translate<'t>(
    assets: &'t [Asset<'t>],
    place: (usize, usize),
    program: &mut Program<'t>,
    standard: &Standard,
    notes: &mut Notes,
) -> Option<Body> {
    let (asset, routine) = (&assets[place.0], program.signatures.get(&place).cloned());
    let graph = &asset.graphs[place.1];
    if routine.is_none() && graph.kind != GraphKind::Events {
        return None;
    }
    let mut translator = Translator {
        program,
        standard,
        notes,
        asset,
        graph,
        place,
        routine,
        locals: Params::new(),
        local_names: Namer::default(),
        items: Vec::new(),
        ends: [None; 2],
        handled: HashMap::default(),
        values: HashMap::default(),
        entries: HashMap::default(),
        exits: Vec::new(),
        autoplays: Vec::new(),
        current: 0,
        pins: PinUses::default(),
    };
    translator.declare_locals();
    let order = sources_first(graph);
    for &node in &order {
        translator.translate_node(node);
        if translator.notes.is_full() {
            return None;
        }
    }
    translator.close_cycles(&order);
    translator.link();
    translator.add_missing_ends();
    Some(Body { routine: translator.routine, locals: translator.locals, items: translator.items })
}

struct Translator<'a, 't> {
    program: &'a mut Program<'t>,
    standard: &'a Standard,
    notes: &'a mut Notes,
    asset: &'t Asset<'t>,
    graph: &'t Graph<'t>,
    place: (usize, usize),
    /// What the graph is the body of.
    routine: Option<Rc<Routine>>,
    locals: Params,
    local_names: Namer,
    items: Vec<Item>,
    /// The items where a function or macro starts, and where a macro ends.
    ends: [Option<usize>; 2],
    /// The item of each event, by our name for it.
    handled: HashMap<String, usize>,
    /// What each data output has become.
    values: HashMap<End, Typed>,
    /// Where each exec input leads.
    entries: HashMap<End, Goal>,
    /// An item and an exec output of it, and the pin whose link it takes.
    exits: Vec<(usize, String, End)>,
    /// The items of the timelines that play by themselves.
    autoplays: Vec<usize>,
    /// The node that is being translated.
    current: usize,
    pins: PinUses,
}

/// What has been made of the pins of the current node.
#[derive(Default)]
struct PinUses {
    used: HashSet<usize>,
    entries: Vec<(usize, Goal)>,
    exits: Vec<(usize, String, usize)>,
    values: Vec<(usize, Typed)>,
}

impl<'t> Translator<'_, 't> {
    fn dispatch(&mut self) -> Done {
        let node = self.node();
        match node.class {
            Node::COMMENT => self.comment(),
            Node::SPLIT => {
                let value = self.input(node.inputs().next()?.0);
                self.give_first(value)
            }
            "FunctionEntry" | "FunctionResult" | "Tunnel" => self.end(),
            "Event" | "CustomEvent" => self.event(),
            "VariableGet" => self.get(),
            "VariableSet" => self.set(),
            "VariableSetRef" => self.assign("Target"),
            "AssignmentStatement" => self.assign("Variable"),
            "TemporaryVariable" | "LocalVariable" => self.temporary(),
            "Self" => self.give_first(self.this()),
            "IfThenElse" => self.branch(),
            "ExecutionSequence" => self.sequence(),
            "MultiGate" => self.multi_gate(),
            "DoOnceMultiInput" => self.do_once_multi_input(),
            "SwitchInteger" | "SwitchString" | "SwitchName" | "SwitchEnum" => self.switch(),
            "Select" => self.select_node(),
            "ForEachElementInEnum" => self.for_each_variant(),
            "MapForEach" | "SetForEach" => self.for_each_member(),
            "GetNumEnumEntries" => self.count_variants(),
            "EaseFunction" => self.library_call("KismetMathLibrary", node.object.text("EaseFunctionName")),
            "EnumEquality" | "EnumInequality" => self.compare_variants(),
            "EnumLiteral" | "CastByteToEnum" | "BitmaskLiteral" | "Copy" => self.convert_node(),
            "GetEnumeratorName" | "GetEnumeratorNameAsString" => self.variant_name(),
            "MakeArray" | "MakeSet" | "MakeMap" => self.make_container(),
            "GetArrayItem" => self.element(),
            "MakeStruct" => self.make_struct(),
            "BreakStruct" => self.break_struct(),
            "SetFieldsInStruct" => self.set_fields(),
            "FormatText" => self.format_text(),
            "GenericToText" => self.any_to_text(),
            "DynamicCast" => self.cast(),
            "ClassDynamicCast" => self.class_cast(),
            "SpawnActorFromClass" | "GenericCreateObject" => self.spawn(),
            "AddDelegate" | "AssignDelegate" => self.dispatcher_node("Bind"),
            "RemoveDelegate" => self.dispatcher_node("Unbind"),
            "ClearDelegate" => self.dispatcher_node("UnbindAll"),
            "CallDelegate" => self.dispatcher_node("Call"),
            "CreateDelegate" => self.create_delegate(),
            "Timeline" => self.timeline(),
            "MacroInstance" => self.macro_instance(),
            "CallParentFunction" => self.call_parent(),
            _ if node.body.is_some() => self.macro_instance(),
            _ if node.is_event() => self.host_event(),
            _ if !node.member("FunctionReference").name.is_empty() => self.call_function(),
            _ => None,
        }
    }

    fn translate_node(&mut self, index: usize) {
        self.current = index;
        let (node, start) = (self.node(), self.items.len());
        if self.dispatch().is_none() {
            self.items.truncate(start);
            self.pins = PinUses::default();
            self.engine_node();
        }
        self.account();
        if self.items.len() == start && !node.comment().is_empty() {
            self.comment();
        }
        let items = &mut self.items[start..];
        // A node may become an item, or an input, for each variant of its enum.
        self.notes.affords(items.iter().map(|item| LINE * (1 + item.inputs.len() + item.links.len())).sum());
        items.iter_mut().for_each(|item| item.origin.clone_from(&node.object.origin));
        let main = items.iter().position(|item| !item.is_pure()).or(items.len().checked_sub(1));
        if let Some(main) = main.map(|main| &mut items[main]) {
            (main.is_main, main.at, main.comment) = (true, node.at, node.comment().to_owned());
        }
    }

    /// Keeps what was made of the node's pins, and reports those that matter and were not used.
    fn account(&mut self) {
        let (node, PinUses { used, entries, exits, values }) = (self.node(), std::mem::take(&mut self.pins));
        let end = |pin| End { node: self.current, pin };
        self.entries.extend(entries.into_iter().map(|(pin, goal)| (end(pin), goal)));
        self.exits.extend(exits.into_iter().map(|(item, name, pin)| (item, name, end(pin))));
        values.into_iter().for_each(|(pin, value)| self.keep(pin, value));
        for (index, pin) in node.side(false).chain(node.side(true)).filter(|(index, _)| !used.contains(index)) {
            let name = &pin.name;
            if pin.is_exec() && node.is_linked(index) {
                self.differs(format!("nothing here stands for the pin `{name}`, so its link is left out"));
            } else if pin.is_output && node.is_linked(index) {
                self.differs(format!("nothing here gives `{name}`, so it has its type's default"));
                self.keep(index, self.program.schema.zero(&pin.ty));
            } else if !pin.is_output && !pin.is_implicit() && (pin.is_fed() || pin.is_set() && !pin.is_hidden) {
                self.differs(format!("`{name}` has no effect here"));
            }
        }
    }

    /// Records the value of an output, and so those of its parts.
    fn keep(&mut self, pin: usize, value: Typed) {
        let node = self.node();
        for &part in node.pins[pin].parts.iter().filter(|&&part| node.is_linked(part)) {
            let field = self.part(value.clone(), part_name(&node.pins[pin], &node.pins[part]), &node.pins[part].ty);
            self.keep(part, field);
        }
        self.values.insert(End { node: self.current, pin }, value);
    }

    /// Fills in the outputs that were read before their nodes had been translated.
    fn close_cycles(&mut self, order: &[usize]) {
        let leaves = self.items.iter_mut().flat_map(|item| &mut item.inputs).flat_map(|(_, expr)| expr.leaves());
        let leaves = leaves.chain(self.values.values_mut().flat_map(|value| value.expr.leaves()));
        let wanted: HashSet<End> =
            leaves.filter_map(|leaf| if let Expr::Later(end) = leaf { Some(*end) } else { None }).collect();
        let mut found = HashMap::default();
        let fill = |expr: &mut Expr, found: &HashMap<End, Expr>, notes: &mut Notes| {
            for leaf in expr.leaves() {
                if let Expr::Later(end) = leaf {
                    *leaf = found.get(end).filter(|value| notes.affords(value.bytes())).cloned().unwrap_or(Expr::Unset);
                }
            }
        };
        for &node in order.iter().rev() {
            self.current = node;
            for end in (0..self.node().pins.len()).map(|pin| End { node, pin }).filter(|end| wanted.contains(end)) {
                let ty = &self.graph.pin(end).ty;
                let mut value = self.values.get(&end).cloned().unwrap_or_else(|| self.program.schema.zero(ty));
                fill(&mut value.expr, &found, self.notes);
                let expr = self.exact(value, ty);
                found.insert(end, expr);
            }
        }
        self.items.iter_mut().flat_map(|item| &mut item.inputs).for_each(|(_, expr)| fill(expr, &found, self.notes));
    }

    fn link(&mut self) {
        for (item, name, end) in std::mem::take(&mut self.exits) {
            let goal = self.graph.pin(end).links.first().and_then(|goal| self.entries.get(goal));
            self.items[item].links.extend(goal.map(|goal| (name, goal.clone())));
        }
    }

    fn comment(&mut self) -> Done {
        let side = |key| self.node().object.text(key).parse::<i64>().ok();
        let size = side("NodeWidth")
            .or(side("NodeHeight"))
            .map(|_| (side("NodeWidth").unwrap_or(400), side("NodeHeight").unwrap_or(100)));
        self.add(Item { size, ..Item::new("Comment", Form::Pure) });
        Some(())
    }

    fn node(&self) -> &'t Node<'t> {
        &self.graph.nodes[self.current]
    }

    fn pin(&self, pin: usize) -> &'t Pin {
        &self.node().pins[pin]
    }

    fn differs(&mut self, text: impl Into<String>) {
        let origin = self.graph.nodes.get(self.current).map_or(&self.asset.origin, |node| &node.object.origin);
        self.notes.differs(origin, text);
    }

    fn add(&mut self, item: Item) -> usize {
        self.items.push(item);
        self.items.len() - 1
    }

    /// Says that an input needs no mention in the report.
    fn ignore(&mut self, pin: usize) {
        self.pins.used.insert(pin);
    }

    /// Says what a data output has become.
    fn give(&mut self, pin: usize, value: Typed) {
        self.ignore(pin);
        self.pins.values.push((pin, value));
    }

    fn give_first(&mut self, value: Typed) -> Done {
        self.node().outputs().next().map(|(pin, _)| self.give(pin, value))
    }

    /// Says where an exec input leads.
    fn enter(&mut self, pin: usize, goal: Goal) {
        self.ignore(pin);
        self.pins.entries.push((pin, goal));
    }

    /// Has an item's exec output lead where the node's does.
    fn leave(&mut self, item: usize, name: &str, pin: usize) {
        self.ignore(pin);
        self.pins.exits.push((item, name.to_owned(), pin));
    }

    /// Has the node's first exec input lead to an item.
    fn begin(&mut self, item: usize) {
        if let Some((pin, _)) = self.node().exec(false).next() {
            self.enter(pin, Goal::first(item));
        }
    }

    /// Has an item go on where the node's first exec output does.
    fn go_on(&mut self, item: usize) {
        if let Some((pin, _)) = self.node().exec(true).next() {
            self.leave(item, "Then", pin);
        }
    }

    /// Adds an item that the chain passes through.
    fn step(&mut self, item: Item) -> usize {
        let item = self.add(item);
        self.begin(item);
        self.go_on(item);
        item
    }

    fn chain(&mut self, from: usize, name: &str, to: usize) {
        self.items[from].links.push((name.to_owned(), Goal::first(to)));
    }
}

/// The nodes, each after those whose outputs it reads, as far as cycles allow.
fn sources_first(graph: &Graph) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; graph.nodes.len()]);
    let mut pending: Vec<(usize, bool)> = (0..graph.nodes.len()).rev().map(|node| (node, false)).collect();
    while let Some((node, is_ready)) = pending.pop() {
        if is_ready {
            order.push(node);
        } else if !std::mem::replace(&mut is_seen[node], true) {
            pending.push((node, true));
            let inputs = graph.nodes[node].pins.iter().filter(|pin| !pin.is_output && !pin.is_exec());
            pending.extend(inputs.flat_map(|pin| &pin.links).rev().map(|source| (source.node, false)));
        }
    }
    order
}

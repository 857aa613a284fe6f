//! Turns each of Unreal's nodes into items. This file walks a graph, dispatches on each node's class and checks that no
//! pin is forgotten. `translator` holds the state; `values`, `conversions`, `helpers` and `evaluate` build expressions;
//! and each other file translates a family of nodes.

mod calls;
mod choices;
mod construction;
mod containers;
mod conversions;
mod delegates;
mod evaluate;
mod events;
mod externs;
mod flow;
mod format;
mod helpers;
mod library;
mod macros;
mod objects;
mod plurals;
mod reroutes;
mod routines;
mod tables;
mod timeline;
mod tracks;
mod translator;
mod values;
mod variables;

use foldhash::{HashMap, HashSet};

use self::translator::{GraphTranslator, PinUses, Translated};
use crate::declare::{Body, Params, Program, part_name};
use crate::draft::{Expr, Item, Notation, Typed};
use crate::naming::Namer;
use crate::report::Notes;
use crate::standard::StandardNodes;
use crate::t3d::{Asset, Graph, GraphKind, Node, PinRef};

/// An estimate, for the size budget, of the bytes of text that an item takes, and that each of its pins takes.
const BYTES_PER_PART: usize = 32;

/// Translates one graph of one asset. `None` if the graph has no body to write, or the size budget runs out.
pub fn translate<'t>(
    assets: &'t [Asset<'t>],
    asset_index: usize,
    graph_index: usize,
    program: &mut Program<'t>,
    standard: &StandardNodes,
    notes: &mut Notes,
) -> Option<Body> {
    let asset = &assets[asset_index];
    let graph = &asset.graphs[graph_index];
    let routine = program.signatures.get(&(asset_index, graph_index)).cloned();
    if routine.is_none() && graph.kind != GraphKind::Events {
        return None;
    }
    let mut translator = GraphTranslator {
        program,
        standard,
        notes,
        asset,
        graph,
        asset_index,
        graph_index,
        routine,
        locals: Params::new(),
        local_names: Namer::default(),
        items: Vec::new(),
        entry_item: None,
        exit_item: None,
        handled: HashMap::default(),
        values: HashMap::default(),
        entries: HashMap::default(),
        exits: Vec::new(),
        timelines: HashMap::default(),
        current: 0,
        pins: PinUses::default(),
    };
    translator.declare_locals();
    let order = sources_first(graph);
    for &node in &order {
        translator.translate_node(node);
        if translator.notes.is_over_budget() {
            return None;
        }
    }
    translator.resolve_forward_references(&order);
    translator.link();
    translator.add_missing_ends();
    Some(Body { routine: translator.routine, locals: translator.locals, items: translator.items })
}

impl<'t> GraphTranslator<'_, 't> {
    /// Translates the current node according to its class.
    fn dispatch(&mut self) -> Translated {
        let node = self.node();
        match node.class {
            Node::COMMENT => self.comment(),
            Node::SPLIT => {
                let value = self.input(node.inputs().next()?.0);
                self.set_first_output(value)
            }
            "FunctionEntry" | "FunctionResult" | "Tunnel" => self.entry_or_exit(),
            "Event" | "CustomEvent" => self.event(),
            "VariableGet" => self.get(),
            "VariableSet" => self.set(),
            "VariableSetRef" => self.assign("Target"),
            "AssignmentStatement" => self.assign("Variable"),
            "TemporaryVariable" | "LocalVariable" => self.temporary(),
            "Self" => self.set_first_output(self.this()),
            "IfThenElse" => self.branch(),
            "ExecutionSequence" => self.sequence(),
            "MultiGate" => self.multi_gate(),
            "DoOnceMultiInput" => self.do_once_multi_input(),
            "SwitchInteger" | "SwitchString" | "SwitchName" | "SwitchEnum" => self.switch(),
            "GameplayTagsK2Node_SwitchGameplayTag" => self.switch(),
            "Select" => self.select_node(),
            "ForEachElementInEnum" => self.for_each_variant(),
            "MapForEach" | "SetForEach" => self.for_each_member(),
            "GetNumEnumEntries" => self.count_variants(),
            "EaseFunction" => self.library_call("KismetMathLibrary", node.object.text("EaseFunctionName")),
            "EnumEquality" | "EnumInequality" => self.compare_variants(),
            "EnumLiteral" | "CastByteToEnum" | "BitmaskLiteral" | "Copy" => self.convert_node(),
            "GetEnumeratorName" | "GetEnumeratorNameAsString" => self.variant_name(),
            "MakeArray" | "MakeSet" | "MakeMap" => self.make_container(),
            "GetArrayItem" => self.array_element(),
            "MakeStruct" => self.make_struct(),
            "BreakStruct" => self.break_struct(),
            "SetFieldsInStruct" => self.set_fields(),
            "FormatText" => self.format_text(),
            "GenericToText" => self.any_to_text(),
            "DynamicCast" => self.cast(),
            "ClassDynamicCast" => self.class_cast(),
            "SpawnActorFromClass" | "GenericCreateObject" | "AddComponent" | "AddComponentByClass" => self.spawn(),
            "GetDataTableRow" => self.data_table_row(),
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

    /// Translates a node, falling back to an extern, and passes its position and comment on to its main item.
    fn translate_node(&mut self, index: usize) {
        self.current = index;
        let node = self.node();
        let start = self.items.len();
        if self.dispatch().is_none() {
            self.items.truncate(start);
            self.pins = PinUses::default();
            self.engine_node();
        }
        self.commit_pins();
        self.reroute_wires(start);
        if self.items.len() == start && !node.comment().is_empty() {
            self.comment();
        }
        let items = &mut self.items[start..];
        // Charge for the items, since one node may expand into an item or input for each variant of an enum.
        self.notes.charge(items.iter().map(|item| BYTES_PER_PART * (1 + item.inputs.len() + item.links.len())).sum());
        for item in items.iter_mut() {
            item.origin.clone_from(&node.object.origin);
            item.is_disabled = !item.is_pure() && node.is_disabled();
        }
        // The main item is the first impure one, or else the last, which gives the node's value.
        let main = items.iter().position(|item| !item.is_pure()).or(items.len().checked_sub(1));
        if let Some(main) = main.map(|main| &mut items[main]) {
            main.is_main = true;
            main.at = node.at;
            main.comment = node.comment().to_owned();
        }
    }

    /// Commits the current node's pin mappings, and reports each pin that matters but was not translated.
    fn commit_pins(&mut self) {
        let node = self.node();
        let PinUses { used, entries, exits, values } = std::mem::take(&mut self.pins);
        let end = |pin| PinRef { node: self.current, pin };
        self.entries.extend(entries.into_iter().map(|(pin, target)| (end(pin), target)));
        self.exits.extend(exits.into_iter().map(|(item, name, pin)| (item, name, end(pin))));
        for (pin, value) in values {
            self.record_output(pin, value);
        }
        for (index, pin) in node.side(false).chain(node.side(true)).filter(|(index, _)| !used.contains(index)) {
            let name = &pin.name;
            if pin.is_exec() && node.is_linked(index) {
                self.note_difference(format!("nothing here stands for the pin `{name}`, so its link is left out"));
            } else if pin.is_output && node.is_linked(index) {
                self.note_difference(format!("nothing here gives `{name}`, so it has its type's default"));
                self.record_output(index, self.program.schema.zero(&pin.ty));
            } else if !pin.is_output
                && !pin.is_implicit()
                && (pin.is_wired_or_split() || pin.is_set() && !pin.is_hidden)
            {
                self.note_difference(format!("`{name}` has no effect here"));
            }
        }
    }

    /// Records the value of an output, and those of its parts if it is split.
    fn record_output(&mut self, pin: usize, value: Typed) {
        let node = self.node();
        for &part in node.pins[pin].parts.iter().filter(|&&part| node.is_linked(part)) {
            let field = self.part(value.clone(), part_name(&node.pins[pin], &node.pins[part]), &node.pins[part].ty);
            self.record_output(part, field);
        }
        self.values.insert(PinRef { node: self.current, pin }, value);
    }

    /// Resolves each [`Expr::Forward`], now that every node is translated.
    fn resolve_forward_references(&mut self, order: &[usize]) {
        let leaves = self.items.iter_mut().flat_map(|item| &mut item.inputs).flat_map(|(_, expr)| expr.leaves());
        let leaves = leaves.chain(self.values.values_mut().flat_map(|value| value.expr.leaves()));
        let wanted: HashSet<PinRef> =
            leaves.filter_map(|leaf| if let Expr::Forward(end) = leaf { Some(*end) } else { None }).collect();
        let mut found = HashMap::default();
        let fill = |expr: &mut Expr, found: &HashMap<PinRef, Expr>, notes: &mut Notes| {
            for leaf in expr.leaves() {
                if let Expr::Forward(end) = leaf {
                    *leaf = found.get(end).filter(|value| notes.charge(value.bytes())).cloned().unwrap_or(Expr::Unset);
                }
            }
        };
        for &node in order.iter().rev() {
            self.current = node;
            for end in (0..self.node().pins.len()).map(|pin| PinRef { node, pin }).filter(|end| wanted.contains(end)) {
                let ty = &self.graph.pin(end).ty;
                let mut value = self.values.get(&end).cloned().unwrap_or_else(|| self.program.schema.zero(ty));
                fill(&mut value.expr, &found, self.notes);
                let expr = self.coerce_exact(value, ty);
                found.insert(end, expr);
            }
        }
        for (_, expr) in self.items.iter_mut().flat_map(|item| &mut item.inputs) {
            fill(expr, &found, self.notes);
        }
    }

    /// Makes the exec links between the items of different nodes.
    fn link(&mut self) {
        for (item, name, end) in std::mem::take(&mut self.exits) {
            let target = self.graph.pin(end).links.first().and_then(|target| self.entries.get(target));
            if let Some(target) = target.cloned() {
                self.reroute_link(item, &name, end);
                self.items[item].links.push((name, target));
            }
        }
    }

    fn comment(&mut self) -> Translated {
        let side = |key| self.node().object.text(key).parse::<i64>().ok();
        let size = match (side("NodeWidth"), side("NodeHeight")) {
            (None, None) => None,
            (width, height) => Some((width.unwrap_or(400), height.unwrap_or(100))),
        };
        self.add(Item { size, ..Item::new("Comment", Notation::Pure) });
        Some(())
    }
}

/// Sorts the nodes topologically, each after those whose outputs it reads, as far as cycles allow.
fn sources_first(graph: &Graph) -> Vec<usize> {
    let mut order = Vec::new();
    let mut is_seen = vec![false; graph.nodes.len()];
    let mut pending: Vec<(usize, bool)> = (0..graph.nodes.len()).rev().map(|node| (node, false)).collect();
    // A call that reads a timeline's state has no wire from it, so timelines go first.
    pending.extend(
        (0..graph.nodes.len()).rev().filter(|&node| graph.nodes[node].class == "Timeline").map(|node| (node, false)),
    );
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

//! The state of translating one graph, and the basic operations that map a node's pins to items.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::declare::{Params, Program, Routine};
use crate::draft::{ExecTarget, Item, Typed};
use crate::naming::Namer;
use crate::report::Notes;
use crate::standard::StandardNodes;
use crate::t3d::{Asset, Graph, Node, Pin, PinRef};

/// The result of translating a node. `None` means that it lacks a pin or property that its class should have. What was
/// added for it is then discarded, and it becomes an extern.
pub type Translated = Option<()>;

/// The state of translating one graph.
pub struct GraphTranslator<'a, 't> {
    pub program: &'a mut Program<'t>,
    pub standard: &'a StandardNodes,
    pub notes: &'a mut Notes,
    pub asset: &'t Asset<'t>,
    pub graph: &'t Graph<'t>,
    pub asset_index: usize,
    pub graph_index: usize,
    /// The graph's signature, or `None` for an event graph.
    pub routine: Option<Rc<Routine>>,
    pub locals: Params,
    pub local_names: Namer,
    pub items: Vec<Item>,
    /// The item where a function or macro starts.
    pub entry_item: Option<usize>,
    /// The item where it ends. A macro has only one.
    pub exit_item: Option<usize>,
    /// The item of each event, by its bpvm name.
    pub handled: HashMap<String, usize>,
    /// The expression for each of Unreal's data outputs.
    pub values: HashMap<PinRef, Typed>,
    /// The item that stands for each of Unreal's exec inputs.
    pub entries: HashMap<PinRef, ExecTarget>,
    /// The links to make once all nodes are translated: an item, its exec output, and the Unreal pin whose link it
    /// takes.
    pub exits: Vec<(usize, String, PinRef)>,
    /// The item of each timeline, by its name in lower case.
    pub timelines: HashMap<String, usize>,
    /// The node that is being translated.
    pub current: usize,
    pub pins: PinUses,
}

/// How the pins of the current node have been translated, by pin index. It is kept apart until the node succeeds, so
/// that a failed attempt can be discarded.
#[derive(Default)]
pub struct PinUses {
    pub used: HashSet<usize>,
    pub entries: Vec<(usize, ExecTarget)>,
    pub exits: Vec<(usize, String, usize)>,
    pub values: Vec<(usize, Typed)>,
}

impl<'t> GraphTranslator<'_, 't> {
    /// The node that is being translated.
    pub fn node(&self) -> &'t Node<'t> {
        &self.graph.nodes[self.current]
    }

    pub fn pin(&self, pin: usize) -> &'t Pin {
        &self.node().pins[pin]
    }

    /// Reports a way in which the current node's translation differs from Unreal.
    pub fn note_difference(&mut self, text: impl Into<String>) {
        let origin = self.graph.nodes.get(self.current).map_or(&self.asset.origin, |node| &node.object.origin);
        self.notes.note_difference(origin, text);
    }

    /// Reports a value of the current node that the text does not hold.
    pub fn note_unknown(&mut self, text: String) {
        self.notes.note_unknown(&self.node().object.origin, text);
    }

    /// Adds an item, and returns its index.
    pub fn add(&mut self, item: Item) -> usize {
        self.items.push(item);
        self.items.len() - 1
    }

    /// Marks a pin as dealt with, so that the report does not mention it.
    pub fn ignore(&mut self, pin: usize) {
        self.pins.used.insert(pin);
    }

    /// Sets the expression for a data output of the current node.
    pub fn set_output(&mut self, pin: usize, value: Typed) {
        self.ignore(pin);
        self.pins.values.push((pin, value));
    }

    pub fn set_first_output(&mut self, value: Typed) -> Translated {
        let (pin, _) = self.node().outputs().next()?;
        self.set_output(pin, value);
        Some(())
    }

    /// Makes links into the exec input `pin` lead to `target`.
    pub fn map_exec_input(&mut self, pin: usize, target: ExecTarget) {
        self.ignore(pin);
        self.pins.entries.push((pin, target));
    }

    /// Makes the exec output `name` of `item` lead wherever the node's `pin` does.
    pub fn map_exec_output(&mut self, item: usize, name: &str, pin: usize) {
        self.ignore(pin);
        self.pins.exits.push((item, name.to_owned(), pin));
    }

    /// Makes links into the node's first exec input lead to `item`.
    pub fn map_first_exec_input(&mut self, item: usize) {
        if let Some((pin, _)) = self.node().exec(false).next() {
            self.map_exec_input(pin, ExecTarget::first(item));
        }
    }

    /// Makes `item` continue wherever the node's first exec output leads.
    pub fn map_first_exec_output(&mut self, item: usize) {
        if let Some((pin, _)) = self.node().exec(true).next() {
            self.map_exec_output(item, "Then", pin);
        }
    }

    /// Adds an item that takes over both the first exec input and the first exec output of the node.
    pub fn add_step(&mut self, item: Item) -> usize {
        let item = self.add(item);
        self.map_first_exec_input(item);
        self.map_first_exec_output(item);
        item
    }

    /// Links the exec output `name` of one item to another item.
    pub fn link_items(&mut self, from: usize, name: &str, to: usize) {
        self.items[from].links.push((name.to_owned(), ExecTarget::first(to)));
    }
}
